"""Lints the repository's workflows and the documented ones. `make lint-action` calls this."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from documented import ACTION, workflows
from support import ROOT


def repository_with_all_workflows(folder, action):
    shutil.copytree(ROOT / ".github", folder / ".github")
    for name in ("action.yml", "Dockerfile"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "composite", folder / "composite")
    (folder / ".git").mkdir()
    assert len(workflows()) >= 6
    for name, text in workflows().items():
        (folder / f".github/workflows/{name}.yml").write_text(text.replace(ACTION, action))
    return folder


def assert_clean(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("action", ["./", "./composite"])
def test_actionlint(tmp_path, action):
    """Named as a local action, flagdiff has its inputs and outputs checked too."""
    assert_clean(repository_with_all_workflows(tmp_path, action), os.environ["ACTIONLINT"])


def test_zizmor(tmp_path):
    zizmor = Path(sys.executable).with_name("zizmor")
    assert_clean(repository_with_all_workflows(tmp_path, ACTION), zizmor, "--offline", "--strict-collection", ".")
