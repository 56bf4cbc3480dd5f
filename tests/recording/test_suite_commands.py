"""`flagdiff record` and `flagdiff run`, as commands."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from recording_support import BUGS, SERVED, SUITES, bikeshare, changed, entries, unreachable, until
from support import ROOT, run

from flagdiff import FlagdiffError
from flagdiff.recording.suite import sides_of
from flagdiff.recording.target import Target

FLAG = ["--flag", "NEW_BACKEND=off,on"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "flagdiff.pytest_plugin", "-p", "no:cacheprovider"]


def script(code=""):
    """Gets the stations, which no bug touches, and then does as told."""
    first = "import os, sys, time, urllib.request as u; u.urlopen(os.environ['FLAGDIFF_URL'] + '/api/stations').read()"
    return ["--", sys.executable, "-c", f"{first}; {code}"]


@pytest.fixture(scope="module")
def old():
    with bikeshare("off") as url:
        yield url


def test_run_finds_the_examples_bugs_with_a_control(tmp_path):
    reset = ["--reset", "echo $NEW_BACKEND {flag} >> resets"]
    suite = ["--", sys.executable, SUITES / "smoke.py"]
    done = run("run", *FLAG, *SERVED, *reset, "--format", "json", *suite, cwd=tmp_path)
    assert (done.returncode, changed(done.stdout)) == (1, BUGS)
    assert [one["label"] for one in json.loads(done.stdout)["controls"]] == ["off.again"]
    assert (tmp_path / "resets").read_text() == "off off\noff off\non on\n"
    assert "run 3 of 3: on (NEW_BACKEND=on)" in done.stderr
    assert (tmp_path / ".flagdiff/runs/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_plugin_names_tests_and_shared_fixtures(old, tmp_path, workers):
    more = """
@pytest.fixture(scope="module")
def tidy():
    yield
    requests.get(f"{BASE_URL}/api/plans")

def test_httpx(tidy):
    import httpx2
    httpx2.get(f"{BASE_URL}/api/stations")
"""
    (tmp_path / "test_api.py").write_text((SUITES / "test_api.py").read_text() + more)
    done = run("record", "--target", old, "--out", "run", "--", *PYTEST, "-n", workers, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    paths = {test: {one["request"]["url"].split("/")[4] for one in calls} for test, calls in entries(tmp_path).items()}
    assert paths == {
        "rider (setup)": {"login"},
        "test_api.py::test_buys_a_pass[day]": {"passes"},
        "test_api.py::test_buys_a_pass[week]": {"passes"},
        "test_api.py::test_takes_a_ride": {"rides"},
        "test_api.py::test_httpx": {"stations"},
        "test_api.py::tidy (teardown)": {"plans"},
    }


def test_run_takes_three_values_and_captures_into_a_project(old, tmp_path):
    run("project", "create", "shop", cwd=tmp_path)
    flag = ["--flag", "B=mysql,pg,lite", "--no-control", "--header", "X-Backend: {flag}"]
    done = run("run", *flag, "--target", old, "--project", "shop", "--format", "json", *script(), cwd=tmp_path)
    pairs = [(one["before"], one["after"]) for one in json.loads(done.stdout)["comparisons"]]
    assert (done.returncode, pairs) == (0, [("mysql", "pg"), ("mysql", "lite"), ("pg", "lite")])
    assert "mysql, pg, lite" in run("project", "history", "shop", cwd=tmp_path).stdout


def test_a_second_control_shows_what_the_first_repeated_by_chance(tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    # Each run takes the first line that is left.
    (tmp_path / "orders").write_text('["eu", "gift"]\n["eu", "gift"]\n["gift", "eu"]\n["gift", "eu"]\n')
    reset = "head -n 1 orders > site/tags.json; tail -n +2 orders > left; mv left orders"
    serve = f"{sys.executable} -m http.server -b 127.0.0.1 -d site {{port}}"
    suite = [sys.executable, "-c", "import sys, urllib.request as u; u.urlopen(sys.argv[1]).read()", "{url}/tags.json"]
    options = ["--controls", 2, "--reset", reset, "--serve", serve, "--target", "http://127.0.0.1:{port}"]
    done = run("run", *FLAG, *options, "--recordings", "runs", "--format", "json", "--", *suite, cwd=tmp_path)
    assert [one["label"] for one in json.loads(done.stdout)["controls"]] == ["off.again", "off.again-2"]
    assert done.returncode == 0
    assert run("compare", "off", "on", "--control", "off.again", cwd=tmp_path / "runs").returncode == 1


@pytest.mark.parametrize(("more", "code"), [([], 2), (["--allow-failures"], 0)])
def test_a_suite_that_fails_is_named_and_is_no_pass(old, tmp_path, more, code):
    suite = script("sys.exit(3 * (os.environ['NEW_BACKEND'] == 'on'))")
    done = run("run", *FLAG, "--target", old, "--no-control", *more, *suite, cwd=tmp_path)
    assert (done.returncode, done.stderr.count('the suite failed in "on" (exit code 3)')) == (code, 1)
    assert "only the suite sees NEW_BACKEND" in done.stderr


def test_an_unreachable_target_stops_the_runs_and_keeps_the_earlier_ones(old, tmp_path):
    with unreachable() as down:
        done = run("run", *FLAG, "--target", old, "--target", down, "--recordings", "kept", *script(), cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.endswith(f"{down} answered no call; the earlier runs are in kept\n")
    assert len(entries(tmp_path / "kept/off")["suite"]) == 1


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--serve", "true", "--target", "OLD"], "is in use before --serve has started"),
        (["--serve", "exit 4", "--target", "http://127.0.0.1:{port}"], "--serve ended with exit code 4"),
        (["--reset", "exit 5"], 'run "off": --reset failed with exit code 5'),
        (["--config", "absent.toml", "--reset", "exit 5"], "absent.toml: no such file"),
        ([], "nothing was recorded (the suite's exit code is 0); give --target"),
    ],
)
def test_run_says_what_went_wrong(old, tmp_path, args, message):
    done = run("run", *FLAG, *(old if arg == "OLD" else arg for arg in args), "--", "true", cwd=tmp_path)
    assert (done.returncode, message in done.stderr.splitlines()[-1]) == (2, True)


def test_record_keeps_the_calls_of_a_suite_that_is_killed(old, tmp_path):
    done = run("record", "--target", old, "--out", tmp_path, *script("os.kill(os.getpid(), 9)"))
    assert (done.returncode, len(entries(tmp_path)["suite"])) == (137, 1)
    again = run("record", "--target", old, "--out", tmp_path, *script())
    assert (again.returncode, "is not empty" in again.stderr, len(entries(tmp_path)["suite"])) == (2, True, 1)


def test_a_port_in_use_is_one_line(old, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("record", "--target", old, "--port", taken.getsockname()[1], "--out", tmp_path, "--", "true")
    assert (done.returncode, done.stderr.count("\n"), "is in use" in done.stderr) == (2, 1, True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_process(tmp_path, stop):
    serve = ["--serve", f"echo $$ >> pids; exec {SERVED[1]}", *SERVED[2:]]
    suite = script("os.system('sleep 300 & echo $! $PPID >> pids; touch ready'); time.sleep(300)")
    command = [sys.executable, "-m", "flagdiff", "run", *FLAG, *serve, "--recordings", "kept", *suite]
    heed = partial(signal.signal, stop, signal.SIG_DFL)  # a shell's background job would hand SIGINT down as ignored
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        until((tmp_path / "ready").exists)
        process.send_signal(stop)
        said = process.communicate(timeout=60)[1]  # ends only once every process that holds the pipe has
    assert (process.returncode, said.splitlines()[-1]) == (130, "flagdiff: interrupted; what was recorded is in kept")
    assert len(entries(tmp_path / "kept/off")["suite"]) == 1
    stats = [Path(f"/proc/{pid}/stat") for pid in (tmp_path / "pids").read_text().split()]
    assert [stat for stat in stats if stat.exists() and ") Z" not in stat.read_text()] == []


@pytest.mark.parametrize(
    ("command", "added"),
    [
        (["playwright", "test", "-g", "x"], "test -g x --trace on --output"),
        (["pytest"], "--tracing on --output"),
        (["pytest", "{{url}}", "${out}", "--to={out}"], "{{url}} ${out} --to="),
    ],
)
def test_tracing_is_turned_on(tmp_path, command, added):
    (tmp_path / command[0]).write_text('#!/bin/sh\necho "$@" > args\n')
    (tmp_path / command[0]).chmod(0o755)
    path = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run("run", *FLAG, "--recordings", "runs", "--", *command, cwd=tmp_path, env=path)
    assert (tmp_path / "args").read_text().removesuffix(f"{tmp_path}/runs/off\n").strip() == added


@pytest.mark.parametrize(
    ("flag", "labels"),
    [("A=0,1,2", "off off.again on on-2"), ("A=,../x", "off off.again on"), ("A=v1,v2", "v1 v1.again v2")],
)
def test_labels(flag, labels):
    assert [side.label for side in sides_of(flag, [], 1)[1]] == labels.split()


@pytest.mark.parametrize("flag", ["A", "A=on", "=a,b", "A=x,x"])
def test_a_bad_flag(flag):
    with pytest.raises(FlagdiffError, match="--flag"):
        sides_of(flag, [], 1)


@pytest.mark.parametrize(
    "url", ["localhost:80", "ftp://a", "http://", "http://a:99999", "http://me:hush@a", "http://a?b"]
)
def test_a_bad_target(url):
    with pytest.raises(FlagdiffError, match="give a server as") as raised:
        Target.of(url)
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("command", [[], ["run"], ["compare"], ["project"], ["project", "capture"]])
def test_help_shows_no_python_and_cuts_nothing_off(command):
    shown = run(*command, "--help").stdout.partition("\n\n")[2]
    assert [bad for bad in ("<list", "<str", "<path", "...\n") if bad in shown] == []


@pytest.mark.parametrize("command", ["run", "record", "replay"])
def test_every_option_is_documented(command):
    options = set(re.findall(r"--[a-z-]+[a-z]", run(command, "--help").stdout)) - {"--help"}
    section = (ROOT / "docs/recording.md").read_text().partition(f"\n## {command}\n")[2].partition("\n## ")[0]
    assert sorted(option for option in options if f"`{option}" not in section) == []
