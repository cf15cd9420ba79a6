"""From the channels of `positions.csv` to a right-hander's pose.

The frame is the golfer's: x toward the ball, y toward the target, z up, and the origin on the floor between
the ankles. Feet and trunk are placed first. The hands then go as far out as both arms allow, and the hips as
high as both legs allow, so no channel values can stretch a bone.
"""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.simulator.body.club import Club
from golfswing_builders.simulator.body.segments import (
    SIDES,
    Body,
    Frame,
    Pose,
    axes_from,
    cross,
    gather,
    middle_joint,
    span,
    turn,
)

#: Each channel's values (T,).
Channels = dict[str, Floats]

_ROLE = {"left": "lead", "right": "trail"}
# In the club's frame: the middle of each hand on the grip, and its wrist.
_PALM_M = {"left": np.array([0.0, 0.0, -0.06]), "right": np.array([0.0, 0.0, -0.135])}
_WRIST_M = {"left": np.array([0.045, 0.024, 0.0]), "right": np.array([0.04, -0.036, -0.062])}
_BETWEEN_WRISTS_M = (_WRIST_M["left"] + _WRIST_M["right"]) / 2


@dataclass(frozen=True)
class Setup:
    """What stays the same through a swing. The hands travel near a plane that is `arm_plane_deg` steep.

    `lead_heel_deg` is how far the lead heel lifts at the top of a full backswing.
    """

    body: Body
    club: Club
    half_stance_m: float
    toes_out_deg: tuple[float, float]
    arm_plane_deg: float
    path_deg: float
    lead_heel_deg: float = 0.0


def pose_from(setup: Setup, channels: Channels) -> Pose:
    frames = _feet(setup, channels)
    frames |= _trunk(setup.body, channels, frames)
    frames |= _legs(setup.body, frames)
    frames |= _arms_and_club(setup, channels, frames["chest"])
    return gather(frames)


def _feet(setup: Setup, channels: Channels) -> dict[str, Frame]:
    """A foot rises on the tip of its shoe: the lead as the hips turn back, the trail toward the finish."""
    frames = {}
    toe = np.array([setup.body.toe_m, 0, -setup.body.ankle_m])
    for (side, sign), toes_out in zip(SIDES, setup.toes_out_deg, strict=True):
        turned_back = np.minimum(channels["hip_turn"] / 44, 0) ** 2
        heel = channels["heel"] if side == "right" else setup.lead_heel_deg * turned_back
        flat = turn("z", sign * toes_out)
        tip = np.array([0, sign * setup.half_stance_m, setup.body.ankle_m]) + flat @ toe
        rotation = flat @ turn("z", -sign * heel**2 / 70) @ turn("y", heel)
        frames[f"{side}_foot"] = rotation, tip - rotation @ toe
    return frames


def _trunk(body: Body, channels: Channels, feet: dict[str, Frame]) -> dict[str, Frame]:
    # Each part turns about its own tilted axis, which is what keeps a golfer's head still.
    bend, lean, side_bend = channels["bend"], channels["lean"], channels["side_bend"]
    hip_turn, chest_turn = channels["hip_turn"], channels["chest_turn"]
    pelvis = _tilted(0.55 * bend, channels["hip_tilt"] + 0.4 * lean, hip_turn)
    abdomen = _tilted(0.95 * bend, lean, (hip_turn + chest_turn) / 2)
    chest = _tilted(1.1 * bend, lean, chest_turn) @ turn("x", side_bend)
    head = _tilted(channels["head_bend"], channels["head_lean"], channels["head_turn"])

    shift = np.stack([channels["hip_thrust"] - 4, channels["hip_sway"], 0 * bend], axis=-1)
    hips = shift / 100 * body.scale
    heights = []
    for side, sign in SIDES:
        to_ankle = feet[f"{side}_foot"][1] - hips - sign * body.half_hips_m * pelvis[..., 1]
        leg = span(body.thigh_m, body.shank_m, channels[f"{_ROLE[side]}_knee"])
        heights.append(to_ankle[:, 2] + np.sqrt(leg**2 - (to_ankle[:, :2] ** 2).sum(axis=-1)))
    hips[:, 2] = _soft_minimum(*heights)

    waist = hips + body.pelvis_m * pelvis[..., 2]
    ribs = waist + body.abdomen_m * abdomen[..., 2]
    collar = ribs + body.chest_m * chest[..., 2]
    # A golfer stands tall at the finish, which keeps the head clear of the folded arms.
    hunch_m = body.hunch_m * np.interp(chest_turn, (60, 120), (1, 0.5))[:, None]
    neck = axes_from(chest[..., 2] + head[..., 2], head[..., 0])
    return {
        "pelvis": (pelvis, hips),
        "abdomen": (abdomen, waist),
        "chest": (chest, ribs),
        "head": (head, collar + body.neck_m * neck[..., 2] + hunch_m * chest[..., 0]),
    }


def _legs(body: Body, frames: dict[str, Frame]) -> dict[str, Frame]:
    pelvis, hips = frames["pelvis"]
    legs = {}
    for side, sign in SIDES:
        foot, ankle = frames[f"{side}_foot"]
        hip = hips + sign * body.half_hips_m * pelvis[..., 1]
        ahead = foot[..., 0] + pelvis[..., 0]
        knee = middle_joint(hip, ankle, body.thigh_m, body.shank_m, ahead)
        hinge = cross(hip - ankle, ahead)
        legs[f"{side}_thigh"] = axes_from(hip - knee, cross(hinge, hip - knee)), hip
        legs[f"{side}_shank"] = axes_from(knee - ankle, cross(hinge, knee - ankle)), knee
    return legs


def _arms_and_club(setup: Setup, channels: Channels, chest_frame: Frame) -> dict[str, Frame]:
    body, (chest, ribs) = setup.body, chest_frame
    collar = ribs + body.chest_m * chest[..., 2] + body.hunch_m / 2 * chest[..., 0]
    plane_deg = setup.club.lie_deg + channels["steepen"]
    club = _in_plane(setup.path_deg, plane_deg, channels["shaft"], channels["shaft_lift"])
    club = club @ turn("z", channels["face"])
    outward = -_in_plane(setup.path_deg, setup.arm_plane_deg, channels["arm"], channels["arm_lift"])[..., 2]

    shoulders, reaches = {}, []
    for side, sign in SIDES:
        girdle = turn("z", -sign * channels[f"{_ROLE[side]}_collar"]) @ turn("x", sign * channels["shrug"])
        shoulders[side] = collar + sign * body.collar_m * (chest @ girdle)[..., 1]
        start = collar + club @ (_WRIST_M[side] - _BETWEEN_WRISTS_M) - shoulders[side]
        along = (start * outward).sum(axis=-1)
        arm = span(body.arm_m, body.forearm_m, channels[f"{_ROLE[side]}_elbow"])
        reaches.append(np.sqrt(along**2 + arm**2 - (start**2).sum(axis=-1)) - along)
    butt = collar + _soft_minimum(*reaches)[:, None] * outward - club @ _BETWEEN_WRISTS_M

    frames = {"club": (club, butt)}
    for side, sign in SIDES:
        shoulder, wrist = shoulders[side], butt + club @ _WRIST_M[side]
        # With no flare an elbow points down when the arm is held out, and back when it hangs.
        level = axes_from(shoulder - wrist, cross(chest[..., 1], shoulder - wrist))
        arm_axes = level @ turn("z", -sign * channels[f"{_ROLE[side]}_flare"])
        elbow = middle_joint(shoulder, wrist, body.arm_m, body.forearm_m, -arm_axes[..., 0])
        hinge = arm_axes[..., 1]
        frames[f"{side}_arm"] = axes_from(shoulder - elbow, cross(hinge, shoulder - elbow)), shoulder
        frames[f"{side}_forearm"] = axes_from(elbow - wrist, cross(hinge, elbow - wrist)), elbow
        frames[f"{side}_hand"] = axes_from(club @ (_WRIST_M[side] - _PALM_M[side]), club[..., 0]), wrist
    return frames


def _tilted(bend_deg: Floats, lean_deg: Floats, turn_deg: Floats) -> Floats:
    """Bent toward the ball and leant away from the target, then turned about the axis that results."""
    return turn("y", bend_deg) @ turn("x", lean_deg) @ turn("z", turn_deg)


def _in_plane(path_deg: float, steep_deg: float | Floats, around_deg: Floats, lift_deg: Floats) -> Floats:
    """Axes whose −z has swung `around_deg` from the low point of an inclined plane, and lifted off it."""
    return turn("z", path_deg) @ turn("y", steep_deg - 90) @ turn("x", around_deg) @ turn("y", -lift_deg)


def _soft_minimum(first_m: Floats, second_m: Floats) -> Floats:
    """Never above either, and smooth where they cross, so that no marker's speed jumps."""
    softness_m = 0.006
    return np.asarray(-softness_m * np.logaddexp(-first_m / softness_m, -second_m / softness_m))
