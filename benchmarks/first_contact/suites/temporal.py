"""Temporal's HTTP API, with no workers, and with planted bugs."""

import uuid

from bugs import Bug, apply, drop, if_sent, later, reverse, sub, swap, to
from client import Client, made_up, poll
from servers import free_port, tool

SPACE = "/api/v1/namespaces/default"


def serve(host, new):
    command = [tool("temporal") / "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
    command += ["--port", free_port(), "--http-port", host.port, "--metrics-port", free_port()]
    command += ["--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
    host.start(*command, TEMPORAL_VERSION_CHECK_DISABLED="1")
    api = Client(host.url, "setup", [])
    poll(lambda: api.get(f"{SPACE}/workflows", fails=None), lambda found: "code" not in found)


def workflow(kind="Checkout", **more):
    return {"workflowType": {"name": kind}, "taskQueue": {"name": "orders"}, **more}


def start(api, kind="Checkout", **more):
    path = f"{SPACE}/workflows/{made_up('order')}"
    return path, api.post(path, workflow(kind, requestId=str(uuid.uuid4()), identity="shop", **more))["runId"]


def schedule(api, spec, **more):
    action = {"startWorkflow": workflow("Report", workflowId=made_up("report"))}
    path = f"{SPACE}/schedules/{made_up('daily')}"
    api.post(path, {"schedule": {"spec": spec, "action": action, **more}, "requestId": str(uuid.uuid4())})
    return path


def test_describes_the_cluster(api):
    api.get("/api/v1/system-info")
    api.get("/api/v1/cluster-info")
    api.get(SPACE)
    api.get(f"{SPACE}/search-attributes")


def test_registers_a_namespace(api):
    space = {
        "namespace": made_up("team"),
        "description": "Für Abrechnung",
        "workflowExecutionRetentionPeriod": "259200s",
    }
    api.post("/api/v1/namespaces", space)
    api.post("/api/v1/namespaces", space, fails=True)
    api.post(f"/api/v1/namespaces/{space['namespace']}/update", {"updateInfo": {"ownerEmail": "ops@example.com"}})
    api.get(f"/api/v1/namespaces/{space['namespace']}")
    api.get("/api/v1/namespaces")
    api.get("/api/v1/namespaces/unknown", fails=True)


def test_starts_a_workflow(api):
    path, _ = start(api, input=[{"total": 49.9, "items": ["tea", "cup"]}], workflowExecutionTimeout="3600s")
    assert api.get(path)["workflowExecutionInfo"]["type"]["name"] == "Checkout"
    api.get(f"{path}/history")
    api.get(f"{SPACE}/workflows/unknown", fails=True)


def test_starts_once_when_retried(api):
    path, body = f"{SPACE}/workflows/{made_up('payment')}", workflow("Charge", requestId=str(uuid.uuid4()))
    api.post(path, body)
    api.post(path, body)
    api.post(path, workflow("Charge"), fails=True)
    api.post(f"{SPACE}/workflows/{made_up('payment')}", {"workflowType": {"name": "Charge"}}, fails=True)


def test_signals_a_workflow(api):
    path, _ = start(api)
    for item in ("tea", "cup", "pot"):
        api.post(f"{path}/signal/add", {"input": [item], "identity": "cart"})
    api.get(f"{path}/history")
    api.get(f"{path}/history-reverse")


def test_pages_through_a_history(api):
    path, _ = start(api)
    for step in ("packed", "shipped"):
        api.post(f"{path}/signal/{step}", {})
    page = api.get(f"{path}/history", maximumPageSize=2)
    api.get(f"{path}/history", maximumPageSize=2, nextPageToken=page["nextPageToken"])


def test_signals_with_start(api):
    path = f"{SPACE}/workflows/{made_up('cart')}"
    api.post(f"{path}/signal-with-start/add", workflow("Cart", signalInput=["tea"]))
    api.post(f"{path}/signal-with-start/add", workflow("Cart", signalInput=["cup"]))
    api.get(path)


def test_cancels_and_terminates(api):
    path, _ = start(api)
    api.post(f"{path}/cancel", {"reason": "Changed my mind"})
    api.post(f"{path}/terminate", {"reason": "Stuck", "identity": "ops"})
    api.get(path)
    api.get(f"{path}/history", historyEventFilterType="HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT")
    api.post(f"{path}/signal/add", {}, fails=True)


def test_restarts_a_closed_workflow(api):
    path, first = start(api)
    api.post(f"{path}/terminate", {})
    api.post(path, workflow())
    api.get(path)
    api.get(path, **{"execution.runId": first})


def test_times_out(api):
    path, _ = start(api, workflowRunTimeout="1s")
    poll(lambda: api.get(path), lambda found: "closeTime" in found["workflowExecutionInfo"], every=0.5)
    api.get(f"{path}/history")


def test_lists_workflows(api):
    kind = made_up("Refund")
    for _ in range(4):
        start(api, kind)
    query = f"WorkflowType = '{kind}'"
    poll(lambda: api.get(f"{SPACE}/workflow-count", query=query), lambda found: found.get("count") == "4")
    page = api.get(f"{SPACE}/workflows", query=query, pageSize=3)
    api.get(f"{SPACE}/workflows", query=query, pageSize=3, nextPageToken=page["nextPageToken"])
    api.get(f"{SPACE}/workflow-count", query=f"{query} GROUP BY ExecutionStatus")
    api.get(f"{SPACE}/workflows", query="Colour = 'red'", fails=True)


def test_pauses_a_schedule(api):
    path = schedule(api, {"cronString": ["30 6 * * *"], "timezoneName": "UTC"})
    api.get(path)
    api.post(f"{path}/patch", {"patch": {"pause": "Holidays"}})
    poll(lambda: api.get(path), lambda found: found["schedule"]["state"].get("paused"))
    year = {"startTime": "2040-02-27T00:00:00Z", "endTime": "2040-03-02T00:00:00Z"}
    api.get(f"{path}/matching-times", **year)
    api.delete(path)


def test_triggers_a_schedule(api):
    path = schedule(api, {"interval": [{"interval": "86400s"}]})
    api.post(f"{path}/patch", {"patch": {"triggerImmediately": {}}})
    poll(lambda: api.get(path), lambda found: "recentActions" in found["info"])
    poll(lambda: api.get(f"{SPACE}/schedules"), lambda found: path.rpartition("/")[2] in str(found))
    api.get(f"{SPACE}/schedules/unknown", fails=True)


def test_keeps_a_memo(api):
    path, _ = start(
        api, memo={"fields": {"customer": "Zoë"}}, retryPolicy={"maximumAttempts": 3}, workflowStartDelay="600s"
    )
    api.get(path)
    api.get(f"{path}/history")
    api.post(f"{path}/terminate", {"reason": "Not needed"})
    api.post(f"{path}/terminate", {}, fails=True)


def test_describes_a_task_queue(api):
    start(api)
    api.get(f"{SPACE}/task-queues/orders")
    api.get(f"{SPACE}/batch-operations")


REQUESTS = set()


def started_again(run, answer):
    retried = answer.sent in REQUESTS
    REQUESTS.add(answer.sent)
    return run[:-12] + uuid.uuid4().hex[:12] if retried else run


def another_run(run, answer):
    return run[:-12] + uuid.uuid4().hex[:12]


ONE, SCHEDULE = f"{SPACE}/workflows/{{id}}", f"GET {SPACE}/schedules/{{id}}"
INFO, EVENTS, TEAM = "workflowExecutionInfo", "history.events", "GET /api/v1/namespaces/{id}"
STARTED = f"{EVENTS}[].workflowExecutionStartedEventAttributes"
BUGS = [
    Bug(
        "a retention of three days became one", TEAM, "config.workflowExecutionRetentionTtl", swap("259200s", "86400s")
    ),
    Bug("an owner's address is lost", TEAM, "namespaceInfo.ownerEmail", drop),
    Bug(
        "a namespace's id changes when it is updated",
        "POST /api/v1/namespaces/{id}/update",
        "namespaceInfo.id",
        apply(lambda old: str(uuid.uuid4())),
        also=(f"{TEAM} namespaceInfo.id", "GET /api/v1/namespaces namespaces[].namespaceInfo.id"),
    ),
    Bug(
        "a retried start makes a second run",
        f"POST {ONE}",
        "runId",
        started_again,
        "retried",
        also=(f"POST {ONE} link.workflowEvent.runId",),
    ),
    Bug(
        "a workflow expires after half its timeout",
        f"GET {ONE}",
        "workflowExtendedInfo.executionExpirationTime",
        later(minutes=-30),
    ),
    Bug("an input's total is rounded", f"GET {ONE}/history", f"{STARTED}.input[].total", apply(round)),
    Bug(
        "an event names another first run",
        f"GET {ONE}/history",
        f"{STARTED}.firstExecutionRunId",
        another_run,
        "signals_a",
    ),
    Bug("a reversed history runs forwards", f"GET {ONE}/history-reverse", EVENTS, reverse, kind="order_changed"),
    Bug("a history's second page is empty", f"GET {ONE}/history", EVENTS, if_sent("nextPageToken", to([])), "pages"),
    Bug("a history's length is a number", f"GET {ONE}", f"{INFO}.historyLength", apply(int), "with_start"),
    Bug(
        "a terminated workflow is called cancelled",
        f"GET {ONE}",
        f"{INFO}.status",
        sub("TERMINATED", "CANCELED"),
        "cancels",
    ),
    Bug("signalling a closed workflow answers 409", f"POST {ONE}/signal/add", ":status", swap(404, 409)),
    Bug("a run closes an hour before it starts", f"GET {ONE}", f"{INFO}.closeTime", later(hours=-1), "restarts"),
    Bug("a list is oldest first", f"GET {SPACE}/workflows", "executions", reverse, kind="order_changed"),
    Bug("a group counts one too many", f"GET {SPACE}/workflow-count", "groups[].count", swap("4", "5")),
    Bug("a schedule's next runs are an hour late", SCHEDULE, "info.futureActionTimes[]", later(hours=1), "pauses"),
    Bug(
        "a schedule skips the leap day",
        f"{SCHEDULE}/matching-times",
        "startTime",
        apply(lambda times: times[:2] + times[3:]),
    ),
    Bug(
        "a schedule's running workflow is another run",
        SCHEDULE,
        "info.runningWorkflows[].runId",
        another_run,
        also=(f"{SCHEDULE} info.recentActions[].startWorkflowResult.runId",),
    ),
    Bug("a delayed start is not delayed", f"GET {ONE}", f"{INFO}.executionTime", later(minutes=-10), "memo"),
    Bug("an error loses its details", f"GET {ONE}", "details", drop),
]
