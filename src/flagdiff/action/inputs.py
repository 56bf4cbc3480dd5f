"""The Action's inputs, checked. Their defaults are here, because action.yml's reach only a runner's own call."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast, get_args

from flagdiff.action.mounts import Mounts
from flagdiff.errors import FlagdiffError
from flagdiff.model.report import FailOn

When = Literal["always", "on-findings", "never"]
PolicyFrom = Literal["head", "base"]

DEFAULTS = {
    "off-artifact": "",
    "on-artifact": "",
    "control-artifact": "",
    "off-path": "",
    "on-path": "",
    "control-path": "",
    "for-merge": "false",
    "merge-artifact": "",
    "shards": "",
    "run-id": "",
    "baseline": "",
    "baseline-artifact": "",
    "config": "",
    "policy-from": "head",
    "fail-on": "new",
    "comment": "always",
    "comment-key": "default",
    "template": "",
    "commit-status": "false",
    "out": "flagdiff-report",
    "jobs": "",
    "github-token": "",
}


class Source(NamedTuple):
    """One run's recordings, or the shards' reports."""

    input: str
    label: str
    name: str  # an artifact's name or pattern, or a path

    @property
    def is_artifact(self) -> bool:
        return self.input.endswith("-artifact")

    @property
    def is_pattern(self) -> bool:
        return self.is_artifact and ("*" in self.name or "?" in self.name)


@dataclass(frozen=True)
class Outlets:
    """Where the verdict goes. Read apart from the rest, so that a mistake there is published like any other."""

    comment: When = "never"
    comment_key: str = DEFAULTS["comment-key"]
    commit_status: bool = False
    for_merge: bool = False  # the verdict is left to the step that joins the shards


@dataclass(frozen=True)
class Inputs:
    runs: list[Source]
    controls: list[Source]
    merge: Source | None
    shards: int | None
    baseline: str
    baseline_artifact: str
    config: str
    policy_from: PolicyFrom
    fail_on: FailOn
    template: str
    jobs: int | None


def values_of(environment: Mapping[str, str]) -> dict[str, str]:
    """A runner keeps the hyphens in a variable's name. A shell cannot, so underscores do as well."""
    values = {}
    for name, default in DEFAULTS.items():
        variable = f"INPUT_{name.upper()}"
        given = environment.get(variable, "").strip() or environment.get(variable.replace("-", "_"), "").strip()
        values[name] = given or default
    return values


def outlets_of(values: Mapping[str, str]) -> Outlets:
    key = values["comment-key"]
    if not re.fullmatch(r"[\w .,:/()+=-]{1,80}", key, re.ASCII):
        raise FlagdiffError(f'comment-key: must be up to 80 letters, digits, spaces and _.,:/()+=-, not "{key}"')
    return Outlets(
        comment=cast(When, _one_of(values, "comment", get_args(When))),
        comment_key=key,
        commit_status=_is_set(values, "commit-status"),
        for_merge=_is_set(values, "for-merge"),
    )


def inputs_of(values: Mapping[str, str], mounts: Mounts) -> Inputs:
    off, on, controls = (_sources(values, side, mounts) for side in ("off", "on", "control"))
    merge = Source("merge-artifact", "", values["merge-artifact"]) if values["merge-artifact"] else None
    sources = [*off, *on, *controls]
    if merge and sources:
        raise FlagdiffError(f"merge-artifact: joins finished reports, so it does not go with {sources[0].input}")
    for side, found in (("off", off), ("on", on)):
        if not found and not merge:
            raise FlagdiffError(f"{side}-artifact or {side}-path: must name the recordings made with the flag {side}")
    if len(off) > 1:
        raise FlagdiffError(f"{off[0].input}: takes one run; give the others as lines of on-artifact or on-path")
    if twice := [label for label, times in Counter(source.label for source in sources).items() if times > 1]:
        raise FlagdiffError(f'two runs have the label "{twice[0]}"; write each as LABEL=NAME')
    shards = number_of(values, "shards")
    pattern = next((source for source in ([merge] if merge else sources) if source.is_pattern), None)
    if pattern and not shards:
        raise FlagdiffError(f"{pattern.input}: is a pattern, so set `shards`, or a lost shard would go unseen")
    if not pattern and (shards or 1) > 1:
        raise FlagdiffError("shards: counts the artifacts that a pattern matches, and no artifact's name has a *")
    return Inputs(
        runs=[*off, *on],
        controls=controls,
        merge=merge,
        shards=shards,
        baseline=values["baseline"],
        baseline_artifact=values["baseline-artifact"],
        config=values["config"],
        policy_from=cast(PolicyFrom, _one_of(values, "policy-from", get_args(PolicyFrom))),
        fail_on=cast(FailOn, _one_of(values, "fail-on", get_args(FailOn))),
        template=values["template"],
        jobs=number_of(values, "jobs"),
    )


def number_of(values: Mapping[str, str], name: str) -> int | None:
    if not (value := values.get(name)):
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,18}", value):
        raise FlagdiffError(f'{name}: must be a whole number above 0, not "{value}"')
    return int(value)


def _is_set(values: Mapping[str, str], name: str) -> bool:
    return _one_of(values, name, ("true", "false")) == "true"


def _one_of(values: Mapping[str, str], name: str, allowed: tuple[str, ...]) -> str:
    if (value := values[name].lower()) not in allowed:
        raise FlagdiffError(f'{name}: must be {", ".join(allowed[:-1])} or {allowed[-1]}, not "{values[name]}"')
    return value


def _sources(values: Mapping[str, str], side: str, mounts: Mounts) -> list[Source]:
    """A line is NAME or LABEL=NAME. A lone one is labelled by its side, and one of several by its name."""
    given = [name for name in (f"{side}-artifact", f"{side}-path") if values[name]]
    if len(given) > 1:
        raise FlagdiffError(f"{given[0]} and {given[1]}: give one of them, not both")
    lines = [line.strip() for name in given for line in values[name].splitlines() if line.strip()]
    sources = []
    for line in lines:
        label, is_labelled, name = (part.strip() for part in line.partition("="))
        if not is_labelled or "/" in label:
            label, name = side if len(lines) == 1 else line, line
        if not label or not name:
            raise FlagdiffError(f'{given[0]}: "{line}" is neither NAME nor LABEL=NAME')
        sources.append(Source(given[0], label, mounts.inside(name)))
    return sources
