"""Labels in COCO's format."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec
import numpy as np

from golfswing.boxes import object_columns, objects_of
from golfswing.labels import Labels, batches, take
from golfswing.store.layout import image_names
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.skeleton import Skeleton

_IMAGE_KEYS = ("id", "width", "height", "subject", "trial", "camera", "frame", "session", "check")


def coco_kinds(skeleton: Skeleton) -> dict[str, tuple[str, ...]]:
    """A split's COCO files, each with its categories, whose ids count from 1 in this order.

    Each part with keypoints has a file, with those and its box. `detection` has every class's box.
    """
    kinds: dict[str, tuple[str, ...]] = {p: (p,) for p in skeleton.parts if skeleton.part_indices(p)}
    return kinds | ({"detection": skeleton.classes} if skeleton.parts else {})


def default_kind(skeleton: Skeleton) -> str:
    """The part that has every keypoint, or "detection" if there are only boxes."""
    return skeleton.whole if skeleton.keypoints else "detection"


def coco_columns(skeleton: Skeleton) -> list[str]:
    """The columns of the labels that COCO has a place for."""
    return list(dict.fromkeys([*_IMAGE_KEYS, *object_columns(skeleton), "visibility", "has_image"]))


def coco_dataset(
    labels: Labels, kind: str, manifest: Manifest, others: Labels | None = None
) -> dict[str, Any]:
    """The content of a COCO file of one of `coco_kinds`, for the rows that have an image.

    `others` are the rows of the table of that name: further people and objects in the pictures.
    """
    labels = take(labels, labels["has_image"])
    return _header(kind, manifest) | {
        "images": _images(labels, manifest),
        "annotations": _annotations(labels, others, kind, manifest, count(1)),
    }


def image_batches(clips: Sequence[Labels], skeleton: Skeleton) -> Iterator[Labels]:
    """The rows that have an image, a few at a time: as Python objects, a large split would take gigabytes."""
    names = coco_columns(skeleton)
    for batch in batches([{name: clip[name] for name in names} for clip in clips], 1024):
        yield take(batch, batch["has_image"])


def write_coco_files(
    folder: Path, split: str, clips: Sequence[Labels], manifest: Manifest, others: Labels | None
) -> None:
    """Write `coco_dataset` of a split's rows as `KIND_SPLIT.json`, for each of `coco_kinds`."""
    skeleton = manifest.skeleton
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=folder) as images:  # They are the same in each file.
        lists = (_images(rows, manifest) for rows in image_batches(clips, skeleton))
        # json escapes text to ASCII, which pycocotools needs: it reads with the system's encoding.
        _write_as_one_list(images, (json.dumps(one, separators=(",", ":")).encode() for one in lists))
        for kind in coco_kinds(skeleton):
            ids = count(1)
            lists = (
                _annotations(rows, others, kind, manifest, ids) for rows in image_batches(clips, skeleton)
            )
            with (folder / f"{kind}_{split}.json").open("wb") as file:
                file.write(b'{"images":')
                images.seek(0)
                shutil.copyfileobj(images, file)
                file.write(b',"annotations":')
                _write_as_one_list(file, map(msgspec.json.encode, lists))
                file.write(b"," + json.dumps(_header(kind, manifest)).removeprefix("{").encode())


def _write_as_one_list(file: IO[bytes], json_lists: Iterable[bytes]) -> None:
    file.write(b"[")
    for number, items in enumerate(text[1:-1] for text in json_lists if text != b"[]"):
        file.write(b"," + items if number else items)
    file.write(b"]")


def _header(kind: str, manifest: Manifest) -> dict[str, Any]:
    skeleton, kinds = manifest.skeleton, coco_kinds(manifest.skeleton)
    if kind not in kinds:
        lack = f"no keypoints of '{kind}'" if kind in skeleton.parts else f"no part '{kind}'"
        raise GolfSwingError(f"{manifest.identity} has {lack}. {suggest(kind, kinds)}")
    categories: list[dict[str, Any]] = [
        {"id": number, "name": part, "supercategory": part}
        for number, part in enumerate(kinds[kind], start=1)
    ]
    if kind != "detection":
        categories[0]["keypoints"] = skeleton.names(kind)
        categories[0]["skeleton"] = [[a + 1, b + 1] for a, b in skeleton.link_indices(kind)]
        categories[0]["sigmas"] = [skeleton.sigmas[index] for index in skeleton.part_indices(kind)]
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
    }


def _images(labels: Labels, manifest: Manifest) -> list[dict[str, Any]]:
    columns = {key: labels[key].tolist() for key in _IMAGE_KEYS}
    return _records(columns | {"file_name": image_names(labels, manifest).values()})


def _annotations(
    labels: Labels, others: Labels | None, kind: str, manifest: Manifest, ids: Iterator[int]
) -> list[dict[str, Any]]:
    """In the order of the rows. `ids` must not give 0, which pycocotools takes for "unmatched".

    A point that is not visible is (0, 0, 0), as COCO has it. A part whose box is not known is a crowd as
    large as the image, which makes pycocotools ignore whatever is detected there.
    """
    skeleton, parts = manifest.skeleton, coco_kinds(manifest.skeleton)[kind]
    objects = objects_of(labels, others, skeleton, manifest.labelled_by)
    boxes, areas, ignored = (
        np.stack([objects[f"{column}_{part}"] for part in parts], axis=1)
        for column in ("box", "area", "ignored")
    )
    rows, categories = present = np.nonzero(~np.isnan(areas))
    crowd = ignored[present]
    columns = {
        "id": islice(ids, len(rows)),
        "category_id": (categories + 1).tolist(),
        "image_id": objects["id"][rows].tolist(),
        "bbox": boxes[present].tolist(),
        "area": areas[present].tolist(),
        "iscrowd": crowd.astype(int).tolist(),
    }
    # Each row's number within its picture tells which golfer and which club belong together.
    places, starts_picture = np.arange(len(areas)), np.diff(objects["id"], prepend=-1) != 0
    places -= np.maximum.accumulate(np.where(starts_picture, places, 0))
    if places.any():
        columns["object_index"] = places[rows].tolist()
    if kind != "detection":
        members = skeleton.part_indices(kind)
        flags = np.where(crowd[:, None], 0, objects["visibility"][rows][:, members])
        triples = np.empty((len(rows), len(members), 3), object)  # The flags stay whole numbers.
        triples[..., :2] = np.where(flags[..., None] > 0, objects["keypoints_2d"][rows][:, members], 0)
        triples[..., 2] = flags
        columns["keypoints"] = triples.reshape(len(rows), 3 * len(members)).tolist()
        columns["num_keypoints"] = np.count_nonzero(flags, axis=1).tolist()
    return _records(columns)


def _records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
