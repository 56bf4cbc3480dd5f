"""A call as a report shows it: where it was recorded, and a cURL command that makes it again."""

import json
import re
import shlex

from flagdiff.comparison.pairing.call import Call
from flagdiff.model.exchange import Exchange
from flagdiff.model.report import CallInfo
from flagdiff.model.values import Binary, Unreadable, leaves
from flagdiff.shapes.secrets import MASKED, Mask

_MOST_BODY = 4000
_REQUEST_ID = re.compile(r"(request|correlation|trace)-?id|^traceparent$|^cf-ray$")
_NOT_FOR_CURL = re.compile(r":|sec-|(host|content-length|connection|accept-encoding|user-agent|transfer-encoding)$")


def call_info(call: Call, mask: Mask) -> CallInfo:
    exchange = call.exchange
    headers = (*exchange.headers.items(), *exchange.request_headers.items())
    request_id = next((mask.text(value)[:200] for name, value in headers if _REQUEST_ID.search(name)), None)
    url = mask.text(exchange.url)[:_MOST_BODY]
    ms = None if exchange.ms is None else round(exchange.ms, 1)
    return CallInfo(url, exchange.status, request_id, ms, mask.text(exchange.source), _curl(call, url, mask))


def _curl(call: Call, url: str, mask: Mask) -> str:
    exchange: Exchange = call.exchange
    words = ["curl", "--globoff"]
    if exchange.method != "GET":
        words += ["--head"] if exchange.method == "HEAD" else ["-X", mask.text(exchange.method)]
    words += ["--url", url]
    for name, value in exchange.request_headers.items():
        if not _NOT_FOR_CURL.match(name) and re.fullmatch(r"[\w.-]+", name):  # curl reads "@name" as a file
            words += ["-H", f"{name}: {MASKED if mask.is_secret(name) else mask.text(value)[:1000]}"]
    remark = ""
    if exchange.request_body:
        if (body := _request_text(call, mask)) is None:
            remark = "  # its body is binary or too long to show"
        else:
            words += ["--data-raw", body]
    return " ".join(map(_quoted, words)) + remark


def _request_text(call: Call, mask: Mask) -> str | None:
    exchange = call.exchange
    content_type = exchange.request_headers.get("content-type", "")
    if len(exchange.request_body) > _MOST_BODY or re.match(r"multipart/|application/grpc", content_type):
        return None
    if exchange.request_body.lstrip()[:1] in (b"{", b"[") and type(call.sent) in (dict, list):
        return json.dumps(mask.value(call.sent), ensure_ascii=False, separators=(",", ":"))
    if (
        any(type(value) in (Binary, Unreadable) for _, value in leaves(call.sent))
        or "content-encoding" in exchange.request_headers
    ):
        return None
    return mask.text(exchange.request_body.decode(errors="replace"))


def _quoted(word: str) -> str:
    """One line that a shell reads back as this word; control characters are spelled as bash and zsh take them."""
    if word.isprintable():
        return shlex.quote(word).replace("##[", "#''#[")  # a runner reads ##[ in its log as a command
    return (
        "$'"
        + "".join(
            char if char.isprintable() and char not in "\\'#" else "".join(f"\\x{byte:02x}" for byte in char.encode())
            for char in word
        )
        + "'"
    )
