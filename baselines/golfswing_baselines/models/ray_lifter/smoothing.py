"""Temporal smoothing, and the measure of jitter. Tracks are (frames, 22, 3), from the camera."""

import numpy as np
from scipy.linalg import solveh_banded

from golfswing.arrays import Floats
from golfswing_baselines.data.parts import CLUB, GOLFER

_THIRD_DIFFERENCE = np.array([1.0, -3, 3, -1])
#: The period that is halved, in a window's steps. These were chosen on validation golfers.
_PERIODS = ((GOLFER, 3), (CLUB, 1))
#: At this much jitter, directions are smoothed as much as depths.
_EVEN_NOISE_RAD = 0.003


def jitter(rays: Floats) -> float:
    """The standard deviation, in radians, of what changes from frame to frame faster than a body can."""
    changes = np.abs(np.diff(rays[:, GOLFER, :2], 3, axis=0))
    changes = changes[np.isfinite(changes)]
    return float(np.median(changes) / 0.6745 / np.linalg.norm(_THIRD_DIFFERENCE)) if len(changes) else 0.0


def smoothed(poses: Floats, stride: int, noise: float) -> Floats:
    """Interleaved windows disagree a little on depth, with a period of `stride` frames; this removes that.

    Directions are smoothed only as far as they were noisy.
    """
    distances = np.linalg.norm(poses, axis=-1, keepdims=True)
    directions, result = poses / distances, np.empty_like(poses)
    for part, steps in _PERIODS:
        period = steps * stride
        across = period * (noise / _EVEN_NOISE_RAD) ** (1 / 3)
        result[:, part] = low_pass(directions[:, part], across) * low_pass(distances[:, part], period)
    return result


def low_pass(values: Floats, period: float) -> Floats:
    """Whittaker's smoother along axis 0. It keeps parabolas, and halves a wave of `period` frames."""
    count = len(values)
    if period <= 2 or count < len(_THIRD_DIFFERENCE):
        return values
    bands = np.zeros((4, count))
    for lag in range(4):
        products = _THIRD_DIFFERENCE[: 4 - lag] * _THIRD_DIFFERENCE[lag:]
        bands[lag, : count - lag] = np.convolve(np.ones(count - 3), products)
    bands /= (2 * np.sin(np.pi / period)) ** 6
    bands[0] += 1
    return np.asarray(solveh_banded(bands, values.reshape(count, -1), lower=True)).reshape(values.shape)
