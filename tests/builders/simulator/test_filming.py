import av
import cv2
import numpy as np
import pytest

from golfswing.geometry.transform import look_at, place_camera
from golfswing_builders.simulator import (
    CLUBS,
    SPOT_M,
    draw_golfer,
    draw_swing,
    render_frames,
    studio_cameras,
    true_keypoints,
    write_video,
)
from golfswing_builders.simulator.motion.swing import ball_path_m
from golfswing_builders.simulator.render.room import backdrop, draw_room
from golfswing_schemas.camera import FisheyeLens, OpenCVLens
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.simulator.reference import opencv_pixels

SWING = draw_swing(draw_golfer(1, "right"), 1, CLUBS[0])
SIDE = studio_cameras()["side"]
NOISE = 3


def change(a, b):
    return cv2.absdiff(a, b).max(axis=-1)


def test_the_ball_is_where_opencv_projects_it():
    before, after = render_frames(SWING, SIDE, [SWING.top_s, SWING.finish_s])
    expected = opencv_pixels(SIDE, ball_path_m(SWING, np.zeros(1)))[0]
    x, y = expected.round().astype(int) - 7
    ball = change(before, after)[y : y + 15, x : x + 15]
    moments = cv2.moments(np.where(ball > NOISE, ball, 0))
    assert np.array([moments["m10"], moments["m01"]]) / moments["m00"] + (x, y) == pytest.approx(
        expected, abs=0.2
    )


@pytest.mark.parametrize("hand", ["right", "left"])
def test_the_keypoints_lie_on_the_figure(hand):
    swing = draw_swing(draw_golfer(2, hand), 2)
    times = [0, swing.top_s, swing.impact_s]
    empty = backdrop(draw_room(0), SIDE, swing.position_m)
    for picture, points in zip(render_frames(swing, SIDE, times), true_keypoints(swing, times), strict=True):
        drawn = cv2.dilate(change(picture, empty), np.ones((5, 5), np.uint8)) > 2 * NOISE
        assert drawn.mean() < 0.08
        x, y = opencv_pixels(SIDE, points).round().astype(int).T
        # Midway between forehead and breastbone, neck_base is in the air before the chin.
        assert {name for name, on in zip(GOLFPOSE.keypoints, drawn[y, x], strict=True) if not on} <= {
            "neck_base"
        }


def test_only_a_bystander_moves_before_the_takeaway():
    assert change(*render_frames(SWING, SIDE, [-1, -0.5])).max() <= NOISE
    assert (change(*render_frames(SWING, SIDE, [-1, -0.5], bystander=True)) > 20).sum() > 1000


def test_a_video_holds_the_frames_of_its_stated_times(tmp_path):
    offset = SWING.impact_s - 0.05
    times = write_video(tmp_path / "a.mp4", SWING, SIDE, fps=60000 / 1001, offset_s=offset, frames=6)
    with av.open(tmp_path / "a.mp4") as container:
        frames = list(container.decode(video=0))
    assert [offset + frame.time for frame in frames] == pytest.approx(times)
    assert np.diff(times) == pytest.approx(1001 / 60000)
    drawn = list(render_frames(SWING, SIDE, times))
    for number, frame in enumerate(frames):
        likeness = [cv2.PSNR(frame.to_ndarray(format="bgr24"), picture) for picture in drawn]
        assert np.argmax(likeness) == number and max(likeness) > 32


@pytest.mark.parametrize(
    ("position", "lens"),
    [
        ((0.2, 0.1, 1), FisheyeLens(focal_px=(40, 40), centre_px=(40, 30), distortion=(0, 0, 0, 0))),
        ((0.9, 0.11, 0.5), OpenCVLens(focal_px=(50, 50), centre_px=(40, 30), distortion=(-0.8, 0, 0, 0))),
        ((20, 0, 9), OpenCVLens(focal_px=(600, 600), centre_px=(40, 30))),
    ],
    ids=["fisheye", "among the legs", "outside the room"],
)
def test_any_camera_at_any_size(tmp_path, position, lens):
    camera = place_camera((81, 61), lens, look_at(position, np.add(SPOT_M, (0, 0, 1)), (0, 0, 1)))
    write_video(tmp_path / "a.mp4", SWING, camera, fps=2, readout_ms=10, bystander=True)
    with av.open(tmp_path / "a.mp4") as container:
        first, *_, last = (frame.to_ndarray(format="bgr24") for frame in container.decode(video=0))
    assert first.shape == (61, 81, 3) and change(first, last).max() > 30
