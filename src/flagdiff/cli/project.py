"""`project`: stored runs, their comparisons, and the zip that carries them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from flagdiff.cli import console, options
from flagdiff.errors import FlagdiffError
from flagdiff.render.escape import printable

if TYPE_CHECKING:
    from flagdiff.projects.home import Projects

app = Typer(help="Keep labelled runs and their comparisons, and share them as one zip.", no_args_is_help=True)

Home = Annotated[
    Path | None,
    Option(
        "--projects",
        metavar="DIR",
        envvar="FLAGDIFF_PROJECTS",
        help="The folder that holds the projects. Default: .flagdiff/projects.",
    ),
]
Name = Annotated[str, Argument(metavar="NAME", help="The project.")]


def projects_in(home: Path | None) -> "Projects":
    from flagdiff.projects.home import Projects

    return Projects(home) if home else Projects()


@app.command()
def create(name: Name, config: options.Config = None, baseline: options.Baseline = None, home: Home = None) -> None:
    """Make a project. It gets its own copies of the settings and the baseline."""
    from flagdiff.storage import baselines, settings

    config, baseline = (
        options.or_default(config, settings.DEFAULT),
        options.or_default(baseline, baselines.DEFAULT),
    )
    project = projects_in(home).create(name, config=config, baseline=baseline)
    copied = " and ".join(str(path) for path in (config, baseline) if path)
    _say(f"{project.folder}: created{copied and f', with a copy of {copied}'}")
    _say(f"Add runs with: flagdiff project capture {name} off=PATH on=PATH")


@app.command()
def capture(
    name: Name,
    runs: Annotated[list[str], Argument(metavar="RUN", help="PATH or LABEL=PATH: a file, a folder or a zip.")],
    home: Home = None,
) -> None:
    """Store recordings, without their credentials. A label that is captured again is replaced whole."""
    from flagdiff.pipeline.sources import sources_of
    from flagdiff.projects import layout
    from flagdiff.render.wording import count

    project, sources = projects_in(home).open(name), sources_of(runs)
    for source in sources:
        try:
            layout.checked(source.label, "label")
        except FlagdiffError as error:
            raise FlagdiffError(f"{error}; give one as LABEL=PATH") from None
    for source in sources:
        done = "replaced" if source.label in project.labels() else "captured"
        with console.Progress() as progress:
            head = project.capture((source.label, source.paths), progress).head
        _say(f"{name}: {done} {source.label}, {count(head.calls, 'call')} in {count(head.tests, 'test')}")


@app.command()
def compare(
    name: Name,
    labels: Annotated[
        list[str] | None,
        Argument(metavar="LABEL", help="Default: all but the controls, in the order of their first capture."),
    ] = None,
    control: Annotated[
        list[str] | None,
        Option(metavar="LABEL", help="A second recording with the flag off. Repeatable, and remembered."),
    ] = None,
    format: options.Format = "pretty",
    out: options.Out = None,
    fail_on: options.FailOn = "new",
    raw: options.Raw = False,
    include_chaos_affected: options.Chaos = False,
    semantic: options.Semantic = False,
    jobs: options.Jobs = None,
    home: Home = None,
) -> None:
    """Compare stored runs, and keep the report. Exit 0: pass. 1: a blocking finding. 2: no verdict."""
    from flagdiff.pipeline import workers

    console.clear(out)
    project = projects_in(home).open(name)
    with console.Progress() as progress:
        entry, report = project.compare(
            labels or (),
            control=control or (),
            fail_on=fail_on,
            raw=raw,
            include_chaos_affected=include_chaos_affected,
            semantic=semantic,
            jobs=jobs or workers.all_cores(),
            progress=progress,
        )
    console.publish(report, format, out, project.baseline_path, project.report_path(entry.number))
    raise Exit(report.exit_code)


@app.command("list")
def list_(
    name: Annotated[str | None, Argument(metavar="NAME", help="List this project's runs.")] = None, home: Home = None
) -> None:
    """List the projects, or the runs of one."""
    projects = projects_in(home)
    if name is not None:
        rows = [
            (run.label, f"{run.head.tests:,}", f"{run.head.calls:,}", _moment(run.head.captured))
            for run in projects.open(name).runs()
        ]
        none = f"{name} has no runs; add some with: flagdiff project capture {name} off=PATH on=PATH"
        _table(("RUN", "TESTS", "CALLS", "CAPTURED (UTC)"), rows, none)
        return
    lines, problems = [], []
    for one in projects.names():
        try:
            project = projects.open(one)
            last = next((f"{entry.verdict}, {_moment(entry.compared)}" for entry in project.history()), "-")
            lines.append((one, ", ".join(run.label for run in project.runs()) or "-", last))
        except FlagdiffError as error:  # one damaged project does not hide the others
            lines.append((one, "?", "?"))
            problems.append(str(error))
    none = f"{projects.folder} has no projects; make one with: flagdiff project create NAME"
    _table(("PROJECT", "RUNS", "LAST COMPARISON (UTC)"), lines, none)
    for problem in problems:
        console.complain("error", problem)
    raise Exit(2 if problems else 0)


@app.command()
def history(
    name: Name,
    number: Annotated[int | None, Argument(metavar="NUMBER", help="Print this comparison's report.")] = None,
    format: options.Format = "pretty",
    out: options.Out = None,
    home: Home = None,
) -> None:
    """List a project's last 20 comparisons, or print one."""
    from flagdiff.projects.history import outline

    project = projects_in(home).open(name)
    if number is not None:
        console.publish(project.report(number), format, out, project.baseline_path, project.report_path(number))
        return
    if out or format != "pretty":
        raise FlagdiffError("--format and --out go with the NUMBER of a comparison")
    rows = []
    for entry in project.history():
        changes = outline(project.report_path(entry.number)).changes
        counts = f"{changes['new']:,}", f"{changes['known'] + changes['bugs']:,}"
        runs = ", ".join(entry.runs) + "".join(f"; control {label}" for label in entry.controls)
        rows.append((str(entry.number), _moment(entry.compared), entry.verdict, *counts, runs))
    none = f"{name} has no comparisons; make one with: flagdiff project compare {name}"
    _table(("NUMBER", "COMPARED (UTC)", "VERDICT", "NEW", "KNOWN", "RUNS"), rows, none)


@app.command()
def export(
    name: Name,
    file: Annotated[Path | None, Argument(metavar="FILE", help="Default: NAME.flagdiff.zip.")] = None,
    home: Home = None,
) -> None:
    """Write a project as one zip. It holds runs, settings, baseline and history, and no credentials."""
    file = file or Path(f"{name}.flagdiff.zip")
    for warning in projects_in(home).export(name, file):
        console.complain("warning", warning)
    _say(f"{file}: exported {name}, {-(-file.stat().st_size // 1000):,} kB")


@app.command("import")
def import_(
    file: Annotated[Path, Argument(metavar="FILE", help="A zip that `flagdiff project export` wrote.")],
    name: Annotated[str | None, Argument(metavar="NAME", help="Default: the name that it was exported with.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a project of that name.")] = False,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Settings whose limits the export must keep. Default: flagdiff.toml.")
    ] = None,
    home: Home = None,
) -> None:
    """Take in an exported project."""
    from flagdiff.model.settings import Semantic
    from flagdiff.projects.archive import raised_limits
    from flagdiff.render.wording import count
    from flagdiff.storage import settings

    limits = settings.named_or_default(config).limits
    project = projects_in(home).import_(file, name, replace=replace, limits=limits)
    labels = [run.label for run in project.runs()]
    runs = count(len(labels), "run") + (f" ({', '.join(labels)})" if labels else "")
    _say(f"{project.folder}: imported {runs} and {count(len(project.history()), 'comparison')}")
    if (model := project.settings().semantic.model) != Semantic().model:
        console.complain("warning", f'{project.settings_path}: comparing by meaning will load the model "{model}"')
    if raised := raised_limits(project.settings().limits, limits):
        console.complain("warning", f"{project.settings_path}: raises {', '.join(raised)} for what you capture into it")


@app.command()
def delete(
    name: Name,
    run: Annotated[str | None, Option(metavar="LABEL", help="Delete only this run.")] = None,
    home: Home = None,
) -> None:
    """Delete a project, or one of its runs. Its settings, baseline and history go with a project."""
    if run is None:
        projects_in(home).delete(name)
    else:
        projects_in(home).open(name).delete_run(run)
    _say(f"{name}: deleted{'' if run is None else f' the run {run}'}")


def _say(line: str) -> None:
    console.emit(printable(line) + "\n")


def _moment(stamp: str) -> str:
    return stamp[:16].replace("T", " ")


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]], if_empty: str) -> None:
    if not rows:
        _say(if_empty)
        return
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    for row in (titles, *rows):
        _say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
