"""One image out of a shard, in any order."""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import pyarrow.parquet as pq


def read_image(path: Path, sha256: str, row: int) -> tuple[int, bytes]:
    """The id and JPEG in a row of the shard, which is known to have that hash."""
    footer, starts = _footer(path, sha256)
    group = bisect_right(starts, row) - 1
    with pq.ParquetFile(path, metadata=footer, pre_buffer=False) as file:
        rows = file.read_row_group(group, ["id", "image.bytes"], use_threads=False)
    return rows["id"][row - starts[group]].as_py(), rows["image"][row - starts[group]]["bytes"].as_py()


# Parsing a footer takes longer than reading the image. Each may hold a few megabytes.
@lru_cache(maxsize=48)
def _footer(path: Path, sha256: str) -> tuple[pq.FileMetaData, list[int]]:
    """With the first row of each row group."""
    footer = pq.read_metadata(path)
    sizes = (footer.row_group(group).num_rows for group in range(footer.num_row_groups - 1))
    return footer, [0, *accumulate(sizes)]
