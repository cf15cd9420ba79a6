from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from golfswing import GolfSwingError
from golfswing.geometry.transform import camera_from_world
from golfswing.swing import Motion, Swing, curves, find_video_swings, measure_swing
from golfswing.view.swings import swing_html, swings_page
from golfswing_builders.simulator import draw_golfer, draw_swing, studio_cameras, true_keypoints
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE
from golfswing_schemas.tables import EVENTS

UP = (0, 0, 1)


def address_and_top():
    """Facing +x, so the left is +y. At the top the hips face 45° to the right, the tilted chest 90°."""
    poses = np.zeros((2, 22, 3))
    poses[:, [4, 1]] = [[(0, 0.1, 1), (0, -0.1, 1)], [(0.1, 0.1, 1), (-0.1, -0.1, 1)]]
    poses[:, [11, 14]] = [[(0, 0.2, 1.5), (0, -0.2, 1.5)], [(0.2, 0, 1.4), (-0.2, 0, 1.6)]]
    poses[:, 17], poses[:, 18:] = (0, 0, 1), np.array([(0.3, 0, 0.6), (0.3, 2, 0.6)])[:, None]
    return poses


@given(st.integers(0, 2**31))
def test_turns_worked_out_on_paper_in_any_frame(seed):
    turn = Rotation.random(random_state=seed).as_matrix()
    poses, up = address_and_top() @ turn + 3, 9.8 * np.array(UP) @ turn
    assert curves.pelvis_turn_deg(poses, up) == pytest.approx([0, 45], abs=1e-9)
    assert curves.chest_turn_deg(poses, up) == pytest.approx([0, 90], abs=1e-9)
    assert curves.x_factor_deg(poses, up) == pytest.approx([0, 45], abs=1e-9)
    assert curves.chest_turn_deg(poses, up, address=1, handedness="left") == pytest.approx([90, 0], abs=1e-9)


def test_the_club_worked_out_on_paper():
    poses = address_and_top()
    assert curves.shaft_direction(poses)[0] == pytest.approx([0.6, 0, -0.8])
    poses[1, 20] = poses[1, 4] = np.nan
    speed = curves.club_head_speed_mps(poses, np.array([1, 1.05]))
    assert (
        np.isnan(speed[0]) and speed[1] == pytest.approx(40) and np.isnan(curves.x_factor_deg(poses, UP)[1])
    )
    with pytest.raises(GolfSwingError, match="coco-17 has no club"):
        curves.shaft_direction(poses[:, :17], COCO_17)


def test_a_simulated_backswing_turns_the_positive_way():
    swing = draw_swing(draw_golfer(1), 2)
    poses = true_keypoints(swing, np.array([0, swing.top_s, swing.finish_s]))
    pelvis, chest = curves.pelvis_turn_deg(poses, UP), curves.chest_turn_deg(poses, UP)
    assert 20 < pelvis[1] < chest[1] < 130 and pelvis[2] < -45


def puppet(peaks=(0.5, 0.6, 0.7, 0.9)):
    """A right-hander who faces +x, at 200 Hz. From the top at 0.9 s to impact at 1.2 s, each segment turns
    fastest at its share of `peaks`. The trunk leans by 30° and 10°, and the pelvis drifts steadily."""
    times = np.arange(320) / 200
    poses, turned = np.zeros((320, 22, 3)), np.tanh(((times[:, None] - 0.9) / 0.3 - peaks) * 4)
    lines = np.stack([-np.sin(turned), np.cos(turned), 0 * turned], axis=-1)
    poses[:, [4, 11, 13, 18]] = lines
    poses[:, 13] += poses[:, 11]
    poses[:, 8] = np.tan(np.radians(30)), -np.tan(np.radians(10)), 1
    poses += times[:, None, None] * (0, 0.1, -0.05)
    poses[:, 6], poses[:, 3] = (0, 0.2, -1), (0, -0.2, -1)
    frames = dict(zip(EVENTS, (0, 60, 100, 180, 220, 240, 260, 300), strict=True))
    return Swing.at_frames("right", frames, times, takeaway=0), poses, times


@pytest.mark.parametrize("left_handed", [False, True])
def test_a_swings_measures_worked_out_on_paper(left_handed):
    swing, poses, times = puppet()
    if left_handed:
        swing, poses = replace(swing, handedness="left"), poses[:, GOLFPOSE.flip_order()] * (1, -1, 1)
    turn = Rotation.random(random_state=1).as_matrix()
    found = measure_swing(swing, Motion(poses @ turn + 2, times, UP @ turn))
    expected = {"forward_bend_top_deg": 30, "side_bend_impact_deg": 10, "sway_impact_m": 0.12, "tempo": 3}
    expected |= {"lift_top_m": -0.045, "pelvis_turn_impact_deg": -np.degrees(np.tanh(2) + 1)}
    expected |= {"chest_peak_share": 0.6, "sequence": "pelvis, chest, arm, club"}
    assert {name: found.measures[name] for name in expected} == pytest.approx(expected, abs=0.005)
    assert found.unmeasured == {"head_speed_mps": "The club head is missing just before impact."}


def test_a_finish_may_turn_past_half_a_circle():
    swing, poses, times = puppet()
    turned = np.radians(np.interp(times, [0, 0.9, 1.5], [0, -90, 195]))
    poses[:, 11] = poses[:, 14] + np.column_stack([-np.sin(turned), np.cos(turned), 0 * turned])
    found = measure_swing(swing, Motion(poses, times, UP)).measures
    assert (found["chest_turn_top_deg"], found["chest_turn_finish_deg"]) == pytest.approx((90, -195))


def test_the_sequence_follows_the_peaks_and_needs_frames_enough():
    swing, poses, times = puppet((0.7, 0.4, 0.9, 0.55))
    assert measure_swing(swing, Motion(poses, times, UP)).measures["sequence"] == "chest, club, pelvis, arm"
    slow = measure_swing(swing, Motion(poses[::5], times[::5], UP))
    assert "The downswing has 12 frames" in slow.unmeasured["sequence"] and "sequence" not in slow.measures


@cache
def filmed(camera, fps):
    swing = draw_swing(draw_golfer(3), 4)
    times = np.arange(0, swing.duration_s + 0.3, 1 / fps)
    poses = camera_from_world(studio_cameras()[camera]).apply(true_keypoints(swing, times))
    return poses - poses[:, :1], times


@pytest.mark.parametrize(
    ("camera", "fps", "slowed", "hidden", "measure", "reason"),
    [
        ("side", 240, 1, [], "head_speed_mps", "looks down the line"),
        ("side", 30, 1, [], "sway_top_m", "looks down the line"),
        ("front", 30, 1, [], "forward_bend_top_deg", "faces the golfer"),
        ("front", 30, 1, [], "head_speed_mps", "Record 100 a second"),
        ("front", 120, 2, [], "head_speed_mps", "--capture-fps"),
        ("front", 240, 8, [], "head_speed_mps", "--capture-fps"),
        ("front", 240, 1, [18], "head_speed_mps", "slow shutter"),
        ("front", 240, 1, [], "sequence", "One camera"),
        ("front", 30, 1, [3, 6], "lift_top_m", "lead foot"),
    ],
)
def test_what_a_video_cannot_give_is_absent_with_its_reason(camera, fps, slowed, hidden, measure, reason):
    poses, times = filmed(camera, fps)
    found = np.tile(~np.isin(np.arange(22), hidden), (len(times), 1))
    (swing,) = find_video_swings(poses, slowed * times, found)
    assert reason in swing.unmeasured[measure] and not set(swing.measures) & set(swing.unmeasured)
    assert 80 < swing.measures["chest_turn_top_deg"] < 120


def test_a_club_head_that_is_found_in_a_wrong_place_gives_no_speed():
    poses, times = filmed("front", 240)
    found = np.ones((len(times), 22), bool)
    (right,) = find_video_swings(poses, times, found)
    poses = poses.copy()
    poses[right.events_frame["impact"] - 1, 19:, 0] -= 0.2
    assert "wrong place" in find_video_swings(poses, times, found)[0].unmeasured["head_speed_mps"]
    assert 30 < right.measures["head_speed_mps"] == right.impact_speed_mps


@pytest.mark.parametrize(("event", "kept"), [("finish", ["top", "impact"]), ("top", [])])
def test_turns_that_go_against_the_swing_are_absent(event, kept):
    """Near and far are mistaken for the shoulders about one event."""
    poses, times = filmed("front", 60)
    found = np.ones((len(times), 22), bool)
    (right,) = find_video_swings(poses, times, found)
    rows, left, other = np.abs(times - right.events_s[event]) < 0.05, 11, 14
    poses = poses.copy()
    poses[rows, left, 2], poses[rows, other, 2] = poses[rows, other, 2], poses[rows, left, 2]
    (swing,) = find_video_swings(poses, times, found)
    names = {name: f"chest_turn_{name}_deg" for name in ("top", "impact", "finish")}
    assert set(names.values()) <= set(right.measures)
    assert [name for name in names if names[name] in swing.measures] == kept
    assert "against the swing" in swing.unmeasured["x_factor_finish_deg"]


def test_a_clip_that_starts_at_the_ball_has_an_address_and_one_that_starts_later_has_none():
    poses, times = filmed("front", 240)
    found = np.ones((len(times), 22), bool)
    (whole,) = find_video_swings(poses, times, found)
    moved_m = np.linalg.norm(poses[:, 18] - poses[0, 18], axis=-1)
    starts = [int((moved_m > least).argmax()) for least in (0.05, 0.5)]
    (trimmed,), (late,) = (find_video_swings(poses[n:], times[n:], found[n:]) for n in starts)
    assert trimmed.events_frame["address"] == 0 and trimmed.tempo is None
    name = "chest_turn_top_deg"
    assert trimmed.measures[name] == pytest.approx(whole.measures[name], abs=4)
    assert late.events_frame["address"] is None and "address" in late.unmeasured[name]


def test_events_in_a_loss_of_the_golfer_are_absent():
    poses, times = filmed("front", 30)
    found = np.ones((len(times), 22), bool)
    whole = find_video_swings(poses, times, found)[0].events_frame
    found[whole["mid_downswing"] : whole["mid_follow_through"] + 3] = False
    (swing,) = find_video_swings(poses, times, found)
    kept = {event: frame for event, frame in swing.events_frame.items() if frame is not None}
    assert kept == {event: whole[event] for event in EVENTS[:3]} and swing.tempo is None


def test_the_page_shows_frames_curves_and_reasons_and_keeps_text_as_text():
    poses, times = filmed("front", 30)
    found = np.ones((len(times), 22), bool)
    (swing,) = find_video_swings(poses, times, found)
    pictures = dict.fromkeys(EVENTS, np.zeros((48, 64, 3), np.uint8))
    page = swings_page("<b>.mp4", [swing_html(swing, Motion.from_video(poses, times, found), pictures)])
    assert (page.count("data:image/jpeg"), page.count("<svg")) == (8, 3) and "&lt;b&gt;.mp4" in page
    assert f"<td>{swing.measures['chest_turn_top_deg']:.0f}</td>" in page
    cut = replace(swing, events_s=swing.events_s | {"finish": None})
    motion = Motion.from_video(poses, times, found)
    assert "Sway, Lift (at finish). The event" in swing_html(measure_swing(cut, motion), motion)
    assert "Not measured: Forward bend. The camera faces" in page and "http" not in page.replace("http-", "")
