"""The mask that every output goes through."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from typing import Any
from urllib.parse import unquote, unquote_plus

from flagdiff.shapes import secret_looks as looks
from flagdiff.shapes import spellings
from flagdiff.shapes.credentials import SCHEME, Credential, Finder
from flagdiff.shapes.secret_looks import Span
from flagdiff.shapes.secret_names import ROOT, Level, Standing, holds_an_id, is_harmless_header, key_in
from flagdiff.shapes.secret_text import SECRET_IN_URLS
from flagdiff.shapes.vouching import Vouched

MASKED = "<masked>"

_BLANKED = re.compile(r"[*•]{3,}.{0,4}|redacted|[\[<](redacted|filtered|hidden|masked)[\]>]", re.IGNORECASE)
_IN_ANY_MESSAGE = re.compile("(?i)password|secret|invalid|incorrect|expired")  # masked there, it could be guessed
_PART = re.compile(r"(?:(?<![^?&#;])([A-Za-z_][\w.%\[\]-]{0,40})=(?=[^=]))?([^\s/?&#;]{8,})")  # of a URL or a form
_HOST = re.compile(r"\w+://(?:([^\s/?#]*)@)?[^\s/?#]*")
_MOST_KEPT = 5000  # masked texts, since keys and values repeat

Cover = Callable[[str, str], str]


def revealed(blank: object, value: object) -> str:
    """The text that one side shows where the other has blanked it out; else an empty one."""
    if isinstance(blank, str) and isinstance(value, str) and _BLANKED.fullmatch(blank):
        return "" if _BLANKED.fullmatch(value) else value
    return ""


class Known:
    """Credentials that are masked wherever they turn up. A short one is data elsewhere, and goes by its key."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.index, self.vouched = spellings.Index(), Vouched()
        self.names: dict[str, str] = {}
        for value in values:
            self.add(Credential("", value))

    def add(self, one: Credential) -> None:
        if one.value not in self.names and len(one.value) >= 6 and not _IN_ANY_MESSAGE.fullmatch(one.value):
            self.index.add(one.value)
        self.names[one.value] = self.names.get(one.value) or one.name
        for line in one.value.splitlines() if "\n" in one.value else ():  # a view shows a private key line by line
            if len(line.strip()) >= 12 and not line.startswith("-----"):
                self.add(Credential(one.name, line.strip()))


class Mask:
    """`names` are the user's own; `known` are credentials that the test sent or was given."""

    def __init__(self, names: Iterable[str] = (), known: Iterable[str] = (), test: Known | None = None) -> None:
        self._finder, self._test = Finder(names), test or Known()
        self._known = [Known(known), self._test]
        self._cover: Cover = lambda _name, _value: MASKED
        self._of_request = self._in_body = False
        self._kept: dict[tuple[str, Standing, bool], str] = {}

    def of_request(self, cover: Cover | None = None, *, body: bool = False) -> "Mask":
        """Also hides all that is generated and not vouched for. `cover` makes, of a name and a value, what is shown."""
        mask = copy(self)
        mask._cover, mask._of_request, mask._in_body, mask._kept = cover or self._cover, True, body, {}
        return mask

    def is_secret(self, name: str, *, scalar: bool = True) -> bool:
        return self._finder.names.is_secret(name, scalar=scalar)

    def is_secret_in_url(self, name: str) -> bool:
        return name in SECRET_IN_URLS or self.is_secret(name)

    def is_secret_header(self, name: str) -> bool:
        return self._finder.names.is_secret_header(name)

    def hides(self, steps: Iterable[object]) -> bool:
        """Whether the keys alone make a value at this field secret."""
        standing = self._finder.names.at(steps)
        return standing.level is Level.ASKED or (standing.level > Level.DOUBTFUL and not standing.in_errors)

    def value(self, value: Any, *, secret: bool = False, steps: Iterable[object] = ()) -> Any:
        """A JSON value that is safe to show. `steps` are the keys above it."""
        return self._value(value, Standing("", Level.ASKED, Level.ASKED) if secret else self._finder.names.at(steps))

    def text(self, text: str) -> str:
        return self._text(text, ROOT)

    def body_text(self, text: str, decoded: Any) -> str:
        """A body as it was sent, without what its tree shows to be secret."""
        found = self._finder.in_value(decoded)
        spans = [Span(*place, one.name) for one in found for place in spellings.places_under(one.name, text, one.value)]
        return self._covered(text, ROOT, spans, strict=True)

    def header(self, name: str, value: str) -> str:
        """Of a request's headers, only those that are known to be harmless are shown."""
        if (is_secret := self.is_secret_header(name)) or (self._of_request and not is_harmless_header(name)):
            if name.endswith("-id") and not is_secret and self._test.vouched.holds(value):
                return self.text(value)
            kept = scheme[0] if (scheme := SCHEME.match(value)) else ""
            return value and kept + self._cover(name, value[len(kept) :])
        return self._text(value, ROOT, strict=not holds_an_id(name))

    def _value(self, value: Any, standing: Standing) -> Any:
        if type(value) is dict:
            below = self._finder.names.below
            return {
                self._text(key, ROOT, strict=False): self._value(inner, below(standing, key_in(value, key)))
                for key, inner in value.items()
            }
        if type(value) is list:
            return [self._value(inner, standing) for inner in value]
        if type(value) is str:
            return self._text(value, standing)
        if type(value) not in (int, float):
            return value
        spelled = str(value)
        is_secret = self._finder.spans(value, standing) or self._is_known_here(spelled, standing)
        is_known = len(spelled) >= 6 and any(spelled in known.names for known in self._known)
        return self._cover(standing.key, spelled) if is_secret or is_known else value

    def _is_known_here(self, text: str, standing: Standing) -> bool:
        """A view shows a value without the `name` beside it, and a password may read like a complaint."""
        name = self._test.names.get(text)
        return name is not None and bool(text) and (name == standing.key != "" or standing.level > Level.BELOW)

    def _text(self, text: str, standing: Standing, *, strict: bool = True) -> str:
        if (like := (text, standing, strict)) not in self._kept:
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            self._kept[like] = self._covered(text, standing, strict=strict)
        return self._kept[like]

    def _covered(self, text: str, standing: Standing, also: Iterable[Span] = (), *, strict: bool) -> str:
        if self._is_known_here(text, standing):
            return self._cover(standing.key, text)
        if len(text) < 5 and text.isascii() and not standing.level:
            return text
        spans = [*also, *self._finder.spans(text, standing)]
        for known in self._known:
            for value in known.index.candidates(text):
                spans += (Span(*place, known.names[value]) for place in spellings.places(text, value))
        if self._of_request and strict:
            spans += self._unvouched(text)
        merged: list[Span] = []
        for span in sorted(spans, key=lambda span: (span.start, -span.end, not span.name)):
            if merged and span.start < merged[-1].end:
                merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
            elif span.end > span.start:
                merged.append(span)
        kept, at = [], 0
        for start, end, name, *_ in merged:
            kept += [_encodable(text[at:start]), self._cover(name or standing.key, text[start:end])]
            at = end
        return "".join([*kept, _encodable(text[at:])])

    def _unvouched(self, text: str) -> Iterable[Span]:
        def doubted(part: str) -> list[Span]:
            vouched = self._test.vouched
            return [
                one
                for one in looks.generated(part)
                if not vouched.holds(part[one.start : one.end], in_body=self._in_body)
            ]

        if (host := _HOST.match(text)) and host[1]:
            yield Span(*host.span(1), "user")
        if doubted(text) == [Span(0, len(text))] or (self._in_body and looks.is_like_a_password(text)):
            yield Span(0, len(text))
        for part in _PART.finditer(text, host.end() if host else 0):
            name, at = unquote(part[1] or ""), part.start(2)
            if name and looks.is_like_a_password(unquote_plus(part[2])):
                yield Span(at, part.end(), name)
            elif "%" not in part[2]:
                yield from (Span(at + one.start, at + one.end, name) for one in doubted(part[2]))
            elif doubted(unquote(part[2])):
                yield Span(at, part.end(), name)


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
