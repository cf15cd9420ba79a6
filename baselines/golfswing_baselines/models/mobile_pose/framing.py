"""How a golfer is framed for the network: a square about the trunk, wide enough for the whole swing."""

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.models.mobile_pose.network import SIDE_PX
from golfswing_schemas.skeleton import GOLFPOSE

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
    """The middle's x and y and the side of the square that frames a golfer."""
    return np.array([root[0], root[1] - RISE * height_px, SPAN * height_px])


def cut(picture: Bytes, square: Floats) -> Bytes:
    """The network's input (256, 256, 3) for a square of a picture, which may reach beyond it."""
    zoom = SIDE_PX / square[2]
    low = np.clip(np.floor(square[:2] - square[2] / 2 - 1), 0, np.array(picture.shape[1::-1]) - 1).astype(int)
    high = np.maximum(np.ceil(square[:2] + square[2] / 2 + 2).astype(int), low + 1)
    part, step = picture[low[1] : high[1], low[0] : high[0]], 1
    # Halve first, as a thin shaft would fall between the samples.
    while zoom * step < 0.6 and min(part.shape[:2]) >= 2:
        even = part[: len(part) // 2 * 2, : part.shape[1] // 2 * 2]
        part, step = (
            np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)),
            2 * step,
        )
    shift = (low + (step - 1) / 2 - square[:2]) * zoom + (SIDE_PX - 1) / 2
    matrix = np.column_stack([np.eye(2) * zoom * step, shift])
    return np.asarray(cv2.warpAffine(part, matrix, (SIDE_PX, SIDE_PX), borderValue=(FILL,) * 3), np.uint8)


def to_picture(points: Floats, square: Floats) -> Floats:
    """Points (..., 2) of the network's input, in the picture that the square was cut from."""
    return np.asarray((points - (SIDE_PX - 1) / 2) * square[2] / SIDE_PX + square[:2])
