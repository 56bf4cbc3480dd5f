"""A failed, killed or starved command loses nothing, and leaves no verdict that is not its own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import forks
import pytest
from support import ROOT, run, write_har

import flagdiff
from flagdiff.projects.home import Projects
from flagdiff.render import formats
from flagdiff.storage import files

HOME = ".flagdiff/projects"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Runs that differ, a passing report in `out`, a failing one in `red`, a baseline, a project and two exports."""
    folder, chance = tmp_path_factory.mktemp("faults"), Random(14)
    off, on = (
        write_har(folder / f"{side}.har", {key: chance.random() for key in "ab"}, side) for side in ("off", "on")
    )
    formats.write_report_files(flagdiff.compare(off, shutil.copy(off, folder / "same.har")), folder / "out", "b.json")
    formats.write_report_files(red := flagdiff.compare(off, on), folder / "red", "b.json")
    flagdiff.accept(red, [red.findings[0].id], baseline=folder / "b.json", reason="intended")
    projects = Projects(folder / HOME)
    projects.create("bare").capture(("off", off))
    projects.export("bare", folder / "bare.zip")
    projects.delete("bare")
    projects.create("empty")
    project = projects.create("shop")
    for recording in (("off", off), ("on", on)):
        project.capture(recording)
    project.compare()
    projects.export("shop", folder / "shop.zip")
    return folder


def killed_everywhere(made, tmp_path, command):
    """The folder as it was, as each kill left it, and as the command leaves it."""
    start = shutil.copytree(made, tmp_path / "copy")
    done = forks.python(ROOT / "tests/kill_points.py", start, *command.split(), text=True)
    assert done.returncode == 0, done.stderr
    last = int(done.stdout.split()[-1])
    *killed, whole = (tmp_path / f"copy-{number}" for number in range(1, last + 1))
    assert len(killed) > 2
    return start, killed, whole


def reports_in(folder):
    return {name: (folder / name).read_text() for name in formats.FILES if (folder / name).exists()}


@pytest.mark.parametrize(
    "command",
    ["compare off.har on.har --jobs 1 --out out", "merge red --out out", "project history shop 1 --out out"],
)
def test_a_kill_never_leaves_reports_of_two_runs(made, tmp_path, command):
    start, killed, whole = killed_everywhere(made, tmp_path, command)
    old, new = (reports_in(folder / "out").items() for folder in (start, whole))
    assert (len(new), old & new) == (4, set())
    for folder in killed:
        assert reports_in(folder / "out").items() <= old or reports_in(folder / "out").items() <= new
        formats.write_report_files(flagdiff.merge(made / "red"), folder / "out", "b.json")
        assert list(folder.glob("out/.*")) == []


def stored(folder):
    """All that a user can get at, without the times at which it was made."""
    projects, found = Projects(folder / HOME), {}
    for name in projects.names():
        project = projects.open(name)
        runs = [(one.label, one.head.position, one.head.calls) for one in project.runs()]
        found[name] = runs, [project.report(entry.number).verdict for entry in project.history()]
    assert list((folder / HOME).rglob("*.tmp")) == []
    exported = Projects(folder / "theirs").import_(folder / "bare.zip", "it", replace=True).labels()
    known = flagdiff.merge(folder / "red", baseline=folder / "b.json").comparisons[0].summary.known
    return found, exported, known


@pytest.mark.parametrize(
    "command",
    [
        "accept red --baseline b.json --reason intended",
        "project create new --baseline b.json",
        "project capture empty on=on.har",
        "project compare shop --jobs 1",
        "project export shop bare.zip",
        "project import shop.zip copy",
        "project import bare.zip shop --replace",
        "project delete shop",
    ],
)
def test_a_kill_leaves_all_as_it_was_or_as_it_was_to_be(made, tmp_path, command):
    start, killed, whole = killed_everywhere(made, tmp_path, command)
    before, after = stored(start), stored(whole)
    assert before != after
    assert [folder.name for folder in killed if stored(folder) not in (before, after)] == []


def test_a_draft_in_use_is_not_swept(tmp_path):
    with files.draft(target := tmp_path / "a.txt") as draft:
        draft.write_text("slow")
        files.write_atomically(target, "quick")
        files.commit(draft, target)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "slow")]


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("compare off.har absent", []),
        ("merge absent", []),
        ("project compare absent", []),
        ("compare off.har absent --baseline out", ["report.json"]),
    ],
)
def test_a_failed_run_leaves_no_earlier_report_but_one_that_it_reads(made, tmp_path, command, left):
    folder = shutil.copytree(made, tmp_path / "copy")
    (folder / "out/notes.txt").write_text("mine")
    assert run(*command.split(), "--out", "out", cwd=folder).returncode == 2
    assert sorted(path.name for path in (folder / "out").iterdir()) == ["notes.txt", *left]


def test_the_report_in_out_can_be_the_baseline(made, tmp_path):
    folder = shutil.copytree(made, tmp_path / "copy")
    assert run("compare", "off.har", "on.har", "--baseline", "red", "--out", "red", cwd=folder).returncode == 0
    assert json.loads((folder / "red/report.json").read_text())["verdict"] == "pass"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("command", ["compare off.har same.har --out {}", "--help", "--version"])
def test_a_full_disk_is_named_and_gives_no_verdict(made, tmp_path, command):
    with Path("/dev/full").open("w") as full:
        arguments = [sys.executable, "-m", "flagdiff", *command.format(tmp_path).split()]
        done = subprocess.run(arguments, cwd=made, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n"), reports_in(tmp_path)) == (2, 1, {})
    assert "output: cannot be written (No space left on device)" in done.stderr
