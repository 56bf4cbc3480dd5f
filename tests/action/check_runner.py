"""Runs the documented workflows under act, as Gitea schedules them. `make real-runner` calls this.

act runs a container only through Docker, so each workflow gets the composite action in its place.
"""

import fcntl
import io
import os
import socket
import struct
import subprocess
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest
from documented import ACTION, COMPOSITE, workflows
from real_runner.forge import URL, USER, Forge, wait_for
from real_runner.worker import Worker
from support import EXAMPLE, run

import flagdiff

TOOLS, WHEELS = Path(os.environ["RUNNER_TOOLS"]), Path(os.environ["WHEELS"])
BASELINE = "flagdiff.baseline.json"
SET_INTERFACE_FLAGS, UP = 0x8914, 1


@pytest.fixture(scope="module")
def forge():
    assert not Path("/proc/net/route").read_text().splitlines()[1:], "run this by `make real-runner`, with no network"
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        started = Forge(TOOLS / "gitea", Path(folder))
        try:
            wait_for("Gitea", started.is_up)
            yield started
        finally:
            started.close()


@pytest.fixture(scope="module")
def worker(forge, tmp_path_factory):
    registration = forge.ask("POST", "admin/actions/runners/registration-token")["token"]
    return Worker(TOOLS / "act", WHEELS, tmp_path_factory.mktemp("worker"), registration)


class Project:
    """A repository with one documented workflow, and a developer's clone of it."""

    def __init__(self, forge, worker, clone, workflow):
        self.forge, self.worker, self.clone = forge, worker, clone
        self.path = f"repos/{USER}/{clone.name}"
        forge.ask("POST", "user/repos", name=clone.name, default_branch="main")
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", f"{URL}/{USER}/{clone.name}")
        (clone / ".github/workflows").mkdir(parents=True)
        (clone / ".github/workflows/flagdiff.yml").write_text(workflows()[workflow].replace(ACTION, COMPOSITE))

    def git(self, *arguments):
        settings = [
            "user.name=Ada",
            "user.email=ada@example.com",
            f"http.extraHeader=Authorization: token {self.forge.token}",
        ]
        command = ["git", *(part for one in settings for part in ("-c", one)), *arguments]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.clone)}
        done = subprocess.run(command, cwd=self.clone, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def push(self, ref, *paths):
        self.git("add", "--", *paths)
        self.git("commit", "--allow-empty", "--message=Change")
        self.git("push", "origin", f"HEAD:refs/{ref}")

    def open_pull_request(self):
        self.push("heads/main", ".github")
        self.push("heads/feature")
        wait_for("the branch", lambda: len(self.forge.ask("GET", f"{self.path}/branches") or []) == 2)
        self.forge.ask("POST", f"{self.path}/pulls", head="feature", base="main", title="Use the new backend")

    def work(self, **expected):
        """Runs a workflow to its end. `expected` has each job's results, in the order of their `needs`.

        Gives the last job's log.
        """
        with ThreadPoolExecutor(min(os.cpu_count(), 4)) as pool:
            for job, results in expected.items():
                tasks = [wait_for(f"the job {job}", self.worker.fetch) for _ in results]
                ended = list(pool.map(self.worker.perform, tasks))
                for task, (done, outputs), result in zip(tasks, ended, results, strict=True):
                    assert (done.job, done.result) == (job, result), done.log + self.forge.log
                    self.worker.report(task, done, outputs)
        self.run_id = tasks[0]["context"]["run_id"]
        return done.log

    def download_report(self):
        listed = self.forge.ask("GET", f"{self.path}/actions/runs/{self.run_id}/artifacts?name=flagdiff-report")
        reply = self.forge.send("GET", f"{self.path}/actions/artifacts/{listed['artifacts'][0]['id']}/zip")
        zipfile.ZipFile(io.BytesIO(reply.content)).extractall(self.clone / "flagdiff-report")
        return msgspec.json.decode((self.clone / "flagdiff-report/report.json").read_bytes(), type=flagdiff.Report)

    def accept(self):
        accepted = run("accept", "flagdiff-report", "--reason", "intended", cwd=self.clone)
        assert accepted.returncode == 0, accepted.stderr

    @property
    def comment(self):
        [comment] = self.forge.ask("GET", f"{self.path}/issues/1/comments")
        return comment


@pytest.fixture
def project(forge, worker, tmp_path):
    return lambda workflow: Project(forge, worker, tmp_path, workflow)


@pytest.fixture(scope="module")
def unsharded():
    return flagdiff.compare(EXAMPLE / "off", EXAMPLE / "on", control=EXAMPLE / "off-again")


def essence(report):
    summary = report.comparisons[0].summary
    return report.verdict, len(report.controls), summary.endpoints, summary.mismatch


def test_the_readmes_workflow_fails_and_then_passes_on_the_same_comment(project, unsharded):
    shop = project("readme-on-pull-requests")
    shop.open_pull_request()
    shop.work(record=["success"] * 3, flagdiff=["failure"])
    red = shop.comment
    assert essence(shop.download_report()) == essence(unsharded)

    shop.accept()
    shop.push("heads/feature", BASELINE)
    shop.work(record=["success"] * 3, flagdiff=["success"])
    assert (shop.comment["id"], "❌" in red["body"], "✅" in shop.comment["body"]) == (red["id"], True, True)
    assert "- Accepts" in shop.comment["body"]


def test_the_required_check_reads_a_baselines_folder_from_the_base_commit(project, unsharded):
    shop = project("workflows-required-check")
    flagdiff.accept(unsharded, baseline=shop.clone / BASELINE, reason="agreed")
    shop.git("add", BASELINE)
    shop.open_pull_request()
    shop.work(record=["success"] * 3, flagdiff=["success"])
    assert "✅" in shop.comment["body"] and "edits the gate" not in shop.comment["body"]


@pytest.mark.parametrize(
    ("workflow", "jobs"),
    [("workflows-shards-compared-in-one-job", 12), ("workflows-shards-compared-where-they-run", 4)],
)
def test_shards_of_which_one_is_empty_give_one_verdict(project, unsharded, workflow, jobs):
    shop = project(workflow)
    shop.open_pull_request()
    shop.work(record=["success"] * jobs, flagdiff=["failure"])
    assert essence(shop.download_report()) == essence(unsharded)
    assert "❌" in shop.comment["body"]


def test_the_release_gate_holds_the_rollout_back_while_a_bug_is_open(project, unsharded):
    shop = project("workflows-release-gate")
    flagdiff.accept(unsharded, baseline=shop.clone / BASELINE, reason="known", as_="bug")
    shop.push("heads/main", ".github", BASELINE)
    shop.push("tags/v1")
    shop.work(record=["success"] * 3, flagdiff=["failure"], rollout=["skipped"])
    report = shop.download_report()
    assert (report.verdict, report.comparisons[0].summary.new) == ("fail", 0)

    ids = [row.id for row in report.comparisons[0].causes if row.blocking]
    flagdiff.accept(report, ids, baseline=shop.clone / BASELINE, reason="agreed with the callers")
    shop.push("tags/v2", BASELINE)
    logs = shop.work(record=["success"] * 3, flagdiff=["success"], rollout=["success"])
    assert f"and {len(ids)} intended changes" in logs
