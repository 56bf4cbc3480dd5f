"""Generated ids and tokens, by their look alone."""

import base64
import re
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from operator import ne
from typing import Any

from flagdiff.bodies import json_text
from flagdiff.shapes.randomness import alphabet, odds

UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
JWT = r"eyJ[\w-]{4,}\.[\w-]{4,}\.[\w-]*"
NIL = "00000000-0000-0000-0000-000000000000"

is_uuid = re.compile(UUID).fullmatch
_UUIDS = re.compile(UUID).findall

_SORTS = re.compile(
    rf"(?P<UUID>{UUID})|(?P<upper_case_UUID>{UUID.replace('a-f', 'A-F')})|(?P<JWT>{JWT})"
    r"|(?=\d*[a-f])(?P<hex>[0-9a-f]{16,})|(?=\d*[A-F])(?P<upper_case_hex>[0-9A-F]{16,})"
    r"|(?=\d*[A-Z])(?P<ULID>[0-7][0-9A-HJKMNP-TV-Z]{25})",
    re.ASCII,
)
_HEX_AS_ZERO = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_MARKERS = {"0000", "ffff"}  # how the nil UUID starts, and fixtures that are numbered like it
_MARKERS_AS_NUMBERS = {int.from_bytes(marker.encode()) for marker in _MARKERS}
_LONG_MARKERS = ("0" * 8, "f" * 8)
_TWO_NILS = NIL.encode() * 2
_AT_ONCE = 4096
_BY_CHANCE = 1000  # in so many rows, one may start like a marker or like its counterpart
_OPAQUE = re.compile(r"[\w+/=~.$-]+", re.ASCII)
_PREFIX = re.compile(r"(?:(?:[a-z]{2,12}|[A-Z]{2,12})[_-])+|\$\w{1,2}\$\d+\$")  # cus_, or a password hash's $2b$12$
_PIECES = re.compile(r"[^\W_]+")
PARTS = re.compile(rf"{UUID}(?![^\W_])|[^\W_]+")
_A_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}").fullmatch
_LIKE_A_WORD = re.compile(r"[A-Za-z_.-]+\d*")
_LIKE_A_HANDLE = re.compile(r"[a-z]{4,}\d{1,4}")  # initials make a name look random: jsmith42
_LABEL = re.compile(r"[a-z]{5,}|[A-Z]{5,}")  # of two pieces together
_IS_A_DATE = re.compile(r"\d{4}-\d\d-\d\d").match
_COINED = re.compile(r"(?:[A-Za-z]++[-_]){2,}\d+").fullmatch
_COMPOSITE = re.compile(rf"\.[a-z][a-z0-9]{{1,3}}$|(?i:{UUID})")
_A_FILE = re.compile(r"[\w-]+\.[a-z]{3,4}").fullmatch
is_missing = re.compile(r"\b(undefined|null|NaN|None|object Object)\b").search  # what a missing value is printed as
_NO_ID = re.compile(r"0|-\d+|").fullmatch
_HEX_GROUPS = re.compile(r"(?=.{23})(?=.*[a-f])[0-9a-f]{2,12}([:-][0-9a-f]{2,12}){3,}", re.IGNORECASE).fullmatch
_GROUPS = re.compile(r"([^\W_]{4})([ -])[^\W_]{4}(?:\2[^\W_]{4})+", re.ASCII).fullmatch
_BASE64 = re.compile(r"[\w+/-]{24,}(\r?\n[\w+/]+)*=*", re.ASCII).fullmatch
_WORD = re.compile(rf"{JWT}|(?i:{UUID})|[\w-]{{8,}}", re.ASCII)

# Thresholds on `odds`, set so that real words and names almost never pass. test_shapes.py bounds both errors.
_ALONE = 7.0
_AS_A_PAIR = 6.0
_WITH_EVIDENCE = -5.0


@lru_cache(maxsize=1 << 8)
def sort_of(text: str) -> str | None:
    """The name of a well-known sort of id, which no word or code is mistaken for."""
    found = _SORTS.fullmatch(text)
    if not found or len(set(text)) < 4:  # the nil UUID and its like are markers
        return None
    name = str(found.lastgroup).replace("_case_", "-case ")
    return f"{len(text)}-digit {name}" if name.endswith("hex") else name


def are_uuids(x: object, y: object) -> bool:
    """Two UUIDs that were drawn apart: the commonest difference by far, so this is quick."""
    if not (type(x) is str and type(y) is str and len(x) == 36 and x[:3] != y[:3] and (both := x + y).isascii()):
        return False
    return (
        both.encode().translate(_HEX_AS_ZERO) == _TWO_NILS and x[:8] not in _LONG_MARKERS and y[:8] not in _LONG_MARKERS
    )


def are_all_uuids(values: Iterable[Any]) -> bool:
    """Checked in bulk."""
    rest = iter(values)
    while some := list(islice(rest, _AT_ONCE)):
        try:
            text = " ".join(some)
        except TypeError:
            return False
        if text.encode(errors="replace").translate(_HEX_AS_ZERO) + b" " != f"{NIL} ".encode() * len(some):
            return False
    return True


def holds_a_uuid(data: bytes) -> bool:
    return NIL.encode() in data.translate(_HEX_AS_ZERO)


def are_new_uuids(xs: Sequence[Any], ys: Sequence[Any]) -> bool:
    """Whether all are UUIDs, none twice, and each far from its counterpart."""
    if not are_all_uuids(both := (*xs, *ys)):
        return False
    starts = set(array("I", "".join(both[:_AT_ONCE]).encode())[:: len(NIL) // 4])  # four characters as one number
    if len(starts) == len(both) and starts.isdisjoint(_MARKERS_AS_NUMBERS):
        return True
    odd = [(x, y) for x, y in zip(xs, ys, strict=True) if x[:4] == y[:4] or x[:4] in _MARKERS or y[:4] in _MARKERS]
    by_chance = len(odd) <= len(xs) // _BY_CHANCE and all(same_generator(x, y, evidence=False) for x, y in odd)
    return by_chance and len(set(both)) == len(both)


def prefix_of(text: str) -> str:
    found = _PREFIX.match(text)
    return found[0] if found else ""


@lru_cache(maxsize=1 << 14)
def looks_generated(text: str) -> bool:
    """One value, judged alone: an id, or a name with a generated part."""
    if len(text) < 8:
        return False
    if sort_of(text) or any(sort_of(uuid) for uuid in _UUIDS(text)):
        return True
    if not _OPAQUE.fullmatch(text):
        return False
    return any(len(piece) >= 8 and odds(piece) >= _ALONE for piece in (text, *_PIECES.findall(text)))


def blur(text: str) -> str:
    """The text with a star in place of each word that looks generated."""
    return _WORD.sub(lambda word: "*" if looks_generated(word[0]) else word[0], text)


def same_generator(x: str, y: str, *, evidence: bool) -> bool:
    """Whether two unequal strings are, each as a whole, independent draws of one generator.

    With `evidence` from elsewhere that the field is generated, shorter and less random strings pass.
    """
    sort_x, sort_y = sort_of(x), sort_of(y)
    if sort_x and sort_y:
        return sort_x == sort_y and (sort_x == "JWT" or _distance(x, y) >= 3)
    if sort_x or sort_y:  # a short hex string is all digits now and then, and a random one can pass for a ULID
        other = y if sort_x else x
        if not (len(x) == len(y) and other.isalnum() and (other.isdigit() or "ULID" in (sort_x, sort_y))):
            return False
    if not (_OPAQUE.fullmatch(x) and _OPAQUE.fullmatch(y)):
        return False
    if (prefix := prefix_of(x)) and prefix_of(y):
        if prefix != prefix_of(y):
            return False
        x, y = x[len(prefix) :], y[len(prefix) :]
    elif len(x) != len(y) and len(x) - len(prefix) == len(y) - len(prefix_of(y)):  # one has lost its prefix
        return False
    return _of_one_build(x, y, evidence=evidence) and _random_enough(x, y, evidence=evidence)


def differing_parts(x: str, y: str) -> list[tuple[str, str]]:
    """The words in which two texts differ; none, unless they have as many words. A UUID is one word."""
    left, right = PARTS.findall(x[:500]), PARTS.findall(y[:500])
    return [(a, b) for a, b in zip(left, right, strict=True) if a != b] if len(left) == len(right) else []


def inner_uuids(x: Any, y: Any) -> list[tuple[str, str]]:
    """The UUIDs in which two longer texts differ."""
    if not (type(x) is type(y) is str and len(x) > len(NIL) and x.count("-") >= 4):
        return []
    left, right = _UUIDS(x), _UUIDS(y)
    return [both for both in zip(left, right, strict=True) if are_uuids(*both)] if len(left) == len(right) else []


def inner_ids(x: str, y: str) -> list[tuple[str, str]]:
    """The UUIDs or other codes in which two texts differ. Two of unlike length may be tokens that a separator cut."""
    if x.isalnum() or are_uuids(x, y) or _IS_A_DATE(x):
        return []
    parts = inner_uuids(x, y) or differing_parts(x, y)
    return [(a, b) for a, b in parts if len(a) == len(b) >= 6 and not (a + b).isdecimal()]


def differ_only_in_uuids(x: Any, y: Any) -> list[tuple[str, str]]:
    """As `inner_uuids`, but none where anything else differs."""
    found = inner_uuids(x, y) if type(x) is str and len(x) < 500 else []
    for ours, theirs in found:
        x = x.replace(ours, theirs, 1)
    return found if x == y else []


def look_drawn(x: str, y: str) -> bool:
    """Whether two texts differ only in what one generator may have made, as a whole or in parts."""
    if are_uuids(x, y) or same_generator(x, y, evidence=False):
        return True
    parts = differing_parts(x, y)
    return bool(parts) and all(same_generator(a, b, evidence=not (a + b).isalpha()) for a, b in parts)


def are_coined(x: str, y: str, shared: int = 0) -> bool:
    """Two names that are built alike of other words and another number: brawny-crab-732. `shared` parts may agree."""
    is_alike = _COINED(x) and _COINED(y) and _PIECES.sub("", x) == _PIECES.sub("", y)
    return bool(is_alike) and len(_PIECES.findall(x)) - len(differing_parts(x, y)) <= shared


def may_be_drawn(x: str, y: str) -> bool:
    """Whether two words could be draws of one generator, however much they read like words."""
    return len(x) == len(y) >= 4 and (x + y).isalnum() and not (x + y).isdecimal() and 2 * _distance(x, y) > len(x)


def are_codes(x: str, y: str) -> bool:
    """Two words of one length, with letters and digits, that nobody would say."""
    is_mixed = (x + y).isalnum() and not (x + y).isalpha() and not (x + y).isdecimal()
    return is_mixed and len(x) == len(y) >= 8 and _distance(x, y) >= 2


def could_answer(x: str, y: str) -> bool:
    """Whether two values may be ids of one sort, given evidence that they are ids at all."""
    if is_uuid(x) or is_uuid(y):
        return bool(is_uuid(x) and is_uuid(y))
    if any(is_missing(side) or _NO_ID(side) for side in (x, y)):
        return False
    return x.isdecimal() == y.isdecimal() or (len(x) == len(y) and (x + y).isalnum())  # all digits by chance


def are_blobs(x: str, y: str) -> bool:
    """Two long runs of base64, or one value in groups for the eye. Their separators divide nothing."""
    if is_uuid(x.lower()) or is_uuid(y.lower()) or sort_of(x) or sort_of(y):
        return False
    if _HEX_GROUPS(x) and _HEX_GROUPS(y):
        return abs(len(x) - len(y)) <= 3 and _distance(x, y) >= len(x) // 3
    if (left := _GROUPS(x)) and (right := _GROUPS(y)) and left[2] == right[2] and len(x) == len(y):
        is_all_new = len(differing_parts(x, y)) > x.count(left[2])
        return is_all_new and same_generator(x.replace(left[2], ""), y.replace(left[2], ""), evidence=False)
    if not (_BASE64(x) and _BASE64(y)) or abs(len(x) - len(y)) > len(x) // 5 or _distance(x, y) < 16:
        return False
    letters = re.findall("[A-Za-z]", x + y)
    mixed = len(letters) / 4 < sum(map(str.isupper, letters)) < len(letters) * 3 / 4
    words = [set(filter(_A_WORD, _PIECES.findall(side))) for side in (x, y)]
    return mixed and odds(x) + odds(y) >= _AS_A_PAIR and prefix_of(x) == prefix_of(y) and not words[0] & words[1]


def _of_one_build(x: str, y: str, *, evidence: bool) -> bool:
    short = min(len(x), len(y))
    if short < (4 if evidence else 8) or abs(len(x) - len(y)) > (short // 5 if short >= (8 if evidence else 10) else 0):
        return False
    if short >= 20 and alphabet(x) != alphabet(y) and x.isalnum() and y.isalnum():
        return False
    sortable = evidence and short >= 16 and min(odds(x), odds(y)) >= _ALONE  # a time, a machine and a counter
    return not _has_parts_that_are_data(x, y) and _distance(x, y) >= (4 if sortable else min(8, short * 0.5))


def _has_parts_that_are_data(x: str, y: str) -> bool:
    """A separator can be part of a token's alphabet. Or it joins an id to a word, an extension or a path."""
    if x.isalnum() and y.isalnum():
        return False
    if (_COMPOSITE.search(x) and _COMPOSITE.search(y)) or bool(_A_FILE(x)) != bool(_A_FILE(y)):
        return True
    left, right = _PIECES.findall(x), _PIECES.findall(y)
    if any(a.lower() == b.lower() and len(a) > 2 for a, b in zip(left, right, strict=False)):
        return True
    if _PIECES.sub("", x) != _PIECES.sub("", y) or len(left) != len(right) or len(left) < 2:
        return False
    beside_an_id = max(map(len, left)) >= 8
    return any(
        a == b
        or (sort_of(a) and sort_of(b))
        or (_LABEL.fullmatch(a + b) and ((beside_an_id and len(a) < 8) or odds(a) + odds(b) < -2))
        for a, b in zip(left, right, strict=True)
    )


def _random_enough(x: str, y: str, *, evidence: bool) -> bool:
    if not any(char.isalpha() for char in x + y) or (x.istitle() and y.istitle() and (x + y).isalpha()):
        return False  # numbers need evidence of their own, and a name in any language is a name
    if len(x) < 6 and (x + y).isalpha() and alphabet(x + y) != 16:
        return False
    both = odds(x) + odds(y)
    if not evidence:
        handles = _LIKE_A_HANDLE.fullmatch(x) and _LIKE_A_HANDLE.fullmatch(y)
        return both >= (3 if handles else 1) * _AS_A_PAIR and min(odds(x), odds(y)) >= _WITH_EVIDENCE
    like_words = _LIKE_A_WORD.fullmatch(x) and _LIKE_A_WORD.fullmatch(y) and alphabet(x + y) != 16
    return both >= (_AS_A_PAIR if like_words else _WITH_EVIDENCE)


def _distance(x: str, y: str) -> int:
    return sum(map(ne, x, y))


def jwt_claims(text: str) -> Any:
    """A JWT's claims, with its header as `#header`; None for any other text."""
    if sort_of(text) != "JWT":
        return None
    *parts, signature = text.split(".")
    try:
        header, claims = (json_text.parse(base64.urlsafe_b64decode(part + "==")) for part in parts)
    except ValueError:
        return None
    return {**claims, "#header": header, "#signed": bool(signature)} if type(claims) is dict else None


def from_base64(text: str) -> str | None:
    """The readable text inside a cursor or a global id."""
    if len(text) < 8 or not re.fullmatch(r"[\w+/-]+=*", text, re.ASCII):
        return None
    try:
        inner = base64.b64decode(text.rstrip("=") + "==", altchars=b"-_").decode("ascii")
    except ValueError:
        return None
    return inner if inner.isprintable() else None
