"""Lists all that differs within pairs of calls, in requests and responses, without judging it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

from flagdiff.comparison.findings import identity, shown
from flagdiff.comparison.findings.masks import Masks
from flagdiff.comparison.observe.observation import VALUE, Pair
from flagdiff.comparison.observe.observer import Observer
from flagdiff.comparison.pairing.call import Call
from flagdiff.model import fields, rule_text
from flagdiff.model.drift import ExamplePair, Recommendation, Sample, Sensitivity
from flagdiff.model.exchange import Direction
from flagdiff.model.fields import Step, Steps
from flagdiff.model.settings import Rule
from flagdiff.model.values import ABSENT, Place
from flagdiff.shapes import ids
from flagdiff.shapes.secret_looks import is_token
from flagdiff.shapes.secrets import MASKED, Mask

_MOST_SAMPLES, _MOST_EXAMPLES = 5, 3
_NUMBERED = re.compile(r"(?!v\d+$)\D*\d").match  # a version is another route
_LEAST = {"permissive": (1, 2), "normal": (2, 2), "strict": (2, 3)}  # pairs, and distinct values


class Location(NamedTuple):
    direction: Direction
    part: str  # path, query, header or body of the request, or "response"
    name: str


class Moved(NamedTuple):
    part: str
    steps: Steps
    kind: str
    before: Any
    after: Any
    place: Place | None = ()  # None where a key of it is secret


@dataclass
class _Seen:
    endpoints: set[tuple[str, str]] = field(default_factory=set)
    pairs: int = 0
    values: set[str] = field(default_factory=set)  # digests
    samples: dict[str, Any] = field(default_factory=dict)
    examples: list[ExamplePair] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    first: Place | None = ()  # in a request's body, with its list positions


class DriftTally:
    def __init__(self) -> None:
        self.pairs = self.unpaired = self.unread = 0
        self._seen: dict[Location, _Seen] = {}

    def add(self, observer: Observer, names: tuple[str, ...], labels: tuple[str, str]) -> None:
        """The observer's options must be raw, so that it keeps every difference. `names` are the user's masks."""
        masks, observation = Masks(observer.calls, names), observer.observation
        self.unpaired += sum(not lone.skipped for lone in observation.lone)
        for pair, calls in observer.pairs.items():
            if not all(ids.look_drawn(*both) or all(map(_NUMBERED, both)) for both in pair.doubts):
                self.unpaired += 2  # other words in the path, which only a judge could tie together
                continue
            self.pairs += 1
            self.unread += bool(pair.uncompared)
            route = pair.route.method, shown.path(pair.route.path, names)
            self._add_pair(pair, calls, route, observation.test, labels, masks)

    def _add_pair(
        self,
        pair: Pair,
        calls: tuple[Call, Call],
        route: tuple[str, str],
        test: str,
        labels: tuple[str, str],
        masks: Masks,
    ) -> None:
        mask, direction = cache(partial(masks.showing, calls)), pair.route.direction  # few pairs give a sample
        sources = f"{labels[0]}:{calls[0].exchange.source}", f"{labels[1]}:{calls[1].exchange.source}"
        counted = set()
        for found in (*_of_request(*calls), *_of_response(pair)):
            moved = _without_secret_keys(found, mask)
            location = Location(direction, moved.part, shown.path(fields.write(moved.steps), ()))
            seen = self._seen.setdefault(location, _Seen(first=moved.place))
            digests = [identity.digest(repr(value)) for value in (moved.before, moved.after)]
            seen.kinds.add(moved.kind)
            seen.values.update(digests)
            seen.endpoints.add(route)
            if len(seen.samples) < _MOST_SAMPLES:
                seen.samples.update(zip(digests, _shown(moved, mask()), strict=True))
            if location not in counted:
                counted.add(location)
                seen.pairs += 1
                if len(seen.examples) < _MOST_EXAMPLES:
                    seen.examples.append(ExamplePair(test, " ".join(route), *_shown(moved, mask()), *sources))

    def update(self, other: "DriftTally") -> None:
        self.pairs += other.pairs
        self.unpaired += other.unpaired
        self.unread += other.unread
        for location, more in other._seen.items():
            seen = self._seen.setdefault(location, _Seen(first=more.first))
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
                transform=None if seen.first is None else _transform(location, seen.first),
            )
            for location, seen in self._seen.items()
            if seen.pairs >= pairs and len(seen.values) >= values
        ]
        return sorted(found, key=lambda one: (-one.pairs, one.location, one.direction))


def _of_request(a: Call, b: Call) -> Iterator[Moved]:
    for at, (x, y) in enumerate(zip(a.segments, b.segments, strict=False)):
        if x != y:
            yield Moved("path", (str(at - 1),), "", x, y)
    for name in {**a.exchange.request_headers, **b.exchange.request_headers}:
        old, new = (call.exchange.request_headers.get(name, ABSENT) for call in (a, b))
        if old != new:
            yield Moved("header", (name,), "", old, new)
    for place in {**a.asked, **b.asked}:
        old, new = a.asked.get(place, ABSENT), b.asked.get(place, ABSENT)
        if repr(old) != repr(new):
            steps = tuple(Step.ITEM if isinstance(step, int) else step for step in place[1:])
            yield Moved(str(place[0]), steps[:1] if place[0] == "query" else steps, "", old, new, place[1:])


def _of_response(pair: Pair) -> Iterator[Moved]:
    for one in pair.differences:
        x, y = one.before, one.after
        same_type = type(x) is type(y) or {type(x), type(y)} == {int, float} or ABSENT in (x, y)
        yield Moved("response", one.steps, one.kind if one.kind != VALUE or same_type else "type", x, y)


def _without_secret_keys(moved: Moved, mask: Callable[[], Mask]) -> Moved:
    """A map may be keyed by tokens. Such a key becomes any key."""
    keys = {step for step in moved.steps if isinstance(step, str) and is_token(step)}
    if keys:
        hiding = mask() if moved.part == "response" else mask().of_request(body=moved.part == "body")
        keys = {key for key in keys if hiding.text(key) != key}
    if not keys:
        return moved
    return moved._replace(steps=tuple(Step.ID if step in keys else step for step in moved.steps), place=None)


def _shown(moved: Moved, mask: Mask) -> tuple[Any, Any]:
    if moved.part == "query" and mask.is_secret_in_url(str(moved.steps[0])):
        return MASKED, MASKED
    if moved.part == "header" and mask.is_secret_header(str(moved.steps[0])):
        return None if moved.before is ABSENT else MASKED, None if moved.after is ABSENT else MASKED
    return shown.values(moved.before, moved.after, moved.steps, mask)


def _in_go_spelling(header: str) -> str:
    """proxymock matches a header's name by case, and Go starts a word only after a hyphen: X-E2e-Run-Id."""
    return "-".join(word.capitalize() for word in header.split("-"))


def _proxymock_location(location: Location) -> str:
    name = location.name
    if location.part == "path":
        return f"http.req.url.path[{name}]"
    if location.part == "query":
        return f"http.req.url.query.{name}[0]"
    if location.part == "header" or name.startswith(":header."):
        side = "req" if location.part == "header" else "res"
        return f"http.{side}.headers.{_in_go_spelling(name.removeprefix(':header.'))}[0]"
    if name == ":status":
        return "http.res.statusCode"
    inner = "" if name == fields.BODY else name if name.startswith("[") else f".{name}"
    return f"http.{'req' if location.part == 'body' else 'res'}.bodyBase64{inner}"


def _rule(location: Location, seen: _Seen) -> str | None:
    """As narrow as the endpoints allow, and keeping type and format where only the value drifts."""
    if location.part != "response":
        return None
    methods, paths = (set(column) for column in zip(*seen.endpoints, strict=True))
    values_only = seen.kinds <= {VALUE, "item_added", "item_removed", "order_changed"}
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


def _transform(location: Location, place: Place) -> dict[str, Any] | None:
    """The chain that makes a proxymock mock match whatever a request has here."""
    wildcard = {"type": "constant", "config": {"new": "*"}}
    if location.part in ("query", "header"):
        kind, name = ("http_queryparam", str) if location.part == "query" else ("http_req_header", _in_go_spelling)
        config = {"name": name(str(fields.parse(location.name)[0])), "index": "0"}
        return {"extractor": {"type": kind, "config": config}, "transforms": [wildcard]}
    if location.part != "body":
        return None
    any_item = bool(place) and type(place[0]) is int  # proxymock takes # only in a body that is a list
    steps = ["#" if any_item and type(step) is int else re.sub(r"[.*?|#@!\\]", r"\\\g<0>", str(step)) for step in place]
    inner = [{"type": "json_path", "config": {"path": shown.path(".".join(steps), ())}}] if steps else []
    return {"extractor": {"type": "req_body"}, "transforms": [*inner, wildcard]}
