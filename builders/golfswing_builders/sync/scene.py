"""A trial's labels as one camera sees them, and the part of the picture in which they lie."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.track import Track
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.motion.body.joints import body_indices, implement_indices
from golfswing_builders.motion.shutter import observe
from golfswing_builders.sync import limits
from golfswing_builders.video.grays import Window
from golfswing_schemas.camera import Camera


@dataclass(frozen=True, eq=False)
class Scene:
    """One track seen by one camera. `span_s` is the part of the mocap clock to compare with the pictures."""

    track: Track
    camera: Camera
    readout_s: tuple[float, float]
    span_s: tuple[float, float]

    def observe(self, times_s: Floats) -> tuple[Floats, Floats, Bytes]:
        """World points (T, K, 3), pixels (T, K, 2) and provenance in frames taken at `times_s` (T,)."""
        return observe(self.track, self.camera, times_s, self.readout_s)

    def pixels(self, times_s: Floats) -> Floats:
        """The labels (T, K, 2) of frames taken at `times_s` (T,)."""
        return self.observe(times_s)[1]

    def frames_within(self, times_s: Floats) -> Ints:
        """The indices of those mocap `times_s` that lie in the span."""
        return np.flatnonzero((times_s >= self.span_s[0]) & (times_s <= self.span_s[1]))

    @cached_property
    def implement(self) -> list[int]:
        return implement_indices(self.track.skeleton)

    @cached_property
    def body(self) -> list[int]:
        return body_indices(self.track.skeleton)

    @cached_property
    def bones(self) -> list[tuple[int, int]]:
        """The skeleton's links between keypoints of the body."""
        return [(a, b) for a, b in self.track.skeleton.link_indices() if a in self.body and b in self.body]

    def shaft_ends(self, points: NDArray[Any]) -> Floats:
        """(T, 2, C): the implement's end at the hands and its far end, from all keypoints (T, K, C).

        A keypoint linked to the far end, such as a club's heel, stands in where that is missing.
        """
        skeleton = self.track.skeleton
        if skeleton.implement is None:
            return np.full((len(points), 2, points.shape[-1]), np.nan)
        near, far = (skeleton.index(name) for name in skeleton.implement)
        ends = points[:, [near, far]]
        for link in skeleton.link_indices():
            if far in link and near not in link:
                (other,) = set(link) - {far}
                ends[:, 1] = np.where(np.isnan(ends[:, 1]), points[:, other], ends[:, 1])
        return ends

    def only_visible(self, pixels: Floats) -> Floats:
        """The `pixels` (..., 2), with NaN for those outside the picture."""
        return np.where(in_image(self.camera.size_px, pixels)[..., None], pixels, np.nan)

    @cached_property
    def sampled_px(self) -> Floats:
        """(F, K, 2): the labels at the span's mocap samples."""
        return project(self.camera, self._positions_m)[0]

    @cached_property
    def visible_px(self) -> Floats:
        return self.only_visible(self.sampled_px)

    @cached_property
    def in_view(self) -> bool:
        """Whether any keypoint of the body lands in the picture. The scale and the centre need that."""
        return bool(np.isfinite(self.visible_px[:, self.body]).any())

    @cached_property
    def px_per_m(self) -> float:
        """The scale at the subject."""
        seen = self._positions_m[np.isfinite(self.visible_px[..., 0])]
        depth_m = float(np.median(camera_from_world(self.camera).apply(seen)[:, 2]))
        return float(np.mean(self.camera.lens.focal_px)) / max(depth_m, 0.5)

    @cached_property
    def centre_px(self) -> Floats:
        """(2,): the middle of the body's labels."""
        return np.asarray(np.nanmean(self.visible_px[:, self.body], axis=(0, 1)))

    def extent_m(self, keypoints: list[int]) -> float:
        """The largest range across the picture of any of these keypoints."""
        places = self.visible_px[:, keypoints]
        ranges = np.nan_to_num(np.fmax.reduce(places) - np.fmin.reduce(places))
        return float(ranges.max(initial=0)) / self.px_per_m

    def warp_slopes(self, pixels: Floats) -> Floats:
        """(..., 2, 4): how `pixels` (..., 2) move with each term of a warp.

        A warp (4,) is a shift in x and y (pixels), then a zoom (a share) and a clockwise roll (radians),
        both about `centre_px`. It takes the labels to where the pictures show the subject.
        """
        arm = pixels - self.centre_px
        shift = np.broadcast_to(np.eye(2), (*arm.shape, 2))
        return np.concatenate([shift, np.stack([arm, arm[..., ::-1] * (-1, 1)], axis=-1)], axis=-1)

    def worst_move_px(self, warp: Floats, covariance: Floats) -> tuple[float, float]:
        """How far a warp moves the label that it moves most, and the standard error of that."""
        labels = self.visible_px[:: len(self.visible_px) // 300 + 1].reshape(-1, 2)
        slopes = self.warp_slopes(labels[np.isfinite(labels[:, 0])])
        moves = slopes @ warp
        worst = int(np.linalg.norm(moves, axis=1).argmax())
        size_px = float(np.linalg.norm(moves[worst]))
        along = moves[worst] / max(size_px, 1e-9) @ slopes[worst]
        return size_px, float(np.sqrt(along @ covariance @ along))

    def path_px(self, times_s: Floats) -> Floats:
        """The distance that the fastest label in view has covered by each time. No label moves further."""
        return np.asarray(np.interp(times_s, *self._sampled_path))

    @cached_property
    def _sampled_path(self) -> tuple[Floats, Floats]:
        """The times of the span's mocap samples, and `path_px` at each."""
        shown = np.isfinite(self.visible_px[..., 0])
        steps = np.linalg.norm(np.diff(self.sampled_px, axis=0), axis=-1)
        # A step into or out of the picture counts, as the label is in view for a part of it.
        steps = np.fmax.reduce(np.where(shown[:-1] | shown[1:], steps, 0), axis=1)
        sampled_s = self.track.times_s[self.frames_within(self.track.times_s)]
        return sampled_s, np.append(0, np.cumsum(np.nan_to_num(steps)))

    def speeds_px_s(self, times_s: Floats) -> Floats:
        """The speed of the fastest label in view at each time."""
        return (self.path_px(times_s + 0.002) - self.path_px(times_s - 0.002)) / 0.004

    def top_speed_m_s(self) -> float:
        """The body's fastest keypoint over any tenth of a second, which a marker's jitter does not raise."""
        positions, lag = self._positions_m[:, self.body], max(1, round(0.1 * self.track.rate_hz))
        steps_m = np.nan_to_num(np.linalg.norm(positions[lag:] - positions[:-lag], axis=-1))
        return float(steps_m.max(initial=0)) * self.track.rate_hz / lag

    @property
    def tolerance_px(self) -> float:
        """How far a label may be off in this view."""
        return limits.tolerance_px(self.px_per_m, self.camera.size_px)

    @property
    def _positions_m(self) -> Floats:
        return self.track.positions_m[self.frames_within(self.track.times_s)]


def window_around(scene: Scene, pixels: Floats, margin_m: float, px_per_m: float) -> Window:
    """A window on `pixels` (..., 2), shrunk by the power of 2 that brings it nearest to `px_per_m`."""
    full, points = np.array(scene.camera.size_px), pixels.reshape(-1, 2)
    halvings = min(np.rint(np.log2(scene.px_per_m / px_per_m)), np.floor(np.log2(full.min() / 32)))
    factor = 2 ** max(0, int(halvings))
    # Boxes on multiples of 16 can be cut from the small copies that are kept of each frame.
    step, least, margin = max(16, factor), 32 * factor, margin_m * scene.px_per_m
    low = np.clip(np.nanmin(points, axis=0) - margin, 0, np.maximum(full - least, 0)) // step * step
    high = np.ceil(np.maximum(np.nanmax(points, axis=0) + margin, low + least) / step) * step
    left, top, right, bottom = map(int, (*low, *np.minimum(high, full // factor * factor)))
    return Window((left, top, right, bottom), factor)


def evenly_spaced(weights: Floats, most: int) -> Ints:
    """At most `most` rising indices, evenly spaced by weight."""
    total = np.cumsum(weights)
    return np.unique(np.searchsorted(total, (np.arange(most) + 0.5) * total[-1] / most))
