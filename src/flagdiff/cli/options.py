"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Config = Annotated[Path | None, Option(metavar="FILE", help="Settings. Default: flagdiff.toml, where it exists.")]
Baseline = Annotated[
    Path | None,
    Option(
        metavar="PATH",
        help="Accepted changes, or an earlier JSON report. Default: flagdiff.baseline.json, where it exists.",
    ),
]
Format = Annotated[Literal["pretty", "json", "markdown", "html", "junit"], Option(help="What goes to standard output.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Also write report.json, report.md, report.html and junit.xml.")
]
FailOn = Annotated[
    Literal["new", "bugs", "any", "never"],
    Option(help="What fails the gate: new changes; those and open bugs; any change; or nothing."),
]
Raw = Annotated[bool, Option("--raw", help="No noise filter, no tolerance, every header.")]
Chaos = Annotated[bool, Option("--include-chaos-affected", help="Take in responses that proxymock's chaos touched.")]
Semantic = Annotated[bool, Option("--semantic", help="Compare prose by meaning, with a local embedding model.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Processes to use. Default: one for each core.")]


def or_default(path: Path | None, default: Path) -> Path | None:
    return path or (default if default.exists() else None)
