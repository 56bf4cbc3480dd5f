"""Gathers findings into changes: one row for one decision, across fields, routes and tests."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import count
from operator import itemgetter
from typing import Literal

from flagdiff.model import fields
from flagdiff.model.fields import Steps
from flagdiff.model.kinds import KINDS, MOVED, RENAMED, family
from flagdiff.model.report import Cause, Finding, where
from flagdiff.model.values import last_key
from flagdiff.shapes.names import folded

_RISKS = ("loses", "differs", "gains", "unsure")
_WHOLE = re.compile(r"[0-9]{1,18}").fullmatch
_FOR_A_COUNTER = 4  # routes on which numbers are off by the same, which unrelated bugs are not
_OF_ONE_FIELD = re.compile(r"(true|false) → |became |no longer |went back|out of order")  # unrelated bugs share these


def of(findings: list[Finding]) -> list[Cause]:
    """The riskiest first. What a baseline holds stays the change that it was accepted as, and takes in no other."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    rest: dict[tuple[str, bool], list[Finding]] = defaultdict(list)
    for one in findings:
        if one.accepted and one.accepted.since:  # format 1 holds findings, and no changes
            groups[one.accepted.id].append(one)
        else:
            rest[one.state, one.is_bug].append(one)
    for name, group in (both for _, some in sorted(rest.items()) for both in _grouped(some)):
        ids = (hashlib.sha256(f"{name}{attempt}".encode()).hexdigest()[:12] for attempt in count())
        groups[next(one for one in ids if one not in groups)] = group
    rows = [(_row(name, group), group) for name, group in groups.items()]
    rows.sort(key=lambda row: (not row[0].blocking, _RISKS.index(row[0].risk), *_weight(row[1]), row[0].id))
    return [cause for cause, _ in rows]


def _grouped(findings: list[Finding]) -> list[tuple[str, list[Finding]]]:
    """Findings that share a tie are one change, and so are fields that only ever come or go together. With names."""
    leaders = list(range(len(findings)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = at = leaders[leaders[at]]
        return at

    def join(ties: Iterator[tuple[int, Hashable]]) -> dict[int, list[int]]:
        first: dict[Hashable, int] = {}
        for at, tie in ties:
            leaders[leader(at)] = leader(first.setdefault((findings[at].blocking, tie), at))
        groups: dict[int, list[int]] = defaultdict(list)
        for at in range(len(findings)):
            groups[leader(at)].append(at)
        return groups

    swapped = {_holder(one) for one in findings if one.kind == "field_added"}
    swapped &= {_holder(one) for one in findings if one.kind == "field_removed"}
    routes: dict[Hashable, set[str]] = defaultdict(set)
    for one in findings:
        routes[_offset(one)].add(where(one))
    counters = {offset for offset, some in routes.items() if offset and len(some) >= _FOR_A_COUNTER}
    ties = [[*_ties(one, swapped), *counters & {_offset(one)}] for one in findings]
    groups = join((at, tie) for at, some in enumerate(ties) for tie in some)
    groups = join(
        (at, (findings[at].kind, findings[at].how, frozenset(_holder(findings[other]) for other in group)))
        for at, group in groups.items()
        if (findings[at].kind.startswith("field_") and not findings[at].how) or findings[at].how in ("added", "removed")
    )
    names = [repr((one.blocking, some[0], one.field, where(one))) for one, some in zip(findings, ties, strict=True)]
    named = [(min(names[at] for at in group), [findings[at] for at in group]) for group in groups.values()]
    return sorted(named, key=itemgetter(0))


def _steps(one: Finding) -> Steps:
    try:
        return fields.parse(one.field or fields.BODY)
    except ValueError:  # a part of its name is masked
        return tuple((one.field or "").split("."))


def _offset(one: Finding) -> Hashable:
    """How far a whole number is off, with the last word of its key."""
    if not (one.kind in ("value_changed", "header_changed") and _WHOLE(str(one.before)) and _WHOLE(str(one.after))):
        return None
    return int(str(one.after)) - int(str(one.before)), *fields.words(last_key(_steps(one)))[-1:]


def _holder(one: Finding) -> Hashable:
    return one.test, where(one), _steps(one)[:-1], one.in_error


def _ties(one: Finding, swapped: set[Hashable]) -> Iterator[Hashable]:
    """What a finding has in common with the others of its change. The first names the change."""
    key = last_key(_steps(one)) or where(one)
    if one.kind.startswith("field_"):
        old, _, new = one.subject.partition(" → ")
        is_respelled = one.cause == RENAMED and folded(old) == folded(new)
        yield (RENAMED, "_" in new, new.islower()) if is_respelled else one.how or (one.kind, key, one.in_error)
        if (one.in_error or one.in_token) and _holder(one) in swapped:  # an envelope, or a token, is replaced whole
            yield _holder(one)
    elif one.kind == "status_changed":
        yield re.sub(r"^2\d\d(?= → [45])", "2xx", one.cause)
    elif one.field is None:
        is_one_of_many = one.reach == "route" and one.path.count("/") > 2
        yield (
            one.how
            if one.cause == MOVED
            else (one.method, one.path.rpartition("/")[0])
            if is_one_of_many
            else where(one)
        )
    elif one.kind.startswith("item_"):
        yield "items", where(one), one.field
    elif one.kind in ("slower", "precision_changed", "security"):
        yield one.kind, one.cause
    elif one.kind == "header_changed" and one.how:
        yield one.field, one.how
    elif one.how or one.kind == "order_changed":
        yield family(one.kind), one.how, key if not one.how or _OF_ONE_FIELD.match(one.how) else ""
    else:
        yield from _ties_of_a_value(one, key)


def _ties_of_a_value(one: Finding, key: str) -> Iterator[Hashable]:
    """A text is tied by its edit, wherever that is made. A number says less, so only under one key or in one answer."""
    is_an_edit = (
        isinstance(one.before, str) and len(one.pins) == 1 and one.pins[0].isalnum() and one.kind != "reference_changed"
    )
    yield ("edit", one.pins[0]) if is_an_edit else (family(one.kind), where(one), one.field)
    if one.unsure:
        yield "unsure", key
        yield "unsure", one.test, where(one), type(one.before) is str and key  # numbers of one answer
    if one.in_error:
        yield _holder(one), *one.places
    if not is_an_edit:
        yield from ((key, pin) for pin in one.pins)
        yield _holder(one), tuple(one.pins) or key
        if one.cause not in (KINDS[one.kind].phrase, "off by +1", "off by -1", "another id"):
            yield key, one.cause


def _row(name: str, findings: list[Finding]) -> Cause:
    first, kinds = findings[0], {one.kind for one in findings}
    causes = Counter(one.cause for one in findings)
    cause = first.cause if len(causes) == 1 else KINDS[first.kind].phrase
    if is_replaced := len(causes) > 1 and {"field_added", "field_removed"} <= kinds:
        cause = "the token's claims changed" if first.in_token else "errors have a new envelope"
    elif len(causes) > 1 and (len(kinds) > 1 or "status_changed" in kinds):
        cause = ", ".join(sorted(causes)[:3])
    return Cause(
        subjects=list(dict.fromkeys((is_replaced and one.field) or one.subject for one in findings)),
        cause=cause,
        state=first.state,
        blocking=first.blocking,
        endpoints=len({(one.test, where(one)) for one in findings}),
        findings=[one.id for one in findings],
        id=name,
        routes=len({where(one) for one in findings}),
        risk=min(map(_risk, findings), key=_RISKS.index),
        bug=first.is_bug,
    )


def _risk(one: Finding) -> Literal["loses", "differs", "gains", "unsure"]:
    if one.unsure:
        return "unsure"
    if one.kind == "status_changed":
        return "loses" if re.fullmatch(r"[23]\d\d → [^23].*|.* → (5\d\d|no response)", one.cause) else "differs"
    if one.kind.endswith(("_removed", "_gone")) or one.cause in ("became null", "became empty", "removed"):
        return "loses"
    return "gains" if one.kind.endswith(("_added", "_new")) or one.cause == "added" else "differs"


def _weight(findings: list[Finding]) -> tuple[object, ...]:
    """A wrong value before a translation, and another status of the same class last."""
    first = findings[0]
    is_harmless = first.kind == "status_changed" and str(first.before)[0] == str(first.after)[0]
    is_a_status = first.kind == "status_changed" and _risk(first) != "loses"
    is_a_rule = bool(first.how) and first.kind != "status_changed" and not _OF_ONE_FIELD.match(first.how)
    return is_harmless, is_a_status, is_a_rule, first.rank
