"""The finding that an endpoint got slower."""

from collections.abc import Iterator
from statistics import median

from flagdiff.comparison.findings.builder import Builder, delay
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Finding


def findings(builder: Builder) -> Iterator[Finding]:
    limits, subject = builder.options.settings.latency, builder.subject
    if not subject.pairs or delay(worst := max(subject.pairs, key=delay)) < limits.min_ms:
        return
    timed = [(a, b) for a, b in subject.took if a is not None and b is not None]
    before, after = median(a for a, _ in timed), median(b for _, b in timed)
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
