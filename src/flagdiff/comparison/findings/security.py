"""Protections that one response has and the other lacks, and what one leaks and the other does not."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from flagdiff.comparison.findings import identity
from flagdiff.comparison.findings.builder import Builder
from flagdiff.comparison.pair import Difference, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.model import fields
from flagdiff.model.report import Finding
from flagdiff.shapes.credentials import leaks
from flagdiff.shapes.secrets import revealed

_PROTECTIVE = (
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
_WATCHED = frozenset((*_PROTECTIVE, _ORIGIN, _CREDENTIALS, "set-cookie"))

_SAME_SITE = {"samesite=strict": 2, "samesite=lax": 1}


class Loss(NamedTuple):
    """The cause names the weakness, so it reads right both when it is new and when it is resolved."""

    field: str
    cause: str
    had: object = None
    has: object = None


def findings(builder: Builder) -> Iterator[Finding]:
    changed: dict[Pair, list[Difference]] = defaultdict(list)
    for difference in builder.endpoint.judgement.differences:
        changed[difference.pair].append(difference)
    found: dict[tuple[bool, str], list[tuple[Loss, Pair]]] = defaultdict(list)
    for pair in builder.endpoint.pairs:
        a, b = pair.before, pair.after
        if pair in changed or not _WATCHED.isdisjoint((*a.exchange.headers, *b.exchange.headers)):
            old, new = _what_differs(pair, changed.get(pair, []))
            shown = [one for one in changed.get(pair, ()) if revealed(one.before, one.after)]
            bared = [Loss(":body", "shows a value that was blanked out")] * bool(shown)
            for is_new, lost in ((True, [*_losses(a, b, new), *bared]), (False, list(_losses(b, a, old)))):
                for loss in lost:
                    found[is_new, loss.field].append((loss, pair))
    for (is_new, name), losses in found.items():
        field = builder.endpoint.root
        for step in fields.parse(name):
            field = field.child(step)
        if is_new and builder.is_hidden(field, "security"):
            continue
        causes, (first, pair) = sorted({loss.cause for loss, _ in losses}), losses[0]
        had, has = (builder.mask.value(value) for value in (first.had, first.has))
        finding = builder.finding(
            name,
            "security",
            identity.digest(causes),
            (pair.before, pair.after),
            before=had if is_new else has,
            after=has if is_new else had,
            count=len(losses),
            subject=name,
            cause="; ".join(causes),
        )
        if is_new:
            builder.sources[finding.id] = pair
            yield finding
        else:
            builder.resolved.append(finding)


def _what_differs(pair: Pair, differences: list[Difference]) -> tuple[Any, Any]:
    if differences and not pair.walked:
        return pair.before.response(), pair.after.response()
    in_body = [one for one in differences if one.kind not in ("order_changed", "header_changed")]
    return [_in_place(one, one.before) for one in in_body], [_in_place(one, one.after) for one in in_body]


def _in_place(difference: Difference, value: Any) -> Any:
    for step in reversed(difference.field.steps):
        value = {step: value} if isinstance(step, str) else value
    return value


def _losses(before: Call, after: Call, changed: Any) -> Iterator[Loss]:
    """What `after` lost; `changed` is the part of its body that differs. With the calls swapped, what it gained."""
    old, new = before.exchange, after.exchange
    if old.status in (401, 403) and 200 <= new.status < 300:
        yield Loss(":status", "access without the refusal", old.status, new.status)
    if old.status == new.status:  # error pages often come from another layer, with other headers
        for name in _PROTECTIVE:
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
    if changed and (leaked := leaks(changed)):
        yield from (Loss(":body", f"leaks {what}") for what in sorted(leaked - leaks(before.response())))


def _openness(call: Call) -> int:
    allowed = call.exchange.headers.get(_ORIGIN)
    return 0 if allowed is None else 2 if allowed in ("*", "null") else 1


def _cookies(header: str) -> dict[str, set[str]]:
    cookies = [[part.strip() for part in line.split(";")] for line in header.splitlines()]
    return {parts[0].partition("=")[0]: {part.lower() for part in parts[1:]} for parts in cookies}


def _same_site(attributes: set[str]) -> int:
    return max((_SAME_SITE.get(attribute, 0) for attribute in attributes), default=0)
