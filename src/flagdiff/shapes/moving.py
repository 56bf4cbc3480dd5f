"""A guess, from one side alone, at what would differ in another recording.

It lines up calls, items and lines, and says which rounds of a poll repeat. It excuses no difference within a pair.
"""

import re
from functools import lru_cache

from flagdiff.shapes import ids, times

_RANDOM_FRACTION = re.compile(r"0\.\d{8,}")
_LONGEST_KEPT = 200


def moves_by_itself(value: object) -> bool:
    if isinstance(value, str) and (ids.looks_generated(value) or _RANDOM_FRACTION.fullmatch(value)):
        return True
    return bool(times.of_value(value))


def blurred(text: str) -> str:
    """The text with a star in place of each time and each generated word."""
    if len(text) == len(ids.NIL) and ids.sort_of(text):
        return "*"
    return _blurred(text) if len(text) <= _LONGEST_KEPT else _blurred.__wrapped__(text)


@lru_cache(maxsize=1 << 12)
def _blurred(text: str) -> str:
    return ids.blur(times.WITHIN_TEXT.sub("*", text))
