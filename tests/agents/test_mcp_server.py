"""`flagdiff mcp`, as a real process with the SDK's client."""

import json
import os
import subprocess
import sys

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from support import EXAMPLE, call, run, write_har

import flagdiff
from flagdiff.mcp.pages import MOST_CHARS
from flagdiff.projects.home import Projects

TOKEN = "q7Xk2LmZ9rTv4BnW8cYd1HsJ5fGa3PeU"


class Agent:
    def __init__(self, portal, client, folder):
        self.portal, self.client, self.folder = portal, client, folder

    def raw(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        (content,) = result.content
        assert len(content.text) <= MOST_CHARS
        assert content.text.isprintable()
        return result.is_error, content.text

    def ask(self, tool, **arguments):
        failed, text = self.raw(tool, **arguments)
        assert not failed, text
        return json.loads(text)

    def pages(self, tool, key, **arguments):
        offset = 0
        while offset is not None:
            reply = self.ask(tool, offset=offset, **arguments)
            yield reply[key]
            offset = reply["next_offset"]

    def diff(self, before, after, **more):
        return self.ask("response_diff", **{"baseline-directory": [str(before)], "in-directory": [str(after)]}, **more)


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agent")
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "flagdiff", "mcp"], cwd=folder, env=dict(os.environ)
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client, folder)


def hars(folder, off, on):
    return write_har(folder / "off.har", off), write_har(folder / "on.har", on, "on")


def test_the_tools_and_their_arguments(agent):
    tools = agent.portal.call(agent.client.list_tools).tools
    assert {tool.name: list(tool.input_schema["properties"]) for tool in tools} == {
        "list_projects": ["offset"],
        "list_reports": ["project", "offset"],
        "read_report": ["report", "section", "offset"],
        "read_finding": ["report", "id", "show", "recording", "offset"],
        "response_diff": ["baseline-directory", "in-directory", "control", "semantic", "project"],
        "detect_drift": ["sources", "sensitivity", "project", "offset"],
    }


def test_from_a_diff_to_the_recorded_call(agent):
    reply, report = agent.diff(EXAMPLE / "off", EXAMPLE / "on"), flagdiff.compare(EXAMPLE / "off", EXAMPLE / "on")
    assert (reply["verdict"], [one["id"] for one in reply["findings"]]) == ("fail", [one.id for one in report.findings])
    for section in ("causes", "endpoints", "noise", "latency"):
        assert agent.ask("read_report", report=reply["report"], section=section)[section]
    for finding in report.findings:
        asked = {"report": reply["report"], "id": finding.id[:6]}
        details = agent.ask("read_finding", **asked)
        assert details["finding"]["after_call"]["source"] == finding.after_call.source
        assert any(line.startswith(("- ", "+ ")) for line in details["lines"])
        recorded = agent.ask("read_finding", show="after", **asked)
        assert (recorded["source"], recorded["lines"][0]) == (
            finding.after_call.source,
            f"{finding.method} {finding.after_call.url}",
        )


def test_from_a_change_to_its_findings_and_routes(agent):
    reply = agent.diff(EXAMPLE / "off", EXAMPLE / "on")
    assert reply["readiness"] == "Not ready to roll out: 3 undecided changes."
    changes = agent.ask("read_report", report=reply["report"], section="changes")["changes"]
    assert [line.split()[0] for line in reply["changes"]] == [change["id"] for change in changes]
    for change in changes:
        assert change["findings"] == [one["id"] for one in reply["findings"] if one["change"] == change["id"]]
        first = agent.ask("read_finding", report=reply["report"], id=change["id"])["finding"]
        assert first["id"] == change["findings"][0]
    routes = agent.ask("read_report", report=reply["report"], section="routes")["routes"]
    assert {route["standing"] for route in routes} == {"new changes", "same"}


def test_a_project_and_its_reports(agent, tmp_path):
    project = Projects(agent.folder / ".flagdiff/projects").create("shop")
    for side, path in zip(("off", "on"), hars(tmp_path, {"total": 5}, {"total": 6}), strict=True):
        project.capture((side, path))
    (listed,) = agent.ask("list_projects")["projects"]
    assert (listed["name"], [run["label"] for run in listed["runs"]]) == ("shop", ["off", "on"])
    reply = agent.diff("off", "on", project="shop")
    (stored,) = agent.ask("list_reports", project="shop")["reports"]
    assert (stored["report"], stored["verdict"]) == (reply["report"], "fail")
    asked = {"report": stored["report"], "id": reply["findings"][0]["id"], "show": "before"}
    assert ' "total": 5' in agent.ask("read_finding", **asked)["lines"]
    drift = agent.ask("detect_drift", sources=["off", "on"], project="shop", sensitivity="permissive")
    assert [one["location"] for one in drift["recommendations"]] == ["http.res.bodyBase64.total"]
    project.capture(("off", write_har(tmp_path / "other.har", {"total": 7})))
    assert "is not the recording that the report has as off" in agent.raw("read_finding", **asked)[1]


def test_a_report_file_needs_to_be_told_its_recording(agent, tmp_path):
    off, on = hars(tmp_path, *([call(body={"n": 1}), call(body={"n": n}, ms=20)] for n in (2, 3)))
    (tmp_path / "report.json").write_text(flagdiff.format_report(report := flagdiff.compare(off, on), "json"))
    asked = {"report": str(tmp_path), "id": report.findings[0].id, "show": "after"}
    assert "give its path as `recording`" in agent.raw("read_finding", **asked)[1]
    assert ' "n": 3' in agent.ask("read_finding", recording=str(on), **asked)["lines"]


def test_pages_hold_everything_once(agent, tmp_path):
    sides = [{f"field{at}": f"{word} {at} " * 30 for at in range(150)} for word in ("old", "new")]
    off, on = hars(tmp_path, *({**side, "long": "word " * 9000} for side in sides))
    reply = agent.diff(off, on)
    pages = list(agent.pages("read_report", "findings", report=reply["report"]))
    assert len(pages) > 1
    assert sorted(one["field"] for page in pages for one in page) == sorted(sides[0])
    pages = agent.pages("detect_drift", "recommendations", sources=[str(off), str(on)], sensitivity="permissive")
    assert sorted(one["field"] for page in pages for one in page) == sorted(sides[0])
    pages = agent.pages("read_finding", "lines", report=reply["report"], id=reply["findings"][0]["id"], show="after")
    assert "word " * 9000 in "".join(line for page in pages for line in page)


def test_credentials_are_masked_and_recorded_text_stays_text(agent, tmp_path):
    def side(note):
        login = call(
            "POST /login?api_key=letmein-99",
            {"token": TOKEN, "copy": TOKEN, "note": note, "big": 2**70},
            send={"password": f"c0rrect-{note[0]}"},
            send_headers={"Authorization": f"Bearer {TOKEN}", "Cookie": "sid=in-the-jar-123"},
            headers={"Set-Cookie": "sid=from-the-oven-1; HttpOnly"},
        )
        return [login]

    off, on = hars(tmp_path, side("a"), side("b\x1b[2J\u202e\x9b"))
    reply = agent.diff(off, on)
    asked = {"report": reply["report"], "id": reply["findings"][0]["id"]}
    replies = [
        reply,
        agent.ask("detect_drift", sources=[str(off), str(on)], sensitivity="permissive"),
        *(agent.ask("read_finding", show=show, **asked) for show in ("diff", "before", "after")),
    ]
    assert reply["findings"][0]["after"] == "b\x1b[2J\u202e\x9b"
    assert {"set-cookie: sid=<masked>; HttpOnly", f' "big": {2**70}'} <= set(replies[-1]["lines"])
    assert [one for one in (TOKEN, "letmein", "c0rrect", "the-jar", "the-oven") if one in str(replies)] == []


def test_settings_are_read_at_each_call_and_semantic_reaches_the_model(agent, tmp_path):
    off, on = hars(tmp_path, {"total": 5}, {"total": 6})
    (model := tmp_path / "model").mkdir()
    assert agent.diff(off, on)["verdict"] == "fail"
    (settings := agent.folder / "flagdiff.toml").write_text(
        f'semantic.model = {json.dumps(str(model))}\n[[rule]]\nfield = "total"\nignore = true\n'
    )
    try:
        assert agent.diff(off, on)["verdict"] == "pass"
        runs = {"baseline-directory": [str(off)], "in-directory": [str(on)]}
        assert "a model's folder holds tokenizer.json" in agent.raw("response_diff", semantic=True, **runs)[1]
    finally:
        settings.unlink()


def test_too_little_to_compare_is_no_pass(agent, tmp_path):
    reply = agent.diff(*hars(tmp_path, [call("GET /a", {})], [call("GET /b", {})]))
    assert (reply["verdict"], "no call of one run pairs" in reply["errors"][0]) == ("error", True)


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("response_diff", {"baseline-directory": ["a"], "in-directory": ["b"]}, "a: no such file or folder"),
        ("response_diff", {"baseline-directory": ["a"]}, "in-directory: Field required"),
        ("detect_drift", {"sources": ["a", "b"], "sensitivty": "strict"}, 'detect_drift has no argument "sensitivty"'),
        ("detect_drift", {"sources": ["a", "b"], "sensitivity": "keen"}, "sensitivity: Input should be"),
        ("list_reports", {"project": "../up"}, '"../up" cannot be a project\'s name'),
        ("list_projects", {"offset": 99}, "offset 99 is past the end"),
        ("read_report", {"report": "diff:999"}, "diff:999: this server keeps only"),
        ("read_report", {"report": "no\nwhere"}, "no\\nwhere: no such file"),
    ],
)
def test_a_mistake_is_a_tool_error_of_one_line(agent, tool, arguments, message):
    failed, text = agent.raw(tool, **arguments)
    assert failed
    assert text.startswith(message)


def test_standard_output_holds_only_protocol_and_the_end_of_input_ends_it(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    drift = {"name": "detect_drift", "arguments": {"sources": [str(EXAMPLE / "off"), str(EXAMPLE / "on")]}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": drift},
    ]
    command, pipe = [sys.executable, "-m", "flagdiff", "mcp"], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdin=pipe, stdout=pipe, text=True) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                reply = json.loads(server.stdout.readline())
                assert (reply["id"], reply["result"].get("isError", False)) == (message["id"], False)
        assert (server.communicate(timeout=60)[0], server.returncode) == ("", 0)


def test_without_the_extra_the_command_says_what_to_install(tmp_path):
    (tmp_path / "mcp.py").write_text('raise ModuleNotFoundError(name="mcp")')
    done = run("mcp", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert 'pip install ".[mcp]"' in done.stderr
