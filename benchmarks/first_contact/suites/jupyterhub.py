"""JupyterHub's REST API, with planted bugs."""

import secrets
import sys

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, without_last
from client import made_up, poll
from servers import free_port, tool

API = "/hub/api"
ADMIN = {"Authorization": f"token {(ADMIN_TOKEN := secrets.token_hex(16))}"}
SETTINGS = """
c.JupyterHub.bind_url = "{url}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub}"
c.ConfigurableHTTPProxy.should_start = False
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{routes}"
c.JupyterHub.authenticator_class = "dummy"
c.DummyAuthenticator.password = "{password}"
c.Authenticator.allow_all = True
c.Authenticator.admin_users = {{"operator"}}
c.JupyterHub.api_tokens = {{"{token}": "operator"}}
c.JupyterHub.allow_named_servers = True
c.JupyterHub.named_server_limit_per_user = 2
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = "{folder}/home/{{username}}"
c.Spawner.cmd = ["{python}", "{folder}/notebook.py"]
c.JupyterHub.services = [{{"name": "grader", "api_token": "{grader}", "info": {{"course": "Algèbre"}}}}]
c.JupyterHub.load_roles = [
    {{"name": "user", "scopes": ["self", "shares!user", "read:users:name", "read:groups:name"]}},
    {{"name": "grading", "scopes": ["list:users", "read:users:activity"], "services": ["grader"]}},
]
"""
# Stands in for a user's notebook server, which the tests never call.
NOTEBOOK = """import http.server, os, urllib.parse
port = urllib.parse.urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"]).port
http.server.HTTPServer(("127.0.0.1", port), http.server.SimpleHTTPRequestHandler).serve_forever()
"""
PASSWORD, GRADER_TOKEN = secrets.token_urlsafe(12), secrets.token_hex(16)


def serve(host, new):
    hub, routes, shared = free_port(), free_port(), {"CONFIGPROXY_AUTH_TOKEN": secrets.token_hex(16)}
    ports = ["--ip=127.0.0.1", f"--port={host.port}", "--api-ip=127.0.0.1", f"--api-port={routes}"]
    target = f"--default-target=http://127.0.0.1:{hub}"
    host.start(tool("jupyterhub-proxy") / "configurable-http-proxy", *ports, target, **shared)
    host.write("notebook.py", NOTEBOOK)
    values = {"url": host.url, "folder": host.folder, "hub": hub, "routes": routes, "python": sys.executable}
    settings = SETTINGS.format(password=PASSWORD, token=ADMIN_TOKEN, grader=GRADER_TOKEN, **values)
    host.start(tool("jupyterhub") / "jupyterhub", "-f", host.write("hub.py", settings), port=hub, **shared)


def enrol(api):
    """Creates a user as the administrator, and returns the name and the path."""
    api.headers.update(ADMIN)
    api.post(user := f"{API}/users/{(name := made_up('student'))}")
    return name, user


def login(api, user, **options):
    return {"Authorization": f"token {api.post(f'{user}/tokens', options)['token']}"}


def course(api, **options):
    api.post(group := f"{API}/groups/{made_up('course')}", options)
    return group


def start(api, user, name="", **options):
    api.post(f"{user}/servers/{name}", options)
    return poll(lambda: api.get(user), lambda model: model["servers"][name]["ready"])


def stop(api, user, name=""):
    api.delete(f"{user}/servers/{name}")
    poll(lambda: api.get(user), lambda model: name not in model["servers"])


def test_describes_itself(api):
    assert api.get(f"{API}/")["version"]
    api.get(f"{API}/info", fails=True)
    api.get(f"{API}/info", headers=ADMIN)
    api.get(f"{API}/user", headers=ADMIN)


def test_pages_through_users(api):
    api.headers.update(ADMIN | {"Accept": "application/jupyterhub-pagination+json"})
    cohort = made_up("cohort")
    api.post(f"{API}/users", {"usernames": [f"{cohort}-{name}" for name in ("mia", "ali", "zoe", "ben", "eva")]})
    api.get(f"{API}/users", name_filter=cohort, limit=2)
    api.get(f"{API}/users", name_filter=cohort, limit=2, offset=4)
    api.get(f"{API}/users", name_filter=cohort, sort="-name")
    api.get(f"{API}/users", sort="shoe_size", fails=True)


def test_manages_a_user(api):
    _, user = enrol(api)
    api.post(user, fails=True)
    api.patch(user, {"admin": True})
    api.patch(user, {"name": (name := made_up("tutor"))})
    api.get(user, fails=True)
    api.get(renamed := f"{API}/users/{name}")
    api.delete(renamed)
    api.get(renamed, fails=True)


def test_validates_users(api):
    name, user = enrol(api)
    api.post(f"{API}/users", {"usernames": [name]}, fails=True)
    api.post(f"{API}/users", {"usernames": ["a/b"]}, fails=True)
    api.patch(user, {"admin": "yes"}, fails=True)
    api.delete(f"{API}/users/operator", fails=True)
    api.post(f"{API}/users", {"usernames": [name, made_up("Guest")]})


def test_logs_in_with_a_password(api):
    name, user = enrol(api)
    del api.headers["Authorization"]
    api.post(f"{user}/tokens", {"auth": {"username": name, "password": "wrong"}}, fails=True)
    mine = login(api, user, auth={"username": name, "password": PASSWORD})
    assert api.get(f"{API}/user", headers=mine)["name"] == name


def test_issues_a_token(api):
    _, user = enrol(api)
    token = api.post(f"{user}/tokens", {"note": "Zoë's laptop", "expires_in": 3600})
    api.get(path := f"{user}/tokens/{token['id']}")
    api.get(user, headers=(mine := {"Authorization": f"token {token['token']}"}))
    api.delete(path)
    api.get(user, headers=mine, fails=True)
    api.post(f"{user}/tokens", {"expires_in": "soon"}, fails=True)


def test_lists_tokens(api):
    _, user = enrol(api)
    for note in ("laptop", "ci", "phone"):
        api.post(f"{user}/tokens", {"note": note})
    api.get(f"{user}/tokens")
    api.get(f"{user}/tokens/a999999", fails=True)


def test_limits_a_token(api):
    name, user = enrol(api)
    narrow = login(api, user, scopes=[f"read:users:name!user={name}"])
    api.get(user, headers=narrow)
    api.post(f"{user}/server", headers=narrow, fails=True)
    api.post(f"{user}/tokens", {"scopes": ["admin:users"]}, fails=True)


def test_keeps_students_apart(api):
    (_, other), (_, user) = enrol(api), enrol(api)
    api.headers.update(login(api, user))
    api.get(f"{other}/tokens", fails=True)
    api.delete(other, fails=True)
    api.get(f"{API}/proxy", fails=True)


def test_manages_a_group(api):
    (first, user), (second, _) = enrol(api), enrol(api)
    group = course(api, users=[first])
    api.post(group, fails=True)
    api.post(f"{group}/users", {"users": [second]})
    api.get(user)
    api.delete(f"{group}/users", {"users": [first]})
    api.post(f"{group}/users", {"users": ["nobody"]}, fails=True)
    api.delete(group)
    api.get(group, fails=True)


def test_sets_a_groups_quota(api):
    api.headers.update(ADMIN)
    group = course(api)
    api.put(f"{group}/properties", {"cpu": 0.5, "memory": "2G", "gpu": False, "images": ["scipy", "r"]})
    api.get(group)
    api.get(f"{API}/groups")


def test_starts_a_server(api):
    _, user = enrol(api)
    start(api, user, profile="small")
    api.post(f"{user}/server", fails=True)
    api.get(f"{API}/users", state="ready")
    api.get(f"{API}/proxy")
    stop(api, user)


def test_runs_named_servers(api):
    _, user = enrol(api)
    for name in ("thesis", "homework"):
        start(api, user, name, profile="large")
        stop(api, user, name)
    api.post(f"{user}/servers/third", fails=True)
    api.delete(f"{user}/servers/homework", {"remove": True})
    api.get(user, include_stopped_servers=1)
    api.delete(f"{user}/servers/unknown", fails=True)


def test_reports_activity(api):
    _, user = enrol(api)
    api.post(f"{user}/activity", {"last_activity": "2024-03-01T09:30:00.250000+01:00"})
    api.get(user)
    api.post(f"{user}/activity", {"last_activity": "yesterday"}, fails=True)


def test_shares_a_server(api):
    (guest, guest_at), (owner, user) = enrol(api), enrol(api)
    start(api, user)
    api.post(shares := f"{API}/shares/{owner}/", {"user": guest})
    api.get(shares)
    api.get(f"{guest_at}/shared")
    api.patch(shares, {"user": guest})
    api.get(f"{guest_at}/shared/{owner}/", fails=True)
    stop(api, user)


def test_invites_with_a_code(api):
    owner, user = enrol(api)
    start(api, user)
    code = api.post(codes := f"{API}/share-codes/{owner}/", {"expires_in": 600})
    api.get(codes)
    api.post(codes, {"expires_in": 1}, fails=True)
    api.delete(codes, id=code["id"])
    api.get(codes)
    stop(api, user)


def test_registers_a_service(api):
    api.headers.update(ADMIN)
    service = f"{API}/services/{made_up('culler')}"
    api.post(service, {"api_token": secrets.token_hex(16), "info": {"idle_minutes": 30}, "display": False})
    api.get(service)
    api.delete(service)
    api.get(f"{API}/services")
    api.delete(f"{API}/services/grader", fails=True)


def test_acts_as_a_service(api):
    name, user = enrol(api)
    api.headers["Authorization"] = f"token {GRADER_TOKEN}"
    api.get(f"{API}/user")
    api.get(f"{API}/users", name_filter=name)
    api.delete(user, fails=True)


def test_sends_a_visitor_to_the_login(api):
    api.get("/hub/home")
    assert api.last.status == 302
    api.get("/hub/health")


def first_user(name, answer):
    return answer.body["server"]["user"]["name"]


def with_everyones_scope(scopes):
    return [scope.partition("!")[0] if scope.startswith("read:users:name") else scope for scope in scopes]


USERS, USER, GROUP = f"{API}/users", f"{API}/users/{{id}}", f"{API}/groups/{{id}}"
BUGS = [
    Bug("the next page starts one too late", f"GET {USERS}", "_pagination.next.url", sub("offset=2", "offset=3")),
    Bug("a total ignores the filter", f"GET {USERS}", "_pagination.total", swap(5, 6)),
    Bug("a descending sort ascends", f"GET {USERS}", "items", if_sent("sort=-name", reverse), kind="order_changed"),
    Bug("a duplicate user answers 400", f"POST {USER}", ":status", swap(409, 400)),
    Bug(
        "a new administrator lacks the role",
        f"PATCH {USER}, GET {USER}",
        "roles",
        apply(lambda roles: [role for role in roles if role != "admin"]),
        "manages_a_user",
    ),
    Bug("a name keeps its capitals", f"POST {USERS}", "[].name", sub("^guest", "Guest")),
    Bug(
        "a token lasts an hour too long",
        f"POST {USER}/tokens, GET {USER}/tokens/{{id}}",
        "expires_at",
        later(hours=1),
    ),
    Bug("a token's note is garbled", f"GET {USER}/tokens/{{id}}", "note", mojibake),
    Bug("the newest token is not listed", f"GET {USER}/tokens", "api_tokens", without_last),
    Bug("a scope loses its filter", f"POST {USER}/tokens", "scopes", apply(with_everyones_scope), "limits_a_token"),
    Bug(
        "another's tokens answer 403, which shows that the user exists", f"GET {USER}/tokens", ":status", swap(404, 403)
    ),
    Bug(
        "a new member replaces the others",
        f"POST {GROUP}/users",
        "users",
        apply(lambda users: users[-1:]),
    ),
    Bug("a group's properties are read as text", f"GET {GROUP}", "properties.cpu", apply(str)),
    Bug("a server forgets its options", f"GET {USER}", "servers.thesis.user_options.profile", drop),
    Bug("a stopped server is not marked so", f"GET {USER}", "servers.thesis.stopped", swap(True, False)),
    Bug("reported activity loses its offset", f"GET {USER}", "last_activity", later(hours=1), "reports_activity"),
    Bug("a share names the owner as its guest", f"POST {API}/shares/{{id}}/", "user.name", first_user),
    Bug(
        "an invitation's link holds another code",
        f"POST {API}/share-codes/{{id}}/",
        "accept_url",
        sub("code=.*", lambda _: f"code={secrets.token_urlsafe(32)}"),
        also=(f"POST {API}/share-codes/{{id}}/ code",),
    ),
    Bug(
        "a service sees a user's groups without the scope",
        f"GET {USERS}",
        "[]",
        apply(lambda user: user | {"groups": []}),
        "acts_as_a_service",
        also=(f"GET {USERS} [].groups",),
    ),
    Bug("the login forgets where the visitor was going", "GET /hub/home", ":header.location", sub(r"\?.*", "")),
]
