"""The coarse search: how well the pictures' motion matches the labels' at every offset."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from golfswing.arrays import Floats, Ints
from golfswing_builders.sync.flow import agreement, body_window, compare, flows, frame_pairs, predict
from golfswing_builders.sync.scene import Scene, sample
from golfswing_builders.video.reader import Video

STEP_S = 0.01
_PX_PER_M = 50
# Where both recordings are long, only the trial's liveliest steps are searched for, to bound the work.
_MOST_COMPARISONS = 4_000_000
_STEPS = (1000, 30_000)


@dataclass(frozen=True)
class Peak:
    """`score` counts motion that falls outside the video as unmatched; `match` leaves it out.

    `labelled` and `pictured` are the amounts of motion in the overlap: about the metres that a probe travels.
    """

    offset_s: float
    score: float
    match: float
    labelled: float
    pictured: float


@dataclass(frozen=True, eq=False)
class Scan:
    """`terms` (3, N) are the sums of `compare` at `offsets_s` (N,); `motion` is the labels' whole energy."""

    offsets_s: Floats
    terms: Floats
    motion: float

    @property
    def scores(self) -> Floats:
        return np.asarray(self.terms[0] / np.maximum(self.motion + self.terms[2], 1e-9))

    def at(self, offset_s: float) -> Peak:
        terms = np.array([np.interp(offset_s, self.offsets_s, row) for row in self.terms])
        score = float(np.interp(offset_s, self.offsets_s, self.scores))
        return Peak(offset_s, score, float(agreement(terms)), float(terms[1]), float(terms[2]))

    def peaks(self) -> list[Peak]:
        """The distinct peaks, best first. A rise at either end of the search is none."""
        scores = self.scores
        found = find_peaks(scores, height=0, prominence=0.2 * max(scores.max(), 1e-9))[0]
        peaks = []
        for index in found:
            left, top, right = scores[index - 1 : index + 2]
            fraction = (right - left) / max(2 * (2 * top - left - right), 1e-12)
            peaks.append(self.at(float(self.offsets_s[index] + fraction * STEP_S)))
        return sorted(peaks, key=lambda peak: -peak.score)


def scan(video: Video, scene: Scene, range_s: tuple[float, float]) -> Scan:
    """Try the offsets in `range_s`, in one pass over the frames that they can reach."""
    window = body_window(scene, _PX_PER_M)
    pairs, gap_s = frame_pairs(video)
    ticks = _liveliest_ticks(scene, gap_s, int(np.clip(_MOST_COMPARISONS / (len(pairs) + 1), *_STEPS)))
    predicted = predict(scene, window, _seconds(ticks), gap_s)
    count = max(1, int(np.isfinite(predicted.places[..., 0]).any(axis=0).sum()))
    first, last = int(np.floor(range_s[0] / STEP_S)), int(np.ceil(range_s[1] / STEP_S))

    middles = video.times_s[pairs].mean(axis=1) / STEP_S
    reach = np.searchsorted(ticks, np.stack([middles + first - 1, middles + last + 1], axis=1))
    useful = reach[:, 0] < reach[:, 1]
    sums = np.zeros((3, last - first + 5))
    for flow, pair, middle, (low, high) in zip(
        flows(video, scene, window, pairs[useful]), pairs[useful], middles[useful], reach[useful], strict=True
    ):
        terms = compare(predicted.motion[low:high], sample(flow, predicted.places[low:high]))
        terms *= min(float(np.ptp(video.times_s[pair])), 2 * gap_s) / count
        whole, fraction = divmod(-middle, 1)
        bins = ticks[low:high] + int(whole) - first + 2
        sums[:, bins] += (1 - fraction) * terms
        sums[:, bins + 1] += fraction * terms
    motion = float(np.square(predicted.motion, dtype=np.float64).sum()) * STEP_S / count
    return Scan(_seconds(np.arange(first, last + 1)), sums[:, 2:-2], motion)


def _seconds(ticks: Ints) -> Floats:
    return ticks.astype(np.float64) * STEP_S


def _liveliest_ticks(scene: Scene, gap_s: float, most: int) -> Ints:
    """Rising mocap times, in steps: the whole span, or the seconds of it with the most motion."""
    ticks = np.arange(int(np.floor(scene.span_s[0] / STEP_S)), int(np.ceil(scene.span_s[1] / STEP_S)) + 1)
    if len(ticks) <= most:
        return ticks
    motion = predict(scene, body_window(scene, _PX_PER_M), _seconds(ticks), gap_s).motion
    activity = uniform_filter1d(np.square(motion).sum(axis=(1, 2)), round(1 / STEP_S), mode="constant")
    return ticks[np.sort(np.argsort(-activity, kind="stable")[:most])]
