"""A call as a report shows it: where it was recorded, and a cURL command that makes it again."""

import json
import re
import shlex
from urllib.parse import parse_qsl, unquote
from weakref import WeakKeyDictionary

from flagdiff.comparison.pairing.call import Call
from flagdiff.model.fields import words, write
from flagdiff.model.report import CallInfo
from flagdiff.model.values import Binary, Place, Unreadable, last_key, leaves, spelled
from flagdiff.shapes.secrets import Mask

_MOST_BODY, _MOST_HEADER = 4000, 1000
_REQUEST_ID = re.compile(r"(request|correlation|trace)-?id|^traceparent$|^cf-ray$")
_NOT_FOR_CURL = re.compile(r":|sec-|(host|content-length|connection|accept-encoding|user-agent|transfer-encoding)$")
_LIKE_A_PASSWORD = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9!#$%&?])").match
_MARK = "\ud800"  # stands around a variable's name; masked text has no lone surrogate of its own
_PREFIX = "REQ_"  # so that a recording cannot name a variable that the reader's shell already has

_made: WeakKeyDictionary[Mask, dict[Call, CallInfo]] = WeakKeyDictionary()  # many findings show one call


def call_info(call: Call, mask: Mask) -> CallInfo:
    made = _made.setdefault(mask, {})
    if call not in made:
        made[call] = _info(call, mask)
    return made[call]


def _info(call: Call, mask: Mask) -> CallInfo:
    exchange = call.exchange
    headers = (*exchange.headers.items(), *exchange.request_headers.items())
    request_id = next((mask.header(name, value)[:200] for name, value in headers if _REQUEST_ID.search(name)), None)
    url = mask.of_request().text(exchange.url)[:_MOST_BODY]
    ms = None if exchange.ms is None else round(exchange.ms, 1)
    return CallInfo(url, exchange.status, request_id, ms, mask.text(exchange.source), _curl(call, mask))


def asked(call: Call, common: str, mask: Mask) -> str:
    """Of a pair's `asked`, the values that tell a reader something, and that the cURL command shows too."""
    if not common.strip("* "):
        return ""
    path, _, query = mask.of_request().text(call.exchange.url).partition("#")[0].partition("?")
    segments = {unquote(segment) for segment in path.split("/")}
    found = [word for word in common.split() if word != "*" and word in segments]
    pairs = parse_qsl(query, keep_blank_values=True, max_num_fields=None)
    sent: list[tuple[Place, object]] = [((name,), value) for name, value in pairs]
    if call.exchange.request_body and _request_text(call, in_body := mask.of_request(body=True)) is not None:
        sent += leaves(in_body.value(call.sent))
    for place, value in sorted(sent, key=lambda one: write(one[0])):
        name, text = write(place), spelled(value)
        if f" {name}={text} " in f" {common} " and not (last_key(place).startswith("@xmlns") or _LIKE_A_PASSWORD(text)):
            found.append(f"{name}={value if type(value) is str else json.dumps(value)}")
    return " ".join(found)[:200]


class _Variables:
    """A shell variable for each hidden value, named after its key."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask.of_request()
        self._names: dict[str, str] = {}

    def __call__(self, key: str, value: str) -> str:
        if value not in self._names:
            is_safe = key and self._mask.text(key) == key
            stem = _PREFIX + (re.sub(r"[^A-Z0-9_]", "", "_".join(words(key)).upper())[:40] if is_safe else "VALUE")
            taken = set(self._names.values())
            numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 2))
            self._names[value] = next(name for name in numbered if name not in taken) if stem in taken else stem
        return _MARK + self._names[value] + _MARK


def _curl(call: Call, mask: Mask) -> str:
    exchange, variables = call.exchange, _Variables(mask)
    head = mask.of_request(variables)
    command = ["curl", "--globoff"]
    if exchange.method != "GET":
        command += ["--head"] if exchange.method == "HEAD" else ["-X", mask.text(exchange.method)]
    command += ["--url", head.text(exchange.url[: 2 * _MOST_BODY])[:_MOST_BODY]]
    for name, value in exchange.request_headers.items():
        if not _NOT_FOR_CURL.match(name) and re.fullmatch(r"[\w.-]+", name):  # curl reads "@name" as a file
            command += ["-H", f"{name}: {head.header(name, value)[:_MOST_HEADER]}"]
    remark = ""
    if exchange.request_body:
        if (body := _request_text(call, mask.of_request(variables, body=True))) is None:
            remark = "  # its body is binary or too long to show"
        else:
            command += ["--data-raw", body]
    return " ".join(map(_with_variables, command)) + remark


def _request_text(call: Call, mask: Mask) -> str | None:
    exchange = call.exchange
    content_type = exchange.request_headers.get("content-type", "")
    if len(exchange.request_body) > _MOST_BODY or re.match(r"multipart/|application/grpc", content_type):
        return None
    text = exchange.request_body.decode(errors="replace")
    if text.lstrip()[:1] in ("{", "[") and type(call.sent) in (dict, list):
        return _as_json(call.sent, mask.value(call.sent))
    is_binary = "\0" in text or any(type(value) in (Binary, Unreadable) for _, value in leaves(call.sent))
    return None if is_binary or "content-encoding" in exchange.request_headers else mask.body_text(text, call.sent)


def _as_json(sent: object, masked: object) -> str:
    """The variable for a number gets no quotes."""
    if isinstance(sent, dict) and isinstance(masked, dict):
        inner = sent.values() if len(sent) == len(masked) else masked.values()
        pairs = zip(inner, masked.items(), strict=True)
        return "{" + ",".join(f"{_as_json(key, key)}:{_as_json(was, now)}" for was, (key, now) in pairs) + "}"
    if isinstance(sent, list) and isinstance(masked, list):
        return "[" + ",".join(map(_as_json, sent, masked)) + "]"
    return masked if isinstance(masked, str) and not isinstance(sent, str) else json.dumps(masked, ensure_ascii=False)


def _with_variables(word: str) -> str:
    """With `:?`, the shell stops and names a variable that is not set."""
    parts = word.split(_MARK)
    parts = parts if len(parts) % 2 else parts[:-1]  # the word was cut within a name
    return "".join(f'"${{{part}:?}}"' if at % 2 else part and _quoted(part) for at, part in enumerate(parts)) or "''"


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
