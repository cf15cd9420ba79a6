"""Measurements of a posed body, made from its joints alone."""

import numpy as np

from golfswing_builders.simulator.body.segments import SEGMENT


def joint(pose, segment):
    return pose.origins_m[:, SEGMENT[segment]]


def angle_deg(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def knee_flex_deg(pose, side):
    hip, knee, ankle = (joint(pose, f"{side}_{name}") for name in ("thigh", "shank", "foot"))
    return angle_deg(knee - hip, ankle - knee)


def clearances_m(swing, pose):
    """The least room (T,) between parts that must not meet, each taken as a row of spheres."""
    body = swing.golfer.body
    flesh = body.scale * body.girth

    def row(start, end, radius, since=0.0):
        return start[:, None] + np.linspace(since, 1, 9)[:, None] * (end - start)[:, None], radius

    def limb(side, upper, lower, radius, since=0.0):
        return row(joint(pose, f"{side}_{upper}"), joint(pose, f"{side}_{lower}"), radius * flesh, since)

    def both(*arguments):
        return [limb(side, *arguments) for side in ("left", "right")]

    def room(these, those):
        gaps = [
            np.linalg.norm(a[:, :, None] - b[:, None], axis=-1).min(axis=(1, 2)) - a_radius - b_radius
            for a, a_radius in these
            for b, b_radius in those
        ]
        return np.min(gaps, axis=0)

    head = [(joint(pose, "head")[:, None], 0.085 * body.scale)]
    trunk = [
        row(pose.place("pelvis", (0, y, 0)), pose.place("chest", (0, y, 0.1)), 0.1 * flesh)
        for y in (-0.055, 0.055)
    ]
    arms = both("forearm", "hand", 0.03) + both("arm", "forearm", 0.035, 0.7)
    butt, tip = joint(pose, "club"), pose.place("club", (0, 0, -swing.club.length_m))
    shaft = [row(butt + (tip - butt) * k / 3, butt + (tip - butt) * (k + 1) / 3, 0.01) for k in range(3)]
    thighs = both("thigh", "shank", 0.06)
    return {
        "arms and trunk": room(arms, trunk + thighs),
        "arms and head": room(arms, head),
        "elbows": room(
            *[[(joint(pose, f"{side}_forearm")[:, None], 0.04 * flesh)] for side in ("left", "right")]
        ),
        "club and body": room(shaft, head + trunk + thighs + both("arm", "forearm", 0.045)),
        "legs": room(*[[limb(side, "shank", "foot", 0.05)] for side in ("left", "right")]),
    }
