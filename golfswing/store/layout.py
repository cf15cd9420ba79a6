"""Where each file lies within a release."""

import zlib
from pathlib import Path

from golfswing.labels import Labels
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.manifest import ClipEntry, Manifest
from golfswing_schemas.tables import Config

CARD = "README.md"
CAMERAS = "cameras.json"
QUALITY = "quality.json"
COCO = "coco"
UNITS = "units.json"
REPORT = "report.html"
#: In a COCO or YOLO export: what those have no place for, such as the terms and the clips.
MANIFEST_COPY = "golfswing-manifest.json"
# Workers draw different shards at once. One lock for each would be more files than a process may open.
_DRAWING_LOCKS = (".drawing.lock", *(f".drawing.{number}.lock" for number in range(1, 32)))


def table_path(config: Config, split: str) -> str:
    return f"{config}/{split}.parquet"


def shard_path(split: str, number: int) -> str:
    return f"frames/{split}/{number:05d}.parquet"


def coco_path(kind: str, split: str) -> str:
    return f"{COCO}/{kind}_{split}.json"


def npz_path(split: str) -> str:
    return f"npz/{split}.npz"


def image_name(frame_id: int, suffix: str = ".jpg") -> str:
    """A frame's `file_name` in COCO, and its name once exported."""
    return f"{frame_id}{suffix}"


def image_names(labels: Labels, manifest: Manifest) -> dict[int, str]:
    """The `image_name` of each row, by id. Reads `id`, `subject`, `trial` and `camera`."""
    suffixes = {clip.key: clip.suffix for clip in manifest.clips}
    rows = zip(*(labels[key].tolist() for key in ("id", "subject", "trial", "camera")), strict=True)
    return {row[0]: image_name(row[0], suffixes[row[1:]]) for row in rows}


def hash_path(shard: str) -> str:
    """Where the hash of a shard that was drawn on demand is noted."""
    return f"{shard}.sha256"


def drawing_lock(shard: str) -> str:
    """The file that is locked while a shard is drawn."""
    return _DRAWING_LOCKS[zlib.crc32(shard.encode()) % len(_DRAWING_LOCKS)]


def shards_on_demand(manifest: Manifest) -> dict[str, ClipEntry]:
    """The shards that the manifest does not list, as each is drawn when first wanted, with their clips."""
    return {clip.shard: clip for clip in manifest.clips if clip.shard and clip.shard not in manifest.files}


def own_files(manifest: Manifest) -> list[str]:
    """Every file that is or may become part of a release, with the manifest last."""
    drawn = shards_on_demand(manifest)
    lock = _DRAWING_LOCKS if drawn else ()
    return [*manifest.files, *drawn, *map(hash_path, drawn), *lock, MANIFEST_FILE]


def unlisted_files(folder: Path, manifest: Manifest) -> list[str]:
    """The files and links in a release's folder that are no part of it."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted({path.relative_to(folder).as_posix() for path in paths} - set(own_files(manifest)))


def work_folder(folder: Path) -> Path:
    """Where a release is put together: beside its own folder."""
    return folder.with_name(f"{folder.name}.golfswing-work")


def config_files(manifest: Manifest, config: Config) -> dict[str, list[str]]:
    """The Parquet files of each split that has rows in a config, as the release is stored."""
    if config == "frames":
        found = {
            split: [clip.shard for clip in manifest.clips if clip.split == split and clip.shard]
            for split in manifest.splits
        }
        return {split: shards for split, shards in found.items() if shards}
    paths = {split: table_path(config, split) for split in manifest.splits}
    return {split: [path] for split, path in paths.items() if path in manifest.files}
