"""Pictures that wait on disk."""

import errno
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from golfswing.arrays import Bytes


class ScratchFile:
    """A list on disk, each of whose items is a few arrays of bytes. Threads may share it."""

    def __init__(self, unbuffered: IO[bytes]) -> None:
        self._file, self._lock, self.size_bytes = unbuffered, threading.Lock(), 0
        self._items: list[tuple[int, list[tuple[int, ...]]]] = []

    def __len__(self) -> int:
        return len(self._items)

    def append(self, *arrays: Bytes) -> None:
        """If it raises `OSError`, the list is as it was."""
        with self._lock:
            self._file.seek(self.size_bytes)
            written = sum(self._file.write(np.ascontiguousarray(array).data) for array in arrays)
            if written < sum(array.size for array in arrays):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), tempfile.gettempdir())
            self._items.append((self.size_bytes, [array.shape for array in arrays]))
            self.size_bytes += written

    def __getitem__(self, index: int) -> tuple[Bytes, ...]:
        with self._lock:
            start, shapes = self._items[index]
            self._file.seek(start)
            return tuple(np.ndarray(one, np.uint8, self._file.read(int(np.prod(one)))) for one in shapes)


@contextmanager
def scratch_file() -> Iterator[ScratchFile]:
    """It has no name, so it goes even if the process is killed."""
    with tempfile.TemporaryFile(buffering=0) as file:
        yield ScratchFile(file)
