"""A submission: a model's predictions for one task, as arrays with one row for each prediction."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing_schemas.errors import GolfSwingError, Problems, some, suggest

#: The column that holds each task's predictions, and its shape in words.
VALUES = {
    "boxes": ("box", "(rows, 4): x, y, width and height in pixels"),
    "keypoints": ("keypoints_2d", "(rows, points, 2): x and y in pixels"),
    "pose3d": ("keypoints_3d", "(rows, points, 3): metres in the camera's frame"),
}
#: Keys by which a reader tells what it knows beside the columns. See `Submission`.
POINT_NAMES, POINT_COUNTS, FIRST_CLASS = "point names", "point counts", "first class"
#: What a model may be given. The last three are more than a user with one camera has.
INPUTS = ("nothing", "pictures", "calibration", "true boxes", "true 2D", "several views")
PRIVILEGES = INPUTS[3:]
#: Columns that hold one text for the whole submission, or that text in each row. See `Facts`.
FACT_COLUMNS = ("given", "trained_on", "weights_sha256", "keypoint_names", "ids_from")
# Far beyond any pixel or distance, and far below what overflows when squared.
MAX_COORDINATE = 1e15


@dataclass(frozen=True)
class Facts:
    """What a submission says of the model that made it. Each is empty if it does not say."""

    #: Those of `INPUTS`.
    given: tuple[str, ...] = ()
    trained_on: str = ""
    #: Of its weights and of those that it started from. By them it is known as the maker of labels.
    weights_sha256: tuple[str, ...] = ()
    keypoint_names: tuple[str, ...] = ()
    #: `Manifest.ids_from` of the release whose pictures it saw.
    ids_from: str = ""


def read_facts(columns: Mapping[str, Any], given: str | None = None) -> Facts:
    """From a table's `FACT_COLUMNS`. What the user says was `given` is added to what the table says."""

    def texts(key: str) -> list[str]:
        cells = dict.fromkeys(map(str, np.ravel(columns[key]).tolist())) if key in columns else {}
        return [cell for cell in cells if cell.strip() and cell not in ("None", "nan")]

    def words(*cells: str) -> tuple[str, ...]:
        return tuple(word for cell in cells for part in re.split("[,;]", cell) if (word := part.strip()))

    known = {name.casefold(): name for name in INPUTS}
    stated = {re.sub(r"[-_\s]+", " ", word).casefold() for word in words(*texts("given"), given or "")}
    if unknown := sorted(stated - set(known)):
        raise GolfSwingError(f"a model cannot be given '{unknown[0]}'. {suggest(unknown[0], INPUTS)}")
    inputs = tuple(name for key, name in known.items() if key in stated)
    return Facts(
        tuple(name for name in inputs if name != "nothing") or inputs,
        "; ".join(texts("trained_on")),
        words(*texts("weights_sha256")),
        words(*texts("keypoint_names")),
        "".join(texts("ids_from")),
    )


@dataclass(frozen=True, eq=False)
class Submission:
    #: What messages call it.
    name: str
    #: (N,) The frame or COCO image of each prediction.
    id: NDArray[np.int64]
    #: (N, 4) boxes, (N, K, 2) keypoints or (N, K, 3) poses.
    values: NDArray[np.float64]
    #: (N,) Confidence, which ranks 2D predictions. Ones for 3D.
    score: NDArray[np.float64]
    #: (N,) Class numbers or names, if given.
    category: NDArray[Any] | None
    #: The points' names, if the file gives them.
    names: tuple[str, ...] = ()
    #: (N,) In COCO results, each row's own number of points: classes may differ.
    counts: NDArray[np.int64] | None = None
    #: The number that the file's format gives to the first class.
    first_class: int = 1
    facts: Facts = field(default_factory=Facts)
    #: (N, K) The 2D points that the model says it found in the picture. Any other may be NaN, and is a miss.
    found: NDArray[np.bool_] | None = None


def task_columns(task: str) -> tuple[str, ...]:
    """The columns that a task reads. All are required but `category` and `found`."""
    more = {"boxes": ("score", "category"), "keypoints": ("score", "category", "found"), "pose3d": ()}
    return ("id", VALUES[task][0], *more[task])


def make_submission(
    title: str, task: str, columns: Mapping[str, Any], problems: Problems, given: str | None = None
) -> Submission | None:
    """Check the columns, adding to `problems`. None if they are too malformed for any further check.

    Nothing is raised here, so that the evaluator can add what only the labels show, and tell all at once.
    """
    name = VALUES[task][0]
    needed = [key for key in task_columns(task) if key not in ("category", "found")]
    if missing := [key for key in needed if key not in columns]:
        fits = [other for other, (key, _) in VALUES.items() if key in columns and other != task]
        problems.add(
            f"no column {' or '.join(missing)}. `{task}` needs {', '.join(needed)}; "
            f"found {some([key for key in columns if key != POINT_NAMES], 12) or 'none'}."
            + (" A release also takes subject, trial, camera and frame for id." if "id" in missing else "")
            + (" If your model gives no confidence, write a score of 1." if "score" in missing else "")
            + (f" Did you mean `{fits[0]}`?" if fits and name in missing else "")
        )
    found = {key: _array(key, columns[key], problems) for key in task_columns(task) if key in columns}
    arrays = {key: array for key, array in found.items() if array is not None}
    usable = len(arrays) == len(found) and name not in missing and "id" not in missing
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(array):,}" for key, array in arrays.items())
        problems.add(f"the columns differ in length ({lengths}). Give one row for each prediction.")
        usable = False
    ids = _whole_numbers(arrays["id"], problems) if "id" in arrays else None
    values = _shaped(task, arrays[name], problems) if name in arrays else None
    if ids is None or values is None or not usable:
        return None

    score = arrays.get("score", np.ones(len(ids))).astype(np.float64, copy=False)
    marks = arrays["found"] != 0 if "found" in arrays and len(ids) else None
    if marks is not None and marks.shape != values.shape[:2]:
        problems.add(
            f"found has the shape {marks.shape}. It needs true or false for each point of each pose."
        )
        return None
    excused = None if marks is None else np.isnan(values) & ~marks[..., None]
    _check_numbers(name, values if excused is None else np.where(excused, 0, values), ids, problems)
    _check_numbers("score", score, ids, problems)
    if task == "boxes" and (inverted := (values[:, 2:] < 0).any(axis=1)).any():
        problems.add(f"a box has a negative width or height, at id {some(ids[inverted])}. Write x, y, w, h.")
    facts = Facts()
    with problems.catching():
        facts = read_facts(columns, given)
    names = columns.get(POINT_NAMES) or (() if task == "boxes" else facts.keypoint_names)
    if facts.keypoint_names and names and len(ids) and len(names) != values.shape[1]:
        problems.add(f"keypoint_names has {len(names)} names, and each pose has {values.shape[1]} points.")
        return None
    more = columns.get(POINT_COUNTS), columns.get(FIRST_CLASS, 1), facts, marks
    return Submission(title, ids, values, score, arrays.get("category"), names, *more)


def _array(key: str, column: Any, problems: Problems) -> NDArray[Any] | None:
    try:
        array = np.asarray(_off_torch(column))
        depth = -1
        while array.dtype == object and array.ndim > depth:  # A data frame's cells hold arrays of arrays.
            array, depth = np.array(array.tolist()), array.ndim
    except (ValueError, TypeError):
        problems.add(f"the rows of {key} differ in shape. Every row needs the same number of values.")
        return None
    if array.dtype.kind not in {"category": "iufU", "found": "biuf"}.get(key, "iuf"):
        problems.add(f"{key} holds text, empty cells or other things that are not numbers. Write numbers.")
    elif array.ndim == 0 or (array.ndim > 1 and key in ("id", "score", "category")):
        problems.add(f"{key} has the shape {array.shape}. It needs one entry for each prediction.")
    else:
        return array
    return None


def _off_torch(column: Any) -> Any:
    """numpy takes no tensor that is on a GPU, has a gradient, or is of a type that it lacks, as bfloat16."""
    if isinstance(column, list | tuple) and column and hasattr(column[0], "detach"):
        return [*map(_off_torch, column)]
    if not hasattr(column, "detach"):
        return column
    tensor = column.detach().cpu()
    return (tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor).numpy()


def _whole_numbers(ids: NDArray[Any], problems: Problems) -> NDArray[np.int64] | None:
    if ids.dtype.kind == "f":
        exact = (ids == np.round(ids)) & (np.abs(ids) <= 2.0 ** (np.finfo(ids.dtype).nmant + 1))
        if not exact.all():
            problems.add(
                f"id {some(ids[~exact])} is no whole number, or lost digits as {ids.dtype}. Use int64."
            )
            return None
    return ids.astype(np.int64, copy=False)


def _shaped(task: str, values: NDArray[Any], problems: Problems) -> NDArray[np.float64] | None:
    if not len(values):
        return np.empty({"boxes": (0, 4), "keypoints": (0, 0, 2), "pose3d": (0, 0, 3)}[task])
    if task == "keypoints" and values.ndim == 3 and values.shape[2] == 3:
        values = values[..., :2]  # Each point's confidence plays no part in OKS.
    expected = {"boxes": (2, 4), "keypoints": (3, 2), "pose3d": (3, 3)}[task]
    if (values.ndim, values.shape[-1]) != expected or not values.size:
        problems.add(f"{VALUES[task][0]} has the shape {values.shape}. It needs {VALUES[task][1]}.")
        return None
    return values.astype(np.float64, copy=False)


def _check_numbers(key: str, values: NDArray[np.float64], ids: NDArray[np.int64], problems: Problems) -> None:
    # Both comparisons are false if there is a NaN.
    if values.size and not (values.min() > -MAX_COORDINATE and values.max() < MAX_COORDINATE):
        wrong = ~(np.abs(values) < MAX_COORDINATE).reshape(len(values), -1).all(axis=1)
        problems.add(
            f"{key} is NaN, empty, infinite or overflowing at id {some(ids[wrong])}. "
            "Give a finite best guess for every value."
        )
