"""How well the optical flow around the subject matches the labels at every offset."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.geometry.projection import in_image
from golfswing_builders.sync.measure.images import Singles, sample
from golfswing_builders.sync.scene import Scene, window_around
from golfswing_builders.video.grays import Window
from golfswing_builders.video.reader import Video

_STEP_S = 0.01
_PX_PER_M = 45
# Frames are compared about this far apart: less would drown slow motion in noise, more would lose the arms.
_GAP_S = 1 / 55
_NOISE_M_S = 0.2
# Where both recordings are long, only the steps with the most motion are compared, to bound the work.
_MOST_COMPARISONS = 4_000_000
_STEPS = (1000, 30_000)


@dataclass(frozen=True)
class Peak:
    """How well the motion matches at one offset: 1 for equal motion, and 0 for unrelated motion.

    `score` counts motion that falls outside the video as unmatched, and `match` leaves it out. `labelled` and
    `pictured` are the amounts of motion in the overlap: about the metres that a point of the body travels.
    """

    offset_s: float
    score: float
    match: float
    labelled: float
    pictured: float


@dataclass(frozen=True, eq=False)
class MatchCurve:
    """At each of `offsets_s` (N,), `terms` (3, N) holds twice the product of the labels' and the pictures'
    motion, and the energy of each. `motion` is the energy of all the labels' motion."""

    offsets_s: Floats
    terms: Floats
    motion: float

    @property
    def scores(self) -> Floats:
        """(N,), as in `Peak`."""
        return np.asarray(self.terms[0] / np.maximum(self.motion + self.terms[2], 1e-9))

    def at(self, offset_s: float) -> Peak:
        """The curve's values at any offset."""
        product, labelled, pictured = (float(np.interp(offset_s, self.offsets_s, row)) for row in self.terms)
        score = float(np.interp(offset_s, self.offsets_s, self.scores))
        return Peak(offset_s, score, product / max(labelled + pictured, 1e-9), labelled, pictured)

    def peaks(self) -> list[Peak]:
        """The distinct peaks, best first. A rise at either end of the search is none."""
        scores, peaks = self.scores, []
        dip, inner = 0.2 * max(scores.max(), 1e-9), scores[1:-1]
        for index in np.flatnonzero((inner > scores[:-2]) & (inner >= scores[2:]) & (inner > dip)) + 1:
            left, top, right = scores[index - 1 : index + 2]
            # On each side, the scores must dip before they rise higher. (scipy.signal takes 1 s to import.)
            sides = scores[index::-1], scores[index:]
            if any(side[: np.append(side > top, True).argmax()].min() > top - dip for side in sides):
                continue
            fraction = (right - left) / max(2 * (2 * top - left - right), 1e-12)
            peaks.append(self.at(float(self.offsets_s[index] + fraction * _STEP_S)))
        return sorted(peaks, key=lambda peak: -peak.score)


def match_curve(video: Video, scene: Scene, range_s: tuple[float, float]) -> MatchCurve:
    """Try the offsets in `range_s`, in one pass over the frames that they can reach."""
    window = window_around(scene, _flow_points(scene, scene.visible_px), 0.4, _PX_PER_M)
    period_s = video.period_s
    step = max(1, round(_GAP_S / period_s))
    # Above 40 pairs a second, every other one tells as much.
    stride = step * (2 if step * period_s < 1 / 40 else 1)
    pairs = np.arange(0, len(video.times_s) - step, stride)[:, None] + (0, step)
    most = int(np.clip(_MOST_COMPARISONS / (len(pairs) + 1), *_STEPS))
    ticks, places, motion = _predict(scene, window, step * period_s, most)
    count = max(1, int(np.isfinite(places[..., 0]).any(axis=0).sum()))
    first, last = int(np.floor(range_s[0] / _STEP_S)), int(np.ceil(range_s[1] / _STEP_S))

    middles = video.times_s[pairs].mean(axis=1) / _STEP_S
    reach = np.searchsorted(ticks, np.stack([middles + first - 1, middles + last + 1], axis=1))
    useful = reach[:, 0] < reach[:, 1]
    flows, energy = _flows(video, scene, window, pairs[useful]), np.square(motion).sum(axis=1)
    sums = np.zeros((3, last - first + 5))
    for flow, middle, (low, high) in zip(flows, middles[useful], reach[useful], strict=True):
        seen = sample(flow, places[low:high]).reshape(high - low, -1)
        cv2.patchNaNs(seen, 0)
        product, pictured = (np.einsum("tp,tp->t", each, seen) for each in (motion[low:high], seen))
        terms = np.array([2 * product, energy[low:high], pictured]) * (stride * period_s / count)
        whole, fraction = divmod(-middle, 1)
        bins = ticks[low:high] + int(whole) - first + 2
        sums[:, bins] += (1 - fraction) * terms
        sums[:, bins + 1] += fraction * terms
    offsets_s = np.arange(first, last + 1, dtype=np.float64) * _STEP_S
    return MatchCurve(offsets_s, sums[:, 2:-2], float(energy.sum()) * _STEP_S / count)


def _flow_points(scene: Scene, pixels: Floats) -> Floats:
    """(T, P, 2): the body's keypoints, the grip and the middles of the bones, from all labels (T, K, 2)."""
    middles = pixels[:, np.array(scene.bones, int).reshape(-1, 2)].mean(axis=2)
    return np.concatenate([pixels[:, scene.body], scene.shaft_ends(pixels)[:, :1], middles], axis=1)


def _predict(scene: Scene, window: Window, gap_s: float, most: int) -> tuple[Ints, Singles, Singles]:
    """Rising mocap times (T,) in steps, and at each the points' places (T, P, 2) and motion (T, 2P).

    The times are those of the whole span, or the `most` that lie in the seconds with the most motion.
    """
    ticks = np.arange(int(np.floor(scene.span_s[0] / _STEP_S)), int(np.ceil(scene.span_s[1] / _STEP_S)) + 1)
    before = _flow_points(scene, scene.pixels(ticks * _STEP_S - gap_s / 2))
    after = _flow_points(scene, scene.pixels(ticks * _STEP_S + gap_s / 2))
    seen = (in_image(scene.camera.size_px, before) & in_image(scene.camera.size_px, after))[..., None]
    places = np.where(seen, window.place(before), np.nan).astype(np.float32)
    velocity = np.where(seen, (after - before) / (gap_s * scene.px_per_m), 0).astype(np.float32)
    motion = _compressed(velocity).reshape(len(ticks), -1)
    activity = cv2.blur(np.square(motion).sum(axis=1)[None], (round(1 / _STEP_S), 1))[0]
    kept = np.sort(np.argsort(-activity, kind="stable")[:most])
    return ticks[kept], places[kept], motion[kept]


def _flows(video: Video, scene: Scene, window: Window, pairs: Ints) -> Iterator[Singles]:
    """The compressed flow (height, width, 2) for each of `pairs` (N, 2) of frames, which must not overlap."""
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    solver.setFinestScale(0)
    solver.setPatchStride(4)
    wanted = np.unique(pairs)
    pictures = zip(wanted, map(np.ascontiguousarray, video.grays_in(window, wanted)), strict=True)
    index, picture = -1, np.empty(0, np.uint8)
    for first, second in pairs:
        if index != first:
            index, picture = next(pictures)
        earlier = picture
        index, picture = next(pictures)
        per_m_s = (video.times_s[second] - video.times_s[first]) * scene.px_per_m / window.factor
        yield _compressed(solver.calc(earlier, picture, None) / np.float32(per_m_s))  # type: ignore[call-overload]


def _compressed(velocity_m_s: Singles) -> Singles:
    """Slow motion, which is noise, fades out. Fast motion, which is unreliable, counts by its square root."""
    square = velocity_m_s[..., 0] ** 2 + velocity_m_s[..., 1] ** 2
    padded = square + np.float32(_NOISE_M_S**2)
    return np.asarray(velocity_m_s * np.sqrt(square / (padded * np.sqrt(padded)))[..., None])
