"""`replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from flagdiff.cli import console, options, record


def replay(
    run: Annotated[str, Argument(metavar="RUN", help="The recording: a file, a folder or a zip.")],
    to: Annotated[str, Option(metavar="URL", help="The only server that is called.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, which gets a HAR file for each test.")],
    hosts: Annotated[
        list[str] | None,
        Option("--from", metavar="HOST", help="The recorded host to replay. Default: the most called. Repeatable."),
    ] = None,
    allow_writes: Annotated[
        bool, Option("--allow-writes", help="Also send writes to a server that is not on this machine.")
    ] = False,
    header: record.Header = None,
    timeout: record.Timeout = 60,
    insecure: record.Insecure = False,
    config: options.Config = None,
) -> None:
    """Send a run's requests to another server, and record the answers. Fresh ids and tokens are swapped in."""
    from flagdiff.pipeline import api
    from flagdiff.pipeline.sources import sources_of
    from flagdiff.recording import processes
    from flagdiff.recording.outcome import summary, warnings
    from flagdiff.recording.replay import replay_run
    from flagdiff.recording.target import Target
    from flagdiff.storage import settings

    target = Target.of(to, header or (), timeout, insecure)
    chosen = api.options_of(settings.named_or_default(config), raw=False, include_chaos=False)
    with processes.interruptible(), console.Progress() as progress:
        outcome = replay_run(
            sources_of([run])[0], target, out, chosen, progress, hosts=hosts or (), allow_writes=allow_writes
        )
    for line in warnings(outcome, chosen.settings):
        record.warn(line)
    record.say(f"{summary(outcome, target.origin)}; the answers are in {out}")
