"""proxymock's markdown layouts, as the JSON form of an RRPair.

The hidden JSON is the base. The visible sections override it: people edit them, and newer files have nothing else.
"""

import re
from typing import Any

from flagdiff import text
from flagdiff.bodies import json_text
from flagdiff.model.values import ABSENT
from flagdiff.readers.har_entry import from_base64

_NAMES = r"(REQUEST|RESPONSE|SIGNATURE|METADATA|INTERNAL|GRPC CALL|GRPC MESSAGES|GRPC FRAGMENTS)"
_HEADING = rf"### {_NAMES}(?: \(\w+\)| - DO NOT MODIFY)? ###"
START = re.compile(f"{_HEADING}|SPEEDSCALE GRPC RECORDING")

_SECTION = re.compile(rf"^{_HEADING}[ \t]*$", re.MULTILINE)
_OPENING_FENCE = re.compile(r"(`{3,}+)\w*[ \t]*(?=\n)")
_STATUS_LINE = re.compile(r"HTTP/[\d.]+ (\d{3})\b.*")
_REQUEST_LINE = re.compile(r"(\w+) (\S.*?)(?: HTTP/[\d.]+)?")
_VALUE_END = re.compile(r"((?:[^\\,]|\\.|\\$|,(?! ))*+)(?:, |$)")
_TO_CLIENT = 2


def parse(markdown: str) -> dict[str, Any]:
    """Raises ValueError."""
    split = _SECTION.split(markdown.replace("\r\n", "\n"))
    sections = dict(zip(split[1::2], split[2::2], strict=True))
    if len(sections) < len(split) // 2:
        raise ValueError("the RRPair has a section twice; a file holds one exchange")
    try:
        return _stream(sections) if "GRPC CALL" in sections else _exchange(sections)
    except KeyError as error:
        raise ValueError(f"the RRPair is cut off or damaged: it has no {error.args[0]}") from None
    except (TypeError, AttributeError):
        raise ValueError("the RRPair's JSON does not have the expected form") from None


def _exchange(sections: dict[str, str]) -> dict[str, Any]:
    hidden = re.search(r"^json: (.*)", sections.get("INTERNAL", ""), re.MULTILINE)
    if hidden is None and ("INTERNAL" in sections or "METADATA" not in sections):
        raise KeyError("INTERNAL section")
    pair: dict[str, Any] = text.load_json(hidden[1], dict) if hidden else {}
    http = pair.setdefault("http", {})
    request, response = http.setdefault("req", {}), http.setdefault("res", {})

    head, body = _head_and_body(sections["REQUEST"])
    if not (line := _REQUEST_LINE.fullmatch(head.pop(0) if head else "")):
        raise KeyError("request line")
    request["method"], request["absoluteUrl"] = line[1], line[2]
    _override(request, head, body)

    head, body = _head_and_body(sections["RESPONSE"])
    if head and (line := _STATUS_LINE.fullmatch(head[0])):
        response["statusCode"] = int(line[1])
        del head[0]
    elif not hidden:
        raise KeyError("INTERNAL section")
    _override(response, head, body)

    metadata = dict(re.findall(r"^(\w+): (.*)$", sections.get("METADATA", ""), re.MULTILINE))
    pair.update({key: metadata[key].strip() for key in ("direction", "uuid", "ts") if key in metadata})
    if duration := re.fullmatch(r"(\d+)ms", metadata.get("duration", "")):
        pair["duration"] = int(duration[1])
    pair.setdefault("tags", {}).update(re.findall(r"(?:^|, )([\w-]+)=(.*?)(?=, [\w-]+=|$)", metadata.get("tags", "")))
    return pair


def _head_and_body(section: str) -> tuple[list[str], str | None]:
    """The body is None where the file has no block for it."""
    body: str | None
    if not (fence := _OPENING_FENCE.match(fenced := section.strip())):
        head, _, body = section.partition("\n\n")
        body = body.removesuffix("\n\n")
    else:
        head, closed, rest = fenced[fence.end() :].partition("\n" + fence[1])
        if not closed:
            raise KeyError("closing fence")
        head, joined, body = head.partition("\n\n")  # a few files have both in one block
        body = _block(rest) if rest else body if joined else None
    return [line for line in head.split("\n") if line.strip()], body


def _override(message: dict[str, Any], head: list[str], body: str | None) -> None:
    headers: dict[str, list[str]] = {}
    for line in head:
        name, _, joined = line.partition(":")
        values = _VALUE_END.findall(joined.strip())[:-1] or [""]
        headers.setdefault(name, []).extend(re.sub(r"\\([\\,])", r"\1", value) for value in values)
    message["headers"] = headers
    stored = from_base64(message.get("bodyBase64", ""))
    if body is None or (stored and not _was_edited(stored, body)):
        return
    message.pop("bodyBase64", None)
    message["body"] = body


def _was_edited(stored: bytes, visible: str) -> bool:
    """The writer re-indents what it shows, and shows a placeholder or nothing for binary data."""
    try:
        original = stored.decode()
    except UnicodeDecodeError:
        return json_text.container(visible) is not ABSENT or (stored.startswith(b"\x1f\x8b") and bool(visible.strip()))
    if json_text.container(visible) is not ABSENT:
        return True
    return "\0" not in original and "".join(original.split()) != "".join(visible.split())


def _stream(sections: dict[str, str]) -> dict[str, Any]:
    pair: dict[str, Any] = text.load_json(_block(sections["GRPC CALL"]), dict)
    messages = text.load_json(_block(sections["GRPC MESSAGES"]), list)
    for side, to_client in (("req", False), ("res", True)):
        pair["http"][side]["messages"] = [
            one["message"] for one in messages if (one["direction"] == _TO_CLIENT) == to_client
        ]
    if not pair.get("grpcCall", {}).get("completeness", "_COMPLETE").endswith("_COMPLETE"):
        pair["incomplete"] = True
    return pair


def _block(section: str) -> str:
    """Up to the section's last fence, so that a body may hold fences of its own."""
    fence = _OPENING_FENCE.match(fenced := section.strip())
    if not (fence and fenced.endswith(fence[1], fence.end())):
        raise KeyError("closing fence")
    return fenced[fence.end() : -len(fence[1])].removesuffix("\n").removeprefix("\n")
