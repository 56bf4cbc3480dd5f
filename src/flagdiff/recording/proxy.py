"""A reverse proxy on loopback that records what passes through it."""

import asyncio
import errno
import logging
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from urllib.parse import unquote

from aiohttp import web
from aiohttp.typedefs import Handler

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.recording import sockets
from flagdiff.recording.addresses import Addresses
from flagdiff.recording.har_log import UNNAMED, Call, HarLog, Headers, header, keep
from flagdiff.recording.protocol import TEST_HEADER, TEST_PATH
from flagdiff.recording.target import FAILURES, HEADER_LIMITS, Target, decoded, end_to_end, note_answer, without

Warn = Callable[[str], None]

_LINGER = 2  # seconds for which an answer is still awaited after its client has gone
_MOST_BUFFERED = 1 << 20  # a longer request is streamed
_ADDED_BY_AIOHTTP = ("content-type", "date", "server")
_QUIET = logging.Logger(__name__, logging.CRITICAL)  # aiohttp logs a traceback for every malformed request


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({text.explain(error)})"
        raise FlagdiffError(f"port {port} {cause}; give another with --port, or none to take a free one") from None


@contextmanager
def recording(listener: socket.socket, target: Target, log: HarLog, warn: Warn) -> Iterator[str]:
    """Serves in a thread, and gives the URL to call in place of the target's. Raises if a call could not be kept."""
    port = listener.getsockname()[1]
    proxy = _Proxy(target, Addresses(target, port), log, warn)
    stop: Future[None] = Future()
    thread = threading.Thread(target=lambda: asyncio.run(proxy.serve(listener.dup(), stop)), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{port}{target.url.raw_path.rstrip('/')}"
    finally:
        stop.set_result(None)
        thread.join()
    if proxy.unwritten:
        raise proxy.unwritten


class _Answer(web.StreamResponse):
    """A response with the target's headers and no others."""

    def __init__(self, call: Call, headers: Headers) -> None:
        super().__init__(status=call.status, reason=call.reason, headers=headers)
        self.absent = [name for name in _ADDED_BY_AIOHTTP if name not in self.headers]


async def _drop_defaults(_: web.Request, response: web.StreamResponse) -> None:
    for name in response.absent if isinstance(response, _Answer) else ():
        response.headers.popall(name, None)


class _Proxy:
    def __init__(self, target: Target, addresses: Addresses, log: HarLog, warn: Warn) -> None:
        self._target, self._addresses, self._log, self._warn = target, addresses, log, warn
        self._test = UNNAMED
        self._open: dict[asyncio.Task[web.StreamResponse], Call] = {}
        self._told: set[str] = set()
        self.unwritten: FlagdiffError | None = None

    async def serve(self, listener: socket.socket, stop: Future[None]) -> None:
        @web.middleware  # and not a route, which some paths would miss
        async def everything(request: web.Request, handler: Handler) -> web.StreamResponse:
            return await self._handle(request)

        app = web.Application(middlewares=[everything], client_max_size=2 * _MOST_BUFFERED)
        app.on_response_prepare.append(_drop_defaults)
        settings = {**HEADER_LIMITS, "auto_decompress": False, "logger": _QUIET, "access_log": None}
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, **settings)  # type: ignore[arg-type]
        async with self._target.session() as self._session:
            await runner.setup()
            await web.SockSite(runner, listener, backlog=1024).start()
            await asyncio.wrap_future(stop)
            for task in self._open:
                self._wind_up(task)
            await asyncio.gather(*self._open, return_exceptions=True)
            await runner.cleanup()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        if request.path == TEST_PATH and request.method == "PUT":
            self._test = (await request.read()).decode(errors="replace").strip() or UNNAMED
            return web.Response(status=204)
        test = unquote(request.headers.get(TEST_HEADER, "")) or self._test
        path = request.raw_path if request.raw_path.startswith("/") else request.rel_url.raw_path_qs
        headers = self._addresses.to_target(without(decoded(request.raw_headers), {TEST_HEADER.lower(), "expect"}))
        host = header(headers, "host") or self._target.origin.partition("://")[2]
        call = Call(request.method, f"{self._target.url.scheme}://{host}{path}", headers)
        task = asyncio.create_task(self._recorded(request, path, test, call))
        self._open[task] = call
        task.add_done_callback(self._open.pop)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            self._wind_up(task)
            raise

    def _wind_up(self, task: asyncio.Task[web.StreamResponse]) -> None:
        """A client that has seen enough leaves early, and the rest of the answer is still worth having."""
        if call := self._open.get(task):
            endless = call.is_stream or call.messages is not None
            asyncio.get_running_loop().call_later(0.1 if endless else _LINGER, task.cancel)

    async def _recorded(self, request: web.Request, path: str, test: str, call: Call) -> web.StreamResponse:
        is_socket = request.headers.get("upgrade", "").lower() == "websocket"
        try:
            return await (self._socket if is_socket else self._forward)(request, path, call)
        except FAILURES as error:
            if request.transport is None and not call.status:  # the client gave up its own upload
                return web.Response(status=400)
            call.failure = self._target.explain(error)
            if call.failure not in self._told:
                self._told.add(call.failure)
                self._warn(call.failure)
            if call.status and request.transport:  # the client must see the answer break off, too
                request.transport.close()
            return web.Response(
                status=504 if isinstance(error, TimeoutError) else 502, text=f"flagdiff: {call.failure}"
            )
        finally:
            try:
                self._log.add(test, call)
            except FlagdiffError as error:
                self.unwritten = self.unwritten or error

    async def _forward(self, request: web.Request, path: str, call: Call) -> web.StreamResponse:
        headers, body = self._target.with_own(end_to_end(call.request_headers)), await _upload(request, call)
        async with asyncio.timeout(self._target.timeout):
            response = await self._session.request(
                request.method, self._target.at(path), headers=headers, data=body, allow_redirects=False
            )
        async with response:
            note_answer(call, response)
            answer = _Answer(call, self._for_client(request, call))
            with suppress(ConnectionError):
                await answer.prepare(request)
            async for chunk in response.content.iter_any():
                keep(call.body, chunk)
                with suppress(ConnectionError):
                    await answer.write(chunk)
        call.whole, call.ended = True, time.time()
        with suppress(ConnectionError):
            await answer.write_eof()
        return answer

    async def _socket(self, request: web.Request, path: str, call: Call) -> web.StreamResponse:
        call.url = call.url.replace("http", "ws", 1)
        server = await sockets.connect(self._session, self._target, path, end_to_end(call.request_headers), call)
        if server is None:
            return web.Response(status=call.status, headers=self._for_client(request, call), body=bytes(call.body))
        async with server:
            protocols = [server.protocol] if server.protocol else []
            client = web.WebSocketResponse(protocols=protocols, max_msg_size=0, compress=False)
            client.headers.extend(without(self._for_client(request, call), {*sockets.HANDSHAKE, "content-length"}))
            await client.prepare(request)
            await sockets.relay(client, server, call)
        return client

    def _for_client(self, request: web.Request, call: Call) -> Headers:
        return self._addresses.to_client(end_to_end(call.headers), request.host)


async def _upload(request: web.Request, call: Call) -> bytes | AsyncIterator[bytes] | None:
    async def chunks() -> AsyncIterator[bytes]:
        async for chunk in request.content.iter_any():
            keep(call.request_body, chunk)
            yield chunk

    if not request.body_exists:
        return None
    if request.content_length is None or request.content_length > _MOST_BUFFERED:
        return chunks()
    call.request_body += await request.read()
    return bytes(call.request_body)
