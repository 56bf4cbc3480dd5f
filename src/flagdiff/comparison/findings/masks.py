"""Masks that know a test's credentials by value too, in case a response repeats one under another key."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, filterfalse

from flagdiff.comparison.pairing.call import Call
from flagdiff.shapes import ids
from flagdiff.shapes.credentials import Columns, Credential, Finder, Suspect, issued
from flagdiff.shapes.secret_looks import is_token
from flagdiff.shapes.secret_names import SENT, Standing
from flagdiff.shapes.secrets import Known, Mask

_MOST_REMEMBERED = 10_000  # values of one field


class Masks:
    """Reads each call once, and only when a mask is first asked for."""

    def __init__(self, sides: Iterable[list[Call]], names: tuple[str, ...]) -> None:
        self._unread, self._names, self._finder = chain.from_iterable(sides), names, Finder(names)
        self._known = Known()
        self._read: set[Call] = set()
        self._seen: set[object] = set()  # headers and bodies, which repeat from call to call
        self._values: dict[Standing, set[object]] = defaultdict(set)  # and so do values, from side to side

    def showing(self, calls: Iterable[Call], more: Iterable[str] = ()) -> Mask:
        suspects: set[Suspect] = set()
        for call in chain(self._unread, calls):
            if call not in self._read:
                self._read.add(call)
                sent = self._unseen(self._finder.body(call.sent, call.exchange.request_body, SENT))
                self._add(self._finder.in_columns(sent))
                response = self._learn(call)
                suspects.update(() if call.reads else issued(call.exchange, response))
                suspects.update(self._finder.suspects(call.exchange.url, call.exchange.request_headers, sent))
        vouched = self._known.vouched
        self._add(Credential("", one.value) for one in suspects if not vouched.holds(one.value, in_body=one.in_body))
        return Mask(self._names, more, self._known)

    def _learn(self, call: Call) -> Columns:
        exchange, finder = call.exchange, self._finder
        self._add(finder.in_url(exchange.url))
        for find, headers in (
            (finder.in_request_header, exchange.request_headers),
            (finder.in_header, exchange.headers),
        ):
            for header in headers.items():
                if self._is_new(headers is exchange.headers, header):
                    self._add(find(*header))
        response = finder.body(call.response(), exchange.body) if self._is_new(exchange.body) else []
        self._add(finder.in_columns(self._unseen(response)))
        self._known.vouched.learn(exchange, response)
        return response

    def _unseen(self, columns: Columns) -> Columns:
        unseen = []
        for standing, values in columns:
            seen = self._values[standing]
            unseen.append((standing, list(filterfalse(seen.__contains__, values))))
            if len(seen) < _MOST_REMEMBERED:
                seen.update(values)
        return unseen

    def _is_new(self, *what: object) -> bool:
        size = len(self._seen)
        self._seen.add(what)
        return len(self._seen) > size

    def _add(self, found: Iterable[Credential]) -> None:
        for one in found:
            if not one.doubtful or ids.looks_generated(one.value) or is_token(one.value):
                self._known.add(one)
