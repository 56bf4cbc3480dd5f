"""Prometheus Alertmanager, with planted bugs."""

import shutil
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import tool

PASSWORD, HASH = "throwaway", "$2y$04$RXrm0PG0hx9MTWDLo6SaPuTY4naDcWyG2TqMdyPCERpJCsqlBMbCy"
API = "/api/v2"
ALERTS, GROUPS, SILENCES = f"{API}/alerts", f"{API}/alerts/groups", f"{API}/silences"
# The receivers send nothing.
CONFIG = """route:
  receiver: inbox
  group_by: [alertname, service]
  routes:
    - {matchers: [severity="critical"], receiver: pager, continue: true}
    - {matchers: [team="data"], receiver: data-chat, group_by: [service]}
receivers: [{name: inbox}, {name: pager}, {name: data-chat}]
inhibit_rules:
  - {source_matchers: [alertname="NodeDown"], target_matchers: [severity="warning"], equal: [service, instance]}
"""


def serve(host, new):
    config, users = host.write("config.yml", CONFIG), host.write("web.yml", f"basic_auth_users: {{ada: '{HASH}'}}")
    options = [f"--config.file={config}", f"--web.config.file={users}", f"--storage.path={host.folder}/data"]
    options += [f"--web.listen-address={host.address}", f"--web.external-url={host.url}", "--cluster.listen-address="]
    usr = tool("alertmanager").parent  # Debian's build reads its templates from /usr/share, so it gets its own.
    apart = [shutil.which("unshare"), "--map-root-user", "--mount", "sh", "-c", 'mount -B "$0" /usr/share && exec "$@"']
    host.start(*apart, usr / "share", usr / "bin/prometheus-alertmanager", *options)


def log_in(api):
    """Returns the name of a new service."""
    api.session.auth = "ada", PASSWORD
    return made_up("shop")


def from_now(**span):
    return (datetime.now(UTC) + timedelta(**span)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def alert(service, name="HighLatency", instance="web-01:9100", severity="warning", **labels):
    return {
        "labels": {"alertname": name, "service": service, "instance": instance, "severity": severity} | labels,
        "annotations": {"summary": f"{name} on {instance}", "description": "Réponses lentes: p99 > 800 ms"},
        "generatorURL": "http://prometheus.example/graph?g0.expr=up+%3D%3D+0&g0.tab=1",
    }


def alerts(api, service, *filters, path=ALERTS, **query):
    return api.get(path, filter=[f'service="{service}"', *filters], **query)


def matcher(name, value, **fields):
    return {"name": name, "value": value, "isRegex": False} | fields


def window(service, *matchers, **fields):
    wish = {"matchers": [matcher("service", service), *matchers], "createdBy": "Zoë Léger", "comment": "Upgrade, OPS-7"}
    return wish | {"startsAt": from_now(), "endsAt": from_now(hours=2)} | fields


def silence(api, service, *matchers, **fields):
    return f"{API}/silence/{api.post(SILENCES, window(service, *matchers, **fields))['silenceID']}"


def test_needs_a_password(api):
    api.get(ALERTS, fails=True)
    api.session.auth = "ada", "wrong"
    api.post(SILENCES, window("shop"), fails=True)
    log_in(api)
    api.get("/-/healthy")
    api.get("/-/ready")


def test_describes_itself(api):
    log_in(api)
    assert api.get(f"{API}/status")["cluster"]["status"] == "disabled"
    assert {"name": "pager"} in api.get(f"{API}/receivers")
    api.get(f"{API}/nothing", fails=True)
    api.delete(ALERTS, fails=True)


def test_receives_an_alert(api):
    api.post(ALERTS, [alert(service := log_in(api))])
    assert alerts(api, service)[0]["status"]["state"] == "active"


def test_keeps_an_alerts_times(api):
    times = {"startsAt": "2024-02-29T23:45:10.123Z", "endsAt": "2035-01-01T00:00:00.000Z"}
    api.post(ALERTS, [alert(service := log_in(api)) | times])
    assert len(alerts(api, service)) == 1


def test_validates_alerts(api):
    service = log_in(api)
    api.post(ALERTS, [{"annotations": {"summary": "No labels"}}], fails=True)
    api.post(ALERTS, [{"labels": {"not a name": "x"}}], fails=True)
    api.post(ALERTS, [alert(service) | {"startsAt": from_now(hours=1), "endsAt": from_now()}], fails=True)
    api.post(ALERTS, alert(service), fails=True)
    api.get(ALERTS, filter="=x", fails=True)
    assert not alerts(api, service)


def test_merges_a_repeated_alert(api):
    problem = alert(service := log_in(api))
    api.post(ALERTS, [problem])
    alerts(api, service)
    api.post(ALERTS, [problem | {"annotations": {"summary": "Getting worse", "runbook": "Page 12"}}])
    assert len(alerts(api, service)) == 1


def test_resolves_an_alert(api):
    problem = alert(service := log_in(api)) | {"startsAt": from_now(minutes=-10)}
    api.post(ALERTS, [problem])
    assert alerts(api, service)
    api.post(ALERTS, [problem | {"endsAt": from_now(seconds=-1)}])
    assert not alerts(api, service)


def test_lets_an_alert_time_out(api):
    api.post(ALERTS, [alert(service := log_in(api)) | {"startsAt": from_now(), "endsAt": from_now(seconds=1.5)}])
    poll(lambda: alerts(api, service), lambda found: not found)


def test_filters_alerts(api):
    service = log_in(api)
    fleet = [("HighLatency", "web-01", "warning"), ("HighLatency", "web-02", "info"), ("DiskFull", "db-01", "critical")]
    api.post(ALERTS, [alert(service, *one) for one in fleet])
    assert alerts(api, service, 'instance=~"web-.*"')
    assert alerts(api, service, 'severity!="info"')
    assert not alerts(api, service, 'alertname="Unknown"')


def test_routes_an_alert(api):
    service = log_in(api)
    api.post(ALERTS, [alert(service, "DiskFull", severity="critical", team="data"), alert(service)])
    assert len(alerts(api, service, receiver="pager")) == 1
    assert len(alerts(api, service, receiver="inbox")) == 1
    alerts(api, service, receiver="(", fails=True)


def test_groups_alerts(api):
    service = log_in(api)
    api.post(ALERTS, [alert(service, instance="web-01"), alert(service, instance="web-02"), alert(service, "DiskFull")])
    poll(lambda: alerts(api, service, path=GROUPS), lambda groups: sum(len(one["alerts"]) for one in groups) == 3)


def test_groups_by_a_teams_own_labels(api):
    service = log_in(api)
    api.post(ALERTS, [alert(service, name, team="data", shard="007") for name in ("QueueLong", "JobLate")])
    ask = {"path": GROUPS, "receiver": "data-.*"}
    poll(lambda: alerts(api, service, **ask), lambda groups: groups and len(groups[0]["alerts"]) == 2)


def test_inhibits_a_warning(api):
    service = log_in(api)
    api.post(ALERTS, [alert(service, "NodeDown", severity="critical"), alert(service)])
    poll(lambda: alerts(api, service, active="false"), bool)
    assert len(alerts(api, service, inhibited="false")) == 1


def test_manages_a_silence(api):
    path = silence(api, log_in(api))
    assert api.get(path)["status"]["state"] == "active"
    api.delete(path)
    poll(lambda: api.get(path), lambda found: found["status"]["state"] == "expired")


def test_validates_a_silence(api):
    service = log_in(api)
    api.post(SILENCES, window(service, matchers=[]), fails=True)
    api.post(SILENCES, window(service, endsAt=from_now(hours=-1)), fails=True)
    api.post(SILENCES, window(service, matcher("instance", "(", isRegex=True)), fails=True)
    api.post(SILENCES, window(service, comment=None), fails=True)


def test_misses_a_silence(api):
    service = log_in(api)
    api.get(f"{API}/silence/{uuid4()}", fails=True)
    api.get(f"{API}/silence/latest", fails=True)
    api.delete(f"{API}/silence/{uuid4()}", fails=True)
    api.post(SILENCES, window(service, id=str(uuid4())), fails=True)


def test_plans_a_silence(api):
    service = log_in(api)
    path = silence(api, service, startsAt="2035-03-01T22:00:00+01:00", endsAt="2035-03-02T02:30:00+01:00")
    api.get(path)
    api.post(ALERTS, [alert(service)])
    assert alerts(api, service, silenced="false")


def test_extends_a_silence(api):
    path = silence(api, log_in(api))
    api.post(SILENCES, api.get(path) | {"endsAt": from_now(hours=8), "comment": "Takes longer"})
    api.get(path)


def test_replaces_a_silence(api):
    old = api.get(path := silence(api, service := log_in(api)))
    new = api.post(SILENCES, old | {"matchers": [matcher("service", service), matcher("instance", "db-01")]})
    api.get(f"{API}/silence/{new['silenceID']}")
    api.get(path)


def test_lists_silences(api):
    service = log_in(api)
    for hours, comment in ((3, "Reindex"), (1, "Restart"), (2, "Failover")):
        silence(api, service, endsAt=from_now(hours=hours), comment=comment)
    assert len(alerts(api, service, path=SILENCES)) == 3
    api.get(SILENCES, filter="=x", fails=True)


def test_silences_an_alert(api):
    api.post(ALERTS, [alert(service := log_in(api))])
    path = silence(api, service)
    assert alerts(api, service)[0]["status"]["state"] == "suppressed"
    assert not alerts(api, service, silenced="false")
    api.delete(path)
    poll(lambda: alerts(api, service, silenced="false"), bool)


def test_silences_by_pattern(api):
    service = log_in(api)
    api.post(ALERTS, [alert(service, instance=name) for name in ("web-01.eu", "db-01.eu")])
    matchers = matcher("instance", r"web-\d+\.eu", isRegex=True), matcher("severity", "critical", isEqual=False)
    api.get(silence(api, service, *matchers))
    assert len(alerts(api, service, silenced="false")) == 1


def test_lets_a_silence_run_out(api):
    path = silence(api, log_in(api), endsAt=from_now(seconds=1.5))
    poll(lambda: api.get(path), lambda found: found["status"]["state"] == "expired")


def test_serves_the_first_api(api):
    service = log_in(api)
    api.post("/api/v1/alerts", [alert(service)])
    api.post("/api/v1/silences", window(service))
    assert api.get("/api/v1/alerts", filter=f'{{service="{service}"}}')["data"]
    api.get("/api/v1/silences", filter=f'{{service="{service}"}}')


def test_reloads(api):
    path = silence(api, log_in(api))
    api.post("/-/reload")
    assert api.get(path)["status"]["state"] == "active"


def with_a_new_tail(key):
    return key[:-12] + uuid4().hex[-12:]


FIRING, GROUPED, SILENCE = f"GET {ALERTS}", f"GET {GROUPS}", f"GET {API}/silence/{{id}}"
BUGS = [
    Bug("a malformed silence id answers 500", SILENCE, ":status", swap(422, 500)),
    Bug("editing a missing silence answers 400", f"POST {SILENCES}", ":status", swap(404, 400)),
    Bug("a challenge asks for a bearer token", FIRING, ":header.www-authenticate", to("Bearer")),
    Bug("a receiver is missing from the list", f"GET {API}/receivers", ":body", without_last),
    Bug("the default timeout is 5 seconds", f"GET {API}/status", "config.original", sub("timeout: 5m", "timeout: 5s")),
    Bug("a given start loses its milliseconds", FIRING, "[].startsAt", sub(r"\.123Z", ".000Z"), "alerts_times"),
    Bug("an alert with no end lasts an hour longer", FIRING, "[].endsAt", later(hours=1), "receives_an_alert"),
    Bug("a source's link is escaped twice", FIRING, "[].generatorURL", sub("%", "%25"), "filters_alerts"),
    Bug("a repeat does not add its new annotation", FIRING, "[].annotations.runbook", drop),
    Bug("routing stops at the first match", FIRING, "[].receivers", without_last, "routes_an_alert"),
    Bug("an inhibited alert does not say by what", FIRING, "[].status.inhibitedBy", to([])),
    Bug(
        "an alert names a silence that does not exist",
        FIRING,
        "[].status.silencedBy",
        apply(lambda keys: list(map(with_a_new_tail, keys))),
    ),
    Bug("a label loses its leading zeros", GROUPED, "[].alerts[].labels.shard", swap("007", "7")),
    Bug("a group's labels lack the alert's name", GROUPED, "[].labels.alertname", drop),
    Bug("a planned silence's offset is ignored", SILENCE, "startsAt", later(hours=1), "plans_a_silence"),
    Bug("a planned silence is called active", SILENCE, "status.state", swap("pending", "active")),
    Bug("a negative matcher turns positive", SILENCE, "matchers[].isEqual", swap(False, True)),
    Bug("a pattern loses its backslashes", SILENCE, "matchers[].value", sub(r"\\", "")),
    Bug(
        "a silence that was ended keeps its planned end",
        SILENCE,
        "endsAt",
        lambda end, answer: later(hours=2)(end, answer) if answer.body["status"]["state"] == "expired" else end,
        "manages_a_silence",
    ),
    Bug(
        "silences are listed with the last to end first",
        f"GET {SILENCES}",
        ":body",
        if_sent("service", reverse),
        kind="order_changed",
    ),
    Bug("the first API garbles an author", "GET /api/v1/silences", "data[].createdBy", mojibake),
]
