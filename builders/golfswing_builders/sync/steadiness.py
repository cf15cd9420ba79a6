"""What small copies of all frames show with no close look: a camera that moves, and frames out of step."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Ints, Mask
from golfswing_builders.sync import limits
from golfswing_builders.sync.scene import (
    Scene,
    Singles,
    Window,
    frame_period,
    gain,
    median_picture,
    spread,
    window_around,
)
from golfswing_builders.video.reader import Video

_PX_PER_M = 50
# A stabiliser or a swaying tripod moves more slowly than half of this.
_CAMERA_HZ = 20
_MOST_CORNERS, _LEAST_CORNERS = 48, 8
_CLEAR_OF_BODY_M = 0.25
# Grey levels of change that noise and compression do not reach, once the picture is small.
_NOISE = 6
# Below this mean travel of the body's keypoints from frame to frame, the change is too faint to compare.
_LEAST_TRAVEL_M = 0.002
_LEAST_CHANGE = 100
_LEAST_STEP_PX = 0.4


@dataclass(frozen=True, eq=False)
class Steadiness:
    """For each of the frames (N,) that were asked for."""

    #: From `camera_moves_px`.
    camera_px: Floats
    #: Whether it shows the same picture as the frame before, though the labels have moved.
    repeated: Mask
    #: Whether the step from the frame before is out of pace, as when a frame is dropped or repeated.
    breaks: Mask


def measure_steadiness(video: Video, scene: Scene, frames: Ints, pixels: Floats) -> Steadiness:
    """Of consecutive `frames` (N,), whose labels are `pixels` (N, K, 2)."""
    body = window_around(scene, scene.visible_px[:, scene.body], _CLEAR_OF_BODY_M, _PX_PER_M)
    changes, pictures = np.zeros(len(frames)), body.read(video, frames)
    for index, (previous, picture) in enumerate(pairwise(pictures), 1):
        change = cv2.absdiff(_levelled(picture, previous), previous)
        changes[index] = cv2.sumElems(cv2.subtract(change, _NOISE))[0]  # type: ignore[call-overload]
    steps = np.linalg.norm(np.diff(pixels[:, scene.body], axis=0, prepend=np.nan), axis=-1)
    known = np.isfinite(steps)
    travel_m = np.where(known, steps, 0).sum(axis=1) / np.maximum(known.sum(axis=1), 1) / scene.px_per_m

    # A key frame, a flicker or a glint also changes a picture unduly. Following corners tells them apart.
    rates = changes / np.diff(video.times_s[frames], prepend=-np.inf).clip(1e-9)
    around, skipped = (rates[1:-2] + rates[3:]) / 2, np.zeros(len(frames), bool)
    odd = (rates[2:-1] > 1.25 * around) | (rates[2:-1] < 0.75 * around)
    lively = (changes[1:-2] + changes[3:] > 2 * _LEAST_CHANGE) & (travel_m[2:-1] > _LEAST_TRAVEL_M)
    finer = window_around(scene, scene.visible_px[:, scene.body], 0.15, 2 * _PX_PER_M)
    for index in (np.flatnonzero(odd & lively) + 2).tolist():
        pace = _pace(video, finer, frames[index - 2 : index + 2])
        skipped[index] = pace < limits.SLOWEST_PACE or pace > limits.FASTEST_PACE
    repeated = _repeated(changes, travel_m)
    breaks = skipped | repeated | np.append(False, repeated[:-1])
    return Steadiness(camera_moves_px(video, scene, frames), repeated, breaks)


def camera_moves_px(video: Video, scene: Scene, frames: Ints) -> Floats:
    """For consecutive `frames` (N,), how far the camera has moved the subject from where it mostly is.

    It is NaN if the background has too few corners to follow.
    """
    whole = window_around(scene, np.array([(0.0, 0.0), scene.camera.size_px]), 0, _PX_PER_M)
    labels = whole.place(scene.visible_px[:, scene.body]).reshape(-1, 2)
    (left, top), (right, bottom) = np.nanmin(labels, axis=0), np.nanmax(labels, axis=0)
    outline = np.array([(x, y, 1) for x in (left, right) for y in (top, bottom)])
    every = max(1, int(1 / (_CAMERA_HZ * frame_period(video))))
    looked = np.unique(np.append(np.arange(0, len(frames), every), len(frames) - 1))
    few = np.array(list(whole.read(video, frames[spread(np.ones(len(frames)), 9)])))

    # The median has nobody walking past in it. But a camera that sways smears it, and then one frame serves.
    moves = np.full(len(looked), np.nan)
    for background in (median_picture(few), few[len(few) // 2]):
        if len(corners := _corners(scene, whole, background)) < _LEAST_CORNERS:
            break
        pictures = whole.read(video, frames[looked])
        moves = np.array([_camera_move(background, picture, corners, outline) for picture in pictures])
        if np.isfinite(moves).mean() > 0.7:
            break
    looked, moves = looked[np.isfinite(moves)], moves[np.isfinite(moves)] * whole.factor
    if not len(looked):
        return np.full(len(frames), np.nan)
    # A frame between two that were looked at may be as far off as either.
    before = np.searchsorted(looked, np.arange(len(frames)), "right") - 1
    after = np.searchsorted(looked, np.arange(len(frames)))
    return np.asarray(moves[np.clip([before, after], 0, len(looked) - 1)].max(axis=0))


def _corners(scene: Scene, window: Window, background: Bytes) -> Singles:
    """(M, 1, 2): corners of the background that the body never comes near."""
    visited: Bytes = np.full(background.shape, 255, np.uint8)
    places = window.place(scene.visible_px[:, scene.body]).reshape(-1, 2)
    x, y = places[np.isfinite(places[:, 0])].astype(int).T
    visited[y.clip(0, len(visited) - 1), x.clip(0, visited.shape[1] - 1)] = 0
    distance_m = cv2.distanceTransform(visited, cv2.DIST_L2, 3) * window.factor / scene.px_per_m
    clear = (distance_m > _CLEAR_OF_BODY_M).astype(np.uint8)
    found = cv2.goodFeaturesToTrack(background, _MOST_CORNERS, 0.003, min(background.shape) / 16, mask=clear)
    return np.asarray(found if found is not None else [], np.float32)


def _camera_move(background: Bytes, picture: Bytes, corners: Singles, outline: Floats) -> float:
    """How far the background's motion carries the furthest point of `outline` (P, 3). NaN if unknown."""
    moved = _follow(background, _levelled(picture, background), corners)[:, 0]
    before, after = corners[np.isfinite(moved[:, 0]), 0], moved[np.isfinite(moved[:, 0])]
    if len(before) < _LEAST_CORNERS:
        return np.nan
    # People who pass move corners too, but they leave some still.
    sizes = np.linalg.norm(after - before, axis=1)
    if (sizes < 0.15).mean() > 0.4:
        return 0.0
    slack = 0.4 + 0.2 * float(np.median(sizes))
    matrix, agree = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=slack)
    if matrix is None or agree.sum() < max(_LEAST_CORNERS, 0.5 * len(before)):
        return np.nan
    if np.ptp(before[agree[:, 0] > 0, 0]) < picture.shape[1] / 3:
        return np.nan  # They may all be on one person.
    return float(np.linalg.norm(outline @ matrix.T - outline[:, :2], axis=1).max())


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


def _pace(video: Video, window: Window, frames: Ints) -> float:
    """How far things move between the middle two of four `frames`, against the steps before and after.

    Steps count by the second, so a dropped frame that the timestamps show gives 1. NaN if it cannot be told.
    """
    pictures = list(window.read(video, frames))
    pictures = [_levelled(each, pictures[1]) for each in pictures]
    moving = cv2.dilate(
        (cv2.absdiff(pictures[0], pictures[3]) > 2 * _NOISE).astype(np.uint8), np.ones((3, 3))
    )
    if (found := cv2.goodFeaturesToTrack(pictures[1], 60, 0.01, 5, mask=moving)) is None:
        return np.nan
    corners = np.asarray(found, np.float32)
    first, third = _follow(pictures[1], pictures[0], corners), _follow(pictures[1], pictures[2], corners)
    paths = np.array([first, corners, third, _follow(pictures[2], pictures[3], np.nan_to_num(third))])[
        :, :, 0
    ]
    steps, gaps_s = np.diff(paths, axis=0), np.diff(video.times_s[frames])
    before, middle, after = steps * (gaps_s[1] / gaps_s)[:, None, None]
    usual = (before + after) / 2
    size = np.linalg.norm(usual, axis=-1)
    steady = (size > _LEAST_STEP_PX) & (np.linalg.norm(before - after, axis=-1) < 0.6 * size)
    paces = (middle * usual).sum(axis=-1)[steady] / size[steady] ** 2
    if (paces := paces[np.isfinite(paces)]).size < _LEAST_CORNERS:
        return np.nan
    # As near to 1 as the middle half of the corners allows.
    return float(np.clip(1, *np.quantile(paces, [0.3, 0.7])))


def _levelled(picture: Bytes, reference: Bytes) -> Bytes:
    return np.asarray(cv2.convertScaleAbs(picture, alpha=1 / gain(picture, reference)), np.uint8)


def _follow(start: Bytes, end: Bytes, corners: Singles) -> Singles:
    """Where `corners` (M, 1, 2) of one picture are in another; NaN if lost."""
    moved, found, _ = cv2.calcOpticalFlowPyrLK(start, end, corners, None, winSize=(11, 11), maxLevel=2)
    return np.where(found[..., None] > 0, moved, np.float32(np.nan))
