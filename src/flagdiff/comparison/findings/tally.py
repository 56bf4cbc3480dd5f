"""Adds up the studies of many tests into one comparison."""

from collections import Counter, defaultdict
from typing import Any

from msgspec.structs import replace

from flagdiff.bodies import decoder
from flagdiff.comparison.field import values_at
from flagdiff.comparison.findings import differences, identity, missing, security, shown, slower, view
from flagdiff.comparison.findings.builder import Builder
from flagdiff.comparison.findings.masks import Masks
from flagdiff.comparison.options import Options
from flagdiff.comparison.pair import Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.study import EndpointStudy, Study
from flagdiff.model import fields, rule_text
from flagdiff.model.fields import Step, Steps
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Comparison, Endpoint, Finding, Noise, Route, Row, RuleUse, Stats, Status
from flagdiff.model.settings import Exclude, Rule
from flagdiff.shapes import ids, times

FINDERS = (differences.findings, missing.findings, security.findings, slower.findings)

_VIEWS_OF_ONE_KIND = 5


class Tally:
    """The counts that follow from others, such as the summary and the percentiles, are left to the gate."""

    def __init__(self, before: str, after: str, options: Options, most_views: int = 0) -> None:
        self._labels, self._options, self._most_views = (before, after), options, most_views
        self.notes: list[str] = []
        self._endpoints: list[Endpoint] = []
        self._findings: list[Finding] = []
        self._resolved: list[Finding] = []
        self._views: dict[str, list[Row]] = {}
        self._viewed: Counter[object] = Counter()
        self._noise: Counter[tuple[str, str, str | None, str]] = Counter()
        self._hidden: Counter[Rule] = Counter()
        self._excluded: Counter[Exclude] = Counter()
        self._unmatched = set(options.settings.rule)
        self._left_out: Counter[str] = Counter()
        self._calls: dict[tuple[str, str, int], list[tuple[int | str, float | None]]] = defaultdict(list)
        self._paired = self._compared = self._flag_differs = 0

    def add(self, study: Study, *, unreadable: bool = False) -> None:
        """With `unreadable`, one side's file is damaged: nothing is known of this test, and nothing is missing."""
        self._left_out.update(study.left_out)
        self._excluded.update(study.excluded)
        masks = Masks(study.calls, study.options.settings.mask)
        for endpoint in study.endpoints:
            key = endpoint.key
            path = shown.path(key.path, self._options.settings.mask)
            findings = [] if unreadable else self._findings_of(study, endpoint, masks)
            verdict, structure, values, note = _verdict(endpoint, findings)
            if unreadable:
                verdict, note = "UNCOMPARED", "the other run's file is damaged"
            self._endpoints.append(
                Endpoint(study.test, key.method, path, verdict, structure, values, key.host, key.direction, note)
            )
            for (field, reason), count in endpoint.judgement.noise.items():
                self._noise[key.method, path, field.path if field else None, reason] += count
            if endpoint.judgement.hidden:
                self._hidden.update(endpoint.judgement.hidden)
            for pair in endpoint.pairs:
                self._count(pair)
            for side, calls in enumerate(endpoint.sides):
                self._calls[key.method, path, side] += map(_outcome, calls)

    def result(self) -> Comparison:
        def stats(*key: Any) -> Stats:
            statuses = Counter([str(status) for status, _ in self._calls[key]])
            durations = Counter([float(f"{ms:.3g}") for _, ms in self._calls[key] if ms is not None])
            return Stats(statuses=dict(statuses), durations=dict(durations))

        routes = dict.fromkeys(key[:2] for key in self._calls)
        return Comparison(
            before=self._labels[0],
            after=self._labels[1],
            endpoints=self._endpoints,
            findings=self._findings,
            resolved=self._resolved,
            noise=[
                Noise(method, path, field and shown.path(field, ()), reason, count)
                for (method, path, field, reason), count in self._noise.items()
            ],
            rules=self._rule_uses(),
            left_out=dict(self._left_out),
            paired=self._paired,
            compared=self._compared,
            flag_differs=self._flag_differs,
            routes=[Route(*route, stats(*route, 0), stats(*route, 1), []) for route in routes],
            notes=self.notes,
            views=self._views,
        )

    def _rule_uses(self) -> list[RuleUse]:
        settings, uses = self._options.settings, []
        for rule in dict.fromkeys(() if self._options.raw else settings.rule):
            matched = rule not in self._unmatched or rule in self._hidden
            uses.append(RuleUse(rule_text.in_short(rule), matched, self._hidden[rule]))
        for exclude in dict.fromkeys(settings.exclude):
            calls = self._excluded[exclude]
            uses.append(RuleUse(f"exclude {rule_text.in_short(exclude)}", bool(calls), calls))
        return uses

    def _findings_of(self, study: Study, endpoint: EndpointStudy, masks: Masks) -> list[Finding]:
        builder = Builder(study, endpoint, masks)
        findings = [finding for find in FINDERS for finding in find(builder)]
        self._resolved += builder.resolved
        for finding in findings:
            if pair := builder.sources.get(finding.id):
                name = identity.digest(study.test, pair.before.index)
                self._viewed[like := (finding.path, finding.field, finding.kind)] += 1
                if (
                    name not in self._views
                    and self._viewed[like] <= _VIEWS_OF_ONE_KIND
                    and len(self._views) < self._most_views
                ):
                    self._views[name] = view.side_by_side(pair, endpoint.judgement, self._options, builder.mask)
                finding = replace(finding, view=name)
            self._findings.append(finding)
        return findings

    def _count(self, pair: Pair) -> None:
        if not pair.status_only or pair.statuses[0] != pair.statuses[1]:
            self._paired += 1
            self._compared += not pair.uncompared
        if proof := self._options.settings.flag.name:
            before, after = (_found(fields.parse(proof), pair, side) for side in (0, 1))
            comparable = pair.statuses[0] == pair.statuses[1] and not pair.uncompared
            self._flag_differs += comparable and _as_proof(before) != _as_proof(after)
        if self._unmatched:
            self._unmatched -= {
                rule
                for rule in self._unmatched.intersection(pair.root.in_scope)
                if rule.field is None or any(_found(fields.parse(rule.field), pair, side) for side in (0, 1))
            }


def _outcome(call: Call) -> tuple[int | str, float | None]:
    return decoder.status(call.exchange), call.exchange.ms


def _as_proof(values: list[Any]) -> list[str]:
    """A UUID or a time differs between any two runs."""
    return ["*" if ids.is_uuid(str(value)) or times.of_value(value) else repr(value) for value in values]


def _found(pattern: Steps, pair: Pair, side: int) -> list[Any]:
    call = pair.after if side else pair.before
    if pattern[:1] == (Step.HEADER,):
        return list(values_at(pattern[1:], call.exchange.headers))
    if pattern[:1] in ((Step.STATUS,), (Step.LATENCY,)):
        return [pair.statuses[side]]
    return list(values_at(pattern, call.response()))


def _verdict(endpoint: EndpointStudy, findings: list[Finding]) -> tuple[Status, Status, Status, str]:
    """The verdict, then the structure's and the values' own, and a note."""
    aspects = {KINDS[finding.kind].aspect for finding in findings} - {"none"}
    pairs = endpoint.pairs
    if not all(endpoint.sides):
        note = "" if aspects else "this call comes and goes by itself, or a rule allows it to"
        return "MISSING", "UNCOMPARED", "UNCOMPARED", note
    note = next((pair.uncompared for pair in pairs if pair.uncompared), "")
    verdict: Status = "MISMATCH" if aspects else "UNCOMPARED" if note or not pairs else "MATCH"
    bodies: Status = "MATCH" if pairs and all(pair.walked for pair in pairs) else "UNCOMPARED"
    if not note and any(pair.status_only for pair in pairs):
        note = "a page load: only its status is compared"
    elif not note and endpoint.pairing.repeats:
        note = f"{len(endpoint.sides[0])} calls against {len(endpoint.sides[1])}; waits and repeats are skipped"
    return (
        verdict,
        "MISMATCH" if "structure" in aspects else bodies,
        "MISMATCH" if "values" in aspects else bodies,
        note,
    )
