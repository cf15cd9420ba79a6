"""Labels: the columns of the `poses` table as numpy arrays, one row for each frame.

A null of the table is NaN in a float array, "" in `phase` and −1 in `source_id`. The npz files hold the same.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from golfswing.arrays import Ints, Mask
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import Skeleton
from golfswing_schemas.tables import POINT_COLUMNS, Config, table_schema

Labels = dict[str, NDArray[Any]]

#: What stands for null, by numpy's kind of type.
_BLANKS = {"f": np.nan, "U": "", "i": -1}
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
    """Some rows of every column."""
    return {name: column[rows] for name, column in labels.items()}


def concatenate(parts: Sequence[Labels]) -> Labels:
    """The rows of several labels with the same columns, one after another."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def batches(parts: Sequence[Labels], rows: int) -> Iterator[Labels]:
    """The same rows, `rows` at a time."""
    held: list[Labels] = []
    room = rows
    for rest in parts:
        while (count := len(rest["id"])) >= room:
            yield concatenate([*held, take(rest, slice(room))])
            held, rest, room = [], take(rest, slice(room, None)), rows
        held.append(rest)
        room -= count
    if room < rows:
        yield concatenate(held)


def clip_slices(labels: Labels) -> Iterator[slice]:
    """The rows of each clip (one trial seen by one camera), which a release keeps together and in order."""
    changes = np.any([labels[key][1:] != labels[key][:-1] for key in ("subject", "trial", "camera")], axis=0)
    edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(labels["subject"])]
    return (slice(start, stop) for start, stop in pairwise(edges) if stop > start)


def by_clip(labels: Labels | None) -> dict[tuple[str, ...], Labels]:
    """The rows of each clip, by its subject, trial and camera."""
    parts = [take(labels, rows) for rows in clip_slices(labels)] if labels else []
    return {tuple(str(part[key][0]) for key in ("subject", "trial", "camera")): part for part in parts}


def clip_keys(rows: pa.Table, names: Sequence[str]) -> tuple[list[tuple[str, ...]], Ints]:
    """The distinct values that a table has in these columns of text, and which of them each row has."""
    import pyarrow.compute as pc  # Slow to import, and only protocols and format 1 need it.

    joined = pc.binary_join_element_wise(*rows.select(names).columns, "\0")
    coded = joined.combine_chunks().dictionary_encode()
    return [tuple(key.split("\0")) for key in coded.dictionary.to_pylist()], np.asarray(coded.indices)


def in_picture(labels: Labels) -> Mask:
    """(T, K) Which `keypoints_2d` lie in their picture. People may put one on the far edge, or past it."""
    points, size = labels["keypoints_2d"], np.column_stack([labels["width"], labels["height"]])[:, None]
    return np.asarray(((points >= -0.5) & (points <= size)).all(axis=-1))


def describe_checks(checks: NDArray[np.str_]) -> str:
    """How many of these values of the column `check` are not "confirmed", as a sentence."""
    counts = {name: int(np.sum(checks == name)) for name in ("unchecked", "accepted")}
    if not any(counts.values()):
        return f"All {len(checks):,} rows are confirmed against the pictures."
    kinds = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return (
        f"{sum(counts.values()):,} of {len(checks):,} rows are not confirmed against the pictures ({kinds})."
    )


def fingerprint(
    clips: Mapping[str, Iterable[Labels]],
    cameras_json: str,
    skeleton: Skeleton,
    format_version: int = 2,
    swings: pa.Table | None = None,
) -> str:
    """A SHA-256 of the labels of each split's clips, the text of `cameras.json` and the skeleton.

    It does not depend on how the labels are stored. Format 1 left out the skeleton and the column `check`.
    The rows of `others` follow a split's clips. Give `swings` where they do not follow from the points.
    """
    digest = hashlib.sha256(cameras_json.encode())
    names = table_schema("others", skeleton, ["confidence"]).names
    if format_version == 1:
        names.remove("check")
    else:
        digest.update(skeleton.model_dump_json(exclude_defaults=True).encode())
    for split in sorted(clips):
        for labels in clips[split]:
            digest.update(f"{split}\0{len(labels['id'])}\0".encode())
            for column in (labels[name] for name in names if name in labels):
                if column.dtype.kind == "U":
                    digest.update("\0".join([*column.tolist(), ""]).encode())
                else:  # NaN has many bit patterns.
                    digest.update(np.where(np.isnan(column), np.inf, column).astype("<f8").tobytes())
    if swings is not None:
        digest.update("".join(sorted(map(json.dumps, swings.to_pylist()))).encode())
    return digest.hexdigest()


def to_table(labels: Labels, skeleton: Skeleton, config: Config = "poses") -> pa.Table:
    """The labels as a `poses` or `others` table."""
    schema = table_schema(config, skeleton, labels)
    return pa.table([_to_arrow(field, labels[field.name]) for field in schema], schema=schema)


def empty_point_columns(rows: int) -> Labels:
    """The columns of points for a skeleton that has none. They are not stored, but code may read them."""
    return {name: np.zeros((rows, 0, *shape), dtype) for name, (shape, dtype) in POINT_COLUMNS.items()}


def flat_columns(labels: Labels, skeleton: Skeleton) -> Labels:
    """The same labels with one number in each column: `left_wrist_2d_x`, `box_club_width` and so on."""
    flat: Labels = {}
    for name, values in labels.items():
        if values.ndim == 1:
            flat[name] = values
        elif name.startswith("box_"):
            flat |= {f"{name}_{side}": values[:, i] for i, side in enumerate(("x", "y", "width", "height"))}
        elif values.ndim == 2:
            flat |= {f"{point}_{name}": values[:, k] for k, point in enumerate(skeleton.keypoints)}
        else:
            flat |= {
                f"{point}_{name.removeprefix('keypoints_')}_{axis}": values[:, k, i]
                for k, point in enumerate(skeleton.keypoints)
                for i, axis in enumerate("xyz"[: values.shape[2]])
            }
    return flat


def from_table(table: pa.Table) -> Labels:
    """The columns of a `poses` table as arrays."""
    columns = (c.combine_chunks() if len(c) else pa.nulls(0, c.type) for c in table.columns)
    return dict(zip(table.column_names, map(_from_arrow, columns), strict=True))


def from_tables(tables: Iterable[pa.Table], rows: int) -> Labels:
    """As `from_table`, for several tables that have `rows` rows in all. Only one is in memory at a time."""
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
        array = nested_array(values)
    elif field.name.startswith("box_"):
        known = ~np.isnan(values[:, 0])
        offsets, boxes = flat_array(np.append(0, 4 * known.cumsum())), flat_array(values[known].ravel())
        array = pa.ListArray.from_arrays(offsets.cast(pa.int32()), boxes, mask=flat_array(~known))
    elif field.name in ("phase", "source_id"):
        array = flat_array(values, values != ("" if field.name == "phase" else -1))
    else:
        array = flat_array(values, ~np.isnan(values) if values.dtype.kind == "f" else None)
    return array.cast(field.type)


def nested_array(values: NDArray[Any]) -> pa.Array:
    """An Arrow array with an entry for each row: lists of fixed size, if there are more axes."""
    array = flat_array(values.ravel())
    for size in values.shape[:0:-1]:
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def flat_array(values: NDArray[Any], known: Mask | None = None) -> pa.Array:
    """As `pa.array`, but without importing pandas, which is slow. A value that is not `known` is null."""
    valid = None if known is None else pa.py_buffer(np.packbits(known, bitorder="little"))
    if values.dtype.kind in "UO":
        return binary_array([text.encode() for text in values.tolist()], valid).view(pa.string())
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, pa.py_buffer(data)])


def binary_array(values: Sequence[bytes], valid: pa.Buffer | None = None) -> pa.Array:
    """An Arrow array of bytes, which must be under 2 GB in all. `valid` is Arrow's bitmap of non-nulls."""
    buffers = map(pa.py_buffer, (np.array([0, *accumulate(map(len, values))], np.int32), b"".join(values)))
    return pa.Array.from_buffers(pa.binary(), len(values), [valid, *buffers])


def fill_nulls(table: pa.Table) -> pa.Table:
    """Any of the tables, with NaN, "" and −1 in place of null."""
    for index, (field, column) in enumerate(zip(table.schema, table.columns, strict=True)):
        if column.null_count or pa.types.is_list(field.type):
            table = table.set_column(index, field, _filled(column.combine_chunks()))
    return table


def _filled(array: pa.Array) -> pa.Array:
    if pa.types.is_list(array.type):
        if array.null_count:  # Only boxes.
            return array.fill_null(pa.scalar([np.nan] * 4, array.type))
        return pa.ListArray.from_arrays(array.offsets, _filled(array.values), array.type)
    if not array.null_count:
        return array
    return array.fill_null({pa.string(): "", pa.int64(): -1}.get(array.type, np.nan))


def numbers_to_numpy(array: pa.Array) -> NDArray[Any]:
    """Flat numbers or booleans with no null. pyarrow's own `to_numpy` imports pandas, which is slow."""
    if pa.types.is_boolean(array.type):
        return numbers_to_numpy(array.cast(pa.uint8())).view(bool)
    return np.from_dlpack(array).copy()


def _from_arrow(array: pa.Array) -> NDArray[Any]:
    if pa.types.is_fixed_size_list(array.type):
        values = _from_arrow(array.flatten())
        return values.reshape(len(array), array.type.list_size, *values.shape[1:])
    if array.null_count:
        known = _from_arrow(array.drop_null())
        values = np.full((len(array), *known.shape[1:]), _BLANKS[known.dtype.kind], known.dtype)
        values[numbers_to_numpy(array.is_valid())] = known
        return values
    if pa.types.is_list(array.type):  # Only boxes.
        return _from_arrow(array.flatten()).reshape(-1, 4)
    if pa.types.is_string(array.type):
        coded = array.dictionary_encode()
        return np.take(np.array(coded.dictionary.to_pylist(), np.str_), numbers_to_numpy(coded.indices))
    return numbers_to_numpy(array)
