"""From the inputs to a report: fetch, compare or merge, and apply the policy in force."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from msgspec.structs import replace

from flagdiff.action import changes, policy
from flagdiff.action.downloads import Downloads
from flagdiff.action.inputs import Inputs
from flagdiff.action.subject import Subject
from flagdiff.errors import FlagdiffError
from flagdiff.gate import accepting
from flagdiff.gate.verdict import refuse, same_recordings
from flagdiff.github import runner
from flagdiff.github.api import Api
from flagdiff.model.baseline import Baseline
from flagdiff.model.report import Report, Run
from flagdiff.model.settings import Settings
from flagdiff.pipeline import api as library
from flagdiff.pipeline.workers import all_cores
from flagdiff.render.markdown import PolicyChange

_PROGRESS_SECONDS = 10


def judge(api: Api, inputs: Inputs, subject: Subject) -> tuple[Report, list[PolicyChange]]:
    with TemporaryDirectory(prefix="flagdiff-") as scratch:
        policies = policy.load(api, inputs, subject, Path(scratch))
        baseline, settings = policies.in_force
        downloads = Downloads(api, subject.run_id, Path(scratch), settings.limits)
        refusals = []
        if inputs.baseline_artifact:
            try:
                earlier = downloads.default_branch_report(inputs.baseline_artifact)
                baseline = accepting.of_a_report(earlier, library.today(), "already on the default branch", baseline)
            except FlagdiffError as error:  # the report is still written, so a first run can upload one
                refusals.append(downloads.by_name(f"baseline-artifact: {error}"))
        try:
            report, twins = _report(inputs, downloads, baseline, settings)
        except FlagdiffError as error:
            raise FlagdiffError(downloads.by_name(str(error))) from None
    warnings = [*filter(None, [policies.warning]), *(one for one in report.warnings if one not in twins)]
    report = replace(
        report,
        errors=list(map(downloads.by_name, report.errors)),
        warnings=warnings,
        runs=[_by_name(run, downloads) for run in report.runs],
        controls=[_by_name(run, downloads) for run in report.controls],
    )
    for why in (*refusals, *twins):
        report = report if why in report.errors else refuse(report, why)
    return report, changes.between(policies.base, policies.head, report, library.today()) if policies.base else []


def _report(inputs: Inputs, downloads: Downloads, baseline: Baseline, settings: Settings) -> tuple[Report, list[str]]:
    """The report, and the pairs in it that are one recording twice."""
    if inputs.merge:
        parts = downloads.reports(inputs.merge, inputs.shards)
        try:
            report = library.merge_named(parts, baseline, inputs.fail_on)
        except FlagdiffError as error:
            raise FlagdiffError(f"merge-artifact: {error}") from None
        return report, [f"{name}: {why}" for name, part in parts.items() for why in same_recordings(part)]
    found = downloads.recordings([*inputs.runs, *inputs.controls], inputs.shards)
    report = library.compare(
        *found[: len(inputs.runs)],
        control=[*found[len(inputs.runs) :]],
        baseline=baseline,
        config=settings,
        fail_on=inputs.fail_on,
        jobs=inputs.jobs or all_cores(),
        progress=_Progress(),
    )
    return report, list(same_recordings(report))


def _by_name(run: Run, downloads: Downloads) -> Run:
    return replace(run, problems=list(map(downloads.by_name, run.problems)))


class _Progress:
    def __init__(self) -> None:
        self._next = monotonic() + _PROGRESS_SECONDS

    def __call__(self, doing: str, done: int, total: int) -> None:
        if monotonic() >= self._next:
            self._next = monotonic() + _PROGRESS_SECONDS
            runner.log(f"{doing.capitalize()}: {done:,} of {total:,}")
