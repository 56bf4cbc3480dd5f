"""Which sorts of thing a field's number may be the id of. A run creates many things with one small number."""

from flagdiff.comparison.field import Field
from flagdiff.comparison.pair import Pair
from flagdiff.model.fields import Step
from flagdiff.shapes.names import Name, name_of, stem

_PEOPLE = set(map(stem, ("user", "account", "member", "customer", "person", "signup", "register", "profile", "me")))


def of_value(field: Field, pair: Pair) -> frozenset[str]:
    is_own = field.name.own_id or field.steps[-1:] == (Step.ID,)
    return of_holder(field, pair) if is_own else _named(field.name, pair)


def of_holder(field: Field, pair: Pair) -> frozenset[str]:
    """What the object that holds this field may be."""
    return _named(name_of(field.holder or resource(pair)), pair)


def resource(pair: Pair) -> str:
    return next((part for part in reversed(pair.before.segments) if part.isalpha()), "")


def _named(name: Name, pair: Pair) -> frozenset[str]:
    entity = stem(resource(pair)) if name.entity == "parent" else name.entity
    is_person = entity in _PEOPLE or (name.role and name.entity != "parent")
    return frozenset({entity} | _PEOPLE if is_person else {entity})
