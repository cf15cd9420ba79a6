import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing.store.shard_index import ShardIndex

PLAIN = {"compression": "none", "use_dictionary": False, "write_statistics": False}


@pytest.mark.parametrize("options", [PLAIN, {"compression": "zstd"}, {"compression": "none"}])
@given(pictures=st.lists(st.binary(min_size=1, max_size=40) | st.just(b"\4\0\0\0"), min_size=1, max_size=9))
def test_each_row_gives_its_own_picture_however_the_shard_is_stored(tmp_path_factory, options, pictures):
    path, ids = tmp_path_factory.getbasetemp() / "shard.parquet", list(range(7, 7 + len(pictures)))
    images = [{"bytes": picture, "path": "a.jpg"} for picture in pictures]
    pq.write_table(pa.table({"id": ids, "image": images}), path, row_group_size=4, **options)
    index = ShardIndex.of(path)
    assert index.ids.tolist() == ids and [index.read(path, row) for row in range(len(ids))] == pictures
    assert options != PLAIN or not any(
        start < 0 for start, p in zip(index.starts, pictures, strict=True) if len(p) > 8
    )
