"""Finds and replaces a value in recorded text, however JSON, a URL, XML or CSV spelled it there."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from flagdiff.shapes import ids

_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\\[nrt]")
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_PIECE = re.compile(r"[A-Za-z0-9]+")
_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9_.-]")
_AS_IT_IS = re.compile(r"[A-Za-z0-9_.-]+")
_MAY_BE_RESPELLED = re.compile(r'[%\\&+"]')
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos"}
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t"}
_START = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2})|(?<=\\[nrt])|(?<=\\u[0-9A-Fa-f]{4}))"
_END = r"(?![A-Za-z0-9])"
_AFTER_A_KEY = r"(?:%(?!26|2[Cc])[0-9A-Fa-f]{2}|[^\w,&%]){1,40}?"
_ENDS = 8  # characters by which a value is found, where other letters touch it
_FEW = 20  # values, which are quicker to look for one by one


def places(text: str, value: str) -> Iterator[tuple[int, int]]:
    """Where the text spells the value. A word or a number is not looked for within a longer one."""
    is_common = len(value) < 6 or value.isdecimal() or (value.isalpha() and not ids.looks_generated(value))
    if is_common or (_MAY_BE_RESPELLED.search(text) and not _AS_IT_IS.fullmatch(value)):
        start, end = (_START, _END) if is_common else ("", "")
        yield from (found.span() for found in re.finditer(start + "".join(map(_spellings, value)) + end, text))
        return
    at = -len(value)
    while (at := text.find(value, at + len(value))) >= 0:
        yield at, at + len(value)


def places_under(name: str, text: str, value: str) -> list[tuple[int, int]]:
    """Those after its key, if there are any."""
    found = list(places(text, value))
    key = re.compile(f"{''.join(_PIECE.findall(name)[-1:])}{_AFTER_A_KEY}$")
    return [place for place in found if key.search(text, max(0, place[0] - 100), place[0])] or found


def words_of(text: str) -> set[str]:
    return set(text.encode("ascii", "replace").translate(_ONLY_WORDS).decode().split())


def longest_word(value: str) -> str:
    """Not a JWT's header, which all tokens of one server share."""
    if value.isascii() and value.isalnum():
        return value
    return max(_PIECE.findall(value), key=lambda word: (not word.startswith("eyJ"), len(word)), default="")


def anywhere(text: str, value: str, stand_in: str) -> tuple[str, int]:
    """Not within a longer word, unless the value is too random to be there by chance. Also says how often."""
    start, end = ("", "") if ids.looks_generated(value) and len(value) >= 12 else (_START, _END)
    if value.isdecimal():  # nor within a longer number
        start, end = _START + r"(?<![0-9]\.)", _END + r"(?!\.[0-9])"
    if not start and _AS_IT_IS.fullmatch(value):
        return text.replace(value, stand_in), text.count(value)
    return _replace(text, start, value, end, stand_in)


def under(name: str, text: str, value: str, stand_in: str) -> tuple[str, int]:
    """For a value that is also a common word: after its key, or else where it is a whole value."""
    if key := _PIECE.findall(name)[-1:]:
        replaced, count = _replace(text, key[0] + _AFTER_A_KEY, value, _END, stand_in)
        if count:
            return replaced, count
    return _replace(
        text, r"""(?:^|["'>=:/\n ,;|\t\[\x1e])""", value, r"""(?=$|["'<&;@,}\]|\r\n\t\x1e\\])(?!"\s*:)""", stand_in
    )


def _replace(text: str, before: str, value: str, after: str, stand_in: str) -> tuple[str, int]:
    special = [at for at, char in enumerate(value) if not _NEVER_ESCAPED.match(char)]

    def respelled(found: re.Match[str]) -> str:
        chars = list(stand_in)
        for at, spelling in zip(special, found.groups()[1:], strict=True):
            if chars[at] == value[at]:
                chars[at] = spelling
        return found[1] + "".join(chars)

    return re.subn(f"({before}){''.join(map(_spellings, value))}{after}", respelled, text)


@lru_cache(maxsize=1 << 10)
def _spellings(char: str) -> str:
    if _NEVER_ESCAPED.match(char):
        return re.escape(char)
    units = char.encode("utf-16-be", errors="surrogatepass").hex(" ", 2).split()
    ways = [
        "".join(f"%(?:25)?{byte:02x}" for byte in char.encode(errors="surrogatepass")),
        "".join(rf"\\{{1,4}}u{unit}" for unit in units),
        f"&(?:#0*{ord(char)}|#x0*{ord(char):x}|{_ENTITIES.get(char, '(?!)')});",
        *([rf"\\{{1,4}}{_SHORT_ESCAPES[char]}"] if char in _SHORT_ESCAPES else []),
        *([r"\+"] if char == " " else []),
        *(['""'] if char == '"' else []),
    ]
    escaped = r"\\{0,3}" if char in "\"'/\\" else ""
    return f"((?i:{'|'.join(ways)})|{escaped}{re.escape(char)})"


class Index:
    """Tells which of thousands of values a text may hold, in one pass over it."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._by_end: dict[str, set[str]] = defaultdict(set)
        self._words: dict[str, str] = {}  # each value's longest, which no spelling changes
        self._wordless: set[str] = set()
        for value in values:
            self.add(value)

    def add(self, value: str) -> None:
        if longest := longest_word(value):
            self._words[value] = longest
            self._by_end[longest[:_ENDS]].add(value)
            self._by_end[longest[-_ENDS:]].add(value)
        else:
            self._wordless.add(value)

    def candidates(self, text: str) -> list[str]:
        """The longest first, since one may hold another."""
        found = set(self._wordless)
        if len(self._words) <= _FEW:
            found.update(value for value, word in self._words.items() if word in text)
        else:
            words = words_of(f"{text} {_ESCAPE.sub(' ', text)}" if "%" in text or "\\" in text else text)
            long = [word for word in words if len(word) > _ENDS]
            words.update([word[:_ENDS] for word in long], [word[-_ENDS:] for word in long])
            for end in filter(self._by_end.__contains__, words):
                found.update(value for value in self._by_end[end] if self._words[value] in text)
        return sorted(found, key=lambda value: (-len(value), value))
