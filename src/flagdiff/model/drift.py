"""Every field that moves between runs, unjudged."""

from typing import Any, Literal

from msgspec import Struct

from flagdiff.model.exchange import Direction
from flagdiff.model.report import Run

VERSION = 1

Sensitivity = Literal["permissive", "normal", "strict"]


class Sample(Struct, frozen=True):
    value: Any


class ExamplePair(Struct, frozen=True):
    test: str
    endpoint: str
    before: Any
    after: Any
    before_source: str  # the run's label, a colon, and the file
    after_source: str


class Recommendation(Struct, frozen=True, kw_only=True):
    """One location that drifts."""

    location: str  # as proxymock spells it: http.res.bodyBase64.items[].price
    part: Literal["request", "response"]
    field: str  # as flagdiff spells it
    direction: Direction
    endpoints: list[str]
    pairs: int  # in which it differs
    distinct: int  # values
    samples: list[Sample]
    examples: list[ExamplePair]
    rule: str | None  # for a response: TOML for flagdiff.toml
    transform: dict[str, Any] | None  # for a request: proxymock's wildcard transform


class Drift(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    sensitivity: Sensitivity
    runs: list[Run]
    pairs: int
    unpaired: int  # calls
    warnings: list[str]
    recommendations: list[Recommendation]
