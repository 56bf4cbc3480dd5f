"""Which key of one object answers to which of the other, where they do not have the same keys."""

from collections import defaultdict
from typing import Any

from flagdiff.comparison.field import Field
from flagdiff.comparison.observe.lists import align
from flagdiff.comparison.pairing.renaming import Renaming
from flagdiff.model.fields import Step, words
from flagdiff.model.values import type_name
from flagdiff.shapes import ids
from flagdiff.shapes.moving import blurred, moves_by_itself
from flagdiff.shapes.names import folded

Object = dict[str, Any]

_MOST_TRIES = 400


def generated(gone: Object, new: Object, field: Field, renaming: Renaming) -> dict[str, str]:
    """A map keyed by generated values: its entries pair by the renaming, and else as a list's items would."""
    among = new if field.name.entity or all(map(str.isdecimal, gone)) else ()
    known = {key: renaming.translate(key, field.name.entity, among) for key in gone}
    found = {key: other for other, key in {other: key for key, other in known.items() if other in new}.items()}
    taken = set(found.values())
    left, right = [key for key in gone if key not in found], [key for key in new if key not in taken]
    if not all(_are_alike(x, y) for x, y in zip(left[:3], right[:3], strict=False)):
        left, right = ([key for key in side if moves_by_itself(key) or blurred(key) != key] for side in (left, right))
    if left and right:
        paired = align([gone[key] for key in left], [new[key] for key in right], field.child(Step.ID), renaming)
        for i, j in (*paired.pairs, *zip(paired.removed, paired.added, strict=False)):
            found[left[i]] = right[j]
    return found


def are_renumbered(a: Object, b: Object, field: Field, renaming: Renaming) -> bool:
    """Serial ids overlap, so a key that both maps have may stand for two entities."""
    return all(map(str.isdecimal, a)) and any(
        key in b and key != renaming.translate(key, field.name.entity, b) for key in a
    )


def _are_alike(x: str, y: str) -> bool:
    """Equal but for parts that one generator may have made."""
    parts = ids.differing_parts(x, y)
    return ids.same_generator(x, y, evidence=False) or (
        bool(parts) and all(ids.same_generator(a, b, evidence=a != x) for a, b in parts)
    )


def renamed(gone: Object, new: Object, field: Field) -> dict[str, str]:
    """By a rule; by the same words in another spelling; by a value that only these two hold; or by one more word."""
    found: dict[str, str] = {}
    for key in gone if field.in_scope else ():
        if (stated := field.child(key).renamed_to) and stated in new:
            found[key] = stated
    for mark in (lambda key, _: folded(key), _telling):
        taken = set(found.values())
        holders: tuple[dict[object, list[str]], ...] = (defaultdict(list), defaultdict(list))
        for by_mark, entries, done in zip(holders, (gone, new), (found, taken), strict=True):
            for key, value in entries.items():
                if key not in done:
                    by_mark[mark(key, value)].append(key)
        for shared in (holders[0].keys() & holders[1].keys()) - {None}:
            if len(holders[0][shared]) == len(holders[1][shared]) == 1:
                found[holders[0][shared][0]] = holders[1][shared][0]
    left, right = gone.keys() - found.keys(), new.keys() - set(found.values())
    for x in sorted(left) if len(left) * len(right) <= _MOST_TRIES else ():
        alike = [y for y in right if _extends(x, y) and type_name(gone[x]) == type_name(new[y])]
        alike = [y for y in alike if gone[x] == new[y] or len(left) == len(right) == 1]
        if len(alike) == 1:
            found[x] = alike[0]
            right.remove(alike[0])
    return {key: found[key] for key in gone if key in found}


def _extends(x: str, y: str) -> bool:
    shorter, longer = sorted((set(words(x)), set(words(y))), key=len)
    return bool(shorter) and shorter < longer


def _telling(_: str, value: Any) -> str | None:
    is_common = value in (None, True, False, "", [], {}) or (type(value) is int and abs(value) < 3)
    return None if is_common else repr(value)


def wrapper(a: Any, b: Any) -> tuple[int, str] | None:
    """The side that holds the other's whole value under one more key, and that key."""
    for side, inner, outer in ((1, a, b), (0, b, a)):
        if type(outer) is not dict or not inner:
            continue
        if type(inner) is list:
            fitting = [key for key, value in outer.items() if type(value) is list]
        elif type(inner) is dict and 2 * len(inner.keys() & outer.keys()) < len(inner):
            own = set(map(folded, inner))
            fitting = [
                key
                for key, value in outer.items()
                if type(value) is dict and key not in inner and 2 * len(own.intersection(map(folded, value))) > len(own)
            ]
        else:
            continue
        if len(fitting) == 1:
            return side, fitting[0]
    return None
