"""A release's Parquet, COCO and npz files. Each is written in pieces, so none is ever whole in memory."""

import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.lib.format import write_array_header_1_0

from golfswing.coco import CLASSES, to_coco
from golfswing.labels import Labels, clip_slices, concatenate, take, to_table
from golfswing.store import layout
from golfswing_builders.jobs.threads import tick
from golfswing_builders.writing.content import Clip
from golfswing_schemas.manifest import About
from golfswing_schemas.tables import CLIP_COLUMNS, FRAMES, POSES, SEQUENCE_COLUMNS, SEQUENCES, SWINGS

# A reader that wants one image must read its whole row group.
_IMAGES_PER_GROUP = 8
_CLIPS_PER_GROUP = 8
_ROWS_PER_GROUP = 4096

_json = partial(json.dumps, separators=(",", ":"), allow_nan=False)


def write_shard(clip: Clip, path: Path) -> None:
    """The rows of a clip that have an image, with their images."""
    rows = to_table(take(clip.labels, clip.labels["has_image"]))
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
    parts = [clip.labels for clip in clips]
    _write_table(folder / layout.table_path("poses", split), POSES, map(to_table, _batches(parts)))
    groups = (parts[start : start + _CLIPS_PER_GROUP] for start in range(0, len(parts), _CLIPS_PER_GROUP))
    _write_table(folder / layout.table_path("sequences", split), SEQUENCES, map(_sequences, groups))
    if swings:
        _write_table(
            folder / layout.table_path("swings", split), SWINGS, [pa.Table.from_pylist(swings, SWINGS)]
        )
    _write_npz(folder / layout.npz_path(split), parts)
    if any(clip.image_count for clip in clips):
        for kind in CLASSES:
            pieces = (to_coco(batch, kind, about, fingerprint) for batch in _batches(parts))
            _write_coco(folder / layout.coco_path(kind, split), pieces)


def _batches(parts: Sequence[Labels]) -> Iterator[Labels]:
    """The same rows, `_ROWS_PER_GROUP` at a time."""
    held: list[Labels] = []
    room = _ROWS_PER_GROUP
    for rest in parts:
        while (count := len(rest["id"])) >= room:
            yield concatenate([*held, take(rest, slice(room))])
            held, rest, room = [], take(rest, slice(room, None)), _ROWS_PER_GROUP
        held.append(rest)
        room -= count
    if room < _ROWS_PER_GROUP:
        yield concatenate(held)


def _sequences(parts: Sequence[Labels]) -> pa.Table:
    labels = concatenate(parts)
    poses, starts = to_table(labels), [rows.start for rows in clip_slices(labels)]
    lists = [
        pa.ListArray.from_arrays([*starts, len(poses)], poses[n].combine_chunks()) for n in SEQUENCE_COLUMNS
    ]
    return pa.table([*poses.select(CLIP_COLUMNS).take(starts).columns, *lists], schema=SEQUENCES)


def _write_table(path: Path, schema: pa.Schema, groups: Iterable[pa.Table]) -> None:
    path.parent.mkdir(exist_ok=True)
    names = [field.name for field in schema if pa.types.is_string(field.type)]
    with pq.ParquetWriter(path, schema, use_dictionary=names) as file:
        for group in groups:
            file.write_table(group)


def _write_npz(path: Path, parts: Sequence[Labels]) -> None:
    """As `np.savez` does, but a clip at a time."""
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name in POSES.names:
            columns = [part[name] for part in parts]
            kind = np.result_type(*{column.dtype for column in columns})
            shape = (sum(map(len, columns)), *columns[0].shape[1:])
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                write_array_header_1_0(file, {"descr": kind.str, "fortran_order": False, "shape": shape})
                for column in columns:
                    file.write(column.astype(kind, copy=False).tobytes())


def _write_coco(path: Path, pieces: Iterable[dict[str, Any]]) -> None:
    """Join COCO files that differ in their images and annotations alone."""
    path.parent.mkdir(exist_ok=True)
    images, count = [], 0
    with path.open("w", encoding="ascii") as file:
        for piece in pieces:
            own_images, annotations = piece.pop("images"), piece.pop("annotations")
            if not file.tell():
                file.write(_json(piece).removesuffix("}") + ',"annotations":[')
            if annotations:
                renumbered = [annotation | {"id": annotation["id"] + count} for annotation in annotations]
                file.write("," * bool(count) + _json(renumbered)[1:-1])
                count += len(annotations)
            if own_images:
                images.append(_json(own_images)[1:-1])
        file.write(f'],"images":[{",".join(images)}]}}')
