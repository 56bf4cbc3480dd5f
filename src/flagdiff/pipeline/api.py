"""The library: what the CLI, the Action, the web page and the MCP server all call."""

import dataclasses
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from flagdiff.comparison.options import Options
from flagdiff.errors import FlagdiffError
from flagdiff.gate import accepting
from flagdiff.gate import baseline as baselines
from flagdiff.gate.accepting import Choice, Terms
from flagdiff.gate.join import join_reports
from flagdiff.gate.verdict import decide, refuse, same_recordings, standing_errors
from flagdiff.model.baseline import Baseline
from flagdiff.model.report import AcceptedAs, FailOn, Fixed, Gate, Report
from flagdiff.model.settings import Settings
from flagdiff.pipeline import empty_shard
from flagdiff.pipeline.comparing import compare_runs
from flagdiff.pipeline.runs import Progress
from flagdiff.pipeline.sources import RunSource, StrPath, sources_of
from flagdiff.storage import baselines as stored
from flagdiff.storage import files, openapi, reports
from flagdiff.storage import settings as settings_file
from flagdiff.storage.baselines import today as today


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
    options = dataclasses.replace(options, renames=baselines.renames(accepted))
    sources = sources_of([*runs, *(control if isinstance(control, list) else [control] if control else [])])
    sides = sources[: len(runs)], sources[len(runs) :]
    report = empty_shard.report_of(*sides) or compare_runs(*sides, options, jobs, progress or (lambda *_: None))
    if options.settings.openapi:
        operations = openapi.load(Path(options.settings.openapi), options.settings.moved)
        report = replace(report, comparisons=[openapi.with_never_called(one, operations) for one in report.comparisons])
    gate = Gate(fail_on, options.settings.min_compared, None if raw else options.settings.flag.name, raw)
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
    strictest = min((gate.fail_on for gate in gates), key=("any", "bugs", "new", "never").index)
    flag = next((gate.flag for gate in gates if gate.flag), None)
    _check_fail_on(fail_on or strictest)
    least, raw = max(gate.min_compared for gate in gates), any(gate.raw for gate in gates)
    report = replace(report, gate=Gate(fail_on or strictest, least, flag, raw))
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
    as_: AcceptedAs = "intended",
) -> tuple[int, int]:
    """Writes a report's new blocking changes, or the changes and findings named, into the baseline.

    `prune` drops what the report shows as fixed. With no reason it only drops: that, or else the entries named.
    Returns how many findings were accepted, and how many dropped.
    """
    if isinstance(ids, str) or not isinstance(until, date | None):
        raise FlagdiffError("ids must be a list of texts, and until a date")
    chosen, dropped = edit_baseline(
        report, ids, Path(baseline), Terms(reason, today(), until, as_, any_value, any_test), prune
    )
    return len({finding.id for choice in chosen for finding in choice.findings}), len(dropped)


def edit_baseline(
    report: StrPath | Report, ids: Sequence[str], path: Path, terms: Terms, prune: bool
) -> tuple[list[Choice], list[Fixed]]:
    """`accept`, for a caller that says what was done."""
    if terms.as_ not in get_args(AcceptedAs):
        raise FlagdiffError(f'a change is accepted as intended or as a bug, not as "{terms.as_}"')
    if terms.until and terms.until < today():
        raise FlagdiffError(f"the date {terms.until} is in the past")
    if not (has_reason := bool(terms.reason.strip())) and not prune:
        raise FlagdiffError("give a reason (--reason), for whoever reads the baseline next")
    given, source = _report(report), "the report" if isinstance(report, Report) else str(report)
    if given.verdict == "error" and not ids:
        raise FlagdiffError(f"the report has no verdict ({''.join(given.errors[:1])}); accept its findings only by id")
    with stored.locked(path):
        old = stored.load(path, or_report=False) if stored.exists(path) else Baseline()
        found = baselines.apply(given, old, today())
        dropped = [one for comparison in found.comparisons for one in comparison.fixed] if prune else []
        if ids and not has_reason:
            absent = [*dropped, *(one for comparison in found.comparisons for one in comparison.stale)]
            names = {accepting.in_full(one, [one.id for one in absent], source, "fixed or stale entry") for one in ids}
            dropped = [one for one in absent if one.id in names]
        chosen = [] if not has_reason else accepting.named(found, ids, source) if ids else accepting.blocking(found)
        stored.save(path, old, accepting.accept(accepting.prune(old, dropped), chosen, terms))
    return chosen, dropped


def options_of(config: StrPath | Settings | None, *, raw: bool, include_chaos: bool, semantic: bool = False) -> Options:
    settings = (
        config if isinstance(config, Settings) else Settings() if config is None else settings_file.load(Path(config))
    )
    if settings.openapi:
        patterns = openapi.patterns(openapi.load(Path(settings.openapi), settings.moved))
        settings = replace(settings, paths=(*settings.paths, *patterns))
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


def _report(report: StrPath | Report) -> Report:
    if isinstance(report, Report):
        return report
    return reports.load_report(Path(report))


def _baseline(baseline: StrPath | Baseline | None) -> Baseline:
    if baseline is None or isinstance(baseline, Baseline):
        return baseline or Baseline()
    return stored.load(Path(baseline))


def _check_fail_on(fail_on: str) -> None:
    if fail_on not in get_args(FailOn):
        raise FlagdiffError(f'fail_on must be new, bugs, any or never, not "{fail_on}"')
