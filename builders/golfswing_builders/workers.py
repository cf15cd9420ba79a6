"""Work spread over threads, with a progress bar. Decoding, encoding and hashing all release the GIL."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Reports one step of progress, and raises once the work has been called off.
Tick = Callable[[], None]


def each(
    title: str, work: Callable[[Item], Result], items: Sequence[Item], workers: int | None
) -> list[Result]:
    """The results in the order of `items`."""

    def counted(item: Item, tick: Tick) -> Result:
        result = work(item)
        tick()
        return result

    return each_ticking(title, counted, items, len(items), workers)


def each_ticking(
    title: str, work: Callable[[Item, Tick], Result], items: Sequence[Item], steps: int, workers: int | None
) -> list[Result]:
    """As `each`, for work that ticks `steps` times in all. A failure or Ctrl-C stops it at the next tick."""
    called_off = threading.Event()
    with _bar(title, steps) as advance, ThreadPoolExecutor(workers or min(os.cpu_count() or 1, 16)) as pool:

        def tick() -> None:
            if called_off.is_set():
                raise CancelledError
            advance()

        futures = [pool.submit(work, item, tick) for item in items]
        try:
            for future in as_completed(futures):
                future.result()
        except BaseException:
            called_off.set()
            pool.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]


@contextmanager
def _bar(title: str, steps: int) -> Iterator[Tick]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, disable=not steps, redirect_stdout=False) as progress:
        task = progress.add_task(f"{title:<24}", total=steps)
        yield lambda: progress.advance(task)
