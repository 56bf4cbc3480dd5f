"""Findings in the status, the headers and the body of paired responses."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from flagdiff.comparison.findings import calls, cause, identity, pins, reach, shown
from flagdiff.comparison.findings.builder import MOST_EXAMPLES, SETTLED_BY_A_CONTROL, Builder
from flagdiff.comparison.judge.grounds import Breach, Case
from flagdiff.comparison.judge.numbers import exactly, within
from flagdiff.comparison.observe.observation import VALUE, Difference, Pair, place_of
from flagdiff.model import fields
from flagdiff.model.fields import Step
from flagdiff.model.kinds import KINDS, OF_CONTENT, family
from flagdiff.model.report import Example, Finding
from flagdiff.model.values import ABSENT, type_name
from flagdiff.shapes.names import name_of
from flagdiff.shapes.secrets import Mask

_MOST_APART = 3  # different edits of one text; more are one change to a whole column


class _Told(NamedTuple):
    pair: Pair
    difference: Difference
    breach: Breach
    unsure: bool
    cause: cause.Cause
    pins: set[str]


def findings(builder: Builder) -> Iterator[Finding]:
    """Two different changes never share a finding."""
    groups: dict[tuple[object, ...], list[_Told]] = defaultdict(list)
    places: dict[object, list[Difference]] = defaultdict(list)
    for pair, one, breach, unsure in builder.subject.differences:
        told = _Told(
            pair, one, breach, unsure, why := cause.of(one, breach, pair), _pins(builder, pair, one, breach, why)
        )
        groups[one.steps, family(breach.kind), why.words * why.translates, one.moved].append(told)
        places[one.steps, breach.kind].append(one)
    for found in groups.values():
        first = found[0]
        by_pin: dict[str, list[_Told]] = defaultdict(list)
        for told in found if type(first.difference.before) is type(first.difference.after) is str else ():
            by_pin[min(told.pins, default="")].append(told)
        in_one_answer = sum(len({told.pair for told in some}) for some in by_pin.values()) > len(
            {told.pair for told in found}
        )
        is_apart = 0 < len(by_pin) <= _MOST_APART and not in_one_answer and not any("~" in pin for pin in by_pin)
        for pin, some in by_pin.items() if is_apart else [("", found)]:
            values = [(one.before, one.after) for one in places[first.difference.steps, some[0].breach.kind]]
            yield _finding(builder, some, pin if len(by_pin) > 1 else "", values)


def _pins(builder: Builder, pair: Pair, one: Difference, breach: Breach, why: cause.Cause) -> set[str]:
    if one.steps == (Step.STATUS,) and not pair.walked and not pair.status_only:  # its body has no counterpart
        return pins.shape(builder.quotes.of(pair)[1].response(), pair.after, builder.test.profile.flow)
    if one.steps[:1] == (Step.HEADER,) and one.before is None:
        return pins.shape(one.after, pair.after, builder.test.profile.flow)
    if why.translates or _is_secret(one, builder.mask):
        return set()  # a digest of a password could be guessed back
    return pins.of(Case(builder.test, pair, one, builder.options.root(pair.rules).at(one.steps)), breach)


def _is_secret(one: Difference, mask: Mask) -> bool:
    is_a_value = one.kind == VALUE and not one.in_token and one.steps != (Step.HEADER, "set-cookie")
    return is_a_value and shown.is_secret(one.steps, mask, one.before, one.after)


def _finding(builder: Builder, found: list[_Told], pin: str, values: list[tuple[Any, Any]]) -> Finding:
    found.sort(key=lambda told: (told.breach.notice, told.unsure))
    pair, one, breach, unsure, why, _ = found[0]
    serious = [told for told in found if told.breach.notice == breach.notice]
    mask, kind, path = builder.mask, breach.kind, fields.write(one.steps)
    secret = _is_secret(one, mask) and kind in OF_CONTENT
    causes = {told.cause.words for told in serious}
    words = "masked value changed" if secret else (why.words if len(causes) == 1 else "") or KINDS[kind].phrase
    how = " ".join((why.words, *one.moved[1:])) * why.translates
    examples = [_example(told, mask) for told in found[:MOST_EXAMPLES]]
    finding = builder.finding(
        path,
        kind,
        (pair.before, pair.after),
        change=how + pin,
        pins=set().union(*(told.pins for told in serious)),
        places={(told.pair.asked, told.difference.row) for told in serious},
        notice=breach.notice,
        action={} if secret else _narrowest(found),
        before=examples[0].before,
        after=examples[0].after,
        count=len(found),
        subject=mask.text(one.moved[1] if one.moved else path),
        cause=words,
        how=shown.path(how, ()),
        examples=examples,
        score=breach.score,
        values_digest="" if secret else identity.values_digest(values, kind, words),
        unsure=SETTLED_BY_A_CONTROL * unsure,
        asked=calls.asked(builder.quotes.of(pair)[0], pair.asked, mask),
        in_token=one.in_token,
        in_error=reach.is_error(pair) and bool(one.at),
    )
    if kind == "status_changed" and not (pair.walked or pair.status_only):
        finding = replace(finding, rule="")  # it would have an error's body compared with a success's
    builder.sources[finding.id] = pair
    befores = {repr(told.difference.before)[:200] for told in found}
    is_a_rule = one.kind.startswith("field_") or (
        one.kind == VALUE and (why.translates or (type(one.before) is str and len(finding.pins) == 1))
    )
    if is_a_rule:
        by_type = len(befores) > 1 or (
            not ("→" in why.words and kind != "type_change") and (why.translates or len(str(one.before)) > 30)
        )
        chance = reach.chance_of(one, pair, by_type=by_type)
        builder.claims[finding.id] = reach.Claim(
            pair.route, chance, how or str(finding.pins * (one.kind == VALUE)), len(found)
        )
    return finding


def _example(told: _Told, mask: Mask) -> Example:
    one = told.difference
    steps, place, x, y = one.steps, place_of(one.at), one.before, one.after
    if one.kind == "order_changed":
        x, y = _labels(told, mask)
    elif one.kind.startswith("item_"):
        steps = (*steps, Step.ITEM)
    at = one.row if not steps and one.kind == VALUE and place else fields.write(place or steps)
    return Example(mask.text(at), *shown.values(x, y, steps, mask))


def _narrowest(found: list[_Told]) -> dict[str, Any]:
    """A rule's action that keeps more checks than ignoring this kind of finding would, where there is one."""
    kind, values = found[0].breach.kind, [(told.difference.before, told.difference.after) for told in found]
    if kind == "order_changed" and all(_only_moved(told) for told in found):
        return {"unordered": True}
    if kind == "value_changed" and all(type_name(x) == "number" and x != y and within(x, y, 1) for x, y in values):
        return {"tolerance": float(max(abs(exactly(x) - exactly(y)) for x, y in values))}
    return {}


def _only_moved(told: _Told) -> bool:
    """Otherwise the items may pair in another way once their order is free."""
    found = told.pair.listings[told.difference.at].alignment
    return not (found.added or found.removed)


def _labels(told: _Told, mask: Mask) -> tuple[list[Any], list[Any]]:
    """Two orders of a list, each item by the field that names it best, from the first place where they part."""
    a, b = told.difference.before, told.difference.after
    pairs = told.pair.listings[told.difference.at].alignment.pairs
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
        and len({repr(item.get(key)) for item in left}) == len(left)
    ]
    best = max(keys, key=lambda key: (name_of(key).label, type(left[0][key]) is str), default=None)
    return ([item.get(best) for item in left], [item.get(best) for item in right]) if best else (left, right)
