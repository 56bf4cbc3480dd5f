"""Findings of protections that one response lacks, and of what one leaks and the other does not."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from flagdiff.comparison.findings.builder import Builder
from flagdiff.comparison.observe.observation import Difference, Loss, Pair
from flagdiff.model.fields import Step, Steps
from flagdiff.model.report import Finding
from flagdiff.shapes.credentials import leaks
from flagdiff.shapes.secrets import MASKED, revealed


def findings(builder: Builder) -> Iterator[Finding]:
    changed: dict[Pair, list[Difference]] = defaultdict(list)
    for pair, difference, _, _ in builder.subject.differences:
        changed[pair].append(difference)
    found: dict[tuple[bool, str], list[tuple[Loss, Pair]]] = defaultdict(list)
    for pair in builder.subject.pairs:
        lost, gained = pair.losses or ([], [])
        if pair in changed:
            in_body = _of_the_body(builder, pair, changed[pair])
            lost, gained = lost + in_body[0], gained + in_body[1]
        for is_new, losses in ((True, lost), (False, gained)):
            for loss in losses:
                found[is_new, loss.field].append((loss, pair))
    for (is_new, name), some in found.items():
        causes, (first, pair) = sorted({loss.cause for loss, _ in some}), some[0]
        had, has = (builder.mask.value(value) for value in (first.had, first.has))
        finding = builder.finding(
            name,
            "security",
            (pair.before, pair.after),
            before=had if is_new else has,
            after=has if is_new else had,
            count=len(some),
            subject=name,
            cause="; ".join(causes),
            how="; ".join(causes),
            reach="route",
        )
        if is_new:
            builder.sources[finding.id] = pair
            yield finding
        else:
            builder.resolved.append(finding)


def _of_the_body(builder: Builder, pair: Pair, differences: list[Difference]) -> tuple[list[Loss], list[Loss]]:
    """What the later body leaks, and what the earlier did. Only the parts that differ are looked through."""
    calls = builder.quotes.of(pair)
    in_body = [one for one in differences if one.kind != "order_changed" and one.steps[:1] != (Step.HEADER,)]
    found: list[list[Loss]] = []
    for side in (1, 0):
        parts = [_in_place(one.steps, one.after if side else one.before) for one in in_body]
        leaked = leaks(parts if pair.walked else calls[side].response())
        new = sorted(leaked and leaked.keys() - leaks(calls[1 - side].response()))
        where = {leaked[what][:80]: MASKED for what in new if leaked[what]} or MASKED
        found.append([Loss(":body", f"leaks {what}", None, where) for what in new])
    if blanked := next((one for one in differences if revealed(one.before, one.after)), None):
        found[0].append(Loss(":body", "shows a value that was blanked out", blanked.before, MASKED))
    return found[0], found[1]


def _in_place(steps: Steps, value: Any) -> Any:
    for step in reversed(steps):
        value = {step: value} if isinstance(step, str) else value
    return value
