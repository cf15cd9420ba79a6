"""The one exception for mistakes that a user can mend."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class GolfSwingError(Exception):
    """The error for bad input, whose message names the file, the item and the remedy."""


class Problems:
    """Collects the problems of one input, so that all of them are told at once."""

    def __init__(self) -> None:
        self._messages: list[str] = []

    def add(self, message: str) -> None:
        if message not in self._messages:
            self._messages.append(message)

    @contextmanager
    def catching(self, where: str = "") -> Iterator[None]:
        """Record a `GolfSwingError` raised in the block, and go on after it."""
        try:
            yield
        except GolfSwingError as error:
            self.add(f"{where}: {error}" if where else str(error))

    def raise_if_any(self, subject: object) -> None:
        if len(self._messages) == 1:
            raise GolfSwingError(f"{subject}: {self._messages[0]}")
        if self._messages:
            lines = "".join("\n  - " + message.replace("\n", "\n    ") for message in self._messages)
            raise GolfSwingError(f"{subject}: {len(self._messages)} problems{lines}")


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put a file's name, or another `source`, before the message of a `GolfSwingError` in the block."""
    try:
        yield
    except GolfSwingError as error:
        raise GolfSwingError(f"{source}: {str(error).removeprefix(f'{source}: ')}") from None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists the known ones."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Known: {some(by_folded.values(), 40)}." if by_folded else "There are none."


def some(items: Iterable[object], shown: int = 5) -> str:
    """The first few distinct items, and how many more there are: one mistake may recur thousands of times."""
    distinct = list(dict.fromkeys(map(str, items)))
    more = f" and {len(distinct) - shown:,} more" if len(distinct) > shown else ""
    return ", ".join(distinct[:shown]) + more
