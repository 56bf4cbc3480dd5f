"""The container and the composite action offer the same, and install what the project pins."""

import json
import os
import re
import subprocess
import sys

import pytest
import yaml
from support import ROOT

CONTAINER, COMPOSITE = (yaml.safe_load((ROOT / name).read_text()) for name in ("action.yml", "composite/action.yml"))
LAST_STEP = COMPOSITE["runs"]["steps"][-1]


def test_the_composite_action_has_the_containers_inputs_and_hands_each_on():
    assert {**CONTAINER["inputs"], "extras": COMPOSITE["inputs"]["extras"]} == COMPOSITE["inputs"]
    handed = {name: value for name, value in LAST_STEP["env"].items() if name.startswith("INPUT_")}
    assert handed == {
        f"INPUT_{name.upper().replace('-', '_')}": f"${{{{ inputs.{name} }}}}" for name in COMPOSITE["inputs"]
    }


def test_the_composite_action_has_the_containers_outputs():
    assert COMPOSITE["outputs"] == {
        name: {**output, "value": f"${{{{ steps.{LAST_STEP['id']}.outputs.{name} }}}}"}
        for name, output in CONTAINER["outputs"].items()
    }


def test_the_declared_entrypoint_is_the_images():
    [built] = re.findall(r"^ENTRYPOINT (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    assert [CONTAINER["runs"]["entrypoint"], *CONTAINER["runs"]["args"]] == json.loads(built)


def pins(name):
    return set(re.findall(r"^\S+==\S+", (ROOT / "requirements" / name).read_text(), re.MULTILINE))


def test_the_hashed_requirements_are_the_pinned_ones():
    unhashed = re.sub(r" \\\n +--hash=\S+", "", (ROOT / "requirements/hashed/run.txt").read_text())
    assert unhashed == (ROOT / "requirements/run.txt").read_text(), "run `make hashes`"
    assert set() < pins("hashed/semantic.txt") <= pins("dev.txt") - pins("run.txt"), "run `make hashes`"


@pytest.mark.parametrize(
    ("extras", "why"), [("ui", "extras: must be empty or semantic"), ("", "pip could not install")]
)
def test_a_composite_action_that_cannot_start_has_no_verdict_and_caches_nothing(tmp_path, extras, why):
    variables = {"INPUT_EXTRAS": extras, "RUNNER_TOOL_CACHE": tmp_path, "GITHUB_OUTPUT": tmp_path / "output"}
    offline = {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull}
    command = [sys.executable, "-I", "-S", ROOT / "composite/start.py"]
    done = subprocess.run(command, env={**variables, **offline}, capture_output=True, text=True)
    assert (done.returncode, (tmp_path / "output").read_text()) == (2, "verdict=error\n")
    assert why in done.stdout and not list(tmp_path.glob("flagdiff/*"))
