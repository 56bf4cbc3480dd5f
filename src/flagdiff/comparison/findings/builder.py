"""Builds the findings of one endpoint."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from statistics import median
from typing import Any

from flagdiff.comparison.field import Field
from flagdiff.comparison.findings import cause, identity, security, shown
from flagdiff.comparison.noise.numbers import exactly, within
from flagdiff.comparison.pair import Difference, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.study import EndpointStudy, Study
from flagdiff.comparison.walk.walker import place_of
from flagdiff.model import fields, rule_text
from flagdiff.model.fields import Step
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Example, Finding
from flagdiff.model.settings import Rule
from flagdiff.model.values import ABSENT, type_name
from flagdiff.shapes.names import name_of
from flagdiff.shapes.secrets import Mask

_MOST_EXAMPLES = 5


class Builder:
    """`sources` says which pair of calls each finding shows, for the side-by-side view."""

    def __init__(self, study: Study, endpoint: EndpointStudy, masks: shown.Masks) -> None:
        self._study, self._endpoint, self._masks = study, endpoint, masks
        self.sources: dict[str, Pair] = {}
        self.resolved: list[Finding] = []

    @cached_property
    def mask(self) -> Mask:
        """It knows the secrets of every call that a finding's examples can show."""
        endpoint = self._endpoint
        shows: Counter[object] = Counter()
        calls = [*endpoint.pairing.gone[:_MOST_EXAMPLES], *endpoint.pairing.new[:_MOST_EXAMPLES]]
        for one in endpoint.judgement.differences:
            shows[like := (one.field, one.kind, one.notice)] += 1
            if shows[like] <= _MOST_EXAMPLES:
                calls += (one.pair.before, one.pair.after)
        return self._masks.showing(dict.fromkeys([*calls, *endpoint.sides[0][:1], *endpoint.sides[1][:1]]))

    def findings(self) -> list[Finding]:
        return [*self._differences(), *self._missing(), *self._security(), *self._slower()]

    def _differences(self) -> Iterator[Finding]:
        differences = self._endpoint.judgement.differences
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
            secret = shown.is_secret(field.steps, self.mask) and kind in ("value_changed", "magnitude", "sign_flip")
            why = "secret changed" if secret else cause.of(serious)
            subject = field.path
            if kind.startswith("field_") and field in renames:
                subject, why = renames[field], cause.RENAMED
            examples = [self._example(one) for one in found[:_MOST_EXAMPLES]]
            finding = self._finding(
                field.path,
                kind,
                identity.values_digest(serious, why, self._study, self.mask),
                (first.pair.before, first.pair.after),
                notice=first.notice,
                before=examples[0].before,
                after=examples[0].after,
                count=len(found),
                subject=self.mask.text(subject),
                cause=why,
                examples=examples,
                score=first.score,
                action={} if secret else _narrowest(found),
            )
            self.sources[finding.id] = first.pair
            yield finding

    def _example(self, difference: Difference) -> Example:
        kind, field, x, y, at = difference[:5]
        place = place_of(at)
        if kind == "order_changed":
            x, y = _labels(difference, self.mask)
        elif kind.startswith("item_"):
            field = field.item
        if not field.steps and kind == "value_changed" and place:
            return Example(f"line {int(place[0]) + 1}", *shown.values(x, y, field.steps, self.mask))
        return Example(
            self.mask.text(fields.write(place)) if place else field.path, *shown.values(x, y, field.steps, self.mask)
        )

    def _missing(self) -> Iterator[Finding]:
        endpoint = self._endpoint
        for side, (kind, calls) in enumerate(
            (("endpoint_gone", endpoint.pairing.gone), ("endpoint_new", endpoint.pairing.new))
        ):
            if not calls or self._hidden(endpoint.root, kind, whole_endpoint=True):
                continue
            counts = [len(calls) for calls in endpoint.sides]
            asked = [
                self.mask.text(f"{call.path}{call.query and '?'}{call.query} {call.operation}".strip())[:240]
                for call in calls[:_MOST_EXAMPLES]
            ]
            yield self._finding(
                None,
                kind,
                identity.requests_digest(calls if all(counts) else [], side, self._study, self.mask),
                (None, calls[0]) if side else (calls[0], None),
                before=counts[0],
                after=counts[1],
                count=len(calls),
                subject=self.mask.text(f"{endpoint.key.method} {endpoint.key.path}"),
                cause=("a call was added" if side else "a call was dropped") if all(counts) else KINDS[kind].phrase,
                examples=[Example("request", *((None, one) if side else (one, None))) for one in asked],
            )

    def _slower(self) -> Iterator[Finding]:
        limits, pairs = self._study.options.settings.latency, self._endpoint.pairs
        timed = [
            (a, b, pair)
            for pair in pairs
            if (a := pair.before.exchange.ms) is not None and (b := pair.after.exchange.ms) is not None
        ]
        if not any(b - a >= limits.min_ms for a, b, _ in timed):
            return
        before, after = median(a for a, _, _ in timed), median(b for _, b, _ in timed)
        if (
            after >= before * limits.factor
            and after - before >= limits.min_ms
            and not self._hidden(self._endpoint.root.child(Step.LATENCY), "slower")
        ):
            worst = max(timed, key=lambda one: one[1] - one[0])[2]
            yield self._finding(
                ":latency",
                "slower",
                "",
                (worst.before, worst.after),
                before=round(before, 1),
                after=round(after, 1),
                count=len(timed),
                subject=":latency",
                cause=KINDS["slower"].phrase,
            )

    def _security(self) -> Iterator[Finding]:
        changed: dict[Pair, list[Difference]] = defaultdict(list)
        for difference in self._endpoint.judgement.differences:
            changed[difference.pair].append(difference)
        found: dict[tuple[bool, str], list[tuple[security.Loss, Pair]]] = defaultdict(list)
        for pair in self._endpoint.pairs:
            a, b = pair.before, pair.after
            watched = security.WATCHED
            if pair in changed or not (
                watched.isdisjoint(a.exchange.headers) and watched.isdisjoint(b.exchange.headers)
            ):
                old, new = _what_differs(pair, changed.get(pair, []))
                for is_new, lost in ((True, security.losses(a, b, new)), (False, security.losses(b, a, old))):
                    for loss in lost:
                        found[is_new, loss.field].append((loss, pair))
        for (is_new, name), losses in found.items():
            field = self._endpoint.root
            for step in fields.parse(name):
                field = field.child(step)
            if is_new and self._hidden(field, "security"):
                continue
            causes, (first, pair) = sorted({loss.cause for loss, _ in losses}), losses[0]
            had, has = (self.mask.value(value) for value in (first.had, first.has))
            finding = self._finding(
                name,
                "security",
                identity.digest(causes),
                (pair.before, pair.after),
                before=had if is_new else has,
                after=has if is_new else had,
                count=len(losses),
                subject=name,
                cause="; ".join(causes),
            )
            if is_new:
                self.sources[finding.id] = pair
                yield finding
            else:
                self.resolved.append(finding)

    def _hidden(self, field: Field, kind: str, *, whole_endpoint: bool = False) -> bool:
        endpoint, rule = self._endpoint, field.ignored_by(kind)
        if whole_endpoint:
            rule = next((rule for rule in field.rules if not rule.field and kind in rule.kinds), None)
        reason = rule or (
            "control" if whole_endpoint and endpoint.control and endpoint.control.unsteady_calls else None
        )
        if reason:
            endpoint.judgement.filter(None if whole_endpoint else field, reason)
        return bool(reason)

    def _finding(
        self,
        field: str | None,
        kind: str,
        values_digest: str,
        calls: tuple[Call | None, Call | None],
        *,
        notice: bool = False,
        action: dict[str, Any] | None = None,
        **rest: Any,
    ) -> Finding:
        test, mask = self._study.test, self.mask
        key = self._endpoint.key
        key, field = (
            key._replace(path=shown.path(key.path, self._study.options.settings.mask)),
            field and shown.path(field, ()),
        )
        rule = Rule(
            field=field,
            method=key.method,
            path=key.path,
            test=test or None,
            **(action or {"ignore": True, "kinds": (kind,)}),
        )
        before_call, after_call = (shown.call_info(call, mask) if call else None for call in calls)
        return Finding(
            id=identity.finding_id(test, key, field, kind, values_digest),
            test=test,
            method=key.method,
            path=key.path,
            host=key.host,
            direction=key.direction,
            field=field,
            kind=kind,
            blocking=self._study.options.settings.blocking.get(kind, KINDS[kind].blocks) and not notice,
            before_call=before_call,
            after_call=after_call,
            rule=rule_text.as_toml(rule),
            values_digest=values_digest,
            **rest,
        )


def _what_differs(pair: Pair, differences: list[Difference]) -> tuple[Any, Any]:
    if differences and not pair.walked:
        return pair.before.response(), pair.after.response()
    in_body = [one for one in differences if one.kind not in ("order_changed", "header_changed")]
    return [{one.field.key: one.before} for one in in_body], [{one.field.key: one.after} for one in in_body]


def _narrowest(found: list[Difference]) -> dict[str, Any]:
    """A rule's action that keeps more checks than ignoring this kind of finding would, where there is one."""
    if found[0].kind == "order_changed":
        return {"unordered": True}
    if found[0].kind == "value_changed" and all(type_name(one.before) == "number" for one in found):
        widest = (
            max(abs(exactly(one.before) - exactly(one.after)) for one in found)
            if all(within(one.before, one.after, 1) for one in found)
            else None
        )
        if widest is not None:
            return {"tolerance": float(widest)}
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
