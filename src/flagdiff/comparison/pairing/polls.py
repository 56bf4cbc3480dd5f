"""Pairs one read that a test made again and again, where how often is a matter of timing.

The ends must agree, and so must the stages that both sides saw. A stage that one side missed means nothing; an error,
a step back or another entity's answer does.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

from flagdiff.bodies import decoder
from flagdiff.comparison.field import Field
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.result import Pairing, in_turn
from flagdiff.comparison.sequence import in_order
from flagdiff.model.fields import Step, Steps
from flagdiff.model.values import Text, columns_of
from flagdiff.shapes import ids, times
from flagdiff.shapes.moving import blurred, moves_by_itself
from flagdiff.shapes.names import own_id_key

BY_TURNS = 3  # changes, from which a value that comes back is no job that started and ended

_FAILURE = re.compile(r"errors?|errored|fail(ed|ure)?", re.IGNORECASE).fullmatch


class Answer:
    """A response by field, without what looks like noise."""

    def __init__(self, call: Call, root: Field) -> None:
        body = call.response()
        self.call, self.type = call, type(body)
        self.id = body.get(own_id_key(body)) if type(body) is dict else None
        self.is_of_another = ids.is_uuid(str(self.id)) and self.id not in call.segments
        self.failed = bool(call.exchange.lost) or call.exchange.status >= 500
        if type(body) is dict and call.exchange.status != 404:  # which means "not yet", in whatever words
            said = (value if type(value) is str and not _FAILURE(key) else key for key, value in body.items() if value)
            self.failed |= any(map(_FAILURE, said))
        found: dict[Steps, list[Any]] = defaultdict(list, {(Step.STATUS,): [str(decoder.status(call.exchange))]})
        _gather([body], root, found)
        self.fields = {steps: tuple(values) for steps, values in found.items()}
        self.whole = frozenset(self.fields.items())

    def stage(self, within: Container[Steps] | None = None) -> frozenset[tuple[Steps, tuple[str, ...]]]:
        """Numbers say how far a job is within a stage."""
        return frozenset(
            (steps, tuple(value for value in values if type(value) is str))
            for steps, values in self.fields.items()
            if within is None or steps in within
        )


def _gather(values: list[Any], at: Field, found: dict[Steps, list[Any]]) -> None:
    """Takes all values of one field at a time."""
    if at.loose:
        return
    below: dict[Field, list[Any]] = defaultdict(list)
    columns = {at.child(_named(key)): column for key, column in (columns_of(values) or {}).items()}
    if columns and len(columns) == len(values[0]):
        below, values = columns, []
    for value in values:
        if (kind := type(value)) is dict:
            for key, inner in value.items():
                below[at.child(_named(key))].append(inner)
        elif kind is list:
            found[at.steps].append(f"{len(value)} items")
            if value:
                below[at.item] += value
        elif kind is int or kind is float:
            found[at.steps].append(0 if times.from_epoch(value) else value)
        elif kind is Text:
            found[at.steps] += map(blurred, value.lines)
        else:
            found[at.steps].append(blurred(str(value)))
    for field, inner in below.items():
        _gather(inner, field, found)


@lru_cache(maxsize=1 << 12)
def _named(key: str) -> str | Step:
    return Step.ID if moves_by_itself(key) else key


def pair(left: list[Call], right: list[Call], root: Field) -> Pairing:
    """A write ends a poll: the test acted on what it saw."""
    if not all(call.reads for call in (*left, *right)):
        is_a_poll = (_retries(left) and _retries(right)) or (_waits(left, root) and _waits(right, root))
        return _poll(left, right, root) if is_a_poll else in_turn(left, right)
    a, b = ([list(some) for _, some in groupby(side, lambda call: call.writes_before)] for side in (left, right))
    if len(a) != len(b):
        return in_turn(left, right) if len(left) == len(right) else _by_answer(left, right, root)
    found = Pairing()
    for ours, theirs in zip(a, b, strict=True):
        found.add(in_turn(ours, theirs) if len(ours) == len(theirs) == 1 else _poll(ours, theirs, root))
    return found


def _waits(calls: list[Call], root: Field) -> bool:
    """One POST that is sent again and again, with nothing between, until its answer changes, only asks."""
    is_answered = _in_a_row(calls) and all(call.exchange.status in (200, 202) for call in calls)
    return is_answered and Answer(calls[0], root).stage() != Answer(calls[-1], root).stage()


def _retries(calls: list[Call]) -> bool:
    """One write that is refused until it goes through happens once."""
    *tries, last = (call.exchange.status for call in calls)
    return _in_a_row(calls) and 200 <= last < 400 and all(400 <= status < 500 for status in tries)


def _in_a_row(calls: list[Call]) -> bool:
    return calls[-1].writes_before - calls[0].writes_before == len(calls) - 1


def _distinct(calls: list[Call], root: Field) -> list[Answer]:
    """Of equal answers in a row, the first."""
    firsts = [next(same) for _, same in groupby(calls, lambda call: (call.exchange.status, call.exchange.body))]
    answers = [Answer(call, root) for call in firsts]
    return [next(same) for _, same in groupby(answers, lambda answer: (answer.whole, answer.is_of_another))]


def _by_answer(left: list[Call], right: list[Call], root: Field) -> Pairing:
    a, b = _distinct(left, root), _distinct(right, root)
    matched = {} if len(a) == len(b) else dict(in_order([one.whole for one in a], [one.whole for one in b]))
    taken = set(matched.values())
    found = in_turn(
        [one.call for i, one in enumerate(a) if i not in matched],
        [one.call for j, one in enumerate(b) if j not in taken],
    )
    found.pairs += [(a[i].call, b[j].call) for i, j in matched.items()]
    return found


def _poll(left: list[Call], right: list[Call], root: Field) -> Pairing:
    a, b = _distinct(left, root), _distinct(right, root)
    stages = [len({answer.stage() for answer in side}) for side in (a, b)]
    counts = Counter(item for answer in (a if stages[0] > 1 else b) for item in answer.fields.items())
    moving = frozenset(steps for (steps, _), count in counts.items() if count < len(a if stages[0] > 1 else b))
    end_alike = any(words for _, words in a[-1].stage(moving) & b[-1].stage(moving))
    takes_turns = len(a) > BY_TURNS and any(answer.whole == a[-1].whole for answer in a[:-1])
    never_waits = min(stages) == 1 or takes_turns
    if len(left) == len(right) and (never_waits or (len(a) == len(left) and not end_alike)):
        return in_turn(left, right)  # as many reads are no poll where a side did not wait, or all of them differ
    ours, theirs = (  # of each stage its last answer, since a job may be just getting there in the first
        [(stage, [*same][-1]) for stage, same in groupby(side[:-1], partial(_stage, moving, side[-1]))]
        for side in (a, b)
    )
    found = Pairing([(a[-1].call, b[-1].call)])
    matched = {j: i for i, j in in_order([stage for stage, _ in ours], [stage for stage, _ in theirs])}
    passed, known, end = set(), {stage for stage, _ in ours}, b[-1]
    last = _stage(moving, end, end)
    for j, (stage, answer) in enumerate(theirs):
        same_status = answer.call.exchange.status == end.call.exchange.status
        another_type = same_status and answer.type not in (end.type, type(None))  # null is how many say "not yet"
        refused = 400 <= answer.call.exchange.status != 404 and not same_status
        stepped_back = stage != last and (stage in known or stage in passed or last in passed)
        is_a_glimpse = answer is b[0] and b[1].call is right[1]  # the first answer, and given once
        if j in matched:
            found.pairs.append((ours[matched[j]][1].call, answer.call))
            found.waiting[ours[matched[j]][1].call] = moving | _not_yet_set(answer, end) if is_a_glimpse else moving
        elif answer.failed or refused or another_type or stepped_back or _is_another(answer, end):
            found.new.append(answer.call)
        passed.add(stage)
    return found


def _not_yet_set(first: Answer, end: Answer) -> set[Steps]:
    """A job gets its first times and ids a moment after it starts, so either run may be too early for them."""
    unset = (steps for steps, values in first.fields.items() if values == ("None",))
    return {steps for steps in unset if any("*" in str(value) for value in end.fields.get(steps, ()))}


def _stage(moving: frozenset[Steps], end: Answer, answer: Answer) -> Hashable:
    return answer.stage(moving), answer.call.exchange.status, answer.failed, _is_another(answer, end)


def _is_another(answer: Answer, end: Answer) -> bool:
    return None not in (answer.id, end.id) and answer.id != end.id and ("body", "jsonrpc") not in end.call.asked
