"""One video against one camera: search the offsets, pick one, and look closely there."""

from dataclasses import dataclass, replace

import numpy as np

from golfswing_builders.sync import reasons
from golfswing_builders.sync.body_fit import fit_body
from golfswing_builders.sync.club_fit import fit_club
from golfswing_builders.sync.flow import probes
from golfswing_builders.sync.judge import BODY_SHIFT_M, LEAST_MATCH, Finding, judge_body, judge_club
from golfswing_builders.sync.result import SyncInput
from golfswing_builders.sync.scan import Peak, Scan, scan
from golfswing_builders.sync.scene import Scene
from golfswing_builders.sync.shaft import REACH_M, load_footage
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import PARTS

#: How far from a stated offset, or from `near_s`, the search runs.
NEAR_S = 2.0
# Motion just outside the labelled span is evidence too.
_MARGIN_S = 1.5
# Amounts of motion, as in `Peak`. A full swing has about 1.
_SOME_MOTION, _MUCH_MOTION = 0.03, 0.25
# A peak this high, against the best, is a rival.
_RIVAL = 0.7
_FAINTEST_MATCH = 0.15
_STILL_M = 0.1


@dataclass(frozen=True, eq=False)
class Search:
    """`scan` is None if no label on the body is in view. `peaks` are the best one and its rivals."""

    scene: Scene
    scan: Scan | None
    peaks: list[Peak]

    @property
    def match(self) -> float:
        return self.peaks[0].match if self.peaks else 0.0


def search(clip: SyncInput, camera: Camera, within_s: float = NEAR_S) -> Search:
    """Scan `within_s` of the stated offset or `near_s`; with neither, every offset that gives an overlap."""
    track, video, guess_s = clip.track, clip.video, clip.guess_s
    whole = Scene(track, camera, clip.readout_s, (track.start_s, track.end_s))
    scene = _cropped(whole, clip.span_s[0] - _MARGIN_S, clip.span_s[1] + _MARGIN_S)
    if not _in_view(scene):
        return Search(scene, None, [])
    if clip.offset_s is None and _extent_m(scene) < 2 * _STILL_M:
        scene = whole

    if guess_s is None:
        # Several swings in both recordings may fix an offset that any one of them leaves open.
        found = scan(video, whole, (track.start_s - video.times_s[-1], track.end_s))
    else:
        reachable = _cropped(scene, guess_s - within_s, guess_s + within_s + video.times_s[-1])
        scene = reachable if _in_view(reachable) else scene
        found = scan(video, scene, (guess_s - within_s, guess_s + within_s))
    # A moment's overlap at either end of the recordings can match anything.
    needed = max(_SOME_MOTION, min(_MUCH_MOTION, found.terms[1].max() / 2))
    peaks = [peak for peak in found.peaks() if peak.labelled >= needed and peak.match >= _FAINTEST_MATCH]
    return Search(scene, found, [peak for peak in peaks if peak.score >= _RIVAL * peaks[0].score])


def examine(clip: SyncInput, found: Search) -> Finding:
    scene, stated_s = found.scene, clip.offset_s
    if found.scan is None:
        if np.isfinite(probes(clip.track.positions_m)).any():
            return Finding("failed", reasons.OUT_OF_VIEW)
        return _cannot_tell(clip, reasons.NO_BODY)

    peaks, guess_s = found.peaks, clip.guess_s
    if guess_s is not None and peaks:
        # `near_s` decides for the nearest swing only if the next is twice as far.
        nearest_s = min(abs(peak.offset_s - guess_s) for peak in peaks)
        limit_s = 2 * nearest_s + 0.1 if stated_s is None else nearest_s
        peaks = [peak for peak in peaks if abs(peak.offset_s - guess_s) <= limit_s]
    matches = bool(peaks) and peaks[0].match >= LEAST_MATCH
    lively = found.scan.motion if stated_s is None else found.scan.at(stated_s).labelled
    if not matches and (lively < _MUCH_MOTION or _extent_m(scene) < _STILL_M):
        return _examine_quiet(clip, scene, found.scan)

    start_s = peaks[0].offset_s if peaks else guess_s
    if start_s is None:
        return Finding("failed", reasons.no_match(clip, float(found.scan.scores.max()), LEAST_MATCH))
    if len(peaks) < 2 or stated_s is not None:
        return _look_closely(clip, scene, start_s)
    if not matches and not (finding := _look_closely(clip, scene, start_s)).recognised:
        return finding
    return Finding("failed", reasons.ambiguous([peak.offset_s for peak in peaks]), recognised=True)


def _look_closely(clip: SyncInput, scene: Scene, offset_s: float) -> Finding:
    by_club = _by_club(clip, scene, offset_s)
    if by_club and by_club.recognised:
        return by_club
    fit = fit_body(clip.video, scene, offset_s)
    if fit is None:
        return by_club or _cannot_tell(clip, reasons.STILL)
    by_body = judge_body(clip, scene, fit)
    if by_club:
        # Lines that do not fit mean another swing only if the labels were near enough to find the shaft.
        far = fit.match < LEAST_MATCH or np.linalg.norm(fit.shift_px) > 0.8 * REACH_M * scene.px_per_m
        return by_body if far else replace(by_club, measured_s=fit.offset_s)
    club_moves = _extent_m(scene, PARTS["club"]) > _STILL_M
    if club_moves and by_body.verdict == "passed":
        return replace(
            by_body, verdict="unchecked", reason=reasons.club_unseen(BODY_SHIFT_M * scene.px_per_m)
        )
    return by_body


def _by_club(clip: SyncInput, scene: Scene, offset_s: float) -> Finding | None:
    footage = load_footage(clip.video, scene, offset_s)
    fit = fit_club(footage, scene, offset_s) if footage else None
    return judge_club(clip, scene, fit) if fit else None


def _examine_quiet(clip: SyncInput, scene: Scene, found: Scan) -> Finding:
    """The body hardly moves. A putter still may."""
    if clip.offset_s is not None:
        if by_club := _by_club(clip, scene, clip.offset_s):
            return by_club
        here = found.at(clip.offset_s)
        if here.pictured > max(_MUCH_MOTION, 5 * here.labelled):
            return Finding("failed", reasons.ONLY_VIDEO_MOVES)
    return _cannot_tell(clip, reasons.STILL)


def _cannot_tell(clip: SyncInput, reason: str) -> Finding:
    if clip.offset_s is None:
        return Finding("failed", f"{reason} {reasons.GIVE_OFFSET}")
    return Finding("unchecked", reason)


def _cropped(scene: Scene, start_s: float, end_s: float) -> Scene:
    return replace(scene, span_s=(max(scene.span_s[0], start_s), min(scene.span_s[1], end_s)))


def _in_view(scene: Scene) -> bool:
    return bool(np.isfinite(probes(scene.visible_px)).any())


def _extent_m(scene: Scene, points: slice = PARTS["golfer"]) -> float:
    """How far the liveliest of some keypoints ranges across the picture."""
    places = scene.visible_px[:, points]
    return float(np.nan_to_num(np.fmax.reduce(places) - np.fmin.reduce(places)).max()) / scene.px_per_m
