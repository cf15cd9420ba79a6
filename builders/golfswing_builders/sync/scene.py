"""A trial's labels as one camera sees them, and the part of the picture in which they lie."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.track import Track
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.motion.body.joints import body_indices, implement_indices
from golfswing_builders.motion.shutter import observe
from golfswing_builders.video.grays import Window
from golfswing_builders.video.reader import Video
from golfswing_schemas.camera import Camera

#: Pictures and what is worked out from them, pixel by pixel.
Singles = NDArray[np.float32]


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
                ends[:, 1] = np.where(np.isnan(ends[:, 1]), points[:, sum(link) - far], ends[:, 1])
        return ends

    @property
    def sampled_px(self) -> Floats:
        """(F, K, 2): the labels at the span's mocap samples."""
        return project(self.camera, self._positions_m)[0]

    @cached_property
    def visible_px(self) -> Floats:
        """As `sampled_px`, but NaN outside the picture."""
        pixels = self.sampled_px
        return np.where(in_image(self.camera.size_px, pixels)[..., None], pixels, np.nan)

    @cached_property
    def in_view(self) -> bool:
        """Whether any keypoint of the body lands in the picture. What follows needs that."""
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
        """How far the liveliest of some keypoints ranges across the picture."""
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


def frame_period(video: Video) -> float:
    """The usual seconds from one frame to the next."""
    return float(np.median(np.diff(video.times_s))) if len(video.times_s) > 1 else 1 / 60


def evenly_spaced(weights: Floats, most: int) -> Ints:
    """At most `most` rising indices, evenly spaced by weight."""
    total = np.cumsum(weights)
    return np.unique(np.searchsorted(total, (np.arange(most) + 0.5) * total[-1] / most))


def sample(picture: Singles, places: NDArray[Any]) -> Singles:
    """A picture's values at `places` (A, B, 2), bilinear; NaN outside it and where a place is NaN."""
    grid = np.fmax(places.astype(np.float32, copy=False), np.float32(-9))
    values = cv2.remap(picture, grid, None, cv2.INTER_LINEAR, borderValue=(np.nan,) * 4)
    return np.asarray(values, np.float32)


def median_picture(pictures: Bytes) -> Bytes:
    """Each pixel's median over up to 255 `pictures`. Bit by bit is many times quicker than sorting."""
    median = np.zeros(pictures.shape[1:], np.uint8)
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        above = (pictures >= median + np.uint8(bit)).view(np.uint8).sum(axis=0, dtype=np.uint8)
        median += np.uint8(bit) * (above > len(pictures) // 2)
    return median


def gain(picture: NDArray[Any], reference: NDArray[Any]) -> float:
    """How much brighter `picture` is than `reference`, as under a flickering light."""
    step = max(1, min(picture.shape) // 16)
    ratios = ((picture[::step, ::step] + np.float32(4)) / (reference[::step, ::step] + np.float32(4))).ravel()
    # The mean of the middle half: what moves does not count, and whole grey levels do not round it.
    return float(np.sort(ratios)[len(ratios) // 4 : len(ratios) - len(ratios) // 4].mean())
