"""The offset and the shift of the picture at which the body's motion matches best. For want of a club."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.sync.flow import (
    agreement,
    body_window,
    compare,
    flows,
    frame_pairs,
    predict,
    spread,
)
from golfswing_builders.sync.scene import Scene, sample
from golfswing_builders.video.reader import Video

_PX_PER_M = 100
_MOST_PAIRS = 120
_BLOCKS = 6
_FAR_SHIFTS_M = np.array(list(product(np.linspace(-0.48, 0.48, 13), repeat=2)))
_FAR_DELAYS_S = np.linspace(-0.1, 0.1, 21)
_NEAR_DELAYS_S = np.linspace(-0.042, 0.042, 15)
# The search climbs by fitting a quadric to 27 points: seconds, and metres in x and y.
_STRIDE = np.array([0.008, 0.025, 0.025])
_STENCIL = np.array(list(product((-1.0, 0.0, 1.0), repeat=3)))
_QUADRIC = np.linalg.pinv(
    np.column_stack([_STENCIL, (_STENCIL[:, :, None] * _STENCIL[:, None]).reshape(27, 9) / 2, np.ones(27)])
)

_Terms = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, eq=False)
class BodyFit:
    """`match` is the `agreement` reached; `retimed` is that if each part of the trial has its own offset.

    `offset_error_s` is a standard error, from leaving out each part in turn.
    """

    offset_s: float
    offset_error_s: float
    shift_px: Floats
    match: float
    retimed: float


def fit_body(video: Video, scene: Scene, offset_s: float) -> BodyFit | None:
    """Start from an offset good to a tenth of a second. None if too few frames show the body moving."""
    window = body_window(scene, _PX_PER_M)
    pairs, gap_s = frame_pairs(video)
    times = video.times_s[pairs].mean(axis=1) + offset_s
    inside = (times >= scene.span_s[0]) & (times <= scene.span_s[1])
    pairs, times = pairs[inside], times[inside]
    energy = np.square(predict(scene, window, times, gap_s).motion, dtype=np.float64).sum(axis=(1, 2))
    if np.count_nonzero(energy) < 2 * _BLOCKS:
        return None
    if len(pairs) > _MOST_PAIRS:
        chosen = spread(np.sqrt(energy), _MOST_PAIRS)
        pairs, times, energy = pairs[chosen], times[chosen], energy[chosen]
    gaps_s = np.ptp(video.times_s[pairs], axis=1)
    fields = list(flows(video, scene, window, pairs))
    total = np.cumsum(np.sqrt(energy))
    block = np.minimum(total / total[-1] * _BLOCKS, _BLOCKS - 1).astype(int)

    def terms(delays_s: Floats, shifts_m: Floats, pinned: bool = False) -> Floats:
        """(3, blocks, D × S) for every one of `delays_s` (D,) with every one of `shifts_m` (S, 2).

        `pinned` probes stay where the middle delay puts them, so only their velocities are compared.
        """
        predicted = [predict(scene, window, times + delay, gaps_s) for delay in delays_s]
        placed = [predicted[len(predicted) // 2]] * len(predicted) if pinned else predicted
        places = np.stack([each.places for each in placed], axis=1)[:, :, None]
        motion = np.stack([each.motion for each in predicted], axis=1)[:, :, None]
        # Near a gap or an end of the mocap, a delay must not gain or lose by having more probes than another.
        always = np.all([np.isfinite(each.places) for each in predicted], axis=0)[:, None, None]
        places, motion = np.where(always, places, np.float32(np.nan)), motion * always
        shifts = (shifts_m * scene.px_per_m * window.scale).astype(np.float32)[:, None]
        sums = np.zeros((3, _BLOCKS, len(delays_s) * len(shifts_m)))
        for index, field in enumerate(fields):
            grid = places[index] + shifts
            seen = sample(field, grid.reshape(-1, *grid.shape[2:])).reshape(grid.shape)
            sums[:, block[index]] += compare(np.broadcast_to(motion[index], seen.shape), seen).reshape(3, -1)
        return sums

    start = _FAR_SHIFTS_M[agreement(terms(np.zeros(1), _FAR_SHIFTS_M).sum(axis=1)).argmax()]
    best = _climb(terms, np.array([0, *start]))
    retimings = terms(best[0] + _FAR_DELAYS_S, best[None, 1:])
    own = retimings[:, np.arange(_BLOCKS), agreement(retimings).argmax(axis=1)]

    # Labels that sit loosely on the body trade time against place. Three ways of settling that, which err
    # differently: move the labels, leave them, or compare velocities alone.
    nearby_s = best[0] + _NEAR_DELAYS_S
    unmoved, pinned = terms(nearby_s, np.zeros((1, 2))), terms(nearby_s, best[None, 1:], pinned=True)
    delays_s = [best[0], *(_summit(nearby_s, each.sum(axis=1)) for each in (unmoved, pinned))]
    whole = retimings.sum(axis=1)
    without_each = [_summit(_FAR_DELAYS_S, whole - retimings[:, left_out]) for left_out in range(_BLOCKS)]
    return BodyFit(
        offset_s=offset_s + float(np.median(delays_s)),
        offset_error_s=float(np.std(without_each) * np.sqrt(_BLOCKS - 1)),
        shift_px=best[1:] * scene.px_per_m,
        match=float(agreement(whole)[len(_FAR_DELAYS_S) // 2]),
        retimed=float(agreement(own.sum(axis=1))),
    )


def _climb(terms: _Terms, place: Floats) -> Floats:
    """The summit (delay, x, y) above `place`."""
    for _ in range(12):
        around = terms(place[0] + _STENCIL[::9, 0] * _STRIDE[0], place[1:] + _STENCIL[:9, 1:] * _STRIDE[1:])
        quadric = _QUADRIC @ agreement(around.sum(axis=1))
        curvatures, axes = np.linalg.eigh(-quadric[3:12].reshape(3, 3))
        # Where the quadric has no top, this still leads uphill.
        step = axes @ (axes.T @ quadric[:3] / np.maximum(curvatures, 2e-4))
        place = place + np.clip(step, -1.5, 1.5) * _STRIDE
        if np.abs(step).max() < 0.1:
            break
    return place


def _summit(delays_s: Floats, terms: Floats) -> float:
    """The best of evenly spaced delays, from a parabola through it and two neighbours on each side."""
    scores = agreement(terms)
    top = int(np.clip(scores.argmax(), 2, len(scores) - 3))
    bend, slope, _ = np.polyfit(np.arange(-2, 3), scores[top - 2 : top + 3], 2)
    step = np.clip(slope / max(-2 * bend, 1e-9), -2, 2)
    return float(np.interp(top + step, np.arange(len(scores)), delays_s))
