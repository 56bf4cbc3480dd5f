"""Text that travels as base64 in a field, such as a file's content."""

import base64
import re

_SHORTEST = 12
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{4}[A-Za-z0-9+/_\r\n-]*+={0,2}\s*")


def inside(value: str) -> str | None:
    """The UTF-8 text that a string spells in base64, or None. Either alphabet; wrapped or not, padded or not."""
    if len(value) < _SHORTEST or not _BASE64.fullmatch(value):
        return None
    digits = "".join(value.split()).rstrip("=")
    try:
        text = base64.b64decode(digits + "==", altchars=b"-_").decode().removeprefix("\ufeff")
    except ValueError:
        return None
    is_text = text.isprintable() or not re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text)
    return text if is_text and text.strip() else None
