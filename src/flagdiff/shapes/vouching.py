"""Tells the generated values that a test's responses show to be plain ids or data from those that may be tokens."""

import re

from flagdiff.model.exchange import Exchange
from flagdiff.shapes import spellings
from flagdiff.shapes.credentials import Columns
from flagdiff.shapes.names import name_of
from flagdiff.shapes.secret_names import spaced

_NAMES_A_THING = re.compile(
    r"\b(slug|name|username|handle|alias|title|email|sku|number|ref|reference|identifier|arn|owner|author|sender"
    r"|sha|hash|digest|checksum|commit|etag|tag|rev|revision|version|cursor|marker|next|batch)$"
)


class Vouched:
    def __init__(self) -> None:
        self._unsplit: list[tuple[str, str]] = []  # most tests are never asked about
        self._ids: set[str] = set()
        self._data: set[str] = set()

    def learn(self, exchange: Exchange, response: Columns) -> None:
        named = [exchange.headers.get("etag", ""), exchange.headers.get("location", "") * (exchange.status == 201)]
        others: list[str] = []
        for standing, values in response:
            if not standing.level:
                is_id = name_of(standing.key).id or _NAMES_A_THING.search(spaced(standing.key))
                if is_id or not (standing.in_errors or exchange.status >= 400):
                    (named if is_id else others).extend(value for value in values if type(value) is str)
        self._unsplit.append((" ".join(named), " ".join(others)))

    def holds(self, value: str, *, in_body: bool = False) -> bool:
        """A server gives back what a body stored. It also echoes a URL in its links, so there it takes an id's name."""
        while self._unsplit:
            named, others = self._unsplit.pop()
            self._ids |= spellings.words_of(named)
            self._data |= spellings.words_of(others)
        word = spellings.longest_word(value)
        return word in self._ids or (in_body and word in self._data)
