"""What the video pipeline makes of time, on the simulator's true poses: steady points, gaps and swings."""

from pathlib import Path

import numpy as np
import pytest

import golfswing_baselines
from golfswing.geometry.track import Provenance, Track
from golfswing.posefiles import LAYOUTS
from golfswing.swing import find_swings as mocap_swings
from golfswing.swing import find_video_swings
from golfswing_baselines.data.parts import HOSEL
from golfswing_baselines.models.mobile_pose.inference import Detection
from golfswing_baselines.video.lifting import inferable, lift_shot, projected
from golfswing_baselines.video.models import Lifting, load_models
from golfswing_baselines.video.pipeline import lift_track
from golfswing_baselines.video.pose2d.temporal_smoothing import Track2D, smooth_in_time
from golfswing_baselines.video.source import Pictures
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.simulator import true_keypoints
from golfswing_schemas.skeleton import GOLFPOSE
from tests.baselines.tiny import baseline, refusal
from tests.baselines.video.filming import CAMERA, filmed, swing_of
from tests.builders.videos import numbered, write_video


def swings_of(poses, times):
    return find_video_swings(poses, times, np.ones((len(times), 22), bool))


@pytest.mark.parametrize("handedness", ["right", "left"])
def test_events_at_30_fps_agree_with_those_of_mocap(handedness):
    times, _, poses = filmed(30, handedness)
    world = true_keypoints(swing_of(handedness), np.arange(0, times[-1], 1 / 360))
    (wanted,) = mocap_swings(Track(world, np.full(world.shape[:2], Provenance.MEASURED), 360, 0), (0, 0, 1))
    (found,) = swings_of(poses + np.random.default_rng(0).normal(0, 0.01, poses.shape), times)
    assert found.handedness == handedness and found.impact_speed_mps is None
    # Address is GolfDB's, which comes a little before the club plainly moves.
    wanted.events_s["address"] -= 0.07
    for name, time_s in wanted.events_s.items():
        assert found.events_s[name] == pytest.approx(
            time_s, abs={"finish": 0.2, "address": 0.1}.get(name, 0.04)
        )
        assert found.events_frame[name] == round(30 * found.events_s[name])
    assert abs(found.tempo - wanted.tempo) < min(found.measures["tempo_uncertainty"], 0.15 * wanted.tempo)


def test_slow_motion_has_the_same_tempo_and_a_speed_only_at_its_true_rate():
    times, _, poses = filmed(240)
    (true_rate,), (slowed,) = swings_of(poses, times), swings_of(poses, 8 * times)
    head = true_keypoints(swing_of(), swing_of().impact_s - np.array([0.003, 0.001]))[:, HOSEL + 1 :].mean(
        axis=1
    )
    assert true_rate.impact_speed_mps == pytest.approx(np.linalg.norm(head[1] - head[0]) / 0.002, rel=0.08)
    assert slowed.tempo == pytest.approx(true_rate.tempo) and slowed.impact_speed_mps is None
    assert find_video_swings(poses, times, np.zeros((len(times), 22), bool))[0].impact_speed_mps is None


def test_bringing_the_club_back_is_no_swing_and_cut_off_events_are_none():
    _, _, poses = filmed(30)
    back = poses[-1] + np.linspace(0, 1, 45)[:, None, None] * (poses[0] - poses[-1])
    top = round(30 * swing_of().top_s)
    clip = np.vstack([poses[top - 5 :], back, poses, back])
    first, second = swings_of(clip, np.arange(len(clip)) / 30)
    assert first.events_frame["address"] is None and first.tempo is None
    assert second.events_frame["impact"] - first.events_frame["impact"] == len(poses) + 45
    assert swings_of(poses[:top], np.arange(top) / 30) == []


def test_swapped_legs_and_a_club_on_a_pole_are_mended_by_the_frames_around():
    times, pixels, _ = filmed(60)
    points = np.stack([pixels, pixels + 200, pixels - 200], axis=2)
    confidence = np.tile([0.9, 0.001, 0.001], (*pixels.shape[:2], 1))
    points[8:10, 1:7] = points[8:10, [4, 5, 6, 1, 2, 3]]
    points[20:23, HOSEL:], confidence[20:23, HOSEL:] = (
        points[20:23, HOSEL:, :1] + [[[60], [0], [200]]],
        (0.6, 0.3, 0),
    )
    points[5, HOSEL:] -= 40
    detections = [Detection(*frame, np.ones((22, 3))) for frame in zip(points, confidence, strict=True)]
    detections[30] = None
    result = smooth_in_time(detections, times, (2000, 2000))
    pixels[30], pixels[5, HOSEL:] = np.nan, np.nan
    # The hips lie so close together that a swap of theirs is no jump.
    rest = [index for index, name in enumerate(GOLFPOSE.keypoints) if "hip" not in name]
    assert result.points[:, rest] == pytest.approx(pixels[:, rest], abs=1e-3, nan_ok=True)
    assert (
        not result.seen[8:10, [3, 6]].any() and not result.seen[20:23, HOSEL].any() and result.seen[12].all()
    )


def test_a_missing_club_is_put_where_the_camera_would_see_it_but_only_near_a_sight_of_it():
    times, pixels, poses = filmed(30)
    given = pixels.copy()
    given[20:50, HOSEL:] = np.nan
    assert np.abs(projected(poses, given, CAMERA.size_px) - pixels).max() < 4
    assert np.flatnonzero(~inferable(given, times, club_known=True)[20:50, HOSEL]).tolist() in (
        list(range(first, 30 - last)) for first in (11, 12) for last in (11, 12)
    )


def test_a_club_head_is_not_found_where_it_is_unsure_at_the_edge_or_beyond_the_clubs_reach():
    (times, pixels, _), models = filmed(30), load_models()
    points, sure = pixels.copy(), np.full(pixels.shape[:2], 0.99)
    points[3:7, HOSEL:] += pixels[3:7, [HOSEL]] - pixels[3:7, [HOSEL - 1]]  # A shaft of twice the length.
    sure[10:12, HOSEL:] = 0.8
    size_px = round(pixels[:, HOSEL, 0].max()) + 2, 2 * CAMERA.size_px[1]
    source, observed = Pictures(None, size_px, times), Track2D.of(points, sure, sure > 0.5)
    result = lift_track(models, source, [range(len(times))], observed)
    assert result.inferred[[3, 4, 5, 6, 10, 11, pixels[:, HOSEL, 0].argmax()], HOSEL:].all()
    assert result.found[:, HOSEL].mean() > 0.75
    given, mended = (np.abs(own - pixels)[3:7, HOSEL].mean() for own in (points, result.keypoints_2d))
    assert mended < given / 2


@pytest.mark.parametrize(
    ("frames", "confidence", "has_club"),
    [(None, 0.6, False), (None, 0.85, True), (10, 0.9, False), (10, 0.99, True), (1, 0.9, False)],
)
def test_a_club_must_be_clear_and_clearer_still_with_no_swing(frames, confidence, has_club):
    times, pixels = (values[:frames] for values in filmed(30)[:2])
    sure = np.where(np.arange(22) < HOSEL - 1, 0.99, confidence) * np.ones((len(times), 1))
    source, observed = Pictures(None, CAMERA.size_px, times), Track2D.of(pixels, sure, sure > 0.5)
    result = lift_track(load_models(), source, [range(len(times))], observed)
    assert np.isfinite(result.keypoints_3d[:, HOSEL - 1 :]).any() == has_club and not result.golfer_lost.any()


@pytest.fixture
def clip():
    """A video, and a swing's true pixels and poses for each of its frames."""
    times, pixels, poses = filmed(25)
    write_video("swing.mp4", [numbered(0, CAMERA.size_px)] * len(times), stamps=range(0, 2 * len(times), 2))
    return pixels, poses


@pytest.mark.filterwarnings("ignore:.*could not be compared")
@pytest.mark.parametrize("layout", ["mediapipe-33", "coco-17", "halpe-26", "wholebody-133"])
@pytest.mark.slow
def test_poses_from_another_program_are_lifted_and_their_club_is_inferred(clip, layout):
    pixels, poses = clip
    ours = [
        {"hip": "root", "neck": "thorax"}.get(name, name.replace("ankle", "foot")) for name in LAYOUTS[layout]
    ]
    columns = [GOLFPOSE.index(name if name in GOLFPOSE.keypoints else "head") for name in ours]
    np.save("poses.npy", pixels[:, columns] / (CAMERA.size_px if layout == "mediapipe-33" else 1))
    result = golfswing_baselines.estimate("swing.mp4", keypoints="poses.npy")
    limbs = [index for index, name in enumerate(GOLFPOSE.keypoints) if name.startswith(("left", "right"))]
    assert result.found[:, limbs].all() and result.inferred[:, HOSEL - 1 :].all()
    assert result.keypoints_2d[:, limbs] == pytest.approx(pixels[:, limbs], abs=1)
    errors_m = np.linalg.norm(result.keypoints_3d - poses, axis=-1)
    assert errors_m[:, limbs].mean() < 0.07 and errors_m[:, HOSEL].mean() < 0.35
    (swing,) = result.swings
    assert swing.events_s["impact"] == pytest.approx(swing_of().impact_s, abs=0.04)


def test_a_lifter_of_the_golfer_alone_still_gives_the_swing():
    times, pixels, poses = filmed(30)
    lifter = Lifting(lambda given, view: poses[:, : given.shape[1]], point_count=17, infers=False)
    observed = Track2D.of(pixels, np.ones(pixels.shape[:2]), np.ones(pixels.shape[:2], bool))
    (swing,) = lift_shot(lifter, observed, times, CAMERA.size_px, club_known=True).swings
    assert swing.events_s["impact"] == pytest.approx(swing_of().impact_s, abs=0.04)
    assert swing.impact_speed_mps is None and np.isfinite(swing.tempo)


@pytest.mark.parametrize("confidence", [0.05, 0.3])
def test_three_frames_of_unsure_wrists_at_the_belly_leave_the_events_where_they_were(confidence):
    (times, pixels, _), models = filmed(30), load_models()
    source, wrists = Pictures(None, CAMERA.size_px, times), [13, 16]

    def events(first):
        points, sure = pixels.copy(), np.full(pixels.shape[:2], 0.9)
        points[first : first + 3, wrists], sure[first : first + 3, wrists] = pixels[0, 7], confidence
        observed = Track2D.of(points, sure, sure > 0.5)
        (swing,) = lift_track(models, source, [range(len(times))], observed).swings
        return swing.events_frame

    sound = events(len(times))
    for event in ("toe_up", "mid_backswing", "top"):
        assert events(sound[event]) == pytest.approx(sound, abs=2)


@pytest.mark.slow
def test_c3d_keeps_inferred_points_apart_and_poses_of_another_video_are_refused(clip):
    np.save(
        "poses.npy", clip[0][:, [GOLFPOSE.index("head")] * 5 + [11, 14, 12, 15, 13, 16, 4, 1, 5, 2, 6, 3]]
    )
    baseline("run", "swing.mp4", "--keypoints", "poses.npy", "--out", "a.c3d", "--no-render")
    markers = read_mocap(Path("a.c3d"))
    known = dict(zip(markers.labels, np.isfinite(markers.positions_m[..., 0]).mean(axis=0), strict=True))
    assert (known["hosel"], known["hosel_inferred"], known["left_knee"]) == (0, 1, 1)
    np.save("poses.npy", np.tile(np.load("poses.npy"), (2, 1, 1)))
    assert "poses.npy: it lists 128 frames" in refusal("run", "swing.mp4", "--keypoints", "poses.npy")
