"""Poses that are no swing: walking by, standing about, and relaxing after the finish."""

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.vectors import unit
from golfswing_builders.simulator.body.club import Club
from golfswing_builders.simulator.body.segments import SIDES, Body, Frame, Pose, axes_from, gather, turn
from golfswing_builders.simulator.motion.swing import Swing

_BEHIND_M, _ASIDE_M, _LOOP_RADIUS_M = 2.0, 1.9, 0.6
_SPEED_M_S, _STRIDES_PER_S = 0.9, 0.8


def walk(body: Body, times_s: Floats, golfer_m: Floats, camera_m: Floats, phase: float) -> Pose:
    """Return a walk round a small circle behind the golfer. `phase`, from 0 to 1, picks the place."""
    away = (golfer_m - camera_m) * (1, 1, 0)
    bearing_deg = np.degrees(np.arctan2(away[1], away[0]))
    centre = golfer_m + turn("z", bearing_deg) @ (_BEHIND_M, _ASIDE_M if phase < 0.5 else -_ASIDE_M, 0)
    around_deg = 720 * phase + np.degrees(times_s * _SPEED_M_S / _LOOP_RADIUS_M)
    position = centre + _LOOP_RADIUS_M * turn("z", around_deg)[..., 0]
    return _stride(body, 2 * np.pi * (_STRIDES_PER_S * times_s + 7 * phase)).moved(around_deg + 90, position)


def _stride(body: Body, cycle: Floats) -> Pose:
    upright = turn("z", 0 * cycle)
    up = upright[..., 2]
    hips = (body.ankle_m + body.shank_m + body.thigh_m - 0.015 + 0.015 * np.cos(2 * cycle))[:, None] * up
    ribs = hips + (body.pelvis_m + body.abdomen_m) * up
    frames: dict[str, Frame] = {
        "pelvis": (upright, hips),
        "abdomen": (upright, hips + body.pelvis_m * up),
        "chest": (upright, ribs),
        "head": (upright, ribs + (body.chest_m + body.neck_m) * up),
        "club": (upright, hips),
    }
    for side, sign in SIDES:
        forward, knee = 20 * sign * np.sin(cycle), 5 + 11 * (1 + sign * np.cos(cycle)) ** 2
        joint = hips + np.array([0, sign * body.half_hips_m, 0])
        chain = [
            ("thigh", turn("y", -forward - knee / 3), body.thigh_m),
            ("shank", turn("y", -forward + knee * 2 / 3), body.shank_m),
        ]
        frames |= _hang(side, joint, [*chain, ("foot", turn("y", knee / 3), 0)])
        joint = ribs + np.array([0, sign * 1.1 * body.collar_m, body.chest_m])
        forearm = turn("y", forward - 20)
        chain = [("arm", turn("y", forward), body.arm_m), ("forearm", forearm, body.forearm_m)]
        frames |= _hang(side, joint, [*chain, ("hand", forearm, 0)])
    return gather(frames)


def _hang(side: str, joint_m: Floats, chain: list[tuple[str, Floats, float]]) -> dict[str, Frame]:
    """Segments end to end, each given by its name, its rotations (T, 3, 3), and its length."""
    frames = {}
    for name, rotation, length_m in chain:
        frames[f"{side}_{name}"] = rotation, joint_m
        joint_m = joint_m - length_m * rotation[..., 2]
    return frames


def draw_idle_pose(rng: np.random.Generator, body: Body, club: Club) -> Pose:
    """Return one pose of someone who stands, walks or stoops at the origin, with a club in one hand."""
    stoop = rng.uniform(20, 75) if rng.random() < 0.15 else rng.normal(2, 4)
    stride = rng.uniform(-24, 24) if rng.random() < 0.4 else rng.normal(0, 4)
    pelvis = turn("y", [0.6 * stoop]) @ turn("x", rng.normal(0, 3))
    chest = turn("y", [stoop]) @ turn("z", rng.normal(0, 12)) @ turn("x", rng.normal(0, 4))
    abdomen = axes_from(pelvis[..., 2] + chest[..., 2], pelvis[..., 0] + chest[..., 0])
    head = chest @ turn("z", rng.normal(0, 25)) @ turn("y", rng.normal(8, 12))
    hips = np.zeros((1, 3))
    waist = body.pelvis_m * pelvis[..., 2]
    ribs = waist + body.abdomen_m * abdomen[..., 2]
    hunch = body.hunch_m / 2 * chest[..., 0]
    collar = ribs + body.chest_m * chest[..., 2] + hunch
    frames: dict[str, Frame] = {
        "pelvis": (pelvis, hips),
        "abdomen": (abdomen, waist),
        "chest": (chest, ribs),
        "head": (head, collar + body.neck_m * unit(chest[..., 2] + head[..., 2]) + hunch),
    }
    for side, sign in SIDES:
        knee = rng.exponential(9) + stoop * rng.uniform(0.3, 0.7)
        thigh = turn("x", [sign * rng.uniform(-1, 8)]) @ turn("z", sign * rng.uniform(0, 20))
        thigh = thigh @ turn("y", -sign * stride - 0.55 * knee)
        foot = turn("z", [sign * rng.uniform(0, 25)])
        chain = [("thigh", thigh, body.thigh_m), ("shank", thigh @ turn("y", knee), body.shank_m)]
        frames |= _hang(side, sign * body.half_hips_m * pelvis[..., 1], [*chain, ("foot", foot, 0)])
        arm = chest @ turn("x", sign * (5 + rng.exponential(9)))
        arm = arm @ turn("y", sign * stride - 0.8 * stoop + 10 - rng.exponential(18))
        arm = arm @ turn("z", -sign * rng.uniform(-10, 60))
        forearm = arm @ turn("y", -rng.triangular(5, 15, 135))
        chain = [("arm", arm, body.arm_m), ("forearm", forearm, body.forearm_m), ("hand", forearm, 0)]
        frames |= _hang(side, collar + sign * body.collar_m * chest[..., 1], chain)

    floor = min(frames[f"{side}_foot"][1][0, 2] for side, _ in SIDES) - body.ankle_m
    hand, wrist = frames[f"{SIDES[rng.integers(2)][0]}_hand"]
    palm = wrist - 0.07 * hand[..., 2]
    # The club's head rests on the ground, or is carried above it.
    resting_deg = np.degrees(np.arccos(np.clip((palm[0, 2] - floor) / (club.length_m - 0.05), 0, 1)))
    raised_deg = resting_deg if rng.random() < 0.6 else rng.uniform(resting_deg, 170)
    axes = turn("z", [rng.normal(0, 40)]) @ turn("y", -raised_deg) @ turn("z", rng.normal(0, 50))
    frames["club"] = axes, palm + 0.06 * axes[..., 2]
    return gather(frames).moved(0, (0, 0, -floor))


def draw_relaxed_finish(rng: np.random.Generator, swing: Swing) -> Pose:
    """Return one pose of a golfer who lowers the club after the finish, and watches the ball."""
    channels, share = swing.channels([swing.finish_s]), rng.uniform(0.2, 1)
    relaxed = {
        "arm": rng.uniform(85, 125), "shaft": rng.uniform(140, 270), "shaft_lift": rng.uniform(-10, 25),
        "arm_lift": rng.uniform(-15, 0), "chest_turn": rng.uniform(80, 105), "hip_turn": rng.uniform(70, 90),
        "lead_elbow": rng.uniform(60, 95), "trail_elbow": rng.uniform(50, 85), "lead_flare": 15,
        "lead_collar": 8, "trail_collar": 15, "shrug": 0, "bend": rng.uniform(3, 14),
    }  # fmt: skip
    return swing.pose_of(
        channels | {name: channels[name] * (1 - share) + share * end for name, end in relaxed.items()}
    )
