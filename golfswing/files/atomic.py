"""Output that appears whole or not at all, and never over something of the user's."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from golfswing_schemas.errors import GolfSwingError


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a new hidden folder in `parent`, of which nothing remains afterwards.

    Unlike `tempfile`'s folders it has ordinary permissions: on Windows, a file moved out of one of those
    stays closed to everyone but its owner.
    """
    scratch = parent / f".partial-{secrets.token_hex(6)}"
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` if the block succeeds.

    The file gets the permissions of any new file there, whatever the library that wrote it chose.
    """
    with scratch_folder(path.parent) as scratch:
        staged = scratch / path.name
        yield staged
        with suppress(PermissionError):  # Some shared disks have no modes.
            staged.chmod(scratch.stat().st_mode & 0o666)
        staged.replace(path)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` if the block succeeds."""
    if path.exists():
        raise GolfSwingError(f"{path} exists already. Choose another name, or remove it.")
    with replacing(path) as staged:
        yield staged


def require_vacant(folder: Path) -> None:
    """Refuse a place that a finished folder cannot be moved to."""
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
    with scratch_folder(folder.parent) as scratch:
        staged = scratch / folder.name
        staged.mkdir()
        yield staged
        if folder.exists():
            folder.rmdir()  # Fails if anything has been put there meanwhile.
        staged.rename(folder)
