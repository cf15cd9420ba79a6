"""Finished shards, each under its hash in the work folder until it is moved into the release."""

import os
import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from golfswing.store.release import Release, file_sha256
from golfswing_builders.jobs.folder import WorkFolder
from golfswing_schemas.manifest import StoredFile


def stored_file(path: Path) -> StoredFile:
    return StoredFile(sha256=file_sha256(path), bytes=path.stat().st_size)


def add_shard(folder: Path, write: Callable[[Path], None]) -> StoredFile:
    """Safe even if two workers make the same shard, as they may when a scheduler thinks one of them dead."""
    path = _scratch(folder)
    try:
        write(path)
        stored = stored_file(path)
        path.replace(folder / stored.sha256)
        return stored
    finally:
        path.unlink(missing_ok=True)


class Shards:
    def __init__(self, work: WorkFolder, earlier: Sequence[Release]) -> None:
        self.folder = work.shards
        self.folder.mkdir(exist_ok=True)
        # The last try may have died while it put the release together.
        for path in work.staged.glob("frames/*/*.parquet"):
            path.replace(self.folder / file_sha256(path))
        if work.staged.exists():
            shutil.rmtree(work.staged)
        self._elsewhere: dict[str, list[Path]] = {}
        for release in earlier:
            for name, file in release.manifest.files.items():
                self._elsewhere.setdefault(file.sha256, []).append(release.folder / name)

    def find(self, shard: StoredFile) -> bool:
        """Get a whole shard with this hash into the folder, if there is one anywhere."""
        own = self.folder / shard.sha256
        return (
            self.share(shard)
            or (own.is_file() and file_sha256(own) == shard.sha256)
            or self._bring(shard, shutil.copyfile)
        )

    def share(self, shard: StoredFile) -> bool:
        """Make the shard a hard link to an earlier release's, if one has it."""
        return self._bring(shard, os.link)

    def keep_only(self, shards: Collection[StoredFile]) -> None:
        """Free the room that is taken by half-written shards, and by those of inputs that have changed."""
        for name in {path.name for path in self.folder.glob("*")} - {shard.sha256 for shard in shards}:
            if not name.startswith("."):
                (self.folder / name).unlink(missing_ok=True)

    def move(self, shard: StoredFile, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.folder / shard.sha256).rename(path)

    def _bring(self, shard: StoredFile, how: Callable[[Path, Path], object]) -> bool:
        for source in self._elsewhere.get(shard.sha256, ()):
            path = _scratch(self.folder)
            # The source may be gone, or on another disk, or the file system may have no links.
            with suppress(OSError):
                try:
                    how(source.resolve(), path)
                    if file_sha256(path) == shard.sha256:
                        path.replace(self.folder / shard.sha256)
                        return True
                finally:
                    path.unlink(missing_ok=True)
        return False


def _scratch(folder: Path) -> Path:
    return folder / f"{uuid4().hex}.partial"
