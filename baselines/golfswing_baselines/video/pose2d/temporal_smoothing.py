"""Choosing among each keypoint's candidates by the frames around, and dropping those that jump."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, Literal

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.projection import in_image
from golfswing.geometry.track import runs
from golfswing_baselines.data.parts import CLUB, CLUB_HEAD, GOLFER, HOSEL, WRISTS
from golfswing_baselines.data.view import frame_rate
from golfswing_baselines.models.mobile_pose.crops import golfer_height
from golfswing_baselines.models.mobile_pose.inference import CANDIDATES, Detection
from golfswing_schemas.skeleton import GOLFPOSE

#: A point with a lower confidence is dropped.
USABLE = 0.15
#: A point with a lower confidence is not called found.
SURE = 0.5
#: The club head's points after the hosel.
_HEAD = slice(HOSEL + 1, CLUB.stop)
#: How fast these points, and any other, commonly move in a swing, in heights of the golfer a second.
_SPEEDS, _OTHER_SPEED = {"elbow": 1.0, "wrist": 1.6, "shaft": 2.0, "hosel": 4.0}, 0.3
#: How much a point shakes from frame to frame, in heights of the golfer.
_JITTER = 0.02
#: The chance that the network has taken left for right.
_SWAPPED = 0.05
#: How far the hosel can seem from the wrists, and the head's points from the hosel, in heights of the golfer.
_CLUB_REACH, _HEAD_REACH = 0.9, 0.16
#: A run of outliers lasts up to this many frames or seconds. It lies this far from the path, in heights of
#: the golfer, beyond what a curve of the path explains.
_OUTLIER_FRAMES, _OUTLIER_S, _OUTLIER = 5, 0.17, 0.06

#: A frame on which the network did not run. The nearest ones on both sides that it saw have a golfer.
SKIPPED: Final = "skipped"
#: None is a frame in which the golfer is lost.
FrameResult = Detection | Literal["skipped"] | None


@dataclass(frozen=True, eq=False)
class Track2D:
    """A golfer's 2D points through a video: (frames, 22, 2) pixels, NaN where there is none."""

    points: Floats
    #: (frames, 22): how sure each point is, from 0 to 1, and whether it was plainly seen.
    confidence: Floats
    seen: Mask
    #: (frames,): the points were interpolated from the frames around.
    skipped: Mask

    @classmethod
    def of(cls, points: Floats, confidence: Floats, seen: Mask) -> "Track2D":
        """With no frame skipped."""
        return cls(points, confidence, seen, np.zeros(len(points), bool))

    @classmethod
    def joined(cls, shots: Sequence["Track2D"]) -> "Track2D":
        return cls(*map(np.concatenate, zip(*(vars(shot).values() for shot in shots), strict=True)))

    def in_shot(self, shot: range) -> "Track2D":
        return Track2D(*(values[shot] for values in vars(self).values()))


def smooth_in_time(results: Iterable[FrameResult], times_s: Floats, size_px: tuple[int, int]) -> Track2D:
    """One place for each keypoint in each frame, from what mobile-pose saw there and nearby."""
    # For each candidate: x, y, confidence and visibility.
    candidates = np.zeros((len(times_s), len(GOLFPOSE.keypoints), CANDIDATES, 4), np.float32)
    present, skipped = np.zeros((2, len(times_s)), bool)
    for frame, golfer in enumerate(results):
        present[frame], skipped[frame] = isinstance(golfer, Detection), golfer == SKIPPED
        if isinstance(golfer, Detection):
            candidates[frame] = np.dstack([golfer.points, golfer.confidence, golfer.visible])
    chosen = np.full((*candidates.shape[:2], 4), (np.nan, np.nan, 0, 0))
    if present.any():
        chosen[present] = _chosen(candidates[present], times_s[present])
    points, confidence = chosen[..., :2], chosen[..., 2]
    points[confidence < USABLE] = np.nan
    seen = in_image(size_px, points) & (confidence >= SURE) & (chosen[..., 3] >= 0.5)
    for start, stop in runs(skipped):
        shares = (times_s[start:stop] - times_s[start - 1]) / (times_s[stop] - times_s[start - 1])
        chosen[start:stop] = chosen[start - 1] + shares[:, None, None] * (chosen[stop] - chosen[start - 1])
        seen[start:stop] = seen[start - 1] & seen[stop]
    return Track2D(points, confidence.clip(0, 1), seen, skipped)


def _chosen(candidates: NDArray[Any], times_s: Floats) -> Floats:
    """(frames, 22, 4) from (frames, 22, candidates, 4)."""
    height = golfer_height(candidates[:, :, 0, :2]).clip(1)
    mirror = np.array(GOLFPOSE.flip_order())
    other_side = candidates[:, mirror, :1].copy()
    other_side[..., 2] *= _SWAPPED * (mirror != np.arange(len(mirror)))[:, None]
    candidates = np.concatenate([candidates, other_side], axis=2)
    hands = candidates[:, WRISTS, 0, :2].mean(axis=1, keepdims=True)
    candidates[:, HOSEL, :, 2] *= (
        np.linalg.norm(candidates[:, HOSEL, :, :2] - hands, axis=-1) < _CLUB_REACH * height[:, None]
    )
    speeds = np.array([_SPEEDS.get(name.split("_")[-1], _OTHER_SPEED) for name in GOLFPOSE.keypoints])
    steps = (_JITTER + speeds * np.diff(times_s).clip(0, 1)[:, None]) * height[1:, None]
    path = likeliest_path(candidates[..., :2], candidates[..., 2], steps)

    # The head's other points go with the hosel.
    hosel = candidates[np.arange(len(path)), HOSEL, path[:, HOSEL]]
    near = np.linalg.norm(candidates[:, _HEAD, :, :2] - hosel[:, None, None, :2], axis=-1)
    candidates[:, _HEAD, :, 2] *= near < _HEAD_REACH * height[:, None, None]
    path[:, _HEAD] = candidates[:, _HEAD, :, 2].argmax(axis=-1)
    chosen = np.take_along_axis(candidates, path[..., None, None], axis=2)[:, :, 0]
    # A point that the frames around have moved to the other side is usable, but it was not seen as such.
    chosen[..., 2] = np.where(
        path == CANDIDATES, np.minimum(chosen[..., 2] / _SWAPPED, 2 * USABLE), chosen[..., 2]
    )

    jumps = _jumps(chosen[..., :2], height)
    jumps[:, _HEAD] = jumps[:, [HOSEL]]
    chosen[jumps, 2] = 0
    chosen[chosen[:, HOSEL, 2] < USABLE, CLUB_HEAD, 2] = 0
    return chosen


def likeliest_path(places: Floats, chances: Floats, steps: Floats) -> Ints:
    """Viterbi's choice (frames, K) among `places` (frames, K, N, 2), which have `chances` (frames, K, N).

    `steps` (frames − 1, K) is how far a point commonly moves. A far longer step costs little more.
    """
    costs = -np.log(chances + 1e-6)
    total, came_from = costs[0], np.zeros_like(chances, np.int8)
    for frame in range(1, len(places)):
        usual = steps[frame - 1, :, None, None, None]
        moves = (places[frame, :, :, None] - places[frame - 1, :, None]) / usual
        options = total[:, None] + np.log1p((moves**2).sum(axis=-1))
        came_from[frame], total = options.argmin(axis=-1), options.min(axis=-1) + costs[frame]
        total -= total.min(axis=-1, keepdims=True)
    path = np.empty(chances.shape[:2], np.int64)
    path[-1] = total.argmin(axis=-1)
    for frame in range(len(places) - 1, 0, -1):
        path[frame - 1] = np.take_along_axis(came_from[frame], path[frame, :, None], axis=1)[:, 0]
    return path


def _jumps(points: Floats, height: Floats) -> Mask:
    """(frames, K): where a point jumps away for one frame, and comes back."""
    before, here, after = points[:-2], points[1:-1], points[2:]
    out, back, past = (
        np.linalg.norm(a - b, axis=-1) for a, b in ((here, before), (here, after), (after, before))
    )
    jumps = np.zeros(points.shape[:2], bool)
    jumps[1:-1] = np.minimum(out, back) > 2 * past + 0.08 * height[1:-1, None]
    return jumps


def without_outliers(track: Track2D, times_s: Floats) -> Track2D:
    """One shot, without the unsure body points that jump off the path of the sure ones, and soon return.

    A model puts hidden hands just anywhere, and three frames of that can pass for the top of a swing.
    """
    points, sure = track.points.copy(), track.confidence[:, GOLFER] >= SURE
    longest = max(_OUTLIER_FRAMES, _OUTLIER_S * (frame_rate(times_s) or 0))
    height_px = golfer_height(points)
    for point in range(sure.shape[1]):
        for start, stop in runs(~sure[:, point]):
            if start and stop < len(points) and stop - start <= longest:
                before, after = points[[start - 1, stop], point]
                path = np.linspace(before, after, stop - start + 2)[1:-1]
                reach = _OUTLIER * height_px[start - 1] + np.linalg.norm(after - before) / 2
                own = points[start:stop, point]
                own[np.linalg.norm(own - path, axis=-1) > reach] = np.nan
    return replace(track, points=points)
