"""Atomic writes: output appears whole or not at all, and never over something of the user's."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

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
    # Unlike a scratch folder, this one can be seen, and found again if the process is killed outright.
    scratch = folder.with_name(f"{folder.name}.golfswing-partial")
    staged = scratch / "staged"
    scratch.mkdir(parents=True, exist_ok=True)
    lock = FileLock(scratch / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise GolfSwingError(
            f"Another command is writing {folder}. Wait for it, or choose another."
        ) from None
    with _ending_cleanly():
        try:
            shutil.rmtree(staged, ignore_errors=True)
            staged.mkdir()
            yield staged
            if folder.exists():
                folder.rmdir()  # Fails if anything has been put there meanwhile.
            staged.rename(folder)
        finally:
            shutil.rmtree(staged, ignore_errors=True)
            with suppress(OSError):  # On Windows, filelock removes it.
                (scratch / "lock").unlink()
            lock.release()
            with suppress(OSError):
                scratch.rmdir()


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """`kill` and a closed terminal end the process only once the block has cleaned up."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
