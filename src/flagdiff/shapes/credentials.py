"""Finds the values of the credentials in a call, for a mask to know or for a capture to replace."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from flagdiff.bodies import json_text
from flagdiff.model.fields import words
from flagdiff.model.values import ABSENT, Text
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import name_of
from flagdiff.shapes.secrets import LOOKS, Mask

_NAME = re.compile(r"""(?<![\w.$-])([\w.-]{2,60})(?:\\?"\s(?:value|content)=|\\?["']?\s?[:=]\s?|>)""")
_VALUE = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|(?:Bearer |Basic )?([^\s&;,<>"'(){}\[\]$][^\s&;,<>"')]*)""")
_JSON_KEY = re.compile(r'"([^"\\]{2,60})\\*"\s*:')
_SCHEME = re.compile(r"[A-Za-z][\w-]{2,30} +(?=\S)")
_LOOK = re.compile("|".join(f"(?:{look})" for look in LOOKS.values() if look != ids.JWT))
_BEARER = re.compile(r"(?:Bearer|Basic) (?![a-z]+\b)([\w+/=.~-]{8,})")
_USER_INFO = re.compile(r"[A-Za-z][\w+.-]*://([^/?#]*)@")
_COOKIE = re.compile(r'(?:^|[;,] ?)([^=;,\s]+)="?([^;"]+?)(?="|;|, [^=;,\s]+=|$)')
_SET_COOKIE = re.compile(r'^([^=;\n]*)="?([^;"\n]+)', re.MULTILINE)
_WHO = {"email", "username", "user", "login", "name", "identity", "id", "type", "provider", "method"}
_NOT_JSON_VALUES = {"null", "true", "false"}


class Credential(NamedTuple):
    name: str  # the key that it stands under, if any
    value: str
    doubtful: bool = False  # its name is also used for plain data: a cookie, or `code` in a URL


class Finder:
    def __init__(self, names: Iterable[str]) -> None:
        self._mask = Mask(names)

    def is_secret(self, name: str) -> bool:
        return self._mask.is_secret(name)

    def may_hold_any(self, text: str) -> bool:
        """A quick look at JSON, to spare most bodies a parse."""
        keys = set(_JSON_KEY.findall(text))
        if "value" in keys or any(map(self.is_secret, keys)):
            return True
        long = "\n".join(one for one in set(text.split('"')) if len(one) >= 12 and not ids.is_uuid(one))
        return any(self.in_text(long))

    def in_url(self, url: str) -> Iterator[Credential]:
        if user := _USER_INFO.match(url):
            name, has_password, password = user[1].partition(":")
            yield Credential(name if has_password else "", unquote(password or name))
        address, _, query = url.partition("?")
        yield from self.in_text(address.partition("://")[2].partition("/")[2])
        for name, value in parse_qsl(query.replace("#", "&"), max_num_fields=None):
            if self._mask.is_secret_in_url(name):
                yield from self._named(name, value, doubtful=not self.is_secret(name))
            else:
                yield from self.in_value(value)

    def in_header(self, name: str, value: str) -> Iterator[Credential]:
        if name in ("cookie", "set-cookie"):
            for cookie, content in (_COOKIE if name == "cookie" else _SET_COOKIE).findall(value):
                if not times.of_value(content):
                    yield Credential(cookie, unquote(content), doubtful=not self.is_secret(cookie))
        elif self.is_secret(name) and not name.startswith("access-control"):
            scheme = _SCHEME.match(value) if "authorization" in name or value.startswith("Bearer ") else None
            token = value[scheme.end() :] if scheme else value
            yield Credential("", token)
            if scheme and scheme[0].lower().startswith("basic"):
                with suppress(ValueError):
                    user, _, password = base64.b64decode(token).decode().partition(":")
                    yield Credential("", password or user)
        elif name in ("location", "referer", ":path"):
            yield from self.in_url(value)
        else:
            yield from self.in_text(value)

    def in_value(self, value: Any, name: str = "", *, secret: bool = False) -> Iterator[Credential]:
        """In a decoded body. All that is below a secret key is secret, except what says whose it is."""
        if type(value) is dict:
            for key, inner in value.items():
                named = value.get("name", value.get("key")) if key == "value" else None  # {"name": "pin", "value": 1}
                own = self._mask.is_secret(named if type(named) is str else key, scalar=type(inner) is not dict)
                yield from self.in_value(inner, key, secret=own or (secret and _WHO.isdisjoint(words(key)[-1:])))
        elif type(value) is list:
            for inner in value:
                yield from self.in_value(inner, name, secret=secret)
        elif type(value) is Text:
            yield from self.in_text("".join(value.lines))
        elif type(value) is str and secret and "://" not in value:
            yield from self._named(name, value.removeprefix("Bearer "))
        elif type(value) is int and secret and value >= 100:
            yield from self._named(name, str(value))
        elif type(value) is str and len(value) > 5:
            inner = json_text.container(value)
            yield from self.in_text(value) if inner is ABSENT else self.in_value(inner)

    def in_text(self, text: str) -> Iterator[Credential]:
        for look in _LOOK.findall(text):
            yield Credential("", look.partition(":")[2] if ":" in look and "-----" not in look else look)
        yield from (Credential("", token) for token in _BEARER.findall(text))
        for name in _NAME.finditer(text):
            in_url = text[name.start() - 1 : name.start()] in ("?", "&")
            is_secret = self.is_secret(name[1])
            if (is_secret or (in_url and self._mask.is_secret_in_url(name[1]))) and (
                found := _VALUE.match(text, name.end())
            ):
                value = found[1] or found[2] or found[3] or ""
                if found[3] not in _NOT_JSON_VALUES:
                    yield from self._named(name[1], unquote(value) if in_url else value, doubtful=not is_secret)

    @staticmethod
    def _named(name: str, value: str, *, doubtful: bool = False) -> Iterator[Credential]:
        """`passwordChangedAt` and `secretId` have secret names, and the comparison needs their values."""
        meaning = name_of(name)
        if not ((meaning.moment and times.of_value(value)) or (meaning.id and value.isdecimal() and len(value) < 9)):
            yield Credential(name, value, doubtful)
