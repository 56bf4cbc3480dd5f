"""Sorts all that differs on one endpoint into noise and findings."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from flagdiff.comparison.field import Field
from flagdiff.comparison.noise import clock, echo, meaning, numbers, order, values
from flagdiff.comparison.noise.control import Control
from flagdiff.comparison.noise.evidence import Evidence
from flagdiff.comparison.noise.repeats import Repeats
from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.comparison.noise.timeline import Broken
from flagdiff.comparison.options import Options
from flagdiff.comparison.pair import Difference, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.walk.walker import At, Change, Shape, Walker
from flagdiff.model.exchange import Recording
from flagdiff.model.fields import Step
from flagdiff.model.settings import Rule
from flagdiff.model.values import ABSENT, type_name
from flagdiff.shapes import times

_CONTENT_OF_LISTS = {"item_added", "item_removed", "order_changed", "value_changed"}
_OUTSIDE_BODY: dict[object, str] = {Step.STATUS: "status_changed", Step.HEADER: "header_changed"}
_FOR_A_HABIT = 3

_counts: Callable[[], dict[Any, int]] = partial(defaultdict, int)  # far quicker to make than a Counter


@dataclass(slots=True)
class Judgement:
    differences: list[Difference] = field(default_factory=list)
    freed: list[Difference] = field(default_factory=list)  # by a control, unless another test knows better
    noise: dict[tuple[Field | None, str], int] = field(default_factory=_counts)  # None is the endpoint's presence
    hidden: dict[Rule, int] = field(default_factory=_counts)

    def filter(self, at: Field | None, reason: str | Rule) -> None:
        if isinstance(reason, Rule):
            self.hidden[reason] += 1
        self.noise[at, reason if isinstance(reason, str) else "rule"] += 1
        if at and reason != "tolerance":
            at.moves = True


@dataclass(frozen=True)
class Judge:
    options: Options
    evidence: Evidence
    runs: tuple[Recording, Recording]
    walk: Callable[[Call, Call], Walker]
    from_first_run: bool
    broken_times: Broken

    def endpoint(self, sides: tuple[list[Call], list[Call]], pairs: list[Pair], control: Control | None) -> Judgement:
        judgement = Judgement()
        suspects: list[Difference] = []
        for pair in pairs:
            suspects += self._changes(pair, control, judgement)
            for shape in pair.walker.shapes:
                self._shape(shape, pair, judgement, suspects)
            if not self.options.raw:
                suspects += echo.not_returned(pair)
        repeats = Repeats(sides, pairs, suspects, self.walk) if suspects and max(map(len, sides)) > 1 else None
        for suspect in suspects:
            if reason := self._excuse(suspect, control, repeats):
                judgement.filter(suspect.field, reason)
                if reason == "control" and type(suspect.before) is str:
                    judgement.freed.append(suspect)
            else:
                judgement.differences.append(suspect)
        return judgement

    def _changes(self, pair: Pair, control: Control | None, judgement: Judgement) -> list[Difference]:
        """The unequal values that no check explains."""
        pinning = control if self.from_first_run else None
        changes = pair.walker.spelled_out() if pinning or self.options.raw else self._without_plain_ids(pair, judgement)
        doubted: list[Difference] = []
        clipped: list[Difference] = []
        ticking: clock.Ticking = {}
        for at, x, y, place in changes:
            spot = Spot(at, pair, self.evidence, self.runs)
            outcome = self._value(x, y, spot)
            if isinstance(outcome, Rule):
                judgement.filter(at, outcome)
            elif difference := self._difference(outcome, x, y, place, spot, pinning):
                doubted.append(difference)
            else:
                judgement.filter(at, outcome.name)
                if outcome is clock.CLOCK and place:
                    ticking.setdefault(place[0], {})[place[1]] = x, y
                if type(x) is str and ("." in x) != ("." in y) and times.readings(x):
                    clipped.append(Difference("format_changed", at, x, y, place, pair))
        suspects = []
        for one in doubted:
            if not one.field.exact and clock.follows_its_neighbours(one, ticking):
                judgement.filter(one.field, "clock")
            else:
                suspects.append(one)
        # One time without a fraction may be a round second.
        return suspects + clipped if len({one.before for one in clipped}) >= _FOR_A_HABIT else suspects

    def _without_plain_ids(self, pair: Pair, judgement: Judgement) -> list[Change]:
        """UUIDs that answer to each other are by far the most common difference, and skip the general route."""
        evidence = self.evidence
        certain, partners, backward = evidence.certain, evidence.partners, evidence.backward
        doubtful = evidence.doubtful if certain else ()
        if not all(map(evidence.holds, pair.walker.id_columns)):
            pair.walker.spelled_out()
        plain = [(column.field, len(column.before)) for column in pair.walker.id_columns]
        others: list[Change] = []
        for change in pair.walker.changes:
            at, x, y, _ = change
            tied = type(x) is str and x in certain and partners[x] == y and backward[y] == x
            if tied and not at.rules and not (doubtful and (x in doubtful or y in doubtful)):
                plain.append((at, 1))
            else:
                others.append(change)
        for at, count in plain:
            judgement.noise[at, "token" if at.name.opaque else "id"] += count
            at.moves = True
        return others

    def _difference(
        self, outcome: Outcome, x: Any, y: Any, place: At, spot: Spot, pinning: Control | None
    ) -> Difference | None:
        """None for noise, unless the rest of the test or a control shows that it is none."""
        at, pair = spot.field, spot.pair
        wanted = None if at.exact or type(x) is not type(y) else echo.expected(x, spot)
        cause = self.broken_times.get((pair, place), "") if outcome is clock.CLOCK else ""
        if outcome is clock.CLOCK and (cause or (wanted and echo.is_another_time(wanted, x, y, spot))):
            outcome = values.UNEXPLAINED
        elif outcome.name in ("id", "token") and pinning and pinning.pins(x, y, spot):
            outcome = Outcome("value_changed", exact=True)
        if outcome.is_noise:
            return None
        kind = _OUTSIDE_BODY.get(at.steps[0], outcome.name) if at.steps else outcome.name
        return Difference(kind, at, x, y, place, pair, outcome.notice, outcome.exact, outcome.score, cause, wanted)

    def _value(self, x: Any, y: Any, spot: Spot) -> Outcome | Rule:
        at = spot.field
        if at.exact:
            return values.plainly(x, y)
        if at.mode and (at.mode.ignore or values.keeps_format(x, y)):
            return at.mode
        if at.steps[:1] == (Step.STATUS,) or at.steps == (Step.HEADER, "content-type"):
            return values.UNEXPLAINED
        if type_name(x) == "number" == type_name(y):
            if (rule := at.tolerance_by) and numbers.within(x, y, rule.tolerance or 0):
                return rule
            if not rule and float in (type(x), type(y)) and numbers.within(x, y, self.options.settings.tolerance):
                return Outcome("tolerance")
        outcome = values.explain(x, y, spot)
        if outcome.name == "value_changed" and type(x) is str and (similarity := self.options.similarity):
            is_prose = self.options.semantic and meaning.is_prose(x) and meaning.is_prose(y)
            if is_prose or at.semantic_by:
                return meaning.check(x, y, similarity, self.options.settings.semantic)
        return outcome

    def _shape(self, shape: Shape, pair: Pair, judgement: Judgement, suspects: list[Difference]) -> None:
        at = shape.field
        reason: str | Rule | None = None
        if at.mode and at.mode.volatile and shape.kind in _CONTENT_OF_LISTS:
            reason = at.mode
        elif shape.kind == "order_changed":
            reason = at.unordered_by
            if not (reason or at.exact) and (
                found := order.sorted_by_noise(shape, Spot(at, pair, self.evidence, self.runs))
            ):
                reason = found.name
        if reason:
            judgement.filter(at, reason)
        else:
            only_null = (
                shape.kind.startswith("field_") and shape.before in (None, ABSENT) and shape.after in (None, ABSENT)
            )
            suspects.append(Difference(*shape, pair, notice=only_null))

    def _excuse(self, suspect: Difference, control: Control | None, repeats: Repeats | None) -> str | Rule | None:
        if rule := suspect.field.ignored_by(suspect.kind):
            return rule
        if suspect.field.exact:
            return None
        if control and control.frees(suspect, self.evidence):
            return "control"
        return "varies" if repeats and repeats.explains(suspect) else None
