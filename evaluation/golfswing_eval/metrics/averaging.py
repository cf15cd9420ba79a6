"""Means of errors with a weight on each frame, and the windows of the GolfPose authors' script."""

from collections.abc import Mapping

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_eval.metrics.weights import MetricFunction, Weights

WINDOW = 243


def paper_windows(frames: int) -> Ints:
    """(windows, 243) The frame in each slot of the windows into which the authors cut a clip.

    The last window is moved back to end on the last frame. A shorter clip is padded with its last frame.
    """
    starts = np.arange(0, frames, WINDOW).clip(max=max(frames - WINDOW, 0))
    return np.asarray((starts[:, None] + np.arange(WINDOW)).clip(max=frames - 1), np.int64)


def weighted_means(errors: Mapping[str, Floats], frame: Ints, pool: Ints | None = None) -> MetricFunction:
    """The function that gives the mean of each of `errors`, which are (N,) or (N, any) with NaN left out.

    `frame` (N,) is each row's frame. Rows are averaged within each `pool` (N,), and then the pools are.
    """
    tables = [error if error.ndim > 1 else error[:, None] for error in errors.values()]
    sums = [np.nansum(table, axis=1) for table in tables]
    counts = [np.isfinite(table).sum(axis=1) for table in tables]
    columns = np.array([np.ones(len(frame)), *sums, *counts]).T
    pools = [slice(None)] if pool is None else [np.flatnonzero(pool == n) for n in np.unique(pool)]

    def compute(weights: Weights) -> dict[str, Floats]:
        total, shares = np.zeros((2, len(weights.of_unit), len(errors)))
        for rows in pools:
            by_unit = weights.unit_sums(frame[rows], columns[rows])
            size, summed, count = np.hsplit(weights.of_unit @ by_unit, [1, 1 + len(errors)])
            # In a resampling, a pool whose swing was drawn twice must itself count twice.
            share = (count > 0) * size / ((weights.of_unit > 0) @ by_unit[:, :1]).clip(min=1)
            total += share * summed / np.where(count > 0, count, 1)
            shares += share
        with np.errstate(invalid="ignore"):
            return dict(zip(errors, (total / shares).T, strict=True))

    return compute
