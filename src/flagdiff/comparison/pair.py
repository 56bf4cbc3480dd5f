"""Two calls that answer to each other, and what differs between their responses."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from flagdiff.comparison.field import Field
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.walk.walker import At, Walker


@dataclass(slots=True, eq=False)
class Pair:
    before: Call
    after: Call
    root: Field
    walker: Walker
    statuses: tuple[int | str, int | str]
    uncompared: str = ""  # why the bodies could not be compared
    status_only: bool = False  # a page load
    walked: bool = False


class Difference(NamedTuple):
    """A difference that is not noise."""

    kind: str
    field: Field
    before: Any
    after: Any
    at: At
    pair: Pair
    notice: bool = False  # shown, but harmless in this instance
    exact: bool = False  # the values look generated, and are known not to be
    score: float | None = None
    cause: str = ""  # where a check knows more than the two values tell
    expected: Any = None  # what the later run sent, and should have got back
