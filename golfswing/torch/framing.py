"""Where a crop lies in its frame. A placement (2, 3) takes the crop's pixels to the frame's."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats


@dataclass(frozen=True)
class Framing:
    """A crop's size (width, height), how much its box is grown, and how far it may be changed at random."""

    size_px: tuple[int, int]
    padding: float
    #: The bounds of the random changes: scale, shift in x and y (shares of the crop), and turn in radians.
    jitter: tuple[float, float, float, float]

    def zoom(self, box: Floats) -> float:
        """Pixels of the frame for each pixel of the unchanged crop of a box (x, y, width, height)."""
        return float(max(box[2] / self.size_px[0], box[3] / self.size_px[1])) * self.padding

    def placement(self, box: Floats, change: Floats, flipped: bool = False) -> Floats:
        """`change` (4,) is each random change as a share of its bound, from −1 to 1."""
        scale, shift_x, shift_y, angle = (change * self.jitter).tolist()
        (left, top, box_width, box_height), (width, height) = box.tolist(), self.size_px
        zoom, mirror = self.zoom(box) * (1 + scale), -1 if flipped else 1
        x, y = left + box_width / 2 + zoom * width * shift_x, top + box_height / 2 + zoom * height * shift_y
        cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
        rows = ((cos * mirror, -sin, x), (sin * mirror, cos, y))
        return np.array([(a, b, centre - (a * (width - 1) + b * (height - 1)) / 2) for a, b, centre in rows])

    def reach(self, box: Floats) -> Floats:
        """(2,) How far from the box's centre any crop can read, in x and y, in the frame's pixels."""
        scale, shift_x, shift_y, turn = np.abs(self.jitter)
        size = np.array(self.size_px)
        angle = np.minimum(turn, np.arctan2(size[::-1], size))  # Where a corner lies farthest out.
        half = (size * np.cos(angle) + size[::-1] * np.sin(angle)) / 2 + size * (shift_x, shift_y)
        return np.asarray(half * self.zoom(box) * (1 + scale))


def cut(picture: Bytes, placement: Floats, size_px: tuple[int, int]) -> Bytes:
    """Black beyond the picture."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(picture, placement, size_px, flags=flags), np.uint8)


def inverse(placement: Floats) -> Floats:
    """The map (2, 3) from the frame's pixels to the crop's."""
    return np.asarray(cv2.invertAffineTransform(placement), np.float64)
