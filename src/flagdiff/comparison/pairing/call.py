"""An exchange as the comparison sees it: its URL taken apart, and what it asked."""

import re
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote

from flagdiff.bodies.decoder import Decoder
from flagdiff.model.exchange import Exchange
from flagdiff.model.fields import words
from flagdiff.model.values import EMPTY, Place, Text, leaves
from flagdiff.shapes.ids import blur

_URL = re.compile(r"(?:([A-Za-z][\w+.-]*+://)(?:[^/?#@]*+@)*+([^/?#]*+))?([^?#]*+)\??([^#]*+)", re.DOTALL)
READS = {"GET", "HEAD", "OPTIONS", "QUERY", "PROPFIND", "REPORT", "SEARCH"}  # the safe methods
_ASKING = re.compile(r"search|filter|count|lookup|find|paginate|query|scan|get|list|describe")
_TARGET = re.compile(r"x-[\w-]*target|soapaction")
_BARE_NAME = re.compile(r"(?:^|&)([A-Za-z][A-Za-z-]{2,30})(?=&|$)")
_GRAPHQL = re.compile(r"\s*(query|mutation|subscription|)\s*(\w*)[^{]*\{\s*(\w*)")


class Call:
    def __init__(self, exchange: Exchange, index: int, decoder: Decoder) -> None:
        self.exchange, self.index, self._decoder = exchange, index, decoder
        scheme, host, path, query = _URL.findall(exchange.url)[0]
        self.query: str = query
        self.scheme: str = scheme.lower()
        self.host: str = host.lower().removesuffix(":443" if self.scheme == "https://" else ":80")
        self.path: str = path or "/"
        self.segments = [unquote(part) for part in self.path.split("/")] if "%" in path else self.path.split("/")
        if not (query or exchange.request_body):  # most calls; this spares the look
            self.asked, self.operation = {}, ""
        self.reads = exchange.method in READS or self._only_asks()
        self.writes_before = 0

    def _only_asks(self) -> bool:
        """A POST that carries a question too large for a URL, by the verb in its path or its operation."""
        if b'"query"' in self.exchange.request_body and self._graphql[0]:
            return self._graphql[0] == "query"
        named = words(self.operation or self.path.rstrip("/").rpartition("/")[2])
        verbs = named[:1] + named[-1:] if self.operation else named[-1:]
        is_answered = self.exchange.status == 200 and bool(self.exchange.body or self.exchange.lost)
        return self.exchange.method == "POST" and is_answered and any(map(_ASKING.fullmatch, verbs))

    @cached_property
    def sent(self) -> Any:
        value = self._decoder.request(self.exchange)
        return "".join(value.lines) if type(value) is Text else value

    @cached_property
    def asked(self) -> dict[Place, Any]:
        """The values of the query and the body, by place."""
        asked: dict[Place, Any] = {}
        seen: dict[str, int] = {}
        for name, value in parse_qsl(self.query, keep_blank_values=True, max_num_fields=None) if self.query else ():
            seen[name] = seen.get(name, -1) + 1
            asked["query", name, seen[name]] = value
        if self.exchange.request_body and not self.exchange.socket and self.sent is not EMPTY:
            asked.update(leaves(self.sent, ("body",)))
        return asked

    @cached_property
    def operation(self) -> str:
        """What tells apart the calls that share a path: GraphQL's or JSON-RPC's name, a target header, or `?policy`."""
        name = self.asked.get(("body", "operationName")) or self.asked.get(("query", "operationName", 0))
        if ("body", "jsonrpc") in self.asked:
            name = self.asked.get(("body", "method"))
        targets = (value for header, value in self.exchange.request_headers.items() if _TARGET.fullmatch(header))
        name = name or self._graphql[1] or re.split("[./#]", next(targets, "").strip('"'))[-1]
        return blur(str(name or "".join(f"?{bare}" for bare in _BARE_NAME.findall(self.query)[:1]))[:100])

    @cached_property
    def _graphql(self) -> tuple[str, str]:
        query = self.asked.get(("body", "query")) or self.asked.get(("query", "query", 0))
        found = _GRAPHQL.match(query[:2000]) if isinstance(query, str) else None
        if not found or not (found[1] or found[0].lstrip().startswith("{")):
            return "", ""
        return found[1] or "query", found[2] or found[3]

    def response(self) -> Any:
        """Decoded anew each time: a test can hold more bodies than fit in memory once they are parsed."""
        return self._decoder.response(self.exchange)


def calls_of(exchanges: list[Exchange], decoder: Decoder, first: int = 0) -> list[Call]:
    calls = [Call(exchange, index, decoder) for index, exchange in enumerate(exchanges, first)]
    writes = 0
    for call in calls:
        call.writes_before = writes
        writes += not call.reads
    return calls
