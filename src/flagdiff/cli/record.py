"""`record`, and the options of every command that calls a server."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from flagdiff.cli import console
from flagdiff.render.escape import printable

Port = Annotated[
    int, Option(min=0, max=65535, metavar="N", show_default=False, help="The proxy's port. Default: a free one.")
]
Header = Annotated[
    list[str] | None, Option(metavar="'NAME: VALUE'", help="Set on every request, and not recorded. Repeatable.")
]
Timeout = Annotated[float, Option(min=0.001, metavar="SECONDS", help="How long to wait for the server.")]
Insecure = Annotated[bool, Option("--insecure", help="Accept any certificate from the server.")]

TAKES_A_COMMAND = {"allow_interspersed_args": False}  # the suite's options are its own, with or without "--"


def say(line: str) -> None:
    with suppress(OSError):
        print(f"flagdiff: {printable(line)}", file=sys.stderr, flush=True)


def warn(line: str) -> None:
    console.complain("warning", line)


def record(
    target: Annotated[str, Option(metavar="URL", help="The server to pass calls on to.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, which gets a HAR file for each test.")],
    command: Annotated[
        list[str] | None,
        Argument(metavar="COMMAND", help="After --. {url} and $FLAGDIFF_URL are the proxy. Default: wait for Ctrl-C."),
    ] = None,
    port: Port = 0,
    header: Header = None,
    timeout: Timeout = 60,
    insecure: Insecure = False,
) -> None:
    """Run a command behind a recording proxy. Exits with the command's code."""
    from flagdiff.recording import suite
    from flagdiff.recording.target import Target
    from flagdiff.render.wording import count

    code, log = suite.record(Target.of(target, header or (), timeout, insecure), port, out, command or (), say, warn)
    ending = f"the command ended with exit code {code}; " if code else ""
    say(f"{ending}{out} has {count(log.calls, 'call')} in {count(log.tests, 'test')}")
    if command and not log.calls:
        warn("no call came through the proxy; it is {url} in the command's arguments, and $FLAGDIFF_URL")
    raise Exit(code)
