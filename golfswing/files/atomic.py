"""Output that appears whole or not at all, and never over something of the user's."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from golfswing_schemas.errors import GolfSwingError


@contextmanager
def _staged(target: Path) -> Iterator[Path]:
    """A path with the target's name, on its file system, of which nothing remains afterwards."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield scratch / target.name
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` if the block succeeds."""
    if path.exists():
        raise GolfSwingError(f"{path} exists already. Choose another name, or remove it.")
    with _staged(path) as staged:
        yield staged
        staged.replace(path)


def require_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GolfSwingError(f"{folder} holds something else. Choose a new or empty folder.")
    if folder.resolve() == Path.cwd() or os.path.ismount(folder):
        raise GolfSwingError(
            f"{folder} is the current folder or a mount point, so a finished folder cannot take its place. "
            "Name a new folder inside it."
        )


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, which becomes `folder`, absent or empty now, if the block succeeds."""
    folder = folder.resolve()
    require_vacant(folder)
    with _staged(folder) as staged:
        staged.mkdir()
        yield staged
        if folder.exists():
            folder.rmdir()  # Fails if anything has been put there meanwhile.
        staged.rename(folder)
