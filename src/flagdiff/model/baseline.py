"""Findings that a team has accepted."""

from datetime import date
from typing import Any

from msgspec import Struct

from flagdiff.model.exchange import Direction

VERSION = 1
FILE_NAME = "flagdiff.baseline.json"


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """`before` and `after` are there for the reviewer; matching uses the rest."""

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


class Baseline(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = VERSION
    accepted: list[Entry] = []
