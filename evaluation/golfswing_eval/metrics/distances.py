"""Errors of 3D poses (frames, points, 3), relative to the root. NaN marks missing truth, and stays NaN."""

import numpy as np

from golfswing.arrays import Floats


def position_errors(predicted: Floats, true: Floats) -> Floats:
    """(frames, points) Distances."""
    return np.asarray(np.linalg.norm(predicted - true, axis=-1))


def scaled_errors(predicted: Floats, true: Floats) -> Floats:
    """Distances after each frame's least-squares scale about the root, for N-MPJPE."""
    known = np.where(np.isnan(true), 0, predicted)
    scale = _ratio((known * np.nan_to_num(true)).sum(axis=(1, 2)), (known**2).sum(axis=(1, 2)))
    return position_errors(scale[:, None, None] * predicted, true)


def aligned_errors(predicted: Floats, true: Floats) -> Floats:
    """Distances after each frame's least-squares scale, turn and shift, for P-MPJPE. Never a mirror image.

    A frame with under three true points is NaN, since any prediction would fit it exactly.
    """
    known = ~np.isnan(true[..., :1])
    count = known.sum(axis=1, keepdims=True)
    source, target = (np.where(known, points, 0) for points in (predicted, true))
    source, target = (
        known * (p - p.sum(axis=1, keepdims=True) / count.clip(min=1)) for p in (source, target)
    )
    left, values, right = np.linalg.svd(source.transpose(0, 2, 1) @ target)
    sign = np.sign(np.linalg.det(left @ right))
    left[:, :, 2] *= sign[:, None]
    values[:, 2] *= sign
    scale = _ratio(values.sum(axis=1), (source**2).sum(axis=(1, 2)))
    aligned = scale[:, None, None] * source @ (left @ right)
    return position_errors(aligned, np.where(known & (count >= 3), target, np.nan))


def angles_deg(predicted: Floats, true: Floats) -> Floats:
    """(frames,) between vectors (frames, 3). A prediction of no length has no direction, and scores 90°."""
    sine, cosine = np.linalg.norm(np.cross(predicted, true), axis=-1), (predicted * true).sum(axis=-1)
    angle = np.where(predicted.any(axis=-1), np.degrees(np.arctan2(sine, cosine)), 90.0)
    return np.where(np.linalg.norm(true, axis=-1) > 1e-9, angle, np.nan)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=below > 0))
