"""Masking the subject's face, at the place that the 3D or 2D keypoints give."""

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Mask
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.transform import camera_centre
from golfswing.geometry.vectors import unit
from golfswing.labels import Labels
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import Provenance, Skeleton, Visibility

# `head` may be the top of the head or its middle. `neck_base`, as in Human3.6M, lies between nose and chin.
_POINTS = {
    "features": ("nose", "left_eye", "right_eye", "left_ear", "right_ear"),
    "head": ("head",),
    "mouth": ("neck_base",),
    "shoulders": ("left_shoulder", "right_shoulder"),
    "hips": ("left_hip", "right_hip"),
}
# Ways to place a ball that holds an adult's face, from ear to ear and from forehead to chin: the weights that
# give its centre, and its radius in metres. The less the keypoints tell, the larger it is.
_BALLS = (
    ({"head": 1 / 3, "mouth": 2 / 3}, 0.145),
    ({"head": 1 / 4, "features": 3 / 4}, 0.145),
    ({"features": 1.0}, 0.17),
    ({"head": 0.7, "shoulders": 0.3}, 0.2),
    ({"head": 1.0}, 0.27),
    ({"shoulders": 4 / 3, "hips": -1 / 3}, 0.3),
)
# How far a point may be off if it was filled in a gap, and if a model found it in the picture.
_FILLED_ERROR_M, _MODEL_ERROR_M = 0.035, 0.04
# Through a gap the ball grows as fast as a head may move, until it would hide the subject.
_HEAD_SPEED_MPS, _LARGEST_M = 2.0, 0.5
# An adult's bones, which give the scale of a 2D pose.
_BONES_M = {
    ("shoulder", "hip"): 0.48,
    ("shoulder", "elbow"): 0.29,
    ("elbow", "wrist"): 0.25,
    ("hip", "knee"): 0.43,
    ("knee", "ankle"): 0.42,
    ("knee", "foot"): 0.42,
}
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_CELLS = 4


def face_outlines(
    world_m: Floats, provenance: Bytes, times_s: Floats, skeleton: Skeleton, camera: Camera, margin_m: float
) -> tuple[Floats, Mask]:
    """A polygon (T, 32, 2) in pixels round the face of each pose `world_m` (T, K, 3), wider by `margin_m`.

    Also whether the face could be placed (T,). The polygon is NaN if it could not, or is far out of view.
    """
    errors_m = np.where(provenance == Provenance.MEASURED, 0, _FILLED_ERROR_M)
    centre, radius = _face_balls(world_m, errors_m, times_s, skeleton)
    radius = radius + margin_m
    ray = centre - camera_centre(camera)
    distance = np.linalg.norm(ray, axis=-1)
    placed = (radius <= _LARGEST_M + margin_m) & (distance > 1.5 * radius)
    across = unit(np.cross(ray, camera.rotation[1]))
    down = unit(np.cross(ray, across))
    ring = _CIRCLE @ np.stack([across, down], axis=1)
    # A near ball looks larger than its middle section.
    seen_radius = radius / np.sqrt(1 - np.where(placed, radius / distance, np.nan) ** 2)
    outlines = project(camera, centre[:, None] + seen_radius[:, None, None] * ring)[0]
    whole = np.asarray(np.isfinite(outlines).all(axis=(1, 2)))
    placed &= whole | ~in_image(camera.size_px, outlines).any(axis=1)
    return np.where(whole[:, None, None], outlines, np.nan), placed


def face_outlines_2d(keypoints_2d: Floats, times_s: Floats, skeleton: Skeleton) -> tuple[Floats, Mask]:
    """As `face_outlines`, from one clip's 2D poses (T, K, 2) alone, which are NaN where they are unsure."""
    errors_m = np.full(keypoints_2d.shape[:2], _MODEL_ERROR_M)
    centre, radius_m = _face_balls(keypoints_2d, errors_m, times_s, skeleton)
    radius = np.where(radius_m <= _LARGEST_M, radius_m, np.nan) * _pixels_per_metre(keypoints_2d, skeleton)
    outlines = centre[:, None] + radius[:, None, None] * _CIRCLE
    return outlines, np.asarray(np.isfinite(outlines).all(axis=(1, 2)))


def hide_masked(labels: Labels, outlines: Floats) -> Bytes:
    """The column `visibility`, with 1 (hidden) for the points that lie under the mask of their picture."""
    edges = (np.roll(outlines, -1, axis=1) - outlines)[:, None]
    offsets = labels["keypoints_2d"][:, :, None] - outlines[:, None]
    sides = edges[..., 0] * offsets[..., 1] - edges[..., 1] * offsets[..., 0]
    under = ((sides >= 0).all(axis=-1) | (sides <= 0).all(axis=-1)) & labels["has_image"][:, None]
    hidden = np.minimum(labels["visibility"], Visibility.HIDDEN)
    return np.where(under, hidden, labels["visibility"]).astype(np.uint8)


def mask_face(bgr: Bytes, outline: Floats) -> Bytes:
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


def _face_balls(
    points: Floats, errors_m: Floats, times_s: Floats, skeleton: Skeleton
) -> tuple[Floats, Floats]:
    """Centres (T, C) and radii in metres (T,): the smallest ball that is sure to hold the face.

    `points` (T, K, C) are 2D or 3D, and may be off by `errors_m` (T, K). With none, it is infinite.
    """
    places, errors = {}, {}
    for group, names in _POINTS.items():
        columns = [index for index, name in enumerate(skeleton.keypoints) if name.lower() in names]
        known = np.isfinite(points[:, columns, 0])
        # One of a pair is off to a side, and so are an eye and an ear without the nose.
        enough = known.sum(axis=1) >= min(len(names), 3)
        if group == "features" and "nose" in skeleton.keypoints:
            enough |= np.isfinite(points[:, skeleton.index("nose"), 0])
        count = np.where(enough, known.sum(axis=1), np.nan)
        places[group] = np.nansum(points[:, columns], axis=1) / count[:, None]
        errors[group] = np.where(known, errors_m[:, columns], 0).max(axis=1, initial=0)

    centre, radius = np.full_like(points[:, 0], np.nan), np.full(len(points), np.inf)
    for weights, least_m in _BALLS:
        place = np.sum([weight * places[group] for group, weight in weights.items()], axis=0)
        size = least_m + np.max([errors[group] for group in weights], axis=0)
        better = np.isfinite(place[:, 0]) & (size < radius)
        centre[better], radius[better] = place[better], size[better]

    placed, lost = np.flatnonzero(np.isfinite(radius)), np.flatnonzero(np.isinf(radius))
    if len(placed):
        nearest = placed[np.rint(np.interp(times_s[lost], times_s[placed], range(len(placed)))).astype(int)]
        centre[lost] = centre[nearest]
        radius[lost] = radius[nearest] + _HEAD_SPEED_MPS * np.abs(times_s[lost] - times_s[nearest])
    return centre, radius


def _pixels_per_metre(keypoints_2d: Floats, skeleton: Skeleton) -> Floats:
    """(T,): the scale by the bone that looks longest, since one that points at the camera looks too short.

    It is no less than the median over the clip, and NaN if no bone is ever seen.
    """
    points = dict(zip(map(str.lower, skeleton.keypoints), keypoints_2d.swapaxes(0, 1), strict=True))
    scale = np.full(len(keypoints_2d), np.nan)
    for side in ("left", "right"):
        for (start, end), length_m in _BONES_M.items():
            if f"{side}_{start}" in points and f"{side}_{end}" in points:
                length_px = np.linalg.norm(points[f"{side}_{start}"] - points[f"{side}_{end}"], axis=-1)
                scale = np.fmax(scale, length_px / length_m)
    return np.fmax(scale, np.nanmedian(scale)) if np.isfinite(scale).any() else scale
