"""`mcp`."""

from flagdiff.cli import options
from flagdiff.cli.project import Home, projects_in


def mcp(config: options.Config = None, home: Home = None) -> None:
    """Serve an agent over MCP. It compares runs and reads reports, on standard input and output."""
    from flagdiff.extras import needs
    from flagdiff.storage import settings

    with needs("mcp", "the MCP server"):
        from flagdiff.mcp.server import serve
    if config:
        settings.load(config)  # a mistake in it shows now, and not at the first call
    serve(projects_in(home), config)
