"""Builds small recordings, and runs flagdiff on them as a library or as a command."""

import base64
import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import forks

import flagdiff

ROOT = Path(__file__).parent.parent
RECORDINGS = ROOT / "tests/recordings"
EXAMPLE = ROOT / "examples/bikeshare/recordings"

# When each side's recording starts, and the port that it calls.
SIDES = {
    "off": (datetime(2026, 5, 12, 14, 0, tzinfo=UTC), 7001),
    "control": (datetime(2026, 5, 12, 14, 10, tzinfo=UTC), 7001),
    "on": (datetime(2026, 5, 12, 14, 25, tzinfo=UTC), 7002),
}
LOST = object()


def call(request="GET /thing", body=b"", *, status=200, media="application/json", send=None, ms=15, **more):
    """One exchange. A body of bytes is stored as it is, a string as text, and anything else as JSON.

    `more` may hold `headers`, `send_headers`, and `entry` for other keys of the HAR entry.
    """
    return {"request": request, "body": body, "status": status, "media": media, "send": send, "ms": ms, **more}


def _pairs(headers):
    return [{"name": name, "value": value} for name, value in headers.items()]


def _text(value):
    return value if isinstance(value, str) else json.dumps(value)


def entry(one, side="off", second=0):
    start, port = SIDES[side]
    method, target = one["request"].split(" ", 1)
    body = one["body"]
    if body is LOST:
        content = {"size": 5000}
    elif isinstance(body, bytes):
        content = {"size": len(body), "text": base64.b64encode(body).decode(), "encoding": "base64"}
    else:
        content = {"size": len(_text(body)), "text": _text(body)}
    request = {
        "method": method,
        "url": target if "://" in target.partition("?")[0] else f"http://localhost:{port}{target}",
        "headers": _pairs(one.get("send_headers", {})),
    }
    if one["send"] is not None:
        request["postData"] = {"mimeType": "application/json", "text": _text(one["send"])}
    headers = _pairs({"Content-Type": one["media"], **one.get("headers", {})})
    return {
        "startedDateTime": (start + timedelta(seconds=second)).isoformat(),
        "time": one["ms"],
        "request": request,
        "response": {"status": one["status"], "headers": headers, "content": content},
        **one.get("entry", {}),
    }


def calls_of(value):
    """A list of `call`s as it is, and any other value as the body of one GET."""
    is_calls = isinstance(value, list) and value and all(isinstance(one, dict) and "request" in one for one in value)
    return value if is_calls else [call(body=value)]


def write_har(path, calls, side="off"):
    entries = [entry(one, side, second) for second, one in enumerate(calls_of(calls))]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
    return path


def compare(folder, off, on, *, control=None, config=None, **options):
    """Writes each side as a HAR file in `folder`, and compares them."""
    if control is not None:
        options["control"] = write_har(folder / "control.har", control, "control")
    if config is not None:
        options["config"] = folder / "flagdiff.toml"
        options["config"].write_text(config)
    return flagdiff.compare(write_har(folder / "off.har", off), write_har(folder / "on.har", on, "on"), **options)


def blocking(report):
    """The blocking findings, as sorted "field kind"."""
    return sorted(f"{finding.field or '-'} {finding.kind}" for finding in report.findings if finding.blocking)


def noise(report):
    return {one.field: one.reason for comparison in report.comparisons for one in comparison.noise}


def run(*args, cwd=None, **options):
    """The real command, in a process of its own. With `options` for `subprocess.run`, in a fresh interpreter too."""
    if not options:
        return forks.python("-m", "flagdiff", *args, cwd=cwd, text=True)
    command = [sys.executable, "-m", "flagdiff", *map(str, args)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120, check=False, **options)
