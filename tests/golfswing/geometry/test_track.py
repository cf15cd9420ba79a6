import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing.geometry.track import Track, resample


def cubic(times):
    return np.stack([times**3, 2 * times**2 - times, 5 + 0 * times], axis=-1)[..., None, :]


@given(st.lists(st.floats(1.0, 1.19), min_size=1, max_size=5))
def test_a_cubic_path_is_exact_between_samples(times):
    track = Track(cubic(1 + np.arange(20) / 100), np.ones((20, 1), np.uint8), 100, 1.0)
    assert track.at(times)[0] == pytest.approx(cubic(np.array(times)), abs=1e-5)


def test_nothing_crosses_a_gap_or_an_end_and_the_worse_provenance_wins():
    positions = cubic(np.arange(10.0))
    positions[4] = np.nan
    provenance = np.array([1, 1, 1, 1, 0, 1, 1, 2, 3, 1], np.uint8)[:, None]
    times = [-0.01, 0, 3, 3.01, 4.99, 5 - 1e-9, 6, 6.5, 7.5, 9, 9.01]
    found, kinds = Track(positions, provenance, 1, 0).at(times)
    assert kinds[:, 0].tolist() == [0, 1, 1, 0, 0, 1, 1, 2, 3, 1, 0]
    assert np.isnan(found[:, 0, 0]).tolist() == (kinds[:, 0] == 0).tolist()
    assert found[7, 0, 0] == pytest.approx(6.5**3)


def test_each_point_may_have_its_own_time():
    track = Track(cubic(np.arange(6.0)).repeat(2, axis=1), np.ones((6, 2), np.uint8), 1, 0)
    assert track.at([[1.5, 2.5]])[0][0, :, 0] == pytest.approx([1.5**3, 2.5**3])


def test_resampling_follows_a_cubic_at_uneven_times_and_crosses_no_gap():
    times_s = np.array([0, 0.1, 0.25, 0.3, 0.5, 0.6, 0.7, 0.9])
    points = np.tile((times_s**3)[:, None, None], (1, 2, 1))
    points[[4, 6], 1] = np.nan
    found = resample(times_s, points, np.array([-0.1, 0.2, 0.4, 0.6]))[..., 0]
    expected = [[np.nan, np.nan], [0.008, 0.008], [0.064, np.nan], [0.216, 0.216]]
    assert found == pytest.approx(np.array(expected), nan_ok=True)
