"""The shaft's centre line, measured again in colour and at full size where the sync has detected it.

A shaft is lit from one side. Where it is about as bright as its background only that side shows, and the line
found in grey is off by half its width. That does not matter to a check, but it moves a solved camera. So
this compares colours, and weighs each stretch of the shaft by how far it stands out.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Floats, spaced_indices
from golfswing.geometry.vectors import line_normals
from golfswing_builders.sync.measure.shaft import ShaftDetections
from golfswing_builders.video.reader import Video

_STATIONS, _ROWS, _COLUMNS = 12, 6, 29
_REACH_M, _REACH_PX = 0.02, 2.0
_BACKGROUND_FRAMES = 13
_RADIUS_M = 0.005
# A stretch whose colour differs from the background's by this much may be off by the shaft's radius.
_SHADING_LEVELS = 15.0
_LEAST_ERROR_PX = 0.1


@dataclass(frozen=True, eq=False)
class ShaftLines:
    """Two points (N, 2, 2) on the shaft in the frames at the video's `times_s` (N,).

    `along` (N, 2) is their share of the way from grip to head, and `errors_px` (N,) how far they may be off.
    """

    times_s: Floats
    points_px: Floats
    along: Floats
    errors_px: Floats


def rough_lines(seen: ShaftDetections, px_per_m: float) -> ShaftLines:
    """The detections as they are."""
    errors_px = np.full(len(seen.times_s), _RADIUS_M * px_per_m / 2)
    return ShaftLines(seen.times_s, seen.ends_px, seen.along, errors_px)


def measure_lines(video: Video, seen: ShaftDetections, px_per_m: float) -> ShaftLines:
    """The detections made finer. One that is smeared too wide for that stays as it is."""
    start, step = seen.ends_px[:, 0], seen.ends_px[:, 1] - seen.ends_px[:, 0]
    normals = line_normals(seen.ends_px)
    rows = np.linspace(0, 1, _STATIONS * _ROWS)
    across = np.linspace(-1, 1, _COLUMNS) * (_REACH_M * px_per_m + _REACH_PX)
    middles = start[:, None] + rows[:, None] * step[:, None]
    grids = middles[:, :, None] + across[:, None] * normals[:, None, None]

    profiles = _foreground(video, np.searchsorted(video.times_s, seen.times_s), grids.astype(np.float32))
    peaks = profiles.max(axis=2, keepdims=True)
    sides = np.maximum(profiles[..., :2].mean(axis=2), profiles[..., -2:].mean(axis=2))[..., None]
    contrast = (peaks - sides)[..., 0]
    mass = np.maximum(profiles - sides - 0.15 * (peaks - sides), 1e-6)
    centres = (mass * across).sum(axis=2) / mass.sum(axis=2)
    # Something else beside the shaft, or a smear that fills the strip, takes away from its contrast.
    clear = np.maximum(contrast - 2 * sides[..., 0], 1e-3)
    weights = 1 / (_LEAST_ERROR_PX**2 + (_RADIUS_M * px_per_m * _SHADING_LEVELS / clear) ** 2)

    stations, trust = rows.reshape(_STATIONS, _ROWS).mean(axis=1), weights
    for _ in range(4):
        share = trust / trust.sum(axis=1, keepdims=True)
        middle = (share * stations).sum(axis=1, keepdims=True)
        spread = np.sqrt((share * (stations - middle) ** 2).sum(axis=1, keepdims=True)) + 1e-6
        level = (share * centres).sum(axis=1, keepdims=True)
        slope = (share * (stations - middle) * centres).sum(axis=1, keepdims=True) / spread**2
        trust = weights / (1 + weights * (centres - level - slope * (stations - middle)) ** 2 / 4)
    # At these two places the line's errors are independent.
    places = middle + spread * (-1, 1)
    points = start[:, None] + places[..., None] * step[:, None]
    points += (level + slope * (places - middle))[..., None] * normals[:, None]
    along = seen.along[:, :1] + places * (seen.along[:, 1:] - seen.along[:, :1])
    # Neighbouring stretches err alike, so that all of them count as about two.
    errors = 1 / np.sqrt(trust.mean(axis=1))

    rough = rough_lines(seen, px_per_m)
    finer = (errors < 2 * rough.errors_px) & (spread[:, 0] > 0.05)
    return ShaftLines(
        seen.times_s,
        np.where(finer[:, None, None], points, rough.points_px),
        np.where(finer[:, None], along, rough.along),
        np.where(finer, errors, 2 * rough.errors_px),
    )


def _foreground(video: Video, frames: np.ndarray, grids: np.ndarray) -> Floats:
    """(N, stations, columns): how far each frame's colour on its grid is from that of the other frames."""
    backdrop = spaced_indices(len(frames), _BACKGROUND_FRAMES)
    own, others = [], []
    for place, picture in enumerate(video.frames(frames.tolist())):
        own.append(cv2.remap(picture, grids[place], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
        if place in backdrop:
            every = grids.reshape(-1, _COLUMNS, 2)
            others.append(cv2.remap(picture, every, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    background = np.sort(others, axis=0)[len(others) // 2].reshape(np.shape(own))
    change = (np.array(own, np.float32) - background).reshape(len(frames), _STATIONS, _ROWS, _COLUMNS, 3)
    return np.asarray(np.sqrt(np.square(change.mean(axis=2)).mean(axis=3)), np.float64)
