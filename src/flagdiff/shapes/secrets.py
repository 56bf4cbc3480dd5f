"""Which names and looks are those of credentials, and the mask that every output goes through."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from flagdiff.model.fields import words
from flagdiff.shapes.ids import JWT

MASKED = "<masked>"

_SECRET_NAME = re.compile(
    r"\b(pass(word|wd|phrase|code)s?|pwd|secrets?|credentials?|authorization|cookies?|apikey|csrf\w*|xsrf)\b"
    r"|\b(api|access|private|secret|signing|auth|session|license|subscription|encryption|master|token) keys?\b"
    r"|\b(\w*token|jwt|bearer|signature|sig|otp|totp|pin|cvv|cvc|ssn|pass|j?sessionid|phpsessid|sid)$"
    r"|\b(card number|code verifier|(auth|recovery|backup|verification|reset) codes?)$"
)
_SECRET_UNLESS_AN_OBJECT = {"auth", "session", "tokens", "x auth", "x session id"}
_SECRET_IN_URLS = {"key", "code"}

LOOKS = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
    "a JWT": JWT,
    "an AWS key id": r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "an API key": r"\b(?:[sr]k_(?:live|test)_|sk-|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza)[\w-]{16,}",
    "a password hash": r"\$(?:2[aby]|argon2\w*|scrypt)\$[\w$./+=,]{20,}|\bpbkdf2_\w+\$[\w$/+=]{20,}",
    "a password in a URL": r"(?<=://)[^\s/:@\"']{0,200}:[^\s/@\"']{1,200}(?=@)",
}
_LOOK = re.compile("|".join([*LOOKS.values(), r"(?:(?<=Bearer )|(?<=Basic ))(?![a-z]+\b)[\w+/=.~-]{8,}"]))
CARD = re.compile(r"(?<![\w.-])(?:4\d|5[1-5]|3[47]|6[05])\d\d(?:[ -]?\d{4}){2}[ -]?\d{3,4}(?![\w-]|\.\d)")
_BLANKED = re.compile(r"[*•]{3,}.{0,4}|redacted|[\[<](redacted|filtered|hidden|masked)[\]>]", re.IGNORECASE)

# A name and its value inside text: a=b, "a": "b", a: b, <a>b</a>, and name="a" value="b".
_NAME = re.compile(r"""(?<![\w.-])([\w.-]{2,60})(?:\\?"\s(?:value|content)=|\\?["']?\s?[:=]\s?|>)""")
_VALUE = re.compile(r"""(\\?["'])(.*?)(?:(?<!\\)\1|$)|((?:Bearer |Basic )?[^\s&;,<>"']+)""")


def is_card(digits: str) -> bool:
    """Luhn's check."""
    numbers = [int(char) for char in reversed(digits) if char.isdigit()]
    return (sum(numbers[::2]) + sum(sum(divmod(number * 2, 10)) for number in numbers[1::2])) % 10 == 0


def revealed(blank: object, value: object) -> str:
    """The text that one side shows where the other has blanked it out; else an empty one."""
    if isinstance(blank, str) and isinstance(value, str) and _BLANKED.fullmatch(blank):
        return "" if _BLANKED.fullmatch(value) else value
    return ""


@lru_cache(maxsize=1 << 12)
def _spaced(name: str) -> str:
    return " ".join(words(name)) or name


@lru_cache(maxsize=1 << 12)
def _is_secret(name: str, scalar: bool) -> bool:
    spaced = _spaced(name)
    return (scalar and spaced in _SECRET_UNLESS_AN_OBJECT) or _SECRET_NAME.search(spaced) is not None


@lru_cache(maxsize=1 << 12)
def _spellings(secret: str) -> set[str]:
    return {spell(secret.encode(errors="replace")) for spell in (bytes.decode, quote, quote_plus)}


def _worth_masking(secret: str) -> bool:
    """Blanking the word "password" wherever it stands would give that password away."""
    return len(secret) >= 6 and secret not in ("password", "secret")


class Mask:
    """`names` are the user's own; `known` are credentials that the test sent, masked wherever they turn up."""

    def __init__(self, names: Iterable[str] = (), known: Iterable[str] = ()) -> None:
        self._names = {_spaced(name.rpartition(".")[2]) for name in names}
        spellings = {spelling for secret in known if _worth_masking(secret) for spelling in _spellings(secret)}
        self._known = sorted(spellings, key=lambda secret: (-len(secret), secret))

    def is_secret(self, name: str, *, scalar: bool = True) -> bool:
        return _is_secret(name, scalar) or _spaced(name) in self._names

    def is_secret_in_url(self, name: str) -> bool:
        return name in _SECRET_IN_URLS or self.is_secret(name)

    def value(self, value: Any, *, secret: bool = False) -> Any:
        """A JSON value that is safe to show. Everything below a secret key is secret."""
        if type(value) is dict:
            return {
                self.text(key): self.value(inner, secret=secret or self._hides(value, key))
                for key, inner in value.items()
            }
        if type(value) is list:
            return [self.value(inner, secret=secret) for inner in value]
        if value is None or value == "" or type(value) is bool:
            return value
        if secret or (type(value) is int and str(value) in self._known):
            return MASKED
        return self.text(value) if type(value) is str else value

    def _hides(self, holder: dict[str, Any], key: str) -> bool:
        named = holder.get("name", holder.get("key")) if key == "value" else None  # {"name": "Cookie", "value": ...}
        return self.is_secret(named if isinstance(named, str) else key, scalar=type(holder[key]) is not dict)

    def text(self, text: str) -> str:
        if len(text) < 6 and text.isascii() and "=" not in text and ":" not in text:
            return text
        text = text.encode(errors="backslashreplace").decode()
        for secret in self._known:
            text = text.replace(secret, MASKED)
        text = CARD.sub(lambda card: MASKED if is_card(card[0]) else card[0], _LOOK.sub(MASKED, text))
        kept, at = [], 0
        for name in _NAME.finditer(text):
            in_url = name[1] in _SECRET_IN_URLS and text[name.start() - 1 : name.start()] in ("?", "&")
            if name.start() < at or not (in_url or self.is_secret(name[1])):
                continue
            if (value := _VALUE.match(text, name.end())) and value[group := 2 if value[1] else 3]:
                kept += [text[at : value.start(group)], MASKED]
                at = value.end(group)
        return "".join([*kept, text[at:]])
