"""The entries of a HAR file, a few megabytes at a time, so that a large one is never held whole."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import msgspec
from msgspec import Raw, Struct

from flagdiff import text
from flagdiff.readers.files import File, Store

BLOCK = 4 << 20
ENTRIES = re.compile(rb'"entries"\s*:\s*\[')

_FIRST_KEY = re.compile(rb'\s*(\{\s*"\w+")')
_TRIES = 3


class _Log(Struct):
    entries: list[Raw]  # views of the text, so that only one entry at a time is held twice


class _Har(Struct):
    log: _Log


def blocks(store: Store, file: File) -> Iterator[bytes]:
    """The file as UTF-8."""
    found = store.blocks(file, BLOCK)
    first = next(found, b"")
    if json.detect_encoding(first) == "utf-8":
        return chain([first], found)
    return iter([text.as_utf8(b"".join([first, *found]))])


def batches(store: Store, file: File) -> Iterator[list[Raw]]:
    """Raises ValueError.

    The text is cut where an entry seems to start. If what lies before the cut parses as a list, the guess was right.
    """
    parts = blocks(store, file)
    head, held = b"", bytearray(next(parts))
    start = b""  # what entries start with
    due = 0
    for block in parts:
        if not head and (opening := ENTRIES.search(held)) and (key := _FIRST_KEY.match(held, opening.end())):
            with suppress(ValueError):
                text.load_json(bytes(held[: opening.end()]) + b"]}}", _Har)
                head, held, start = bytes(held[: opening.end()]), held[opening.end() :], bytes(key[1])
        if head and len(held) >= due:
            entries, held = _whole_entries(held, start)
            due = 0 if entries else 2 * len(held)  # so that a very long entry is not parsed again for each block
            yield entries
        held += block
    held[:0] = head
    try:
        yield text.load_json(Raw(held), _Har).log.entries
    except ValueError:
        if head:
            text.load_json(store.read(file), _Har)  # for the line and the column in the whole file
        raise


def _whole_entries(data: bytearray, start: bytes) -> tuple[list[Raw], bytearray]:
    cut = len(data)
    for _ in range(_TRIES):
        if (cut := data.rfind(start, 0, cut)) <= 0:
            break
        if (before := data[:cut].rstrip()).endswith(b",") and before[:-1].strip():
            with suppress(msgspec.DecodeError):
                return msgspec.json.decode(b"[%s]" % before[:-1], type=list[Raw]), data[cut:]
    return [], data
