"""XML as a tree, and what does not parse as lines."""

import re
import sys
from typing import Any

from flagdiff.bodies.json_text import CutOff
from flagdiff.model.values import Text

_ENDS_EARLY = {3, 5, 6, 20}  # expat: an element, a tag, a character or a CDATA section is left open
_MANY_TAGS = 100_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_BETWEEN_TAGS = re.compile(r"(?<=>)(?=<)|\n")


def xml(text: str) -> Any:
    """Attributes are `@name` and text beside them `#text`. Entity declarations are refused. Raises ValueError."""
    from xml.parsers.expat import ExpatError

    import xmltodict

    data = text.lstrip().encode(errors="backslashreplace")
    try:
        if data.count(b"<") > _MANY_TAGS:
            _check_depth(data)
        return xmltodict.parse(data, "utf-8", disable_entities=True)
    except ExpatError as error:
        raise (CutOff if error.code in _ENDS_EARLY else ValueError)(str(error)) from None


def _check_depth(data: bytes) -> None:
    """JSON's parsers stop at the recursion limit. This one would go on until the memory is full."""
    from xml.parsers.expat import ParserCreate

    open_tags: list[str] = []

    def enter(name: str, _: object) -> None:
        open_tags.append(name)
        if len(open_tags) > sys.getrecursionlimit():
            raise RecursionError

    def refuse(*_: object) -> None:
        raise ValueError("entities are disabled")

    parser = ParserCreate("utf-8")
    parser.StartElementHandler, parser.EndElementHandler = enter, lambda _: open_tags.pop()
    parser.EntityDeclHandler = refuse
    parser.Parse(data, True)


def tags(text: str) -> Text:
    """Indentation and the line breaks between tags mean nothing, so minified markup still has lines to show."""
    return Text(tuple(line + "\n" for part in _BETWEEN_TAGS.split(text) if (line := part.strip())))


def plain(text: str) -> Text:
    return Text(tuple(_LINE.findall(text)))
