"""Pictures that our simulator did not draw."""

import json
import tomllib
from dataclasses import replace

import cv2
import numpy as np
import pytest

from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.select import reorient
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.sync.alignment import align
from golfswing_builders.video.reader import Video, open_video
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.skeleton import INDEX
from tests.builders.sync.scenes import ask, shifted


class LateVideo(Video):
    """A video less its first 17 frames."""

    def grays(self, indices, size_px=None):
        return super().grays([index + 17 for index in indices], size_px)


def track_in(folder, mocap=None):
    recipe = read_recipe(folder / "recipe.toml")
    markers = reorient(read_mocap(mocap or folder / recipe.trials[0].mocap), recipe.mocap.axes)
    return build_motion(markers, recipe.keypoints).track


def camera_of(video, matrix, distortion, rotation, translation_m):
    (fx, _, cx), (_, fy, cy), _ = matrix
    lens = OpenCVLens(focal_px=(fx, fy), centre_px=(cx, cy), distortion=distortion)
    return Camera(size_px=video.size_px, lens=lens, rotation=rotation, translation_m=translation_m)


def studio(samples, name, mocap=None):
    video = open_video(samples / "studio" / f"driver.{name}.mp4")
    truth = json.loads((samples / "studio" / "truth.json").read_text(encoding="utf-8"))[name]
    camera = camera_of(video, *(truth[key] for key in ("matrix", "distortion", "rotation", "translation_m")))
    return video, track_in(samples / "studio", mocap), camera


def balance(samples, number):
    video = open_video(samples / "pose2sim" / f"cam{number}.mp4")
    cameras = tomllib.loads((samples / "pose2sim" / "Pose2Sim_cameras.toml").read_text(encoding="utf-8"))
    entry = cameras[f"cam_{number}"]
    rotation = cv2.Rodrigues(np.array(entry["rotation"]))[0].tolist()
    camera = camera_of(video, entry["matrix"], entry["distortions"], rotation, entry["translation"])
    return video, track_in(samples / "pose2sim"), camera


def test_the_studios_free_running_camera_is_synced_within_a_quarter_millisecond(samples):
    answer = align(ask(*studio(samples, "side")))
    assert answer.verdict == "passed"
    assert answer.offset_s == pytest.approx(-0.2137, abs=0.00025)


def test_15_px_and_two_frames_are_both_found_at_full_size_and_150_hz(samples):
    video, track, camera = studio(samples, "side")
    reason = align(ask(video, track, shifted(camera, (9, 12)), -0.2137 - 2 / 150)).reason
    assert "15 px from the labels (-9 in x, -12 in y" in reason
    assert "(2.0 frames) late" in reason


def test_a_real_iron_swing_does_not_pass_for_the_driver(samples):
    answer = align(ask(*studio(samples, "front", samples / "gears" / "iron.c3d")))
    assert answer.verdict == "failed"
    assert "another swing" in answer.reason


@pytest.mark.parametrize("number", ["01", "03"])
def test_real_loose_labels_pass_and_sync_within_half_a_frame(samples, number):
    video, track, camera = balance(samples, number)
    assert align(ask(video, track, camera, 0.0, sync="hardware")).verdict == "passed"
    answer = align(ask(LateVideo(video.path, video.size_px, video.times_s[:-17]), track, camera))
    assert answer.verdict == "passed"
    assert answer.offset_s == pytest.approx(17 / 60, abs=0.5 / 60)


def test_a_real_rooms_clutter_is_not_taken_for_a_club_that_cannot_be_seen(samples):
    video, track, camera = balance(samples, "01")
    positions = track.positions_m.copy()
    wrist, elbow = positions[:, INDEX["right_wrist"]], positions[:, INDEX["right_elbow"]]
    positions[:, INDEX["shaft"]], positions[:, INDEX["hosel"]] = wrist, wrist + 3 * (wrist - elbow)
    answer = align(ask(video, replace(track, positions_m=positions), camera, 0.0))
    assert answer.verdict == "unchecked"
    assert "shaft" in answer.reason
