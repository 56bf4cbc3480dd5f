"""WordPress's REST API, with planted bugs."""

import secrets
import shutil
import subprocess

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up
from servers import libraries, tool

PASSWORD = secrets.token_hex(12)
API = "/wp-json/wp/v2"
POSTS, PAGES, COMMENTS, USERS = f"{API}/posts", f"{API}/pages", f"{API}/comments", f"{API}/users"
CATEGORIES, TAGS, MEDIA = f"{API}/categories", f"{API}/tags", f"{API}/media"
CONFIG = """<?php
const DB_NAME = 'blog', DB_USER = 'root', DB_PASSWORD = '', DB_HOST = '127.0.0.1:{database}', DB_CHARSET = 'utf8mb4';
const WP_HOME = '{url}', WP_SITEURL = '{url}', WP_ENVIRONMENT_TYPE = 'local';
const DISABLE_WP_CRON = true, AUTOMATIC_UPDATER_DISABLED = true, WP_HTTP_BLOCK_EXTERNAL = true;
function wp_mail() {{ return true; }}
$table_prefix = 'wp_';
require ABSPATH . 'wp-settings.php';
add_filter('comment_flood_filter', '__return_false', 20);
"""
INSTALL = """<?php
const WP_INSTALLING = true;
require 'site/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
add_filter('pre_http_request', fn() => new WP_Error('offline'));
$ada = wp_install('Le Carnet', 'ada', 'ada@example.com', false, '', $argv[1])['user_id'];
update_option('timezone_string', 'Europe/Paris');
$wp_rewrite->set_permalink_structure('/%postname%/');
delete_option('rewrite_rules');
add_filter('random_password', fn() => $argv[1]);
WP_Application_Passwords::create_new_application_password($ada, ['name' => 'Tests']);
"""


def serve(host, new):
    usr, env, port = tool("wordpress").parent, libraries("wordpress"), host.mariadb("wordpress", "blog")
    shutil.copytree(usr / "share/wordpress", host.folder / "site", symlinks=True)
    host.write("site/wp-config.php", CONFIG.format(database=port, url=host.url))
    php = [usr / "bin/php8.2", "-n", "-d", f"extension_dir={next(usr.glob('lib/php/2*'))}", "-d", "display_errors=0"]
    php += [f"-dextension={name}" for name in ("mysqlnd", "mysqli", "ctype", "fileinfo", "iconv")]
    subprocess.run([*php, host.write("install.php", INSTALL), PASSWORD], check=True, cwd=host.folder, env=env)
    host.start(*php, "-dzend_extension=opcache", "-S", host.address, "-t", "site", **env)


def log_in(api, name="ada", password=PASSWORD):
    api.session.auth = name, password


def log_out(api):
    api.session.auth = None


def write(api, kind=POSTS, **fields):
    """Publishes a post as whoever is logged in, and returns its id and its path."""
    post = {"title": made_up("Note"), "content": "<p>Un été à Nice.</p>", "status": "publish"} | fields
    number = api.post(kind, post)["id"]
    return number, f"{kind}/{number}"


def term(api, kind, prefix, **fields):
    return api.post(kind, {"name": made_up(prefix)} | fields)["id"]


def hire(api, role):
    name = made_up("zoe")
    person = {"username": name, "email": f"{name}@example.com", "name": "Zoë Léger", "password": PASSWORD}
    return api.post(USERS, person | {"roles": [role]})


def become(api, user):
    issued = api.post(f"{USERS}/{user['id']}/application-passwords", {"name": "Phone"})
    log_in(api, user["username"], issued["password"])


def upload(api, name, text, fails=False):
    headers = {"Content-Type": "text/plain", "Content-Disposition": f'attachment; filename="{name}"'}
    return api.post(MEDIA, data=text, headers=headers, fails=fails)


def test_logs_in(api):
    api.get(f"{USERS}/me", fails=True)
    api.post(POSTS, {"title": "Anonymous"}, fails=True)
    log_in(api, password="wrong")
    api.get(f"{USERS}/me", fails=True)
    log_in(api)
    assert api.get(f"{USERS}/me", context="edit")["username"] == "ada"


def test_manages_a_post(api):
    log_in(api)
    _, path = write(api, title="Fish & chips", status="draft")
    api.put(path, {"content": "<p>It's ready -- come and eat.</p>", "excerpt": "Dinner", "status": "publish"})
    assert api.get(path)["status"] == "publish"
    api.delete(path, force="true")
    api.get(path, fails=True)


def test_validates_a_post(api):
    log_in(api)
    api.post(POSTS, {"title": "Odd", "status": "famous"}, fails=True)
    api.post(POSTS, {"title": "Odd", "date": "yesterday"}, fails=True)
    api.post(POSTS, {"title": "Odd", "author": 9999}, fails=True)
    api.post(POSTS, {"title": "", "content": ""}, fails=True)
    api.get(POSTS, per_page=500, fails=True)
    api.get(f"{API}/nothing", fails=True)


def test_trashes_a_post(api):
    log_in(api)
    _, path = write(api)
    assert api.delete(path)["status"] == "trash"
    api.delete(path, fails=True)
    api.put(path, {"status": "draft"})


def test_keeps_slugs_apart(api):
    log_in(api)
    write(api, title="Crème brûlée")
    write(api, title="Crème brûlée")
    assert len(api.get(POSTS, slug="creme-brulee,creme-brulee-2", orderby="id")) == 2


def test_schedules_a_post(api):
    log_in(api)
    _, path = write(api, date="2035-07-14T09:00:00", status="future")
    assert api.get(path, context="edit")["status"] == "future"
    api.get(POSTS, status="future")
    log_out(api)
    api.get(path, fails=True)


def test_pages_through_posts(api):
    log_in(api)
    shelf = term(api, CATEGORIES, "Travel")
    for day, town in enumerate(("Oslo", "Évora", "Bath", "Turin", "Ghent"), 1):
        write(api, title=town, date=f"2024-03-0{day}T12:00:00", categories=[shelf])
    log_out(api)
    for page in (1, 2, 3):
        assert api.get(POSTS, categories=shelf, per_page=2, page=page)
    api.get(POSTS, categories=shelf, per_page=2, page=4, fails=True)


def test_filters_posts(api):
    log_in(api)
    tag = term(api, TAGS, "fruit")
    for month, fruit in enumerate(("Plum", "Apple", "Quince", "Fig"), 1):
        write(api, title=fruit, date=f"2023-0{month}-10T08:00:00", tags=[tag], sticky=fruit == "Fig")
    api.get(POSTS, tags=tag, orderby="title", order="asc", _fields="id,title,date")
    api.get(POSTS, tags=tag, after="2023-02-01T00:00:00", before="2023-04-01T00:00:00", _fields="id,slug,date")
    assert len(api.get(POSTS, tags=tag, sticky="true")) == 1


def test_searches(api):
    log_in(api)
    word = made_up("saffron")
    write(api, title=f"Risotto with {word}")
    write(api, PAGES, title="Pantry", content=f"We stock {word}.")
    log_out(api)
    assert len(api.get(f"{API}/search", search=word)) == 2
    assert not api.get(f"{API}/search", search=made_up("nothing"))


def test_protects_a_post(api):
    log_in(api)
    _, path = write(api, password="sesame", content="<p>The door code is 4711.</p>")
    log_out(api)
    assert api.get(path)["content"]["protected"]
    api.get(path, password="barley", fails=True)
    api.get(path, password="sesame")


def test_keeps_revisions(api):
    log_in(api)
    _, path = write(api, content="First")
    for text in ("Second", "Third", "Fourth"):
        api.put(path, {"content": text})
    revisions = api.get(f"{path}/revisions")
    api.get(f"{path}/revisions/{revisions[-1]['id']}")
    api.post(f"{path}/autosaves", {"content": "Fifth, unfinished"})


def test_embeds_related_things(api):
    log_in(api)
    _, path = write(api, categories=[term(api, CATEGORIES, "News")], tags=[term(api, TAGS, "local")])
    log_out(api)
    assert api.get(path, _embed="author,wp:term")["_embedded"]["author"]


def test_nests_pages(api):
    log_in(api)
    parent, _ = write(api, PAGES, title="About")
    for order, title in ((2, "Team"), (1, "History"), (3, "Jobs")):
        _, path = write(api, PAGES, title=title, parent=parent, menu_order=order)
    assert len(api.get(PAGES, parent=parent, orderby="menu_order", order="asc")) == 3
    api.get(path)
    api.put(path, {"parent": 9999}, fails=True)


def test_manages_a_category(api):
    log_in(api)
    parent = term(api, CATEGORIES, "Food")
    child = term(api, CATEGORIES, "Soups", parent=parent)
    write(api, categories=[child])
    write(api, categories=[child], status="draft")
    api.put(path := f"{CATEGORIES}/{child}", {"description": "Potages et veloutés"})
    api.get(CATEGORIES, parent=parent)
    api.delete(path, fails=True)
    api.delete(path, force="true")
    api.get(path, fails=True)


def test_manages_tags(api):
    log_in(api)
    first, second = (api.post(TAGS, {"name": name})["id"] for name in ("Déjà vu", "C++"))
    api.post(TAGS, {"name": "Déjà vu"}, fails=True)
    post, path = write(api, tags=[first, second])
    assert len(api.get(TAGS, post=post)) == 2
    api.put(path, {"tags": []})
    api.delete(f"{TAGS}/{second}", force="true")


def test_threads_comments(api):
    log_in(api)
    post, _ = write(api)
    first = api.post(COMMENTS, {"post": post, "content": "Très bien 👍"})["id"]
    api.post(COMMENTS, reply := {"post": post, "parent": first, "content": "Merci"})
    api.post(COMMENTS, reply, fails=True)
    api.post(COMMENTS, {"post": post, "content": ""}, fails=True)
    log_out(api)
    assert len(api.get(COMMENTS, post=post, orderby="id", order="asc")) == 2


def test_moderates_a_comment(api):
    log_in(api)
    post, _ = write(api)
    guest = {"author_name": "Sam", "author_email": "sam@example.com", "content": "Buy shoes", "status": "hold"}
    path = f"{COMMENTS}/{api.post(COMMENTS, guest | {'post': post})['id']}"
    api.put(path, {"status": "spam"})
    api.post(COMMENTS, {"post": write(api, comment_status="closed")[0], "content": "Late"}, fails=True)
    log_out(api)
    api.get(path, fails=True)
    log_in(api)
    api.delete(path, force="true")


def test_uploads_a_file(api):
    log_in(api)
    path = f"{MEDIA}/{upload(api, made_up('menu') + '.txt', 'Soup, bread and cheese.')['id']}"
    api.put(path, {"caption": "This week's menu", "post": write(api)[0]})
    api.get(path)
    upload(api, "menu.unknown", "Soup", fails=True)
    api.delete(path, force="true")


def test_manages_a_user(api):
    log_in(api)
    user = hire(api, "author")
    api.post(USERS, {"username": user["username"], "email": "other@example.com", "password": PASSWORD}, fails=True)
    api.put(path := f"{USERS}/{user['id']}", {"description": "Writes on Sundays", "roles": ["editor"]})
    api.get(USERS, search=user["username"])
    api.delete(path, force="true", reassign=1)
    api.get(path, fails=True)


def test_limits_a_contributor(api):
    log_in(api)
    _, path = write(api)
    become(api, hire(api, "contributor"))
    write(api, status="pending", content='<p style="color:red">Mine</p><iframe></iframe>')
    api.post(POSTS, {"title": "Straight out", "status": "publish"}, fails=True)
    api.put(path, {"title": "Mine now"}, fails=True)
    api.get(f"{API}/settings", fails=True)


def test_revokes_a_password(api):
    log_in(api)
    user = hire(api, "subscriber")
    become(api, user)
    (issued,) = api.get(passwords := f"{USERS}/me/application-passwords")
    api.delete(f"{passwords}/{issued['uuid']}")
    api.get(f"{USERS}/me", fails=True)


def test_changes_settings(api):
    log_in(api)
    api.put(settings := f"{API}/settings", {"description": "Notes de voyage", "start_of_week": 0})
    assert api.get(settings)["description"] == "Notes de voyage"
    api.put(settings, {"posts_per_page": "many"}, fails=True)
    api.get(f"{API}/types/post")
    api.get(f"{API}/statuses")


def test_sends_a_batch(api):
    log_in(api)
    calls = [{"path": "/wp/v2/tags", "body": {"name": name}} for name in (made_up("red"), made_up("blue"))]
    calls.append({"path": "/wp/v2/tags", "body": {"description": "No name"}})
    assert len(api.post("/wp-json/batch/v1", {"requests": calls})["responses"]) == 3


def one_more(number):
    return number + 1


POST, USER = f"{POSTS}/{{id}}", f"{USERS}/{{id}}"
BUGS = [
    Bug("trashing a post twice answers 404", f"DELETE {POST}", ":status", swap(410, 404)),
    Bug("a new comment answers 200", f"POST {COMMENTS}", ":status", swap(201, 200)),
    Bug("a new page's location is among the posts", f"POST {PAGES}", ":header.location", sub("/pages/", "/posts/")),
    Bug("the count of pages is rounded down", f"GET {POSTS}", ":header.x-wp-totalpages", swap("3", "2")),
    Bug("an error has another code", f"POST {TAGS}", "code", swap("term_exists", "rest_invalid_param")),
    Bug("an ampersand is escaped twice", f"GET {POST}", "title.rendered", sub("&#038;", "&amp;#038;")),
    Bug("a schedule ignores summer time", f"GET {POST}", "date_gmt", later(hours=1), "schedules_a_post"),
    Bug("a post's local time of change is in UTC", f"PUT {POST}", "modified", later(hours=-1), "manages_a_post"),
    Bug("a slug drops its accented letters", f"POST {TAGS}", "slug", swap("deja-vu", "dj-vu")),
    Bug(
        "a protected post shows its text without the password",
        f"GET {POST}",
        "content.rendered",
        swap("", "<p>The door code is 4711.</p>\n"),
        "protects_a_post",
    ),
    Bug("a range of dates loses its oldest post", f"GET {POSTS}", ":body", if_sent("after=", without_last), "filters"),
    Bug("pages come in falling menu order", f"GET {PAGES}", ":body", reverse, kind="order_changed"),
    Bug(
        "a revision is its own parent",
        f"GET {POST}/revisions/{{id}}",
        "parent",
        lambda parent, answer: answer.body["id"],
    ),
    Bug("an embedded author has no link", f"GET {POST}", "_embedded.author[].link", drop),
    Bug("a category counts drafts", f"GET {CATEGORIES}", "[].count", apply(one_more)),
    Bug("a reply loses its parent", f"GET {COMMENTS}", "[].parent", to(0)),
    Bug("an emoji is stored as a question mark", f"GET {COMMENTS}", "[].content.rendered", sub("👍", "?")),
    Bug("an upload's link lacks its month", f"GET {MEDIA}/{{id}}", "source_url", sub(r"/\d{4}/\d\d/", "/")),
    Bug("a new role adds to the old one", f"PUT {USER}", "roles", apply(lambda roles: ["author", *roles])),
    Bug("a search garbles a user's name", f"GET {USERS}", "[].name", mojibake),
    Bug("a password's last use is not kept", f"GET {USER}/application-passwords", "[].last_used", to(None)),
    Bug("a setting comes back as a string", f"GET {API}/settings", "start_of_week", apply(str)),
]
