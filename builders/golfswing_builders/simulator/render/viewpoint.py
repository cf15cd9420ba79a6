"""Where a picture is taken from, and for how long the shutter is open."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats
from golfswing.geometry.projection import project_camera_points
from golfswing.geometry.transform import Transform, camera_from_world
from golfswing_schemas.camera import Camera, Lens


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """A camera. With no `lens` it is a pinhole, which is much quicker to set up for a single picture."""

    camera_from_world: Transform
    size_px: tuple[int, int]
    focal_px: float
    centre_px: tuple[float, float]
    lens: Lens | None = None

    @classmethod
    def of(cls, camera: Camera) -> "Viewpoint":
        lens = camera.lens
        return cls(camera_from_world(camera), camera.size_px, lens.focal_px[0], lens.centre_px, lens)

    @property
    def position_m(self) -> Floats:
        return np.asarray(-self.camera_from_world.translation_m @ self.camera_from_world.rotation)

    def project(self, points_m: ArrayLike) -> tuple[Floats, Floats]:
        """Return the pixels (..., 2) of world points (..., 3), NaN where there is none, and their depths."""
        points = self.camera_from_world.apply(points_m)
        depths = points[..., 2]
        if self.lens is not None:
            return project_camera_points(self.lens, points)[0], depths
        scale = self.focal_px / np.where(depths > 0.05, depths, np.nan)
        return points[..., :2] * scale[..., None] + self.centre_px, depths


@dataclass(frozen=True)
class Shutter:
    """Each row is open for `exposure_s`, the last row `readout_s` later than the first.

    A frame's timestamp is the middle of the middle row's exposure.
    """

    exposure_s: float
    readout_s: float = 0.0

    @property
    def moments_s(self) -> Floats:
        """The times from the timestamp (M,) at which the scene must be known. The middle one is 0."""
        half = max((self.exposure_s + abs(self.readout_s)) / 2, 1e-4)
        return np.linspace(-half, half, 2 * int(np.ceil(half / 0.002)) + 1 if self.readout_s else 3)

    def paths(self, pixels: Floats, height_px: int) -> Floats:
        """From points (M, V, 2) at `moments_s`, return them (3, V, 2) as their rows' exposure starts, is
        half over, and ends."""
        if not self.readout_s:
            return pixels if self.exposure_s else pixels[[1, 1, 1]]
        moments, each = self.moments_s, np.arange(pixels.shape[1])
        delays = np.array([[-0.5], [0], [0.5]]) * self.exposure_s
        points = pixels[[len(moments) // 2] * 3]
        for _ in range(4):  # A point's row depends on the time, and the time on its row.
            row = np.clip(np.nan_to_num(points[..., 1]) / (height_px - 1), 0, 1) - 0.5
            place = (delays + row * self.readout_s - moments[0]) / (moments[1] - moments[0])
            before = np.minimum(place.astype(int), len(moments) - 2)
            start = pixels[before, each]
            points = start + (place - before)[..., None] * (pixels[before + 1, each] - start)
        return points
