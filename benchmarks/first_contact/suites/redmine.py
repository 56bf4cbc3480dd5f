"""Redmine's REST API, with planted bugs."""

import secrets
import shutil

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
ISSUES, PROJECTS, USERS, TIME = "/issues.json", "/projects.json", "/users.json", "/time_entries.json"
DEVELOPER, REPORTER, IN_PROGRESS, CLOSED = 4, 5, 2, 5
DATABASE = "production: {{adapter: sqlite3, database: {folder}/redmine.sqlite3, timeout: 5000}}"
CONFIG = "default: {email_delivery: {delivery_method: test}}"
START = """
require './config/environment'
ActiveRecord::Migration.verbose = false
ActiveRecord::Base.connection.migration_context.migrate
ActiveRecord::Base.descendants.each(&:reset_column_information)
Redmine::DefaultData::Loader.load('en')
User.find_by!(login: 'admin').update!(password: ENV['PASSWORD'], must_change_passwd: false)
Setting.rest_api_enabled = Setting.login_required = '1'
Setting.notified_events = []
IssueCustomField.create!(name: 'Browsers', field_format: 'list', possible_values: %w[Firefox Safari Edge],
                         multiple: true, is_for_all: true, is_filter: true, trackers: Tracker.all)
server = Puma::Server.new(Rails.application)
server.add_tcp_listener('127.0.0.1', ENV['PORT'].to_i)
server.run.join
"""
# Debian's Ruby and Redmine look for their files in /usr, so they get their own.
MOUNTS = """mount -t overlay overlay -o "lowerdir=$0:/usr" /usr && mount -B site /usr/share/redmine &&
cd /usr/share/redmine && exec ruby3.1 start.rb"""


def serve(host, new):
    usr, site = tool("redmine").parent, host.folder / "site"
    shutil.copytree(usr / "share/redmine", site, symlinks=True)
    for link in ("instances", "Gemfile.lock", "config/database.yml"):
        (site / link).unlink()
    (site / "instances/default/config").mkdir(parents=True)
    for folder in ("site/config", "site/instances/default/config"):
        host.write(f"{folder}/database.yml", DATABASE.format(folder=host.folder))
        host.write(f"{folder}/configuration.yml", CONFIG)
    host.write("site/Gemfile.local", "gem 'puma', require: ['puma', 'puma/server']")
    host.write("site/start.rb", START)
    env = {"RAILS_ENV": "production", "SECRET_KEY_BASE": secrets.token_hex(64), "PASSWORD": PASSWORD}
    apart = [shutil.which("unshare"), "--map-root-user", "--mount", "sh", "-c", MOUNTS]
    host.start(*apart, usr, PORT=str(host.port), **env)


def log_in(api, name="admin", password=PASSWORD):
    api.session.auth = name, password


def project(api, **fields):
    """Creates a project as the administrator, and returns its identifier."""
    log_in(api)
    wish = {"name": "Boutique en ligne", "identifier": made_up("shop"), "is_public": False} | fields
    return api.post(PROJECTS, {"project": wish})["project"]["identifier"]


def issue(api, home, subject="Checkout fails for Zoë", **fields):
    """Creates an issue, and returns its id and its path."""
    number = api.post(ISSUES, {"issue": {"project_id": home, "subject": subject} | fields})["issue"]["id"]
    return number, f"/issues/{number}.json"


def change(api, path, fails=False, **fields):
    api.put(path, {"issue": fields}, fails=fails)


def hire(api, home=None, role=DEVELOPER):
    name = made_up("zoe")
    person = {"login": name, "firstname": "Zoë", "lastname": "Léger", "mail": f"{name}@example.com"}
    user = api.post(USERS, {"user": person | {"password": PASSWORD}})["user"]
    if home:
        api.post(f"/projects/{home}/memberships.json", {"membership": {"user_id": user["id"], "role_ids": [role]}})
    return user


def spend(api, number, hours, day, fails=False):
    entry = {"issue_id": number, "hours": hours, "spent_on": day, "activity_id": 9, "comments": "Debugging"}
    return api.post(TIME, {"time_entry": entry}, fails=fails)


def upload(api, name, text):
    answer = api.post("/uploads.json", data=text, headers={"Content-Type": "application/octet-stream"}, filename=name)
    return {"token": answer["upload"]["token"], "filename": name, "content_type": "text/plain"}


def test_logs_in(api):
    api.get(me := "/users/current.json", fails=True)
    log_in(api, password="wrong")
    api.get(me, fails=True)
    log_in(api)
    key = api.get(me)["user"]["api_key"]
    api.session.auth = None
    assert api.get("/my/account.json", headers={"X-Redmine-API-Key": key})["user"]["admin"]


def test_lists_the_choices(api):
    log_in(api)
    for name in ("trackers", "issue_statuses", "enumerations/issue_priorities", "roles", "custom_fields"):
        api.get(f"/{name}.json")
    assert "add_issues" in api.get(f"/roles/{REPORTER}.json")["role"]["permissions"]


def test_manages_a_project(api):
    path = f"/projects/{project(api, description='Sells shoes')}.json"
    api.put(path, {"project": {"homepage": "https://shop.example/", "enabled_module_names": ["wiki", "news"]}})
    assert len(api.get(path, include="trackers,enabled_modules")["project"]["enabled_modules"]) == 2
    api.delete(path)
    api.get(path, fails=True)


def test_validates_a_project(api):
    api.post(PROJECTS, {"project": {"name": "Twin", "identifier": project(api)}}, fails=True)
    api.post(PROJECTS, {"project": {"name": "", "identifier": "Not valid"}}, fails=True)


def test_nests_and_archives_projects(api):
    parent = api.get(f"/projects/{project(api)}.json")["project"]["id"]
    child = project(api, name="Mobile app", parent_id=parent)
    api.get(PROJECTS, parent_id=parent)
    api.put(f"/projects/{child}/archive.json")
    api.get(f"/projects/{child}.json", fails=True)
    api.put(f"/projects/{child}/unarchive.json")
    assert api.get(f"/projects/{child}.json")["project"]["parent"]["id"] == parent


def test_manages_an_issue(api):
    _, path = issue(api, project(api), description="Steps:\r\n1. Pay\r\n2. Wait", estimated_hours=2.5)
    change(api, path, subject="Checkout times out", done_ratio=30, status_id=IN_PROGRESS)
    assert api.get(path, include="allowed_statuses")["issue"]["done_ratio"] == 30
    api.delete(path)
    api.get(path, fails=True)


def test_validates_an_issue(api):
    _, path = issue(api, home := project(api))
    api.post(ISSUES, {"issue": {"project_id": home, "subject": "", "done_ratio": 150}}, fails=True)
    change(api, path, start_date="2024-05-10", due_date="2024-05-01", fails=True)
    change(api, path, estimated_hours="soon", fails=True)
    api.get(ISSUES, created_on=">=whenever", fails=True)


def test_keeps_a_journal(api):
    _, path = issue(api, project(api))
    change(api, path, notes="Seen on staging 👀", priority_id=4)
    change(api, path, notes="The customer is cross", private_notes=True)
    change(api, path, status_id=CLOSED)
    assert len(api.get(path, include="journals")["issue"]["journals"]) == 3


def test_pages_through_issues(api):
    home = project(api)
    for word in ("Cart", "Search", "Login", "Invoice", "Refund"):
        issue(api, home, f"{word} is slow")
    for offset in (0, 2, 4):
        assert api.get(f"/projects/{home}/issues.json", limit=2, offset=offset)["issues"]


def test_filters_issues(api):
    home = project(api)
    for day, word in enumerate(("Plum", "Apple", "Quince", "Fig"), 1):
        _, path = issue(api, home, word, start_date="2024-03-01", due_date=f"2024-03-1{day}", priority_id=day)
    change(api, path, status_id=CLOSED)
    assert len(api.get(ISSUES, project_id=home, status_id="closed")["issues"]) == 1
    api.get(ISSUES, project_id=home, due_date="><2024-03-11|2024-03-12")
    api.get(ISSUES, project_id=home, status_id="*", sort="subject")


def test_rolls_up_subtasks(api):
    parent, path = issue(api, home := project(api), "Launch")
    issue(api, home, "Design", parent_issue_id=parent, estimated_hours=3, done_ratio=100)
    issue(api, home, "Build", parent_issue_id=parent, estimated_hours=9)
    assert len(api.get(path, include="children")["issue"]["children"]) == 2


def test_relates_issues(api):
    first, _ = issue(api, home := project(api), "Order", start_date="2024-06-03", due_date="2024-06-04")
    second, path = issue(api, home, "Ship", start_date="2024-06-03", due_date="2024-06-05")
    wish = {"relation": {"issue_to_id": second, "relation_type": "precedes", "delay": 1}}
    relation = api.post(relations := f"/issues/{first}/relations.json", wish)["relation"]["id"]
    api.post(relations, wish, fails=True)
    assert api.get(relations)["relations"]
    api.get(path, include="relations")
    api.delete(f"/relations/{relation}.json")


def test_watches_an_issue(api):
    user = hire(api, home := project(api))["id"]
    number, path = issue(api, home, assigned_to_id=user)
    api.post(f"/issues/{number}/watchers.json", {"user_id": user})
    assert api.get(path, include="watchers")["issue"]["watchers"]
    api.delete(f"/issues/{number}/watchers/{user}.json")
    api.get(path, include="watchers")


def test_fills_a_custom_field(api):
    _, path = issue(api, home := project(api), custom_fields=[{"id": 1, "value": ["Firefox", "Safari"]}])
    change(api, path, custom_fields=[{"id": 1, "value": ["Mosaic"]}], fails=True)
    assert api.get(ISSUES, project_id=home, cf_1="Safari")["total_count"] == 1


def test_attaches_a_file(api):
    _, path = issue(api, project(api), uploads=[upload(api, "trace.txt", "Timeout after 30 s\n")])
    (file,) = api.get(path, include="attachments")["issue"]["attachments"]
    api.patch(about := f"/attachments/{file['id']}.json", {"attachment": {"description": "From staging"}})
    assert api.get(about)["attachment"]["description"]
    assert "Timeout" in api.get(f"/attachments/download/{file['id']}/trace.txt", format="json")
    api.delete(about)


def test_publishes_a_file(api):
    files = f"/projects/{project(api)}/files.json"
    api.post(files, {"file": upload(api, "notes.txt", "Version 1.0\n") | {"description": "Release notes"}})
    assert len(api.get(files)["files"]) == 1
    api.post(files, {"file": {"token": "0.abc"}}, fails=True)


def test_logs_time(api):
    number, path = issue(api, home := project(api))
    entry = f"/time_entries/{spend(api, number, '1:45', '2024-02-29')['time_entry']['id']}.json"
    spend(api, number, 4, "2024-03-01")
    spend(api, number, -1, "2024-03-01", fails=True)
    api.put(entry, {"time_entry": {"comments": "Profiling"}})
    assert len(api.get(TIME, project_id=home)["time_entries"]) == 2
    api.get(path)
    api.delete(entry)


def test_plans_a_version(api):
    versions = f"/projects/{(home := project(api))}/versions.json"
    first = api.post(versions, {"version": {"name": "1.0", "due_date": "2035-01-31"}})["version"]["id"]
    api.post(versions, {"version": {"name": "1.1", "sharing": "descendants"}})
    api.post(versions, {"version": {"name": "1.0"}}, fails=True)
    issue(api, home, fixed_version_id=first, estimated_hours=6)
    api.put(path := f"/versions/{first}.json", {"version": {"status": "locked"}})
    api.get(path)
    assert api.get(versions)["total_count"] == 2
    api.delete(path, fails=True)


def test_assigns_by_category(api):
    user = hire(api, home := project(api))["id"]
    categories = f"/projects/{home}/issue_categories.json"
    category = api.post(categories, {"issue_category": {"name": "Payments", "assigned_to_id": user}})["issue_category"]
    _, path = issue(api, home, category_id=category["id"])
    api.get(categories)
    api.delete(f"/issue_categories/{category['id']}.json")
    assert "category" not in api.get(path)["issue"]


def test_edits_the_wiki(api):
    wiki = f"/projects/{project(api)}/wiki"
    api.put(path := f"{wiki}/Guide.json", {"wiki_page": {"text": "h1. Guide\n\nFish & chips", "comments": "First"}})
    api.put(path, {"wiki_page": {"text": "h1. Guide\n\nSoup", "version": 1}})
    api.put(path, {"wiki_page": {"text": "Too late", "version": 1}}, fails=True)
    api.put(f"{wiki}/Setup.json", {"wiki_page": {"text": "Run make", "parent_title": "Guide"}})
    assert api.get(path)["wiki_page"]["version"] == 2
    api.get(f"{wiki}/Guide/1.json")
    api.get(f"{wiki}/index.json")
    api.delete(path)


def test_posts_news(api):
    news = f"/projects/{project(api)}/news.json"
    api.post(news, {"news": {"title": "We are live", "summary": "At last", "description": "Merci à tous"}})
    api.post(news, {"news": {"title": "Empty"}}, fails=True)
    (item,) = api.get(news)["news"]
    api.delete(f"/news/{item['id']}.json")


def test_searches(api):
    issue(api, home := project(api), f"Out of {(word := made_up('saffron'))}")
    api.put(f"/projects/{home}/wiki/Pantry.json", {"wiki_page": {"text": f"We stock {word}."}})
    assert api.get("/search.json", q=word)["total_count"] == 2
    api.get("/search.json", q=word, titles_only=1)
    assert not api.get("/search.json", q=made_up("nothing"))["results"]


def test_manages_a_user(api):
    user = hire(api, project(api))
    api.post(USERS, {"user": {"login": user["login"], "mail": "nowhere"}}, fails=True)
    api.put(path := f"/users/{user['id']}.json", {"user": {"status": 3}})
    assert api.get(USERS, status=3, name=user["login"])["users"]
    api.get(path, include="memberships")
    api.delete(path)
    api.get(path, fails=True)


def test_gives_a_group_a_role(api):
    members, user = f"/projects/{project(api)}/memberships.json", hire(api)["id"]
    group = api.post("/groups.json", {"group": {"name": made_up("Support"), "user_ids": [user]}})["group"]["id"]
    member = api.post(members, {"membership": {"user_id": group, "role_ids": [REPORTER]}})["membership"]["id"]
    api.put(f"/memberships/{member}.json", {"membership": {"role_ids": [DEVELOPER, REPORTER]}})
    assert api.get(members)["total_count"] == 2
    api.get(f"/groups/{group}.json", include="users,memberships")
    api.delete(f"/groups/{group}/users/{user}.json")
    api.get(members)


def test_limits_a_reporter(api):
    other, home = project(api), project(api)
    _, secret = issue(api, home, "Salaries are public", is_private=True)
    _, path = issue(api, home)
    log_in(api, hire(api, home, REPORTER)["login"])
    issue(api, home, "Typo on the home page")
    api.get(ISSUES, project_id=home)
    api.get(secret, fails=True)
    api.delete(path, fails=True)
    api.get(f"/projects/{other}.json", fails=True)
    api.get(USERS, fails=True)


def test_answers_in_xml(api):
    number, _ = issue(api, project(api), "Fish & chips", estimated_hours=1.5)
    assert "chips" in api.get(f"/issues/{number}.xml")


ISSUE, PROJECT = "GET /issues/{id}", "GET /projects/{id}"
BUGS = [
    Bug("a private issue answers 404", ISSUE, ":status", swap(403, 404), "limits_a_reporter"),
    Bug("a stale wiki edit answers 422", "PUT /projects/{id}/wiki/Guide.json", ":status", swap(409, 422)),
    Bug("a new user's location is in the singular", f"POST {USERS}", ":header.location", sub("/users/", "/user/")),
    Bug(
        "a download is shown in the browser",
        "GET /attachments/download/{id}/trace.txt",
        ":header.content-disposition",
        sub("^attachment", "inline"),
    ),
    Bug("validation stops at the first error", f"POST {PROJECTS}", "errors", apply(lambda errors: errors[:1])),
    Bug("a description's line ends change", ISSUE, "issue.description", sub("\r\n", "\n"), "manages_an_issue"),
    Bug("a private note is public", ISSUE, "issue.journals[].private_notes", to(False), "keeps_a_journal"),
    Bug("an issue is closed at midnight", ISSUE, "issue.closed_on", sub(r"T[\d:]+", "T00:00:00"), "keeps_a_journal"),
    Bug("the total is that of the page", f"{PROJECT}/issues.json", "total_count", lambda _, it: len(it.body["issues"])),
    Bug(
        "a sort by subject falls",
        f"GET {ISSUES}",
        "issues",
        if_sent("sort=subject", reverse),
        "filters_issues",
        kind="order_changed",
    ),
    Bug("a parent's progress ignores estimates", ISSUE, "issue.done_ratio", swap(25, 50), "rolls_up_subtasks"),
    Bug("a follower is due on a Saturday", ISSUE, "issue.due_date", swap("2024-06-10", "2024-06-08"), "relates_issues"),
    Bug(
        "a relation points at its own issue",
        f"{ISSUE}/relations.json",
        "relations[].issue_to_id",
        lambda _, answer: answer.body["relations"][0]["issue_id"],
    ),
    Bug("a watcher's name is garbled", ISSUE, "issue.watchers[].name", mojibake, "watches_an_issue"),
    Bug("a field keeps one of its values", f"GET {ISSUES}", "issues[].custom_fields[].value", without_last, "custom"),
    Bug("1:45 is read as 1.45 hours", f"POST {TIME}", "time_entry.hours", swap(1.75, 1.45)),
    Bug(
        "a file's digest is cut to 32 digits", f"{PROJECT}/files.json", "files[].digest", apply(lambda text: text[:32])
    ),
    Bug("news are dated five hours early", f"{PROJECT}/news.json", "news[].created_on", later(hours=-5)),
    Bug(
        "a group's roles are not marked inherited",
        f"{PROJECT}/memberships.json",
        "memberships[].roles[].inherited",
        drop,
    ),
    Bug(
        "a found issue links to the next one",
        "GET /search.json",
        "results[].url",
        sub(r"(?<=/issues/)\d+", lambda number: str(int(number[0]) + 1)),
    ),
    Bug(
        "a locked user has logged in at the epoch", f"GET {USERS}", "users[].last_login_on", to("1970-01-01T00:00:00Z")
    ),
]
