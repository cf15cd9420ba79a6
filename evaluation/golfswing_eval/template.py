"""A submission of the right shape, to fill in. Its blanks are NaN, so that an unfilled one is refused."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from golfswing.coco import CLASSES
from golfswing.files.atomic import new_file
from golfswing.files.textfiles import write_text
from golfswing.labels import Labels
from golfswing.store.release import Release
from golfswing_eval.choices import Task
from golfswing_eval.frames import frames_with_images
from golfswing_eval.submissions import FORMATS
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import KEYPOINTS, PARTS, Part


def blank_submission(task: Task, release: Release, split: str, part: Part | None) -> Labels:
    labels = release.arrays(split, ["id", "has_image"])
    points = len(KEYPOINTS[PARTS[part or "golfer_with_club"]])
    if task == "pose3d":
        # Club points are scored relative to the root, so they come with the golfer's.
        shape = (len(labels["id"]), points if part == "golfer" else len(KEYPOINTS), 3)
        return {"id": labels["id"], "keypoints_3d": np.full(shape, np.nan)}
    ids = frames_with_images(release, split, labels, "id").ids
    if task == "keypoints":
        return {"id": ids, "score": np.ones(len(ids)), "keypoints_2d": np.full((len(ids), points, 2), np.nan)}
    classes = np.arange(len(CLASSES[part or "detection"])) + 1
    rows = len(ids) * len(classes)
    keys = {"id": ids.repeat(len(classes)), "category": np.tile(classes, len(ids))}
    return keys | {"score": np.ones(rows), "box": np.full((rows, 4), np.nan)}


def write_submission(path: Path, columns: Labels) -> None:
    """In the format that the name's ending says. JSON has null for NaN."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS or (suffix == ".json" and "keypoints_3d" in columns):
        raise GolfSwingError(f"{path}: end the name in .parquet or .npz, or for 2D predictions in .json.")
    with new_file(path) as staged:
        if suffix == ".json":
            write_text(staged, json.dumps(_coco_results(columns)).replace("NaN", "null"))
        elif suffix == ".npz":
            with staged.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, **columns)
        else:
            table = pa.table({name: _nested(values) for name, values in columns.items()})
            pq.write_table(table, staged, write_page_checksum=True)


def _nested(values: Any) -> pa.Array:
    array = pa.array(values.ravel())
    for size in values.shape[:0:-1]:
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def _coco_results(columns: Labels) -> list[dict[str, Any]]:
    fields = {"image_id": columns["id"], "category_id": columns.get("category", np.ones_like(columns["id"]))}
    fields["score"] = columns["score"]
    if "box" in columns:
        fields["bbox"] = columns["box"]
    else:
        triples = np.pad(columns["keypoints_2d"], ((0, 0), (0, 0), (0, 1)), constant_values=1)
        fields["keypoints"] = triples.reshape(len(triples), -1)
    rows = zip(*(values.tolist() for values in fields.values()), strict=True)
    return [dict(zip(fields, row, strict=True)) for row in rows]
