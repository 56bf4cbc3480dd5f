"""The REST API of ZenML, a platform for machine-learning pipelines, with planted bugs."""

import json
import secrets
import uuid

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
V1 = "/api/v1"
USERS, ROBOTS, SECRETS, TAGS = (f"{V1}/{name}" for name in ("users", "service_accounts", "secrets", "tags"))
COMPONENTS, STACKS, MODELS, RUNS = (f"{V1}/{name}" for name in ("components", "stacks", "models", "runs"))
VERSIONS, DATASETS, PIPELINES = (f"{V1}/{name}" for name in ("model_versions", "artifact_versions", "pipelines"))


def serve(host, new):
    env = {"ZENML_ANALYTICS_OPT_IN": "false", "ZENML_SERVER": "true", "ZENML_SERVER_AUTO_ACTIVATE": "true"}
    env |= {"ZENML_DEFAULT_USER_NAME": "admin", "ZENML_DEFAULT_USER_PASSWORD": PASSWORD}
    application = "zenml.zen_server.zen_server_api:app"
    host.start(tool("zenml") / "uvicorn", application, "--host", "127.0.0.1", "--port", host.port, **env)


def log_in(api, name="admin", password=PASSWORD, fails=False):
    api.headers.pop("Authorization", None)
    answer = api.post(f"{V1}/login", data={"username": name, "password": password}, fails=fails)
    api.session.cookies.clear()  # The cookie is for the dashboard.
    if not fails:
        api.headers["Authorization"] = f"Bearer {answer['access_token']}"


def create(api, path, /, **fields):
    return api.post(path, fields)["id"]


def find(api, path, /, **query):
    return api.get(path, **query)["items"]


def project(api):
    """Logs in, and returns the id of the default project."""
    log_in(api)
    return api.get(f"{V1}/projects/default")["id"]


def colleague(api):
    api.post(USERS, {"name": (name := made_up("zoe")), "password": PASSWORD, "is_admin": False, "active": True})
    return name


def component(api, kind="orchestrator", **fields):
    return create(api, COMPONENTS, name=made_up("local"), type=kind, flavor="local", configuration={}, **fields)


def stack(api, **fields):
    parts = {kind: [component(api, kind)] for kind in ("orchestrator", "artifact_store")}
    return create(api, STACKS, name=made_up("staging"), components=parts, **fields), parts


def model(api, **fields):
    """Returns what a version of a new model needs."""
    home = project(api)
    return {"project": home, "model": create(api, MODELS, project=home, name=made_up("churn"), **fields)}


def dataset(api, home, name, **fields):
    wish = {"type": "DataArtifact", "uri": f"/data/{uuid.uuid4()}", "save_type": "manual", "has_custom_name": True}
    wish |= {"materializer": "shop.io.Parquet", "data_type": "pandas.DataFrame"}
    return create(api, DATASETS, project=home, artifact_name=name, **wish | fields)


def snapshot(api):
    """Returns what a run of a new pipeline needs."""
    home = project(api)
    wish = {"pipeline": create(api, PIPELINES, project=home, name=(name := made_up("train")))}
    wish |= {"stack": api.get(STACKS, name="default")["items"][0]["id"], "run_name_template": "train-{date}"}
    wish["pipeline_configuration"] = {"name": name, "parameters": {"epochs": 12, "rate": 0.001}}
    return {"project": home, "snapshot": create(api, f"{V1}/pipeline_snapshots", project=home, **wish)}


def run(api, wish, **fields):
    usual = {"name": made_up("nightly"), "status": "running", "start_time": "2025-03-04T02:00:00"}
    usual["orchestrator_run_id"] = str(uuid.uuid4())
    return api.post(RUNS, wish | usual | fields)[0]["id"]


def test_describes_the_server(api):
    assert not api.get(f"{V1}/info")["analytics_enabled"]
    log_in(api)
    api.put(f"{V1}/settings", {"server_name": "Data science", "display_updates": False})
    assert api.get(f"{V1}/settings")["body"]["server_name"] == "Data science"


def test_authenticates(api):
    api.get(USERS, fails=True)
    log_in(api, password="wrong", fails=True)
    log_in(api)
    assert api.get(f"{V1}/current-user")["name"] == "admin"
    api.headers["Authorization"] = "Bearer nonsense"
    api.get(USERS, fails=True)


def test_invites_a_user(api):
    log_in(api)
    user = api.post(USERS, {"name": (name := made_up("omar")), "is_admin": False})
    wish = {"activation_token": user["body"]["activation_token"], "password": PASSWORD, "full_name": "Omar Šarić"}
    api.put(f"{USERS}/{user['id']}/activate", wish)
    log_in(api, name)
    assert api.get(f"{V1}/current-user")["body"]["active"]


def test_limits_a_user(api):
    log_in(api)
    log_in(api, name := colleague(api))
    api.post(USERS, {"name": made_up("friend"), "is_admin": False}, fails=True)
    api.put(f"{USERS}/{name}", {"is_admin": True}, fails=True)
    assert len(find(api, USERS)) == 1


def test_changes_a_password(api):
    log_in(api)
    log_in(api, name := colleague(api))
    api.put(f"{V1}/current-user", {"password": (password := secrets.token_hex(12))}, fails=True)
    api.put(f"{V1}/current-user", {"password": password, "old_password": PASSWORD})
    log_in(api, name, password)


def test_deactivates_a_user(api):
    log_in(api)
    api.put(f"{USERS}/{(name := colleague(api))}/deactivate")
    assert find(api, USERS, name=name, active="false")
    log_in(api, name, fails=True)


def test_rotates_an_api_key(api):
    log_in(api)
    keys = f"{ROBOTS}/{create(api, ROBOTS, name=made_up('ci'), active=True)}/api_keys"
    first = api.post(keys, {"name": "deploy", "description": "For the nightly build"})
    second = api.put(f"{keys}/{first['id']}/rotate", {"retain_period_minutes": 0})
    assert len(find(api, keys, hydrate="true")) == 1
    log_in(api, "", first["body"]["key"], fails=True)
    log_in(api, "", second["body"]["key"])
    assert api.get(f"{V1}/current-user")["body"]["is_service_account"]


def test_manages_a_project(api):
    log_in(api)
    path = f"{V1}/projects/{create(api, f'{V1}/projects', name=made_up('fraud'), display_name='Fraud')}"
    api.put(path, {"description": "Card fraud, Zürich team"})
    assert api.get(f"{path}/statistics")["runs"] == 0
    api.post(f"{V1}/projects", {"name": "Not a slug!"}, fails=True)
    api.delete(path)
    api.get(path, fails=True)


def test_manages_a_secret(api):
    log_in(api)
    secret = create(api, SECRETS, name=(name := made_up("warehouse")), values={"user": "etl", "port": "05432"})
    api.put(path := f"{SECRETS}/{secret}", {"values": {"schema": "sales"}}, patch_values="true")
    assert api.get(path)["body"]["values"]["user"] == "etl"
    api.post(SECRETS, {"name": name}, fails=True)
    api.delete(path)


def test_keeps_a_secret_private(api):
    log_in(api)
    secret = create(api, SECRETS, name=(name := made_up("mine")), private=True, values={"pin": "1234"})
    assert find(api, SECRETS, name=name)
    log_in(api, colleague(api))
    assert not find(api, SECRETS, name=name)
    api.get(f"{SECRETS}/{secret}", fails=True)


def test_lists_flavors(api):
    log_in(api)
    assert "orchestrator" in api.get(f"{V1}/component-types")
    assert find(api, f"{V1}/flavors", type="container_registry", sort_by="name", size=3)


def test_manages_a_component(api):
    log_in(api)
    path = f"{COMPONENTS}/{component(api, labels={'team': 'risk'})}"
    api.put(path, {"name": made_up("laptop"), "environment": {"TZ": "Europe/Zurich"}})
    assert api.get(path)["metadata"]["labels"]
    api.post(COMPONENTS, {"name": made_up("odd"), "type": "toaster", "flavor": "local"}, fails=True)
    api.delete(path)


def test_manages_a_stack(api):
    log_in(api)
    made, parts = stack(api, description="Before production")
    api.put(path := f"{STACKS}/{made}", {"labels": {"tier": "2"}})
    assert len(api.get(path)["metadata"]["components"]) == 2
    api.delete(f"{COMPONENTS}/{parts['orchestrator'][0]}", fails=True)
    api.delete(path)
    api.delete(f"{STACKS}/{find(api, STACKS, name='default')[0]['id']}", fails=True)


def test_manages_a_tag(api):
    log_in(api)
    path = f"{TAGS}/{create(api, TAGS, name=(name := made_up('urgent')), color='red')}"
    api.post(TAGS, {"name": name}, fails=True)
    api.put(path, {"color": "plaid"}, fails=True)
    assert api.put(path, {"color": "teal"})["body"]["color"] == "teal"
    api.delete(path)


def test_manages_a_model(api):
    path = f"{MODELS}/{model(api, license='Apache-2.0', tags=['tabular', 'weekly'])['model']}"
    api.put(path, {"limitations": "Not for accounts < 30 days old", "remove_tags": ["weekly"]})
    assert api.get(path)["metadata"]["license"]
    api.delete(path)
    api.get(path, fails=True)


def test_promotes_a_version(api):
    wish = model(api)
    first, second = (f"{VERSIONS}/{create(api, VERSIONS, **wish)}" for _ in range(2))
    api.put(first, {"stage": "production"})
    api.put(second, {"stage": "production"}, fails=True)
    api.put(second, {"stage": "production", "force": True})
    assert api.get(first)["body"]["stage"]
    assert api.get(f"{MODELS}/{wish['model']}")["resources"]["latest_version_id"]


def test_pages_versions(api):
    wish = model(api)
    for _ in range(5):
        api.post(VERSIONS, wish)
    pages = [find(api, VERSIONS, **wish, sort_by="desc:number", size=2, page=page) for page in (1, 2, 3)]
    assert list(map(len, pages)) == [2, 2, 1]
    api.get(VERSIONS, **wish, size=2, page=9, fails=True)


def test_searches_models(api):
    home, team = project(api), made_up("risk")
    for name, tags in (("fraud", ["realtime"]), ("credit", []), ("refunds", ["realtime"])):
        create(api, MODELS, project=home, name=f"{team}-{name}", tags=tags)
    assert len(find(api, MODELS, project=home, name=f"startswith:{team}", sort_by="asc:name")) == 3
    assert len(find(api, MODELS, project=home, name=f"contains:{team}", tags="realtime")) == 2
    api.get(MODELS, project=home, sort_by="beauty", fails=True)


def test_versions_a_dataset(api):
    home, name = project(api), made_up("orders")
    dataset(api, home, name)
    newest = dataset(api, home, name, metadata={"rows": 120345, "null_share": 0.0125}, tags=["raw"])
    assert api.get(f"{DATASETS}/{newest}")["body"]["version"] == "2"
    assert find(api, DATASETS, project=home, artifact=name)
    api.delete(f"{DATASETS}/{newest}")


def test_links_a_dataset_to_a_version(api):
    version = create(api, VERSIONS, **(wish := model(api)))
    data = dataset(api, wish["project"], made_up("features"))
    link = create(api, links := f"{V1}/model_version_artifacts", model_version=version, artifact_version=data)
    assert len(find(api, links, model_version_id=version)) == 1
    api.delete(f"{VERSIONS}/{version}/artifacts/{link}")
    assert not find(api, links, model_version_id=version)


def test_tracks_a_run(api):
    made = run(api, wish := snapshot(api), tags=["nightly"])
    scores = {"values": {"accuracy": 0.9312}, "types": {"accuracy": "float"}, "project": wish["project"]}
    api.post(f"{V1}/run-metadata", scores | {"resources": [{"id": made, "type": "pipeline_run"}]})
    api.put(path := f"{RUNS}/{made}", {"status": "failed", "status_reason": "Out of memory"})
    assert api.get(f"{path}/status") == "failed"
    assert api.get(path)["metadata"]["run_metadata"]
    api.delete(path)


def test_filters_runs(api):
    wish = snapshot(api)
    for day in (1, 2, 3):
        run(api, wish, start_time=f"2025-03-0{day}T02:00:00")
    query = {"project": wish["project"], "snapshot_id": wish["snapshot"], "sort_by": "desc:start_time"}
    assert len(find(api, RUNS, **query, start_time="gte:2025-03-02 00:00:00")) == 2
    assert not find(api, RUNS, **query, status="completed")
    api.get(RUNS, **query, start_time="gte:yesterday", fails=True)


def test_schedules_a_pipeline(api):
    home = project(api)
    wish = {"pipeline_id": create(api, PIPELINES, project=home, name=made_up("score")), "project": home}
    wish |= {"orchestrator_id": component(api), "name": made_up("mondays"), "active": True}
    made = create(api, f"{V1}/schedules", **wish, cron_expression="30 6 * * 1", start_time="2035-01-01T06:30:00+01:00")
    path = f"{V1}/schedules/{made}"
    assert api.get(path)["body"]["active"]
    api.delete(path, soft="false")


def another_id(value, answer):
    return str(uuid.uuid4())


def the_user(value, answer):
    return answer.body["body"]["artifact_version"]["body"]["user_id"]


ONE = "/{id}"
BUGS = [
    Bug("a setting is not saved", f"GET {V1}/settings", "body.display_updates", to(True)),
    Bug("a wrong password answers 403", f"POST {V1}/login", ":status", swap(401, 403), "authenticates"),
    Bug("a name is read as Latin-1", f"GET {V1}/current-user", "body.full_name", mojibake, "invites"),
    Bug(
        "a used activation token is kept",
        f"PUT {USERS}{ONE}/activate",
        "body.activation_token",
        lambda value, answer: json.loads(answer.sent)["activation_token"],
    ),
    Bug(
        "a refusal says that a user exists",
        f"POST {V1}/login",
        "detail[]",
        sub("is not active", "exists, but is not active"),
        "deactivates",
    ),
    Bug(
        "a key's rotation is dated in local time",
        f"GET {ROBOTS}{ONE}/api_keys",
        "items[].metadata.last_rotated",
        later(hours=1),
    ),
    Bug("a secret's digits lose a leading zero", f"GET {SECRETS}{ONE}", "body.values.port", swap("05432", "5432")),
    Bug(
        "a list shows a secret's values",
        f"GET {SECRETS}",
        "items[].body.values",
        to({"pin": "1234"}),
        also=(f"GET {SECRETS} items[].body.values.pin",),
    ),
    Bug("a last, partial page is not counted", f"GET {V1}/flavors", "total_pages", swap(3, 2)),
    Bug("an edit loses a component's environment", f"GET {COMPONENTS}{ONE}", "metadata.environment.TZ", drop),
    Bug(
        "a stack's orchestrator has another id",
        f"GET {STACKS}{ONE}",
        "metadata.components.orchestrator[].id",
        another_id,
    ),
    Bug("a repeated tag answers 400", f"POST {TAGS}", ":status", swap(409, 400)),
    Bug("a model's text is escaped", f"GET {MODELS}{ONE}", "metadata.limitations", sub("<", "&lt;"), "manages"),
    Bug("a replaced version stays in production", f"GET {VERSIONS}{ONE}", "body.stage", swap("archived", "production")),
    Bug("a latest version's name is stale", f"GET {MODELS}{ONE}", "resources.latest_version_name", swap("2", "1")),
    Bug(
        "names are sorted the wrong way",
        f"GET {MODELS}",
        "items",
        if_sent("asc%3Aname", reverse),
        "searches",
        kind="order_changed",
    ),
    Bug("a list of versions lacks the newest", f"GET {DATASETS}", "items", without_last),
    Bug("a link names the user as its version", f"POST {V1}/model_version_artifacts", "body.model_version", the_user),
    Bug("a score is rounded", f"GET {RUNS}{ONE}", "metadata.run_metadata.accuracy", apply(lambda x: round(x, 2))),
    Bug("a failed run is still in progress", f"PUT {RUNS}{ONE}", "body.in_progress", to(True)),
    Bug("a schedule's offset is ignored", f"GET {V1}/schedules{ONE}", "body.start_time", later(hours=1)),
]
