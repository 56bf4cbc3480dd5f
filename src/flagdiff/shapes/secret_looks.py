"""What can be told of a value from its look alone: a vendor's key, a card number, a token, or words for people."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from flagdiff.shapes import ids
from flagdiff.shapes.randomness import odds

A_CARD = "a card number"

_IN_A_PASSWORD = "[a-z]", "[A-Z]", "[0-9]", "[!#$%&?*@^]"
_NO_PASSWORD = re.compile(r'[\s{(,"<]|@.*\.|^/|://|\w=[^=]').search


class Span(NamedTuple):
    """Where a text holds a credential."""

    start: int
    end: int
    name: str = ""  # the key that it stands under, if any
    look: str = ""  # what it looks like, if that is how it was found
    doubtful: bool = False  # its name is also used for plain data, as `code` is in a URL


# Checked against gitleaks' rules. Only the start is fixed here, since vendors lengthen their keys.
_PREFIXES = (
    r"[sr]k_(?:live|test|prod)_|sk-|whsec_|gh[pousr]_|github_pat_|gl(?:pat|ptt|rt|dt|ft|cbt|oas|soat|agent)-|gl(?:c|sa)_"
    r"|xox[abeoprs][-.]|xapp-|AIza|GOCSPX-|ya29\.|SG\.|hv[sbr]\.|npm_|pypi-|rubygems_|hf_|shp(?:at|ca|pa|ss)_|do[opr]_v1_"
    r"|sq0(?:atp|csp)-|lin_api_|ntn_|sntry[su]_|pscale_(?:tkn|pw|oauth)_|pplx-|PMAK-|HRKU-|ATATT3|AKCp|dapi(?=[0-9a-f]{32})"
    r"|dp\.pt\.|dt0c01\.|xkeysib-|pul-|pnu_|fo1_|ops_(?=eyJ)|AGE-SECRET-KEY-|(?:shippo|duffel)_(?:live|test)_"
)
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[^-]|-(?!----))*+(?:-----END [A-Z ]*-----)?"
_LONG_WORD = "x" * 19  # looked for in the text with an x for each character of a word
_AS_X = bytes(ord("x" if re.fullmatch(rb"[\w.-]", bytes([byte])) else " ") for byte in range(256))
# What each is, a text that it cannot lack, and its pattern. Where that has a group, only the group is secret.
_LOOKS = [
    (what, needle, re.compile(pattern, re.ASCII))
    for what, needle, pattern in (
        ("a private key", "PRIVATE KEY", _PRIVATE_KEY),
        ("a JWT", "eyJ", r"eyJ[\w-]{4,3000}+\.[\w-]{4,}+\.[\w-]*"),
        ("an AWS key id", "IA", r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
        ("an API key", _LONG_WORD, rf"\b(?=[\w.-]{{19}})(?:{_PREFIXES})[\w-]{{16,}}(?:\.[\w-]{{8,}})*"),
        ("an API key", ":AA", r"(?<=\d{6}:)AA[\w-]{20,}"),
        ("a password hash", "$", r"\$(?:2[aby]|argon2\w*|scrypt|[56y]|apr1|pbkdf2[\w-]*)\$[\w$./+=,]{20,}"),
        ("a password hash", "pbkdf2", r"\bpbkdf2[_:][\w:]{1,30}\$[\w$/+=]{20,}"),
        (
            "a password in a URL",
            "@",
            r"://[^\s/:@\"']{0,200}:(?!\d+[/?#])([^\s\"'<>]{1,100}?)@(?![^\s/?#\"'<>,;]{0,100}@)",
        ),
        ("a password in a URL", "@tcp(", r":([^\s:\"']{1,200})@tcp\("),
        ("", "Bearer ", r"Bearer (?![A-Z]?[a-z]+\b)([\w+/=.~-]{8,})"),
        ("", "Basic ", r"Basic (?![A-Z]?[a-z]+\b)([\w+/=.~-]{8,})"),
    )
]

_DIGITS = re.compile(r"[2-6](?<![\w.-].)\d{3}(?:\d{9,15}|([ -])\d{4,6}\1\d{4,5}(?:\1\d{3,4})?)(?![\w-]|\.\d)", re.ASCII)
_ISSUED = re.compile(r"(?:4\d|5[0-8]|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[0689]\d{12}|62\d{15,17}")
_WORD = re.compile(r"[\w+~-]{8,}=*", re.ASCII)
_BASE64 = re.compile(r"(?!/)[A-Za-z0-9+/]{24,}=*")
_OPAQUE = re.compile(r"(?!/)[\w+/=~.$:|-]{16,}", re.ASCII)
_FILE = re.compile(r"\.[a-z][a-z0-9]{1,3}$")
_PIECE = re.compile(r"[A-Za-z0-9]+")
_PLAIN_PIECE = re.compile(r"[0-9]+|[a-z]{1,5}")
_COMPLAINT = re.compile(
    r"\b(?:must|should|can(?:not|'t)|(?:does|did|is|may|has|was) ?(?:not|n't)|required|invalid|incorrect|missing"
    r"|expired|too (?:short|long|weak|common|similar)|at (?:least|most)|blank|mismatch"
    r"|not (?:valid|found|allowed|match))\b",
    re.IGNORECASE,
)
_WORDS = re.compile(r"(?:[^\W\d_]|\d{1,3}\b|[ .,:;!?'’\"()/。、-])+")  # noqa: RUF001

is_address = re.compile(r"(?:https?|wss?)://[^\s\"<>]+|/(?:[a-z][a-z_-]*(?:/[^\s\"<>]*)?)?").fullmatch
is_version = re.compile(r"v\d{1,4}|v?\d{1,4}(?:\.\d{1,4}){1,3}(?:[+-][\w.+-]{1,30})?").fullmatch


def spans(text: str) -> Iterator[Span]:
    outline = text.encode("ascii", "replace").translate(_AS_X).decode()
    for what, needle, pattern in _LOOKS:
        for found in pattern.finditer(text) if needle in (outline if needle is _LONG_WORD else text) else ():
            if what != "an API key" or not _is_slug(found[0]):
                yield Span(*found.span(pattern.groups), look=what)
    yield from (Span(*found.span(), look=A_CARD) for found in _DIGITS.finditer(text) if is_card(found[0]))


def _is_slug(key: str) -> bool:
    """sk-learn-for-beginners starts as a key does."""
    return max(map(len, _PIECE.findall(key))) < 16 and not ids.looks_generated(key)


def is_card(text: str) -> bool:
    """By its issuer's range, its length and Luhn's check."""
    if not _ISSUED.fullmatch(digits := text.replace(" ", "").replace("-", "")):
        return False
    numbers = list(map(int, reversed(digits)))
    return (sum(numbers[::2]) + sum(sum(divmod(number * 2, 10)) for number in numbers[1::2])) % 10 == 0


def generated(text: str) -> Iterator[Span]:
    """The words that no person made up. Base64 is one word, slashes and all."""
    if _BASE64.fullmatch(text) and not text.islower() and is_token(text):
        yield Span(0, len(text))
    else:
        yield from (
            Span(*word.span()) for word in _WORD.finditer(text) if ids.looks_generated(word[0]) or is_token(word[0])
        )


@lru_cache(maxsize=1 << 12)
def is_token(text: str) -> bool:
    """Generated as a whole, and too long to guess: neither a file's name nor a slug with a random end."""
    if not _OPAQUE.fullmatch(text) or _FILE.search(text):
        return False
    if ids.sort_of(text):
        return True
    pieces = [piece for piece in _PIECE.findall(text[:200]) if not _PLAIN_PIECE.fullmatch(piece) and odds(piece) > 0]
    return sum(map(len, pieces)) >= min(15, 0.75 * len(text)) and sum(map(odds, pieces)) >= 7


def is_like_a_password(text: str) -> bool:
    """One word with both letter cases, a digit and a sign, that is no address and no expression."""
    return 6 <= len(text) <= 64 and all(re.search(sort, text) for sort in _IN_A_PASSWORD) and not _NO_PASSWORD(text)


def is_complaint(text: str) -> bool:
    """What a server says of a wrong password, which stands under the password's own key."""
    return _COMPLAINT.search(text) is not None and (text.isalpha() or (" " in text and not any(generated(text))))


def is_prose(text: str) -> bool:
    """Several words, in any language."""
    return _WORDS.fullmatch(text) is not None and (" " in text or not any(char.isascii() for char in text))
