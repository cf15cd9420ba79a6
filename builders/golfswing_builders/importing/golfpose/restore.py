"""An unchanged export, made into the very release that it came from."""

import hashlib
from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from golfswing.exporting.golfpose_layout import (
    FILE_WORDS,
    IMAGES,
    SIDE_POSES,
    SIDE_SWINGS,
    SideFile,
    coco_file,
    image_names,
)
from golfswing.labels import clip_slices, from_table
from golfswing.store.format_1 import with_check_column
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.golfpose.annotations import read_jpeg
from golfswing_builders.jobs.threads import each
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_schemas.tables import table_schema


def restore(files: Files, side: SideFile) -> Content | None:
    """None if any label or image is not as it was exported."""
    manifest = side.manifest
    coco = {coco_file(kind, split) for kind in FILE_WORDS for split in manifest.splits}
    for name in {*side.files, SIDE_POSES, SIDE_SWINGS, *coco}:
        if side.files.get(name) != (files.sha256(name) if name in files else None):
            return None
    try:
        poses, swings = (pq.read_table(pa.BufferReader(files.read(n))) for n in (SIDE_POSES, SIDE_SWINGS))
        poses = with_check_column(poses, manifest).cast(table_schema("poses", manifest.skeleton))
        swings = swings.cast(table_schema("swings", manifest.skeleton))
        labels = from_table(poses)
    except (pa.ArrowException, ValueError):
        return None

    names = image_names(labels)
    paths = [f"{IMAGES}/{name}" for name in names.values()]
    if not all(path in files for path in paths):
        return None
    hashes = "".join(each("Checking images", files.sha256, paths, None))
    slices = list(clip_slices(labels))
    images_changed = hashlib.sha256(hashes.encode()).hexdigest() != side.images_sha256
    if images_changed or len(slices) != len(manifest.clips):
        return None

    def jpegs(rows: slice) -> Iterator[bytes]:
        return (read_jpeg(files, names[number]) for number in labels["id"][rows].tolist() if number in names)

    clips = [
        LabelledClip.of_entry(entry, from_table(poses[rows]), partial(jpegs, rows))
        for rows, entry in zip(slices, manifest.clips, strict=True)
    ]
    content = Content.of_manifest(
        manifest, cameras=side.cameras, clips=clips, swings=swings.to_pylist(), quality=side.quality
    )
    return content if content.fingerprint(manifest.format_version) == manifest.fingerprint else None
