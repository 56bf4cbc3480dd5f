"""What a project remembers of its comparisons."""

import json
import sys

from support import call, run, write_har

from flagdiff.projects.home import Projects


def test_the_control_is_remembered_through_an_export(tmp_path):
    projects = Projects(tmp_path / "projects")
    project = projects.create("shop")
    for side in ("off", "on", "control"):
        project.capture((side, write_har(tmp_path / f"{side}.har", {"total": 1}, side)))
    project.compare(control=["control"])
    assert project.compare(["off", "control"])[0].controls == []
    projects.export("shop", tmp_path / "shop.zip")
    copy = projects.import_(tmp_path / "shop.zip", "copy")
    entry, _ = copy.compare()
    assert (entry.runs, entry.controls) == (["off", "on"], ["control"])
    copy.delete_run("control")
    assert copy.compare()[0].controls == []


def test_the_history_counts_changes(tmp_path):
    project = Projects(tmp_path / ".flagdiff/projects").create("shop")
    for side, total in (("off", 1), ("on", "1")):
        calls = [call(f"GET /{name}", {"total": total}) for name in ("cart", "order")]
        project.capture((side, write_har(tmp_path / f"{side}.har", calls, side)))
    assert len(project.compare()[1].findings) == 2
    assert run("project", "history", "shop", cwd=tmp_path).stdout.splitlines()[1].split()[3:6] == ["fail", "1", "0"]


def test_a_suite_that_failed_is_no_pass_in_the_history(tmp_path):
    project = Projects(tmp_path / ".flagdiff/projects").create("shop")
    har = write_har(tmp_path / "test.har", {"total": 1})
    suite = [sys.executable, "-c", "import shutil, sys; shutil.copy(*sys.argv[1:]); sys.exit(3)", har, "{out}"]
    done = run("run", "--flag", "NEW=off,on", "--project", "shop", "--format", "json", "--", *suite, cwd=tmp_path)
    assert json.loads(done.stdout)["verdict"] == project.history()[0].verdict == project.report().verdict == "error"
    assert "the suite failed" in project.report().errors[0]
    assert len(project.compare()[0].controls) == 1
