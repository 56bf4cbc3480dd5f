"""Lists all that differs within pairs of calls, in requests and responses, without judging it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

from flagdiff.comparison.findings import identity, shown
from flagdiff.comparison.pair import Pair
from flagdiff.comparison.study import Study
from flagdiff.model import fields, rule_text
from flagdiff.model.drift import ExamplePair, Recommendation, Sample, Sensitivity
from flagdiff.model.exchange import Direction
from flagdiff.model.fields import Step, Steps
from flagdiff.model.settings import Rule
from flagdiff.model.values import ABSENT
from flagdiff.shapes.secrets import MASKED, Mask

_MOST_SAMPLES, _MOST_EXAMPLES = 5, 3
_LEAST = {"permissive": (1, 2), "normal": (2, 2), "strict": (2, 3)}  # pairs, and distinct values


class Location(NamedTuple):
    direction: Direction
    part: str  # path, query, header or body of the request, or "response"
    name: str


@dataclass
class _Seen:
    endpoints: set[tuple[str, str]] = field(default_factory=set)
    pairs: int = 0
    values: set[str] = field(default_factory=set)  # digests
    samples: dict[str, Any] = field(default_factory=dict)
    examples: list[ExamplePair] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)


class DriftTally:
    def __init__(self) -> None:
        self.pairs = self.unpaired = self.unread = 0
        self._seen: dict[Location, _Seen] = {}

    def add(self, study: Study, labels: tuple[str, str]) -> None:
        """The study must be raw, so that nothing in it is filtered."""
        names, masks = study.options.settings.mask, shown.Masks(study)
        for endpoint in study.endpoints:
            route = endpoint.key.method, shown.path(endpoint.key.path, names)
            self.unpaired += len(endpoint.pairing.gone) + len(endpoint.pairing.new)
            for pair in endpoint.pairs:
                self.pairs += 1
                self.unread += bool(pair.uncompared)
                mask = cache(partial(masks.showing, (pair.before, pair.after)))  # few pairs give a sample
                counted = set()
                for part, steps, kind, x, y in (*_of_request(pair), *_of_response(pair)):
                    location = Location(endpoint.key.direction, part, shown.path(fields.write(steps), ()))
                    seen = self._seen.setdefault(location, _Seen())
                    seen.kinds.add(kind)
                    digests = [identity.digest(repr(value)) for value in (x, y)]
                    seen.values.update(digests)
                    if len(seen.samples) < _MOST_SAMPLES:
                        seen.samples.update(zip(digests, _shown(x, y, part, steps, mask()), strict=True))
                    if location not in counted and len(seen.examples) < _MOST_EXAMPLES:
                        sources = (
                            f"{label}:{call.exchange.source}"
                            for label, call in zip(labels, (pair.before, pair.after), strict=True)
                        )
                        seen.examples.append(
                            ExamplePair(
                                study.test,
                                " ".join(route),
                                *_shown(x, y, part, steps, mask()),
                                next(sources),
                                next(sources),
                            )
                        )
                    seen.pairs += location not in counted
                    seen.endpoints.add(route)
                    counted.add(location)

    def update(self, other: "DriftTally") -> None:
        self.pairs, self.unpaired, self.unread = (
            self.pairs + other.pairs,
            self.unpaired + other.unpaired,
            self.unread + other.unread,
        )
        for location, more in other._seen.items():
            seen = self._seen.setdefault(location, _Seen())
            seen.endpoints |= more.endpoints
            seen.pairs += more.pairs
            seen.values |= more.values
            seen.kinds |= more.kinds
            seen.examples = [*seen.examples, *more.examples][:_MOST_EXAMPLES]
            if len(seen.samples) < _MOST_SAMPLES:
                seen.samples.update(more.samples)

    def recommendations(self, sensitivity: Sensitivity) -> list[Recommendation]:
        pairs, values = _LEAST[sensitivity]
        found = [
            Recommendation(
                location=_proxymock_location(location),
                part="response" if location.part == "response" else "request",
                field=location.name,
                direction=location.direction,
                endpoints=[" ".join(route) for route in sorted(seen.endpoints, key=lambda route: route[::-1])],
                pairs=seen.pairs,
                distinct=len(seen.values),
                samples=[Sample(value) for value in list(seen.samples.values())[:_MOST_SAMPLES]],
                examples=seen.examples,
                rule=_rule(location, seen),
                transform=_transform(location),
            )
            for location, seen in self._seen.items()
            if seen.pairs >= pairs and len(seen.values) >= values
        ]
        return sorted(found, key=lambda one: (-one.pairs, one.location, one.direction))


Moved = tuple[str, Steps, str, Any, Any]  # part, steps, kind, before, after


def _of_request(pair: Pair) -> Iterator[Moved]:
    a, b = pair.before, pair.after
    for at, (x, y) in enumerate(zip(a.segments, b.segments, strict=True)):
        if x != y:
            yield "path", (str(at - 1),), "", x, y
    for name in {**a.exchange.request_headers, **b.exchange.request_headers}:
        old, new = (call.exchange.request_headers.get(name, ABSENT) for call in (a, b))
        if old != new:
            yield "header", (name,), "", old, new
    for place in {**a.asked, **b.asked}:
        old, new = a.asked.get(place, ABSENT), b.asked.get(place, ABSENT)
        if repr(old) != repr(new):
            steps = tuple(Step.ITEM if isinstance(step, int) else step for step in place[1:])
            yield str(place[0]), steps[:1] if place[0] == "query" else steps, "", old, new


def _of_response(pair: Pair) -> Iterator[Moved]:
    for at, x, y, _ in pair.walker.changes:
        same_type = type(x) is type(y) or {type(x), type(y)} == {int, float}
        yield "response", at.steps, "value" if same_type else "type", x, y
    for shape in pair.walker.shapes:
        yield "response", shape.field.steps, shape.kind, shape.before, shape.after


def _shown(x: Any, y: Any, part: str, steps: Steps, mask: Mask) -> tuple[Any, Any]:
    if part == "query" and mask.is_secret_in_url(str(steps[0])):
        return MASKED, MASKED
    return shown.values(x, y, steps, mask)


def _proxymock_location(location: Location) -> str:
    name = location.name
    if location.part == "path":
        return f"http.req.url.path[{name}]"
    if location.part == "query":
        return f"http.req.url.query.{name}[0]"
    if location.part == "header" or name.startswith(":header."):
        return (
            f"http.{'req' if location.part == 'header' else 'res'}.headers.{name.removeprefix(':header.').title()}[0]"
        )
    if name == ":status":
        return "http.res.statusCode"
    inner = "" if name == fields.BODY else name if name.startswith("[") else f".{name}"
    return f"http.{'req' if location.part == 'body' else 'res'}.bodyBase64{inner}"


def _rule(location: Location, seen: _Seen) -> str | None:
    """As narrow as the endpoints allow, and keeping type and format where only the value drifts."""
    if location.part != "response":
        return None
    methods, paths = (set(column) for column in zip(*seen.endpoints, strict=True))
    values_only = seen.kinds <= {"value", "value_changed", "item_added", "item_removed", "order_changed"}
    unordered = seen.kinds == {"order_changed"}
    rule = Rule(
        field=location.name,
        method=methods.pop() if len(methods) == 1 else None,
        path=paths.pop() if len(paths) == 1 else None,
        unordered=unordered,
        volatile=values_only and not unordered,
        ignore=not values_only,
    )
    return rule_text.as_toml(rule)


def _transform(location: Location) -> dict[str, Any] | None:
    """The chain that makes a proxymock mock match whatever a request has here."""
    wildcard = {"type": "constant", "config": {"new": "*"}}
    if location.part in ("query", "header"):
        kind, name = ("http_queryparam", str) if location.part == "query" else ("http_req_header", str.title)
        config = {"name": name(str(fields.parse(location.name)[0])), "index": "0"}
        return {"extractor": {"type": kind, "config": config}, "transforms": [wildcard]}
    if location.part != "body":
        return None
    steps = ["#" if step is Step.ITEM else str(step).replace(".", "\\.") for step in fields.parse(location.name)]
    inner = [{"type": "json_path", "config": {"path": ".".join(steps)}}] if steps else []
    return {"extractor": {"type": "req_body"}, "transforms": [*inner, wildcard]}
