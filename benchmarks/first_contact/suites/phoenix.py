"""Arize Phoenix's REST API for traces, datasets, experiments and prompts, with planted bugs."""

import json
import secrets
import struct
from datetime import UTC, datetime, timedelta

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to
from client import made_up, poll
from servers import tool

ADMIN = {"Authorization": f"Bearer {(ADMIN_SECRET := f'a1{secrets.token_hex(16)}')}"}
QUESTIONS = [("How long do refunds take?", "Five days", 1.5), ("Où est ma commande ?", "En route", 1), ("Hi", "", 0)]
# Starts Phoenix without its gRPC collector, which cannot be kept to loopback, and which the tests never call.
LAUNCH = """import contextlib, phoenix.server.app, phoenix.server.main
phoenix.server.app.GrpcServer = lambda *args, **options: contextlib.nullcontext()
phoenix.server.main.main()
"""


def serve(host, new):
    settings = {"HOST": "127.0.0.1", "PORT": host.port, "WORKING_DIR": host.folder, "TELEMETRY_ENABLED": False}
    settings |= {"ALLOW_EXTERNAL_RESOURCES": False, "DISABLE_AGENT_ASSISTANT": True, "ENABLE_AUTH": True}
    settings |= {"SECRET": f"a1{secrets.token_hex(16)}", "ADMIN_SECRET": ADMIN_SECRET}
    env = {f"PHOENIX_{name}": str(value) for name, value in settings.items()}
    host.start(tool("phoenix") / "python", host.write("launch.py", LAUNCH), "serve", **env)


def project(api, name=None):
    api.headers.update(ADMIN)
    made = api.post("/v1/projects", {"name": name or made_up("helpdesk"), "description": "Réponses aux clients"})
    return f"/v1/projects/{made['data']['id']}"


def span(trace, name, kind, start, seconds, **fields):
    times = {"start_time": start.isoformat(), "end_time": (start + timedelta(seconds=seconds)).isoformat()}
    context = {"trace_id": trace, "span_id": secrets.token_hex(8)}
    return {"name": name, "span_kind": kind, "context": context, "status_code": "OK", **times, **fields}


def traced(api, app, session=None, ago=60):
    """Sends the three spans of one answer, waits until they are stored, and returns them."""
    trace, start = secrets.token_hex(16), datetime.now(UTC) - timedelta(seconds=ago)
    root = span(trace, "answer", "CHAIN", start, 2.5, attributes={"session.id": session or made_up("chat")})
    child = {"parent_id": root["context"]["span_id"]}
    usage = {"llm.token_count.prompt": 412, "llm.token_count.completion": 38, "llm.temperature": 0.25}
    failed = {"status_code": "ERROR", "status_message": "index timed out"}
    spans = [
        root,
        span(trace, "search", "RETRIEVER", start + timedelta(seconds=0.1), 0.4, **child, **failed),
        span(trace, "write", "LLM", start + timedelta(seconds=0.6), 1.8, **child, attributes=usage),
    ]
    api.post(f"{app}/spans", {"data": spans})
    poll(lambda: api.get(f"{app}/spans", trace_id=trace), lambda page: len(page["data"]) == 3)
    return spans


def upload(api, name, rows, action="create", fails=False):
    api.headers.update(ADMIN)
    columns = {"inputs": [{"question": row[0]} for row in rows], "outputs": [{"answer": row[1]} for row in rows]}
    columns["metadata"] = [{"weight": row[2]} for row in rows]
    return api.post("/v1/datasets/upload", {"action": action, "name": name, **columns}, sync=True, fails=fails)


def dataset(api):
    return f"/v1/datasets/{upload(api, made_up('golden'), QUESTIONS)['data']['dataset_id']}"


def just_now():
    end = datetime.now(UTC)
    return {"start_time": (end - timedelta(seconds=1)).isoformat(), "end_time": end.isoformat()}


def prompt(api, name, text, temperature=0.2, fails=False):
    api.headers.update(ADMIN)
    messages = [{"role": "system", "content": text}, {"role": "user", "content": "{{question}}"}]
    version = {"model_provider": "OPENAI", "model_name": "small", "template": {"type": "chat", "messages": messages}}
    version |= {"template_type": "CHAT", "template_format": "MUSTACHE"}
    version["invocation_parameters"] = {"type": "openai", "openai": {"temperature": temperature}}
    return api.post("/v1/prompts", {"prompt": {"name": name}, "version": version}, fails=fails)


def test_manages_a_project(api):
    api.get("/healthz")
    api.get("/v1/projects", fails=True)
    app = project(api, name := made_up("helpdesk"))
    api.get(f"/v1/projects/{name}")
    api.put(app, {"description": "Archived"})
    api.post("/v1/projects", {"description": "No name"}, fails=True)
    api.delete(app)
    api.get(app, fails=True)


def test_pages_through_projects(api):
    team = made_up("team")
    for name in ("search", "billing", "chat"):
        project(api, f"{team}-{name}")
    first = api.get("/v1/projects", name_contains=team, limit=2)
    api.get("/v1/projects", name_contains=team, limit=2, cursor=first["next_cursor"])
    api.get("/v1/projects", cursor="nonsense", fails=True)


def test_collects_spans(api):
    spans = traced(api, app := project(api))
    api.get(f"{app}/spans", span_kind="LLM")
    api.get(f"{app}/spans", status_code="ERROR")
    api.post(f"{app}/spans", {"data": spans[:1]}, fails=True)
    api.post(f"{app}/spans", {"data": [{"name": "empty"}]}, fails=True)


def test_lists_traces(api):
    app = project(api)
    old, _ = traced(api, app, ago=7200), traced(api, app)
    api.get(f"{app}/traces", sort="start_time", order="asc")
    api.get(f"{app}/traces", start_time=(datetime.now(UTC) - timedelta(hours=1)).isoformat(), include_spans=True)
    api.delete(f"/v1/traces/{old[0]['context']['trace_id']}")
    api.get(f"{app}/traces")


def test_groups_a_conversation(api):
    app, chat = project(api), made_up("chat")
    for ago in (90, 30):
        traced(api, app, chat, ago)
    api.get(f"{app}/sessions")
    api.get(f"/v1/sessions/{chat}")
    api.get("/v1/sessions/unknown", fails=True)


def test_annotates_a_span(api):
    answer = traced(api, app := project(api))[0]["context"]["span_id"]
    note = {"span_id": answer, "name": "helpful", "annotator_kind": "CODE"}
    for result in {"label": "yes", "score": 0.875}, {"label": "no", "score": 0, "explanation": "Hors sujet"}:
        api.post("/v1/span_annotations", {"data": [note | {"result": result}]}, sync=True)
        api.get(f"{app}/span_annotations", span_ids=answer)
    api.post("/v1/span_annotations", {"data": [note | {"span_id": "0" * 16}]}, sync=True, fails=True)


def test_configures_annotations(api):
    api.headers.update(ADMIN)
    config = {"name": made_up("tone"), "type": "CATEGORICAL", "optimization_direction": "MAXIMIZE"}
    config["values"] = [{"label": "warm", "score": 1}, {"label": "neutral", "score": 0.5}, {"label": "curt"}]
    path = f"/v1/annotation_configs/{api.post('/v1/annotation_configs', config)['data']['id']}"
    api.post("/v1/annotation_configs", config, fails=True)
    api.put(path, config | {"description": "How the answer sounds"})
    api.get(path)
    api.delete(path)


def test_uploads_a_dataset(api):
    path = dataset(api)
    name = api.get(path)["data"]["name"]
    assert api.get(f"{path}/examples")["data"]["examples"]
    api.get("/v1/datasets", name=name)
    upload(api, "", QUESTIONS, fails=True)
    api.delete(path)
    api.get(path, fails=True)


def test_versions_a_dataset(api):
    first = upload(api, name := made_up("golden"), QUESTIONS[:2])["data"]
    upload(api, name, QUESTIONS[2:], "append")
    api.get(path := f"/v1/datasets/{first['dataset_id']}")
    api.get(f"{path}/versions")
    api.get(f"{path}/examples", version_id=first["version_id"])
    api.get(f"{path}/csv")


def test_labels_a_dataset(api):
    path = dataset(api)
    label = api.post("/v1/dataset_labels", {"name": made_up("approved"), "color": "#33c5e8"})["data"]["id"]
    for _ in range(2):
        api.put(f"{path}/labels/{label}")
    api.get(f"{path}/labels")
    api.delete(f"/v1/dataset_labels/{label}")
    api.get(f"{path}/labels")


def test_runs_an_experiment(api):
    examples = api.get(f"{(path := dataset(api))}/examples")["data"]["examples"]
    made = api.post(f"{path}/experiments", {"name": made_up("baseline"), "metadata": {"top_k": 4}})
    trial = f"/v1/experiments/{made['data']['id']}"
    for example in examples[:2]:
        run = {"dataset_example_id": example["id"], "output": example["output"], "repetition_number": 1, **just_now()}
        score = {"experiment_run_id": api.post(f"{trial}/runs", run)["data"]["id"], "result": {"score": 2 / 3}}
        api.post("/v1/experiment_evaluations", {"name": "overlap", "annotator_kind": "CODE", **score, **just_now()})
    api.post(f"{trial}/runs", run, fails=True)
    api.get(trial)
    api.get(f"{trial}/runs")
    api.get(f"{trial}/incomplete-runs")
    api.get(f"{trial}/json")


def test_renames_an_experiment(api):
    experiments = f"{dataset(api)}/experiments"
    made = api.post(experiments, {"name": "draft", "description": "Shorter prompt", "repetitions": 2})
    api.patch(trial := f"/v1/experiments/{made['data']['id']}", {"name": "candidate"})
    api.get(experiments)
    api.delete(trial)
    api.get(trial, fails=True)


def test_versions_a_prompt(api):
    first = prompt(api, name := made_up("greeter"), "Answer briefly.")["data"]["id"]
    prompt(api, name, "Réponds brièvement.", 0.7)
    api.post(f"/v1/prompt_versions/{first}/tags", {"name": "production"})
    api.get(f"/v1/prompts/{name}/latest")
    api.get(f"/v1/prompts/{name}/tags/production")
    api.get(f"/v1/prompts/{name}/versions")
    api.get(f"/v1/prompts/{name}/tags/staging", fails=True)
    prompt(api, "Not A Name!", "Answer.", fails=True)


def test_manages_a_user(api):
    api.headers.update(ADMIN)
    user = {"username": (name := made_up("analyst")), "email": f"{name}@example.com", "role": "MEMBER"}
    asked = {"user": user | {"auth_method": "LOCAL", "password": secrets.token_hex(8)}, "send_welcome_email": False}
    made = api.post("/v1/users", asked)["data"]
    api.post("/v1/users", asked, fails=True)
    api.get("/v1/users")
    api.delete(f"/v1/users/{made['id']}")
    api.delete(f"/v1/users/{made['id']}", fails=True)


def test_issues_a_key(api):
    api.headers.update(ADMIN)
    until = (datetime.now(UTC) + timedelta(days=30)).isoformat()
    made = api.post("/v1/system/api_keys", {"data": {"name": made_up("ci"), "expires_at": until}})["data"]
    api.get("/v1/system/api_keys")
    api.get("/v1/user", headers=(mine := {"Authorization": f"Bearer {made['key']}"}))
    api.delete(f"/v1/system/api_keys/{made['id']}")
    api.get("/v1/user", headers=mine, fails=True)


def as_single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def own_id(parent, answer):
    return answer.body["data"][0]["context"]["span_id"]


def first_end(end, answer):
    return answer.body["data"]["traces"][0]["end_time"]


def last_listed(cursor, answer):
    return cursor and answer.body["data"][-1]["id"]


PROJECT, DATASET, EXPERIMENT = "/v1/projects/{id}", "/v1/datasets/{id}", "/v1/experiments/{id}"
BUGS = [
    Bug("a project's description is garbled", f"GET {PROJECT}", "data.description", mojibake),
    Bug(
        "a cursor points at the last row of its own page",
        "GET /v1/projects",
        "next_cursor",
        last_listed,
        also=("GET /v1/projects data",),
    ),
    Bug("a span is its own parent", f"GET {PROJECT}/spans", "data[].parent_id", if_sent("span_kind=LLM", own_id)),
    Bug("a failed span loses its message", f"GET {PROJECT}/spans", "data[].status_message", to(""), "collects_spans"),
    Bug("a trace's total leaves out the completion", f"GET {PROJECT}/traces", "data[].token_count_total", to(412)),
    Bug(
        "an ascending sort descends",
        f"GET {PROJECT}/traces",
        "data",
        if_sent("order=asc", reverse),
        kind="order_changed",
    ),
    Bug("a conversation ends with its first trace", "GET /v1/sessions/{id}", "data.end_time", first_end),
    Bug("a score of zero is null", f"GET {PROJECT}/span_annotations", "data[].result.score", swap(0, None)),
    Bug("a duplicate configuration answers 500", "POST /v1/annotation_configs", ":status", swap(409, 500)),
    Bug(
        "a configuration's labels come back sorted",
        "GET /v1/annotation_configs/{id}",
        "data.values",
        apply(lambda values: sorted(values, key=lambda value: value["label"])),
    ),
    Bug("appended examples are not counted", f"GET {DATASET}", "data.example_count", swap(3, 2), "versions_a_dataset"),
    Bug("a version's time loses its zone", f"GET {DATASET}/versions", "data[].created_at", sub(r"\+00:00", "")),
    Bug("an export is labelled as plain text", f"GET {DATASET}/csv", ":header.content-type", sub("csv", "plain")),
    Bug("a label that is set twice is listed twice", f"GET {DATASET}/labels", "data", apply(lambda rows: rows * 2)),
    Bug("a score is stored in single precision", f"GET {EXPERIMENT}/json", "[].annotations[].score", apply(as_single)),
    Bug("an experiment's metadata is read as text", f"GET {EXPERIMENT}", "data.metadata", apply(json.dumps)),
    Bug("renaming an experiment clears its description", f"PATCH {EXPERIMENT}", "data.description", to(None)),
    Bug(
        "a tagged prompt has the latest settings",
        "GET /v1/prompts/{id}/tags/production",
        "data.invocation_parameters.openai.temperature",
        swap(0.2, 0.7),
    ),
    Bug("the list of users omits who must reset a password", "GET /v1/users", "data[].password_needs_reset", drop),
    Bug("a key is listed as lasting a day longer", "GET /v1/system/api_keys", "data[].expires_at", later(days=1)),
]
