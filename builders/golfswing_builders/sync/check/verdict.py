"""The verdict on one clip near one offset: its measurements against the limits."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing_builders.sync import limits, messages
from golfswing_builders.sync.check.frames import FrameChecks, check_frames
from golfswing_builders.sync.check.summary import summarise
from golfswing_builders.sync.measure.body import BodyFit, fit_body
from golfswing_builders.sync.measure.frame_clock import timing_scatter_s
from golfswing_builders.sync.measure.shaft import REACH_M
from golfswing_builders.sync.measure.shaft_fit import ShaftFit, fit_shaft
from golfswing_builders.sync.result import SyncInput, Verdict
from golfswing_builders.sync.scene import Scene
from golfswing_schemas.quality import ClipMeasurements


@dataclass(frozen=True, eq=False)
class Finding:
    """What the pictures say of one camera. `recognised` if they show this trial from about that place."""

    verdict: Verdict
    reason: str = ""
    recognised: bool = False
    confidence: float = 0.0
    measured: ClipMeasurements | None = None
    #: The offset to label with, if the pictures gave or confirmed one.
    offset_s: float | None = None
    #: The measurements point to a fault, but too weakly to fail the clip.
    suspect: bool = False

    @property
    def by_shaft(self) -> bool:
        """Whether it was the shaft that showed this to be the right trial."""
        return self.recognised and self.measured is not None and self.measured.evidence == "shaft"


def check_at_offset(clip: SyncInput, scene: Scene, offset_s: float) -> Finding | None:
    """Judge by the shaft, or else by the body, from an offset good to a few hundredths of a second.

    None if the pictures show neither of them moving.
    """
    shaft = fit_shaft(clip.video, scene, offset_s)
    by_shaft = _judge_shaft(clip, scene, shaft) if shaft else None
    if by_shaft and by_shaft.recognised:
        return by_shaft
    body = fit_body(clip.video, scene, offset_s)
    if body is None:
        return by_shaft
    if by_shaft:
        # Lines that do not fit mean another swing only if the labels were near enough to find the shaft.
        shift_m = np.linalg.norm(body.warp[:2]) / scene.px_per_m
        if body.match >= limits.LEAST_BODY_MATCH and shift_m < 0.8 * REACH_M:
            return by_shaft
    elif abs(body.offset_s - offset_s) > 0.02 and (shaft := fit_shaft(clip.video, scene, body.offset_s)):
        # The shaft was out of reach at the first offset.
        by_shaft = _judge_shaft(clip, scene, shaft)
        if by_shaft and by_shaft.recognised:
            return by_shaft
    by_body = _judge_body(clip, scene, body)
    if by_shaft and by_body.verdict != "failed":
        return by_shaft
    if by_body.verdict == "passed" and scene.extent_m(scene.implement) > limits.STILL_M:
        reason = messages.shaft_unseen(limits.BODY_SHIFT_M * scene.px_per_m)
        return replace(by_body, verdict="unchecked", reason=reason)
    return by_body


def _judge_shaft(clip: SyncInput, scene: Scene, fit: ShaftFit) -> Finding | None:
    """None if the lines seen seem to be false detections."""
    tolerance_px, offset_s = scene.tolerance_px, _offset_to_use(clip, fit, scene.tolerance_px)
    times_s = offset_s + (1 + fit.drift) * clip.video.times_s
    checks = check_frames(clip.video, scene, times_s, fit, stated=False)
    measured = summarise(clip, fit, checks, tolerance_px)
    finding = partial(Finding, recognised=True, measured=measured, offset_s=offset_s)

    off, breaks = checks.contradicting, checks.frames[checks.breaks]
    frames_fault = _frames_fault(clip, checks)
    if frames_fault and (_camera_moves(checks) or _breaks_often(checks)):
        return finding("failed", frames_fault)
    scatter_s = timing_scatter_s(fit)
    if scatter_s > limits.UNEVEN_S and scatter_s * checks.speeds_px_s.max() > tolerance_px:
        return finding("failed", messages.UNEVEN_FRAMES)
    if reason := _shutter_fault(clip, fit):
        return finding("failed", reason)
    if off.mean() > limits.MOST_CONTRADICTED and off.sum() >= 0.1 * fit.seen.tried:
        if frames_fault and len(breaks):
            return finding("failed", frames_fault)
        reason = messages.other_swing(off, np.abs(fit.misses_px).max(axis=1))
        return finding("failed", messages.joined([reason], breaks), recognised=False)
    if checks.confirmed.sum() < max(limits.LEAST_DETECTIONS, len(off) / 2):
        return None
    if faults := list(filter(None, [_camera_fault(scene, fit), frames_fault or _offset_fault(clip, fit)])):
        return finding("failed", messages.joined(faults, None if frames_fault else breaks))

    # A slow-motion ramp takes the shaft out of the search's reach, as if it were too faint to see.
    if (unseen := _long_unseen(checks, tolerance_px)).any():
        body = fit_body(clip.video, scene, fit.offset_s)
        if body and _other_tempo(body, checks.times_s[unseen]):
            return finding("failed", messages.OTHER_TEMPO, recognised=False)
    worst_px, worst_error_px = scene.worst_move_px(fit.warp, fit.warp_covariance)
    if worst_px > max(limits.TWO_CAUSES * tolerance_px, limits.SUSPECT_SIGMAS * worst_error_px):
        return finding("unchecked", messages.perhaps_zoomed(fit.warp, worst_px), suspect=True)
    error_px = float(np.sqrt(np.linalg.eigvalsh(fit.warp_covariance[:2, :2]).max()))
    if error_px > tolerance_px / 2 or fit.offset_error_s > limits.SHAFT_OFFSET_S / 2:
        reason = messages.few_detections(2 * max(error_px, worst_error_px), 2 * fit.offset_error_s)
        return finding("unchecked", reason)
    return finding("passed", confidence=0.5 + 0.5 * int(checks.confirmed.sum()) / fit.seen.tried)


def _offset_to_use(clip: SyncInput, fit: ShaftFit, tolerance_px: float) -> float:
    """The stated offset, unless the measured one differs enough to matter."""
    if clip.offset_s is None or fit.drift:
        return fit.offset_s
    late_s = abs(fit.offset_s - clip.offset_s)
    harmless = late_s * np.abs(fit.speeds_px_s).max() < tolerance_px / 3 or late_s < 2 * fit.offset_error_s
    return clip.offset_s if harmless else fit.offset_s


def _camera_fault(scene: Scene, fit: ShaftFit) -> str:
    """How the shaft shows that the camera was moved, zoomed or rolled, or nothing."""
    shift, covariance = fit.warp[:2], fit.warp_covariance[:2, :2]
    if np.linalg.norm(shift) > scene.tolerance_px and shift @ np.linalg.solve(covariance, shift) > 4**2:
        return messages.moved(fit.warp, scene.px_per_m)
    worst_px, error_px = scene.worst_move_px(fit.warp, fit.warp_covariance)
    if worst_px <= max(limits.TWO_CAUSES * scene.tolerance_px, limits.SIGMAS * error_px):
        return ""
    mostly_shifted = np.linalg.norm(shift) > worst_px / 2
    return messages.moved(fit.warp, scene.px_per_m) if mostly_shifted else messages.zoomed(fit.warp, worst_px)


def _offset_fault(clip: SyncInput, fit: ShaftFit) -> str:
    """How the shaft shows that a stated offset is wrong, or nothing."""
    limit_s = max(min(limits.SHAFT_OFFSET_S, 1.25 * clip.video.period_s), 4 * fit.offset_error_s)
    if clip.offset_s is None or abs(fit.offset_s - clip.offset_s) <= limit_s:
        return ""
    return messages.wrong_offset(clip, clip.offset_s, fit.offset_s)


def _judge_body(clip: SyncInput, scene: Scene, fit: BodyFit) -> Finding:
    if fit.match < limits.LEAST_BODY_MATCH:
        return Finding("failed", messages.no_match(clip, fit.match, limits.LEAST_BODY_MATCH))
    stated_s, tolerance_px = clip.offset_s, limits.BODY_SHIFT_M * scene.px_per_m
    offset_s = fit.offset_s if stated_s is None else stated_s
    late_s = abs(fit.offset_s - offset_s)
    # A stated offset may be so wrong that the video misses the trial.
    times_s = clip.video.times_s + (offset_s if late_s < 0.05 else fit.offset_s)
    checks = check_frames(clip.video, scene, times_s, None, stated_s is not None)
    measured = summarise(clip, fit, checks, tolerance_px)
    finding = partial(Finding, recognised=True, measured=measured, offset_s=offset_s)
    if reason := _frames_fault(clip, checks):
        return finding("failed", reason)
    if _other_tempo(fit, fit.offset_s + fit.times_s):
        return finding("failed", messages.OTHER_TEMPO, recognised=False)

    faults, zoom, roll_deg = [], abs(fit.warp[2]), abs(np.degrees(fit.warp[3]))
    worst_px, _ = scene.worst_move_px(fit.warp, fit.warp_covariance)
    if np.linalg.norm(fit.warp[:2]) > tolerance_px:
        faults.append(messages.moved(fit.warp, scene.px_per_m))
    elif zoom > limits.BODY_ZOOM or roll_deg > limits.BODY_ROLL_DEG:
        faults.append(messages.zoomed(fit.warp, worst_px))
    limit_s = max(limits.BODY_OFFSET_S, 0.75 * clip.video.period_s)
    if late_s > max(limit_s, limits.SIGMAS * fit.offset_error_s):
        faults.append(messages.wrong_offset(clip, offset_s, fit.offset_s))
    if faults:
        return finding("failed", messages.joined(faults, checks.frames[checks.breaks]))

    if (shift_px := _largest_shift_px(fit, checks)) > tolerance_px:
        return finding("unchecked", messages.perhaps_moved(shift_px, scene.px_per_m), suspect=True)
    late_px = late_s * float(checks.speeds_px_s.max())
    if late_s > limits.BODY_SUSPECT_SIGMAS * fit.offset_error_s and late_px > tolerance_px:
        return finding("unchecked", messages.perhaps_late(late_s, late_px), suspect=True)
    if (speed_m_s := scene.top_speed_m_s()) * limits.BODY_OFFSET_S > limits.BODY_SHIFT_M:
        return finding("unchecked", messages.fast_body(speed_m_s, limits.BODY_OFFSET_S))
    harmless_s = max(limit_s, limits.BODY_LOOSENESS_M / fit.speed_m_s)
    if max(late_s, fit.offset_error_s) > harmless_s or zoom > limits.BODY_ZOOM / 3:
        return finding("unchecked", messages.little_motion(worst_px, max(late_s, 2 * fit.offset_error_s)))
    return finding("passed", confidence=0.5 * min(fit.match, 1.0))


def _other_tempo(fit: BodyFit, unconfirmed_s: Floats) -> bool:
    """Whether the motion's sixths match at different offsets, or one at these mocap times hardly at all.

    Where the shaft confirms the labels, a poor match means only that the clothes are as grey as the wall.
    """
    parts = np.abs(unconfirmed_s[:, None] - fit.offset_s - fit.times_s).argmin(axis=1)
    gains = fit.retimed_match > (1 + limits.MOST_RETIMING) * fit.match
    return bool(gains or (fit.part_matches[parts] < limits.WEAKEST_PART).any())


def _largest_shift_px(fit: BodyFit, checks: FrameChecks) -> float:
    """How far the body may be from its labels: the shift that was measured, and two standard errors."""
    shift_px = float(np.linalg.norm(fit.warp[:2]))
    along = fit.warp[:2] / max(shift_px, 1e-9)
    shift_px += limits.SUSPECT_SIGMAS * float(np.sqrt(along @ fit.warp_covariance[:2, :2] @ along))
    if np.isnan(checks.camera_px).all():  # Against a blank wall, only the body shows that the camera moves.
        return max(shift_px, float(np.linalg.norm(fit.shifts_px, axis=1).max()))
    return shift_px


def _camera_moves(checks: FrameChecks) -> bool:
    return bool(checks.left_out["camera moved"].sum() > (~checks.keep).sum() / 2)


def _breaks_often(checks: FrameChecks) -> bool:
    """Whether frames are dropped or repeated over and over."""
    breaks_s = checks.times_s[[start for start, _ in runs(checks.breaks)]]
    most = limits.MOST_BREAKS - 1
    return bool((breaks_s[most:] - breaks_s[:-most] < 1).any())


def _frames_fault(clip: SyncInput, checks: FrameChecks) -> str:
    """Why too many frames would have to be left out, or nothing."""
    labelled = checks.within(clip.span_s)
    lost, count = int((labelled & ~checks.keep).sum()), int(labelled.sum())
    if _breaks_often(checks) and lost and not _camera_moves(checks):
        return messages.UNEVEN_FRAMES
    if lost <= limits.MOST_LEFT_OUT * count:
        return ""
    if _camera_moves(checks):
        return messages.camera_moves(float(np.nanmax(checks.camera_px)), lost, count)
    if checks.breaks.any():
        return messages.broken_clock(checks.frames[checks.breaks], lost, count)
    return messages.clock_departs(lost, count)


def _shutter_fault(clip: SyncInput, fit: ShaftFit) -> str:
    """Why an unstated rolling shutter is the fault, or nothing. It must fit closely, and be possible."""
    shutter, axis = fit.shutter, int(fit.shutter.effect_s.argmax())
    readout_s = shutter.readout_s + clip.readout_s
    explains = (
        np.quantile(shutter.misfits, 0.75) < limits.SIGMAS / 2
        and np.quantile(shutter.misfits, 0.85) < 0.5 * np.quantile(fit.misfits, 0.85)
        and abs(readout_s[axis]) < 1.25 * clip.video.period_s
    )
    matters = shutter.effect_s[axis] > limits.SHUTTER_EFFECT_S
    return messages.rolling_shutter(readout_s, axis) if explains and matters else ""


def _long_unseen(checks: FrameChecks, tolerance_px: float) -> Mask:
    """The frames of each long stretch of motion in which the shaft was not seen on its labels."""
    moving_s = np.where(checks.speeds_px_s * 0.02 > tolerance_px, np.gradient(checks.times_s), 0)
    unseen = np.zeros(len(moving_s), np.bool_)
    for start, stop in runs(~checks.confirmed):
        unseen[start:stop] = moving_s[start:stop].sum() > limits.LONGEST_UNSEEN_S
    return unseen
