"""Videos that are resized or turned beside their calibration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing import GolfSwingError
from golfswing.geometry.projection import project
from golfswing_builders.calibration.framing import turned
from golfswing_schemas.camera import OpenCVLens
from tests.builders.videos import numbered, write_video
from tests.releases import CAMERAS

pytestmark = pytest.mark.usefixtures("quick_report")


def film(lab, size_px, prepare=None):
    for number in (1, 2):
        pictures = [numbered(100 * number + frame, size_px) for frame in range(20)]
        write_video(lab / f"Jane Roe {number}.mp4", pictures, prepare=prepare)


def test_a_copy_at_half_size_needs_the_word_that_it_is_scaled(lab, recipe, build):
    film(lab, (160, 120))
    with pytest.raises(GolfSwingError, match="set scaled = true"):
        build()
    recipe["cameras"]["front"]["scaled"] = True
    # The head is at (180, 60) in the whole picture.
    assert build().arrays("train")["keypoints_2d"][0, 10] == pytest.approx((89.75, 29.75), abs=1e-3)


@pytest.mark.parametrize(
    ("degrees", "by_caliscope", "head"),
    [(90, False, (60, 139)), (-90, True, (179, 180)), (180, True, (139, 179)), (180, False, (180, 60))],
)
@pytest.mark.slow
def test_a_calibration_of_the_stored_frames_is_turned_as_the_tag_turns_them(
    lab, recipe, build, degrees, by_caliscope, head
):
    film(lab, (320, 240), lambda stream: stream.set_display_rotation(degrees))
    with (lab / "Jane Roe rig.toml").open("a") as file:
        file.write("rotation_count = 0\n" * by_caliscope)
    assert build().arrays("train")["keypoints_2d"][0, 10] == pytest.approx(head, abs=1e-3)


@given(st.integers(0, 999))
def test_a_turned_camera_sees_each_point_where_the_turned_picture_has_it(seed):
    rng = np.random.default_rng(seed)
    lens = OpenCVLens(focal_px=(400, 390), centre_px=(150, 125), distortion=rng.normal(0, 0.01, 12).tolist())
    camera, point = CAMERAS["front"].model_copy(update={"lens": lens}), rng.uniform(0, 1, 3)
    x, y = project(camera, point)[0]
    assert project(turned(camera, (1, 0)), point)[0] == pytest.approx((y, camera.size_px[0] - 1 - x))
