"""Puts other values into a request. Whatever is not replaced keeps its bytes."""

import base64
import json
import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from flagdiff.shapes import ids

Swap = Callable[[str, str], str]  # a value and the name that it stands under -> what to send

_JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|-?\d[\d.eE+-]*', re.DOTALL)
_NUMBERED_FILE = re.compile(r"(\d+)(\.\w+)")
_FIELD = re.compile(r'(; name="([^"\r\n]*)"\r\n\r\n)([^\r\n]*)(?=\r\n--)')
_RAW = "surrogateescape"


def target(path_and_query: str, swap: Swap) -> str:
    """A segment of the path stands under the one before it."""
    path, mark, query = path_and_query.partition("?")
    raw = path.split("/")
    names = [unquote(segment, errors=_RAW) for segment in raw]
    for at, old in enumerate(names[1:], 1):
        stem, ending = found.groups() if (found := _NUMBERED_FILE.fullmatch(old)) else (old, "")
        if (new := swap(stem, f"{names[at - 1]} id") + ending) != old:
            raw[at] = quote(new, safe="" if "%" in raw[at] else "!$&'()*+,;=:@", errors=_RAW)
    return "/".join(raw) + mark + _form(query, swap)


def body(data: bytes, media: str, swap: Swap) -> bytes:
    text = data.decode(errors=_RAW)
    if text.lstrip().startswith(("{", "[")):
        text = _json(text, swap)
    elif "form-urlencoded" in media:
        text = _form(text, swap)
    elif media.startswith("multipart/"):
        parts = _FIELD.split(text)
        for at in range(0, len(parts), 4):
            parts[at] = swap(parts[at], "")
            if at:
                parts[at - 1], parts[at - 2] = swap(parts[at - 1], parts[at - 2]), ""
        text = "".join(parts)
    else:
        text = swap(text, "")
    return text.encode(errors=_RAW)


def header(name: str, value: str, swap: Swap) -> str:
    if value.startswith("Basic ") and (plain := ids.from_base64(value[6:])):
        new = swap(plain, "")
        return value if new == plain else f"Basic {base64.b64encode(new.encode(errors=_RAW)).decode()}"
    return swap(value, name)


def _form(text: str, swap: Swap) -> str:
    fields = text.split("&")
    for at, field in enumerate(fields):
        name, _, raw = field.partition("=")
        old = unquote_plus(raw, errors=_RAW)
        new = _json(old, swap) if old.startswith('{"') else swap(old, unquote_plus(name))
        if new != old:
            fields[at] = f"{name}={quote_plus(new, errors=_RAW)}"
    return "&".join(fields)


def _json(text: str, swap: Swap) -> str:
    key = ""

    def token(found: re.Match[str]) -> str:
        nonlocal key
        if found[1] is None:
            new = swap(found[0], key)
            return new if new == found[0] or new.isdecimal() else json.dumps(new)
        with suppress(ValueError):
            old = json.loads(found[1])
            new = swap(old, "" if found[2] else key)
            key = old if found[2] else key
            if new != old:
                return json.dumps(new) + (found[2] or "")
        return found[0]

    return _JSON_TOKEN.sub(token, text)
