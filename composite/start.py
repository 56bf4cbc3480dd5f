"""Runs the Action from this checkout, on whatever Python 3.11 or later the runner has.

The libraries go into a folder of the runner's tool cache, so nothing that the job's other steps use is touched, and a
runner that keeps its cache installs them once.
"""

import hashlib
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXTRAS = ("semantic",)


class CannotStart(Exception):
    pass


def requirements(extras: str) -> list[Path]:
    names = sorted(set(extras.replace(",", " ").split()))
    if not set(names) <= set(EXTRAS):
        raise CannotStart(f"extras: must be empty or {' or '.join(EXTRAS)}")
    return [ROOT / f"requirements/hashed/{name}.txt" for name in ("run", *names)]


def libraries(files: list[Path], cache: Path) -> Path:
    """The folder appears whole or not at all, since jobs on one machine may share the cache."""
    wanted = [sys.version, sysconfig.get_platform(), *(file.read_text() for file in files)]
    folder = cache / hashlib.sha256(repr(wanted).encode()).hexdigest()[:16]
    if folder.is_dir():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        target = Path(scratch) / "libraries"
        command = [sys.executable, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        command += ["--no-deps", "--no-compile", "--require-hashes", "--only-binary=:all:", f"--target={target}"]
        command += [f"--requirement={file}" for file in files]
        if subprocess.run(command, env={**os.environ, "PIP_ROOT_USER_ACTION": "ignore", "PIP_USER": "0"}).returncode:
            raise CannotStart("pip could not install flagdiff's libraries; its own message is above")
        try:
            target.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another job was quicker
                raise
    return folder


def start() -> int:
    cache = Path(os.environ.get("RUNNER_TOOL_CACHE") or os.environ["RUNNER_TEMP"]) / "flagdiff"
    try:
        folder = libraries(requirements(os.environ.get("INPUT_EXTRAS", "")), cache)
    except (CannotStart, OSError) as error:  # exit 1 would claim a verdict
        print(f"::error title=flagdiff%3A no verdict::{error}")
        with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
            outputs.write("verdict=error\n")
        return 2
    sys.path[:0] = [str(ROOT / "src"), str(folder)]
    from flagdiff.action.main import main

    return main()


if __name__ == "__main__":
    sys.exit(start())
