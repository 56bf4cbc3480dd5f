"""The result of a comparison. It is written as JSON just as it stands here, and holds no credential."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

from flagdiff.model.exchange import Direction
from flagdiff.model.kinds import KINDS

VERSION = 1

Verdict = Literal["pass", "fail", "error"]
FailOn = Literal["new", "bugs", "any", "never"]
AcceptedAs = Literal["intended", "bug"]
Reach = Literal["place", "route", "everywhere"]
Standing = Literal["new changes", "open bugs", "not compared", "as agreed", "same"]
Status = Literal["MATCH", "MISMATCH", "MISSING", "UNCOMPARED"]
State = Literal["new", "known"]


class Endpoint(Struct, frozen=True, gc=False):
    """All calls of one test to one method and path."""

    test: str
    method: str
    path: str
    verdict: Status
    structure: Status
    values: Status
    host: str = ""  # only where a test calls several hosts with this path
    direction: Direction = "in"
    note: str = ""  # why something was not compared, or how repeated calls were paired
    operation: str = ""  # where one path serves many


class Example(Struct, frozen=True):
    at: str  # the field with its list positions: items[3].price
    before: Any
    after: Any


class CallInfo(Struct, frozen=True):
    """What it takes to find a call in the server's logs, or to make it again."""

    url: str
    status: int
    request_id: str | None
    duration_ms: float | None
    source: str
    curl: str


class Acceptance(Struct, frozen=True):
    """The baseline entry that covers a finding, or covered it until it expired."""

    id: str
    reason: str
    until: str | None
    expired: bool
    as_: AcceptedAs = field(default="intended", name="as")
    since: str | None = None


class Finding(Struct, frozen=True, kw_only=True):
    """One change in one field of one endpoint."""

    id: str
    test: str
    method: str
    path: str
    operation: str = ""
    host: str = ""
    direction: Direction = "in"
    field: str | None
    kind: str
    before: Any
    after: Any
    count: int
    state: State = "new"
    blocking: bool
    subject: str  # what the cause is about; recorded text
    cause: str  # in flagdiff's own words
    examples: list[Example] = []
    before_call: CallInfo | None = None
    after_call: CallInfo | None = None
    rule: str = ""  # the narrowest TOML rule that silences it
    values_digest: str = ""  # of its values, where they are plain; baselines of format 1 hold it
    unsure: str = ""  # it could be chance: the step that would settle that
    asked: str = ""  # what its first request asked, where other requests to the route do not have this change
    in_token: bool = False  # the field is a claim of a JWT
    in_error: bool = False  # the field is in the body of an error
    how: str = ""  # the translation from the earlier value to the later, where there is one
    pins: list[str] = []  # what an acceptance holds fast: digests of values, shapes, and distances from the clock
    places: list[str] = []  # digests of what was asked, with the row. Reports of the first release have none.
    reach: Reach = "place"  # how widely the change held wherever it could
    spared: int = 0  # places of its route, in any test, at which it could have held and did not
    score: float | None = None  # similarity of meaning, where it was measured
    view: str | None = None  # a key of Comparison.views; only the first few hundred views are kept
    accepted: Acceptance | None = None

    @property
    def is_bug(self) -> bool:
        return self.state == "known" and self.accepted is not None and self.accepted.as_ == "bug"

    @property
    def rank(self) -> tuple[object, ...]:
        place = (self.test, self.path, self.method, self.field or "")
        return (not self.blocking, KINDS[self.kind].rank, *place, self.id)


def where(one: "Finding | Endpoint") -> str:
    """Its route, as reports and baselines name it."""
    parts = one.method, one.path, one.operation, one.host and f"at {one.host}", "(outbound)" * (one.direction == "out")
    return " ".join(filter(None, parts))


class Cause(Struct, frozen=True):
    """A change: findings that one decision settles, across fields, routes and tests."""

    subjects: list[str]
    cause: str
    state: State
    blocking: bool
    endpoints: int
    findings: list[str]
    id: str = ""
    routes: int = 0
    risk: Literal["loses", "differs", "gains", "unsure"] = "differs"  # for a caller
    bug: bool = False  # it is accepted, and still to be fixed


class Noise(Struct, frozen=True, gc=False):
    method: str
    path: str
    field: str | None
    reason: str
    count: int
    evidence: str = ""
    assumed: bool = False  # by its look alone; a control would confirm or overturn it


class Fixed(Struct, frozen=True):
    """A baseline entry that no longer occurs."""

    id: str
    test: str
    method: str
    path: str
    field: str | None
    kind: str
    reason: str
    change: str = ""
    why: str = ""  # where it is not fixed: why it does not occur


class Progress(Struct, frozen=True):
    """Where the migration of one route stands, over all tests."""

    route: str
    standing: Standing
    was: Standing | None = None  # in the earlier report that serves as the baseline


class Row(NamedTuple):
    """One line of two responses side by side. None is a side without that line."""

    before: str | None
    after: str | None
    mark: Literal["same", "changed", "noise", "fold"]
    note: str = ""  # the kind of finding, the reason for noise, or how many lines are folded


class Stats(Struct, frozen=True):
    """One side's calls. Percentiles are by nearest rank over `durations`: milliseconds to three digits -> calls."""

    calls: int = 0
    errors: int = 0  # 5xx, a gRPC error, or no response
    error_rate: float = 0.0
    samples: int = 0
    p50: float | None = None
    p95: float | None = None
    p99: float | None = None
    statuses: dict[str, int] = {}
    durations: dict[float, int] = {}


class Route(Struct, frozen=True):
    """The traffic of one method and path, over all tests."""

    method: str
    path: str
    before: Stats
    after: Stats
    new_errors: list[str]  # error statuses that only the later side gave


class Summary(Struct, frozen=True):
    """Endpoints by verdict, and findings by state: `new` and `known` count those that can block."""

    endpoints: int = 0
    match: int = 0
    mismatch: int = 0
    missing: int = 0
    uncompared: int = 0
    new: int = 0
    known: int = 0
    fixed: int = 0
    notices: int = 0  # findings that cannot block
    new_changes: int = 0
    intended: int = 0  # changes, as are the bugs
    bugs: int = 0
    routes: dict[Standing, int] = {}


class RuleUse(Struct, frozen=True):
    rule: str
    matched: bool
    hidden: int


class Comparison(Struct, frozen=True, kw_only=True):
    """One pair of runs."""

    before: str
    after: str
    summary: Summary = Summary()
    causes: list[Cause] = []
    endpoints: list[Endpoint] = []
    findings: list[Finding] = []
    fixed: list[Fixed] = []
    stale: list[Fixed] = []  # entries that do not occur, and are not known to be fixed
    progress: list[Progress] = []
    never_called: list[str] = []  # operations of the settings' OpenAPI document
    resolved: list[Finding] = []  # security findings that the later side no longer has
    noise: list[Noise] = []
    rules: list[RuleUse] = []
    left_out: dict[str, int] = {}  # why -> calls, both sides added
    paired: int = 0  # pairs of responses whose bodies are to be compared
    compared: int = 0  # those whose bodies were
    flag_differs: int = 0  # responses in which the settings' [flag] differs
    before_stats: Stats = field(default_factory=Stats)
    after_stats: Stats = field(default_factory=Stats)
    routes: list[Route] = []
    notes: list[str] = []
    views: dict[str, list[Row]] = {}


class Run(Struct, frozen=True, kw_only=True):
    label: str
    exchanges: int
    responses: int = 0  # exchanges that got one
    tests: int = 0
    digest: str = ""  # equal for two copies of one recording
    skipped: dict[str, int] = {}  # why -> files
    problems: list[str] = []  # damaged files; any of them means no verdict


class Gate(Struct, frozen=True):
    """The terms on which the verdict was reached."""

    fail_on: FailOn = "new"
    min_compared: float = 0.8
    flag: str | None = None
    raw: bool = False  # no noise was filtered


class Report(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    verdict: Verdict = "error"
    errors: list[str] = []  # why there is no verdict
    warnings: list[str] = []
    gate: Gate = Gate()
    runs: list[Run]
    controls: list[Run] = []
    comparisons: list[Comparison]

    @property
    def findings(self) -> list[Finding]:
        """The findings of every pair of runs."""
        return [finding for comparison in self.comparisons for finding in comparison.findings]

    @property
    def is_empty(self) -> bool:
        """Whether it is of a shard that got no tests."""
        return bool(self.runs) and not any(run.digest or run.exchanges for run in (*self.runs, *self.controls))

    @property
    def exit_code(self) -> int:
        return ("pass", "fail", "error").index(self.verdict)
