"""The runs that a user names, each with its label."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from flagdiff.errors import FlagdiffError

StrPath = str | os.PathLike[str]
RunSource = StrPath | tuple[str, StrPath | Sequence[StrPath]]


class Source(NamedTuple):
    label: str
    paths: list[Path]


def sources_of(runs: Sequence[RunSource]) -> list[Source]:
    """A label defaults to the path's name, lengthened where two would be the same."""
    given = [_source(run) for run in runs]
    if twice := [label for label, count in Counter(label for label, _ in given if label).items() if count > 1]:
        raise FlagdiffError(f'two runs have the label "{twice[0]}"')
    names = {
        at: Path(os.path.normpath(paths[0].absolute())).parts[1:]
        for at, (label, paths) in enumerate(given)
        if not label
    }
    labels = [label for label, _ in given]
    for at, parts in names.items():
        rivals = [other for other in names.values() if other != parts]
        size = next(
            (size for size in range(1, len(parts)) if all(other[-size:] != parts[-size:] for other in rivals)),
            len(parts),
        )
        name = "/".join(parts[-size:]) or "/"
        labels[at] = next(
            label for label in (name, *(f"{name} ({copy})" for copy in range(2, len(given) + 2))) if label not in labels
        )
    return [Source(label, paths) for label, (_, paths) in zip(labels, given, strict=True)]


def _source(run: RunSource) -> Source:
    if isinstance(run, tuple):
        label, paths = run
        if not (listed := [paths] if isinstance(paths, str | os.PathLike) else list(paths)):
            raise FlagdiffError(f"{label}: no path is given")
        return Source(label, [Path(path) for path in listed])
    if isinstance(run, str):
        label, is_labelled, path = run.partition("=")
        if is_labelled and not os.path.exists(run) and not Path(label).parent.name:  # noqa: PTH110 - never raises
            run = path
        else:
            label = ""
        if not run:
            raise FlagdiffError(f"{label or 'a run'}: the path is empty")
        return Source(label, [Path(run)])
    return Source("", [Path(run)])
