"""The one detector of credentials. Masks hide what it finds, captures replace it, and leaks are told by it."""

import base64
import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from flagdiff.bodies import json_text
from flagdiff.bodies.headers import of as applications_headers
from flagdiff.model.exchange import Exchange
from flagdiff.model.values import ABSENT, Text, Unreadable, columns_of
from flagdiff.shapes import ids, secret_text, spellings, times
from flagdiff.shapes import secret_looks as looks
from flagdiff.shapes.names import name_of
from flagdiff.shapes.secret_looks import Span
from flagdiff.shapes.secret_names import (
    ROOT,
    SENT,
    VALUE_KEYS,
    Level,
    Names,
    Standing,
    holds_an_id,
    is_harmless_header,
    key_in,
)

SCHEME = re.compile(r"(?i:Bearer|Basic|Token|Digest|Negotiate|NTLM|OAuth|DPoP|JWT|Bot|(?:Api-?)?Key|AWS[\w-]*) +(?=\S)")

_URL = re.compile(r"(?:[A-Za-z][\w+.-]*://(?:([^/?#]*)@)?[^/?#]*)?([^?#]*)\??([^#]*)#?(.*)", re.DOTALL)
_COOKIE = re.compile(r'(?:^|[;,] ?)([^=;,\s]+)="?([^;"]+?)(?="|;|, [^=;,\s]+=|$)')
_SET_COOKIE = re.compile(r'^([^=;\n]*)="?([^;"\n]+)', re.MULTILINE)
_ESCAPED = re.compile(r"%3[ADad]|&quot;|&#34;")
_CHUNK = re.compile(r"""[^\s"'<>]{12,}""")
_UUID = re.compile(ids.UUID, re.IGNORECASE)
_LONG_WORD = re.compile(r"[\w+/~-]{16}", re.ASCII)
_LEAST_CARD, _BATCH, _MOST_LOCATED, _LONGEST_TOKEN = 10**13, 200, 50, 2000

_STACK_TRACE = re.compile(
    r"Traceback \(most recent call last\)|\bat [\w$.<> ]{1,200} ?\([^()\n]{1,200}:\d+(?::\d+)?\)"
    r"|goroutine \d+ \[running\]|\.rb:\d+:in |#\d+ /\S{1,200}\.php\(\d+\)|\.cs:line \d+"
)
_NEVER_RETURNED = re.compile(
    r"pass(word|wd)(_?(hash|digest))?$|secret(_?key)?$|private_?key$|^(ssn|cvv|cvc)$", re.IGNORECASE
)


class Credential(NamedTuple):
    name: str  # the key that it stands under, if any
    value: str
    doubtful: bool = False  # its name is also used for plain data: a cookie, or `code` in a URL


class Suspect(NamedTuple):
    """A token that is sent or issued under no secret's name. It is a credential unless the responses vouch for it."""

    value: str
    in_body: bool = False


Columns = list[tuple[Standing, list[Any]]]


class Finder:
    """`names` are the user's own names of secrets."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = Names(names)

    def spans(self, value: str | int | float, standing: Standing = ROOT) -> list[Span]:
        """Where one value holds credentials; for a number, in its spelling. In no order, and they may overlap."""
        text = str(value)
        found = secret_text.under(standing, text)
        if not isinstance(value, str):
            is_card = not found and value >= _LEAST_CARD and looks.is_card(text) and not name_of(standing.key).id
            return [Span(0, len(text), standing.key, looks.A_CARD)] if is_card else found
        if found and found[0][:2] == (0, len(text)):
            return found
        found += secret_text.spans(text, self.names)
        if (inner := json_text.container(text)) is not ABSENT:
            found += _located(self.in_value(inner, standing), text, 0)
        found += self._in_base64(text)
        for chunk in _CHUNK.finditer(text) if _ESCAPED.search(text) else ():
            if _ESCAPED.search(chunk[0]):
                plain = html.unescape(unquote(unquote(chunk[0])))
                found += _located(_credentials(plain, secret_text.spans(plain, self.names)), chunk[0], chunk.start())
        return found

    def _in_base64(self, text: str) -> list[Span]:
        """The characters that encode a credential, and a few around them, so that they are distinctive."""
        if len(text) < 20 or len(text) % 4:
            return []
        try:
            (data := base64.b64decode(text, validate=True)).decode()
        except ValueError:
            return []
        found = secret_text.spans(data.decode("latin-1"), self.names)  # one character for each byte
        return [Span(max(0, one.start // 3 * 4 - 8), min(len(text), one.end // 3 * 4 + 12)) for one in found]

    def in_text(self, text: str, standing: Standing = ROOT) -> Iterator[Credential]:
        for one in _credentials(text, self.spans(text, standing)):
            yield one._replace(value=one.value.removeprefix("Bearer ")) if one.value.startswith("Bearer ") else one

    def in_value(self, value: Any, standing: Standing = ROOT) -> Iterator[Credential]:
        """In a decoded body."""
        return self.in_columns(self.columns(value, standing))

    def columns(self, value: Any, standing: Standing = ROOT) -> Columns:
        """The distinct strings and numbers of a body, by field. Each key is judged once, however many rows have it."""
        found, waiting = [], [(standing, [value])]
        while waiting:
            standing, values = waiting.pop()
            below: dict[str, list[Any]] = defaultdict(list)
            scalars = []
            while (kinds := {*map(type, values)}) == {list}:
                values = list(chain.from_iterable(values))
            if kinds <= {str, int, float}:
                scalars, values = values, []
            elif (table := columns_of(values)) and VALUE_KEYS.isdisjoint(table):
                below, values = table, []
            for one in values:  # which grows by the items of its lists
                if (kind := type(one)) is dict:
                    for key, inner in one.items():
                        below[key_in(one, key) if key in VALUE_KEYS else key].append(inner)
                elif kind is list:
                    values += one
                elif kind in (str, int, float):
                    scalars.append(one)
                elif kind in (Text, Unreadable):
                    scalars.append("".join(one.lines) if kind is Text else one.start)
            waiting += [(self.names.below(standing, key), inner) for key, inner in below.items()]
            found += [(standing, list(dict.fromkeys(scalars)))] * bool(scalars)
        return found

    def body(self, decoded: Any, data: bytes, standing: Standing = ROOT) -> Columns:
        """Markup is also read as text: a page's tree leaves out comments, scripts and the types of its inputs."""
        if type(decoded) is Unreadable and b"\0" not in data:
            decoded = data.decode(errors="replace")
        elif type(decoded) is dict and data[:200].lstrip().startswith(b"<"):
            decoded = [decoded, data.decode(errors="replace")]
        return self.columns(decoded, standing)

    def in_columns(self, columns: Columns) -> Iterator[Credential]:
        for standing, values in columns:
            for value in values if standing.level > Level.DOUBTFUL else self._notable(values, standing):
                if type(value) is str:
                    yield from self.in_text(value, standing)
                elif self.spans(value, standing):
                    yield Credential(standing.key, str(value))

    def _notable(self, values: list[Any], standing: Standing) -> Iterator[Any]:
        """Nearly all values hold nothing, which one look at many of them shows."""
        yield from (value for value in values if type(value) is int and value >= _LEAST_CARD)
        texts = [value for value in values if type(value) is str and len(value) > 5]
        if not standing.level and ids.are_all_uuids(texts):
            return
        for at in range(0, len(texts), _BATCH):
            joined = "\n".join(batch := texts[at : at + _BATCH])
            is_plain = not (standing.level or '":' in joined or _ESCAPED.search(joined))
            if len(batch) == 1 or not is_plain or any(secret_text.spans(joined, self.names)):
                yield from batch
            else:
                yield from filter(self._in_base64, batch)

    def in_url(self, url: str) -> Iterator[Credential]:
        user, _, query, fragment = _URL.findall(url)[0]
        if user:
            name, _, password = user.partition(":")
            yield Credential("", unquote(password or name))
        yield from self.in_text(url.partition("?")[0])
        for name, value in parse_qsl(f"{query}&{fragment.rpartition('?')[2]}", max_num_fields=None):
            if name in secret_text.SECRET_IN_URLS and not self.names.is_secret(name):
                yield Credential(name, value, doubtful=True)
            else:
                yield from self.in_text(value, self.names.below(SENT, name))

    def in_header(self, name: str, value: str) -> Iterator[Credential]:
        if name in ("cookie", "set-cookie"):
            for cookie, content in (_COOKIE if name == "cookie" else _SET_COOKIE).findall(value):
                if looks.is_address(content := unquote(content)):
                    yield from self.in_url(content)
                elif not times.of_value(content):
                    yield Credential(cookie, content, doubtful=not self.names.is_secret(cookie))
        elif name in ("location", "referer", ":path") and not self.names.is_secret(name):
            yield from self.in_url(value)
        elif self.names.is_secret_header(name) and not looks.is_address(value):
            scheme = SCHEME.match(value)
            token = value[scheme.end() :] if scheme else value
            yield Credential("", token, doubtful=not self.names.is_secret(name))
            if " " in token or "," in token:  # a scheme of its own, or a signature among other parameters
                yield from (Credential("", word) for word in _tokens(token))
            if scheme and scheme[0].lower().startswith("basic"):
                with suppress(ValueError):
                    user, _, password = base64.b64decode(token).decode().partition(":")
                    yield Credential("", password or user)
        else:
            yield from self.in_text(value)

    def in_request_header(self, name: str, value: str) -> Iterator[Credential]:
        """What is generated in a header that nobody knows is some vendor's key, unless its name says it is an id."""
        yield from self.in_header(name, value)
        if not (is_harmless_header(name) or name == "cookie" or name_of(name).id or self.names.is_secret_header(name)):
            yield from (Credential("", value[one.start : one.end]) for one in looks.generated(value))

    def suspects(self, url: str, headers: dict[str, str], sent: Columns) -> Iterator[Suspect]:
        """Outside a query or a header a UUID is taken for an id, as is whatever has an id's name or is a cursor."""
        for address in (url, headers.get("referer", "")):
            _, path, query, fragment = _URL.findall(address)[0]
            for segment in f"{path}/{fragment}".split("/"):
                yield from (Suspect(word) for word in _tokens(unquote(segment)) if not _UUID.search(word))
            for name, value in parse_qsl(query, keep_blank_values=True, max_num_fields=None):
                yield from map(Suspect, () if name_of(name).id and value else _tokens(value or name))
        for name, value in headers.items():
            yield from map(Suspect, _tokens(value) if name_of(name).id and not holds_an_id(name) else ())
        for standing, values in sent:
            for value in () if name_of(standing.key).id else values:
                if type(value) is str and _LONG_WORD.search(value) and not ids.is_uuid(value):
                    yield from (Suspect(word, in_body=True) for word in _tokens(value) if not _UUID.search(word))


def issued(write: Exchange, response: Columns) -> Iterator[Suspect]:
    """The tokens that a write answers with, and was not sent. As in a request, a UUID is taken for an id."""
    told = [(Standing(name), [value]) for name, value in applications_headers(write).items()]
    for standing, values in (*response, *told) if write.status < 400 else ():
        name = name_of(standing.key)
        for value in () if name.id or name.passing else values:
            if type(value) is str and 16 <= len(value) <= _LONGEST_TOKEN and _is_opaque(value):
                yield from [Suspect(value)] * (value.encode() not in write.request_body)


def _is_opaque(text: str) -> bool:
    if _UUID.search(text) or looks.is_address(text) or not looks.is_token(text):
        return False
    return not (plain := ids.from_base64(text)) or any(_tokens(plain))


def leaks(body: Any) -> dict[str, str]:
    """What a decoded body shows that no response should, such as "a JWT" or "a stack trace", and under which key."""
    finder, keys = Finder(), {}
    for standing, values in finder.columns(body):
        strings = [value for value in values if type(value) is str]
        joined = "\n".join(strings)
        found = {span.look for span in looks.spans(joined)}
        if _NEVER_RETURNED.search(standing.key) and any(
            set(text) - set("*•x") and secret_text.under(standing, text) for text in strings
        ):
            found.add("a secret field")
        found.update(span.look for value in values if type(value) is int for span in finder.spans(value, standing))
        found.add("a stack trace" if _STACK_TRACE.search(joined) else "")
        keys.update(dict.fromkeys(found - {""}, standing.key))
    return keys


def _tokens(text: str) -> Iterator[str]:
    words = (text[one.start : one.end] for one in looks.generated(text)) if len(text) >= 16 else ()
    return (word for word in words if looks.is_token(word) and not ids.from_base64(word))


def _credentials(text: str, spans: Iterable[Span]) -> Iterator[Credential]:
    for start, end, name, _, doubtful in spans:
        value, before = text[start:end], text[start - 1 : start]
        if before == "=":
            value = unquote(value)
        elif before and "&" in value and text.rfind("<", max(0, start - 2000), start) >= 0:
            value = html.unescape(value)
        yield Credential(name, value, doubtful)


def _located(found: Iterable[Credential], text: str, at: int) -> Iterator[Span]:
    """Where a text spells what was found once it was decoded. If that cannot be told, all of it is secret."""
    values = {one.value: one for one in found}
    for one in values.values():
        places = list(spellings.places(text, one.value)) if len(values) <= _MOST_LOCATED else []
        for start, end in places or [(0, len(text))]:
            yield Span(at + start, at + end, one.name, doubtful=one.doubtful)
        if not places:
            return
