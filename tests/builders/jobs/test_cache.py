import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from golfswing_builders.calibration.results import Calibration, CalibrationQuality
from golfswing_builders.calibration.rig import calibration_inputs
from golfswing_builders.jobs.cache import cache_key, from_json, source_sha256, to_json
from golfswing_builders.jobs.job import hash_file
from golfswing_builders.pipeline.read import calibration_job
from golfswing_builders.recipe.inputs import Inputs
from golfswing_schemas.recipe import CameraSettings, MocapSettings
from tests.releases import CAMERAS

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(0, 2)
    | st.sampled_from([0.0, 1.0, "", "1", "None", np.inf, -np.inf]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


def key(value):
    return cache_key("test", value)


@given(st.lists(VALUES, min_size=8, max_size=8))
def test_only_equal_values_have_equal_keys(values):
    assert len({key(value) for value in values}) == len({repr(value) for value in values})


def test_arrays_differ_by_shape_type_and_last_bit():
    zeros = [np.zeros(4), np.zeros((2, 2)), np.zeros(4, np.int64), np.full(4, 5e-324)]
    assert len(set(map(key, zeros))) == 4
    assert key(np.arange(6.0)[::2]) == key(np.array([0.0, 2, 4]))


@pytest.mark.parametrize("value", [object(), np.array([None]), Path("not its content")])
def test_what_cannot_be_told_apart_gets_no_key(value):
    with pytest.raises(TypeError):
        key([value])


def test_an_edit_to_any_source_file_is_seen(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/c.py").write_text("LIMIT = 1")
    before = source_sha256(tmp_path / "a")
    assert source_sha256(shutil.copytree(tmp_path / "a", tmp_path / "copy")) == before
    (tmp_path / "a/b/c.py").write_text("LIMIT = 2")
    assert source_sha256(tmp_path / "a") != before


def test_a_calibration_rests_on_its_files_and_settings_but_not_on_names(tmp_path):
    def key_of(name, square_mm=90, up="z", last="photograph"):
        (tmp_path / name).mkdir(exist_ok=True)
        for file, text in {"1.jpg": "one", "2.jpg": last, "a.png": "anchor", "a.c3d": "markers"}.items():
            (tmp_path / name / file).write_text(text)
        places = dict.fromkeys("abc", (0, 0, 0))
        settings = CameraSettings(
            board={"images": f"{name}/*.jpg", "corners": (9, 6), "square_mm": square_mm},
            anchor={"image": f"{name}/a.png", "mocap": f"{name}/a.c3d", "markers_mm": places},
        )
        files = {path: hash_file(path) for path in calibration_inputs(settings, tmp_path).values()}
        inputs = Inputs(None, tmp_path / "recipe.toml", None, files, None)
        return calibration_job(settings, MocapSettings(up=up), inputs).key

    assert key_of("Jane") == key_of("John")
    assert len({key_of("a"), key_of("a", square_mm=91), key_of("a", up="y"), key_of("a", last="other")}) == 4


@given(arrays(st.sampled_from([np.float32, np.float64]), array_shapes(min_side=0)), st.floats(0, 9))
def test_a_result_comes_back_to_the_bit(corners, rms_px):
    quality = CalibrationQuality(rms_px=rms_px, corners_px=corners, warnings=("é\n",))
    result = Calibration((CAMERAS["front"],), quality, (CAMERAS["side"],), (np.ones(2),))
    assert key(from_json(to_json(result), Calibration)) == key(result)
    assert to_json(replace(quality, rms_px=np.float64(rms_px))) == to_json(quality)


def test_a_path_is_never_stored():
    with pytest.raises(TypeError):
        to_json([Path("Jane Roe.mp4")])
