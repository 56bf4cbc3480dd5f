"""Findings of calls that have no counterpart, or whose counterpart has another path."""

from collections import Counter
from collections.abc import Iterator

from flagdiff.comparison.findings import pins
from flagdiff.comparison.findings.builder import MOST_EXAMPLES, SETTLED_BY_A_CONTROL, Builder
from flagdiff.comparison.judge.grounds import Breach
from flagdiff.model.kinds import KINDS, MOVED
from flagdiff.model.report import Example, Finding


def findings(builder: Builder) -> Iterator[Finding]:
    subject = builder.subject
    for side, kind in enumerate(("endpoint_gone", "endpoint_new")):
        found = [
            (lone, verdict)
            for lone, verdict in subject.lone
            if lone.side == side and verdict and type(verdict.grounds) is Breach
        ]
        if not found:
            continue
        counts = [len(subject.took) + sum(lone.side == at for lone, _ in subject.lone) for at in (0, 1)]
        calls = [builder.quotes.calls[side][lone.call.index] for lone, _ in found]
        asked = [
            builder.mask.text(f"{call.path}{call.query and '?'}{call.query} {call.operation}".strip())[:240]
            for call in calls[:MOST_EXAMPLES]
        ]
        cause = ("a call was added" if side else "a call was dropped") if all(counts) else KINDS[kind].phrase
        held = {f"{len(found)} more" if side else f"{len(found)} fewer"} if all(counts) else set()
        writes = Counter((call.path, call.exchange.request_body) for call in calls if not call.reads)
        held |= {f"sent {times} times" for times in writes.values() if side and times > 1}
        for (lone, _), call in zip(found, calls, strict=True) if side else ():
            shape = pins.shape(call.response(), lone.call, builder.test.profile.flow)
            held |= {f"{lone.call.status} {pin}" for pin in shape}
        yield builder.finding(
            None,
            kind,
            (None, found[0][0].call) if side else (found[0][0].call, None),
            pins=held,
            places={(lone.asked, "") for lone, _ in found},
            before=counts[0],
            after=counts[1],
            count=len(found),
            subject=builder.mask.text(str(subject.route)),
            cause=cause,
            how=cause,
            reach="place" if all(counts) else "route",
            unsure=SETTLED_BY_A_CONTROL * all(verdict.grade == "unsure" for _, verdict in found),
            examples=[Example("request", *((None, one) if side else (one, None))) for one in asked],
        )


def moved(builder: Builder) -> Iterator[Finding]:
    """The responses of these calls are compared."""
    for pair, (old, new) in builder.subject.moved[:1]:
        before, after = map(builder.mask.text, pair.paths)
        subject = builder.mask.text(f"{old}/… → {new}/…")
        yield builder.finding(
            None,
            "endpoint_gone",
            (pair.before, pair.after),
            change=MOVED,
            before=before,
            after=after,
            count=len(builder.subject.moved),
            subject=subject,
            cause=MOVED,
            how=f"{MOVED} {subject}",
            reach="everywhere",
            examples=[Example("request", before, after)],
        )
