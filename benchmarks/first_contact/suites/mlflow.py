"""MLflow's tracking server and model registry: version 2 on SQLite, then version 3 on PostgreSQL."""

import secrets
import time

from client import made_up
from servers import tool

API = "/api/2.0/mlflow"


def serve(host, new):
    store = host.postgres() if new else f"sqlite:///{host.folder}/mlflow.db"
    command = [tool("mlflow-new" if new else "mlflow-old") / "mlflow", "server", "--backend-store-uri", store]
    command += ["--host", "127.0.0.1", "--port", host.port, "--workers", 1]
    host.start(*command, MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")


def now():
    return int(time.time() * 1000)


def pairs(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


def experiment(api, name=None, **tags):
    body = {"name": name or made_up("churn"), "tags": pairs(**tags)}
    return api.post(f"{API}/experiments/create", body)["experiment_id"]


def run(api, experiment_id, **more):
    return api.post(f"{API}/runs/create", {"experiment_id": experiment_id, "start_time": now(), **more})["run"]["info"]


def log(api, info, params=(), step=0, **metrics):
    rows = [{**pair, "timestamp": now(), "step": step} for pair in pairs(**metrics)]
    api.post(f"{API}/runs/log-batch", {"run_id": info["run_id"], "metrics": rows, "params": pairs(**dict(params))})


def model(api, versions=0):
    name = made_up("ranker")
    api.post(f"{API}/registered-models/create", {"name": name, "description": "Ranks search results"})
    info = run(api, experiment(api)) if versions else {}
    for _ in range(versions):
        source = f"{info['artifact_uri']}/model"
        api.post(f"{API}/model-versions/create", {"name": name, "source": source, "run_id": info["run_id"]})
    return name


def test_creates_and_renames_an_experiment(api):
    key = experiment(api, name := made_up("pricing"), team="growth", région="Zürich")
    assert api.get(f"{API}/experiments/get", experiment_id=key)["experiment"]["name"] == name
    api.post(f"{API}/experiments/update", {"experiment_id": key, "new_name": f"{name}-v2"})
    api.get(f"{API}/experiments/get-by-name", experiment_name=f"{name}-v2")
    api.get(f"{API}/experiments/get-by-name", experiment_name=name, fails=True)


def test_refuses_bad_experiments(api):
    experiment(api, name := made_up("twice"))
    api.post(f"{API}/experiments/create", {"name": name}, fails=True)
    api.post(f"{API}/experiments/create", {}, fails=True)
    api.get(f"{API}/experiments/get", experiment_id="987654", fails=True)
    api.get(f"{API}/experiments/get", experiment_id="latest", fails=True)


def test_deletes_and_restores_an_experiment(api):
    key = experiment(api)
    api.post(f"{API}/experiments/delete", {"experiment_id": key})
    api.post(f"{API}/experiments/search", {"view_type": "DELETED_ONLY", "max_results": 10})
    api.post(f"{API}/runs/create", {"experiment_id": key}, fails=True)
    api.post(f"{API}/experiments/restore", {"experiment_id": key})
    api.get(f"{API}/experiments/get", experiment_id=key)


def test_pages_through_experiments_by_name(api):
    prefix = made_up("team")
    for name in ("beta", "Alpha", "Zulu", "écho", "delta"):
        experiment(api, f"{prefix}/{name}")
    query = {"filter": f"name LIKE '{prefix}%'", "order_by": ["name ASC"], "max_results": 3}
    page = api.post(f"{API}/experiments/search", query)
    api.post(f"{API}/experiments/search", {**query, "page_token": page["next_page_token"]})


def test_finishes_a_run(api):
    info = run(api, experiment(api), user_id="ana", tags=pairs(commit=secrets.token_hex(20)))
    log(api, info, {"lr": "0.001", "depth": "6"}, auc=0.91234567891, loss=0.25)
    api.post(f"{API}/runs/update", {"run_id": info["run_id"], "status": "FINISHED", "end_time": now()})
    assert api.get(f"{API}/runs/get", run_id=info["run_id"])["run"]["info"]["status"] == "FINISHED"


def test_keeps_a_metric_history(api):
    info = run(api, experiment(api), run_name="baseline")
    for step, loss in enumerate((0.9, 0.42, 1e-9, "NaN")):
        log(api, info, step=step, loss=loss)
    api.get(f"{API}/metrics/get-history", run_id=info["run_id"], metric_key="loss")
    api.get(f"{API}/metrics/get-history", run_id=info["run_id"], metric_key="loss", max_results=2)
    api.get(f"{API}/metrics/get-history", run_id=info["run_id"], metric_key="unknown")


def test_keeps_parameters_fixed(api):
    key = run(api, experiment(api))["run_id"]
    api.post(f"{API}/runs/log-parameter", {"run_id": key, "key": "seed", "value": "7"})
    api.post(f"{API}/runs/log-parameter", {"run_id": key, "key": "seed", "value": "8"}, fails=True)
    api.post(f"{API}/runs/log-metric", {"run_id": key, "key": "auc", "value": "high", "timestamp": now()}, fails=True)
    api.get(f"{API}/runs/get", run_id="0" * 32, fails=True)


def test_tags_and_deletes_a_run(api):
    key = run(api, experiment(api), run_name="nightly")["run_id"]
    api.post(f"{API}/runs/set-tag", {"run_id": key, "key": "stage", "value": "review"})
    api.post(f"{API}/runs/delete-tag", {"run_id": key, "key": "owner"}, fails=True)
    api.post(f"{API}/runs/delete", {"run_id": key})
    api.get(f"{API}/runs/get", run_id=key)


def test_searches_runs(api):
    key = experiment(api)
    for kind, auc in (("forest", 0.81), ("Boosted", 0.93), ("linear", 0.74)):
        log(api, run(api, key), {"kind": kind}, auc=auc)
    search = {"experiment_ids": [key]}
    page = api.post(f"{API}/runs/search", best := {**search, "order_by": ["metrics.auc DESC"], "max_results": 2})
    api.post(f"{API}/runs/search", {**best, "page_token": page["next_page_token"]})
    api.post(f"{API}/runs/search", {**search, "filter": "params.kind ILIKE 'boost%' and metrics.auc > 0.8"})
    api.post(f"{API}/runs/search", {**search, "filter": "auc >> 1"}, fails=True)


def test_logs_a_dataset_and_an_artifact(api):
    info = run(api, key := experiment(api))
    dataset = {"name": "orders", "digest": secrets.token_hex(4), "source_type": "local", "source": "orders.csv"}
    inputs = [{"dataset": dataset, "tags": pairs(context="training")}]
    api.post(f"{API}/runs/log-inputs", {"run_id": info["run_id"], "datasets": inputs})
    api.put(f"/api/2.0/mlflow-artifacts/artifacts/{key}/{info['run_id']}/artifacts/notes.txt", data="first try")
    api.get(f"{API}/artifacts/list", run_id=info["run_id"])
    api.get(f"{API}/runs/get", run_id=info["run_id"])


def test_registers_and_renames_a_model(api):
    name = model(api)
    api.post(f"{API}/registered-models/create", {"name": name}, fails=True)
    api.patch(f"{API}/registered-models/update", {"name": name, "description": "Ranks offers"})
    api.post(f"{API}/registered-models/rename", {"name": name, "new_name": f"{name}-eu"})
    api.delete(f"{API}/registered-models/delete", {"name": f"{name}-eu"})
    api.get(f"{API}/registered-models/get", name=f"{name}-eu", fails=True)


def test_promotes_a_model_version(api):
    name = model(api, versions=2)
    move = {"name": name, "version": "1", "stage": "Production", "archive_existing_versions": True}
    api.post(f"{API}/model-versions/transition-stage", move)
    api.post(f"{API}/model-versions/transition-stage", {**move, "stage": "Live"}, fails=True)
    api.post(f"{API}/registered-models/get-latest-versions", {"name": name, "stages": ["Production"]})
    api.get(f"{API}/model-versions/search", filter=f"name='{name}'")


def test_finds_a_model_by_alias(api):
    name = model(api, versions=1)
    api.post(f"{API}/registered-models/alias", {"name": name, "alias": "champion", "version": "1"})
    api.get(f"{API}/registered-models/alias", name=name, alias="champion")
    api.get(f"{API}/registered-models/alias", name=name, alias="challenger", fails=True)
    api.get(f"{API}/model-versions/get-download-uri", name=name, version="1")
    api.get(f"{API}/registered-models/get", name=name)


def test_lists_recent_work(api):
    api.post(f"{API}/experiments/search", {"max_results": 5, "order_by": ["creation_time DESC"]})
    api.get(f"{API}/registered-models/search", max_results=10, order_by="last_updated_timestamp DESC")
    api.post(f"{API}/experiments/search", {"max_results": 100000}, fails=True)
