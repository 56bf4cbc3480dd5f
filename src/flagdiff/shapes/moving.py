"""A guess, from one side alone, at what would differ in another recording.

It lines up calls, items and lines, and says which rounds of a poll repeat. It excuses no difference within a pair.
"""

import re
from functools import lru_cache

from flagdiff.model.values import shared_start
from flagdiff.shapes import ids, times

FREE_PORT = re.compile(r":(?:(?<=127\.0\.0\.1:)|(?<=localhost:))(?:3[2-9]|[4-6]\d)\d{3}\b")  # that the system chose

_RANDOM_FRACTION = re.compile(r"0\.\d{8,}")
_LONGEST_KEPT = 200
_TOKEN = rf"(?a){times.WITHIN_TEXT.pattern}|{ids.UUID}|\w+|\W"  # slow to compile, and seldom needed


def moves_by_itself(value: object) -> bool:
    if isinstance(value, str) and (ids.looks_generated(value) or _RANDOM_FRACTION.fullmatch(value)):
        return True
    return bool(times.of_value(value))


def first_change(x: str, y: str) -> tuple[int, int]:
    """Where two texts first differ in more than a time or a generated word; failing that, where they first differ."""
    for a, b in zip(re.finditer(_TOKEN, x), re.finditer(_TOKEN, y), strict=False):
        if a[0] != b[0] and not _may_be_noise(a[0], b[0]):
            shared = shared_start(a[0], b[0])
            return a.start() + shared, b.start() + shared
    return (shared := shared_start(x, y)), shared


def _may_be_noise(x: str, y: str) -> bool:
    if (left := times.of_value(x)) and (right := times.of_value(y)):
        return abs(left[0].instant - right[0].instant) < times.HOUR * 0.9
    return moves_by_itself(x) and moves_by_itself(y)


def blurred(text: str) -> str:
    """The text with a star in place of each time, generated word and free port."""
    if len(text) == len(ids.NIL) and ids.sort_of(text):
        return "*"
    return _blurred(text) if len(text) <= _LONGEST_KEPT else _blurred.__wrapped__(text)


@lru_cache(maxsize=1 << 12)
def _blurred(text: str) -> str:
    return ids.blur(times.WITHIN_TEXT.sub("*", FREE_PORT.sub(":*", text)))
