"""Bytes to text, and JSON files to typed values, for every file that a user hands over."""

import json
from typing import TypeVar

import msgspec

T = TypeVar("T")


def decode(data: bytes) -> str:
    """UTF-8, or UTF-16 as PowerShell writes it, with or without a byte-order mark. Raises ValueError."""
    return data.decode(json.detect_encoding(data))


def load_json(data: bytes | str, kind: type[T]) -> T:
    """Raises ValueError with the line or the key at fault."""
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except msgspec.ValidationError:
        raise
    except ValueError:  # the standard parser takes byte-order marks and lone surrogates, and its errors name the line
        return msgspec.convert(json.loads(data), type=kind, strict=False)


def explain(error: Exception) -> str:
    """A parser's complaint in a user's terms."""
    if isinstance(error, json.JSONDecodeError):
        if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            return "the JSON is cut off"
        return f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg.removesuffix(' at')})"
    if isinstance(error, UnicodeDecodeError):
        return f"not UTF-8 text (byte {error.start}); save it as UTF-8"
    if isinstance(error, RecursionError):
        return "nested too deeply"
    if isinstance(error, OSError):
        return (error.strerror or str(error)).lower()
    return str(error).replace("`", "")
