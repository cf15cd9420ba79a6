"""A lab's ordinary mistakes, made on sound recordings."""

from dataclasses import replace
from functools import cache

import numpy as np

from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.select import find_markers
from golfswing_builders.motion.keypoints import load_marker_set, needed_markers
from golfswing_builders.motion.trial import build_motion

#: Each real recording of a whole body: its marker set, and its up axis.
REAL = {
    "gears/driver.c3d": ("gears", "y"),
    "gears/iron.c3d": ("gears", "y"),
    "swings/cmu.c3d": ("cmu", "z"),
    "swings/baseball.c3d": ("plug-in-gait-centres", "z"),
    "c3d/PiG_Motion-FlatFoot-Hole.c3d": ("plug-in-gait", "z"),
    "opencap/walk.trc": ("opencap", "y"),
    "pose2sim/Pose2Sim_markers.trc": ("pose2sim", "y"),
}
PAIRS = ("hip", "knee", "foot", "shoulder", "elbow", "wrist")


@cache
def recording(samples, name):
    """The markers that its set uses, under their plain names, and the set's rules."""
    markers, rules = read_mocap(samples / name), load_marker_set(REAL[name][0], samples)
    names = needed_markers(rules)
    return replace(
        markers, labels=tuple(names), positions_m=markers.positions_m[:, find_markers(markers, names)]
    ), rules


def as_keypoints(markers, rules):
    """The keypoints as markers of their own, which can be swapped one for one, and rules for those."""
    track = build_motion(markers, rules).track
    names = track.skeleton.keypoints
    own = replace(markers, labels=tuple(name.upper() for name in names), positions_m=track.positions_m)
    return own, {name: (name.upper(),) for name in names}


def swapped(rules, *pairs):
    """The rules with each pair of keypoints exchanged."""
    return rules | {a: rules[b] for pair in pairs for a, b in (pair, pair[::-1])}


def sides(*pairs):
    return [(f"left_{pair}", f"right_{pair}") for pair in pairs]


def displaced(markers, label, frames, offset_m):
    positions = markers.positions_m.copy()
    positions[frames, markers.labels.index(label)] += offset_m
    return replace(markers, positions_m=positions)


def worst_errors_mm(track, truth):
    """The largest distance from `truth` among measured samples, and among filled ones."""
    errors = np.nan_to_num(np.linalg.norm(track.positions_m - truth.positions_m, axis=-1)) * 1000
    return errors[track.provenance == 1].max(initial=0), errors[track.provenance > 1].max(initial=0)
