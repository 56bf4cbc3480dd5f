"""Runs batches of work on all cores, and hands the results back in order."""

import gc
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from flagdiff.comparison.options import Options
from flagdiff.errors import FlagdiffError
from flagdiff.model.exchange import Exchange
from flagdiff.readers.files import Store
from flagdiff.readers.survey import Part

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
R = TypeVar("R")

_SELDOM = (200_000, 20, 20)  # parsed bodies hold no cycles, so looking for some at the usual rate is wasted time
_WORTH_PROCESSES = 3  # batches
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # of cgroups 2 and 1


class Context(NamedTuple):
    """Each process has its own, since open archives cannot be shared."""

    store: Store
    last_read: dict[tuple[Part, ...], list[Exchange] | None]  # one test's, so that a large body is read once
    options: Options
    shared: Any = None  # what an earlier stage worked out


_context: Context


def _start(options: Options, shared: object) -> None:
    global _context
    _context = Context(Store(options.settings.limits), {}, options, shared)
    gc.freeze()
    gc.set_threshold(*_SELDOM)


def _run(work: Callable[[Context, T], R], batch: T) -> R:
    return work(_context, batch)


def all_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """A container sees all of its host's cores, whatever share of them it may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # "max" is no quota, and so is -1
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            return min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


def _can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


class Workers:
    """With `jobs` None, uses all cores only where that asks nothing of the calling program."""

    def __init__(self, options: Options, jobs: int | None) -> None:
        self._jobs = 1 if options.similarity else jobs or (all_cores() if _can_fork() else 1)
        self._local = Context(Store(options.settings.limits), {}, options)
        self._pool: Executor | None = None

    def __enter__(self) -> "Workers":
        self._thresholds = gc.get_threshold()
        gc.set_threshold(*_SELDOM)
        return self

    def __exit__(self, *_: object) -> None:
        gc.set_threshold(*self._thresholds)
        self._local.store.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def share(self, value: object) -> None:
        """Hands the value to all later work, once for each process."""
        self._local = self._local._replace(shared=value)
        if self._pool:
            self._pool.shutdown()
            self._pool = None

    def map(self, work: Callable[[Context, T], R], batches: Sequence[T], *, heavy: bool = False) -> Iterator[R]:
        """`heavy` says that even two batches are worth a process each."""
        if self._jobs == 1 or len(batches) < _WORTH_PROCESSES - heavy:
            yield from (work(self._local, batch) for batch in batches)
            return
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
        from multiprocessing import get_context

        if self._pool is None:
            context = get_context("fork" if _can_fork() else "spawn")
            self._pool = ProcessPoolExecutor(self._jobs, context, _start, self._local[2:])
        try:
            yield from self._pool.map(partial(_run, work), batches)
        except BrokenProcessPool:
            raise FlagdiffError(
                "a worker process was killed, probably for lack of memory; try --jobs 1, or `jobs: 1` in the Action"
            ) from None
