"""What a lifter is told of the camera that saw a clip."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.projection import unproject
from golfswing.geometry.transform import camera_from_world
from golfswing_schemas.base import axis_vector
from golfswing_schemas.camera import Camera, Lens, OpenCVLens

if TYPE_CHECKING:
    from golfswing.labels import Labels
    from golfswing.store.release import Release

#: How much of a release's calibration is used: the lens and gravity, the lens alone, or nothing. `floor` is
#: `full` with the user's word that the golfer stands at the height of the world's origin.
Calibration = Literal["floor", "full", "lens", "none"]


@dataclass(frozen=True, eq=False)
class View:
    """All but the size may be unknown."""

    size_px: tuple[int, int]
    fps: float | None = None
    lens: Lens | None = None
    #: The world's up (3,) in the camera's frame, and how far the camera is above the golfer's floor.
    up: Floats | None = None
    height_m: float | None = None
    #: Whether the points come from a 2D model, and not from labels.
    from_model: bool = False
    #: The points' noise in radians, where the points themselves would not show it, as some are interpolated.
    jitter: float | None = None

    def rays(self, pixels: Floats) -> Floats:
        """(..., 3) with z = 1, in the camera's frame. With no lens, the longer side is taken to span 53°."""
        (width, height), focal = self.size_px, max(self.size_px)
        lens = self.lens or OpenCVLens(focal_px=(focal, focal), centre_px=((width - 1) / 2, (height - 1) / 2))
        flat = unproject(lens, pixels)
        return np.concatenate([flat, 1 + 0 * flat[..., :1]], axis=-1)


def calibrated_view(camera: Camera, world_up: Floats, fps: float | None, use: Calibration = "full") -> View:
    """The view of a camera in a world whose up is `world_up` (3,), with as much known as `use` allows."""
    if use in ("lens", "none"):
        return View(camera.size_px, fps, camera.lens if use == "lens" else None)
    pose = camera_from_world(camera)
    height_m = float(pose.inverse().translation_m @ world_up) if use == "floor" else None
    return View(camera.size_px, fps, camera.lens, pose.rotation @ world_up, height_m)


def clip_camera(release: "Release", labels: "Labels", row: int) -> tuple[Camera, Floats]:
    """A row's camera, and the up (3,) of the world that it stands in."""
    session = str(labels["session"][row])
    return release.camera(session, labels["camera"][row]), axis_vector(release.manifest.up[session])


def frame_rate(times_s: Floats) -> float | None:
    """None if the times are not known, or there is only one."""
    steps = np.diff(times_s)
    return float(1 / np.median(steps)) if len(steps) and (steps > 0).all() else None
