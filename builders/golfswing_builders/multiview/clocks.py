"""Putting a trial's views on one clock, from the motion that they show.

Level cameras see the same rise and fall, which gives a few likely offsets. At the right one, the two views'
points lie on each other's epipolar lines throughout.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import maximum_filter1d

from golfswing_builders.motion.body.joints import percentile
from golfswing_builders.multiview.epipolar import Pairing, pair_near
from golfswing_builders.multiview.views import View, Views
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import Skeleton

PLACING = "Place the phones 60 to 120° apart: face on, and down the line."

_LEAST_FRAMES, _LEAST_POINTS, _LEAST_TRAVEL_M = 15, 5, 0.15
_STEP_S = 0.02
# Peaks of the correlation that are tried: how many, how far apart, and how high beside the best.
_MOST_PEAKS, _APART_S, _RIVAL_PEAK = 4, 0.25, 0.6
# Rise and fall correlate to about 0.9 between views of one swing, or of like ones, and to 0.3 by chance.
_LEAST_CORRELATION = 0.4
# With the shipped 2D model, right pairs miss their epipolar lines by 9 to 20 mm, and by up to 25 mm in their
# worst part. A model with twice its errors still passes.
_MOST_MISFIT_M, _WORST_PART_M = 0.04, 0.058
# Views of a swing that are 60° or more apart have over 110 mm.
_LEAST_PARALLAX_M = 0.055
# A second offset that fits within this factor of the best leaves the offset open.
_RIVAL = 1.1
# Of `Pairing.sidedness`, which is 0.5 or more for a swing.
_MIRRORED = -0.1
# Right pairs gain up to 6% if each part of the motion takes its own offset.
_MOST_RETIMING_GAIN = 0.09
# Phones slow their videos down by these factors.
_SLOWED = (2, 4, 8, 1 / 2, 1 / 4, 1 / 8)


@dataclass(frozen=True, eq=False)
class SyncedTrial:
    """Views on one clock, on which the motion is about as quick as a golf swing in real time.

    The solver's constants assume that speed. The trial's own clock is that of its first video, or of a
    quicker one if that is in slow motion. Times on it are `slowness` times as long.
    """

    views: dict[str, View]
    slowness: float
    #: By camera: how many times slower than the trial's clock its video plays.
    slowed: dict[str, float]
    #: For each camera but the first: the median epipolar distance between its points and the first's.
    epipolar_m: dict[str, float]


def sync_trial(views: Views, skeleton: Skeleton) -> SyncedTrial:
    """Raises `GolfSwingError` if the views do not show one motion from two sides."""
    if len(views) < 2:
        raise GolfSwingError("only one camera filmed it, and 3D needs two.")
    for name, view in views.items():
        posed = np.isfinite(view.pixels[..., 0]).sum(axis=1) >= _LEAST_POINTS
        if posed.sum() < _LEAST_FRAMES or not view.px_per_m > 0:
            raise GolfSwingError(f"the subject is found in under {_LEAST_FRAMES} frames of camera {name}.")
        if view.travel_m.max() < _LEAST_TRAVEL_M:
            raise GolfSwingError(f"the subject moves too little in camera {name} to set its clock by.")
    slowness = min(view.slowness for view in views.values())
    timed = {name: view.retimed(0, slowness) for name, view in views.items()}
    first, *others = views
    slowed, epipolar_m = {first: 1.0}, {}
    for name in others:
        pairing, slowed[name] = _sync_pair(timed[first], timed[name], f"cameras {first} and {name}", skeleton)
        timed[name] = pairing.second.retimed(0, min(slowed[name], 1))
        epipolar_m[name] = percentile(np.abs(pairing.distances_m(np.zeros(1))))
    quickest = min(slowed.values())
    return SyncedTrial(
        {name: view.retimed(0, 1 / quickest) for name, view in timed.items()},
        slowness,
        {name: factor / quickest for name, factor in slowed.items()},
        epipolar_m,
    )


def _sync_pair(first: View, second: View, names: str, skeleton: Skeleton) -> tuple[Pairing, float]:
    """The pairing of two views on the quicker one's clock, and how many times slower the second plays."""
    offsets_s, correlation = _likely_offsets(first, second)
    if correlation >= _LEAST_CORRELATION and (pairing := _in_step(first, second, offsets_s, names, skeleton)):
        return pairing, 1.0

    tries = {by: (first.retimed(0, max(1 / by, 1)), second.retimed(0, max(by, 1))) for by in _SLOWED}
    found = {by: _likely_offsets(*pair) for by, pair in tries.items()}
    slowed = max(found, key=lambda by: found[by][1])
    if found[slowed][1] > max(correlation, _LEAST_CORRELATION):
        if pairing := _in_step(*tries[slowed], found[slowed][0], names, skeleton):
            return pairing, slowed
        raise GolfSwingError(
            f"{names} do not keep in step: one seems to be in slow motion for a part of its length. Use the "
            "phone's original file, and not an export with a slow-motion ramp."
        )
    if correlation >= _LEAST_CORRELATION:
        raise GolfSwingError(
            f"{names} do not keep in step, so they show two different swings, or one has a slow-motion ramp. "
            "Check which videos belong together, and use the phones' original files."
        )
    raise GolfSwingError(
        f"the 2D poses of {names} do not show the same motion. Check which videos belong together, and that "
        "the poses follow the subject in each."
    )


def _likely_offsets(first: View, second: View) -> tuple[list[float], float]:
    """What might be added to the second view's times, the likeliest first, and the best one's correlation."""
    own, other = (
        view.motion(np.arange(view.times_s[0], view.times_s[-1], _STEP_S))[..., 1] for view in (first, second)
    )
    energy = np.sqrt(np.square(own).sum() * np.square(other).sum())
    size = next_fast_len(lags := len(own) + len(other) - 1)
    spectrum = (rfft(own, size, axis=0) * rfft(other[::-1], size, axis=0)).sum(axis=1)
    scores = irfft(spectrum, size)[:lags] / max(energy, 1e-9)
    tops = scores == maximum_filter1d(scores, 2 * round(_APART_S / _STEP_S) + 1)
    peaks = np.flatnonzero(tops & (scores > _RIVAL_PEAK * scores.max()))
    peaks = peaks[np.argsort(-scores[peaks])][:_MOST_PEAKS]
    offsets_s = first.times_s[0] - second.times_s[0] + (peaks - len(other) + 1) * _STEP_S
    return offsets_s.tolist(), float(scores.max())


def _in_step(
    first: View, second: View, offsets_s: Sequence[float], names: str, skeleton: Skeleton
) -> Pairing | None:
    """The pairing near one of the offsets, if it holds throughout."""
    pairings = [pairing for offset_s in offsets_s if (pairing := pair_near(first, second, offset_s))]
    if not pairings:
        return None
    best, *rivals = sorted(pairings, key=lambda pairing: pairing.misfit_m)
    if best.parallax_m() < _LEAST_PARALLAX_M:
        raise GolfSwingError(
            f"{names} are too close together, or opposite each other, to give depth. {PLACING}"
        )
    if best.sidedness(skeleton.flip_order()) < _MIRRORED:
        raise GolfSwingError(
            f"of {names}, one is mirrored, as a selfie camera's video is: its left is the other's right. "
            "Film with the back camera, or flip that video from side to side."
        )
    if (
        best.misfit_m > _MOST_MISFIT_M
        or best.worst_part_m() > _WORST_PART_M
        or best.retiming_gain() > _MOST_RETIMING_GAIN
    ):
        return None
    if rivals and rivals[0].misfit_m < _RIVAL * best.misfit_m:
        raise GolfSwingError(
            f"the motion repeats itself, so the clocks of {names} can be set in more than one way. Cut the "
            "videos to one swing, or begin with one distinct movement."
        )
    return best
