"""Noise inside longer text: an id in a sentence or a URL hides only itself."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from flagdiff.bodies import base64_text
from flagdiff.comparison.judge.grounds import Breach, Case, Evidence, Grounds
from flagdiff.model.values import near_differences
from flagdiff.shapes import ids, times
from flagdiff.shapes.moving import FREE_PORT

Explain = Callable[[Any, Any, Case, bool], Grounds]

_CHANGED = Breach("value_changed")
_MOST_TELLING = {"id": 3, "token": 2, "clock": 1}  # of several reasons in one text, this one is reported
_LONGEST_PIECE = 1 << 14
_ESCAPED_BASE64 = re.compile(r"(?<==)(?=[\w%-]*[A-Z][a-z])(?:[\w-]|%2[BbFf]|%3[Dd]){24,}+(?![^&\s\"'<>])", re.ASCII)
_ARMOURED = re.compile(r"((?<=-\n)[\w+/=\r\n]{40,}(?=\n-)|\b[0-9a-fA-F]{2}(?::[0-9a-fA-F]{2}){7,}\b)")

# From coarse to fine, so that a token with slashes or an id with dashes is tried whole before it is split.
_SEPARATORS = (
    times.WITHIN_TEXT,
    times.SPANS_WITHIN_TEXT,
    _ARMOURED,
    *map(
        re.compile,
        (
            r"""((?:[\s"'`“”«»<>()\[\]{},;&?|$\\]|\.(?!\S))+)""",
            r"(=(?=[^=]))",
            r"([:@#!*]+)",
            r"(/+)",
            r"(\.)",
            rf"((?i:{ids.UUID}))",
            r"([-_+~%]+)",
            r"(?<=[A-Za-z])(\d+)$",
        ),
    ),
)
_OPTIONAL = 3  # the first patterns find values; a text may hold those in other numbers and still be built alike


def explain(x: str, y: str, case: Case, whole: Explain) -> Grounds:
    """Noise if both texts are built alike, and `whole` explains every piece in which they differ."""
    found: list[Evidence | Breach] = []
    for ours, theirs in case.flow.phrases_in(x):
        if 0 < x.count(ours) == y.count(theirs) and type(sent := whole(ours, theirs, case, True)) is Evidence:
            found.append(sent)
            mark = chr(0xE000 + len(found) % 0x1000)  # private use; each has its own, so two cannot change places
            x, y = x.replace(ours, f" {mark} "), y.replace(theirs, f" {mark} ")
    if (ports := FREE_PORT.findall(x)) and ports != (others := FREE_PORT.findall(y)) and len(ports) == len(others):
        x, y = FREE_PORT.sub("", x), FREE_PORT.sub("", y)
        found.append(Evidence("id", "a free port on loopback", assumed=True))
    if "%" in x or "%" in y:  # how many escapes a signature in a query needs is a matter of chance
        x, y = (_ESCAPED_BASE64.sub(lambda run: unquote(run[0]), side) for side in (x, y))
    if x.count("%") == y.count("%") > 0:
        x, y = unquote(x), unquote(y)
    return of_all([*found, *_pieces(*near_differences(x, y, _LONGEST_PIECE), case, whole, 0)])


def of_all(found: list[Grounds]) -> Grounds:
    """For a text, from the grounds for each piece in which it differs."""
    if breaches := [one or _CHANGED for one in found if not isinstance(one, Evidence)]:
        alike = len({(one.kind, one.notice) for one in breaches}) == 1
        return breaches[0]._replace(holds=all(one.holds for one in breaches)) if alike else _CHANGED
    noise = [one for one in found if isinstance(one, Evidence)]
    return max(noise, key=lambda one: (one.assumed, _MOST_TELLING.get(one.reason, 0)), default=None)


def _pieces(x: str, y: str, case: Case, whole: Explain, level: int) -> list[Evidence | Breach]:
    if x == y:
        return []
    if len(x) < _LONGEST_PIECE and (grounds := _piece(x, y, case, whole)):
        return [grounds]
    for finer, separators in enumerate(_SEPARATORS[level:], level + 1):
        left, right = separators.split(x), separators.split(y)
        if len(left) != len(right) and finer > _OPTIONAL:
            break
        if len(left) == len(right) > 1:
            case = case.named(left[0]) if left[1] == "=" and left[0] == right[0] else case
            return [found for a, b in zip(left, right, strict=True) for found in _pieces(a, b, case, whole, finer)]
    if (a := base64_text.inside(x)) and (b := base64_text.inside(y)) and (inner := explain(a, b, case, whole)):
        return [inner]
    return [_CHANGED]


def _piece(x: str, y: str, case: Case, whole: Explain) -> Grounds:
    if (a := ids.jwt_claims(x)) and (b := ids.jwt_claims(y)):  # its claims are checked here, for want of a field
        same = a.keys() == b.keys() and all(
            a[key] == b[key]
            or (type(a[key]) is type(b[key]) in (str, int) and type(whole(a[key], b[key], case, True)) is Evidence)
            for key in a
        )
        if not same:
            return _CHANGED
    return whole(x, y, case, True)
