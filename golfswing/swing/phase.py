"""The phase of the swing at any moment."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golfswing.arrays import Floats, Mask, mean_known
from golfswing.geometry.track import SAME_TIME_S, Track, runs
from golfswing.swing.head import FEET
from golfswing.swing.head_path import HeadPath, head_path
from golfswing.swing.swing import Swing
from golfswing_schemas.skeleton import GOLFPOSE

_SPANS = (
    ("backswing", "address", "top"),
    ("downswing", "top", "impact"),
    ("follow_through", "impact", "finish"),
)
# Further than this from where the club is lost, a swing would have been seen.
_LONGEST_PHASE_S = 2.5
_RESTING_MPS = 0.25


def phases(track: Track, swings: Sequence[Swing], times_s: ArrayLike) -> NDArray[np.str_]:
    """One of `tables.PHASES` at each of the times (T,), or "" where the phase cannot be told."""
    times = np.asarray(times_s, dtype=np.float64)
    labels = np.full(times.shape, "", dtype="U14")
    path = head_path(track)
    if path is None:
        return labels

    clock = track.times_s
    stretches = [(float(clock[start]), float(clock[stop - 1])) for start, stop in runs(path.seen)]
    for start_s, stop_s in _idle_spans(stretches, clock[_resting(track, path)].tolist(), swings):
        labels[_within(times, start_s, stop_s)] = "idle"

    # A phase with one end unknown runs on as far as the club is seen. If that is too far, it is unknown.
    for (label, opens, closes), (first, last) in product(_spans(swings), stretches):
        if opens is not None and closes is None and first <= opens <= last:
            rows = _within(times, opens, min(last, opens + _LONGEST_PHASE_S))
            labels[rows] = label if last - opens < _LONGEST_PHASE_S else ""
        elif closes is not None and opens is None and first <= closes <= last:
            rows = _within(times, max(first, closes - _LONGEST_PHASE_S), closes)
            labels[rows] = label if closes - first < _LONGEST_PHASE_S else ""
    between = phases_between(swings, times)
    return np.where(between == "", labels, between)


def phases_between(swings: Sequence[Swing], times_s: Floats) -> NDArray[np.str_]:
    """The phase at each time that lies between two known events, and else ""."""
    labels = np.full(times_s.shape, "", "U14")
    for label, opens, closes in _spans(swings):
        if opens is not None and closes is not None:
            labels[_within(times_s, opens, closes)] = label
    return labels


def _spans(swings: Sequence[Swing]) -> list[tuple[str, float | None, float | None]]:
    return [(label, swing.events_s[a], swing.events_s[b]) for swing in swings for label, a, b in _SPANS]


def _within(times_s: Floats, start_s: float, stop_s: float) -> Mask:
    return (times_s >= start_s - SAME_TIME_S) & (times_s <= stop_s + SAME_TIME_S)


def _resting(track: Track, path: HeadPath) -> Mask:
    """(F,): where the head is slow and, unlike at the top, nearer to the feet than to the hips."""
    feet, hips = mean_known(track.positions_m[:, FEET], axis=1), track.positions_m[:, GOLFPOSE.index("root")]
    to_feet, to_hips = np.linalg.norm(path.positions_m - np.array([feet, hips]), axis=-1)
    return np.asarray(path.seen & (path.speed_mps < _RESTING_MPS) & ~(to_feet > to_hips))


def _idle_spans(
    stretches: Sequence[tuple[float, float]], resting_s: list[float], swings: Sequence[Swing]
) -> list[tuple[float, float]]:
    """Each unbroken stretch of the club's path, without the ends that may belong to an unseen swing."""
    finishes = [time for swing in swings if (time := swing.events_s["finish"]) is not None]
    addresses = [time for swing in swings if (time := swing.events_s["address"]) is not None]
    calm = np.sort(resting_s + finishes + addresses)
    spans = []
    for first, last in stretches:
        inside = calm[np.searchsorted(calm, first) : np.searchsorted(calm, last, side="right")].tolist()
        start = min([first + _LONGEST_PHASE_S, *inside[:1]])
        # No backswing can follow a finish until the club has come down and rested.
        stop = last if inside and inside[-1] in finishes else max([last - _LONGEST_PHASE_S, *inside[-1:]])
        spans.append((start, stop))
    return spans
