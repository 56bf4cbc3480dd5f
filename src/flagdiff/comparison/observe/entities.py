"""Numbers that may be the ids of what a run made, and values that should have been renamed and were not."""

import re
from collections.abc import Iterator
from typing import Any

from flagdiff.comparison.field import Field
from flagdiff.comparison.observe.observation import VALUE, At, Both, Difference, Pair, at_of, place_of
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.fields import Step, words
from flagdiff.model.values import ABSENT, Place, last_key, leaves, spelled
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import folded, name_of, own_id_key, stem

_LOGIN = re.compile(r"(log|sign)[-_]?in|auth|/token|refresh", re.IGNORECASE)
_NUMBERED = re.compile(r"(?!.*XX)([\w#/-]{0,30}[A-Za-z_#/-]|)0{0,9}([1-9][0-9]{0,8})").fullmatch
_SERIAL = re.compile(r"\D{0,40}+\d{1,20}+").fullmatch


def value_at(body: Any, place: Place) -> Any:
    """ABSENT inside a string, or where the body has no such place."""
    for step in place:
        fits = (type(body) is list and type(step) is int and step < len(body)) or (type(body) is dict and step in body)
        body = body[step] if fits else ABSENT
    return body


def created(pair: Pair, calls: tuple[Call, Call], body: Any, run_start: float) -> Iterator[tuple[Both, str, bool]]:
    """Serial numbers under an id's key: in the answer to a write, or beside a name or a birth of this run."""
    a = calls[0]
    serials = [
        one for one in pair.differences if name_of(last_key(one.steps)).id and _are_serials(one.before, one.after)
    ]
    if not (serials or pair.writes):
        return
    resource = stem(next(filter(str.isalpha, (part.removesuffix(".json") for part in reversed(a.segments))), ""))
    makes = pair.writes and a.exchange.status < 300 and a.exchange.method in ("POST", "PUT")
    surely = a.exchange.status in (201, 202) or "location" in a.exchange.headers
    makes = makes and (surely or not _LOGIN.search(a.path.rstrip("/").rpartition("/")[2] + a.operation))
    beside: dict[At, list[Difference]] = {}
    for one in pair.differences if serials else ():
        beside.setdefault(one.at and one.at[0], []).append(one)
    for one in serials:
        place, name = place_of(one.at), name_of(last_key(one.steps))
        both, holder = (spelled(one.before), spelled(one.after)), value_at(body, place[:-1])
        if holder is body and type(body) is dict and "jsonrpc" in body and name.own_id:  # the id of the call
            continue
        is_own = name.own_id or own_id_key(holder) is None
        if makes and is_own and not one.in_token and both[0] != a.segments[-1] and _was_made(body, place):
            yield both, name.entity or resource, surely and name.own_id
            if all(inner := [ids.from_base64(side) or "" for side in both]):  # a cursor holds the bare number
                yield from ((bare, name.entity or resource, False) for bare in ids.differing_parts(*inner))
        elif name.own_id and type(holder) is dict and _was_born(holder, beside[one.at[0]], run_start):
            yield both, name_of(last_key(place[:-1])).entity or resource, False
    for one in pair.differences if a.exchange.status == 201 else ():
        yield from ((both, "number", False) for both in _document_number(one, resource))
    left, right = (call.exchange.headers.get("location", "").rstrip("/").split("/") for call in calls)
    told = any(spelled(one.before) == left[-1] or spelled(one.after) == right[-1] for one in serials)
    told |= (key := own_id_key(body)) is not None and spelled(body[key]) == left[-1]
    is_new = makes or _leads_to_what_it_made(a, left)
    if is_new and len(left) == len(right) > 1 and not told and _are_serials(left[-1], right[-1]):
        yield (left[-1], right[-1]), stem(left[-2]), True


def _leads_to_what_it_made(call: Call, location: list[str]) -> bool:
    """As a form does. One digit below a singular, as in /checkout/2, is its next step."""
    is_a_form = call.exchange.method == "POST" and call.exchange.status in (302, 303)
    below = call.path.rstrip("/").split("/")[-1]
    return is_a_form and location[-2:-1] == [below] and (len(location[-1]) > 1 or below.endswith("s"))


def _document_number(one: Difference, resource: str) -> list[Both]:
    """The end of an `order_number` or of `INV-0317`, if it counts on. A small one starts anew, as a revision's does."""
    name = list(map(stem, words(last_key(one.steps))))
    if name not in (["number"], [resource, "number"]):
        return []
    x, y = (_NUMBERED(spelled(side)) for side in (one.before, one.after))
    counts_on = x and y and x[1] == y[1] and (x[1] or name[1:]) and 100 <= int(x[2]) < int(y[2])
    return [(x[2], y[2])] if x and y and counts_on else []


def _are_serials(x: Any, y: Any) -> bool:
    """Also after a prefix, and in base64, as GraphQL's global ids are."""
    if type(x) is not type(y) or type(x) not in (str, int) or x == y or ids.are_uuids(x, y):
        return False
    x, y = (ids.from_base64(text) or text for text in (spelled(x), spelled(y)))
    return (
        bool(_SERIAL(x) and _SERIAL(y)) and x.rstrip("0123456789") == y.rstrip("0123456789") and ids.could_answer(x, y)
    )


def is_outermost(body: Any, place: Place) -> bool:
    """In {"id": 7, "author": {"id": 3}}, only 7 is an id of what the path names."""
    above = (value_at(body, place[:end]) for end in range(len(place) - 1))
    return not any(own_id_key(holder) and "jsonrpc" not in holder for holder in above)


def _was_made(body: Any, place: Place) -> bool:
    """A write makes what its path names, and also the lines of a new order."""
    return (len(place) > 1 and type(place[-2]) is int) or is_outermost(body, place)


def _was_born(holder: dict[str, Any], differences: list[Difference], run_start: float) -> bool:
    """Its name is made up, or it has no time from before the run."""
    for one in differences:
        name = name_of(last_key(one.steps))
        if name.label and not name.id and type(one.before) is type(one.after) is str:
            parts = ids.differing_parts(one.before, one.after)
            if parts and all(ids.same_generator(x, y, evidence=True) for x, y in parts):
                return True
    stamps = [found[0] for value in holder.values() if (found := times.of_value(value))]
    moved = any(times.of_value(one.before) for one in differences)
    return moved and all(stamp.instant >= run_start - stamp.resolution for stamp in stamps)


def not_renamed(
    pairs: dict[Pair, tuple[Call, Call]], shared: set[str], root: Field
) -> Iterator[tuple[Pair, Difference]]:
    """Places where both sides answer with a value that only one of them made or sent."""
    anywhere: dict[str, int] = {}  # the value -> the first call from which it counts
    by_key: dict[tuple[str, str], int] = {}
    own: set[tuple[object, str, str]] = set()
    id_keys: set[str] = set()
    for pair in (pair for pair in pairs if pair.writes):
        made = [(one.before, one.after) for one in pair.differences if name_of(last_key(one.steps)).id]
        made += [(sent.before, sent.after) for sent in pair.sent if sent.part in ("body", "path")]
        for x, y in made if shared else ():
            if type(x) is type(y) is str and not shared.isdisjoint((x, y)) and ids.look_drawn(x, y):
                anywhere.update((value, pair.before.index) for value in (x, y) if value not in anywhere)
        for both, entity, _ in pair.created:
            by_key.update(((f"{entity}id", value), pair.before.index) for value in both)
            own.update((pair.route, "", value) for value in both)
        for sent in pair.sent:
            if sent.part == "body" and (f"{stem(sent.key)}id", sent.before) in by_key:  # `ward` for `wardId`
                id_keys.add(sent.key)
            if sent.part == "body" and (sent.before in shared) != (sent.after in shared):
                own.update((pair, sent.key, value) for value in (sent.before, sent.after))
    wanted = {*anywhere, *(value for _, value in by_key), *(value for *_, value in own)}
    for pair, (a, b) in pairs.items() if wanted else ():
        if not pair.walked:
            continue
        theirs, moved = b.response(), {place_of(at) for at in pair.listings}
        for place, value in leaves(a.response()):
            if type(value) not in (str, int) or (text := spelled(value)) not in wanted:
                continue
            key = last_key(place)
            named = name_of(last_key(place[:-1]) if name_of(key).own_id else key)
            entity = named.entity + "id" if words(key)[-1:] == ["id"] or folded(key) in id_keys else ""
            since = anywhere.get(text, by_key.get((entity, text), pair.before.index + 1))
            is_own = name_of(key).own_id and (pair.route, "", text) in own and _was_made(theirs, place)
            counts = since <= pair.before.index or is_own or (pair, folded(key), text) in own
            in_place = moved.isdisjoint(place[:end] for end in range(len(place)))
            if counts and in_place and value_at(theirs, place) == value:
                steps = root.at(tuple(Step.ITEM if type(step) is int else str(step) for step in place)).steps
                yield pair, Difference(VALUE, steps, value, value, at_of(place))
