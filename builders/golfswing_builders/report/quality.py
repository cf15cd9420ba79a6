"""What a build measured, as the release keeps it: `quality.json`, and notes for the card."""

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.track import runs
from golfswing.swing import head_speed_mps
from golfswing_builders.calibration.results import CalibrationQuality
from golfswing_builders.motion.trial import Motion
from golfswing_builders.pipeline.check import Checked
from golfswing_builders.pipeline.read import Recordings, describe_view
from golfswing_builders.sync import Alignment
from golfswing_schemas.quality import CameraQuality, ClipQuality, Curve, Quality, Stretch, TrialQuality
from golfswing_schemas.recipe import Recipe
from golfswing_schemas.skeleton import KEYPOINTS, Provenance

_CURVE_POINTS = 1000


def gather_quality(recordings: Recordings, checked: Checked) -> Quality:
    return Quality(
        cameras=[
            camera_quality(*view, found.quality) for view, found in sorted(recordings.calibrations.items())
        ],
        trials=[trial_quality(*key, motion) for key, motion in sorted(recordings.motions.items())],
        clips=[clip_quality(*key, alignment) for key, alignment in sorted(checked.alignments.items())],
    )


def gather_notes(recipe: Recipe, recordings: Recordings, checked: Checked) -> list[str]:
    """What a user of the labels should know before trusting them."""
    notes = [
        f"{describe_view(recipe, view)}: {warning}"
        for view, calibration in sorted(recordings.calibrations.items())
        for warning in calibration.quality.warnings
    ]
    unseen: dict[tuple[str, ...], list[str]] = {}
    for trial_key, motion in sorted(recordings.motions.items()):
        names = tuple(np.array(KEYPOINTS)[~motion.track.provenance.any(axis=0)].tolist())
        unseen.setdefault(names, []).append("/".join(trial_key))
    notes += [
        f"No labels for {', '.join(names)} in "
        f"{'any trial' if len(trials) == len(recipe.trials) else ', '.join(trials)}."
        for names, trials in unseen.items()
        if names
    ]
    passed = [alignment for alignment in checked.alignments.values() if alignment.verdict == "passed"]
    if by_body := sum(alignment.confidence <= 0.5 for alignment in passed):
        notes.append(
            f"{by_body} of {len(checked.alignments)} clips passed the check on the body's motion alone, "
            "with no club to go by. That can miss an error of about 12 ms or 9 cm, or the video of a very "
            "like trial."
        )
    accepted = {(trial.subject, trial.name): trial.accept for trial in recipe.trials}
    for key, alignment in sorted(checked.alignments.items()):
        clip = f"{key[0]}/{key[1]}, camera {key[2]}"
        if alignment.verdict == "unchecked":
            notes.append(f"{clip}, is unchecked: {alignment.reason}")
        elif alignment.verdict == "failed":
            notes.append(
                f"{clip}, failed the check of labels against pixels and was accepted, because: "
                f'"{accepted[key[:2]][key[2]]}". The check said: {alignment.reason}'
            )
    return notes


def clip_quality(subject: str, trial: str, camera: str, alignment: Alignment) -> ClipQuality:
    """What `align` measured of one clip."""
    return ClipQuality(
        subject=subject,
        trial=trial,
        camera=camera,
        reason=alignment.reason,
        confidence=alignment.confidence,
        sync_curve=_curve(alignment.curve_offsets_s, alignment.curve_scores),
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
        head_speed_mps=_curve(track.times_s, head_speed_mps(track)),
    )


def _curve(times_s: Floats, values: Floats) -> Curve:
    """A long curve is thinned to the highest value of each stretch, which keeps its peaks."""
    if not len(values):
        return Curve()
    parts = np.array_split(np.arange(len(values)), min(len(values), _CURVE_POINTS))
    ranked = np.nan_to_num(values, nan=-np.inf)
    kept = [part[ranked[part].argmax()] for part in parts]
    return Curve(
        times_s=times_s[kept].round(5).tolist(),
        values=[round(value, 4) if np.isfinite(value) else None for value in values[kept].tolist()],
    )
