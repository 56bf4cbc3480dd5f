"""Rows with their cells named by column, for CSV, spreadsheets and the tables of pages."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, repeat
from typing import Any

from flagdiff.bodies.keys import steady

_SEPARATORS = ",;\t|"
_NAMED_SEPARATOR = re.compile(r'"?sep=([^\w\s"]|\t)"?[,;]*(?:\r\n?|\n)')  # Excel's first line
_SAMPLE, _SAMPLE_ROWS = 1 << 16, 50
_MOST_PADDED = 200  # columns; else a wide header over many short rows would fill the memory
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,:/ TZ+%-]*")
_NAME = re.compile(r"[^\W\d][\w ()./%#-]{0,40}")


def keys_of(names: Sequence[str], width: int) -> list[str]:
    """A column goes by its position where its name is missing, taken, or holds a date or an id."""
    keys: dict[str, None] = {}
    for at in range(width):
        name = names[at] if at < len(names) else ""
        is_fit = name and name == steady(name) and name not in keys and not re.fullmatch(r"#\w+", name)
        keys[name if is_fit else f"column-{at + 1}"] = None
    return list(keys)


def grid(cells: Iterable[Sequence[Any]]) -> dict[str, Any]:
    """`title` is the lines above the header. Empty rows, and empty cells at a row's end, mean nothing."""
    rows = list(filter(None, map(_trimmed, cells)))
    lone = next((at for at, row in enumerate(rows[:_SAMPLE_ROWS]) if len(row) > 1), 0)
    title, rows = [row[0] for row in rows[:lone]], rows[lone:]
    has_header = rows and all(type(cell) is str and not _NUMBER.fullmatch(cell) for cell in rows[0])
    names = [" ".join(name.split()) for name in rows.pop(0)] if has_header else []
    keys = keys_of(names, max(map(len, [names, *rows])))
    blank = dict.fromkeys(keys[: min(len(names), _MOST_PADDED)], "")
    named = map(dict, map(zip, repeat(keys), rows))
    table = {"columns": names, "rows": [row if len(row) >= len(blank) else blank | row for row in named]}
    return {"title": title, **table} if title else table


def _trimmed(row: Sequence[Any]) -> Sequence[Any]:
    end = len(row)
    while end and type(row[end - 1]) is str and not row[end - 1].strip():
        end -= 1
    return row if end == len(row) else row[:end]


def separated(text: str) -> dict[str, Any]:
    """CSV. Every cell is text."""
    if named := _NAMED_SEPARATOR.match(text):
        return grid(_rows(text[named.end() :], named[1]))
    return grid(_rows(text, max(_SEPARATORS, key=lambda separator: _fit(text, separator))))


def looks_separated(text: str) -> bool:
    """For a text that nothing labels as CSV: a row of names, and below it only rows as wide."""
    first = text[:4096].partition("\n")[0].rstrip("\r")
    for separator in _SEPARATORS:
        names = [name.strip('"') for name in first.split(separator)]
        if len(names) > 1 and all(map(_NAME.fullmatch, names)):
            widths = _widths(text, separator)
            return len(widths) > 1 and set(widths) == {len(names)}
    return False


def _rows(text: str, separator: str) -> Iterable[list[str]]:
    csv.field_size_limit(2**31 - 1)  # the body's own limit holds
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)


def _widths(text: str, separator: str) -> list[int]:
    widths = [len(row) for row in islice(_rows(text[:_SAMPLE], separator), _SAMPLE_ROWS) if row]
    return widths[:-1] if len(text) > _SAMPLE and len(widths) > 1 else widths


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many rows the separator splits alike, and into how many cells."""
    counts = Counter(width for width in _widths(text, separator) if width > 1)
    return max(((count, width) for width, count in counts.items()), default=(0, 0))
