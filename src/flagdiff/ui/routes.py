"""HTTP in and out. The routes are private to the page, and may change in any release."""

import tempfile
import threading
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.model.settings import Limits
from flagdiff.projects.home import Projects
from flagdiff.render import html
from flagdiff.ui import drifts, gating, overview
from flagdiff.ui.uploads import Upload, Uploads

_SCRIPTS = ("server", "forms", "home", "picks", "project", "comparison", "drift", "start")
_PARTS = (*(f"{name}.js" for name in _SCRIPTS), "ui.css")
_MB = 1 << 20
_MOST_JSON = 8 * _MB


def application(projects: Projects) -> Starlette:
    parts = [files("flagdiff.ui") / "page" / name for name in _PARTS]
    page = html.page("flagdiff", parts, without_scripts="This page needs JavaScript.", has_server=True)
    api, listings = _Api(projects), drifts.Listings()
    project = "/api/projects/{name}"
    return Starlette(
        routes=[
            Route("/", lambda _: HTMLResponse(page)),
            Route("/api/projects", lambda _: _json(overview.of_all(projects))),
            Route("/api/projects", api.upload, methods=["POST"]),
            api.reading(project, overview.of_one),
            Route(f"{project}/export", api.download),
            api.acting(f"{project}/comparisons", gating.compare, gating.Runs),
            api.reading(f"{project}/comparisons/{{number:int}}", gating.report),
            api.acting(f"{project}/comparisons/{{number:int}}/accept", gating.accept, gating.Acceptance),
            api.acting(f"{project}/drift", listings.make, drifts.Runs),
            api.acting(f"{project}/drift/{{listing:int}}/accept", listings.accept, drifts.Acceptance),
        ],
        exception_handlers={FlagdiffError: _bad_input, ClientDisconnect: _bad_input, Exception: _internal_error},
    )


class _Api:
    """Work runs in threads. Whatever writes or compares holds one lock, so two tabs cannot lose each other's edit."""

    def __init__(self, projects: Projects) -> None:
        self._projects, self._lock, self._uploads = projects, threading.Lock(), Uploads(projects)

    def reading(self, path: str, work: Callable[..., object]) -> Route:
        """A GET that answers with `work(project, **the other parts of the path)`."""
        return Route(path, lambda request: self._answer(work, **request.path_params))

    def acting(self, path: str, work: Callable[..., object], kind: type) -> Route:
        """A POST that does the same, and also passes its body as `asked`."""

        def locked(arguments: dict[str, Any]) -> Response:
            with self._lock:
                return self._answer(work, **arguments)

        async def endpoint(request: Request) -> Response:
            body = bytearray()
            await _receive(request, body.extend, _MOST_JSON)
            asked = _parsed(bytes(body), kind)
            return await run_in_threadpool(locked, {**request.path_params, "asked": asked})

        return Route(path, endpoint, methods=["POST"])

    def _answer(self, work: Callable[..., object], name: str, **arguments: object) -> Response:
        return _json(work(self._projects.open(name), **arguments))

    def download(self, request: Request) -> Response:
        scratch = tempfile.TemporaryDirectory(prefix="flagdiff-")
        target = Path(scratch.name) / "project.zip"
        try:
            with self._lock:
                self._projects.export(request.path_params["name"], target)
        except BaseException:
            scratch.cleanup()
            raise
        return FileResponse(target, media_type="application/zip", background=BackgroundTask(scratch.cleanup))

    async def upload(self, request: Request) -> Response:
        """The body is the zip, and `file` what errors call it. With `check`, it waits to be named as `upload`."""
        query = request.query_params
        number = query.get("upload") or self._uploads.hold(await self._checked(request))

        def take_in() -> str:
            with self._lock:
                return self._uploads.take_in(number, query.get("name", "").strip(), replace="replace" in query)

        return _json({"upload": number} if "check" in query else {"name": await run_in_threadpool(take_in)})

    async def _checked(self, request: Request) -> Upload:
        upload = Upload(request.query_params.get("file", "the upload"))
        try:
            with upload.path.open("xb") as stream:
                await _receive(request, stream.write, Limits().unpacked_mb * _MB)
            await run_in_threadpool(upload.check, self._projects)
        except BaseException as error:
            upload.discard()
            if isinstance(error, OSError):
                raise FlagdiffError(f"the upload cannot be stored ({text.explain(error)})") from None
            raise
        return upload


async def _receive(request: Request, write: Callable[[bytes], object], most: int) -> None:
    size = 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > most:
            raise FlagdiffError(f"the request is larger than {most // _MB:,} MB")
        write(chunk)


def _parsed(body: bytes, kind: type) -> object:
    try:
        return text.load_json(body, kind)
    except (ValueError, RecursionError) as error:
        raise FlagdiffError(
            f"the server cannot read what the page sent; reload the page ({text.explain(error)})"
        ) from None


def _json(data: object, status: int = 200) -> Response:
    return Response(html.to_json(data), status, media_type="application/json")


def _bad_input(_: Request, error: Exception) -> Response:
    return _json({"error": str(error)}, 400)


def _internal_error(_: Request, error: Exception) -> Response:
    """The server prints the traceback."""
    return _json(
        {"error": f"internal error ({type(error).__name__}); please report it, with what the terminal shows"}, 500
    )
