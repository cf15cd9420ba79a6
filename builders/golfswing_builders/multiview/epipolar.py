"""How well two views correspond at a clock offset: their epipolar geometry. No camera need be known."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.multiview.views import NOISE_M, View, slowest, times_along_motion

_FRAMES, _LEAST_PAIRS = 72, 100
# A point this far from its epipolar line is a wrong one, and counts no more than that.
_WRONG_M = 0.1
# The steps of the search for an offset, and the delays at which a part of the motion is tried.
_STEPS_S = (0.032, 0.016, 0.008, 0.004, 0.002)
_DELAYS_S = np.sinh(np.linspace(-4, 4, 25)) * 0.009
_PARTS = 6
# Below this, a misfit does no harm, however much of it would go.
_LEAST_MISFIT_M = 0.015


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two views on one clock, and how well their points correspond.

    A misfit is the points' mean distance from their epipolar lines, weighted towards sure ones that move.
    """

    first: View
    second: View
    #: (3, 3), for points in metres at the subject.
    fundamental: Floats
    #: (N,): the moments that are compared.
    times_s: Floats
    #: (N, K)
    weights: Floats

    @cached_property
    def misfit_m(self) -> float:
        return float(self.misfits_m(np.zeros(1))[0, 0])

    def distances_m(self, delays_s: Floats) -> Floats:
        """(delays, N, K): signed Sampson distances, if the second view's frames were taken later."""
        first = _in_metres(self.first, self.times_s)
        second = _in_metres(self.second, (self.times_s - delays_s[:, None]).ravel()).reshape(-1, *first.shape)
        lines, back = first @ self.fundamental.T, second @ self.fundamental
        slope = np.sqrt(np.square(lines[..., :2]).sum(axis=-1) + np.square(back[..., :2]).sum(axis=-1))
        return np.asarray((second * lines).sum(axis=-1) / np.maximum(slope, 1e-12))

    def misfits_m(self, delays_s: Floats, parts: int = 1) -> Floats:
        """(delays, parts): the misfit of each of so many equal `parts` of the motion, at each delay."""
        distances = np.minimum(np.abs(self.distances_m(delays_s)), _WRONG_M)
        # A delay must gain nothing by moving a wrong point into a gap.
        distances = np.where(np.isnan(distances), distances[np.abs(delays_s).argmin()], distances)
        weights = self.weights * np.isfinite(distances).all(axis=0)
        by_part = np.eye(parts)[np.arange(len(self.times_s)) * parts // len(self.times_s)]
        total = np.nansum(distances * weights, axis=2) @ by_part
        return np.asarray(total / np.maximum(weights.sum(axis=1) @ by_part, 1e-9))

    def retiming_gain(self) -> float:
        """The share of the misfit that goes if each part of the motion takes its own offset."""
        misfits = self.misfits_m(_DELAYS_S, _PARTS)
        usual_m = misfits.sum(axis=1).min()
        return float((usual_m - misfits.min(axis=0).sum()) / max(usual_m, _PARTS * _LEAST_MISFIT_M))

    def parallax_m(self) -> float:
        """How far the points are from being a flat copy of the other view's. It grows with their angle."""
        points = np.array([_in_metres(view, self.times_s) for view in (self.first, self.second)])
        points = points[:, np.isfinite(points).all(axis=(0, -1))]
        return max(_affine_miss_m(*points), _affine_miss_m(*points[::-1]))

    def worst_part_m(self) -> float:
        """The misfit of the part of the motion that fits worst."""
        return float(self.misfits_m(np.zeros(1), _PARTS).max())

    def sidedness(self, mirror: list[int]) -> float:
        """From 1 if the views agree on which of each pair of keypoints is the left, to −1 if they differ."""
        exchanged = self.second.with_swapped(mirror, np.ones(self.second.confidence.shape, bool))
        distances = [own.distances_m(np.zeros(1))[0] for own in (self, replace(self, second=exchanged))]
        # Within a pair, whatever the epipolar geometry is off by cancels.
        squares = np.minimum([np.abs(own - own[:, mirror]) for own in distances], 2 * _WRONG_M) ** 2
        as_is, crossed = squares[:, np.isfinite(squares).all(axis=0)].sum(axis=1)
        return float((crossed - as_is) / max(crossed + as_is, 1e-9))


def pair_near(first: View, second: View, offset_s: float) -> Pairing | None:
    """The best pairing near an offset. None if the views have too few points in common there."""
    if (best := _paired(first, second.retimed(offset_s))) is None:
        return None
    # The geometry is fitted anew at each try, as it partly makes up for a wrong offset.
    for step_s in _STEPS_S:
        tries = (_paired(first, best.second.retimed(side * step_s), best.fundamental) for side in (-1, 1))
        best = min([best, *filter(None, tries)], key=lambda pairing: pairing.misfit_m)
    return best


def _paired(first: View, second: View, start: Floats | None = None) -> Pairing | None:
    """Fit the epipolar geometry of two views that are on one clock."""
    times_s = times_along_motion([first, second], _FRAMES)
    points = np.array([_in_metres(view, times_s)[..., :2] for view in (first, second)])
    both = np.isfinite(points).all(axis=(0, -1))
    if both.sum() < _LEAST_PAIRS or len(times_s) < 2 * _PARTS:
        return None
    if start is None:
        # RANSAC is given millimetres, as it expects numbers like pixels.
        (own, other), scale = 1000 * points[:, both], np.array([1000.0, 1000.0, 1.0])
        found, _ = cv2.findFundamentalMat(own, other, cv2.USAC_DEFAULT, 50, 0.99, 200)
        if found is None:
            return None
        start = found[:3] * np.outer(scale, scale)
    # A wrong point jumps, and so looks fast. Its low confidence takes that weight back.
    errors_m = np.hypot(first.at(times_s)[1], second.at(times_s)[1])
    speeds = np.linalg.norm(slowest([first, second]).motion(times_s), axis=-1)
    weights = (speeds + 0.05) * np.nan_to_num(NOISE_M / errors_m) ** 2
    return Pairing(first, second, _refined(start, points[:, both], weights[both]), times_s, weights)


def _refined(fundamental: Floats, points: Floats, weights: Floats) -> Floats:
    """Reweighted least squares on pairs of `points` (2, N, 2), which removes RANSAC's randomness."""
    first, second = np.pad(points, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    rows = (second[:, :, None] * first[:, None]).reshape(-1, 9)
    for _ in range(6):
        slopes = np.square(np.hstack([(first @ fundamental.T)[:, :2], (second @ fundamental)[:, :2]])).sum(1)
        trust = weights / (slopes + np.square(rows @ fundamental.ravel() / 0.03) + 1e-18)
        fundamental = np.linalg.eigh((rows.T * trust) @ rows)[1][:, 0].reshape(3, 3)
    return fundamental


def _affine_miss_m(source: Floats, target: Floats) -> float:
    """The median miss of the affine map that best takes homogeneous points (N, 3) to others."""
    misses = np.zeros(len(source))
    for _ in range(3):
        trust = 1 / np.hypot(_WRONG_M, misses)[:, None]
        misses = np.linalg.norm(source @ np.linalg.lstsq(trust * source, trust * target)[0] - target, axis=1)
    return float(np.median(misses))


def _in_metres(view: View, times_s: Floats) -> Floats:
    """(T, K, 3): homogeneous points from the picture's middle."""
    points = (view.at(times_s)[0] - np.divide(view.size_px, 2)) / view.px_per_m
    return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)
