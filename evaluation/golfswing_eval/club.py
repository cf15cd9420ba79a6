"""Errors of the club. Poses are (frames, 22, 3) metres from the root; results (frames,)."""

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.labels import clip_slices
from golfswing.swing import club_head
from golfswing_eval.distances import angles_deg
from golfswing_eval.frames import ReleaseFrames
from golfswing_schemas.skeleton import INDEX


def shaft_errors_deg(predicted: Floats, true: Floats) -> Floats:
    """Of the direction from the grip's lower end to the hosel."""
    return angles_deg(*(pose[:, INDEX["hosel"]] - pose[:, INDEX["shaft"]] for pose in (predicted, true)))


def face_errors_deg(predicted: Floats, true: Floats) -> Floats:
    """Of the normal to the plane through heel and toes. A face turned right round is 180° off."""

    def normal(pose: Floats) -> Floats:
        heel = pose[:, INDEX["heel"]]
        return np.cross(pose[:, INDEX["toe_down"]] - heel, pose[:, INDEX["toe_up"]] - heel)

    return angles_deg(normal(predicted), normal(true))


def impact_speed_errors_mps(predicted: Floats, true: Floats, frames: ReleaseFrames, follows: Mask) -> Floats:
    """Of the head's speed over the last whole step before each impact, at that step's end; NaN elsewhere.

    `follows` marks the frames that come straight after the row before them.
    """
    errors = np.full(len(true), np.nan)
    labels = frames.labels
    for clip in clip_slices(labels):
        times = labels["time_s"][clip]
        for impact in frames.impacts_s.get((labels["subject"][clip.start], labels["trial"][clip.start]), ()):
            before = np.flatnonzero(times <= impact)
            if not len(before) or not follows[row := clip.start + before[-1]]:
                continue
            step_s = labels["time_s"][row] - labels["time_s"][row - 1]
            if impact - labels["time_s"][row] > 1.5 * step_s:  # The clip ends, or has a gap, before impact.
                continue
            true_step = true[row] - true[row - 1]
            step = np.where(np.isnan(true_step), np.nan, predicted[row] - predicted[row - 1])
            errors[row] = abs(np.linalg.norm(club_head(step)) - np.linalg.norm(club_head(true_step))) / step_s
    return errors
