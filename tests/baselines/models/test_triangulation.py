import cv2
import numpy as np
import pytest

from golfswing.geometry.projection import project, unproject
from golfswing.geometry.transform import camera_from_world
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.models.triangulation import triangulate
from golfswing_eval import evaluate
from tests.baselines.swings import swing_clip, swing_points
from tests.baselines.tiny import baseline, refusal
from tests.releases import CAMERAS, make_release


def release_of(folder, *clips):
    return make_release(folder / "release", list(clips), {"test": ["S1"]})


def test_noisy_points_agree_with_opencv(tmp_path):
    frames = Frames.of(release_of(tmp_path, swing_clip("S1"), swing_clip("S1", "side")), "test")
    pixels = np.random.default_rng(0).normal(frames.labels["keypoints_2d"], 0.5)
    poses = [camera_from_world(camera) for camera in CAMERAS.values()]
    rays = [unproject(CAMERAS[name].lens, pixels[frames.labels["camera"] == name]) for name in CAMERAS]
    theirs = cv2.triangulatePoints(
        *(np.column_stack([pose.rotation, pose.translation_m]) for pose in poses),
        *(ray.reshape(-1, 2).T for ray in rays),
    )
    expected = poses[0].apply((theirs[:3] / theirs[3]).T.reshape(-1, 22, 3))
    found = triangulate(frames, pixels)["keypoints_3d"][: len(expected)]
    # The noise is 7 mm, and the two methods weigh the cameras a little differently.
    assert np.linalg.norm(found - (expected - expected[:, :1]), axis=-1).mean() < 0.0015


def test_cameras_with_their_own_clocks(tmp_path):
    release = release_of(tmp_path, swing_clip("S1"), swing_clip("S1", "side", fps=150, start_s=0.1037))
    baseline("predict", "Triangulation", "--dataset", release.folder, "--out", "poses.parquet")
    assert evaluate("pose3d", "poses.parquet", release).metrics["mpjpe_mm"] < 0.1


def test_with_no_times_the_cameras_share_their_frames(tmp_path):
    release = release_of(tmp_path, *(swing_clip("S1", name, time_s=np.nan) for name in CAMERAS))
    assert evaluate("pose3d", triangulate(Frames.of(release, "test")), release).metrics["mpjpe_mm"] < 0.01


def test_a_point_that_one_camera_loses_stays_on_the_others_ray(tmp_path):
    world = swing_points().copy()
    world[:, 17:] = np.nan
    release = release_of(tmp_path, *(swing_clip("S1", name, world) for name in CAMERAS))
    frames = Frames.of(release, "test")
    pixels = frames.labels["keypoints_2d"].copy()
    pixels[np.flatnonzero(frames.labels["camera"] == "side")[60:70], 13] = np.nan
    found = triangulate(frames, pixels)["keypoints_3d"][60:70, 13] + frames.labels["keypoints_3d"][60:70, 0]
    in_world = camera_from_world(CAMERAS["front"]).inverse().apply(found)
    assert project(CAMERAS["front"], in_world)[0] == pytest.approx(pixels[60:70, 13], abs=1e-3)
    assert in_world == pytest.approx(world[60:70, 13], abs=0.02)


def test_one_camera_is_refused(tmp_path):
    folder = release_of(tmp_path, swing_clip("S1")).folder
    assert "Cannot triangulate S1/t1" in refusal(
        "predict", "triangulation", "--dataset", folder, "--out", "a.npz"
    )
