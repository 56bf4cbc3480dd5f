"""Adds up the judgements of many tests into one comparison."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from flagdiff.comparison.findings import differences, identity, missing, security, shown, slower, view
from flagdiff.comparison.findings.builder import Builder, Quotes, Subject
from flagdiff.comparison.findings.reach import Claim
from flagdiff.comparison.judge.grounds import Evidence, Test, Verdict
from flagdiff.comparison.judge.judge import Judgement, hidden
from flagdiff.comparison.observe.observation import Answered
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.routes import Route
from flagdiff.model import fields, report, rule_text
from flagdiff.model.fields import Steps
from flagdiff.model.kinds import KINDS
from flagdiff.model.left_out import ONLY_THE_STATUS, OTHER_STATUS
from flagdiff.model.report import Comparison, Endpoint, Finding, Noise, Row, RuleUse, Stats, Status
from flagdiff.model.settings import Exclude, Rule

_OF_VERDICTS = (differences.findings, missing.findings, missing.moved)
FINDERS = (security.findings, slower.findings)  # of what the judge does not see. Rules apply to them here.

_VIEWS_OF_ONE_KIND = 5


class Tally:
    """The counts that follow from others, such as the summary and the percentiles, are left to the gate."""

    def __init__(self, before: str, after: str, options: Options, most_views: int = 0) -> None:
        self._labels, self._options, self._most_views = (before, after), options, most_views
        self.notes: list[str] = []
        self.claims: dict[str, Claim] = {}
        self._endpoints: list[Endpoint] = []
        self._findings: list[Finding] = []
        self._resolved: list[Finding] = []
        self._views: dict[str, list[Row]] = {}
        self._viewed: Counter[object] = Counter()
        self._noise: dict[tuple[Route, Steps | None, Evidence], int] = defaultdict(int)
        self._excluded: Counter[Exclude] = Counter()
        self._matched: set[Rule] = set()
        self._left_out: Counter[str] = Counter()
        self._calls: dict[tuple[str, str], tuple[list[Answered], list[Answered]]] = defaultdict(lambda: ([], []))
        self._paired = self._compared = self._flag_differs = 0

    def count(self, judgement: Judgement) -> dict[Route, Subject]:
        """Counts calls and noise. What it returns is still to be told."""
        observation = judgement.test.observation
        self._left_out.update(observation.left_out)
        self._excluded.update(observation.excluded)
        self._matched |= observation.matched
        for pair in observation.pairs:
            if pair.flag_differs and (pair.controls or not observation.controls):
                self._flag_differs += pair.route not in judgement.test.profile.flag_moves
        for route, subject in (subjects := self._subjects(judgement)).items():
            calls = self._calls[route.method, shown.path(route.path, self._options.settings.mask)]
            for pair in subject.pairs:
                calls[0].append(pair.before)
                calls[1].append(pair.after)
                self._paired += pair.walked or bool(pair.uncompared)
                self._compared += pair.walked
                if not (pair.walked or pair.uncompared or pair.status_only):
                    self._left_out[OTHER_STATUS] += 2
            for lone, _ in subject.lone:
                calls[lone.side].append(lone.call)
        return subjects

    def tell(self, test: Test, subjects: dict[Route, Subject], quotes: Quotes) -> None:
        """Makes a test's endpoints and findings."""
        observation = test.observation
        for route, subject in subjects.items():
            findings = [] if observation.unreadable else self._findings_of(test, subject, quotes)
            verdict, structure, values, note = _verdict(subject, findings)
            if observation.unreadable:
                verdict, note = "UNCOMPARED", "the other run's file is damaged"
            path, operation = shown.path(route.path, self._options.settings.mask), shown.path(route.operation, ())
            self._endpoints.append(
                Endpoint(observation.test, route.method, path, verdict, structure, values, *route[3:], note, operation)
            )

    def _subjects(self, judgement: Judgement) -> dict[Route, Subject]:
        """Counts the noise, and sorts the rest by route."""
        subjects: dict[Route, Subject] = {}
        for pair, verdicts in judgement.pairs.items():
            subject = subjects.get(pair.route) or subjects.setdefault(pair.route, Subject(pair.route))
            subject.pairs[pair] = verdicts
            subject.took.append((pair.before.ms, pair.after.ms))
            for one, (grade, grounds) in verdicts:
                if isinstance(grounds, Evidence):
                    self._noise[pair.route, one.steps, grounds] += 1
                else:
                    subject.differences.append((pair, one, grounds, grade == "unsure"))
        for pair, steps, count, verdict in judgement.id_columns:
            self._filter(pair.route, steps, verdict, count)
        for pair, (prefixes, verdict) in judgement.moved.items():
            if not self._filter(pair.route, None, verdict):
                subjects[pair.route].moved.append((pair, prefixes))
        for lone, judged in judgement.lone:
            if judged or lone.route in subjects:
                subjects.setdefault(lone.route, Subject(lone.route)).lone.append((lone, judged))
            if judged:
                self._filter(lone.route, None, judged)
        return subjects

    def _filter(self, route: Route, steps: Steps | None, verdict: Verdict, count: int = 1) -> bool:
        if isinstance(verdict.grounds, Evidence):
            self._noise[route, steps, verdict.grounds] += count
        return isinstance(verdict.grounds, Evidence)

    def result(self) -> Comparison:
        names = self._options.settings.mask
        return Comparison(
            before=self._labels[0],
            after=self._labels[1],
            endpoints=self._endpoints,
            findings=self._findings,
            resolved=self._resolved,
            noise=[
                Noise(
                    route.method,
                    shown.path(route.path, names),
                    None if steps is None else shown.path(fields.write(steps), ()),
                    evidence.reason,
                    count,
                    shown.path(evidence.words, names),
                    evidence.assumed,
                )
                for (route, steps, evidence), count in self._noise.items()
            ],
            rules=self._rule_uses(),
            left_out=dict(self._left_out),
            paired=self._paired,
            compared=self._compared,
            flag_differs=self._flag_differs,
            routes=[report.Route(*route, _stats(a), _stats(b), []) for route, (a, b) in self._calls.items()],
            notes=self.notes,
            views=self._views,
        )

    def _rule_uses(self) -> list[RuleUse]:
        settings, uses = self._options.settings, []
        hidden: Counter[Rule | None] = Counter()
        for (_, _, evidence), count in self._noise.items():
            hidden[evidence.rule] += count
        for rule in dict.fromkeys(() if self._options.raw else settings.rule):
            uses.append(RuleUse(rule_text.in_short(rule), rule in self._matched or rule in hidden, hidden[rule]))
        for exclude in dict.fromkeys(settings.exclude):
            calls = self._excluded[exclude]
            uses.append(RuleUse(f"exclude {rule_text.in_short(exclude)}", bool(calls), calls))
        return uses

    def _findings_of(self, test: Test, subject: Subject, quotes: Quotes) -> list[Finding]:
        builder = Builder(test, subject, quotes, self._options)
        findings = [finding for find in _OF_VERDICTS for finding in find(builder)]
        for finding in (finding for find in FINDERS for finding in find(builder)):
            root = self._options.root(builder.sources.get(finding.id, next(iter(subject.pairs))).rules)
            at = root.at(fields.parse(finding.field or fields.BODY))
            if not ((verdict := hidden(at, finding.kind)) and self._filter(subject.route, at.steps, verdict)):
                findings.append(finding)
        self._resolved += builder.resolved
        self.claims |= builder.claims
        for finding in findings:
            if pair := builder.sources.get(finding.id):
                name = identity.digest(finding.test, pair.before.index)
                self._viewed[like := (finding.path, finding.field, finding.kind)] += 1
                has_room = self._viewed[like] <= _VIEWS_OF_ONE_KIND and len(self._views) < self._most_views
                if name not in self._views and has_room:
                    verdicts = subject.pairs[pair]
                    self._views[name] = view.side_by_side(pair, quotes.of(pair), verdicts, self._options, builder.mask)
                finding = replace(finding, view=name)
            self._findings.append(finding)
        return findings


def _stats(calls: list[Answered]) -> Stats:
    calls = [call for call in calls if not call.unsent]
    durations = Counter([float(f"{call.ms:.3g}") for call in calls if call.ms is not None])
    return Stats(statuses=dict(Counter([str(call.status) for call in calls])), durations=dict(durations))


def _verdict(subject: Subject, findings: list[Finding]) -> tuple[Status, Status, Status, str]:
    """The verdict, then the structure's and the values' own, and a note."""
    aspects = {KINDS[finding.kind].aspect for finding in findings} - {"none"}
    pairs = subject.pairs
    if not pairs:
        note = "" if aspects else "this call comes and goes by itself, or a rule allows it to"
        return "MISSING", "UNCOMPARED", "UNCOMPARED", note
    note = next((pair.uncompared for pair in pairs if pair.uncompared), "")
    note = note or ONLY_THE_STATUS * (not any(pair.walked for pair in pairs))
    verdict: Status = "MISMATCH" if aspects else "UNCOMPARED" if note else "MATCH"
    bodies: Status = "MATCH" if all(pair.walked for pair in pairs) else "UNCOMPARED"
    if not note and any(lone.skipped for lone, _ in subject.lone):
        counts = [len(subject.took) + sum(lone.side == side for lone, _ in subject.lone) for side in (0, 1)]
        note = f"{counts[0]} calls against {counts[1]}; waits and repeats are skipped"
    return (
        verdict,
        "MISMATCH" if "structure" in aspects else bodies,
        "MISMATCH" if "values" in aspects else bodies,
        note,
    )
