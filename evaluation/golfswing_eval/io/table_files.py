"""Some columns of an npz or Parquet file. Both are compressed, so sizes are checked before unpacking."""

import math
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from golfswing.posefiles.reading import NUMPY_DAMAGE
from golfswing.posefiles.tables import refuse_repeats
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

#: From the names of a table's columns to those that are wanted.
Choice = Callable[[list[str]], Collection[str]]

_DAMAGE = (*NUMPY_DAMAGE, pa.ArrowException)


def chosen(names: list[str], choose: Choice) -> list[str]:
    """Those of a table's `names` that are wanted. Raises `GolfSwingError` if one of them is repeated."""
    wanted = choose(names)
    refuse_repeats(present := [name for name in names if name in wanted])
    return present


def read_npz(path: Path, choose: Choice) -> dict[str, Any]:
    """Every array's name, with None for those that are not chosen."""
    with _reading("npz"), zipfile.ZipFile(path) as archive:
        names = [info.filename.removesuffix(".npy") for info in archive.infolist()]
        members = {name: archive.infolist()[names.index(name)] for name in chosen(names, choose)}
        limits.TABLE_BYTES.check(sum(info.file_size for info in members.values()))
        limits.TABLE_NUMBERS.check(sum(_count(archive, info) for info in members.values()))
        columns: dict[str, Any] = dict.fromkeys(names)
        for name, info in members.items():
            with archive.open(info) as member:
                columns[name] = np.lib.format.read_array(member, allow_pickle=False)
        return columns


def _count(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> int:
    """The numbers in an array. numpy would allocate what its header claims, and read no further than that."""
    with archive.open(info) as member:
        short = np.lib.format.read_magic(member) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(member)
        if dtype.hasobject:
            raise ValueError(f"{info.filename} is a pickle")
        if math.prod(shape) * dtype.itemsize != info.file_size - member.tell():
            raise ValueError(f"the size of {info.filename} does not fit its shape {shape}")
    limits.PREDICTIONS.check(shape[0] if shape else 0)
    return math.prod(shape)


def read_parquet(path: Path, choose: Choice) -> tuple[pa.Table, list[str]]:
    """The chosen columns that the file has, and the names of all."""
    with _reading("parquet"):
        with pq.ParquetFile(path, pre_buffer=True) as file:
            names, rows = file.schema_arrow.names, file.metadata.num_rows
            present = chosen(names, choose)
            chunks = _chunks(file, present)
            texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        limits.TABLE_BYTES.check(sum(abs(chunk.total_uncompressed_size) for chunk in chunks))
        limits.TABLE_NUMBERS.check(sum(abs(chunk.num_values) for chunk in chunks))
        # As a dictionary, a name that many rows share is held once.
        with pq.ParquetFile(path, read_dictionary=texts, page_checksum_verification=True) as file:
            table = file.read(present)
        table.validate(full=True)
        if present and table.num_rows != rows:
            raise ValueError(f"it holds {table.num_rows:,} of its {rows:,} rows")
    return table, names


def _chunks(file: pq.ParquetFile, names: list[str]) -> list[pq.ColumnChunkMetaData]:
    """What the footer says of these columns, in each row group."""
    limits.PREDICTIONS.check(file.metadata.num_rows)
    if not names or not file.num_row_groups:
        return []
    # Asked for a damaged entry, pyarrow 27 aborts the process. To buffer a first row it goes through the same
    # entries, and there it raises.
    next(file.iter_batches(1, columns=names), None)
    leaves = [index for index, parts in enumerate(file.reader.column_paths) if parts[0] in names]
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    limits.PREDICTIONS.check(sum(abs(group.num_rows) for group in groups))
    return [group.column(leaf) for group in groups for leaf in leaves]


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise GolfSwingError(
            f"cannot be read as {kind} ({error}). Write it again, from plain arrays of numbers."
        ) from None
