"""The REST API of Roundup, an issue tracker: 2.3 on SQLite, then 2.6 on PostgreSQL."""

import secrets
import subprocess
from urllib.parse import urlsplit

from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
ISSUES, USERS = "/rest/data/issue", "/rest/data/user"
SITE = """from roundup.cgi.wsgi_handler import RequestDispatcher
application = RequestDispatcher("tracker")
"""
ISSUE_FIELDS = 'deadline=Date(), points=Integer(), estimate=Number(), times=Multilink("timelog"),'
SCHEMA = """
timelog = Class(db, "timelog", period=Interval(), billable=Boolean(), rate=Number())
for action in ("View", "Edit", "Create"):
    db.security.addPermissionToRole("User", action, "timelog")
"""


def serve(host, new):
    programs, tracker = tool("roundup-new" if new else "roundup-old"), host.folder / "tracker"
    settings = {"tracker_web": f"{host.url}/", "web_secret_key": secrets.token_hex(24)}
    settings |= {"mail_domain": "example.com", "mail_host": "127.0.0.1", "mail_debug": host.folder / "mail.log"}
    settings |= {"password_pbkdf2_default_rounds": 1000, "web_login_attempts_min": 0}
    if new:
        port = urlsplit(host.postgres()).port
        settings |= {"rdbms_host": "127.0.0.1", "rdbms_port": port, "rdbms_user": "app", "rdbms_name": "tracker"}

    def administer(*command):
        command = [programs / "roundup-admin", "-i", tracker, *command]
        done = subprocess.run(command, cwd=host.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert not done.returncode, (done.stdout + done.stderr)[-3000:]

    options = ",".join(f"{name}={value}" for name, value in settings.items())
    administer("install", "classic", "postgresql" if new else "sqlite", options)
    schema = (tracker / "schema.py").read_text()
    schema = schema.replace('issue = IssueClass(db, "issue",', f'issue = IssueClass(db, "issue",\n{ISSUE_FIELDS}')
    host.write("tracker/schema.py", schema + SCHEMA)
    administer("initialise", PASSWORD)
    host.write("site_wsgi.py", SITE)
    host.start(programs / "gunicorn", "--preload", "--bind", host.address, "site_wsgi")


def log_in(api, name="admin", password=PASSWORD):
    api.session.auth = name, password
    api.headers.update({"Accept": "application/json", "X-Requested-With": "rest"})
    api.headers.update({"Origin": api.url, "Referer": f"{api.url}/"})


def create(api, kind, /, **fields):
    """Returns the id of what it made."""
    return api.post(f"/rest/data/{kind}", fields)["data"]["id"]


def issue(api, title="Checkout fails for Zoë", **fields):
    """Returns the path of a new issue."""
    return f"{ISSUES}/{create(api, 'issue', title=title, **fields)}"


def keyword(api):
    """Logs in, and returns the name of a new keyword, which keeps a test's issues apart."""
    log_in(api)
    create(api, "keyword", name=(name := made_up("area")))
    return name


def hire(api, **fields):
    """Returns the name and the path of a new user."""
    log_in(api)
    person = {"username": (name := made_up("zoe")), "realname": "Zoë Léger", "address": f"{name}@example.com"}
    return name, f"{USERS}/{create(api, 'user', **person | {'password': PASSWORD, 'roles': 'User'} | fields)}"


def read(api, path, **query):
    return api.get(path, **query)["data"]["attributes"]


def current(api, path):
    """Returns the header that a write needs."""
    return {"If-Match": api.get(path)["data"]["@etag"]}


def change(api, path, fields, method="PUT", **options):
    return api.call(method, path, fields, headers=current(api, path), **options)


def find(api, path=ISSUES, /, *, fields="title", sort="id", **query):
    return api.get(path, **{"@fields": fields, "@sort": sort}, **query)["data"]["collection"]


def test_describes_itself(api):
    log_in(api)
    assert api.get("/rest/")["data"]["default_version"] == 1
    assert "issue" in api.get("/rest/data")["data"]
    api.call("OPTIONS", ISSUES)


def test_authenticates(api):
    log_in(api, password="wrong")
    api.get(ISSUES, fails=True)
    api.session.auth = None
    api.get(ISSUES, fails=True)
    log_in(api)
    assert read(api, f"{USERS}/1")["username"] == "admin"


def test_lists_statuses_and_priorities(api):
    log_in(api)
    assert len(find(api, "/rest/data/status", fields="name,order", sort="order")) == 8
    assert read(api, "/rest/data/priority/name=urgent")["name"] == "urgent"


def test_manages_an_issue(api):
    log_in(api)
    path = issue(api, priority="bug", points=3, estimate=2.5)
    change(api, path, {"title": "Checkout fails with a gift card", "status": "in-progress"})
    assert read(api, path, **{"@verbose": 2})["status"]["name"] == "in-progress"
    assert read(api, path, **{"@protected": "true"})["creation"]


def test_refuses_a_bad_issue(api):
    log_in(api)
    api.post(ISSUES, {"title": "Slow search", "priority": "whenever"}, fails=True)
    api.post(ISSUES, {"title": "Slow search", "colour": "red"}, fails=True)
    api.post(ISSUES, {"title": "Slow search", "deadline": "next week"}, fails=True)
    api.post(ISSUES, {"title": "Slow search", "points": "many"}, fails=True)
    api.post(ISSUES, data='{"title": ', headers={"Content-Type": "application/json"}, fails=True)


def test_misses_what_is_not_there(api):
    log_in(api)
    api.get(f"{ISSUES}/99999", fails=True)
    api.get("/rest/data/invoice", fails=True)
    api.get(f"{USERS}/username=nobody", fails=True)
    api.get(f"{issue(api)}/colour", fails=True)


def test_refuses_a_stale_write(api):
    log_in(api)
    seen = current(api, path := issue(api))
    api.put(path, {"title": "First"}, headers=seen)
    api.put(path, {"title": "Second"}, headers=seen, fails=True)
    api.put(path, {"title": "Third"}, fails=True)
    assert read(api, path)["title"] == "First"


def test_edits_one_field(api):
    log_in(api)
    path = issue(api, priority="wish")
    api.put(f"{path}/title", {"data": "Add a dark theme"}, headers=current(api, path))
    assert api.get(f"{path}/title")["data"]["data"] == "Add a dark theme"
    api.delete(f"{path}/priority", headers=current(api, path))
    assert read(api, path)["priority"] is None


def test_retires_and_restores_an_issue(api):
    area = keyword(api)
    change(api, path := issue(api, keyword=[area]), None, "DELETE")
    assert not find(api, keyword=area)
    change(api, path, {"@op": "action", "@action_name": "restore"}, "PATCH")
    assert find(api, keyword=area)


def test_tags_an_issue(api):
    first, second = keyword(api), keyword(api)
    api.post("/rest/data/keyword", {"name": first}, fails=True)
    path = issue(api, keyword=[first])
    change(api, path, {"@op": "add", "keyword": second}, "PATCH")
    assert len(read(api, path, **{"@verbose": 2})["keyword"]) == 2
    change(api, path, {"@op": "remove", "keyword": first}, "PATCH")
    assert len(read(api, path)["keyword"]) == 1


def test_discusses_an_issue(api):
    name, _ = hire(api)
    path = issue(api, status="resolved")
    log_in(api, name)
    message = create(
        api, "msg", content="It is back on Safari.\n\nTotal: 12,50 €", author=name, date="2035-03-01.09:30"
    )
    change(api, path, {"@op": "add", "messages": message}, "PATCH")
    assert read(api, path, **{"@verbose": 2})["messages"]
    assert "Safari" in read(api, f"/rest/data/msg/{message}", **{"@verbose": 3})["content"]


def test_attaches_a_file(api):
    log_in(api)
    file = create(api, "file", name="réponse.csv", type="text/csv", content="order,total\n17,12.50\n")
    assert read(api, issue(api, files=[file]), **{"@verbose": 2})["files"]
    path = f"/rest/data/file/{file}"
    assert read(api, path)["name"]
    assert "12.50" in api.get(f"{path}/content")["data"]["data"]


def test_assigns_an_issue(api):
    (name, _), (watcher, _) = hire(api), hire(api, realname="Omar Haddad")
    path = issue(api, nosy=[watcher])
    change(api, path, {"assignedto": name})
    assert len(read(api, path, **{"@verbose": 2})["nosy"]) >= 2
    assert len(find(api, assignedto=name, fields="title,assignedto.realname")) == 1


def test_pages_issues(api):
    area = keyword(api)
    for number in range(5):
        issue(api, f"Step {number + 1} of the import", keyword=[area])
    for page in (1, 2, 3):
        assert find(api, keyword=area, **{"@page_size": 2, "@page_index": page})
    assert not find(api, keyword=area, **{"@page_size": 2, "@page_index": 4})


def test_sorts_issues(api):
    area = keyword(api)
    for title, priority in (("login loops", "urgent"), ("Écran blanc", "wish"), ("Zip export", None), ("API", "bug")):
        issue(api, title, keyword=[area], **{"priority": priority} if priority else {})
    assert len(find(api, keyword=area, sort="title")) == 4
    assert len(find(api, keyword=area, sort="-priority", fields="title,priority.name")) == 4
    api.get(ISSUES, **{"@sort": "colour"}, fails=True)


def test_searches_titles(api):
    area = keyword(api)
    for title in ("Refund is late", "refund of 100% fails", "Échec du paiement"):
        issue(api, title, keyword=[area])
    assert len(find(api, keyword=area, title="REFUND")) == 2
    assert find(api, keyword=area, **{"title:": "Refund is late"})
    find(api, keyword=area, title="100%")
    find(api, keyword=area, title="échec")


def test_filters_issues(api):
    area = keyword(api)
    for status, points in (("unread", 1), ("testing", 5), ("resolved", 8)):
        issue(api, f"Worth {points}", keyword=[area], status=status, points=points)
    assert len(find(api, keyword=area, status="unread,testing", fields="title,status")) == 2
    assert len(find(api, keyword=area, points=5, fields="title,points")) == 1
    assert len(find(api, keyword=area, assignedto=-1)) == 3


def test_keeps_deadlines(api):
    area = keyword(api)
    for title, day in (("Spring release", "2035-03-31.17:00"), ("Summer release", "2035-06-30"), ("Some day", "")):
        issue(api, title, keyword=[area], deadline=day)
    assert len(find(api, keyword=area, deadline="2035-01-01;2035-04-01", fields="title,deadline")) == 1
    assert len(find(api, keyword=area, sort="deadline", fields="title,deadline")) == 3


def test_logs_time(api):
    log_in(api)
    spent = [create(api, "timelog", period="1:30", billable="yes", rate=87.35)]
    spent += [create(api, "timelog", period="2d 4:00", billable="no", rate=1250)]
    assert len(read(api, issue(api, times=spent, estimate=12345.678))["times"]) == 2
    assert len(find(api, "/rest/data/timelog", fields="period,billable,rate", sort="-period")) == 2
    assert len(find(api, "/rest/data/timelog", fields="rate", billable="yes")) == 1


def test_manages_a_user(api):
    name, path = hire(api, organisation="Café Noir", timezone="Europe/Paris")
    change(api, path, {"phone": "+33 4 00 00 00 00"})
    assert read(api, f"{USERS}/username={name}")["phone"]
    change(api, path, None, "DELETE")
    log_in(api, name)
    api.get(ISSUES, fails=True)


def test_refuses_a_bad_user(api):
    name, _ = hire(api)
    api.post(USERS, {"username": name}, fails=True)
    api.post(USERS, {"realname": "No Name"}, fails=True)
    for wrong in ({"address": "not an address"}, {"roles": "Boss"}, {"timezone": "Mars/Olympus"}):
        api.post(USERS, {"username": made_up("omar")} | wrong, fails=True)


def test_limits_a_user(api):
    (name, own), (_, other) = hire(api), hire(api)
    log_in(api, name)
    assert "address" in read(api, own)
    assert "address" not in read(api, other)
    change(api, other, {"realname": "Someone Else"}, fails=True)
    api.post("/rest/data/status", {"name": "parked"}, fails=True)
    change(api, issue(api), None, "DELETE", fails=True)


def test_changes_a_password(api):
    name, path = hire(api)
    log_in(api, name)
    change(api, path, {"password": (password := secrets.token_hex(12))})
    api.get(path, fails=True)
    log_in(api, name, password)
    assert read(api, path)["username"] == name


def test_saves_a_private_query(api):
    (name, _), (other, _) = hire(api), hire(api)
    log_in(api, name)
    query = create(api, "query", name="My bugs", klass="issue", url="priority=3&@sort=-activity", private_for=name)
    path = f"/rest/data/query/{query}"
    assert read(api, path)["url"]
    log_in(api, other)
    api.get(path, fails=True)


def test_posts_once_only(api):
    log_in(api)
    path = urlsplit(api.post(f"{ISSUES}/@poe", {"lifetime": 900})["data"]["link"]).path
    assert api.post(path, {"title": "Sent twice"})["data"]["id"]
    api.post(path, {"title": "Sent twice"}, fails=True)


def test_marks_a_duplicate(api):
    log_in(api)
    first = create(api, "issue", title="Cart is empty after login")
    change(api, path := issue(api), {"superseder": [first], "status": "resolved"})
    assert read(api, path, **{"@verbose": 2})["superseder"][0]["id"] == first
    assert len(find(api, superseder=first)) == 1
