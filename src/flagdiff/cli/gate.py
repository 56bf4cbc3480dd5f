"""`compare`, `accept`, `merge`, `response-diff` and `schema`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from flagdiff.cli import console, options


def compare(
    runs: Annotated[
        list[str],
        Argument(
            metavar="RUN", help="Two or more, flag off first. Each is PATH or LABEL=PATH: a file, a folder or a zip."
        ),
    ],
    control: Annotated[
        list[str] | None,
        Option(metavar="RUN", help="A second recording with the flag off: shows what moves by itself. Repeatable."),
    ] = None,
    baseline: options.Baseline = None,
    config: options.Config = None,
    format: options.Format = "pretty",
    out: options.Out = None,
    fail_on: options.FailOn = "new",
    raw: options.Raw = False,
    include_chaos_affected: options.Chaos = False,
    semantic: options.Semantic = False,
    jobs: options.Jobs = None,
) -> None:
    """Compare every pair of runs, and gate. Exit 0: pass. 1: a blocking finding. 2: no verdict."""
    from flagdiff.pipeline import api, workers
    from flagdiff.storage import baselines, settings

    console.clear(out, baseline)
    baseline = options.or_default(baseline, baselines.DEFAULT)
    with console.Progress() as progress:
        report = api.compare(
            *runs,
            control=[*(control or ())],
            baseline=baseline,
            config=options.or_default(config, settings.DEFAULT),
            fail_on=fail_on,
            raw=raw,
            include_chaos_affected=include_chaos_affected,
            semantic=semantic,
            jobs=jobs or workers.all_cores(),
            progress=progress,
        )
    console.publish(report, format, out, baseline)
    raise Exit(report.exit_code)


def accept(
    report: Annotated[Path, Argument(metavar="REPORT", help="A report.json, or the folder that holds it.")],
    ids: Annotated[
        list[str] | None, Argument(metavar="ID", help="Changes, or findings alone. Default: the new blocking changes.")
    ] = None,
    baseline: Annotated[Path, Option(metavar="PATH", help="The baseline to write.")] = Path("flagdiff.baseline.json"),
    reason: Annotated[str, Option(metavar="TEXT", help="Why, for whoever reads the baseline next.")] = "",
    as_: Annotated[
        Literal["intended", "bug"], Option("--as", help="A bug is known, and still fails --fail-on bugs.")
    ] = "intended",
    until: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The last day on which this holds.")
    ] = None,
    any_value: Annotated[bool, Option("--any-value", help="Accept the field whatever its values.")] = False,
    any_test: Annotated[bool, Option("--any-test", help="Accept a finding in whichever test calls its route.")] = False,
    prune: Annotated[bool, Option("--prune", help="Drop what is fixed; or, with ids, those entries.")] = False,
) -> None:
    """Put a report's changes into the baseline."""
    from flagdiff.gate.accepting import Terms
    from flagdiff.pipeline import api
    from flagdiff.render.escape import printable
    from flagdiff.render.wording import absent, count

    terms = Terms(reason, api.today(), until and until.date(), as_, any_value, any_test)
    chosen, dropped = api.edit_baseline(report, ids or (), baseline, terms, prune)
    what = "finding" if chosen and all(choice.alone for choice in chosen) else "change"
    done = [f"accepted {count(len(chosen), what)}{' as open bugs' * (as_ == 'bug')}"] * bool(reason)
    done += [f"dropped {count(len(absent(dropped)), 'entry', 'entries')}"] * prune
    lines = [f"{baseline}: {', '.join(done)}", *(f"  + {choice.id}  {choice.title}" for choice in chosen)]
    lines += [f"  - {one.id}  {one.change or one.field or one.kind}" for one, *_ in absent(dropped)]
    console.emit("".join(f"{printable(line)}\n" for line in lines))


def merge(
    reports: Annotated[list[Path], Argument(metavar="REPORT", help="Each shard's report.json, or its folder.")],
    expect: Annotated[int | None, Option(min=1, metavar="N", help="How many shards there must be.")] = None,
    baseline: Annotated[
        Path | None, Option(metavar="PATH", help="Apply this baseline in place of the shards' own.")
    ] = None,
    format: options.Format = "pretty",
    out: options.Out = None,
    fail_on: Annotated[
        Literal["new", "bugs", "any", "never"] | None,
        Option(help="Which blocking findings fail the gate. Default: as the shards had it."),
    ] = None,
) -> None:
    """Join the reports of shards into one report and one verdict."""
    from flagdiff.errors import FlagdiffError
    from flagdiff.pipeline import api

    console.clear(out, baseline, *reports)
    if expect is not None and len(reports) != expect:
        raise FlagdiffError(f"expected the reports of {expect} shards, and got {len(reports)}")
    report = api.merge(*reports, baseline=baseline, fail_on=fail_on)
    console.publish(report, format, out, baseline)
    raise Exit(report.exit_code)


def response_diff(
    baseline: Annotated[str, Option(metavar="RUN", help="The earlier run.")],
    candidate: Annotated[str, Option(metavar="RUN", help="The later run.")],
    output: Annotated[
        Literal["json", "pretty"], Option("--output", "-o", help="What goes to standard output.")
    ] = "json",
    config: options.Config = None,
    include_chaos_affected: options.Chaos = False,
    semantic: options.Semantic = False,
) -> None:
    """`compare` as proxymock users type it: JSON by default, and exit 0 on differences."""
    from flagdiff.pipeline import api, workers
    from flagdiff.storage import settings

    with console.Progress() as progress:
        report = api.compare(
            baseline,
            candidate,
            config=options.or_default(config, settings.DEFAULT),
            include_chaos_affected=include_chaos_affected,
            semantic=semantic,
            jobs=workers.all_cores(),
            progress=progress,
        )
    console.publish(report, output, None, None)
    raise Exit(2 if report.verdict == "error" else 0)


def schema() -> None:
    """Print the JSON Schema of flagdiff.toml, for editors."""
    from flagdiff.storage import reports, settings

    console.emit(reports.to_json(settings.schema()).decode())
