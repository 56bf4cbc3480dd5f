"""Replies of bounded size. What does not fit is counted, and `next_offset` leads to it."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from flagdiff.errors import FlagdiffError

MOST_CHARS = 20_000  # of one reply
MOST_TEXT = 2000  # of one string

_MOST_HEAD = MOST_CHARS // 2
_MOST_ITEM = MOST_CHARS - _MOST_HEAD - 200
_MOST_ENTRIES = 25
_NOT_ASCII = re.compile(r"[^ -~]")


def page(head: dict[str, Any], name: str, items: Sequence[Any], offset: int) -> str:
    """JSON: the head, and under `name` as many items from `offset` on as fit."""
    if offset > len(items):
        raise FlagdiffError(f"offset {offset} is past the end; there are {len(items)} {name}")
    head = _fitted(head, _MOST_HEAD)
    room = MOST_CHARS - len(_dumped(head)) - 100
    taken = []
    for at in range(offset, len(items)):
        item = _fitted(items[at], _MOST_ITEM)
        if (room := room - len(_dumped(item)) - 1) < 0:
            break
        taken.append(item)
    end = offset + len(taken)
    return _dumped({**head, "total": len(items), "next_offset": end if end < len(items) else None, name: taken})


def _fitted(value: Any, most: int) -> Any:
    value, share = msgspec.to_builtins(value), 1.0
    while len(_dumped(clipped := _clipped(value, share))) > most:
        if (share := share / 2) * _MOST_ENTRIES < 0.5:
            return {"…": "too large to show"}
    return clipped


def _clipped(value: Any, share: float) -> Any:
    entries, chars = max(int(_MOST_ENTRIES * share), 1), int(MOST_TEXT * share)
    if isinstance(value, dict):
        return {key: _clipped(inner, share) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        more = [f"… {len(value) - entries} more"] if len(value) > entries else []
        return [*(_clipped(inner, share) for inner in value[:entries]), *more]
    if isinstance(value, str) and len(value) > chars:
        return f"{value[:chars]}… {len(value) - chars} more characters"
    return value


def _dumped(value: Any) -> str:
    """Characters that cannot be seen are spelled as escapes, so recorded text hides nothing from a reader."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _NOT_ASCII.sub(lambda char: char[0] if char[0].isprintable() else json.dumps(char[0])[1:-1], text)
