"""Labels in COCO's format."""

from typing import Any

import numpy as np

from golfswing.labels import Labels, take
from golfswing.store.layout import CocoKind, image_name
from golfswing_schemas.manifest import About
from golfswing_schemas.skeleton import KEYPOINTS, PARTS, Part, part_links

#: The classes of each file. Category ids count from 1 in this order.
CLASSES: dict[CocoKind, tuple[Part, ...]] = {
    "golfer": ("golfer",),
    "club": ("club",),
    "golfer_with_club": ("golfer_with_club",),
    "detection": ("golfer", "club"),
}


def to_coco(labels: Labels, kind: CocoKind, about: About, fingerprint: str) -> dict[str, Any]:
    """The rows that have an image. A point that is not visible is (0, 0, 0), as COCO has it."""
    labels = take(labels, labels["has_image"])
    keys = ("id", "width", "height", "subject", "trial", "camera", "frame", "session")
    images = [
        dict(zip(keys, row, strict=True), file_name=image_name(row[0]))
        for row in zip(*(labels[key].tolist() for key in keys), strict=True)
    ]
    visibility = labels["visibility"][..., None]
    points = np.where(visibility > 0, labels["keypoints_2d"], 0)

    annotations: list[dict[str, Any]] = []
    for row, image in enumerate(images):
        for category, part in enumerate(CLASSES[kind], start=1):
            if np.isnan(labels[f"box_{part}"][row, 0]):
                continue
            annotation = {
                "id": len(annotations) + 1,  # pycocotools takes id 0 for "unmatched".
                "image_id": image["id"],
                "category_id": category,
                "bbox": labels[f"box_{part}"][row].tolist(),
                "area": float(labels[f"area_{part}"][row]),
                "iscrowd": 0,
            }
            if kind != "detection":
                flags = labels["visibility"][row, PARTS[part]].tolist()
                pairs = zip(points[row, PARTS[part]].tolist(), flags, strict=True)
                annotation["keypoints"] = [value for (x, y), flag in pairs for value in (x, y, flag)]
                annotation["num_keypoints"] = len(flags) - flags.count(0)
            annotations.append(annotation)

    return {
        "info": {
            "description": about.name,
            "version": about.version,
            "origin": about.origin,
            "fingerprint": fingerprint,
        },
        "licenses": [{"id": 1, "name": about.license}] if about.license else [],
        "categories": [_category(number, part, kind) for number, part in enumerate(CLASSES[kind], start=1)],
        "images": images,
        "annotations": annotations,
    }


def _category(number: int, part: Part, kind: CocoKind) -> dict[str, Any]:
    category: dict[str, Any] = {"id": number, "name": part, "supercategory": part}
    if kind != "detection":
        category["keypoints"] = list(KEYPOINTS[PARTS[part]])
        category["skeleton"] = [[a + 1, b + 1] for a, b in part_links(part)]
    return category
