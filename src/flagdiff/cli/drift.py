"""`drift`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from flagdiff.cli import console, options


def drift(
    source: Annotated[list[str], Option(metavar="RUN", help="A run; give two or more.")],
    sensitivity: Annotated[
        Literal["permissive", "normal", "strict"],
        Option(
            help="permissive: differs in a pair. normal: in more than one. strict: also takes three or more values."
        ),
    ] = "normal",
    format: Annotated[
        Literal["pretty", "json"] | None,
        Option(help="What goes to standard output. Default: pretty on a terminal, else json."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the JSON here, and not to standard output.")] = None,
    write_rules: Annotated[
        Path | None, Option(metavar="FILE", help="Add a rule for each drifting response field to this settings file.")
    ] = None,
    write_blueprint: Annotated[
        Path | None,
        Option(metavar="FILE", help="Add a wildcard for each drifting request field to this proxymock blueprint."),
    ] = None,
    config: options.Config = None,
    include_chaos_affected: options.Chaos = False,
    jobs: options.Jobs = None,
) -> None:
    """List every field that moves between runs, without judging it."""
    from flagdiff.pipeline import drifting, workers
    from flagdiff.render.drift import render
    from flagdiff.render.escape import printable
    from flagdiff.render.wording import count
    from flagdiff.storage import files, reports, settings, suggestions

    chosen = settings.named_or_default(config)
    with console.Progress() as progress:
        found = drifting.drift(
            *source,
            sensitivity=sensitivity,
            config=chosen,
            include_chaos_affected=include_chaos_affected,
            jobs=jobs or workers.all_cores(),
            progress=progress,
        )
    done = []
    if write_rules:
        rules = [one.rule for one in found.recommendations if one.rule and not suggestions.is_dead(one, chosen)]
        done.append(f"{write_rules}: added {count(suggestions.add_rules(write_rules, rules), 'rule')}; review them")
    if write_blueprint:
        transforms = [one.transform for one in found.recommendations if one.transform]
        done.append(
            f"{write_blueprint}: added {count(suggestions.add_transforms(write_blueprint, transforms), 'transform')}"
        )
    if out:
        files.write_atomically(out, reports.to_json(found))
        done.append(f"{out}: {count(len(found.recommendations), 'drifting field')} in {count(found.pairs, 'pair')}")
    if format == "pretty" or (format is None and not out and sys.stdout.isatty()):
        console.emit(render(found))
    elif format or not out:
        console.emit(reports.to_json(found).decode())
    for warning in found.warnings:
        console.complain("warning", warning)
    for line in done:
        print(printable(line), file=sys.stderr)
