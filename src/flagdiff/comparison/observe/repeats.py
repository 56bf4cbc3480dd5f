"""What identical reads of the earlier run, with no write between them, show to move by itself."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise

from flagdiff.comparison.observe.observation import VALUE, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.matching import asking

_ENOUGH = 3  # reads, for a value; an order that moves once has moved
_MOST = 20


def repeated(pairs: dict[Pair, tuple[Call, Call]], observe: Callable[[Pair, Call, Call], Pair]) -> Iterator[Pair]:
    """Each read against the next, with only the differences that count. Marks their places in the pairs."""
    counts = Counter(call.path for call, _ in pairs.values())
    series: dict[Hashable, list[Pair]] = defaultdict(list)
    for pair, (call, _) in pairs.items():
        if counts[call.path] > 1 and pair.walked and not pair.writes and not pair.waiting:
            caller = [call.exchange.request_headers.get(name) for name in ("authorization", "cookie")]
            series[pair.route, call.writes_before, asking(call), *caller].append(pair)
    for reads in series.values():
        apart = Counter((one.steps, one.at) for pair in reads for one in pair.differences if one.kind == VALUE)
        later: dict[object, set[str]] = defaultdict(set)
        for one in (one for pair in reads for one in pair.differences if one.kind == VALUE):
            later[one.steps, one.at].add(repr(one.after))
        # Where the runs mostly agree, a value moves with the reads and not by itself.
        varying = {place for place, count in apart.items() if 3 * count > 2 * len(reads) and len(later[place]) > 1}
        for first, second in pairwise(reads[:_MOST] if any(pair.differences for pair in reads) else ()):
            found = observe(first, pairs[first][0], pairs[second][0])
            found.differences = [
                one
                for one in found.differences
                if one.kind == "order_changed" or (len(reads) >= _ENOUGH and (one.steps, one.at) in varying)
            ]
            for pair in reads if found.differences else ():
                pair.repeats |= {(one.steps, one.at) for one in found.differences}
            yield found
