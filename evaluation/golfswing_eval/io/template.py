"""A submission of the right shape, to fill in. Its blanks are NaN, so that an unfilled one is refused."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from golfswing.arrays import find
from golfswing.files.atomic import new_file
from golfswing.labels import Labels, take
from golfswing.store.release import Release
from golfswing_eval.io.submissions import FORMATS
from golfswing_eval.options import Options, Task
from golfswing_eval.truth.events import release_events
from golfswing_eval.truth.frames import CLIP_KEYS, KEYS, NEEDED_LABELS, select_frames
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.submission import FACT_COLUMNS
from golfswing_schemas.tables import EVENTS


def blank_submission(task: Task, release: Release, split: str, part: str | None) -> Labels:
    """The columns for a model of `part`, or of the whole skeleton, with a row for each prediction due."""
    frames = select_frames(release, split, Options(), images=task in ("boxes", "keypoints"))
    ids, skeleton, names = frames.ids, release.skeleton, release.skeleton.names(part)
    if task == "events":
        swings = release_events(frames)
        blanks = {event: np.full(len(swings["id"]), np.nan) for event in EVENTS}
        return {key: swings[key] for key in (*CLIP_KEYS, "swing")} | blanks
    set_metric = release.manifest.measure
    if task == "keypoints" and set_metric and set_metric.name == "in_box":
        names = list(set_metric.keypoints)
    else:
        release.require(NEEDED_LABELS[task], f"A template for {task}", split)
    if task == "pose3d":
        # Points are scored relative to the root, so a part without it comes with all the others.
        count = len(names if set(skeleton.root) <= set(names) else skeleton.keypoints)
        return {"id": ids, "keypoints_3d": np.full((len(ids), count, 3), np.nan)}
    if task == "keypoints":
        blank = np.full((len(ids), len(names), 2), np.nan)
        return {"id": ids, "score": np.ones(len(ids)), "keypoints_2d": blank}
    classes = np.arange(1 if part else len(skeleton.classes)) + 1
    rows = len(ids) * len(classes)
    keys = {"id": ids.repeat(len(classes)), "category": np.tile(classes, len(ids))}
    return keys | {"score": np.ones(rows), "box": np.full((rows, 4), np.nan)}


def flatten(columns: Labels, release: Release, split: str, part: str | None) -> Labels:
    """A blank submission with one number in each cell, and with keys for ids, which a spreadsheet rounds."""
    if "id" not in columns:
        return columns
    labels = release.arrays(split, ["id", *KEYS])
    flat = take({key: labels[key] for key in KEYS}, find(columns["id"], labels["id"]))
    for name, values in columns.items():
        if name == "box":
            flat |= dict(zip(("x", "y", "width", "height"), values.T, strict=True))
        elif values.ndim == 3:
            is_part = values.shape[1] < len(release.skeleton.keypoints)
            points = release.skeleton.names(part if is_part else None)
            points = points or list(release.manifest.measure.keypoints if release.manifest.measure else ())
            names = [f"{point}_{axis}" for point in points for axis in "xyz"[: values.shape[2]]]
            flat |= dict(zip(names, values.reshape(len(values), -1).T, strict=True))
        elif name != "id":
            flat[name] = values
    return flat


def write_csv(path: Path, columns: Labels) -> None:
    """Write flat columns to a new file, with an empty cell for NaN."""
    with new_file(path) as staged, staged.open("w", encoding="utf-8-sig", newline="") as file:
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        csv.writer(file).writerows(map(_csv_cell, row) for row in (columns, *rows))


def _csv_cell(value: str | float) -> str | float:
    if isinstance(value, str):
        return as_cell(value)
    return "" if np.isnan(value) else value


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return "'" + text if re.match(r"\s*[-+=@]", text) else text


def write_submission(path: str | Path, columns: Mapping[str, Any]) -> None:
    """Write a submission's arrays to a new file, in the format that its name says. JSON has null for NaN.

    What it says of its model, such as `given`, is one text or a list of words, and not a value for each row.
    """
    stated = {key: columns[key] for key in FACT_COLUMNS if key in columns}
    facts = {
        key: fact if isinstance(fact, str) else ", ".join(dict.fromkeys(fact)) for key, fact in stated.items()
    }
    path, arrays = Path(path), {name: np.asarray(columns[name]) for name in columns if name not in facts}
    suffix, is_2d = path.suffix.lower(), "score" in arrays and bool({"box", "keypoints_2d"} & set(arrays))
    if suffix not in FORMATS or (suffix == ".json" and (not is_2d or "found" in arrays)):
        raise GolfSwingError(
            f"{path}: end the name in .parquet or .npz, or for plain 2D predictions in .json."
        )
    with new_file(path) as staged:
        if suffix == ".json":
            results = _coco_results(arrays)
            results[:1] = [first | facts for first in results[:1]]
            staged.write_bytes(msgspec.json.encode(results))
        elif suffix == ".npz":
            with staged.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, **arrays, **facts)
        else:
            table = pa.table({name: _nested(values) for name, values in arrays.items()})
            for key, text in facts.items():
                repeated = pa.DictionaryArray.from_arrays(np.zeros(len(table), "i1"), [text])
                table = table.append_column(key, repeated)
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
