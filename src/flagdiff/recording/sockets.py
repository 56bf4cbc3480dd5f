"""Opens a WebSocket to the target, and relays its messages."""

import asyncio
from contextlib import suppress

import aiohttp
from aiohttp import WSMsgType, web

from flagdiff.recording.har_log import Call, Headers, header
from flagdiff.recording.target import Target, note_answer, without

_HANDSHAKE = ("accept", "extensions", "key", "protocol", "version")
HANDSHAKE = {f"sec-websocket-{name}" for name in _HANDSHAKE}

Socket = aiohttp.ClientWebSocketResponse | web.WebSocketResponse

_NEVER_SENT = (None, 0, 1005, 1006)  # close codes that only describe what happened


async def connect(
    session: aiohttp.ClientSession, target: Target, path: str, headers: Headers, call: Call
) -> aiohttp.ClientWebSocketResponse | None:
    """None where the target refuses. Either way, its answer is in `call`."""

    async def note(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        response = await send(request)
        note_answer(call, response)
        if response.status != 101:
            call.body += await response.read()
            call.whole = True
            raise _Refused  # before a redirect can be followed
        return response

    offered = [name.strip() for name in header(headers, "sec-websocket-protocol").split(",") if name.strip()]
    # Only a session takes middleware for a handshake. This one borrows the other's connections.
    async with aiohttp.ClientSession(
        connector=session.connector,
        connector_owner=False,
        skip_auto_headers=session.skip_auto_headers,
        auto_decompress=False,
        timeout=session.timeout,
        middlewares=[note],
    ) as own:
        try:
            async with asyncio.timeout(target.timeout):
                socket = await own.ws_connect(
                    target.at(path),
                    headers=target.with_own(without(headers, HANDSHAKE)),
                    protocols=offered,
                    max_msg_size=0,
                )
        except _Refused:
            return None
    call.messages, call.whole, call.ended = [], True, call.answered
    return socket


class _Refused(Exception):
    pass


async def relay(client: web.WebSocketResponse, server: aiohttp.ClientWebSocketResponse, call: Call) -> None:
    async with asyncio.TaskGroup() as both:
        both.create_task(_pump(client, server, "send", call))
        both.create_task(_pump(server, client, "receive", call))


async def _pump(source: Socket, sink: Socket, kind: str, call: Call) -> None:
    with suppress(ConnectionError, aiohttp.ClientError):
        while (message := await source.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
            call.add_message(kind, message.data)
            await (sink.send_str if message.type is WSMsgType.TEXT else sink.send_bytes)(message.data)
        if message.type is WSMsgType.CLOSE and message.data not in _NEVER_SENT:
            await sink.close(code=message.data, message=(message.extra or "").encode())
    await sink.close()
