"""MediaWiki's Action API and REST API: on SQLite, then on PostgreSQL."""

import secrets
import subprocess
from urllib.parse import urlsplit

from client import made_up, poll
from servers import libraries, tool

PASSWORD = secrets.token_hex(12)
REST = "/rest.php/v1"
EXTENSIONS = "ctype fileinfo iconv intl mbstring dom xml xmlreader pdo pdo_sqlite pgsql"
SETTINGS = """
$wgPingback = $wgEnableEmail = $wgUseInstantCommons = $wgPasswordAttemptThrottle = false;
$wgCacheDirectory = '{folder}/cache';
$wgRateLimits = [];
$wgJobRunRate = 20;
$wgGroupPermissions['*']['edit'] = false;
$wgGroupPermissions['sysop']['deleterevision'] = true;
"""


def serve(host, new):
    usr, config = tool("mediawiki").parent, host.folder / "LocalSettings.php"
    site, env = usr / "share/mediawiki", libraries("mediawiki")
    php = [usr / "bin/php8.2", "-n", "-d", f"extension_dir={next(usr.glob('lib/php/2*'))}", "-d", "display_errors=0"]
    php += [f"-dextension={name}" for name in EXTENSIONS.split()]
    if new:
        options = ["--dbtype=postgres", "--dbserver=127.0.0.1", f"--dbport={urlsplit(host.postgres()).port}"]
        options += ["--dbuser=app", f"--dbpass={PASSWORD}", "--installdbuser=app", f"--installdbpass={PASSWORD}"]
    else:
        options = ["--dbtype=sqlite", f"--dbpath={host.folder}/data"]
    options += [f"--server={host.url}", "--scriptpath=", f"--confpath={host.folder}", "--skins=Vector"]
    install = [*php, site / "maintenance/install.php", *options, f"--pass={PASSWORD}", "Handbook", "Ada"]
    subprocess.run(install, check=True, cwd=host.folder, env=env, stdout=subprocess.DEVNULL)
    config.write_text(config.read_text() + SETTINGS.format(folder=host.folder))
    host.start(*php, "-dzend_extension=opcache", "-S", host.address, "-t", site, MW_CONFIG_FILE=str(config), **env)


def checked(answer, refused):
    """The Action API answers 200 to what it refuses."""
    assert refused in (None, "error" in answer), answer
    return answer


def read(api, action, refused=False, **query):
    return checked(api.get("/api.php", action=action, format="json", formatversion=2, **query), refused)


def query(api, **options):
    return read(api, "query", **options).get("query", {})


def act(api, action, refused=False, **form):
    answer = api.post("/api.php", data={"token": api.token} | form, action=action, format="json", formatversion=2)
    return checked(answer, refused).get(action)


def token(api, kind):
    return query(api, meta="tokens", type=kind)["tokens"][f"{kind}token"]


def log_in(api, name="Ada", password=PASSWORD):
    api.session.cookies.clear()
    form = {"username": name, "password": password, "loginreturnurl": api.url, "logintoken": token(api, "login")}
    answer = api.post("/api.php", data=form, action="clientlogin", format="json", formatversion=2)
    api.token = token(api, "csrf")
    return answer["clientlogin"]["status"]


def edit(api, title=None, text="Un été à Nice.", **form):
    return act(api, "edit", title=title or made_up("Note"), text=text, **form)


def page(api, title, **options):
    return query(api, titles=title, **options)["pages"][0]


def hire(api):
    form = {"username": made_up("Zoe"), "password": PASSWORD, "retype": PASSWORD, "createreturnurl": api.url}
    form["createtoken"] = token(api, "createaccount")
    return api.post("/api.php", data=form, action="createaccount", format="json")["createaccount"]["username"]


def all_of(api, kind, **options):
    """Follows a list's continuations."""
    rows, rest = [], {}
    while rest is not None:
        answer = read(api, "query", list=kind, **options, **rest)
        rows, rest = rows + answer["query"][kind], answer.get("continue")
    return rows


def test_logs_in(api):
    assert query(api, meta="userinfo")["userinfo"]["anon"]
    assert log_in(api, password="wrong") == "FAIL"
    edit(api, refused=True)
    assert log_in(api) == "PASS"
    assert "sysop" in query(api, meta="userinfo", uiprop="groups|editcount|registrationdate")["userinfo"]["groups"]
    edit(api, token="stale", refused=True)
    act(api, "logout")
    read(api, "query", meta="userinfo", refused=True, **{"assert": "user"})


def test_describes_the_site(api):
    assert query(api, meta="siteinfo", siprop="general|statistics")["general"]["sitename"] == "Handbook"
    query(api, meta="siteinfo", siprop="namespaces")
    read(api, "dance", refused=True)


def test_edits_a_page(api):
    log_in(api)
    title = edit(api, summary="First draft", createonly=1)["title"]
    edit(api, title, createonly=1, refused=True)
    assert edit(api, title)["nochange"]
    act(api, "edit", title=title, section="new", sectiontitle="Food", text="Socca 👍", minor=1)
    assert "Socca" in str(page(api, title, prop="revisions|info", rvprop="content|ids|size|sha1", rvslots="main"))
    edit(api, "Bad[title]", refused=True)
    edit(api, nocreate=1, refused=True)


def test_reports_a_conflict(api):
    log_in(api)
    name, first = hire(api), edit(api, text="Opens at nine.")
    edit(api, first["title"], "Opens at ten.")
    log_in(api, name)
    edit(api, first["title"], "Opens at eight.", baserevid=first["newrevid"], refused=True)


def test_keeps_a_history(api):
    log_in(api)
    title = made_up("Rota")
    ids = [edit(api, title, f"{day}: Zoë", summary=day)["newrevid"] for day in ("Monday", "Tuesday", "Friday")]
    assert (
        len(page(api, title, prop="revisions", rvlimit=2, rvprop="ids|timestamp|user|comment|tags")["revisions"]) == 2
    )
    read(api, "compare", fromrev=ids[0], torev=ids[2], prop="diff|ids|title|size")
    act(api, "edit", title=title, undo=ids[2])
    assert len(api.get(f"{REST}/page/{title}/history")["revisions"]) == 4
    api.get(f"{REST}/page/{title}/history/counts/edits")
    api.get(f"{REST}/revision/{ids[1]}/bare")


def test_rolls_back(api):
    log_in(api)
    name, title = hire(api), edit(api)["title"]
    log_in(api, name)
    edit(api, title, "Buy shoes")
    log_in(api)
    act(api, "rollback", title=title, user=name, token=(key := token(api, "rollback")))
    act(api, "rollback", title=title, user=name, token=key, refused=True)
    query(api, list="usercontribs", ucuser=name, ucprop="ids|title|timestamp|sizediff|flags|tags")


def test_moves_a_page(api):
    log_in(api)
    old, taken = edit(api)["title"], edit(api)["title"]
    act(api, "move", to=taken, refused=True, **{"from": old})
    act(api, "move", to=(new := made_up("Guide")), reason="Clearer name", **{"from": old})
    assert page(api, old, redirects=1, prop="info|redirects")["title"] == new
    query(api, list="logevents", letitle=old)


def test_deletes_and_restores_a_page(api):
    log_in(api)
    title = edit(api)["title"]
    edit(api, title, "Out of date")
    act(api, "delete", title=title, reason="Obsolete")
    assert page(api, title, prop="deletedrevisions", drvprop="ids|user|size|timestamp")["missing"]
    act(api, "delete", title=title, refused=True)
    assert act(api, "undelete", title=title)["revisions"] == 2
    page(api, title, prop="info")


def test_hides_a_revision(api):
    log_in(api)
    first = edit(api, text="The door code is 4711.")
    edit(api, first["title"], "Ask at the desk.")
    act(api, "revisiondelete", type="revision", ids=first["newrevid"], hide="content|comment")
    api.session.cookies.clear()
    page(api, first["title"], prop="revisions", rvlimit=5, rvprop="ids|comment|content", rvslots="main")
    api.get(f"{REST}/revision/{first['newrevid']}", fails=True)


def test_protects_a_page(api):
    log_in(api)
    name, title = hire(api), edit(api)["title"]
    act(api, "protect", title=title, protections="edit=sysop|move=sysop", expiry="2035-07-14T09:00:00Z|infinite")
    assert len(page(api, title, prop="info", inprop="protection")["protection"]) == 2
    act(api, "protect", title="Reserved", protections="create=sysop")
    query(api, list="protectedtitles", ptprop="user|expiry|level|timestamp")
    log_in(api, name)
    edit(api, title, "Mine now", refused=True)
    act(api, "delete", title=title, refused=True)


def test_pages_through_titles(api):
    log_in(api)
    for town in ("Oslo", "Évora", "bath", "Zürich", "St Ives", "Stockholm", "10 tips"):
        edit(api, f"Travel/{town}")
    assert len(all_of(api, "allpages", apprefix="Travel/", aplimit=3)) == 7
    query(api, list="allpages", apprefix="Travel/", apdir="descending", aplimit=2)
    read(api, "query", list="allpages", aplimit="many", refused=True)


def test_fills_a_category(api):
    log_in(api)
    for dish, key in (("Soup", ""), ("Éclair", ""), ("The big pie", "|Pie"), ("Apple tart", "")):
        edit(api, dish, f"A dish. [[Category:Recipes{key}]]")
    options = {"cmtitle": "Category:Recipes", "cmprop": "ids|title|sortkey|sortkeyprefix|type", "cmlimit": 3}
    assert len(all_of(api, "categorymembers", **options)) == 4
    page(api, "Category:Recipes", prop="categoryinfo")
    page(api, "The big pie", prop="categories", clprop="sortkey|timestamp")
    query(api, list="allcategories", acprop="size")


def test_follows_links(api):
    log_in(api)
    target = edit(api)["title"]
    text = f"[[{target}]], [[zebra]], [[Île de Ré]], [https://example.org/b B], [https://example.com/a?q=1 A]"
    source = edit(api, text=text)["title"]
    assert len(page(api, source, prop="links|extlinks")["links"]) == 3
    assert query(api, list="backlinks", bltitle=target)["backlinks"]
    query(api, list="exturlusage", euquery="example.org", euprotocol="https")
    query(api, generator="links", titles=source, prop="info")


def test_renders_a_template(api):
    log_in(api)
    edit(api, "Template:Greeting", "Hello, '''{{{1|you}}}'''!")
    title = edit(api, text="== Welcome ==\n{{Greeting|Zoë}}")["title"]
    assert (
        "Zoë" in read(api, "parse", page=title, prop="text|sections|templates", disablelimitreport=1)["parse"]["text"]
    )
    read(api, "expandtemplates", text="{{Greeting}}", prop="wikitext")
    query(api, list="embeddedin", eititle="Template:Greeting")
    read(api, "parse", page="Nowhere", refused=True)


def test_searches_text(api):
    log_in(api)
    edit(api, "Risotto", "Rice is cooked slowly with saffron and butter.")
    edit(api, "Saffron", "Saffron is a spice. Saffron threads colour rice and crème brûlée.")
    edit(api, "Paella", "Cooking rice with saffron, in a wide pan.")
    poll(lambda: query(api, list="search", srsearch="saffron", srwhat="text")["search"], lambda rows: len(rows) == 3)
    for words in ("cooking", '"wide pan"', "rice -butter", "crème", "nutmeg"):
        query(api, list="search", srsearch=words, srwhat="text", srprop="size|snippet")
    api.get(f"{REST}/search/page", q="saffron", limit=2)


def test_suggests_titles(api):
    log_in(api)
    for title in ("Onboarding", "On call", "Online safety"):
        edit(api, title)
    assert len(read(api, "opensearch", search="on")[1]) == 3
    query(api, list="prefixsearch", pssearch="On", pslimit=2)
    query(api, list="search", srsearch="safety", srwhat="title")
    api.get(f"{REST}/search/title", q="Onb")
    api.get(f"{REST}/search/title", fails=True)


def test_lists_recent_changes(api):
    log_in(api)
    log_in(api, name := hire(api))
    title = edit(api)["title"]
    edit(api, title, "Un hiver à Nice.", minor=1, summary="Season")
    edit(api)
    options = {"rcuser": name, "rcprop": "title|ids|sizes|flags|user|comment|timestamp"}
    assert len(all_of(api, "recentchanges", rclimit=2, **options)) == 3
    query(api, list="recentchanges", rcshow="minor", **options)


def test_watches_pages(api):
    log_in(api)
    title = edit(api)["title"]
    log_in(api, hire(api))
    act(api, "watch", titles=f"{title}|Wish list", token=(key := token(api, "watch")))
    assert read(api, "query", list="watchlistraw")["watchlistraw"]
    query(api, list="watchlist", wlprop="title|user|timestamp|notificationtimestamp")
    act(api, "watch", titles=title, unwatch=1, token=key)
    assert not page(api, title, prop="info", inprop="watched")["watched"]


def test_manages_a_user(api):
    log_in(api)
    name = hire(api)
    act(api, "userrights", user=name, add="sysop|bot", expiry="2035-01-01|never", token=token(api, "userrights"))
    query(api, list="users", ususers=f"{name}|Nobody", usprop="groupmemberships|editcount|registration")
    assert len(query(api, list="allusers", augroup="sysop", auprop="groups")["allusers"]) == 2


def test_blocks_a_user(api):
    log_in(api)
    name = hire(api)
    act(api, "block", user=name, expiry="1 week", reason="Spam", nocreate=1)
    act(api, "block", user=name, refused=True)
    act(api, "block", user="192.0.2.0/24", expiry="infinite", anononly=1)
    assert len(query(api, list="blocks", bkprop="id|user|by|expiry|reason|range|flags")["blocks"]) == 2
    query(api, list="blocks", bkip="192.0.2.7")
    log_in(api, name)
    edit(api, refused=True)
    log_in(api)
    act(api, "unblock", user=name)


def test_keeps_preferences(api):
    log_in(api)
    log_in(api, hire(api))
    act(api, "options", change="gender=female|rclimit=25|userjs-theme=sépia|shoe=42")
    assert query(api, meta="userinfo", uiprop="options")["userinfo"]["options"]["userjs-theme"] == "sépia"
    act(api, "options", reset=1)


def test_tags_an_edit(api):
    log_in(api)
    act(api, "managetags", operation="create", tag="reviewed", reason="For the editors")
    act(api, "managetags", operation="create", tag="reviewed", refused=True)
    title = edit(api, tags="reviewed")["title"]
    assert page(api, title, prop="revisions", rvprop="tags")["revisions"][0]["tags"] == ["reviewed"]
    query(api, list="tags", tgprop="hitcount|active|source", tglimit=50)


def test_edits_through_rest(api):
    log_in(api)
    wish = {"title": made_up("Menu"), "source": "Soup & bread", "comment": "Lunch", "token": api.token}
    created = api.post(f"{REST}/page", wish)
    api.post(f"{REST}/page", wish, fails=True)
    change = {"source": "Soup, bread and cheese", "comment": "More", "token": api.token}
    api.put(path := f"{REST}/page/{created['key']}", change, fails=True)
    api.put(path, change | {"latest": {"id": created["latest"]["id"]}})
    assert api.get(path)["source"] == change["source"]
    api.get(f"{path}/bare")
    api.get(f"{REST}/page/Nowhere", fails=True)


def test_exports_a_page(api):
    log_in(api)
    title = edit(api, text="Fish & chips <b>daily</b>")["title"]
    assert "chips" in query(api, titles=title, export=1)["export"]
    assert api.get("/index.php", title=title, action="raw").startswith("Fish")
    act(api, "purge", titles=title)
