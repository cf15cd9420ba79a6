"""What `reconstruct` returns."""

from dataclasses import dataclass
from typing import Literal

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import Track
from golfswing_schemas.camera import Camera


@dataclass(frozen=True, eq=False)
class ViewFit:
    """How the F frames of one video relate to its trial's 3D."""

    #: The time of its first frame, and of each frame (F,), on the trial's clock. Slow motion is undone.
    offset_s: float
    times_s: Floats
    #: (F, K, 2): its points, with left and right put back where they were `swapped` (F, K).
    keypoints_2d: Floats
    swapped: Mask
    #: (F, K): from each of those to the projected 3D. NaN if either is missing.
    error_px: Floats
    #: (F, K): the points that agree with the 3D, and went into it.
    used: Mask


@dataclass(frozen=True, eq=False)
class Trial3D:
    """The motion, over the time that two or more videos show."""

    track: Track
    #: (samples, K): nine times in ten, a point's place relative to the root is off by less than this.
    uncertainty_mm: Floats
    views: dict[str, ViewFit]


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """One subject's cameras and trials. The world is in metres, with z up and the floor at z = 0."""

    cameras: dict[str, Camera]
    trials: dict[str, Trial3D]
    #: For each trial that has no 3D, the cause and the remedy.
    refused: dict[str, str]
    #: What the size comes from.
    size: Literal["height", "assumed", "calibration"]
    #: Between the two cameras that are nearest to a right angle, as seen from the subject.
    angle_deg: float
    #: The mean of the trials' `uncertainty_mm`, and the like bound on the root's place in a camera's frame.
    uncertainty_mm: float
    place_uncertainty_mm: float
    #: Sentences for the card and the report.
    notes: list[str]
