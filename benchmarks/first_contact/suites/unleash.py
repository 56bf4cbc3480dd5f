"""Unleash, a service for feature flags, with planted bugs."""

import secrets

from bugs import Bug, apply, drop, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import tool

PASSWORD = f"Pw-{secrets.token_hex(10)}-7"
ADMIN = "/api/admin"
PROJECT = f"{ADMIN}/projects/default"
FLAGS = f"{PROJECT}/features"


def serve(host, new):
    program = tool("unleash").parent / "unleash-server/dist/server.js"
    env = {"DATABASE_URL": host.postgres().replace("postgresql:", "postgres:"), "DATABASE_SSL": "false"}
    env |= {"HTTP_HOST": "127.0.0.1", "HTTP_PORT": str(host.port), "UNLEASH_URL": host.url, "NODE_ENV": "production"}
    env |= {"UNLEASH_DEFAULT_ADMIN_USERNAME": "ada", "UNLEASH_DEFAULT_ADMIN_PASSWORD": PASSWORD}
    env |= {"CHECK_VERSION": "false", "SEND_TELEMETRY": "false", "SIMPLE_LOGIN_LIMIT_PER_MINUTE": "1000"}
    host.start("node", program, **env)


def log_in(api, name="ada"):
    return api.post("/auth/simple/login", {"username": name, "password": PASSWORD})


def flag(api, prefix="checkout", **fields):
    """Creates a flag, and returns its name and its path."""
    name = api.post(FLAGS, {"name": made_up(prefix), "type": "release"} | fields)["name"]
    return name, f"{FLAGS}/{name}"


def roll_out(api, path, percent=100, fails=False, **fields):
    parameters = {"rollout": str(percent), "stickiness": "default", "groupId": "checkout"}
    strategy = {"name": "flexibleRollout", "parameters": parameters} | fields
    return api.post(f"{path}/environments/development/strategies", strategy, fails=fails)


def among(field, *values):
    return [{"contextName": field, "operator": "IN", "values": values}]


def hire(api, role="Viewer"):
    person = {"email": f"{made_up('zoe')}@example.com", "name": "Zoë Léger", "password": PASSWORD}
    return api.post(f"{ADMIN}/user-admin", person | {"rootRole": role, "sendEmail": False})


def token(api, kind):
    fields = {"tokenName": made_up("shop"), "type": kind, "environment": "development", "projects": ["default"]}
    return api.post(f"{ADMIN}/api-tokens", fields | {"expiresAt": "2035-01-01T00:00:00.000Z"})["secret"]


def test_logs_in(api):
    api.get("/health")
    api.get(f"{ADMIN}/projects", fails=True)
    api.post("/auth/simple/login", {"username": "ada", "password": "wrong"}, fails=True)
    log_in(api)
    assert api.get(f"{ADMIN}/user")["user"]["username"] == "ada"
    api.post("/logout")
    api.get(f"{ADMIN}/user", fails=True)


def test_manages_a_flag(api):
    log_in(api)
    name, path = flag(api, description="Paiement accéléré", impressionData=True)
    api.put(path, {"name": name, "description": "Paiement en un clic, dès l'été", "type": "experiment"})
    api.patch(path, [{"op": "replace", "path": "/stale", "value": True}])
    assert api.get(path)["stale"]
    api.get(f"{FLAGS}/{made_up('missing')}", fails=True)


def test_validates_a_flag(api):
    log_in(api)
    name, path = flag(api)
    api.post(FLAGS, {"name": name}, fails=True)
    api.post(FLAGS, {"name": "not a name"}, fails=True)
    api.post(FLAGS, {"description": 7}, fails=True)
    api.post(f"{ADMIN}/features/validate", {"name": made_up("free"), "projectId": "default"})
    roll_out(api, path, constraints=[{"contextName": "userId", "operator": "NUM_GT", "value": "many"}], fails=True)


def test_rolls_out(api):
    log_in(api)
    _, path = flag(api)
    staff = roll_out(api, path, title="Staff", constraints=among("userId", "007", "42"))
    public = roll_out(api, path, 25, title="Everyone")
    api.post(f"{(stage := f'{path}/environments/development')}/on")
    wider = {"name": "flexibleRollout", "parameters": public["parameters"] | {"rollout": "50"}}
    api.put(f"{stage}/strategies/{public['id']}", wider)
    assert len(api.get(f"{stage}/strategies")) == 2
    api.delete(f"{stage}/strategies/{staff['id']}")
    api.get(stage)


def test_splits_into_variants(api):
    log_in(api)
    _, path = flag(api, type="experiment")
    share = {"weight": 0, "weightType": "variable", "stickiness": "default"}
    variants = [share | {"name": hue, "payload": {"type": "string", "value": hue}} for hue in ("blue", "green", "red")]
    split = roll_out(api, path, variants=variants)
    api.get(f"{path}/environments/development/strategies/{split['id']}")
    roll_out(api, path, variants=[share | {"name": "heavy", "weight": 2000}], fails=True)


def test_copies_a_flag(api):
    log_in(api)
    _, path = flag(api, description="Free delivery")
    roll_out(api, path, 10, constraints=among("appName", "shop"))
    copy = api.post(f"{path}/clone", {"name": made_up("copy"), "replaceGroupId": True})["name"]
    api.get(f"{FLAGS}/{copy}/environments/development")


def test_archives_a_flag(api):
    log_in(api)
    name, path = flag(api)
    api.delete(path)
    api.get(path, fails=True)
    api.get(f"{ADMIN}/search/features", query=name, archived="IS:true")
    api.post(f"{ADMIN}/archive/revive/{name}")
    assert not api.get(path)["archived"]


def test_pages_through_flags(api):
    log_in(api)
    team = made_up("team")
    for part in ("search", "basket", "wishlist", "login", "reviews"):
        api.post(FLAGS, {"name": f"{team}.{part}", "type": "kill-switch" if part == "login" else "release"})
    for offset in (0, 2, 4):
        page = api.get(f"{ADMIN}/search/features", query=team, sortBy="name", sortOrder="asc", limit=2, offset=offset)
        assert page["features"]
    api.get(f"{ADMIN}/search/features", query=team, type="IS:kill-switch")


def test_tags_a_flag(api):
    log_in(api)
    name, _ = flag(api)
    kind = api.post(f"{ADMIN}/tag-types", {"name": made_up("squad"), "description": "Who owns it"})["name"]
    tags = f"{ADMIN}/features/{name}/tags"
    api.post(tags, {"type": kind, "value": "Payments"})
    api.post(tags, {"type": "simple", "value": "summer"})
    api.post(tags, {"type": kind, "value": "x"}, fails=True)
    api.delete(f"{tags}/simple/summer")
    api.get(tags)


def test_manages_a_segment(api):
    log_in(api)
    since = [{"contextName": "currentTime", "operator": "DATE_AFTER", "value": "2030-06-01T08:00:00.000Z"}]
    segment = {"name": made_up("testers"), "description": "Early access", "constraints": since}
    path = f"{ADMIN}/segments/{(number := api.post(f'{ADMIN}/segments', segment)['id'])}"
    api.post(f"{ADMIN}/segments", segment, fails=True)
    roll_out(api, flag(api)[1], segments=[number])
    api.get(path)
    api.get(f"{path}/strategies")
    api.delete(path, fails=True)


def test_manages_a_context_field(api):
    log_in(api)
    plans = [{"value": plan, "description": f"The {plan} plan"} for plan in ("free", "team", "enterprise")]
    field = {"name": made_up("plan"), "description": "Subscription", "legalValues": plans, "stickiness": True}
    api.post(f"{ADMIN}/context", field)
    api.put(path := f"{ADMIN}/context/{field['name']}", field | {"sortOrder": 3})
    api.get(path)
    roll_out(api, flag(api)[1], constraints=among(field["name"], "gold"), fails=True)
    api.delete(path)
    api.get(path, fails=True)


def test_serves_an_sdk(api):
    log_in(api)
    name, path = flag(api)
    roll_out(api, path, constraints=among("userId", "42"))
    api.post(f"{path}/environments/development/on")
    sdk = {"Authorization": token(api, "backend")}
    api.session.cookies.clear()
    poll(lambda: api.get("/api/client/features", namePrefix=name, headers=sdk), lambda found: found["features"])
    api.get(f"/api/client/features/{name}", headers=sdk)
    api.get(FLAGS, headers=sdk, fails=True)


def test_exports_and_audits_a_flag(api):
    log_in(api)
    name, path = flag(api)
    roll_out(api, path, constraints=among("userId", "42"))
    api.post(f"{path}/environments/development/on")
    api.post(f"{ADMIN}/features-batch/export", {"environment": "development", "features": [name]})
    api.post(f"{path}/environments/development/off")
    api.get(f"{ADMIN}/events/{name}")


def test_makes_a_flag_depend_on_another(api):
    log_in(api)
    (parent, above), (child, below) = flag(api, "basket"), flag(api, "coupons")
    api.post(f"{below}/dependencies", {"feature": parent, "enabled": True})
    api.post(f"{above}/dependencies", {"feature": child}, fails=True)
    api.get(below)
    api.delete(above, fails=True)
    api.delete(f"{below}/dependencies")


def test_manages_a_user(api):
    log_in(api)
    user = hire(api)
    api.post(f"{ADMIN}/user-admin", {"email": user["email"], "rootRole": "Viewer"}, fails=True)
    api.put(path := f"{ADMIN}/user-admin/{user['id']}", {"name": "Zoë Roy", "rootRole": "Editor"})
    api.post(f"{path}/change-password", {"password": "short"}, fails=True)
    api.get(f"{ADMIN}/user-admin/search", q=user["email"])
    api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_keeps_a_viewer_out(api):
    log_in(api)
    _, path = flag(api)
    log_in(api, hire(api)["email"])
    api.get(path)
    api.post(f"{path}/environments/production/on", fails=True)
    api.get(f"{ADMIN}/user-admin", fails=True)


def test_issues_a_personal_token(api):
    log_in(api)
    wish = {"description": made_up("laptop"), "expiresAt": "2035-01-01T09:00:00.000Z"}
    issued = api.post(tokens := f"{ADMIN}/user/tokens", wish)
    api.post(tokens, wish | {"description": "Old", "expiresAt": "2020-01-01T00:00:00.000Z"}, fails=True)
    api.get(tokens)
    api.delete(f"{tokens}/{issued['id']}")
    assert not api.get(tokens)["pats"]


def numbers(values):
    return [str(int(value)) if value.isdigit() else value for value in values]


def renewed(key):
    return f"{secrets.token_hex(4)}{key[8:-12]}{secrets.token_hex(6)}"


FLAG, SEARCH, USERS = f"{FLAGS}/{{id}}", f"GET {ADMIN}/search/features", f"{ADMIN}/user-admin"
STAGE = f"{FLAG}/environments/development"
BUGS = [
    Bug("a taken flag name answers 400", f"POST {FLAGS}", ":status", swap(409, 400)),
    Bug("a viewer is refused with 401", f"POST {FLAG}/environments/production/on", ":status", swap(403, 401)),
    Bug("logging out leads to a missing page", "POST /logout", ":header.location", to("/undefined")),
    Bug("an edited description is garbled", f"PUT {FLAG}, PATCH {FLAG}", "description", mojibake),
    Bug(
        "an edit resets a flag's time of creation to the epoch",
        f"PATCH {FLAG}",
        "createdAt",
        to("1970-01-01T00:00:00.000Z"),
    ),
    Bug("a user id loses its leading zeros", f"GET {STAGE}/strategies", "[].constraints[].values", apply(numbers)),
    Bug("an edited strategy gets a new id", f"PUT {STAGE}/strategies/{{id}}", "id", apply(renewed)),
    Bug("variants' weights add up to 999", f"GET {STAGE}/strategies/{{id}}", "variants[].weight", swap(334, 333)),
    Bug(
        "a copy keeps the rollout group of its original",
        f"GET {STAGE}",
        "strategies[].parameters.groupId",
        to("checkout"),
        "copies_a_flag",
    ),
    Bug("an archived flag has no time of archiving", SEARCH, "features[].archivedAt", to(None)),
    Bug("a search's total counts only the page", SEARCH, "total", lambda total, answer: len(answer.body["features"])),
    Bug("a stored tag is in lower case", f"GET {ADMIN}/features/{{id}}/tags", "tags[].value", apply(str.lower)),
    Bug("a segment starts an hour late", f"GET {ADMIN}/segments/{{id}}", "constraints[].value", later(hours=1)),
    Bug("a context field loses its last legal value", f"GET {ADMIN}/context/{{id}}", "legalValues", without_last),
    Bug(
        "an SDK gets a rollout as a number",
        "GET /api/client/features",
        "features[].strategies[].parameters.rollout",
        apply(int),
    ),
    Bug("a token for one project covers all", f"POST {ADMIN}/api-tokens", "projects", to(["*"])),
    Bug(
        "an export leaves out constraints",
        f"POST {ADMIN}/features-batch/export",
        "featureStrategies[].constraints",
        drop,
    ),
    Bug("a flag's events are oldest first", f"GET {ADMIN}/events/{{id}}", "events", reverse, kind="order_changed"),
    Bug("a flag depends on itself", f"GET {FLAG}", "dependencies[].feature", lambda name, answer: answer.body["name"]),
    Bug("an invitation's link has no token", f"POST {USERS}", "inviteLink", sub("token=.*", "token=")),
    Bug("a personal token expires a day early", f"GET {ADMIN}/user/tokens", "pats[].expiresAt", later(days=-1)),
]
