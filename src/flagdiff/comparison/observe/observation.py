"""What one test showed, as plain data. It is all that the profile and the judge see of the recordings."""

from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec import Struct, field

from flagdiff.comparison.pairing.renaming import Renaming
from flagdiff.comparison.pairing.routes import Route
from flagdiff.model.fields import Steps
from flagdiff.model.settings import Exclude, Rule
from flagdiff.model.values import Place

At = tuple[Any, ...]  # (), or (the parent's At, a key or position on the earlier side)
Both = tuple[str, str]  # a value of the earlier run, and the later run's in its place

VALUE = "value"


class Difference(Struct, gc=False, eq=False):
    """Two values in one place; or one, where `kind` says that a field or an item came or went."""

    kind: str
    steps: Steps
    before: Any
    after: Any
    at: At
    row: str = ""  # which list items hold it, by a value that both runs have
    entity: str = ""  # which object holds it, by the earlier run's id or name
    in_token: bool = False  # a claim of a JWT
    alone: bool = False  # the runs agree on the rest of its row, and on most of its column
    stale: bool = False  # an ETag that the later run also gave to another body
    moved: tuple[str, ...] = ()  # of a field that came or went and kept its value: how, and which keys


class Sent(Struct, gc=False):
    """Two values in one place of two requests."""

    before: str
    after: str
    key: str  # folded; for a segment of the path, the stem of the one before it
    part: str  # path, query, body, header or origin; claim, of a token; or doubt, for one of a pair's doubts
    steady: bool = False  # the controls sent the earlier one too


class Alignment(NamedTuple):
    pairs: list[tuple[int, int]]  # in the order of the earlier list
    removed: list[int]
    added: list[int]

    @property
    def reordered(self) -> bool:
        return any(first[1] > second[1] for first, second in pairwise(self.pairs))


class Listing(Struct, gc=False):
    """Two lists, or two texts, whose items did not simply pair by position."""

    steps: Steps
    before: Any
    after: Any
    alignment: Alignment
    as_sent: bool = False  # each side has the items in the order in which it sent them


class Answered(Struct, gc=False):
    """One call."""

    index: int  # among its test's calls
    started: float
    ms: float | None
    status: int | str
    date: str | None  # by the server's clock
    unsent: bool = False  # a replay left it out


class Loss(NamedTuple):
    """A protection that one response lacks. The cause names the weakness, so it also reads right once resolved."""

    field: str
    cause: str
    had: object = None
    has: object = None


class Pair(Struct, eq=False):
    """Two calls that answer to each other."""

    route: Route
    rules: tuple[Rule, ...]
    before: Answered
    after: Answered
    writes: bool
    asked: str = ""  # what both requests hold; the same for the same request in any test and recording
    writes_before: int = 0  # in the earlier run
    sent: list[Sent] = []
    differences: list[Difference] = []
    id_columns: list[tuple[Steps, At, int]] = []  # lists whose items all have a UUID that nothing contradicts
    listings: dict[At, Listing] = {}
    lined_up_late: frozenset[At] = frozenset()  # lists that only the whole run's renaming could line up
    renamed: dict[At, dict[str, str]] = {}  # by object, the keys that the later side has in place of others
    wrapped: dict[At, tuple[int, str]] = {}  # the side that has this value one level down, and under which key
    unsorted: set[Steps] = set()  # columns of unequal texts that do not rise
    created: list[tuple[Both, str, bool]] = []  # numbers that may be a new entity's; of what, and whether surely
    doubts: list[Both] = []  # segments in which the paths differ, and that do not look generated
    paths: Both = ("", "")  # where there are doubts, each side's own
    waiting: frozenset[Steps] = frozenset()  # in a round of a poll, the fields that move until it ends
    repeats: frozenset[tuple[Steps, At]] = frozenset()  # places that move between identical reads of the earlier run
    controls: list["Pair"] = []  # the earlier call against each control's
    losses: tuple[list[Loss], list[Loss]] | None = None  # the later side's, and the earlier side's
    uncompared: str = ""  # why the bodies could not be compared
    status_only: bool = False
    walked: bool = False
    flag_differs: bool = False  # in the proof that the flag took effect


class Lone(Struct, eq=False):
    """A call without a counterpart."""

    route: Route
    rules: tuple[Rule, ...]
    side: int
    call: Answered
    writes: bool
    asked: str = ""
    skipped: bool = False  # it only waited, repeated or got no answer, and proves nothing


class Observation(Struct):
    test: str
    run_starts: tuple[float, float]
    pairs: list[Pair] = []
    lone: list[Lone] = []
    shared: set[str] = set()  # texts that differ in one place, and that both runs hold in another
    sent_alike: set[tuple[str, str]] = set()  # (key, value) that both runs sent, and that one answered otherwise
    renaming: Renaming = field(default_factory=Renaming)  # the test's own, where it has lists to line up again
    controls: list["Observation"] = []
    repeated: list[Pair] = []  # identical reads of the earlier run, each against the next
    left_out: Counter[str] = field(default_factory=Counter)
    excluded: Counter[Exclude] = field(default_factory=Counter)
    matched: set[Rule] = set()  # rules whose field is in some response
    unreadable: bool = False  # one side's file is damaged: nothing is known of this test, and nothing is missing


def place_of(at: At) -> Place:
    steps: list[str | int] = []
    while at:
        at, step = at
        steps.append(step)
    return tuple(reversed(steps))


def at_of(place: Place, start: At = ()) -> At:
    for step in place:
        start = (start, step)
    return start


def is_within(at: At, outer: At) -> bool:
    while at and at != outer:
        at = at[0]
    return at == outer
