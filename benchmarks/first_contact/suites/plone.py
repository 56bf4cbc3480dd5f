"""The REST API of Plone, as the intranet of a company, with planted bugs."""

import base64
import json
import secrets
import subprocess

from bugs import Bug, apply, if_sent, later, mojibake, sub, swap, to, without_last
from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
SITE = "/intranet"
SET_UP = """import sys, transaction, Zope2
from AccessControl.SecurityManagement import newSecurityManager
from Testing.makerequest import makerequest
from zope.globalrequest import setRequest
from Zope2.Startup.run import make_wsgi_app
make_wsgi_app({}, "etc/zope.conf")
from Products.CMFPlone.factory import addPloneSite
setRequest((app := makerequest(Zope2.app())).REQUEST)
newSecurityManager(None, app.acl_users.getUser("root").__of__(app.acl_users))
site = addPloneSite(app, "intranet", extension_ids=["plone.app.contenttypes:default", "plone.restapi:default"])
site.portal_registration.addMember("ada", sys.argv[1], ["Manager"])
transaction.commit()
"""
SERVE = """import sys, waitress
from Zope2.Startup.run import make_wsgi_app
waitress.serve(make_wsgi_app({}, "etc/zope.conf"), listen=sys.argv[1], threads=1)
"""
PRICES = "item,price\nthé,4.50\ncafé,2.20\n"


def serve(host, new):
    programs = tool("plone")
    env = {"PATH": str(programs), "TZ": "UTC"}
    instance = [programs / "mkwsgiinstance", "-d", host.folder, "-u", f"root:{PASSWORD}"]
    subprocess.run(instance, env=env, check=True, capture_output=True)
    settings = (host.folder / "etc/zope.conf").read_text()
    host.write("etc/zope.conf", settings.replace("</filestorage>", "blob-dir $INSTANCE/var/blobs\n</filestorage>"))
    command = [programs / "python", "-c", SET_UP, PASSWORD]
    host.run(command, env)
    host.start(programs / "python", "-c", SERVE, host.address, TZ="UTC")


def log_in(api, name="ada"):
    api.headers["Accept"] = "application/json"
    api.headers.pop("Authorization", None)
    token = api.post(f"{SITE}/@login", {"login": name, "password": PASSWORD})["token"]
    api.session.cookies.clear()
    api.headers["Authorization"] = f"Bearer {token}"


def add(api, parent, kind, title, **fields):
    return f"{parent}/{api.post(parent, {'@type': kind, 'title': title} | fields)['id']}"


def folder(api):
    log_in(api)
    return add(api, SITE, "Folder", made_up("team"))


def page(api, parent, title="Travel policy", **fields):
    text = {"data": "<p>Trains <b>before</b> planes &amp; taxis.</p>", "content-type": "text/html", "encoding": "utf-8"}
    return add(api, parent, "Document", title, text=text, **fields)


def hire(api, **fields):
    person = {"username": (name := made_up("zoe")), "email": f"{name}@example.com", "fullname": "Zoë Léger"}
    api.post(f"{SITE}/@users", person | {"password": PASSWORD} | fields)
    return name


def test_logs_in(api):
    api.headers["Accept"] = "application/json"
    api.get(f"{SITE}/@users", fails=True)
    api.post(f"{SITE}/@login", {"login": "ada", "password": "wrong"}, fails=True)
    api.post(f"{SITE}/@login", {"login": "ada"}, fails=True)
    log_in(api)
    assert api.post(f"{SITE}/@login-renew")["token"]
    api.get(f"{SITE}/@users/ada")


def test_manages_a_page(api):
    path = page(api, folder(api), description="Règles de déplacement", subjects=["travel", "HR"])
    api.patch(path, {"title": "Travel and expenses", "rights": "Internal", "expires": "2035-12-31T23:00:00+00:00"})
    assert api.get(path)["title"] == "Travel and expenses"
    api.get(f"{path}/@breadcrumbs")
    api.delete(path)
    api.get(path, fails=True)


def test_validates_content(api):
    team = folder(api)
    api.post(team, {"@type": "Document"}, fails=True)
    api.post(team, {"title": "Of no type"}, fails=True)
    api.post(team, {"@type": "Event", "title": "Party", "start": "soon"}, fails=True)
    page(api, team, id="policy")
    api.post(team, {"@type": "Document", "title": "Again", "id": "policy"}, fails=True)


def test_publishes_a_page(api):
    path = page(api, team := folder(api))
    api.get(path, headers=(visitor := {"Authorization": None}), fails=True)
    api.post(f"{team}/@workflow/publish")
    api.post(f"{path}/@workflow/submit", {"comment": "Ready"})
    api.post(f"{path}/@workflow/publish", {"comment": "Approved", "effective": "2024-03-01T09:00:00"})
    api.post(f"{path}/@workflow/submit", fails=True)
    api.get(f"{path}/@workflow")
    api.get(path, headers=visitor)


def test_keeps_versions(api):
    path = page(api, folder(api))
    api.patch(path, {"title": "Travel policy, 2nd edition", "changeNote": "Night trains"})
    api.patch(path, {"title": "Travel policy, 3rd edition", "changeNote": "Bicycles"})
    api.get(f"{path}/@history")
    api.get(f"{path}/@history/1")
    api.patch(f"{path}/@history", {"version": 0})
    assert api.get(path)["title"] == "Travel policy"


def test_locks_a_page(api):
    path = page(api, folder(api))
    lock = api.post(f"{path}/@lock", {"stealable": False, "timeout": 3600})
    api.patch(path, {"description": "Without the lock"}, fails=True)
    api.patch(path, {"description": "With the lock"}, headers={"Lock-Token": lock["token"]})
    api.get(f"{path}/@lock")
    api.delete(f"{path}/@lock")


def test_uploads_a_file(api):
    upload = {"data": base64.b64encode(PRICES.encode()).decode(), "encoding": "base64", "content-type": "text/csv"}
    path = add(api, folder(api), "File", "Canteen prices", file=upload | {"filename": "prices.csv"})
    api.get(path)
    assert api.get(f"{path}/@@download/file", headers={"Accept": "*/*"}) == PRICES


def test_plans_an_event(api):
    when = {"start": "2035-06-21T18:30:00+00:00", "end": "2035-06-21T22:00:00+00:00"}
    guests = {"attendees": ["Zoë", "Ben", "Émile"], "contact_phone": "0493000000", "location": "Roof"}
    path = add(api, team := folder(api), "Event", "Summer party", **when, **guests)
    api.patch(path, {"end": "2035-06-20T00:00:00+00:00"}, fails=True)
    api.patch(path, {"open_end": True})
    api.get(path)
    api.get(f"{team}/@search", portal_type="Event", metadata_fields=["start", "location"])


def test_pages_through_a_folder(api):
    team = folder(api)
    for title in ("Onboarding", "budget", "Équipe", "Holidays", "Security"):
        page(api, team, title)
    query = {"portal_type": "Document", "sort_on": "sortable_title", "b_size": 2}
    for start in (0, 2, 4):
        assert api.get(f"{team}/@search", b_start=start, **query)["items"]
    api.patch(team, {"ordering": {"obj_id": "security", "delta": "top"}})
    api.get(team)


def test_searches(api):
    team = folder(api)
    page(api, team, "Café hours", subjects=["canteen"])
    page(api, team, "Cafeteria menu", subjects=["canteen", "food"])
    add(api, team, "News Item", "New parking", description="Behind the café")
    api.get(f"{team}/@search", SearchableText="caf*", sort_on="id")
    api.get(f"{team}/@search", Subject="food", metadata_fields=["Subject", "modified", "UID"])
    assert not api.get(f"{team}/@search", SearchableText="helicopter")["items"]
    query = [{"i": "path", "o": "plone.app.querystring.operation.string.path", "v": team.removeprefix(SITE)}]
    query += [{"i": "portal_type", "o": "plone.app.querystring.operation.selection.any", "v": ["News Item"]}]
    api.post(f"{SITE}/@querystring-search", {"query": query})


def test_copies_and_moves(api):
    path = page(api, team := folder(api))
    archive = add(api, team, "Folder", "Archive")
    api.post(f"{team}/@copy", {"source": api.url + path})
    api.post(f"{archive}/@move", {"source": api.url + path})
    api.get(path)
    api.get(f"{archive}/travel-policy/@aliases")
    api.get(archive)


def test_relates_pages(api):
    policy = api.get(page(api, team := folder(api)))["UID"]
    form = page(api, team, "Expense form", relatedItems=[policy])
    api.get(f"{SITE}/@relations", target=policy)
    api.get(f"{SITE}/@linkintegrity", uids=policy)
    api.patch(form, {"relatedItems": []})
    api.get(form)


def test_manages_a_user(api):
    log_in(api)
    path = f"{SITE}/@users/{(name := hire(api, location='Nice'))}"
    api.post(f"{SITE}/@users", {"username": name, "email": "again@example.com", "password": PASSWORD}, fails=True)
    api.patch(path, {"fullname": "Zoë Roy", "roles": {"Reviewer": True}})
    api.get(path)
    api.get(f"{SITE}/@users", query=name)
    api.delete(path)
    api.get(path, fails=True)


def test_manages_a_group(api):
    log_in(api)
    group = {"groupname": made_up("finance"), "title": "Finance", "email": "finance@example.com", "roles": ["Reader"]}
    api.post(f"{SITE}/@groups", group)
    api.patch(path := f"{SITE}/@groups/{group['groupname']}", {"users": {hire(api): True}})
    api.get(path)
    api.post(f"{SITE}/@groups", group, fails=True)
    api.delete(path)


def test_shares_a_folder(api):
    path = page(api, team := folder(api))
    reader = {"id": (name := hire(api)), "type": "user", "roles": {"Reader": True}}
    api.post(f"{team}/@sharing", {"entries": [reader], "inherit": False})
    api.get(f"{team}/@sharing")
    log_in(api, name)
    api.get(path)
    api.patch(path, {"title": "Mine now"}, fails=True)
    api.delete(path, fails=True)


def of_root(token):
    head, claims, signature = token.split(".")
    claims = json.loads(base64.urlsafe_b64decode(f"{claims}=="))
    text = json.dumps(claims | {"sub": "root"}, separators=(",", ":"))
    return f"{head}.{base64.urlsafe_b64encode(text.encode()).decode().rstrip('=')}.{signature}"


def milliseconds(seconds):
    return round(seconds * 1000)


TEAM = f"{SITE}/{{id}}"
PAGE, SEARCH = f"{TEAM}/travel-policy", f"GET {TEAM}/@search"
BUGS = [
    Bug("a locked page answers 409", f"PATCH {PAGE}", ":status", swap(403, 409), "locks_a_page"),
    Bug("a renewed token is another user's", f"POST {SITE}/@login-renew", "token", apply(of_root)),
    Bug("a moved page redirects to its folder", f"GET {PAGE}", ":header.location", sub("/travel-policy", "")),
    Bug(
        "a download loses its type",
        f"GET {TEAM}/{{id}}/@@download/file",
        ":header.content-type",
        to("application/octet-stream"),
    ),
    Bug("a file's size counts characters", f"GET {TEAM}/prices.csv", "file.size", to(len(PRICES))),
    Bug("a page's text is escaped twice", f"GET {PAGE}", "text.data", sub("&amp;", "&amp;amp;"), "manages_a_page"),
    Bug("a page expires an hour late", f"GET {PAGE}", "expires", later(hours=1)),
    Bug(
        "a page takes effect when it was last edited, not on the day asked for",
        f"GET {PAGE}",
        "effective",
        lambda day, answer: day and answer.body["modified"],
    ),
    Bug("a workflow's history loses its comments", f"GET {PAGE}/@workflow", "history[].comments", to("")),
    Bug("an old version has the newest title", f"GET {PAGE}/@history/1", "title", sub("2nd", "3rd")),
    Bug("an old version has another UID", f"GET {PAGE}/@history/1", "UID", apply(lambda uid: secrets.token_hex(16))),
    Bug("a lock's time is in milliseconds", f"POST {PAGE}/@lock, GET {PAGE}/@lock", "time", apply(milliseconds)),
    Bug("a phone number loses its leading zero", f"GET {TEAM}/summer-party", "contact_phone", sub("^0", "")),
    Bug("an event's start loses its offset in a search", SEARCH, "items[].start", sub(r"\+00:00", "")),
    Bug("the link to the next page skips an item", SEARCH, "batching.next", sub("b_start=2", "b_start=3")),
    Bug("a search ignores descriptions", SEARCH, "items", if_sent("SearchableText", without_last), "test_searches"),
    Bug(
        "a folder forgets the order given to it",
        f"GET {TEAM}",
        "items",
        apply(lambda rows: rows[1:] + rows[:1]),
        "pages_through_a_folder",
        kind="order_changed",
    ),
    Bug("a copy's answer names the original", f"POST {TEAM}/@copy", "[].target", sub("copy_of_", "")),
    Bug("a page that others link to seems safe to delete", f"GET {SITE}/@linkintegrity", "[].breaches", to([])),
    Bug("a listed user's name is garbled", f"GET {SITE}/@users", "items[].fullname", mojibake),
    Bug("sharing gives everyone the right to edit", f"GET {TEAM}/@sharing", "entries[].roles.Editor", to(True)),
]
