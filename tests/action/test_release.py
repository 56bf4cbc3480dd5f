"""mk/release.py, with real git and a stand-in for Docker."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml
from support import ROOT

BASE, BUILT = (f"sha256:{digit * 64}" for digit in "12")
IMAGE = f"registry.example/acme/flagdiff@{BUILT}"

DOCKER = f"""#!/bin/sh
case "$2 $4" in
  "imagetools python:"*) echo '{{"digest": "{BASE}"}}' ;;
  "imagetools {IMAGE}")
    test -n "$DOCKER_CONFIG" && test -n "$PRIVATE" && exit 1
    echo '{{"manifests": [{{"platform": {{"os": "linux", "architecture": "amd64"}}}},
      {{"platform": {{"os": "linux", "architecture": "'"${{SECOND:-arm64}}"'"}}}}]}}' ;;
  "build --platform=linux/amd64,linux/arm64")
    grep -q {BASE} Dockerfile && echo '{{"containerimage.digest": "{BUILT}"}}' >"${{6#--metadata-file=}}" ;;
  *) exit 64 ;;
esac
"""


class Clone:
    def __init__(self, folder):
        self.folder, self.origin = folder / "clone", folder / "origin"
        self.variables = {"PATH": f"{folder}{os.pathsep}{os.defpath}", "HOME": str(folder)}
        for name, script in (("docker", DOCKER), ("make", '#!/bin/sh\ntest -z "$BROKEN"')):
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)
        self.folder.mkdir()
        for name in ("action.yml", "Dockerfile", "README.md"):
            shutil.copy(ROOT / name, self.folder)
        self.git("init", "--bare", self.origin)
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", self.origin)

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self.variables, capture_output=True, text=True, check=True)
        return done.stdout

    def release(self, version, **variables):
        (self.folder / "pyproject.toml").write_text(f'[project]\nversion = "{version}"')
        self.git("add", ".")
        self.git("commit", "--allow-empty", "--message=Set the version")
        command = [sys.executable, ROOT / "mk/release.py", "registry.example/Acme/flagdiff"]
        done = subprocess.run(command, cwd=self.folder, env=self.variables | variables, capture_output=True, text=True)
        self.git("checkout", "--force", "main")
        return done

    @property
    def tags(self):
        lines = self.git("ls-remote", "origin").splitlines()
        return {ref.removeprefix("refs/tags/"): commit for commit, ref in map(str.split, lines)}


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path)


def test_every_tag_pulls_the_published_image_and_only_the_major_one_moves(clone):
    for version in ("1.0.0", "1.1.0"):
        done = clone.release(version)
        assert done.returncode == 0, done.stderr
    tags = clone.tags
    assert tags["v1"] == tags["v1.1.0"] != tags["v1.0.0"]
    for commit in tags.values():
        assert yaml.safe_load(clone.git("show", f"{commit}:action.yml"))["runs"]["image"] == f"docker://{IMAGE}"
        assert f"@{BASE}\n" in clone.git("show", f"{commit}:Dockerfile")
    assert "v1.0.0 exists" in clone.release("1.0.0").stderr
    assert clone.tags == tags


@pytest.mark.parametrize(
    ("version", "variables", "why"),
    [
        ("0.1.0", {}, "README.md names @v1, and the version is 0.1.0"),
        ("1.0.0rc1", {}, "must be three numbers"),
        ("1.0.0", {"BROKEN": "1"}, "`make image` failed"),
        ("1.0.0", {"PRIVATE": "1"}, f"inspect {IMAGE}"),
        ("1.0.0", {"SECOND": "unknown"}, "lacks linux/arm64"),
    ],
)
def test_nothing_is_tagged_that_would_not_work(clone, version, variables, why):
    done = clone.release(version, **variables)
    assert (done.returncode, clone.tags) == (1, {}) and why in done.stderr
