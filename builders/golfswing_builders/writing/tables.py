"""A release's Parquet, COCO and npz files. Each is made a few thousand rows at a time, to save memory."""

import os
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.lib.format import write_array_header_1_0

from golfswing.coco import write_coco_files
from golfswing.labels import Labels, batches, binary_array, clip_slices, concatenate, take, to_table
from golfswing.store import layout
from golfswing_builders.jobs.threads import tick
from golfswing_builders.writing.content import LabelledClip
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.skeleton import Skeleton
from golfswing_schemas.tables import CLIP_COLUMNS, CONFIGS, Config, table_schema

# Other readers need a whole row group for one image, so a group ends at either of these.
_IMAGES_PER_GROUP, _BYTES_PER_GROUP = 100, 2 * 2**20
_CLIPS_PER_GROUP = 8
_ROWS_PER_GROUP = 4096


def write_shard(clip: LabelledClip, path: Path, skeleton: Skeleton) -> None:
    """Write the rows of a clip that have an image, with their images."""
    rows = to_table(take(clip.labels, clip.labels["has_image"]), skeleton)
    schema = table_schema("frames", skeleton, clip.labels)
    names = [layout.image_name(frame_id, clip.suffix).encode() for frame_id in rows["id"].to_pylist()]
    paths = binary_array(names).view(pa.string())
    (labels,) = rows.combine_chunks().to_batches()
    # JPEG gains nothing from compression, and statistics would copy images into the footer.
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    # Each column of a group is two small writes, which the buffer joins.
    with (
        pa.output_stream(pa.OSFile(os.fspath(path), "wb"), None, 2**16) as sink,
        pq.ParquetWriter(sink, schema, **options) as file,
    ):
        images, size = [], 0
        for count, image in zip(range(1, len(rows) + 1), clip.images() if clip.images else (), strict=True):
            images.append(image)
            size += len(image)
            if len(images) == _IMAGES_PER_GROUP or size >= _BYTES_PER_GROUP or count == len(rows):
                group = slice(count - len(images), count)
                column = pa.StructArray.from_arrays([binary_array(images), paths[group]], ["bytes", "path"])
                file.write_batch(pa.RecordBatch.from_arrays([*labels[group].columns, column], schema=schema))
                tick(len(images))
                images, size = [], 0


def write_labels(
    folder: Path,
    split: str,
    clips: Sequence[LabelledClip],
    swings: Sequence[dict[str, Any]],
    manifest: Manifest,
) -> None:
    """Write all of a split but its images. A table with no rows is left out: `datasets` fails on one."""
    parts, skeleton = [clip.labels for clip in clips], manifest.skeleton
    schemas = {config: table_schema(config, skeleton, manifest.extras) for config in CONFIGS}
    tables: dict[Config, Iterable[pa.Table]] = {
        "poses": (to_table(batch, skeleton) for batch in batches(parts, _ROWS_PER_GROUP))
    }
    if videos := [clip.labels for clip in clips if not clip.stills]:
        starts = range(0, len(videos), _CLIPS_PER_GROUP)
        tables["sequences"] = (_sequences(videos[i : i + _CLIPS_PER_GROUP], skeleton) for i in starts)
    if swings:
        tables["swings"] = [pa.Table.from_pylist(swings, schemas["swings"])]
    if more := [clip.others for clip in clips if clip.others]:
        tables["others"] = (to_table(batch, skeleton, "others") for batch in batches(more, _ROWS_PER_GROUP))
    for config, pieces in tables.items():
        _write_table(folder / layout.table_path(config, split), schemas[config], pieces)
    if manifest.pictures_on_demand:  # It is built on first use, and must be small.
        return
    _write_npz(folder / layout.npz_path(split), parts, schemas["poses"].names)
    if skeleton.parts and any(clip.image_count for clip in clips):
        write_coco_files(folder / layout.COCO, split, parts, manifest, concatenate(more) if more else None)


def _sequences(parts: Sequence[Labels], skeleton: Skeleton) -> pa.Table:
    labels = concatenate(parts)
    poses, starts = to_table(labels, skeleton), [rows.start for rows in clip_slices(labels)]
    schema = table_schema("sequences", skeleton, labels)
    lists = [
        pa.ListArray.from_arrays([*starts, len(poses)], poses[name].combine_chunks())
        for name in schema.names[len(CLIP_COLUMNS) :]
    ]
    return pa.table([*poses.select(CLIP_COLUMNS).take(starts).columns, *lists], schema=schema)


def _write_table(path: Path, schema: pa.Schema, groups: Iterable[pa.Table]) -> None:
    path.parent.mkdir(exist_ok=True)
    names = [field.name for field in schema if pa.types.is_string(field.type)]
    with pq.ParquetWriter(path, schema, use_dictionary=names, compression="zstd") as file:
        for group in groups:
            file.write_table(group)


def _write_npz(path: Path, parts: Sequence[Labels], names: Sequence[str]) -> None:
    """As `np.savez` does, but a clip at a time."""
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            columns = [part[name] for part in parts]
            kind = np.result_type(*{column.dtype for column in columns})
            shape = (sum(map(len, columns)), *columns[0].shape[1:])
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                write_array_header_1_0(file, {"descr": kind.str, "fortran_order": False, "shape": shape})
                for column in columns:
                    file.write(column.astype(kind, copy=False).tobytes())
