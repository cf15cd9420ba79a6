"""The limits, and the verdict that a fit earns against them."""

from dataclasses import dataclass

import numpy as np

from golfswing.geometry.track import runs
from golfswing_builders.sync import reasons
from golfswing_builders.sync.body_fit import BodyFit
from golfswing_builders.sync.club_fit import ClubFit
from golfswing_builders.sync.flow import frame_period
from golfswing_builders.sync.result import SyncInput, Verdict
from golfswing_builders.sync.scene import Scene

#: The least agreement of the body's motion that counts as a match.
LEAST_MATCH = 0.4
_GOOD_MATCH = 0.5
#: Keypoints may be joint centres or markers on the skin, so the body cannot be placed much better than this.
BODY_SHIFT_M = 0.09
_BODY_OFFSET_S = 0.012
# A shutter that opens at the trigger sees the club half an exposure later, and that is still sound.
_CLUB_OFFSET_S = 0.002
_CLUB_SHIFT_M = 0.02
_SHUTTER_EFFECT_S = 0.0015
# Three sightings in four must lie within this many expected errors: to pass, and not to fail.
_TIGHT, _LOOSE = 2.0, 3.0
_LONG_RUN = 6
_LEAST_SIGHTINGS = 12
_MOST_RETIMING = 0.1


@dataclass(frozen=True)
class Finding:
    """What the pictures say of one camera. `recognised` if they show this trial from about that place."""

    verdict: Verdict
    reason: str = ""
    measured_s: float | None = None
    confidence: float = 0.0
    recognised: bool = False

    @property
    def by_club(self) -> bool:
        """Whether the shaft confirmed the labels. The body alone never earns over half."""
        return self.confidence > 0.5


def judge_club(clip: SyncInput, scene: Scene, fit: ClubFit) -> Finding | None:
    """None if the sightings are too few to say."""
    if len(fit.misfits) < _LEAST_SIGHTINGS:
        return None
    period_s = frame_period(clip.video)
    if reason := _shutter_fault(clip, fit, period_s):
        return Finding("failed", reason, fit.offset_s, recognised=True)
    misfit, off = np.quantile(fit.misfits, 0.75), fit.misfits > _LOOSE
    if misfit > _LOOSE:
        # Where the shaft is faint, other lines are taken for it now and then, each time another.
        if off.sum() >= 0.15 * fit.tried and fit.echoed[off].mean() >= 0.5:
            return Finding("failed", reasons.other_swing(off, fit.misses_px))
        if fit.echoed[off].mean() >= 0.5 or np.median(fit.misfits) > 1:
            return None

    limit_px = _club_limit_px(scene)
    squared_errors = fit.shift_px @ np.linalg.solve(fit.shift_covariance, fit.shift_px)
    moved = bool(np.linalg.norm(fit.shift_px) > limit_px and squared_errors > 4**2)
    limit_s = max(min(_CLUB_OFFSET_S, 1.25 * period_s), 4 * fit.offset_error_s)
    loose = misfit > _TIGHT or any(
        stop - start >= _LONG_RUN for start, stop in runs(fit.misfits > 2 * _LOOSE)
    )
    if reason := _faults(clip, scene, fit, moved, limit_s):
        return Finding("failed", reason + reasons.OR_OTHER_SWING * bool(loose), fit.offset_s, recognised=True)
    if loose:
        reason = reasons.loose_club(fit.misfits > _TIGHT, fit.misses_px)
        return Finding("unchecked", reason, fit.offset_s, recognised=True)
    error_px = float(np.sqrt(np.linalg.eigvalsh(fit.shift_covariance).max()))
    if error_px > limit_px / 2 or fit.offset_error_s > _CLUB_OFFSET_S / 2:
        reason = reasons.scarce_club(2 * error_px, 2 * fit.offset_error_s)
        return Finding("unchecked", reason, fit.offset_s, recognised=True)
    return Finding("passed", "", fit.offset_s, 0.5 + 0.5 * int((~off).sum()) / fit.tried, recognised=True)


def judge_body(clip: SyncInput, scene: Scene, fit: BodyFit) -> Finding:
    if fit.match < LEAST_MATCH:
        return Finding("failed", reasons.no_match(clip, fit.match, LEAST_MATCH))
    if fit.retimed - fit.match > _MOST_RETIMING * fit.retimed:
        return Finding("failed", reasons.other_tempo(fit.match, fit.retimed), fit.offset_s)
    moved = bool(np.linalg.norm(fit.shift_px) > BODY_SHIFT_M * scene.px_per_m)
    limit_s = max(_BODY_OFFSET_S, 0.75 * frame_period(clip.video))
    if reason := _faults(clip, scene, fit, moved, max(limit_s, 2 * fit.offset_error_s)):
        return Finding("failed", reason, fit.offset_s, recognised=True)
    late_s = 0.0 if clip.offset_s is None else abs(fit.offset_s - clip.offset_s)
    if max(late_s, fit.offset_error_s) > limit_s or fit.match < _GOOD_MATCH:
        reason = reasons.vague_body(fit.match, max(late_s, 2 * fit.offset_error_s))
        return Finding("unchecked", reason, fit.offset_s, recognised=True)
    return Finding("passed", "", fit.offset_s, 0.5 * fit.match, recognised=True)


def _shutter_fault(clip: SyncInput, fit: ClubFit, period_s: float) -> str:
    """Another swing also gains from two more unknowns, but it stays loose, or needs an impossible shutter."""
    shutter, axis = fit.shutter, int(fit.shutter.effect_s.argmax())
    readout_s = shutter.readout_s + clip.readout_s
    explains = (
        np.quantile(shutter.misfits, 0.75) < 0.75 * _TIGHT
        and np.quantile(shutter.misfits, 0.85) < 0.5 * np.quantile(fit.misfits, 0.85)
        and abs(readout_s[axis]) < 1.25 * period_s
    )
    matters = shutter.effect_s[axis] > _SHUTTER_EFFECT_S
    return reasons.rolling_shutter(readout_s, axis) if explains and matters else ""


def _club_limit_px(scene: Scene) -> float:
    """A distance at the subject, but neither too few pixels to measure nor so many that a viewer sees it."""
    return float(np.clip(_CLUB_SHIFT_M * scene.px_per_m, 3, 10 * max(1, max(scene.camera.size_px) / 3000)))


def _faults(clip: SyncInput, scene: Scene, fit: ClubFit | BodyFit, moved: bool, limit_s: float) -> str:
    faults = [reasons.moved(fit.shift_px, scene.px_per_m)] if moved else []
    if clip.offset_s is not None and abs(fit.offset_s - clip.offset_s) > limit_s:
        faults.append(reasons.wrong_offset(clip, clip.offset_s, fit.offset_s))
    return " Also, ".join(faults)
