"""Paths that cross the container's wall, and the paste that brings a report onto a developer's machine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from fake_runner import RUN, har

# As cli/cli does, it overwrites nothing.
GH = """#!/bin/sh
test "$1 $2 $3 $6 $7 $8" = "run download {run} -n flagdiff-report -D" || exit 64
test ! -e "$9/report.json" && mkdir -p "$9" && cp "$ARTIFACT"/* "$9"
"""


@pytest.fixture
def in_image(job, tmp_path):
    """The runner has the workspace at /work/shop/shop, and its temporary folder at /work/_temp."""
    job.write("traces/off.har", har({"n": 1}, "off"))
    job.write("traces/on.har", har({"n": 2}, "on"))
    variables = {"FLAGDIFF_IN_IMAGE": "1", "RUNNER_WORKSPACE": "/work/shop", "RUNNER_TEMP": str(tmp_path / "temp")}
    paths = {"off-path": "traces/off.har", "on-path": "traces/on.har"}
    return lambda inputs, **more: job.run_with({**paths, **inputs}, **{**variables, **more})


def test_a_runners_path_is_found_after_a_label_and_on_any_line(in_image, job, tmp_path):
    (tmp_path / "temp").mkdir()
    (tmp_path / "temp/shadow.har").write_bytes(har({"n": 3}, "control"))
    lines = "live=/work/shop/shop/traces/on.har\nshadow=/work/_temp/shadow.har"
    assert in_image({"off-path": "old=/work/shop/shop/traces/off.har", "on-path": lines}).code == 1
    assert [run["label"] for run in job.report["runs"]] == ["old", "live", "shadow"]


def test_a_report_under_runner_temp_is_named_as_later_steps_see_it(in_image, job, tmp_path):
    result = in_image({"out": tmp_path / "temp/out"})
    assert (result.outputs["report"], result.said("warning")) == ("/work/_temp/out/report.json", "")
    assert (tmp_path / "temp/out/report.json").is_file() and str(tmp_path) not in job.comment


def test_a_report_that_the_container_takes_with_it_is_warned_of(in_image, tmp_path):
    lost = in_image({"out": tmp_path / "elsewhere"})
    assert (lost.code, lost.outputs["report"]) == (1, "") and "is lost with the container" in lost.said("warning")
    kept = in_image({"out": tmp_path / "elsewhere"}, FLAGDIFF_IN_IMAGE="")
    assert (kept.outputs["report"], kept.said("warning")) == (f"{tmp_path}/elsewhere/report.json", "")


def test_the_paste_accepts_from_this_runs_report_or_not_at_all(job, tmp_path):
    (gh := tmp_path / "gh").write_text(GH.format(run=RUN))
    gh.chmod(0o755)
    (clone := tmp_path / "clone").mkdir()

    def paste(artifact):
        script = job.comment.rpartition("```sh\n")[2].partition("```")[0].replace(" ID ", " ")
        path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.defpath])
        environment = {**os.environ, "PATH": path, "ARTIFACT": str(artifact)}
        return subprocess.run(["sh", "-c", script], cwd=clone, env=environment, capture_output=True).returncode

    def known():
        return job.run(baseline=clone / "flagdiff.baseline.json").outputs["known"]

    job.record({"total": 1}, {"total": 2})
    job.run()
    assert paste(tmp_path / "expired") != 0 and not (clone / "flagdiff.baseline.json").exists()
    assert paste(job.workspace / "flagdiff-report") == 0

    job.record({"name": "Ada"}, {"name": "Eve"}, minute=1)
    job.run()
    assert paste(job.workspace / "flagdiff-report") == 0
    assert known() == "1"
