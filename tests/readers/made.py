"""Small traces and RRPairs, made to order, and what the readers make of any recording."""

import base64
import io
import json
import uuid
import zipfile
from pathlib import Path

from support import SIDES, call, entry

from flagdiff.model.settings import Limits
from flagdiff.readers import formats, plan
from flagdiff.readers.files import Store
from flagdiff.readers.index import index_run, list_run

FENCE = "```"


def read(path):
    """Each test's exchanges."""
    store = Store(Limits())
    try:
        listed = list_run("run", [Path(path)])
        run = index_run(listed, store.limits, lambda files: [formats.survey(store, one) for one in files])
        assert not run.problems
        return {test: formats.read(store, parts, assets=False) for test, parts in plan.plan([run])[0].items()}
    finally:
        store.close()


def only(path):
    [[exchange]] = read(path).values()
    return exchange


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)  # with no date, so the bytes never vary
    return stream.getvalue()


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def har(*entries):
    return json.dumps({"log": {"entries": entries}})


def trace(body, *, title="a.spec.js:3 › works", second=0, failed=False, clock_ahead=0, **more):
    """The members of a runner's trace with one API call. `clock_ahead` is the runner's lead on the browser."""
    snapshot = {**entry(call(**more), second=second), "_monotonicTime": 500, "_apiRequestRef": "context@1"}
    snapshot["response"]["content"] = {"size": len(json.dumps(body)), "_file": "resources/body.json"}
    wall, monotonic = (SIDES["off"][0].timestamp() + second) * 1000 - 100, 400 + clock_ahead + second / 1000
    steps = [
        {"type": "context-options", "wallTime": wall, "monotonicTime": monotonic},
        {"type": "before", "callId": "hook@1", "title": "Before Hooks", "startTime": monotonic},
    ]
    return {
        "test.trace": lines(*steps, *[{"type": "error"}] * failed),
        "0-trace.trace": lines({"type": "context-options", "title": title}),
        "0-trace.network": json.dumps({"type": "resource-snapshot", "snapshot": snapshot}, separators=(",", ":")),
        "resources/body.json": json.dumps(body),
    }


def pair(body, number=1, *, uri="/teas", status=200, headers=None, tags=None, direction="IN", **response):
    """An RRPair in its JSON form. `number` gives it its uuid and its time."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **(headers or {})}
    return {
        "msgType": "rrpair",
        "ts": f"2026-05-12T14:00:{number:02}.123456789Z",
        "l7protocol": "http",
        "duration": 7,
        "uuid": base64.b64encode(uuid.UUID(int=number).bytes).decode(),
        "direction": direction,
        "tags": tags or {},
        "http": {
            "req": {"method": "GET", "url": uri.partition("?")[0], "uri": uri, "host": "shop:8080"},
            "res": {
                "statusCode": status,
                "headers": {name: [value] for name, value in headers.items()},
                "bodyBase64": base64.b64encode(data).decode(),
                **response,
            },
        },
    }


def replay_of(number):
    return {"source": "generator", "refUuid": str(uuid.UUID(int=number))}


def markdown(one, layout, visible=None):
    """Layouts: A has no fences, B has, C adds the status line, and D keeps no headers or bodies in the hidden JSON."""
    one = json.loads(json.dumps(one))
    request, response = one["http"]["req"], one["http"]["res"]
    if visible is None:
        visible = json.dumps(json.loads(base64.b64decode(response["bodyBase64"])), indent=2)
    head = [f"{name}: " + values[0].replace(",", "\\,") for name, values in response["headers"].items()]
    if layout in "CD":
        head.insert(0, f"HTTP/1.1 {response['statusCode']} Whatever")
    if layout == "D":
        del response["headers"], response["bodyBase64"]
    tags = ", ".join(f"{name}={value}" for name, value in one["tags"].items())
    identifier = uuid.UUID(bytes=base64.b64decode(one["uuid"]))
    port = ":4143:8080" if layout in "AB" else ":8080"
    sections = {
        "REQUEST": [f"{request['method']} http://shop{port}{request['uri']} HTTP/1.1\nHost: shop", ""],
        "RESPONSE": ["\n".join(head), visible],
        "METADATA": [
            f"direction: {one['direction']}\nuuid: {identifier}\nts: {one['ts']}\nduration: 7ms\ntags: {tags}"
        ],
        "INTERNAL - DO NOT MODIFY": [f"json: {json.dumps(one)}"],
    }
    if layout in "AB" and one["direction"] == "OUT":
        sections = {"RESPONSE (MOCK)": sections.pop("RESPONSE"), "SIGNATURE": ["http:host is shop"], **sections}
    elif layout in "AB":
        sections = {"REQUEST (TEST)": sections.pop("REQUEST"), **sections}

    def block(text):
        return text if layout == "A" else "\n".join(filter(None, (FENCE, text, FENCE)))

    return "".join(f"### {name} ###\n" + "\n\n".join(map(block, texts)) + "\n\n" for name, texts in sections.items())


def streamed(one, messages, completeness="GRPC_CALL_COMPLETENESS_COMPLETE"):
    """The layout of a streaming gRPC call."""
    call = {**one, "grpcCall": {"formatVersion": 3, "completeness": completeness}}
    listed = [{"direction": 2, "ordinal": at, "message": message} for at, message in enumerate(messages)]
    sections = {"CALL": call, "MESSAGES": listed, "FRAGMENTS": {}}
    return "SPEEDSCALE GRPC RECORDING V3\n\n" + "".join(
        f"### GRPC {name} ###\n{FENCE}json\n{json.dumps(value, indent=2)}\n{FENCE}\n\n"
        for name, value in sections.items()
    )


def verdicts(report):
    return [endpoint.verdict for endpoint in report.comparisons[0].endpoints]
