"""Writes training pictures as a folder of JPEGs with a COCO file."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from golfswing.boxes import box_columns
from golfswing.files.atomic import new_folder
from golfswing.files.textfiles import write_text
from golfswing.geometry.projection import in_image
from golfswing_builders.jobs.threads import each
from golfswing_builders.simulator.plan import THREADS
from golfswing_builders.simulator.studio import DESCRIPTION
from golfswing_builders.simulator.training import TrainingPicture, training_pictures
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_schemas.skeleton import GOLFPOSE

_LABELS = "keypoints.json"
_JPEG_QUALITY = 90
# From a distant golfer to one whose club leaves the picture.
_HEIGHT_SHARE = (0.3, 0.7)

_Entry = dict[str, Any]


def write_training_set(folder: Path, golfers: range, pictures: int, size_px: int) -> Path:
    """Fill a new or empty folder with `pictures` of each training golfer, and return its COCO file."""
    size = (size_px, size_px)
    with new_folder(folder) as staged:
        (staged / "images").mkdir()

        def write(golfer: int) -> list[tuple[_Entry, _Entry]]:
            entries = []
            for number, picture in enumerate(
                training_pictures(golfer, pictures, size_px=size, height_share=_HEIGHT_SHARE)
            ):
                name, image_id = f"{golfer:06d}_{number:02d}.jpg", golfer * pictures + number + 1
                (staged / "images" / name).write_bytes(encode_jpeg(picture.image, _JPEG_QUALITY))
                image = {"id": image_id, "file_name": name, "width": size_px, "height": size_px}
                entries.append((image, {"id": image_id, "image_id": image_id} | _annotation(picture, size)))
            return entries

        entries = [entry for own in each("Drawing golfers", write, golfers, THREADS) for entry in own]
        links = [[start + 1, end + 1] for start, end in GOLFPOSE.link_indices()]
        coco = {
            "info": {"description": DESCRIPTION},
            "images": [image for image, _ in entries],
            "annotations": [annotation for _, annotation in entries],
            "categories": [
                {"id": 1, "name": GOLFPOSE.whole, "keypoints": GOLFPOSE.keypoints, "skeleton": links}
            ],
        }
        write_text(staged / _LABELS, json.dumps(coco))
    return folder / _LABELS


def _annotation(picture: TrainingPicture, size_px: tuple[int, int]) -> _Entry:
    """As COCO has it, a point is 2 if it is visible, 1 if hidden, and (0, 0, 0) if outside the picture."""
    inside = in_image(size_px, picture.keypoints_2d)
    points = zip(picture.keypoints_2d.round(2).tolist(), inside, picture.visible, strict=True)
    boxes = box_columns(picture.keypoints_2d[None], size_px, GOLFPOSE)
    return {
        "category_id": 1,
        "iscrowd": 0,
        "bbox": boxes[f"box_{GOLFPOSE.whole}"][0].round(2).tolist(),
        "area": round(float(boxes[f"area_{GOLFPOSE.whole}"][0]), 2),
        "num_keypoints": int(inside.sum()),
        "keypoints": [
            n for pixel, shown, seen in points for n in ((*pixel, 1 + int(seen)) if shown else (0, 0, 0))
        ],
        "keypoints_3d": picture.keypoints_3d.round(4).tolist(),
        "phase": None if np.isnan(picture.phase) else round(picture.phase, 3),
    }
