"""A long test as several jobs, so that it takes all cores, and no process holds its bodies."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from flagdiff import text
from flagdiff.bodies.decoder import Decoder
from flagdiff.comparison.pairing import cuts
from flagdiff.comparison.pairing.call import Call
from flagdiff.errors import FlagdiffError
from flagdiff.pipeline import runs
from flagdiff.pipeline.runs import Census, Job
from flagdiff.pipeline.shelf import Shelf, Shelver
from flagdiff.pipeline.workers import Context, Workers

CALLS_A_STRETCH = 1000  # at least
_READS_OF_ONE_SORT = 20  # that teach a mask their secrets


class Shelved(NamedTuple):
    shelf: Shelf
    telling: list[int]  # the calls that may hold a secret which others repeat


class LongTest(NamedTuple):
    stretches: list[Job]
    runs: list[Shelved]


class Quoted(dict[int, Call]):
    """Holds the calls that a mask must know, and fetches any other when it is asked for."""

    def __init__(self, run: Shelved, decoder: Decoder) -> None:
        self._shelf, self._decoder = run.shelf, decoder
        found = zip(run.telling, run.shelf.take(run.telling), strict=True)
        super().__init__({at: Call(exchange, at, decoder) for at, exchange in found})

    def __missing__(self, at: int) -> Call:
        return self.setdefault(at, Call(self._shelf.take([at])[0], at, self._decoder))


def is_long(job: Job) -> bool:
    return sum(part.exchanges for part in job.parts[0]) >= 2 * CALLS_A_STRETCH


def cut(jobs: list[Job], workers: Workers, census: Census, exits: ExitStack) -> Iterator[LongTest]:
    """The shelves last until `exits` closes."""
    try:
        folder = Path(exits.enter_context(TemporaryDirectory(prefix="flagdiff-"))) if jobs else Path()
        for number, job in enumerate(jobs):
            read = list(workers.map(partial(_shelve, job, folder / str(number)), range(len(job.parts)), heavy=True))
            shelved, outlines, counted = zip(*read, strict=True)
            for one in counted:
                census.update(one)
            job = job._replace(damaged=job.damaged | {at for one in counted for at, _ in one.problems})
            stretches = [
                job._replace(stretch=[(run.shelf, range(*ends)) for run, *ends in zip(shelved, *both, strict=True)])
                for both in pairwise(cuts.cuts(list(outlines), CALLS_A_STRETCH))
            ]
            yield LongTest(stretches, list(shelved))
    except OSError as error:
        what = f"a long test needs room in the temporary folder ({text.explain(error)}); set TMPDIR to another"
        raise FlagdiffError(f"{jobs[0].parts[0][0].file}: {what}") from None


def _shelve(job: Job, path: Path, context: Context, run: int) -> tuple[Shelved, cuts.Outline, Census]:
    census = Census()
    with path.with_suffix(f".{run}").open("wb", 1 << 18) as file:
        shelver = Shelver(file)
        exchanges = runs.read(context, job.parts[run], run, census, shelver.put_body) or []
        shelf = shelver.put(exchanges)
    outline, met = cuts.outline(exchanges, context.options.decoder), Counter[int]()
    telling = set(outline.writes)
    for at, shape in zip(outline.starts, outline.shapes, strict=False):
        met[shape] += 1
        if met[shape] <= _READS_OF_ONE_SORT:
            telling.add(at)
    return Shelved(shelf, sorted(telling)), outline, census
