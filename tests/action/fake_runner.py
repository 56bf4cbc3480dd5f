"""Runs the real entrypoint as a runner would, against the stand-in for GitHub."""

import io
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import forks
from fake_github import FORK, REPOSITORY
from support import ROOT, calls_of, entry

HEAD, BASE, MERGE, TIP, NEWER = (digit * 40 for digit in "abcde")
RUN, PULL = 4200, 7


class Result(NamedTuple):
    code: int
    log: str
    outputs: dict
    summary: str

    @property
    def commands(self):
        """(name, properties, message) of every line that a runner would act on."""
        found = []
        for line in re.split(r"[\r\n]", self.log):
            if command := re.match(r"\s*::([\w-]+) ?(.*?)::(.*)", line):
                properties = dict(unquote(pair).split("=", 1) for pair in command[2].split(",") if pair)
                found.append((command[1], properties, unquote(command[3])))
            elif command := re.search(r"##\[([\w-]+)", line):
                found.append((command[1], {}, line))
        return found

    def said(self, level):
        return "\n".join(message for name, _, message in self.commands if name == level)


def zipped(files):
    """A folder, or a dict of names and contents, as upload-artifact packs it."""
    if isinstance(files, Path):
        files = {path.relative_to(files).as_posix(): path.read_bytes() for path in files.rglob("*") if path.is_file()}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in sorted(files.items()):
            archive.writestr(name, content)
    return packed.getvalue()


def har(calls, side):
    entries = [entry(one, side, second) for second, one in enumerate(calls_of(calls))]
    return json.dumps({"log": {"version": "1.2", "entries": entries}}).encode()


class Job:
    """One job of one run. It starts as a pull request from a branch of the repository itself."""

    def __init__(self, github, folder):
        self.github, self.folder = github, folder
        self.workspace = folder / "workspace"
        (self.workspace / ".git").mkdir(parents=True)
        self.run_id = RUN
        self.on_pull_request()

    def add_run(self, number, event, sha, branch, source=REPOSITORY):
        run = {"id": number, "event": event, "head_sha": sha, "head_branch": branch, "head_repository": source}
        self.github.runs[number] = {**run, "pull_requests": []}
        return self.github.runs[number]

    def add_pull(self, number, source, sha=HEAD):
        head = {"sha": sha, "ref": "feature", "label": f"{source['owner']['login']}:feature", "repo": source}
        base = {"sha": BASE, "ref": "main", "repo": REPOSITORY}
        self.github.pulls[number] = {"number": number, "state": "open", "head": head, "base": base}
        return self.github.pulls[number]

    def on(self, name, sha=TIP, **payload):
        self.event_name, self.sha, self.payload = name, sha, json.dumps(payload)
        self.add_run(self.run_id, name, sha, "main")

    def on_pull_request(self, source=REPOSITORY):
        self.on("pull_request", MERGE, pull_request=self.add_pull(PULL, source))
        self.add_run(RUN, "pull_request", HEAD, "feature", source)
        self.github.refs[f"pull/{PULL}/merge"] = MERGE
        self.github.parents[MERGE] = [BASE, HEAD]

    def on_merge_group(self):
        self.on("merge_group", MERGE, merge_group={"head_sha": MERGE, "base_sha": BASE, "base_ref": "refs/heads/main"})

    def on_workflow_run(self):
        """A later run, on the default branch, that a fork's run has triggered."""
        self.on_pull_request(FORK)
        self.run_id = RUN + 1
        self.on("workflow_run", workflow_run=self.github.runs[RUN])

    def upload(self, name, files, run=RUN, **changes):
        self.github.add_artifact(name, files if isinstance(files, bytes) else zipped(files), run, **changes)

    def record(self, off, on, **changes):
        """Uploads two small recordings, under the names that `run` asks for."""
        for side, calls in (("off", off), ("on", on)):
            self.upload(side, {"api.har": har(calls, side)}, **changes)

    def write(self, name, content):
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def commit(self, sha, name, content):
        """A file, or a folder as a dict of names and contents."""
        files = {f"{name}/{one}": content[one] for one in content} if isinstance(content, dict) else {name: content}
        for path, data in files.items():
            self.github.files.setdefault(sha, {})[path] = data if isinstance(data, bytes) else data.encode()

    @property
    def comment(self):
        [comment] = self.github.comments
        return comment["body"]

    @property
    def report(self):
        return json.loads((self.workspace / "flagdiff-report/report.json").read_text())

    def run(self, **inputs):
        """With the artifacts `off` and `on`, unless the inputs name others."""
        if not any(name.startswith(("off_", "merge_")) for name in inputs):
            inputs = {"off_artifact": "off", "on_artifact": "on", **inputs}
        return self.run_with({name.replace("_", "-"): value for name, value in inputs.items()})

    def run_with(self, inputs, **variables):
        step = Path(tempfile.mkdtemp(dir=self.folder))
        (step / "event.json").write_text(self.payload)
        (step / "output").touch()
        (step / "summary").touch()
        inputs = {"github-token": self.github.token, **inputs}
        done = self.launch(
            step,
            {
                "GITHUB_API_URL": self.github.api_url,
                "GITHUB_SERVER_URL": self.github.server_url,
                "GITHUB_REPOSITORY": REPOSITORY["full_name"],
                "GITHUB_RUN_ID": str(self.run_id),
                "GITHUB_SHA": self.sha,
                "GITHUB_EVENT_NAME": self.event_name,
                "FLAGDIFF_RETRY_SECONDS": "0.001",
                **{f"INPUT_{name.upper()}": str(value) for name, value in inputs.items()},
                **variables,
            },
        )
        log = done.stdout.decode() + done.stderr.decode()
        assert "Traceback" not in log and "internal error" not in log, log
        assert self.github.token not in log and "signed-" not in log
        outputs = dict(line.split("=", 1) for line in (step / "output").read_text().splitlines())
        return Result(done.returncode, log, outputs, (step / "summary").read_text())

    def launch(self, step, variables):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        environment = {"PATH": path, "PYTHONPATH": str(ROOT / "src"), **places(self.workspace, step), **variables}
        if "PATH" not in variables:  # or it is for the script's first line to find its Python
            return forks.python(ROOT / "entrypoint", env=environment, cwd=step)
        return subprocess.run([ROOT / "entrypoint"], env=environment, cwd=step, capture_output=True, timeout=120)


def places(workspace, step):
    return {
        "GITHUB_WORKSPACE": str(workspace),
        "GITHUB_EVENT_PATH": f"{step}/event.json",
        "GITHUB_OUTPUT": f"{step}/output",
        "GITHUB_STEP_SUMMARY": f"{step}/summary",
    }
