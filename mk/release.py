"""Usage: release.py IMAGE_REPOSITORY

Releases the checkout as the version in pyproject.toml. It publishes the image, commits its digest into action.yml, and
only then tags that commit, so every tag pulls an image and none builds one. The branch itself is left as it is.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PLATFORMS = ("linux/amd64", "linux/arm64")
AUTHOR = ("-c", "user.name=github-actions[bot]", "-c", "user.email=github-actions[bot]@users.noreply.github.com")


def output(*command: str, **variables: str) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **variables})
    if done.returncode:
        sys.exit(f"release: `{' '.join(command)}` failed; no tag has moved")
    return done.stdout


def tags() -> tuple[str, str]:
    """The full version's and the major one's."""
    version = tomllib.loads(Path("pyproject.toml").read_text())["project"]["version"]
    if not re.fullmatch(r"\d+\.\d+\.\d+", version):
        sys.exit(f"release: the version must be three numbers, not {version}")
    major = f"v{version.partition('.')[0]}"
    for page in (Path("README.md"), *Path("docs").glob("*.md")):
        if others := set(re.findall(r"/flagdiff(?:/composite)?@(v\d+)", page.read_text())) - {major}:
            sys.exit(f"release: {page} names @{min(others)}, and the version is {version}")
    return f"v{version}", major


def inspect(image: str, **variables: str) -> dict:
    command = ("docker", "buildx", "imagetools", "inspect", image, "--format", "{{json .Manifest}}")
    return json.loads(output(*command, **variables))


def rewrite(name: str, pattern: str, line: str) -> None:
    text, count = re.subn(pattern, line, Path(name).read_text(), flags=re.MULTILINE)
    if count != 1:
        sys.exit(f"release: {name} must have one line that matches {pattern}")
    Path(name).write_text(text)


def pin_base() -> None:
    [base] = re.findall(r"^ARG BASE=(\S+)$", Path("Dockerfile").read_text(), re.MULTILINE)
    if "@" not in base:
        rewrite("Dockerfile", r"^ARG BASE=.*", f"ARG BASE={base}@{inspect(base)['digest']}")


def publish(repository: str, tag: str) -> str:
    """The image's name by digest, once somebody who is not logged in can see it for every platform."""
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch) / "built.json"
        options = [f"--platform={','.join(PLATFORMS)}", f"--tag={repository}:{tag}", f"--metadata-file={built}"]
        output("docker", "buildx", "build", "--push", *options, ".")
        image = f"{repository}@{json.loads(built.read_text())['containerimage.digest']}"
        print(f"Looking for {image} without a login. A new package is private: make it public, and release again.")
        listed = [one["platform"] for one in inspect(image, DOCKER_CONFIG=scratch).get("manifests", [])]
    if missing := set(PLATFORMS) - {f"{one['os']}/{one['architecture']}" for one in listed}:
        sys.exit(f"release: {image} lacks {min(missing)}; no tag has moved")
    return image


def release(repository: str) -> None:
    full, major = tags()
    if output("git", "ls-remote", "--tags", "origin", f"refs/tags/{full}"):
        sys.exit(f"release: {full} exists; raise the version in pyproject.toml")
    pin_base()
    print(output("make", "image", ENGINE="docker"), flush=True)
    image = publish(repository.lower(), full.removeprefix("v"))
    rewrite("action.yml", r"^  image: Dockerfile$", f"  image: docker://{image}")
    output("git", "switch", "--quiet", "--detach")
    output("git", *AUTHOR, "commit", f"--message=Release {full}", "action.yml", "Dockerfile")
    output("git", "push", "--atomic", "origin", f"HEAD:refs/tags/{full}", f"+HEAD:refs/tags/{major}")
    print(f"{full} and {major} pull {image}")


if __name__ == "__main__":
    release(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
