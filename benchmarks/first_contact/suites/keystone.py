"""OpenStack Keystone's Identity API: on SQLite, then on MariaDB."""

import secrets
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta

from client import made_up
from servers import libraries, tool

PASSWORD = secrets.token_hex(12)
TOKENS, TRUSTS, MISSING = "/v3/auth/tokens", "/v3/OS-TRUST/trusts", "0" * 32
ADMIN = {"project": {"name": "admin", "domain": {"id": "default"}}}
SYSTEM = {"system": {"all": True}}
CONFIG = """[DEFAULT]
use_stderr = true
[database]
connection = {database}
[identity]
password_hash_rounds = 4
[fernet_tokens]
key_repository = {folder}/tokens
[fernet_receipts]
key_repository = {folder}/tokens
[credential]
key_repository = {folder}/credentials
"""
INSTALL = """import sys
from keystone.cmd import cli
owner = ["--keystone-user", sys.argv[1], "--keystone-group", sys.argv[2]]
for step in ["db_sync"], ["fernet_setup", *owner], ["credential_setup", *owner], ["bootstrap", *sys.argv[3:]]:
    cli.CONF.clear()
    cli.main(["keystone-manage", "--config-file", "keystone.conf", *step])
"""
APP = """import sys
from keystone.server import wsgi
del sys.argv[1:]
app = wsgi.initialize_public_application()
"""


def serve(host, new):
    usr, env = tool("keystone").parent, libraries("keystone")
    if new:
        port = host.mariadb("keystone", "keystone", "--character-set-server=utf8", "--innodb-flush-log-at-trx-commit=0")
        database = f"mysql+pymysql://root@127.0.0.1:{port}/keystone"
    else:
        with closing(sqlite3.connect(host.folder / "keystone.db")) as file:
            file.execute("PRAGMA journal_mode = WAL")  # Otherwise Keystone's own reads lock its writes out.
        database = f"sqlite:///{host.folder}/keystone.db"
    config = host.write("keystone.conf", CONFIG.format(database=database, folder=host.folder))
    env |= {"PYTHONPATH": str(usr / "lib/python3/dist-packages"), "OS_KEYSTONE_CONFIG_DIR": str(host.folder)}
    options = [config.owner(), config.group(), f"--bootstrap-password={PASSWORD}", "--bootstrap-region-id=Paris"]
    install = ["/usr/bin/python3", host.write("install.py", INSTALL), *options, f"--bootstrap-public-url={host.url}/v3"]
    done = subprocess.run(install, cwd=host.folder, env=env, capture_output=True, text=True)
    assert not done.returncode, done.stderr[-3000:]
    host.write("app.py", APP)
    host.start(usr / "bin/gunicorn", "--bind", host.address, "app:app", **env)


def authenticate(api, method, proof, scope=None, **options):
    api.headers.pop("X-Auth-Token", None)
    auth = {"identity": {"methods": [method], method: proof}} | ({"scope": scope} if scope else {})
    answer = api.post(TOKENS, {"auth": auth}, **options)
    api.headers["X-Auth-Token"] = api.last.headers.get("X-Subject-Token", "")
    return answer.get("token")


def log_in(api, name="admin", scope=ADMIN, password=PASSWORD, **options):
    user = {"name": name, "domain": {"id": "default"}, "password": password}
    return authenticate(api, "password", {"user": user}, scope, **options)


def create(api, kind, under="/v3", fails=False, **fields):
    return api.post(f"{under}/{kind}s", {kind: fields}, fails=fails).get(kind)


def named(api, kind, **fields):
    return create(api, kind, **{"name": made_up(kind)} | fields)


def hire(api, **fields):
    return named(api, "user", password=PASSWORD, **fields)


def role(api, name):
    return api.get("/v3/roles", name=name)["roles"][0]["id"]


def member(api):
    """A new user, and a new project of which she is a member."""
    user, project = hire(api), named(api, "project")
    api.put(f"/v3/projects/{project['id']}/users/{user['id']}/roles/{role(api, 'member')}")
    return user, {"project": {"id": project["id"]}}


def tomorrow():
    return f"{datetime.now(UTC) + timedelta(days=1):%Y-%m-%dT%H:%M:%S.%fZ}"


def test_discovers_versions(api):
    api.get("/")
    assert api.get("/v3")["version"]["status"] == "stable"
    api.get("/v3/users", fails=True)


def test_issues_tokens(api):
    log_in(api, password="wrong", fails=True)
    log_in(api, "nobody", fails=True)
    log_in(api, scope=None)
    assert api.get("/v3/auth/projects")["projects"]
    assert authenticate(api, "token", {"id": api.headers["X-Auth-Token"]}, ADMIN)["roles"]
    assert api.get("/v3/auth/catalog")["catalog"]


def test_revokes_a_token(api):
    log_in(api)
    subject = {"X-Subject-Token": api.headers["X-Auth-Token"]}
    log_in(api)
    api.get(TOKENS, headers=subject)
    api.delete(TOKENS, headers=subject)
    api.get(TOKENS, headers=subject, fails=True)
    assert api.get("/v3/OS-REVOKE/events")["events"]


def test_manages_a_user(api):
    log_in(api)
    path = f"/v3/users/{hire(api, email='zoe@example.com', description='Zoë Léger')['id']}"
    api.patch(path, {"user": {"email": "leger@example.com", "options": {"ignore_password_expiry": True}}})
    assert api.get(path)["user"]["email"] == "leger@example.com"
    api.delete(path)
    api.get(path, fails=True)


def test_validates_a_user(api):
    log_in(api)
    name = hire(api)["name"]
    hire(api, name=name, fails=True)
    hire(api, name=name.capitalize(), fails=None)
    hire(api, name="", fails=True)
    hire(api, enabled="yes", fails=True)
    hire(api, domain_id=MISSING, fails=True)


def test_searches_users(api):
    log_in(api)
    domain = named(api, "domain")["id"]
    for name in ("margot", "Émile", "Marc", "anna", "emilia"):
        hire(api, name=name, domain_id=domain, enabled=name != "anna")
    assert len(api.get("/v3/users", domain_id=domain)["users"]) == 5
    assert len(api.get("/v3/users", domain_id=domain, enabled="false")["users"]) == 1
    api.get("/v3/users", domain_id=domain, name="marc")
    api.get("/v3/users", domain_id=domain, name__istartswith="emil")
    api.get("/v3/users", domain_id=domain, name__contains="ar")


def test_changes_a_password(api):
    log_in(api)
    user, fresh = hire(api), secrets.token_hex(12)
    path = f"/v3/users/{user['id']}/password"
    api.post(path, {"user": {"original_password": "wrong", "password": fresh}}, fails=True)
    api.post(path, {"user": {"original_password": PASSWORD, "password": fresh}})
    log_in(api, user["name"], None, fails=True)
    log_in(api, user["name"], None, fresh)


def test_disables_a_user(api):
    log_in(api)
    user = hire(api)
    api.patch(f"/v3/users/{user['id']}", {"user": {"enabled": False}})
    log_in(api, user["name"], None, fails=True)


def test_limits_a_member(api):
    log_in(api)
    user, scope = member(api)
    log_in(api, user["name"], scope)
    assert len(api.get(f"/v3/users/{user['id']}/projects")["projects"]) == 1
    api.get("/v3/users", fails=True)
    named(api, "project", fails=True)
    log_in(api, user["name"], fails=True)


def test_manages_a_project(api):
    log_in(api)
    project = named(api, "project", description="Équipe réseau", cost_centre=4200)
    named(api, "project", name=project["name"], fails=True)
    named(api, "project", name="x" * 65, fails=True)
    api.patch(path := f"/v3/projects/{project['id']}", {"project": {"name": made_up("shop"), "enabled": False}})
    api.patch(path, {"project": {"description": "Launched 🚀"}}, fails=None)
    assert not api.get(path)["project"]["enabled"]
    api.delete(path)
    api.delete(path, fails=True)


def test_nests_projects(api):
    log_in(api)
    top = named(api, "project")["id"]
    middle = named(api, "project", parent_id=top)["id"]
    leaf = named(api, "project", parent_id=middle)["id"]
    assert api.get(f"/v3/projects/{top}", subtree_as_ids="true")["project"]["subtree"]
    api.get(f"/v3/projects/{leaf}", parents_as_ids="true")
    assert len(api.get("/v3/projects", parent_id=top)["projects"]) == 1
    api.delete(f"/v3/projects/{middle}", fails=True)
    api.delete(f"/v3/projects/{leaf}")


def test_tags_projects(api):
    log_in(api)
    path = f"/v3/projects/{named(api, 'project', tags=['web', 'Billing', 'europe'])['id']}/tags"
    named(api, "project", tags=["web"])
    api.put(f"{path}/audited")
    assert len(api.get(path)["tags"]) == 4
    assert len(api.get("/v3/projects", tags="web,europe")["projects"]) == 1
    api.get("/v3/projects", **{"tags-any": "billing"})
    api.put(path, {"tags": ["a/b"]}, fails=True)
    api.delete(f"{path}/web")
    api.get(f"{path}/web", fails=True)


def test_manages_a_domain(api):
    log_in(api)
    domain = named(api, "domain", description="A customer")["id"]
    for name in ("staging", "Production", "demo"):
        named(api, "project", name=name, domain_id=domain)
    assert len(api.get("/v3/projects", domain_id=domain)["projects"]) == 3
    api.get("/v3/domains")
    api.delete(path := f"/v3/domains/{domain}", fails=True)
    api.patch(path, {"domain": {"enabled": False}})
    api.delete(path)
    assert not api.get("/v3/projects", domain_id=domain)["projects"]


def test_fills_a_group(api):
    log_in(api)
    path, users = f"/v3/groups/{named(api, 'group')['id']}", [hire(api)["id"] for _ in range(3)]
    for user in users:
        api.put(f"{path}/users/{user}")
    assert len(api.get(f"{path}/users")["users"]) == 3
    api.get(f"/v3/users/{users[0]}/groups")
    api.delete(f"{path}/users/{users[0]}")
    api.call("HEAD", f"{path}/users/{users[0]}", fails=True)
    api.patch(path, {"group": {"description": "On call"}})
    api.delete(path)


def test_manages_roles(api):
    log_in(api)
    path = f"/v3/roles/{named(api, 'role', name='Auditor')['id']}"
    named(api, "role", name="Auditor", fails=True)
    api.patch(path, {"role": {"description": "Reads the books"}})
    assert len(api.get("/v3/roles")["roles"]) > 3
    api.delete(f"/v3/roles/{role(api, 'reader')}", fails=True)
    api.delete(path)


def test_implies_roles(api):
    log_in(api)
    path = f"/v3/roles/{named(api, 'role')['id']}/implies"
    api.put(f"{path}/{(reader := role(api, 'reader'))}")
    api.put(f"{path}/{role(api, 'admin')}", fails=True)
    assert api.get(path)["role_inference"]["implies"]
    api.get("/v3/role_inferences")
    api.delete(f"{path}/{reader}")


def test_assigns_roles(api):
    log_in(api)
    user, scope = member(api)
    project, group = scope["project"]["id"], named(api, "group")["id"]
    api.put(f"/v3/groups/{group}/users/{user['id']}")
    api.put(grant := f"/v3/projects/{project}/groups/{group}/roles/{role(api, 'reader')}")
    where = {"scope.project.id": project}
    assert len(api.get("/v3/role_assignments", include_names="true", **where)["role_assignments"]) == 2
    api.get("/v3/role_assignments", effective="true", **where)
    api.delete(grant)
    api.delete(grant, fails=True)


def test_inherits_roles(api):
    log_in(api)
    user, parent = hire(api), named(api, "project")["id"]
    child = named(api, "project", parent_id=parent)["id"]
    api.put(f"/v3/OS-INHERIT/projects/{parent}/users/{user['id']}/roles/{role(api, 'reader')}/inherited_to_projects")
    assert log_in(api, user["name"], {"project": {"id": child}})["roles"]
    log_in(api, user["name"], {"project": {"id": parent}}, fails=True)


def test_manages_regions(api):
    log_in(api)
    create(api, "region", id="europe", description="All of Europe")
    for name in ("lyon", "Berlin"):
        create(api, "region", id=name, parent_region_id="europe")
    create(api, "region", id="lyon", fails=True)
    assert len(api.get("/v3/regions", parent_region_id="europe")["regions"]) == 2
    api.get("/v3/regions")
    api.patch("/v3/regions/europe", {"region": {"parent_region_id": "lyon"}}, fails=True)
    api.delete("/v3/regions/europe")
    api.get("/v3/regions/lyon", fails=True)


def test_fills_the_catalog(api):
    log_in(api)
    service = named(api, "service", type="image")["id"]
    wish = {"service_id": service, "region_id": "Paris", "url": "https://images.example.com"}
    public, _ = (create(api, "endpoint", interface=side, **wish)["id"] for side in ("public", "internal"))
    create(api, "endpoint", interface="secret", fails=True, **wish)
    api.patch(f"/v3/endpoints/{public}", {"endpoint": {"url": "https://images.example.com/v2"}})
    assert len(api.get("/v3/endpoints", service_id=service)["endpoints"]) == 2
    assert len(api.get("/v3/auth/catalog")["catalog"]) == 2
    api.delete(f"/v3/services/{service}")
    api.get(f"/v3/endpoints/{public}", fails=True)


def test_stores_credentials(api):
    log_in(api)
    user = hire(api)["id"]
    path = f"/v3/credentials/{create(api, 'credential', user_id=user, type='cert', blob='first')['id']}"
    api.patch(path, {"credential": {"blob": "second"}})
    assert api.get("/v3/credentials", user_id=user)["credentials"][0]["blob"] == "second"
    api.delete(f"/v3/users/{user}")
    api.get(path, fails=True)


def test_uses_an_application_credential(api):
    log_in(api)
    user, scope = member(api)
    log_in(api, user["name"], scope)
    under, kind = f"/v3/users/{user['id']}", "application_credential"
    made = create(api, kind, under, name="deploy", expires_at=tomorrow(), roles=[{"name": "reader"}])
    create(api, kind, under, name="deploy", fails=True)
    create(api, kind, under, name="late", expires_at="2020-01-01T00:00:00Z", fails=True)
    api.get(f"{under}/{kind}s")
    authenticate(api, kind, {"id": made["id"], "secret": made["secret"]})
    api.delete(f"{under}/{kind}s/{made['id']}", fails=True)


def test_delegates_with_a_trust(api):
    log_in(api)
    (user, scope), deputy = member(api), hire(api)
    log_in(api, user["name"], scope)
    wish = {"trustor_user_id": user["id"], "trustee_user_id": deputy["id"], "project_id": scope["project"]["id"]}
    wish |= {"impersonation": False, "roles": [{"name": "member"}], "expires_at": tomorrow(), "remaining_uses": 1}
    trust = create(api, "trust", "/v3/OS-TRUST", **wish)["id"]
    api.get(f"{TRUSTS}/{trust}")
    assert api.get(TRUSTS, trustor_user_id=user["id"])["trusts"]
    log_in(api, deputy["name"], {"OS-TRUST:trust": {"id": trust}})
    log_in(api, deputy["name"], {"OS-TRUST:trust": {"id": trust}}, fails=True)


def test_sets_limits(api):
    log_in(api, scope=SYSTEM)
    service, project = named(api, "service", type="compute")["id"], named(api, "project", domain_id="default")["id"]
    wishes = [{"service_id": service, "resource_name": name, "default_limit": 10} for name in ("ram", "cores")]
    first = api.post("/v3/registered_limits", {"registered_limits": wishes})["registered_limits"][0]["id"]
    wish = {"service_id": service, "project_id": project, "resource_name": "ram", "resource_limit": 64}
    limit = api.post("/v3/limits", {"limits": [wish]})["limits"][0]["id"]
    api.post("/v3/limits", {"limits": [wish]}, fails=True)
    api.patch(f"/v3/limits/{limit}", {"limit": {"resource_limit": -1}})
    api.get("/v3/registered_limits", service_id=service)
    api.delete(f"/v3/registered_limits/{first}", fails=True)
    api.delete(f"/v3/limits/{limit}")
