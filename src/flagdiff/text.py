"""Bytes to text, and JSON files to typed values, for every file that a user hands over."""

import json
import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]\w\w\\ud[c-f]|(ud[89a-f]))", re.IGNORECASE)  # the group is a lone surrogate
_MALFORMED = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")
_NOT_UTF8 = "not UTF-8 text; save it as UTF-8"


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 as PowerShell writes it, with or without a byte-order mark. Raises ValueError."""
    return data.decode(json.detect_encoding(data), errors)


def as_utf8(data: bytes) -> bytes:
    """`decode(data).encode()`, without two copies of a large file that needs neither."""
    return data if json.detect_encoding(data) == "utf-8" else decode(data).encode()


def load_json(data: bytes | str | msgspec.Raw, kind: type[T]) -> T:
    """Of text or UTF-8. Raises ValueError with the line or the key at fault."""
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError as error:
        data = data.encode() if isinstance(data, str) else bytes(data)
        if not any(found[1] for found in _ESCAPE.finditer(data)):
            raise ValueError(_located(str(error), data)) from None
    # JavaScript writes half a surrogate pair as an escape that UTF-8 cannot hold. It is kept as those six characters.
    return load_json(_ESCAPE.sub(lambda found: b"\\" + found[0] if found[1] else found[0], data), kind)


def _located(complaint: str, data: bytes) -> str:
    if not (malformed := _MALFORMED.fullmatch(complaint)):
        return _NOT_UTF8 if "UTF-8" in complaint else "the JSON is cut off"
    at = int(malformed[2])
    line, column = data.count(b"\n", 0, at) + 1, at - data.rfind(b"\n", 0, at)
    return f"not valid JSON at line {line}, column {column} ({malformed[1]})"


def explain(error: Exception) -> str:
    """A parser's complaint in a user's terms."""
    if isinstance(error, UnicodeDecodeError):
        return _NOT_UTF8
    if isinstance(error, RecursionError):
        return "nested too deeply"
    if isinstance(error, OSError):
        return (error.strerror or str(error)).lower()
    return str(error).replace("`", "").replace("Invalid RFC3339 encoded date", "Expected a date as YYYY-MM-DD")
