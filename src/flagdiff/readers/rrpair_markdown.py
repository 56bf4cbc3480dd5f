"""proxymock's markdown layouts, as the JSON form of an RRPair.

The hidden JSON is the base. The visible sections override it: people edit them, and newer files have nothing else.
"""

import base64
import re
from typing import Any

from flagdiff import text
from flagdiff.bodies import json_text
from flagdiff.model.values import ABSENT

_NAMES = r"(REQUEST|RESPONSE|SIGNATURE|METADATA|INTERNAL|GRPC CALL|GRPC MESSAGES|GRPC FRAGMENTS)"
SECTION = re.compile(rf"^### {_NAMES}(?: \(\w+\)| - DO NOT MODIFY)? ###[ \t]*$", re.MULTILINE)

_FENCED = re.compile(r"(`{3,})\w*\n(.*?)\n?\1[ \t]*(?:\n\s*(`{3,})\w*\n(.*?)\n?\3[ \t]*)?", re.DOTALL)
_STATUS_LINE = re.compile(r"HTTP/[\d.]+ (\d{3})\b.*")
_REQUEST_LINE = re.compile(r"(\w+) (\S.*?)(?: HTTP/[\d.]+)?")
_VALUE_END = re.compile(r"((?:[^\\,]|\\.|\\$|,(?! ))*)(?:, |$)")
_TO_CLIENT = 2


def parse(markdown: str) -> dict[str, Any]:
    """Raises ValueError."""
    split = SECTION.split(markdown.replace("\r\n", "\n"))
    sections = dict(zip(split[1::2], split[2::2], strict=True))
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
    _override(response, head, body)

    metadata = dict(re.findall(r"^(\w+): (.*)$", sections.get("METADATA", ""), re.MULTILINE))
    pair.update({key: metadata[key].strip() for key in ("direction", "uuid", "ts") if key in metadata})
    if duration := re.fullmatch(r"(\d+)ms", metadata.get("duration", "")):
        pair["duration"] = int(duration[1])
    pair.setdefault("tags", {}).update(re.findall(r"(?:^|, )([\w-]+)=(.*?)(?=, [\w-]+=|$)", metadata.get("tags", "")))
    return pair


def _head_and_body(section: str) -> tuple[list[str], str]:
    fenced = _FENCED.fullmatch(section.strip())
    if fenced and fenced[3]:
        return fenced[2].splitlines(), fenced[4]
    if not fenced and section.lstrip().startswith("```"):
        raise KeyError("closing fence")
    head, _, body = ("\n" + fenced[2] if fenced else section).partition("\n\n")
    return head.strip().splitlines(), body if fenced else body.removesuffix("\n\n")


def _override(message: dict[str, Any], head: list[str], body: str) -> None:
    headers: dict[str, list[str]] = {}
    for line in head:
        name, _, joined = line.partition(":")
        values = _VALUE_END.findall(joined.strip())[:-1] or [""]
        headers.setdefault(name, []).extend(re.sub(r"\\([\\,])", r"\1", value) for value in values)
    message["headers"] = headers
    stored = base64.b64decode(message.get("bodyBase64", ""))
    if stored and not _was_edited(stored, body):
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
    messages = json_text.parse(_block(sections["GRPC MESSAGES"]))
    for side, to_client in (("req", False), ("res", True)):
        pair["http"][side]["messages"] = [
            one["message"] for one in messages if (one["direction"] == _TO_CLIENT) == to_client
        ]
    if not pair.get("grpcCall", {}).get("completeness", "_COMPLETE").endswith("_COMPLETE"):
        pair["incomplete"] = True
    return pair


def _block(section: str) -> str:
    if not (fenced := _FENCED.fullmatch(section.strip())):
        raise KeyError("closing fence")
    return fenced[2]
