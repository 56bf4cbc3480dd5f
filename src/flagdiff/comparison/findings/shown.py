"""Recorded values as a report shows them: masked, and of bounded size."""

import json
import math
import re
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any

from flagdiff.comparison import sequence
from flagdiff.model.fields import Step, Steps
from flagdiff.model.values import ABSENT, EMPTY, Binary, Text, Unreadable, shared_start
from flagdiff.shapes.moving import first_change
from flagdiff.shapes.secret_looks import generated, is_token
from flagdiff.shapes.secrets import MASKED, Mask

_MOST_CHARS, _LEAD = 240, 40
_MARGIN = 5000  # characters that are masked on either side of what is shown, so that no credential is cut in two
_MOST_ENTRIES, _MOST_DEPTH = 12, 3
_MOST_SEARCHED, _MOST_EXCERPTS = 100_000, 12
_WORD = re.compile(r"\w+\s*|\W")
_COOKIES = (Step.HEADER, "set-cookie")


@lru_cache(maxsize=1 << 12)
def path(text: str, names: tuple[str, ...]) -> str:
    """A normalised path or a field's name, the same wherever it is shown."""
    text = Mask(names).text(text)
    for start, end, *_ in reversed(list(generated(text))) if text.startswith("/") else ():
        text = text[:start] + MASKED + text[end:] if is_token(text[start:end]) else text
    return text


def is_secret(steps: Steps, mask: Mask, *values: Any) -> bool:
    """By its own key or one above it; with values, only if one of them is masked there."""
    if steps[:2] == _COOKIES and steps[2:]:  # an attribute
        return False
    if not values:
        return mask.hides(steps)
    return any(mask.value(plain(value), steps=steps) != mask.value(plain(value)) for value in values)


def values(x: Any, y: Any, steps: Steps, mask: Mask) -> tuple[Any, Any]:
    """Long texts are cut around the place where they first differ."""
    if steps[:2] == _COOKIES:
        x, y = (_cookies(side, mask) if type(side) is str else mask.value(plain(side)) for side in (x, y))
    else:
        if type(x) is type(y) is str and min(len(x), len(y)) > _MARGIN and x != y:
            x, y = _from_near_the_difference(x, y)
        x, y = (mask.value(_bounded(plain(side), 3 * _MARGIN), steps=steps) for side in (x, y))
    if type(x) is type(y) is str and max(len(x), len(y)) > _MOST_CHARS and x != y:
        ours, theirs = first_change(x, y)
        if min(ours, theirs) > _LEAD:
            x, y = "…" + x[ours - _LEAD :], "…" + y[theirs - _LEAD :]
    return _bounded(x), _bounded(y)


def excerpts(x: Any, y: Any, steps: Steps, mask: Mask) -> tuple[Any, Any]:
    """As `values`, but two long texts keep each stretch in which they differ, and say so where there are too many."""
    if not (type(x) is type(y) is str and max(len(x), len(y)) > _MOST_CHARS and x != y) or steps[:2] == _COOKIES:
        return values(x, y, steps, mask)
    start = max(shared_start(x, y) - 2 * _MARGIN, 0)
    is_cut = max(len(x), len(y)) > (stop := start + _MOST_SEARCHED)
    words = [
        _WORD.findall(mask.value(side[start:stop], steps=steps)[: -_MARGIN if len(side) > stop else None])
        for side in (x, y)
    ]
    ends = [list(accumulate(map(len, some), initial=0)) for some in words]
    stretches: list[list[tuple[int, int]]] = []
    for gap in sequence.gaps(sequence.in_order(*words), *map(len, words)):
        spans = [(end[part.start], end[part.stop]) for end, part in zip(ends, gap, strict=True)]
        if stretches and spans[0][0] - stretches[-1][0][1] <= 2 * _LEAD:
            spans = [(first, last) for (first, _), (_, last) in zip(stretches.pop(), spans, strict=True)]
        stretches.append(spans)
    if not stretches:  # they differ only in what is masked
        return values(x, y, steps, mask)
    more = " (more may differ further on)" * (is_cut or len(stretches) > _MOST_EXCERPTS)
    x, y = (
        _excerpt("".join(some), [spans[side] for spans in stretches[:_MOST_EXCERPTS]]) + more
        for side, some in enumerate(words)
    )
    return x, y


def _excerpt(text: str, spans: list[tuple[int, int]]) -> str:
    parts = [text[max(start - _LEAD, 0) : end + _LEAD] for start, end in spans]
    parts = [f"{one[:_MOST_CHARS]} … {one[-_MOST_CHARS:]}" if len(one) > 2 * _MOST_CHARS else one for one in parts]
    return "…" * (spans[0][0] > _LEAD) + " … ".join(parts) + "…" * (spans[-1][1] + _LEAD < len(text))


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


def _cookies(header: str, mask: Mask) -> str:
    """Part by part, since a secret's name hides the rest of its line, and the attributes are no secret."""
    lines = []
    for line in header[: 3 * _MARGIN].split("\n"):
        cookie, *attributes = line.split(";")
        name, is_named, _ = cookie.partition("=")
        lines.append(";".join([f"{mask.text(name)}={MASKED}" if is_named else MASKED, *map(mask.text, attributes)]))
    return "\n".join(lines)


def _from_near_the_difference(x: str, y: str) -> tuple[str, str]:
    blocks = range(0, max(len(x), len(y)), _MARGIN)
    first = next(at for at in blocks if x[at : at + _MARGIN] != y[at : at + _MARGIN])
    return x[max(0, first - _MARGIN) :], y[max(0, first - _MARGIN) :]


def _bounded(value: Any, most: int = _MOST_CHARS) -> Any:
    if type(value) is dict:
        return {_bounded(key, most): _bounded(inner, most) for key, inner in value.items()}
    if type(value) is list:
        return [_bounded(inner, most) for inner in value]
    return value[:most] + "…" if type(value) is str and len(value) > most else value
