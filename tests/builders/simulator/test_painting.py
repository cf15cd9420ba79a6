from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing.geometry.transform import Transform
from golfswing_builders.simulator.render.lighting import Light
from golfswing_builders.simulator.render.mesh import join, loft
from golfswing_builders.simulator.render.painting import paint
from golfswing_builders.simulator.render.viewpoint import Shutter, Viewpoint

# A metre at a depth of 1 m is a pixel, and the light leaves a square that faces the camera its own colour.
VIEW = Viewpoint(Transform(np.eye(3), np.zeros(3)), (101, 101), 1, (0, 0))
LIGHT = Light(np.array([0.0, 0, 1]), direct=0, ambient=1 / 0.7, tint=np.ones(3))
SQUARE = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]])
STILL = Shutter(0)
# Edges fall on half pixels, so one shape may be a quarter of a pixel off.
ROUNDING_PX = 0.26


def square_mesh(segment, gray):
    tube = loft([(segment, 0, 1, 1, 0), (segment, 1, 1, 1, 0)], 2, np.full(3, gray))
    return replace(tube, triangles=np.array([[0, 1, 2], [0, 2, 3]]), texels=tube.texels[:2])


def squares(centres, shutter=STILL, velocity_px_s=(0, 0), depths=(1,), grays=(255,), segments=("club",) * 2):
    """A 101 × 101 picture of squares that are 6 px wide. The first of them moves."""
    corners = np.array(centres, float)[:, None] + 3 * SQUARE + np.zeros((len(shutter.moments_s), 1, 1, 1))
    corners[:, 0] += shutter.moments_s[:, None, None] * velocity_px_s
    points = np.concatenate([corners, np.ones_like(corners[..., :1])], axis=-1) * np.reshape(
        depths, (-1, 1, 1)
    )
    mesh = join([square_mesh(segment, gray) for segment, gray in zip(segments, grays, strict=False)])
    picture = np.zeros((101, 101, 3), np.uint8)
    paint(mesh, points.reshape(len(points), -1, 3), VIEW, shutter, LIGHT).lay_over(picture)
    return picture[..., 0].astype(float)


def centroid(gray):
    return np.array([gray.sum(axis=0), gray.sum(axis=1)]) @ np.arange(len(gray)) / gray.sum()


def test_positions_have_no_bias_in_opencvs_convention_and_areas_are_true():
    centres = np.random.default_rng(0).uniform(20, 80, (200, 2))
    pictures = [squares([centre]) for centre in centres]
    errors = np.array([centroid(picture) for picture in pictures]) - centres
    assert np.abs(errors.mean(axis=0)).max() < 0.04
    assert np.abs(errors).max() < ROUNDING_PX
    assert np.mean([picture.sum() for picture in pictures]) / 255 == pytest.approx(36, rel=0.01)


@pytest.mark.parametrize(("depths", "seen"), [((1, 2), 100), ((2, 1), 200)])
def test_the_nearer_face_hides_the_farther(depths, seen):
    assert squares([(50, 50), (51, 50)], depths=depths, grays=(100, 200))[50, 50] == seen


def test_blur_is_as_long_as_the_exposure_and_centred_on_the_timestamp():
    blurred = squares([(50, 50)], Shutter(0.004), (5000, 0))
    assert centroid(blurred) == pytest.approx((50, 50), abs=ROUNDING_PX)
    assert np.count_nonzero(blurred[50]) == pytest.approx(6 + 20, abs=2)
    assert blurred.sum() == pytest.approx(squares([(50, 50)]).sum(), rel=0.05)


@pytest.mark.parametrize(("depths", "seen"), [((1, 2), 100 + (200 - 100) * 6 / 20), ((2, 1), 100)])
def test_a_blurred_club_is_a_veil_before_the_body_and_hidden_behind_it(depths, seen):
    picture = squares([(50, 50)] * 2, Shutter(0.004), (5000, 0), depths, (200, 100), ("club", "chest"))
    assert picture[50, 49:52].mean() == pytest.approx(seen, abs=3)


@pytest.mark.parametrize(("readout_s", "row", "shift"), [(0.02, 90, 8), (0.02, 50, 0), (-0.02, 75, -5)])
def test_a_rolling_shutter_takes_lower_rows_later(readout_s, row, shift):
    seen = squares([(50, row)], Shutter(0, readout_s), (1000, 0))
    assert centroid(seen) == pytest.approx((50 + shift, row), abs=ROUNDING_PX)


@given(st.sampled_from([-1e12, -9000, -50, 160, 9000, np.nan]), st.floats(-200, 200))
def test_what_is_out_of_view_leaves_no_trace(x, y):
    assert (squares([(x, y), (50, 50)], depths=(1, 2), grays=(9, 255)) == squares([(50, 50)])).all()
    assert not squares([(x, y)]).any()
