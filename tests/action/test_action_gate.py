"""The main path: two artifacts in, and a comment, files, outputs and an exit code out."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from fake_runner import har
from support import EXAMPLE, LOST, ROOT, call, run, write_har


def test_fails_with_a_comment_and_passes_once_accepted(job):
    for name, folder in (("off", "off"), ("on", "on"), ("again", "off-again")):
        job.upload(name, EXAMPLE / folder)

    failed = job.run(control_artifact="again")
    assert failed.code == 1
    assert failed.outputs == {
        "verdict": "fail",
        "new-changes": "3",
        "open-bugs": "0",
        "intended-changes": "0",
        "new": "7",
        "known": "0",
        "fixed": "0",
        "match-percent": "56.2",
        "report": "flagdiff-report/report.json",
    }
    assert job.comment.startswith("### ❌ flagdiff failed: 3 new changes; 5 of 11 routes the same or as agreed\n")
    assert job.comment.startswith(failed.summary)
    assert [control["label"] for control in job.report["controls"]] == ["control"]
    written = sorted(path.name for path in (job.workspace / "flagdiff-report").iterdir())
    assert written == ["junit.xml", "report.html", "report.json", "report.md"]

    run("accept", "flagdiff-report", "--reason", "agreed with the callers", cwd=job.workspace)
    passed = job.run()
    assert (passed.code, passed.outputs["verdict"], passed.outputs["known"]) == (0, "pass", "7")
    assert job.comment.startswith("### ✅ flagdiff passed")
    assert len(job.github.asked("POST .*/comments")) == 1


def test_noise_alone_passes(job):
    job.upload("off", EXAMPLE / "off")
    job.upload("on", EXAMPLE / "off-again")
    result = job.run()
    assert (result.code, result.outputs["match-percent"], result.commands) == (0, "100", [])


def test_paths_need_no_token_and_no_request(job):
    job.on("push")
    write_har(job.workspace / "a.har", {"n": 1})
    write_har(job.workspace / "b.har", {"n": 2}, "on")
    result = job.run(off_path="a.har", on_path="b.har", github_token="", out="deep/er", fail_on="never")
    assert (result.code, result.outputs["new"], result.outputs["report"]) == (0, "1", "deep/er/report.json")
    assert job.github.requests == []


def test_takes_inputs_as_a_runner_sets_them(job):
    job.record({"n": 1}, {"n": 2})
    declared = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    given = {name: one.get("default", "") for name, one in declared.items() if name != "github-token"}
    assert job.run_with({**given, "off-artifact": "off", "on-artifact": "on"}).outputs["verdict"] == "fail"


def test_runs_where_only_the_command_is_on_the_path(job, tmp_path):
    """As under pipx: python3 does not have the package, and the command is launched by a shell."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    job.record({"n": 1}, {"n": 2})
    inputs, path = {"off-artifact": "off", "on-artifact": "on"}, str(tmp_path / "bare/bin")
    missing = job.run_with(inputs, PATH=path, PYTHONPATH="")
    assert missing.code == 2 and "not on PATH" in missing.said("error")

    launcher = Path(path, "flagdiff")
    launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -Im flagdiff "$@"\n')
    launcher.chmod(0o755)
    assert job.run_with(inputs, PATH=path, PYTHONPATH="").code == 1
    assert "flagdiff failed" in job.comment


def test_the_newest_artifact_of_a_name_counts_on_any_page(job):
    job.record({"n": 1}, {"n": 2}, minute=1)
    for number in range(120):
        job.upload(f"screenshot-{number}", b"png")
    job.upload("on", {"api.har": har({"n": 1}, "on")}, minute=9)
    job.upload("on", {"api.har": har({"n": 3}, "on")}, minute=5)
    assert job.run().code == 0
    assert all("Authorization" not in request.headers for request in job.github.asked("GET /blob"))


def test_reads_an_unzipped_artifact_and_one_without_a_digest(job):
    job.upload("off.har", har({"n": 1}, "off"), digest=None)
    job.upload("on.har", har({"n": 2}, "on"))
    assert job.run(off_artifact="off.har", on_artifact="on.har").outputs["new"] == "1"


def test_a_missing_artifact_replaces_an_earlier_pass_everywhere(job):
    job.record({"n": 1}, {"n": 1})
    assert job.run().code == 0
    job.github.artifacts.pop()
    result = job.run(fail_on="never", commit_status="true")
    assert result.code == 2
    assert 'on-artifact: the run has no artifact "on" (it has off); see whether the job' in result.said("error")
    assert job.comment.startswith("### ⚠️ flagdiff has no verdict: nothing was compared")
    assert "no artifact" in result.summary
    assert result.outputs == {
        "verdict": "error",
        "new-changes": "",
        "open-bugs": "",
        "intended-changes": "",
        "new": "",
        "known": "",
        "fixed": "",
        "match-percent": "",
        "report": "",
    }
    assert job.github.statuses[-1]["state"] == "error"
    assert list((job.workspace / "flagdiff-report").iterdir()) == []


def test_the_report_of_an_earlier_step_is_a_baseline(job):
    job.record({"n": 1}, {"n": 2})
    assert job.run().code == 1
    assert job.run(baseline="flagdiff-report/report.json").outputs["known"] == "1"


def test_one_recording_as_both_sides_is_no_verdict(job):
    job.upload("off", EXAMPLE / "off")
    job.upload("on", EXAMPLE / "off")
    for result in (job.run(), job.run(on_artifact="off")):
        assert result.code == 2
        assert "the same recording" in result.said("error")


def test_too_little_compared_is_no_verdict_with_a_report(job):
    job.record([call(body=LOST)], [call(body=LOST)])
    result = job.run()
    assert (result.code, result.outputs["new"], job.report["verdict"]) == (2, "", "error")
    assert "only 0 of 1 bodies could be compared" in job.comment


def test_a_useless_artifact_is_named(job):
    job.upload("off", {"api.har": har({"n": 1}, "off")})
    job.upload("on", {"notes.txt": "nothing"})
    assert job.run().said("error").startswith("on: no Playwright trace")


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"fail_on": "all"}, 'fail-on: must be new, bugs, any or never, not "all"'),
        ({"comment": "true"}, 'comment: must be always, on-findings or never, not "true"'),
        ({"commit_status": "yes"}, 'commit-status: must be true or false, not "yes"'),
        ({"policy_from": "main"}, 'policy-from: must be head or base, not "main"'),
        ({"comment_key": "a --> b"}, "comment-key: must be up to 80 letters"),
        ({"run_id": "latest"}, 'run-id: must be a whole number above 0, not "latest"'),
        ({"on_artifact": ""}, "on-artifact or on-path: must name the recordings"),
        ({"on_path": "x"}, "on-artifact and on-path: give one of them, not both"),
        ({"on_artifact": "off=on"}, 'two runs have the label "off"'),
        ({"on_artifact": "on-*"}, "on-artifact: is a pattern, so set `shards`"),
        ({"shards": "4"}, "shards: counts the artifacts that a pattern matches"),
        ({"merge_artifact": "r", "on_artifact": "on"}, "merge-artifact: joins finished reports"),
        ({"baseline": "gone.json"}, "baseline: there is no file gone.json"),
        ({"config": ".git"}, "config: .git is a folder"),
        ({"config": "broken.toml"}, 'broken.toml: unknown key "tolerence"'),
        ({"out": "broken.toml"}, "broken.toml/report.json: cannot be written"),
        ({"github_token": ""}, "github-token: is empty"),
        ({"github_token": "another"}, "GitHub answered 401 (Bad credentials); check github-token"),
    ],
)
def test_bad_input_is_one_line_and_no_verdict(job, inputs, message):
    job.record({"n": 1}, {"n": 1})
    job.write("broken.toml", "tolerence = 1")
    result = job.run(**inputs)
    assert (result.code, result.outputs["verdict"]) == (2, "error")
    assert message in result.said("error") and "\n" not in result.said("error")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_written_files_belong_to_the_owner_of_the_workspace(job):
    job.record({"n": 1}, {"n": 2})
    os.chown(job.workspace, 1001, 1002)
    job.run(out="build/reports")
    written = [job.workspace / "build", *(job.workspace / "build").rglob("*")]
    assert len(written) == 6
    assert {(path.stat().st_uid, path.stat().st_gid) for path in written} == {(1001, 1002)}
