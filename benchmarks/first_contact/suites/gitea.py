"""Gitea's REST API: 1.25.4 on SQLite, then 1.25.5 on PostgreSQL."""

import os
import secrets
import shutil
import subprocess
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from client import made_up, poll
from servers import tool

V1 = "/api/v1"
ADMIN = {"username": "operator", "password": secrets.token_hex(12)}
SETTINGS = """WORK_PATH = {data}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {host.port}
ROOT_URL = {host.url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
{database}
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


def serve(host, new):
    programs, data = tool("gitea-new" if new else "gitea-old"), host.folder / "gitea"
    database = "DB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000"
    if new:
        database = f"DB_TYPE = postgres\nHOST = {urlsplit(host.postgres()).netloc[4:]}\nNAME = postgres\nUSER = app"
    data.mkdir()
    settings = host.write("gitea/app.ini", SETTINGS.format(data=data, host=host, database=database))
    if user := "nobody" if os.geteuid() == 0 else None:  # Gitea refuses to run as root.
        host.folder.chmod(0o755)
        shutil.chown(data, user)
        shutil.chown(settings, user)
    gitea = [programs / "gitea", "--config", settings]
    env = {"HOME": str(data), "PATH": f"{programs}{os.pathsep}{os.defpath}"}
    host.start(*gitea, "web", user=user, **env)
    admin = ["admin", "user", "create", "--admin", "--email=operator@example.com", "--must-change-password=false"]
    admin += [f"--{name}={value}" for name, value in ADMIN.items()]
    subprocess.run(gitea + admin, check=True, user=user, cwd=data, env=env, stdout=subprocess.DEVNULL)


def basic(login):
    return {"Authorization": "Basic " + b64encode(f"{login['username']}:{login['password']}".encode()).decode()}


def sign_up(api):
    login = {"username": made_up("dev"), "password": secrets.token_urlsafe(12)}
    more = {"email": f"{login['username']}@example.com", "full_name": "Zoë Müller", "must_change_password": False}
    api.post(f"{V1}/admin/users", login | more, headers=basic(ADMIN))
    token = api.post(f"{V1}/users/{login['username']}/tokens", {"name": "ci", "scopes": ["all"]}, headers=basic(login))
    api.headers["Authorization"] = f"token {token['sha1']}"
    return login


def project(api, **options):
    """Creates a repository as the administrator, and returns its path."""
    api.headers.update(basic(ADMIN))
    repo = api.post(f"{V1}/user/repos", {"name": made_up("shop"), "auto_init": True, **options})
    return f"{V1}/repos/{repo['full_name']}"


def encoded(text):
    return b64encode(text.encode()).decode()


def in_days(days):
    return (datetime.now(UTC) + timedelta(days=days)).strftime("%Y-%m-%dT%H:%M:%SZ")


def test_logs_in(api):
    api.get(f"{V1}/version")
    login = sign_up(api)
    assert api.get(f"{V1}/user")["login"] == login["username"]
    api.patch(f"{V1}/user/settings", {"location": "Zürich", "hide_email": True})
    api.get(f"{V1}/user", headers=basic({**login, "password": "wrong"}), fails=True)
    api.get(tokens := f"{V1}/users/{login['username']}/tokens", headers=basic(login))
    api.delete(f"{tokens}/ci", headers=basic(login))
    api.get(f"{V1}/user", fails=True)


def test_manages_a_repository(api):
    repo = project(api, description="Boutique en ligne", license="MIT")
    api.post(f"{V1}/user/repos", {"name": repo.rpartition("/")[2]}, fails=True)
    api.patch(repo, {"website": "https://shop.example.com", "has_wiki": False})
    api.put(f"{repo}/topics", {"topics": ["web-shop", "webhooks", "web.api", "go"]})
    api.get(f"{repo}/topics")
    api.delete(repo)
    api.get(repo, fails=True)


def test_edits_a_file(api):
    repo = project(api)
    path = f"{repo}/contents/docs/prices.md"
    sha = api.post(path, {"content": encoded("Tea: 3 €\n"), "message": "Add prices"})["content"]["sha"]
    api.put(path, {"content": encoded("Tea: 4 €\n"), "message": "Raise prices", "sha": sha})
    api.put(path, {"content": encoded("Tea: 5 €\n"), "sha": sha}, fails=True)
    api.get(f"{repo}/raw/docs/prices.md")
    api.get(f"{repo}/commits", limit=2)


def test_tracks_an_issue(api):
    repo = project(api)
    issue = api.post(f"{repo}/issues", {"title": "Cart is empty", "assignees": ["operator"], "due_date": in_days(7)})
    path = f"{repo}/issues/{issue['number']}"
    api.post(f"{path}/comments", {"body": "Seen on **Safari** too"})
    api.patch(path, {"state": "closed"})
    api.get(f"{path}/timeline")
    api.post(f"{repo}/issues", {"body": "no title"}, fails=True)


def test_pages_and_searches_issues(api):
    issues = f"{project(api)}/issues"
    for title in ("Checkout fails", "Slow checkout page", "Écran blanc"):
        api.post(issues, {"title": title})
    api.get(issues, limit=2)
    api.get(issues, limit=2, page=2)
    poll(lambda: api.get(issues, q="checkout"), lambda found: len(found) == 2, every=0.5)


def test_labels_an_issue(api):
    repo = project(api)
    names = ["bug", "UX", "Needs review", "à trier"]
    labels = [api.post(f"{repo}/labels", {"name": name, "color": "#ee0701"})["id"] for name in names]
    api.post(f"{repo}/labels", {"name": "odd", "color": "reddish"}, fails=True)
    api.post(f"{repo}/issues", {"title": "Button is hidden", "labels": labels[:2]})
    api.get(f"{repo}/labels")
    api.get(f"{repo}/issues", labels="bug")


def test_plans_milestones(api):
    milestones = f"{project(api)}/milestones"
    api.post(milestones, {"title": "Été", "due_on": in_days(90)})
    api.post(milestones, {"title": "Backlog"})
    api.get(milestones)
    api.get(milestones, name="été")
    api.patch(f"{milestones}/Backlog", {"state": "closed"})
    api.get(f"{milestones}/backlog", fails=None)


def test_merges_a_pull_request(api):
    repo = project(api)
    api.post(f"{repo}/contents/cart.py", {"content": encoded("items = []\n"), "new_branch": "cart"})
    asked = {"title": "Add a cart", "head": "cart", "base": "main"}
    pull = f"{repo}/pulls/{api.post(f'{repo}/pulls', asked)['number']}"
    api.post(f"{repo}/pulls", asked, fails=True)
    poll(lambda: api.get(pull), lambda request: request["mergeable"], every=0.5)
    api.get(f"{pull}/files")
    api.post(f"{pull}/merge", {"Do": "squash"})
    api.get(pull)


def test_releases_a_version(api):
    repo = project(api)
    api.post(f"{repo}/statuses/main", {"context": "ci/test", "state": "success"})
    api.post(f"{repo}/statuses/main", {"context": "ci/lint", "state": "warning"})
    api.get(f"{repo}/commits/main/status")
    api.post(f"{repo}/releases", {"tag_name": "v1.0.0", "name": "First", "target_commitish": "main"})
    api.post(f"{repo}/releases", {"tag_name": "v1.0.0"}, fails=True)
    api.get(f"{repo}/releases/latest")


def test_runs_an_organization(api):
    login = sign_up(api)
    org = f"{V1}/orgs/{api.post(f'{V1}/orgs', {'username': made_up('acme')})['name']}"
    for name in ("web_team", "web-ops"):
        team = api.post(f"{org}/teams", {"name": name, "permission": "write", "units_map": {"repo.code": "write"}})
    api.put(f"{V1}/teams/{team['id']}/members/operator")
    api.get(f"{org}/teams")
    api.get(f"{org}/members")
    api.get(f"{V1}/users/{login['username']}/activities/feeds")


def test_searches_repositories(api):
    api.headers.update(basic(ADMIN))
    team = made_up("team")
    for name in ("api", "Website", "docs"):
        api.post(f"{V1}/user/repos", {"name": f"{team}-{name}"})
    api.get(f"{V1}/repos/search", q=team, sort="alpha", limit=2)
    api.get(f"{V1}/repos/search", sort="colour", fails=True)


def test_searches_descriptions(api):
    api.headers.update(basic(ADMIN))
    for name, about in [("billing", "Équipe paiement"), ("handbook", "Guide de l'équipe")]:
        api.post(f"{V1}/user/repos", {"name": made_up(name), "description": about})
    api.get(f"{V1}/repos/search", q="équipe", includeDesc="true")


def test_shares_a_private_repository(api):
    login = sign_up(api)
    guest = {"Authorization": api.headers["Authorization"]}
    repo = project(api, private=True)
    api.get(repo, headers=guest, fails=True)
    api.put(f"{repo}/collaborators/{login['username']}", {"permission": "read"})
    api.get(f"{V1}/user/repos", headers=guest)
    api.delete(repo, headers=guest, fails=True)
