"""The folder beside a release's place in which it is put together, by one build at a time."""

import errno
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from golfswing import home
from golfswing.cli.console import tell
from golfswing.store.layout import work_folder
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.errors import GolfSwingError

_DISK_FULL = {errno.ENOSPC, errno.EDQUOT}


class WorkFolder:
    """`place` is the release's own folder. Nothing but the five names below is ever deleted here."""

    def __init__(self, place: Path) -> None:
        self.place = place.resolve()
        self.path = work_folder(self.place)
        self.lock = self.path / "lock"
        self.journal = self.path / "journal.txt"
        self.shards = self.path / "shards"
        self.staged = self.path / "release"
        self.replaced = self.path / "replaced"

    def deliver(self) -> None:
        """Put the staged release in its place. The caller has made sure that one there may be replaced."""
        if home.is_release(self.place):
            self.place.rename(self.replaced)
        elif self.place.exists():
            self.place.rmdir()  # Fails if anything has been put there meanwhile.
        self.staged.rename(self.place)


@contextmanager
def working_beside(place: Path) -> Iterator[WorkFolder]:
    """The folder goes if the block succeeds. Otherwise it stays, if it holds anything to resume from."""
    work = WorkFolder(place)
    new_parents = list(takewhile(lambda folder: not folder.exists(), work.path.parents))
    try:
        lock = _acquire(work)
        try:
            _undo_delivery(work)
            yield work
        except BaseException:
            _undo_delivery(work)
            if work.journal.exists() and work.journal.stat().st_size:
                tell(
                    f"The work done so far is in {work.path}. Run the build again to resume, or delete that."
                )
            else:
                _empty(work)
            raise
        else:
            _empty(work)
        finally:
            lock.release()
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        raise GolfSwingError(f"The disk of {place} is full. Make room, and run the command again.") from None
    finally:
        # Each goes only if it is empty.
        for folder in (work.path, *new_parents):
            with suppress(OSError):
                folder.rmdir()


def _acquire(work: WorkFolder) -> BaseFileLock:
    """The system frees the lock of a process that is killed."""
    lock, told, misses = FileLock(work.lock), False, 0
    while True:
        try:
            work.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
            return lock
        except Timeout:
            if not told:
                tell(f"Another build is writing {work.place}. Waiting for it to end.")
            told = True
        except FileNotFoundError:
            # The other build may just have ended, and taken the folder away.
            if (misses := misses + 1) > 10:
                raise
        time.sleep(0.1)


def _undo_delivery(work: WorkFolder) -> None:
    """Put back a release that was moved aside for one that never came, and leave none here that opens."""
    if home.is_release(work.replaced) and not home.is_release(work.place):
        work.replaced.rename(work.place)
    for folder in (work.staged, work.replaced):
        (folder / MANIFEST_FILE).unlink(missing_ok=True)
    shutil.rmtree(work.replaced, ignore_errors=True)


def _empty(work: WorkFolder) -> None:
    _undo_delivery(work)
    for folder in (work.staged, work.shards):
        shutil.rmtree(folder, ignore_errors=True)
    work.journal.unlink(missing_ok=True)
    # Last, and while it is held, so that no one else can hold it too. On Windows, filelock removes it.
    with suppress(OSError):
        work.lock.unlink()
