"""What a team has accepted."""

from datetime import date
from typing import Any, Literal

from msgspec import Struct
from msgspec import field as stored

from flagdiff.model.exchange import Direction
from flagdiff.model.report import AcceptedAs, Standing

VERSION = 2
FILE_NAME = "flagdiff.baseline.json"


class _Stored(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """People edit these files, and a misspelt `until` would never expire."""


class Entry(_Stored, frozen=True, kw_only=True):
    """One finding, as format 1 holds it."""

    id: str
    test: str
    method: str
    path: str
    host: str = ""
    direction: Direction = "in"
    field: str | None
    kind: str
    before: Any = None
    after: Any = None
    values_digest: str
    any_value: bool = False
    any_test: bool = False
    reason: str
    until: date | None = None  # the last day on which it holds
    as_: AcceptedAs = stored(default="intended", name="as")


class OnRoute(_Stored, frozen=True, kw_only=True):
    seen_in: list[str]  # tests. They tell a change that is fixed from one that is no longer looked for.
    only: list[str] = []  # places, where the change did not hold throughout the route
    times: int = 0  # how often it held there,
    spared: int = 0  # and how often it did not. Places can look alike, so these tell when it has spread.


class Cover(_Stored, frozen=True, kw_only=True):
    """What a change does to one field. `before` and `after` are an example for the reviewer."""

    field: str | None
    kind: str
    how: str = ""
    before: Any = None
    after: Any = None
    pins: list[str] = []
    everywhere: bool = False  # also on routes that are not listed
    routes: dict[str, OnRoute]


class Change(_Stored, frozen=True, kw_only=True):
    """One decision, and one file of a baseline's folder."""

    version: Literal[2]
    id: str
    change: str  # for the reviewer
    as_: AcceptedAs = stored(name="as")
    reason: str
    since: date
    until: date | None = None  # the last day on which it holds
    test: str | None = None  # where a finding was accepted alone
    any_value: bool = False
    unsure: bool = False  # it may come and go by chance, so its absence proves no fix
    covers: list[Cover]


class Baseline(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """In one piece, as a project holds it."""

    version: int = VERSION
    accepted: list[Entry] = []
    changes: list[Change] = []
    standings: dict[str, Standing] = {}  # of the routes, where it was made of an earlier report
