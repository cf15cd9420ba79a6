"""A release's `quality.json`: what the build measured of its own labels. `report.html` is drawn from it."""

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


class TrialQuality(Frozen):
    subject: Label
    trial: Label
    span_s: Vector2
    fill_error_mm: float | None
    fill_error_p95_mm: float | None
    repairs: tuple[str, ...]
    stretches: tuple[Stretch, ...]
    head_speed_mps: Curve


class ClipQuality(Frozen):
    subject: Label
    trial: Label
    camera: Label
    reason: str
    confidence: float
    sync_curve: Curve


class Quality(Frozen):
    cameras: tuple[CameraQuality, ...] = ()
    trials: tuple[TrialQuality, ...] = ()
    clips: tuple[ClipQuality, ...] = ()
