"""Which sorts of thing a field's number may be the id of. A run creates many things with one small number."""

from collections.abc import Iterator

from flagdiff.comparison.field import Field
from flagdiff.comparison.pair import Pair
from flagdiff.comparison.walk.walker import place_of
from flagdiff.model.fields import Step, words
from flagdiff.model.values import last_key, leaves, spelled
from flagdiff.shapes.names import Name, holder_of, name_of, stem

_PEOPLE = set(map(stem, ("user", "account", "member", "customer", "person", "signup", "register", "profile", "me")))


def of_value(field: Field, pair: Pair) -> frozenset[str]:
    is_own = field.name.own_id or field.steps[-1:] == (Step.ID,)
    return of_holder(field, pair) if is_own else _named(field.name, pair)


def of_holder(field: Field, pair: Pair) -> frozenset[str]:
    """What the object that holds this field may be."""
    return _named(name_of(field.holder or resource(pair)), pair)


def agreed_on(pair: Pair) -> Iterator[tuple[str, str]]:
    """(entity, number) for each numeric id that both sides sent, or got back, in the same place."""
    for place, value in pair.before.asked.items():
        if (name := name_of(last_key(place))).id and name.entity and pair.after.asked.get(place) == value:
            yield name.entity, spelled(value)
    if pair.walked:
        moved = {place_of(one[-1]) for one in pair.walker.changes}
        moved.update(place_of(shape.at) for shape in pair.walker.shapes if shape.kind != "order_changed")
        for place, value in leaves(pair.before.response()):
            name = name_of(last_key(place))
            within = (place[:end] for end in range(len(place) + 1))
            if name.id and spelled(value).isdecimal() and moved.isdisjoint(within):
                yield surely(place, pair), spelled(value)


def surely(steps: tuple[object, ...], pair: Pair) -> str:
    """The one entity that an id's place names. Empty for a name like setOrderShippingMethod, which has several."""
    if entity := name_of(last_key(steps)).entity:
        return entity
    parts = words(holder := holder_of(steps) or resource(pair))
    is_plain = len(parts) <= 2 or parts[0] == "create" or parts[-2] in ("to", "for", "by")
    return name_of(holder).entity if is_plain else ""


def resource(pair: Pair) -> str:
    return next((part for part in reversed(pair.before.segments) if part.isalpha()), "")


def _named(name: Name, pair: Pair) -> frozenset[str]:
    entity = stem(resource(pair)) if name.entity == "parent" else name.entity
    is_person = entity in _PEOPLE or (name.role and name.entity != "parent")
    return frozenset({entity} | _PEOPLE if is_person else {entity})
