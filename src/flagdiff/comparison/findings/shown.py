"""Recorded values as a report shows them: masked, and of bounded size."""

import json
import math
import re
from functools import lru_cache
from itertools import islice
from typing import Any

from flagdiff.model.fields import Step, Steps
from flagdiff.model.values import ABSENT, EMPTY, Binary, Text, Unreadable, shared_start
from flagdiff.shapes.secrets import MASKED, Mask

_MOST_CHARS, _LEAD = 240, 40
_MOST_ENTRIES, _MOST_DEPTH = 12, 3
_SET_COOKIE = re.compile(r"^([^=;\n]*)=[^;\n]*", re.MULTILINE)


@lru_cache(maxsize=1 << 12)
def path(text: str, names: tuple[str, ...]) -> str:
    """A normalised path or a field's name, the same wherever it is shown."""
    return Mask(names).text(text)


def is_secret(steps: Steps, mask: Mask, *values: Any) -> bool:
    """By its own key or one above it. The claims of a JWT are fields below its key, but no secret."""
    keys = [step for step in steps if isinstance(step, str)]
    above = [key for key in keys[:-1] if not re.search(r"token|jwt|authorization", key, re.IGNORECASE)]
    scalar = not any(type(value) is dict for value in values)
    return any(mask.is_secret(key, scalar=False) for key in above) or any(
        mask.is_secret(key, scalar=scalar) for key in keys[-1:]
    )


def values(x: Any, y: Any, steps: Steps, mask: Mask) -> tuple[Any, Any]:
    """Long texts are cut around the place where they first differ."""
    secret = is_secret(steps, mask, x, y)
    if steps == (Step.HEADER, "set-cookie"):
        x, y = (_SET_COOKIE.sub(rf"\1={MASKED}", side) if type(side) is str else side for side in (x, y))
        secret = False
    x, y = (mask.value(plain(side), secret=secret) for side in (x, y))
    if type(x) is type(y) is str and max(len(x), len(y)) > _MOST_CHARS and x != y:
        shared = shared_start(x, y)
        if shared > _LEAD:
            x, y = "…" + x[shared - _LEAD :], "…" + y[shared - _LEAD :]
    return _bounded(x), _bounded(y)


def plain(value: Any, depth: int = 0) -> Any:
    """As JSON can hold it, and with no more entries than are shown."""
    if type(value) in (dict, list) and depth >= _MOST_DEPTH and value:
        return "…"
    if type(value) is dict:
        kept = {key: plain(inner, depth + 1) for key, inner in islice(value.items(), _MOST_ENTRIES)}
        return kept | {"…": f"{len(value) - len(kept)} more"} if len(value) > len(kept) else kept
    if type(value) is list:
        items = [plain(inner, depth + 1) for inner in value[:_MOST_ENTRIES]]
        return [*items, f"… {len(value) - len(items)} more"] if len(value) > len(items) else items
    if type(value) is Text:
        return "".join(value.lines[:_MOST_ENTRIES])
    if type(value) is Binary:
        return f"{value.size} bytes, sha256 {value.sha256[:16]}"
    if type(value) is Unreadable:
        return value.start or f"({value.reason})"
    if type(value) is float and not math.isfinite(value):
        return json.dumps(value)
    return None if value is ABSENT else "" if value is EMPTY else value


def _bounded(value: Any) -> Any:
    if type(value) is dict:
        return {_bounded(key): _bounded(inner) for key, inner in value.items()}
    if type(value) is list:
        return [_bounded(inner) for inner in value]
    return value[:_MOST_CHARS] + "…" if type(value) is str and len(value) > _MOST_CHARS else value
