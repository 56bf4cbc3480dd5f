"""Prefect's server: version 2 on SQLite, then version 3 on PostgreSQL."""

import secrets
import uuid
from datetime import UTC, datetime, timedelta

from client import made_up, poll
from servers import tool

PARAMETERS = {"region": "Île-de-France", "limit": 500, "dry_run": False, "ratio": 0.25}


def serve(host, new):
    settings = {
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
        "PREFECT_UI_ENABLED": "false",
        "PREFECT_API_DATABASE_TIMEOUT": "60",
        "PREFECT_API_DATABASE_CONNECTION_TIMEOUT": "60",
        "PREFECT_API_SERVICES_LATE_RUNS_LOOP_SECONDS": "1",
        "PREFECT_SERVER_CSRF_PROTECTION_ENABLED": "true",
    }
    if new:
        settings["PREFECT_API_DATABASE_CONNECTION_URL"] = host.postgres().replace(":", "+asyncpg:", 1)
    program = tool("prefect-new" if new else "prefect-old") / "prefect"
    host.start(program, "server", "start", "--host", "127.0.0.1", "--port", host.port, **settings)


def connect(api):
    api.headers["Prefect-Csrf-Client"] = client = str(uuid.uuid4())
    api.headers["Prefect-Csrf-Token"] = api.get("/api/csrf-token", client=client)["token"]


def from_now(**span):
    return (datetime.now(UTC) + timedelta(**span)).isoformat()


def flow(api):
    connect(api)
    return api.post("/api/flows/", {"name": made_up("etl"), "tags": ["nightly", "billing"]})["id"]


def run(api, flow_id, **fields):
    return api.post("/api/flow_runs/", {"flow_id": flow_id, "state": {"type": "PENDING"}, **fields})["id"]


def move(api, path, state, **fields):
    return api.post(f"{path}/set_state", {"state": {"type": state, **fields}})


def among(*values):
    return {"any_": values}


def test_registers_a_flow(api):
    api.get("/api/health")
    api.post("/api/flows/", {"name": "no-token"}, fails=True)
    path = f"/api/flows/{flow(api)}"
    api.patch(path, {"tags": ["hourly"]})
    assert api.get(f"/api/flows/name/{api.get(path)['name']}")["tags"] == ["hourly"]
    api.post("/api/flows/", {"name": "in/out"}, fails=True)
    api.delete(path)
    api.get(path, fails=True)


def test_runs_a_flow(api):
    key = run(api, flow(api), parameters=PARAMETERS, tags=["manual"])
    move(api, path := f"/api/flow_runs/{key}", "RUNNING")
    move(api, path, "COMPLETED", message="All 500 rows loaded")
    assert api.get(path)["state_type"] == "COMPLETED"
    api.get("/api/flow_run_states/", flow_run_id=key)
    move(api, path, "PENDING")


def test_retries_a_run(api):
    key = run(api, flow(api), empirical_policy={"retries": 1, "retry_delay": 600})
    move(api, path := f"/api/flow_runs/{key}", "RUNNING")
    assert move(api, path, "FAILED", message="Connection reset")["status"] == "REJECT"
    api.get(path)
    api.post(f"{path}/set_state", {"state": {"type": "EXPLODED"}}, fails=True)


def test_tracks_tasks_and_logs(api):
    key = run(api, flow(api))
    move(api, f"/api/flow_runs/{key}", "RUNNING")
    task = {"flow_run_id": key, "name": "extract", "task_key": "etl.extract", "dynamic_key": "0"}
    task_id = api.post("/api/task_runs/", task)["id"]
    move(api, f"/api/task_runs/{task_id}", "RUNNING")
    lines = [(20, "Reading orders"), (30, "3 rows have no price"), (40, "Currency ¥ is unknown")]
    line = {"name": "etl", "flow_run_id": key, "task_run_id": task_id}
    api.post("/api/logs/", [{**line, "level": n, "message": text, "timestamp": from_now()} for n, text in lines])
    api.post("/api/logs/filter", {"logs": {"flow_run_id": among(key), "level": {"ge_": 30}}, "sort": "TIMESTAMP_ASC"})
    api.post("/api/task_runs/filter", {"flow_runs": {"id": among(key)}})


def test_pages_through_runs(api):
    where = {"flows": {"id": among(flow_id := flow(api))}}
    for name in ("backfill", "Audit", "export", "Rebuild"):
        run(api, flow_id, name=name)
    api.post("/api/flow_runs/count", where)
    for offset in (0, 3):
        api.post("/api/flow_runs/filter", {**where, "sort": "NAME_ASC", "limit": 3, "offset": offset})
    api.post("/api/flow_runs/filter", {**where, "flow_runs": {"name": {"like_": "AUD"}}})
    api.post("/api/flow_runs/filter", {"limit": 5000}, fails=True)


def test_schedules_a_deployment(api):
    schedule = {"schedule": {"cron": "0 6 * * 1-5", "timezone": "Europe/Paris"}, "active": True}
    deployment = {"name": "weekdays", "flow_id": flow(api), "parameters": PARAMETERS, "schedules": [schedule]}
    path = f"/api/deployments/{api.post('/api/deployments/', deployment)['id']}"
    api.patch(path, {"description": "Loads yesterday's orders", "version": "2"})
    api.post(f"{path}/create_flow_run", {"parameters": {"limit": 10}})
    api.post(f"{path}/schedules", [{"schedule": {"cron": "every day"}}], fails=True)
    api.post(f"{path}/pause_deployment")
    assert api.get(path)["paused"]


def test_marks_a_run_late(api):
    state = {"type": "SCHEDULED", "state_details": {"scheduled_time": from_now(minutes=-5)}}
    key = run(api, flow(api), state=state)
    poll(lambda: api.get(f"/api/flow_runs/{key}"), lambda found: found["state_name"] == "Late", every=0.5)


def test_manages_a_work_pool(api):
    connect(api)
    api.post("/api/work_pools/", pool := {"name": made_up("pool"), "type": "process", "concurrency_limit": 4})
    api.post("/api/work_pools/", pool, fails=True)
    path = f"/api/work_pools/{pool['name']}"
    api.post(f"{path}/queues", {"name": "urgent", "priority": 1})
    api.post(f"{path}/workers/heartbeat", {"name": made_up("worker")})
    api.post(f"{path}/workers/filter", {})
    api.post(f"{path}/queues/filter", {})
    api.get(path)


def test_keeps_variables(api):
    connect(api)
    variable = {"name": made_up("bucket").replace("-", "_"), "value": "exports-eu", "tags": ["storage"]}
    api.post("/api/variables/", variable)
    api.post("/api/variables/", variable, fails=True)
    api.patch(path := f"/api/variables/name/{variable['name']}", {"value": "exports-us"})
    assert api.get(path)["value"] == "exports-us"
    api.delete(path)
    api.get(path, fails=True)


def test_stores_a_secret(api):
    connect(api)
    kind = api.get("/api/block_types/slug/secret")["id"]
    schema = api.post("/api/block_schemas/filter", {"block_schemas": {"block_type_id": among(kind)}})[0]["id"]
    block = {"name": made_up("key"), "block_type_id": kind, "block_schema_id": schema}
    block["data"] = {"value": secrets.token_hex(8)}
    path = f"/api/block_documents/{api.post('/api/block_documents/', block)['id']}"
    api.get(path)
    api.delete(path)


def test_publishes_a_report(api):
    connect(api)
    report = {"key": made_up("report"), "type": "markdown", "description": "Daily totals"}
    for text in ("# 12 orders", "# 14 orders"):
        api.post("/api/artifacts/", {**report, "data": text})
    assert api.get(f"/api/artifacts/{report['key']}/latest")["data"] == "# 14 orders"
    api.post("/api/artifacts/", {**report, "key": "Not A Key"}, fails=True)


def test_limits_concurrency(api):
    connect(api)
    api.post("/api/v2/concurrency_limits/", {"name": (name := made_up("database")), "limit": 2})
    api.post("/api/v2/concurrency_limits/increment", slots := {"names": [name], "slots": 2})
    api.post("/api/v2/concurrency_limits/increment", slots, fails=True)
    api.post("/api/v2/concurrency_limits/decrement", {**slots, "slots": 1})
    assert api.get(f"/api/v2/concurrency_limits/{name}")["active_slots"] == 1
