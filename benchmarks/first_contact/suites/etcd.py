"""etcd's JSON gateway and its older keys API, with planted bugs."""

import secrets
from base64 import b64decode, b64encode

from bugs import DROP, Bug, apply, drop, if_sent, later, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import free_port, tool


def serve(host, new):
    peer = f"http://127.0.0.1:{free_port()}"
    command = [tool("etcd") / "etcd", "--enable-v2", "--bcrypt-cost=4", f"--initial-cluster=default={peer}"]
    command += [f"--listen-client-urls={host.url}", f"--advertise-client-urls={host.url}"]
    host.start(*command, f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}")


def b64(text):
    return b64encode(text.encode()).decode()


def put(api, key, value, **more):
    return api.post("/v3/kv/put", {"key": b64(key), "value": b64(value), **more})


def read(api, key, **more):
    return api.post("/v3/kv/range", {"key": b64(key), **more})


def under(prefix):
    return {"key": b64(f"{prefix}/"), "range_end": b64(f"{prefix}0")}


def test_reports_its_health(api):
    api.get("/health")
    api.get("/version")
    api.post("/v3/cluster/member/list", {})
    api.post("/v3/maintenance/status", {})


def test_writes_and_overwrites_a_key(api):
    first = put(api, key := f"/config/{made_up('shop')}/currency", "EUR")
    assert read(api, key)["count"]
    put(api, key, "CHF", prev_kv=True)
    read(api, key)
    read(api, key, revision=first["header"]["revision"])
    read(api, f"{key}/none")


def test_pages_through_a_prefix(api):
    prefix = f"/services/{made_up('mesh')}"
    for name, port in (("web", 8080), ("auth", 9000), ("cart", 7000), ("mail", 2525), ("billing", 8443)):
        put(api, f"{prefix}/{name}", f"port={port}")
    page = api.post("/v3/kv/range", {**under(prefix), "limit": 3})
    after = b64(b64decode(page["kvs"][-1]["key"]).decode() + "\0")
    api.post("/v3/kv/range", {**under(prefix), "key": after, "limit": 3})
    api.post("/v3/kv/range", {**under(prefix), "sort_target": "MOD", "sort_order": "DESCEND"})
    api.post("/v3/kv/range", {**under(prefix), "count_only": True})


def test_deletes_a_prefix(api):
    prefix = f"/cache/{made_up('site')}"
    for page in ("home", "about", "prices"):
        put(api, f"{prefix}/{page}", f"<h1>{page}</h1>")
    api.post("/v3/kv/deleterange", {**under(prefix), "prev_kv": True})
    assert "kvs" not in api.post("/v3/kv/range", under(prefix))


def test_compares_and_swaps(api):
    put(api, key := f"/stock/{made_up('sku')}", "12")
    seen = read(api, key)["kvs"][0]["mod_revision"]
    change = {
        "compare": [{"key": b64(key), "target": "MOD", "mod_revision": seen}],
        "success": [{"request_put": {"key": b64(key), "value": b64("11")}}],
        "failure": [{"request_range": {"key": b64(key)}}],
    }
    assert api.post("/v3/kv/txn", change)["succeeded"]
    api.post("/v3/kv/txn", change)


def test_keeps_a_lease_alive(api):
    lease = api.post("/v3/lease/grant", {"TTL": 600})["ID"]
    put(api, key := f"/workers/{made_up('node')}", "ready", lease=lease)
    read(api, key)
    api.post("/v3/lease/keepalive", {"ID": lease})
    api.post("/v3/lease/timetolive", {"ID": lease, "keys": True})
    api.post("/v3/lease/leases", {})
    api.post("/v3/lease/revoke", {"ID": lease})
    api.post("/v3/lease/revoke", {"ID": lease}, fails=True)


def test_lets_a_lease_expire(api):
    lease = api.post("/v3/lease/grant", {"TTL": 2})["ID"]
    put(api, key := f"/sessions/{secrets.token_hex(8)}", "ana", lease=lease)
    poll(lambda: read(api, key), lambda found: "kvs" not in found, every=0.5)
    api.post("/v3/lease/timetolive", {"ID": lease})


def test_takes_a_lock(api):
    lease = api.post("/v3/lease/grant", {"TTL": 60})["ID"]
    held = api.post("/v3/lock/lock", {"name": b64(name := made_up("nightly")), "lease": lease})
    api.post("/v3/kv/range", under(name))
    api.post("/v3/lock/unlock", {"key": held["key"]})


def test_elects_a_leader(api):
    lease, name = api.post("/v3/lease/grant", {"TTL": 120})["ID"], b64(made_up("scheduler"))
    leader = api.post("/v3/election/campaign", {"name": name, "lease": lease, "value": b64("node-a")})["leader"]
    api.post("/v3/election/proclaim", {"leader": leader, "value": b64("node-a:ready")})
    api.post("/v3/election/leader", {"name": name})
    api.post("/v3/election/resign", {"leader": leader})
    api.post("/v3/election/leader", {"name": name}, fails=True)


def test_compacts_history(api):
    old = put(api, key := f"/flags/{made_up('beta')}", "off")["header"]["revision"]
    api.post("/v3/kv/compaction", {"revision": put(api, key, "on")["header"]["revision"]})
    api.post("/v3/kv/range", {"key": b64(key), "revision": old}, fails=True)
    api.post("/v3/kv/put", {"value": b64("no key")}, fails=True)


def test_keeps_an_old_style_key(api):
    key = f"/v2/keys/{made_up('motd')}"
    api.put(key, data={"value": "Grüße aus Köln", "ttl": 3600})
    api.get(key)
    api.put(key, data={"value": "Closed", "prevValue": "Open"}, fails=True)
    api.put(key, data={"value": "Closed"})
    api.delete(key)
    api.get(key, fails=True)


def test_queues_jobs_in_order(api):
    queue = f"/v2/keys/queues/{made_up('mail')}"
    jobs = [api.post(queue, data={"value": job})["node"] for job in ("welcome", "invoice", "reminder")]
    api.get(queue, sorted="true")
    api.delete(f"/v2/keys{jobs[0]['key']}")
    api.delete(queue, dir="true", fails=True)


def test_grants_roles(api):
    user, role = made_up("dev"), made_up("readers")
    api.post("/v3/auth/user/add", {"name": user, "password": secrets.token_urlsafe(12)})
    api.post("/v3/auth/role/add", {"name": role})
    for prefix, right in (("/config", "READ"), ("/scratch", "READWRITE")):
        api.post("/v3/auth/role/grant", {"name": role, "perm": {"permType": right, **under(prefix)}})
    api.post("/v3/auth/user/grant", {"user": user, "role": role})
    api.post("/v3/auth/user/get", {"name": user})
    api.post("/v3/auth/role/get", {"role": role})
    api.post("/v3/auth/role/add", {"name": role}, fails=True)


def test_logs_in(api):
    root = {"name": "root", "password": secrets.token_urlsafe(12)}
    api.post("/v3/auth/user/add", root)
    api.post("/v3/auth/user/grant", {"user": "root", "role": "root"})
    api.post("/v3/auth/enable", {})
    api.post("/v3/auth/authenticate", {**root, "password": "wrong"}, fails=True)
    api.headers["Authorization"] = api.post("/v3/auth/authenticate", root)["token"]
    api.post("/v3/auth/user/list", {})
    api.post("/v3/auth/disable", {})


def plus(amount):
    return apply(lambda number: str(int(number) + amount))


RANGE, LIFE, KEY = "POST /v3/kv/range", "POST /v3/lease/timetolive", "/v2/keys/{id}"
BUGS = [
    Bug("an overwrite does not raise the version", RANGE, "kvs[].version", swap("2", "1"), "overwrites"),
    Bug("the previous value is the new one", "POST /v3/kv/put", "prev_kv.value", to(b64("CHF"))),
    Bug("count is the page's size", RANGE, "count", if_sent("limit", swap("5", "3"))),
    Bug("a cut page does not say that there is more", RANGE, "more", drop),
    Bug("a descending sort ascends", RANGE, "kvs", if_sent("DESCEND", reverse), kind="order_changed"),
    Bug("a deleted key is not returned", "POST /v3/kv/deleterange", "prev_kvs", without_last),
    Bug("deleted is a number", "POST /v3/kv/deleterange", "deleted", apply(int)),
    Bug(
        "a failed swap reads the stale value",
        "POST /v3/kv/txn",
        "responses[].response_range.kvs[].value",
        to(b64("12")),
    ),
    Bug("a key's lease went through a double", RANGE, "kvs[].lease", apply(lambda id: str(int(float(id)))), "alive"),
    Bug("a renewed lease gets a minute", "POST /v3/lease/keepalive", "result.TTL", to("60")),
    Bug("the time to live is in milliseconds", LIFE, "TTL", apply(lambda left: f"{left}000"), "alive"),
    Bug("the leader has another lease", "POST /v3/election/leader", "kv.lease", plus(-2)),
    Bug("a compacted revision is a server error", RANGE, ":status", swap(400, 500)),
    Bug("an unknown lease has another code", "POST /v3/lease/revoke", "code", swap(5, 2)),
    Bug("a key expires an hour late", f"GET {KEY}", "node.expiration", later(hours=1)),
    Bug("text loses its accents", f"GET {KEY}", "node.value", sub("[üßö]", "?")),
    Bug("creating a key answers 200", f"PUT {KEY}", ":status", swap(201, 200)),
    Bug("a queue is newest first", "GET /v2/keys/queues/{id}", "node.nodes", reverse, kind="order_changed"),
    Bug("a write permission is read only", "POST /v3/auth/role/get", "perm[].permType", swap("READWRITE", DROP)),
    Bug("a user has another role", "POST /v3/auth/user/get", "roles", apply(lambda roles: [made_up("readers")])),
]
