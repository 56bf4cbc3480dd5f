"""Names a difference in a migration's terms. A cause holds no recorded text.

The causes of `format_changed` and `type_change` are hashed into finding ids, so rewording one needs a migration.
"""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from flagdiff.comparison.noise.clock import SLACK
from flagdiff.comparison.noise.numbers import exactly
from flagdiff.comparison.pair import Difference, Pair
from flagdiff.model.exchange import NO_RESPONSE
from flagdiff.model.fields import words
from flagdiff.model.kinds import KINDS, NOT_RETURNED
from flagdiff.model.values import ABSENT, type_name
from flagdiff.shapes import ids, times

RENAMED = "key renamed"

_FACTORS = (10, 60, 100, 1000, 1024, 3600, 10**4, 10**6, 10**9)  # between units


def of(differences: list[Difference]) -> str:
    """The cause that all of a finding's differences share, or else the plain words for its kind."""
    causes = {_one(difference) for difference in differences[:200]}
    return (causes.pop() if len(causes) == 1 else None) or KINDS[differences[0].kind].phrase


def renames(differences: list[Difference]) -> dict[object, str]:
    """Fields that went or came, where one object lost a key and gained another for the same thing -> "old → new"."""
    added: dict[object, list[Difference]] = {}
    for one in differences:
        if one.kind == "field_added":
            added.setdefault((one.pair, one.at[0]), []).append(one)
    found: dict[object, str] = {}
    for gone in differences:
        if gone.kind == "field_removed" and gone.field not in found:
            for new in added.get((gone.pair, gone.at[0]), ())[:200]:
                respelled = "".join(words(gone.field.key)) == "".join(words(new.field.key))
                telling = gone.before not in (None, True, False, "", [], {})
                if new.field not in found and (respelled or (telling and gone.before == new.after)):
                    found[gone.field] = found[new.field] = f"{gone.field.key} → {new.field.key}"
                    break
    return found


def _one(difference: Difference) -> str | None:
    kind, field, x, y = difference.kind, difference.field, difference.before, difference.after
    if difference.cause:
        return difference.cause
    if difference.expected is not None:
        how = _one(difference._replace(before=difference.expected, expected=None))
        return f"{NOT_RETURNED}: {how}" if how and kind != "format_changed" else how or NOT_RETURNED
    if difference.score is not None:
        return "reworded" if difference.notice else "meaning or numbers changed"
    if kind == "status_changed":
        return " → ".join("no response" if side == NO_RESPONSE else str(side) for side in (x, y))
    if kind == "null_flip":
        return "became null" if y is None else "no longer null"
    if kind == "type_change":
        if type_name(y) == "number" and type(x) is str and times.readings(x) and times.of_value(y):
            return "timestamp → epoch number"
        return f"{type_name(x)} → {type_name(y)}"
    if kind == "value_changed" and ABSENT in (x, y):
        return "lines removed" if y is ABSENT else "lines added"
    if kind.startswith(("field_", "item_", "order_", "reference_", "header_")):
        return None
    if type_name(x) == "number":
        return _time(x, y, difference.pair) or ("another id" if field.name.id else _number(x, y, kind))
    return (_time(x, y, difference.pair) or _text(x, y, kind)) if type(x) is str else None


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
    between_runs = pair.after.exchange.started - pair.before.exchange.started
    return _shift(b.instant - a.instant, 1) or _shift(b.instant - a.instant - between_runs, SLACK)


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
    left, right = (re.findall(r"\w+", side) for side in (x, y))
    return len(left) > 2 and left != right and sorted(left) == sorted(right)


_TEXT: tuple[tuple[str, Callable[[str, str], bool]], ...] = (
    ("became empty", lambda x, y: y in ("", ids.NIL)),
    ("no longer empty", lambda x, y: not x),
    ("text garbled by an encoding", _garbled),
    ("Unicode normalised differently", lambda x, y: unicodedata.normalize("NFC", x) == unicodedata.normalize("NFC", y)),
    ("letter case changed", lambda x, y: x.lower() == y.lower()),
    ("whitespace changed", lambda x, y: x.split() == y.split()),
    ("same words in another order", _reordered),
    ("text cut short", lambda x, y: len(y) >= 10 and x.startswith(y)),
)


def _text(x: str, y: str, kind: str) -> str | None:
    if found := next((cause for cause, fits in _TEXT if fits(x, y)), None):
        return found
    if kind == "format_changed":
        sorts = ids.sort_of(x), ids.sort_of(y)
        return f"{sorts[0]} → {sorts[1]}" if all(sorts) else None if times.measured(x) else "another sort of id"
    return None
