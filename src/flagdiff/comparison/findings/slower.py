"""The finding that an endpoint got slower."""

from collections.abc import Iterator
from statistics import median

from flagdiff.comparison.findings.builder import Builder
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Finding


def findings(builder: Builder) -> Iterator[Finding]:
    limits, pairs = builder.options.settings.latency, builder.subject.pairs
    timed = [(a, b, pair) for pair in pairs if (a := pair.before.ms) is not None and (b := pair.after.ms) is not None]
    if not any(b - a >= limits.min_ms for a, b, _ in timed):
        return
    before, after = median(a for a, _, _ in timed), median(b for _, b, _ in timed)
    worst = max(timed, key=lambda one: one[1] - one[0])[2]
    if after >= before * limits.factor and after - before >= limits.min_ms:
        yield builder.finding(
            ":latency",
            "slower",
            (worst.before, worst.after),
            before=round(before, 1),
            after=round(after, 1),
            count=len(timed),
            subject=":latency",
            cause=KINDS["slower"].phrase,
            reach="route",
        )
