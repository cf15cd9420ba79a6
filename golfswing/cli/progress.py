"""Progress bars, on stderr."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Item = TypeVar("Item")


@contextmanager
def progress_bar(
    title: str, total: int | None, *, transient: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar, from any thread. A `transient` bar leaves no line in a log."""
    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=transient,
        disable=total == 0 or (transient and not console.is_terminal),
        redirect_stdout=False,
    ) as progress:
        task = progress.add_task(f"{title:<24}", total=total)
        yield lambda steps: progress.advance(task, steps)


def with_bar(
    items: Iterable[Item], title: str, total: int | None = None, *, transient: bool = False
) -> Iterator[Item]:
    """Yield the items, with a bar that counts them. An empty list gets none."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with progress_bar(title, total, transient=transient) as advance:
        for item in items:
            yield item
            advance(1)
