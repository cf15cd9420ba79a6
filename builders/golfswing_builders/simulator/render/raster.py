"""Which pixels a set of triangles covers, worked out for all of them at once."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints

# A key holds a depth, in tenths of a millimetre, above the number of the triangle at that depth.
_TRIANGLE_BITS, _DEPTH_UNIT_M = 20, 1e-4
#: The key of a pixel that no triangle covers.
NOTHING = 2**62


@dataclass(frozen=True, eq=False)
class Triangles:
    """Triangles that face us, with corners at `x` and `y` (3, N) on a canvas of `size` (width, height).

    A place is a pixel's number, counted row by row. A key is an entry of the depth buffer.
    """

    x: np.ndarray
    y: np.ndarray
    size: tuple[int, int]

    def nearest(self, depths_m: Floats) -> tuple[Ints, Ints]:
        """From the corners' depths (3, N), return the places (P,) that are covered, and their keys (P,)."""
        (width, height), x, y = self.size, self.x, self.y
        top, bottom = (
            np.clip(np.ceil(edge), 0, height).astype(int) for edge in (y.min(axis=0), y.max(axis=0))
        )
        owner, row = _count_up(top, bottom - top)
        # Edges that run down bound a triangle on the left, and those that run up bound it on the right.
        rise = np.roll(y, -1, axis=0) - y
        slope = (np.roll(x, -1, axis=0) - x) / np.where(rise == 0, 1, rise)
        crossing = x.take(owner, axis=1) + slope.take(owner, axis=1) * (
            row.astype(np.float32) - y.take(owner, axis=1)
        )
        rise = rise.take(owner, axis=1)
        left = np.ceil(np.where(rise > 0, crossing, 0).max(axis=0) - 1e-3).clip(0, width).astype(int)
        right = np.ceil(np.where(rise < 0, crossing, width).min(axis=0) + 1e-3).clip(0, width).astype(int)
        span, column = _count_up(left, np.maximum(right - left, 0))

        across, down, base = self._planes(depths_m[..., None] / _DEPTH_UNIT_M)[..., 0].take(owner, axis=1)
        depths = (base + down * row).take(span) + across.take(span) * column
        keys = depths.astype(np.int64) << _TRIANGLE_BITS | owner.take(span)
        places = (row * width).take(span) + column
        buffer = np.full(width * height, NOTHING)
        np.minimum.at(buffer, places, keys)
        front = buffer.take(places) == keys
        return places[front], keys[front]

    def interpolate(self, values: Floats, places: Ints, keys: Ints) -> np.ndarray:
        """From values at the corners (3, N, K), return those (P, K) at the places, as float32."""
        planes = self._planes(values).astype(np.float32)
        across, down, base = planes.take(keys & (1 << _TRIANGLE_BITS) - 1, axis=1)
        row, column = (part.astype(np.float32)[:, None] for part in np.divmod(places, self.size[0]))
        return np.asarray(across * column + down * row + base)

    def _planes(self, values: Floats) -> Floats:
        """(3, N, K): each value's change per column, its change per row, and what it is at the origin."""
        x, y = self.x[..., None].astype(np.float64), self.y[..., None].astype(np.float64)
        (x1, x2), (y1, y2), (v1, v2) = x[1:] - x[0], y[1:] - y[0], values[1:] - values[0]
        area = x1 * y2 - x2 * y1
        across, down = (v1 * y2 - v2 * y1) / area, (v2 * x1 - v1 * x2) / area
        return np.stack([across, down, values[0] - across * x[0] - down * y[0]])


def key_depths_m(keys: Ints) -> Floats:
    """Return the depths that keys stand for."""
    return np.asarray((keys >> _TRIANGLE_BITS) * _DEPTH_UNIT_M)


def _count_up(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """For runs of `counts` numbers from `starts`, return the run that each number is in, and the numbers."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) + (starts - np.cumsum(counts) + counts).take(run)
