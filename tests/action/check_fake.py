"""Holds the stand-in, and what the Action asks and expects, to GitHub's OpenAPI description. See `make check-fake`."""

import json
import os
import subprocess
from pathlib import Path

import msgspec.inspect
import pytest
from fake_github import ROUTES
from fake_runner import BASE, TIP
from jsonschema import Draft202012Validator

from flagdiff.github import replies

DESCRIPTION = json.loads(Path(os.environ["OPENAPI"]).read_text())
BASELINE = "flagdiff.baseline.json"
FOLDER = {"format-1.json": '{"version": 1, "accepted": []}', "notes/why.md": "", "logo.png": b"\0"}


def resolved(node):
    while "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        node = DESCRIPTION["components"][section][name]
    if not (parts := [resolved(part) for part in node.get("allOf", [])]):
        return node
    return {
        "properties": {key: inner for part in parts for key, inner in part.get("properties", {}).items()},
        "required": [key for part in parts for key in part.get("required", [])],
    }


def narrowed(schema, value):
    """The schema for as deep as `value` goes: a key may be absent, but none may be made up."""
    schema = dict(resolved(schema))
    for choice in ("oneOf", "anyOf"):
        if choice in schema:
            return {"anyOf": [narrowed(one, value) for one in schema[choice]]}
    kept = {key: schema[key] for key in ("type", "enum", "pattern", "maxLength") if key in schema}
    if value is None and schema.get("nullable"):
        return {}
    if isinstance(value, dict) and "properties" in schema:
        known = {key: narrowed(inner, value[key]) for key, inner in schema["properties"].items() if key in value}
        kept |= {"properties": known, "additionalProperties": False}
    if isinstance(value, list) and value and "items" in schema:
        kept["prefixItems"] = [narrowed(schema["items"], item) for item in value]
    return kept


def validate(schema, value):
    Draft202012Validator(narrowed(schema, value)).validate(value)


def json_schema(part):
    return resolved(part)["content"]["application/json"]["schema"]


def test_every_route_is_asked_and_answered_as_described(job, github):
    job.record({"n": 1}, {"n": 2})
    job.upload("old", b"", expired=True, digest=None)
    github.add_comment(7, "by a deleted account", None)
    job.commit(BASE, "flagdiff.toml", "#" * (2 << 20))
    job.commit(BASE, BASELINE, FOLDER)
    job.run(commit_status="true")
    job.add_run(1, "push", TIP, "main")
    job.upload("report", job.workspace / "flagdiff-report", run=1)
    job.run(baseline_artifact="report")
    github.identity = {"login": "maintainer", "type": "User"}
    job.on_workflow_run()
    job.run()

    asked = [request for request in github.requests if request.route]
    assert {(request.verb, request.route) for request in asked if request.reply.status < 400} == set(ROUTES)
    for request in asked:
        operation = DESCRIPTION["paths"][request.route][request.verb.lower()]
        assert set(request.query) <= {resolved(one)["name"] for one in operation.get("parameters", [])}
        if request.body is not None:
            schema = resolved(json_schema(operation["requestBody"]))
            validate(schema, request.body)
            assert set(schema["required"]) <= set(request.body)
        response = resolved(operation["responses"][str(request.reply.status)])
        assert set(request.reply.headers) <= set(response.get("headers", {}))
        if request.reply.body is not None:
            validate(json_schema(response), request.reply.body)


def test_the_graphql_query_is_valid_and_is_answered_as_the_schema_does(job, github):
    job.record({"n": 1}, {"n": 1})
    job.commit(BASE, BASELINE, FOLDER)
    job.run(comment="never")
    [request] = github.asked("/graphql")

    def answer(**changes):
        asked = {**request.body, **request.reply.body["data"]["repository"]["object"], **changes}
        script = Path(__file__).with_name("ask_graphql.cjs")
        return json.loads(subprocess.check_output(["node", script], input=json.dumps(asked), text=True))

    assert answer() == request.reply.body
    assert "errors" in answer(query=request.body["query"].replace("oid", "sha"))


def test_the_events_are_as_described(job):
    for start, schema in (
        (job.on_pull_request, "webhook-pull-request-opened"),
        (job.on_merge_group, "webhook-merge-group-checks-requested"),
        (job.on_workflow_run, "webhook-workflow-run-completed"),
    ):
        start()
        validate(DESCRIPTION["components"]["schemas"][schema], json.loads(job.payload))


def test_the_check_sees_drift():
    artifact = DESCRIPTION["components"]["schemas"]["artifact"]
    for drifted in ({"run_attempt": 2}, {"id": "9"}, {"name": None}, {"workflow_run": {"event": "push"}}):
        assert not Draft202012Validator(narrowed(artifact, drifted)).is_valid(drifted)


def assert_promised(kind, schema, where):
    schema = resolved(schema)
    options = kind.types if isinstance(kind, msgspec.inspect.UnionType) else (kind,)
    assert not schema.get("nullable") or msgspec.inspect.NoneType() in options, f"{where} may be null"
    for option in options:
        if isinstance(option, msgspec.inspect.ListType):
            assert_promised(option.item_type, schema["items"], where)
        for field in getattr(option, "fields", ()):
            assert not field.required or field.name in schema["required"], f"{where}.{field.name} may be absent"
            if field.name in schema["properties"]:
                assert_promised(field.type, schema["properties"][field.name], f"{where}.{field.name}")


@pytest.mark.parametrize(
    ("kind", "schema"),
    [
        (replies.Artifact, "artifact"),
        (replies.Comment, "issue-comment"),
        (replies.Commit, "git-commit"),
        (replies.Content, "blob"),
        (replies.Content, "content-file"),
        (replies.Event, "webhook-merge-group-checks-requested"),
        (replies.Event, "webhook-pull-request-opened"),
        (replies.Event, "webhook-pull-request-synchronize"),
        (replies.Event, "webhook-workflow-run-completed"),
        (list[replies.Listed], "content-directory"),
        (replies.Pull, "pull-request"),
        (replies.Pull, "pull-request-simple"),
        (replies.Ref, "git-ref"),
        (replies.Repository, "full-repository"),
        (replies.Run, "workflow-run"),
        (replies.User, "private-user"),
    ],
)
def test_the_action_insists_only_on_what_github_promises(kind, schema):
    assert_promised(msgspec.inspect.type_info(kind), DESCRIPTION["components"]["schemas"][schema], schema)
