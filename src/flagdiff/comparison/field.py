"""The fields of responses, as a tree. Each knows the rules that apply to it."""

from collections.abc import Iterator
from functools import cached_property, reduce
from typing import Any

from flagdiff.model import fields
from flagdiff.model.fields import OUTSIDE_BODY, Step, Steps
from flagdiff.model.settings import Rule
from flagdiff.model.values import last_key
from flagdiff.shapes.ids import sort_of
from flagdiff.shapes.names import name_of
from flagdiff.shapes.secret_looks import is_token


class TooDeep(Exception):
    """A body nests deeper than limits.body_depth."""


class Field:
    """`own` are the rules that name this field; `rules` adds those that name a field above it. Later rules win."""

    def __init__(self, in_scope: tuple[Rule, ...], depth: int, raw: bool, parent: "Field | None" = None, *steps: Any):
        if len(steps) > depth:
            raise TooDeep
        self.parent, self.in_scope, self._depth, self._raw = parent, in_scope, depth, raw
        self.steps: Steps = steps
        self.children: dict[str | Step, Field] = {}
        self._below: dict[Steps, Field] = {}
        self.key = last_key(steps)
        self.name = name_of(self.key)
        self.own = [rule for rule in in_scope if fields.matches(fields.parse(rule.field or "**"), steps)]
        inherited = parent.rules if parent and steps[0] not in OUTSIDE_BODY else ()
        self.rules: list[Rule] = [rule for rule in in_scope if rule in self.own or rule in inherited or not rule.field]
        self.mode = next((rule for rule in reversed(self.rules) if _sets_mode(rule)), None)
        self.exact = raw or bool(self.mode and self.mode.exact)
        self.loose = bool(self.mode and not self.mode.exact)

    @cached_property
    def path(self) -> str:
        return fields.write(self.steps)

    @cached_property
    def item(self) -> "Field":
        return self.child(Step.ITEM)

    def child(self, key: str | Step) -> "Field":
        if (found := self.children.get(key)) is None:
            if isinstance(key, str) and len(key) >= 16 and (sort_of(key) or is_token(key)):
                return self.child(Step.ID)
            found = self.children[key] = Field(self.in_scope, self._depth, self._raw, self, *self.steps, key)
        return found

    def at(self, steps: Steps) -> "Field":
        if (found := self._below.get(steps)) is None:
            found = self._below[steps] = reduce(Field.child, steps, self)
        return found

    def ignored_by(self, kind: str) -> Rule | None:
        if self.mode and self.mode.ignore:
            return self.mode
        return next((rule for rule in self.rules if kind in rule.kinds), None)

    @cached_property
    def unordered_by(self) -> Rule | None:
        return next((rule for rule in self.own if rule.unordered), None)

    @cached_property
    def keyed_by(self) -> str | None:
        return next((rule.key for rule in reversed(self.own) if rule.key), None)

    @cached_property
    def renamed_to(self) -> str:
        return next((rule.renamed for rule in reversed(self.own) if rule.renamed), "")

    @cached_property
    def rewritten_by(self) -> Rule | None:
        return next((rule for rule in reversed(self.rules) if rule.strip), None)

    @cached_property
    def tolerance_by(self) -> Rule | None:
        return next((rule for rule in reversed(self.rules) if rule.tolerance is not None), None)

    @cached_property
    def semantic_by(self) -> Rule | None:
        return next((rule for rule in self.rules if rule.semantic), None)


def _sets_mode(rule: Rule) -> bool:
    return rule.exact or rule.volatile or (rule.ignore and not rule.kinds)


def values_at(pattern: Steps, value: Any) -> Iterator[Any]:
    """The values of a body that a field or a pattern names."""
    if not pattern:
        yield value
        return
    step, rest = pattern[0], pattern[1:]
    if step is Step.ANY_DEPTH:
        yield from values_at(rest, value)
        for inner in value.values() if type(value) is dict else value if type(value) is list else ():
            yield from values_at(pattern, inner)
    elif step is Step.ITEM and type(value) is list:
        for inner in value:
            yield from values_at(rest, inner)
    elif type(value) is dict:
        for key in value if step in (Step.ANY_KEY, Step.ID) else [step] if step in value else ():
            yield from values_at(rest, value[key])
