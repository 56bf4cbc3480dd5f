"""What a value's key, and the keys above it, say about whether it is a credential."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from flagdiff.model.fields import words
from flagdiff.shapes.names import name_of

VALUE_KEYS = {"value", "Value", "@value", "@content", "#text"}

_SECRET = re.compile(
    r"\b(pass(word|wd|phrase|code)s?|pwd|secrets?|credentials?|authorization|cookies?|apikey|csrf\w*|xsrf)\b"
    r"|\b(api|access|private|secret|signing|auth|session|license|subscription|encryption|master|token|account) keys?\b"
    r"|\b(\w*token|jwt|bearer|signature|sig|otp|totp|pin|cvv|cvc|ssn|pass|j?sessionid|phpsessid|sid)$"
    r"|\b(card number|code verifier|(auth|recovery|backup|verification|reset|device|security|mfa|otp) codes?)$"
    r"|\b(\w+(password|passwd|secret|apikey)|(access|secret|private)key|saml ?(response|request|art)|cv[vc] 2|pw)$"
    r"|\b(mnemonic|(seed|recovery) phrase|(client|saml) assertion|(access|refresh|api|auth) tokens)$"
    r"|\b(cc|credit card) num\w*$"
)
_PASSWORD_TRANSLATED = re.compile(r"\b(kennwort|passwort|wachtwoord|mot ?de ?passe|contrase[n ]a|senha|haslo)$")
_SECRET_UNLESS_AN_OBJECT = {"auth", "session", "tokens", "x auth", "x session id"}
_HOLDS_PLAIN_DATA_TOO = re.compile(r"(token|jwt|authorization|auth|session|signature|pass|pin)$")
_DOUBTFUL = re.compile(
    r"(?<!public )(?<!idempotency )(?<!partition )(?<!cache )\bkeys?$|^(code|access|refresh)$"
    r"|\b(ticket|assertion|hmac|auth|tokens|session|session id|dsn|(web)?hook( ur[il])?)$"
)
_ERRORS = re.compile(r"\b(errors?|violations?|validations?|messages?|problems?|warnings?|failures?|invalid)$")
_IS_THE_SECRET = {"value", "values", "access", "refresh", "raw", "plain", "plaintext", "hash", "current", "new", "old"}
_DESCRIBES = re.compile(
    r"\b(type|kind|name|label|title|description|version|status|state|scopes?|roles?|method|provider|algorithm|alg|format"
    r"|email|user|username|login|identity|owner|issuer|iss|aud|host|port|region|domain|path|ur[il]|endpoint"
    r"|message|error|reason|hint|placeholder|policy|policies|required|enabled|length|count|strength"
    r"|at|on|time|date|ttl|age|in|exp|iat|expir\w+|duration|created|updated|changed|same ?site|priority)$"
)
_BRACKETS = re.compile(r"[][]+")

_HEADER_WITH_AN_ID = re.compile(
    r"(x-)?(idempotency-key|(amzn?-)?(request|correlation|trace)-?id)|trace(parent|state)|sentry-trace|(x-)?b3(-\w+)?"
    r"|if-(none-)?match|content-(type|md5|digest)|x-amz-content-sha256|amz-sdk-invocation-id|next-action|last-event-id"
    r"|x-amz-(sdk-)?checksum-[\w-]+|postman-token|sec-websocket-key"
)
_HARMLESS_HEADER = re.compile(
    r"accept(-\w+)?|(content|if|sec-fetch|sec-ch|access-control|next|hx)-[\w-]+|:(method|path|scheme|authority)"
    r"|host|origin|referer|user-agent|connection|upgrade(-insecure-requests)?|te|transfer-encoding|expect|date|dnt|rsc"
    r"|cache-control|pragma|priority|range|prefer|depth|soapaction|grpc-(timeout|(accept-)?encoding)|x-grpc-web"
    r"|x-requested-with|x-http-method(-override)?|x-amz-(target|date|acl)|sec-websocket-extensions|amz-sdk-request"
    r"|([\w-]+-)?(version|flags?|features?|variant|experiment|locale|language|timezone|currency)"
)


class Level(IntEnum):
    PLAIN = 0
    DOUBTFUL = 1  # a credential if it looks like a token: `key`, `session.id`
    BELOW = 2  # below a secret's name; a credential unless it looks like something else
    SECRET = 3  # a credential unless it is a complaint or an address
    ASKED = 4  # the user's settings name it


class Standing(NamedTuple):
    """How secret a place in a body is."""

    key: str = ""
    level: Level = Level.PLAIN  # of a string or a number here
    inner: Level = Level.PLAIN  # of what an object here holds
    in_errors: bool = False
    is_sent: bool = False  # a request holds no complaints


ROOT, SENT = Standing(), Standing(is_sent=True)


class Names:
    """The usual names of secrets, and the user's own."""

    def __init__(self, own: Iterable[str] = ()) -> None:
        self._own = frozenset(spaced(name.rpartition(".")[2]) for name in own)

    def is_secret(self, name: str, *, scalar: bool = True) -> bool:
        return _is_secret(spaced(name), scalar) or spaced(name) in self._own

    def below(self, parent: Standing, key: str) -> Standing:
        return _below(parent, key, self._own)

    def at(self, steps: Iterable[object]) -> Standing:
        standing = ROOT
        for step in steps:
            standing = _below(standing, step, self._own) if isinstance(step, str) else standing
        return standing

    def is_secret_header(self, name: str) -> bool:
        if name.startswith("access-control") or holds_an_id(name):
            return spaced(name) in self._own
        if is_harmless_header(name):
            return self.is_secret(name)
        return self.below(ROOT, name).level > Level.PLAIN or "auth" in words(name)


def is_harmless_header(name: str) -> bool:
    return holds_an_id(name) or _HARMLESS_HEADER.fullmatch(name) is not None


def holds_an_id(header: str) -> bool:
    """Its value is generated, and opens nothing."""
    return _HEADER_WITH_AN_ID.fullmatch(header) is not None


def key_in(holder: dict[str, object], key: str) -> str:
    """In {"name": "pin", "value": 1}, the value's key is "pin"."""
    if key in VALUE_KEYS:
        for label in ("name", "key", "Name", "Key", "@name", "@key", "field"):
            if type(name := holder.get(label)) is str:
                return f"{name}[{key}]"
    return key


@lru_cache(maxsize=1 << 12)
def spaced(name: str) -> str:
    return " ".join(words(name)) or name


@lru_cache(maxsize=1 << 12)
def _is_secret(name: str, scalar: bool) -> bool:
    return (scalar and name in _SECRET_UNLESS_AN_OBJECT) or _SECRET.search(name) is not None


@lru_cache(maxsize=1 << 13)
def _below(parent: Standing, key: str, own: frozenset[str]) -> Standing:
    name = spaced(key)
    if parent.level is Level.ASKED or name in own:
        return Standing(key, Level.ASKED, Level.ASKED)
    if "[" in key[1:] and 1 < len(steps := [step for step in _BRACKETS.split(key) if step]) < 10:  # user[password]
        for step in steps:
            parent = parent if step.isdecimal() else _below(parent, step, own)
        return parent
    in_errors = parent.in_errors or _ERRORS.search(name) is not None
    return Standing(key, *_levels(parent, key, name), in_errors, parent.is_sent)


def _levels(parent: Standing, key: str, name: str) -> tuple[Level, Level]:
    if (_is_secret(name, True) or _PASSWORD_TRANSLATED.search(name)) and not key.startswith("access-control"):
        if _DESCRIBES.search(name):  # password_changed_at
            return Level.DOUBTFUL, Level.DOUBTFUL
        is_data = " " in key or "/" in key  # a heading or a path, more than a name
        return Level.SECRET, Level.DOUBTFUL if is_data or _HOLDS_PLAIN_DATA_TOO.search(name) else Level.BELOW
    if parent.inner and (name in _IS_THE_SECRET or key == "#text"):
        return max(parent.level, parent.inner), parent.inner
    if parent.inner and not (name != "id" and name_of(key).id):
        level = Level(parent.inner - 1) if _DESCRIBES.search(name) else parent.inner
        level = Level.DOUBTFUL if name == "id" else level  # a session's id is its token
        return level, level
    return Level.DOUBTFUL if _DOUBTFUL.search(name) else Level.PLAIN, Level.PLAIN
