"""One video against one camera: search the offsets, pick one, and look closely there."""

from dataclasses import dataclass, replace

import numpy as np

from golfswing_builders.alignment import reasons
from golfswing_builders.alignment.body_fit import fit_body
from golfswing_builders.alignment.club_fit import fit_club
from golfswing_builders.alignment.flow import probes
from golfswing_builders.alignment.judge import BODY_SHIFT_M, LEAST_MATCH, Finding, judge_body, judge_club
from golfswing_builders.alignment.result import Question
from golfswing_builders.alignment.scan import Peak, Scan, scan
from golfswing_builders.alignment.shaft import REACH_M, load_footage
from golfswing_builders.alignment.view import View
from golfswing_schemas.camera import Camera

#: How far from a stated offset, or from `near_s`, the search runs.
NEAR_S = 2.0
# Motion just outside the labelled span is evidence too.
_MARGIN_S = 1.5
# Amounts of motion, as in `Peak`. A full swing has about 1.
_SOME_MOTION, _MUCH_MOTION = 0.03, 0.25
# A peak this high, against the best, is a rival.
_RIVAL = 0.7
_FAINTEST_MATCH = 0.15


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
    track, video = question.track, question.video
    whole = View(track, camera, question.readout_s, (track.start_s, track.end_s))
    span_s = (
        max(question.span_s[0] - _MARGIN_S, track.start_s),
        min(question.span_s[1] + _MARGIN_S, track.end_s),
    )
    view = replace(whole, span_s=span_s)
    if not _in_view(view):
        return Search(view, None, [])
    if question.offset_s is None and _extent_m(view) < 0.2:
        view = whole

    guess_s = _guess(question)
    if guess_s is None:
        # Several swings in both recordings may fix an offset that any one of them leaves open.
        found = scan(video, whole, (track.start_s - video.times_s[-1], track.end_s))
    else:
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

    peaks = found.peaks
    if (guess_s := _guess(question)) is not None and peaks:
        nearest_s = min(abs(peak.offset_s - guess_s) for peak in peaks)
        slack_s = nearest_s + 0.1 if stated_s is None else 0
        peaks = [peak for peak in peaks if abs(peak.offset_s - guess_s) <= nearest_s + slack_s]
    lively = found.scan.motion if stated_s is None else found.scan.at(stated_s).labelled
    if not peaks or peaks[0].match < LEAST_MATCH:
        if lively < _MUCH_MOTION or _extent_m(view) < 0.1:
            return _examine_quiet(question, view, found.scan)
    elif len(peaks) > 1 and stated_s is None:
        return Finding("failed", reasons.ambiguous([peak.offset_s for peak in peaks]), recognised=True)

    if peaks:
        return _look_closely(question, view, peaks[0].offset_s)
    if guess_s is not None:
        return _look_closely(question, view, guess_s)
    return Finding("failed", reasons.no_match(question, float(found.scan.scores.max()), LEAST_MATCH))


def _look_closely(question: Question, view: View, offset_s: float) -> Finding:
    has_club, by_club = _by_club(question, view, offset_s)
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
    if has_club and by_body.verdict == "passed":
        return replace(by_body, verdict="unchecked", reason=reasons.club_unseen(BODY_SHIFT_M * view.px_per_m))
    return by_body


def _by_club(question: Question, view: View, offset_s: float) -> tuple[bool, Finding | None]:
    """Whether a club moves in view, by the labels, and what its shaft shows, if anything."""
    footage = load_footage(question.video, view, offset_s)
    fit = footage and fit_club(footage, view, offset_s)
    return footage is not None, judge_club(question, view, fit) if fit else None


def _examine_quiet(question: Question, view: View, found: Scan) -> Finding:
    """The body hardly moves. A putter still may."""
    if question.offset_s is not None and (by_club := _by_club(question, view, question.offset_s)[1]):
        return by_club
    if question.offset_s is not None:
        here = found.at(question.offset_s)
        if here.pictured > max(_MUCH_MOTION, 5 * here.labelled):
            return Finding("failed", reasons.ONLY_VIDEO_MOVES)
    return _cannot_tell(question, reasons.STILL)


def _cannot_tell(question: Question, reason: str) -> Finding:
    if question.offset_s is None:
        return Finding("failed", f"{reason} {reasons.GIVE_OFFSET}")
    return Finding("unchecked", reason)


def _guess(question: Question) -> float | None:
    return question.near_s if question.offset_s is None else question.offset_s


def _in_view(view: View) -> bool:
    return bool(np.isfinite(probes(view.visible_px)).any())


def _extent_m(view: View) -> float:
    """How far the liveliest probe ranges across the picture."""
    places = probes(view.visible_px)
    return float(np.nanmax(np.fmax.reduce(places) - np.fmin.reduce(places))) / view.px_per_m
