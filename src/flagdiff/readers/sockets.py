"""A Socket.IO session as one socket. Which message went by a poll and which by the WebSocket is chance."""

import re

from msgspec.structs import replace

from flagdiff.bodies import messages
from flagdiff.model.exchange import NO_RESPONSE, Exchange

_SESSION = re.compile(r"[?&]sid=([^&]+)")
_OPENED = re.compile(rb'(?:\d+:)?0\{.{0,200}?"sid":"([^"]+)"')
_OF_THE_TRANSPORT = ("sid", "t", "transport", "b64")
_LENGTH = re.compile(r"(\d{1,9}):")


def joined(exchanges: list[Exchange]) -> list[Exchange]:
    """Each session stands where its first call did. A call that the server refused stays by itself."""
    if not any(messages.is_socket_io(exchange.url) for exchange in exchanges):
        return exchanges
    groups: dict[object, list[Exchange]] = {}
    for at, exchange in enumerate(exchanges):
        groups.setdefault(_session(exchange) or at, []).append(exchange)
    return [_as_one(calls) if type(key) is str else calls[0] for key, calls in groups.items()]


def _session(exchange: Exchange) -> str | None:
    if (
        not messages.is_socket_io(exchange.url)
        or exchange.role != "api"
        or exchange.status not in (NO_RESPONSE, 101, 200)
    ):
        return None
    if named := _SESSION.search(exchange.url):
        return named[1]
    return opened[1].decode(errors="replace") if (opened := _OPENED.match(exchange.body)) else None


def _as_one(calls: list[Exchange]) -> Exchange:
    first = calls[0]
    calls = sorted(calls, key=lambda call: call.socket)  # the polls end before the WebSocket carries a message
    receiving = [call for call in calls if call.method == "GET" and call.status != NO_RESPONSE]
    address, _, query = re.sub(r"^http", "ws", first.url).partition("?")
    kept = [pair for pair in query.split("&") if pair.partition("=")[0] not in _OF_THE_TRANSPORT]
    return replace(
        first,
        method="GET",
        url=f"{address}?{'&'.join(kept)}",
        request_body=b"".join(_packets(call, call.request_body) for call in calls),
        status=101 if receiving else NO_RESPONSE,
        headers={},
        body=b"".join(_packets(call, call.body) for call in receiving),
        ms=None,
        lost=next((call.lost for call in receiving if call.lost and not call.incidental), ""),
        unkept=any(call.unkept for call in calls),
        declared_size=-1,
        socket=True,
        incidental="" if receiving else "cut off",
    )


def _packets(call: Exchange, body: bytes) -> bytes:
    """A poll of version 3 puts each packet's length before it, in UTF-16 units."""
    if call.socket:
        return body
    text, found, at = body.decode(errors="replace"), [], 0
    units = text.encode("utf-16-le")
    while length := _LENGTH.match(units[at : at + 20].decode("utf-16-le", "ignore")):
        start = at + 2 * length.end()
        found.append(units[start : (at := start + 2 * int(length[1]))].decode("utf-16-le", "replace"))
    return messages.pack(found or [text])
