"""What a build measured, as the release keeps it in `quality.json`."""

import numpy as np

from golfswing.geometry.track import runs
from golfswing.swing import has_swings, head_speed_mps
from golfswing_builders.calibration.results import CalibrationQuality
from golfswing_builders.motion.trial import Motion
from golfswing_builders.sync import Alignment
from golfswing_builders.sync.check.summary import thinned
from golfswing_schemas.quality import Bone, CameraQuality, ClipQuality, Curve, Stretch, TrialQuality
from golfswing_schemas.skeleton import Provenance


def clip_quality(subject: str, trial: str, camera: str, alignment: Alignment) -> ClipQuality:
    """What `align` measured of one clip."""
    return ClipQuality(
        subject=subject,
        trial=trial,
        camera=camera,
        reason=alignment.reason,
        confidence=alignment.confidence,
        sync_curve=alignment.sync_curve,
        measured=alignment.measured,
    )


def camera_quality(session: str, camera: str, quality: CalibrationQuality) -> CameraQuality:
    """How well one camera's calibration fits its own pictures."""
    return CameraQuality(
        session=session,
        camera=camera,
        rms_px=quality.rms_px,
        anchor_rms_px=quality.anchor_rms_px,
        anchor_fit_mm=quality.anchor_fit_mm,
        coverage=quality.coverage,
        views_used=quality.views_used,
        views_left_out=len(quality.left_out),
        corners_px=quality.corners_px.round().tolist(),
        warnings=quality.warnings,
    )


def trial_quality(subject: str, trial: str, motion: Motion) -> TrialQuality:
    """What was measured, filled and repaired in one trial's mocap."""
    track = motion.track
    edges = (track.start_s + (np.arange(len(track.provenance) + 1) - 0.5) / track.rate_hz).round(4)
    speeds = thinned(track.times_s, head_speed_mps(track), 1000) if has_swings(track.skeleton) else Curve()
    return TrialQuality(
        subject=subject,
        trial=trial,
        span_s=(edges[0], edges[-1]),
        fill_error_mm=motion.fill.error_mm,
        fill_error_p95_mm=motion.fill.error_p95_mm,
        repairs=motion.fill.repairs,
        stretches=[
            Stretch(keypoint=keypoint, provenance=kind, span_s=(edges[start], edges[stop]))
            for keypoint, provenance in enumerate(track.provenance.T)
            for kind in (Provenance.MISSING, Provenance.RIGID, Provenance.INTERPOLATED)
            for start, stop in runs(provenance == kind)
        ],
        up=motion.up,
        up_source=motion.up_source,
        bones=[
            Bone(
                start=bone.start,
                end=bone.end,
                length_mm=round(1000 * bone.length_m, 1),
                spread_mm=round(1000 * bone.spread_m, 1),
            )
            for bone in motion.bones
        ],
        head_speed_mps=speeds,
    )
