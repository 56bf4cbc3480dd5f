"""Servers on loopback for the proxy and the replay to call."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager

from aiohttp import web
from support import EXAMPLE

from flagdiff.recording import proxy
from flagdiff.recording.har_log import HarLog
from flagdiff.recording.target import Target

BIKESHARE = EXAMPLE.parent
SUITES = BIKESHARE / "suites"
SERVED = ["--serve", f"{sys.executable} {BIKESHARE / 'server.py'} {{port}}", "--target", "http://127.0.0.1:{port}"]
BUGS = {"price", "startedAt", "total"}


@contextmanager
def serving(handle, *, raw=False, tls=None):
    """`handle` takes a request or, with `raw`, a connection's reader and writer."""
    stop = Future()

    async def serve(listener):
        if raw:
            server = await asyncio.start_server(handle, sock=listener)
        else:
            server = await asyncio.get_running_loop().create_server(web.Server(handle), sock=listener, ssl=tls)
        await asyncio.wrap_future(stop)
        server.close()

    listener = socket.create_server(("127.0.0.1", 0))
    url = f"{'https' if tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
    thread = threading.Thread(target=lambda: asyncio.run(serve(listener)))
    thread.start()
    try:
        yield url
    finally:
        stop.set_result(None)
        thread.join()


@contextmanager
def proxying(url, folder, warnings=None, **options):
    warn = (warnings if warnings is not None else []).append
    with proxy.listen(0) as listener, proxy.recording(listener, Target.of(url, **options), HarLog(folder), warn) as own:
        yield own


@contextmanager
def unreachable():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def bikeshare(flag):
    with unreachable() as url:
        pass
    command = [sys.executable, BIKESHARE / "server.py", url.rpartition(":")[2]]
    with subprocess.Popen(command, env={**os.environ, "NEW_BACKEND": flag}) as server:
        try:
            until(Target.of(url).listens)
            yield url
        finally:
            server.kill()


def until(holds):
    for _ in range(3000):
        if holds():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")


def entries(folder):
    """By test."""
    logs = [json.loads(path.read_text())["log"] for path in sorted(folder.rglob("*.har"))]
    return {log["_test"]: sorted(log["entries"], key=lambda entry: entry["startedDateTime"]) for log in logs}


def changed(report):
    """The last keys of the blocking findings of a JSON report."""
    findings = [one for comparison in json.loads(report)["comparisons"] for one in comparison["findings"]]
    return {(one["field"] or one["kind"]).rpartition(".")[2] for one in findings if one["blocking"]}
