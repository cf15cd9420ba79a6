from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golfswing.geometry.track import Track
from golfswing.swing import find_swings
from golfswing_builders.simulator import CLUBS, draw_golfer, draw_swing, true_keypoints
from golfswing_builders.simulator.body.segments import SEGMENT
from golfswing_builders.simulator.motion.swing import ball_path_m
from golfswing_builders.simulator.render.figure import club_mesh
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.simulator.anatomy import angle_deg, clearances_m, joint, knee_flex_deg

seeds = st.integers(0, 2**32)
swings = st.builds(draw_swing, st.builds(draw_golfer, seeds), seeds)


def for_any_swing(test):
    return settings(max_examples=20)(given(swings)(test))


def whole(swing):
    return np.arange(0, swing.duration_s, 0.01)


def lead_and_trail(swing):
    return ("left", "right") if swing.golfer.handedness == "right" else ("right", "left")


@for_any_swing
def test_bones_keep_their_length_and_both_hands_hold_the_grip(swing):
    pose, body = swing.pose(whole(swing)), swing.golfer.body
    butt, down_shaft = joint(pose, "club"), -pose.rotations[:, SEGMENT["club"], :, 2]
    for side in ("left", "right"):
        for upper, lower, length in [
            ("arm", "forearm", body.arm_m),
            ("forearm", "hand", body.forearm_m),
            ("thigh", "shank", body.thigh_m),
            ("shank", "foot", body.shank_m),
        ]:
            bone = joint(pose, f"{side}_{upper}") - joint(pose, f"{side}_{lower}")
            assert np.linalg.norm(bone, axis=-1) == pytest.approx(length, abs=1e-9)
        palm = pose.place(f"{side}_hand", (0, 0, -0.08)) - butt
        along = (palm * down_shaft).sum(axis=-1)
        assert np.linalg.norm(np.cross(palm, down_shaft), axis=-1).max() < 0.015
        assert along.min() > 0.03 and along.max() < 0.2
    assert np.linalg.det(pose.rotations) == pytest.approx(1)


@for_any_swing
def test_the_feet_stay_planted_and_the_golfer_finishes_over_a_straight_lead_leg(swing):
    pose, body = swing.pose(whole(swing)), swing.golfer.body
    lead, trail = lead_and_trail(swing)
    front, back = joint(pose, f"{lead}_foot"), joint(pose, f"{trail}_foot")
    assert np.ptp(front, axis=0).max() < 1e-9
    toe = pose.place(f"{trail}_foot", (body.toe_m, 0, -body.ankle_m))
    assert np.ptp(toe, axis=0).max() < 1e-9 and toe[0, 2] == pytest.approx(0, abs=1e-9)
    assert back[-1, 2] - back[0, 2] > 0.08

    stance = front[0] - back[0]
    weight = (joint(pose, "pelvis") - back[0]) @ stance / (stance @ stance)
    assert 0.45 < weight[0] < 0.55 and 0.75 < weight[-1] < 1
    flex = knee_flex_deg(pose, lead)
    assert 15 < flex[0] < 35 and flex[-1] < 25


@for_any_swing
def test_the_face_meets_a_ball_that_lies_on_the_floor_or_its_tee(swing):
    ball = ball_path_m(swing, np.array([0.0]))[0]
    assert ball[2] == pytest.approx(0.0214 + swing.club.tee_m, abs=1e-4)
    head = true_keypoints(swing, [0, swing.impact_s])[
        :, [GOLFPOSE.index("heel"), GOLFPOSE.index("toe_down"), GOLFPOSE.index("toe_up")]
    ]
    assert np.linalg.norm(head.mean(axis=1) - ball, axis=-1).max() < 0.065
    club = club_mesh(swing.club, swing.golfer).posed(
        swing.pose(swing.impact_s + np.arange(-0.03, 0.03, 0.002))
    )
    assert club[..., 2].min() > -0.015  # A divot, and no more.


@for_any_swing
def test_speed_tempo_and_handedness_as_the_swing_finder_measures_them(swing):
    points = true_keypoints(swing, whole(swing))
    (found,) = find_swings(Track(points, np.ones(points.shape[:2], np.uint8), 100, 0), np.array([0, 0, 1]))
    assert 30 < found.peak_speed_mps < 52
    assert 2.5 < found.tempo < 4
    assert 2.5 < (swing.top_s - swing.takeaway_s) / (swing.impact_s - swing.top_s) < 4
    assert found.handedness == swing.golfer.handedness
    assert found.events_s["impact"] == pytest.approx(swing.impact_s, abs=0.003)
    assert found.events_s["top"] == pytest.approx(swing.top_s, abs=0.03)


@for_any_swing
def test_the_downswing_runs_from_hips_to_club_under_a_still_head(swing):
    times = np.arange(swing.top_s, swing.impact_s + 0.05, 0.002)
    channels = swing.channels(times)
    fastest = [np.diff(channels[name]).argmax() for name in ("hip_turn", "chest_turn", "arm", "shaft")]
    assert fastest == sorted(fastest)

    pose, (lead, _) = swing.pose([0, swing.top_s, swing.impact_s]), lead_and_trail(swing)
    forearm = joint(pose, f"{lead}_hand") - joint(pose, f"{lead}_forearm")
    _, hinged, released = angle_deg(forearm, -pose.rotations[:, SEGMENT["club"], :, 2])
    assert 60 < hinged < 125 and released < 40
    assert np.linalg.norm(joint(pose, "head") - joint(pose, "head")[0], axis=-1).max() < 0.11


@for_any_swing
def test_nothing_passes_through_the_body(swing):
    for parts, room in clearances_m(swing, swing.pose(whole(swing)[::2])).items():
        assert room.min() > -0.02, parts  # Flesh and cloth give a little.


def test_a_left_hander_is_a_mirror_image_whose_left_is_still_on_the_left():
    golfer = draw_golfer(4, "right")
    right, left = (draw_swing(replace(golfer, handedness=hand), 0) for hand in ("right", "left"))
    heights = [joint(swing.pose(whole(swing)), f"{side}_forearm")[:, 2] for swing, side in
               [(right, "left"), (left, "right")]]  # fmt: skip
    assert heights[0] == pytest.approx(heights[1])
    for swing in (right, left):
        at = dict(zip(GOLFPOSE.keypoints, true_keypoints(swing, [0])[0], strict=True))
        leftward = np.cross((0, 0, 1), at["hosel"] - at["root"])
        for name in ("hip", "knee", "foot", "shoulder", "elbow"):
            assert (at[f"left_{name}"] - at[f"right_{name}"]) @ leftward > 0


def test_seeds_decide_everything_and_a_golfer_keeps_habits():
    def top(golfer, seed):
        swing = draw_swing(draw_golfer(golfer), seed, CLUBS[2])
        return np.ravel(list(swing.channels([swing.top_s]).values()))

    assert (top(1, 1) == top(1, 1)).all()
    assert 0 < np.abs(top(1, 1) - top(1, 2)).mean() < np.abs(top(1, 1) - top(2, 1)).mean() / 2


def test_the_golfer_holds_still_outside_the_recording():
    swing = draw_swing(draw_golfer(0), 0)
    points = true_keypoints(swing, [-60, 0, swing.duration_s + 0.2, 60])
    assert (points[0] == points[1]).all() and (points[2] == points[3]).all()
