"""JSON, JSON lines and event streams."""

import json
import re
from typing import Any

import msgspec

from flagdiff.model.values import ABSENT

_decode = msgspec.json.Decoder().decode


def parse(data: bytes | str) -> Any:
    """Parses with exact integers, which orjson does not keep past 64 bits. Raises ValueError."""
    try:
        return _decode(data)
    except ValueError:
        return json.loads(data, strict=False)  # slower, but takes NaN, Infinity and lone surrogates


def container(text: str) -> Any:
    """The object or list that a text spells, or ABSENT."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("{}", "[]"):
        return ABSENT
    try:
        return parse(text)
    except ValueError:
        return ABSENT


def lines(text: str) -> list[Any]:
    return [parse(line) for line in text.replace("\x1e", "").split("\n") if line.strip()]


def events(text: str) -> list[dict[str, Any]]:
    """Server-sent events. Comments mean nothing, and data that is JSON is parsed. Raises ValueError."""
    found = []
    blocks = re.sub(r"\r\n?", "\n", text).split("\n\n")
    for number, block in enumerate(blocks, 1):
        event: dict[str, Any] = {}
        data = []
        for line in block.split("\n"):
            name, _, value = line.partition(":")
            if name == "data":
                data.append(value.removeprefix(" "))
            elif name:
                event[name] = value.removeprefix(" ")
        if data:
            parsed = container(joined := "\n".join(data))
            if parsed is ABSENT and number == len(blocks) and joined.startswith(("{", '["', "[{")):
                raise ValueError("the last event is cut off")
            event["data"] = joined if parsed is ABSENT else parsed
        if event.get("event") == "message":  # the default type
            del event["event"]
        if event:
            found.append(event)
    return found
