"""The REST API of privacyIDEA, a server for second factors: 3.11 on SQLite, then 3.13 on PostgreSQL."""

import hmac
import json
import secrets
import sqlite3
import time
from contextlib import closing

import client
from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
KEYS = {}  # by serial: what an authenticator app would keep
PIN = "4711"
CONFIG = """SQLALCHEMY_DATABASE_URI = "{database}"
SECRET_KEY = "{secret}"
PI_PEPPER = "{secret}"
PI_ENCFILE = "{folder}/enckey"
PI_AUDIT_KEY_PRIVATE = "{folder}/private.pem"
PI_AUDIT_KEY_PUBLIC = "{folder}/public.pem"
PI_AUDIT_SQL_TRUNCATE = True
PI_AUDIT_NO_PRIVATE_KEY_CHECK = PI_RESPONSE_NO_PRIVATE_KEY_CHECK = True
PI_HASH_ALGO_PARAMS = {{"argon2__rounds": 1, "argon2__memory_cost": 1024}}
PI_LOGFILE = "{folder}/privacyidea.log"
PI_UUID_FILE = "{folder}/uuid.txt"
"""
COLUMNS = ["username", "password", "givenname", "surname", "email", "mobile", "description"]


def serve(host, new):
    programs = tool("privacyidea-new" if new else "privacyidea-old")
    database = host.postgres() if new else f"sqlite:///{host.folder}/pi.sqlite"
    config = host.write("pi.cfg", CONFIG.format(database=database, secret=secrets.token_hex(32), folder=host.folder))
    env = {"PRIVACYIDEA_CONFIGFILE": str(config)}
    steps = [["setup", f"create_{what}"] for what in ("enckey", "audit_keys", "tables")]
    for step in (*steps, ["admin", "add", "admin", "--password", PASSWORD]):
        host.run([programs / "pi-manage", *step], env)
    site = "privacyidea.app:create_app('production')"
    host.start(programs / "gunicorn", "--preload", "--bind", host.address, site, **env)


def runner(host, bugs):
    def connect(host, test, bugs):
        api = client.Client(host.url, test, bugs)
        api.folder = host.folder
        return api

    return client.runner(host, bugs, connect)


def otp(serial, counter):
    digest = hmac.digest(KEYS[serial], counter.to_bytes(8), "sha1")
    return f"{int.from_bytes(digest[digest[-1] & 15 :][:4]) % 2**31 % 10**6:06}"


def value(answer):
    return answer["result"]["value"]


def log_in(api, username="admin", password=PASSWORD):
    api.headers["Authorization"] = value(api.post("/auth", {"username": username, "password": password}))["token"]


def realm(api):
    """Creates a realm with a store of users that has the same name. Such stores are no part of the migration."""
    log_in(api)
    file = api.folder / f"{(name := made_up('office'))}.sqlite"
    with closing(sqlite3.connect(file)) as store:
        store.execute(f"CREATE TABLE users (id INTEGER PRIMARY KEY, {' TEXT, '.join(COLUMNS)} TEXT)")
    columns = json.dumps({"userid": "id"} | {column: column for column in COLUMNS})
    store = {"type": "sqlresolver", "Driver": "sqlite", "Database": str(file), "Table": "users"}
    api.post(f"/resolver/{name}", store | {"Map": columns, "Editable": "1", "Limit": "100"})
    api.post(f"/realm/{name}", {"resolvers": name})
    return name


def user(api, office=None, name="zoe", **fields):
    """Returns the arguments that name the user."""
    office = office or realm(api)
    person = {"givenname": "Zoë", "surname": "Léger", "email": f"{name}@example.com", "password": PASSWORD}
    api.post("/user/", {"user": name, "resolver": office} | person | fields)
    return {"user": name, "realm": office}


def enrol(api, owner=None, **fields):
    """Returns the token's serial."""
    token = {"type": "hotp", "genkey": 1, "pin": PIN}
    made = api.post("/token/init", token | (owner or {}) | fields)["detail"]
    KEYS[made["serial"]] = bytes.fromhex(made["otpkey"]["value"].removeprefix("seed://"))
    return made["serial"]


def token(api, serial):
    return value(api.get("/token/", serial=serial))["tokens"][0]


def accepts(api, owner, password, **fields):
    return value(api.post("/validate/check", owner | {"pass": password} | fields))


def policy(api, office, scope, action, **fields):
    path = f"/policy/{made_up(scope)}"
    api.post(path, {"scope": scope, "action": action, "realm": office} | fields)
    return path


def test_logs_in(api):
    api.get("/token/", fails=True)
    api.post("/auth", {"username": "admin", "password": "wrong"}, fails=True)
    log_in(api)
    assert "hotp" in value(api.get("/auth/rights"))


def test_manages_a_realm(api):
    office = realm(api)
    assert office in value(api.get("/realm/"))
    assert value(api.get(f"/resolver/{office}"))[office]["type"] == "sqlresolver"
    api.delete(f"/resolver/{office}", fails=True)
    api.post(f"/defaultrealm/{office}")
    assert office in value(api.get("/defaultrealm"))
    api.delete(f"/realm/{office}")
    api.delete(f"/resolver/{office}")


def test_manages_a_user(api):
    zoe = user(api)
    api.put("/user/", {"user": "zoe", "resolver": zoe["realm"], "mobile": "+33 6 39 98 00 01"})
    assert value(api.get("/user/", realm=zoe["realm"], username="zoe"))[0]["mobile"]
    api.delete(f"/user/{zoe['realm']}/zoe")
    assert not value(api.get("/user/", realm=zoe["realm"]))


def test_searches_users(api):
    office = realm(api)
    for name, surname in (("marc", "Martin"), ("anna", "de Vries"), ("maria", "Öztürk")):
        user(api, office, name, givenname=name.title(), surname=surname)
    assert len(value(api.get("/user/", realm=office, username="mar*"))) == 2
    api.get("/user/", realm=office, surname="*vries")


def test_enrols_a_token(api):
    serial = enrol(api, zoe := user(api), description="Clé de Zoë")
    assert token(api, serial)["username"] == "zoe"
    api.post("/token/init", {"type": "pigeon"} | zoe, fails=True)
    api.post("/token/init", {"type": "hotp", "genkey": 1} | zoe | {"user": "nobody"}, fails=True)
    api.delete(f"/token/{serial}")
    assert not value(api.get("/token/", serial=serial))["count"]


def test_generates_a_key(api):
    made = api.post("/token/init", {"type": "totp", "genkey": 1, "hashlib": "sha256", "otplen": 8} | user(api))
    assert made["detail"]["googleurl"]["value"].startswith("otpauth://totp/")
    assert token(api, made["detail"]["serial"])["otplen"] == 8


def test_imports_a_key(api):
    key = {"type": "hotp", "serial": made_up("KEY"), "otpkey": b"12345678901234567890".hex(), "pin": PIN}
    api.post("/token/init", key | (zoe := user(api)))
    accepts(api, zoe, f"{PIN}755224")  # the first code of RFC 4226's example


def test_takes_a_code_once(api):
    serial = enrol(api, zoe := user(api))
    assert accepts(api, zoe, PIN + otp(serial, 0))
    assert not accepts(api, zoe, PIN + otp(serial, 0))
    assert not accepts(api, zoe, "0000" + otp(serial, 1))
    assert accepts(api, {"serial": serial}, PIN + otp(serial, 1))
    api.post("/validate/check", zoe | {"user": "nobody", "pass": PIN}, fails=True)
    api.post("/validate/check", zoe, fails=True)


def test_takes_a_timed_code(api):
    serial = enrol(api, zoe := user(api), type="totp")
    assert not accepts(api, zoe, PIN + otp(serial, 1))
    assert accepts(api, zoe, PIN + otp(serial, int(time.time()) // 30))


def test_locks_after_failures(api):
    serial = enrol(api, zoe := user(api))
    api.post("/token/set", {"serial": serial, "max_failcount": 2})
    for code in ("000000", "111111", otp(serial, 0)):
        assert not accepts(api, zoe, PIN + code)
    assert token(api, serial)["failcount"] == 2
    api.post("/token/reset", {"serial": serial})
    assert accepts(api, zoe, PIN + otp(serial, 1))


def test_disables_and_revokes(api):
    serial = enrol(api, zoe := user(api))
    api.post(f"/token/disable/{serial}")
    assert not accepts(api, zoe, PIN + otp(serial, 0))
    api.post(f"/token/enable/{serial}")
    api.post(f"/token/revoke/{serial}")
    assert token(api, serial)["revoked"]
    api.post(f"/token/enable/{serial}", fails=True)


def test_assigns_a_token(api):
    zoe, serial = user(api), enrol(api, serial=made_up("KEY"))
    api.post("/token/assign", zoe | {"serial": serial, "pin": "1234"})
    api.post("/token/assign", user(api, zoe["realm"], "marc") | {"serial": serial}, fails=True)
    assert accepts(api, zoe, "1234" + otp(serial, 0))
    api.post("/token/unassign", {"serial": serial})
    assert not token(api, serial)["username"]


def test_resynchronises(api):
    serial = enrol(api, zoe := user(api))
    assert not accepts(api, zoe, PIN + otp(serial, 40))
    assert value(api.post(f"/token/resync/{serial}", {"otp1": otp(serial, 41), "otp2": otp(serial, 42)}))
    assert accepts(api, zoe, PIN + otp(serial, 43))


def test_pages_tokens(api):
    zoe = user(api)
    for description in ("Laptop", "badge", "Écran d'accueil", "Phone", "spare phone"):
        enrol(api, zoe, description=description)
    for page in (1, 2):
        assert value(api.get("/token/", tokenrealm=zoe["realm"], sortby="description", pagesize=3, page=page))["tokens"]


def test_searches_tokens(api):
    zoe = user(api)
    enrol(api, zoe, description="Phone", serial=made_up("KEY1"))
    enrol(api, zoe, description="spare phone", serial=made_up("KEY2"), type="totp")
    assert value(api.get("/token/", tokenrealm=zoe["realm"], description="*phone*"))["count"]
    assert value(api.get("/token/", tokenrealm=zoe["realm"], type="totp"))["count"] == 1


def test_limits_validity(api):
    serial = enrol(api, zoe := user(api))
    api.post("/token/set", {"serial": serial, "validity_period_end": "2020-01-31T18:00+0100"})
    api.post(f"/token/info/{serial}/cost_centre", {"value": "R&D 42"})
    assert not accepts(api, zoe, PIN + otp(serial, 0))
    assert token(api, serial)["info"]["cost_centre"]
    api.delete(f"/token/info/{serial}/cost_centre")


def test_replaces_a_lost_token(api):
    serial = enrol(api, zoe := user(api))
    stand_in = value(api.post(f"/token/lost/{serial}"))
    assert accepts(api, zoe, PIN + stand_in["password"])
    assert not token(api, serial)["active"]


def test_answers_a_challenge(api):
    serial = enrol(api, zoe := user(api))
    path = policy(api, zoe["realm"], "authentication", "challenge_response=hotp")
    transaction = api.post("/validate/check", zoe | {"pass": PIN})["detail"]["transaction_id"]
    assert value(api.get(f"/token/challenges/{serial}"))["count"] == 1
    assert accepts(api, zoe, otp(serial, 0), transaction_id=transaction)
    api.delete(path)


def test_manages_a_policy(api):
    path = policy(api, realm(api), "authentication", "otppin=userstore, passOnNoToken", priority=3, client="10.0.0.0/8")
    api.post(path.replace("/policy/", "/policy/disable/"))
    assert not value(api.get(path))[0]["active"]
    api.post("/policy/no/name", {"scope": "user"}, fails=True)
    api.post(path, {"scope": "authentication", "action": "passOnNoToken", "priority": 0}, fails=True)
    api.delete(path)
    api.delete(path, fails=True)


def test_limits_tokens_of_a_user(api):
    enrol(api, zoe := user(api))
    path = policy(api, zoe["realm"], "enrollment", "max_token_per_user=1")
    api.post("/token/init", {"type": "hotp", "genkey": 1} | zoe, fails=True)
    api.delete(path)


def test_serves_a_user(api):
    serial = enrol(api, zoe := user(api))
    others = enrol(api, user(api, zoe["realm"], "marc"))
    log_in(api, f"zoe@{zoe['realm']}")
    assert value(api.get("/token/"))["count"] == 1
    api.post("/token/setpin", {"serial": serial, "otppin": "9876"})
    api.delete(f"/token/{others}", fails=True)
    api.get("/policy/", fails=True)
    assert accepts(api, zoe, "9876" + otp(serial, 0))


def test_groups_tokens(api):
    serial = enrol(api, user(api))
    api.post(path := f"/tokengroup/{(group := made_up('vpn'))}", {"description": "Accès à distance"})
    api.post(f"/token/group/{serial}/{group}")
    token(api, serial)
    assert value(api.get(path))
    api.delete(f"/token/group/{serial}/{group}")
    api.delete(path)


def test_fills_a_container(api):
    serial = enrol(api, zoe := user(api))
    box = value(api.post("/container/init", {"type": "generic", "description": "Trousseau"} | zoe))["container_serial"]
    api.post(f"/container/{box}/add", {"serial": serial})
    api.post(f"/container/{box}/states", {"states": "lost"})
    assert value(api.get("/container/", container_serial=box))["containers"][0]["tokens"]
    api.delete(f"/container/{box}")


def test_handles_an_event(api):
    serial = enrol(api, zoe := user(api))
    handler = {"name": made_up("mark"), "event": "validate_check", "handlermodule": "Token", "position": "post"}
    handler |= {"action": "set description", "option.description": "In use", "conditions": {"realm": zoe["realm"]}}
    path = f"/event/{value(api.post('/event', handler))}"
    assert value(api.get(path))
    assert accepts(api, zoe, PIN + otp(serial, 0))
    assert token(api, serial)["description"] == "In use"
    api.delete(path)


def test_schedules_a_task(api):
    log_in(api)
    task = {"name": made_up("stats"), "interval": "0 3 * * *", "nodes": "localnode", "taskmodule": "SimpleStats"}
    task |= {"ordering": 0, "options": {"total_tokens": "True"}}
    path = f"/periodictask/{value(api.post('/periodictask/', task))}"
    assert value(api.get(path))["active"]
    api.post("/periodictask/", task | {"name": made_up("stats"), "interval": "nightly"}, fails=True)
    api.delete(path)


def test_audits(api):
    serial = enrol(api, zoe := user(api))
    accepts(api, zoe, PIN + otp(serial, 0))
    accepts(api, zoe, PIN + "000000")
    assert value(api.get("/audit/", serial=serial, page_size=10))["auditdata"]
