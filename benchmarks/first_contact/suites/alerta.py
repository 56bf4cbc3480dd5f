"""Alerta, a console for alerts: on MongoDB, then on PostgreSQL."""

import secrets

from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
ADMIN = "ada@example.com"
SETTINGS = """SECRET_KEY = "{secret}"
DATABASE_URL = "{database}"
AUTH_REQUIRED = True
ADMIN_USERS = ["{admin}"]
"""
FLEET = [
    ("web-01", "HighLatency", "major", "840 ms"),
    ("Web-02", "HighLatency", "minor", "410 ms"),
    ("db-01", "DiskFull", "critical", "98%"),
    ("échange-01", "QueueLong", "warning", "1200"),
    ("Cache-01", "Evictions", "informational", "35/s"),
]


def serve(host, new):
    database = host.postgres() if new else host.mongodb("monitoring")
    settings = host.write("alertad.conf", SETTINGS.format(secret=secrets.token_hex(32), database=database, admin=ADMIN))
    command = [tool("alerta") / "gunicorn", "--preload", "--bind", host.address, "alerta:create_app()"]
    host.start(*command, ALERTA_SVR_CONF_FILE=str(settings))


def log_in(api, email=ADMIN):
    token = api.post("/auth/login", {"username": email, "password": PASSWORD})["token"]
    api.headers["Authorization"] = f"Bearer {token}"


def hire(api, **fields):
    person = {"name": "Zoë Léger", "email": f"{made_up('zoe')}@example.com", "password": PASSWORD}
    return api.post("/user", person | fields)["user"]


def alert(**fields):
    problem = {"resource": made_up("web"), "event": "HighLatency", "environment": "Production", "severity": "major"}
    return problem | {"service": ["Checkout"], "value": "840 ms", "text": "Réponses lentes", "origin": "probe"} | fields


def report(api, **fields):
    return f"/alert/{api.post('/alert', alert(**fields))['id']}"


def outage(api):
    """Reports five alerts for a new service, and returns its name."""
    log_in(api)
    service = made_up("shop")
    for machine, event, severity, value in FLEET:
        fields = {"event": event, "severity": severity, "value": value, "text": f"{event} on {machine}"}
        report(api, resource=f"{machine}.{service}", service=[service], tags=["eu", severity], **fields)
    return service


def test_signs_up(api):
    api.get("/alerts", fails=True)
    api.post("/auth/signup", ada := {"name": "Ada", "email": ADMIN, "password": PASSWORD})
    api.post("/auth/signup", ada, fails=True)
    api.post("/auth/login", {"username": ADMIN, "password": "wrong"}, fails=True)
    log_in(api)
    api.get("/userinfo")
    api.put("/user/me/attributes", {"attributes": {"prefs": {"timezone": "utc", "rowsPerPage": 20}}})
    assert api.get("/user/me")["user"]["email"] == ADMIN


def test_receives_an_alert(api):
    log_in(api)
    details = {"attributes": {"region": "eu-west", "runbook": {"page": 12}, "load": 1.5}, "tags": ["paris", "edge"]}
    path = report(api, createTime="2024-02-29T23:45:10.123Z", rawData="p99=840", timeout=0, **details)
    assert api.get(path)["alert"]["status"] == "open"
    api.delete(path)
    api.get(path, fails=True)
    api.delete(path, fails=True)


def test_validates_an_alert(api):
    log_in(api)
    api.post("/alert", alert(resource=None), fails=True)
    api.post("/alert", alert(environment="Staging"), fails=True)
    api.post("/alert", alert(service="Checkout"), fails=True)
    api.post("/alert", alert(timeout="soon"), fails=True)
    api.post("/alert", alert(value=97.5, text=""))


def test_counts_duplicates(api):
    log_in(api)
    problem = alert(tags=["paris"], attributes={"region": "eu-west"})
    api.post("/alert", problem)
    api.post("/alert", problem)
    again = api.post("/alert", problem | {"value": "910 ms", "tags": ["edge"], "attributes": {"rack": "B4"}})
    assert api.get(f"/alert/{again['id']}")["alert"]["duplicateCount"] == 2


def test_clears_an_alert(api):
    log_in(api)
    machine = {"resource": made_up("db"), "correlate": ["NodeDown", "NodeUp"]}
    path = report(api, event="NodeDown", severity="critical", **machine)
    report(api, event="NodeUp", severity="normal", **machine)
    assert api.get(path)["alert"]["status"] == "closed"
    api.get("/alerts/history", resource=machine["resource"])


def test_works_on_an_alert(api):
    log_in(api)
    path = report(api)
    for action in ("ack", "shelve", "unshelve", "close"):
        api.put(f"{path}/action", {"action": action, "text": "On call", "timeout": 3600})
    api.put(f"{path}/action", {"action": "ack"}, fails=True)
    api.get(path)


def test_labels_an_alert(api):
    log_in(api)
    path = report(api, tags=["paris", "edge"], attributes={"region": "eu-west", "ticket": "OPS-7"})
    api.put(f"{path}/tag", {"tags": ["watch", "edge", "billing"]})
    api.put(f"{path}/untag", {"tags": ["paris"]})
    api.put(f"{path}/attributes", {"attributes": {"owner": "Zoë", "ticket": None}})
    assert "watch" in api.get(path)["alert"]["tags"]


def test_takes_notes(api):
    log_in(api)
    path = report(api)
    first, second = (api.put(f"{path}/note", {"text": text})["id"] for text in ("Looking", "Rolled back"))
    api.put(f"{path}/note/{first}", {"text": "Looking at the déploiement"})
    assert len(api.get(f"{path}/notes")["notes"]) == 2
    api.delete(f"{path}/note/{second}")
    api.get(f"{path}/notes")


def test_pages_through_alerts(api):
    query = {"service": outage(api), "sort-by": "resource", "page-size": 2}
    for page in (1, 2, 3):
        assert api.get("/alerts", page=page, **query)["total"] == 5
    api.get("/alerts", page=4, fails=True, **query)
    api.get("/alerts", **query | {"sort-by": "shoeSize"}, fails=True)


def test_searches_alerts(api):
    service = outage(api)
    api.get("/alerts", service=service, severity=["critical", "major"], **{"sort-by": "severity"})
    api.get("/alerts", service=service, resource="~^web", **{"sort-by": "createTime"})
    api.get("/alerts", service=service, q="event:DiskFull")
    api.get("/alerts", service=service, q="Evictions")
    assert not api.get("/alerts", service=service, status="closed")["alerts"]


def test_sums_up_alerts(api):
    service = outage(api)
    assert api.get("/alerts/count", service=service)["total"] == 5
    api.get("/alerts/top10/count", service=service, event="HighLatency")
    api.get("/environments", service=service)
    api.get("/services", service=service)
    api.get("/alerts/tags", service=service, severity="critical")


def test_plans_maintenance(api):
    log_in(api)
    window = {"environment": "Production", "resource": (machine := made_up("db")), "text": "Upgrade"}
    window |= {"startTime": "2024-01-01T00:00:00.000Z", "endTime": "2035-01-01T00:00:00.000Z"}
    path = f"/blackout/{api.post('/blackout', window)['id']}"
    api.post("/alert", alert(resource=machine))
    api.put(path, {"endTime": "2024-01-02T06:00:00.000Z"})
    api.get("/blackouts", resource=machine)
    api.post("/blackout", {"text": "Everywhere"}, fails=True)
    api.delete(path)
    api.get(path, fails=True)


def test_hears_heartbeats(api):
    log_in(api)
    beat = {"origin": made_up("cron"), "timeout": 300, "tags": ["nightly"], "attributes": {"team": "data"}}
    path = f"/heartbeat/{api.post('/heartbeat', beat)['id']}"
    api.post("/heartbeat", beat | {"timeout": 600})
    api.get("/heartbeats", origin=beat["origin"])
    api.delete(path)
    api.get(path, fails=True)


def test_manages_a_user(api):
    log_in(api)
    user = hire(api, text="Night shift", attributes={"phone": "+33493000000"})
    api.post("/user", {"name": "Again", "email": user["email"], "password": PASSWORD}, fails=True)
    api.put(path := f"/user/{user['id']}", {"name": "Zoë Roy", "status": "inactive"})
    api.get("/users", email=user["email"])
    api.post("/auth/login", {"username": user["email"], "password": PASSWORD}, fails=True)
    api.delete(path)
    api.get(path, fails=True)


def test_manages_a_group(api):
    log_in(api)
    user = hire(api)["id"]
    path = f"/group/{api.post('/group', {'name': made_up('on-call'), 'text': 'First line'})['id']}"
    api.put(f"{path}/user/{user}", {})
    api.get(path)
    assert len(api.get(f"{path}/users")["users"]) == 1
    api.get(f"/user/{user}/groups")
    api.delete(f"{path}/user/{user}")
    api.put(path, {"text": "Second line"})
    api.delete(path)


def test_limits_a_key(api):
    log_in(api)
    key = api.post("/key", {"scopes": ["read:alerts"], "text": "Wall screen", "expireTime": "2035-01-01T00:00:00.000Z"})
    screen = {"Authorization": f"Key {key['key']}"}
    api.get("/alerts", resource=made_up("web"), headers=screen)
    api.post("/alert", alert(), headers=screen, fails=True)
    api.get(path := f"/key/{key['data']['id']}")
    api.delete(path)
    api.get("/alerts", headers=screen, fails=True)


def test_grants_a_role(api):
    log_in(api)
    role = {"match": made_up("viewer"), "scopes": ["read:alerts", "read:heartbeats"]}
    path = f"/perm/{api.post('/perm', role)['id']}"
    api.post("/perm", {"match": made_up("pilot"), "scopes": ["fly"]}, fails=True)
    api.put(path, {"scopes": ["read:alerts"]})
    log_in(api, hire(api, roles=[role["match"]])["email"])
    api.get("/users", fails=True)
    api.delete(path, fails=True)
