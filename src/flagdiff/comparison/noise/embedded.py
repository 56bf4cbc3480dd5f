"""Noise inside longer text: an id in a sentence or a URL hides only itself."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.shapes import ids, times

Check = Callable[[Any, Any, Spot], Outcome | None]

_CHANGED = Outcome("value_changed")
_MOST_TELLING = {"id": 3, "token": 2, "clock": 1}  # of several reasons in one text, this one is reported
_DURATION = re.compile(r"(?<![\w.])(\d{1,6}\.\d+)(?= ?(?:ms|µs|s|sec|seconds)\b)")

# From coarse to fine, so that a token with slashes or an id with dashes is tried whole before it is split.
_SEPARATORS = tuple(
    re.compile(pattern)
    for pattern in (
        r"""([\s"'<>()\[\]{},;&?|$\\]+)""",
        r"(=(?=[^=]))",
        r"([/:@#!*]+)",
        r"(\.)",
        rf"((?i:{ids.UUID}))",
        r"([-_+~%]+)",
        r"(?<=[A-Za-z]{2})(\d+)$",
    )
)


def check(x: str, y: str, spot: Spot, whole: Check) -> Outcome | None:
    """Noise if both texts are built alike, and `whole` explains every piece in which they differ."""
    found: list[Outcome] = []
    for known in (spot.evidence.hosts, spot.evidence.phrases):
        for theirs, ours in known:
            if theirs in x and ours in y and x.count(theirs) == y.count(ours) and _was_sent(theirs, ours, spot):
                x, y = x.replace(theirs, " \0 "), y.replace(ours, " \0 ")
                found.append(Outcome("echo"))
    if x.count("%") == y.count("%") > 0:
        x, y = unquote(x), unquote(y)
    spot = spot._replace(inside=True)
    left, right = times.WITHIN_TEXT.split(x), times.WITHIN_TEXT.split(y)
    if len(left) != len(right):
        left, right = [x], [y]
    for at, (a, b) in enumerate(zip(left, right, strict=True)):
        if a != b:
            found += [whole(a, b, spot) or _CHANGED] if at % 2 else _durations(a, b, spot, whole)
    if wrong := [outcome for outcome in found if not outcome.is_noise]:
        return wrong[0] if len({outcome[:2] for outcome in wrong}) == 1 else _CHANGED
    return max(found, key=lambda outcome: _MOST_TELLING.get(outcome.name, 0), default=None)


def _was_sent(x: str, y: str, spot: Spot) -> bool:
    sent = spot.evidence.sent.get((x, y))
    return sent is None or sent.first <= spot.pair.before.index


def _durations(x: str, y: str, spot: Spot, whole: Check) -> list[Outcome]:
    """ "Took 1.23 ms" is the server's stopwatch, if it is no longer than the call itself."""
    left, right = _DURATION.split(x), _DURATION.split(y)
    if (
        len(left) == len(right) > 1
        and _fit(left, spot.pair.before.exchange.ms)
        and _fit(right, spot.pair.after.exchange.ms)
    ):
        return [Outcome("clock"), *_pieces("".join(left[::2]), "".join(right[::2]), spot, whole, 0)]
    return _pieces(x, y, spot, whole, 0)


def _fit(pieces: list[str], ms: float | None) -> bool:
    scales = (1000 if unit.lstrip().startswith("s") else 0.001 if "µ" in unit[:2] else 1 for unit in pieces[2::2])
    return ms is not None and all(
        float(took) * scale <= ms + 1 for took, scale in zip(pieces[1::2], scales, strict=True)
    )


def _pieces(x: str, y: str, spot: Spot, whole: Check, level: int) -> list[Outcome]:
    if x == y:
        return []
    if len(x) < 4096 and (outcome := _piece(x, y, spot, whole)):
        return [outcome]
    for finer, separators in enumerate(_SEPARATORS[level:], level + 1):
        left, right = separators.split(x), separators.split(y)
        if len(left) != len(right):
            break
        if len(left) > 1:
            return [found for a, b in zip(left, right, strict=True) for found in _pieces(a, b, spot, whole, finer)]
    if (a := ids.from_base64(x)) and (b := ids.from_base64(y)) and (inner := check(a, b, spot, whole)):
        return [inner]
    return [_CHANGED]


def _piece(x: str, y: str, spot: Spot, whole: Check) -> Outcome | None:
    if (a := ids.jwt_claims(x)) and (b := ids.jwt_claims(y)):  # its claims are checked here, for want of a field
        same = a.keys() == b.keys() and all(
            a[key] == b[key]
            or (type(a[key]) is type(b[key]) in (str, int) and (whole(a[key], b[key], spot) or _CHANGED).is_noise)
            for key in a
        )
        if not same:
            return _CHANGED
    return whole(x, y, spot)
