"""Names a difference in a migration's terms. A cause holds no recorded text.

A translation says how the later value follows from the earlier. It is part of a finding's id and of what a baseline
holds, so rewording one needs a migration.
"""

import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from flagdiff.comparison.judge.grounds import Breach
from flagdiff.comparison.judge.numbers import exactly
from flagdiff.comparison.observe.observation import VALUE, Difference, Pair
from flagdiff.model.exchange import NO_RESPONSE
from flagdiff.model.kinds import NOT_RETURNED
from flagdiff.model.values import ABSENT, last_key, near_differences, type_name
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import name_of

_FACTORS = (10, 60, 100, 1000, 1024, 3600, 10**4, 10**6, 10**9)  # between units
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?").fullmatch
_BLANKS: tuple[object, ...] = (None, "", [], {})
_SLACK = 60  # seconds


class Cause(NamedTuple):
    words: str = ""
    translates: bool = False  # it says all that there is to say of the later value


def of(difference: Difference, breach: Breach, pair: Pair) -> Cause:
    kind, x, y = breach.kind, difference.before, difference.after
    if difference.moved:
        return Cause(difference.moved[0], True)
    if breach.cause:
        return Cause(breach.cause, breach.cause != NOT_RETURNED)
    if breach.expected is not None and kind != "format_changed":
        how = _of_values(breach.expected, y, kind, pair).words
        return Cause(f"{NOT_RETURNED}: {how}" if how else NOT_RETURNED)
    if breach.score is not None:
        return Cause("reworded" if breach.notice else "meaning or numbers changed")
    if kind == "status_changed":
        return Cause(" → ".join("no response" if side == NO_RESPONSE else str(side) for side in (x, y)), True)
    if difference.kind != VALUE or kind in ("reference_changed", "header_changed", "precision_changed"):
        return Cause()
    if x is ABSENT or y is ABSENT:
        return Cause("lines removed" if y is ABSENT else "lines added")
    if type(x) is type(y) is bool or (x in _BLANKS and y in _BLANKS):
        return Cause(f"{json.dumps(x)} → {json.dumps(y)}", True)
    if kind == "null_flip":
        return Cause("became null", True) if y is None else Cause("no longer null")
    if kind == "type_change":
        is_epoch = type_name(y) == "number" and type(x) is str and times.readings(x) and times.of_value(y)
        words = "timestamp → epoch number" if is_epoch else f"{type_name(x)} → {type_name(y)}"
        return (
            Cause(words, True)
            if breach.holds
            else Cause(
                words
                + ", with another value"
                * (type(x) in (str, int, float) and type(y) in (str, int, float) and "" not in (x, y))
            )
        )
    if kind == "format_changed" and (words := _time(x, y, pair) or ""):
        return (
            Cause(words, breach.holds) if breach.holds or not times.of_value(y) else Cause(f"{words}, and another time")
        )
    if type(x) is int and name_of(last_key(difference.steps)).id and not times.of_value(x):
        return Cause("another id")
    return _of_values(x, y, kind, pair)


def _of_values(x: Any, y: Any, kind: str, pair: Pair) -> Cause:
    if words := _time(x, y, pair) or "":
        return Cause(words, words.startswith(("shifted", "same instant", "became")))
    if type_name(x) == "number" == type_name(y):
        words = _number(x, y, kind) or ""
        return Cause(words, words.startswith(("scaled", "divided", "precision", "rounded")))
    return _text(x, y, kind) if type(x) is type(y) is str else Cause()


def _number(x: Any, y: Any, kind: str) -> str | None:
    a, b = exactly(x), exactly(y)
    if not (a.is_finite() and b.is_finite()) or kind == "sign_flip":
        return None
    if not (a and b):
        return "no longer zero" if b else "became zero"
    if kind == "magnitude":
        large = max(b / a, a / b)
        factor = next((factor for factor in _FACTORS if abs(large / factor - 1) < 1e-6), None)
        return f"{'scaled' if abs(b) > abs(a) else 'divided'} by {factor}" if factor else None
    if type(x) is int and 2**53 <= abs(x) < 10**300 and abs(b) < 10**300 and float(x) == float(y):
        return "precision of a large integer changed"
    if b == b.to_integral() != a and abs(a - b) < 1 and abs(a - b) > Decimal("0.01"):
        return "rounded to a whole number"
    return f"off by {(b - a).normalize():+f}" if abs(b - a) in (1, Decimal("0.01")) else None


def _time(x: Any, y: Any, pair: Pair) -> str | None:
    if not ((left := times.of_value(x)) and (right := times.of_value(y))):
        return ("no longer a timestamp" if y != "" else None) if type(x) is str and times.readings(x) else None
    a, b = left[0], right[0]
    if a.instant == b.instant and a.zone and b.zone and (type(x) is str or a.spelling != b.spelling):
        return "same instant, spelled differently"
    if a.zone != b.zone:
        return "time zone dropped" if not b.zone else "time zone added" if not a.zone else "time zone changed"
    if a.spelling != b.spelling:
        return (
            f"{a.spelling} → {b.spelling}" if a.spelling[0] == b.spelling[0] == "e" else "timestamp spelled differently"
        )
    if ("." in str(x)) != ("." in str(y)):
        return "fractions of a second " + ("dropped" if "." in str(x) else "added")
    if abs(b.instant - pair.after.started) < _SLACK and pair.before.started - a.instant > 2 * times.DAY:
        return "became the time of its call"
    between_runs = pair.after.started - pair.before.started
    return _shift(b.instant - a.instant, 1) or _shift(b.instant - a.instant - between_runs, _SLACK)


def _shift(seconds: float, slack: float) -> str | None:
    for unit, name in ((times.DAY, "day"), (times.HOUR, "hour")):
        if (count := abs(round(seconds / unit))) and abs(abs(seconds) - count * unit) < slack:
            amount = f"{count} {name}s" if count > 1 else "a day" if name == "day" else "an hour"
            return f"shifted {'forward' if seconds > 0 else 'back'} by {amount}"
    return None


def _garbled(x: str, y: str) -> bool:
    for encoding in ("latin-1", "cp1252"):
        with suppress(UnicodeError):
            if x.encode().decode(encoding) == y or y.encode().decode(encoding) == x:
                return True
    return ("\ufffd" in y and "\ufffd" not in x) or (not x.isascii() and x.encode("ascii", "replace").decode() == y)


def _reordered(x: str, y: str) -> bool:
    left, right = (re.findall(r"\w+", side) for side in near_differences(x, y, 1000))
    return len(left) > 2 and left != right and sorted(left) == sorted(right)


_TEXT: tuple[tuple[Cause, Callable[[str, str], object]], ...] = (
    (Cause("became empty", True), lambda x, y: y in ("", ids.NIL)),
    (Cause("no longer empty"), lambda x, y: not x),
    (
        Cause("same number, spelled differently", True),
        lambda x, y: _NUMBER(x) and _NUMBER(y) and Decimal(x) == Decimal(y),
    ),
    (Cause("text garbled by an encoding", True), _garbled),
    (
        Cause("Unicode normalised differently", True),
        lambda x, y: len({unicodedata.normalize("NFC", one) for one in (x, y)}) == 1,
    ),
    (Cause("letter case changed", True), lambda x, y: x.lower() == y.lower()),
    (Cause("whitespace changed", True), lambda x, y: x.split() == y.split()),
    (Cause("same words in another order"), _reordered),
    (Cause("text cut short"), lambda x, y: len(y) >= 10 and x.startswith(y)),
)


def _text(x: str, y: str, kind: str) -> Cause:
    if found := next((cause for cause, fits in _TEXT if fits(x, y)), None):
        return found
    if kind != "format_changed" or times.measured(x):
        return Cause()
    sorts = ids.sort_of(x), ids.sort_of(y)
    return Cause(f"{sorts[0]} → {sorts[1]}", True) if all(sorts) else Cause("another sort of id")
