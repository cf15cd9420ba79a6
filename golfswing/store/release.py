"""An open release: its manifest, cameras, labels and images, read straight from its files."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from golfswing.arrays import Ints
from golfswing.files.textfiles import read_json, write_text
from golfswing.labels import Labels, from_tables
from golfswing.store import layout
from golfswing.store.consistency import CLIP_COLUMNS, check_clips, check_manifest
from golfswing.store.format_1 import with_check_column
from golfswing.store.shards import read_image
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.base import validate
from golfswing_schemas.camera import Camera, Cameras
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import ClipEntry, Manifest, check_format_version
from golfswing_schemas.quality import Quality
from golfswing_schemas.skeleton import Skeleton
from golfswing_schemas.tables import Config, table_schema

Fault = Literal["missing", "changed", "unreadable", "linked from outside"]
_FAULTS: dict[Fault, str] = {
    "missing": "is missing",
    "changed": "is not the file that the manifest lists: it is damaged, or was replaced while in use",
    "unreadable": "cannot be read: it is damaged, or you lack permission",
    "linked from outside": "is reached by a link that leads out of the release",
}


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    data = read_json(path)
    if not isinstance(data, dict) or data.get("format") != "golfswing":
        raise GolfSwingError(f"{folder}: not a golfswing release; its {MANIFEST_FILE} is another program's.")
    check_format_version(data, path)
    manifest = validate(Manifest, data, path)
    check_manifest(manifest, path)
    if manifest.format_version > 1 and manifest.seal != _seal(data):
        raise GolfSwingError(
            f"{path} was edited or damaged after it was written. Restore it from a copy. "
            "To change what a release says, build a new version."
        )
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Seal a manifest and write it. Do this last: it is what makes the folder a release."""
    data = manifest.model_dump(mode="json")
    write_text(folder / MANIFEST_FILE, json.dumps(data | {"seal": _seal(data)}, indent=1) + "\n")


def _seal(data: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(data | {"seal": None}, separators=(",", ":")).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class Release:
    """No file is used before it is checked against the manifest's hash. Safe to pass to other processes."""

    folder: Path
    manifest: Manifest = field(repr=False)
    #: For a release on the Hub: brings one of its files into `folder`, if the Hub has it.
    fetch: Callable[[str], object] | None = field(default=None, repr=False)
    _checked: dict[str, tuple[int, ...]] = field(default_factory=dict, repr=False, init=False)
    _checked_splits: set[str] = field(default_factory=set, repr=False, init=False)

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(self.manifest.splits)

    @property
    def skeleton(self) -> Skeleton:
        """The keypoints' names and order, their links and flips, and the parts that have boxes."""
        return self.manifest.skeleton

    @cached_property
    def cameras(self) -> dict[str, dict[str, Camera]]:
        """By session, then camera."""
        path = self.file(layout.CAMERAS)
        return validate(Cameras, read_json(path), path).root

    @cached_property
    def quality(self) -> Quality:
        """What the build measured of its calibration, sync and gap filling."""
        path = self.file(layout.QUALITY)
        return validate(Quality, read_json(path), path)

    def arrays(self, split: str | None = None, columns: Sequence[str] | None = None) -> Labels:
        """The labels of a split, or of all splits in turn, as in the `poses` config. Reads no image."""
        known = table_schema("poses", self.skeleton).names
        for column in columns or ():
            if column not in known:
                raise GolfSwingError(f"There is no column '{column}'. {suggest(column, known)}")
        for name in self._named(split):
            if name not in self._checked_splits:
                keys = self.table("poses", name, CLIP_COLUMNS)
                check_clips(self.clips(name), from_tables([keys], len(keys)), self.folder / MANIFEST_FILE)
                self._checked_splits.add(name)
        return from_tables(self._parts("poses", split, columns), sum(clip.rows for clip in self.clips(split)))

    def table(
        self, config: Config, split: str | None = None, columns: Sequence[str] | None = None
    ) -> pa.Table:
        if tables := list(self._parts(config, split, columns)):
            return pa.concat_tables(tables)
        schema = table_schema(config, self.skeleton)
        return schema.empty_table().select(columns or schema.names)

    def row_groups(self, name: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """One of the release's Parquet files, a piece at a time."""
        with pq.ParquetFile(self.file(name), pre_buffer=False) as file:
            for group in range(file.num_row_groups):
                self.file(name)  # A slow reader may hold the file open for hours.
                if self.manifest.format_version == 1 and "check" in (columns or ["check"]):
                    rows = with_check_column(file.read_row_group(group, use_threads=False), self.manifest)
                    yield rows.select(columns or rows.column_names)
                else:
                    yield file.read_row_group(group, columns, use_threads=False)

    def clips(self, split: str | None = None) -> list[ClipEntry]:
        splits = self._named(split)
        return [clip for clip in self.manifest.clips if clip.split in splits]

    def images(self, clip: ClipEntry) -> Iterator[tuple[int, bytes]]:
        """The id and JPEG of each of a clip's images, in order."""
        for rows in self.row_groups(clip.shard, ["id", "image.bytes"]) if clip.shard else ():
            yield from ((row["id"], row["image"]["bytes"]) for row in rows.to_pylist())

    def image(self, frame_id: int) -> bytes:
        """The JPEG of one frame."""
        shard, row = self.image_place(frame_id)
        found, jpeg = read_image(self.file(shard), self.manifest.files[shard].sha256, row)
        if found != frame_id:
            raise GolfSwingError(
                f"{self.folder / MANIFEST_FILE} is damaged: it gives {shard} to the wrong clip. "
                "Restore it from a copy."
            )
        return jpeg

    def image_place(self, frame_id: int) -> tuple[str, int]:
        """The shard that holds a frame's image, and its row there."""
        ids, clips, rows = self._image_places
        index = ids.searchsorted(frame_id)
        if index == len(ids) or ids[index] != frame_id:
            raise GolfSwingError(f"{self.manifest.identity} has no image with the id {frame_id}.")
        return str(self.manifest.clips[clips[index]].shard), int(rows[index])

    def file(self, name: str) -> Path:
        """The path of one of the release's files, once it is known to be whole."""
        if name not in self.manifest.files:
            raise GolfSwingError(f"{self.manifest.identity} has no file {name}.")
        if fault := self.fault(name):
            raise GolfSwingError(f"{self.folder / name} {_FAULTS[fault]}. {self.remedy}")
        return self.folder / name

    def fault(self, name: str) -> Fault | None:
        """What is wrong with a file that the manifest lists. It is hashed again only if it was touched."""
        path, listed = self.folder / name, self.manifest.files[name]
        if self.fetch and not path.exists():
            self.fetch(name)
        try:
            if not path.is_file():
                return "missing"
            status = path.stat()
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if self._checked.get(name) != stamp:
                if not _within(path, self.folder):
                    return "linked from outside"
                if status.st_size != listed.bytes or file_sha256(path) != listed.sha256:
                    return "changed"
                self._checked[name] = stamp
        except OSError:
            return "unreadable"
        return None

    @property
    def remedy(self) -> str:
        """What to do about a damaged file."""
        if self.fetch:
            return (
                f"Remove the download with `hf cache rm {self.folder.name}`, and try again. If that does "
                "not help, the copy on the Hub is damaged."
            )
        return "Restore the release from a copy, or build it again."

    def _named(self, split: str | None) -> tuple[str, ...]:
        if split is not None and split not in self.splits:
            raise GolfSwingError(
                f"{self.manifest.identity} has no split '{split}'. {suggest(split, self.splits)}"
            )
        return self.splits if split is None else (split,)

    def _parts(self, config: Config, split: str | None, columns: Sequence[str] | None) -> Iterator[pa.Table]:
        files = layout.config_files(self.manifest, config)
        for name in self._named(split):
            for path in files.get(name, ()):
                yield from self.row_groups(path, columns)

    @cached_property
    def _image_places(self) -> tuple[Ints, Ints, Ints]:
        """The ids of the images in rising order, with each one's clip and its row in that clip's shard."""
        labels = self.arrays(columns=["id", "has_image"])
        ids, counts = labels["id"][labels["has_image"]], [clip.images for clip in self.manifest.clips]
        clips = np.repeat(np.arange(len(counts)), counts)
        order = ids.argsort()
        return ids[order], clips[order], order - clips.searchsorted(clips[order])


def _within(path: Path, folder: Path) -> bool:
    """In the Hub's cache, files are links into the `blobs` of their repository or of the whole cache."""
    folder = folder.resolve()
    blobs = [above / "blobs" for above in folder.parents[1:3]] if folder.parent.name == "snapshots" else []
    return any(map(path.resolve().is_relative_to, [folder, *blobs]))
