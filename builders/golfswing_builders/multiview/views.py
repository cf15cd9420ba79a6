"""One video's 2D poses, and how far each point can be trusted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from golfswing.arrays import Bytes, Floats, Ints, Mask
from golfswing.geometry.track import Track
from golfswing_builders.motion.body.joints import percentile
from golfswing_builders.sync.scene import evenly_spaced

#: The error, along each axis and at the subject, of a typical point of a typical 2D model.
NOISE_M = 0.02
_LEAST_CONFIDENCE = 0.15
# A point's error grows about as this power of 1 − confidence: on rendered swings it is 13 mm at 0.998, 40 mm
# at 0.92 and 65 mm at 0.6. No point is taken to be surer than this share of its view's typical error.
_ERROR_POWER, _LEAST_ERROR = 0.3, 0.6
# Blur and interpolation add this share of a point's step from one frame to the next.
_STEP_ERROR = 0.04
# The diagonal of the box round an adult's keypoints.
_BODY_M = 1.7
# In real time, a golfer's hands move this far within this time, and a swing lasts this long.
_QUICK_M, _QUICK_S, _SWING_S = 0.3, 0.12, 1.5
# Velocities are measured over this time.
_VELOCITY_S = 0.08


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
    #: When the recording began, as a Unix time by the phone's own clock. NaN if the file does not tell.
    recorded_s: float = np.nan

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
        relative = (1.002 - self.confidence.clip(0, 1)) ** _ERROR_POWER
        relative = np.where(np.isnan(self.pixels[..., 0]), np.nan, relative)
        relative = np.maximum(relative / percentile(relative), _LEAST_ERROR)
        steps_m = np.linalg.norm(np.diff(self.pixels, axis=0, prepend=np.nan, append=np.nan), axis=-1)
        steps_m = np.nan_to_num(np.fmin(steps_m[1:], steps_m[:-1])) / self.px_per_m
        return np.asarray(np.hypot(NOISE_M * relative, _STEP_ERROR * steps_m))

    @property
    def travel_m(self) -> Floats:
        """(K,): how far each point ranges, without its rare wrong places. 0 for one that is never seen."""
        paths = self.pixels.reshape(len(self.pixels), -1).T
        ranges_px = np.nan_to_num([percentile(path, 95) - percentile(path, 5) for path in paths])
        return np.asarray(ranges_px.reshape(-1, 2).max(axis=1) / self.px_per_m)

    @property
    def slowness(self) -> float:
        """How many times slower than a golf swing its quickest movement is, roughly. At least 1."""
        most = max((self.times_s[-1] - self.times_s[0]) / _SWING_S, 1)
        for factor in 2 ** np.arange(np.log2(most)):
            frames = max(round(factor * _QUICK_S / self.period_s), 1)
            moves_px = np.nan_to_num(np.linalg.norm(self.pixels[frames:] - self.pixels[:-frames], axis=-1))
            # A quarter of the points must move this far, and for longer than a glitch would last.
            if (np.percentile(moves_px, 75, axis=1) > _QUICK_M * self.px_per_m).sum() > 2 * frames:
                return float(factor)
        return float(most)

    def at(self, times_s: Floats) -> tuple[Floats, Floats]:
        """`pixels` (T, K, 2) and `errors_m` (T, K) at any times (T,). NaN in gaps and outside the video."""
        frames = np.interp(times_s, self.times_s, np.arange(len(self.times_s)), left=-1, right=-1)
        values = self._by_frame.at(frames)[0]
        return values[..., :2], np.maximum(values[..., 2], NOISE_M / 2)

    def motion(self, times_s: Floats) -> Floats:
        """(T, K, 2): the points' velocities, or 0 where they are unknown.

        They are shortened to about their square roots, so that the club does not outweigh the body.
        """
        before, after = (self.at(times_s + side * _VELOCITY_S / 2)[0] for side in (-1, 1))
        velocity = np.nan_to_num(after - before) / (_VELOCITY_S * self.px_per_m)
        return np.asarray(velocity / np.sqrt(np.linalg.norm(velocity, axis=-1, keepdims=True) + 0.5))

    def retimed(self, offset_s: float, slowed: float = 1.0) -> "View":
        """The view on another clock, for a video that is `slowed` by that factor."""
        view = replace(self, times_s=offset_s + self.times_s / slowed)
        # What does not depend on the clock is not worked out again.
        for name in ("pixels", "px_per_m", "errors_m", "_by_frame"):
            view.__dict__[name] = getattr(self, name)
        if slowed == 1:
            view.__dict__["speeds"] = self.speeds
        return view

    def with_swapped(self, mirror: Ints | list[int], where: Mask) -> "View":
        """With left and right exchanged for the points `where` (F, K). `mirror` is the `flip_order`."""
        return replace(
            self,
            keypoints_2d=np.where(where[..., None], self.keypoints_2d[:, mirror], self.keypoints_2d),
            confidence=np.where(where, self.confidence[:, mirror], self.confidence),
        )

    @cached_property
    def speeds(self) -> Floats:
        """(F,): how much the pose moves in each frame, in no unit."""
        return np.asarray(np.square(self.motion(self.times_s)).sum(axis=(1, 2)) + 1e-3)

    @cached_property
    def _by_frame(self) -> Track:
        """x, y and the error as a track whose clock counts frames, since their times may be uneven."""
        values = np.dstack([self.pixels, self.errors_m])
        return Track(values, np.zeros(values.shape[:2], np.uint8), 1.0, 0.0)


#: A trial's views by camera.
Views = Mapping[str, View]


def shared_span_s(views: Collection[View]) -> tuple[float, float]:
    """From when to when two or more views, on one clock, show the trial."""
    starts, ends = sorted(view.times_s[0] for view in views), sorted(view.times_s[-1] for view in views)
    return float(starts[1]), float(ends[-2])


def slowest(views: Collection[View]) -> View:
    """The first of the views with the lowest frame rate. Others are interpolated to its frames."""
    longest_s = max(view.period_s for view in views)
    return next(view for view in views if view.period_s > 0.99 * longest_s)


def times_along_motion(views: Collection[View], most: int) -> Floats:
    """The times of at most `most` frames of the slowest view in the shared span, evenly along the motion."""
    view, (start_s, end_s) = slowest(views), shared_span_s(views)
    frames = np.flatnonzero((view.times_s >= start_s) & (view.times_s <= end_s))
    return view.times_s[frames[evenly_spaced(view.speeds[frames], most)] if len(frames) else frames]
