"""Someone who walks to and fro behind the golfer: motion in the picture that the mocap does not have."""

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.simulator.body.segments import SIDES, Body, Frame, Pose, gather, turn

_BEHIND_M, _ASIDE_M, _LOOP_RADIUS_M = 2.0, 1.9, 0.6
_SPEED_M_S, _STRIDES_PER_S = 0.9, 0.8


def walk(body: Body, times_s: Floats, golfer_m: Floats, camera_m: Floats, phase: float) -> Pose:
    """Round a small circle beyond the golfer, as the camera sees it. `phase` (0 to 1) picks the place."""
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
            ("thigh", -forward - knee / 3, body.thigh_m),
            ("shank", -forward + knee * 2 / 3, body.shank_m),
        ]
        frames |= _hang(side, joint, [*chain, ("foot", knee / 3, 0)])
        joint = ribs + np.array([0, sign * 1.1 * body.collar_m, body.chest_m])
        chain = [("arm", forward, body.arm_m), ("forearm", forward - 20, body.forearm_m)]
        frames |= _hang(side, joint, [*chain, ("hand", forward - 20, 0)])
    return gather(frames)


def _hang(side: str, joint_m: Floats, chain: list[tuple[str, Floats, float]]) -> dict[str, Frame]:
    """Segments end to end, each given by its name, how far it is swung back (degrees), and its length."""
    frames = {}
    for name, back_deg, length_m in chain:
        rotation = turn("y", back_deg)
        frames[f"{side}_{name}"] = rotation, joint_m
        joint_m = joint_m - length_m * rotation[..., 2]
    return frames
