"""What identical reads of the earlier run, with no write between them, show to move by itself."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise

from flagdiff.comparison.observe.observation import VALUE, At, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.matching import asking
from flagdiff.comparison.pairing.polls import BY_TURNS
from flagdiff.model.fields import Steps

_ENOUGH = 3  # reads, for a value; an order that moves once has moved
_MOST = 20

_Place = tuple[Steps, At]


def repeated(pairs: dict[Pair, tuple[Call, Call]], observe: Callable[[Pair, Call, Call], Pair]) -> Iterator[Pair]:
    """Each read against the next, with only the differences that count. Marks their places in the pairs."""
    counts = Counter(call.path for call, _ in pairs.values())
    series: dict[Hashable, list[Pair]] = defaultdict(list)
    for pair, (call, _) in pairs.items():
        if counts[call.path] > 1 and pair.walked and not pair.writes and not pair.waiting:
            caller = [call.exchange.request_headers.get(name) for name in ("authorization", "cookie")]
            series[pair.route, call.writes_before, asking(call), *caller].append(pair)
    for reads in series.values():
        if not any(pair.differences for pair in reads):
            continue
        moves = [observe(first, pairs[first][0], pairs[second][0]) for first, second in pairwise(reads[:_MOST])]
        varying = _varying(reads, moves) if len(reads) >= _ENOUGH else set()
        for found in moves:
            found.differences = [
                one for one in found.differences if one.kind == "order_changed" or (one.steps, one.at) in varying
            ]
            for pair in reads if found.differences else ():
                pair.repeats |= {(one.steps, one.at) for one in found.differences}
            yield found


def _varying(reads: list[Pair], moves: list[Pair]) -> set[_Place]:
    """Where the runs mostly agree, a value moves with the reads and not by itself, unless it takes a few by turns."""
    later: dict[_Place, list[str]] = defaultdict(list)
    for one in (one for pair in reads for one in pair.differences if one.kind == VALUE):
        later[one.steps, one.at].append(repr(one.after))
    found = {place for place, some in later.items() if 3 * len(some) > 2 * len(reads) and len(set(some)) > 1}
    left: dict[_Place, list[str]] = defaultdict(list)
    for one in (one for pair in moves for one in pair.differences if one.kind == VALUE and one.at):
        left[place := (one.steps, one.at)].append(repr(one.before))
        if place in later and len(left[place]) >= BY_TURNS and {repr(one.after), *later[place]} <= set(left[place]):
            found.add(place)
    return found
