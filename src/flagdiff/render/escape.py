"""Keeps recorded text as text: in terminals, runner logs and Markdown."""

import json
import re
from typing import Any

ZERO_WIDTH = "\u200b"

_MOST_CHARS = 300
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&!$]|^[-+=#]")
_LINKS = re.compile(r"[@#]|:(?=[/\w])|(?<=www)(?=\.)|(?<=GH)(?=-\d)|[0-9a-f]{6}(?=[0-9a-f])", re.IGNORECASE)


class Safe(str):
    """Markdown that is ready to print."""

    __slots__ = ()


def printable(text: str) -> str:
    """One line that no terminal, XML parser or Actions runner acts on."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
    return re.sub(r"^(\s*:)(?=:)|(#)(?=#\[)", rf"\1\2{ZERO_WIDTH}", text)


def as_json(value: Any, most: int = 80, *, escaped: bool = False) -> str:
    return shortened(json.dumps(value, ensure_ascii=escaped), most)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def code(value: object) -> Safe:
    """A code span, which also fits in a table's cell. In one, GitHub links and mentions nothing."""
    text = printable(shortened(str(value), _MOST_CHARS)).replace("|", "\\|")
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if text[:1] in "` " or text[-1:] in "` " else ""
    return Safe(f"{ticks}{padding}{text or ' '}{padding}{ticks}")


def untabled(markdown: object) -> Safe:
    """Only a table takes the backslash off a code span's pipe, so elsewhere it has to go beforehand."""
    return Safe((markdown if isinstance(markdown, Safe) else code(markdown)).replace("\\|", "|"))


def prose(value: object) -> Safe:
    """Running text that may quote recorded text."""
    text = _LINKS.sub(rf"\g<0>{ZERO_WIDTH}", printable(shortened(str(value).strip(), 2 * _MOST_CHARS)))
    return Safe(re.sub(r"^(\d+)([.)])(?!\d)", r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", text)))


def fenced(value: object, language: str = "") -> Safe:
    text = "\n".join(map(printable, str(value).rstrip("\n").split("\n")))
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return Safe(f"{fence}{language}\n{text}\n{fence}")
