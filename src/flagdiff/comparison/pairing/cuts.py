"""Where a test of thousands of calls, as a proxy records a whole suite, can be cut into stretches that pair alone.

A cut stands only where every run is plainly at the same point. Parallel callers leave few such points, or none.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from flagdiff.bodies.decoder import Decoder
from flagdiff.comparison.pairing.call import READS, Call
from flagdiff.comparison.sequence import in_order
from flagdiff.model.exchange import Exchange

_IN_STEP = 16  # requests on each side of a cut that must be alike in every run
_WITH_A_DIGIT = re.compile(r"(?<=[/=])[^/?&=\d]*+\d[^/?&=]*+")


class Outline(NamedTuple):
    """One run's requests, as checksums. A request that is repeated at once counts as one step."""

    starts: list[int]  # each step's position among the calls, and then the number of calls
    shapes: list[int]  # without what may be generated
    requests: list[int]
    poll_ends: list[int]  # the last step that soon repeats this one, or one before it, with no write between
    writes: list[int]  # their positions


def outline(exchanges: list[Exchange], decoder: Decoder) -> Outline:
    found = Outline([], [], [], [], [])
    reads: dict[int, int] = {}
    for at, exchange in enumerate(exchanges):
        target = f"{exchange.method} /{exchange.url.split('/', 3)[-1]}"
        request = crc32(exchange.request_body, crc32(target.encode(errors="replace")))
        if not found.requests or request != found.requests[-1]:
            call = Call(exchange, at, decoder) if exchange.request_body else None
            shape = _WITH_A_DIGIT.sub("", target) + (call.operation if call else "")
            found.poll_ends.append(step := len(found.starts))
            found.starts.append(at)
            found.shapes.append(crc32(shape.encode(errors="replace")))
            found.requests.append(request)
            if call.reads if call else exchange.method in READS:
                if step - reads.get(request, step) <= _IN_STEP:
                    found.poll_ends[reads.get(request, step)] = step
                reads[request] = step
            else:
                found.writes.append(at)
                reads.clear()
    found.starts.append(len(exchanges))
    return found._replace(poll_ends=list(accumulate(found.poll_ends, max)))


def cuts(outlines: list[Outline], size: int) -> list[tuple[int, ...]]:
    """Positions in each run, from its start to its end, with at least `size` calls of the first run between two."""
    first, ends = outlines[0], tuple(one.starts[-1] for one in outlines)
    finders = [_same_point(first, other) for other in outlines[1:]]
    found = [(0,) * len(outlines)]
    for step, start in enumerate(first.starts):
        if found[-1][0] + size <= start <= ends[0] - size:
            others = [at for find in finders if (at := find(step)) is not None]
            found += [(start, *others)] * (len(others) == len(finders))
    return [*found, ends]


def _same_point(a: Outline, b: Outline) -> Callable[[int], int | None]:
    """From a step of one run to the position in the other before which the same has been asked."""
    if not b.shapes:
        return lambda _: 0
    # Where calls are missing among like ones, lining up from the start and from the end give different answers.
    forward, backward = dict(in_order(a.shapes, b.shapes)), dict(in_order(a.shapes[::-1], b.shapes[::-1]))
    counts = Counter(a.requests), Counter(b.requests)
    once = {request: j for j, request in enumerate(b.requests) if counts[0][request] == 1 == counts[1][request]}
    latest = list(accumulate((once.get(request, -1) for request in a.requests), max))
    earliest = list(accumulate((once.get(request, len(b.shapes)) for request in reversed(a.requests)), min))[::-1]

    def find(i: int) -> int | None:
        j = forward.get(i, 0)
        if min(i, j) < _IN_STEP or backward.get(len(a.shapes) - 1 - i) != len(b.shapes) - 1 - j:
            return None
        is_in_step = a.shapes[i - _IN_STEP : i + _IN_STEP] == b.shapes[j - _IN_STEP : j + _IN_STEP]
        may_swap = a.shapes[i - 1] == a.shapes[i] and a.requests[i - 1 : i + 1] != b.requests[j - 1 : j + 1]
        parts_a_pair = latest[i - 1] >= j or earliest[i] < j
        parts_a_poll = a.poll_ends[i - 1] >= i or b.poll_ends[j - 1] >= j
        return b.starts[j] if is_in_step and not (may_swap or parts_a_pair or parts_a_poll) else None

    return find
