"""The library: what the CLI, the Action, the web page and the MCP server all call."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from flagdiff.comparison.options import Options
from flagdiff.errors import FlagdiffError
from flagdiff.gate import baseline as baselines
from flagdiff.gate.join import join_reports
from flagdiff.gate.verdict import decide, refuse, same_recordings, standing_errors
from flagdiff.model.baseline import Baseline
from flagdiff.model.report import FailOn, Gate, Report
from flagdiff.model.settings import Settings
from flagdiff.pipeline import empty_shard
from flagdiff.pipeline.comparing import compare_runs
from flagdiff.pipeline.runs import Progress
from flagdiff.pipeline.sources import RunSource, StrPath, sources_of
from flagdiff.storage import files, reports
from flagdiff.storage import settings as settings_file


def compare(
    *runs: RunSource,
    control: RunSource | list[RunSource] | None = None,
    baseline: StrPath | Baseline | None = None,
    config: StrPath | Settings | None = None,
    fail_on: FailOn = "new",
    raw: bool = False,
    include_chaos_affected: bool = False,
    semantic: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Compares every pair of two or more runs, and decides the gate.

    A run is a path, "LABEL=PATH", or (label, path or paths). No file is read that is not named here.
    Raises FlagdiffError on bad input; where there is merely too little to compare, the report's verdict is "error".
    """
    if len(runs) < 2:
        raise FlagdiffError("give at least two runs to compare")
    _check_fail_on(fail_on)
    options = options_of(config, raw=raw, include_chaos=include_chaos_affected, semantic=semantic)
    accepted = _baseline(baseline)
    sources = sources_of([*runs, *(control if isinstance(control, list) else [control] if control else [])])
    sides = sources[: len(runs)], sources[len(runs) :]
    report = empty_shard.report_of(*sides) or compare_runs(*sides, options, jobs, progress or (lambda *_: None))
    gate = Gate(fail_on, options.settings.min_compared, None if raw else options.settings.flag.name)
    return decide(baselines.apply(replace(report, gate=gate), accepted, today()))


def merge(
    *parts: StrPath | Report, baseline: StrPath | Baseline | None = None, fail_on: FailOn | None = None
) -> Report:
    """Joins the reports of shards into one, with one verdict.

    Without `baseline` the findings keep their states, and without `fail_on` the strictest of the shards' holds.
    """
    if not parts:
        raise FlagdiffError("give at least one report to merge")
    named = {}
    for number, part in enumerate(parts, 1):
        name = f"report {number}" if isinstance(part, Report) else str(part)
        named[name if name not in named else f"{name} (again)"] = _report(part)
    return merge_named(named, baseline, fail_on)


def merge_named(named: Mapping[str, Report], baseline: StrPath | Baseline | None, fail_on: FailOn | None) -> Report:
    """`merge`, for a caller that has names of its own for the shards."""
    report = join_reports(named)
    gates = [part.gate for part in named.values()]
    strictest = min((gate.fail_on for gate in gates), key=("any", "new", "never").index)
    flag = next((gate.flag for gate in gates if gate.flag), None)
    _check_fail_on(fail_on or strictest)
    report = replace(report, gate=Gate(fail_on or strictest, max(gate.min_compared for gate in gates), flag))
    report = decide(report if baseline is None else baselines.apply(report, _baseline(baseline), today()))
    said, warnings = set(report.errors), []
    if not fail_on and strictest == "never":
        warnings.append("the shards were compared with fail-on never, so no finding fails; give merge --fail-on new")
    for name, part in named.items():
        for error in standing_errors(part):
            report = report if error in said else refuse(report, f"{name}: {error}")
        warnings += [f"{name}: this shard is empty: Playwright passed, and left no trace"] * part.is_empty
        warnings += [f"{name}: {why}" for why in same_recordings(part) if why not in report.warnings]
    return replace(report, warnings=[*warnings, *report.warnings])


def accept(
    report: StrPath | Report,
    ids: Sequence[str] = (),
    *,
    baseline: StrPath,
    reason: str = "",
    until: date | None = None,
    any_value: bool = False,
    any_test: bool = False,
    prune: bool = False,
) -> tuple[int, int]:
    """Writes a report's findings, all that the baseline lacks or those named, into the baseline file.

    `prune` drops the entries that the report shows as fixed; with no reason given, it does only that.
    Returns how many entries were written, and how many dropped.
    """
    path = Path(baseline)
    old = reports.load_baseline(path, or_report=False) if path.exists() else Baseline()
    found = baselines.apply(_report(report), old, today())
    if isinstance(ids, str) or not isinstance(until, date | None):
        raise FlagdiffError("ids must be a list of texts, and until a date")
    if found.verdict == "error" and not ids:
        raise FlagdiffError(f"the report has no verdict ({''.join(found.errors[:1])}); accept its findings only by id")
    if until and until < today():
        raise FlagdiffError(f"the date {until} is in the past")
    if not reason.strip() and (ids or not prune):
        raise FlagdiffError("give a reason (--reason), for whoever reads the baseline next")
    kept = baselines.prune(old, found, today()) if prune else old
    chosen = _named(found, ids, report) if ids else {one.id for one in found.findings if one.state == "new" and reason}
    findings = [finding for finding in found.findings if finding.id in chosen]
    reports.save_baseline(
        path, baselines.accept(kept, findings, reason, until=until, any_value=any_value, any_test=any_test)
    )
    return len(chosen), len(old.accepted) - len(kept.accepted)


def today() -> date:
    return datetime.now(UTC).date()


def options_of(config: StrPath | Settings | None, *, raw: bool, include_chaos: bool, semantic: bool = False) -> Options:
    settings = (
        config if isinstance(config, Settings) else Settings() if config is None else settings_file.load(Path(config))
    )
    descriptors, similarity = b"", None
    if settings.descriptor_set:
        from flagdiff.bodies.grpc import check_descriptors

        descriptors = files.read_bytes(Path(settings.descriptor_set))
        try:
            check_descriptors(descriptors)
        except FlagdiffError as error:
            raise FlagdiffError(f"{settings.descriptor_set}: {error}") from None
    if not raw and (semantic or any(rule.semantic for rule in settings.rule)):
        from flagdiff.pipeline.embedding import Embedder

        similarity = Embedder(settings.semantic.model).similarity
    return Options(settings, raw, include_chaos, semantic, descriptors, similarity)


def _named(report: Report, ids: Iterable[str], source: object) -> set[str]:
    """An id may be shortened, as long as it stays unique."""
    known = {finding.id for finding in report.findings}
    chosen = set()
    for given in ids:
        fits = [given] if given in known else [name for name in known if len(given) >= 4 and name.startswith(given)]
        if len(fits) != 1:
            where = "the report" if isinstance(source, Report) else source
            hint = "; give at least four characters" * (len(given) < 4)
            raise FlagdiffError(
                f"{where}: has {'several findings' if fits else 'no finding'} with the id {given}{hint}"
            )
        chosen.add(fits[0])
    return chosen


def _report(report: StrPath | Report) -> Report:
    if isinstance(report, Report):
        return report
    return reports.load_report(Path(report))


def _baseline(baseline: StrPath | Baseline | None) -> Baseline:
    if baseline is None or isinstance(baseline, Baseline):
        return baseline or Baseline()
    return reports.load_baseline(Path(baseline))


def _check_fail_on(fail_on: str) -> None:
    if fail_on not in get_args(FailOn):
        raise FlagdiffError(f'fail_on must be new, any or never, not "{fail_on}"')
