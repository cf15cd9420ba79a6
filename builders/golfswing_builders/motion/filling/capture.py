"""One subject's measured markers, and which pairs of them keep their distance."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.vectors import lengths

#: A pair whose distance strays no more than this is on one rigid body, or on two that barely flex.
RIGID_SPREAD_M = 0.008
_SAMPLED_FRAMES = 240
_FEWEST_FRAMES = 10
_STRIDE_S = 0.05
_NOISE_MPS = 0.05


@dataclass(frozen=True, eq=False)
class Capture:
    """`positions_m` (F, M, 3), NaN in a gap, and `activity_mps` (F,), the markers' mean speed.

    `length_m` (M, M) is each pair's usual distance and `spread_m` how far it strays from that: infinite for
    a marker with itself, and for two that are hardly seen together.
    """

    positions_m: Floats
    rate_hz: float
    activity_mps: Floats
    length_m: Floats
    spread_m: Floats


def is_seen(positions_m: Floats) -> Mask:
    """(...) from (..., 3)."""
    return np.isfinite(positions_m[..., 0])


def measure_pairs(positions_m: Floats, rate_hz: float) -> Capture:
    """The markers `positions_m` (F, M, 3), with each pair's usual distance and how steady it is."""
    activity = _activity(positions_m, rate_hz)
    # At rest everything looks rigid, so frames are drawn in proportion to the motion in them.
    progress = np.cumsum(np.maximum(activity - _NOISE_MPS, 1e-4))
    drawn = np.searchsorted(progress, np.linspace(0, progress[-1], _SAMPLED_FRAMES + 1, endpoint=False)[1:])
    sample = positions_m[drawn]
    count = positions_m.shape[1]
    length, spread = np.zeros((count, count)), np.full((count, count), np.inf)
    for marker in range(count):
        distances = lengths(sample - sample[:, [marker]])
        together = np.isfinite(distances).sum(axis=0) >= _FEWEST_FRAMES
        together[marker] = False
        # Medians, so that a spike or a swap does not make its pair look loose.
        length[marker, together] = usual = _median(distances[:, together])
        spread[marker, together] = 1.4826 * _median(np.abs(distances[:, together] - usual))
    return Capture(positions_m, rate_hz, activity, length, spread)


def _median(values: Floats) -> Floats:
    """Of each column, without its NaNs, which sort last. Many times quicker than `np.nanmedian`."""
    middle = np.isfinite(values).sum(axis=0) // 2
    return np.asarray(np.sort(values, axis=0)[middle, np.arange(values.shape[1])])


def _activity(positions_m: Floats, rate_hz: float) -> Floats:
    stride = max(round(_STRIDE_S * rate_hz), 1)
    moves = lengths(positions_m[stride:] - positions_m[:-stride])
    counts = np.isfinite(moves).sum(axis=1)
    known = np.flatnonzero(counts)
    if not len(known):
        return np.zeros(len(positions_m))
    speeds = np.nansum(moves[known], axis=1) / counts[known] * rate_hz / stride
    return np.asarray(np.interp(np.arange(len(positions_m)), known + stride / 2, speeds))
