"""Frames that were dropped or repeated, from how much each differs from the one before."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing_builders.sync import limits
from golfswing_builders.sync.measure.camera_motion import CLEAR_OF_BODY_M, LEAST_CORNERS, PX_PER_M
from golfswing_builders.sync.measure.images import follow_corners, match_brightness
from golfswing_builders.sync.scene import Scene, window_around
from golfswing_builders.video.grays import Window
from golfswing_builders.video.reader import Video

# Grey levels of change that noise and compression do not reach, once the picture is small.
_NOISE = 6
# Below this mean travel of the body's keypoints from frame to frame, the change is too faint to compare.
_LEAST_TRAVEL_M = 0.002
_LEAST_CHANGE = 100
_LEAST_STEP_PX = 0.4


@dataclass(frozen=True, eq=False)
class FrameSteps:
    """For each of the frames (N,) that were asked for."""

    #: Whether it shows the same picture as the frame before, though the labels have moved.
    repeated: Mask
    #: Whether the step from the frame before is too long or too short, as at a dropped or repeated frame.
    breaks: Mask


def step_window(scene: Scene) -> Window:
    """The part of the picture in which corners are followed, to measure the step from frame to frame."""
    return window_around(scene, scene.visible_px[:, scene.body], 0.15, 2 * PX_PER_M)


def measure_steps(video: Video, scene: Scene, frames: Ints, pixels: Floats) -> FrameSteps:
    """Of consecutive `frames` (N,), whose labels are `pixels` (N, K, 2)."""
    body = window_around(scene, scene.visible_px[:, scene.body], CLEAR_OF_BODY_M, PX_PER_M)
    changes, pictures = np.zeros(len(frames)), video.grays_in(body, frames)
    for index, (previous, picture) in enumerate(pairwise(pictures), 1):
        change = cv2.absdiff(match_brightness(picture, previous), previous)
        changes[index] = cv2.sumElems(cv2.subtract(change, _NOISE))[0]  # type: ignore[call-overload]
    steps = np.linalg.norm(np.diff(pixels[:, scene.body], axis=0, prepend=np.nan), axis=-1)
    known = np.isfinite(steps)
    travel_m = np.where(known, steps, 0).sum(axis=1) / np.maximum(known.sum(axis=1), 1) / scene.px_per_m

    # A key frame, a flicker or a glint also gives an unusual change. Following corners tells them apart.
    rates = changes / np.diff(video.times_s[frames], prepend=-np.inf).clip(1e-9)
    around, skipped = (rates[1:-2] + rates[3:]) / 2, np.zeros(len(frames), bool)
    unusual = (rates[2:-1] > 1.25 * around) | (rates[2:-1] < 0.75 * around)
    moving_enough = (changes[1:-2] + changes[3:] > 2 * _LEAST_CHANGE) & (travel_m[2:-1] > _LEAST_TRAVEL_M)
    finer = step_window(scene)
    for index in (np.flatnonzero(unusual & moving_enough) + 2).tolist():
        ratio = _step_ratio(video, finer, frames[index - 2 : index + 2])
        skipped[index] = ratio < limits.SHORTEST_STEP or ratio > limits.LONGEST_STEP
    repeated = _repeated(changes, travel_m)
    breaks = skipped | repeated | np.append(False, repeated[:-1])
    return FrameSteps(repeated, breaks)


def _repeated(changes: Floats, travel_m: Floats) -> Mask:
    """Runs of frames in which the picture stops changing at once, though the labels move on."""
    repeated = np.zeros(len(changes), bool)
    stops = (changes[1:] < 0.1 * changes[:-1]) & (changes[:-1] > 5 * _LEAST_CHANGE)
    for before in np.flatnonzero(stops & (travel_m[1:] > np.maximum(0.5 * travel_m[:-1], _LEAST_TRAVEL_M))):
        # Under a flickering light the change comes and goes, but what moves always leaves some.
        if np.min(changes[max(before - 2, 1) : before + 1]) > _LEAST_CHANGE:
            still = changes[before + 1 :] < 0.1 * np.median(changes[max(before - 2, 1) : before + 1])
            repeated[before + 1 : before + 1 + np.argmin(np.append(still, False))] = True
    return repeated


def _step_ratio(video: Video, window: Window, frames: Ints) -> float:
    """How far things move between the middle two of four `frames`, against the steps before and after.

    Steps count by the second, so a dropped frame that the timestamps show gives 1. NaN if it cannot be told.
    """
    pictures = list(video.grays_in(window, frames))
    pictures = [match_brightness(each, pictures[1]) for each in pictures]
    moving = cv2.dilate(
        (cv2.absdiff(pictures[0], pictures[3]) > 2 * _NOISE).astype(np.uint8), np.ones((3, 3))
    )
    if (found := cv2.goodFeaturesToTrack(pictures[1], 60, 0.01, 5, mask=moving)) is None:
        return np.nan
    corners = np.asarray(found, np.float32)
    first, third = (follow_corners(pictures[1], pictures[other], corners) for other in (0, 2))
    fourth = follow_corners(pictures[2], pictures[3], np.nan_to_num(third))
    paths = np.array([first, corners, third, fourth])[:, :, 0]
    steps, gaps_s = np.diff(paths, axis=0), np.diff(video.times_s[frames])
    before, middle, after = steps * (gaps_s[1] / gaps_s)[:, None, None]
    usual = (before + after) / 2
    size = np.linalg.norm(usual, axis=-1)
    steady = (size > _LEAST_STEP_PX) & (np.linalg.norm(before - after, axis=-1) < 0.6 * size)
    ratios = (middle * usual).sum(axis=-1)[steady] / size[steady] ** 2
    if (ratios := ratios[np.isfinite(ratios)]).size < LEAST_CORNERS:
        return np.nan
    # As near to 1 as the middle half of the corners allows.
    return float(np.clip(1, *np.quantile(ratios, [0.3, 0.7])))
