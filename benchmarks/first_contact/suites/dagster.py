"""Dagster's web UI, which speaks GraphQL, in a browser. With planted bugs."""

import json
import re
import uuid

from browser import runner  # noqa: F401
from bugs import Bug, apply, if_sent, mojibake, sub, without_last
from playwright.sync_api import expect
from servers import HERE, tool

PROJECT = "/locations/shop"


def serve(host, new):
    at_once = {"module": "dagster.core.run_coordinator", "class": "DefaultRunCoordinator"}
    settings = {"telemetry": {"enabled": False}, "nux": {"enabled": False}, "run_coordinator": at_once}
    host.write("dagster.yaml", json.dumps(settings))
    host.write("shop.py", (HERE / "suites/dagster_project.py").read_text())
    command = [tool("dagster") / "dagster-webserver", "--module-name", "shop", "--host", "127.0.0.1"]
    host.start(*command, "--port", host.port, DAGSTER_HOME=str(host.folder))


def visit(page, path, text):
    page.goto(path)
    sees(page, text)


def sees(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()
    page.wait_for_timeout(1500)


def test_browses_the_catalog(page):
    visit(page, "/assets", "customers")
    page.get_by_role("link", name="orders").first.click()
    sees(page, "One row for each order")


def test_lists_jobs(page):
    visit(page, "/jobs", "nightly")
    page.get_by_role("link", name="nightly").first.click()
    sees(page, "Rebuilds every table")


def test_launches_a_run(page):
    visit(page, f"{PROJECT}/jobs/nightly", "Rebuilds every table")
    with page.expect_response(re.compile("op=LaunchPipelineExecution")) as launched:
        page.get_by_role("button", name="Materialize all").click()
    visit(page, f"/runs/{launched.value.json()['data']['launchPipelineExecution']['run']['id']}", "RUN_SUCCESS")


def test_lists_runs(page):
    visit(page, "/runs", "Success")


def test_reads_a_materialization(page):
    visit(page, "/assets/orders?view=events", "average")


def test_starts_a_schedule(page):
    visit(page, f"{PROJECT}/schedules/nightly_schedule", "nightly_schedule")
    with page.expect_response(re.compile("op=StartThisSchedule")):
        page.locator("label:has(input[type=checkbox])").first.click()
    sees(page, "Next tick")


def another_run(run, answer):
    return str(uuid.uuid4())


def graphql(change, operation, field, edit):
    return Bug(change, "POST /graphql", f"data.{field}", if_sent(f"op={operation}", edit))


EVENT = "assetOrError.assetEventHistory.results[]"
BUGS = [
    graphql(
        "a description is decoded as Latin-1", "AssetViewDefinition", "assetOrError.definition.description", mojibake
    ),
    graphql("an average is rounded", "RecentAssetEvents", f"{EVENT}.metadataEntries[].floatValue", apply(round)),
    graphql("an event names another run", "RecentAssetEvents", f"{EVENT}.runId", another_run),
    graphql("a listed run loses a tag", "RunsFeedRoot", "runsFeedOrError.results[].tags", without_last),
    graphql(
        "a run ends an hour later", "RunsFeedRoot", "runsFeedOrError.results[].endTime", apply(lambda at: at + 3600)
    ),
    graphql(
        "the next ticks ignore the time zone",
        "ScheduleRoot",
        "scheduleOrError.futureTicks.results[].timestamp",
        apply(lambda at: at + 3600),
    ),
    graphql("a count became text", "StartThisSchedule", "startSchedule.scheduleState.runningCount", apply(str)),
    Bug(
        "a pushed log line has another number",
        "GET /graphql",
        "payload.data.pipelineRunLogs.messages[].message",
        sub("Joined 1250", "Joined 1205"),
        shows="1205",
    ),
]
