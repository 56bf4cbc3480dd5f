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
_MOST_SEARCHES = 50


class _Words:
    """Most tests are asked about a few values at most, and a search for those is cheaper than a set of all words."""

    def __init__(self) -> None:
        self._unsplit: list[str] = []
        self._words: set[str] = set()
        self._asked = 0

    def add(self, texts: list[str]) -> None:
        self._unsplit.append(" ".join(texts))

    def __contains__(self, word: str) -> bool:
        self._asked += 1
        texts, self._unsplit = self._unsplit, []
        for text in texts:
            if self._asked > _MOST_SEARCHES or word in text:
                self._words |= spellings.words_of(text)
            else:
                self._unsplit.append(text)
        return word in self._words


class Vouched:
    def __init__(self) -> None:
        self._ids, self._data = _Words(), _Words()

    def learn(self, exchange: Exchange, response: Columns) -> None:
        named = [exchange.headers.get("etag", ""), exchange.headers.get("location", "") * (exchange.status == 201)]
        others: list[str] = []
        for standing, values in response:
            if not standing.level:
                is_id = name_of(standing.key).id or _NAMES_A_THING.search(spaced(standing.key))
                if is_id or not (standing.in_errors or exchange.status >= 400):
                    (named if is_id else others).extend(value for value in values if type(value) is str)
        self._ids.add(named)
        self._data.add(others)

    def holds(self, value: str, *, in_body: bool = False) -> bool:
        """A server gives back what a body stored. It also echoes a URL in its links, so there it takes an id's name."""
        word = spellings.longest_word(value)
        return word in self._ids or (in_body and word in self._data)
