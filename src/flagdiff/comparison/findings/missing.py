"""Findings of calls that have no counterpart."""

from collections.abc import Iterator

from flagdiff.comparison.findings import identity
from flagdiff.comparison.findings.builder import MOST_EXAMPLES, Builder
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Example, Finding


def findings(builder: Builder) -> Iterator[Finding]:
    endpoint = builder.endpoint
    for side, kind, calls in ((0, "endpoint_gone", endpoint.pairing.gone), (1, "endpoint_new", endpoint.pairing.new)):
        if not calls or builder.is_hidden(endpoint.root, kind, whole_endpoint=True):
            continue
        counts = [len(calls) for calls in endpoint.sides]
        asked = [
            builder.mask.text(f"{call.path}{call.query and '?'}{call.query} {call.operation}".strip())[:240]
            for call in calls[:MOST_EXAMPLES]
        ]
        yield builder.finding(
            None,
            kind,
            identity.requests_digest(calls if all(counts) else [], side, builder.study, builder.mask),
            (None, calls[0]) if side else (calls[0], None),
            before=counts[0],
            after=counts[1],
            count=len(calls),
            subject=builder.mask.text(f"{endpoint.key.method} {endpoint.key.path}"),
            cause=("a call was added" if side else "a call was dropped") if all(counts) else KINDS[kind].phrase,
            examples=[Example("request", *((None, one) if side else (one, None))) for one in asked],
        )
