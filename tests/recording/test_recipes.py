"""The recipes of docs/recording.md, word for word, in a copy of the example. `make test-tools` runs them."""

import os
import re
import shutil
import subprocess

import pytest
from recording_support import BIKESHARE, BUGS, changed, unreachable
from support import ROOT

pytestmark = pytest.mark.tools


def recipe(heading):
    section = (ROOT / "docs/recording.md").read_text().partition(f"\n### {heading}\n")[2]
    return re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]


@pytest.mark.parametrize("tool", ["Playwright", "pytest", "Newman", "Hurl"])
def test_a_recipe_finds_the_examples_bugs(tool, tmp_path):
    if tool == "Hurl" and not shutil.which("hurl"):
        pytest.skip("hurl is not on PATH")
    folder = shutil.copytree(BIKESHARE, tmp_path / "bikeshare", ignore=shutil.ignore_patterns("node_modules"))
    (folder / "node_modules").symlink_to(ROOT / "build/tools/node_modules")
    with unreachable() as url:
        variables = {"PORT": url.rpartition(":")[2], "CHROMIUM": shutil.which("chromium") or ""}
    command = recipe(tool).replace("flagdiff run", "flagdiff run --format json")
    done = subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert (done.returncode, "the suite failed" in done.stderr) == (1, False), done.stderr
    assert changed(done.stdout) == BUGS
