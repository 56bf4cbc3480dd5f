"""Brings artifacts into a scratch folder, and makes sure that none is missing."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from flagdiff.action.inputs import Source
from flagdiff.errors import FlagdiffError
from flagdiff.github import artifacts, repository, runner
from flagdiff.github.api import Api
from flagdiff.github.replies import Artifact
from flagdiff.model.report import Report
from flagdiff.model.settings import Limits
from flagdiff.readers.files import File, Store
from flagdiff.storage import reports

_MOST_NAMED = 12
_TOO_FEW = (
    "re-run the jobs that failed; if none did, a shard got no tests, "
    "and upload-artifact needs `include-hidden-files: true` to upload it"
)


def choose(source: Source, available: Mapping[str, Artifact], shards: int | None) -> list[Artifact]:
    """The artifacts that a name or a pattern stands for. Too few or too many is an error."""
    pattern = re.escape(source.name).replace(r"\*", ".*").replace(r"\?", ".")
    names = sorted(name for name in available if re.fullmatch(pattern, name))
    if not names:
        raise FlagdiffError(
            f'{source.input}: the run has no artifact "{source.name}" (it has {_listed(sorted(available))}); '
            "see whether the job that uploads it failed, and that this job `needs` it"
        )
    if source.is_pattern and len(names) != shards:
        remedy = _TOO_FEW if len(names) < (shards or 0) else "narrow the pattern"
        raise FlagdiffError(
            f'{source.input}: `shards` is {shards}, and "{source.name}" matches {len(names)} ({_listed(names)}); '
            + remedy
        )
    return [available[name] for name in names]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more or "none"


class Downloads:
    """Archives are never unpacked: a fork decides their members' names and sizes."""

    def __init__(self, api: Api, run_id: int, folder: Path, limits: Limits) -> None:
        self._api, self._run_id, self._folder, self._limits = api, run_id, folder, limits
        self._names: dict[Path, str] = {}

    def recordings(self, sources: list[Source], shards: int | None) -> list[tuple[str, list[Path]]]:
        """Each run's label and paths. Nothing is downloaded until every artifact is known to be there."""
        chosen = {source: choose(source, self._available, shards) for source in sources if source.is_artifact}
        owners: dict[str, Source] = {}
        for source, some in chosen.items():
            for artifact in some:
                if (first := owners.setdefault(artifact.name, source)) != source:
                    raise FlagdiffError(
                        f'artifact "{artifact.name}": is given as both {first.label} and {source.label}, '
                        "and the same recording cannot differ from itself"
                    )
        return [
            (source.label, [self._fetch(one) for one in chosen[source]] if source in chosen else [Path(source.name)])
            for source in sources
        ]

    def reports(self, source: Source, shards: int | None) -> dict[str, Report]:
        return {one.name: self._report(one) for one in choose(source, self._available, shards)}

    def default_branch_report(self, name: str) -> Report:
        branch = repository.default_branch(self._api)
        if artifact := artifacts.of_branch(self._api, name, branch, but_run=self._run_id):
            return self._report(artifact)
        raise FlagdiffError(f'no run of {branch} has uploaded "{name}"; run the workflow there first')

    def by_name(self, message: str) -> str:
        """The message with artifacts' names in place of their scratch files."""
        for path, name in self._names.items():
            message = message.replace(str(path), name)
        return message

    @cached_property
    def _available(self) -> dict[str, Artifact]:
        if not self._run_id:
            raise FlagdiffError("run-id: is needed to find artifacts where GITHUB_RUN_ID is not set")
        return artifacts.of_run(self._api, self._run_id)

    def _fetch(self, artifact: Artifact) -> Path:
        """Every zip gets the same file name, so that no test is named after the shard that it happened to run in."""
        runner.log(f"Downloading the artifact {artifact.name}")
        path = self._folder / str(artifact.id) / "artifact"
        path.parent.mkdir(exist_ok=True)
        artifacts.download(self._api, artifact, path, self._limits.unpacked_mb)
        with path.open("rb") as stream:
            is_zip = stream.read(2) == b"PK"
        path = path.rename(path.with_name("artifact.zip" if is_zip else re.sub(r"[^\w.-]|^\.", "_", artifact.name)))
        self._names[path] = artifact.name
        return path

    def _report(self, artifact: Artifact) -> Report:
        """From the folder that the Action writes, or from a report uploaded alone."""
        file, store = File(str(self._fetch(artifact)), (), ""), Store(self._limits)
        name = f'artifact "{artifact.name}"'
        try:
            if store.head(file, 2) == b"PK":
                members = [one for one in store.archive(file).namelist() if one.endswith(".json")]
                members = [one for one in members if one.rpartition("/")[2] == "report.json"] or members
                if len(members) != 1:
                    raise ValueError(f"must hold one report.json, and holds {len(members) or 'none'}")
                file = file.member(members[0])
            return reports.parse_report(store.read(file), name)
        except ValueError as error:
            raise FlagdiffError(f"{name}: {error}") from None
        finally:
            store.close()
