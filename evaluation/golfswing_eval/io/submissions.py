"""From a predictions file, or its contents in memory, to a checked submission."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
import pyarrow as pa

from golfswing.files.textfiles import require_file
from golfswing.labels import numbers_to_numpy
from golfswing.posefiles.layouts import plain_name
from golfswing.posefiles.tables import CSV_SUFFIXES, is_point_column, read_csv
from golfswing_eval.io import flat_tables, tools
from golfswing_eval.io.coco_json import read_results
from golfswing_eval.io.table_files import Choice, chosen, read_npz, read_parquet
from golfswing_eval.options import Task
from golfswing_eval.truth.frames import KEYS, ReleaseFrames
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, Problems, naming, some
from golfswing_schemas.submission import FACT_COLUMNS, VALUES, Submission, make_submission, task_columns

#: A file or folder; arrays by name; an Arrow or pandas table; a list of COCO results; or one of those, read.
Predictions: TypeAlias = (
    str | os.PathLike[str] | Mapping[str, Any] | pa.Table | Sequence[Mapping[str, Any]] | Submission
)

#: The formats that `write_submission` writes.
FORMATS = (".json", ".parquet", ".npz")


def name_of(predictions: Predictions) -> str:
    """What messages call these predictions."""
    if isinstance(predictions, Submission):
        return predictions.name
    return str(Path(predictions)) if isinstance(predictions, str | os.PathLike) else "predictions"


def read_submission(
    predictions: Predictions,
    task: str,
    problems: Problems,
    frames: ReleaseFrames | None = None,
    given: str | None = None,
) -> Submission:
    """Raises if nothing can be made of the predictions. Lesser faults are left in `problems`.

    Predictions that name their frames in another way than by id need the `frames` of a release.
    """
    if isinstance(predictions, Submission):
        return predictions
    with naming(name_of(predictions)):
        columns = _columns(predictions, task, problems, frames)
    if (submission := make_submission(name_of(predictions), task, columns, problems, given)) is None:
        problems.raise_if_any(name_of(predictions))
        raise RuntimeError("a submission was refused without a reason")
    ids_from = frames.release.manifest.ids_from if frames else ""
    if ids_from and submission.facts.ids_from not in ("", ids_from):
        raise GolfSwingError(
            f"{submission.name}: it was predicted on another import ({submission.facts.ids_from}), whose ids "
            f"may mean other pictures than this one's ({ids_from}). Predict again."
        )
    return submission


def read_table(predictions: Predictions, choose: Choice) -> dict[str, Any]:
    """A table's columns by name. One that is not chosen may be None: it keeps its name, for messages."""
    if isinstance(predictions, pa.Table):
        names = predictions.column_names
        return _from_arrow(predictions.select(chosen(names, choose)), names)
    if not isinstance(predictions, str | os.PathLike):
        if not hasattr(predictions, "keys"):
            raise GolfSwingError("give a file, a table, or a dict of arrays by name.")
        return {str(name): column for name, column in dict(cast(Mapping[str, Any], predictions)).items()}
    require_file(path := Path(predictions))
    if (suffix := path.suffix.lower()) in CSV_SUFFIXES:
        return read_csv(path)
    if suffix not in (".npz", ".parquet"):
        raise GolfSwingError(
            "predictions must be a table (.csv, .parquet or .npz) or, for boxes and poses, COCO results "
            "(.json), MMPose's .json files or a folder of Ultralytics' labels."
        )
    return read_npz(path, choose) if suffix == ".npz" else _from_arrow(*read_parquet(path, choose))


def task_of(path: Path) -> Task:
    """The task that a file or folder of predictions is for, from its columns."""
    if path.is_dir():
        first = next((file for file in sorted(path.rglob("*.txt")) if file.stat().st_size), None)
        return "boxes" if first and len(first.read_bytes().splitlines()[0].split()) <= 6 else "keypoints"
    with naming(path):
        require_file(path)
        if path.suffix.lower() == ".json":
            with path.open("rb") as file:
                return "keypoints" if re.search(rb'"(keypoints|meta_info)"', file.read(100_000)) else "boxes"
        names = [*map(plain_name, read_table(path, lambda names: ()))]
    signs: dict[Task, str] = {
        "events": "events|impact(_frame)?",
        "pose3d": r"keypoints_3d|(.*_)?z(_m)?|z_?\d+",
        "keypoints": "keypoints_2d|keypoint|joint|landmark",
        "boxes": "box|(b?box_)?(x|xmin|x_min|left)",
    }
    for task, sign in signs.items():
        if any(re.fullmatch(sign, name) for name in names):
            return task
    return "boxes" if "x2" in names and "x3" not in names else "keypoints"


def _columns(
    predictions: Predictions, task: str, problems: Problems, frames: ReleaseFrames | None
) -> Mapping[str, Any]:
    if isinstance(predictions, list | tuple):
        return read_results(predictions, task, problems)
    path = Path(predictions) if isinstance(predictions, str | os.PathLike) else None
    if path and (path.is_dir() or path.suffix.lower() == ".json"):
        if path.is_dir() or (path.is_file() and tools.is_pose_json(path)):
            return tools.read_tool_output(path, task, frames)
        return read_results(path, task, problems)

    def choose(names: list[str]) -> set[str]:
        wanted = {*task_columns(task), *FACT_COLUMNS, *flat_tables.SYNONYMS, *(() if "id" in names else KEYS)}
        if VALUES[task][0] not in names:
            wanted |= {name for name in names if is_point_column(name) or flat_tables.is_box_column(name)}
        return wanted

    columns = read_table(predictions, choose)
    for other, ours in flat_tables.SYNONYMS.items():
        if other in columns:
            columns.setdefault(ours, columns[other])
    facts = {name: columns.pop(name) for name in FACT_COLUMNS if name in columns}
    if VALUES[task][0] not in columns:
        named = {plain_name(name): column for name, column in columns.items() if column is not None}
        if VALUES[task][0] in (gathered := flat_tables.gather_values(named, task)):
            columns = gathered
    if is_csv := bool(path and path.suffix.lower() in CSV_SUFFIXES):
        columns = flat_tables.from_text(columns)
    if frames and "id" not in columns and set(KEYS) <= set(columns):
        columns["id"] = flat_tables.ids_of_keys(columns, frames)
    elif frames and is_csv and "id" in columns:
        flat_tables.refuse_rounded_ids(columns["id"], frames)
    return columns | facts


def _from_arrow(table: pa.Table, names: list[str]) -> dict[str, Any]:
    return dict.fromkeys(names) | {name: _to_numpy(name, table[name]) for name in table.column_names}


def _to_numpy(name: str, column: pa.ChunkedArray) -> Any:
    if not len(column):
        return np.empty(0)
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if isinstance(array.type, pa.FixedShapeTensorType):
        return array.to_numpy_ndarray()
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    shape = [len(array)]
    while isinstance(array, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        if isinstance(array, pa.FixedSizeListArray) and not array.null_count:
            shape.append(array.type.list_size)
        else:
            lengths = array.value_lengths().fill_null(0).to_numpy()
            if len(lengths) and (odd := lengths != np.bincount(lengths).argmax()).any():
                rows = np.unique(np.flatnonzero(odd) // (len(lengths) // shape[0])) + 1
                raise GolfSwingError(
                    f"{name} is empty, or has another number of values than the other rows, in row "
                    f"{some(rows)}. Every row needs the same number."
                )
            shape.append(int(lengths.max(initial=0)))
        array = array.flatten()
    if isinstance(array, pa.DictionaryArray):
        # numpy gives every row the room of the longest name, at four bytes a letter.
        names = np.array(array.dictionary.to_pylist(), object)
        limits.TABLE_BYTES.check(4 * max((len(str(name)) for name in names), default=0) * len(array))
        if pa.types.is_string(array.type.value_type) and not array.null_count:
            return names[numbers_to_numpy(array.indices)].reshape(shape)
    elif (pa.types.is_floating(array.type) or pa.types.is_integer(array.type)) and not array.null_count:
        return numbers_to_numpy(array).reshape(shape)
    return array.to_numpy(zero_copy_only=False).reshape(shape)
