"""`ui`."""

from typing import Annotated

from typer import Option

from flagdiff.cli import console
from flagdiff.cli.project import Home, projects_in


def ui(
    home: Home = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="The port on 127.0.0.1. Default: a free one.")] = 0,
) -> None:
    """Serve the projects as a web page, to this machine only."""
    from flagdiff.extras import needs

    with needs("ui", "the web page"):
        from flagdiff.ui.server import serve
    serve(projects_in(home), port, lambda url: console.emit(f"Open {url}\nStop with Ctrl+C.\n"))
