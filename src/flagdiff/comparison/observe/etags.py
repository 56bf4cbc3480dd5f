"""An ETag's value is free, but where the earlier run's follows a write, the later run's may not stay behind."""

from collections.abc import Iterator

from flagdiff.comparison.observe.observation import VALUE, Difference, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.fields import Step


def stale(pairs: dict[Pair, tuple[Call, Call]]) -> Iterator[tuple[Pair, Difference]]:
    """Without a write, a body may differ only by its clock, which a tag need not follow."""
    last: dict[str, tuple[Call, Call]] = {}
    for pair, (a, b) in pairs.items():
        if (y := _tag(b)) and (x := _tag(a)):
            (old_a, old_b), last[b.exchange.url] = last.get(b.exchange.url, (a, b)), (a, b)
            is_written = pair.writes or b.writes_before > old_b.writes_before
            if is_written and x != _tag(old_a) and y == _tag(old_b) and b.exchange.body != old_b.exchange.body:
                yield pair, Difference(VALUE, (Step.HEADER, "etag"), x, y, (), stale=True)


def _tag(call: Call) -> str | None:
    exchange = call.exchange
    return exchange.headers.get("etag") if exchange.status == 200 and exchange.body else None
