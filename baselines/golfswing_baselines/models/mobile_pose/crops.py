"""The network's crop of a golfer: a square about the trunk, wide enough for the whole swing.

A `square` is an array of its middle's x and y and its side, in pixels of the picture.
"""

from typing import Any

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.crops import placing, warp
from golfswing_schemas.skeleton import GOLFPOSE

#: The side of the network's input.
SIDE_PX = 256
#: The side of the square, and how far its middle lies above the root, in heights of the golfer.
SPAN, RISE = 2.0, 0.15
#: The grey that stands for whatever lies outside the picture.
FILL = 118

LEGS = [
    [GOLFPOSE.index(f"{side}_{joint}") for joint in ("hip", "knee", "foot")] for side in ("left", "right")
]
TRUNK = [GOLFPOSE.index(name) for name in ("root", "thorax", "head")]
#: A golfer's height over the length of a leg and the trunk, from the foot to the middle of the head.
HEIGHT_PER_LENGTH = 1.14


def golfer_height(points: Floats) -> Floats:
    """How many pixels tall the golfers of poses (..., 22, 2) would stand. NaN with no leg or trunk."""

    def length(chain: list[int]) -> Floats:
        return np.asarray(np.linalg.norm(np.diff(points[..., chain, :], axis=-2), axis=-1).sum(axis=-1))

    return np.asarray(HEIGHT_PER_LENGTH * (np.fmax(*map(length, LEGS)) + length(TRUNK)))


def square_about(root: Floats, height_px: float) -> Floats:
    """The square for a golfer with this root and height."""
    return np.array([root[0], root[1] - RISE * height_px, SPAN * height_px])


def cut_crop(picture: Bytes, square: Floats) -> Bytes:
    """The network's input (256, 256, 3) for a square of a picture, which may reach beyond it."""
    matrix = placing(square[:2], np.full(2, (SIDE_PX - 1) / 2), SIDE_PX / square[2])
    return warp(picture, matrix, (SIDE_PX, SIDE_PX), FILL, smooth=True)


def to_picture(points: Floats, square: Floats) -> Floats:
    """Points (..., 2) of the network's input, in the picture that the square was cut from."""
    return np.asarray((points - (SIDE_PX - 1) / 2) * square[2] / SIDE_PX + square[:2])


class Picture:
    """A BGR picture to cut squares from. Its pixels may be a copy that is a whole `factor` smaller."""

    def __init__(self, bgr: Bytes, factor: int = 1) -> None:
        self._bgr, self.factor = bgr, factor
        #: Of the original, in whose pixels all places are given.
        self.size_px = bgr.shape[1] * factor, bgr.shape[0] * factor
        #: A cache of the network's output for each crop, so that none is run twice.
        self.outputs: dict[Any, Any] = {}

    def bgr(self) -> Bytes:
        return self._bgr

    def crop(self, square: Floats) -> Bytes:
        """As `cut_crop`."""
        half_pixel = np.array([0.5, 0.5, 0])
        return cut_crop(self.bgr(), (square + half_pixel) / self.factor - half_pixel)
