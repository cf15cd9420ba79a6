"""A trial's labels as one camera sees them, and the part of the picture in which they lie."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.track import Track
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.motion.shutter import observe
from golfswing_schemas.camera import Camera


@dataclass(frozen=True, eq=False)
class Scene:
    """`span_s` is the part of the mocap clock that is compared with the pictures."""

    track: Track
    camera: Camera
    readout_s: tuple[float, float]
    span_s: tuple[float, float]

    def observe(self, times_s: Floats) -> tuple[Floats, Floats, Bytes]:
        """World points (T, 22, 3), pixels (T, 22, 2) and provenance in frames stamped `times_s` (T,)."""
        return observe(self.track, self.camera, times_s, self.readout_s)

    def pixels(self, times_s: Floats) -> Floats:
        return self.observe(times_s)[1]

    def shaft_ends(self, points: Floats) -> Floats:
        """(T, 2, C): the implement's end at the hands and its far end, from all keypoints (T, K, C)."""
        skeleton = self.track.skeleton
        if skeleton.implement is None:
            return np.full((len(points), 2, points.shape[-1]), np.nan)
        return points[:, [skeleton.index(name) for name in skeleton.implement]]

    @cached_property
    def visible_px(self) -> Floats:
        """(F, 22, 2): the labels at the span's mocap samples, NaN outside the picture."""
        pixels = project(self.camera, self._positions_m)[0]
        return np.where(in_image(self.camera.size_px, pixels)[..., None], pixels, np.nan)

    @cached_property
    def px_per_m(self) -> float:
        """The scale at the subject, who must be in view."""
        seen = self._positions_m[np.isfinite(self.visible_px[..., 0])]
        depth_m = float(np.median(camera_from_world(self.camera).apply(seen)[:, 2]))
        return float(np.mean(self.camera.lens.focal_px)) / max(depth_m, 0.5)

    @property
    def _positions_m(self) -> Floats:
        times = self.track.times_s
        return self.track.positions_m[(times >= self.span_s[0]) & (times <= self.span_s[1])]


@dataclass(frozen=True, eq=False)
class Window:
    """The picture shrunk to `size_px`, which is `scale` (2,) times the camera's, then cut to `low:high`."""

    size_px: tuple[int, int]
    scale: Floats
    low: tuple[int, int]
    high: tuple[int, int]

    def cut(self, shrunk: Bytes) -> Bytes:
        return shrunk[self.low[1] : self.high[1], self.low[0] : self.high[0]].copy()

    def place(self, pixels: Floats) -> Floats:
        """Where the camera's pixels (..., 2) lie in the cut picture."""
        return (pixels + 0.5) * self.scale - 0.5 - self.low

    def pixels(self, places: Floats) -> Floats:
        return (places + self.low + 0.5) / self.scale - 0.5


def window_around(scene: Scene, pixels: Floats, margin_m: float, px_per_m: float) -> Window:
    """A window on `pixels` (..., 2) at about `px_per_m`. It enlarges only a picture too small to work on."""
    full = np.array(scene.camera.size_px)
    size = np.maximum(np.rint(full * min(1.0, px_per_m / scene.px_per_m)), 32).astype(int)
    scale, points, margin = size / full, pixels.reshape(-1, 2), margin_m * scene.px_per_m
    low = np.clip((np.nanmin(points, axis=0) - margin) * scale, 0, size - 32).astype(int)
    high = np.clip((np.nanmax(points, axis=0) + margin) * scale + 1, low + 32, size).astype(int)
    return Window((int(size[0]), int(size[1])), scale, (low[0], low[1]), (high[0], high[1]))


def sample(picture: np.ndarray, places: Floats) -> np.ndarray:
    """A float32 picture's values at `places` (A, B, 2), bilinear; NaN outside it and where a place is NaN."""
    grid = np.nan_to_num(places.astype(np.float32, copy=False), nan=-9)
    return cv2.remap(picture, grid, None, cv2.INTER_LINEAR, borderValue=(np.nan,) * 4)
