import io
import os
import pickle
import zipfile
from collections import OrderedDict, defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing_builders import import_release
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.unpickle import plain, read_pickled_npz
from golfswing_schemas.errors import GolfSwingError

ARRAY = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


class Calls:
    def __init__(self, function, *arguments):
        self.recipe = function, arguments

    def __reduce__(self):
        return self.recipe


def load(pickled):
    npy, npz = io.BytesIO(), io.BytesIO()
    np.lib.format.write_array_header_1_0(npy, {"descr": "|O", "fortran_order": False, "shape": ()})
    with zipfile.ZipFile(npz, "w") as archive:
        archive.writestr("item.npy", npy.getvalue() + pickled)
    files = Files(Path("data"), {"a.npz": npz.tell()}, lambda _: io.BytesIO(npz.getvalue()))
    return read_pickled_npz(files, "a.npz")["item"]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize(
    "array", [ARRAY, ARRAY.T, ARRAY[:, ::2], ARRAY.astype(">f8"), ARRAY.astype(np.int16)]
)
def test_arrays_are_read_as_numpy_reads_them(protocol, array):
    loaded = load(pickle.dumps(np.array({"a": array}), protocol))
    np.testing.assert_array_equal(plain(loaded["a"]), array, strict=False)


def test_the_pickles_of_numpy_1_are_read():
    old = pickle.dumps(np.array({"a": ARRAY}), 3).replace(b"numpy._core", b"numpy.core")
    np.testing.assert_array_equal(plain(load(old)["a"]), ARRAY)


def test_other_plain_containers_and_numpy_scalars_are_read():
    value = OrderedDict({np.str_("G1"): defaultdict(dict, n=np.int64(22))})
    assert load(pickle.dumps(np.array(value), 4)) == {"G1": {"n": 22}}


@pytest.mark.parametrize("member", ["positions_2d", "metadata", "unused"])
def test_a_pickle_that_would_run_code_is_refused(npz_only, tmp_path, member, data_home):
    path, trace = npz_only.folder / "data_2d_golf_gt.npz", tmp_path / "trace"
    np.savez(path, **{"positions_2d": npz_only.pixels, member: {"G1": Calls(os.mkdir, str(trace))}})
    with pytest.raises(GolfSwingError, match=rf"{member}\.npy is refused.*mkdir"):
        import_release(npz_only.folder)
    assert not trace.exists()
    assert not any(data_home.iterdir())
    np.load(path, allow_pickle=True)[member]
    assert trace.exists()


@pytest.mark.parametrize(
    "pickled",
    [
        pickle.dumps(Calls(eval, "1")),
        pickle.dumps(Calls(np.load, "other.npy", None, True)),
        pickle.dumps(Calls(np.ndarray, (1,), np.dtype("O"), bytes(8))),
        pickle.dumps(Calls(np.float64(0).__reduce__()[0], np.dtype("O"), bytes(8))),
        pickle.dumps(np.zeros(1, [("a", "O")])),
        b"\x80\x04Nr\xff\xff\xff\x7f.",
        b"\x80\x04\x8e" + (2**40).to_bytes(8, "little"),
    ],
    ids=[
        "eval",
        "numpy's load",
        "bytes as objects",
        "an object scalar",
        "records",
        "vast memo",
        "vast bytes",
    ],
)
def test_other_pickles_that_are_not_plain_data_are_refused(pickled):
    with pytest.raises(GolfSwingError, match="is refused"):
        load(pickled)


@given(st.data())
def test_a_damaged_pickle_raises_nothing_but_our_error(data):
    pickled = bytearray(pickle.dumps(np.array({"a": ARRAY[0, 0]}), 4))
    place = data.draw(st.integers(0, len(pickled) - 1))
    with pytest.raises(GolfSwingError):
        load(bytes(pickled[:place]))
    pickled[place] = data.draw(st.integers(0, 255))
    with suppress(GolfSwingError):
        load(bytes(pickled))
