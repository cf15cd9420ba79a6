"""A release's Parquet, COCO and npz files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from golfswing import layout
from golfswing.coco import CLASSES, to_coco
from golfswing.labels import clip_slices, concatenate, take, to_table
from golfswing.textfiles import write_text
from golfswing_builders.workers import Tick
from golfswing_builders.writing.content import Clip
from golfswing_schemas.manifest import About
from golfswing_schemas.tables import CLIP_COLUMNS, FRAMES, POSES, SEQUENCE_COLUMNS, SEQUENCES, SWINGS

# A reader that wants one image must read its whole row group.
_IMAGES_PER_GROUP = 8


def write_shard(path: Path, clip: Clip, tick: Tick) -> None:
    """The rows of a clip that have an image, with their images."""
    rows = to_table(take(clip.labels, clip.labels["has_image"]))
    path.parent.mkdir(parents=True, exist_ok=True)
    # JPEG gains nothing from compression, and statistics would copy images into the footer.
    with pq.ParquetWriter(
        path, FRAMES, compression="none", use_dictionary=False, write_statistics=False
    ) as file:
        images = []
        jpegs = clip.images() if clip.images else ()
        for count, (frame_id, jpeg) in enumerate(zip(rows["id"].to_pylist(), jpegs, strict=True), start=1):
            images.append({"bytes": jpeg, "path": layout.image_name(frame_id)})
            tick()
            if len(images) == _IMAGES_PER_GROUP or count == len(rows):
                group = rows.slice(count - len(images), len(images))
                column = pa.array(images, FRAMES.field("image").type)
                file.write_table(pa.table([*group.columns, column], schema=FRAMES))
                images = []


def write_labels(
    folder: Path,
    split: str,
    clips: Sequence[Clip],
    swings: Sequence[dict[str, Any]],
    about: About,
    fingerprint: str,
) -> None:
    """All of a split but its images. A table with no rows is not written: `datasets` fails on one."""
    labels = concatenate([clip.labels for clip in clips])
    poses = to_table(labels)
    _write_table(folder / layout.table_path("poses", split), poses, 4096)

    starts = [rows.start for rows in clip_slices(labels)]
    sequences = [
        *poses.select(CLIP_COLUMNS).take(starts).columns,
        *[
            pa.ListArray.from_arrays([*starts, len(poses)], poses[n].combine_chunks())
            for n in SEQUENCE_COLUMNS
        ],
    ]
    _write_table(folder / layout.table_path("sequences", split), pa.table(sequences, schema=SEQUENCES), 8)
    if swings:
        _write_table(folder / layout.table_path("swings", split), pa.Table.from_pylist(swings, SWINGS), 4096)

    npz = folder / layout.npz_path(split)
    npz.parent.mkdir(exist_ok=True)
    np.savez(npz, allow_pickle=False, **{name: labels[name] for name in POSES.names})

    if labels["has_image"].any():
        for kind in CLASSES:
            text = json.dumps(
                to_coco(labels, kind, about, fingerprint), separators=(",", ":"), allow_nan=False
            )
            write_text(folder / layout.coco_path(kind, split), text)


def _write_table(path: Path, table: pa.Table, rows_per_group: int) -> None:
    path.parent.mkdir(exist_ok=True)
    names = [field.name for field in table.schema if pa.types.is_string(field.type)]
    pq.write_table(table, path, row_group_size=rows_per_group, use_dictionary=names)
