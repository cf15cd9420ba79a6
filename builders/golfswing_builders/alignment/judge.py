"""The limits, and the verdict that a fit earns against them."""

from dataclasses import dataclass

import numpy as np

from golfswing_builders.alignment import reasons
from golfswing_builders.alignment.body_fit import BodyFit
from golfswing_builders.alignment.club_fit import ClubFit
from golfswing_builders.alignment.flow import frame_period
from golfswing_builders.alignment.result import Question, Verdict
from golfswing_builders.alignment.view import View

#: The least agreement of the body's motion that counts as a match.
LEAST_MATCH = 0.4
#: Keypoints may be joint centres or markers on the skin, so the body cannot be placed much better than this.
BODY_SHIFT_M = 0.09
# A shutter that opens at the trigger sees the club half an exposure later, and that is still sound.
_CLUB_OFFSET_S = 0.002
_CLUB_SHIFT_M = 0.02
_SHUTTER_EFFECT_S = 0.0015
_LEAST_AGREEING = 0.8
_LEAST_SIGHTINGS = 12
_MOST_RETIMING = 0.08


@dataclass(frozen=True)
class Finding:
    """What the pictures say of one camera. `recognised` if they show this trial from about that place."""

    verdict: Verdict
    reason: str = ""
    measured_s: float | None = None
    confidence: float = 0.0
    recognised: bool = False


def judge_club(question: Question, view: View, fit: ClubFit) -> Finding | None:
    """None if the sightings are too few, or too alike, to say."""
    seen, agreeing = len(fit.agrees), int(fit.agrees.sum())
    shutter = fit.shutter
    axis = int(shutter.effect_s.argmax())
    if seen < _LEAST_SIGHTINGS:
        return None
    if (
        shutter.agrees.mean() >= _LEAST_AGREEING
        and shutter.effect_s[axis] > _SHUTTER_EFFECT_S
        and abs(shutter.readout_s[axis]) > 4 * shutter.error_s[axis]
    ):
        reason = reasons.rolling_shutter(shutter.readout_s + question.readout_s, axis)
        return Finding("failed", reason, fit.offset_s, recognised=True)
    if agreeing < _LEAST_AGREEING * seen:
        # Where the shaft is invisible, other lines are taken for it now and then.
        if seen - agreeing < 0.15 * fit.tried:
            return None
        miss_px = float(np.median(fit.misses_px[~fit.agrees]))
        return Finding("failed", reasons.other_swing(seen - agreeing, seen, miss_px))

    faults = []
    limit_px = _club_limit_px(view)
    squared_errors = fit.shift_px @ np.linalg.solve(fit.shift_covariance, fit.shift_px)
    if np.linalg.norm(fit.shift_px) > limit_px and squared_errors > 4**2:
        faults.append(reasons.moved(fit.shift_px, view.px_per_m))
    limit_s = max(min(_CLUB_OFFSET_S, 1.25 * frame_period(question.video)), 4 * fit.offset_error_s)
    faults += _offset_faults(question, fit.offset_s, limit_s)
    if faults:
        return Finding("failed", " Also, ".join(faults), fit.offset_s, recognised=True)
    if np.linalg.eigvalsh(fit.shift_covariance).max() > (limit_px / 2) ** 2:
        return None
    return Finding("passed", "", fit.offset_s, 0.5 + 0.5 * agreeing / fit.tried, recognised=True)


def judge_body(question: Question, view: View, fit: BodyFit) -> Finding:
    if fit.match < LEAST_MATCH:
        return Finding("failed", reasons.no_match(question, fit.match, LEAST_MATCH))
    if fit.retimed - fit.match > _MOST_RETIMING * fit.retimed:
        return Finding("failed", reasons.other_tempo(fit.match, fit.retimed), fit.offset_s)
    faults = []
    if np.linalg.norm(fit.shift_px) > BODY_SHIFT_M * view.px_per_m:
        faults.append(reasons.moved(fit.shift_px, view.px_per_m))
    limit_s = max(0.008, 0.5 * frame_period(question.video), 3 * fit.offset_error_s)
    faults += _offset_faults(question, fit.offset_s, limit_s)
    if faults:
        return Finding("failed", " Also, ".join(faults), fit.offset_s, recognised=True)
    return Finding("passed", "", fit.offset_s, 0.5 * fit.match, recognised=True)


def _club_limit_px(view: View) -> float:
    """Markers and calibration err in millimetres, but a small picture cannot show that, and a large one can."""
    return float(np.clip(_CLUB_SHIFT_M * view.px_per_m, 3, 10 * max(1, max(view.camera.size_px) / 3000)))


def _offset_faults(question: Question, measured_s: float, limit_s: float) -> list[str]:
    if question.offset_s is None or abs(measured_s - question.offset_s) <= limit_s:
        return []
    return [reasons.wrong_offset(question, question.offset_s, measured_s, frame_period(question.video))]
