"""The entries of a HAR file, a block at a time, so that a large one is never held whole."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

import msgspec
from msgspec import Raw, Struct

from flagdiff import text
from flagdiff.readers.files import MB, File, Store
from flagdiff.readers.har_entry import Entry

BLOCK = 1 << 16  # blocks of this size stay in the processor's cache, and their memory is used again
ENTRIES = re.compile(rb'"entries"\s*:\s*\[')

_FIRST_KEY = re.compile(rb'\s*(\{\s*"\w+")')
_TRIES = 3

_entries = msgspec.json.Decoder(list[Entry], strict=False).decode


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


def batches(store: Store, file: File) -> Iterator[list[Entry]]:
    """Raises ValueError.

    The text is cut where an entry seems to start. If what lies before the cut parses as a list, the guess was right.
    """
    parts = blocks(store, file)
    head, held = b"", bytearray(next(parts))
    start = b""  # what entries start with
    due = done = 0
    for block in parts:
        if not head and (opening := ENTRIES.search(held)) and (key := _FIRST_KEY.match(held, opening.end())):
            with suppress(ValueError):
                text.load_json(bytes(held[: opening.end()]) + b"]}}", _Har)
                head, held, start = bytes(held[: opening.end()]), held[opening.end() :], bytes(key[1])
        if head and len(held) >= due:
            entries, held = _whole_entries(held, start, partial(_parsed, store, file, done))
            due = 0 if entries else 2 * len(held)  # so that a very long entry is not parsed again for each block
            done += len(entries)
            if not entries and _is_within_one_value(held):
                store.check_size(f"{file}: one exchange", len(held), "body_mb")
            yield entries
        held += block
    held[:0] = head
    try:
        rest = text.load_json(Raw(held), _Har).log.entries
    except ValueError:
        if head:
            text.load_json(store.read(file), _Har)  # for the line and the column in the whole file
        raise
    yield _parsed(store, file, done, rest)


def _is_within_one_value(data: bytearray) -> bool:
    try:
        msgspec.json.decode(data, type=Raw)
    except msgspec.DecodeError as error:
        return "truncated" in str(error)
    return False


def _parsed(store: Store, file: File, done: int, stored: list[Raw]) -> list[Entry]:
    store.check_size(f"{file}: one exchange", max(map(len, stored), default=0), "body_mb")
    entries: list[Entry] = []
    try:
        entries.extend(text.load_json(one, Entry) for one in stored)
    except ValueError as error:
        raise ValueError(f"entry {done + len(entries) + 1}: {text.explain(error)}") from None
    return entries


def _whole_entries(
    data: bytearray, start: bytes, one_by_one: Callable[[list[Raw]], list[Entry]]
) -> tuple[list[Entry], bytearray]:
    cut = len(data)
    for _ in range(_TRIES):
        if (cut := data.rfind(start, 0, cut)) <= 0:
            break
        if (comma := data.rfind(b",", 0, cut)) > 0 and not data[comma + 1 : cut].strip():
            listed = b"[%s]" % memoryview(data)[:comma]
            with suppress(ValueError):
                if len(listed) <= MB:  # no entry can be past a limit
                    return _entries(listed), data[cut:]
            with suppress(msgspec.DecodeError):
                if stored := msgspec.json.decode(listed, type=list[Raw]):
                    return one_by_one(stored), data[cut:]
    return [], data
