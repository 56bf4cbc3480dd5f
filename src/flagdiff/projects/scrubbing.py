"""Takes the credentials out of a run, and leaves what the comparison learns from them.

How far a replacement reaches depends on the value. A token or a distinctive password is replaced wherever it occurs
in the run, so a response still issues what a later request sends. A password such as "admin" is replaced only under
its key, since elsewhere it is data. A code of six to eight digits is in between: it is replaced within its test.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from flagdiff.bodies.compression import decompress
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.exchange import Exchange
from flagdiff.model.values import Binary, leaves
from flagdiff.projects.stand_ins import StandIns
from flagdiff.shapes import ids, spellings, times
from flagdiff.shapes.credentials import Columns, Credential, Finder, Suspect, issued
from flagdiff.shapes.randomness import odds
from flagdiff.shapes.secret_looks import is_card, is_token
from flagdiff.shapes.secret_names import ROOT, SENT
from flagdiff.shapes.vouching import Vouched

UNREACHABLE = "it holds a credential that the capture could not replace"

_CODE = re.compile(r"[0-9]{6,8}")
_WORD = re.compile(r"[A-Za-z]{6,11}")
_WORDS = re.compile(r"[A-Za-z _.:/-]*|[0-9.]*")
_NO_TEXT = re.compile("[\0\udc80-\udcff]|^%PDF")
_CURSOR = re.compile(r"page|next|prev|continu|cursor|sync", re.IGNORECASE)


def _is_distinctive(one: Credential) -> bool:
    value = one.value
    is_common = len(value) < 6 or _CODE.fullmatch(value) or (_WORD.fullmatch(value) and odds(value) < 0)
    return ids.looks_generated(value) or is_token(value) or not (one.doubtful or is_common)


def _is_read_into(one: Credential) -> bool:
    """Of a value in a response: a count, a time or a cursor, which the comparison reads and no server goes by."""
    is_cursor = _CURSOR.search(one.name) and (ids.from_base64(one.value) or one.value.isdecimal())
    is_small = one.value.isdecimal() and len(one.value) < 3
    is_time = times.of_value(one.value) and not is_card(one.value)
    return bool(is_cursor or is_small or is_time or (one.doubtful and not _is_distinctive(one)))


def _is_unmistakable(one: Credential) -> bool:
    """Of a value in a response, where "same-origin" also stands under `credentials`."""
    return _is_distinctive(one) and (ids.looks_generated(one.value) or not _WORDS.fullmatch(one.value))


class Scrubber:
    """Show it the whole run with `learn`, and then pass each part through `scrub`. It holds only the credentials."""

    def __init__(self, key: bytes, options: Options) -> None:
        self.stand_ins = StandIns(key)
        self._finder, self._decoder = Finder(options.settings.mask), options.decoder
        self._most = options.settings.limits.body_mb << 20
        self._everywhere = spellings.Index()
        self._codes = spellings.Index()  # of the test at hand
        self._suspects: set[Suspect] = set()
        self._vouched: set[Suspect] = set()

    def learn(self, exchanges: Iterable[Exchange]) -> None:
        """The calls of one test."""
        suspects: set[Suspect] = set()
        vouched = Vouched()
        for exchange in map(self._inflated, exchanges):
            response = self._columns(exchange, response=True)
            vouched.learn(exchange, response)
            returned = [one for header in exchange.headers.items() for one in self._finder.in_header(*header)]
            returned += self._finder.in_columns(response)
            for one in filter(_is_distinctive, self._sent(exchange)):
                self._everywhere.add(one.value)
            for one in returned:
                if _is_unmistakable(one) and not _is_read_into(one):
                    self._everywhere.add(one.value)
            sent = self._columns(exchange, response=False)
            suspects.update(self._finder.suspects(exchange.url, exchange.request_headers, sent))
            suspects.update(() if Call(exchange, 0, self._decoder).reads else issued(exchange, response))
        for suspect in suspects:
            is_plain = vouched.holds(suspect.value, in_body=suspect.in_body)
            (self._vouched if is_plain else self._suspects).add(suspect)

    def scrub(self, exchanges: Iterable[Exchange]) -> Iterator[Exchange]:
        """The calls of one test."""
        while self._suspects:  # only now is it known what any test vouches for
            suspect = self._suspects.pop()
            if self._vouched.isdisjoint((suspect, Suspect(suspect.value))):
                self._everywhere.add(suspect.value)
        inflated = list(map(self._inflated, exchanges))
        requests = list(map(self._sent, inflated))
        in_test = {one.value for sent in requests for one in sent if not one.doubtful}
        self._codes = spellings.Index(filter(_CODE.fullmatch, in_test))
        for exchange, sent in zip(inflated, requests, strict=True):
            yield self._response(self._request(exchange), in_test, sent)

    def _sent(self, exchange: Exchange) -> list[Credential]:
        headers = exchange.request_headers.items()
        in_headers = (one for header in headers for one in self._finder.in_request_header(*header))
        return [*self._finder.in_url(exchange.url), *in_headers, *self._in_request(exchange)]

    def _request(self, exchange: Exchange) -> Exchange:
        headers = {
            name: self._text(value, self._finder.in_request_header(name, value))[0]
            for name, value in exchange.request_headers.items()
        }
        body = self._body(exchange, exchange.request_body, self._in_request(exchange), response=False)
        if body is None or type(self._decoder.request(exchange)) is Binary:  # only its equality is ever asked for
            body = b"\0" + self.stand_ins.digest(exchange.request_body).encode()
        url = self._text(exchange.url, self._finder.in_url(exchange.url))[0]
        return replace(exchange, url=url, request_headers=headers, request_body=body)

    def _response(self, exchange: Exchange, in_test: set[str], sent: list[Credential]) -> Exchange:
        def ours(found: Iterable[Credential]) -> list[Credential]:
            return [one for one in found if not _is_read_into(one) or one.value in in_test or one in sent]

        headers = {}
        for name, value in exchange.headers.items():
            found = list(self._finder.in_header(name, value))
            headers[name] = self._text(value, found if name == "set-cookie" else ours(found))[0]
        echoes = [one for one in sent if one.doubtful and not _is_distinctive(one) and _is_echoed(one, exchange)]
        body = self._body(exchange, exchange.body, [*ours(self._in_response(exchange)), *echoes], response=True)
        if body is None:
            return replace(exchange, headers=headers, body=b"", lost=UNREACHABLE)
        size = exchange.declared_size + (len(body) - len(exchange.body) if exchange.declared_size > 0 else 0)
        return replace(exchange, headers=headers, body=body, declared_size=size)

    def _in_request(self, exchange: Exchange) -> list[Credential]:
        return list(self._finder.in_columns(self._columns(exchange, response=False)))

    def _in_response(self, exchange: Exchange) -> list[Credential]:
        return list(self._finder.in_columns(self._columns(exchange, response=True)))

    def _decoded(self, exchange: Exchange, *, response: bool) -> Any:
        return self._decoder.response(exchange) if response else self._decoder.request(exchange)

    def _columns(self, exchange: Exchange, *, response: bool) -> Columns:
        body, standing = (exchange.body, ROOT) if response else (exchange.request_body, SENT)
        return self._finder.body(self._decoded(exchange, response=response), body, standing)

    def _body(self, exchange: Exchange, body: bytes, found: list[Credential], *, response: bool) -> bytes | None:
        """None where a credential is in it, in a form that cannot be replaced."""
        headers = exchange.headers if response else exchange.request_headers
        if not (headers.get("content-type", "").startswith("application/grpc") and body[:1] not in b"{["):
            text, missed = self._text(body.decode(errors="surrogateescape"), found)
            body = text.encode(errors="surrogateescape")
            is_text = not _NO_TEXT.search(text)
            return None if missed or not (is_text or self._is_clean(exchange, body, response=response)) else body
        named = {one.value for one in found}  # protobuf: a string's length is written before it, and must stay
        for _, old in leaves(self._decoded(exchange, response=response)):
            if type(old) is str and (new := self._text(old, [Credential("", old)] * (old in named))[0]) != old:
                was, now = (bytes([len(data) >> 7 or len(data)]) + data for data in (old.encode(), new.encode()))
                if len(was) != len(now) or (was not in body and now not in body):
                    return None
                body = body.replace(was, now)
        return body

    def _is_clean(self, exchange: Exchange, body: bytes, *, response: bool) -> bool:
        """Of a body that need not spell its text, such as an archive, a PDF or UTF-16."""
        scrubbed = replace(exchange, body=body) if response else replace(exchange, request_body=body)
        text = "\n".join(str(value) for _, values in self._columns(scrubbed, response=response) for value in values)
        known = (*self._everywhere.candidates(text), *self._codes.candidates(text))
        has_jwt = any(token.encode() not in body for token in re.findall(ids.JWT, text, re.ASCII))
        return not has_jwt and not any(
            self.stand_ins.of(one) != one and any(spellings.places(text, one)) for one in known
        )

    def _text(self, text: str, found: Iterable[Credential]) -> tuple[str, bool]:
        """The text without these credentials or those of the whole run, and whether one of these was not in it."""
        original, done, missed = text, set(), False
        for value in (*self._everywhere.candidates(text), *self._codes.candidates(text)):
            if (stand_in := self.stand_ins.of(value)) != value:
                text, count = spellings.anywhere(text, value, stand_in)
                done.add(value if count else "")
        for name, value in dict.fromkeys(one[:2] for one in found):
            if value not in done and (stand_in := self.stand_ins.of(value)) != value:
                text, count = spellings.under(name, text, value, stand_in)
                if not count and _is_distinctive(Credential(name, value)):
                    text, count = spellings.anywhere(text, value, stand_in)
                missed |= not (count or spellings.anywhere(original, value, stand_in)[1])
        return self.stand_ins.with_jwts_spoilt(text), missed

    def _inflated(self, exchange: Exchange) -> Exchange:
        bodies = [exchange.request_body, exchange.body]
        for at, headers in enumerate((exchange.request_headers, exchange.headers)):
            with suppress(ValueError):  # damaged data stays as it is, for the comparison to report
                bodies[at] = decompress(bodies[at], headers.get("content-encoding", ""), self._most)
        return replace(exchange, request_body=bodies[0], body=bodies[1])


def _is_echoed(one: Credential, exchange: Exchange) -> bool:
    """`?code=GB` answered by `"code": "GB"`. A cookie's name and value in a body are a coincidence."""
    return (
        f"{one.name}=" in exchange.url
        and re.search(rf'"{re.escape(one.name)}":\s*"{re.escape(one.value)}"'.encode(errors="replace"), exchange.body)
        is not None
    )
