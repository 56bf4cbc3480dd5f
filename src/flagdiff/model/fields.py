"""The notation for fields, such as `items[].price`: how it is written, parsed and matched."""

import json
import re
from enum import Enum
from functools import cache


class Step(Enum):
    """A part of a field that is not a plain key."""

    ITEM = "[]"
    ID = "{id}"
    ANY_KEY = "*"
    ANY_DEPTH = "**"
    STATUS = ":status"
    HEADER = ":header"
    LATENCY = ":latency"

    __hash__ = object.__hash__  # members are singletons, and Enum's own hash is slow Python


Steps = tuple[str | Step, ...]

BODY = ":body"
OUTSIDE_BODY = (Step.STATUS, Step.HEADER, Step.LATENCY)

_PLAIN = re.compile(r"[\w$@#-]+")
_PART = re.compile(
    rf'\[\]|\[("(?:[^"\\]|\\.)*")\]|(?:^|\.)(\*\*|\*|\{{id\}}|{_PLAIN.pattern})|^:(?:status|header|latency)'
)
_STEPS = {step.value: step for step in Step}


def write(steps: tuple[str | int | Step, ...]) -> str:
    """A field's name. A number stands for one particular list item."""
    name = ""
    for step in steps:
        if step is Step.ITEM:
            name += "[]"
        elif isinstance(step, int):
            name += f"[{step}]"
        elif isinstance(step, Step) or _PLAIN.fullmatch(step):
            name += ("." if name else "") + (step.value if isinstance(step, Step) else step)
        else:
            name += f"[{json.dumps(step, ensure_ascii=not step.isprintable())}]"
    return name or BODY


@cache
def parse(name: str) -> Steps:
    """The steps of a field or a pattern. Raises ValueError, with the place, if it is malformed."""
    steps: list[str | Step] = []
    at = 0
    while name != BODY and (at < len(name) or not steps):
        if not (part := _PART.match(name, at)):
            raise ValueError(f"cannot be read from character {at + 1}; a field looks like items[].price")
        word = part[2] or part[0]
        if steps[:1] == [Step.HEADER]:
            word = word.lower()
        steps.append(json.loads(part[1]) if part[1] else _STEPS.get(word, word))
        at = part.end()
    return tuple(steps)


def matches(pattern: Steps, steps: Steps) -> bool:
    """`*` is one key and `**` any depth; neither reaches outside the body."""
    if not pattern:
        return not steps
    if steps and steps[0] in OUTSIDE_BODY and pattern[0] is not steps[0]:
        return False
    if pattern[0] is Step.ANY_DEPTH:
        return any(matches(pattern[1:], steps[skip:]) for skip in range(len(steps) + 1))
    if not steps:
        return False
    fits = steps[0] is not Step.ITEM if pattern[0] is Step.ANY_KEY else pattern[0] == steps[0]
    return fits and matches(pattern[1:], steps[1:])


def words(key: str) -> list[str]:
    """The lower-case words of a key, however it joins them: `orderID`, `order_id` and `Order-Id` are the same."""
    return [word.lower() for word in re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", key)]
