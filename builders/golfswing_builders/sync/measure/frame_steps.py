"""How much each frame differs from the one before, which shows frames that were dropped or repeated."""

from itertools import pairwise

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Ints, Mask, mean_known
from golfswing.geometry.track import runs
from golfswing_builders.sync.measure.camera_motion import CLEAR_OF_BODY_M, LEAST_CORNERS, PX_PER_M
from golfswing_builders.sync.measure.images import follow_corners, match_brightness
from golfswing_builders.sync.scene import Scene, window_around
from golfswing_builders.video.grays import Window
from golfswing_builders.video.reader import Video

# Grey levels of change that noise and compression do not reach, once the picture is small.
_NOISE = 6
# Below this mean travel of the body's keypoints from frame to frame, the change is too faint to compare.
_LEAST_TRAVEL_M = 0.002
_LEAST_CHANGE, _NO_CHANGE = 100, 10
_LEAST_STEP_PX = 0.4
_LEAST_MOVING_KEYPOINTS = 3
# No body moves this many times as far in one step as in both of those beside it.
_LEAP = 2.0


def step_window(scene: Scene) -> Window:
    """The part of the picture in which corners are followed, to measure the step from frame to frame."""
    return window_around(scene, scene.visible_px[:, scene.body], 0.15, 2 * PX_PER_M)


def measure_steps(
    video: Video, scene: Scene, frames: Ints, pixels: Floats, looseness_px: float
) -> tuple[Floats, Mask]:
    """Two things (N,) of consecutive `frames` (N,), whose labels are `pixels` (N, K, 2).

    The first is the step from the frame before, as a multiple of the steps beside it; NaN if nothing is
    unusual. The second is whether the picture is repeated though the labels have moved. A keypoint of the
    body counts as moved only beyond `looseness_px`.
    """
    window = window_around(scene, scene.visible_px[:, scene.body], CLEAR_OF_BODY_M, PX_PER_M)
    changes = np.array([0.0, *(_change(*pair) for pair in pairwise(video.grays_in(window, frames)))])
    steps_px = np.linalg.norm(np.diff(pixels[:, scene.body], axis=0, prepend=np.nan), axis=-1)
    travel_m = np.nan_to_num(mean_known(steps_px, axis=1)) / scene.px_per_m

    # A key frame, a flicker or a glint also gives an unusual change. Following corners tells them apart.
    rates = changes / np.diff(video.times_s[frames], prepend=-np.inf).clip(1e-9)
    around = (rates[1:-2] + rates[3:]) / 2
    unusual = (rates[2:-1] > 1.25 * around) | (rates[2:-1] < 0.75 * around)
    moving_enough = (changes[1:-2] + changes[3:] > 2 * _LEAST_CHANGE) & (travel_m[2:-1] > _LEAST_TRAVEL_M)
    leaps = (rates[2:-1] > _LEAP * around) & (changes[2:-1] > _LEAST_CHANGE)
    finer, ratios = step_window(scene), np.full(len(frames), np.nan)
    # A key frame can make the body leap a little too. So small a leap matters only for the far end of a club.
    has_club = np.isfinite(pixels[:, scene.implement]).any()
    least_leap_px = _LEAST_STEP_PX if has_club else looseness_px / finer.factor
    for index in (np.flatnonzero(unusual & moving_enough | leaps) + 2).tolist():
        ratios[index] = _step_ratio(video, finer, frames[index - 2 : index + 2], least_leap_px)
    stalled = _stalled(video, scene, frames, pixels, changes <= _NO_CHANGE, looseness_px)
    return ratios, _repeated(changes, travel_m) | stalled


def _change(first: Bytes, second: Bytes) -> float:
    """The grey levels by which two pictures differ beyond noise, summed over all pixels."""
    change = cv2.absdiff(match_brightness(second, first), first)
    return float(cv2.sumElems(cv2.subtract(change, _NOISE))[0])  # type: ignore[call-overload]


def _stalled(
    video: Video, scene: Scene, frames: Ints, pixels: Floats, quiet: Mask, looseness_px: float
) -> Mask:
    """Runs of frames that all show one picture, though the labels move well away from where they began.

    This finds repeats in motion that is too slow to show from one frame to the next, or that only the club
    makes. It looks at the `quiet` frames, in which nothing changes near the body.
    """
    window = window_around(scene, scene.visible_px, CLEAR_OF_BODY_M, PX_PER_M)
    pixels, body_limit_px = scene.only_visible(pixels), max(scene.tolerance_px, looseness_px)

    def labels_leave(start: int, stop: int) -> bool:
        moves_px = np.nan_to_num(np.linalg.norm(pixels[start:stop] - pixels[start], axis=-1)).max(axis=0)
        # One keypoint of the body may jump by itself, as markerless ones do.
        body_moves = (moves_px[scene.body] > body_limit_px).sum() >= _LEAST_MOVING_KEYPOINTS
        return bool(body_moves or (moves_px[scene.implement] > scene.tolerance_px / 2).any())

    def motion_shows(start: int, stop: int) -> bool:
        """Whether the picture changes in as many frames before or after. A club may move behind the body."""
        steps = stop - 1 - start
        ends = np.clip([[start - steps, start], [stop - 1, stop - 1 + steps]], 0, len(frames) - 1)
        pairs = (video.grays_in(window, frames[pair]) for pair in ends if pair[0] < pair[1])
        return any(_change(*pair) > 5 * _LEAST_CHANGE for pair in pairs)

    stalled = np.zeros(len(frames), bool)
    for start, stop in runs(quiet[1:]):
        if not labels_leave(start, stop + 1):
            continue
        pictures, new_frames = video.grays_in(window, frames[start : stop + 1]), [start]
        shown = next(pictures)
        for index, picture in enumerate(pictures, start + 1):
            if _change(shown, picture) > _LEAST_CHANGE:  # An encoder goes on refining a repeat.
                shown = picture
                new_frames.append(index)
        for first, end in pairwise([*new_frames, stop + 1]):
            stalled[first + 1 : end] = labels_leave(first, end) and motion_shows(first, end)
    return stalled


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


def _step_ratio(video: Video, window: Window, frames: Ints, least_leap_px: float) -> float:
    """How far things move between the middle two of four `frames`, against the steps before and after.

    Steps count by the second, so a dropped frame that the timestamps show gives 1. NaN if it cannot be told.
    """
    pictures = list(video.grays_in(window, frames))
    pictures = [match_brightness(each, pictures[1]) for each in pictures]
    changed = cv2.absdiff(pictures[0], pictures[3]) > 2 * _NOISE
    moving = cv2.dilate(changed.astype(np.uint8), np.ones((3, 3)))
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
    # Corners that creep too slowly to give a ratio may still be seen to leap.
    creep_px = np.linalg.norm([before, after], axis=-1).max(axis=0)
    leap_px = np.linalg.norm(middle, axis=-1)
    moved = leap_px > least_leap_px
    leapt = moved & (leap_px > _LEAP * creep_px)
    if leapt.sum() >= max(LEAST_CORNERS, 0.6 * moved.sum()):
        return _LEAP
    if (ratios := ratios[np.isfinite(ratios)]).size < LEAST_CORNERS:
        return np.nan
    # As near to 1 as the middle half of the corners allows.
    return float(np.clip(1, *np.quantile(ratios, [0.3, 0.7])))
