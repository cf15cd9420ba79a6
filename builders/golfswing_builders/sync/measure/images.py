"""Operations on grey pictures that several measurements share."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Bytes

#: Pictures, and what is computed from them pixel by pixel.
Singles = NDArray[np.float32]


def sample(picture: Singles, places: NDArray[Any]) -> Singles:
    """A picture's values at `places` (A, B, 2), bilinear; NaN outside it and where a place is NaN."""
    grid = np.fmax(places.astype(np.float32, copy=False), np.float32(-9))
    values = cv2.remap(picture, grid, None, cv2.INTER_LINEAR, borderValue=(np.nan,) * 4)
    return np.asarray(values, np.float32)


def median_picture(pictures: Bytes) -> Bytes:
    """Each pixel's median over up to 255 `pictures`. Bit by bit is many times quicker than sorting."""
    median = np.zeros(pictures.shape[1:], np.uint8)
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        above = (pictures >= median + np.uint8(bit)).view(np.uint8).sum(axis=0, dtype=np.uint8)
        median += np.uint8(bit) * (above > len(pictures) // 2)
    return median


def brightness_ratio(picture: NDArray[Any], reference: NDArray[Any]) -> float:
    """How much brighter `picture` is than `reference`, as under a flickering light."""
    step = max(1, min(picture.shape) // 16)
    ratios = ((picture[::step, ::step] + np.float32(4)) / (reference[::step, ::step] + np.float32(4))).ravel()
    # The mean of the middle half: what moves does not count, and whole grey levels do not round it.
    return float(np.sort(ratios)[len(ratios) // 4 : len(ratios) - len(ratios) // 4].mean())


def match_brightness(picture: Bytes, reference: Bytes) -> Bytes:
    """The picture, made as bright as the `reference`."""
    return np.asarray(cv2.convertScaleAbs(picture, alpha=1 / brightness_ratio(picture, reference)), np.uint8)


def follow_corners(start: Bytes, end: Bytes, corners: Singles) -> Singles:
    """Where `corners` (M, 1, 2) of one picture are in another; NaN if lost."""
    moved, found, _ = cv2.calcOpticalFlowPyrLK(start, end, corners, None, winSize=(11, 11), maxLevel=2)
    return np.where(found[..., None] > 0, moved, np.float32(np.nan))
