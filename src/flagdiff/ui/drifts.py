"""Listing a project's drift, and accepting a field of it into the settings or a blueprint."""

import json
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from flagdiff.errors import FlagdiffError
from flagdiff.model import rule_text
from flagdiff.model.drift import Recommendation, Sensitivity
from flagdiff.model.settings import Rule, Settings
from flagdiff.pipeline import workers
from flagdiff.projects import layout
from flagdiff.projects.project import Project
from flagdiff.render.page_data import as_text
from flagdiff.storage import suggestions

_KEPT = 10
_REQUEST_PARTS = {"http.req.url.path": "path segment", "http.req.url.query": "query", "http.req.headers": "header"}
_EXACT = "A rule of your own holds this field exact. To let it move, edit that rule in the settings."
_UNCONTROLLED = (
    "Between two backends a bug drifts too, so no rule is offered. "
    "Capture the earlier backend again, mark that run as Control, and show the drift of those two."
)


class Runs(Struct, frozen=True, forbid_unknown_fields=True):
    runs: list[str]
    control: list[str] = []
    sensitivity: Sensitivity = "normal"


class Acceptance(Struct, frozen=True, forbid_unknown_fields=True):
    index: int  # in the listing
    reason: str = ""


class Listings:
    """The last few stay here, so that the page names a field and only flagdiff's own text is ever written."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[str, list[Recommendation]]] = {}

    def make(self, project: Project, asked: Runs) -> dict[str, Any]:
        """With a control, it is between that and the earlier run. Only there is a rule sure to hide no bug."""
        runs = [*asked.runs[:1], *asked.control] if asked.control else asked.runs
        drift = project.drift(runs, sensitivity=asked.sensitivity, jobs=workers.all_cores())
        settings = project.settings()
        obstacles = [_obstacle(one, settings, bool(asked.control)) for one in drift.recommendations]
        found = [
            replace(one, rule=None) if why else one for one, why in zip(drift.recommendations, obstacles, strict=True)
        ]
        listing = max(self._kept, default=0) + 1
        self._kept[listing] = project.name, found
        self._kept.pop(listing - _KEPT, None)
        lacking: list[object] = [
            *suggestions.lacking_rules(project.settings_path, (one.rule for one in found if one.rule)),
            *suggestions.lacking_transforms(_blueprint(project), (one.transform for one in found if one.transform)),
        ]
        return {
            "listing": listing,
            "runs": [run.label for run in drift.runs],
            "controlled": bool(asked.control),
            "pairs": drift.pairs,
            "unpaired": drift.unpaired,
            "warnings": drift.warnings,
            "files": {"response": str(project.settings_path), "request": str(_blueprint(project))},
            "fields": [_shown(one, why, lacking) for one, why in zip(found, obstacles, strict=True)],
        }

    def accept(self, project: Project, listing: int, asked: Acceptance) -> dict[str, Any]:
        name, found = self._kept.get(listing, ("", []))
        if name != project.name or asked.index not in range(len(found)):
            raise FlagdiffError("this list of drift is out of date; reload the page")
        one = found[asked.index]
        if one.rule:
            reason = "".join(f"{line}\n" for line in rule_text.entries(Rule(reason=asked.reason.strip())))
            if suggestions.is_held_exact(one, project.settings()):
                raise FlagdiffError(_EXACT)
            if not suggestions.add_rules(project.settings_path, [one.rule + reason]):
                raise FlagdiffError("this rule was added in the meantime, and keeps its reason; reload the page")
            return {"written": 1}
        if one.transform:
            return {"written": suggestions.add_transforms(_blueprint(project), [one.transform])}
        raise FlagdiffError(f"{one.location}: there is no rule or transform for it")


def _blueprint(project: Project) -> Path:
    return project.folder / layout.BLUEPRINT


def _obstacle(one: Recommendation, settings: Settings, is_controlled: bool) -> str:
    """Why nothing is offered for it."""
    if one.part == "request":
        return "" if one.transform else "A blueprint has no transform for this part of a request."
    if suggestions.is_dead(one, settings):
        return "A comparison does not look at this header's value, so it needs no rule."
    if suggestions.is_held_exact(one, settings):
        return _EXACT
    return "" if is_controlled else _UNCONTROLLED


def _shown(one: Recommendation, obstacle: str, lacking: list[object]) -> dict[str, Any]:
    suggestion = one.rule or one.transform
    return {
        "obstacle": obstacle,
        "location": one.location,
        "part": one.part,
        "field": one.field,
        "within": next((name for start, name in _REQUEST_PARTS.items() if one.location.startswith(start)), ""),
        "direction": one.direction,
        "endpoints": one.endpoints,
        "pairs": one.pairs,
        "distinct": one.distinct,
        "samples": [as_text(sample.value) for sample in one.samples],
        "examples": [
            {
                "test": pair.test,
                "endpoint": pair.endpoint,
                "sides": [as_text(pair.before), as_text(pair.after)],
                "sources": [pair.before_source, pair.after_source],
            }
            for pair in one.examples
        ],
        "suggestion": json.dumps(suggestion, indent=2) if isinstance(suggestion, dict) else suggestion,
        "accepted": suggestion is not None and suggestion not in lacking,
    }
