"""Protections that one response's status and headers have, and the other's lack."""

from collections.abc import Iterator

from flagdiff.comparison.observe.observation import Loss
from flagdiff.model.exchange import Exchange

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
_OF_A_COOKIE = ("HttpOnly", "Secure", "SameSite=Strict", "SameSite=Lax", "SameSite=None")
_SAME_SITE = {"samesite=strict": 2, "samesite=lax": 1}


def losses(before: Exchange, after: Exchange) -> tuple[list[Loss], list[Loss]] | None:
    """What the later side lost, and what it gained."""
    if before.status == after.status and _WATCHED.isdisjoint(before.headers) and _WATCHED.isdisjoint(after.headers):
        return None
    lost, gained = list(_lost(before, after)), list(_lost(after, before))
    return (lost, gained) if lost or gained else None


def _lost(old: Exchange, new: Exchange) -> Iterator[Loss]:
    if old.status in (401, 403) and 200 <= new.status < 300:
        yield Loss(":status", "access without the refusal", old.status, new.status)
    if old.status == new.status:  # error pages often come from another layer, with other headers
        for name in _PROTECTIVE:
            if name in old.headers and name not in new.headers:
                yield Loss(f":header.{name}", "security header missing", old.headers[name])
        origins = old.headers.get(_ORIGIN), new.headers.get(_ORIGIN)
        if _openness(origins[1]) > _openness(origins[0]):
            yield Loss(f":header.{_ORIGIN}", "CORS more open", *origins)
        elif all(origins) and new.headers.get(_CREDENTIALS) == "true" != old.headers.get(_CREDENTIALS):
            yield Loss(f":header.{_CREDENTIALS}", "CORS more open", old.headers.get(_CREDENTIALS), "true")
    had, has = _cookies(old.headers.get("set-cookie", "")), _cookies(new.headers.get("set-cookie", ""))
    for name in sorted(had.keys() & has.keys()):
        lost = [flag for flag in ("HttpOnly", "Secure") if flag.lower() in had[name] - has[name]]
        if _same_site(has[name]) < _same_site(had[name]):
            lost.append("SameSite")
        if lost:
            both = (_protected(name, side[name]) for side in (had, has))
            yield Loss(":header.set-cookie", f"cookie without {' and '.join(lost)}", *both)


def _protected(cookie: str, attributes: set[str]) -> str:
    return "; ".join([cookie, *(one for one in _OF_A_COOKIE if one.lower() in attributes)])


def _openness(allowed: str | None) -> int:
    return 0 if allowed is None else 2 if allowed in ("*", "null") else 1


def _cookies(header: str) -> dict[str, set[str]]:
    cookies = [[part.strip() for part in line.split(";")] for line in header.splitlines()]
    return {parts[0].partition("=")[0]: {part.lower() for part in parts[1:]} for parts in cookies}


def _same_site(attributes: set[str]) -> int:
    return max((_SAME_SITE.get(attribute, 0) for attribute in attributes), default=0)
