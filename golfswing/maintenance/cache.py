"""Copies that can be made again: crops, and the tables that `datasets` maps into memory.

Each release's copies lie in a folder NAME@VERSION that holds our tag. Nothing without it is deleted,
but for what stock `datasets` has copied of a release that is removed or replaced.
"""

import os
import shutil
import warnings
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

from golfswing.files.textfiles import read_json
from golfswing.home import data_home
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.manifest import Manifest

# The cache must not take the room that a training's checkpoints need.
_RESERVE_BYTES = 10**9
# Backup programs skip a folder with this file. See https://bford.info/cachedir/.
_TAG, _TAG_TEXT = "CACHEDIR.TAG", b"Signature: 8a477f597d28d172789f06886806bc55\n# Made by golfswing.\n"


def crops_root() -> Path:
    """Under `$GOLFSWING_CACHE`, or else in the data home. Other programs may use the same folder."""
    chosen = os.environ.get("GOLFSWING_CACHE")
    return Path(chosen).expanduser().resolve() / "golfswing-cache" if chosen else data_home() / ".cache"


def tables_root() -> Path:
    """In the cache of `datasets`, which users put on a large disk."""
    from datasets import config

    return Path(config.HF_DATASETS_CACHE).expanduser() / "golfswing"


def make_folder(folder: Path) -> None:
    """Make `folder`, which lies directly within a release's folder NAME@VERSION, and tag that one."""
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        (folder.parent / _TAG).write_bytes(_TAG_TEXT)
        folder.mkdir(exist_ok=True)


def copies(key: str | None = None) -> list[Path]:
    """The folders of copies of the release NAME@VERSION, or of all releases."""
    found = []
    for folder in (*crops_root().glob("*/"), *tables_root().glob("*/")):
        with suppress(OSError):
            if not folder.is_symlink() and key in (None, folder.name) and _is_tagged(folder):
                found.append(folder)
    return found


def stock_copies(manifest: Manifest) -> list[Path]:
    """The folders into which stock `datasets.load_dataset` has copied this release's pictures.

    It does not note where they came from, but it does note the bytes of all shards and each split's rows.
    """
    shards = [manifest.files[clip.shard] for clip in manifest.clips if clip.shard in manifest.files]
    size, rows = sum(shard.bytes for shard in shards), Counter[str]()
    for clip in manifest.clips:
        if clip.images:
            rows[clip.split] += clip.images
    found = []
    for path in tables_root().parent.glob("*/frames/*/*/dataset_info.json"):
        with suppress(GolfSwingError, OSError, LookupError, TypeError, AttributeError):  # Any program's file.
            info = read_json(path)
            examples = {split: facts["num_examples"] for split, facts in info["splits"].items()}
            if (info["download_size"], examples) == (size, rows) and "has_image" in info["features"]:
                found.append(path.parent)
    return found


def _is_tagged(folder: Path) -> bool:
    return (folder / _TAG).is_file() and (folder / _TAG).read_bytes() == _TAG_TEXT


def size_bytes(folder: Path) -> int:
    """The size of all files below a folder."""
    size = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            size += path.lstat().st_size if path.is_file() else 0
    return size


def clear(key: str | None = None) -> list[Path]:
    """Delete `copies(key)`. Returns those that could not be deleted, which keep their tag."""
    for folder in copies(key):
        for path in folder.iterdir():
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            for path in sorted(folder.iterdir(), key=lambda path: path.name == _TAG):
                path.unlink()
            folder.rmdir()
    return copies(key)


def forget(key: str, manifest: Manifest | None = None) -> None:
    """Delete every copy of a release that is about to be removed or replaced, or say which one stays."""
    left = clear(key)
    for folder in stock_copies(manifest) if manifest else ():
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            left.append(folder)
    if left:
        raise GolfSwingError(f"{some(left)} cannot be deleted. Close what uses it, or check your permission.")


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
        make_folder(path.parent)
        if shutil.disk_usage(path.parent).free < _RESERVE_BYTES:
            raise OSError(0, "less than 1 GB is free")
        path.write_bytes(_checksum(key, data) + data)
    except OSError as error:
        with suppress(OSError):
            path.unlink()
        warnings.warn(
            f"Crops cannot be cached in {crops_root()} ({error.strerror}), so they are cut anew in each "
            "epoch, which is slow. Set GOLFSWING_CACHE to another folder, or pass cache=False.",
            stacklevel=1,
        )


def _checksum(key: bytes, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(key)).to_bytes(4)
