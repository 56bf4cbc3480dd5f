"""Playwright's trace.zip, from the test runner or from any language's library."""

import re
import zlib

from msgspec import Struct

from flagdiff import text
from flagdiff.model.exchange import Exchange
from flagdiff.readers import har_entry, jsonl, playwright_steps
from flagdiff.readers.files import File, Store
from flagdiff.readers.survey import Candidate, Part, Survey, Window, span

NO_TRAFFIC = "traces without network data"

_RUNNER = "test.trace"
_CONTEXT = re.compile(r"[^/]*\.trace")
_LINE_NUMBER = re.compile(r"^(.*?):\d+(?= › )")
_CLOCK_SLACK_MS = 1000
_MONOTONIC = re.compile(rb'"_monotonicTime":(\d+(?:\.\d+)?)')


class _Head(Struct):
    title: str | None = None


class _Line(Struct):
    snapshot: har_entry.Entry


def survey(candidate: Candidate) -> Survey | None:
    if not candidate.is_zip:
        return None
    store, file = candidate.store, candidate.file
    members = store.archive(file).NameToInfo
    contexts = sorted(name for name in members if name.endswith(".trace") and _CONTEXT.fullmatch(name))
    if not contexts and not _networks(store, file):
        return None
    unpacked = sum(info.file_size for info in members.values())
    store.check_size(file, sum(members[name].file_size for name in _networks(store, file)), "file_mb")
    network = b"".join(store.read(file.member(name)) for name in _networks(store, file))
    title = next(filter(None, (_title(store, file.member(name)) for name in contexts if name != _RUNNER)), None)
    steps = playwright_steps.Steps(False, 0, [])
    if _RUNNER in members:
        steps = playwright_steps.read(store.read(file.member(_RUNNER)), (title or "").partition(" › ")[0])
    skipped = {} if network.strip() else {NO_TRAFFIC: 1}
    if skipped and title is None:
        return Survey(skipped=skipped, unpacked=unpacked)
    if not _on_one_clock(network, steps):
        steps = steps._replace(begins=0, windows=[])
    calls = [float(moment) for moment in _MONOTONIC.findall(network)] if steps.windows else []
    start, end = span(starts := har_entry.starts(network))
    part = Part(
        format="playwright",
        file=file,
        title=title,
        start=start,
        end=end,
        digest=zlib.crc32(network),
        exchanges=len(starts),
        failed=steps.failed,
        whole_attempt=_RUNNER in members,
        windows=tuple(window for window in steps.windows if any(window.start <= at <= window.end for at in calls)),
        begins=steps.begins,
    )
    return Survey(parts=[part], skipped=skipped, unpacked=unpacked)


def read(store: Store, part: Part, assets: bool) -> list[Exchange]:
    file = part.file
    entries: dict[object, har_entry.Entry] = {}
    for name in _networks(store, file):
        found = [line.snapshot for line in jsonl.each(store.read(file.member(name)), _Line, name)]
        if untimed := [entry for entry in found if entry.api_mark and entry.time == -1]:
            for log in (name.removesuffix(".network") + ".trace", _RUNNER):
                untimed = _add_durations(store, file.member(log), untimed) if untimed else []
        for entry in found:  # before 1.66, a context that outlives a test repeats its earlier calls
            entries[(entry.monotonic, entry.request.url) if entry.monotonic else id(entry)] = entry
    attachments = har_entry.Attachments(store, file, lambda body: file.member(body.file or f"resources/{body.sha1}"))
    return [
        har_entry.to_exchange(entry, attachments, file.source, assets=assets)
        for entry in sorted(entries.values(), key=lambda entry: entry.monotonic)
        if not 0 < entry.monotonic < part.begins and _owner(part, entry.monotonic) == part.window
    ]


def _networks(store: Store, file: File) -> list[str]:
    return sorted(name for name in store.archive(file).NameToInfo if name.endswith(".network") and "/" not in name)


def _title(store: Store, context: File) -> str | None:
    head = store.head(context, 1 << 14)
    if b"\n" not in head and len(head) == 1 << 14:  # the first line holds the context's options, which can be long
        head = store.read(context)
    try:
        title = text.load_json(head.partition(b"\n")[0] or b"{}", _Head).title
    except ValueError as error:
        raise ValueError(f"line 1 of {context.members[-1]}: {text.explain(error)}") from None
    return _LINE_NUMBER.sub(r"\1", title) if title else None


def _on_one_clock(network: bytes, steps: playwright_steps.Steps) -> bool:
    """A browser on a Playwright server has a monotonic clock of its own, by which no call can be tied to a step."""
    first = network[: network.find(b"\n") + 1 or None]
    started, monotonic = span(har_entry.starts(first))[0], _MONOTONIC.search(first)
    if not (steps.origin and started and monotonic):
        return True
    return abs(started * 1000 - float(monotonic[1]) - steps.origin) < _CLOCK_SLACK_MS


def _owner(part: Part, moment: float) -> Window | None:
    return next((window for window in part.windows if window.shared and window.start <= moment <= window.end), None)


def _add_durations(store: Store, log: File, entries: list[har_entry.Entry]) -> list[har_entry.Entry]:
    """1.40 gives API calls no duration, but logs each one's start and end. Returns those that this log lacks."""
    try:
        events = list(jsonl.each(store.read(log), playwright_steps.Event, log.members[-1]))
    except OSError:
        return entries
    ends = {event.call: event.end for event in events if event.type == "after"}
    fetches = [event for event in events if event.call in ends and event.is_fetch]
    pending = sorted(fetches, key=lambda event: -event.start)
    for entry in sorted(entries, key=lambda entry: entry.monotonic):
        while pending and ends[pending[-1].call] < entry.monotonic:
            pending.pop()
        if pending and pending[-1].start <= entry.monotonic:
            fetch = pending.pop()
            entry.time = ends[fetch.call] - fetch.start
    return [entry for entry in entries if entry.time == -1]
