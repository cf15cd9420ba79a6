"""Labels in COCO's format."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import msgspec
import numpy as np

from golfswing.boxes import objects_of
from golfswing.labels import Labels, batches, take
from golfswing.store.layout import image_names
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.skeleton import Skeleton


def coco_kinds(skeleton: Skeleton) -> dict[str, tuple[str, ...]]:
    """A split's COCO files, each with its categories, whose ids count from 1 in this order.

    Each part with keypoints has a file, with those and its box. `detection` has every class's box.
    """
    kinds: dict[str, tuple[str, ...]] = {p: (p,) for p in skeleton.parts if skeleton.part_indices(p)}
    return kinds | ({"detection": skeleton.classes} if skeleton.parts else {})


def coco_dataset(
    labels: Labels, kind: str, manifest: Manifest, others: Labels | None = None
) -> dict[str, Any]:
    """The content of a COCO file of one of `coco_kinds`, for the rows that have an image.

    `others` are the rows of the table of that name: further people and objects in the pictures.

    A point that is not visible is (0, 0, 0), as COCO has it. A part whose box is not known is a crowd as
    large as the image, which makes pycocotools ignore whatever is detected there.
    """
    skeleton, labels = manifest.skeleton, take(labels, labels["has_image"])
    if kind not in (kinds := coco_kinds(skeleton)):
        lack = f"no keypoints of '{kind}'" if kind in skeleton.parts else f"no part '{kind}'"
        raise GolfSwingError(f"{manifest.identity} has {lack}. {suggest(kind, kinds)}")
    objects, names = objects_of(labels, others, skeleton, manifest.labelled_by), image_names(labels, manifest)
    keys = ("id", "width", "height", "subject", "trial", "camera", "frame", "session", "check")
    images = [
        dict(zip(keys, row, strict=True), file_name=names[row[0]])
        for row in zip(*(labels[key].tolist() for key in keys), strict=True)
    ]
    categories, annotations = [], []
    for number, part in enumerate(kinds[kind], start=1):
        category: dict[str, Any] = {"id": number, "name": part, "supercategory": part}
        if kind != "detection":
            category["keypoints"] = skeleton.names(part)
            category["skeleton"] = [[a + 1, b + 1] for a, b in skeleton.link_indices(part)]
            category["sigmas"] = [skeleton.sigmas[index] for index in skeleton.part_indices(part)]
        categories.append(category)
        annotations += [
            (row, {"category_id": number, **annotation})
            for row, annotation in _annotations(objects, skeleton, part, kind != "detection")
        ]
    annotations.sort(key=lambda pair: pair[0])
    return {
        "info": {
            "description": manifest.name,
            "version": manifest.version,
            "origin": manifest.origin,
            "fingerprint": manifest.fingerprint,
            "labelled_by": manifest.labelled_by,
        },
        "licenses": [{"id": 1, "name": manifest.license}] if manifest.license else [],
        "categories": categories,
        "images": images,
        # pycocotools takes id 0 for "unmatched".
        "annotations": [{"id": number, **one} for number, (_, one) in enumerate(annotations, start=1)],
    }


def coco_pieces(
    parts: Sequence[Labels], kind: str, manifest: Manifest, others: Labels | None
) -> Iterator[dict[str, Any]]:
    """`coco_dataset` for a few rows at a time: as Python objects, a large split would take gigabytes."""
    return (coco_dataset(batch, kind, manifest, others) for batch in batches(parts, 1024))


def write_coco(path: Path, pieces: Iterable[dict[str, Any]]) -> None:
    """Join COCO files that differ in their images and annotations alone. One piece is in memory at a time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rest: dict[str, Any] = {}
    images, annotations = 0, 0
    with path.open("wb") as file, TemporaryFile(dir=path.parent) as later:
        file.write(b'{"images":[')
        for rest in pieces:
            # Text is escaped to ASCII, since pycocotools reads with the system's encoding.
            if listed := rest.pop("images"):
                file.write(b"," * bool(images) + json.dumps(listed, separators=(",", ":"))[1:-1].encode())
                images += len(listed)
            if listed := rest.pop("annotations"):
                for one in listed:
                    one["id"] += annotations
                later.write(b"," * bool(annotations) + msgspec.json.encode(listed)[1:-1])
                annotations += len(listed)
        file.write(b'],"annotations":[')
        later.seek(0)
        shutil.copyfileobj(later, file)
        file.write(b"]," + json.dumps(rest)[1:].encode())


def _annotations(
    objects: Labels, skeleton: Skeleton, part: str, with_keypoints: bool
) -> Iterator[tuple[int, dict[str, Any]]]:
    rows = np.flatnonzero(~np.isnan(objects[f"area_{part}"]))
    crowd = objects[f"ignored_{part}"][rows]
    columns = {
        "image_id": objects["id"][rows].tolist(),
        "bbox": objects[f"box_{part}"][rows].tolist(),
        "area": objects[f"area_{part}"][rows].tolist(),
        "iscrowd": crowd.astype(int).tolist(),
    }
    # Counting a picture's people and objects tells which golfer and which club are one row.
    places = np.arange(len(objects["id"]))
    places -= np.maximum.accumulate(places * (np.diff(objects["id"], prepend=-1) != 0))
    if places.any():
        columns["object_index"] = places[rows].tolist()
    if with_keypoints:
        members = skeleton.part_indices(part)
        flags = np.where(crowd[:, None], 0, objects["visibility"][rows][:, members])
        triples = np.empty((len(rows), len(members), 3), object)  # The flags stay whole numbers.
        triples[..., :2] = np.where(flags[..., None] > 0, objects["keypoints_2d"][rows][:, members], 0)
        triples[..., 2] = flags
        columns["keypoints"] = triples.reshape(len(rows), 3 * len(members)).tolist()
        columns["num_keypoints"] = np.count_nonzero(flags, axis=1).tolist()
    for row, *values in zip(rows.tolist(), *columns.values(), strict=True):
        yield row, dict(zip(columns, values, strict=True))
