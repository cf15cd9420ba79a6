"""Labels: the columns of the `poses` table as numpy arrays, one row for each frame.

A null of the table is NaN in a float array, "" in `phase` and −1 in `source_id`. The npz files hold the same.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from golfswing.arrays import Ints, Mask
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


def from_tables(tables: Iterable[pa.Table], rows: int) -> Labels:
    """Of tables with `rows` in all, which need never be in memory together."""
    labels: Labels = {}
    start = 0
    for table in tables:
        for name, part in from_table(table).items():
            if name not in labels:
                labels[name] = np.zeros((rows, *part.shape[1:]), part.dtype)
            elif part.itemsize > labels[name].itemsize:  # Longer strings than any so far.
                labels[name] = labels[name].astype(part.dtype)
            labels[name][start : start + len(part)] = part
        start += len(table)
    return labels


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
        boxes[_flags(array.is_valid())] = _numbers(array.flatten()).reshape(-1, 4)
        return boxes
    if pa.types.is_string(array.type):
        coded = pc.dictionary_encode(array, null_encoding="encode")
        words = np.array([word or "" for word in coded.dictionary.to_pylist()], dtype=np.str_)
        return np.asarray(words[_numbers(coded.indices)])
    if pa.types.is_boolean(array.type):
        return _flags(array)
    shape = [len(array)]
    while pa.types.is_fixed_size_list(array.type):
        shape.append(array.type.list_size)
        array = array.flatten()
    return _numbers(array).reshape(shape)


def _numbers(array: pa.Array) -> NDArray[Any]:
    """A copy, with NaN or −1 for null. `to_numpy` would import pandas, which takes longer than a read."""
    kind = "f" if pa.types.is_floating(array.type) else "i" if pa.types.is_signed_integer(array.type) else "u"
    values = np.frombuffer(array.buffers()[1] or b"", f"{kind}{array.type.byte_width}")
    values = values[array.offset : array.offset + len(array)].copy()
    if array.null_count:
        values[_flags(array.is_null())] = np.array(np.nan if kind == "f" else -1).astype(values.dtype)
    return values


def _flags(array: pa.Array) -> Mask:
    return _numbers(array.cast(pa.uint8())).view(np.bool_)
