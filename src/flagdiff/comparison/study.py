"""One test in two runs: paired, walked and judged."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from flagdiff.bodies import decoder
from flagdiff.comparison.field import Field, TooDeep
from flagdiff.comparison.noise import timeline
from flagdiff.comparison.noise.control import Control
from flagdiff.comparison.noise.evidence import Evidence
from flagdiff.comparison.noise.judge import Judge, Judgement
from flagdiff.comparison.noise.lent import NOTHING_LENT, Lent
from flagdiff.comparison.options import Options
from flagdiff.comparison.pair import Pair
from flagdiff.comparison.pairing import endpoints, matching, selection
from flagdiff.comparison.pairing.call import Call, calls_of
from flagdiff.comparison.pairing.endpoints import Key, Sides
from flagdiff.comparison.pairing.result import Pairing
from flagdiff.comparison.walk import gist
from flagdiff.comparison.walk.walker import Walker
from flagdiff.errors import FlagdiffError
from flagdiff.model.exchange import NO_RESPONSE, Exchange, Recording
from flagdiff.model.fields import Step
from flagdiff.model.left_out import EXCLUDED, NO_ANSWER, POLLED
from flagdiff.model.settings import Exclude, Rule
from flagdiff.model.values import Binary, Text, Unreadable

Controls = dict[Key, Control]

# Recorders cut off only large bodies, and the sizes that they declare for small ones are unreliable.
_TRUNCATION_FROM = 1 << 16


@dataclass(slots=True)
class EndpointStudy:
    key: Key
    sides: Sides
    root: Field
    pairing: Pairing = field(default_factory=Pairing)
    pairs: list[Pair] = field(default_factory=list)
    judgement: Judgement = field(default_factory=Judgement)
    control: Control | None = None


class Study:
    """`controls` come from `controls_of`; `from_first_run` says that `before` is the run that they repeat."""

    def __init__(
        self,
        test: str,
        before: Recording,
        after: Recording,
        options: Options,
        controls: Controls | None = None,
        *,
        lent: Lent = NOTHING_LENT,
        from_first_run: bool = True,
    ) -> None:
        self.test, self.runs, self.options = test, (before, after), options
        self.evidence = Evidence(lent)
        self.left_out: Counter[str] = Counter()
        self.excluded: Counter[Exclude] = Counter()
        self._roots: dict[tuple[Rule, ...], Field] = {}
        self._reading = ""
        try:
            self.calls = calls_of(before.exchanges, options.decoder), calls_of(after.exchanges, options.decoder)
            self.endpoints = self._endpoints()
            # Calls that differ only in their ids can be told apart once the other endpoints have tied the ids together.
            for endpoint in sorted(self.endpoints, key=lambda one: len({call.path for call in one.sides[0]}) > 1):
                self._pair(endpoint)
            self._judge(controls or {}, from_first_run)
        except (TooDeep, RecursionError):
            source = self._reading or (before.exchanges or after.exchanges)[0].source
            most = options.settings.limits.body_depth
            raise FlagdiffError(f"{source}: a body is nested more than {most} deep (limits.body_depth)") from None

    def _judge(self, controls: Controls, from_first_run: bool) -> None:
        pairs = self.evidence.pairs = [pair for endpoint in self.endpoints for pair in endpoint.pairs]
        for pair in pairs:
            if pair.walker.finish():
                self.evidence.learn_response(pair)
        broken = timeline.broken(pairs)
        judge = Judge(self.options, self.evidence, self.runs, self._within_one_run, from_first_run, broken)
        for endpoint in self.endpoints:
            endpoint.control = controls.get(endpoint.key)
            endpoint.judgement = judge.endpoint(endpoint.sides, endpoint.pairs, endpoint.control)
        self.evidence.pairs = []

    def _endpoints(self) -> list[EndpointStudy]:
        settings = self.options.settings
        before, after = selection.select(self.calls, self.options, self.left_out)
        found = []
        for key, sides in endpoints.group(before, after, settings.paths).items():
            if settings.exclude:
                sides = self._without_excluded(key, sides)
            if not any(call.exchange.status != NO_RESPONSE for calls in sides for call in calls):
                self.left_out.update([NO_ANSWER] * sum(map(len, sides)))
            else:
                found.append(EndpointStudy(key, sides, self._root(key, (sides[0] or sides[1])[0])))
        return found

    def _without_excluded(self, key: Key, sides: Sides) -> Sides:
        def stays(call: Call) -> bool:
            scope = (self.test, key.method, call.host, key.path, call.path)
            covering = [exclude for exclude in self.options.settings.exclude if exclude.covers(*scope)]
            self.excluded.update(covering)
            return not covering

        before, after = (list(filter(stays, calls)) for calls in sides)
        self.left_out.update([EXCLUDED] * (sum(map(len, sides)) - len(before) - len(after)))
        return before, after

    def _root(self, key: Key, call: Call) -> Field:
        """Calls under the same rules share their fields, and with them what is learnt about each."""
        rules = self.options.rules and tuple(
            rule for rule in self.options.rules if rule.covers(self.test, key.method, call.host, key.path, call.path)
        )
        if (root := self._roots.get(rules)) is None:
            root = self._roots[rules] = Field(self.options, rules)
        return root

    def _pair(self, endpoint: EndpointStudy) -> None:
        pairing = matching.pair(*endpoint.sides, self.evidence.translate, partial(gist.of_response, root=endpoint.root))
        for leftover in (pairing.gone, pairing.new):  # a page that is left makes calls that never finish
            answered = [call for call in leftover if call.exchange.status != NO_RESPONSE]
            if len(answered) < len(leftover):
                self.left_out[NO_ANSWER] += len(leftover) - len(answered)
                leftover[:] = answered
        endpoint.pairing = pairing
        if pairing.repeats:
            self.left_out[POLLED] += pairing.repeats
        for a, b in pairing.pairs:
            if a.exchange.status == NO_RESPONSE == b.exchange.status:
                self.left_out[NO_ANSWER] += 2
                continue
            self.evidence.learn_request(a, b)
            pair = self._observe(a, b, self._root(endpoint.key, a) if self.options.rules else endpoint.root)
            self.evidence.learn_response(pair)
            endpoint.pairs.append(pair)

    def _observe(self, a: Call, b: Call, root: Field) -> Pair:
        evidence, one, two = self.evidence, a.exchange, b.exchange
        self._reading = f"{one.source} or {two.source}" if one.source != two.source else one.source
        walker = Walker(evidence.translate_field, evidence.partners, evidence.equal, evidence.same)
        pair = Pair(a, b, root, walker, (decoder.status(one), decoder.status(two)))
        pair.status_only = "document" in (one.role, two.role) and not self.options.settings.page_assets
        if pair.statuses[0] != pair.statuses[1]:
            walker.changes.append((root.child(Step.STATUS), *pair.statuses, ()))
            if not root.child(Step.STATUS).ignored_by("status_changed"):
                return pair
        if pair.status_only:
            return pair
        self._headers(one, two, pair)
        if lost := one.lost or two.lost:
            pair.uncompared = lost
            return pair
        if (
            one.body == two.body
            and one.headers.get("content-type") == two.headers.get("content-type")
            and one.transcoded == two.transcoded
        ):
            x = y = a.response()
            evidence.equal.append(one.body)
        else:
            x, y = self.options.decoder.responses(one, two)
        pair.uncompared = _cut_off(one, x) or _cut_off(two, y) or (x.reason if type(x) is type(y) is Unreadable else "")
        if not pair.uncompared:
            pair.walked = True
            if x is not y:
                walker.walk(x, y, root)
        return pair

    def _headers(self, one: Exchange, two: Exchange, pair: Pair) -> None:
        found: list[tuple[str, Any, Any]] = []
        names = sorted({*one.headers, *two.headers}) if self.options.raw else self.options.headers
        if not self.options.raw and one.media_type != two.media_type and (one.body or two.body or one.lost):
            found.append(("content-type", one.media_type or None, two.media_type or None))
        found += [(name, x, y) for name in names if (x := one.headers.get(name)) != (y := two.headers.get(name))]
        pair.walker.changes += [(pair.root.child(Step.HEADER).child(name), x, y, ()) for name, x, y in found]

    def _within_one_run(self, first: Call, second: Call) -> Walker:
        walker = Walker(lambda value, _: value, {}, [], set())
        walker.walk(first.response(), second.response(), Field(self.options, ()))
        walker.finish()
        return walker


def controls_of(test: str, first: Recording, controls: list[Recording], options: Options) -> Controls:
    """What the controls say of each endpoint of a test. One that lacks the whole test says nothing."""
    found: Controls = defaultdict(Control)
    for control in controls:
        if control.exchanges and first.exchanges:
            for endpoint in Study(test, first, control, options).endpoints:
                found[endpoint.key].add(endpoint.pairs, endpoint.judgement.differences)
                found[endpoint.key].unsteady_calls |= bool(endpoint.pairing.gone or endpoint.pairing.new)
    return dict(found)


def _cut_off(exchange: Exchange, value: Any) -> str:
    held, declared = len(exchange.body), exchange.declared_size
    if type(value) is Unreadable:
        cut = declared > held
    else:
        is_stream = type(value) is list and exchange.transcoded and not _is_closed(exchange.body)
        may_end_anywhere = is_stream or type(value) in (Text, Binary)
        cut = may_end_anywhere and held >= _TRUNCATION_FROM and declared > held * 1.01
    return "the recorder cut the body off" if cut else ""


def _is_closed(body: bytes) -> bool:
    """A JSON list has an end that shows it to be whole. JSON lines and event streams have none."""
    return body[-64:].rstrip().endswith(b"]")
