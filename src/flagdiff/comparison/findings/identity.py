"""A finding's id, which says where and what, and nothing of values that move or of how it was judged."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from flagdiff.comparison.pairing.routes import Route
from flagdiff.model.kinds import family
from flagdiff.model.values import type_name
from flagdiff.shapes.moving import moves_by_itself


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def finding_id(test: str, route: Route, field: str | None, kind: str, change: str) -> str:
    return digest(test, *route, field, family(kind), change)


def values_digest(values: Iterable[tuple[Any, Any]], kind: str, cause: str) -> str:
    """As baselines of format 1 hold it. Theirs of values that move depended on the judge, and cannot be made again."""
    seen = set()
    for both in values:
        if any(type(side) not in (str, int, float, bool, type(None)) or moves_by_itself(side) for side in both):
            return ""
        seen.add(json.dumps([_plain(side) for side in both]))
    return digest(sorted(seen), cause if kind in ("format_changed", "type_change") else "")


def _plain(value: Any) -> object:
    if value is None or type(value) is bool:
        return repr(value)
    return type_name(value), f"{value:.10g}" if type(value) is float else str(value)
