"""Whether a camera moved while it filmed, from corners of the background."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Ints
from golfswing_builders.sync.measure.images import Singles, follow_corners, match_brightness, median_picture
from golfswing_builders.sync.scene import Scene, evenly_spaced, window_around
from golfswing_builders.video.reader import Video

#: The scale, at the subject, to which the pictures are shrunk.
PX_PER_M = 50
CLEAR_OF_BODY_M = 0.25
_MOST_CORNERS, LEAST_CORNERS = 48, 8
# A stabiliser or a swaying tripod moves more slowly than half of this.
_CAMERA_HZ = 20


def camera_moves_px(video: Video, scene: Scene, frames: Ints) -> Floats:
    """For consecutive `frames` (N,), how far the camera has moved the subject from where it mostly is.

    It is NaN if the background has too few corners to follow.
    """
    whole = window_around(scene, np.array([(0.0, 0.0), scene.camera.size_px]), 0, PX_PER_M)
    every = max(1, int(1 / (_CAMERA_HZ * video.period_s)))
    looked = np.unique(np.append(np.arange(0, len(frames), every), len(frames) - 1))
    few = np.array(list(video.grays_in(whole, frames[evenly_spaced(np.ones(len(frames)), 9)])))
    body = whole.place(scene.visible_px[:, scene.body])
    moves = background_moves_px(
        lambda: video.grays_in(whole, frames[looked]), few, body, scene.px_per_m / whole.factor
    )
    if moves is None or np.isnan(moves).all():
        return np.full(len(frames), np.nan)
    looked, moves = looked[np.isfinite(moves)], moves[np.isfinite(moves)] * whole.factor
    # A frame between two that were looked at may be as far off as either.
    before = np.searchsorted(looked, np.arange(len(frames)), "right") - 1
    after = np.searchsorted(looked, np.arange(len(frames)))
    return np.asarray(moves[np.clip([before, after], 0, len(looked) - 1)].max(axis=0))


def background_moves_px(
    pictures: Callable[[], Iterable[Bytes]], few: Bytes, body_px: Floats, px_per_m: float
) -> Floats | None:
    """For each grey picture, how far the background's motion carries the subject. NaN where that is unknown.

    The background is taken from a `few` of the pictures, away from all the places `body_px` (..., 2) that the
    subject visits. None if it has too few corners.
    """
    places = body_px[np.isfinite(body_px[..., 0])]
    (left, top), (right, bottom) = places.min(axis=0), places.max(axis=0)
    outline = np.array([(x, y, 1) for x in (left, right) for y in (top, bottom)])
    moves = None
    # The median has nobody walking past in it. But a camera that sways smears it, and then one frame serves.
    for background in (median_picture(few), few[len(few) // 2]):
        if len(corners := _corners(background, places, px_per_m)) < LEAST_CORNERS:
            break
        moves = np.array([_camera_move(background, picture, corners, outline) for picture in pictures()])
        if np.isfinite(moves).mean() > 0.7:
            break
    return moves


def _corners(background: Bytes, body_px: Floats, px_per_m: float) -> Singles:
    """(M, 1, 2): corners of the background that the body (N, 2) never comes near."""
    visited: Bytes = np.full(background.shape, 255, np.uint8)
    x, y = body_px.astype(int).T
    visited[y.clip(0, len(visited) - 1), x.clip(0, visited.shape[1] - 1)] = 0
    clear = (cv2.distanceTransform(visited, cv2.DIST_L2, 3) > CLEAR_OF_BODY_M * px_per_m).astype(np.uint8)
    found = cv2.goodFeaturesToTrack(background, _MOST_CORNERS, 0.003, min(background.shape) / 16, mask=clear)
    return np.asarray(found if found is not None else [], np.float32)


def _camera_move(background: Bytes, picture: Bytes, corners: Singles, outline: Floats) -> float:
    """How far the background's motion carries the furthest point of `outline` (P, 3). NaN if unknown."""
    moved = follow_corners(background, match_brightness(picture, background), corners)[:, 0]
    before, after = corners[np.isfinite(moved[:, 0]), 0], moved[np.isfinite(moved[:, 0])]
    if len(before) < LEAST_CORNERS:
        return np.nan
    # People who pass move corners too, but they leave some still.
    sizes = np.linalg.norm(after - before, axis=1)
    if (sizes < 0.15).mean() > 0.4:
        return 0.0
    slack = 0.4 + 0.2 * float(np.median(sizes))
    matrix, agree = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=slack)
    if matrix is None or agree.sum() < max(LEAST_CORNERS, 0.5 * len(before)):
        return np.nan
    if np.ptp(before[agree[:, 0] > 0, 0]) < picture.shape[1] / 3:
        return np.nan  # They may all be on one person.
    return float(np.linalg.norm(outline @ matrix.T - outline[:, :2], axis=1).max())
