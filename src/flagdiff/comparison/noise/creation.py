"""Which values a server generated, and which of them are the ids of what a write created."""

import re
from collections.abc import Iterator

from flagdiff.comparison.field import Field
from flagdiff.comparison.noise import entities
from flagdiff.comparison.pair import Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.fields import Step, words
from flagdiff.model.values import spelled
from flagdiff.shapes import ids
from flagdiff.shapes.names import name_of, own_id_key, stem

Created = tuple[str, str, set[str]]  # the id on each side, and what it may be an id of

_CREATING = re.compile(r"(create|insert|add)(?![a-z])")
_JOBS = {"task", "job", "operation"}  # what a 202 creates, whatever was asked for
_LOGIN = re.compile(
    r"(log[-_]?in|sign[-_]?in|auth|authenticate|/token|refresh)([-_](with|by|via)[-_]\w+)?/?$", re.IGNORECASE
)


def is_generated(x: str, y: str, field: Field, pair: Pair) -> bool:
    """By look, with more doubt or less according to the key, the field's other values and the kind of call."""
    name = field.name
    if name.data:
        return bool(ids.sort_of(x)) and ids.same_generator(x, y, evidence=False)
    hinted = name.id or name.opaque or field.generated or (not pair.before.reads and len(x) >= 6)
    return ids.same_generator(x, y, evidence=hinted)


def created_by(pair: Pair) -> Iterator[Created]:
    """For a write that succeeded."""
    exchange = pair.before.exchange
    logs_in = exchange.status == 200 and _LOGIN.search(pair.before.path + pair.before.operation)
    if exchange.method in ("POST", "PUT") and not logs_in:
        yield from _in_the_body(pair)
    places = (call.exchange.headers.get("location", "") for call in (pair.before, pair.after))
    left, right = (place.rstrip("/").split("/") for place in places)
    if len(left) == len(right) > 1 and left[-1] != right[-1] and _are_ids(left[-1], right[-1], pair.root, pair):
        yield left[-1], right[-1], {stem(left[-2])}


def _in_the_body(pair: Pair) -> Iterator[Created]:
    """The outermost id is the new entity's. So are those of the items that it lists."""
    call = pair.before
    entity = entities.resource(pair)
    asked_for, jobs = stem(entity + call.operation), _JOBS if call.exchange.status == 202 else ()
    found = [
        (field, spelled(x), spelled(y))
        for field, x, y, _ in pair.walker.changes
        if (field.name.own_id or (field.name.id and (field.name.entity in asked_for or field.name.entity in jobs)))
        and _are_ids(x, y, field, pair)
    ]
    if not found:
        return
    outermost = min((field for field, _, _ in found), key=lambda field: len(field.steps))
    if not (call.exchange.status in (201, 202) or _makes(outermost, call)) or _has_id_above(outermost, call):
        return
    top = len(outermost.steps)
    for field, x, y in found:
        owner = field.name.entity or name_of(field.holder).entity
        if len(field.steps) == top:
            yield x, y, {owner, stem(entity), *map(stem, words(field.holder)[1:])} - {""}
        elif Step.ITEM in field.steps[top - 1 :]:
            yield x, y, {owner}


def _are_ids(x: object, y: object, field: Field, pair: Pair) -> bool:
    if type(x) is not type(y) or type(x) not in (str, int):
        return False
    x, y = spelled(x), spelled(y)
    numbered = any(map(str.isdigit, x + y)) and (len(x) == len(y) or re.sub(r"\d", "", x) == re.sub(r"\d", "", y))
    opaque = any(map(str.isdigit, x)) and any(map(str.isdigit, y)) and ids.prefix_of(x) == ids.prefix_of(y)
    return ids.could_answer(x, y) and (numbered or opaque or is_generated(x, y, field, pair))


def _has_id_above(field: Field, call: Call) -> bool:
    """In {"id": 7, "category": {"id": 3}} the category was not made, even where both sides have the 7."""
    if Step.ITEM in field.steps or len(field.steps) < 2:
        return False
    value = call.response()
    for step in field.steps[:-1]:
        if type(value) is not dict:
            return False
        if "jsonrpc" not in value and any(name_of(key).own_id for key in value):
            return True
        value = value.get(step)
    return False


def _makes(field: Field, call: Call) -> bool:
    """A POST that answers 200 may be a search. It made a list's items if it says so, or if they repeat what it sent."""
    if Step.ITEM not in field.steps or _is_batch(call) or _CREATING.match(field.holder):
        return True
    sent = [value for value in call.asked.values() if type(value) is str and len(value) > 2]
    return len(sent) > 1 and all(f'"{value}"'.encode(errors="replace") in call.exchange.body for value in sent[:20])


def _is_batch(call: Call) -> bool:
    """A list of objects, and not of ids to look up."""
    return type(call.sent) is list and all(type(item) is dict and not own_id_key(item) for item in call.sent)
