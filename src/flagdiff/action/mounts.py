"""Paths as the workflow writes them, and as the Action's container sees them.

The runner translates an input only where it starts with a mounted folder, so not after LABEL= or on a second line,
and it translates no output back.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Mounts:
    """Empty outside a container, where every path means the same to both."""

    folders: dict[Path, Path] = field(default_factory=dict)  # on the runner -> in the container

    def inside(self, name: str) -> str:
        return str(_moved(Path(name), self.folders) or name)

    def outside(self, path: Path) -> Path | None:
        """None for a path that is gone when the container ends. A relative one is in the workspace."""
        if not self.folders or not path.is_absolute():
            return path
        return _moved(path, {inner: outer for outer, inner in self.folders.items()})


def of(environment: Mapping[str, str]) -> Mounts:
    """RUNNER_WORKSPACE is above every mount, so it arrives as the runner has it, and the mounts follow from it."""
    if not (environment.get("FLAGDIFF_IN_IMAGE") and (above := environment.get("RUNNER_WORKSPACE"))):
        return Mounts()
    places = {"GITHUB_WORKSPACE": Path(above) / Path(above).name, "RUNNER_TEMP": Path(above).parent / "_temp"}
    given = {outer: Path(environment[name]) for name, outer in places.items() if environment.get(name)}
    return Mounts({outer: inner for outer, inner in given.items() if outer != inner})


def _moved(path: Path, folders: Mapping[Path, Path]) -> Path | None:
    return next((to / path.relative_to(start) for start, to in folders.items() if path.is_relative_to(start)), None)
