import numpy as np
import pytest

from golfswing.geometry.track import Track
from golfswing.geometry.transform import look_at, place_camera
from golfswing_builders.motion.shutter import observe
from golfswing_schemas.camera import OpenCVLens


@pytest.mark.parametrize("readout_s", [0.02, -0.02])
def test_a_rolling_shutter_meets_a_falling_point_where_the_two_lines_cross(readout_s):
    lens = OpenCVLens(focal_px=(400, 400), centre_px=(159.5, 119.5))
    camera = place_camera((320, 240), lens, look_at((0, -4, 0), (0, 0, 0), (0, 0, 1)))
    times = np.arange(-5, 6) / 100
    falling = np.stack([0 * times, 0 * times, -0.3 - 30 * times], axis=-1)[:, None]
    _, pixels, _ = observe(
        Track(falling, np.ones((11, 1), np.uint8), 100, -0.05), camera, np.zeros(1), (0, readout_s)
    )
    # Below the middle row, the point is at 30 + 3000 t and the shutter at 240 t / readout.
    assert pixels[0, 0, 1] - 119.5 == pytest.approx(30 / (1 - 3000 * readout_s / 240), abs=0.005)
