"""The phase of the swing at any moment."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golfswing.arrays import Mask, mean_known
from golfswing.geometry.track import SAME_TIME_S, Track, runs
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

    def mark(label: str, start_s: float, stop_s: float) -> None:
        labels[(times >= start_s - SAME_TIME_S) & (times <= stop_s + SAME_TIME_S)] = label

    clock = track.times_s
    stretches = [(float(clock[start]), float(clock[stop - 1])) for start, stop in runs(path.seen)]
    for start_s, stop_s in _idle_spans(stretches, clock[_resting(track, path)].tolist(), swings):
        mark("idle", start_s, stop_s)

    spans = [(label, swing.events_s[a], swing.events_s[b]) for swing in swings for label, a, b in _SPANS]
    # A phase with one end unknown runs on as far as the club is seen, if that is where it was lost.
    for label, opens, closes in spans:
        for first, last in stretches:
            if opens is not None and closes is None and first <= opens <= last:
                mark(
                    label if last - opens < _LONGEST_PHASE_S else "",
                    opens,
                    min(last, opens + _LONGEST_PHASE_S),
                )
            elif closes is not None and opens is None and first <= closes <= last:
                mark(
                    label if closes - first < _LONGEST_PHASE_S else "",
                    max(first, closes - _LONGEST_PHASE_S),
                    closes,
                )
    for label, opens, closes in spans:
        if opens is not None and closes is not None:
            mark(label, opens, closes)
    return labels


def _resting(track: Track, path: HeadPath) -> Mask:
    """(F,): where the head is slow and, unlike at the top, nearer to the feet than to the hips."""
    feet = mean_known(
        track.positions_m[:, [GOLFPOSE.index("left_foot"), GOLFPOSE.index("right_foot")]], axis=1
    )
    hips = track.positions_m[:, GOLFPOSE.index("root")]
    raised = np.linalg.norm(path.positions_m - feet, axis=-1) > np.linalg.norm(
        path.positions_m - hips, axis=-1
    )
    return np.asarray(path.seen & (path.speed_mps < _RESTING_MPS) & ~raised)


def _idle_spans(
    stretches: Sequence[tuple[float, float]], resting_s: list[float], swings: Sequence[Swing]
) -> list[tuple[float, float]]:
    """Each unbroken stretch of the club's path, less the ends that may belong to a swing not seen."""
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
