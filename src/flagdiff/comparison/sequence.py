"""A common subsequence of two sequences, in close to linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

Pairs = list[tuple[int, int]]

_SMALL = 40_000  # cells that a quadratic search may visit
_LOOK_AHEAD, _AGREE = 24, 6
_MOST_LEVELS = 8


def in_order(a: Sequence[Hashable], b: Sequence[Hashable]) -> Pairs:
    """Positions of equal elements, rising on both sides. Where matching by position does as well, that is taken."""
    if a == b:
        return list(enumerate(range(len(a))))
    numbers: dict[Hashable, int] = {}
    left, right = ([numbers.setdefault(element, len(numbers)) for element in side] for side in (a, b))
    found = _match(left, right, 0)
    if len(left) == len(right):
        in_place = [(at, at) for at, (x, y) in enumerate(zip(left, right, strict=True)) if x == y]
        if len(in_place) >= len(found):
            return in_place
    return found


def rising(pairs: Pairs) -> Pairs:
    """The longest run of pairs, given in order of their first position, whose second position rises too."""
    tails: list[int] = []
    chains: list[tuple[tuple[int, int], object]] = []
    for pair in pairs:
        at = bisect_left(tails, pair[1])
        tails[at : at + 1] = [pair[1]]
        chains[at : at + 1] = [(pair, chains[at - 1] if at else None)]
    found: Pairs = []
    link: object = chains[-1] if chains else None
    while isinstance(link, tuple):
        found.append(link[0])
        link = link[1]
    return found[::-1]


def gaps(anchors: Pairs, size_a: int, size_b: int) -> list[tuple[range, range]]:
    """The stretches before, between and after rising pairs."""
    bounds = zip([(-1, -1), *anchors], [*anchors, (size_a, size_b)], strict=True)
    return [(range(i + 1, k), range(j + 1, m)) for (i, j), (k, m) in bounds if k > i + 1 or m > j + 1]


def _match(a: list[int], b: list[int], level: int) -> Pairs:
    most = min(len(a), len(b))
    head = next((at for at in range(most) if a[at] != b[at]), most)
    tail = next((at for at in range(most - head) if a[-1 - at] != b[-1 - at]), most - head)
    middle = _middle(a[head : len(a) - tail], b[head : len(b) - tail], level) if head + tail < most else []
    return [
        *((at, at) for at in range(head)),
        *((i + head, j + head) for i, j in middle),
        *((len(a) - back, len(b) - back) for back in range(tail, 0, -1)),
    ]


def _middle(a: list[int], b: list[int], level: int) -> Pairs:
    if (within := _as_subsequence(a, b)) is not None:
        return within
    if (within := _as_subsequence(b, a)) is not None:
        return [(i, j) for j, i in within]
    if len(a) * len(b) <= _SMALL:
        blocks = SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
        return [(i + step, j + step) for i, j, size in blocks for step in range(size)]
    count_a, count_b = Counter(a), Counter(b)
    unique = {element: j for j, element in enumerate(b) if count_b[element] == 1 == count_a[element]}
    anchors = rising([(i, unique[element]) for i, element in enumerate(a) if element in unique])
    if not anchors or level >= _MOST_LEVELS:
        return [] if count_a.keys().isdisjoint(count_b) else _greedy(a, b)
    found = list(anchors)
    for left, right in gaps(anchors, len(a), len(b)):
        inner = _match(a[left.start : left.stop], b[right.start : right.stop], level + 1)
        found += [(i + left.start, j + right.start) for i, j in inner]
    return sorted(found)


def _as_subsequence(short: list[int], long: list[int]) -> Pairs | None:
    found: Pairs = []
    for j, element in enumerate(long):
        if len(found) < len(short) and short[len(found)] == element:
            found.append((len(found), j))
    return found if len(found) == len(short) else None


def _greedy(a: list[int], b: list[int]) -> Pairs:
    """For long sequences of few distinct elements: after a mismatch, go on at the nearest place where both agree."""
    skips = [(1, 1), *(skip for far in range(1, _LOOK_AHEAD) for skip in ((far, 0), (0, far)))]
    found, i, j = [], 0, 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            found.append((i, j))
            i, j = i + 1, j + 1
        else:
            di, dj = next(((x, y) for x, y in skips if a[i + x : i + x + _AGREE] == b[j + y : j + y + _AGREE]), (1, 1))
            i, j = i + di, j + dj
    return found
