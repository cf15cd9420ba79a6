import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golfswing_builders.simulator import training_swing, true_keypoints
from golfswing_builders.simulator.training import training_pictures
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.simulator.anatomy import clearances_m

numbers = st.integers(0, 10**9)


@pytest.fixture(scope="module")
def pictures():
    return [
        one for n in range(5) for one in training_pictures(n, size_px=(240, 200), height_share=(0.45, 0.6))
    ]


@settings(max_examples=15)
@given(numbers)
def test_any_training_swing_meets_its_ball_and_passes_through_nothing(number):
    swing = training_swing(number)
    times = np.arange(0, swing.duration_s, 0.03)
    assert np.isfinite(true_keypoints(swing, times)).all()
    assert swing.ball_flight[0][2] == pytest.approx(0.0214 + swing.club.tee_m, abs=1e-3)
    assert 0.15 < swing.impact_s - swing.top_s < 0.39
    for parts, room in clearances_m(swing, swing.pose(times)).items():
        assert room.min() > -0.06, parts


def test_speeds_run_from_a_pitch_to_a_tour_players_drive():
    speeds = [np.linalg.norm(training_swing(number).ball_flight[1]) / 1.35 for number in range(40)]
    assert min(speeds) < 27 and 51 < max(speeds) < 62


def test_chests_turn_from_60_to_120_degrees():
    turns = [-swing.channels([swing.top_s])["chest_turn"][0] for swing in map(training_swing, range(60))]
    assert np.percentile(turns, [5, 50, 95]) == pytest.approx([62, 90, 115], abs=8)


def test_visible_keypoints_lie_on_the_figure(pictures):
    off = []
    for picture in pictures:
        x, y = picture.keypoints_2d[picture.visible].round().astype(int).T
        drawn = cv2.dilate(np.pad(picture.alpha, (0, 1)), np.ones((5, 5), np.uint8))[y, x] > 0
        off += np.array(GOLFPOSE.keypoints)[picture.visible][~drawn].tolist()
    # Midway between forehead and breastbone, neck_base is in the air before the chin.
    assert set(off) <= {"neck_base"}
    assert 0.7 < np.mean([picture.visible for picture in pictures]) < 0.98


def test_a_pictures_2d_and_3d_points_agree_through_one_pinhole(pictures):
    for picture in pictures:
        rays = picture.keypoints_3d[:, :2] / picture.keypoints_3d[:, 2:]
        pixels, rays = (points - points.mean(axis=0) for points in (picture.keypoints_2d, rays))
        assert pixels == pytest.approx(rays * np.linalg.norm(pixels) / np.linalg.norm(rays), abs=1e-6)


def test_the_background_is_the_picture_without_the_golfer(pictures):
    for picture in pictures:
        assert picture.image.shape == (200, 240, 3)
        change = cv2.absdiff(picture.image, picture.background).max(axis=-1)
        assert change[picture.alpha == 0].max() <= 1 and change[picture.alpha == 255].mean() > 5


def test_pictures_are_sharp_or_blurred_in_and_out_of_a_swing_and_some_have_bystanders(pictures):
    blurs, phases = np.array([(picture.blur_px, picture.phase) for picture in pictures]).T
    assert np.median(blurs) < 2 and blurs.max() > 8
    assert np.isnan(phases).any() and np.nanmin(phases) < 0.5 and np.nanmax(phases) > 2.5
    assert {len(picture.bystanders_2d) > 0 for picture in pictures} == {True, False}


@settings(max_examples=8)
@given(numbers, st.integers(16, 200), st.integers(16, 200), st.floats(0.05, 3))
def test_any_size_and_framing_gives_the_same_picture_twice(number, width, height, share):
    first, again = (
        training_pictures(number, count, size_px=(width, height), height_share=(share, share))[0]
        for count in (1, 2)
    )
    assert first.image.shape == (height, width, 3)
    assert (first.image == again.image).all() and np.isfinite(first.keypoints_3d).all()


def test_pictures_need_no_video_mocap_or_table_library():
    absent = ["av", "datasets", "ezc3d", "msgspec", "pyarrow"]
    code = f"""
import sys
sys.modules.update(dict.fromkeys({absent}))
from golfswing_builders.simulator.training import training_pictures
training_pictures(0, 1)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
