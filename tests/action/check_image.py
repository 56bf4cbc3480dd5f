"""Runs the built image as a runner does. `make image` builds it and calls this."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from fake_runner import Job, places
from support import ROOT, run

RECORDINGS = Path(os.environ["RECORDINGS"])
ENGINE, IMAGE = shlex.split(os.environ["IMAGE_ENGINE"]), os.environ["IMAGE"]
RUNS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]


class ContainerJob(Job):
    def launch(self, step, variables):
        variables = {**places("/github/workspace", "/github/file_commands"), **variables}
        options = [f"--env={name}={value}" for name, value in variables.items()]
        options += [f"--volume={self.workspace}:/github/workspace", f"--volume={step}:/github/file_commands"]
        if ENGINE == ["docker"]:
            command = ["run", "--rm", "--network=host", "--workdir=/github/workspace", *options]
            command += [f"--entrypoint={RUNS['entrypoint']}", IMAGE, *RUNS["args"]]
        else:
            container = engine("from", "--pull-never", IMAGE)
            command = ["run", "--isolation=chroot", "--workingdir=/github/workspace", *options, container, "--"]
            command += [RUNS["entrypoint"], *RUNS["args"]]
        return subprocess.run([*ENGINE, *command], capture_output=True, timeout=600)


def engine(*arguments):
    return subprocess.run([*ENGINE, *arguments], capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture
def job(github, tmp_path):
    return ContainerJob(github, tmp_path)


def test_the_image_fails_with_a_comment_and_passes_once_accepted(job):
    if os.geteuid() == 0:
        os.chown(job.workspace, 1001, 1001)
    job.upload("off", RECORDINGS / "off")
    job.upload("on", RECORDINGS / "on")
    job.write("jinja2.py", "raise SystemExit('a module of the pull request was imported')")
    shutil.copytree(RECORDINGS / "off", job.workspace / "off")
    inputs = {"off-artifact": "off", "on-artifact": "on"}

    by_path = {"off-path": "old=/work/shop/shop/off", "on-artifact": "on"}
    failed = job.run_with(by_path, PYTHONPATH="/github/workspace", RUNNER_WORKSPACE="/work/shop")
    assert (failed.code, failed.outputs["verdict"]) == (1, "fail"), failed.log
    assert job.comment.startswith("### ❌") and job.comment.startswith(failed.summary[:100])
    report = job.workspace / failed.outputs["report"]
    assert report.stat().st_uid == report.parent.stat().st_uid == job.workspace.stat().st_uid

    assert run("accept", report, "--reason", "intended", cwd=job.workspace).returncode == 0
    passed = job.run_with(inputs)
    assert (passed.code, passed.outputs["known"]) == (0, failed.outputs["new"]), passed.log
    assert job.comment.startswith("### ✅")
    assert len(job.github.asked("PATCH")) == 1
