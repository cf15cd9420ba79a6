"""The offset and the shift of the picture at which the body's motion matches best. For want of a club."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.alignment.flow import (
    agreement,
    body_window,
    compare,
    flows,
    frame_pairs,
    predict,
    spread,
)
from golfswing_builders.alignment.view import View, sample
from golfswing_builders.video import Video

_PX_PER_M = 100
_MOST_PAIRS = 120
_BLOCKS = 6
_FAR_SHIFTS_M = np.array(list(product(np.linspace(-0.48, 0.48, 13), repeat=2)))
_FAR_DELAYS_S = np.linspace(-0.1, 0.1, 21)
# The search climbs by fitting a quadric to 27 points: seconds, and metres in x and y.
_STRIDE = np.array([0.008, 0.025, 0.025])
_STENCIL = np.array(list(product((-1.0, 0.0, 1.0), repeat=3)))
_QUADRIC = np.linalg.pinv(
    np.column_stack([_STENCIL, (_STENCIL[:, :, None] * _STENCIL[:, None]).reshape(27, 9) / 2, np.ones(27)])
)

_Terms = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, eq=False)
class BodyFit:
    """`match` is the `agreement` reached; `retimed` is that if each part of the trial has its own offset."""

    offset_s: float
    offset_error_s: float
    shift_px: Floats
    match: float
    retimed: float


def fit_body(video: Video, view: View, offset_s: float) -> BodyFit | None:
    """Start from an offset good to a tenth of a second. None if too few frames show the body moving."""
    window = body_window(view, _PX_PER_M)
    pairs, gap_s = frame_pairs(video)
    times = video.times_s[pairs].mean(axis=1) + offset_s
    inside = (times >= view.span_s[0]) & (times <= view.span_s[1])
    pairs, times = pairs[inside], times[inside]
    energy = np.square(predict(view, window, times, gap_s).motion, dtype=np.float64).sum(axis=(1, 2))
    if np.count_nonzero(energy) < 2 * _BLOCKS:
        return None
    if len(pairs) > _MOST_PAIRS:
        chosen = spread(np.sqrt(energy), _MOST_PAIRS)
        pairs, times, energy = pairs[chosen], times[chosen], energy[chosen]
    gaps_s = np.ptp(video.times_s[pairs], axis=1)
    fields = list(flows(video, view, window, pairs))
    total = np.cumsum(np.sqrt(energy))
    block = np.minimum(total / total[-1] * _BLOCKS, _BLOCKS - 1).astype(int)

    def terms(delays_s: Floats, shifts_m: Floats) -> Floats:
        """(3, blocks, D × S) for every one of `delays_s` (D,) with every one of `shifts_m` (S, 2)."""
        predicted = [predict(view, window, times + delay, gaps_s) for delay in delays_s]
        places = np.stack([each.places for each in predicted], axis=1)[:, :, None]
        motion = np.stack([each.motion for each in predicted], axis=1)[:, :, None]
        shifts = (shifts_m * view.px_per_m * window.scale).astype(np.float32)[:, None]
        sums = np.zeros((3, _BLOCKS, len(delays_s) * len(shifts_m)))
        for index, field in enumerate(fields):
            grid = places[index] + shifts
            seen = sample(field, grid.reshape(-1, *grid.shape[2:])).reshape(grid.shape)
            sums[:, block[index]] += compare(np.broadcast_to(motion[index], seen.shape), seen).reshape(3, -1)
        return sums

    start = _FAR_SHIFTS_M[agreement(terms(np.zeros(1), _FAR_SHIFTS_M).sum(axis=1)).argmax()]
    best, error_s = _climb(terms, np.array([0, *start]))
    retimings = terms(best[0] + _FAR_DELAYS_S, best[None, 1:])
    own = retimings[:, np.arange(_BLOCKS), agreement(retimings).argmax(axis=1)]
    return BodyFit(
        offset_s=offset_s + float(best[0]),
        offset_error_s=error_s,
        shift_px=best[1:] * view.px_per_m,
        match=float(agreement(retimings[..., len(_FAR_DELAYS_S) // 2].sum(axis=1))),
        retimed=float(agreement(own.sum(axis=1))),
    )


def _climb(terms: _Terms, place: Floats) -> tuple[Floats, float]:
    """The summit (delay, x, y), and the delay's standard error from leaving out each block in turn."""
    for _ in range(12):
        around = terms(place[0] + _STENCIL[::9, 0] * _STRIDE[0], place[1:] + _STENCIL[:9, 1:] * _STRIDE[1:])
        whole = around.sum(axis=1)
        step = _ascent(agreement(whole))
        place = place + np.clip(step, -1.5, 1.5) * _STRIDE
        if np.abs(step).max() < 0.1:
            break
    delays = [_ascent(scores)[0] for scores in agreement(whole[:, None] - around)]
    return place, float(np.std(delays) * np.sqrt(_BLOCKS - 1) * _STRIDE[0])


def _ascent(scores: Floats) -> Floats:
    """The step, in strides, to the top of the quadric through the stencil's scores; uphill if it has none."""
    quadric = _QUADRIC @ scores
    curvatures, axes = np.linalg.eigh(-quadric[3:12].reshape(3, 3))
    return np.asarray(axes @ (axes.T @ quadric[:3] / np.maximum(curvatures, 2e-4)))
