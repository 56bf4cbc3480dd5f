"""The formats that flagdiff reads. To add one, write a module with `survey` and `read`, and list it here."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec import Raw

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.model.exchange import Exchange
from flagdiff.readers import capture, har, newman, playwright, playwright_report, revalidation, rrpair, sockets
from flagdiff.readers.files import File, Store
from flagdiff.readers.survey import Candidate, Part, Survey

STRAY = "files that are not recordings"

_RECORDING_NAME = re.compile(r"(^|/)(trace|report)([-.][^/]*)?\.zip$|\.har(\.zip)?$", re.IGNORECASE)
_RECORDING_MEMBER = re.compile(
    rb"\.(trace|network|har|jsonl)|trace\.zip|resources/|test-results|flagdiff-run|[0-9a-f]{40}\."
)


Keep = Callable[[Exchange], Exchange]


class Format(NamedTuple):
    survey: Callable[[Candidate], Survey | None]  # None for a file of another format; raises ValueError on damage
    read: Callable[[Store, Part, bool], Iterable[Exchange]] = lambda store, part, assets: []


FORMATS = {
    "playwright": Format(playwright.survey, playwright.read),
    "playwright report": Format(playwright_report.survey),
    "capture": Format(capture.survey, capture.read),
    "har": Format(har.survey, har.read),
    "newman": Format(newman.survey, newman.read),
    "rrpair": Format(rrpair.survey, rrpair.read),
}


class Damaged(FlagdiffError):
    """One file cannot be read. The rest is still compared, but there is no verdict."""


def survey(store: Store, file: File) -> Survey:
    head, is_claimed = b"", False
    try:
        head = (candidate := Candidate(store, file)).head
        if candidate.is_zip:
            store.archive(file)
        is_claimed = True  # a format raises only for a file of its own
        for form in FORMATS.values():
            if (found := form.survey(candidate)) is not None:
                return found
        is_claimed = False
        return _unrecognised(candidate)
    except (ValueError, OSError, RecursionError) as error:
        is_recording = (
            is_claimed or not file.name or _RECORDING_NAME.search(file.name) or _RECORDING_MEMBER.search(head)
        )
        return Survey(
            problem=f"{file}: {text.explain(error)}", may_be_stray=not (is_recording or isinstance(error, OSError))
        )


def read(store: Store, parts: list[Part], *, assets: bool, keep: Keep | None = None) -> list[Exchange]:
    """One test's exchanges, in order of time. Each passes through `keep` as soon as it is read. Raises Damaged."""
    found = _each(store, parts, assets)
    exchanges = list(map(keep, found) if keep else found)
    if len(parts) > 1 or not all(part.whole_attempt for part in parts):  # a runner's trace has a finer order of its own
        exchanges.sort(key=lambda exchange: exchange.started)
    return sockets.joined(revalidation.with_cached_bodies(exchanges))


def _each(store: Store, parts: list[Part], assets: bool) -> Iterator[Exchange]:
    held = 0
    for part in parts:
        try:
            for exchange in FORMATS[part.format].read(store, part, assets):
                held += len(exchange.body) + len(exchange.request_body)
                yield exchange
        except (ValueError, OSError, RecursionError) as error:
            raise Damaged(f"{part.file}: {text.explain(error)}") from None
        if len(parts) > 1:  # one part is within the limit by itself
            store.check_size(f"{part.file}: with the files before it, one test", held, "file_mb")


def _unrecognised(candidate: Candidate) -> Survey:
    if candidate.is_zip:
        members = [info for info in candidate.store.archive(candidate.file).infolist() if info.filename[-1:] != "/"]
        names = sorted({info.filename for info in members if not info.filename.startswith("__MACOSX/")})
        unpacked = sum(info.file_size for info in members)
        return Survey(inner=[candidate.file.member(name) for name in names], unpacked=unpacked)
    if candidate.suffix in (".zip", ".har") and not candidate.file.name.rpartition("/")[2].startswith("._"):
        if not candidate.head:
            raise ValueError("the file is empty")
        if candidate.suffix == ".zip":
            raise ValueError("not a zip, or its start is damaged")
        text.load_json(candidate.data, Raw)
        raise ValueError("not a HAR file: it has no log.entries")
    return Survey(skipped={STRAY: 1})
