"""Findings in the status, the headers and the body of paired responses."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from flagdiff.comparison.findings import cause, identity, shown
from flagdiff.comparison.findings.builder import MOST_EXAMPLES, Builder
from flagdiff.comparison.noise.numbers import exactly, within
from flagdiff.comparison.pair import Difference
from flagdiff.comparison.walk.walker import place_of
from flagdiff.model import fields
from flagdiff.model.kinds import OF_CONTENT
from flagdiff.model.report import Example, Finding
from flagdiff.model.values import ABSENT, type_name
from flagdiff.shapes.names import name_of
from flagdiff.shapes.secrets import Mask


def findings(builder: Builder) -> Iterator[Finding]:
    differences = builder.endpoint.judgement.differences
    if not differences:
        return
    groups: dict[tuple[str, str], list[Difference]] = defaultdict(list)
    for difference in differences:
        groups[difference.field.path, difference.kind].append(difference)
    renames = cause.renames(differences)
    for (_, kind), found in groups.items():
        found.sort(key=lambda one: one.notice)
        first, field = found[0], found[0].field
        serious = [one for one in found if one.notice == first.notice]
        secret = shown.is_secret(field.steps, builder.mask) and kind in OF_CONTENT
        why = "masked value changed" if secret else cause.of(serious)
        subject = field.path
        if kind.startswith("field_") and field in renames:
            subject, why = renames[field], cause.RENAMED
        examples = [_example(one, builder.mask) for one in found[:MOST_EXAMPLES]]
        finding = builder.finding(
            field.path,
            kind,
            identity.values_digest(serious, why, builder.study, builder.mask),
            (first.pair.before, first.pair.after),
            notice=first.notice,
            before=examples[0].before,
            after=examples[0].after,
            count=len(found),
            subject=builder.mask.text(subject),
            cause=why,
            examples=examples,
            score=first.score,
            action={} if secret else _narrowest(found),
        )
        builder.sources[finding.id] = first.pair
        yield finding


def _example(difference: Difference, mask: Mask) -> Example:
    kind, field, place = difference.kind, difference.field, place_of(difference.at)
    x, y = difference.before, difference.after
    if kind == "order_changed":
        x, y = _labels(difference, mask)
    elif kind.startswith("item_"):
        field = field.item
    if not field.steps and kind == "value_changed" and place:
        return Example(f"line {int(place[0]) + 1}", *shown.values(x, y, field.steps, mask))
    return Example(mask.text(fields.write(place)) if place else field.path, *shown.values(x, y, field.steps, mask))


def _narrowest(found: list[Difference]) -> dict[str, Any]:
    """A rule's action that keeps more checks than ignoring this kind of finding would, where there is one."""
    if found[0].kind == "order_changed":
        return {"unordered": True}
    numbers = found[0].kind == "value_changed" and all(type_name(one.before) == "number" for one in found)
    if numbers and all(within(one.before, one.after, 1) for one in found):
        return {"tolerance": float(max(abs(exactly(one.before) - exactly(one.after)) for one in found))}
    return {}


def _labels(difference: Difference, mask: Mask) -> tuple[list[Any], list[Any]]:
    """Two orders of a list, each item by the field that names it best, from the first place where they part."""
    a, b = difference.before, difference.after
    pairs = difference.pair.walker.alignments[difference.at].pairs
    later = sorted(pairs, key=lambda pair: pair[1])
    start = next(at for at, (one, other) in enumerate(zip(pairs, later, strict=True)) if one != other)
    start = start if start > 8 else 0
    left, right = [a[i] for i, _ in pairs[start : start + 13]], [b[j] for _, j in later[start : start + 13]]
    if type(left[0]) is not dict or not all(type(a[i]) is type(b[j]) is dict for i, j in pairs):
        return left, right
    keys = [
        key
        for key, value in left[0].items()
        if type(value) in (str, int)
        and not mask.is_secret(key)
        and all(a[i].get(key) == b[j].get(key, ABSENT) for i, j in pairs)
        and len({repr(item[key]) for item in left}) == len(left)
    ]
    best = max(keys, key=lambda key: (name_of(key).label, type(left[0][key]) is str), default=None)
    return ([item[best] for item in left], [item[best] for item in right]) if best else (left, right)
