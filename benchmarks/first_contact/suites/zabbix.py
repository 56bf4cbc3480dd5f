"""Zabbix's JSON-RPC API: on MariaDB, then on PostgreSQL."""

import gzip
import json
import secrets
import socket
import struct
import subprocess
import time
from contextlib import suppress
from urllib.parse import urlsplit

import client
from client import made_up, poll
from servers import libraries, tool

PASSWORD = secrets.token_hex(12)
API = "/api_jsonrpc.php"
EXTENSIONS = "bcmath ctype iconv mbstring mysqlnd mysqli pgsql dom xml xmlreader xmlwriter"
FLOAT, UNSIGNED, TEXT = 0, 3, 4
FRONTEND = """<?php
$DB = ['TYPE' => '{kind}', 'SERVER' => '127.0.0.1', 'PORT' => '{port}', 'DATABASE' => '{name}', 'USER' => 'app',
    'PASSWORD' => '', 'ENCRYPTION' => false, 'DOUBLE_IEEE754' => true];
$ZBX_SERVER = '127.0.0.1';
$ZBX_SERVER_PORT = '{trapper}';
"""
# The server polls nothing and sends nothing: it only takes the values that tests push.
SERVER = """DBHost=127.0.0.1
DBPort={port}
DBName={name}
DBUser=app
ListenIP=127.0.0.1
ListenPort={trapper}
AllowRoot=1
AllowUnsupportedDBVersions=1
LogType=console
PidFile={folder}/server.pid
SocketDir={folder}
CacheUpdateFrequency=1
HousekeepingFrequency=0
StartPollers=0
StartPollersUnreachable=0
StartPingers=0
StartDiscoverers=0
StartHTTPPollers=0
StartProxyPollers=0
StartODBCPollers=0
"""
UNMONITORED = b"UPDATE hosts SET status = 1 WHERE host = 'Zabbix server';"


def low_port():
    """Zabbix takes no port above 32767, and the system offers none below."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := 20000 + secrets.randbelow(10000))):
            return port


def serve(host, new):
    usr, env = tool("zabbix").parent, libraries("zabbix")
    if new:
        url = host.postgres()
        build, flavour, kind, name, port = usr, "pgsql", "POSTGRESQL", "postgres", urlsplit(url).port
        load = [tool("postgresql") / "psql", "--quiet", "--set=ON_ERROR_STOP=1", url]
    else:
        options = ["--character-set-server=utf8mb4", "--collation-server=utf8mb4_bin"]
        port = host.mariadb("zabbix", "zabbix", *options, "--innodb-flush-log-at-trx-commit=0")
        build, flavour, kind, name = tool("zabbix-mariadb").parent, "mysql", "MYSQL", "zabbix"
        load = [
            usr / "bin/mariadb",
            "--no-defaults",
            "--default-character-set=utf8mb4",
            "-h127.0.0.1",
            f"-P{port}",
            name,
        ]
    scripts = [build / f"share/zabbix-server-{flavour}/{part}.sql.gz" for part in ("schema", "images", "data")]
    script = b"".join(gzip.decompress(file.read_bytes()) for file in scripts) + UNMONITORED
    subprocess.run(load, input=script, check=True, env=env, stdout=subprocess.DEVNULL)
    host.trapper = low_port()
    settings = {"kind": kind, "port": port, "name": name, "trapper": host.trapper, "folder": host.folder}
    server = [build / "sbin/zabbix_server", "--foreground", "-c", host.write("server.conf", SERVER.format(**settings))]
    host.start(*server, port=host.trapper, **libraries("zabbix" if new else "zabbix-mariadb"))
    # Debian's frontend looks for its settings in /etc, so one class is loaded from a copy that looks here.
    site, config = usr / "share/zabbix", host.write("zabbix.conf.php", FRONTEND.format(**settings))
    loader = (site / "include/classes/core/CConfigFile.php").read_text()
    loader = host.write("loader.php", loader.replace("/etc/zabbix/zabbix.conf.php", str(config)))
    php = [usr / "bin/php8.2", "-n", "-d", f"extension_dir={next(usr.glob('lib/php/2*'))}", "-d", "display_errors=0"]
    php += [f"-dextension={name}" for name in EXTENSIONS.split()] + [f"-dauto_prepend_file={loader}"]
    host.start(*php, "-dzend_extension=opcache", "-S", host.address, "-t", site, **env)


def runner(host, bugs):
    def connect(host, test, bugs):
        api = client.Client(host.url, test, bugs)
        api.trapper, api.auth = host.trapper, None
        return api

    return client.runner(host, bugs, connect)


def call(api, method, params=None, /, refused=False, **fields):
    """JSON-RPC answers 200 to what it refuses."""
    request = {"jsonrpc": "2.0", "method": method, "params": fields if params is None else params, "id": 1}
    answer = api.post(API, request | ({"auth": api.auth} if api.auth else {}))
    assert refused in (None, "error" in answer), (method, answer)
    return answer.get("result")


def log_in(api, username="Admin", password="zabbix", **options):
    api.auth = None
    api.auth = call(api, "user.login", username=username, password=password, **options)


def create(api, kind, /, **fields):
    """Returns the id of what it made."""
    ((number,),) = call(api, f"{kind}.create", fields).values()
    return number


def group(api):
    return create(api, "hostgroup", name=made_up("Shops"))


def add_host(api, groupid=None, **fields):
    """Returns the host's id and its technical name."""
    fields = {"host": made_up("web"), "groups": [{"groupid": groupid or group(api)}]} | fields
    return create(api, "host", **fields), fields["host"]


def item(api, hostid, key="queue.length", value_type=UNSIGNED, **fields):
    return create(
        api, "item", **{"hostid": hostid, "name": key, "key_": key, "type": 2, "value_type": value_type} | fields
    )


def trigger(api, name, limit=100, **fields):
    usual = {"description": "Queue is long", "expression": f"last(/{name}/queue.length)>{limit}", "priority": 4}
    return create(api, "trigger", **usual | fields)


def hire(api, roleid="1", rights=(), **fields):
    """Returns the user's id and name."""
    team = create(api, "usergroup", name=made_up("On call"), rights=list(rights))
    fields = {
        "username": made_up("zoe"),
        "passwd": PASSWORD,
        "roleid": roleid,
        "usrgrps": [{"usrgrpid": team}],
    } | fields
    return create(api, "user", **fields), fields["username"]


def push(api, name, key, *values):
    """Sends values as zabbix_sender does, until the server knows their item."""
    data = json.dumps(
        {"request": "sender data", "data": [{"host": name, "key": key, "value": str(one)} for one in values]}
    )

    def send():
        with socket.create_connection(("127.0.0.1", api.trapper)) as line:
            line.sendall(b"ZBXD\1" + struct.pack("<Q", len(data)) + data.encode())
            return line.makefile("rb").read()

    poll(send, lambda reply: b"failed: 0" in reply)


def history(api, itemid, kind, count):
    wish = {"itemids": itemid, "history": kind, "sortfield": "clock"}
    return poll(lambda: call(api, "history.get", wish), lambda rows: len(rows) == count, every=1)


def problem(api):
    """Raises a problem, and returns its host's id and name, and the problem."""
    hostid, name = add_host(api)
    item(api, hostid)
    trigger(api, name, manual_close=1, opdata="{ITEM.LASTVALUE1} waiting", tags=[{"tag": "team", "value": "shop"}])
    time.sleep(2)  # The server reads its configuration once a second.
    push(api, name, "queue.length", 250)
    (found,) = poll(lambda: call(api, "problem.get", hostids=hostid, selectTags="extend"), bool, every=1)
    return hostid, name, found


def test_logs_in(api):
    assert call(api, "apiinfo.version").startswith("6.0")
    call(api, "host.get", refused=True)
    log_in(api, "nobody", refused=True)
    log_in(api)
    session, api.auth = api.auth, None
    assert call(api, "user.checkAuthentication", sessionid=session)["username"] == "Admin"
    api.auth = session
    call(api, "user.logout")
    call(api, "host.get", refused=True)


def test_refuses_bad_requests(api):
    log_in(api)
    call(api, "host.explode", refused=True)
    call(api, "host.update", hostid="999999", status=1, refused=True)
    assert "error" in api.post(API, data="{", headers={"Content-Type": "application/json"})
    api.post(API, data={"method": "host.get"}, fails=True)


def test_manages_a_group(api):
    log_in(api)
    groupid = create(api, "hostgroup", name=(name := made_up("Shops")))
    call(api, "hostgroup.create", name=name, refused=True)
    call(api, "hostgroup.update", groupid=groupid, name=f"{name}/Île-de-France")
    assert call(api, "hostgroup.get", groupids=groupid)
    call(api, "hostgroup.delete", [groupid])
    assert not call(api, "hostgroup.get", groupids=groupid)


def test_manages_a_host(api):
    log_in(api)
    hostid, _ = add_host(api, name=made_up("Caisse n°1"), description="Front till\nSecond floor")
    assert call(api, "host.get", hostids=hostid, selectGroups="extend")
    call(api, "host.update", hostid=hostid, status=1, description="Retired 🪦")
    assert call(api, "host.get", hostids=hostid, output=["host", "status", "description"])[0]["status"] == "1"
    call(api, "host.delete", [hostid])
    call(api, "host.delete", [hostid], refused=True)


def test_validates_a_host(api):
    log_in(api)
    _, name = add_host(api, groupid := group(api))
    for bad in (name, "web/01", "w" * 129):
        call(api, "host.create", host=bad, groups=[{"groupid": groupid}], refused=True)
    call(api, "host.create", host=made_up("web"), refused=True)
    call(api, "hostgroup.delete", [groupid], refused=True)


def test_lists_hosts(api):
    log_in(api)
    groupid = group(api)
    for name in ("web-02", "Web-10", "db_main", "DB replica", "Édimbourg", "edge 1"):
        add_host(api, groupid, name=name)
    assert call(api, "host.get", groupids=groupid, countOutput=True) == "6"
    call(api, "host.get", groupids=groupid, output=["name"], sortfield="name")
    call(api, "host.get", groupids=groupid, output=["name"], sortfield="name", sortorder="DESC", limit=2)


def test_searches_hosts(api):
    log_in(api)
    groupid = group(api)
    for name in ("Paris till", "PARIS office", "Orléans till", "Zürich 100%"):
        add_host(api, groupid, name=name)
    wish = {"groupids": groupid, "output": ["name"], "sortfield": "hostid"}
    for text in ("paris", "ORLÉANS", "zurich", "%"):
        call(api, "host.get", wish | {"search": {"name": text}})
    assert call(api, "host.get", wish | {"search": {"name": "*till"}, "searchWildcardsEnabled": True})
    call(api, "host.get", wish | {"filter": {"name": "paris till"}})


def test_tags_hosts(api):
    log_in(api)
    groupid = group(api)
    for stage in ("prod", "staging"):
        hostid, _ = add_host(api, groupid, tags=[{"tag": "env", "value": stage}, {"tag": "Team", "value": "shop"}])
    call(api, "host.update", hostid=hostid, tags=[{"tag": "env", "value": "preprod"}, {"tag": "backup"}])
    for operator in (0, 1):
        wanted = [{"tag": "env", "value": "prod", "operator": operator}]
        assert call(api, "host.get", groupids=groupid, tags=wanted, output=["host"], selectTags="extend")


def test_keeps_an_inventory(api):
    log_in(api)
    hostid, _ = add_host(api, inventory_mode=0, inventory={"os": "Debian 12", "location_lat": "48.8566"})
    call(api, "host.update", hostid=hostid, inventory={"contact": "Zoë Léger <zoe@example.com>"})
    assert call(api, "host.get", hostids=hostid, output=["inventory_mode"], selectInventory="extend")
    call(api, "host.update", hostid=hostid, inventory={"colour": "red"}, refused=True)


def test_manages_interfaces(api):
    log_in(api)
    agent = {"type": 1, "main": 1, "useip": 0, "ip": "", "dns": "till.example.com", "port": "10050"}
    hostid, _ = add_host(api, status=1, interfaces=[agent])
    call(api, "hostinterface.create", agent | {"hostid": hostid}, refused=True)
    create(api, "hostinterface", **agent | {"hostid": hostid, "main": 0, "port": "10060"})
    assert len(call(api, "hostinterface.get", hostids=hostid)) == 2


def test_sets_macros(api):
    log_in(api)
    hostid, _ = add_host(api)
    first = create(api, "usermacro", hostid=hostid, macro="{$QUEUE_MAX}", value="100")
    create(api, "usermacro", hostid=hostid, macro='{$QUEUE.WARN:"mail"}', value="20")
    create(api, "usermacro", hostid=hostid, macro="{$DB_PASSWORD}", value=PASSWORD, type=1)
    call(api, "usermacro.create", hostid=hostid, macro="QUEUE", value="1", refused=True)
    call(api, "usermacro.update", hostmacroid=first, value="150")
    assert len(call(api, "usermacro.get", hostids=hostid)) == 3


def test_manages_items(api):
    log_in(api)
    hostid, _ = add_host(api)
    first = item(api, hostid, units="!jobs", history="7d", tags=[{"tag": "component", "value": "queue"}])
    item(api, hostid, "disk.free[/var]", FLOAT, units="%")
    call(api, "item.create", hostid=hostid, name="Again", key_="queue.length", type=2, value_type=3, refused=True)
    call(api, "item.update", itemid=first, name="Jobs waiting")
    assert call(api, "item.get", itemids=first, selectTags="extend")
    assert len(call(api, "item.get", hostids=hostid, output=["name", "key_"])) == 2
    call(api, "item.delete", [first])


def test_stores_numbers(api):
    log_in(api)
    hostid, name = add_host(api)
    load, sent = item(api, hostid, "load", FLOAT), item(api, hostid, "bytes.sent")
    push(api, name, "load", 0.1, 12, 1234.56789, 0.00002, 3e15)
    push(api, name, "bytes.sent", 0, 2**63)
    history(api, load, FLOAT, 5)
    history(api, sent, UNSIGNED, 2)
    assert call(api, "item.get", itemids=sent, output=["lastvalue", "prevvalue", "lastclock"])


def test_stores_text(api):
    log_in(api)
    hostid, name = add_host(api)
    itemid = item(api, hostid, "deploy.note", TEXT)
    push(api, name, "deploy.note", "Déployé 🚀", "Rolled back\nC:\\shop")
    history(api, itemid, TEXT, 2)
    assert call(api, "history.get", itemids=itemid, history=TEXT, search={"value": "rolled"})
    call(api, "history.clear", [itemid])
    assert not call(api, "history.get", itemids=itemid, history=TEXT)


def test_preprocesses_a_value(api):
    log_in(api)
    hostid, name = add_host(api)
    steps = [{"type": 12, "params": "$.millis"}, {"type": 1, "params": "0.001"}]
    steps = [step | {"error_handler": 0, "error_handler_params": ""} for step in steps]
    itemid = item(api, hostid, "checkout.time", FLOAT, preprocessing=steps)
    assert call(api, "item.get", itemids=itemid, output=["key_"], selectPreprocessing="extend")
    push(api, name, "checkout.time", '{"millis": 1250}')
    assert float(history(api, itemid, FLOAT, 1)[0]["value"]) == 1.25


def test_manages_triggers(api):
    log_in(api)
    hostid, name = add_host(api)
    item(api, hostid)
    severe = trigger(api, name, 1000, description="Queue is stuck", priority=5)
    mild = trigger(api, name, dependencies=[{"triggerid": severe}])
    call(api, "trigger.update", triggerid=severe, dependencies=[{"triggerid": mild}], refused=True)
    call(api, "trigger.create", description="Odd", expression=f"last(/{name}/missing)>1", refused=True)
    assert call(api, "trigger.get", triggerids=mild, selectFunctions="extend", selectDependencies=["description"])
    call(api, "trigger.get", hostids=hostid, output=["expression"], expandExpression=True, sortfield="priority")


def test_raises_and_resolves_a_problem(api):
    log_in(api)
    hostid, name, _ = problem(api)
    push(api, name, "queue.length", 3)
    poll(lambda: call(api, "problem.get", hostids=hostid, countOutput=True), lambda count: count == "0", every=1)
    assert len(call(api, "event.get", hostids=hostid, sortfield="eventid", selectHosts=["host"])) == 2


def test_acknowledges_a_problem(api):
    log_in(api)
    eventid = problem(api)[2]["eventid"]
    call(api, "event.acknowledge", eventids=eventid, action=14, message="Je m'en occupe", severity=2)
    assert call(api, "event.get", eventids=eventid, select_acknowledges="extend")[0]["acknowledged"] == "1"
    call(api, "event.acknowledge", eventids="999999", action=2, refused=True)


def test_links_a_template(api):
    log_in(api)
    groupid, name = group(api), made_up("Shop by trapper")
    templateid = create(api, "template", host=name, groups=[{"groupid": groupid}])
    item(api, templateid)
    trigger(api, name)
    hostid, _ = add_host(api, groupid, templates=[{"templateid": templateid}])
    assert call(api, "item.get", hostids=hostid, inherited=True, output=["key_", "templateid"])
    call(api, "template.get", templateids=templateid, selectHosts=["host"], selectTriggers="count")
    call(api, "host.update", hostid=hostid, templates_clear=[{"templateid": templateid}])
    assert not call(api, "item.get", hostids=hostid)


def test_browses_stock_templates(api):
    log_in(api)
    wish = {"output": ["host"], "search": {"host": "by HTTP"}, "sortfield": "host", "limit": 10}
    assert call(api, "template.get", wish)
    related = {"selectMacros": ["macro", "value"], "selectItems": ["key_"], "selectTriggers": ["description"]}
    assert call(api, "template.get", output=["name"], filter={"host": "Nginx by HTTP"}, **related)


def test_exports_and_imports(api):
    log_in(api)
    hostid, name = add_host(api, macros=[{"macro": "{$QUEUE_MAX}", "value": "100"}])
    item(api, hostid)
    source = call(api, "configuration.export", format="json", options={"hosts": [hostid]})
    call(api, "host.delete", [hostid])
    rules = {kind: {"createMissing": True} for kind in ("hosts", "items")}
    call(api, "configuration.import", format="json", rules=rules, source=source)
    assert call(api, "host.get", filter={"host": name}, output=["host"], selectItems=["key_"])
    call(api, "configuration.import", format="json", rules=rules, source="{}", refused=True)


def test_plans_maintenance(api):
    log_in(api)
    start = int(time.time()) + 86400
    weekly = {"timeperiod_type": 3, "dayofweek": 64, "start_time": 7200, "period": 3600}
    plan = {"name": made_up("Patching"), "groups": [{"groupid": group(api)}], "timeperiods": [weekly]}
    call(api, "maintenance.create", plan | {"active_since": start, "active_till": start - 600}, refused=True)
    number = create(api, "maintenance", **plan, active_since=start, active_till=start + 30 * 86400)
    assert call(api, "maintenance.get", maintenanceids=number, selectTimeperiods="extend", selectGroups=["name"])
    call(api, "maintenance.delete", [number])


def test_manages_a_user(api):
    log_in(api)
    mail = {"mediatypeid": "1", "sendto": ["zoe@example.com"], "severity": 48}
    userid, name = hire(api, name="Zoë", surname="O'Neil", medias=[mail])
    call(api, "user.update", userid=userid, passwd="short", refused=True)
    call(api, "user.update", userid=userid, timezone="Europe/Paris")
    log_in(api, name, "wrong", refused=True)
    log_in(api)
    assert call(api, "user.get", userids=userid, selectMedias="extend", selectUsrgrps=["name"], selectRole="extend")
    call(api, "user.delete", [userid])


def test_limits_what_a_user_sees(api):
    log_in(api)
    hostid, _ = add_host(api, groupid := group(api))
    add_host(api)
    log_in(api, hire(api, "2", [{"id": groupid, "permission": 2}])[1], PASSWORD)
    assert len(call(api, "host.get", output=["host"])) == 1
    call(api, "host.update", hostid=hostid, status=1, refused=True)
    call(api, "hostgroup.create", name=made_up("Mine"), refused=True)


def test_issues_a_token(api):
    log_in(api)
    tokenid, session = create(api, "token", name=made_up("deploy"), expires_at=int(time.time()) + 3600), api.auth
    api.auth = token = call(api, "token.generate", [tokenid])[0]["token"]
    assert call(api, "token.get", tokenids=tokenid)
    api.auth = session
    call(api, "token.update", tokenid=tokenid, status=1)
    api.auth = token
    call(api, "token.get", refused=True)


def test_draws_a_graph(api):
    log_in(api)
    hostid, _ = add_host(api)
    lines = [{"itemid": item(api, hostid, key), "color": color} for key, color in (("in", "00AA00"), ("out", "3333FF"))]
    graphid = create(api, "graph", name="Traffic", width=900, height=200, gitems=lines, percent_left=99.9)
    call(api, "graph.update", graphid=graphid, ymax_type=1, yaxismax=1e9)
    assert call(api, "graph.get", graphids=graphid, selectGraphItems="extend")


def test_builds_a_dashboard(api):
    log_in(api)
    fields = [{"type": 2, "name": "groupids", "value": group(api)}, {"type": 0, "name": "show_lines", "value": 10}]
    widgets = [{"type": "problems", "width": 12, "height": 5, "fields": fields}, {"type": "clock", "x": 12, "width": 4}]
    number = create(api, "dashboard", name=made_up("Shop floor"), pages=[{"widgets": widgets}])
    assert call(api, "dashboard.get", dashboardids=number, selectPages="extend")
    call(api, "dashboard.create", name=made_up("Crowded"), pages=[{"widgets": [widgets[1]] * 2}], refused=True)


def test_defines_services(api):
    log_in(api)
    shop = create(api, "service", name=made_up("Shop"), algorithm=2, sortorder=0, tags=[{"tag": "tier", "value": "1"}])
    for name in ("Payments", "Basket"):
        create(api, "service", name=name, algorithm=1, sortorder=0, parents=[{"serviceid": shop}])
    assert call(api, "service.get", serviceids=shop, selectChildren=["name"], selectTags="extend")
    terms = {"period": 2, "slo": 99.95, "timezone": "UTC", "service_tags": [{"tag": "tier", "value": "1"}]}
    slaid = create(api, "sla", name=made_up("Gold"), effective_date=1735689600, **terms)
    assert call(api, "sla.get", slaids=slaid, selectServiceTags="extend")


def test_defines_an_action(api):
    log_in(api)
    conditions = [
        {"conditiontype": 0, "operator": 0, "value": group(api)},
        {"conditiontype": 4, "operator": 5, "value": "4"},
    ]
    notify = {"operationtype": 0, "opmessage": {"default_msg": 1}, "opmessage_grp": [{"usrgrpid": "7"}]}
    rule = {"eventsource": 0, "status": 1, "filter": {"evaltype": 0, "conditions": conditions}}
    call(api, "action.create", rule | {"name": made_up("Idle")}, refused=True)
    number = create(api, "action", name=made_up("Page"), operations=[notify], **rule)
    assert call(api, "action.get", actionids=number, selectFilter="extend", selectOperations="extend")


def test_audits_changes(api):
    log_in(api)
    hostid, _ = add_host(api)
    call(api, "host.update", hostid=hostid, description="Moved to rack 4")
    wish = {"filter": {"resourcetype": 4, "resourceid": hostid}, "sortfield": ["clock", "auditid"]}
    assert len(call(api, "auditlog.get", wish)) == 2
