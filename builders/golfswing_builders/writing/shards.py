"""A release's shards of pictures: written, or taken from an earlier version or the last try."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from rich.filesize import decimal

from golfswing.cli.console import tell
from golfswing.store.files import file_sha256
from golfswing.store.release import Release
from golfswing_builders.jobs.job import Job
from golfswing_builders.jobs.runner import JobRunner
from golfswing_builders.jobs.threads import each
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.tables import write_shard
from golfswing_builders.writing.work_folder import WorkFolder
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.manifest import StoredFile
from golfswing_schemas.skeleton import Skeleton

# A row is stored three times in Parquet, once in npz, and in four COCO files.
_LABEL_BYTES_PER_ROW = 9000


def stored_file(path: Path) -> StoredFile:
    return StoredFile(sha256=file_sha256(path), bytes=path.stat().st_size)


def add_shard(folder: Path, clip: LabelledClip, skeleton: Skeleton) -> StoredFile:
    """Write a clip's shard into `folder`, named by its hash. Safe even if two workers do so at once."""
    path = folder / f"{uuid4().hex}.partial"
    try:
        write_shard(clip, path, skeleton)
        stored = stored_file(path)
        path.replace(folder / stored.sha256)
        return stored
    finally:
        path.unlink(missing_ok=True)


class ShardPool:
    """The finished shards, each under its hash in the work folder until it is moved into the release."""

    def __init__(self, work: WorkFolder, earlier: Sequence[Release]) -> None:
        self.folder = work.shards
        #: Those that this build has written, and need not hash again.
        self.new: set[StoredFile] = set()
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

    def gather(self, content: Content, jobs: JobRunner) -> dict[LabelledClip, StoredFile]:
        """Get the shard of each clip that has pictures into the folder."""
        clips = [clip for clip in content.clips if clip.image_count]
        known = {c: shard for c in clips if (shard := jobs.cache.get(c.cache_key, StoredFile) or c.shard)}
        found = each("Collecting pictures", self._find, list(known.values()), jobs.workers)
        shards = {clip: known[clip] for clip, there in zip(known, found, strict=True) if there}
        if old := sum(shard not in self.new for shard in shards.values()):
            tell(f"Writing pictures: {old} of {len(clips)} clips done before.")
        # Free the room that is taken by half-written shards, and by those of inputs that have changed.
        for name in {path.name for path in self.folder.glob("[!.]*")} - {s.sha256 for s in shards.values()}:
            (self.folder / name).unlink(missing_ok=True)

        missing = [clip for clip in clips if clip not in shards]
        self._require_room(_estimate_bytes(content, missing))
        for clip in missing:
            jobs.cache.forget(clip.cache_key)
        write = partial(add_shard, self.folder, skeleton=content.skeleton)
        writing = [
            Job(partial(write, clip), clip.cache_key, clip.files, clip.image_count) for clip in missing
        ]
        problems = Problems()
        for clip, outcome in zip(missing, jobs.run("Writing pictures", writing, StoredFile), strict=True):
            if isinstance(outcome, GolfSwingError):
                problems.add(str(outcome))
            else:
                shards[clip] = outcome
                self._reuse(outcome, os.link)  # New code, or an import, may well have given the old bytes.
        problems.raise_if_any(f"{content.about.name}@{content.about.version}")
        return shards

    def _require_room(self, size: int) -> None:
        """Refuse if `size` more bytes cannot fit."""
        if size > (free := shutil.disk_usage(self.folder).free):
            raise GolfSwingError(
                f"The release needs about {decimal(size)} more, and its disk has {decimal(free)} free. Make "
                "room, or set image_every or a lower jpeg_quality in the recipe."
            )

    def move(self, shard: StoredFile, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.folder / shard.sha256).rename(path)

    def _find(self, shard: StoredFile) -> bool:
        """Get a whole shard with this hash into the folder, as a hard link to an earlier one if possible."""
        own = self.folder / shard.sha256
        return (
            self._reuse(shard, os.link)
            or (own.is_file() and (shard in self.new or file_sha256(own) == shard.sha256))
            or self._reuse(shard, shutil.copyfile)
        )

    def _reuse(self, shard: StoredFile, how: Callable[[Path, Path], object]) -> bool:
        for source in self._elsewhere.get(shard.sha256, ()):
            path = self.folder / f"{uuid4().hex}.partial"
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


def _estimate_bytes(content: Content, missing: Sequence[LabelledClip]) -> int:
    """Of all labels, and of the missing shards as judged by one picture of each camera."""
    size = sum(len(clip.labels["id"]) for clip in content.clips) * _LABEL_BYTES_PER_ROW
    image_bytes: dict[tuple[str, str], int] = {}
    for clip in missing:
        view = clip.name("session"), clip.name("camera")
        if clip.images and view not in image_bytes:
            image_bytes[view] = len(next(clip.images()))
        size += clip.image_count * image_bytes.get(view, 0)
    return size
