"""`run`."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from flagdiff.cli import console, options, record
from flagdiff.cli.project import Home, projects_in
from flagdiff.errors import FlagdiffError

if TYPE_CHECKING:
    from flagdiff.model.report import Report
    from flagdiff.recording.suite import Recorded

_RUNS = Path(".flagdiff/runs")


def run(
    command: Annotated[
        list[str],
        Argument(metavar="COMMAND", help="The suite, after --. It may hold {url}, {out} and {flag}."),
    ],
    flag: Annotated[
        str, Option(metavar="NAME=OFF,ON", help="An environment variable and two or more values, the old one first.")
    ],
    target: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Record through a proxy to this server. Give one, or one for each value."),
    ] = None,
    serve: Annotated[
        str | None,
        Option(metavar="SHELL", help="Starts the target for each run. {port} here and in --target is a free port."),
    ] = None,
    reset: Annotated[str | None, Option(metavar="SHELL", help="Resets the data before each run.")] = None,
    controls: Annotated[
        int, Option(metavar="N", min=0, max=20, help="How often to run the first value again, as a control.")
    ] = 1,
    no_control: Annotated[bool, Option("--no-control", help="The same as --controls 0.")] = False,
    allow_failures: Annotated[
        bool, Option("--allow-failures", help="Let the gate pass although the suite failed.")
    ] = False,
    recordings: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder for the runs. Default: one in .flagdiff/runs.")
    ] = None,
    project: Annotated[
        str | None, Option(metavar="NAME", help="Capture the runs into this project, and compare them there.")
    ] = None,
    home: Home = None,
    port: record.Port = 0,
    header: record.Header = None,
    timeout: record.Timeout = 60,
    insecure: record.Insecure = False,
    baseline: options.Baseline = None,
    config: options.Config = None,
    format: options.Format = "pretty",
    out: options.Out = None,
    fail_on: options.FailOn = "new",
    raw: options.Raw = False,
    semantic: options.Semantic = False,
    jobs: options.Jobs = None,
) -> None:
    """Record a suite with the flag off, off again and on, and compare. Exits as `compare` does."""
    from flagdiff.pipeline import api, workers
    from flagdiff.recording import suite
    from flagdiff.storage import baselines, settings

    console.clear(out, baseline)
    variable, sides = suite.sides_of(flag, target or (), 0 if no_control else controls)
    if not target and (serve or header or port or insecure or "{url}" in suite.placeholders(command)):
        raise FlagdiffError("--serve, --header, --port, --insecure and {url} go with --target")
    if project and (baseline or config):
        raise FlagdiffError("a project has its own settings and baseline; leave out --config and --baseline")

    # A mistake in any of these shows now, and not after three runs of the suite.
    store = projects_in(home).open(project) if project else None
    chosen = store.settings() if store else settings.named_or_default(config)
    baseline = store.baseline_path if store else options.or_default(baseline, baselines.DEFAULT)
    accepted = baselines.load(baseline) if baseline and not store else None

    plan = suite.Plan(
        variable=variable,
        sides=sides,
        command=command,
        serve=serve,
        reset=reset,
        port=port,
        headers=header or (),
        timeout=timeout,
        insecure=insecure,
    )
    folder = recordings or _new_folder()
    try:
        runs = suite.record_all(plan, folder, record.say, record.warn)
    except KeyboardInterrupt:
        record.say(f"interrupted; what was recorded is in {folder}")
        raise
    record.say(f"the runs are in {folder}")

    compared = [(one.label, one.folder) for one in runs if not one.is_control]
    again = [(one.label, one.folder) for one in runs if one.is_control]
    stored, amend = None, partial(_with_failures, runs=runs, allowed=allow_failures or fail_on == "never")
    with console.Progress() as progress:
        if store:
            for source in (*compared, *again):
                store.capture(source, progress)
            entry, report = store.compare(
                list(dict(compared)),
                control=list(dict(again)),
                fail_on=fail_on,
                raw=raw,
                semantic=semantic,
                jobs=jobs or workers.all_cores(),
                progress=progress,
                amend=amend,
            )
            stored = store.report_path(entry.number)
        else:
            report = api.compare(
                *compared,
                control=[*again],
                baseline=accepted,
                config=chosen,
                fail_on=fail_on,
                raw=raw,
                semantic=semantic,
                jobs=jobs or workers.all_cores(),
                progress=progress,
            )
            report = amend(report)
    console.publish(report, format, out, baseline, stored)
    raise Exit(report.exit_code)


def _new_folder() -> Path:
    """Recordings hold credentials, so git is told to pass them over."""
    from flagdiff.storage import files

    files.write_atomically(_RUNS / ".gitignore", "*\n")
    return _RUNS / f"{datetime.now():%Y%m%d-%H%M%S.%f}"[:-3]


def _with_failures(report: "Report", runs: "list[Recorded]", allowed: bool) -> "Report":
    """A test that failed made only some of its calls, so a match of those is not yet a pass."""
    from msgspec.structs import replace

    failed = ", ".join(f'"{one.label}" (exit code {one.code})' for one in runs if one.code)
    if not failed:
        return report
    line = f"the suite failed in {failed}, so calls may be missing"
    if allowed or report.verdict != "pass":
        return replace(report, warnings=[line, *report.warnings])
    return replace(report, verdict="error", errors=[f"{line}; --allow-failures lets the gate pass all the same"])
