"""Prometheus's HTTP API, with planted bugs."""

import json
import subprocess
import sys
import time
from datetime import UTC, datetime

import client
from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import free_port, tool
from suites.alertmanager import HASH, PASSWORD

API = "/api/v1"
QUERY, RANGE, SERIES = f"{API}/query", f"{API}/query_range", f"{API}/series"
RULES, ALERTS, TARGETS, ADMIN = f"{API}/rules", f"{API}/alerts", f"{API}/targets", f"{API}/admin/tsdb"
START = int(datetime(2025, 3, 3, 9, tzinfo=UTC).timestamp())
END = START + 1800
HOUR = {"start": START, "end": START + 3600}
# Half an hour of history: each series has its first value, and what it gains in a minute.
HISTORY = {
    'http_requests_total{service="shop",code="200"}': (1000, 127),
    'http_requests_total{service="shop",code="500"}': (3, 2),
    'http_requests_total{service="search",code="200"}': (400, 61),
    'http_requests_total{service="billing",code="200"}': (90, 7),
    'latency_seconds_bucket{le="0.1"}': (0, 70),
    'latency_seconds_bucket{le="0.5"}': (0, 97),
    'latency_seconds_bucket{le="+Inf"}': (0, 100),
    'disk_free_bytes{site="Orléans"}': (8_000_000_000, -1_250_000),
    'disk_free_bytes{site="Zürich"}': (5_000_000_000, 0),
    'legacy_sessions{service="shop"}': (12, 1),
}
METRICS = """# HELP queue_length Jobs that wait, by queue.
# TYPE queue_length gauge
queue_length{queue="mail"} 250
queue_length{queue="thumbnails"} 4
# HELP orders_total Orders since the start.
# TYPE orders_total counter
orders_total 1234
"""


def serve(host, new):
    programs, host.exporter = tool("prometheus"), free_port()
    (host.folder / "site").mkdir()
    host.write("site/metrics.txt", METRICS)
    host.start(sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", "site", host.exporter, port=host.exporter)
    samples = [
        f"{name} {first + n * gain} {START + 60 * n}\n" for name, (first, gain) in HISTORY.items() for n in range(31)
    ]
    backfill = ["tsdb", "create-blocks-from", "openmetrics", host.write("history.txt", "".join(samples) + "# EOF\n")]
    subprocess.run([programs / "promtool", *backfill, host.folder / "data"], check=True, capture_output=True)
    configure(host)
    host.write("web.yml", f"basic_auth_users: {{ada: '{HASH}'}}")
    options = ["--config.file=config.yml", "--web.config.file=web.yml", "--storage.tsdb.path=data"]
    options += [f"--web.listen-address={host.address}", f"--web.external-url={host.url}"]
    options += ["--storage.tsdb.retention.time=100y", "--web.enable-lifecycle", "--web.enable-admin-api"]
    host.start(programs / "prometheus", *options)
    api = connect(host, "", [])
    poll(lambda: api.get("/-/ready", fails=None), lambda _: api.last.status == 200)


def configure(host, jobs=(), groups=()):
    host.write("rules.yml", json.dumps({"groups": groups}))
    every = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    host.write("config.yml", json.dumps({"global": every, "rule_files": ["rules.yml"], "scrape_configs": jobs}))


def connect(host, test, bugs):
    api = client.Client(host.url, test, bugs)
    api.host, api.session.auth = host, ("ada", PASSWORD)
    return api


def runner(host, bugs):
    return client.runner(host, bugs, connect)


def deploy(api, jobs=(), groups=(), **options):
    configure(api.host, jobs, groups)
    api.post("/-/reload", **options)


def job(api, **fields):
    targets = [{"targets": [f"127.0.0.1:{api.host.exporter}"], "labels": {"team": "shop"}}]
    return {"job_name": made_up("worker"), "metrics_path": "/metrics.txt", "static_configs": targets} | fields


def scraped(api, **fields):
    """Returns the name of a new job, once it has been scraped."""
    deploy(api, [new := job(api, **fields)])
    poll(lambda: query(api, f'up{{job="{new["job_name"]}"}}', None), bool, every=1)
    return new["job_name"]


def query(api, expression, at=END):
    return api.get(QUERY, query=expression, time=at)["data"]["result"]


def over_time(api, expression, **window):
    return api.get(RANGE, query=expression, **{"start": START, "end": END, "step": "10m"} | window)["data"]["result"]


def matching(*selectors):
    return {"match[]": selectors}


def alert(api, **fields):
    """Deploys a rule that holds at once, and returns the alerts that it raises."""
    rule = {"alert": "DiskLow", "expr": f"disk_free_bytes @ {END} < 6e9"}
    rule["labels"] = {"severity": "page", "service": made_up("shop")}
    rule["annotations"] = {"summary": "{{ $labels.site }} has {{ $value | humanize }}B left"}
    deploy(api, groups=[{"name": made_up("disks"), "rules": [rule | fields]}])
    return poll(lambda: api.get(ALERTS)["data"]["alerts"], bool)


def test_needs_a_password(api):
    api.get("/-/healthy")
    api.session.auth = "ada", "wrong"
    api.get(QUERY, query="up", fails=True)
    api.session.auth = None
    api.post("/-/reload", fails=True)


def test_describes_itself(api):
    assert api.get(f"{API}/status/buildinfo")["data"]["version"]
    assert api.get(f"{API}/status/runtimeinfo")["data"]["reloadConfigSuccess"]
    assert api.get(f"{API}/status/flags")["data"]
    api.get(f"{API}/alertmanagers")


def test_selects_series(api):
    assert len(query(api, 'http_requests_total{service="shop"}')) == 2
    assert query(api, 'http_requests_total{service=~"s.*",code!="500"}', "2025-03-03T10:10:00+01:00")


def test_finds_nothing(api):
    assert not query(api, "unknown_metric")
    assert not query(api, "disk_free_bytes", END + 600)
    assert query(api, 'absent(disk_free_bytes{site="Oslo"})')


def test_sums_rates(api):
    assert len(query(api, "sum by (service) (rate(http_requests_total[5m]))")) == 3


def test_divides_series(api):
    errors = 'rate(http_requests_total{code="500"}[5m])'
    assert query(api, f"{errors} / on (service) sum by (service) (rate(http_requests_total[5m]))")
    assert query(api, "delta(disk_free_bytes[5m]) / delta(disk_free_bytes[10m])")


def test_ranks_services(api):
    assert len(query(api, "sort_desc(topk(2, sum by (service) (http_requests_total)))")) == 2


def test_estimates_a_quantile(api):
    assert query(api, "histogram_quantile(0.95, rate(latency_seconds_bucket[10m]))")


def test_predicts_free_space(api):
    assert len(query(api, "predict_linear(disk_free_bytes[20m], 3600)")) == 2


def test_evaluates_a_scalar(api):
    assert query(api, "2 ^ 10", None)[1] == "1024"
    assert api.post(QUERY, data={"query": "scalar(count(disk_free_bytes))", "time": END})["data"]["result"]


def test_reads_raw_samples(api):
    assert query(api, 'http_requests_total{service="billing"}[3m]', END - 30)[0]["values"]


def test_graphs_a_range(api):
    assert len(over_time(api, "disk_free_bytes")) == 2


def test_graphs_a_subquery(api):
    assert over_time(api, "max_over_time(sum(rate(http_requests_total[2m]))[10m:1m])", start=START + 600)


def test_refuses_a_bad_query(api):
    api.get(QUERY, query="sum(rate(http_requests_total[5m])", fails=True)
    api.get(QUERY, query="up", time="yesterday", fails=True)
    api.get(QUERY, query="http_requests_total / on (code) http_requests_total", time=END, fails=True)


def test_refuses_a_bad_range(api):
    for window in ({"end": START - 1}, {"step": 0}, {"step": 0.01}):
        api.get(RANGE, query="up", fails=True, **HOUR | {"step": 60} | window)


def test_reports_statistics(api):
    assert api.get(QUERY, query="sum(http_requests_total)", time=END, stats="all")["data"]["stats"]


def test_formats_a_query(api):
    assert api.get(f"{API}/format_query", query='sum(rate(http_requests_total{code="500"}[300s]))by(service)')["data"]


def test_lists_series(api):
    assert api.get(SERIES, **matching('{service="search"}', "disk_free_bytes"), **HOUR)["data"]
    api.get(SERIES, fails=True)


def test_lists_labels(api):
    assert "service" in api.get(f"{API}/labels", **HOUR)["data"]
    assert api.get(f"{API}/label/service/values", **matching("http_requests_total"), **HOUR)["data"]
    assert not api.get(f"{API}/label/colour/values")["data"]
    api.get(f"{API}/label/not-a-label/values", fails=True)


def test_scrapes_a_target(api):
    name = scraped(api)
    assert api.get(TARGETS, state="active")["data"]["activeTargets"][0]["health"] == "up"
    assert len(query(api, f'queue_length{{job="{name}"}}', None)) == 2
    now = int(time.time()) + 1
    assert over_time(api, f'orders_total{{job="{name}"}}', start=now, end=now + 30, step=15)


def test_reports_a_broken_target(api):
    scraped(api, metrics_path="/missing")
    assert api.get(TARGETS)["data"]["activeTargets"][0]["lastError"]


def test_describes_metrics(api):
    name = scraped(api)
    assert api.get(f"{API}/metadata", metric="orders_total")["data"]
    assert api.get(f"{API}/targets/metadata", match_target=f'{{job="{name}"}}')["data"]


def test_federates(api):
    name = scraped(api, metric_relabel_configs=[{"source_labels": ["queue"], "regex": "thumb.*", "action": "drop"}])
    assert "thumbnails" not in api.get("/federate", **matching(f'queue_length{{job="{name}"}}'))


def test_reloads_its_configuration(api):
    deploy(api, [new := job(api)])
    assert new["job_name"] in api.get(f"{API}/status/config")["data"]["yaml"]
    deploy(api, [job(api, scrape_timeout="1m")], fails=True)
    assert not api.get(f"{API}/status/runtimeinfo")["data"]["reloadConfigSuccess"]
    deploy(api)


def test_records_a_rule(api):
    labels = {"report": (report := made_up("weekly"))}
    rule = {
        "record": "service:requests:sum",
        "expr": f"sum by (service) (http_requests_total @ {END})",
        "labels": labels,
    }
    deploy(api, groups=[{"name": made_up("traffic"), "rules": [rule]}])
    poll(lambda: query(api, f'service:requests:sum{{report="{report}"}}', None), bool)
    assert api.get(RULES, type="record")["data"]["groups"]
    api.get(RULES, type="other", fails=True)


def test_fires_an_alert(api):
    assert alert(api)[0]["state"] == "firing"
    assert api.get(RULES)["data"]["groups"][0]["rules"][0]["alerts"]


def test_holds_an_alert_pending(api):
    assert alert(api, **{"for": "5m"})[0]["state"] == "pending"
    assert api.get(RULES, type="alert")["data"]["groups"]
    deploy(api)
    assert not api.get(ALERTS)["data"]["alerts"]


def test_deletes_series(api):
    assert query(api, "legacy_sessions")
    api.post(f"{ADMIN}/delete_series", **matching("legacy_sessions"))
    api.post(f"{ADMIN}/delete_series", fails=True)
    api.post(f"{ADMIN}/clean_tombstones")
    assert not query(api, "legacy_sessions")


def test_takes_a_snapshot(api):
    assert api.post(f"{ADMIN}/snapshot", skip_head="true")["data"]["name"]
    assert api.get(f"{API}/status/tsdb")["data"]["headStats"]


def sample(edit):
    """Edits the value of a [time, value] pair."""
    return lambda pair, answer: [pair[0], edit(pair[1])]


INSTANT, VALUE, TARGET = f"GET {QUERY}", "data.result[].value", "data.activeTargets[]"
RULE = "data.groups[].rules[]"
BUGS = [
    Bug("a selection loses its metric's name", INSTANT, "data.result[].metric.__name__", drop, "selects_series"),
    Bug("an empty result is null", INSTANT, "data.result", swap([], None), "finds_nothing"),
    Bug("a rate has single precision", INSTANT, VALUE, sample(lambda text: f"{float(text):.7g}"), "sums_rates"),
    Bug("zero over zero is 0, not NaN", INSTANT, VALUE, sample(lambda text: text.replace("NaN", "0")), "divides"),
    Bug("a ranking runs upwards", INSTANT, "data.result", reverse, "ranks_services", kind="order_changed"),
    Bug("a scalar is a number, not text", f"POST {QUERY}", "data.result", sample(int)),
    Bug("a range leaves out its end", f"GET {RANGE}", "data.result[].values", without_last, "graphs_a_range"),
    Bug(
        "raw samples are stamped in milliseconds",
        INSTANT,
        "data.result[].values[]",
        apply(lambda pair: [pair[0] * 1000, pair[1]]),
        "raw_samples",
    ),
    Bug("a query that cannot be run answers 400", INSTANT, ":status", swap(422, 400), "bad_query"),
    Bug("too fine a step is an internal error", f"GET {RANGE}", "errorType", if_sent("step=0.01", to("internal"))),
    Bug("a site's name is garbled", f"GET {SERIES}", "data[].site", mojibake),
    Bug(
        "a label's values repeat",
        f"GET {API}/label/service/values",
        "data",
        apply(lambda values: [*values, values[-1]]),
    ),
    Bug("a scrape's time is local", f"GET {TARGETS}", f"{TARGET}.lastScrape", later(hours=1), "scrapes_a_target"),
    Bug("a target's error loses its status", f"GET {TARGETS}", f"{TARGET}.lastError", sub(" 404.*", ""), "broken"),
    Bug(
        "a target's pool is not named after its job",
        f"GET {TARGETS}",
        f"{TARGET}.scrapePool",
        sub("^", "job/"),
    ),
    Bug("a counter's type is unknown", f"GET {API}/metadata", "data.orders_total[].type", to("unknown")),
    Bug(
        "an alert's summary is not expanded",
        f"GET {ALERTS}",
        "data.alerts[].annotations.summary",
        sub("Zürich", "{{ $labels.site }}"),
    ),
    Bug("a rule's wait is in minutes", f"GET {RULES}", f"{RULE}.duration", swap(300, 5), "pending"),
    Bug("a recording rule loses its labels", f"GET {RULES}", f"{RULE}.labels", drop, "records_a_rule"),
    Bug("a deletion answers 200", f"POST {ADMIN}/delete_series", ":status", swap(204, 200)),
]
