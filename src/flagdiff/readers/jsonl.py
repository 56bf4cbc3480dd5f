"""JSON lines, as traces and RRPair snapshots use them."""

from collections.abc import Iterator
from typing import TypeVar

from flagdiff import text

T = TypeVar("T")


def each(data: bytes, kind: type[T], where: str = "") -> Iterator[T]:
    """Raises ValueError that names the broken line."""
    for number, line in enumerate(data.split(b"\n"), 1):
        if line.strip():
            try:
                yield text.load_json(line, kind)
            except ValueError as error:
                cause = text.explain(error).replace("line 1, ", "")
                raise ValueError(f"line {number}{where and ' of '}{where}: {cause}") from None
