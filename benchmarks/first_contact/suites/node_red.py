"""Node-RED's admin API, and the endpoints of its flows, with planted bugs."""

import json
import secrets

from bugs import Bug, apply, drop, if_sent, later, mojibake, sub, swap, to, without_last
from client import made_up, poll
from servers import tool

PASSWORD = secrets.token_urlsafe(12)


def serve(host, new):
    bcrypt = json.dumps(str(tool("node-red").parent / "bcryptjs"))
    password = f"require({bcrypt}).hashSync('{PASSWORD}', 4)"
    settings = f"""module.exports = {{
      uiHost: "127.0.0.1", uiPort: {host.port}, flowFile: "flows.json", telemetry: {{ enabled: false }},
      runtimeState: {{ enabled: true }}, externalModules: {{ palette: {{ allowInstall: false }} }},
      adminAuth: {{ type: "credentials", users: [
        {{ username: "admin", password: {password}, permissions: "*" }},
        {{ username: "viewer", password: {password}, permissions: "read" }},
      ] }},
    }}"""
    host.start(
        tool("node-red") / "node-red", "--userDir", host.folder, "--settings", host.write("settings.js", settings)
    )


def log_in(api, user="admin", password=PASSWORD, fails=False):
    login = {"client_id": "node-red-admin", "grant_type": "password", "username": user, "password": password}
    token = api.post("/auth/token", {**login, "scope": "*" if user == "admin" else "read"}, fails=fails).get(
        "access_token"
    )
    api.headers.update({"Authorization": f"Bearer {token}", "Accept": "application/json", "Node-RED-API-Version": "v2"})
    return token


def chain(*nodes):
    """Gives the nodes ids and places, as the editor does, and wires each to the next."""
    ids = [secrets.token_hex(8) for _ in nodes]
    return [
        {"id": ids[n], "x": 120 + 200 * n, "y": 80, "wires": [ids[n + 1 : n + 2]], **node}
        for n, node in enumerate(nodes)
    ]


def deploy(api, *nodes, label="Küche"):
    nodes = chain(*nodes)
    return api.post("/flow", {"label": f"{label} {made_up('tab')}", "nodes": nodes})["id"], nodes


def endpoint(api, method, url, code):
    steps = [
        {"type": "http in", "method": method, "url": url},
        {"type": "function", "func": f"{code}; return msg", "outputs": 1},
    ]
    return deploy(api, *steps, {"type": "http response"})[0]


TIMER = {"type": "inject", "name": "every morning", "crontab": "00 06 * * *", "once": False, "onceDelay": 0.1}
DEBUG = {"type": "debug", "name": "log", "active": True}


def test_logs_in_and_out(api):
    api.get("/auth/login")
    log_in(api, password="wrong", fails=True)
    token = log_in(api)
    api.get("/settings")
    api.post("/auth/revoke", {"token": token})
    api.get("/settings", fails=True)


def test_lets_a_viewer_only_read(api):
    log_in(api, "viewer")
    api.get("/flows")
    api.post("/flow", {"label": "Mine", "nodes": []}, fails=True)
    api.get("/flows/state")


def test_adds_a_flow(api):
    log_in(api)
    key, nodes = deploy(api, TIMER, DEBUG)
    assert len(api.get(f"/flow/{key}")["nodes"]) == 2
    api.post("/flow", {"label": "Copy", "nodes": nodes}, fails=True)
    api.post("/flow", {"label": "Empty"}, fails=True)


def test_edits_and_deletes_a_flow(api):
    log_in(api)
    key, _ = deploy(api, TIMER, {"type": "delay", "pauseType": "delay", "timeout": "5"}, DEBUG, label="Garden")
    flow = api.get(f"/flow/{key}")
    api.put(f"/flow/{key}", {**flow, "disabled": True, "info": "Off for the winter"})
    api.get(f"/flow/{key}")
    api.delete(f"/flow/{key}")
    api.get(f"/flow/{key}", fails=True)
    api.delete("/flow/global", fails=True)


def test_refuses_a_stale_deploy(api):
    log_in(api)
    before = api.get("/flows")
    tab = {"id": secrets.token_hex(8), "type": "tab", "label": "Hall"}
    api.post("/flows", {"rev": before["rev"], "flows": [*before["flows"], tab]})
    api.post("/flows", before, fails=True)
    api.get("/flows")


def test_keeps_credentials_secret(api):
    log_in(api)
    secret = {"user": made_up("meter"), "password": secrets.token_urlsafe(9)}
    _, (node,) = deploy(api, {"type": "http request", "method": "GET", "authType": "basic", "credentials": secret})
    assert "password" not in api.get(f"/credentials/http-request/{node['id']}")


def test_injects_into_the_context(api):
    log_in(api)
    code = "flow.set('presses', (flow.get('presses') ?? 0) + 1); flow.set('last', new Date().toISOString())"
    key, (button, _) = deploy(api, {"type": "inject"}, {"type": "function", "func": code, "outputs": 1})
    poll(lambda: api.post(f"/inject/{button['id']}", fails=None), lambda answer: answer == "OK")
    poll(lambda: api.get(f"/context/flow/{key}"), lambda found: found["memory"])
    api.get(f"/context/flow/{key}/presses")
    api.delete(f"/context/flow/{key}/presses")
    api.get(f"/context/flow/{key}")
    api.post(f"/inject/{secrets.token_hex(8)}", fails=True)


def test_serves_readings(api):
    log_in(api)
    add = """const row = { id: msg._msgid, ...msg.payload, at: Date.now() };
      global.set('readings', [row, ...global.get('readings') ?? []]);
      Object.assign(msg, { payload: row, statusCode: 201, headers: { location: `/api/readings/${row.id}` } })"""
    page = """const rows = global.get('readings') ?? [], from = Number(msg.payload.offset ?? 0);
      msg.payload = { total: rows.length, readings: rows.slice(from, from + 3) }"""
    endpoint(api, "post", "/api/readings", add)
    endpoint(api, "get", "/api/readings", page)
    poll(lambda: api.get("/api/readings", fails=None), lambda found: "total" in found)
    for room, celsius in (("hall", 19.25), ("attic", 12.5), ("cellar", -1.75), ("bath", 23)):
        api.post("/api/readings", {"room": room, "celsius": celsius})
    api.get("/api/readings")
    api.get("/api/readings", offset=3)


def test_serves_a_schedule(api):
    log_in(api)
    url = f"/api/{made_up('heating')}"
    code = """const now = Date.now(), iso = (hours) => new Date(now + hours * 3600e3).toISOString();
      msg.payload = { room: msg.req.params.room, issued: iso(0), validUntil: iso(24), targets: [17, 21, 18.5] }"""
    key = endpoint(api, "get", f"{url}/:room", code)
    poll(lambda: api.get(f"{url}/hall", fails=None), lambda found: "room" in found)
    api.get(f"{url}/attic")
    api.get(f"/flow/{key}")
    api.delete(f"/flow/{key}")


def test_stops_and_starts_the_flows(api):
    log_in(api)
    api.post("/flows/state", {"state": "stop"})
    api.get("/flows/state")
    api.post("/flows/state", {"state": "pause"}, fails=True)
    api.post("/flows/state", {"state": "start"})


def test_disables_a_node(api):
    log_in(api)
    api.get("/nodes")
    api.put("/nodes/node-red/YAML", {"enabled": False})
    api.get("/nodes/node-red/YAML")
    api.put("/nodes/node-red/inject", {"enabled": False}, fails=True)
    api.put("/nodes/node-red/YAML", {"enabled": True})
    api.get("/nodes/node-red-unknown", fails=True)


def test_saves_to_the_library(api):
    log_in(api)
    folder = f"/library/local/functions/{made_up('units')}"
    for name in ("celsius", "kelvin", "rankine"):
        api.post(f"{folder}/{name}.js", {"name": name, "outputs": "1", "text": "return msg;"})
    poll(lambda: api.get(f"{folder}/rankine.js", fails=None), lambda text: text == "return msg;")
    api.get(f"{folder}/")


def test_remembers_editor_settings(api):
    log_in(api)
    api.get("/settings/user")
    api.post("/settings/user", {"editor": {"view": {"grid": 20, "snap": True}, "language": "de"}})
    api.get("/settings/user")


def test_reports_diagnostics(api):
    log_in(api)
    api.get("/diagnostics")
    api.get("/plugins")
    api.get("/flow/global")


def miswired(wires, answer):
    """The first node skips the second."""
    nodes = answer.body["nodes"]
    return [[nodes[2]["id"]]] if wires == [[nodes[1]["id"]]] and answer.body.get("disabled") else wires


def old_revision(revision, answer):
    return json.loads(answer.sent)["rev"]


FLOW, READINGS = "GET /flow/{id}", "GET /api/readings"
BUGS = [
    Bug("a token lasts a day, not a week", "POST /auth/token", "expires_in", to(86400)),
    Bug("a wrong password answers 401", "POST /auth/token", ":status", swap(403, 401)),
    Bug("a label is decoded as Latin-1", FLOW, "label", mojibake, "adds"),
    Bug("a node is wired past the next", FLOW, "nodes[].wires", miswired, "edits"),
    Bug("nodes belong to an unknown flow", FLOW, "nodes[].z", apply(lambda old: secrets.token_hex(8)), "adds"),
    Bug("a delay of a tenth is cut to 0", FLOW, "nodes[].onceDelay", apply(int), "adds"),
    Bug("a flow loses its description", FLOW, "info", drop),
    Bug("a deploy answers with the old revision", "POST /flows", "rev", old_revision, also=("GET /flows rev",)),
    Bug("a stored password is called absent", "GET /credentials/http-request/{id}", "has_password", to(False)),
    Bug("one press counts twice", "GET /context/flow/{id}/presses", "msg", swap("1", "2")),
    Bug("a stored time is local, and marked UTC", "GET /context/flow/{id}", "memory.last.msg", later(hours=1)),
    Bug("a reading's time is in seconds", READINGS, "readings[].at", apply(lambda at: at // 1000)),
    Bug("a temperature loses its sign", READINGS, "readings[].celsius", apply(abs)),
    Bug("the last page counts only itself", READINGS, "total", if_sent("offset", to(1))),
    Bug(
        "a new reading's address names another",
        "POST /api/readings",
        ":header.location",
        sub(r"\w+$", lambda old: secrets.token_hex(8)),
        also=("POST /api/readings id",),
    ),
    Bug("a schedule is valid for 12 hours, not 24", "GET /api/{id}/attic", "validUntil", later(hours=-12)),
    Bug("a schedule's targets come sorted", "GET /api/{id}/attic", "targets", apply(sorted), kind="order_changed"),
    Bug("a library folder loses its last file", "GET /library/local/functions/{id}/", ":body", without_last),
    Bug("a saved number comes back as text", "GET /settings/user", "editor.view.grid", apply(str)),
    Bug("stopped flows are said to run", "GET /flows/state", "state", swap("stop", "start")),
]
