"""What the rest of the run knows of one test's values."""

from functools import cached_property
from typing import NamedTuple

from flagdiff.shapes.names import ANY_ENTITY

Both = tuple[str, str]  # a value of the earlier run, and the later run's in its place


class Provenance(NamedTuple):
    """Where two values that answer to each other came from, in some test of the run."""

    started: float  # when the earlier run first sent its value
    entities: frozenset[str]  # what they are ids of; none for what a test made up


Provenances = dict[Both, Provenance]
Seeded = dict[str, set[str]]  # an id that a hook created in the earlier run -> those that may answer to it


class Lent:
    def __init__(self, provenances: Provenances, seeded: Seeded) -> None:
        self.provenances, self.seeded = provenances, seeded

    @cached_property
    def texts(self) -> dict[str, str]:
        """Those that are long enough to be known again under any key."""
        return {x: y for x, y in reversed(self.provenances) if len(x) > 3}

    @cached_property
    def numbers(self) -> dict[tuple[str, str], str]:
        """(entity, the earlier run's id) -> the later run's."""
        ids = [(x, y, one) for (x, y), one in reversed(self.provenances.items()) if one.entities and x.isdecimal()]
        return {(entity, x): y for x, y, one in ids for entity in (*one.entities, ANY_ENTITY)}


NOTHING_LENT = Lent({}, {})
