"""The messages of a WebSocket or an event stream, without heartbeats and without Socket.IO's framing."""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from flagdiff.bodies import binary, json_text
from flagdiff.model.values import ABSENT, leaves

_END, _BINARY = "\x1e", "\x1f"  # Socket.IO's polls and SignalR end their own messages with the first, too
_BEAT = re.compile(r"(\w+[:._])?(ping|pong|heart[-_ ]?beat([-_ ]?ack)?|keep[-_ ]?alive|ka|hb)|h|", re.IGNORECASE)
_KINDS = {"type", "op", "event", "action", "method", "kind", "cmd", "command", "msg", "message", "t"}
_MOST_IN_A_BEAT = 4  # values
_SOCKET_IO = re.compile(r"[?&]EIO=\d")
_PACKET = re.compile(r"4([0-6])(?:\d+-)?(?:(/[^,]*),?)?(\d{0,15})(.*)", re.DOTALL)
_PACKET_KINDS = {"0": "connect", "1": "disconnect", "4": "connect_error"}


def pack(frames: Iterable[str | bytes]) -> bytes:
    """One direction of a socket as a body. Text stays as it is, so that credentials can be found and replaced."""
    texts = (frame if isinstance(frame, str) else _as_text(frame) for frame in frames)
    return "".join(text + _END for text in texts).encode(errors="backslashreplace")


def _as_text(frame: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if "".join((text := frame.decode()).split()).isprintable():
            return text
    return _BINARY + base64.b64encode(frame).decode()


def is_socket_io(url: str) -> bool:
    return "EIO=" in url and _SOCKET_IO.search(url) is not None


def unpack(data: bytes, url: str) -> list[Any]:
    read = _packet if is_socket_io(url) else _message
    found = (read(text) for text in data.decode(errors="surrogateescape").split(_END) if text)
    return without_heartbeats(message for message in found if message is not ABSENT)


def without_heartbeats(messages: Iterable[Any]) -> list[Any]:
    return [message for message in messages if not _is_heartbeat(message)]


def _message(text: str) -> Any:
    if text.startswith(_BINARY):
        with suppress(ValueError):
            return binary.digest(base64.b64decode(text[1:]))
    value = json_text.container(text)
    return text if value is ABSENT else value


def _packet(text: str) -> Any:
    """Engine.IO's own packets open, probe and upgrade the connection; only type 4 carries a message."""
    if not (packet := _PACKET.fullmatch(text)):
        if text.startswith("b"):  # bytes, as a poll spells them
            with suppress(ValueError):
                return _message(_as_text(base64.b64decode(text[1:])))
        return ABSENT if text[0] in "012356" else _message(text.removeprefix("4"))
    kind, namespace, number, rest = packet.groups()
    data = _message(rest)
    message: dict[str, Any] = {"namespace": namespace} if namespace else {}
    if kind in _PACKET_KINDS:
        message["event"] = _PACKET_KINDS[kind]
        data = {key: value for key, value in data.items() if key not in ("sid", "pid")} if type(data) is dict else data
        return {**message, "data": data} if data else message
    if kind in "36":
        message["ack"] = int(number or 0)
    elif type(data) is list and data:
        message["event"] = data.pop(0)
    return {**message, "data": data[0] if type(data) is list and len(data) == 1 else data}


def _is_heartbeat(message: Any) -> bool:
    """It is named as one, and beside that holds at most a few counts and times."""
    if type(message) is str:
        return _BEAT.fullmatch(message.strip()) is not None
    if type(message) is list:
        return message[2:3] == ["phoenix"] and len(message) == 5  # the topic that Phoenix keeps for them
    if type(message) is not dict:
        return False
    if "data" in message and message.keys() <= {"data", "id"}:  # an event without a name
        return message["data"] not in ("", "h") and _is_heartbeat(message["data"])
    if message == {"type": 6} or message.get("topic") == "phoenix":  # SignalR's
        return True
    is_named = any(
        (key in _KINDS and type(value) is str and len(value) > 1 and _BEAT.fullmatch(value))
        or (len(message) == 1 and len(key) > 2 and _BEAT.fullmatch(key))
        for key, value in message.items()
    )
    if not is_named:
        return False
    values = [value for _, value in leaves(message)]
    texts = (value for value in values if type(value) is str and not _BEAT.fullmatch(value))
    return len(values) <= _MOST_IN_A_BEAT and all(re.search(r"\d", text) for text in texts)
