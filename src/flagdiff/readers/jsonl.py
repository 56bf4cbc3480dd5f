"""JSON lines, as traces and RRPair snapshots use them."""

import io
from collections.abc import Iterator
from typing import TypeVar

from flagdiff import text

T = TypeVar("T")


def each(data: bytes, kind: type[T], where: str = "") -> Iterator[T]:
    """Raises ValueError that names the broken line."""
    for number, line in enumerate(io.BytesIO(data), 1):
        if not line.isspace():
            try:
                yield text.load_json(line.rstrip(), kind)
            except ValueError as error:
                cause = text.explain(error).replace("line 1, ", "")
                raise ValueError(f"line {number}{where and ' of '}{where}: {cause}") from None


def longest(data: bytes) -> int:
    """The size of the longest line, found without copying it."""
    most = start = 0
    while (end := data.find(b"\n", start + most)) >= 0:
        most, start = max(most, end - data.rfind(b"\n", 0, end) - 1), end + 1
    return max(most, len(data) - data.rfind(b"\n") - 1)
