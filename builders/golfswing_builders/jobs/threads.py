"""Work spread over threads, with a progress bar. Decoding, encoding and hashing all release the GIL."""

import ctypes
import os
import platform
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, as_completed
from typing import TypeVar

import pyarrow as pa

from golfswing.cli.progress import progress_bar

Item = TypeVar("Item")
Result = TypeVar("Result")

_this_thread = threading.local()
# Reading a frame takes a third of the time of encoding it, so one reader keeps about this many workers busy.
_CALLS_LENT = 4


def tick(steps: int = 1) -> None:
    """Advance the bar by `steps`, and raise if the work is cancelled. Long work calls this now and then."""
    if report := getattr(_this_thread, "report", None):
        report(steps)


def each(
    title: str, work: Callable[[Item], Result], items: Sequence[Item], workers: int | None
) -> list[Result]:
    """`work` on each of the items, on `workers` threads with a progress bar. The results keep their order."""
    results: dict[int, Result] = {}
    run_on_threads(title, work, items, [1] * len(items), results.__setitem__, workers)
    return [results[index] for index in range(len(items))]


def run_on_threads(
    title: str,
    work: Callable[[Item], Result],
    items: Sequence[Item],
    steps: Sequence[int],
    take: Callable[[int, Result], None],
    workers: int | None,
) -> None:
    """Hand each result to `take` as it comes, with its item's index. `steps` is each item's share of the bar.

    A failure or Ctrl-C stops the other items at their next `tick`.
    """
    cancelled, workers, unfinished = threading.Event(), workers or core_count(), set(range(len(items)))
    with progress_bar(title, sum(steps)) as advance, ThreadPoolExecutor(workers) as pool:

        def run(index: int) -> Result:
            left = steps[index]

            def report(count: int) -> None:
                nonlocal left
                if cancelled.is_set():
                    raise CancelledError
                if count := min(count, left - 1):
                    left -= count
                    advance(count)

            _this_thread.report = report
            _this_thread.idle_pool = lambda: pool if len(unfinished) < workers else None
            result = work(items[index])
            unfinished.remove(index)
            advance(left)
            return result

        try:
            futures = {pool.submit(run, index): index for index in range(len(items))}
            for future in as_completed(futures):
                take(futures[future], future.result())
        except BaseException:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
            raise
    return_memory()


def in_order(pool: Executor, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `pool.map`, but only a few items are taken ahead, so that a video's frames do not fill memory."""
    pending: deque[Future[Result]] = deque()
    ahead = core_count() + 1
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def map_with_idle_workers(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`. Inside `run_on_threads`, workers that have no item left take a share of the calls."""
    idle_pool = getattr(_this_thread, "idle_pool", lambda: None)
    pending: deque[Future[Result]] = deque()
    for item in items:
        if (pool := idle_pool()) and sum(not future.done() for future in pending) < _CALLS_LENT:
            pending.append(pool.submit(work, item))
        else:
            pending.append(Future())
            pending[-1].set_result(work(item))
        while pending and (pending[0].done() or len(pending) > 4 * _CALLS_LENT):
            yield pending.popleft().result()
    yield from (future.result() for future in pending)


def return_memory() -> None:
    """Allocators keep what one stage has freed, and the next may not be able to use it: the peaks add up."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def core_count() -> int:
    # A batch system lends a job only some of a node's cores.
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(count or 1, 16)
