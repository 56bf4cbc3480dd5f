"""Protections that one response has and the other lacks, and what one leaks and the other does not."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from flagdiff.comparison.pairing.call import Call
from flagdiff.model.values import Text, last_key, leaves
from flagdiff.shapes.secrets import CARD, LOOKS, is_card

PROTECTIVE = (
    "strict-transport-security",
    "content-security-policy",
    "x-frame-options",
    "x-content-type-options",
    "referrer-policy",
    "permissions-policy",
    "cross-origin-opener-policy",
    "cross-origin-resource-policy",
)
_ORIGIN, _CREDENTIALS = "access-control-allow-origin", "access-control-allow-credentials"
WATCHED = frozenset((*PROTECTIVE, _ORIGIN, _CREDENTIALS, "set-cookie"))

_SAME_SITE = {"samesite=strict": 2, "samesite=lax": 1}
_LEAKS = {
    **LOOKS,
    "a stack trace": (
        r"Traceback \(most recent call last\)|\bat [\w$.<> ]{1,200} ?\([^()\n]{1,200}:\d+(?::\d+)?\)"
        r"|goroutine \d+ \[running\]|\.rb:\d+:in |#\d+ /\S{1,200}\.php\(\d+\)|\.cs:line \d+"
    ),
}
_SECRET_KEY = re.compile(
    r"pass(word|wd)(_?(hash|digest))?$|secret(_?key)?$|private_?key$|^(ssn|cvv|cvc)$", re.IGNORECASE
)


class Loss(NamedTuple):
    """The cause names the weakness, so it reads right both when it is new and when it is resolved."""

    field: str
    cause: str
    had: object = None
    has: object = None


def losses(before: Call, after: Call, changed: Any) -> Iterator[Loss]:
    """What `after` lost; `changed` is the part of its body that differs. With the calls swapped, what it gained."""
    old, new = before.exchange, after.exchange
    if old.status in (401, 403) and 200 <= new.status < 300:
        yield Loss(":status", "access without the refusal", old.status, new.status)
    if old.status == new.status:  # error pages often come from another layer, with other headers
        for name in PROTECTIVE:
            if name in old.headers and name not in new.headers:
                yield Loss(f":header.{name}", "security header missing", old.headers[name])
        origins = old.headers.get(_ORIGIN), new.headers.get(_ORIGIN)
        if _openness(after) > _openness(before):
            yield Loss(f":header.{_ORIGIN}", "CORS more open", *origins)
        elif all(origins) and new.headers.get(_CREDENTIALS) == "true" != old.headers.get(_CREDENTIALS):
            yield Loss(f":header.{_CREDENTIALS}", "CORS more open", old.headers.get(_CREDENTIALS), "true")
    had, has = _cookies(old.headers.get("set-cookie", "")), _cookies(new.headers.get("set-cookie", ""))
    for name in sorted(had.keys() & has.keys()):
        lost = [flag for flag in ("HttpOnly", "Secure") if flag.lower() in had[name] - has[name]]
        if _same_site(has[name]) < _same_site(had[name]):
            lost.append("SameSite")
        if lost:
            yield Loss(":header.set-cookie", f"cookie without {' and '.join(lost)}", name, name)
    if changed and (leaked := _leaks(changed)):
        yield from (Loss(":body", f"leaks {what}") for what in sorted(leaked - _leaks(before.response())))


def _openness(call: Call) -> int:
    allowed = call.exchange.headers.get(_ORIGIN)
    return 0 if allowed is None else 2 if allowed in ("*", "null") else 1


def _cookies(header: str) -> dict[str, set[str]]:
    cookies = [[part.strip() for part in line.split(";")] for line in header.splitlines()]
    return {parts[0].partition("=")[0]: {part.lower() for part in parts[1:]} for parts in cookies}


def _same_site(attributes: set[str]) -> int:
    return max((_SAME_SITE.get(attribute, 0) for attribute in attributes), default=0)


def _leaks(body: Any) -> set[str]:
    found = set()
    texts = []
    for place, value in leaves(body):
        if type(value) in (str, Text):
            texts.append(value if type(value) is str else "".join(value.lines))
            if value and _SECRET_KEY.search(last_key(place)) and set(value) - set("*•x"):
                found.add("a secret field")
    text = "\n".join(texts)
    found.update(what for what, pattern in _LEAKS.items() if text and re.search(pattern, text))
    if any(is_card(number) for number in CARD.findall(text)):
        found.add("a card number")
    return found
