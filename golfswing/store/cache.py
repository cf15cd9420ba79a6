"""A cache on disk for what can be made again. Any entry may be absent, and none is served damaged."""

import os
import shutil
import warnings
import zlib
from contextlib import suppress
from pathlib import Path

from golfswing.home import data_home

# The cache must not take the room that a training's checkpoints need.
_RESERVE_BYTES = 10**9


def folder() -> Path:
    """Always of our own naming, so that clearing it can remove nothing of the user's."""
    chosen = os.environ.get("GOLFSWING_CACHE")
    return Path(chosen).expanduser().resolve() / "golfswing-cache" if chosen else data_home() / ".cache"


def read(path: Path, key: bytes) -> bytes | None:
    """What was written there under the same key, if it is whole."""
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    return entry[4:] if entry[:4] == _checksum(key, entry[4:]) else None


def write(path: Path, key: bytes, data: bytes) -> None:
    """Needs no lock and no renaming: a write that is cut short or overlaps another fails its checksum."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free < _RESERVE_BYTES:
            raise OSError(0, "less than 1 GB is free")
        path.write_bytes(_checksum(key, data) + data)
    except OSError as error:
        with suppress(OSError):
            path.unlink()
        warnings.warn(
            f"Crops cannot be cached in {folder()} ({error.strerror}), so they are cut anew in each epoch, "
            "which is slow. Set GOLFSWING_CACHE to another folder, or pass cache=False.",
            stacklevel=1,
        )


def size_bytes() -> int:
    size = 0
    for path in folder().glob("*/*"):
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size


def clear() -> None:
    """Safe while a training runs, which makes again what it needs."""
    shutil.rmtree(folder(), ignore_errors=True)


def _checksum(key: bytes, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(key)).to_bytes(4)
