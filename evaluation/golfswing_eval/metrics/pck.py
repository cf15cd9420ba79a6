"""PCK: the share of true points that are found within a share of the body's size."""

import numpy as np

from golfswing.arrays import Floats, Mask


def body_sizes_px(points: Floats, labelled: Mask) -> Floats:
    """(G,) The longer side of the tight box round the labelled points (G, K, 2). NaN with none."""
    # Reducing is many times quicker along the first axis.
    known = np.where(labelled.T[:, None], points.transpose(1, 2, 0), np.nan)
    known = np.ascontiguousarray(known)
    return np.asarray((np.fmax.reduce(known) - np.fmin.reduce(known)).max(axis=0))


def squared_distances(predicted: Floats, true: Floats) -> Floats:
    """(G, K) between poses (G, K, 2)."""
    offsets = predicted - true
    offsets *= offsets
    return offsets[..., 0] + offsets[..., 1]
