"""Pairs one test's calls and walks their responses, learning the renaming as it goes."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from types import NoneType
from typing import Any

from flagdiff.bodies import decoder
from flagdiff.comparison.field import TooDeep, values_at
from flagdiff.comparison.observe import entities, etags, pages, protections, repeats, requests, responses
from flagdiff.comparison.observe.observation import (
    VALUE,
    Answered,
    Both,
    Difference,
    Listing,
    Lone,
    Observation,
    Pair,
)
from flagdiff.comparison.observe.walker import Walker, label_of, quoted
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing import browser, matching, routes, selection
from flagdiff.comparison.pairing.call import Call, calls_of
from flagdiff.comparison.pairing.renaming import Renaming
from flagdiff.comparison.pairing.result import Pairing
from flagdiff.comparison.pairing.routes import ID, Route, Sides
from flagdiff.errors import FlagdiffError
from flagdiff.model import fields
from flagdiff.model.exchange import NO_RESPONSE, Recording
from flagdiff.model.fields import Step, Steps
from flagdiff.model.left_out import EXCLUDED, INCIDENTAL, NO_ANSWER, POLLED
from flagdiff.model.settings import Rule
from flagdiff.model.values import ABSENT, last_key, spelled
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import folded, name_of

_NUMBER = re.compile(rb"\b\d{1,18}\b")
_RECENT_REQUESTS, _MOST_CHUNKS = 20, 2000


def observe(test: str, runs: Sequence[Recording], options: Options, controls: Sequence[Recording] = ()) -> Observation:
    """The controls are other recordings of the earlier run's world. One that lacks the whole test says nothing."""
    found = Observer(test, runs, options).observation
    by_call = {pair.before.index: pair for pair in found.pairs}
    for control in controls:
        if control.exchanges and runs[0].exchanges:
            found.controls.append(Observer(test, (runs[0], control), options).observation)
            for pair in found.controls[-1].pairs:
                if (ours := by_call.get(pair.before.index)) and not pair.after.unsent:
                    pair.route, pair.asked = ours.route, ours.asked
                    ours.controls.append(pair)
    # A key that the test draws anew in one request is drawn in all, though a few values often come out the same.
    drawn = {one.key for control in found.controls for pair in control.pairs for one in pair.sent if one.part == "body"}
    for pair in found.pairs:
        moved = {one.before for control in pair.controls for one in control.sent}
        for one in pair.sent if pair.controls else ():
            one.steady = one.before not in moved and not (one.part == "body" and one.key in drawn)
    return found


class Observer:
    def __init__(self, test: str, runs: Sequence[Recording], options: Options) -> None:
        self.observation = Observation(test, (runs[0].run_start, runs[1].run_start))
        self.pairs: dict[Pair, tuple[Call, Call]] = {}
        self.renaming = Renaming()
        self._options, self._reading = options, ""
        self._same: set[str] = set()
        self._equal: set[bytes] = set()
        self._returned: set[Both] = set()
        self._walkers: list[Walker] = []
        try:
            earlier, later = (calls_of(run.exchanges, options.decoder, run.first) for run in runs)
            self.calls = earlier, later
            sides = selection.select(self.calls, options, self.observation.left_out)
            self._named = {call: routes.segments_of(call, options.settings.paths) for side in sides for call in side}
            before, after = map(self._taken, sides)
            groups = routes.group((browser.wanted(before), browser.wanted(after)), self._named)
            for route in sorted(groups, key=lambda route: _turn(groups[route][0])):
                root = options.root(self._rules(route, (groups[route][0] or groups[route][1])[0]))
                self._take(route, groups[route], matching.pair(*groups[route], self.renaming, root))
            for route, calls in routes.group(
                (browser.prefetches(before), browser.prefetches(after)), self._named
            ).items():
                self._take(route, calls, matching.pair_exactly(*calls, self.renaming))
            self._finish()
        except (TooDeep, RecursionError):
            source = self._reading or (runs[0].exchanges or runs[1].exchanges)[0].source
            most = options.settings.limits.body_depth
            raise FlagdiffError(f"{source}: a body is nested more than {most} deep (limits.body_depth)") from None

    def _scope(self, call: Call, *paths: str) -> tuple[str, ...]:
        named = routes.written(self._named[call])
        return self.observation.test, call.exchange.method, call.host, named, call.path, *paths

    def _taken(self, calls: list[Call]) -> list[Call]:
        def stays(call: Call) -> bool:
            covering = [exclude for exclude in self._options.settings.exclude if exclude.covers(*self._scope(call))]
            self.observation.excluded.update(covering)
            self.observation.left_out.update([EXCLUDED] * bool(covering))
            return not covering

        return list(filter(stays, calls)) if self._options.settings.exclude else calls

    def _rules(self, route: Route, call: Call) -> tuple[Rule, ...]:
        rules = self._options.rules
        return rules and tuple(rule for rule in rules if rule.covers(*self._scope(call, route.path)))

    def _take(self, route: Route, sides: Sides, pairing: Pairing) -> None:
        rest = {call: side for side, calls in enumerate(sides) for call in calls}
        for a, b in pairing.pairs:
            has_no_answer = a.exchange.status == NO_RESPONSE == b.exchange.status and not responses.not_sent(b.exchange)
            if not (has_no_answer or browser.is_cut_off(a) or browser.is_cut_off(b)):
                del rest[a], rest[b]
                old, new = decoder.statuses(a.exchange, b.exchange)
                pair = Pair(route, self._rules(route, a), _answered(a, old), _answered(b, new), not a.reads)
                pair.waiting, pair.writes_before = pairing.waiting.get(a, pair.waiting), a.writes_before
                self._observe(pair, a, b)
        unpaired = {*pairing.gone, *pairing.new} if rest else ()
        incidental = browser.incidental(sides, pairing) if rest else ()
        paired = {(side, call.path) for both in pairing.pairs for side, call in enumerate(both)} if rest else ()
        for call, side in rest.items():
            known = self.renaming.backward if side else self.renaming.forward
            path = [ID if segment in known else segment for segment in self._named[call]]
            own = route if (side, call.path) in paired else route._replace(path=routes.written(path))
            lone = Lone(own, self._rules(own, call), side, _answered(call), not call.reads)
            lone.asked = requests.asked(call, None, path, self._numbers)
            lone.skipped = call.exchange.status == NO_RESPONSE or call not in unpaired or call in incidental
            if lone.skipped:
                why = INCIDENTAL if call in incidental else NO_ANSWER if call.exchange.status == NO_RESPONSE else POLLED
                self.observation.left_out[why] += 1
            if not call.exchange.incidental:  # it is no error either
                self.observation.lone.append(lone)

    def _observe(self, pair: Pair, a: Call, b: Call) -> None:
        one, two, renaming = a.exchange, b.exchange, self.renaming
        self._reading = f"{one.source} or {two.source}" if one.source != two.source else one.source
        self.pairs[pair] = a, b
        if self._named[a] != self._named[b]:
            self._doubt(pair, a, b)
        pair.sent = requests.sent(a, b)
        for sent in pair.sent:
            if (sent.before, sent.after) in pair.doubts:
                sent.part = "doubt"
            elif sent.part == "path" or len(sent.before) > 3 or sent.key.endswith("id"):
                renaming.learn(sent.before, sent.after, sent.key.removesuffix("id"))
                for x, y in ids.differing_parts(sent.before, sent.after) if len(sent.before) != 36 else ():
                    if len(x) >= 6:
                        renaming.learn(x, y)
        walker = Walker(pair, renaming, self._same, self._equal)
        body = responses.compare(a, b, walker, self._options)
        self._walkers.append(walker)
        if len(self._equal) > _MOST_CHUNKS:  # their texts repeat, and take less room
            self._same |= quoted(self._equal)
            self._equal.clear()
        pair.losses = protections.losses(one, two)
        pair.created += entities.created(pair, (a, b), body, self.observation.run_starts[0])
        for (x, y), entity, _ in pair.created:
            renaming.learn(x, y, entity)
        for _, column in walker.id_columns:
            renaming.learn_uuids(column.before, column.after)
        for found in pair.differences:
            if type(found.before) is type(found.after) is str:
                self._returned.add((found.before, found.after))
                if _may_be_renamed(found, pair):
                    renaming.learn(found.before, found.after)
                for inner in ids.inner_uuids(found.before, found.after) if found.steps[-1:] != (Step.ITEM,) else ():
                    renaming.learn(*inner)
        if self._options.rules:
            self._see_rules(pair, a, b)

    def _doubt(self, pair: Pair, a: Call, b: Call) -> None:
        """Segments that differ and do not look generated are doubts, unless a paired call returned both."""
        left, right = list(self._named[a]), list(self._named[b])
        for at in range(-min(len(left), len(right)), 0):
            if left[at] != right[at] and (both := (a.segments[at], b.segments[at])) in self._returned:
                left[at] = right[at] = ID
            elif left[at] != right[at]:
                pair.doubts.append(both)
        pair.doubts += [("", "")] * (len(left) != len(right))
        pair.paths = routes.written(left), routes.written(right)

    def _see_rules(self, pair: Pair, a: Call, b: Call) -> None:
        observation = self.observation
        for rule in set(pair.rules) - observation.matched:
            if rule.field is None or any(_found(fields.parse(rule.field), call) for call in (a, b)):
                observation.matched.add(rule)
        if (proof := self._options.settings.flag.name) and a.exchange.status == b.exchange.status:
            before, after = (_as_proof(fields.parse(proof), call) for call in (a, b))
            pair.flag_differs = not pair.uncompared and before != after

    def _finish(self) -> None:
        """With the whole test seen."""
        observation, options = self.observation, self._options
        for walker in self._walkers:
            walker.line_up_again(options.root(walker.pair.rules))
        pages.compare_moved_rows(self._walkers, options)
        both = self.renaming.forward.keys() & self.renaming.backward.keys()
        only_uuids = ids.are_all_uuids(chain(self._unequal_texts(), self.renaming.singly))
        same = self._same | quoted(self._equal, only_uuids=only_uuids)
        doubtful = self.renaming.contested | both
        doubtful |= same & self.renaming.forward.keys() | same & self.renaming.backward.keys()
        for walker in self._walkers:
            pair = walker.pair
            for at, (key, field, xs, ys) in walker.id_columns:
                if options.raw or (doubtful and not doubtful.isdisjoint(xs + ys)):
                    pair.differences += [
                        Difference(VALUE, field.steps, x, ys[i], ((at, i), key)) for i, x in enumerate(xs)
                    ]
                else:
                    pair.id_columns.append((field.steps, at, len(xs)))
        self.pairs = dict(sorted(self.pairs.items(), key=lambda item: item[0].before.index))
        observation.pairs = list(self.pairs)
        if options.raw:
            return
        if any(pair.listings for pair in self.pairs):
            observation.renaming = self.renaming
        observation.shared = (same and same.intersection(self._unequal_texts())) | both
        for pair, difference in list(entities.not_renamed(self.pairs, observation.shared, options.root())):
            pair.differences.append(difference)
        if options.settings.all_headers and "etag" not in options.headers:
            for pair, difference in etags.stale(self.pairs):
                pair.differences.append(difference)
        self._see_requests()
        observation.repeated += repeats.repeated(self.pairs, self._within_one_run)

    def _unequal_texts(self) -> set[str]:
        """All that were sent, and of those that came back, all but times, which the clock judges."""
        both = [(one.before, one.after) for pair in self.pairs for one in pair.sent]
        both += [
            (one.before, one.after) for pair in self.pairs for one in pair.differences if not times.of_value(one.before)
        ]
        return {side for sides in both for side in sides if type(side) is str}

    def _see_requests(self) -> None:
        alike: set[tuple[str, str]] = set()
        created: set[tuple[str, str]] = set()
        answered: dict[str, str] = {}
        recent: list[tuple[bytes, bytes]] = []
        for pair, (a, b) in self.pairs.items():
            pair.asked = requests.asked(a, b, pair.route.path.split("/"), self._numbers)
            if a.query != b.query or a.exchange.request_body != b.exchange.request_body:
                ours, theirs = (call.exchange.request_body + call.query.encode(errors="replace") for call in (a, b))
                recent = [(ours, theirs), *recent[:_RECENT_REQUESTS]]
            if pair.writes:
                alike.update((folded(last_key(at)), spelled(x)) for at, x in a.asked.items() if b.asked.get(at) == x)
            for one in pair.differences if alike else ():
                held = one.after if one.before is ABSENT and one.after is None else one.before
                if (
                    type(held) in (str, int, NoneType)
                    and (sent := (folded(last_key(one.steps)), spelled(held))) in alike
                ):
                    self.observation.sent_alike.add(sent)
            for one in pair.differences if pair.writes else ():
                answered[spelled(one.before)] = folded(last_key(one.steps))
            for (made, _), entity, _ in pair.created:
                created.add((f"{entity}id", made))
            for listing in pair.listings.values():
                listing.as_sent = listing.alignment.reordered and any(_as_sent(listing, *both) for both in recent)
        self.observation.sent_alike.update((answered[x], x) for _, x in created & alike if x in answered)

    def _within_one_run(self, like: Pair, first: Call, second: Call) -> Pair:
        pair = Pair(like.route, like.rules, _answered(first), _answered(second), False, like.asked)
        responses.compare(first, second, Walker(pair, Renaming(), set(), set()), self._options)
        return pair

    @cached_property
    def _numbers(self) -> set[str]:
        """Those that this test's writes answered with. They may be the same in two recordings, and not in a third."""
        bodies = (call.exchange.body for calls in self.calls for call in calls if not call.reads)
        return {number.decode() for body in bodies for number in _NUMBER.findall(body[:10_000])}


def _turn(calls: list[Call]) -> tuple[bool, bool]:
    """Writes give the ids, and a route with one path needs none. Calls that differ only in their ids pair last."""
    return all(call.reads for call in calls), len(calls) > 1 and len({call.path for call in calls}) > 1


def _answered(call: Call, status: int | str = NO_RESPONSE) -> Answered:
    exchange = call.exchange
    date, unsent = exchange.headers.get("date"), bool(responses.not_sent(exchange))
    return Answered(call.index, exchange.started, exchange.ms, status or decoder.status(exchange), date, unsent)


def _may_be_renamed(one: Difference, pair: Pair) -> bool:
    x, y = one.before, one.after
    is_a_bare_item = one.steps[-1:] == (Step.ITEM,)  # lined up by position, for want of anything else
    if len(x) < 4 or x.isdecimal() or (is_a_bare_item and not pair.writes):
        return False
    if (are_uuids := ids.are_uuids(x, y)) or times.readings(x):
        return are_uuids
    if pair.writes:
        is_a_code = any(map(str.isdigit, x)) or "-" in x or ids.same_generator(x, y, evidence=True)
        return ids.could_answer(x, y) and (is_a_code or ids.looks_generated(x))
    return ids.same_generator(x, y, evidence=False)


def _as_sent(listing: Listing, ours: bytes, theirs: bytes) -> bool:
    found = []
    for i, j in listing.alignment.pairs[:100]:
        x, y = listing.before[i], listing.after[j]
        labels = (label_of(x, y),) * 2 if type(x) in (dict, list) else (spelled(x), spelled(y))
        places = [
            re.search(rb"(?<![^\W_])%b(?![^\W_])" % re.escape(label.encode(errors="replace")), request)
            if label
            else None
            for label, request in zip(labels, (ours, theirs), strict=True)
        ]
        if not (places[0] and places[1]):
            return False
        found.append((i, j, places[0].start(), places[1].start()))
    return all(
        sorted(found, key=lambda one: one[side]) == sorted(found, key=lambda one: one[side + 2]) for side in (0, 1)
    )


def _as_proof(pattern: Steps, call: Call) -> list[str]:
    """A UUID, a time, a stopwatch or a request's id differs between any two runs."""
    name = name_of(last_key(pattern))
    moves = name.stopwatch or name.passing
    return [
        "*" if moves or ids.is_uuid(str(one)) or times.of_value(one) else repr(one) for one in _found(pattern, call)
    ]


def _found(pattern: Steps, call: Call) -> list[Any]:
    if pattern[:1] == (Step.HEADER,):
        return list(values_at(pattern[1:], call.exchange.headers))
    if pattern[:1] in ((Step.STATUS,), (Step.LATENCY,)):
        return [decoder.status(call.exchange)]
    return list(values_at(pattern, call.response()))
