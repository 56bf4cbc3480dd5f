"""Airflow's REST API, with a scheduler, with planted bugs."""

import json
import secrets
import shutil
import subprocess
from base64 import urlsafe_b64encode

from bugs import Bug, apply, drop, if_sent, later, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import HERE, tool

V2 = "/api/v2"
PASSWORDS = {"operator": secrets.token_hex(12), "analyst": secrets.token_hex(12)}


def serve(host, new):
    airflow = tool("airflow") / "airflow"
    (host.folder / "dags").mkdir()
    shutil.copy(HERE / "suites/airflow_dags.py", host.folder / "dags/shop.py")
    settings = {
        "CORE__LOAD_EXAMPLES": "False",
        "CORE__PARALLELISM": "2",
        "CORE__FERNET_KEY": urlsafe_b64encode(secrets.token_bytes(32)).decode(),
        "CORE__SIMPLE_AUTH_MANAGER_USERS": "operator:admin,analyst:viewer",
        "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(host.write("passwords.json", json.dumps(PASSWORDS))),
        "API__BASE_URL": host.url,
        "API_AUTH__JWT_SECRET": secrets.token_hex(32),
    }
    env = {f"AIRFLOW__{name}": value for name, value in settings.items()} | {"AIRFLOW_HOME": str(host.folder)}
    for step in (["db", "migrate"], ["dags", "reserialize"]):
        subprocess.run([airflow, *step], check=True, env=env, cwd=host.folder, capture_output=True)
    host.start(airflow, "api-server", "--host", "127.0.0.1", "--port", host.port, **env)
    host.start(airflow, "scheduler", "--skip-serve-logs", **env)


def log_in(api, name="operator"):
    token = api.post("/auth/token", {"username": name, "password": PASSWORDS[name]})["access_token"]
    api.headers["Authorization"] = f"Bearer {token}"


def trigger(api, dag, **options):
    """Queues a run, and returns its path."""
    run = api.post(runs := f"{V2}/dags/{dag}/dagRuns", {"dag_run_id": made_up("run"), "logical_date": None, **options})
    return f"{runs}/{run['dag_run_id']}"


def finished(api, dag, **options):
    log_in(api)
    api.patch(f"{V2}/dags/{dag}", {"is_paused": False})
    run = trigger(api, dag, **options)
    poll(lambda: api.get(run), lambda found: found["state"] in ("success", "failed"), every=1)
    return run


def test_logs_in(api):
    api.get(f"{V2}/version")
    api.get(f"{V2}/dags", fails=True)
    api.post("/auth/token", {"username": "operator", "password": "wrong"}, fails=True)
    log_in(api, "analyst")
    api.get(f"{V2}/dags/backup")
    api.post(f"{V2}/variables", {"key": "mine", "value": "1"}, fails=True)


def test_lists_dags(api):
    log_in(api)
    assert api.get(f"{V2}/dags", order_by="dag_id", limit=2)["dags"]
    api.get(f"{V2}/dags", tags=["ops", "daily"], tags_match_mode="all")
    api.get(f"{V2}/dagTags")
    api.get(f"{V2}/dags", order_by="colour", fails=True)
    api.get(f"{V2}/importErrors")


def test_describes_a_dag(api):
    log_in(api)
    api.get(f"{V2}/dags/sales/details")
    api.get(f"{V2}/dags/sales/tasks")
    api.get(f"{V2}/dags/sales/dagVersions")
    api.get(f"{V2}/dags/unknown", fails=True)


def test_manages_a_variable(api):
    log_in(api)
    api.post(f"{V2}/variables", variable := {"key": made_up("region"), "value": "Zürich", "description": "Where"})
    api.post(f"{V2}/variables", variable, fails=True)
    api.patch(
        path := f"{V2}/variables/{variable['key']}", {"key": variable["key"], "value": "007"}, update_mask="value"
    )
    api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_imports_variables(api):
    log_in(api)
    team = made_up("team")
    rows = [{"key": f"{team}-{key}", "value": value} for key, value in [("b", "2"), ("a", "1"), ("c", '{"on": true}')]]
    api.patch(f"{V2}/variables", {"actions": [{"action": "create", "entities": rows}]})
    api.patch(f"{V2}/variables", {"actions": [{"action": "create", "entities": rows[:1]}]})
    api.get(f"{V2}/variables", variable_key_pattern=team, order_by="key", limit=2)
    api.get(f"{V2}/variables", variable_key_pattern=team, order_by="key", limit=2, offset=2)


def test_manages_a_connection(api):
    log_in(api)
    about = {"connection_id": made_up("warehouse"), "conn_type": "postgres", "host": "db.example.com", "port": 5432}
    api.post(
        f"{V2}/connections", about | {"login": "etl", "password": "swordfish-1", "extra": '{"sslmode": "require"}'}
    )
    api.patch(path := f"{V2}/connections/{about['connection_id']}", about | {"port": 6432}, update_mask="port")
    api.get(path)
    api.get(f"{V2}/connections")
    api.delete(path)
    api.post(f"{V2}/connections", about | {"connection_id": "no spaces"}, fails=True)


def test_manages_a_pool(api):
    log_in(api)
    api.post(f"{V2}/pools", {"name": (name := made_up("gpu")), "slots": 4, "description": "Training"})
    api.patch(path := f"{V2}/pools/{name}", {"pool": name, "slots": 8, "include_deferred": True})
    api.get(f"{V2}/pools")
    api.delete(path)
    api.delete(f"{V2}/pools/default_pool", fails=True)


def test_runs_a_dag(api):
    run = finished(api, "sales", conf={"limit": 3}, note="For the board")
    api.get(f"{run}/taskInstances", order_by="start_date")
    api.get(f"{run}/taskInstances/extract/xcomEntries/return_value")
    api.get(f"{run}/taskInstances/report/xcomEntries")


def test_reports_a_failure(api):
    run = finished(api, "cleanup")
    api.get(f"{run}/taskInstances/sweep")
    api.get(f"{run}/taskInstances/sweep/tries")
    api.post(f"{run}/clear", {"dry_run": True, "only_failed": True})
    api.patch(run, {"state": "success", "note": "Swept by hand"})


def test_validates_a_run(api):
    log_in(api)
    api.post(f"{V2}/dags/sales/dagRuns", {"logical_date": None, "conf": {"limit": 0}}, fails=True)
    api.post(f"{V2}/dags/sales/dagRuns", {"logical_date": "someday"}, fails=True)
    api.get(f"{V2}/dags/sales/dagRuns/unknown", fails=True)


def test_queues_a_run_while_paused(api):
    log_in(api)
    run = trigger(api, "backup", logical_date="2024-03-01T02:30:00+01:00")
    api.post(f"{V2}/dags/backup/dagRuns", {"logical_date": "2024-03-01T01:30:00Z"}, fails=True)
    api.get(f"{V2}/dagStats", dag_ids="backup")
    api.delete(run)
    api.get(run, fails=True)


def test_filters_runs(api):
    log_in(api)
    runs = [trigger(api, "backup", logical_date=f"2024-04-0{day}T00:00:00Z") for day in (1, 2, 3)]
    api.get(f"{V2}/dags/backup/dagRuns", logical_date_gte="2024-04-02T00:00:00Z", order_by="logical_date")
    api.get(f"{V2}/dags/backup/dagRuns", state="queued", order_by="-logical_date")
    for run in runs:
        api.delete(run)


def test_writes_an_xcom(api):
    log_in(api)
    run = trigger(api, "backup")
    entries = f"{run}/taskInstances/dump/xcomEntries"
    api.post(entries, {"key": "files", "value": ["a.sql", "b.sql"]})
    api.post(entries, {"key": "files", "value": []}, fails=True)
    api.patch(f"{entries}/files", {"value": ["c.sql"]})
    api.get(entries)
    api.delete(run)


def test_announces_an_asset(api):
    log_in(api)
    (asset,) = poll(lambda: api.get(f"{V2}/assets", name_pattern="orders"), lambda page: page["assets"])["assets"]
    api.post(f"{V2}/assets/events", {"asset_id": asset["id"], "extra": {"rows": 12}})
    api.get(f"{V2}/assets/events", asset_id=asset["id"], order_by="-timestamp", limit=1)
    api.post(f"{V2}/assets/events", {"asset_id": 999}, fails=True)


def test_previews_a_backfill(api):
    log_in(api)
    span = {"dag_id": "backup", "from_date": "2024-05-01T00:00:00Z", "to_date": "2024-05-04T00:00:00Z"}
    api.post(f"{V2}/backfills/dry_run", span)
    api.post(f"{V2}/backfills/dry_run", span | {"dag_id": "sales"}, fails=True)
    api.get(f"{V2}/backfills", dag_id="backup")


def test_keeps_an_audit_log(api):
    log_in(api)
    api.post(f"{V2}/pools", {"name": (name := made_up("audit")), "slots": 1})
    api.delete(f"{V2}/pools/{name}")
    api.get(f"{V2}/eventLogs", event="delete_pool", order_by="-when", limit=1)


def test_is_healthy(api):
    poll(lambda: api.get(f"{V2}/monitor/health"), lambda health: health["scheduler"]["status"] == "healthy")


def in_milliseconds(seconds):
    return seconds and round(seconds * 1000)


def when_started(ended, answer):
    return ended and answer.body["start_date"]


def without_the_first(rows):
    return rows[1:]


DAGS, VARIABLES = f"{V2}/dags", f"{V2}/variables"
RUNS = f"{DAGS}/{{id}}/dagRuns"
RUN = f"{RUNS}/{{id}}"
TASK = f"{RUN}/taskInstances/{{id}}"
BUGS = [
    Bug("a viewer's write answers 401", f"POST {VARIABLES}", ":status", swap(403, 401)),
    Bug("the next run is planned in local time", f"GET {DAGS}/backup", "next_dagrun_logical_date", later(hours=-1)),
    Bug("a total of DAGs counts only the page", f"GET {DAGS}", "total_entries", if_sent("limit=2", to(2))),
    Bug("a task forgets what follows it", f"GET {DAGS}/sales/tasks", "tasks[].downstream_task_ids", to([])),
    Bug("a parameter loses its lower bound", f"GET {DAGS}/sales/details", "params.limit.schema.minimum", drop),
    Bug("a variable loses its leading zeros", f"GET {VARIABLES}/{{id}}", "value", sub("^0+", "")),
    Bug("a duplicate in a bulk create is not reported", f"PATCH {VARIABLES}", "create.errors", to([])),
    Bug("a list of connections shows passwords", f"GET {V2}/connections", "connections[].password", to("swordfish-1")),
    Bug("a resized pool keeps its open slots", f"PATCH {V2}/pools/{{id}}", "open_slots", swap(8, 4)),
    Bug("a run loses its note", f"GET {RUN}", "note", to(None), "runs_a_dag"),
    Bug("a task's duration is in milliseconds", f"GET {TASK}", "duration", apply(in_milliseconds)),
    Bug(
        "a run ends when it starts",
        f"GET {RUN}",
        "end_date",
        when_started,
        "reports_a_failure",
        also=(f"GET {RUN} start_date",),
    ),
    Bug("tries count from zero", f"GET {TASK}/tries", "task_instances[].try_number", apply(lambda number: number - 1)),
    Bug("an XCom's value is JSON in a string", f"GET {TASK}/xcomEntries/return_value", "value", apply(json.dumps)),
    Bug("a logical date loses its offset", f"POST {RUNS}", "logical_date", later(hours=1), "while_paused"),
    Bug("a lower bound on dates is exclusive", f"GET {RUNS}", "dag_runs", if_sent("_gte", apply(without_the_first))),
    Bug(
        "runs ignore a descending order",
        f"GET {RUNS}",
        "dag_runs",
        if_sent("=-logical_date", reverse),
        kind="order_changed",
    ),
    Bug(
        "an XCom names another run",
        f"POST {TASK}/xcomEntries",
        "run_id",
        apply(lambda run: made_up("run")),
    ),
    Bug("a backfill leaves out its last day", f"POST {V2}/backfills/dry_run", "backfills", without_last),
    Bug("the audit log names no one", f"GET {V2}/eventLogs", "event_logs[].owner", to("anonymous")),
]
