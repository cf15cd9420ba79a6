"""Labels: the columns of the `poses` table as numpy arrays, one row for each frame.

A null of the table is NaN in a float array, "" in `phase` and −1 in `source_id`. The npz files hold the same.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from golfswing.arrays import Ints
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.tables import POSES

Labels = dict[str, NDArray[Any]]

_FRAME_BITS = 20
MAX_FRAMES = 2**_FRAME_BITS


def frame_ids(subject: str, trial: str, camera: str, frames: Ints) -> Ints:
    """Ids below 2^53 that depend on the key alone: 33 bits from a hash of the clip, then the frame."""
    if frames.max(initial=0) >= MAX_FRAMES:
        raise GolfSwingError(
            f"frame {frames.max():,} is past the limit of {MAX_FRAMES:,}. Split the recording."
        )
    digest = hashlib.sha256("\0".join((subject, trial, camera)).encode()).digest()
    clip = 1 + int.from_bytes(digest[:8]) % (2 ** (53 - _FRAME_BITS) - 1)
    return np.asarray(frames.astype(np.int64) + (clip << _FRAME_BITS), dtype=np.int64)


def take(labels: Labels, rows: slice | NDArray[Any]) -> Labels:
    return {name: column[rows] for name, column in labels.items()}


def concatenate(parts: Sequence[Labels]) -> Labels:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def clip_slices(labels: Labels) -> Iterator[slice]:
    """The rows of each clip (one trial seen by one camera), which a release keeps together and in order."""
    changes = np.any([labels[key][1:] != labels[key][:-1] for key in ("subject", "trial", "camera")], axis=0)
    edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(labels["subject"])]
    return (slice(start, stop) for start, stop in pairwise(edges) if stop > start)


def to_table(labels: Labels) -> pa.Table:
    return pa.table([_to_arrow(field, labels[field.name]) for field in POSES], schema=POSES)


def from_table(table: pa.Table) -> Labels:
    return {name: _from_arrow(name, table[name].combine_chunks()) for name in table.column_names}


def _to_arrow(field: pa.Field, values: NDArray[Any]) -> pa.Array:
    if pa.types.is_fixed_size_list(field.type):
        array = pa.array(values.ravel())
        for size in values.shape[:0:-1]:
            array = pa.FixedSizeListArray.from_arrays(array, size)
        return array.cast(field.type)
    if field.name.startswith("box_"):
        return pa.array([None if np.isnan(box[0]) else box for box in values], field.type)
    if field.name in ("phase", "source_id"):
        return pa.array(values, field.type, mask=values == ("" if field.name == "phase" else -1))
    return pa.array(values, field.type, from_pandas=True)


def _from_arrow(name: str, array: pa.Array) -> NDArray[Any]:
    if name.startswith("box_"):
        boxes = np.full((len(array), 4), np.nan)
        boxes[array.is_valid().to_numpy(zero_copy_only=False)] = array.flatten().to_numpy().reshape(-1, 4)
        return boxes
    if pa.types.is_string(array.type):
        coded = array.fill_null("").dictionary_encode()
        return np.asarray(np.array(coded.dictionary.to_pylist(), dtype=np.str_)[coded.indices.to_numpy()])
    shape = [len(array)]
    while pa.types.is_fixed_size_list(array.type):
        shape.append(array.type.list_size)
        array = array.flatten()
    if name == "source_id":
        array = array.fill_null(-1)
    return np.asarray(array.to_numpy(zero_copy_only=False, writable=True).reshape(shape))
