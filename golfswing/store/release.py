"""An open release: its manifest, cameras, labels and images, read straight from its files."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from golfswing.arrays import Ints
from golfswing.boxes import object_columns, objects_of
from golfswing.coco import coco_dataset, default_kind
from golfswing.files.textfiles import read_json, write_text
from golfswing.labels import Labels, empty_point_columns, flat_columns, from_table, from_tables
from golfswing.store import layout
from golfswing.store.consistency import CLIP_COLUMNS, check_clips, check_manifest
from golfswing.store.files import ReleaseFiles
from golfswing.store.format_1 import with_check_column
from golfswing.store.protocols import apply_protocol, fold_names, rows_of_clips
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.base import validate
from golfswing_schemas.camera import Camera, Cameras
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import NO_CAMERA, ClipEntry, Manifest, check_format_version
from golfswing_schemas.quality import Quality
from golfswing_schemas.skeleton import Skeleton
from golfswing_schemas.tables import CONFIGS, EVENTS, POINT_COLUMNS, Config, table_schema

if TYPE_CHECKING:
    import pandas
    from pycocotools.coco import COCO

#: What a release may have or lack.
Kind = Literal["pictures", "keypoints_2d", "keypoints_3d", "keypoints_world", "boxes", "events", "times"]
KIND_WORDS: dict[Kind, str] = {
    "pictures": "pictures",
    "keypoints_2d": "2D keypoints",
    "keypoints_3d": "3D keypoints in a camera's frame",
    "keypoints_world": "3D keypoints in the world",
    "boxes": "boxes",
    "events": "swing events",
    "times": "frame times",
}


def read_manifest(folder: Path) -> Manifest:
    """The manifest in a release's folder. One that is newer, edited or inconsistent is refused."""
    path = folder / MANIFEST_FILE
    data = read_json(path)
    if not isinstance(data, dict) or data.get("format") != "golfswing":
        raise GolfSwingError(f"{folder}: not a golfswing release; its {MANIFEST_FILE} is another program's.")
    check_format_version(data, path)
    manifest = validate(Manifest, data, path)
    check_manifest(manifest, path)
    if (manifest.format_version > 1 or manifest.seal) and manifest.seal != _seal(data):
        raise GolfSwingError(
            f"{path} was edited or damaged after it was written. Restore it from a copy. "
            "To change what a release says, build a new version."
        )
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write a manifest with its checksum, `seal`. Do this last: it is what makes the folder a release."""
    data = manifest.model_dump(mode="json")
    write_text(folder / MANIFEST_FILE, json.dumps(data | {"seal": _seal(data)}, indent=1) + "\n")


def _seal(data: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(data | {"seal": None}, separators=(",", ":")).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class Release(ReleaseFiles):
    """A dataset at one version, from `open_release`. Safe to pass to other processes.

    No file is used before it is checked against the manifest's hash. Where a method takes a `split`, None
    means all splits in turn.
    """

    _checked_splits: set[str] = field(default_factory=set, repr=False, init=False)

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(self.manifest.splits)

    def with_protocol(self, protocol: str | None) -> "Release":
        """The same files under the splits of a protocol, such as "cross-view=side"; None for its own."""
        stored = self.stored_manifest
        manifest = apply_protocol(stored, protocol) if protocol else stored
        return Release(self.folder, manifest, self.fetch, stored)

    def folds(self, kind: str) -> list["Release"]:
        """The release under each protocol of a kind: with "leave-one-out", one for each golfer."""
        return [self.with_protocol(name) for name in fold_names(self.stored_manifest, kind)]

    @property
    def skeleton(self) -> Skeleton:
        """The keypoints' names and order, their links and flips, and the parts that have boxes."""
        return self.manifest.skeleton

    def schema(self, config: Config) -> pa.Schema:
        """The columns of one of its tables."""
        return table_schema(config, self.skeleton, self.manifest.extras)

    def has(self, kind: Kind, split: str | None = None) -> bool:
        """Whether any row of a split has pictures, or labels of this kind."""
        if kind == "pictures":
            return any(clip.images for clip in self.clips(split))
        if kind == "events":
            swings = self.table("swings", split)
            names = [name for name in swings.column_names if name.rpartition("_")[0] in EVENTS]
            return any(swings[name].null_count < len(swings) for name in names)
        named = {"boxes": [f"area_{part}" for part in self.skeleton.parts], "times": ["time_s"]}
        columns = [name for name in named.get(kind, [kind]) if name in self.schema("poses").names]
        parts = self._parts("poses", split, columns) if columns else ()
        return any(np.isfinite(column).any() for part in parts for column in from_table(part).values())

    def require(self, kind: Kind, purpose: str, split: str | None = None, remedy: str = "") -> None:
        """Refuse unless it `has` this kind. `purpose` is what needs it, such as "Training a lifter"."""
        if not self.has(kind, split):
            where = f"the split '{split}' of " if split else ""
            held = ", ".join(words for other, words in KIND_WORDS.items() if self.has(other, split))
            raise GolfSwingError(
                f"{purpose} needs {KIND_WORDS[kind]}, and {where}{self.manifest.identity} has none. "
                f"It has {held or 'no labels'}. {remedy}".strip()
            )

    @cached_property
    def cameras(self) -> dict[str, dict[str, Camera]]:
        """By session, then camera."""
        path = self.file(layout.CAMERAS)
        return validate(Cameras, read_json(path), path).root

    def camera(self, session: str, name: str) -> Camera:
        """The calibration that a row's `session` and `camera` name. Refuses a clip that is motion alone."""
        known = self.cameras.get(session, {})
        if name not in known:
            if name != NO_CAMERA and any((c.session, c.camera) == (session, name) for c in self.clips()):
                raise GolfSwingError(f"{self.manifest.identity} has no calibration of the camera '{name}'.")
            hint = "It was built from motion alone." if name == NO_CAMERA else suggest(name, known)
            raise GolfSwingError(f"{self.manifest.identity} has no camera '{name}' in {session}. {hint}")
        return known[name]

    @cached_property
    def quality(self) -> Quality:
        """What the build measured of its calibration, sync and gap filling."""
        path = self.file(layout.QUALITY)
        return validate(Quality, read_json(path), path)

    def arrays(self, split: str | None = None, columns: Sequence[str] | None = None) -> Labels:
        """The labels of a split: the columns of the `poses` config, all or those named. Reads no image."""
        known = [*self.schema("poses").names, *POINT_COLUMNS]
        for column in columns or ():
            if column not in known:
                raise GolfSwingError(f"There is no column '{column}'. {suggest(column, known)}")
        for name in self._split_names(split):
            if name not in self._checked_splits:
                keys = self.table("poses", name, CLIP_COLUMNS)
                check_clips(self.clips(name), from_tables([keys], len(keys)), self.folder / MANIFEST_FILE)
                self._checked_splits.add(name)
        rows = sum(clip.rows for clip in self.clips(split))
        if self.skeleton.keypoints:
            return from_tables(self._parts("poses", split, columns), rows)
        stored = columns and [name for name in columns if name not in POINT_COLUMNS]
        labels = from_tables(self._parts("poses", split, stored), rows) | empty_point_columns(rows)
        return {name: labels[name] for name in columns or labels}

    def others(self, split: str | None = None) -> Labels | None:
        """The further people and objects in a split's pictures, as `arrays` gives the first, with `crowd`.

        Each row has the `id` of its frame. None if no picture has more than one.
        """
        table = self.table("others", split)
        return empty_point_columns(len(table)) | from_table(table) if len(table) else None

    def objects(self, split: str | None = None, columns: Sequence[str] = ()) -> Labels:
        """A row for every person or object, in the order of the frames: a frame's `id` may repeat.

        It has `id`, `width`, `height`, `source_id`, `keypoints_2d`, the boxes and areas, and the `columns`
        named. Where `ignored_PART` is true, `box_PART` is a region in which nothing is known of that part.
        """
        labels = self.arrays(split, list(dict.fromkeys([*object_columns(self.skeleton), *columns])))
        return objects_of(labels, self.others(split), self.skeleton, self.manifest.labelled_by)

    def dataframe(self, split: str | None = None) -> "pandas.DataFrame":
        """The labels of a split, with a row for each frame and a column for each number."""
        import pandas

        return pandas.DataFrame(flat_columns(self.arrays(split), self.skeleton))

    def coco(self, split: str | None = None, part: str | None = None) -> "COCO":
        """A split's frames that have an image, for pycocotools.

        `part` is one of the skeleton's, by default the whole, or "detection" for the boxes of all classes.
        """
        from pycocotools.coco import COCO

        coco = COCO()
        kind = part or default_kind(self.skeleton)
        coco.dataset = coco_dataset(self.arrays(split), kind, self.manifest, self.others(split))
        with redirect_stdout(None):
            coco.createIndex()
        return coco

    def table(
        self, config: Config, split: str | None = None, columns: Sequence[str] | None = None
    ) -> pa.Table:
        """A split's `frames`, `poses`, `sequences`, `swings` or `others`, with all columns or those named."""
        if tables := list(self._parts(config, split, columns)):
            return pa.concat_tables(tables)
        schema = self.schema(config)
        return pa.Table.from_batches([], schema).select(columns or schema.names)

    def table_files(self, config: Config, split: str) -> list[str]:
        """The Parquet files that hold a split's rows of a config. Under a protocol they hold others too."""
        if config not in CONFIGS:
            raise GolfSwingError(f"There is no config '{config}'. {suggest(config, CONFIGS)}")
        if config == "frames":
            return [clip.shard for clip in self.clips(split) if clip.shard]
        subjects = {clip.subject for clip in self.clips(split)}
        stored = self.stored_manifest.splits
        paths = [layout.table_path(config, name) for name in stored if subjects & set(stored[name])]
        return [path for path in paths if path in self.manifest.files]

    def row_groups(
        self, name: str, columns: Sequence[str] | None = None, split: str | None = None
    ) -> Iterator[pa.Table]:
        """One of the release's Parquet files, a piece at a time: all of it, or the rows of a split."""
        filtered = bool(split and self.manifest.protocol)
        lacks_check = self.manifest.format_version == 1 and "check" in (columns or ["check"])
        with pq.ParquetFile(self.file(name), pre_buffer=False) as file:
            read = columns
            if columns and (filtered or lacks_check):
                needed = {*columns, "subject", "trial", "camera", "id", "source_id"}
                read = [column for column in file.schema_arrow.names if column in needed]
            for group in range(file.num_row_groups):
                self.file(name)  # A slow reader may hold the file open for hours.
                rows = file.read_row_group(group, read, use_threads=False)
                if lacks_check:
                    rows = with_check_column(rows, self.manifest)
                if filtered:
                    rows = rows_of_clips(rows, self.clips(split))
                yield rows if read is columns else rows.select(columns)

    def clips(self, split: str | None = None) -> list[ClipEntry]:
        """A split's clips, in the order of their rows. A clip is one trial seen by one camera."""
        splits = self._split_names(split)
        return [clip for clip in self.manifest.clips if clip.split in splits]

    def counts(self, split: str | None = None) -> tuple[int, int, int]:
        """How many clips, frames and images a split has."""
        clips = self.clips(split)
        return len(clips), sum(clip.rows for clip in clips), sum(clip.images for clip in clips)

    def images(self, clip: ClipEntry) -> Iterator[tuple[int, bytes]]:
        """The id and file (JPEG, unless it was imported) of each of a clip's images, in order."""
        for rows in self.row_groups(clip.shard, ["id", "image.bytes"]) if clip.shard else ():
            yield from ((row["id"], row["image"]["bytes"]) for row in rows.to_pylist())

    def image(self, frame_id: int) -> bytes:
        """The file of one frame's image."""
        shard, row = self.image_place(frame_id)
        found, jpeg = self._read_image(shard, row)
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

    def _split_names(self, split: str | None) -> tuple[str, ...]:
        if split is not None and split not in self.splits:
            raise GolfSwingError(
                f"{self.manifest.identity} has no split '{split}'. {suggest(split, self.splits)}"
            )
        return self.splits if split is None else (split,)

    def _parts(self, config: Config, split: str | None, columns: Sequence[str] | None) -> Iterator[pa.Table]:
        for name in self._split_names(split):
            paths = self.table_files(config, name)
            self._draw(paths)
            for path in paths:
                yield from self.row_groups(path, columns, name)

    @cached_property
    def _image_places(self) -> tuple[Ints, Ints, Ints]:
        """The ids of the images in rising order, with each one's clip and its row in that clip's shard."""
        labels = self.arrays(columns=["id", "has_image"])
        ids, counts = labels["id"][labels["has_image"]], [clip.images for clip in self.manifest.clips]
        clips = np.repeat(np.arange(len(counts)), counts)
        order = ids.argsort()
        return ids[order], clips[order], order - clips.searchsorted(clips[order])
