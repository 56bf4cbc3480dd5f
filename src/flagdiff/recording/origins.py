"""The calls of a recorded run, in the order in which they were made."""

import heapq
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from flagdiff.comparison.options import Options
from flagdiff.errors import FlagdiffError
from flagdiff.model.exchange import NO_RESPONSE, Exchange
from flagdiff.pipeline import runs
from flagdiff.pipeline.runs import Progress
from flagdiff.pipeline.sources import Source
from flagdiff.pipeline.workers import Workers
from flagdiff.readers import formats, plan
from flagdiff.readers.files import Store
from flagdiff.readers.index import RunIndex
from flagdiff.readers.survey import Part

_SAFE = ("GET", "HEAD", "OPTIONS")


class Origin(NamedTuple):
    test: str
    id: str
    exchange: Exchange
    previous: Exchange | None  # in its test
    is_kept: bool

    @property
    def ended(self) -> float:
        """A recorder may note an end just after the client has acted on the answer."""
        return ended(self.exchange) - 0.05 * writes(self.exchange)


def ended(exchange: Exchange) -> float:
    return exchange.started + (exchange.ms or 0) / 1000


def writes(exchange: Exchange) -> bool:
    """By the method alone. This guards a server, so it takes no POST for a question."""
    return exchange.method not in _SAFE


def host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    usual = ":443" if parts.scheme in ("https", "wss") else ":80"
    return parts.netloc.rpartition("@")[2].lower().removesuffix(usual)


class _Test(NamedTuple):
    test: str
    parts: list[Part]
    is_kept: bool = True


def _tests(index: RunIndex) -> Iterator[_Test]:
    """As a comparison with the replay will have them. That takes one execution of a hook, and the tests need all."""
    ours = RunIndex(index.label, index.parts)
    tests, _ = plan.plan([ours, RunIndex("", [replace(part, windows=()) for part in index.parts])])
    yield from (_Test(test, parts) for test, parts in sorted(tests.items()))
    for (owner, _line), executions in ours.hooks.items():
        yield from (_Test(owner, [part], is_kept=False) for part in executions if part not in tests[owner])


class Origins:
    """Reads the run once on creation, so that a damaged file shows before anything is sent."""

    def __init__(self, source: Source, options: Options, progress: Progress) -> None:
        self._settings = options.settings
        with Workers(options, None) as workers:
            (index,), _ = runs.survey([source], options.settings.limits, workers, progress)
        if index.problems:
            raise FlagdiffError(min(index.problems.values()))
        self._digest = index.digest
        self._starts: list[tuple[float, _Test]] = []
        self.calls: Counter[str] = Counter()  # by host, as are the writes
        self.writes: Counter[str] = Counter()
        with closing(Store(self._settings.limits)) as store:
            for job in _tests(index):
                exchanges = self._read(store, job)
                self.calls.update(host_of(one.url) for one in exchanges)
                self.writes.update(host_of(one.url) for one in exchanges if writes(one))
                self._starts += [(one.started, job) for one in exchanges[:1]]
        self._starts.sort(key=lambda start: start[0])
        if not self.calls:
            raise FlagdiffError(f"{source.paths[0]}: holds no call that a server answered")

    def __iter__(self) -> Iterator[Origin]:
        """Tests that ran side by side take turns as they did, and only they are in memory together."""
        with closing(Store(self._settings.limits)) as store:
            turns = [(start, number, 0) for number, (start, _) in enumerate(self._starts)]
            loaded: dict[int, list[Exchange]] = {}
            while turns:
                _, number, at = heapq.heappop(turns)
                job = self._starts[number][1]
                exchanges = loaded.pop(number) if at else self._read(store, job)
                if at + 1 < len(exchanges):
                    loaded[number] = exchanges
                    heapq.heappush(turns, (exchanges[at + 1].started, number, at + 1))
                own_id = exchanges[at].origin or f"{self._digest}-{number}-{at}"
                yield Origin(job.test, own_id, exchanges[at], exchanges[at - 1] if at else None, job.is_kept)

    def _read(self, store: Store, job: _Test) -> list[Exchange]:
        """Those that a comparison would look at."""
        assets = self._settings.page_assets
        roles = ("api", "document", *["asset"] * assets)
        exchanges = formats.read(store, job.parts, assets=assets)
        return [one for one in exchanges if one.role in roles and one.direction == "in" and one.status != NO_RESPONSE]
