"""Tells random strings from words, names and codes that people made up."""

import math
import re
from functools import lru_cache
from itertools import pairwise

# Bits that it costs to spell a letter after another (one row for each earlier letter, a to z) and at the start of a
# word, as hex digits. Counted over distinct English words and identifiers, and smoothed with 6 % of letter frequency.
_AFTER = (
    "754567575a635385a343667867",
    "3577399837a38738c357499c6b",
    "39683a934d44883994644aac6a",
    "4775276728a57647b447577b6a",
    "475356686a8453668224767679",
    "388833892ba38738b4553aac6c",
    "388828443ba47548c3474a8c6a",
    "378828983b966638b5554a7c5b",
    "464546597a845246953485a8a5",
    "2a8939994d989828d7782aac9c",
    "468727862a747557c6376a6c5c",
    "377627783c737737c755579b3b",
    "247828993da75633b7574a9c7c",
    "48443627496785589733678a79",
    "565566585a644245a344455778",
    "388838843b948734c3454a9c6c",
    "799879996ab79789d7780bacac",
    "365527683a665536a534578b5b",
    "484838843a6556447732496c6b",
    "386828842ba57748d4455a7b58",
    "555546595a834365b33498a898",
    "3a8819992ca88848c77868ab7c",
    "267637843c757437b4478a8a7a",
    "484737853da68853a773568669",
    "4545366739844444b535686897",
    "38881a972d958748b777688c64",
)
_FIRST = "46553655497454459444577868"

# Bits that it costs a person to go from one class of character to another: lower, upper, digit, separator.
_SWITCH = {
    "l": {"l": 0.3, "u": 4.5, "d": 4.5, "s": 3.5},
    "u": {"l": 1.0, "u": 1.0, "d": 4.0, "s": 3.5},
    "d": {"l": 4.0, "u": 4.0, "d": 0.4, "s": 3.0},
    "s": {"l": 1.2, "u": 2.0, "d": 2.0, "s": 5.0},
}
_AFTER_CAPITALS = {"l": 5.0, "u": 0.3, "d": 4.0, "s": 3.5}
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")
_ENOUGH = 64


def _class(char: str) -> str:
    return "l" if "a" <= char <= "z" else "u" if "A" <= char <= "Z" else "d" if "0" <= char <= "9" else "s"


def alphabet(text: str) -> int:
    """The size of the smallest usual alphabet that a generator of this text could have."""
    if _HEX.fullmatch(text):
        return 16
    return 36 if text.isalnum() and (text == text.lower() or text == text.upper()) else 64


@lru_cache(maxsize=1 << 14)
def odds(text: str) -> float:
    """Bits in favour of a random generator over a person having written the text. Words are well below zero."""
    text = text[-_ENOUGH:]
    spelled, capitals = 0.0, 0
    for last, char in pairwise("-" + text):
        was, now = _class(last), _class(char)
        capitals = capitals + 1 if was == "u" else 0
        spelled += (_AFTER_CAPITALS if capitals > 1 else _SWITCH[was])[now]
        if now in "lu":
            within_word = was == "u" or was == now
            costs = _AFTER[ord(last.lower()) - 97] if within_word else _FIRST
            spelled += int(costs[ord(char.lower()) - 97], 16)
        else:
            spelled += math.log2(10) if now == "d" else 1
    return spelled - len(text) * math.log2(alphabet(text))
