"""The REST API of Nautobot, an inventory of networks, with planted bugs."""

import html
import secrets
import subprocess
from urllib.parse import urlsplit

from bugs import Bug, apply, drop, if_sent, later, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import free_port, libraries, tool

PASSWORD = secrets.token_hex(12)
TOKEN = secrets.token_hex(20)
CONFIG = """from nautobot.core.settings import *
ALLOWED_HOSTS = ["127.0.0.1"]
INSTALLATION_METRICS_ENABLED = False
"""
# One process sets up, and then serves, because Nautobot is slow to load.
SITE = """import os, nautobot
nautobot.setup()
from django.db import connections
from nautobot.core.wsgi import application
from nautobot.users.models import Token, User
admin = User.objects.create_superuser("admin", "admin@example.com", os.environ["PASSWORD"])
Token.objects.create(user=admin, key=os.environ["TOKEN"])
connections.close_all()
"""


def serve(host, new):
    programs, postgres, database, redis = tool("nautobot"), tool("postgresql"), host.postgres(), free_port()
    host.start(tool("redis") / "redis-server", "--bind", "127.0.0.1", "--port", redis, port=redis, **libraries("redis"))
    settings = {"CONFIG": host.write("nautobot_config.py", CONFIG), "ROOT": host.folder}
    settings |= {"DB_HOST": "127.0.0.1", "DB_PORT": urlsplit(database).port, "DB_USER": "app", "DB_NAME": "postgres"}
    settings |= {"REDIS_HOST": "127.0.0.1", "REDIS_PORT": redis, "SECRET_KEY": secrets.token_hex(32)}
    env = {f"NAUTOBOT_{name}": str(value) for name, value in settings.items()}
    # The migrations take minutes, so their result is kept with the programs.
    if (migrated := programs.parent / "migrated.sql").exists():
        load = [postgres / "psql", "--quiet", "--set=ON_ERROR_STOP=1", "--file", migrated, database]
        subprocess.run(load, check=True, stdout=subprocess.DEVNULL)
    else:
        done = subprocess.run([programs / "nautobot-server", "migrate"], env=env, capture_output=True, text=True)
        assert not done.returncode, done.stderr[-3000:]
        migrated.write_bytes(subprocess.check_output([postgres / "pg_dump", database]))
    host.write("inventory.py", SITE)
    command = [programs / "gunicorn", "--preload", "--timeout=120", "--bind", host.address, "inventory"]
    host.start(*command, PASSWORD=PASSWORD, TOKEN=TOKEN, **env)
    host.start(programs / "nautobot-server", "celery", "worker", "--pool=solo", "--without-mingle", **env)


DEVICES, LOCATIONS, INTERFACES = "/api/dcim/devices/", "/api/dcim/locations/", "/api/dcim/interfaces/"
PREFIXES, TENANTS = "/api/ipam/prefixes/", "/api/tenancy/tenants/"


def log_in(api, token=None):
    api.headers["Authorization"] = f"Token {token or TOKEN}"


def create(api, path, /, **fields):
    """Returns the id of what it made."""
    return api.post(f"/api/{path}/", fields)["id"]


def site(api, **fields):
    log_in(api)
    holds = ["dcim.device", "dcim.rack", "ipam.vlan", "circuits.circuittermination"]
    kind = create(api, "dcim/location-types", name=made_up("Site"), nestable=True, content_types=holds)
    return api.post(LOCATIONS, {"name": made_up("Nice"), "location_type": kind, "status": "Active"} | fields)


def switch(api):
    """Returns the fields that a new switch needs, but for its name."""
    place, maker = site(api)["id"], create(api, "dcim/manufacturers", name=made_up("Acme"))
    model = create(api, "dcim/device-types", manufacturer=maker, model="SW-48", u_height=2)
    role = create(api, "extras/roles", name=made_up("leaf"), content_types=["dcim.device"])
    return {"location": place, "device_type": model, "role": role, "status": "Active"}


def device(api, kind=None, **fields):
    return create(api, "dcim/devices", **(kind or switch(api)) | {"name": made_up("sw")} | fields)


def interface(api, owner, name="eth0", **fields):
    return create(api, "dcim/interfaces", device=owner, name=name, type="1000base-t", status="Active", **fields)


def prefix(api, network="192.0.2.0/24", **fields):
    """Returns a new namespace, and a prefix in it."""
    log_in(api)
    space = create(api, "ipam/namespaces", name=made_up("campus"))
    return space, create(api, "ipam/prefixes", prefix=network, namespace=space, status="Active", **fields)


def user(api):
    """Returns the id of a new user, and a token of theirs. The administrator stays logged in."""
    log_in(api)
    number = create(api, "users/users", username=(name := made_up("zoe")), password=PASSWORD, first_name="Zoë")
    grant = {"object_types": ["users.token"], "actions": ["add", "view"], "users": [number]}
    create(api, "users/permissions", name=made_up("tokens"), **grant)
    api.session.auth = name, PASSWORD
    token = api.post("/api/users/tokens/", {"description": "Scripts", "expires": "2035-06-30T22:00:00Z"})["key"]
    api.session.auth = None
    return number, token


def test_authenticates(api):
    api.get(DEVICES, fails=True)
    log_in(api, "0" * 40)
    api.get(DEVICES, fails=True)
    log_in(api)
    assert api.get("/api/status/")["nautobot-version"]
    api.get(DEVICES, headers={"Accept": "application/json; version=1.0"}, fails=True)


def test_manages_a_location(api):
    place = site(api, physical_address="4 rue Émile Zola\n06000 Nice", latitude="43.703134", time_zone="Europe/Paris")
    api.patch(path := f"{LOCATIONS}{place['id']}/", {"asn": 4200000001})
    assert api.get(path)["name"] == place["name"]
    api.delete(path)
    api.get(path, fails=True)


def test_nests_locations(api):
    campus = site(api)
    for name in ("Hall B", "Hall A"):
        hall = {"name": name, "location_type": campus["location_type"]["id"], "parent": campus["id"]}
        api.post(LOCATIONS, hall | {"status": "Planned"})
    api.post(LOCATIONS, hall | {"status": "Planned"}, fails=True)
    assert api.get(LOCATIONS, parent=campus["id"])["count"] == 2


def test_manages_a_device(api):
    path = f"{DEVICES}{device(api, kind := switch(api), serial='00412-a', asset_tag=made_up('tag'))}/"
    api.patch(path, {"status": "Offline", "comments": "Fan **noisy** since May"})
    assert api.get(path, depth=1)["status"]["name"] == "Offline"
    api.delete(f"/api/dcim/device-types/{kind['device_type']}/", fails=True)
    api.delete(path)


def test_refuses_a_bad_device(api):
    kind = switch(api)
    api.post(DEVICES, {"name": "sw1"}, fails=True)
    api.post(DEVICES, kind | {"status": "Asleep"}, fails=True)
    api.get(DEVICES, colour="red", fails=True)


def test_pages_devices(api):
    kind = switch(api)
    api.post(DEVICES, [kind | {"name": f"leaf{number}"} for number in (1, 2, 10, 3, 11)])
    for offset in (0, 2, 4):
        assert api.get(DEVICES, location=kind["location"], limit=2, offset=offset)["results"]


def test_searches_tenants(api):
    log_in(api)
    group = create(api, "tenancy/tenant-groups", name=made_up("Customers"))
    for name in ("Bakery", "Bank", "Garage"):
        create(api, "tenancy/tenants", name=made_up(name), tenant_group=group)
    assert api.get(TENANTS, tenant_group=group, name__isw="ba", sort="-name")["results"]
    assert api.get(TENANTS, tenant_group=group, q="garage")["count"] == 1


def test_edits_in_bulk(api):
    log_in(api)
    tenants = [{"id": one["id"]} for one in api.post(TENANTS, [{"name": made_up("Shop")} for _ in range(3)])]
    assert len(api.patch(TENANTS, [one | {"description": "Moved to Lyon"} for one in tenants])) == 3
    api.post(TENANTS, [{"name": made_up("Shop")}, {"name": ""}], fails=True)
    api.delete(TENANTS, tenants)


def test_fills_a_rack(api):
    kind = switch(api)
    rack = create(api, "dcim/racks", name="R1", location=kind["location"], status="Active", u_height=6)
    device(api, kind, rack=rack, position=3, face="front")
    api.post(DEVICES, kind | {"name": "late", "rack": rack, "position": 4, "face": "front"}, fails=True)
    assert api.get(f"/api/dcim/racks/{rack}/elevation/")["count"] == 6


def test_copies_interface_templates(api):
    kind = switch(api)
    ports = [{"device_type": kind["device_type"], "name": f"Gi0/{n}", "type": "1000base-t"} for n in (1, 10, 2)]
    api.post("/api/dcim/interface-templates/", ports)
    assert api.get(INTERFACES, device_id=device(api, kind))["count"] == 3


def test_lays_a_cable(api):
    kind = switch(api)
    near, far = (interface(api, device(api, kind)) for _ in range(2))
    ends = {"termination_a_type": "dcim.interface", "termination_a_id": near, "status": "Connected"}
    ends |= {"termination_b_type": "dcim.interface", "termination_b_id": far}
    cable = create(api, "dcim/cables", length=3, length_unit="m", **ends)
    api.post("/api/dcim/cables/", ends, fails=True)
    assert api.get(f"{INTERFACES}{near}/")["connected_endpoint"]
    assert api.get(f"{INTERFACES}{near}/trace/")
    api.delete(f"/api/dcim/cables/{cable}/")


def test_trunks_vlans(api):
    owner = device(api)
    vlans = [create(api, "ipam/vlans", vid=vid, name=made_up("vlan"), status="Active") for vid in (10, 20, 30)]
    api.post("/api/ipam/vlans/", {"vid": 5000, "name": "big", "status": "Active"}, fails=True)
    port = interface(api, owner, mode="tagged", tagged_vlans=vlans, mac_address="00:00:5e:00:53:af", mtu=9000)
    assert api.get(f"{INTERFACES}{port}/")["tagged_vlans"]


def test_splits_a_prefix(api):
    space, block = prefix(api, type="container")
    path = f"{PREFIXES}{block}/available-prefixes/"
    api.post(path, {"prefix_length": 26, "status": "Active"})
    assert api.get(path)
    assert api.get(PREFIXES, namespace=space, within="192.0.2.0/24")["count"] == 1


def test_hands_out_addresses(api):
    space, block = prefix(api, "2001:db8::/64")
    path = f"{PREFIXES}{block}/available-ips/"
    assert len(api.post(path, [{"status": "Active", "dns_name": f"web{n}.example.com"} for n in (1, 2)])) == 2
    assert api.get(path, limit=3)
    outside = {"address": "198.51.100.7/24", "namespace": space, "status": "Active"}
    api.post("/api/ipam/ip-addresses/", outside, fails=True)


def test_sets_a_primary_address(api):
    port = interface(api, owner := device(api))
    address = create(api, "ipam/ip-addresses", address="192.0.2.10/24", namespace=prefix(api)[0], status="Active")
    api.patch(path := f"{DEVICES}{owner}/", {"primary_ip4": address}, fails=True)
    create(api, "ipam/ip-address-to-interface", ip_address=address, interface=port)
    assert api.patch(path, {"primary_ip4": address})["primary_ip4"]


def test_orders_a_circuit(api):
    place, provider = site(api)["id"], create(api, "circuits/providers", name=made_up("Telco"))
    line = {"provider": provider, "circuit_type": create(api, "circuits/circuit-types", name=made_up("Fibre"))}
    line |= {"cid": made_up("FR"), "status": "Planned", "install_date": "2035-03-01", "commit_rate": 1000000}
    circuit = create(api, "circuits/circuits", **line)
    create(api, "circuits/circuit-terminations", circuit=circuit, term_side="A", location=place)
    assert api.get(f"/api/circuits/circuits/{circuit}/")["circuit_termination_a"]


def test_adds_a_custom_field(api):
    log_in(api)
    wish = {"key": (key := made_up("sla").replace("-", "_")), "label": "SLA", "type": "integer"}
    field = create(api, "extras/custom-fields", content_types=["tenancy.tenant"], validation_maximum=72, **wish)
    api.post(TENANTS, {"name": made_up("Shop"), "custom_fields": {key: 100}}, fails=True)
    tenant = create(api, "tenancy/tenants", name=made_up("Shop"), custom_fields={key: 4})
    assert api.get(f"{TENANTS}{tenant}/")["custom_fields"][key]
    api.delete(f"/api/extras/custom-fields/{field}/")


def test_merges_config_contexts(api):
    owner = device(api, kind := switch(api), local_config_context_data={"syslog": {"level": "debug"}})
    data = {"ntp": ["192.0.2.1", "192.0.2.2"], "syslog": {"level": "info", "port": 514}}
    create(api, "extras/config-contexts", name=made_up("base"), data=data, locations=[kind["location"]])
    assert api.get(f"{DEVICES}{owner}/", include="config_context")["config_context"]["ntp"]


def test_logs_changes(api):
    log_in(api)
    path = f"{TENANTS}{(tenant := create(api, 'tenancy/tenants', name=made_up('Shop')))}/"
    api.patch(path, {"description": "Pays late"})
    api.post(f"{path}notes/", {"note": "Call Zoë <before> noon"})
    assert api.get(f"{path}notes/")["count"] == 1
    assert api.get("/api/extras/object-changes/", changed_object_id=tenant)["count"] == 2


def test_limits_a_user(api):
    number, token = user(api)
    own, other = (create(api, "tenancy/tenants", name=made_up("Shop")) for _ in range(2))
    grant = {"object_types": ["tenancy.tenant"], "actions": ["view"], "users": [number], "constraints": {"id": own}}
    create(api, "users/permissions", name=made_up("readers"), **grant)
    log_in(api, token)
    assert api.get(TENANTS)["count"] == 1
    api.get(f"{TENANTS}{other}/", fails=True)
    api.patch(f"{TENANTS}{own}/", {"description": "Mine"}, fails=True)
    assert api.get("/api/users/tokens/")["count"] == 1


def test_queries_with_graphql(api):
    interface(api, owner := device(api), enabled=False)
    query = "query ($id: ID) { device(id: $id) { id name location { name } interfaces { name enabled mtu } } }"
    assert api.post("/api/graphql/", {"query": query, "variables": {"id": owner}})["data"]["device"]["interfaces"]
    api.post("/api/graphql/", {"query": "{ devices { colour } }"}, fails=True)


def test_imports_with_a_job(api):
    log_in(api)
    (job,) = api.get("/api/extras/jobs/", name="Import Objects")["results"]
    (kind,) = api.get("/api/extras/content-types/", app_label="dcim", model="manufacturer")["results"]
    data = {"content_type": kind["id"], "csv_data": f"name,description\n{(name := made_up('Acme'))},Optics\n"}
    result = api.post(f"/api/extras/jobs/{job['id']}/run/", {"data": data})["job_result"]["id"]
    path = f"/api/extras/job-results/{result}/"
    poll(lambda: api.get(path), lambda found: found["status"]["value"] == "SUCCESS", every=0.5)
    assert api.get(f"{path}logs/")
    assert api.get("/api/dcim/manufacturers/", name=name)["count"] == 1


def own_end(end, answer):
    return end and end | {"id": answer.body["id"], "url": answer.body["url"]}


def unmerged(syslog, answer):
    return answer.body["local_config_context_data"]["syslog"]


def by_name(rows):
    return sorted(rows, key=lambda row: row["name"])


LOCATION, DEVICE, INTERFACE = (f"{path}{{id}}/" for path in (LOCATIONS, DEVICES, INTERFACES))
BUGS = [
    Bug("a missing or bad token answers 401", f"GET {DEVICES}", ":status", swap(403, 401), "authenticates"),
    Bug("a latitude keeps four decimals", f"GET {LOCATION}", "latitude", sub(r"\d\d$", "00")),
    Bug("a large AS number overflows", f"GET {LOCATION}", "asn", swap(4200000001, 4200000001 - 2**32)),
    Bug("a location's label leaves out its parent", f"GET {LOCATIONS}", "results[].display", sub(".* → ", "")),
    Bug("a serial number loses its zeros", f"GET {DEVICE}", "serial", sub("^0+", ""), "manages_a_device"),
    Bug("an error does not list the missing role", f"POST {DEVICES}", "role", if_sent('"sw1"', drop), "bad_device"),
    Bug("the link to the next page forgets the filter", f"GET {DEVICES}", "next", sub("&location=[^&]+", "")),
    Bug("a descending sort runs upwards", f"GET {TENANTS}", "results", reverse, "searches", kind="order_changed"),
    Bug(
        "a bulk edit leaves the time of the last change as it was",
        f"PATCH {TENANTS}",
        "[].last_updated",
        lambda time, answer: next(one["created"] for one in answer.body if one["last_updated"] == time),
    ),
    Bug(
        "a tall device fills only its lowest unit",
        "GET /api/dcim/racks/{id}/elevation/",
        "results[]",
        apply(lambda unit: unit | {"occupied": False} if unit["id"] == 4 else unit),
        also=("GET /api/dcim/racks/{id}/elevation/ results[].occupied",),
    ),
    Bug("interfaces sort as text", f"GET {INTERFACES}", "results", apply(by_name), kind="order_changed"),
    Bug(
        "an interface is connected to itself",
        f"GET {INTERFACE}",
        "connected_endpoint",
        own_end,
        "lays_a_cable",
        also=(f"GET {INTERFACE} connected_endpoint.id", f"GET {INTERFACE} connected_endpoint.url"),
    ),
    Bug("a trunk loses a VLAN", f"GET {INTERFACE}", "tagged_vlans", without_last, "trunks_vlans"),
    Bug(
        "a free block is offered too small", f"GET {PREFIXES}{{id}}/available-prefixes/", "[].prefix", sub("/25", "/26")
    ),
    Bug(
        "a free IPv6 address is spelled out",
        f"GET {PREFIXES}{{id}}/available-ips/",
        "[].address",
        sub("::", ":0:0:0:0:0:"),
    ),
    Bug("a circuit is installed a day early", "GET /api/circuits/circuits/{id}/", "install_date", to("2035-02-28")),
    Bug(
        "a local context replaces a nested one, and is not merged",
        f"GET {DEVICE}",
        "config_context.syslog",
        unmerged,
        "config_contexts",
        also=(f"GET {DEVICE} config_context.syslog.port",),
    ),
    Bug("a note is escaped as HTML", f"GET {TENANTS}{{id}}/notes/", "results[].note", apply(html.escape)),
    Bug("a change's time is local", "GET /api/extras/object-changes/", "results[].time", later(hours=1)),
    Bug(
        "a job logs its news as warnings",
        "GET /api/extras/job-results/{id}/logs/",
        "[].log_level",
        swap("info", "warning"),
    ),
    Bug("GraphQL gives 0 for an unset MTU", "POST /api/graphql/", "data.device.interfaces[].mtu", swap(None, 0)),
]
