"""Labels in COCO's format."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from golfswing.boxes import ignored
from golfswing.labels import Labels, take
from golfswing.store.layout import image_name
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.skeleton import Skeleton


def coco_kinds(skeleton: Skeleton) -> dict[str, tuple[str, ...]]:
    """A split's COCO files, each with its categories, whose ids count from 1 in this order.

    There is a file for each part, with its keypoints and box, and `detection`, with every class's box.
    """
    return {part: (part,) for part in skeleton.parts} | {"detection": skeleton.classes}


def coco_dataset(labels: Labels, kind: str, manifest: Manifest) -> dict[str, Any]:
    """The content of a COCO file of one of `coco_kinds`, for the rows that have an image.

    A point that is not visible is (0, 0, 0), as COCO has it. A part whose box is not known is a crowd as
    large as the image, which makes pycocotools ignore whatever is detected there.
    """
    skeleton, labels = manifest.skeleton, take(labels, labels["has_image"])
    if kind not in (kinds := coco_kinds(skeleton)):
        raise GolfSwingError(f"{manifest.identity} has no part '{kind}'. {suggest(kind, kinds)}")
    keys = ("id", "width", "height", "subject", "trial", "camera", "frame", "session", "check")
    images = [
        dict(zip(keys, row, strict=True), file_name=image_name(row[0]))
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
            for row, annotation in _annotations(labels, skeleton, part, kind != "detection")
        ]
    annotations.sort(key=lambda pair: pair[0])
    return {
        "info": {
            "description": manifest.name,
            "version": manifest.version,
            "origin": manifest.origin,
            "fingerprint": manifest.fingerprint,
        },
        "licenses": [{"id": 1, "name": manifest.license}] if manifest.license else [],
        "categories": categories,
        "images": images,
        # pycocotools takes id 0 for "unmatched".
        "annotations": [
            {"id": number, "image_id": images[row]["id"], **annotation}
            for number, (row, annotation) in enumerate(annotations, start=1)
        ],
    }


def _annotations(
    labels: Labels, skeleton: Skeleton, part: str, with_keypoints: bool
) -> Iterator[tuple[int, dict[str, Any]]]:
    members, crowd = skeleton.part_indices(part), ignored(labels, skeleton, part)
    flags = np.where(crowd[:, None], 0, labels["visibility"][:, members])
    points = np.where(flags[..., None] > 0, labels["keypoints_2d"][:, members], 0)
    for row in np.flatnonzero(crowd | ~np.isnan(labels[f"area_{part}"])).tolist():
        box, area = labels[f"box_{part}"][row].tolist(), float(labels[f"area_{part}"][row])
        if crowd[row]:
            box = [0.0, 0.0, float(labels["width"][row]), float(labels["height"][row])]
            area = box[2] * box[3]
        annotation = {"bbox": box, "area": area, "iscrowd": int(crowd[row])}
        if with_keypoints:
            pairs = zip(points[row].tolist(), flags[row].tolist(), strict=True)
            annotation["keypoints"] = [value for (x, y), flag in pairs for value in (x, y, flag)]
            annotation["num_keypoints"] = int(np.count_nonzero(flags[row]))
        yield row, annotation
