"""Keypoints over time, and their values between samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from golfswing.arrays import Bytes, Floats, Mask
from golfswing_schemas.skeleton import GOLFPOSE, Provenance, Skeleton

# A time this near a sample is that sample's: clocks are rounded, and 1 µs moves a club head 0.05 mm.
SAME_TIME_S = 1e-6


def runs(mask: Mask) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch of True in a 1-D mask."""
    padded = np.concatenate([[False], mask, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def resample(times_s: Floats, points: Floats, wanted_s: Floats) -> Floats:
    """`points` (F, K, C) at rising `times_s` (F,), at the times `wanted_s` (T,): (T, K, C).

    A cubic spline runs through each unbroken stretch of a point. In its gaps and outside it, all is NaN.
    """
    found = np.full((len(wanted_s), *points.shape[1:]), np.nan)
    for columns, start, stop, spline in _splines(times_s, points):
        inside = (wanted_s >= times_s[start] - SAME_TIME_S) & (wanted_s <= times_s[stop - 1] + SAME_TIME_S)
        found[np.ix_(inside, columns)] = (
            points[start, columns] if spline is None else spline(wanted_s[inside])
        )
    return found


def bridged(points: Floats) -> Floats:
    """`points` (F, K, C) with gaps filled by straight lines in time, held at the ends; 0 if never known."""
    filled = np.nan_to_num(points)
    known, frames = ~np.isnan(points.sum(axis=-1)), np.arange(len(points))
    for point in np.flatnonzero(known.any(axis=0) & ~known.all(axis=0)):
        seen = known[:, point]
        for axis in range(points.shape[-1]):
            filled[:, point, axis] = np.interp(frames, frames[seen], points[seen, point, axis])
    return filled


def _splines(times: Floats, points: Floats) -> Iterator[tuple[list[int], int, int, CubicSpline | None]]:
    """For each unbroken stretch: the points that share it, its start and stop, and their spline.

    One sample has no spline.
    """
    sharing: dict[tuple[int, int], list[int]] = {}
    for point, path in enumerate(points.swapaxes(0, 1)):
        for stretch in runs(np.isfinite(path).all(axis=-1)):
            sharing.setdefault(stretch, []).append(point)
    for (start, stop), columns in sharing.items():
        spline = CubicSpline(times[start:stop], points[start:stop, columns]) if stop - start > 1 else None
        yield columns, start, stop, spline


@dataclass(frozen=True, eq=False)
class Track:
    """The keypoints of `skeleton` in the world, evenly sampled in time.

    `positions_m` is (F, K, 3), NaN where missing, and `provenance` is (F, K).
    """

    positions_m: Floats
    provenance: Bytes
    rate_hz: float
    start_s: float
    skeleton: Skeleton = GOLFPOSE

    @property
    def times_s(self) -> Floats:
        return self.start_s + np.arange(len(self.positions_m)) / self.rate_hz

    @property
    def end_s(self) -> float:
        return self.start_s + (len(self.positions_m) - 1) / self.rate_hz

    def at(self, times_s: ArrayLike) -> tuple[Floats, Bytes]:
        """Positions (T, K, 3) and provenance (T, K) at times (T,), or at a time for each point (T, K).

        A cubic spline runs through each unbroken stretch of samples, and none crosses a gap. A point
        between two samples has the worse provenance of the two.
        """
        frames, points = self.provenance.shape
        times = np.asarray(times_s, dtype=np.float64)
        place = ((times[:, None] if times.ndim == 1 else times) - self.start_s) * self.rate_hz
        place = np.where(np.abs(place - place.round()) <= SAME_TIME_S * self.rate_hz, place.round(), place)
        inside = (place >= 0) & (place <= frames - 1)
        place = np.where(inside, place, 0)
        before, after, point = np.floor(place).astype(int), np.ceil(place).astype(int), np.arange(points)

        fraction = (place - before)[..., None]
        cubic, square, linear = self._coefficients[:, before, point]
        start = self.positions_m[before, point]
        positions = ((cubic * fraction + square) * fraction + linear) * fraction + start
        known = inside & np.isfinite(start + self.positions_m[after, point]).all(axis=-1)
        provenance = np.maximum(self.provenance[before, point], self.provenance[after, point])
        return (
            np.where(known[..., None], positions, np.nan),
            np.where(known, provenance, Provenance.MISSING).astype(np.uint8),
        )

    @cached_property
    def _coefficients(self) -> Floats:
        """(3, F, K, 3): the cubic, square and linear terms of the piece that starts at each sample."""
        coefficients = np.zeros((3, *self.positions_m.shape))
        samples = np.arange(len(self.positions_m), dtype=np.float64)
        for columns, start, stop, spline in _splines(samples, self.positions_m):
            if spline is not None:
                coefficients[:, start : stop - 1, columns] = spline.c[:3]
        return coefficients
