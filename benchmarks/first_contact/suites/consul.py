"""Consul, a service catalog and key-value store, with planted bugs."""

import json
import uuid
from base64 import b64decode, b64encode

import requests
from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import free_port, tool

MASTER = {}


def serve(host, new):
    MASTER["X-Consul-Token"] = token = str(uuid.uuid4())
    ports = {"http": host.port, "server": free_port(), "serf_lan": free_port(), "serf_wan": -1, "dns": -1, "grpc": -1}
    settings = {"node_name": "alpha", "bind_addr": "127.0.0.1", "ports": ports, "disable_update_check": True}
    settings["acl"] = {"enabled": True, "default_policy": "deny", "tokens": {"master": token, "agent": token}}
    host.start(tool("consul") / "consul", "agent", "-dev", "-config-file", host.write("a.json", json.dumps(settings)))
    with requests.Session() as session:
        session.trust_env = False
        for path, sign in [("acl/tokens", "AccessorID"), ("health/node/alpha", "serfHealth")]:
            url = f"{host.url}/v1/{path}"
            poll(lambda url=url: session.get(url, headers=MASTER).text, lambda text, sign=sign: sign in text)


def log_in(api):
    api.headers.update(MASTER)


def register(api, name, number, **more):
    """Adds an instance on a node of its own to the catalog. Nothing connects to it."""
    service = {"ID": f"{name}-{number}", "Service": name, "Port": 8000 + number, **more}
    node = {"ID": str(uuid.uuid4()), "Node": f"{name}-host{number}", "Address": f"127.0.1.{number}"}
    api.put("/v1/catalog/register", {**node, "NodeMeta": {"rack": f"r{number}"}, "Service": service})
    return node["Node"]


def encoded(text):
    return b64encode(text.encode()).decode()


def test_issues_a_token(api):
    log_in(api)
    rules = 'key_prefix "public/" { policy = "read" }'
    policy = api.put("/v1/acl/policy", {"Name": made_up("readers"), "Rules": rules})
    api.put("/v1/acl/policy", {"Name": policy["Name"]}, fails=True)
    asked = {"Description": "Zoë's laptop", "Policies": [{"ID": policy["ID"]}], "ExpirationTTL": "8h"}
    token = api.put("/v1/acl/token", asked)
    reader = {"X-Consul-Token": token["SecretID"]}
    api.get("/v1/acl/token/self", headers=reader)
    api.put("/v1/kv/public/motd", data="hello", headers=reader, fails=True)
    api.get("/v1/acl/tokens")
    api.delete(f"/v1/acl/token/{token['AccessorID']}")
    api.get("/v1/acl/token/self", headers=reader, fails=True)


def test_manages_a_role(api):
    log_in(api)
    asked = {"Name": made_up("deployers"), "ServiceIdentities": [{"ServiceName": "web"}, {"ServiceName": "db"}]}
    path = f"/v1/acl/role/{api.put('/v1/acl/role', asked)['ID']}"
    api.put(path, {**asked, "Description": "May deploy"})
    api.get(f"/v1/acl/role/name/{asked['Name']}")
    api.put("/v1/acl/role", {"Name": "no spaces"}, fails=True)
    api.delete(path)
    api.get("/v1/acl/roles")


def test_stores_a_key(api):
    log_in(api)
    api.put(key := f"/v1/kv/{made_up('app')}/greeting", data="Ça va ???>".encode(), flags=42)
    index = api.get(key)[0]["ModifyIndex"]
    api.put(key, data="Hello", cas=index)
    api.put(key, data="Too late", cas=index)
    api.get(key)
    api.get(key, raw="true")
    api.delete(key)
    api.get(key, fails=True)


def test_lists_keys(api):
    log_in(api)
    folder = f"/v1/kv/{made_up('app')}/"
    for key, value in [("db/host", "db1"), ("db/port", "5432"), ("Theme", "dark"), ("banner", "")]:
        api.put(folder + key, data=value)
    api.get(folder, recurse="true")
    api.get(folder, keys="true", separator="/")
    api.delete(f"{folder}db", recurse="true")
    api.get(folder, keys="true")


def test_runs_a_transaction(api):
    log_in(api)
    app = made_up("app")
    steps = [{"KV": {"Verb": "set", "Key": f"{app}/{key}", "Value": encoded(key)}} for key in ("blue", "green")]
    api.put("/v1/txn", steps)
    api.put("/v1/txn", [{"KV": {"Verb": "get-tree", "Key": app}}])
    steps = [{"KV": {"Verb": "delete", "Key": f"{app}/blue"}}, {"KV": {"Verb": "get", "Key": f"{app}/red"}}]
    api.put("/v1/txn", steps, fails=True)
    api.get(f"/v1/kv/{app}/blue")


def test_elects_a_leader(api):
    log_in(api)
    first, second = (api.put("/v1/session/create", {"Name": name, "TTL": "600s"})["ID"] for name in ("one", "two"))
    api.put(lock := f"/v1/kv/{made_up('app')}/leader", data="one", acquire=first)
    api.put(lock, data="two", acquire=second)
    api.get(lock)
    api.put(f"/v1/session/renew/{first}")
    api.get(f"/v1/session/info/{second}")
    api.put(f"/v1/session/destroy/{first}")
    api.get(lock)
    api.put("/v1/session/create", {"TTL": "1s"}, fails=True)


def test_searches_the_catalog(api):
    log_in(api)
    name = made_up("web")
    node = register(api, name, 1, Tags=["primary", "v2"], Meta={"version": "2.10"})
    register(api, name, 2, Tags=["v2"], Meta={"version": "2.9"})
    api.get(f"/v1/catalog/service/{name}")
    api.get(f"/v1/catalog/service/{name}", tag="v2")
    api.get(f"/v1/catalog/service/{name}", filter='ServiceMeta.version == "2.9"')
    api.get(f"/v1/catalog/service/{name}", filter="Colour == red", fails=True)
    api.get(f"/v1/catalog/node/{node}")
    api.put("/v1/catalog/deregister", {"Node": node})
    api.get("/v1/catalog/nodes")


def test_reports_health(api):
    log_in(api)
    name = made_up("mail")
    api.put("/v1/agent/service/register", {"Name": name, "Port": 2525, "Check": {"TTL": "10m"}})
    api.get(f"/v1/agent/service/{name}")
    api.put(f"/v1/agent/check/update/service:{name}", {"Status": "passing", "Output": "queue < 10"})
    poll(lambda: api.get(f"/v1/health/service/{name}", passing="true"), bool)
    api.put(f"/v1/agent/service/maintenance/{name}", enable="true", reason="Upgrade")
    api.get(f"/v1/agent/health/service/id/{name}", fails=True)
    api.put(f"/v1/agent/service/deregister/{name}")
    api.get(f"/v1/agent/service/{name}", fails=True)


def test_prepares_a_query(api):
    log_in(api)
    register(api, name := made_up("db"), 3, Tags=["primary"])
    asked = {"Name": f"{name}-primary", "Service": {"Service": name, "Tags": ["primary"]}, "DNS": {"TTL": "10s"}}
    path = f"/v1/query/{api.post('/v1/query', asked)['ID']}"
    api.get(path)
    api.get(f"{path}/execute")
    api.delete(path)
    api.get(f"{path}/execute", fails=True)


def test_allows_a_connection(api):
    log_in(api)
    target = made_up("db")
    api.post("/v1/connect/intentions", {"SourceName": "*", "DestinationName": target, "Action": "deny"})
    allow = {"SourceName": "web", "DestinationName": target, "Action": "allow"}
    key = api.post("/v1/connect/intentions", allow)["ID"]
    api.post("/v1/connect/intentions", allow, fails=True)
    api.get(f"/v1/connect/intentions/{key}")
    api.get("/v1/connect/intentions/match", by="destination", name=target)
    api.get("/v1/connect/intentions")
    api.get("/v1/connect/intentions/check", source="web", destination=target)


def test_configures_a_service(api):
    log_in(api)
    name = made_up("api")
    api.put("/v1/config", {"Kind": "service-defaults", "Name": name, "Protocol": "http"})
    api.put("/v1/config", {"Kind": "service-resolver", "Name": name, "ConnectTimeout": "90s"})
    api.get(f"/v1/config/service-resolver/{name}")
    api.get("/v1/config/service-defaults")
    api.put("/v1/config", {"Kind": "service-colour", "Name": name}, fails=True)
    api.delete(f"/v1/config/service-resolver/{name}")


def test_fires_an_event(api):
    log_in(api)
    api.get("/v1/status/leader")
    api.get("/v1/agent/members")
    api.put(f"/v1/event/fire/{(name := made_up('deploy'))}", data="build 1204")
    poll(lambda: api.get("/v1/event/list", name=name), bool)


def another_id(old, answer):
    return str(uuid.uuid4())


def url_safe(value):
    return b64encode(b64decode(value), b"-_").decode()


SELF, GREETING, FOLDER = "GET /v1/acl/token/self", "GET /v1/kv/{id}/greeting", "GET /v1/kv/{id}/"
SERVICE = "GET /v1/catalog/service/{id}"
BUGS = [
    Bug("a token expires an hour early", SELF, "ExpirationTime", later(hours=-1)),
    Bug("a token's policy has another id", SELF, "Policies[].ID", another_id, also=("PUT /v1/acl/policy ID",)),
    Bug("a description is decoded as Latin-1", "GET /v1/acl/tokens", "[].Description", mojibake),
    Bug("a deleted token answers 401", SELF, ":status", swap(403, 401)),
    Bug("an empty list of roles is null", "GET /v1/acl/roles", ":body", swap([], None)),
    Bug(
        "an update does not move the index",
        "GET /v1/acl/role/name/{id}",
        "ModifyIndex",
        lambda old, answer: answer.body["CreateIndex"],
    ),
    Bug("a value is in URL-safe Base64", GREETING, "[].Value", apply(url_safe)),
    Bug("a stale write is said to succeed", "PUT /v1/kv/{id}/greeting", ":body", swap(False, True)),
    Bug("an empty value is text, not null", FOLDER, "[].Value", swap(None, "")),
    Bug(
        "keys sort without regard to case",
        FOLDER,
        ":body",
        if_sent("separator", apply(lambda keys: sorted(keys, key=str.lower))),
        kind="order_changed",
    ),
    Bug("a failed step is counted from one", "PUT /v1/txn", "Errors[].OpIndex", apply(lambda index: index + 1)),
    Bug(
        "a lock is held by another session",
        "GET /v1/kv/{id}/leader",
        "[].Session",
        another_id,
        also=("PUT /v1/session/create ID",),
    ),
    Bug("a lock delay is in milliseconds", "GET /v1/session/info/{id}", "[].LockDelay", apply(lambda ns: ns // 10**6)),
    Bug("a version is read as a number", SERVICE, "[].ServiceMeta.version", swap("2.10", "2.1")),
    Bug("a search by tag loses an instance", SERVICE, ":body", if_sent("tag=", without_last)),
    Bug("a check's output is escaped for HTML", "GET /v1/health/service/{id}", "[].Checks[].Output", sub("<", "&lt;")),
    Bug("a query's result loses its DNS lifetime", "GET /v1/query/{id}/execute", "DNS.TTL", to("")),
    Bug("intentions are listed weakest first", "GET /v1/connect/intentions", ":body", reverse, kind="order_changed"),
    Bug("a resolver loses its timeout", "GET /v1/config/service-resolver/{id}", "ConnectTimeout", drop),
    Bug("an event's payload is encoded twice", "GET /v1/event/list", "[].Payload", apply(encoded)),
]
