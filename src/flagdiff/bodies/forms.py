"""URL-encoded and multipart forms. A name that repeats has a list of values."""

from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import parse_qsl


def gather(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, list[Any]] = {}
    for name, value in pairs:
        found.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


def urlencoded(text: str) -> dict[str, Any]:
    return gather(parse_qsl(text, keep_blank_values=True, errors="surrogateescape"))


def multipart(data: bytes, content_type: str, read_part: Callable[[bytes, str], Any]) -> dict[str, Any]:
    """Parts by name, or by position where they have none. Raises ValueError."""
    from email import message_from_bytes

    message = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode(errors="replace") + data)
    if not message.is_multipart() or message.defects:
        raise ValueError("its parts do not close")
    parts = []
    for position, part in enumerate(part for part in message.walk() if not part.is_multipart()):
        payload = part.get_payload(decode=True)
        value = read_part(payload if isinstance(payload, bytes) else b"", str(part.get("content-type", "")))
        if filename := part.get_filename():
            value = {"filename": filename, "content": value}
        parts.append((str(part.get_param("name", position, header="content-disposition")), value))
    return gather(parts)
