"""XML as a tree, and HTML and plain text as lines."""

import re
from typing import Any

from flagdiff.model.values import Text

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_BETWEEN_TAGS = re.compile(r"(?<=>)(?=<)|\n")


def xml(text: str) -> Any:
    """Attributes are `@name` and text beside them `#text`. Entity declarations are refused. Raises ValueError."""
    from xml.parsers.expat import ExpatError

    import xmltodict

    try:
        return xmltodict.parse(text.lstrip(), disable_entities=True)
    except ExpatError as error:
        raise ValueError(str(error)) from None


def html(text: str) -> Text:
    """Indentation and the line breaks between tags mean nothing, so a minified page still has lines to show."""
    return Text(tuple(line + "\n" for part in _BETWEEN_TAGS.split(text) if (line := part.strip())))


def plain(text: str) -> Text:
    return Text(tuple(_LINE.findall(text)))
