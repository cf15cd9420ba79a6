"""A release's `quality.json`: what the build measured of its own labels. `report.html` is drawn from it."""

from typing import Literal

from golfswing_schemas.base import Frozen, Label, Vector2


class Curve(Frozen):
    times_s: tuple[float, ...] = ()
    values: tuple[float | None, ...] = ()


class CameraQuality(Frozen):
    """A figure is None where the calibration came from a file that does not give it."""

    session: Label
    camera: Label
    rms_px: float | None = None
    anchor_rms_px: float | None = None
    anchor_fit_mm: float | None = None
    coverage: float | None = None
    views_used: int = 0
    views_left_out: int = 0
    corners_px: tuple[Vector2, ...] = ()
    warnings: tuple[str, ...] = ()


class Stretch(Frozen):
    """Consecutive samples in which a keypoint was not measured."""

    keypoint: int
    provenance: int
    span_s: Vector2


class Bone(Frozen):
    """The distance between two keypoints over a trial: its median, and its spread as a standard deviation."""

    start: Label
    end: Label
    length_mm: float
    spread_mm: float


class TrialQuality(Frozen):
    subject: Label
    trial: Label
    span_s: Vector2
    fill_error_mm: float | None
    fill_error_p95_mm: float | None
    repairs: tuple[str, ...]
    stretches: tuple[Stretch, ...]
    head_speed_mps: Curve
    #: Which way is up, and whether the recipe, the body or the default said so.
    up: str | None = None
    up_source: str | None = None
    bones: tuple[Bone, ...] = ()


class Estimate(Frozen):
    """A measured value and its standard error."""

    value: float
    error: float


class LeftOut(Frozen):
    """Consecutive frames that have no picture, and why."""

    first: int
    last: int
    span_s: Vector2
    cause: Literal["camera moved", "repeated", "time", "shaft"]


class ClipMeasurements(Frozen):
    """What would bring a clip's labels onto its pictures. Zoom and roll are about the subject's middle."""

    evidence: Literal["shaft", "body"]
    offset_s: Estimate
    #: How much faster the mocap's clock runs than the video's. None unless it was found, and corrected.
    drift_ppm: Estimate | None = None
    shift_x_px: Estimate
    shift_y_px: Estimate
    zoom_percent: Estimate
    roll_deg: Estimate
    #: How far a label may be off, by this evidence.
    tolerance_px: float
    #: How far the labels are from what is seen, over mocap time.
    misfit_px: Curve
    #: The labelled frames, and those of them in which the shaft was found on its labels.
    frames: int
    frames_with_shaft: int = 0
    left_out: tuple[LeftOut, ...] = ()


class ClipQuality(Frozen):
    subject: Label
    trial: Label
    camera: Label
    reason: str
    confidence: float
    sync_curve: Curve
    measured: ClipMeasurements | None = None


class Disagreement(Frozen):
    """Where a view's 2D model found a keypoint, and how far that is from the projection of its 3D."""

    frame: int
    keypoint: int
    error_px: float
    found_px: Vector2


class ViewQuality(Frozen):
    """How well one video's own 2D poses agree with the 3D that was made from all views."""

    trial: Label
    camera: Label
    #: For each keypoint: its median disagreement, and the share of the frames with 3D in which it has none.
    error_px: tuple[float | None, ...]
    missing: tuple[float, ...]
    #: The frames in which the 2D model had left and right exchanged.
    swapped_frames: int
    worst: tuple[Disagreement, ...]


class RigQuality(Frozen):
    """A session whose 3D was triangulated from 2D poses."""

    session: Label
    #: What gave the scene its size.
    size: Literal["height", "assumed", "calibration"]
    angle_deg: float
    #: The errors that hold nine times in ten: of a point from the root, and of the root in a camera's frame.
    uncertainty_mm: float
    place_uncertainty_mm: float
    views: tuple[ViewQuality, ...]


class Quality(Frozen):
    cameras: tuple[CameraQuality, ...] = ()
    trials: tuple[TrialQuality, ...] = ()
    clips: tuple[ClipQuality, ...] = ()
    rigs: tuple[RigQuality, ...] = ()
