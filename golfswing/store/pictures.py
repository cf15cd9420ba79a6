"""A release's pictures: one out of a shard in any order, and shards that are drawn when first wanted."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import entry_points
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow.parquet as pq
from filelock import FileLock

from golfswing.store import layout
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import ClipEntry

if TYPE_CHECKING:
    from golfswing.store.release import Release


def draw_shards(release: "Release", clips: Sequence[ClipEntry]) -> None:
    """Have the package that made the release draw those of these clips' shards that are not there yet."""
    manifest = release.stored_manifest
    drawers = entry_points(group="golfswing.pictures", name=manifest.name)
    if not drawers:
        raise GolfSwingError(f"{manifest.identity} has no pictures stored, and nothing here can draw them.")
    with FileLock(release.folder / layout.DRAWING_LOCK):
        # Another process may have drawn them while this one waited.
        if clips := [clip for clip in clips if not (release.folder / str(clip.shard)).exists()]:
            for clip in clips:
                (release.folder / layout.note_path(str(clip.shard))).unlink(missing_ok=True)
            next(iter(drawers)).load()(release.with_protocol(None), clips)


def read_image(path: Path, sha256: str, row: int) -> tuple[int, bytes]:
    """The id and JPEG in a row of the shard, which is known to have that hash."""
    footer, starts = _footer(path, sha256)
    group = bisect_right(starts, row) - 1
    with pq.ParquetFile(path, metadata=footer, pre_buffer=False) as file:
        rows = file.read_row_group(group, ["id", "image.bytes"], use_threads=False)
    return rows["id"][row - starts[group]].as_py(), rows["image"][row - starts[group]]["bytes"].as_py()


# Parsing a footer takes longer than reading the image. Each may hold a few megabytes.
@lru_cache(maxsize=48)
def _footer(path: Path, sha256: str) -> tuple[pq.FileMetaData, list[int]]:
    """With the first row of each row group."""
    footer = pq.read_metadata(path)
    sizes = (footer.row_group(group).num_rows for group in range(footer.num_row_groups - 1))
    return footer, [0, *accumulate(sizes)]
