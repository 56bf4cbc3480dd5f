"""JSON, JSON lines and event streams."""

import json
import re
from typing import Any

import msgspec

from flagdiff.model.values import ABSENT

_decode = msgspec.json.Decoder().decode
_UNFINISHED = re.compile(r"\.|[eE][+-]?|\\?u[0-9a-fA-F]{0,4}")  # a number or an escape


class CutOff(ValueError):
    """A text is sound as far as it goes, and ends too early."""


def parse(data: bytes | str) -> Any:
    """Parses with exact integers, which orjson does not keep past 64 bits. Raises ValueError."""
    try:
        return _decode(data)
    except ValueError:
        return json.loads(data, strict=False)  # slower, but takes NaN, Infinity and lone surrogates


def whole(data: bytes | str) -> Any:
    """As `parse`, but raises CutOff where the text ends in mid-value."""
    try:
        return parse(data)
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos :].rstrip()
        in_a_word = any(word.startswith(rest) for word in ("true", "false", "null", "NaN", "Infinity", "-Infinity"))
        if in_a_word or error.msg.startswith("Unterminated") or _UNFINISHED.fullmatch(rest):
            raise CutOff from None
        raise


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
    return [whole(line) for line in text.replace("\x1e", "").split("\n") if line.strip()]


def events(text: str) -> list[dict[str, Any]]:
    """Server-sent events. Comments mean nothing, and data that is JSON is parsed. Raises CutOff."""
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
                raise CutOff
            event["data"] = joined if parsed is ABSENT else parsed
        if event.get("event") == "message":  # the default type
            del event["event"]
        if event:
            found.append(event)
    return found
