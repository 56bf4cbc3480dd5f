"""The commands, in the order that the help lists them."""

from typing import Annotated

import typer

from flagdiff.cli import drift, gate, mcp, project, record, replay, run, ui
from flagdiff.cli.help import Group

app = typer.Typer(
    cls=Group,
    help="Compare the API responses that a test suite recorded with a feature flag off and on.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"flagdiff {version('flagdiff')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def action() -> None:
    """Run as the GitHub Action, from INPUT_* variables."""
    from flagdiff.action.main import main

    raise typer.Exit(main())


app.command(context_settings=record.TAKES_A_COMMAND)(run.run)
app.command()(gate.compare)
app.command()(gate.accept)
app.command()(gate.merge)
app.command(context_settings=record.TAKES_A_COMMAND)(record.record)
app.command()(replay.replay)
app.command()(drift.drift)
app.command()(gate.response_diff)
app.command()(gate.schema)
app.command()(action)
app.command()(ui.ui)
app.command()(mcp.mcp)
app.add_typer(project.app, name="project")
