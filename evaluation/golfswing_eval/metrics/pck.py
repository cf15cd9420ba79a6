"""PCK: the share of true points that are found within a share of the body's size."""

from collections.abc import Sequence

import numpy as np

from golfswing.arrays import Floats, Mask


def body_sizes_px(points: Floats, labelled: Mask) -> Floats:
    """(G,) The longer side of the tight box round the labelled points (G, K, 2). NaN with none."""
    # Reducing is many times quicker along the first axis.
    known = np.where(labelled.T[:, None], points.transpose(1, 2, 0), np.nan)
    known = np.ascontiguousarray(known)
    return np.asarray((np.fmax.reduce(known) - np.fmin.reduce(known)).max(axis=0))


def correct_points(predicted: Floats, true: Floats, sizes_px: Floats, shares: Sequence[float]) -> list[Mask]:
    """For each share of `sizes_px` (G,): whether each point of poses (G, K, 2) lies that near the truth."""
    offsets = predicted - true
    offsets *= offsets
    squares = offsets[..., 0] + offsets[..., 1]
    return [squares <= (share * sizes_px[:, None]) ** 2 for share in shares]
