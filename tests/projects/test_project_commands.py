"""`flagdiff project`, from capture to a colleague's report."""

import json
import re
import shlex
import subprocess
import sys
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import EXAMPLE, RECORDINGS, ROOT, blocking, call, run, write_har

import flagdiff
from flagdiff import FlagdiffError
from flagdiff.gate import format_one
from flagdiff.model.baseline import Baseline
from flagdiff.projects import history
from flagdiff.projects.home import Projects
from flagdiff.storage import baselines


@pytest.fixture
def project(tmp_path):
    made = Projects(tmp_path / ".flagdiff/projects").create("shop")
    made.capture(write_har(tmp_path / "off", {"total": 5}))
    made.capture(write_har(tmp_path / "on", {"total": 6}, "on"))
    return made


def test_from_capture_to_a_colleagues_report(tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "flagdiff.toml").write_text("tolerance = 0.01\n")
    assert "with a copy of flagdiff.toml" in run("project", "create", "bikes", cwd=mine).stdout
    captured = run("project", "capture", "bikes", f"old={EXAMPLE}/off", f"new={EXAMPLE}/on", cwd=mine)
    assert [line.split(",")[0] for line in captured.stdout.splitlines()] == [
        "bikes: captured old",
        "bikes: captured new",
    ]

    compared = run("project", "compare", "bikes", cwd=mine)
    assert (compared.returncode, compared.stdout.split()[:2]) == (1, ["Comparing", "old"])
    change = re.search(r"^  (\w{12})  ", compared.stdout, re.MULTILINE)[1]
    assert (
        run(*shlex.split(compared.stdout.splitlines()[-1].replace(" ID ", f" {change} "))[1:], cwd=mine).returncode == 0
    )
    report = run("project", "compare", "bikes", "--format", "json", cwd=mine).stdout
    assert json.loads(report)["comparisons"][0]["summary"]["intended"] == 1
    assert run("project", "export", "bikes", cwd=mine).returncode == 0

    theirs = ("--projects", tmp_path / "theirs")
    assert (
        "2 runs (old, new) and 2 comparisons" in run("project", "import", mine / "bikes.flagdiff.zip", *theirs).stdout
    )
    assert run("project", "compare", "bikes", "--format", "json", *theirs).stdout == report
    assert run("project", "history", "bikes", "2", "--format", "json", *theirs).stdout == report
    assert [line[0] for line in run("project", "history", "bikes", *theirs).stdout.splitlines()[1:]] == ["3", "2", "1"]
    assert run("project", "list", *theirs).stdout.splitlines()[1].startswith("bikes    old, new  fail")
    assert run("project", "delete", "bikes", "--run", "old", *theirs).returncode == 0
    assert [line.split()[0] for line in run("project", "list", "bikes", *theirs).stdout.splitlines()] == ["RUN", "new"]
    assert run("project", "delete", "bikes", *theirs).returncode == 0
    assert list((tmp_path / "theirs").iterdir()) == []


@pytest.mark.parametrize(
    "folder",
    [EXAMPLE, *(RECORDINGS / name for name in ("trace-1.40", "trace-1.66", "html-report", "har-zip", "pytest"))],
    ids=lambda folder: folder.name,
)
def test_captured_runs_give_the_report_of_their_recordings(tmp_path, folder):
    project = Projects(tmp_path).create("p")
    for side in ("off", "on"):
        project.capture(folder / side)
    assert project.compare()[1] == flagdiff.compare(folder / "off", folder / "on")


def test_drift_of_stored_runs(project):
    assert [one.field for one in project.drift(sensitivity="permissive").recommendations] == ["total"]


def test_capturing_a_label_again_replaces_it_whole_and_keeps_its_place(tmp_path, project):
    project.capture(("off", write_har(tmp_path / "two.har", [call(body={"total": 6}), call("GET /stale", {})])))
    assert blocking(project.compare()[1]) == ["- endpoint_gone"]
    project.capture(("off", write_har(tmp_path / "one.har", {"total": 6})))
    entry, _ = project.compare()
    assert (entry.runs, entry.verdict) == (["off", "on"], "pass")


def test_a_capture_that_is_killed_midway_leaves_the_old_run(tmp_path, project):
    before = project.run("on").path.read_bytes()
    script = f"""
import os
from flagdiff.projects.home import Projects
die_midway = lambda doing, done, _: doing == "capturing on" and done and os._exit(9)
Projects().open("shop").capture({str(EXAMPLE / "on")!r}, die_midway)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == 9
    assert (project.labels(), project.run("on").path.read_bytes()) == (["off", "on"], before)
    project.capture(tmp_path / "on")
    assert sorted(path.name for path in (project.folder / "runs").iterdir()) == ["off.zip", "on.zip"]


def test_a_damaged_recording_is_not_captured(tmp_path, project):
    write_har(tmp_path / "run/good.har", {"total": 1})
    (tmp_path / "run/bad.har").write_bytes((tmp_path / "on").read_bytes()[:-20])
    with pytest.raises(FlagdiffError, match=r"bad\.har: "):
        project.capture(("on", tmp_path / "run"))
    assert project.compare()[1].findings[0].after == 6


def test_a_folder_that_holds_the_project_is_not_captured(tmp_path, project):
    with pytest.raises(FlagdiffError, match="holds a captured run"):
        project.capture(("all", tmp_path))


def test_page_assets_that_were_not_captured_are_never_a_match(tmp_path):
    project = Projects(tmp_path).create("p")
    for side, script in (("off", "a = 1"), ("on", "a = 2")):
        asset = call("GET /app.js", script, media="text/javascript", entry={"_resourceType": "script"})
        project.capture((side, write_har(tmp_path / f"{side}.har", [call(body={}), asset], side)))
    assert project.compare()[1].verdict == "pass"
    project.settings_path.write_text("page_assets = true")
    report = project.compare()[1]
    assert (report.verdict, "captured without page_assets" in report.errors[0]) == ("error", True)
    for side in ("off", "on"):
        project.capture((side, tmp_path / f"{side}.har"))
    assert project.compare()[1].verdict == "fail"


def test_the_last_twenty_comparisons_are_kept_even_when_made_at_once(project):
    _, report = project.compare()
    with ThreadPoolExecutor(4) as pool:
        added = list(pool.map(lambda _: history.add(project.folder / "history", report).number, range(22)))
    assert sorted(added) == list(range(2, 24))
    assert [entry.number for entry in project.history()] == list(range(23, 3, -1))
    with pytest.raises(FlagdiffError, match="has no comparison 3; it keeps 4 to 23"):
        project.report(3)


@pytest.mark.parametrize("name", ["..", "../up", "a/b", "a\\b", "/abs", ".hidden", "", "NUL", "a\n", "x" * 65, "end."])
def test_a_name_or_label_cannot_lead_elsewhere(tmp_path, project, name):
    projects, before = Projects(project.folder.parent), sorted(tmp_path.rglob("*"))
    attempts = [projects.create, projects.open, projects.delete, project.run, project.delete_run]
    if name:
        attempts.append(lambda label: project.capture((label, tmp_path / "on")))
    for attempt in attempts:
        with pytest.raises(FlagdiffError):
            attempt(name)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["create", "Shop"], 'already has "Shop"'),
        (["compare", "shpo"], 'has no project "shpo"; there is shop'),
        (["compare", "shop", "off", "no"], 'has no run "no"; its runs are off, on'),
        (["capture", "shop", "ON=on"], "labels must differ in more than case"),
        (["capture", "shop", "on=nowhere"], "nowhere: no such file or folder"),
        (["export", "shop", "off"], "off: exists, and is not an earlier export"),
        (["import", "off"], "off: not a zip"),
    ],
)
def test_a_mistake_is_one_line_and_exit_2(tmp_path, project, args, message):
    done = run("project", *args, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_damaged_project_does_not_hide_the_others_and_can_be_mended(tmp_path, project):
    Projects(project.folder.parent).create("sound")
    project.run("on").path.write_bytes(b"PK\x03\x04 and no more")
    done = run("project", "list", cwd=tmp_path)
    assert (done.returncode, "sound" in done.stdout, "on.zip: " in done.stderr) == (2, True, True)
    project.capture(tmp_path / "on")
    assert project.compare()[1].verdict == "fail"


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{")])
def test_a_lost_history_entry_is_made_again_and_a_lost_report_is_left_out(tmp_path, project, damage):
    projects, made = Projects(project.folder.parent), [project.compare()[0] for _ in range(2)]
    damage(project.report_path(1).with_name("entry.json"))
    assert [(entry.number, entry.verdict, entry.new) for entry in project.history()] == [(2, "fail", 1), (1, "fail", 1)]
    damage(project.report_path(2))
    (warning,) = projects.export("shop", tmp_path / "shop.zip")
    assert warning.startswith("comparison 2 is left out")
    assert [entry.runs for entry in projects.import_(tmp_path / "shop.zip", "copy").history()] == [made[0].runs]


def test_a_project_that_would_not_import_is_not_exported(tmp_path, project):
    project.baseline_path.write_text("{")
    with pytest.raises(FlagdiffError, match="not a valid baseline"):
        Projects(project.folder.parent).export("shop", tmp_path / "shop.zip")
    assert not (tmp_path / "shop.zip").exists()


def test_a_project_with_raised_limits_is_imported_with_a_warning(tmp_path, project):
    project.settings_path.write_text("[limits]\nbody_mb = 500")
    Projects(project.folder.parent).export("shop", tmp_path / "shop.zip")
    done = run("project", "import", "shop.zip", "--replace", cwd=tmp_path)
    assert (done.returncode, "raises limits.body_mb" in done.stderr) == (0, True)


def test_history_from_before_a_name_was_masked_is_not_exported(tmp_path, project):
    projects = Projects(project.folder.parent)
    project.compare()
    project.settings_path.write_text('mask = ["total"]')
    for side in ("off", "on"):
        project.capture(tmp_path / side)
    project.compare()
    (warning,) = projects.export("shop", tmp_path / "shop.zip")
    assert warning == 'comparison 1 is left out: it may show "total", which is masked now'
    assert [entry.number for entry in projects.import_(tmp_path / "shop.zip", "copy").history()] == [2]


@pytest.mark.parametrize("in_format_one", [False, True])
def test_an_export_holds_no_accepted_value_of_a_field_that_is_masked_now(tmp_path, in_format_one):
    projects = Projects(tmp_path / "projects")
    project = projects.create("shop")
    sides = {
        "off": {"owner": {"email": "ada@old.example"}, "link": "/find?email=eve&n=1", "total": 5},
        "on": {
            "owner": {"email": "bob@new.example"},
            "link": "/find?email=eve&n=2",
            "total": 6,
            "payer": {"email": "cy@pay.example"},
        },
    }
    for side, body in sides.items():
        project.capture(write_har(tmp_path / side, body, side))
    report = project.compare()[1]
    if in_format_one:
        entries = [
            format_one.entry(one, "ok", None, "intended", any_value=False, any_test=False) for one in report.findings
        ]
        project.baseline_path.write_bytes(baselines.in_one_piece(Baseline(accepted=entries)))
    else:
        flagdiff.accept(report, baseline=project.baseline_path, reason="ok")
    project.settings_path.write_text('mask = ["email"]')
    for side in sides:
        project.capture(tmp_path / side)
    projects.export("shop", tmp_path / "shop.zip")

    exported = zipfile.ZipFile(tmp_path / "shop.zip").read("flagdiff.baseline.json").decode()
    assert ".example" not in exported and "=eve" not in exported and '"after": 6' in exported
    assert b"ada@old.example" in baselines.in_one_piece(baselines.load(project.baseline_path))
    copy = projects.import_(tmp_path / "shop.zip", "copy")
    assert copy.compare()[1].findings == project.compare()[1].findings


def test_a_baseline_travels_in_one_piece_and_can_be_accepted_into_either_way(tmp_path, project):
    projects = Projects(project.folder.parent)
    flagdiff.accept(project.compare()[1], baseline=project.baseline_path, reason="rounding", as_="bug")
    assert project.baseline_path.is_dir()
    projects.export("shop", tmp_path / "shop.zip")
    made = projects.create("made", baseline=project.baseline_path)
    assert baselines.load(made.baseline_path) == baselines.load(project.baseline_path)
    copy = projects.import_(tmp_path / "shop.zip", "copy")
    assert [copy.compare(fail_on=terms)[1].verdict for terms in ("new", "bugs")] == ["pass", "fail"]
    copy.capture(write_har(tmp_path / "on", {"total": 6, "tax": 1}, "on"))
    flagdiff.accept(copy.compare()[1], baseline=copy.baseline_path, reason="new field")
    assert copy.compare()[0].known == 2


def test_a_project_keeps_its_own_copy_of_the_openapi_document(tmp_path):
    (document := tmp_path / "api.json").write_text('{"openapi": "3.0.3", "paths": {"/{a}": {"get": {}, "put": {}}}}')
    (config := tmp_path / "flagdiff.toml").write_text('openapi = "api.json"')
    projects = Projects(tmp_path / "projects")
    project = projects.create("shop", config=config)
    document.unlink()
    for side in ("off", "on"):
        project.capture(write_har(tmp_path / side, {"total": 5}, side))
    projects.export("shop", tmp_path / "shop.zip")
    [comparison] = projects.import_(tmp_path / "shop.zip", "copy").compare()[1].comparisons
    assert (comparison.endpoints[0].path, comparison.never_called) == ("/{a}", ["PUT /{a}"])


def test_capture_holds_one_test_at_a_time(tmp_path):
    for number in range(100):
        write_har(tmp_path / f"run/{number}.har", [call(body=["a" * 50_000])])
    project = Projects(tmp_path).create("p")
    project.capture(("warm", tmp_path / "run/0.har"))
    tracemalloc.start()
    project.capture(tmp_path / "run")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 50_000 / 2


def test_version_1_still_opens(tmp_path):
    project = Projects(tmp_path).import_(sample := ROOT / "tests/projects/project-v1.zip")
    assert {name.partition("/")[0] for name in zipfile.ZipFile(sample).namelist()} >= {"runs", "history"}
    assert [(run.label, run.head.version) for run in project.runs()] == [("off", 1), ("on", 1)]
    stored, (entry, again) = project.report(1), project.compare()
    assert (entry.number, entry.known, blocking(again)) == (2, 1, blocking(stored))
    assert [(run.digest, run.exchanges) for run in again.runs] == [(run.digest, run.exchanges) for run in stored.runs]
