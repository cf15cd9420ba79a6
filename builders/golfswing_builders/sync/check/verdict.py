"""The verdict on one clip near one offset: its measurements against the limits."""

from dataclasses import dataclass, replace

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
from golfswing_builders.sync.scene import Scene, frame_period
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
    camera_in_doubt: bool = False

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
    period_s, stated_s = frame_period(clip.video), clip.offset_s
    tolerance_px = scene.tolerance_px
    offset_s, late_s = fit.offset_s, 0.0 if stated_s is None else abs(fit.offset_s - stated_s)
    harmless = late_s * np.abs(fit.speeds_px_s).max() < tolerance_px / 3 or late_s < 2 * fit.offset_error_s
    if stated_s is not None and harmless and not fit.drift:
        offset_s = stated_s
    times_s = offset_s + (1 + fit.drift) * clip.video.times_s
    checks = check_frames(clip.video, scene, times_s, fit, stated=False)
    measured = summarise(clip, fit, checks, tolerance_px)
    failed = Finding("failed", recognised=True, measured=measured, offset_s=offset_s)

    off, breaks = checks.contradicting, checks.frames[checks.breaks]
    frames_fault = _frames_fault(clip, checks)
    if frames_fault and (_camera_moves(checks) or _breaks_often(checks)):
        return replace(failed, reason=frames_fault)
    scatter_s = timing_scatter_s(fit)
    if scatter_s > limits.UNEVEN_S and scatter_s * checks.speeds_px_s.max() > tolerance_px:
        return replace(failed, reason=messages.uneven_frames())
    if reason := _shutter_fault(clip, fit, period_s):
        return replace(failed, reason=reason)
    if off.mean() > limits.MOST_CONTRADICTED and off.sum() >= 0.1 * fit.seen.tried:
        reason = messages.joined([messages.other_swing(off, np.abs(fit.misses_px).max(axis=1))], breaks)
        broken = frames_fault and checks.breaks.any()
        return replace(failed, reason=frames_fault if broken else reason, recognised=bool(broken))
    if checks.confirmed.sum() < max(limits.LEAST_DETECTIONS, len(off) / 2):
        return None

    faults = []
    worst_px, worst_error_px = scene.worst_move_px(fit.warp, fit.warp_covariance)
    shift, shift_covariance = fit.warp[:2], fit.warp_covariance[:2, :2]
    if np.linalg.norm(shift) > tolerance_px and shift @ np.linalg.solve(shift_covariance, shift) > 4**2:
        faults.append(messages.moved(fit.warp, scene.px_per_m))
    elif worst_px > max(1.25 * tolerance_px, limits.SIGMAS * worst_error_px):
        shifted = np.linalg.norm(shift) > worst_px / 2
        faults.append(
            messages.moved(fit.warp, scene.px_per_m) if shifted else messages.zoomed(fit.warp, worst_px)
        )
    limit_s = max(min(limits.SHAFT_OFFSET_S, 1.25 * period_s), 4 * fit.offset_error_s)
    if frames_fault:
        faults.append(frames_fault)
    elif stated_s is not None and late_s > limit_s:
        faults.append(messages.wrong_offset(clip, stated_s, fit.offset_s))
    if faults:
        return replace(failed, reason=messages.joined(faults, None if frames_fault else breaks))

    # A slow-motion ramp takes the shaft out of the search's reach, as if it were too faint to see.
    if (unseen := _long_unseen(checks, tolerance_px)).any():
        body = fit_body(clip.video, scene, fit.offset_s)
        if body and _other_tempo(body, checks.times_s[unseen]):
            return replace(failed, reason=messages.other_tempo(), recognised=False)
    error_px = float(np.sqrt(np.linalg.eigvalsh(shift_covariance).max()))
    if error_px > tolerance_px / 2 or fit.offset_error_s > limits.SHAFT_OFFSET_S / 2:
        reason = messages.few_detections(2 * max(error_px, worst_error_px), 2 * fit.offset_error_s)
        return replace(failed, verdict="unchecked", reason=reason)
    return replace(
        failed, verdict="passed", confidence=0.5 + 0.5 * int(checks.confirmed.sum()) / fit.seen.tried
    )


def _judge_body(clip: SyncInput, scene: Scene, fit: BodyFit) -> Finding:
    if fit.match < limits.LEAST_BODY_MATCH:
        return Finding("failed", messages.no_match(clip, fit.match, limits.LEAST_BODY_MATCH))
    stated_s, tolerance_px = clip.offset_s, limits.BODY_SHIFT_M * scene.px_per_m
    offset_s = fit.offset_s if stated_s is None else stated_s
    # A stated offset may be so wrong that the video misses the trial.
    times_s = clip.video.times_s + (offset_s if abs(offset_s - fit.offset_s) < 0.05 else fit.offset_s)
    checks = check_frames(clip.video, scene, times_s, None, stated_s is not None)
    measured = summarise(clip, fit, checks, tolerance_px)
    failed = Finding("failed", recognised=True, measured=measured, offset_s=offset_s)
    if reason := _frames_fault(clip, checks):
        return replace(failed, reason=reason)
    if _other_tempo(fit, fit.offset_s + fit.times_s):
        return replace(failed, reason=messages.other_tempo(), recognised=False)

    faults, zoom, roll_deg = [], abs(fit.warp[2]), abs(np.degrees(fit.warp[3]))
    if np.linalg.norm(fit.warp[:2]) > tolerance_px:
        faults.append(messages.moved(fit.warp, scene.px_per_m))
    elif zoom > limits.BODY_ZOOM or roll_deg > limits.BODY_ROLL_DEG:
        faults.append(messages.zoomed(fit.warp, scene.worst_move_px(fit.warp, fit.warp_covariance)[0]))
    late_s = abs(fit.offset_s - offset_s)
    limit_s = max(limits.BODY_OFFSET_S, 0.75 * frame_period(clip.video))
    if stated_s is not None and late_s > max(limit_s, limits.SIGMAS * fit.offset_error_s):
        faults.append(messages.wrong_offset(clip, stated_s, fit.offset_s))
    if faults:
        return replace(failed, reason=messages.joined(faults, checks.frames[checks.breaks]))

    unchecked = replace(failed, verdict="unchecked")
    if (doubt_px := _largest_shift_px(fit, checks)) > tolerance_px:
        return replace(
            unchecked, reason=messages.perhaps_moved(doubt_px, scene.px_per_m), camera_in_doubt=True
        )
    if (speed_m_s := scene.top_speed_m_s()) * limits.BODY_OFFSET_S > limits.BODY_SHIFT_M:
        return replace(unchecked, reason=messages.fast_body(speed_m_s, limits.BODY_OFFSET_S))
    harmless_s = max(limit_s, limits.BODY_LOOSENESS_M / fit.speed_m_s)
    if max(late_s, fit.offset_error_s) > harmless_s or zoom > limits.BODY_ZOOM / 3:
        error_px = scene.worst_move_px(fit.warp, fit.warp_covariance)[0]
        return replace(
            unchecked, reason=messages.little_motion(error_px, max(late_s, 2 * fit.offset_error_s))
        )
    return replace(failed, verdict="passed", confidence=0.5 * min(fit.match, 1.0))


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
    shift_px += 2 * float(np.sqrt(along @ fit.warp_covariance[:2, :2] @ along))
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
        return messages.uneven_frames()
    if lost <= limits.MOST_LEFT_OUT * count:
        return ""
    if _camera_moves(checks):
        return messages.camera_moves(float(np.nanmax(checks.camera_px)), lost, count)
    if checks.breaks.any():
        return messages.broken_clock(checks.frames[checks.breaks], lost, count)
    return messages.clock_departs(lost, count)


def _shutter_fault(clip: SyncInput, fit: ShaftFit, period_s: float) -> str:
    """Why an unstated rolling shutter is the fault, or nothing. It must fit closely, and be possible."""
    shutter, axis = fit.shutter, int(fit.shutter.effect_s.argmax())
    readout_s = shutter.readout_s + clip.readout_s
    explains = (
        np.quantile(shutter.misfits, 0.75) < limits.SIGMAS / 2
        and np.quantile(shutter.misfits, 0.85) < 0.5 * np.quantile(fit.misfits, 0.85)
        and abs(readout_s[axis]) < 1.25 * period_s
    )
    matters = shutter.effect_s[axis] > limits.SHUTTER_EFFECT_S
    return messages.rolling_shutter(readout_s, axis) if explains and matters else ""


def _long_unseen(checks: FrameChecks, tolerance_px: float) -> Mask:
    """The frames of each long stretch of motion in which the shaft was not seen on its labels."""
    moving_s = np.gradient(checks.times_s) * (checks.speeds_px_s * 0.02 > tolerance_px)
    unseen = np.zeros(len(moving_s), np.bool_)
    for start, stop in runs(~checks.confirmed):
        unseen[start:stop] = moving_s[start:stop].sum() > limits.LONGEST_UNSEEN_S
    return unseen
