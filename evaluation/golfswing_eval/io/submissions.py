"""From a predictions file, or its contents in memory, to a checked submission."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from golfswing.files.textfiles import require_file
from golfswing_eval.io.coco_json import read_results
from golfswing_eval.io.table_files import read_npz, read_parquet, refuse_repeats
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.submission import Submission, make_submission, task_columns

#: A file; arrays by column name; an Arrow table; or COCO results as a list.
Predictions: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | pa.Table | Sequence[Mapping[str, Any]]

FORMATS = (".json", ".parquet", ".npz")


def read_submission(predictions: Predictions, task: str, problems: Problems) -> Submission:
    """Raises if nothing can be made of the predictions. Lesser faults are left in `problems`."""
    name = os.fspath(predictions) if isinstance(predictions, str | os.PathLike) else "predictions"
    try:
        columns = _columns(predictions, task, problems)
    except GolfSwingError as error:
        raise GolfSwingError(f"{name}: {str(error).removeprefix(f'{Path(name)}: ')}") from None
    submission = None if columns is None else make_submission(name, task, columns, problems)
    if submission is None:
        problems.raise_if_any(name)
        raise RuntimeError("a submission was refused without a reason")
    return submission


def _columns(predictions: Predictions, task: str, problems: Problems) -> Mapping[str, Any] | None:
    if isinstance(predictions, pa.Table):
        refuse_repeats(predictions.column_names, task_columns(task))
        return _from_arrow(predictions, predictions.column_names, task, problems)
    if isinstance(predictions, list | tuple):
        return read_results(predictions, task, problems)
    if not isinstance(predictions, str | os.PathLike):
        if not hasattr(predictions, "keys"):
            raise GolfSwingError(f"give a file, or a dict of arrays: {', '.join(task_columns(task))}.")
        return dict(cast(Mapping[str, Any], predictions))

    path = Path(predictions)
    require_file(path)
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise GolfSwingError("predictions must be COCO results (.json) or a table (.parquet or .npz).")
    if suffix == ".json":
        return read_results(path, task, problems)
    if suffix == ".npz":
        return read_npz(path, task_columns(task))
    return _from_arrow(*read_parquet(path, task_columns(task)), task, problems)


def _from_arrow(table: pa.Table, names: list[str], task: str, problems: Problems) -> dict[str, Any] | None:
    """Columns that the task does not read keep their names, for messages, and no data."""
    columns: dict[str, Any] = dict.fromkeys(names)
    whole = True
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in task_columns(task):
            columns[name] = _to_numpy(name, column, problems)
            whole &= columns[name] is not None
    return columns if whole else None


def _to_numpy(name: str, column: pa.ChunkedArray, problems: Problems) -> Any:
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
            lengths = pc.list_value_length(array).fill_null(0).to_numpy()
            if len(lengths) and (odd := lengths != np.bincount(lengths).argmax()).any():
                rows = np.unique(np.flatnonzero(odd) // (len(lengths) // shape[0])) + 1
                problems.add(
                    f"{name} is empty, or has another number of values than the other rows, in row "
                    f"{some(rows)}. Every row needs the same number."
                )
                return None
            shape.append(int(lengths.max(initial=0)))
        array = array.flatten()
    if isinstance(array, pa.DictionaryArray):
        # numpy gives every row the room of the longest name, at four bytes a letter.
        longest = max((len(str(value)) for value in array.dictionary.to_pylist()), default=0)
        limits.TABLE_BYTES.check(4 * longest * len(array))
    return array.to_numpy(zero_copy_only=False).reshape(shape)
