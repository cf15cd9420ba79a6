"""Where a hidden marker was: the estimates of its references and of its own path, fused."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.transform import triangle_frames
from golfswing.geometry.vectors import lengths
from golfswing_builders.motion.filling.capture import Capture, is_seen
from golfswing_builders.motion.filling.gaussian_process import DRIFT, TRAJECTORY, predict
from golfswing_builders.motion.filling.references import Reference, local_places

# How much is used on each side of a gap. More would reach to impact, which makes every curve look noisy.
_DRIFT_S, _TRAJECTORY_S = 0.085, 0.04
_FEWEST_SAMPLES, _MOST_SAMPLES = 8, 40
_IMPACT_MPS, _IMPACT_MISS_M = 10.0, 0.004


@dataclass(frozen=True, eq=False)
class PathEstimate:
    """`mean_m` (3g,) and `covariance_m2` (3g, 3g) for the g of the G wanted frames that it `covers` (G,)."""

    covers: Mask
    mean_m: Floats
    covariance_m2: Floats


def rigid_estimate(
    capture: Capture, marker: int, seen: Ints, wanted: Ints, reference: Reference
) -> PathEstimate:
    """The marker moves with the triangle, and its drift within the triangle's frame is interpolated."""
    near = _around(seen, wanted, _DRIFT_S * capture.rate_hz)
    sample = capture.positions_m[near]
    places = local_places(sample[:, reference.markers], sample[:, marker])
    drift = (places - reference.centre_m) @ reference.axes
    known, frames = is_seen(drift), wanted[reference.usable]
    mean, covariance = predict(
        DRIFT, near[known] / capture.rate_hz, drift[known], reference.drift_m2, frames / capture.rate_hz
    )
    origin, rotation = triangle_frames(capture.positions_m[frames][:, reference.markers])
    places = reference.centre_m + mean @ reference.axes.T
    world = origin + np.einsum("gij,gj->gi", rotation, places)
    return _estimate(reference.usable, world, covariance, rotation @ reference.axes)


def trajectory_estimate(
    path_m: Floats, rate_hz: float, seen: Ints, wanted: Ints, covers: Mask
) -> PathEstimate:
    """The marker goes on smoothly through the room."""
    frames = wanted[covers]
    near = _around(seen, frames, _TRAJECTORY_S * rate_hz)
    centre = path_m[near].mean(axis=0)
    # One variance for all axes, as the motion in a gap need not keep to the directions seen around it.
    variance = np.full(3, path_m[near].var(axis=0).mean() + 1e-8)
    mean, covariance = predict(TRAJECTORY, near / rate_hz, path_m[near] - centre, variance, frames / rate_hz)
    return _estimate(covers, mean + centre, covariance, np.broadcast_to(np.eye(3), (len(frames), 3, 3)))


def may_hide_impact(path_m: Floats, rate_hz: float, start: int, stop: int) -> bool:
    """Whether a fast marker's gap may hold the impact: no smooth curve from further out meets its ends."""
    ends = np.array([start - 1, stop])
    if lengths(path_m[stop] - path_m[start - 1]) * rate_hz / (stop - start + 1) < _IMPACT_MPS:
        return False
    near = np.arange(max(start - _MOST_SAMPLES, 0), min(stop + _MOST_SAMPLES, len(path_m)))
    others = np.setdiff1d(near[is_seen(path_m[near])], ends)
    if len(others) < _FEWEST_SAMPLES:
        return True
    curve = trajectory_estimate(path_m, rate_hz, others, ends, np.ones(2, dtype=bool)).mean_m.reshape(2, 3)
    return bool(lengths(curve - path_m[ends]).max() > _IMPACT_MISS_M)


def fuse(estimates: list[PathEstimate]) -> tuple[Floats, Floats]:
    """Positions (G, 3) and their expected errors (G,) in metres; NaN where there is no estimate."""
    size = 3 * len(estimates[0].covers)
    precision, weighted_means = np.zeros((size, size)), np.zeros(size)
    for estimate in estimates:
        rows = np.flatnonzero(estimate.covers.repeat(3))
        weight = np.linalg.inv(estimate.covariance_m2) / _variance_inflation(estimate, estimates[0])
        precision[np.ix_(rows, rows)] += weight
        weighted_means[rows] += weight @ estimate.mean_m
    rows = np.flatnonzero(precision.diagonal())
    covariance = np.linalg.inv(precision[np.ix_(rows, rows)])
    mean, variance = np.full(size, np.nan), np.full(size, np.nan)
    mean[rows], variance[rows] = covariance @ weighted_means[rows], np.abs(covariance.diagonal())
    return mean.reshape(-1, 3), np.sqrt(variance.reshape(-1, 3).sum(axis=1))


def _variance_inflation(estimate: PathEstimate, trusted: PathEstimate) -> float:
    """A factor on the variance of an estimate that is further from the trusted one than their errors allow.

    A smooth path has a small variance, yet is wrong, when the club strikes the ball inside the gap.
    """
    shared = (estimate.covers & trusted.covers).repeat(3)
    if estimate is trusted or not shared.any():
        return 1.0
    own, other = shared[estimate.covers.repeat(3)], shared[trusted.covers.repeat(3)]
    difference = estimate.mean_m[own] - trusted.mean_m[other]
    both = estimate.covariance_m2[np.ix_(own, own)] + trusted.covariance_m2[np.ix_(other, other)]
    return max(float(difference @ np.linalg.solve(both, difference)) / len(difference), 1.0) ** 2


def _around(seen: Ints, frames: Ints, samples: float) -> Ints:
    count = min(max(round(samples), _FEWEST_SAMPLES), _MOST_SAMPLES)
    start, stop = np.searchsorted(seen, frames[[0, -1]])
    return seen[max(start - count, 0) : stop + count]


def _estimate(covers: Mask, mean_m: Floats, covariance: Floats, axes: Floats) -> PathEstimate:
    """From a covariance (3, g, g) along each of the `axes` (g, 3, 3), which turn from frame to frame."""
    world = sum(
        np.outer(axes[..., axis], axes[..., axis]) * covariance[axis].repeat(3, axis=0).repeat(3, axis=1)
        for axis in range(3)
    )
    return PathEstimate(covers, mean_m.ravel(), np.asarray(world))
