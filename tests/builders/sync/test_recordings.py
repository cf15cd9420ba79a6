"""Pictures that our simulator did not draw."""

import json
import tomllib
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from benchmarks.cases.scenes import ask, shifted, without
from benchmarks.cases.spoiling import edited
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.select import reorient
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.sync import Scene, align
from golfswing_builders.sync.measure.body import fit_body
from golfswing_builders.video.reader import open_video
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.skeleton import GOLFPOSE

pytestmark = pytest.mark.slow


def track_in(folder, mocap=None):
    recipe = read_recipe(folder / "recipe.toml")
    markers = reorient(read_mocap(mocap or folder / recipe.trials[0].mocap), recipe.mocap.axes)
    return build_motion(markers, recipe.keypoints).track


def camera_of(video, matrix, distortion, rotation, translation_m):
    (fx, _, cx), (_, fy, cy), _ = matrix
    lens = OpenCVLens(focal_px=(fx, fy), centre_px=(cx, cy), distortion=distortion)
    return Camera(size_px=video.size_px, lens=lens, rotation=rotation, translation_m=translation_m)


@cache
def studio(samples, store, name, mocap=None):
    video = open_video(samples / "studio" / f"driver.{name}.mp4", None, store)
    truth = json.loads((samples / "studio" / "truth.json").read_text(encoding="utf-8"))[name]
    camera = camera_of(video, *(truth[key] for key in ("matrix", "distortion", "rotation", "translation_m")))
    return video, track_in(samples / "studio", mocap), camera


@cache
def balance(samples, store, number):
    video = open_video(samples / "pose2sim" / f"cam{number}.mp4", None, store)
    cameras = tomllib.loads((samples / "pose2sim" / "Pose2Sim_cameras.toml").read_text(encoding="utf-8"))
    entry = cameras[f"cam_{number}"]
    rotation = cv2.Rodrigues(np.array(entry["rotation"]))[0].tolist()
    camera = camera_of(video, entry["matrix"], entry["distortions"], rotation, entry["translation"])
    return video, track_in(samples / "pose2sim"), camera


def test_the_studios_free_running_camera_is_synced_within_a_quarter_millisecond(samples, store):
    answer = align(ask(*studio(samples, store, "side")))
    assert answer.verdict == "passed"
    assert answer.offset_s == pytest.approx(-0.2137, abs=0.00025)


def test_15_px_and_two_frames_are_both_found_at_full_size_and_150_hz(samples, store):
    video, track, camera = studio(samples, store, "side")
    reason = align(ask(video, track, shifted(camera, (9, 12)), -0.2137 - 2 / 150)).reason
    assert "15 px from the labels (-9 in x, -12 in y" in reason
    assert "(2.0 frames) late" in reason


def test_a_real_iron_swing_does_not_pass_for_the_driver(samples, store):
    answer = align(ask(*studio(samples, store, "front", samples / "gears" / "iron.c3d")))
    assert answer.verdict == "failed"
    assert "another swing" in answer.reason


@pytest.mark.parametrize("number", ["01", "03"])
def test_real_loose_labels_pass_and_sync_within_half_a_frame(samples, store, number):
    video, track, camera = balance(samples, store, number)
    assert align(ask(video, track, camera, 0.0, sync="hardware")).verdict == "passed"
    answer = align(ask(edited(video, range(17, 100)), track, camera))
    assert answer.verdict == "passed"
    assert answer.offset_s == pytest.approx(17 / 60, abs=0.5 / 60)


@pytest.mark.parametrize("number, shift_m", [("01", (0.08, 0)), ("01", (0, 0.08)), ("03", (0, -0.08))])
def test_80_mm_is_measured_and_refused_with_no_club(samples, store, number, shift_m):
    video, track, camera = balance(samples, store, number)
    scene = Scene(track, camera, (0, 0), (track.start_s, track.end_s))
    shift_px = scene.px_per_m * np.array(shift_m)
    sound, moved = fit_body(video, scene, 0.0), align(ask(video, track, shifted(camera, shift_px), 0.0))
    assert moved.verdict == "failed"
    assert "bumped" in moved.reason
    measured_px = moved.measured.shift_x_px.value, moved.measured.shift_y_px.value
    assert sound.warp[:2] - measured_px == pytest.approx(shift_px, abs=0.01 * scene.px_per_m)


def test_a_shift_that_may_be_past_the_limit_is_not_confirmed(samples, store):
    video, track, camera = balance(samples, store, "03")  # Its calibration reads (25, 31) mm off as it is.
    px_per_m = Scene(track, camera, (0, 0), (track.start_s, track.end_s)).px_per_m
    answer = align(ask(video, track, shifted(camera, px_per_m * np.array([-0.008, -0.01])), 0.0))
    assert (answer.verdict, "camera had moved" in answer.reason) == ("unchecked", True)
    assert answer.doubtful.all()


def test_an_absent_shoulder_does_not_fail_a_sound_clip(samples, store):
    video, track, camera = balance(samples, store, "01")
    assert (
        align(ask(video, without(track, "left_shoulder", "thorax", "spine"), camera, 0.0)).verdict == "passed"
    )


def test_a_real_rooms_clutter_is_not_taken_for_a_club_that_cannot_be_seen(samples, store):
    video, track, camera = balance(samples, store, "01")
    positions = track.positions_m.copy()
    wrist, elbow = positions[:, GOLFPOSE.index("right_wrist")], positions[:, GOLFPOSE.index("right_elbow")]
    positions[:, GOLFPOSE.index("shaft")], positions[:, GOLFPOSE.index("hosel")] = (
        wrist,
        wrist + 3 * (wrist - elbow),
    )
    answer = align(ask(video, replace(track, positions_m=positions), camera, 0.0))
    assert answer.verdict == "unchecked"
    assert "shaft" in answer.reason
