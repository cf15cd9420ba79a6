"""Sync one video with its trial, check the labels against the pixels, and say why they do not fit."""

from dataclasses import replace

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.projection import in_image
from golfswing_builders.sync import limits, messages
from golfswing_builders.sync.check.search import Search, scene_of, search
from golfswing_builders.sync.check.summary import thinned
from golfswing_builders.sync.check.verdict import Finding, check_at_offset
from golfswing_builders.sync.measure.body import body_window
from golfswing_builders.sync.measure.camera_motion import camera_moves_px
from golfswing_builders.sync.measure.flow import MatchCurve
from golfswing_builders.sync.measure.frame_steps import step_window
from golfswing_builders.sync.measure.shaft import shaft_window
from golfswing_builders.sync.result import Alignment, SyncInput
from golfswing_builders.sync.scene import Scene
from golfswing_builders.video.grays import Window
from golfswing_schemas.quality import Curve

_MOST_FAR_PEAKS = 4
_MOST_CURVE_POINTS = 1000
_USUAL_RATES_HZ = (24, 25, 30, 50, 60, 100, 120, 200, 240, 480)


def align(clip: SyncInput) -> Alignment:
    """The verdict on one clip, with the time of each frame and whether it may ship.

    A mismatch is a verdict, never an exception. This is thread-safe.
    """
    index, finding, curve = _check_cameras(clip)
    offset_s, drift, measured = clip.offset_s, 0.0, finding.measured
    # A clip that failed keeps its stated offset, in case the recipe accepts it.
    if finding.offset_s is not None and (finding.verdict != "failed" or clip.offset_s is None):
        offset_s = finding.offset_s
        drift = measured.drift_ppm.value / 1e6 if measured and measured.drift_ppm else 0.0
    times_s = np.empty(0) if offset_s is None else offset_s + (1 + drift) * clip.video.times_s
    overlaps = len(times_s) and times_s[0] <= clip.span_s[1] and times_s[-1] >= clip.span_s[0]
    if offset_s is not None and finding.verdict != "failed" and not overlaps:
        finding = Finding("failed", messages.no_overlap(clip, offset_s))
    keep = np.ones(len(times_s), bool)
    if measured and finding.verdict != "failed":
        for stretch in measured.left_out:
            keep[stretch.first : stretch.last + 1] = False
    doubtful = np.zeros(len(times_s), bool)
    if finding.verdict == "unchecked":
        scene = scene_of(clip, (*clip.cameras, *clip.rejected)[index])
        doubtful = _too_fast(scene, times_s) | (finding.suspect or clip.offset_s is None)
    return Alignment(
        verdict=finding.verdict,
        reason=finding.reason,
        offset_s=offset_s,
        camera=index if finding.recognised else None,
        confidence=finding.confidence if finding.verdict == "passed" else 0.0,
        times_s=times_s,
        keep=keep,
        doubtful=doubtful,
        sync_curve=thinned(curve.offsets_s, curve.scores, _MOST_CURVE_POINTS) if curve else Curve(),
        measured=measured,
    )


def windows_needed(clip: SyncInput) -> list[Window]:
    """The parts of the picture that `align` will look at closely if the clip is sound. It reads no frame.

    Keeping them while the video is first decoded saves decoding it again. They never change the verdict.
    """
    windows, span_s = [], (clip.span_s[0] - limits.MARGIN_S, clip.span_s[1] + limits.MARGIN_S)
    for camera in clip.cameras:
        scene = Scene(clip.track, camera, clip.readout_s, span_s)
        if scene.in_view:
            windows += [body_window(scene), step_window(scene)]
            ends_px = scene.shaft_ends(scene.sampled_px)
            if (usable := in_image(camera.size_px, ends_px.mean(axis=1))).any():
                # Between two mocap samples, the shaft may reach a little further.
                windows.append(shaft_window(scene, ends_px[usable], slack_m=0.03))
    return windows


def _too_fast(scene: Scene, times_s: Floats) -> Mask:
    """The frames whose labels move too fast for a clock that the shaft has not confirmed."""
    if np.isnan(scene.visible_px).all():
        return np.zeros(len(times_s), bool)
    return scene.speeds_px_s(times_s) * limits.UNSEEN_OFFSET_S > limits.BODY_SHIFT_M * scene.px_per_m


def _check_cameras(clip: SyncInput) -> tuple[int, Finding, MatchCurve | None]:
    """The index of the camera that the video supports, the finding on it, and its search, if any."""
    if clip.offset_s is not None and len(clip.cameras) == 1:
        # Most clips are as the recipe says, and then there is nothing to search for.
        scene = scene_of(clip, clip.cameras[0])
        finding = check_at_offset(clip, scene, clip.offset_s) if scene.in_view else None
        fits = finding is not None and finding.verdict != "failed"
        if finding and fits and (finding.by_shaft or not _may_hold_other_swing(clip, scene)):
            return 0, finding, None

    searches = [search(clip, camera) for camera in clip.cameras]
    index, finding = _best_pose(clip, searches)
    if finding.verdict != "passed" and clip.rejected:
        searches += [search(clip, camera) for camera in clip.rejected]
        if max(found.match for found in searches[len(clip.cameras) :]) > searches[index].match:
            other, finding_there = _best_pose(clip, searches)
            if finding_there.recognised:
                index, finding = other, finding_there
    own = searches[index]
    if finding.verdict == "failed" or not finding.recognised:
        for find_cause in (_moving_camera, _swapped_camera, _other_offset, _other_rate):
            if cause := find_cause(clip, own, finding):
                return index, cause, own.curve
    elif finding.verdict == "unchecked":
        finding = _other_offset(clip, own, finding) or finding
    return index, finding, own.curve


def _best_pose(clip: SyncInput, searches: list[Search]) -> tuple[int, Finding]:
    """Which of several poses of one camera the video supports, and the finding on it."""
    order = sorted(range(len(searches)), key=lambda i: (-searches[i].match, searches[i].curve is None))
    best = order[0]
    finding = _check_search(clip, searches[best])
    if finding.by_shaft and finding.verdict == "passed":
        return best, finding
    # Without the shaft, a close second cannot be ruled out by its place in the order.
    for rival in order[1:]:
        if searches[rival].match < max(limits.LEAST_FLOW_MATCH, limits.RIVAL_POSE * searches[best].match):
            break
        other = _check_search(clip, searches[rival])
        if other.verdict == "failed":
            continue
        if not other.by_shaft and finding.verdict != "failed":
            return best, replace(
                finding, verdict="unchecked", reason=messages.UNDECIDED_TURN, recognised=False
            )
        best, finding = rival, other
    return best, finding


def _check_search(clip: SyncInput, found: Search) -> Finding:
    """Pick one of the offsets found, and look closely there."""
    scene, stated_s, guess_s, peaks = found.scene, clip.offset_s, clip.guess_s, found.peaks
    if found.curve is None:
        if np.isfinite(clip.track.positions_m[:, scene.body]).any():
            return Finding("failed", messages.OUT_OF_VIEW)
        return _cannot_tell(clip, messages.NO_BODY)

    if guess_s is not None and peaks:
        # `near_s` decides for the nearest swing only if the next is twice as far.
        nearest_s = min(abs(peak.offset_s - guess_s) for peak in peaks)
        limit_s = 2 * nearest_s + 0.1 if stated_s is None else nearest_s
        peaks = [peak for peak in peaks if abs(peak.offset_s - guess_s) <= limit_s]
    matches = bool(peaks) and peaks[0].match >= limits.LEAST_FLOW_MATCH
    motion = found.curve.motion if stated_s is None else found.curve.at(stated_s).labelled
    if not matches and (motion < limits.MUCH_MOTION or scene.extent_m(scene.body) < limits.STILL_M):
        return _check_still_body(clip, scene, found.curve)

    start_s = peaks[0].offset_s if peaks else guess_s
    if start_s is None:
        best = float(found.curve.scores.max())
        return Finding("failed", messages.no_match(clip, best, limits.LEAST_FLOW_MATCH))
    ambiguous = Finding("failed", messages.ambiguous([peak.offset_s for peak in peaks]), recognised=True)
    has_rivals = len(peaks) > 1 and stated_s is None
    if has_rivals and matches:
        return ambiguous
    finding = check_at_offset(clip, scene, start_s) or _cannot_tell(clip, messages.STILL)
    return ambiguous if has_rivals and finding.recognised else finding


def _check_still_body(clip: SyncInput, scene: Scene, curve: MatchCurve) -> Finding:
    """For a body that hardly moves. The club still may, as in a putt."""
    if clip.offset_s is not None:
        finding = check_at_offset(clip, scene, clip.offset_s)
        if finding and finding.measured and (finding.recognised or finding.measured.evidence == "shaft"):
            return finding
        here = curve.at(clip.offset_s)
        if here.pictured > max(limits.MUCH_MOTION, 5 * here.labelled):
            return Finding("failed", messages.ONLY_VIDEO_MOVES)
    return _cannot_tell(clip, messages.STILL)


def _cannot_tell(clip: SyncInput, reason: str) -> Finding:
    if clip.offset_s is None:
        return Finding("failed", messages.needs_offset(reason))
    return Finding("unchecked", reason)


def _moving_camera(clip: SyncInput, own: Search, finding: Finding) -> Finding | None:
    """A failure, if the background moves. That spoils every other measurement."""
    if own.curve is None or (finding.recognised and finding.measured):
        return None
    scene, offset_s = own.scene, own.peaks[0].offset_s if own.peaks else clip.guess_s or 0.0
    frames = scene.frames_within(clip.video.times_s + offset_s)
    if len(frames) < 2:
        return None
    moves_px = camera_moves_px(clip.video, scene, frames)
    moved = moves_px > scene.tolerance_px
    if moved.mean() <= limits.MOST_LEFT_OUT:
        return None
    return Finding("failed", messages.camera_moves(float(moves_px.max()), int(moved.sum()), len(moved)))


def _swapped_camera(clip: SyncInput, own: Search, finding: Finding) -> Finding | None:
    """A failure, if another camera's calibration explains the pictures better."""
    free = _with_free_offset(clip)  # Another camera's video need not share this one's offset.
    lead = limits.CAMERA_LEAD if finding.recognised else 0.0
    for name, camera in sorted(clip.others.items()):
        theirs = search(free, camera)
        if theirs.match < max(limits.LEAST_FLOW_MATCH, own.match + lead):
            continue
        there = _check_search(free, theirs)
        if there.verdict == "passed" or (there.verdict == "unchecked" and not finding.by_shaft):
            return Finding("failed", messages.swapped(name, theirs.match, own.match))
    return None


def _other_offset(clip: SyncInput, own: Search, finding: Finding) -> Finding | None:
    """A failure, if the labels fit at an offset far from the one that the recipe points to."""
    guess_s, free = clip.guess_s, _with_free_offset(clip)
    if guess_s is None or own.curve is None:
        return None
    # A similar swing can pass for this one seen from a bumped camera, but only a long video holds another.
    if finding.recognised and (finding.measured is None or not _may_hold_other_swing(clip, own.scene)):
        return None
    far = search(free, own.scene.camera, limits.FAR_S)
    peaks = [peak for peak in far.peaks if abs(peak.offset_s - guess_s) > limits.NEAR_S / 4]
    for peak in peaks[:_MOST_FAR_PEAKS]:
        there = _check_search(free, replace(far, peaks=[peak]))
        if there.verdict == "failed" or there.offset_s is None:
            continue
        if not finding.recognised or (there.by_shaft and (there.verdict == "passed" or there.suspect)):
            if clip.offset_s is None:
                return Finding("failed", messages.wrong_near(guess_s, there.offset_s), recognised=True)
            return Finding("failed", messages.wrong_offset(clip, guess_s, there.offset_s), recognised=True)
    return None


def _other_rate(clip: SyncInput, own: Search, finding: Finding) -> Finding | None:
    """A failure, if the labels fit once the video is given another frame rate."""
    if own.curve is None or own.scene.extent_m(own.scene.body) < limits.STILL_M:
        return None
    if finding.recognised and finding.measured:
        return None  # The tempo fits, and the fault is another.
    stated_hz, tries = 1 / clip.video.period_s, []
    # Cameras that run at 29.97 Hz slow down from 119.88, so whole multiples come before round figures.
    rates_hz = [stated_hz * times for times in (1, 2, 4, 8, 0.5) if stated_hz * times <= _USUAL_RATES_HZ[-1]]
    rates_hz += [rate for rate in _USUAL_RATES_HZ if all(abs(rate / other - 1) > 0.02 for other in rates_hz)]
    for rate_hz in rates_hz[1:]:
        if 0.45 < rate_hz / stated_hz < 17:
            timeline = replace(clip.video.timeline, times_s=clip.video.times_s * stated_hz / rate_hz)
            retimed = replace(_with_free_offset(clip), video=replace(clip.video, timeline=timeline))
            tries.append((search(retimed, own.scene.camera), rate_hz, retimed))
    for found, rate_hz, retimed in sorted(tries, key=lambda each: -each[0].score)[:2]:
        if found.match > limits.LEAST_FLOW_MATCH and found.score > own.score + limits.RATE_LEAD:
            there = _check_search(retimed, replace(found, peaks=found.peaks[:1]))
            # Another swing at another tempo can match as well, but it then fails the check.
            if there.verdict != "failed":
                return Finding("failed", messages.other_rate(rate_hz, stated_hz, found.match, own.match))
    return None


def _may_hold_other_swing(clip: SyncInput, scene: Scene) -> bool:
    """Whether the video is long enough to hold another swing besides."""
    return bool(clip.video.times_s[-1] > scene.span_s[1] - scene.span_s[0] + limits.NEAR_S)


def _with_free_offset(clip: SyncInput) -> SyncInput:
    """The clip with its stated offset as only a starting point."""
    return replace(clip, sync="measured", offset_s=None, near_s=clip.guess_s)
