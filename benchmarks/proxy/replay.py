"""Replays Playwright suites on real servers: python benchmarks/proxy/replay.py [SERVER...]

Run it where `suites/requirements.txt` is on PATH, after `npm install` in `suites`, beside this file. Each suite
runs once behind `flagdiff record` with tracing on, which gives two recordings. Each is replayed on a fresh copy of the
server and on a changed one, and compared with its replay, with no settings and no control.
"""

import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import flagdiff

SUITES = Path(__file__).resolve().parent / "suites"
FLAGDIFF = [sys.executable, "-m", "flagdiff"]
TOOLS = {"PATH": f"{SUITES / 'node_modules/.bin'}{os.pathsep}{os.environ['PATH']}", "JUPYTER_TOKEN": "for-benchmarks"}

# How each server starts in a copy of its folder, and the one change: a file, a text in it, and what replaces that.
SERVERS = {
    "django": (
        "export PYTHONPATH=. DJANGO_SETTINGS_MODULE=library.settings; django-admin migrate --run-syncdb; "
        "django-admin shell -c 'from library.seed import seed; seed()'; "
        "exec django-admin runserver --noreload 127.0.0.1:$PORT",
        ("library/api.py", '"name", "born", "books")', '"name", "books")'),
    ),
    "json-server": ("exec json-server db.json --host 127.0.0.1 --port $PORT", ("db.json", '"metric"', '"imperial"')),
    "datasette": (
        "exec datasette birds.db --host 127.0.0.1 --port $PORT --metadata metadata.json --root",
        ("birds.sql", "18.7", "18.9"),
    ),
    "jupyter": (
        "mkdir files; export JUPYTER_CONFIG_DIR=$PWD/config JUPYTER_DATA_DIR=$PWD/data IPYTHONDIR=$PWD/ipython; "
        "exec jupyter-server --ip 127.0.0.1 --port $PORT --port-retries 0 --allow-root --ServerApp.root_dir files "
        "--FileContentsManager.hash_algorithm=sha256",
        ("serve.sh", "sha256", "md5"),
    ),
}


@contextmanager
def serving(name, folder, *, changed=False):
    command, (file, old, new) = SERVERS[name]
    shutil.copytree(SUITES / name, folder)
    (folder / "serve.sh").write_text(command)
    if changed:
        (folder / file).write_text((folder / file).read_text().replace(old, new))
    for script in folder.glob("*.sql"):
        with closing(sqlite3.connect(script.with_suffix(".db"))) as database:
            database.executescript(script.read_text())
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = os.environ | TOOLS | {"PORT": str(port), "PYTHONUNBUFFERED": "1"}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(["sh", "serve.sh"], cwd=folder, env=variables, stdout=log, stderr=log) as server,
    ):
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def record(name, work):
    with serving(name, work / "server") as url:
        suite = ["sh", "-c", f"BASE_URL={{url}} playwright test --workers 1 --output {work / 'traces'}"]
        variables = os.environ | TOOLS | {"SERVER": name, "SERVER_LOG": str(work / "server/log")}
        command = [*FLAGDIFF, "record", "--target", url, "--out", work / "proxy", "--", *suite]
        subprocess.run(command, cwd=SUITES, env=variables, check=True, capture_output=True)


def replay(name, work, recording, *, changed):
    """How many calls got their recorded status, of how many; and the blocking findings."""
    out = work / f"{recording}-{'changed' if changed else 'fresh'}"
    with serving(name, out.with_suffix(".server"), changed=changed) as url:
        command = [*FLAGDIFF, "replay", work / recording, "--to", url, "--out", out]
        said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    calls, alike = re.search(r"of (\d+) calls .* (\d+) with the recorded status", said).groups()
    findings = flagdiff.compare(work / recording, out).findings
    return f"{alike} of {calls}", {f"{one.field or one.path} {one.kind}" for one in findings if one.blocking}


def main():
    print("| Server | Recording | Calls with the recorded status | Findings on a fresh copy | More on a changed one |")
    print("|---|---|--:|---|---|")
    for name in sys.argv[1:] or SERVERS:
        with tempfile.TemporaryDirectory() as folder:
            record(name, work := Path(folder))
            for recording in ("proxy", "traces"):
                share, fresh = replay(name, work, recording, changed=False)
                _, changed = replay(name, work, recording, changed=True)
                cells = [name, recording, share, *("; ".join(sorted(some)) for some in (fresh, changed - fresh))]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
