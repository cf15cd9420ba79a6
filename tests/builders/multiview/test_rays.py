import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing.geometry.vectors import unit
from golfswing_builders.multiview.rays import intersect_rays


def test_skew_rays_meet_halfway_and_parallel_ones_nowhere():
    origins = np.array([[-2.0, 0, 0], [0, -3, 0.2], [5, 5, 5]])
    lost, x, y = [np.nan] * 3, [1, 0, 0], [0, 1, 0]
    found, agreeing = intersect_rays(origins, np.array([[x, x, x], [y, x, lost], [lost, lost, lost]]), 0.05)
    assert found == pytest.approx(np.array([[0, 0, 0.1], lost, lost]), nan_ok=True)
    assert not agreeing.any()


@given(st.integers(0, 999), st.integers(0, 2))
def test_one_bad_camera_of_three_is_outvoted(seed, bad):
    rng = np.random.default_rng(seed)
    origins, points = 4 * np.eye(3) + rng.normal(0, 0.3, (3, 3)), rng.uniform(-1, 1, (30, 3))
    rays = unit(points - origins[:, None])
    rays[bad] = unit(rays[bad] + 0.1 * unit(np.cross(rays[bad], rng.normal(size=(30, 3)))))
    found, agreeing = intersect_rays(origins, rays, 0.05)
    assert found == pytest.approx(points)
    assert agreeing.all(axis=1).tolist() == [camera != bad for camera in range(3)]
