"""Means of errors with a weight on each frame, and the windows of the GolfPose authors' script."""

from collections.abc import Mapping

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_eval.metrics.intervals import Measure

WINDOW = 243


def paper_windows(frames: int) -> Ints:
    """(windows, 243) The frame in each slot of the windows into which the authors cut a clip.

    The last window is moved back to end on the last frame. A shorter clip is padded with its last frame.
    """
    starts = np.arange(0, frames, WINDOW).clip(max=max(frames - WINDOW, 0))
    return np.asarray((starts[:, None] + np.arange(WINDOW)).clip(max=frames - 1), np.int64)


def averaging(errors: Mapping[str, Floats], frame: Ints, pool: Ints) -> Measure:
    """The measure that gives the mean of each of `errors`, which are (N,) or (N, any) with NaN left out.

    `frame` (N,) is each row's frame. Rows are averaged within each `pool` (N,), and then the pools are.
    """
    tables = [error.reshape(len(frame), -1) for error in errors.values()]
    sums = np.column_stack([np.nansum(table, axis=1) for table in tables])
    counts = np.column_stack([np.isfinite(table).sum(axis=1) for table in tables]).astype(np.float64)
    blocks = [(frame[rows], sums[rows], counts[rows]) for rows in (pool == n for n in np.unique(pool))]

    def measure(weights: Floats) -> dict[str, float]:
        total, shares = np.zeros(len(errors)), np.zeros(len(errors))
        for frames, block_sums, block_counts in blocks:
            weight = weights[frames]
            if weight.any():
                count = weight @ block_counts
                # In a resampling, a pool whose swing was drawn twice must itself count twice.
                share = (count > 0) * weight[weight > 0].mean()
                total += share * (weight @ block_sums) / np.where(count > 0, count, 1)
                shares += share
        with np.errstate(invalid="ignore"):
            return dict(zip(errors, (total / shares).tolist(), strict=True))

    return measure
