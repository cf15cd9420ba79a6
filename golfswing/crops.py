"""Cutting a crop from a picture. An affine map is a 3 × 3 matrix from the picture's pixels to the crop's."""

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats


def placing(
    source: Floats, target: Floats, zoom: float | Floats, degrees: float = 0, mirror: bool = False
) -> Floats:
    """The affine map that takes the point `source` to `target`, and flips, rotates and scales about it."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.eye(3)
    rotation = np.array([[cos, -sin], [sin, cos]])
    matrix[:2, :2] = np.reshape(zoom, (-1, 1)) * rotation * (-1 if mirror else 1, 1)
    matrix[:2, 2] = target - matrix[:2, :2] @ source
    return matrix


def move(matrix: Floats, points: Floats) -> Floats:
    """Points (..., 2) through an affine map."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def warp(
    picture: Bytes, matrix: Floats, size_px: tuple[int, int], fill: int | None = 0, *, smooth: bool = False
) -> Bytes:
    """The crop of `size_px` (width, height) that `matrix` gives.

    Beyond the picture is the grey `fill`, or with None its mirror image. With `smooth`, a picture that
    shrinks much is averaged first (anti-aliasing), so that a thin shaft does not fall between the samples.
    """
    if smooth:
        picture, matrix = _part_halved(picture, matrix, size_px)
    border = cv2.BORDER_REFLECT if fill is None else cv2.BORDER_CONSTANT
    crop = cv2.warpAffine(picture, matrix[:2], size_px, borderMode=border, borderValue=(fill or 0,) * 4)
    return np.asarray(crop, np.uint8)


def halved(picture: Bytes) -> Bytes:
    """Each pixel is the mean of four. It is OpenCV's quickest way to shrink."""
    return np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)


def _part_halved(picture: Bytes, matrix: Floats, size_px: tuple[int, int]) -> tuple[Bytes, Floats]:
    """The part of the picture that the crop reads, halved until it is about as fine, and the map from it."""
    zoom, step = np.linalg.norm(matrix[:2, :2], axis=0).max(), 1
    if zoom >= 0.6:
        return picture, matrix
    crop_corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * size_px - 0.5
    corners = move(np.asarray(np.linalg.inv(matrix), float), crop_corners)
    low = np.clip(np.floor(corners.min(axis=0) - 1), 0, np.array(picture.shape[1::-1]) - 1).astype(int)
    high = np.maximum(np.ceil(corners.max(axis=0) + 2).astype(int), low + 1)
    part = picture[low[1] : high[1], low[0] : high[0]]
    while zoom * step < 0.6 and min(part.shape[:2]) >= 2:
        part = halved(part[: len(part) // 2 * 2, : part.shape[1] // 2 * 2])
        step *= 2
    return part, matrix @ placing(np.zeros(2), low + (step - 1) / 2, step)
