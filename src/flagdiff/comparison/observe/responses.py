"""Which parts of two responses can be compared, and in what form."""

from collections.abc import Iterator
from typing import Any

from flagdiff.bodies import headers
from flagdiff.comparison.observe import unparsed
from flagdiff.comparison.observe.observation import VALUE, Difference, Pair
from flagdiff.comparison.observe.walker import Walker
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.exchange import NO_RESPONSE, Exchange
from flagdiff.model.fields import Step
from flagdiff.model.values import EMPTY, Binary, Text, Unreadable

# Recorders cut off only large bodies, and the sizes that they declare for small ones are unreliable.
_TRUNCATION_FROM = 1 << 16


def compare(a: Call, b: Call, walker: Walker, options: Options) -> Any:
    """Fills in the walker's pair, and returns the earlier body if it was walked."""
    pair, one, two = walker.pair, a.exchange, b.exchange
    if why := not_sent(one) or not_sent(two):
        pair.uncompared = f"the replay did not send it: {why}"
        return None
    root = options.root(pair.rules)
    pair.status_only = (
        one.unkept
        or two.unkept
        or not (options.settings.pages or options.settings.page_assets or "document" not in (one.role, two.role))
    )
    if pair.before.status != pair.after.status:
        pair.differences.append(Difference(VALUE, (Step.STATUS,), pair.before.status, pair.after.status, ()))
        if not (_of_one_class(pair) or root.child(Step.STATUS).ignored_by("status_changed")):
            return None
    if pair.status_only:
        return None
    pair.differences += _headers(one, two, options)
    if lost := one.lost or two.lost:
        pair.uncompared = lost
        return None
    labelled_alike = one.headers.get("content-type") == two.headers.get("content-type")
    if one.body == two.body and labelled_alike and one.transcoded == two.transcoded:
        x = y = a.response()
        walker.equal.add(one.body)
    else:
        x, y = unparsed.rest(one, two, walker, root) or bodies(a, b, options)
    pair.uncompared = _cut_off(one, x) or _cut_off(two, y) or (x.reason if type(x) is type(y) is Unreadable else "")
    pair.walked = not pair.uncompared
    if pair.walked and x is not y and not (pair.before.status != pair.after.status and _is_blank(x) and _is_blank(y)):
        walker.walk(x, y, root)
    return x


def not_sent(exchange: Exchange) -> str:
    """Why a replay did not send this call, if so."""
    return exchange.headers.get(headers.NOT_SENT, "")[:100] if exchange.status == NO_RESPONSE else ""


def bodies(a: Call, b: Call, options: Options) -> tuple[Any, Any]:
    x, y = options.decoder.responses(a.exchange, b.exchange)
    return (_as_asked(x, a), _as_asked(y, b)) if type(x) is list and a.exchange.request_body else (x, y)


def _as_asked(answers: Any, call: Call) -> Any:
    """Answers that carry their request's id, as in a JSON-RPC batch, may come in any order."""
    if not all(type(some) is list and all(map(_has_an_id, some)) for some in (answers, call.sent)):
        return answers
    turns = {request["id"]: at for at, request in enumerate(call.sent)}
    return sorted(answers, key=lambda answer: turns.get(answer["id"], len(turns)))


def _has_an_id(value: Any) -> bool:
    return type(value) is dict and type(value.get("id")) in (str, int)


def _of_one_class(pair: Pair) -> bool:
    x, y = pair.before.status, pair.after.status
    return isinstance(x, int) and isinstance(y, int) and x // 100 == y // 100


def _is_blank(body: Any) -> bool:
    return body is EMPTY or body in ({}, "", None)


def _headers(one: Exchange, two: Exchange, options: Options) -> Iterator[Difference]:
    if not options.raw and headers.are_alike(one, two, options.headers):
        return
    ours, theirs = (one.headers, two.headers) if options.raw else headers.of_pair(one, two, options.headers)
    has_bodies = (one.body and two.body) if one.status != two.status else (one.body or two.body or one.lost)
    if one.role == "document" and one.status // 100 == 3 and ("set-cookie" in ours) != ("set-cookie" in theirs):
        ours, theirs = ours | {"set-cookie": ""}, theirs | {"set-cookie": ""}  # Chromium drops a redirect's at times
    for name in sorted(ours.keys() | theirs.keys()) if ours != theirs else ():
        is_compared = options.settings.all_headers or name in options.settings.compared_headers
        if ours.get(name) != theirs.get(name) and (
            options.raw or (is_compared and (has_bodies or name != "content-type"))
        ):
            x, y = (None if name not in side else _spelled(side[name], name) for side in (ours, theirs))
            yield Difference(VALUE, (Step.HEADER, name), x, y, ())


def _spelled(value: Any, name: str = "") -> str:
    """A parsed header in one spelling."""
    if type(value) is dict:
        if name == "set-cookie":
            return "\n".join(f"{cookie}=; {_spelled(rest)}" for cookie, rest in sorted(value.items()))
        parts = (
            key if inner is True else f"{key}={_spelled(inner)}" for key, inner in value.items() if inner is not False
        )
        return "; ".join(sorted(parts))
    return " ".join(map(_spelled, value)) if type(value) is list else "(present)" if value is True else str(value)


def _cut_off(exchange: Exchange, value: Any) -> str:
    held, declared = len(exchange.body), exchange.declared_size
    if type(value) is Unreadable:
        cut = declared > held
    else:
        is_stream = type(value) is list and exchange.transcoded and not exchange.body[-64:].rstrip().endswith(b"]")
        may_end_anywhere = is_stream or type(value) in (Text, Binary)
        cut = may_end_anywhere and held >= _TRUNCATION_FROM and declared > held * 1.01
    return "the recorder cut the body off" if cut else ""
