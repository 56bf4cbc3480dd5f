"""Comparing a project's runs, showing a comparison, and accepting its changes."""

from datetime import date
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from flagdiff.errors import FlagdiffError
from flagdiff.model.baseline import Baseline, Change, Entry
from flagdiff.model.report import AcceptedAs, Report
from flagdiff.pipeline import api, workers
from flagdiff.projects.project import Project
from flagdiff.render import page_data, wording
from flagdiff.storage import baselines


class Runs(Struct, frozen=True, forbid_unknown_fields=True):
    runs: list[str]
    control: list[str] = []


class Acceptance(Struct, frozen=True, forbid_unknown_fields=True):
    ids: Annotated[list[str], Meta(min_length=1)]  # to the library, none means all
    reason: str
    bug: bool = False
    until: date | None = None
    any_value: bool = False
    any_test: bool = False
    seen: dict[str, str | None] = {}  # of the entries that it may replace, what the page was told


def compare(project: Project, asked: Runs) -> dict[str, Any]:
    entry, _ = project.compare(asked.runs, control=asked.control, jobs=workers.all_cores())
    return {"number": entry.number}


def report(project: Project, number: int) -> dict[str, Any]:
    """A past comparison under today's baseline, so that what is accepted shows at once. The history is not changed."""
    then, baseline = project.report(number), _baseline(project)
    now = _as_far_as_it_saw(api.merge(then, baseline=baseline), then)
    changed = _states(now) != _states(then)
    shown = replace(now, warnings=list(dict.fromkeys([*then.warnings, *now.warnings]))) if changed else then
    data = page_data.of(shown, str(project.report_path(number)), str(project.baseline_path))
    if project.report_path(number) != project.report_path():  # what it saw as fixed may have come back since
        del data["commands"]["prune"]
    return {
        "report": data,
        "then": wording.headline(then) if changed else None,
        "baseline": str(project.baseline_path),
        "entries": _terms(baseline),
    }


def accept(project: Project, number: int, asked: Acceptance) -> dict[str, Any]:
    if not asked.reason.strip():
        raise FlagdiffError("give a reason, for whoever reads the baseline next")
    stored = _terms(_baseline(project))
    for name, seen in asked.seen.items():
        if name in stored and stored[name] != seen:
            raise FlagdiffError(f"this was accepted in the meantime, {stored[name]}. Reload the page to see it")
    as_: AcceptedAs = "bug" if asked.bug else "intended"
    written, _ = api.accept(
        project.report(number),
        asked.ids,
        baseline=project.baseline_path,
        reason=asked.reason.strip(),
        until=asked.until,
        any_value=asked.any_value,
        any_test=asked.any_test,
        as_=as_,
    )
    return {"written": written}


def _baseline(project: Project) -> Baseline:
    return baselines.load(project.baseline_path) if baselines.exists(project.baseline_path) else Baseline()


def _terms(baseline: Baseline) -> dict[str, str]:
    entries: list[Entry | Change] = [*baseline.accepted, *baseline.changes]
    names = {"bug": "as a bug", "intended": "as intended"}
    return {one.id: f"{names[one.as_]}{f' until {one.until}' * bool(one.until)}: {one.reason}" for one in entries}


def _as_far_as_it_saw(now: Report, then: Report) -> Report:
    """A comparison knows nothing of entries that were made after it, so it calls none of them fixed or stale."""
    comparisons = []
    for ours, theirs in zip(now.comparisons, then.comparisons, strict=True):
        known = {(one.id, one.method, one.path, one.field) for one in (*theirs.fixed, *theirs.stale)}
        fixed, stale = (
            [one for one in some if (one.id, one.method, one.path, one.field) in known]
            for some in (ours.fixed, ours.stale)
        )
        comparisons.append(replace(ours, fixed=fixed, stale=stale, summary=replace(ours.summary, fixed=len(fixed))))
    return replace(now, comparisons=comparisons)


def _states(report: Report) -> object:
    return [
        ({finding.id: finding.accepted for finding in one.findings}, {entry.id for entry in (*one.fixed, *one.stale)})
        for one in report.comparisons
    ]
