"""Masking the subject's head, whose place the mocap tells."""

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Mask
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.transform import camera_from_world
from golfswing.geometry.vectors import unit
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import Skeleton

_HEAD = ("head", "nose", "left_eye", "right_eye", "left_ear", "right_ear")
_NECK = ("neck_base", "neck")
# The radius of a ball that holds the whole head, which is at most 25 cm across. Around: a point near its
# middle; any one point on it; and the place where it would be if the neck were straight.
_CENTRED_M, _ANYWHERE_M, _FROM_TRUNK_M = 0.23, 0.27, 0.3
_ABOVE_SHOULDERS_M = 0.17
# Through a gap the ball grows as fast as a head may move, until it would hide the golfer.
_HEAD_SPEED_MPS, _LARGEST_M = 2.0, 0.5
_AROUND = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CELLS = 4


def head_outlines(
    world_m: Floats, times_s: Floats, skeleton: Skeleton, camera: Camera, slack_m: float
) -> tuple[Floats, Mask]:
    """A polygon (T, 32, 2) in pixels round the head of each pose `world_m` (T, K, 3), wider by `slack_m`.

    Also whether the head could be placed (T,). The polygon is NaN if it could not, or is far out of view.
    """
    centre, radius = _head_balls(world_m, times_s, skeleton)
    radius = radius + slack_m
    ray = centre - camera_from_world(camera).inverse().translation_m
    distance = np.linalg.norm(ray, axis=-1)
    placed = (radius <= _LARGEST_M + slack_m) & (distance > 1.5 * radius)
    across = unit(np.cross(ray, camera.rotation[1]))
    ring = (
        np.cos(_AROUND)[:, None] * across[:, None]
        + np.sin(_AROUND)[:, None] * unit(np.cross(ray, across))[:, None]
    )
    # A near ball looks larger than its middle section.
    seen_radius = radius / np.sqrt(1 - np.where(placed, radius / distance, np.nan) ** 2)
    outlines = project(camera, centre[:, None] + seen_radius[:, None, None] * ring)[0]
    whole = np.asarray(np.isfinite(outlines).all(axis=(1, 2)))
    placed &= whole | ~in_image(camera.size_px, outlines).any(axis=1)
    return np.where(whole[:, None, None], outlines, np.nan), placed


def mask_head(bgr: Bytes, outline: Floats) -> Bytes:
    """A copy of the picture in which all that is left inside `outline` (N, 2) is 4 × 4 mean colours."""
    if np.isnan(outline).any():
        return bgr
    low, high = np.floor(outline.min(axis=0)), np.ceil(outline.max(axis=0)) + 1
    (left, top), (right, bottom) = np.clip([low, high], 0, bgr.shape[1::-1]).astype(int)
    if left == right or top == bottom:
        return bgr
    masked = bgr.copy()
    patch = masked[top:bottom, left:right]
    # A patch that the picture's edge cuts gets fewer cells, not smaller ones.
    cells = np.maximum(_CELLS * np.array([right - left, bottom - top]) // (high - low), 1).astype(int)
    colours = cv2.resize(patch, cells.tolist(), interpolation=cv2.INTER_AREA)
    inside = np.zeros(patch.shape[:2], np.uint8)
    cv2.fillConvexPoly(inside, np.rint(outline - (left, top)).astype(np.int32), (1,))
    np.copyto(patch, cv2.resize(colours, patch.shape[1::-1]), where=inside[..., None] > 0)
    return masked


def _head_balls(world_m: Floats, times_s: Floats, skeleton: Skeleton) -> tuple[Floats, Floats]:
    """Centres (T, 3) and radii (T,): the smallest ball that is sure to hold the head. Infinite if none is."""

    def mean(*names: str) -> tuple[Floats, Floats]:
        points = world_m[:, [i for i, name in enumerate(skeleton.keypoints) if name.lower() in names]]
        count = np.isfinite(points[..., 0]).sum(axis=1)
        return np.nansum(points, axis=1) / np.where(count, count, np.nan)[:, None], count

    (head, on_head), (neck, _) = mean(*_HEAD), mean(*_NECK)
    (shoulders, both), (hips, _) = mean("left_shoulder", "right_shoulder"), mean("left_hip", "right_hip")
    centre, radius = np.full_like(head, np.nan), np.full(len(head), np.inf)
    for guess, size in (
        (
            shoulders + _ABOVE_SHOULDERS_M * unit(shoulders - hips),
            np.where(both == 2, _FROM_TRUNK_M, np.inf),
        ),
        (head, np.where(on_head >= 3, _CENTRED_M, _ANYWHERE_M)),
        ((head + neck) / 2, np.full(len(head), _CENTRED_M)),
    ):
        better = np.isfinite(guess[:, 0]) & (size < radius)
        centre[better], radius[better] = guess[better], size[better]

    known, lost = np.flatnonzero(np.isfinite(radius)), np.flatnonzero(np.isinf(radius))
    if len(known):
        nearest = known[np.rint(np.interp(times_s[lost], times_s[known], np.arange(len(known)))).astype(int)]
        centre[lost] = centre[nearest]
        radius[lost] = radius[nearest] + _HEAD_SPEED_MPS * np.abs(times_s[lost] - times_s[nearest])
    return centre, radius
