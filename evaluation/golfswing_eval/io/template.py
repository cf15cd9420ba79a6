"""A submission of the right shape, to fill in. Its blanks are NaN, so that an unfilled one is refused."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from golfswing.files.atomic import new_file
from golfswing.files.textfiles import write_text
from golfswing.labels import Labels
from golfswing.store.release import Release
from golfswing_eval.io.submissions import FORMATS
from golfswing_eval.options import Options, Task
from golfswing_eval.tasks.frames import select_frames
from golfswing_schemas.errors import GolfSwingError


def blank_submission(task: Task, release: Release, split: str, part: str | None) -> Labels:
    """The columns for a model of `part`, or of the whole skeleton, with a row for each prediction due."""
    ids, skeleton = select_frames(release, split, Options(), images=task != "pose3d").ids, release.skeleton
    names = skeleton.names(part)
    if task == "pose3d":
        # Points are scored relative to the root, so a part without it comes with all the others.
        count = len(names if set(skeleton.root) <= set(names) else skeleton.keypoints)
        return {"id": ids, "keypoints_3d": np.full((len(ids), count, 3), np.nan)}
    if task == "keypoints":
        return {
            "id": ids,
            "score": np.ones(len(ids)),
            "keypoints_2d": np.full((len(ids), len(names), 2), np.nan),
        }
    classes = np.arange(1 if part else len(skeleton.classes)) + 1
    rows = len(ids) * len(classes)
    keys = {"id": ids.repeat(len(classes)), "category": np.tile(classes, len(ids))}
    return keys | {"score": np.ones(rows), "box": np.full((rows, 4), np.nan)}


def write_submission(path: Path, columns: Labels) -> None:
    """Write a submission's arrays to a new file, in the format that its name says. JSON has null for NaN."""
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
