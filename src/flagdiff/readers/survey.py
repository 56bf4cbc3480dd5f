"""What a first look at a file tells, without loading its bodies."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from flagdiff import text
from flagdiff.readers.files import File, Store


class Window(NamedTuple):
    """A stretch of a trace, on its monotonic clock, in which a hook or a worker's fixture made calls."""

    owner: str
    line: int  # tells two hooks of one file apart
    start: float
    end: float
    shared: bool  # known to run once a worker, and not once a test


class Part(Struct, frozen=True, kw_only=True):
    """One file's share of one test."""

    format: str
    file: File
    title: str | None  # None where only the file's name tells the test
    start: float = 0
    end: float = 0
    digest: int = 0  # a checksum of its traffic; 0 where it has none
    exchanges: int = 1  # about how many
    project: str | None = None
    retry: int | None = None
    failed: bool = False
    whole_attempt: bool = False  # else several files may make up one attempt
    windows: tuple[Window, ...] = ()
    window: Window | None = None  # the one to read, in place of the test's own calls
    begins: float = 0  # on the monotonic clock; older calls are copies from an earlier test


class Attempt(NamedTuple):
    """What a Playwright report says of one of its traces."""

    project: str
    retry: int | None


class Survey(Struct, frozen=True, kw_only=True):
    parts: list[Part] = []
    inner: list[File] = []  # an archive's files, still to be surveyed
    unpacked: int = 0
    attached: list[File] = []  # bodies, which are not recordings of their own whatever they hold
    attempts: dict[File, Attempt] = {}
    skipped: dict[str, int] = {}
    problem: str = ""
    may_be_stray: bool = False  # it is damaged, and nothing in it shows that it was a recording


class Candidate:
    """A file whose format is not known yet."""

    def __init__(self, store: Store, file: File) -> None:
        self.store, self.file = store, file
        self.head = store.head(file, 4096)
        self.suffix = "." + str(file).rpartition(".")[2].lower()
        self.is_zip = self.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))

    @cached_property
    def opening(self) -> str:
        """The first characters, to tell the format by."""
        return text.decode(self.head, "ignore").lstrip()

    @cached_property
    def data(self) -> bytes:
        """The whole file, as UTF-8."""
        return text.as_utf8(self.store.read(self.file))


def instant(stamp: object) -> float:
    """Seconds since the epoch, or 0."""
    try:
        moment = datetime.fromisoformat(stamp.decode() if isinstance(stamp, bytes) else str(stamp))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return 0


def span(instants: Iterable[float]) -> tuple[float, float]:
    known = [moment for moment in instants if moment > 0]
    return (min(known), max(known)) if known else (0, 0)
