"""Sync one video with its trial, check the labels against the pixels, and say why they do not fit."""

from dataclasses import replace

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.sync import reasons
from golfswing_builders.sync.examine import NEAR_S, Search, examine, search
from golfswing_builders.sync.judge import LEAST_MATCH, Finding
from golfswing_builders.sync.result import Alignment, SyncInput
from golfswing_builders.sync.scan import Scan

# How far from a stated offset, or from `near_s`, the right one is looked for once that has failed.
_FAR_S = 30.0
_MOST_FAR_PEAKS = 4
# Cameras that stand close together match almost alike.
_CLEAR_LEAD = 0.02
_MOST_CURVE_POINTS = 3000


def align(clip: SyncInput) -> Alignment:
    """The verdict on one clip. A mismatch is a verdict, never an exception. Thread-safe."""
    searches = [search(clip, camera) for camera in clip.cameras]
    index, finding = _best_turn(clip, searches)
    if finding.verdict != "passed" and clip.rejected:
        searches += [search(clip, camera) for camera in clip.rejected]
        if max(found.match for found in searches[len(clip.cameras) :]) > searches[index].match:
            other, overruling = _best_turn(clip, searches)
            if overruling.recognised:
                index, finding = other, overruling
    if finding.verdict != "passed":
        own = searches[index]
        finding = _swap(clip, own, finding) or _elsewhere(clip, own, finding) or finding

    offset_s = finding.measured_s if clip.offset_s is None else clip.offset_s
    if offset_s is not None and finding.verdict != "failed" and not _overlaps(clip, offset_s):
        finding = Finding("failed", reasons.no_overlap(clip, offset_s))
    camera = index if finding.recognised else None
    curve = _curve(searches[index].scan)
    times_s = np.empty(0) if offset_s is None else clip.video.times_s + offset_s
    keep = np.ones(len(times_s), bool)
    return Alignment(
        finding.verdict, finding.reason, offset_s, camera, finding.confidence, *curve, times_s, keep
    )


def _best_turn(clip: SyncInput, searches: list[Search]) -> tuple[int, Finding]:
    """Which of several placings of one camera the video supports, and the finding on it."""
    order = sorted(
        range(len(searches)), key=lambda index: (-searches[index].match, searches[index].scan is None)
    )
    best = order[0]
    finding = examine(clip, searches[best])
    if finding.by_club:
        return best, finding
    # Without the club, a close second cannot be ruled out by its place in the order.
    for rival in order[1:]:
        if searches[rival].match < max(LEAST_MATCH, 0.8 * searches[best].match):
            break
        other = examine(clip, searches[rival])
        if other.verdict == "failed":
            continue
        if not other.by_club and finding.verdict != "failed":
            return best, Finding("unchecked", reasons.UNDECIDED_TURN, finding.measured_s)
        best, finding = rival, other
    return best, finding


def _swap(clip: SyncInput, own: Search, finding: Finding) -> Finding | None:
    """A failure, if another camera's calibration explains the pictures better."""
    # Another camera's video need not share this one's offset.
    free = _freed(clip)
    for name, camera in sorted(clip.others.items()):
        theirs = search(free, camera)
        if theirs.match < max(LEAST_MATCH, own.match + _CLEAR_LEAD * finding.recognised):
            continue
        verdict = examine(free, theirs).verdict
        if verdict == "passed" or (verdict == "unchecked" and not finding.recognised):
            return Finding("failed", reasons.swapped(name, theirs.match, own.match))
    return None


def _elsewhere(clip: SyncInput, own: Search, finding: Finding) -> Finding | None:
    """A failure, if the labels pass at an offset far from the one that the recipe points to."""
    guess_s, free = clip.guess_s, _freed(clip)
    if guess_s is None or own.scan is None:
        return None
    # A like swing can pass for this one seen from a bumped camera, but only a long video holds another.
    holds_more = clip.video.times_s[-1] > own.scene.span_s[1] - own.scene.span_s[0] + NEAR_S
    if finding.recognised and (finding.measured_s is None or not holds_more):
        return None
    far = search(free, own.scene.camera, _FAR_S)
    peaks = [peak for peak in far.peaks if abs(peak.offset_s - guess_s) > NEAR_S / 4]
    for peak in peaks[:_MOST_FAR_PEAKS]:
        there = examine(free, replace(far, peaks=[peak]))
        convincing = there.verdict == "passed" and (there.by_club or not finding.recognised)
        if convincing and there.measured_s is not None:
            if clip.offset_s is None:
                return Finding("failed", reasons.wrong_near(guess_s, there.measured_s), recognised=True)
            return Finding("failed", reasons.wrong_offset(clip, guess_s, there.measured_s), recognised=True)
    return None


def _freed(clip: SyncInput) -> SyncInput:
    return replace(clip, sync="measured", offset_s=None, near_s=clip.guess_s)


def _overlaps(clip: SyncInput, offset_s: float) -> bool:
    return bool(offset_s <= clip.span_s[1] and offset_s + clip.video.times_s[-1] >= clip.span_s[0])


def _curve(found: Scan | None) -> tuple[Floats, Floats]:
    """The scan's scores, thinned so that every peak keeps its height."""
    if found is None:
        return np.empty(0), np.empty(0)
    scores = found.scores
    groups = np.array_split(np.arange(len(scores)), min(len(scores), _MOST_CURVE_POINTS))
    kept = np.array([group[scores[group].argmax()] for group in groups])
    return found.offsets_s[kept], scores[kept]
