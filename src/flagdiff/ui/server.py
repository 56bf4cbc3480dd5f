"""Listens on loopback until it is interrupted."""

import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from flagdiff.errors import FlagdiffError
from flagdiff.projects.home import Projects
from flagdiff.ui.guard import Guard
from flagdiff.ui.routes import application

_LOOPBACK = "127.0.0.1"


def serve(projects: Projects, port: int, announce: Callable[[str], None]) -> None:
    """`announce` gets the link, once connections are taken. Its token is in the fragment, which no request carries."""
    if projects.folder.exists() and not projects.folder.is_dir():
        raise FlagdiffError(f"{projects.folder}: not a folder")
    token = secrets.token_urlsafe(24)
    config = uvicorn.Config(
        Guard(application(projects), token),
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        why = os.strerror(error.errno or 0).lower()
        raise FlagdiffError(f"cannot listen on port {port} ({why}); leave --port out to get a free one") from None
    with listener, suppress(KeyboardInterrupt):
        announce(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/#token={token}")
        uvicorn.Server(config).run([listener])
