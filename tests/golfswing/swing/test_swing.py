"""On a one-armed pendulum whose events can be worked out on paper, and on the real Gears swings."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

from golfswing.geometry.track import Track
from golfswing.swing import Swing, club_head, find_swings, head_speed_mps, phases
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import build_motion
from golfswing_schemas.skeleton import GOLFPOSE
from golfswing_schemas.tables import EVENTS

UP = np.array([0.0, 0, 1])
RADIUS_M = 1.6
# (time in s, angle in rad, its rate): rest, backswing, downswing at 25 rad/s or 40 m/s, finish, rest.
SWING = [(0, 0, 0), (0.5, 0, 0), (1.4, -3.5, 0), (1.68, 0, 25), (2.08, 3.6, 0), (2.6, 3.6, 0)]
LOWERING = [(3.6, -0.1, 0), (4.0, 0, 0)]
WAGGLE = [(0, 0, 0), (0.1, 0, 0), (0.4, -0.45, 0), (0.7, 0.1, 0), (0.9, 0, 0)]
FULL = ["idle", "backswing", "downswing", "follow_through", "idle"]


def then(first, second):
    return first + [(first[-1][0] + 0.2 + time, angle, rate) for time, angle, rate in second]


def pendulum(keys=SWING, rate_hz=100.0, slower=1.0):
    """A right-hander who faces +x, with the target at +y. Arm and club are one line, in a plane at 60°."""
    curve = CubicHermiteSpline(*np.array(keys, dtype=float).T)
    angle = curve(np.arange(round(keys[-1][0] * slower * rate_hz)) / rate_hz / slower)
    line = np.column_stack([0.5 * np.cos(angle), np.sin(angle), -np.sqrt(0.75) * np.cos(angle)])
    shoulder = np.array([0, 0, RADIUS_M * np.sqrt(0.75)])
    positions = np.full((len(angle), 22, 3), np.nan)
    reaches = {"left_shoulder": 0, "left_wrist": 0.6, "shaft": 0.8, "hosel": RADIUS_M, "heel": RADIUS_M}
    for name, reach in reaches.items():
        positions[:, GOLFPOSE.index(name)] = shoulder + reach * line
    positions[:, GOLFPOSE.index("root")], positions[:, GOLFPOSE.index("left_foot")] = (
        (-0.3, 0, 0.9),
        (-0.2, 0, 0.05),
    )
    positions += np.random.default_rng(0).normal(0, 0.0003, positions.shape)
    return Track(positions, np.isfinite(positions[..., 0]).astype(np.uint8), rate_hz, 0.0)


def without(track, points, start_s=0, stop_s=np.inf):
    positions = track.positions_m.copy()
    positions[np.ix_((track.times_s >= start_s) & (track.times_s < stop_s), points)] = np.nan
    return replace(track, positions_m=positions)


def story(track):
    return [label for label, _ in groupby(phases(track, find_swings(track, UP), track.times_s))]


@pytest.mark.parametrize(("rate_hz", "slower"), [(100, 1), (360, 1), (60, 1), (100, 3)])
def test_events_of_the_pendulum(rate_hz, slower):
    (swing,) = find_swings(pendulum(SWING, rate_hz, slower), UP)
    curve = CubicHermiteSpline(*np.array(SWING, dtype=float).T)
    back, down = curve.solve(-np.pi / 2, extrapolate=False)
    through = curve.solve(np.pi / 2, extrapolate=False)[0]
    assert tuple(swing.events_s) == EVENTS
    found = np.array(list(swing.events_s.values())) / slower
    assert found[[1, 2, 4, 5, 6]] == pytest.approx([back, back, down, 1.68, through], abs=0.001)
    # These three are read from a speed that is smoothed over 10 ms.
    finish = curve.derivative().solve(0.05 * 25, extrapolate=False)[-1]
    assert found[[0, 3, 7]] == pytest.approx([0.5, 1.4, finish], abs=0.01 + 1 / rate_hz)
    assert swing.handedness == "right"
    assert [swing.peak_speed_mps, swing.impact_speed_mps] == pytest.approx([40 / slower] * 2, rel=0.06)
    assert swing.tempo == pytest.approx(0.9 / 0.28, rel=0.06)


@given(st.integers(0, 1000), st.booleans())
def test_the_world_and_the_hand_make_no_difference(seed, mirrored):
    track = pendulum()
    turn = Rotation.random(rng=seed).as_matrix()
    positions = track.positions_m[:, GOLFPOSE.flip_order()] * (1, -1, 1) if mirrored else track.positions_m
    (swing,) = find_swings(replace(track, positions_m=positions @ turn.T + 5, start_s=7.0), turn @ UP)
    assert swing.handedness == ("left" if mirrored else "right")
    expected = [time + 7 for time in find_swings(track, UP)[0].events_s.values()]
    assert list(swing.events_s.values()) == pytest.approx(expected)


def test_tempo_counts_from_the_takeaway_wherever_address_is_put():
    frames = dict(zip(EVENTS, (4, 20, 26, 34, 38, 42.0, 45, 60), strict=True))
    swing = Swing.at_frames("right", frames, np.arange(70) / 30, takeaway=10).shifted(30, 1.0)
    assert swing.tempo == pytest.approx(24 / 8) and swing.takeaway_s == pytest.approx(1 + 10 / 30)
    assert (swing.events_frame["top"], swing.events_s["impact"]) == (64, pytest.approx(2.4))


@pytest.mark.parametrize(
    ("wrong", "absent"),
    [
        ({"address": 22}, ["address", "toe_up"]),
        ({"mid_backswing": 50}, ["mid_backswing"]),
        ({"top": 44}, ["top"]),
        ({"finish": 30}, ["finish"]),
    ],
)
def test_events_are_in_order_or_absent(wrong, absent):
    frames = dict(zip(EVENTS, (4, 20, 26, 34, 38, 42, 45, 60), strict=True)) | wrong
    swing = Swing.at_frames("right", frames, np.arange(70) / 30, takeaway=frames["address"])
    assert [name for name in EVENTS if swing.events_frame[name] is None] == absent
    assert (swing.tempo is None) == bool({"address", "top"} & set(absent))


def test_waggles_and_lowering_the_club_are_idle():
    track = pendulum(then(then(then(WAGGLE, SWING + LOWERING), WAGGLE), SWING))
    assert [swing.events_s["impact"] for swing in find_swings(track, UP)] == pytest.approx(
        [2.78, 8.08], abs=0.002
    )
    assert [swing.events_frame["impact"] for swing in find_swings(track, UP)] == [278, 808]
    assert story(track) == FULL + FULL[1:]


def test_swinging_back_from_the_finish_is_no_swing():
    track = pendulum([*SWING, (3.1, 0, -9), (3.5, -1.2, 0), (4.2, 0, 0), (4.6, 0, 0)])
    assert len(find_swings(track, UP)) == 1


def test_no_swing_and_no_club():
    assert story(pendulum(then(WAGGLE, [(0, 0, 0), (0.3, 0, 0)]))) == ["idle"]
    assert story(without(pendulum(), [18, 19])) == [""]


def test_a_club_head_alone_gives_what_it_can():
    (swing,) = find_swings(without(pendulum(), list(range(19))), UP)
    assert [name for name, time in swing.events_s.items() if time is not None] == [
        "address",
        "top",
        "impact",
        "finish",
    ]
    assert swing.handedness == "right"


@pytest.mark.parametrize(
    ("start_s", "stop_s", "unknown", "told"),
    [
        (1.3, 1.5, ["top"], ["idle", "backswing", "", "downswing", "follow_through", "idle"]),
        (1.655, 1.715, ["impact"], ["idle", "backswing", "downswing", "", "follow_through", "idle"]),
        (1.0, 1.2, [], FULL),
        (0, 0.7, ["address"], ["", "backswing", "downswing", "follow_through", "idle"]),
        (1.9, 9, ["finish"], ["idle", "backswing", "downswing", "follow_through", ""]),
    ],
)
def test_an_event_in_a_gap_is_unknown(start_s, stop_s, unknown, told):
    track = without(pendulum(), [18, 19], start_s, stop_s)
    (swing,) = find_swings(track, UP)
    assert [name for name, time in swing.events_s.items() if time is None] == unknown
    assert story(track) == told


@pytest.mark.parametrize(("frames", "told"), [(slice(141), ["idle", ""]), (slice(175, None), [""])])
def test_part_of_a_swing_is_not_called_idle(frames, told):
    track = pendulum()
    assert story(Track(track.positions_m[frames], track.provenance[frames], 100.0, 0.0)) == told


def test_times_outside_the_track_have_no_phase():
    track = pendulum()
    assert phases(track, find_swings(track, UP), [-1, 1.5, 9]).tolist() == ["", "downswing", ""]


def test_a_keypoint_that_drops_out_adds_no_speed():
    positions = np.full((5, 22, 3), np.nan)
    positions[:, 18] = np.outer(np.arange(5), (0.1, 0, 0))
    positions[:3, 20] = positions[:3, 18] + (0, 0.08, 0)
    assert club_head(positions)[[0, 4]] == pytest.approx(np.array([[0, 0.04, 0], [0.4, 0, 0]]))
    assert head_speed_mps(Track(positions, np.ones((5, 22), np.uint8), 100.0, 0.0)) == pytest.approx([10] * 5)


@pytest.mark.parametrize(
    ("club", "top", "impact", "peak_mps"), [("driver", 396, 476, 51), ("iron", 393, 479, 40)]
)
def test_real_swings(samples, club, top, impact, peak_mps):
    track = build_motion(read_mocap(samples / f"gears/{club}.c3d"), load_marker_set("gears", samples)).track
    mirrored = replace(track, positions_m=track.positions_m[:, GOLFPOSE.flip_order()] * (-1, 1, 1))
    slow = Track(track.positions_m[::4], track.provenance[::4], track.rate_hz / 4, 0.0)
    for version, hand in ((track, "right"), (mirrored, "left"), (slow, "right")):
        (swing,) = find_swings(version, np.array([0.0, 1, 0]))
        frames = [swing.events_s[name] * track.rate_hz for name in EVENTS[:-1]]
        assert frames == sorted(frames)
        assert [frames[3], frames[5]] == pytest.approx([top, impact], abs=2)
        assert (swing.handedness, swing.peak_speed_mps) == (hand, pytest.approx(peak_mps, rel=0.04))
