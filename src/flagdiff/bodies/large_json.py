"""JSON of many megabytes. Parsed, it takes six times its size, unless the values that its rows repeat are held once."""

from itertools import repeat
from typing import Any

import msgspec
from msgspec import Raw

from flagdiff.bodies import json_text
from flagdiff.model.values import columns_of

LARGE = 8 << 20

_ROWS_A_BATCH = 4000
_MOST_SHARED = 100_000
_DEEPEST = 4  # levels at which a list is looked for; each reads the text once more

_encode = msgspec.json.Encoder().encode


def parse(data: bytes) -> Any:
    """As `json_text.parse`. The result must not be changed, since one list or object may stand in many places."""
    try:
        return _value(msgspec.json.decode(data, type=Raw), _DEEPEST)
    except ValueError:
        return json_text.parse(data)


def _value(text: Raw, levels: int) -> Any:
    start = bytes(memoryview(text)[:1]) if levels and len(text) > LARGE // 8 else b""
    if start == b"{":
        return {key: _value(inner, levels - 1) for key, inner in msgspec.json.decode(text, type=dict[str, Raw]).items()}
    if start != b"[":
        return msgspec.json.decode(text)
    items, rows, shared = msgspec.json.decode(text, type=list[Raw]), [], dict[bytes, Any]()
    for at in range(0, len(items), _ROWS_A_BATCH):
        batch = msgspec.json.decode(b"[%s]" % b",".join(items[at : at + _ROWS_A_BATCH]))
        if columns := columns_of(batch):
            cells = zip(*(_once(column, shared) for column in columns.values()), strict=True)
            batch = map(dict, map(zip, repeat(columns), cells))
        rows += batch
    return rows


def _once(column: list[Any], shared: dict[bytes, Any]) -> list[Any]:
    sample = list(map(_encode, column[: _ROWS_A_BATCH // 4]))
    if type(column[0]) in (bool, type(None)) or len(set(sample)) == len(sample) or len(shared) > _MOST_SHARED:
        return column
    return list(map(shared.setdefault, map(_encode, column), column))
