"""Markers that hold one value. Pose2Sim and others fill long gaps so, and the file does not say where."""

from collections.abc import Collection

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing.geometry.vectors import lengths

# A smoothing filter leaves a held value this still. No measured marker is.
_STILL_M = 1e-6
_FEWEST_REPEATS = 2
# Nothing stops dead from a step of this size, or starts with one.
_ABRUPT_M = 0.003
# A marker is held if one that is this near to it moves this far meanwhile.
_NEAR_M, _MOVED_M = 0.6, 0.02
# In a file that is rounded to more than this, a slow marker keeps its value for up to this long.
_COARSE_M, _ROUNDED_STILL_S = 5e-5, 0.5


def frozen_samples(positions_m: Floats, rate_hz: float, feet: Collection[int]) -> Mask:
    """(F, M): the samples of the markers (F, M, 3) that only repeat a value, and so are gaps.

    Animated or fitted motion may have its `feet` planted, so those are held only if the leg pulls away.
    """
    steps_m = lengths(np.diff(positions_m, axis=0))
    rounded = steps_m[steps_m >= _STILL_M].min(initial=np.inf) > _COARSE_M
    frozen = np.zeros(positions_m.shape[:2], bool)
    for marker, steps in enumerate(steps_m.T):
        for first, last in runs(steps < _STILL_M):
            if last - first < _FEWEST_REPEATS:
                continue
            abrupt = (steps[max(first - 1, 0) : last + 1] > _ABRUPT_M).any()
            long = not rounded or last - first > _ROUNDED_STILL_S * rate_hz
            if abrupt or (long and _left_behind(positions_m[first : last + 1], marker, marker in feet)):
                # Its first sample is the one that was measured, unless the value was carried backward.
                frozen[first + 1 if first else 0 : last + 1, marker] = True
    return frozen


def _left_behind(positions_m: Floats, marker: int, is_foot: bool) -> bool:
    """Whether a marker that is still in all these frames (N, M, 3) has a neighbour that moves."""
    offsets_m = positions_m - positions_m[:, [marker]]
    nearest_m, farthest_m = np.fmin.reduce(lengths(offsets_m)), np.fmax.reduce(lengths(offsets_m))
    travel_m = lengths(np.fmax.reduce(offsets_m) - np.fmin.reduce(offsets_m))
    moving = (nearest_m < _NEAR_M) & (travel_m > _MOVED_M)
    # A knee turns about a planted foot.
    return bool(moving.any() and not (is_foot and (farthest_m - nearest_m)[moving].min() < 2 * _MOVED_M))
