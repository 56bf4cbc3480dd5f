"""Optional features say what to install."""

from collections.abc import Iterator
from contextlib import contextmanager

from flagdiff.errors import FlagdiffError


@contextmanager
def needs(extra: str, feature: str) -> Iterator[None]:
    """Wraps the imports of an extra's libraries."""
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f'install flagdiff again with it, as in a clone: pip install ".[{extra}]"'
        raise FlagdiffError(f"{feature} needs the {extra} extra ({error.name} is missing); {remedy}") from None
