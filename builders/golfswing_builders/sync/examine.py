"""One video against one camera: search the offsets, pick one, and look closely there."""

from dataclasses import dataclass, replace

import numpy as np

from golfswing_builders.sync import reasons
from golfswing_builders.sync.body_fit import fit_body
from golfswing_builders.sync.club_fit import fit_club
from golfswing_builders.sync.flow import probes
from golfswing_builders.sync.judge import BODY_SHIFT_M, LEAST_MATCH, Finding, judge_body, judge_club
from golfswing_builders.sync.result import Question
from golfswing_builders.sync.scan import Peak, Scan, scan
from golfswing_builders.sync.shaft import REACH_M, load_footage
from golfswing_builders.sync.view import View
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

    view: View
    scan: Scan | None
    peaks: list[Peak]

    @property
    def match(self) -> float:
        return self.peaks[0].match if self.peaks else 0.0


def search(question: Question, camera: Camera, within_s: float = NEAR_S) -> Search:
    """Scan `within_s` of the stated offset or `near_s`; with neither, every offset that gives an overlap."""
    track, video, guess_s = question.track, question.video, question.guess_s
    whole = View(track, camera, question.readout_s, (track.start_s, track.end_s))
    view = _cropped(whole, question.span_s[0] - _MARGIN_S, question.span_s[1] + _MARGIN_S)
    if not _in_view(view):
        return Search(view, None, [])
    if question.offset_s is None and _extent_m(view) < 2 * _STILL_M:
        view = whole

    if guess_s is None:
        # Several swings in both recordings may fix an offset that any one of them leaves open.
        found = scan(video, whole, (track.start_s - video.times_s[-1], track.end_s))
    else:
        reachable = _cropped(view, guess_s - within_s, guess_s + within_s + video.times_s[-1])
        view = reachable if _in_view(reachable) else view
        found = scan(video, view, (guess_s - within_s, guess_s + within_s))
    # A moment's overlap at either end of the recordings can match anything.
    needed = max(_SOME_MOTION, min(_MUCH_MOTION, found.terms[1].max() / 2))
    peaks = [peak for peak in found.peaks() if peak.labelled >= needed and peak.match >= _FAINTEST_MATCH]
    return Search(view, found, [peak for peak in peaks if peak.score >= _RIVAL * peaks[0].score])


def examine(question: Question, found: Search) -> Finding:
    view, stated_s = found.view, question.offset_s
    if found.scan is None:
        if np.isfinite(probes(question.track.positions_m)).any():
            return Finding("failed", reasons.OUT_OF_VIEW)
        return _cannot_tell(question, reasons.NO_BODY)

    peaks, guess_s = found.peaks, question.guess_s
    if guess_s is not None and peaks:
        # `near_s` decides for the nearest swing only if the next is twice as far.
        nearest_s = min(abs(peak.offset_s - guess_s) for peak in peaks)
        limit_s = 2 * nearest_s + 0.1 if stated_s is None else nearest_s
        peaks = [peak for peak in peaks if abs(peak.offset_s - guess_s) <= limit_s]
    matches = bool(peaks) and peaks[0].match >= LEAST_MATCH
    lively = found.scan.motion if stated_s is None else found.scan.at(stated_s).labelled
    if not matches and (lively < _MUCH_MOTION or _extent_m(view) < _STILL_M):
        return _examine_quiet(question, view, found.scan)

    start_s = peaks[0].offset_s if peaks else guess_s
    if start_s is None:
        return Finding("failed", reasons.no_match(question, float(found.scan.scores.max()), LEAST_MATCH))
    if len(peaks) < 2 or stated_s is not None:
        return _look_closely(question, view, start_s)
    if not matches and not (finding := _look_closely(question, view, start_s)).recognised:
        return finding
    return Finding("failed", reasons.ambiguous([peak.offset_s for peak in peaks]), recognised=True)


def _look_closely(question: Question, view: View, offset_s: float) -> Finding:
    by_club = _by_club(question, view, offset_s)
    if by_club and by_club.recognised:
        return by_club
    fit = fit_body(question.video, view, offset_s)
    if fit is None:
        return by_club or _cannot_tell(question, reasons.STILL)
    by_body = judge_body(question, view, fit)
    if by_club:
        # Lines that do not fit mean another swing only if the labels were near enough to find the shaft.
        far = fit.match < LEAST_MATCH or np.linalg.norm(fit.shift_px) > 0.8 * REACH_M * view.px_per_m
        return by_body if far else replace(by_club, measured_s=fit.offset_s)
    club_moves = _extent_m(view, PARTS["club"]) > _STILL_M
    if club_moves and by_body.verdict == "passed":
        return replace(by_body, verdict="unchecked", reason=reasons.club_unseen(BODY_SHIFT_M * view.px_per_m))
    return by_body


def _by_club(question: Question, view: View, offset_s: float) -> Finding | None:
    footage = load_footage(question.video, view, offset_s)
    fit = fit_club(footage, view, offset_s) if footage else None
    return judge_club(question, view, fit) if fit else None


def _examine_quiet(question: Question, view: View, found: Scan) -> Finding:
    """The body hardly moves. A putter still may."""
    if question.offset_s is not None:
        if by_club := _by_club(question, view, question.offset_s):
            return by_club
        here = found.at(question.offset_s)
        if here.pictured > max(_MUCH_MOTION, 5 * here.labelled):
            return Finding("failed", reasons.ONLY_VIDEO_MOVES)
    return _cannot_tell(question, reasons.STILL)


def _cannot_tell(question: Question, reason: str) -> Finding:
    if question.offset_s is None:
        return Finding("failed", f"{reason} {reasons.GIVE_OFFSET}")
    return Finding("unchecked", reason)


def _cropped(view: View, start_s: float, end_s: float) -> View:
    return replace(view, span_s=(max(view.span_s[0], start_s), min(view.span_s[1], end_s)))


def _in_view(view: View) -> bool:
    return bool(np.isfinite(probes(view.visible_px)).any())


def _extent_m(view: View, points: slice = PARTS["golfer"]) -> float:
    """How far the liveliest of some keypoints ranges across the picture."""
    places = view.visible_px[:, points]
    return float(np.nan_to_num(np.fmax.reduce(places) - np.fmin.reduce(places)).max()) / view.px_per_m
