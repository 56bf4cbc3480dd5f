"""What every finding of one endpoint is built with: its id, its mask, its calls and its rule."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Any

from flagdiff.comparison.findings import identity, shown
from flagdiff.comparison.findings.calls import call_info
from flagdiff.comparison.findings.masks import Masks
from flagdiff.comparison.findings.reach import Claim
from flagdiff.comparison.judge.grounds import Breach, Test, Verdict
from flagdiff.comparison.observe.observation import Answered, Both, Difference, Lone, Pair
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.routes import Route
from flagdiff.model import rule_text
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Finding
from flagdiff.model.settings import Rule
from flagdiff.shapes.secrets import Mask, revealed

MOST_EXAMPLES = 5
SETTLED_BY_A_CONTROL = "record the flag-off run again, and give that as --control"

_MOST_PINS = 200  # and places; beyond that, one digest stands for all

Judged = tuple[Pair, Difference, Breach, bool]  # and whether it is unsure


@dataclass(slots=True)
class Subject:
    """One test's calls to one route, with all that the judge did not find to be noise."""

    route: Route
    pairs: dict[Pair, list[tuple[Difference, Verdict]]] = field(default_factory=dict)
    took: list[tuple[float | None, float | None]] = field(default_factory=list)  # of each pair, even one that is let go
    differences: list[Judged] = field(default_factory=list)
    lone: list[tuple[Lone, Verdict | None]] = field(default_factory=list)
    moved: list[tuple[Pair, Both]] = field(default_factory=list)

    def let_go(self) -> None:
        """Of the pairs that no finding and no note can come to show."""
        kept = {pair for pair, *_ in (*self.differences, *self.moved)}
        kept.update({(pair.walked, pair.uncompared): pair for pair in reversed(self.pairs)}.values())
        kept.update([max(self.pairs, key=delay)] if self.pairs else [])
        self.pairs = {pair: verdicts for pair, verdicts in self.pairs.items() if pair in kept or pair.losses}

    def update(self, later: "Subject") -> None:
        self.pairs |= later.pairs
        self.took += later.took
        self.differences += later.differences
        self.lone += later.lone
        self.moved += later.moved


def delay(pair: Pair) -> float:
    return -inf if pair.before.ms is None or pair.after.ms is None else pair.after.ms - pair.before.ms


class Quotes:
    """A test's calls. They are read again only if it has a finding to show."""

    def __init__(self, read: Callable[[], Sequence[dict[int, Call]]], names: tuple[str, ...]) -> None:
        self._read, self._names = read, names

    @cached_property
    def calls(self) -> Sequence[dict[int, Call]]:
        return self._read()

    @cached_property
    def masks(self) -> Masks:
        return Masks([list(side.values()) for side in self.calls], self._names)

    def of(self, pair: Pair) -> tuple[Call, Call]:
        return self.calls[0][pair.before.index], self.calls[1][pair.after.index]


class Builder:
    """`sources` says which pair of calls each finding shows, and `claims` how widely its change may have held."""

    def __init__(self, test: Test, subject: Subject, quotes: Quotes, options: Options) -> None:
        self.test, self.subject, self.quotes, self.options = test, subject, quotes, options
        self.sources: dict[str, Pair] = {}
        self.claims: dict[str, Claim] = {}
        self.resolved: list[Finding] = []

    @cached_property
    def mask(self) -> Mask:
        """It knows the secrets of every call that a finding's examples can show."""
        subject, quotes = self.subject, self.quotes
        shows: Counter[object] = Counter()
        calls = [quotes.calls[lone.side][lone.call.index] for lone, _ in subject.lone[: 2 * MOST_EXAMPLES]]
        for pair, one, breach, _ in subject.differences:
            shows[like := (one.steps, breach.kind, breach.notice)] += 1
            if shows[like] <= MOST_EXAMPLES:
                calls += quotes.of(pair)
        calls += [call for pair in list(subject.pairs)[:1] for call in quotes.of(pair)]
        values = [(one.before, one.after) for _, one, _, _ in subject.differences]
        unveiled = [found for x, y in values for found in (revealed(x, y), revealed(y, x)) if found]
        return quotes.masks.showing(dict.fromkeys(calls), unveiled)

    def finding(
        self,
        field: str | None,
        kind: str,
        calls: tuple[Answered | None, Answered | None],
        *,
        change: str = "",
        pins: set[str] | tuple[()] = (),
        places: set[tuple[str, str]] | tuple[()] = (),
        notice: bool = False,
        action: dict[str, Any] | None = None,
        **rest: Any,
    ) -> Finding:
        """`change` tells it from other findings of its kind in this field."""
        test, mask, settings = self.test.observation.test, self.mask, self.options.settings
        route = self.subject.route
        route = route._replace(path=shown.path(route.path, settings.mask), operation=shown.path(route.operation, ()))
        named, field = field, field and mask.text(field)
        scope = Rule(
            field=field,
            method=route.method,
            path=route.path,
            test=test or None,
            **(action or {"ignore": True, "kinds": (kind,)}),
        )
        before_call, after_call = (
            call_info(self.quotes.calls[side][call.index], mask) if call else None for side, call in enumerate(calls)
        )
        return Finding(
            id=identity.finding_id(test, route, named, kind, change),
            test=test,
            **route._asdict(),
            field=field,
            kind=kind,
            blocking=settings.blocking.get(kind, KINDS[kind].blocks) and not notice,
            before_call=before_call,
            after_call=after_call,
            rule=rule_text.as_toml(scope),
            pins=_bounded({_masked(pin, mask) for pin in pins}),
            places=_bounded({identity.digest(place)[:8] for place in places or [("", "")]}),
            **rest,
        )


def _masked(pin: str, mask: Mask) -> str:
    """In `password: string`, what follows the key is its type, and no secret."""
    return pin if pin.isalnum() else "".join(map(mask.text, pin.rpartition(": ")))


def _bounded(texts: set[str]) -> list[str]:
    return sorted(texts) if len(texts) <= _MOST_PINS else [identity.digest(sorted(texts))]
