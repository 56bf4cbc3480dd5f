"""Writes a run into one zip, part by part, without its credentials."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from flagdiff.comparison.options import Options
from flagdiff.errors import FlagdiffError
from flagdiff.model.exchange import NO_RESPONSE, Exchange
from flagdiff.pipeline import runs
from flagdiff.pipeline.runs import Progress
from flagdiff.pipeline.sources import Source
from flagdiff.pipeline.workers import Workers
from flagdiff.projects import layout
from flagdiff.projects.scrubbing import Scrubber
from flagdiff.readers import capture, formats
from flagdiff.readers.files import Store
from flagdiff.readers.plan import EARLIER_ATTEMPTS, REPEATED_HOOKS
from flagdiff.readers.survey import Part
from flagdiff.storage import files


def write_run(source: Source, target: Path, position: int, key: bytes, options: Options, progress: Progress) -> None:
    """Reads the run twice, since one test may send a token that another was issued."""
    settings = options.settings
    with Workers(options, None) as workers:
        (index,), tests = runs.survey([source], settings.limits, workers, progress)
    if index.problems:
        raise FlagdiffError(min(index.problems.values()))
    if any(part.format == "capture" for part in index.parts):
        raise FlagdiffError(f"{source.paths[0]}: holds a captured run; capture from the recordings themselves")
    scrubber, store = Scrubber(key, options), Store(settings.limits)
    counted = {part.file for test in tests for part in test.parts[0]}  # not the earlier attempts

    def each(doing: str) -> Iterator[tuple[Part, list[Exchange]]]:
        for done, part in enumerate(index.parts):
            progress(f"{doing} {source.label}", done, len(index.parts))
            yield part, formats.read(store, [replace(part, windows=())], assets=settings.page_assets)

    try:
        calls = responses = 0
        for part, exchanges in each("looking for credentials in"):
            scrubber.learn(exchanges)
            calls += len(exchanges) * (part.file in counted)
            responses += sum(exchange.status != NO_RESPONSE for exchange in exchanges)
        if not responses:
            raise FlagdiffError(f"{source.paths[0]}: the recording holds no responses")
        head = capture.Head(
            captured=layout.now(),
            position=position,
            tests=sum(any(part.digest and not part.window for part in test.parts[0]) for test in tests),
            calls=calls,
            key_id=scrubber.stand_ins.key_id,
            mask=settings.mask,
            page_assets=settings.page_assets,
            skipped={
                why: count for why, count in index.skipped.items() if why not in (EARLIER_ATTEMPTS, REPEATED_HOOKS)
            },
        )
        with files.draft(target) as draft:
            with zipfile.ZipFile(draft, "x", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(capture.HEAD, capture.dump(head))
                parts = []
                for number, (part, exchanges) in enumerate(each("capturing"), 1):
                    # With the digest in its name, a comparison under way cannot mix this capture with the last.
                    member = f"calls/{number}-{part.digest:08x}.json"
                    clean = (_marked(exchange, settings.page_assets) for exchange in scrubber.scrub(exchanges))
                    data = capture.dump(list(map(capture.dump_call, clean, _windows(store, part, exchanges))))
                    store.check_size(f"{part.file}, once captured", len(data), "file_mb")
                    archive.writestr(member, data)
                    parts.append(capture.dump_part(part, member))
                archive.writestr(capture.PARTS, capture.dump(parts))
            files.commit(draft, target)
    finally:
        store.close()


def _windows(store: Store, part: Part, exchanges: list[Exchange]) -> list[list[int]]:
    """For each call, the hooks' windows that it lies in. Only the part's own reader knows, so each is asked for."""

    def mark(exchange: Exchange) -> object:
        return exchange.started, exchange.ms, exchange.method, exchange.url

    inside = []
    for window in (window._replace(shared=True) for window in part.windows):
        alone = replace(part, windows=(window,), window=window)
        inside.append(set(map(mark, formats.read(store, [alone], assets=False))))
    return [[at for at, marks in enumerate(inside) if mark(exchange) in marks] for exchange in exchanges]


def _marked(exchange: Exchange, assets: bool) -> Exchange:
    """A body that was not read must not pass for an empty one, should the settings ask for it later."""
    unread = not assets and exchange.role == "asset"
    return replace(exchange, lost=capture.NO_ASSETS) if unread else exchange
