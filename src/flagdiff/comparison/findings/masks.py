"""Masks that know a test's credentials by value too, in case a response repeats one under another key."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

from flagdiff.comparison.pairing.call import Call
from flagdiff.shapes.credentials import Credential, Finder
from flagdiff.shapes.secrets import Mask

_MOST = 200  # calls to look through, and secrets to keep of them or of one call
_SURELY_A_SECRET = 10  # characters, for a value whose name leaves that open
_JSON_KEY = re.compile(rb'"([^"]*)"\s*:')


class Masks:
    def __init__(self, sides: Iterable[list[Call]], names: tuple[str, ...]) -> None:
        self._sides, self._names, self._finder = sides, names, Finder(names)
        self._found: dict[Call, list[str]] = {}

    def showing(self, calls: Iterable[Call], more: Iterable[str] = ()) -> Mask:
        return Mask(self._names, chain(self._of_the_test, islice(more, _MOST), *map(self._secrets, calls)))

    @cached_property
    def _of_the_test(self) -> list[str]:
        found = (secret for calls in self._sides for call in calls[:_MOST] for secret in self._secrets(call))
        return list(dict.fromkeys(found))[:_MOST]

    def _secrets(self, call: Call) -> list[str]:
        if call not in self._found:
            found = islice(self._credentials(call), _MOST)
            self._found[call] = [one.value for one in found if not one.doubtful or len(one.value) >= _SURELY_A_SECRET]
        return self._found[call]

    def _credentials(self, call: Call) -> Iterator[Credential]:
        exchange, finder = call.exchange, self._finder
        yield from finder.in_url(exchange.url)
        for name, value in (*exchange.request_headers.items(), *exchange.headers.items()):
            yield from finder.in_header(name, value)
        yield from finder.in_value(call.sent)
        keys = {key.decode(errors="replace") for key in set(_JSON_KEY.findall(exchange.body))}
        if not keys or "value" in keys or any(map(finder.is_secret, keys)):  # else there is no need to parse
            yield from finder.in_value(call.response())
