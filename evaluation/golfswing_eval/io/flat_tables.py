"""Tables with one number in each cell, and rows keyed by subject, trial, camera and frame."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from golfswing.arrays import Ints, find
from golfswing.labels import Labels, clip_slices
from golfswing.posefiles.layouts import plain_name
from golfswing.posefiles.tables import numbers, point_columns, whole_numbers
from golfswing_eval.truth.frames import CLIP_KEYS, KEYS, ReleaseFrames
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.submission import POINT_NAMES

#: Other names that people give to a column.
SYNONYMS = {"image_id": "id", "category_id": "category", "class": "category", "confidence": "score"}

_BOXES = [("x", "y", "width", "height"), ("x", "y", "w", "h"), ("left", "top", "width", "height")]
_CORNERS = [("x1", "y1", "x2", "y2"), ("xmin", "ymin", "xmax", "ymax"), ("x_min", "y_min", "x_max", "y_max")]


def is_box_column(name: str) -> bool:
    """Whether a column may hold one of a box's four numbers."""
    bare = plain_name(name).removeprefix("bbox_").removeprefix("box_")
    return any(bare in names for names in (*_BOXES, *_CORNERS))


def gather_values(columns: Mapping[str, Any], task: str) -> dict[str, Any]:
    """The table with a column `box`, `keypoints_2d` or `keypoints_3d`, if its flat columns make one."""
    table = dict(columns)
    if task == "boxes":
        for names, prefix in product((*_BOXES, *_CORNERS), ("box_", "bbox_", "")):
            if all(prefix + name in table for name in names):
                box = np.column_stack([numbers(prefix + name, table[prefix + name]) for name in names])
                if names in _CORNERS:
                    box[:, 2:] -= box[:, :2]
                return table | {"box": box}
        return table
    kind, axes = ("2d", "xy") if task == "keypoints" else ("3d", "xyz")
    if found := point_columns(table, kind):
        if not set(axes) <= set(found.values):
            raise GolfSwingError("its points have no z. For 2D poses, run `golfswing-eval keypoints`.")
        kept = [name for name in ("id", *KEYS, "score", "category") if name in table]
        table = {name: np.asarray(table[name])[found.rows] for name in kept} | {POINT_NAMES: found.names}
        table[f"keypoints_{kind}"] = np.stack([found.values[axis] for axis in axes], axis=-1)
        if "confidence" in found.values and ("score" not in table or len(found.rows) < len(columns["score"])):
            table["score"] = found.values["confidence"].mean(axis=1)
    return table


def from_text(columns: Mapping[str, Any]) -> dict[str, Any]:
    """A CSV's columns, with numbers in those of `id`, `score` and `category` that hold them."""
    table = {
        name: numbers(name, column) if name in ("id", "score") else column for name, column in columns.items()
    }
    if "category" in table:
        try:
            table["category"] = whole_numbers("category", table["category"])
        except GolfSwingError:
            table["category"] = table["category"].astype(str)
    return table


def clip_of_rows(columns: Mapping[str, Any], clips: Sequence[tuple[str, ...]], where: str) -> Ints:
    """Each row's place in `clips`, by its subject, trial and camera. Case counts only where it must."""

    def loose(key: Sequence[object]) -> tuple[str, ...]:
        # A spreadsheet writes 01 as 1, and takes a leading ' for a sign of text. pandas writes 1 as 1.0.
        names = (" ".join(str(name).split()).casefold() for name in key)
        return tuple(name.removeprefix("'").lstrip("0").removesuffix(".0") for name in names)

    exact, alike = {clip: place for place, clip in enumerate(clips)}, [*map(loose, clips)]
    keys = list(zip(*(map(str, columns[name]) for name in CLIP_KEYS), strict=False))
    places = {
        key: exact.get(key, alike.index(loose(key)) if alike.count(loose(key)) == 1 else -1)
        for key in dict.fromkeys(keys)
    }
    if unknown := ["/".join(key) for key, place in places.items() if place < 0]:
        raise GolfSwingError(
            f"{some(unknown)} is no subject/trial/camera of {where}, which has "
            f"{some(map('/'.join, clips), 3)}. Check --dataset and --split."
        )
    return np.array([places[key] for key in keys], np.int64)


def split_clips(frames: ReleaseFrames) -> dict[tuple[str, ...], Labels]:
    """The rows of each clip that predictions may name, by their `CLIP_KEYS`. The split's own are first."""
    labels = frames.addressable
    return {
        tuple(str(labels[key][rows.start]) for key in CLIP_KEYS): {k: v[rows] for k, v in labels.items()}
        for rows in clip_slices(labels)
    }


def ids_of_keys(columns: Mapping[str, Any], frames: ReleaseFrames) -> Ints:
    """The id of each row of a table that has the columns `KEYS`."""
    clips, frame = split_clips(frames), whole_numbers("frame", columns["frame"])
    place = clip_of_rows(columns, list(clips), f"the split '{frames.split}'")
    if len(place) != len(frame):
        raise GolfSwingError(
            "subject, trial, camera and frame differ in length. Give one row for each prediction."
        )
    ids = np.empty(len(frame), np.int64)
    for number, (key, clip) in enumerate(clips.items()):
        rows = find(wanted := frame[place == number], clip["frame"])
        if (rows < 0).any():
            raise GolfSwingError(
                f"{'/'.join(key)} has no frame {some(wanted[rows < 0])}. Its rows are frames "
                f"{clip['frame'][0]} to {clip['frame'][-1]} of its video, counted from 0."
            )
        ids[place == number] = clip["id"][rows]
    return ids


def refuse_rounded_ids(ids: Any, frames: ReleaseFrames) -> None:
    """Ids have up to 16 digits, and a spreadsheet keeps 15, so that ten frames would become one."""
    long, ours = ids[(ids >= 1e15) & (ids < 1e16)], frames.addressable["id"]
    known = ours[ours >= 1e15]
    unlike_ours = not np.isin(long, known).all() or len(long) > 5 * len(np.unique(long))
    if unlike_ours and not (long % 10).any() and (known % 10).any():
        raise GolfSwingError(
            "every long id ends in 0, as when a spreadsheet has rounded it to 15 digits. Write the file "
            "again without one, or give subject, trial, camera and frame in place of id."
        )
