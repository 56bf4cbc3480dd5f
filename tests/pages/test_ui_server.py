"""Who may drive `flagdiff ui`, and what it does with bad input."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import run

from flagdiff.storage.baselines import load as load_baseline

BIKES = "/api/projects/bikes"
RUNS = {"runs": ["off", "on"]}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Host": "site.example"}, 403),
        ({"Host": "localhost.site.example"}, 403),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_refuses_all_but_its_own_page(server, project, headers, status):
    for path, body in (("/api/projects", None), (f"{BIKES}/export", None), (f"{BIKES}/comparisons", RUNS)):
        assert server.ask(path, body, **headers)[0] == status
    assert project.history() == []


def test_works_through_a_forwarded_port(server):
    assert server.ask("/api/projects", Host="localhost:9", Origin="http://localhost:9")[0] == 200


def test_the_page_without_a_token_holds_no_data(server, project):
    status, page = server.ask("/", Authorization=None)
    assert status == 200
    assert server.token.encode() not in page
    assert b"bikes" not in page


def test_bad_requests_change_nothing(server, project):
    finding = project.compare()[1].findings[0]
    accept = f"{BIKES}/comparisons/1/accept"
    for path, body, error in (
        ("/api/projects/..", None, "cannot be a project's name"),
        ("/api/projects/cars/export", None, 'has no project "cars"'),
        ("/api/projects?name=x", b"", "the upload: not a zip"),
        (f"{BIKES}/comparisons", b"{", "the JSON is cut off"),
        (f"{BIKES}/comparisons", {"runs": ["off", "../on"]}, 'has no run "../on"'),
        (f"{BIKES}/comparisons", {"runs": ["off"]}, "at least two runs"),
        (accept, {"ids": [], "reason": "all of them"}, "length >= 1"),
        (accept, {"ids": [finding.id], "reason": " "}, "give a reason"),
        (accept, {"ids": ["nothing"], "reason": "why"}, "no change or finding"),
        (f"{BIKES}/drift", {**RUNS, "sensitivity": "loud"}, "loud"),
        (f"{BIKES}/drift/999/accept", {"index": 0}, "out of date"),
    ):
        status, answer = server.ask(path, body)
        assert status == 400, (path, body)
        assert error in answer["error"]
    assert len(project.history()) == 1
    assert server.projects.names() == ["bikes"]
    assert not project.baseline_path.exists()
    assert not project.settings_path.exists()


def test_acceptances_at_once_are_all_kept(server, project):
    ids = {finding.id for finding in project.compare()[1].findings}
    with ThreadPoolExecutor(len(ids)) as pool:
        list(pool.map(lambda one: server.ask(f"{BIKES}/comparisons/1/accept", {"ids": [one], "reason": "yes"}), ids))
    assert {entry.id for entry in load_baseline(project.baseline_path).changes} == ids
    assert server.ask(f"{BIKES}/comparisons/1")[1]["report"]["verdict"] == "pass"
    assert project.history()[0].verdict == "fail"


def test_damage_hides_nothing_else(server, project):
    project.run("on").path.write_text("damaged")
    (server.projects.create("broken").folder / "project.json").write_text("{")
    bikes, broken = server.ask("/api/projects")[1]["projects"]
    assert "problem" not in bikes
    assert "project.json" in broken["problem"]
    shown = server.ask(BIKES)[1]
    assert [run["label"] for run in shown["runs"]] == ["off"]
    assert "on.zip" in shown["problems"][0]


def test_a_port_in_use(server, tmp_path):
    done = run("ui", "--port", server.port, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert f"cannot listen on port {server.port}" in done.stderr


def test_without_the_extra_it_says_what_to_install(tmp_path):
    script = "import sys; sys.modules['uvicorn'] = None; from flagdiff.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "ui"], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 2
    assert "[ui]" in done.stderr
