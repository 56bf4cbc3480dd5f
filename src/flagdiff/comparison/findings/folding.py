"""Cuts a long view down, and keeps the lines of every finding in it."""

from collections import defaultdict
from itertools import groupby
from typing import Literal, NamedTuple

from flagdiff.model.report import Row

_WHOLE = 120  # a view of up to this many lines is not folded
_START, _CONTEXT, _MOST_KEYS = 16, 8, 30
_TABLE, _BRACKETS = '"rows": [', ("{", "[", "}", "]")
_ROOM = 400  # lines; only the examples of findings may go beyond it


class Line(NamedTuple):
    before: str | None
    after: str | None
    mark: Literal["same", "changed", "noise", "fold"]
    note: str = ""
    is_example: bool = False  # of a finding


def folded(lines: list[Line]) -> list[Row]:
    """A line that stays keeps those that open the objects around it, so that its place can be read."""
    if len(lines) <= _WHOLE:
        return [Row(*line[:4]) for line in lines]
    parents, children = _nesting(lines)
    examples = [at for at, line in enumerate(lines) if line.is_example]
    context = min(_CONTEXT, _ROOM // (4 * len(examples) or 1))
    kept, opened = set(range(_START)), set[int]()

    def values(at: int) -> list[int]:
        return [child for child in children[at] if not _text(lines[child]).endswith(_BRACKETS)][:_MOST_KEYS]

    def keep(at: int) -> None:
        kept.update(range(max(at - context, 0), min(at + context + 1, len(lines))))
        while at >= 0 and at not in opened:  # the other keys of an object tell which one it is
            opened.add(at)
            if _text(lines[at]).endswith("{"):
                kept.update(values(at))
            elif _text(lines[at]).endswith(_TABLE):  # its rows are few by now, and are shown as one table
                kept.update(line for row in children[at] for line in (row, *values(row)))
                kept.add(max(children[at], default=at) + 1)
            at = parents[at]

    for at in examples:
        keep(at)
    for at, line in enumerate(lines):
        if line.mark == "changed" and len(kept) < _ROOM:
            keep(at)
    for at in reversed(range(len(lines))):
        if at in kept:
            kept.add(parents[at])
    rows: list[Row] = []
    for is_kept, some in groupby(enumerate(lines), lambda entry: entry[0] in kept):
        stretch = [Row(*line[:4]) for _, line in some]
        changed = sum(row.mark == "changed" for row in stretch)
        note = f"{len(stretch)} lines" + f", {changed} of them changed," * bool(changed)
        rows += stretch if is_kept or len(stretch) < 3 else [Row(None, None, "fold", note)]
    return rows


def _text(line: Line) -> str:
    return line.before or line.after or ""


def _nesting(lines: list[Line]) -> tuple[list[int], dict[int, list[int]]]:
    """By indentation: each line's parent, or -1, and its children."""
    parents: list[int] = []
    children: dict[int, list[int]] = defaultdict(list)
    above = [(-1, -1)]
    for at, line in enumerate(lines):
        if text := _text(line):
            depth = len(text) - len(text.lstrip(" "))
            while above[-1][0] >= depth:
                above.pop()
        parents.append(above[-1][1])
        if text.endswith(("{", "[")):
            above.append((depth, at))
        children[parents[at]].append(at)
    return parents, children
