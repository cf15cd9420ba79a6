"""Labels drawn on pictures."""

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton

Colour = tuple[int, int, int]

_SHIFT = 4  # OpenCV draws at sixteenths of a pixel.
_BOX_COLOURS = ((0, 255, 255), (255, 255, 0), (80, 80, 255), (255, 255, 255), (255, 130, 190))


def keypoint_colours(skeleton: Skeleton) -> list[Colour]:
    """BGR: green on the left, orange on the right, blue on the midline and magenta on the implement."""
    colours = dict.fromkeys(skeleton.keypoints, (255, 170, 60))
    for left, right in skeleton.flip_pairs:
        colours[left], colours[right] = (60, 220, 60), (0, 140, 255)
    if skeleton.implement:
        parts = [part.keypoints for part in skeleton.parts.values() if skeleton.root[0] not in part.keypoints]
        own = next((names for names in parts if skeleton.implement[1] in names), skeleton.implement)
        colours |= dict.fromkeys(own, (255, 60, 255))
    return list(colours.values())


def decode_image(jpeg: bytes) -> Bytes:
    """(height, width, 3) BGR, turned as its EXIF tag says: labels are of the picture as it is shown."""
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), dtype=np.uint8)


def draw_pose(
    bgr: Bytes, keypoints_2d: Floats, colour: Colour | None = None, skeleton: Skeleton = GOLFPOSE
) -> Bytes:
    """A copy of the picture with keypoints (K, 2) and their links; NaN points are left out."""
    picture, colours = bgr.copy(), keypoint_colours(skeleton)
    width = max(1, round(min(picture.shape[:2]) / 320))
    points = {
        index: (round(x * 2**_SHIFT), round(y * 2**_SHIFT))
        for index, (x, y) in enumerate(keypoints_2d.tolist())
        if abs(x) < 1e5 and abs(y) < 1e5
    }
    for a, b in skeleton.link_indices():
        if a in points and b in points:
            cv2.line(picture, points[a], points[b], colour or colours[b], width, cv2.LINE_AA, _SHIFT)
    for index, point in points.items():
        radius = (width + 1) << _SHIFT
        cv2.circle(picture, point, radius, colour or colours[index], -1, cv2.LINE_AA, _SHIFT)
    return picture


def draw_box(bgr: Bytes, corners: Floats, number: int | None) -> None:
    """Draw a box with `corners` (2, 2) into the picture, in the colour of a class, or gray for None."""
    if np.isfinite(corners).all():
        colour = (170, 170, 170) if number is None else _BOX_COLOURS[number % len(_BOX_COLOURS)]
        low, high = corners.clip(-1e5, 1e5).round().astype(int).tolist()
        cv2.rectangle(bgr, low, high, colour, max(1, round(min(bgr.shape[:2]) / 320)))


def close_up(
    bgr: Bytes, keypoints_2d: Floats, around: Floats, side_px: int, skeleton: Skeleton = GOLFPOSE
) -> Bytes:
    """A square view, `side_px` wide, that holds the in-picture points of `around` (..., 2), with the pose."""
    view, scale, offset = square_view(bgr, around, side_px)
    return draw_pose(view, scale * keypoints_2d + offset, skeleton=skeleton)


def square_view(bgr: Bytes, around: Floats, side_px: int) -> tuple[Bytes, float, Floats]:
    """As `close_up`, with no pose. A point `p` of the picture is at `scale * p + offset` in the view."""
    size = np.array(bgr.shape[1::-1])
    inside = around[((around >= 0) & (around < size)).all(axis=-1)]
    low, high = (inside.min(axis=0), inside.max(axis=0)) if len(inside) else (np.zeros(2), size)
    side = int(min(max(1.15 * (high - low).max(), 32), size.max()))
    corner = np.clip((low + high - side) / 2, np.minimum(size - side, 0) / 2, None)
    corner = np.minimum(corner, np.maximum(size - side, (size - side) / 2)).round()
    cut = cv2.warpAffine(bgr, np.column_stack([np.eye(2), -corner]), (side, side), flags=cv2.INTER_NEAREST)
    method = cv2.INTER_AREA if side > side_px else cv2.INTER_LINEAR
    view = np.asarray(cv2.resize(cut, (side_px, side_px), interpolation=method), dtype=np.uint8)
    return view, side_px / side, (0.5 - corner) * side_px / side - 0.5
