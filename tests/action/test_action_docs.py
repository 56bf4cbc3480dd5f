"""action.yml, the code, the CLI and the docs agree; and the documented workflows work as they are written."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
import yaml
from documented import ACTION, workflows
from fake_runner import RUN, har
from support import ROOT, write_har

from flagdiff.action import inputs
from flagdiff.cli import gate, options

METADATA = yaml.safe_load((ROOT / "action.yml").read_text())
MANUAL = (ROOT / "docs/action.md").read_text()


def table(heading):
    section = MANUAL.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return dict(re.findall(r"^\| `([\w-]+)` \| ?`?(.*?)`? ?\|", section, re.MULTILINE))


def test_the_inputs_and_their_defaults_are_the_same_everywhere():
    declared = {name: one.get("default", "") for name, one in METADATA["inputs"].items()}
    assert table("Inputs") == declared
    assert {**declared, "github-token": ""} == inputs.DEFAULTS


def test_each_option_of_the_cli_is_an_input_or_is_left_out_on_purpose():
    parameters = inspect.signature(gate.compare).parameters
    renamed = {"runs": "on-path", "control": "control-path"}
    left_out = {"format", "raw", "include_chaos_affected", "semantic"}
    assert {renamed.get(name, name.replace("_", "-")) for name in parameters.keys() - left_out} <= set(inputs.DEFAULTS)
    assert parameters["fail_on"].default == inputs.DEFAULTS["fail-on"]
    assert get_args(get_args(options.FailOn)[0]) == get_args(inputs.FailOn)


def test_the_outputs_are_the_same_everywhere_and_the_manuals_template_works(job):
    job.record({"n": 1}, {"n": 2})
    job.write("ours.j2", MANUAL.partition("```jinja\n")[2].partition("```")[0])
    assert list(job.run(template="ours.j2").outputs) == list(METADATA["outputs"]) == list(table("Outputs"))
    assert "before you accept 1 finding." in job.comment


def gates_of(workflow):
    """(job, inputs) of each flagdiff step, in order."""
    jobs = workflow["jobs"].values()
    return [(job, step["with"]) for job in jobs for step in job["steps"] if step.get("uses") == ACTION]


def triggers(workflow):
    events = workflow[True]  # YAML 1.1 reads the key `on` as true
    return [events] if isinstance(events, str) else list(events)


def perform(job, workflow, total):
    """Stands in for the steps that record and upload, and runs the flagdiff steps for real."""
    *shard_steps, (last_job, last) = gates_of(workflow)
    shards = range(1, int(last.get("shards", 1)) + 1)
    for number in shards:
        for side, body in (("off", {"total": 1}), ("control", {"total": 1}), ("on", {"total": total})):
            files = {f"test-{number}.har": har({**body, "shard": number}, side)}
            if name := last.get(f"{side}-artifact"):
                job.upload(name.replace("*", str(number)), files, minute=total)
            elif path := (shard_steps[0][1] if shard_steps else last).get(f"{side}-path"):
                shutil.rmtree(job.workspace / path, ignore_errors=True)
                job.write(f"{path}/test-{number}.har", *files.values())
        for shard_job, given in shard_steps:
            job.github.permissions = shard_job["permissions"]
            assert job.run_with(given).code == 0
            name = last["merge-artifact"].replace("*", str(number))
            job.upload(name, job.workspace / "flagdiff-report", minute=total)
    job.github.permissions = last_job.get("permissions") or workflow["permissions"]
    return job.run_with({name: RUN if name == "run-id" else value for name, value in last.items()})


@pytest.mark.parametrize("name", [name for name, text in workflows().items() if ACTION in text])
def test_a_documented_workflow_has_the_inputs_and_permissions_that_it_needs(job, name):
    workflow = yaml.safe_load(workflows()[name])
    event = triggers(workflow)[0]
    if event == "workflow_run":
        job.on_workflow_run()
    elif event != "pull_request":
        job.on(event)
    result = perform(job, workflow, total=2)
    assert (result.code, result.said("warning")) == (1, "")
    assert len(job.report["controls"]) == 1
    assert len(job.github.comments) == (event in ("pull_request", "workflow_run"))


def test_the_required_check_fails_and_is_not_skipped_when_recording_failed(job):
    required = [one for one in map(yaml.safe_load, workflows().values()) if "merge_group" in triggers(one)]
    assert len(required) >= 3
    job.on_merge_group()
    for workflow in required:
        check, given = gates_of(workflow)[-1]
        assert check["if"] == "always()"
        assert (check["steps"][-1]["if"], check["steps"][-1]["run"]) == ("needs.record.result != 'success'", "exit 1")
        assert job.run_with(given).code == 2


def test_the_fork_recipe_acts_only_on_a_run_that_ended_by_itself():
    condition = yaml.safe_load(workflows()["workflows-forks"])["jobs"]["comment"]["if"]
    assert """contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)""" in condition


def test_the_shard_recipe_for_other_systems_fails_on_a_new_mismatch(tmp_path):
    section = (ROOT / "docs/workflows.md").read_text().partition("## Shards in other CI systems")[2]
    each, last = re.findall(r"```sh\n(.*?)```", section.replace("--expect 4", "--expect 2"), re.DOTALL)

    def shell(script, **variables):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        environment = {**os.environ, "PATH": path, **variables}
        return subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True).returncode

    for side, total in (("off", 1), ("control", 1), ("on", 2)):
        write_har(tmp_path / f"traces/{side}/sums.har", {"total": total}, side)
    assert (shell(each, SHARD="1"), shell(last)) == (0, 2)
    for trace in list(tmp_path.glob("traces/*/sums.har")):
        trace.rename(trace.with_name(".last-run.json")).write_text('{"status": "passed"}')
    assert (shell(each, SHARD="2"), shell(last)) == (0, 1)
