"""One video's 2D poses, and how far each point can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.geometry.track import Track
from golfswing_builders.motion.body.joints import percentile
from golfswing_builders.sync.scene import evenly_spaced

#: The error, along each axis and at the subject, of a typical point of a typical 2D model.
NOISE_M = 0.02
_LEAST_CONFIDENCE = 0.15
# A point of confidence 0.75 is about twice as far off as one of 0.95.
_DOUBT = 6.0
# Blur and interpolation add this share of a point's step from one frame to the next.
_STEP_ERROR = 0.04
# The diagonal of the box round an adult's keypoints.
_BODY_M = 1.7


@dataclass(frozen=True, eq=False)
class View:
    """One trial as one camera saw it, in F frames of K keypoints."""

    size_px: tuple[int, int]
    #: (F,), rising.
    times_s: Floats
    #: (F, K, 2) pixels, NaN where there is none. A model's guesses at hidden points belong here too.
    keypoints_2d: Floats
    #: (F, K) from 0 to 1. Points below 0.15 are ignored.
    confidence: Floats
    #: About ten grey frames from first to last, of any one size. They show whether the camera moved.
    stills: Sequence[Bytes] = ()

    @cached_property
    def pixels(self) -> Floats:
        """(F, K, 2): the points that are sure enough to use."""
        usable = (self.confidence >= _LEAST_CONFIDENCE) & np.isfinite(self.keypoints_2d).all(axis=-1)
        return np.where(usable[..., None], self.keypoints_2d, np.nan).astype(np.float64)

    @cached_property
    def period_s(self) -> float:
        return float(np.median(np.diff(self.times_s)))

    @cached_property
    def px_per_m(self) -> float:
        """The scale at the subject, roughly: from how large the poses are."""
        boxes = np.fmax.reduce(self.pixels, axis=1) - np.fmin.reduce(self.pixels, axis=1)
        return percentile(np.linalg.norm(boxes, axis=-1)) / _BODY_M

    @cached_property
    def errors_m(self) -> Floats:
        """(F, K): each point's expected error along each axis, at the subject. NaN with no point."""
        doubt = np.where(np.isnan(self.pixels[..., 0]), np.nan, 1 + _DOUBT * (1 - self.confidence.clip(0, 1)))
        steps_m = np.linalg.norm(np.diff(self.pixels, axis=0, prepend=np.nan, append=np.nan), axis=-1)
        steps_m = np.nan_to_num(np.fmin(steps_m[1:], steps_m[:-1])) / self.px_per_m
        return np.asarray(np.hypot(NOISE_M * doubt / percentile(doubt), _STEP_ERROR * steps_m))

    @property
    def travel_m(self) -> float:
        """How far the liveliest point ranges, without its rare wrong places."""
        paths = self.pixels.reshape(len(self.pixels), -1).T
        return (
            float(np.nanmax([percentile(path, 95) - percentile(path, 5) for path in paths])) / self.px_per_m
        )

    def at(self, times_s: Floats) -> tuple[Floats, Floats]:
        """`pixels` (T, K, 2) and `errors_m` (T, K) at any times (T,). NaN in gaps and outside the video."""
        frames = np.interp(times_s, self.times_s, np.arange(len(self.times_s)), left=-1, right=-1)
        values = self._by_frame.at(frames)[0]
        return values[..., :2], np.maximum(values[..., 2], NOISE_M / 2)

    def motion(self, times_s: Floats, span_s: float = 0.08) -> Floats:
        """(T, K, 2): the points' velocities over `span_s`, or 0 where they are unknown.

        They are shortened to about their square roots, so that the club does not outweigh the body.
        """
        before, after = (self.at(times_s + side * span_s / 2)[0] for side in (-1, 1))
        velocity = np.nan_to_num(after - before) / (span_s * self.px_per_m)
        return np.asarray(velocity / np.sqrt(np.linalg.norm(velocity, axis=-1, keepdims=True) + 0.5))

    def lively_frames(self, span_s: tuple[float, float], most: int) -> Ints:
        """At most `most` frames within `span_s`, spaced evenly along the motion and not in time."""
        frames = np.flatnonzero((self.times_s >= span_s[0]) & (self.times_s <= span_s[1]))
        return frames[evenly_spaced(self._liveliness[frames], most)] if len(frames) else frames

    def retimed(self, offset_s: float, slowed: float = 1.0) -> "View":
        """The view on another clock, for a video that is `slowed` by that factor."""
        view = replace(self, times_s=offset_s + self.times_s / slowed)
        # What does not depend on the clock is not worked out again.
        for name in ("pixels", "px_per_m", "errors_m", "_by_frame", *["_liveliness"] * (slowed == 1)):
            view.__dict__[name] = getattr(self, name)
        return view

    @cached_property
    def _liveliness(self) -> Floats:
        return np.asarray(np.square(self.motion(self.times_s)).sum(axis=(1, 2)) + 1e-3)

    @cached_property
    def _by_frame(self) -> Track:
        """x, y and the error as a track whose clock counts frames, since their times may be uneven."""
        values = np.dstack([self.pixels, self.errors_m])
        return Track(values, np.zeros(values.shape[:2], np.uint8), 1.0, 0.0)


def shared_span_s(views: Sequence[View]) -> tuple[float, float]:
    """From when to when two or more views, on one clock, show the trial."""
    starts, ends = sorted(view.times_s[0] for view in views), sorted(view.times_s[-1] for view in views)
    return float(starts[1]), float(ends[-2])
