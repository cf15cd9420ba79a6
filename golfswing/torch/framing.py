"""Where a crop lies in its frame."""

import math
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats
from golfswing.crops import placing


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
        """The map from the frame to the crop. `change` (4,) is each random change, from −1 to 1 bounds."""
        scale, shift_x, shift_y, angle = (change * self.jitter).tolist()
        zoom, size = self.zoom(box) * (1 + scale), np.array(self.size_px)
        centre = box[:2] + box[2:] / 2 + zoom * size * (shift_x, shift_y)
        return placing(centre, (size - 1) / 2, 1 / zoom, math.degrees(angle if flipped else -angle), flipped)

    def reach(self, box: Floats) -> Floats:
        """(2,) How far from the box's centre any crop can read, in x and y, in the frame's pixels."""
        scale, shift_x, shift_y, turn = np.abs(self.jitter)
        size = np.array(self.size_px)
        angle = np.minimum(turn, np.arctan2(size[::-1], size))  # Where a corner lies farthest out.
        half = (size * np.cos(angle) + size[::-1] * np.sin(angle)) / 2 + size * (shift_x, shift_y)
        return np.asarray(half * self.zoom(box) * (1 + scale))
