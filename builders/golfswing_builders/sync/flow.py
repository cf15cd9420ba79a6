"""How the picture moves around the subject, and how the labels say that it should."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.geometry.projection import in_image
from golfswing_builders.sync.scene import Scene, Window, window_around
from golfswing_builders.video.reader import Video
from golfswing_schemas.skeleton import INDEX, LINKS

# Frames are compared about this far apart: less would drown slow motion in noise, more would lose the arms.
_GAP_S = 1 / 55
# Flow is noise below this speed, which fades out, and unreliable far above it, which counts by its root.
_KNEE_M_S = 0.2
_LIMBS = [(a, b) for a, b in LINKS if b <= INDEX["shaft"]] + [
    (INDEX[f"{side}_{a}"], INDEX[b.format(side)])
    for side in ("left", "right")
    for a, b in (("shoulder", "{}_hip"), ("wrist", "shaft"))
]


@dataclass(frozen=True, eq=False)
class Prediction:
    """Where P probes lie in the window, `places` (T, P, 2), NaN if unseen, and their tamed `motion`."""

    places: np.ndarray
    motion: np.ndarray


def probes(pixels: Floats) -> Floats:
    """(T, P, 2): the body's keypoints, the grip and the middles of the limbs, from all (T, 22, 2)."""
    return np.concatenate([pixels[:, : INDEX["shaft"] + 1], pixels[:, _LIMBS].mean(axis=2)], axis=1)


def frame_pairs(video: Video) -> tuple[Ints, float]:
    """The frames (N, 2) that are compared, end to end through the video, and their usual seconds apart."""
    period_s = frame_period(video)
    step = max(1, round(_GAP_S / period_s))
    starts = np.arange(0, len(video.times_s) - step, step)
    return np.stack([starts, starts + step], axis=1), step * period_s


def spread(weights: Floats, most: int) -> Ints:
    """At most `most` rising indices, evenly spaced by weight."""
    total = np.cumsum(weights)
    return np.unique(np.searchsorted(total, (np.arange(most) + 0.5) * total[-1] / most))


def frame_period(video: Video) -> float:
    return float(np.median(np.diff(video.times_s))) if len(video.times_s) > 1 else _GAP_S


def body_window(scene: Scene, px_per_m: float) -> Window:
    return window_around(scene, probes(scene.visible_px), 0.5, px_per_m)


def predict(scene: Scene, window: Window, times_s: Floats, gap_s: float | Floats) -> Prediction:
    """For pairs of frames `gap_s` apart whose middles are at the mocap's `times_s` (T,)."""
    before, after = (probes(scene.pixels(times_s + side * gap_s / 2)) for side in (-1, 1))
    seen = (in_image(scene.camera.size_px, before) & in_image(scene.camera.size_px, after))[..., None]
    velocity = (after - before) / (np.reshape(gap_s, (-1, 1, 1)) * scene.px_per_m)
    return Prediction(
        np.where(seen, window.place(before), np.nan).astype(np.float32),
        np.where(seen, _tame(velocity), 0).astype(np.float32),
    )


def flows(video: Video, scene: Scene, window: Window, pairs: Ints) -> Iterator[np.ndarray]:
    """The tamed motion (height, width, 2) of the window, for each of `pairs` (N, 2) of frames.

    No pair may start before the one ahead of it ends.
    """
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    solver.setFinestScale(0)
    solver.setPatchStride(4)
    wanted = np.unique(pairs).tolist()
    pictures = zip(wanted, map(window.cut, video.grays(wanted, window.size_px)), strict=True)
    index, picture = -1, np.empty(0, np.uint8)
    for first, second in pairs:
        if index != first:
            index, picture = next(pictures)
        earlier, (index, picture) = picture, next(pictures)
        per_m_s = (video.times_s[second] - video.times_s[first]) * scene.px_per_m * float(window.scale.mean())
        yield _tame(solver.calc(earlier, picture, None) / np.float32(per_m_s))  # type: ignore[call-overload]


def compare(predicted: np.ndarray, seen: np.ndarray) -> Floats:
    """(3, ...): twice the product, and the two energies, of motions (..., P, 2). `seen` is NaN if unknown."""
    seen = np.where(np.isnan(seen), np.float32(0), seen)
    terms = [
        np.einsum("...pc,...pc->...", a, b) for a, b in ((predicted, seen), (predicted,) * 2, (seen,) * 2)
    ]
    return np.array([2 * terms[0], *np.broadcast_arrays(terms[1], terms[2])], dtype=np.float64)


def agreement(terms: Floats) -> Floats:
    """From sums of `compare`: 1 for equal motions, 0 for unrelated ones or where only one of them moves."""
    return np.asarray(terms[0] / np.maximum(terms[1] + terms[2], 1e-9))


def _tame(velocity_m_s: np.ndarray) -> np.ndarray:
    square = velocity_m_s[..., :1] ** 2 + velocity_m_s[..., 1:] ** 2
    return np.asarray(velocity_m_s * np.sqrt(square / (square + _KNEE_M_S**2) ** 1.5))
