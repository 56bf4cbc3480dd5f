"""The response headers that a caller can see, parsed so that another spelling is the same value."""

import codecs
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from flagdiff.bodies.keys import steady
from flagdiff.model.exchange import Exchange

VALIDATORS = ("etag", "last-modified")  # they follow the body, which is compared itself, and the deployment
NOT_SENT = "x-flagdiff-not-sent"  # why a replay did not send a call; it stands in place of the response

_NOT_THE_APPLICATIONS = re.compile(
    r"""
    # the transport's
    :.* | connection | keep-alive | transfer-encoding | content-(length|encoding|md5|digest) | te | trailer | upgrade
    | date | age | alt-svc | via | proxy-.* | sec-websocket-(accept|extensions) | grpc-(status|(accept-)?encoding)
    | status | x-firefox-.* | x-speedscale-.*
    # the server's and its proxies'
    | server | x-(powered-by|generator|aspnet(mvc)?-version|served-by|timer|varnish|backend(-server)?|host(name)?)
    | (x-)?(cf|fly|fastly|akamai|envoy|vercel|nf|kong|azure|datadog|b3|amz-cf)-.* | x-amz-(id-2|crc32)
    | (.*-)?cache(-status|-hits?|-lookup)? | nel | report-to | reporting-endpoints | x-nextjs-(prerender|postponed)
    # one request's tracing and timing
    | .*(request|correlation|trace|span|transaction|apigw)-?id | trace(parent|state|response) | sentry-trace | baggage
    | x-cloud-trace-context | server-timing | (x-)?rate-?limit(-.*)?
    | (.*-)?(runtime|elapsed|took|(response|process(ing)?|execution)-?time(-ms)?)
    """,
    re.VERBOSE,
)
_PARAMETER = re.compile(r'([^\s=;,"]+)(?:\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;,]*)))?')
_LINK = re.compile(r'<([^<>]*)>((?:[^<"]|"[^"]*")*+)')
_HINTS = {"preload", "modulepreload", "preconnect", "prefetch", "dns-prefetch"}
_ONE_USE = re.compile(r"'(nonce|sha\d+)-[^']*'")
_READ_BY_ITS_CHARSET = re.compile(r"text/(?!json|event-stream)|.*[/+](xml|javascript|csv)$").match
_STARTS_AS_JSON = re.compile(rb'\s*(\[\s*"|(\[\s*)?\{\s*")').match
_ORIGIN = re.compile(r"\w+://[^/?#]*")


def of(exchange: Exchange, also: Collection[str] = ()) -> dict[str, Any]:
    """By lower-case name. Those in `also` are never left out. The values are shared: do not change them."""
    found = {}
    for name, value in exchange.headers.items():
        if name in also and (name in VALIDATORS or not _is_seen(name)):
            found[name] = value
        elif _is_seen(name):
            if name == "link" and (origin := _ORIGIN.match(exchange.url)):
                value = value.replace(f"<{origin[0]}/", "</")
            if (parsed := _parsed(name, value) if name in _GRAMMARS else value.strip()) not in ([], {}):
                found[name] = parsed
    return found


def are_alike(before: Exchange, after: Exchange, also: Collection[str] = ()) -> bool:
    """Without parsing any: they differ only in what is left out."""
    ours, theirs = before.headers, after.headers
    return ours == theirs or not any(_is_seen(name) or name in also for name, _ in ours.items() ^ theirs.items())


def of_pair(before: Exchange, after: Exchange, also: Collection[str] = ()) -> tuple[dict[str, Any], dict[str, Any]]:
    """A 304 leaves out the headers that have not changed, so beside a full answer it lacks none."""
    a, b = of(before, also), of(after, also)
    if _is_relabelled(before, after):
        for side, exchange in ((a, before), (b, after)):
            side["content-type"] += (charset := _charset(exchange)) and f"; charset={charset}"
    if (before.status == 304) != (after.status == 304):
        return (b | a, b) if before.status == 304 else (a, a | b)
    return a, b


def _is_relabelled(before: Exchange, after: Exchange) -> bool:
    """Whether one type of text has another charset, and holds characters that a client reads by it."""
    if before.headers.get("content-type") == after.headers.get("content-type") or before.media_type != after.media_type:
        return False
    is_ascii = before.body.isascii() and after.body.isascii()
    if is_ascii or not _READ_BY_ITS_CHARSET(after.media_type) or _STARTS_AS_JSON(after.body):
        return False
    unlabelled = "" if after.media_type.startswith("text/") else "utf-8"
    return (_charset(before) or unlabelled) != (_charset(after) or unlabelled)


def _charset(exchange: Exchange) -> str:
    name = str(_directives(exchange.headers["content-type"]).get("charset", "")).lower()
    with suppress(LookupError, ValueError):
        return codecs.lookup(name).name.replace("iso8859", "iso-8859")
    return name


@lru_cache(maxsize=1024)
def _is_seen(name: str) -> bool:
    return not _NOT_THE_APPLICATIONS.fullmatch(name)


@lru_cache(maxsize=1024)
def _parsed(name: str, value: str) -> Any:
    return _GRAMMARS[name](value)


def _number(text: str) -> int | str:
    return int(text) if text.isdecimal() and len(text) < 19 else text


def _directives(value: str) -> dict[str, Any]:
    """`a, b=1; c="d"`. A name that stands alone is true."""
    return {
        found[1].lower(): found[2] if found[2] is not None else True if found[3] is None else _number(found[3].strip())
        for found in _PARAMETER.finditer(value)
    }


def _names(value: str) -> list[str]:
    return sorted(set(value.lower().replace(",", " ").split()))


def _methods(value: str) -> list[str]:
    return [name.upper() for name in _names(value)]


def _vary(value: str) -> list[str]:
    return [name for name in _names(value) if name != "accept-encoding"]  # which comes and goes with compression


def _links(value: str) -> dict[str, Any]:
    found: dict[str, list[str]] = {}
    for target, parameters in _LINK.findall(value):
        path, mark, query = target.partition("?")
        in_order = sorted(query.split("&"), key=lambda pair: pair.partition("=")[0])
        for relation in set(str(_directives(parameters).get("rel", "")).lower().split() or [""]) - _HINTS:
            found.setdefault(relation, []).append(path + mark + "&".join(in_order))
    return {relation: targets[0] if len(targets) == 1 else targets for relation, targets in sorted(found.items())}


def _disposition(value: str) -> dict[str, Any]:
    kind, _, rest = value.partition(";")
    found = {name: str(text) for name, text in _directives(rest).items()}
    if "filename*" in found:
        charset, _, name = found.pop("filename*").partition("'")
        found["filename"] = unquote(name.partition("'")[2], "latin-1" if "8859" in charset else "utf-8")
    return {"type": kind.strip().lower(), **found}


def _policy(value: str) -> dict[str, list[str]]:
    """Nonces and the hashes of a build's inline scripts keep only their presence."""
    found: dict[str, set[str]] = {}
    for directive in re.split("[;,]", _ONE_USE.sub(r"'\1'", value)):
        if words := directive.split():
            found.setdefault(words[0].lower(), set()).update(words[1:])
    return {name: sorted(sources) for name, sources in found.items()}


def _cookies(value: str) -> dict[str, Any]:
    """Each cookie's attributes. Its value is often a credential, so only whether it has one is kept."""
    found = {}
    for line in value.split("\n"):
        pair, _, rest = line.partition(";")
        name, _, text = pair.partition("=")
        cookie: dict[str, Any] = {"empty": text.strip() in ("", '""')}
        for key, mark, setting in (part.strip().partition("=") for part in rest.split(";") if part.strip()):
            key = key.lower()
            is_flag = key == "expires" or not mark
            cookie[key] = True if is_flag else _number(setting if key == "path" else setting.lower())
        found[steady(name.strip())] = cookie
    return found


def _time(value: str) -> str:
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(value).isoformat()
    return value.strip()


_GRAMMARS: dict[str, Callable[[str], Any]] = {
    "content-type": lambda value: value.partition(";")[0].strip().lower(),
    **dict.fromkeys(VALIDATORS, lambda _: True),
    "link": _links,
    "vary": _vary,
    "content-disposition": _disposition,
    "set-cookie": _cookies,
    **dict.fromkeys(("allow", "access-control-allow-methods"), _methods),
    **dict.fromkeys(("expires", "sunset"), _time),
    **dict.fromkeys(("content-security-policy", "content-security-policy-report-only"), _policy),
    **dict.fromkeys(
        ("cache-control", "cdn-cache-control", "surrogate-control", "pragma", "strict-transport-security"), _directives
    ),
    **dict.fromkeys(
        (
            *("access-control-allow-headers", "access-control-expose-headers", "accept-ranges", "accept-patch"),
            *("content-language", "x-frame-options", "x-content-type-options", "x-robots-tag"),
        ),
        _names,
    ),
}
