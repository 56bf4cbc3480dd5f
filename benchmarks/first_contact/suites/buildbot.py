"""Buildbot's REST and JSON-RPC API: 3 on SQLite, then 4 on PostgreSQL."""

import json
import secrets
import subprocess
from functools import partial

import client
from client import Client, made_up, poll
from servers import free_port, tool

PASSWORD = secrets.token_hex(12)
API = "/api/v2"
CONFIG = r"""from buildbot.plugins import schedulers, steps, util, worker

def builder(name, *todo, on="local", **more):
    return util.BuilderConfig(name=name, workernames=[on], factory=util.BuildFactory(todo), **more)

def shell(name, command, **more):
    return steps.ShellCommand(name=name, command=command, logEnviron=False, **more)

builders = [
    builder(
        "compile",
        shell("make", "echo compiling; echo 'déjà built' >&2; seq 5"),
        steps.SetPropertyFromCommand(name="version", command="echo 1.4.2", property="version", logEnviron=False),
        shell("publish", "true", doStepIf=lambda step: step.getProperty("publish")),
        tags=["linux", "fast"], project="shop", description="Builds the shop",
    ),
    builder("Unit", shell("pytest", "echo 1 failed; exit 1", haltOnFailure=True), shell("report", "true")),
    builder("lint", shell("style", "exit 3", flunkOnFailure=False, warnOnFailure=True), project="shop"),
    builder("soak", shell("wait", ["sleep", "60"])),
    builder("release", steps.Trigger(schedulerNames=["downstream"], waitForFinish=True)),
    builder("windows", shell("make", "true"), on="Office-PC", tags=["windows"]),
]
wishes = [
    util.BooleanParameter(name="publish", default=False),
    util.IntParameter(name="jobs", default=2),
    util.ChoiceStringParameter(name="target", choices=["staging", "production"], default="staging"),
]
BuildmasterConfig = {
    "title": "Shop CI",
    "titleURL": URL,
    "buildbotURL": URL,
    "buildbotNetUsageData": None,
    "db": {"db_url": DATABASE},
    "protocols": {"pb": {"port": f"tcp:{WORKERS}:interface=127.0.0.1"}},
    "workers": [worker.LocalWorker("local"), worker.Worker("Office-PC", PASSWORD)],
    "projects": [util.Project("shop", description="La boutique")],
    "builders": builders,
    "schedulers": [
        schedulers.ForceScheduler(name="force", builderNames=[each.name for each in builders], properties=wishes),
        schedulers.SingleBranchScheduler(
            name="on-push", change_filter=util.ChangeFilter(branch="main"), builderNames=["compile"]
        ),
        schedulers.Triggerable(name="downstream", builderNames=["lint"]),
    ],
    "www": {
        "port": f"tcp:{PORT}:interface=127.0.0.1",
        "avatar_methods": [],
        "change_hook_dialects": {"base": True},
        "auth": util.UserPasswordAuth({"ada": PASSWORD, "guest": PASSWORD}),
        "authz": util.Authz(
            allowRules=[util.AnyControlEndpointMatcher(role="admins")],
            roleMatchers=[util.RolesFromUsername(roles=["admins"], usernames=["ada"])],
        ),
    },
}
"""


def serve(host, new):
    program = tool("buildbot-new" if new else "buildbot-old") / "buildbot"
    database = host.postgres().replace(":", "+psycopg2:", 1) if new else "sqlite:///state.sqlite"
    names = {"URL": f"{host.url}/", "PORT": host.port, "WORKERS": free_port(), "DATABASE": database}
    subprocess.run([program, "create-master", "--quiet", "--db", database, host.folder], check=True)
    host.write("master.cfg", f"globals().update({names | {'PASSWORD': PASSWORD}})\n{CONFIG}")
    host.start(program, "start", "--nodaemon", host.folder)
    api = connect(host, "", [])
    poll(lambda: api.get(f"{API}/workers/local", fails=None), lambda body: "masterid" in str(body))
    poll(lambda: rows(api, "workers/local")[0]["connected_to"], bool)
    poll(lambda: rows(api, "schedulers"), lambda found: sum(bool(each["master"]) for each in found) == 3)


def connect(host, test, bugs):
    api = Client(host.url, test, bugs)
    api.headers["Accept"] = "application/json"  # Otherwise Buildbot labels its JSON as plain text.
    return api


runner = partial(client.runner, connect=connect)


def log_in(api, name="ada", password=PASSWORD, **options):
    api.session.auth = name, password
    api.get("/auth/login", **options)
    api.session.auth = None


def rows(api, path, **query):
    return next(value for key, value in api.get(f"{API}/{path}", **query).items() if key != "meta")


def control(api, path, method, fails=False, **params):
    call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    answer = api.post(f"{API}/{path}", call, fails=fails)
    return None if fails else answer["result"]


def force(api, builder, **params):
    """Returns the ids of the buildset and of its one request."""
    log_in(api)
    number = rows(api, f"builders/{builder}")[0]["builderid"]
    buildset, requests = control(api, "forceschedulers/force", "force", builderid=str(number), **params)
    return buildset, requests[str(number)]


def finish(api, request):
    """Waits for a request, and returns the path of its build."""
    poll(lambda: rows(api, f"buildrequests/{request}"), lambda found: found[0]["complete"])
    return f"builds/{rows(api, f'buildrequests/{request}/builds')[0]['buildid']}"


def build(api, builder, **params):
    return finish(api, force(api, builder, **params)[1])


def push(api, branch, **fields):
    change = {"author": "Zoë Léger <zoe@example.com>", "comments": "Fix the basket", "branch": branch}
    change |= {"revision": (revision := secrets.token_hex(20)), "repository": "shop.git", "project": "shop"}
    api.post("/change_hook/base", data=change | fields)
    return rows(api, "changes", revision=revision)[0]


def test_describes_the_master(api):
    assert rows(api, "masters")[0]["active"]
    rows(api, "masters/1/builders", order="name", field="name")
    api.get(f"{API}/masters/9", fails=True)
    api.get(f"{API}/shoes", fails=True)


def test_logs_in(api):
    log_in(api, password="wrong", fails=True)
    control(api, "forceschedulers/force", "force", fails=True)
    log_in(api, "guest")
    control(api, "workers/local", "pause", fails=True)
    api.get("/auth/logout")


def test_lists_builders(api):
    assert len(rows(api, "builders")) == 6
    assert rows(api, "builders/compile")[0]["tags"]
    rows(api, "builders", tags__contains="windows")
    api.get(f"{API}/builders/nothing", fails=True)


def test_pages_builders(api):
    for offset in (0, 4, 8):
        rows(api, "builders", order="name", limit=4, offset=offset, field=["name", "tags"])
    api.get(f"{API}/builders", limit="many", fails=True)
    api.get(f"{API}/builders", order="colour", fails=True)
    api.get(f"{API}/builders", colour="red", fails=True)


def test_lists_projects(api):
    project = rows(api, "projects")[0]["projectid"]
    rows(api, "projects/shop")
    assert len(rows(api, f"projects/{project}/builders")) == 2


def test_lists_workers(api):
    assert len(rows(api, "workers", order="name")) == 2
    builder = rows(api, "builders/windows")[0]["builderid"]
    assert not rows(api, f"builders/{builder}/workers")[0]["connected_to"]
    api.get(f"{API}/workers/nobody", fails=True)


def test_describes_the_force_form(api):
    assert rows(api, "forceschedulers")[0]["all_fields"]
    api.get(f"{API}/forceschedulers/nothing", fails=True)


def test_forces_a_build(api):
    buildset, request = force(api, "compile", reason=made_up("Ticket"), branch="develop")
    assert rows(api, finish(api, request))[0]["results"] == 0
    assert poll(lambda: rows(api, f"buildsets/{buildset}")[0], lambda found: found["complete"])["sourcestamps"]


def test_validates_a_forced_build(api):
    log_in(api)
    control(api, "forceschedulers/force", "force", jobs="many", fails=True)
    control(api, "forceschedulers/force", "force", target="moon", fails=True)
    control(api, "forceschedulers/force", "dance")
    api.post(f"{API}/forceschedulers/force", {"method": "force"}, fails=True)


def test_keeps_properties(api):
    buildset, request = force(api, "compile", publish=True, jobs=8, target="production")
    path = finish(api, request)
    assert rows(api, f"{path}/properties")[0]["version"][0] == "1.4.2"
    rows(api, path, property=["jobs", "target"])
    rows(api, f"buildsets/{buildset}/properties")


def test_lists_steps(api):
    path = build(api, "compile")
    assert len(rows(api, f"{path}/steps")) == 4
    rows(api, f"{path}/steps/publish")
    api.get(f"{API}/{path}/steps/nothing", fails=True)


def test_reads_a_log(api):
    log = rows(api, f"{build(api, 'compile')}/steps/make/logs")[0]
    assert "compiling" in rows(api, f"logs/{log['logid']}/contents")[0]["content"]
    rows(api, f"logs/{log['logid']}/contents", offset=1, limit=2)
    assert "compiling" in api.get(f"{API}/logs/{log['logid']}/raw")
    api.get(f"{API}/logs/9999/raw", fails=True)


def test_fails_a_build(api):
    path = build(api, "Unit")
    assert rows(api, path)[0]["results"] == 2
    rows(api, f"{path}/steps", results=2)
    rows(api, f"{path}/test_result_sets")


def test_warns(api):
    assert rows(api, build(api, "lint"))[0]["results"] == 1
    rows(api, "builders/lint/builds/1/steps/style")


def test_rebuilds(api):
    _, requests = control(api, build(api, "Unit", reason="Flaky?"), "rebuild")
    rows(api, finish(api, *requests.values()), property="reason")
    rows(api, "buildsets", order="-bsid", limit=1)


def test_stops_a_build(api):
    request = force(api, "soak")[1]
    path = f"builds/{poll(lambda: rows(api, f'buildrequests/{request}/builds'), bool)[0]['buildid']}"
    poll(lambda: api.get(f"{API}/{path}/steps/wait/logs/stdio", fails=None), lambda found: "logs" in found)
    control(api, path, "stop", reason="Wrong branch")
    assert rows(api, finish(api, request))[0]["results"] == 6


def test_cancels_a_request(api):
    path = f"buildrequests/{force(api, 'windows', priority=5)[1]}"
    assert len(rows(api, "buildrequests", claimed="false")) == 1
    control(api, path, "cancel", reason="The PC is off")
    assert poll(lambda: rows(api, path)[0], lambda found: found["complete"])["results"] == 6
    api.get(f"{API}/buildrequests/9999", fails=True)


def test_pauses_a_worker(api):
    log_in(api)
    control(api, "workers/local", "pause", reason="Disk swap")
    poll(lambda: rows(api, "workers/local"), lambda found: found[0]["paused"])
    control(api, "workers/local", "unpause")
    poll(lambda: rows(api, "workers/local"), lambda found: not found[0]["paused"])


def test_triggers_another_build(api):
    path = build(api, "release")
    assert rows(api, f"{path}/steps/trigger")[0]["urls"]
    assert rows(api, "buildsets", order="-bsid", limit=1)[0]["parent_buildid"]


def test_takes_a_change(api):
    files, properties = json.dumps(["src/basket.py", "README.md", "docs/été.md"]), json.dumps({"pull": 42})
    change = push(api, made_up("feature"), files=files, properties=properties, when="1700000000", category="push")
    assert len(rows(api, f"changes/{change['changeid']}")[0]["files"]) == 3
    rows(api, f"sourcestamps/{change['sourcestamp']['ssid']}")
    api.get(f"{API}/changes/9999", fails=True)
    api.post("/change_hook/gitlab", data={"author": "ada"}, fails=True)


def test_builds_a_push(api):
    change = push(api, "main")["changeid"]
    found = poll(lambda: rows(api, f"changes/{change}/builds"), lambda found: found and found[0]["complete"])
    assert rows(api, f"builds/{found[0]['buildid']}/changes")


def test_searches_changes(api):
    branch = made_up("feature")
    for author, comments in (("marc", "Fix tax"), ("Émile", "Add a prefix"), ("Zoe", "Bump"), ("anna", "fix CI")):
        push(api, branch, author=author, comments=comments)
    assert len(rows(api, "changes", branch=branch, order="author", field=["author", "branch"])) == 4
    rows(api, "changes", branch=branch, comments__contains="fix")
    rows(api, "changes", order="-changeid", limit=2, offset=1)


def test_pages_builds(api):
    for offset in (0, 3):
        assert rows(api, "builds", order="-buildid", limit=3, offset=offset)
    rows(api, "builds", results__ne=0, complete="true", field=["buildid", "results", "complete", "state_string"])
    rows(api, "builders/compile/builds", number__gt=2, order="number")
    api.get(f"{API}/builds", complete="perhaps", fails=True)


def test_disables_a_scheduler(api):
    log_in(api)
    assert len(rows(api, "schedulers", order="name")) == 3
    path = f"schedulers/{rows(api, 'schedulers', name='on-push')[0]['schedulerid']}"
    for enabled in (False, True):
        control(api, path, "enable", enabled=enabled)
        assert rows(api, path)[0]["enabled"] == enabled
