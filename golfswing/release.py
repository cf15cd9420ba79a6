"""An open release: its manifest, cameras, labels and images, read straight from its files."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from golfswing import layout
from golfswing.labels import Labels, from_table
from golfswing.textfiles import read_json
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.base import validate
from golfswing_schemas.camera import Camera, Cameras
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import ClipEntry, Manifest, check_format_version
from golfswing_schemas.quality import Quality
from golfswing_schemas.tables import POSES, SCHEMAS, Config


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    data = read_json(path)
    if not isinstance(data, dict) or data.get("format") != "golfswing":
        raise GolfSwingError(f"{folder}: not a golfswing release; its {MANIFEST_FILE} is another program's.")
    check_format_version(data, path)
    return validate(Manifest, data, path)


@dataclass(frozen=True, eq=False)
class Release:
    """No file is used before it is checked against the manifest's hash. Safe to pass to other processes."""

    folder: Path
    manifest: Manifest = field(repr=False)
    #: For a release on the Hub: brings one of its files into `folder`.
    fetch: Callable[[str], object] | None = field(default=None, repr=False)
    _checked: dict[str, tuple[int, int, int]] = field(default_factory=dict, repr=False, init=False)

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(self.manifest.splits)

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
        for column in columns or ():
            if column not in POSES.names:
                raise GolfSwingError(f"There is no column '{column}'. {suggest(column, POSES.names)}")
        return from_table(self.table("poses", split, columns))

    def table(
        self, config: Config, split: str | None = None, columns: Sequence[str] | None = None
    ) -> pa.Table:
        files = layout.config_files(self.manifest, config)
        tables = []
        for name in self._named(split):
            for path in files.get(name, ()):
                with pq.ParquetFile(self.file(path)) as file:
                    tables.append(file.read(columns))
        if not tables:
            return SCHEMAS[config].empty_table().select(columns or SCHEMAS[config].names)
        return pa.concat_tables(tables)

    def clips(self, split: str | None = None) -> list[ClipEntry]:
        splits = self._named(split)
        return [clip for clip in self.manifest.clips if clip.split in splits]

    def images(self, clip: ClipEntry) -> Iterator[tuple[int, bytes]]:
        """The id and JPEG of each of a clip's images, in order."""
        if clip.shard:
            with pq.ParquetFile(self.file(clip.shard)) as file:
                for group in range(file.num_row_groups):
                    yield from _images_of(file, group).items()

    def image(self, frame_id: int) -> bytes:
        """The JPEG of one frame."""
        if frame_id not in self._image_places:
            raise GolfSwingError(f"{self.manifest.identity} has no image with the id {frame_id}.")
        shard, row = self._image_places[frame_id]
        with pq.ParquetFile(self.file(shard)) as file:
            return _images_of(file, row // file.metadata.row_group(0).num_rows)[frame_id]

    def file(self, name: str) -> Path:
        """The path of one of the release's files, once it is known to be whole."""
        if name not in self.manifest.files:
            raise GolfSwingError(f"{self.manifest.identity} has no file {name}.")
        path = self.folder / name
        if self.fetch and not path.exists():
            self.fetch(name)
        if not path.is_file():
            raise GolfSwingError(f"{path} is missing. Restore the release from a copy, or build it again.")
        status = path.stat()
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns)
        if self._checked.get(name) != stamp:
            if file_sha256(path) != self.manifest.files[name].sha256:
                raise GolfSwingError(
                    f"{path} is not the file that the manifest lists: it is damaged, or the release was "
                    "replaced while open. Run `golfswing verify`."
                )
            self._checked[name] = stamp
        return path

    def _named(self, split: str | None) -> tuple[str, ...]:
        if split is not None and split not in self.splits:
            raise GolfSwingError(
                f"{self.manifest.identity} has no split '{split}'. {suggest(split, self.splits)}"
            )
        return self.splits if split is None else (split,)

    @cached_property
    def _image_places(self) -> dict[int, tuple[str, int]]:
        labels = self.arrays(columns=["id", "has_image"])
        places = [
            (clip.shard, row) for clip in self.manifest.clips if clip.shard for row in range(clip.images)
        ]
        return dict(zip(labels["id"][labels["has_image"]].tolist(), places, strict=True))


def _images_of(file: pq.ParquetFile, group: int) -> dict[int, bytes]:
    rows = file.read_row_group(group, ["id", "image"], use_threads=False).to_pylist()
    return {row["id"]: row["image"]["bytes"] for row in rows}
