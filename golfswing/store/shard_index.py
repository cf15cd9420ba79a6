"""Where each picture lies in a shard, so that one can be read without the rest of its row group."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from golfswing.arrays import Ints

_PICTURES = "image.bytes"


@dataclass(frozen=True, eq=False)
class ShardIndex:
    """For each row: its id, its row group, and where its picture starts in the file and how long it is.

    Uncompressed Parquet stores a value as it is, after its length. The start is −1 where it is not so.
    """

    ids: Ints
    groups: Ints
    starts: Ints
    lengths: Ints

    @classmethod
    def of(cls, path: Path) -> "ShardIndex":
        rows = []
        with path.open("rb") as raw, pq.ParquetFile(path, pre_buffer=False) as file:
            column = [one.path for one in file.schema].index(_PICTURES)
            for group in range(file.num_row_groups):
                chunk, end = file.metadata.row_group(group).column(column), 0
                raw.seek(chunk.data_page_offset)
                stored = raw.read(chunk.total_compressed_size)
                for frame_id, picture in zip(*_row_group(file, group), strict=True):
                    start = stored.find(len(picture).to_bytes(4, "little") + picture[:16], end) + 4
                    place = -1
                    if stored.startswith(picture, start):
                        place, end = chunk.data_page_offset + start, start + len(picture)
                    rows.append((frame_id, group, place, len(picture)))
        return cls(*np.array(rows, np.int64).reshape(-1, 4).T)

    def read(self, path: Path, row: int) -> bytes:
        """The picture in a row of the shard at `path`."""
        if self.starts[row] < 0:
            with pq.ParquetFile(path, pre_buffer=False) as file:
                group = int(self.groups[row])
                return _row_group(file, group)[1][row - int(self.groups.searchsorted(group))]
        with path.open("rb") as raw:
            raw.seek(self.starts[row])
            return raw.read(self.lengths[row])


def _row_group(file: pq.ParquetFile, group: int) -> tuple[list[int], list[bytes]]:
    rows = file.read_row_group(group, ["id", _PICTURES], use_threads=False)
    return rows["id"].to_pylist(), rows["image"].flatten()[0].to_pylist()
