"""Icinga 2's REST API, with planted bugs."""

import secrets
import subprocess
import time
from functools import partial

import client
from bugs import Bug, apply, drop, if_sent, mojibake, reverse, sub, swap, to, without_last
from client import Client, made_up, poll
from servers import libraries, tool

PASSWORD = secrets.token_hex(12)
OBJECTS, ACTIONS, PACKAGES = "/v1/objects", "/v1/actions", "/v1/config/packages"
HOSTS, SERVICES, GROUPS = f"{OBJECTS}/hosts", f"{OBJECTS}/services", f"{OBJECTS}/hostgroups"
AS_GET = {"X-HTTP-Method-Override": "GET"}
CONFIG = """
object Endpoint "master" {{ }}
object Zone "master" {{ endpoints = ["master"] }}
object ApiListener "api" {{ bind_host = "127.0.0.1"; bind_port = {port} }}
object ApiUser "root" {{ password = "{password}"; permissions = ["*"] }}
object ApiUser "viewer" {{ password = "{password}"; permissions = ["objects/query/Host"] }}
object CheckerComponent "checker" {{ }}
object CheckCommand "echo" {{ command = ["/bin/echo", "PING OK|rta=0.4ms;100;500"] }}
template Host "generic-host" {{ check_command = "echo"; enable_active_checks = false; max_check_attempts = 2 }}
template Service "generic-service" {{ check_command = "echo"; enable_active_checks = false; max_check_attempts = 3 }}
object HostGroup "linux" {{ assign where host.vars.os == "Linux" }}
apply Service "ssh" {{ import "generic-service"; assign where host.vars.os == "Linux" }}
"""


def serve(host, new):
    usr, (user, group) = tool("icinga").parent, (host.folder.owner(), host.folder.group())
    (certs := host.folder / "certs").mkdir()
    sign = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=master"]
    sign += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "master.key", "-out", "master.crt"]
    subprocess.run(sign, check=True, cwd=certs, capture_output=True)
    (certs / "ca.crt").symlink_to("master.crt")
    options = [f"-D{name}Dir={host.folder}" for name in ("Config", "Data", "Log", "Cache", "Spool", "InitRun")]
    options += ["-DNodeName=master", f"-DRunAsUser={user}", f"-DRunAsGroup={group}", "--no-stack-rlimit"]
    config = host.write("icinga2.conf", CONFIG.format(port=host.port, password=PASSWORD))
    program = next(usr.glob("lib/*/icinga2/sbin/icinga2"))
    host.start(program, "daemon", "--config", config, *options, **libraries("icinga"))


def connect(host, test, bugs):
    """Icinga only speaks TLS."""
    api = Client(f"https://{host.address}", test, bugs)
    api.session.auth, api.session.verify = ("root", PASSWORD), str(host.folder / "certs/ca.crt")
    api.headers["Accept"] = "application/json"
    return api


runner = partial(client.runner, connect=connect)


def machine(api, name=None, **attrs):
    api.put(f"{HOSTS}/{(name := name or made_up('web'))}", {"templates": ["generic-host"], "attrs": attrs})
    return name


def service(api, host=None, name="disk", **attrs):
    name = f"{host or machine(api)}!{name}"
    api.put(f"{SERVICES}/{name}", {"templates": ["generic-service"], "attrs": attrs})
    return name


def read(api, kind, name, *attrs):
    return api.get(f"{OBJECTS}/{kind}/{name}", attrs=attrs)["results"][0]["attrs"]


def find(api, kind, where, **fields):
    return api.post(f"{OBJECTS}/{kind}", {"filter": where} | fields, headers=AS_GET)["results"]


def act(api, action, name, fails=False, **fields):
    target = {"type": "Service", "service": name} if "!" in name else {"type": "Host", "host": name}
    return api.post(f"{ACTIONS}/{action}", target | fields, fails=fails).get("results")


def report(api, name, status, output="DISK - 12% free", **fields):
    act(api, "process-check-result", name, exit_status=status, plugin_output=output, **fields)


def pause(api, name, **fields):
    window = {"start_time": (now := int(time.time())), "end_time": now + 3600}
    return act(api, "schedule-downtime", name, author="ada", comment="Kernel update", **window | fields)[0]


def test_authenticates(api):
    assert api.get("/v1")["results"][0]["user"] == "root"
    api.session.auth = "root", "wrong"
    api.get("/v1", fails=True)
    api.session.auth = "viewer", PASSWORD
    api.get(HOSTS)
    api.put(f"{GROUPS}/mine", {"attrs": {}}, fails=True)


def test_reports_its_status(api):
    assert api.get("/v1/status/IcingaApplication")["results"]
    api.get("/v1/status/CIB")
    api.get("/v1/status/Nothing", fails=True)


def test_describes_types_and_templates(api):
    assert api.get("/v1/types/Comment")["results"][0]["plural_name"] == "Comments"
    assert api.get("/v1/templates/hosts", filter='match("generic*",tmpl.name)')["results"]
    api.get(f"{OBJECTS}/shoes", fails=True)


def test_creates_a_host(api):
    name = machine(api, address="192.0.2.10", display_name="Caisse n° 1", vars={"rack": "007", "ports": [80, 443]})
    assert read(api, "hosts", name)["address"] == "192.0.2.10"


def test_validates_a_host(api):
    api.put(f"{HOSTS}/{machine(api)}", {"templates": ["generic-host"]}, fails=True)
    api.put(f"{HOSTS}/bare", {"attrs": {"address": "192.0.2.1"}}, fails=True)
    api.put(f"{HOSTS}/odd", {"templates": ["generic-host"], "attrs": {"colour": "red"}}, fails=True)
    api.get(f"{HOSTS}/bare", fails=True)


def test_updates_a_host(api):
    name = machine(api, vars={"site": "Lyon", "tier": "gold"})
    api.post(path := f"{HOSTS}/{name}", {"attrs": {"vars.site": "Nice", "check_interval": 90}})
    assert read(api, "hosts", name, "vars", "check_interval", "original_attributes")["vars"]["site"] == "Nice"
    api.post(path, {"attrs": {"name": "other"}}, fails=None)


def test_deletes_a_host(api):
    disk = service(api, name := machine(api))
    api.delete(path := f"{HOSTS}/{name}", fails=True)
    api.delete(path, cascade=1)
    api.get(f"{SERVICES}/{disk}", fails=True)
    api.delete(path, fails=True)


def test_filters_hosts(api):
    for name, cores in (("db-1", 8), ("db-2", 16), ("db-3", 32)):
        machine(api, name, vars={"role": "database", "cores": cores})
    assert len(find(api, "hosts", 'match("db-*", host.name)', attrs=["name", "vars"])) == 3
    assert find(api, "hosts", 'host.vars.role == "database" && host.vars.cores >= 16', attrs=["name"])
    assert not find(api, "hosts", 'host.vars.role == "mainframe"')
    api.get(HOSTS, filter="host.name==", fails=True)


def test_updates_in_bulk(api):
    for name in ("till-1", "till-2", "till-3"):
        machine(api, name)
    wish = {"filter": "match(pattern, host.name)", "filter_vars": {"pattern": "till-*"}}
    api.post(HOSTS, wish | {"attrs": {"notes": "Replaced in May"}})
    api.post(HOSTS, wish | {"attrs": ["notes"]}, headers=AS_GET)
    assert api.delete(HOSTS, wish)["results"]


def test_groups_hosts(api):
    api.put(path := f"{GROUPS}/{(group := made_up('shops'))}", {"attrs": {"display_name": "Boutiques"}})
    name = machine(api, groups=[group], vars={"os": "Linux"})
    assert group in read(api, "hosts", name, "groups")["groups"]
    assert len(api.get(GROUPS)["results"]) == 2
    api.delete(f"{HOSTS}/{name}", cascade=1)
    api.delete(path, cascade=1)


def test_applies_services(api):
    name = machine(api, vars={"os": "Linux"})
    assert len(find(api, "services", f'host.name == "{name}"', attrs=["name", "templates", "host_name"])) == 1


def test_joins_a_service_with_its_host(api):
    name = service(api, machine(api, address="192.0.2.20"), retry_interval=30)
    assert api.get(f"{SERVICES}/{name}", joins=["host.name", "host.address"], meta="used_by")["results"]
    api.put(f"{SERVICES}/missing!disk", {"templates": ["generic-service"]}, fails=True)


def test_takes_a_passive_result(api):
    name, data = service(api), ["free=12.5%;20;10", "inodes=81234"]
    report(api, name, 1, "DISK WARNING - 12% free\n/var is the fullest", performance_data=data, check_source="agent")
    assert read(api, "services", name, "state", "last_check", "last_check_result")["state"] == 1
    act(api, "process-check-result", name, exit_status=0, fails=True)


def test_hardens_a_state(api):
    name = service(api)
    for status in (0, 2, 2, 2, 0):
        report(api, name, status)
        read(api, "services", name, "state", "state_type", "check_attempt", "last_hard_state")


def test_runs_a_check(api):
    act(api, "reschedule-check", name := machine(api), force=True)
    attrs = poll(lambda: read(api, "hosts", name, "state", "last_check_result"), lambda host: host["last_check_result"])
    assert attrs["state"] == 0


def test_acknowledges_a_problem(api):
    report(api, name := service(api), 0)
    act(api, "acknowledge-problem", name, author="ada", comment="Too soon", fails=True)
    report(api, name, 2)
    act(api, "acknowledge-problem", name, author="ada", comment="On it", sticky=True, expiry=int(time.time()) + 7200)
    assert read(api, "services", name, "acknowledgement", "acknowledgement_expiry", "handled")["acknowledgement"]
    act(api, "remove-acknowledgement", name)
    assert not read(api, "services", name, "acknowledgement")["acknowledgement"]


def test_comments(api):
    name = machine(api)
    first, _ = (act(api, "add-comment", name, author="Zoë", comment=text)[0] for text in ("Fan & PSU", "Ordered"))
    assert read(api, "comments", first["name"])["text"]
    api.post(f"{ACTIONS}/remove-comment", {"comment": first["name"]})
    assert len(find(api, "comments", f'host.name == "{name}"')) == 1
    act(api, "add-comment", name, author="ada", fails=True)


def test_schedules_a_downtime(api):
    downtime = pause(api, name := machine(api))["name"]
    assert read(api, "downtimes", downtime)["fixed"]
    assert read(api, "hosts", name, "downtime_depth")["downtime_depth"] == 1
    api.post(f"{ACTIONS}/remove-downtime", {"downtime": downtime})
    api.get(f"{OBJECTS}/downtimes/{downtime}", fails=True)


def test_pauses_all_services(api):
    name = machine(api)
    for each in ("disk", "load"):
        service(api, name, each)
    assert pause(api, name, all_services=True, fixed=False, duration=900)["service_downtimes"]
    assert len(find(api, "downtimes", f'host.name == "{name}"', attrs=["service_name", "duration", "parent"])) == 3
    pause(api, name, fixed=False, fails=True)


def test_follows_a_dependency(api):
    router, child = machine(api), machine(api)
    api.put(f"{OBJECTS}/dependencies/{child}!uplink", {"attrs": {"parent_host_name": router}})
    for _ in range(2):
        report(api, router, 1, "PING CRITICAL")
    report(api, child, 1, "PING CRITICAL")
    read(api, "hosts", child, "state", "last_reachable")
    assert read(api, "dependencies", f"{child}!uplink")["parent_host_name"]


def test_manages_a_contact(api):
    attrs = {"email": "Zoe.Leger@example.com", "pager": "+33100000000", "states": ["Warning", "Critical"]}
    api.put(path := f"{OBJECTS}/users/{made_up('zoe')}", {"attrs": attrs})
    api.post(path, {"attrs": {"enable_notifications": False}})
    api.get(path)
    api.delete(path)


def test_manages_a_command(api):
    attrs = {"command": ["/bin/echo", "-n", "OK"], "arguments": {"-w": {"value": "$warn$"}}, "timeout": 20}
    api.put(path := f"{OBJECTS}/checkcommands/{(command := made_up('check'))}", {"attrs": attrs})
    machine(api, check_command=command)
    api.get(path, meta="used_by")
    api.delete(path, fails=True)
    api.delete(f"{OBJECTS}/checkcommands/echo", fails=True)


def test_notifies(api):
    name = machine(api)
    act(api, "send-custom-notification", name, author="ada", comment="Drill", force=True)
    act(api, "delay-notification", name, timestamp=int(time.time()) + 600)
    act(api, "dance", name, fails=True)


def test_manages_a_config_package(api):
    api.post(path := f"{PACKAGES}/{(name := made_up('cmdb'))}")
    assert name in [package["name"] for package in api.get(PACKAGES)["results"]]
    api.post(f"{PACKAGES}/bad name", fails=True)
    api.delete(path)


HOST, SERVICE, ATTRS = f"{HOSTS}/{{id}}", f"{SERVICES}/{{id}}", "results[].attrs"
RESULT, ONE = f"{ATTRS}.last_check_result", f"GET {OBJECTS}/%s/{{id}}"
BUGS = [
    Bug("a wrong password answers 403", "GET /v1", ":status", swap(401, 403)),
    Bug(
        "flapping detection is off",
        "GET /v1/status/IcingaApplication",
        "results[].status.icingaapplication.app.enable_flapping",
        to(False),
    ),
    Bug("a variable of digits becomes a number", f"GET {HOST}", f"{ATTRS}.vars.rack", apply(int), "creates_a_host"),
    Bug(
        "a duplicate's error names no host",
        f"PUT {HOST}",
        "results[].errors[]",
        sub(r"'web-\w+' already", "'' already"),
        "validates_a_host",
    ),
    Bug("setting one variable drops the others", f"GET {HOST}", f"{ATTRS}.vars.tier", drop, "updates_a_host"),
    Bug(
        "a filter's lower bound is left out",
        f"POST {HOSTS}",
        "results",
        if_sent(">= 16", apply(lambda rows: rows[1:])),
        "filters_hosts",
    ),
    Bug("a bulk delete reports one host too few", f"DELETE {HOSTS}", "results", without_last),
    Bug(
        "a host is not in its assigned group",
        f"GET {HOST}",
        f"{ATTRS}.groups",
        apply(lambda groups: [group for group in groups if group != "linux"]),
        "groups_hosts",
    ),
    Bug(
        "a service's templates are in the opposite order",
        f"POST {SERVICES}",
        f"{ATTRS}.templates",
        reverse,
        kind="order_changed",
    ),
    Bug("a joined host has no address", f"GET {SERVICE}", "results[].joins.host.address", to(""), "joins_a_service"),
    Bug(
        "a plugin's output keeps only its first line",
        f"GET {SERVICE}",
        f"{RESULT}.output",
        sub(r"\n.*", ""),
        "takes_a_passive",
    ),
    Bug(
        "the last check is in milliseconds",
        f"GET {SERVICE}",
        f"{ATTRS}.last_check",
        apply(lambda time: round(time * 1000)),
        "takes_a_passive",
    ),
    Bug(
        "a second attempt counts as the first",
        f"GET {SERVICE}",
        f"{ATTRS}.check_attempt",
        swap(2, 1),
        "hardens_a_state",
    ),
    Bug(
        "performance data loses its thresholds",
        f"GET {HOST}",
        f"{RESULT}.performance_data[]",
        sub(";.*", ""),
        "runs_a_check",
    ),
    Bug("an acknowledgement is not sticky", f"GET {SERVICE}", f"{ATTRS}.acknowledgement", swap(2, 1), "acknowledges"),
    Bug("a comment's author is garbled", ONE % "comments", f"{ATTRS}.author", mojibake),
    Bug("a downtime ends an hour late", ONE % "downtimes", f"{ATTRS}.end_time", apply(lambda time: time + 3600)),
    Bug("a service's downtime has no parent", f"POST {OBJECTS}/downtimes", f"{ATTRS}.parent", to("")),
    Bug(
        "a dependency's parent is its child",
        ONE % "dependencies",
        f"{ATTRS}.parent_host_name",
        lambda name, answer: answer.body["results"][0]["attrs"]["child_host_name"],
    ),
    Bug("a contact's address is in lower case", ONE % "users", f"{ATTRS}.email", apply(str.lower)),
    Bug("a package without stages has null", f"GET {PACKAGES}", "results[].stages", swap([], None)),
]
