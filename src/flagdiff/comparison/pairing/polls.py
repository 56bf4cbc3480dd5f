"""Pairs one read that a test made again and again, where how often is a matter of timing."""

import re
from collections.abc import Hashable
from itertools import groupby, zip_longest
from typing import Any, Protocol

from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.result import Pairing, in_turn
from flagdiff.comparison.sequence import in_order
from flagdiff.model.values import Place, last_key, leaves
from flagdiff.shapes.names import name_of

_STATE_KEY = re.compile(r"(job|task)?_?(status|state|phase)", re.IGNORECASE)
_STAGES = {
    **dict.fromkeys(("pending", "queued", "enqueued", "waiting", "scheduled", "accepted", "submitted"), "not begun"),
    **dict.fromkeys(("processing", "running", "inprogress", "started", "starting", "working"), "under way"),
    **dict.fromkeys(("building", "creating", "provisioning", "executing", "generating", "indexing"), "under way"),
}
_BY_STATUS = {202: "under way"}


class Answer(Protocol):
    def __call__(self, call: Call, /, *, progress: bool = True) -> Hashable:
        """Equal for responses that differ in nothing but what looks like noise, or without `progress`, in that."""


def pair(left: list[Call], right: list[Call], answer: Answer) -> Pairing:
    """The rounds that only waited for a job compare where both sides saw the same stage of it."""
    stages_a, stages_b = _stages(left), _stages(right)
    # A poll ends with its wait. As many reads on a side that never waited are a fixed number of reads.
    if stages_a == stages_b or (len(left) == len(right) and not (any(stages_a) and any(stages_b))):
        return in_turn(left, right)
    waits_a, waits_b = _waits(left, stages_a), _waits(right, stages_b)
    ends_a, ends_b = list(waits_a), list(waits_b)
    if len(ends_a) == len(ends_b) or len(_distinct(ends_a, answer)) == len(_distinct(ends_b, answer)):
        found = _paired(ends_a, ends_b, answer)
        found.pairs += [
            (a, b)
            for end_a, end_b in found.pairs
            for stage, a in waits_a[end_a].items()
            if (b := waits_b[end_b].get(stage)) and _progress(a) == _progress(b)
        ]
    else:  # one side has an answer that is no wait, and it must not pass for one
        found = _paired(left, right, answer)
    found.repeats = len(left) + len(right) - 2 * len(found.pairs) - len(found.gone) - len(found.new)
    return found


def _waits(calls: list[Call], stages: list[str | None]) -> dict[Call, dict[str, Call]]:
    """The answers that the test acted on, each with the first round of every stage that it waited through."""
    waits: dict[Call, dict[str, Call]] = {}
    rounds: dict[str, Call] = {}
    for call, stage, then in zip_longest(calls, stages, calls[1:]):
        if stage and then and then.writes_before == call.writes_before:
            rounds.setdefault(stage, call)
        else:
            waits[call], rounds = rounds, {}
    return waits


def _stages(calls: list[Call]) -> list[str | None]:
    """A job says that it is waiting. Lists that grow with no write between them are still being filled."""
    stages: list[str | None] = []
    for _, stretch in groupby(calls, lambda call: call.writes_before):
        seen = [(call, _state(body), _size(body)) for call in stretch for body in [call.response()]]
        for call, state, size in seen:
            filling = size < seen[-1][2] and not state and _may_be_waiting(call, seen[-1][0])
            stages.append(f"{size} items" if filling else _STAGES.get(state, _BY_STATUS.get(call.exchange.status)))
    return stages


def _size(value: Any, depth: int = 3) -> int:
    """The items of the outermost lists."""
    if type(value) is dict and depth:
        return sum(_size(inner, depth - 1) for inner in value.values())
    return len(value) if type(value) is list else 0


def _state(value: Any, depth: int = 3) -> str:
    """The outermost state decides: a finished job may hold an order that is pending."""
    if type(value) is not dict or not depth:
        return ""
    states = [inner for key, inner in value.items() if type(inner) is str and _STATE_KEY.fullmatch(key)]
    if states and states != ["ok"]:
        return re.sub(r"[\W_]", "", states[0].lower())
    return next(filter(None, (_state(inner, depth - 1) for inner in value.values())), "")


def _may_be_waiting(call: Call, end: Call) -> bool:
    """Not an error, a lost body or another type of answer; nor one that already claims the poll's last state."""
    body, last = call.response(), end.response()
    another_type = body is not None and type(body) is not type(last)  # null is how many say "not yet"
    if call.exchange.lost or (another_type and call.exchange.status == end.exchange.status):
        return False
    failed = call.exchange.status >= 400 or (type(body) is dict and bool(body.get("error") or body.get("errors")))
    state = _state(body)
    settled = bool(state) and (state == _state(last) or bool(re.search("fail|error", state)))
    return not (failed or settled) and call.writes_before == end.writes_before


def _progress(call: Call) -> set[tuple[Place, Any]]:
    found = leaves(call.response())
    return {(at, value) for at, value in found if type(value) in (int, float) and name_of(last_key(at)).progress}


def _distinct(calls: list[Call], answer: Answer) -> list[Hashable]:
    return [said for said, _ in groupby(map(answer, calls))]


def _paired(left: list[Call], right: list[Call], answer: Answer) -> Pairing:
    """Where the sides differ in their numbers of calls, equal answers in a row count once."""
    if len(left) == len(right):
        return in_turn(left, right)
    answers = {call: answer(call) for call in (*left, *right)}
    a, b = ([next(same) for _, same in groupby(side, answers.get)] for side in (left, right))
    if _same_course(a, b, answer):
        found = in_turn(a[-1:], b[-1:])
    elif len(a) == len(b):
        found = in_turn(a, b)
    elif _joined_late(a, b, answers) or _joined_late(b, a, answers):
        rounds = min(len(a), len(b))
        found = in_turn(a[-rounds:], b[-rounds:])
    else:
        matched = dict(in_order([answers[call] for call in a], [answers[call] for call in b]))
        taken = set(matched.values())
        found = in_turn(
            [x for i, x in enumerate(a) if i not in matched], [y for j, y in enumerate(b) if j not in taken]
        )
        found.pairs += [(a[i], b[j]) for i, j in matched.items()]
    return found


def _same_course(a: list[Call], b: list[Call], answer: Answer) -> bool:
    """Both sides wait in one state, with only its progress moving, until it ends. Then only the ends compare."""
    if (
        len(a) == len(b)
        or min(len(a), len(b)) < 2
        or any(side[0].writes_before != side[-1].writes_before for side in (a, b))
    ):
        return False
    waiting = {answer(call, progress=False) for call in (*a[:-1], *b[:-1])}
    return len(waiting) == 1 and all(answer(side[-1], progress=False) not in waiting for side in (a, b))


def _joined_late(longer: list[Call], shorter: list[Call], answers: dict[Call, Hashable]) -> bool:
    """The quicker side missed the first rounds of a poll, and saw the same from there on."""
    if (early := len(longer) - len(shorter)) <= 0:
        return False
    return [answers[call] for call in longer[early:]] == [answers[call] for call in shorter] and all(
        _may_be_waiting(call, longer[early]) for call in longer[:early]
    )
