"""Takes jobs from Gitea, and has act run each on this machine. It stands in for Gitea's own runner."""

import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import requests
import yaml
from real_runner.forge import URL
from support import EXAMPLE, ROOT

HERE = Path(__file__).parent
SERVICE = f"{URL}/api/actions/runner.v1.RunnerService"
OF_THE_COMPOSITE_ACTION = ("composite", "requirements/hashed", "src")
FROM_CONTEXT = ("run_id", "run_number", "repository", "repository_owner", "ref", "base_ref", "head_ref", "api_url")


class Done(NamedTuple):
    job: str
    result: str  # success, failure or skipped
    log: str


class Worker:
    def __init__(self, act, wheels, folder, registration):
        self._act, self._wheels, self._folder, self._headers = act, wheels, folder, {}
        for name in OF_THE_COMPOSITE_ACTION:
            shutil.copytree(ROOT / name, folder / "flagdiff" / name, ignore=shutil.ignore_patterns("__pycache__"))
        (folder / "tool-cache").mkdir()
        runner = self._call("Register", name="act", token=registration, labels=["ubuntu-latest"])["runner"]
        self._headers = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def _call(self, method, **body):
        reply = requests.post(f"{SERVICE}/{method}", json=body, headers=self._headers, timeout=120)
        assert reply.ok, f"{method}: {reply.text}"
        return reply.json()

    def fetch(self):
        return self._call("FetchTask").get("task")

    def report(self, task, done, outputs):
        self._call("UpdateTask", state={"id": task["id"], "result": f"RESULT_{done.result.upper()}"}, outputs=outputs)

    def perform(self, task):
        """What became of the job, and its outputs."""
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        name, workflow = _for_act(task, folder / "outcome.json")
        (folder / "workflow.yml").write_text(yaml.safe_dump(workflow, sort_keys=False))
        (folder / "event.json").write_text(json.dumps(task["context"]["event"]))
        (folder / "empty").mkdir()
        (folder / "act").mkdir()
        (folder / "act/tool_cache").symlink_to(self._folder / "tool-cache")  # kept, as a self-hosted runner keeps it
        environment = {
            "PATH": os.pathsep.join([str(HERE / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(folder),
            "JOB_TITLE": workflow["jobs"][name]["name"],
            "ACT_DISABLE_VERSION_CHECK": "1",
            "DOCKER_HOST": f"unix://{folder}/no-engine",
        }
        command = [self._act, task["context"]["event_name"], *self._options(task["context"], folder)]
        ran = subprocess.run(
            command, cwd=folder / "empty", env=environment, capture_output=True, text=True, timeout=600
        )
        log = ran.stdout + ran.stderr
        assert (folder / "outcome.json").exists(), log
        outcome = json.loads((folder / "outcome.json").read_text())[name]
        return Done(name, outcome["result"] or "skipped", log), outcome["outputs"] or {}

    def _options(self, context, folder):
        variables = {
            **{f"GITHUB_{name.upper()}": context[name] for name in FROM_CONTEXT},
            "GITHUB_SERVER_URL": URL,
            "SHA_REF": context["sha"],
            "ACTIONS_RESULTS_URL": URL,
            "ACTIONS_RUNTIME_TOKEN": context["gitea_runtime_token"],
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": 1,
            "PIP_FIND_LINKS": self._wheels,
            "RECORDINGS": EXAMPLE,
            "UPLOAD_LOCK": self._folder / "upload.lock",
        }
        composite = yaml.safe_load((ROOT / "composite/action.yml").read_text())
        actions = {
            "OWNER/flagdiff@v1": self._folder / "flagdiff",
            "actions/checkout@v7": HERE / "checkout",
            "actions/upload-artifact@v7": HERE / "upload-artifact",
            **{step["uses"]: HERE / "setup-python" for step in composite["runs"]["steps"] if "uses" in step},
        }
        return [
            *("--workflows", folder / "workflow.yml", "--eventpath", folder / "event.json"),
            *("--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"),
            *("--no-cache-server", "--action-offline-mode", "--no-skip-checkout"),
            f"--action-cache-path={folder / 'act'}",
            f"--secret=GITHUB_TOKEN={context['token']}",
            *(f"--env={name}={value}" for name, value in variables.items()),
            *(f"--local-repository={name}={place}" for name, place in actions.items()),
        ]


def _for_act(task, outcome):
    """Gitea sends one job. Jobs put before it replay what it needs, and one after it writes down how it ended."""
    workflow = yaml.safe_load(base64.b64decode(task["workflowPayload"]))
    [(name, job)] = workflow["jobs"].items()
    job.get("strategy", {}).pop("fail-fast", None)  # Gitea quotes it, and act then refuses it
    needs = {
        needed: {
            "runs-on": "ubuntu-latest",
            "outputs": ended.get("outputs", {}),
            "steps": [{"run": "true" if ended["result"] == "RESULT_SUCCESS" else "false"}],
        }
        for needed, ended in task.get("needs", {}).items()
    }
    write = {"run": f'printenv OUTCOME >"{outcome}"', "env": {"OUTCOME": "${{ toJSON(needs) }}"}}
    last = {"runs-on": "ubuntu-latest", "needs": name, "if": "always()", "steps": [write]}
    jobs = {**needs, name: {**job, "needs": list(needs)}, "outcome": last}
    return name, {"name": workflow["name"], "on": task["context"]["event_name"], "jobs": jobs}
