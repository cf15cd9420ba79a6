import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing_builders.simulator.render.painting import Layer, Shutter, paint

SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
STILL = Shutter(0, 0)
# Edges fall on half pixels, so one shape may be a quarter of a pixel off.
ROUNDING_PX = 0.25


def squares(centres, shutter=STILL, velocity_px_s=(0, 0), depths=(1,), grays=(255,)):
    """A 101 × 101 picture of squares that are 6 px wide."""
    corners = (np.array(centres, float)[:, None] + 3 * SQUARE).reshape(-1, 2)
    pixels = corners + shutter.moments_s[:, None, None] * velocity_px_s
    quads, colours = np.arange(len(corners)).reshape(-1, 4), np.outer(grays, np.ones(3))
    picture = np.zeros((101, 101, 3), np.uint8)
    paint(picture, Layer(pixels, quads, np.zeros(0), np.array(depths, float), colours), shutter)
    return picture[..., 0].astype(float)


def centroid(gray):
    return np.array([gray.sum(axis=0), gray.sum(axis=1)]) @ np.arange(len(gray)) / gray.sum()


def test_positions_have_no_bias_in_opencvs_convention():
    centres = np.random.default_rng(0).uniform(20, 80, (200, 2))
    errors = np.array([centroid(squares([centre])) - centre for centre in centres])
    assert np.abs(errors.mean(axis=0)).max() < 0.04
    assert np.abs(errors).max() < 0.3


@pytest.mark.parametrize(("depths", "seen"), [((1, 2), 100), ((2, 1), 200)])
def test_the_nearer_face_hides_the_farther(depths, seen):
    assert squares([(50, 50), (51, 50)], depths=depths, grays=(100, 200))[50, 50] == seen


def test_blur_is_as_long_as_the_exposure_and_centred_on_the_timestamp():
    blurred = squares([(50, 50)], Shutter(0.004, 0), (5000, 0))
    assert centroid(blurred) == pytest.approx((50, 50), abs=ROUNDING_PX)
    assert np.count_nonzero(blurred[50]) == pytest.approx(6 + 20, abs=2)
    assert blurred.sum() == pytest.approx(squares([(50, 50)]).sum(), rel=0.05)


@pytest.mark.parametrize(("readout_s", "row", "shift"), [(0.02, 90, 8), (0.02, 50, 0), (-0.02, 75, -5)])
def test_a_rolling_shutter_takes_lower_rows_later(readout_s, row, shift):
    seen = squares([(50, row)], Shutter(0, readout_s), (1000, 0))
    assert centroid(seen) == pytest.approx((50 + shift, row), abs=ROUNDING_PX)


@given(st.sampled_from([-1e12, -9000, -50, 160, 9000, np.nan]), st.floats(-200, 200))
def test_what_is_out_of_view_leaves_no_trace(x, y):
    assert (squares([(x, y), (50, 50)], depths=(1, 2), grays=(9, 255)) == squares([(50, 50)])).all()
    assert not squares([(x, y)]).any()
