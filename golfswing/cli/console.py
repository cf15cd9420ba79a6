"""What the commands share: how they are set up, and how a user's mistake ends."""

import atexit
import gc
import io
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, TextIO, cast

import typer

from golfswing import home
from golfswing_schemas.errors import GolfSwingError, some

if TYPE_CHECKING:
    from golfswing.store.release import Release

ReleaseName = Annotated[
    str, typer.Argument(help="NAME, NAME@VERSION, a release folder, or org/name on the Hub.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def new_app(summary: str) -> typer.Typer:
    """A command with plain help and no tracebacks. `summary` heads its help."""
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def printable(text: str) -> str:
    """Without the control characters by which a name could move a terminal's cursor. JSON stays JSON."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text)


class _PrintableStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(printable(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def run(app: typer.Typer) -> None:
    """Run a command. Bad input and failures of the file system end in one message and exit status 1."""
    gc.set_threshold(20_000)  # Imports and parsing make many objects, and next to no garbage.
    atexit.register(gc.freeze)  # Else Python searches every module for garbage as it exits, which is slow.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows cannot take every script.
    try:
        with home.explaining_refusals(), redirect_stdout(cast(TextIO, _PrintableStream(sys.stdout))):
            app()
    except (GolfSwingError, OSError) as error:
        tell(f"error: {error}")
        raise SystemExit(1) from None


def tell(message: str) -> None:
    """Say something beside the result, on stderr."""
    print(printable(message), file=sys.stderr)


@cache
def tell_once(message: str) -> None:
    """As `tell`, for what a loop would repeat."""
    tell(message)


def announce(release: "Release") -> None:
    """The closing words of a command that has made a release."""
    from golfswing.store.layout import REPORT

    print(f"{release.manifest.identity}\nFolder: {release.folder}\nReport: {release.folder / REPORT}")


def print_splits(release: "Release") -> None:
    """How much each split holds."""
    splits = release.manifest.splits
    rows = [[split, some(subjects, 4), *release.counts(split)] for split, subjects in splits.items()]
    print_table(["split", "subjects", "clips", "frames", "images"], rows)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Plain columns, which no terminal width cuts short."""
    lines = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
