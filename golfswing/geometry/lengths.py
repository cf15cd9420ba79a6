"""Fitting a track to a skeleton whose links keep their lengths."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solveh_banded

from golfswing.arrays import Floats

Links = Sequence[tuple[int, int]]

_ITERATIONS, _SETTLED_M = 8, 5e-4
#: A point that has to move by this many standard deviations counts half.
_OUTLIER = 3.0
#: A long track is fitted in pieces, each with some frames of its neighbours.
_PIECE, _OVERLAP = 512, 48


def link_vectors(points: Floats, links: Links) -> Floats:
    """(..., L, 3): from the first end of each link to the second, for points (..., K, 3)."""
    starts, ends = np.reshape(links, (-1, 2)).astype(int).T
    return np.asarray(points[..., ends, :] - points[..., starts, :])


def steady_lengths(
    points: Floats,
    information: Floats,
    links: Links,
    lengths_m: Floats,
    give_m: Floats,
    drift_m: Floats | None = None,
    *,
    pairs: Links = (),
    step_m: Floats | None = None,
) -> Floats:
    """Move points (T, K, 3) as little as their errors allow, so that each link has its length.

    A point that would have to move far is taken for an outlier, and follows the others. The motion itself is
    not smoothed. Each `_m` but the lengths is a standard deviation, and infinity switches it off.

    Args:
        points: In metres, with no NaN.
        information: (T, K + P, 3, 3), the inverse covariance of each point's error, and then of the error
            in the vector of each of the P `pairs`. Zero means that nothing is known.
        links: L pairs of points.
        lengths_m: (L,).
        give_m: (L,) or (T, L): how much each link's length may vary.
        drift_m: (K,): how much a point's correction may change from one frame to the next.
        pairs: Points whose errors are correlated, as a wrist's is with its elbow's.
        step_m: (T - 1, K): how far a point itself may move to the next frame, as for a planted foot.
    """
    count, size = points.shape[:2]
    length_weight = np.broadcast_to(np.asarray(give_m, float) ** -2, (count, len(links)))
    drift_weight = np.broadcast_to(0.0 if drift_m is None else drift_m**-2.0, (count - 1, size))
    step_weight = np.broadcast_to(0.0 if step_m is None else step_m**-2.0, (count - 1, size))
    # Times a pose, these rows give its points, its pairs' vectors and its links' vectors.
    rows = np.vstack([np.eye(size), link_vectors(np.eye(size), [*pairs, *links])])
    fitted = np.empty_like(points)
    for start in range(0, count, _PIECE):
        first, stop = max(start - _OVERLAP, 0), min(start + _PIECE + _OVERLAP, count)
        frames, steps = slice(first, stop), slice(first, stop - 1)
        weights = length_weight[frames], drift_weight[steps], step_weight[steps]
        piece = _fit(points[frames], information[frames], rows, lengths_m, *weights)
        fitted[start : start + _PIECE] = piece[start - first :][:_PIECE]
    return fitted


def _fit(
    given: Floats,
    information: Floats,
    rows: Floats,
    lengths: Floats,
    length_weight: Floats,
    drift_weight: Floats,
    step_weight: Floats,
) -> Floats:
    """Newton's method, with robust weights on the points."""
    points, size, measured = given.copy(), given.shape[1], information.shape[1]
    for _ in range(_ITERATIONS):
        moves = rows[:measured] @ (points - given)
        forces = np.einsum("tmij,tmj->tmi", information, moves)
        robust = np.ones((len(points), measured))
        robust[:, :size] /= 1 + (forces * moves)[:, :size].sum(axis=-1) / _OUTLIER**2

        vectors = rows[measured:] @ points
        now = np.maximum(np.linalg.norm(vectors, axis=-1), 1e-9)
        along, tension = vectors / now[..., None], length_weight * (now - lengths)
        # A stretched link also resists turning. Without that term it would overshoot.
        across = (np.maximum(tension, 0) / now)[..., None, None]
        lengthwise = (length_weight[..., None, None] - across) * along[..., None] * along[..., None, :]
        stiffness = lengthwise + across * np.eye(3)

        gradient = rows.T @ np.concatenate([robust[..., None] * forces, tension[..., None] * along], axis=1)
        temporal = drift_weight[..., None] * np.diff(points - given, axis=0)
        temporal += step_weight[..., None] * np.diff(points, axis=0)
        gradient[:-1] -= temporal
        gradient[1:] += temporal
        weights = np.concatenate([robust[..., None, None] * information, stiffness], axis=1)
        step = _solve(rows, weights, drift_weight + step_weight, gradient)
        points -= step
        if np.abs(step).max() < _SETTLED_M:
            break
    return points


def _solve(rows: Floats, weights: Floats, coupling: Floats, gradient: Floats) -> Floats:
    """Newton's step (T, K, 3). `weights` (T, M, 3, 3) act on `rows` (M, K), and `coupling` along time."""
    count, size = gradient.shape[:2]
    # Only two points that share a row have a block.
    first, second = np.nonzero(np.tril(np.abs(rows).T @ np.abs(rows)))
    blocks = weights.reshape(count, -1, 9).swapaxes(1, 2) @ (rows[:, first] * rows[:, second])
    # A frame's unknowns are each point's x, y and z in turn, so the next frame's lie 3 K further on.
    down, across = np.divmod(np.arange(9)[:, None], 3)
    row, column = 3 * first + down, 3 * second + across
    lower, bands = row >= column, np.zeros((count, 3 * size, 3 * size + 1))
    bands[:, column[lower], (row - column)[lower]] = blocks[:, lower]
    coupling = coupling.repeat(3, axis=1)
    # The 1 keeps a point that nothing is known of from moving without need.
    bands[..., 0] += 1 + np.pad(coupling, ((0, 1), (0, 0))) + np.pad(coupling, ((1, 0), (0, 0)))
    bands[:-1, :, -1] = -coupling
    matrix = bands.reshape(-1, 3 * size + 1).T
    step = solveh_banded(matrix, gradient.ravel(), overwrite_ab=True, lower=True, check_finite=False)
    return np.asarray(step).reshape(gradient.shape)
