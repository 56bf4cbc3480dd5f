"""The baseline and the settings: as the change has them, and as the branch that it would change has them."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from flagdiff.action.inputs import Inputs
from flagdiff.action.subject import Subject
from flagdiff.errors import FlagdiffError
from flagdiff.github import contents, repository
from flagdiff.github.api import Api, GitHubError
from flagdiff.model.baseline import Baseline
from flagdiff.model.settings import Settings
from flagdiff.storage import baselines, files, openapi, settings

Reader = Callable[[Path], bytes | dict[str, bytes] | None]  # a file, or a folder's files by name


class Policy(NamedTuple):
    baseline: Baseline
    settings: Settings


class Policies(NamedTuple):
    in_force: Policy
    head: Policy
    base: Policy | None = None  # None where there is no base, or it could not be read
    warning: str = ""


def load(api: Api, inputs: Inputs, subject: Subject, scratch: Path) -> Policies:
    if not subject.base:
        head = _read(_from_workspace, inputs, "", scratch / "head", required=True)
        return Policies(head, head)
    base_commit, head_commit = _commits(api, subject)
    head_reader = _from_workspace if subject.checkout else partial(_from_commit, api, head_commit)
    head = _read(head_reader, inputs, "", scratch / "head", required=True)
    try:
        base_reader = partial(_from_commit, api, base_commit)
        base = _read(base_reader, inputs, " on the base branch", scratch / "base", required=False)
    except FlagdiffError as error:
        if inputs.policy_from == "base":
            raise FlagdiffError(f"policy-from is base, and that cannot be read: {error}") from None
        return Policies(head, head, warning=f"cannot show what this change newly accepts or ignores: {error}")
    if inputs.policy_from == "base":
        return Policies(base, head, base)
    forgotten = subject.checkout and head == Policy(Baseline(), Settings()) != base and not Path(".git").exists()
    warning = "the base branch has a baseline or settings and the workspace has none; is actions/checkout missing?"
    return Policies(head, head, base, warning if forgotten else "")


def in_repository(path: Path) -> Path:
    """Relative to the workspace if it lies there, and else absolute."""
    absolute = Path(os.path.normpath(path.absolute()))
    return absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute


def _commits(api: Api, subject: Subject) -> tuple[str, str]:
    """The base that was really tested, and its merge with the change. The event's own base can be older."""
    if subject.pull:
        with suppress(GitHubError):
            merge = subject.checkout or repository.test_merge_of(api, subject.pull)
            if (parents := repository.parents_of(api, merge))[1:] == [subject.commit]:
                return parents[0], merge
    return subject.base, subject.commit


def _from_workspace(path: Path) -> bytes | dict[str, bytes] | None:
    if path.is_dir():
        return {one.name: files.read_bytes(one) for one in path.iterdir() if _is_of_a_baseline(one.name)}
    return files.read_bytes(path) if path.exists() else None


def _from_commit(api: Api, commit: str, path: Path) -> bytes | dict[str, bytes] | None:
    return None if path.is_absolute() else contents.read(api, path.as_posix(), commit, _is_of_a_baseline)


def _is_of_a_baseline(name: str) -> bool:
    return name.endswith(".json") and not name.startswith(".")


def _read(reader: Reader, inputs: Inputs, where: str, scratch: Path, *, required: bool) -> Policy:
    """With `required`, a file that an input names must be there."""

    def content(name: str, given: str, default: Path) -> tuple[Path, bytes | dict[str, bytes] | None]:
        path = in_repository(Path(given or default))
        if (data := reader(path)) is None and given and required:
            raise FlagdiffError(f"{name}: there is no file {given}; check the path, and that the job checks out")
        return path, data

    baseline = _baseline(*content("baseline", inputs.baseline, baselines.DEFAULT), where)
    path, data = content("config", inputs.config, settings.DEFAULT)
    if isinstance(data, dict):
        raise FlagdiffError(f"config: {path}{where} is a folder")
    found = Settings() if data is None else settings.parse(data, f"{path}{where}", path.parent)
    for key, file in found.files.items():
        named = in_repository(Path(file))
        if not isinstance(data := reader(named), bytes):
            raise FlagdiffError(f"{path}{where}: {key}: there is no file {named}")
        if key == "openapi":  # so that an error names the user's file, and not its copy
            openapi.parse(data, f"{named}{where}")
        files.write_atomically(scratch / key / named.name, data)
        found = replace(found, **{key: str(scratch / key / named.name)})
    return Policy(baseline, found)


def _baseline(path: Path, data: bytes | dict[str, bytes] | None, where: str) -> Baseline:
    """A folder with a report in it stands for that report, as it does for the command."""
    if not isinstance(data, dict):
        return Baseline() if data is None else baselines.parse(data, f"{path}{where}")
    if "report.json" in data:
        return _baseline(path / "report.json", data["report.json"], where)
    return baselines.of_files({f"{path / name}{where}": data[name] for name in sorted(data)})
