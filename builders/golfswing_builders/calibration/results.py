"""The values that calibration yields."""

from dataclasses import dataclass, field

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.transform import Transform
from golfswing_schemas.camera import Camera, Lens

#: No number of a calibration comes near this, in any unit.
ABSURD = 1e9


@dataclass(frozen=True, eq=False)
class CalibrationQuality:
    """How well a camera is known. A figure is None where the calibration file does not say."""

    #: The reprojection error of the lens fit.
    rms_px: float | None = None
    #: The reprojection error of the anchor picture's corners.
    anchor_rms_px: float | None = None
    #: The largest distance between an anchor marker and its place in `markers_mm`.
    anchor_fit_mm: float | None = None
    #: The share of the image, 0 to 1, that the board covered in at least one view.
    coverage: float | None = None
    #: (N, 2): the corners of all used views.
    corners_px: Floats = field(default_factory=lambda: np.empty((0, 2)))
    views_used: int = 0
    #: Each unused view and why. These name files, so they are for the terminal only.
    left_out: tuple[str, ...] = ()
    #: These name no file, and may go into a release.
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Calibration:
    """A camera, or one for each turn of the anchor board that is still possible.

    `rejected` holds the turns that only "mocap up is up in the image" speaks against. A rolled camera is
    one of those. With an anchor, `origins_px` is where each candidate has the board's origin in its picture.
    """

    candidates: tuple[Camera, ...]
    quality: CalibrationQuality
    rejected: tuple[Camera, ...] = ()
    origins_px: tuple[Floats, ...] = ()
    #: As in `StoredCamera`.
    unturned: bool = False
    #: The camera is yet to be solved from the motion, and its pose means nothing.
    lens_only: bool = False

    @property
    def all_turns(self) -> tuple[Camera, ...]:
        return self.candidates + self.rejected

    @property
    def size_px(self) -> tuple[int, int]:
        return self.candidates[0].size_px


@dataclass(frozen=True, eq=False)
class Intrinsics:
    """A lens, and the size of the pictures that it was calibrated for."""

    size_px: tuple[int, int]
    lens: Lens
    quality: CalibrationQuality = field(default_factory=CalibrationQuality)


@dataclass(frozen=True)
class Unusable:
    """Stands for a part of a calibration file that cannot be used, which matters only if it is asked for."""

    reason: str


LENS_ONLY = Unusable(
    "it holds a lens, but not where the camera stands. Add a `board` and an `anchor`, or set solve = true."
)


@dataclass(frozen=True, eq=False)
class StoredCamera:
    """One camera of a calibration file. `pose_warnings` are void where an anchor replaces the pose."""

    intrinsics: Intrinsics
    camera_from_world: Transform | Unusable
    pose_warnings: tuple[str, ...] = ()
    description: str = ""
    #: False for a mocap system's marker cameras.
    is_video: bool = True
    #: It is for a video's frames as they are stored, before its rotation tag is applied.
    unturned: bool = False


#: The cameras of a calibration file, by the `id` that a recipe gives.
StoredCameras = dict[str, StoredCamera | Unusable]


def size_text(size_px: tuple[int, ...]) -> str:
    """A picture's width and height, for a message."""
    return f"{size_px[0]} × {size_px[1]}"
