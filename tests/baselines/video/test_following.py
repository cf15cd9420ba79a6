"""Which frames get a look, with a network that knows a simulated swing's true points."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from golfswing_baselines.data.parts import HOSEL
from golfswing_baselines.models.mobile_pose.crops import Picture, golfer_height
from golfswing_baselines.models.mobile_pose.inference import Detection
from golfswing_baselines.video.pose2d import following
from golfswing_baselines.video.pose2d.people import Person
from golfswing_baselines.video.pose2d.temporal_smoothing import smooth_in_time
from tests.baselines.video.filming import CAMERA, filmed


def followed(monkeypatch, times, pixels, confidence):
    def detect(engine, picture, square):
        frame = picture.bgr()[0, 0]
        choices = confidence[frame, :, None] * [1, 0, 0]
        return Detection(pixels[frame, :, None].repeat(3, axis=1), choices, np.ones((22, 3)))

    monkeypatch.setattr(following, "detect", detect)
    pictures = (Picture(np.full((1, 1), frame)) for frame in range(len(times)))
    searched = [Person(pixels[frame], confidence[frame]) for frame in following.search_frames(times)]
    with ThreadPoolExecutor(2) as pool:
        return smooth_in_time(following.follow(None, pictures, times, searched, pool), times, CAMERA.size_px)


@pytest.mark.parametrize(("fps", "least_skipped"), [(10, 0), (30, 0.15), (240, 0.65)])
def test_skipped_frames_lie_within_2_cm_of_the_truth_and_impact_is_not_skipped(
    monkeypatch, fps, least_skipped
):
    times, pixels, _ = filmed(fps)
    result = followed(monkeypatch, times, pixels, np.full(pixels.shape[:2], 0.9))
    errors = np.linalg.norm(result.points - pixels, axis=-1) / np.median(golfer_height(pixels))
    assert np.nanmax(errors[:, : HOSEL + 1]) < 0.02 / 1.75 and result.skipped.mean() >= least_skipped
    assert fps > 30 or not result.skipped[np.linalg.norm(np.diff(pixels[:, HOSEL], axis=0), axis=-1).argmax()]


def test_a_loss_of_the_golfer_or_the_club_in_a_still_pose_is_found_to_the_frame(monkeypatch):
    times, pixels, _ = filmed(60)
    confidence = np.full(pixels.shape[:2], 0.9)
    confidence[13:30], confidence[51:69, HOSEL:] = 0.05, 0.3
    result = followed(monkeypatch, times, pixels[:1].repeat(len(times), axis=0), confidence)
    assert np.array_equal(result.seen, confidence > 0.5) and result.skipped[75:].mean() > 0.8
