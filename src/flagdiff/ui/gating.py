"""Comparing a project's runs, showing a comparison, and accepting its findings."""

from datetime import date
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from flagdiff.model.baseline import Baseline
from flagdiff.model.report import Report
from flagdiff.pipeline import api, workers
from flagdiff.projects.project import Project
from flagdiff.render import page_data


class Runs(Struct, frozen=True, forbid_unknown_fields=True):
    runs: list[str]
    control: list[str] = []


class Acceptance(Struct, frozen=True, forbid_unknown_fields=True):
    ids: Annotated[list[str], Meta(min_length=1)]  # to the library, none means all
    reason: str
    until: date | None = None
    any_value: bool = False
    any_test: bool = False


def compare(project: Project, asked: Runs) -> dict[str, Any]:
    entry, _ = project.compare(asked.runs, control=asked.control, jobs=workers.all_cores())
    return {"number": entry.number}


def report(project: Project, number: int) -> dict[str, Any]:
    """A past comparison under today's baseline, so that what is accepted shows at once. The history is not changed."""
    then = project.report(number)
    now = api.merge(then, baseline=project.baseline_path if project.baseline_path.exists() else Baseline())
    changed = _states(now) != _states(then)
    shown = replace(now, warnings=list(dict.fromkeys([*then.warnings, *now.warnings]))) if changed else then
    return {
        "report": page_data.of(shown, str(project.report_path(number)), str(project.baseline_path)),
        "then": {"verdict": then.verdict, "new": sum(one.summary.new for one in then.comparisons)} if changed else None,
        "baseline": str(project.baseline_path),
    }


def accept(project: Project, number: int, asked: Acceptance) -> dict[str, Any]:
    written, _ = api.accept(
        project.report(number),
        asked.ids,
        baseline=project.baseline_path,
        reason=asked.reason.strip(),
        until=asked.until,
        any_value=asked.any_value,
        any_test=asked.any_test,
    )
    return {"written": written}


def _states(report: Report) -> object:
    return [({finding.id: finding.accepted for finding in one.findings}, one.fixed) for one in report.comparisons]
