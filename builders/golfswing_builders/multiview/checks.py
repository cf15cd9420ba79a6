"""Putting a trial's views on one clock, and refusing those that cannot give right labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.geometry.transform import camera_centre
from golfswing_builders.calibration.results import size_text
from golfswing_builders.motion.body.joints import percentile
from golfswing_builders.multiview.bundle import Views
from golfswing_builders.multiview.clocks import Pairing, likely_offsets, pair_near
from golfswing_builders.multiview.rays import ray_gap_m, world_rays
from golfswing_builders.multiview.views import View
from golfswing_builders.sync.measure.camera_motion import PX_PER_M, background_moves_px
from golfswing_builders.video.frames import shrink
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import Skeleton

_LEAST_FRAMES, _LEAST_POINTS = 15, 5
_LEAST_TRAVEL_M = 0.15
# Rise and fall correlate to about 0.9 between views of one swing, or of like ones, and to 0.3 by chance.
_LEAST_CORRELATION = 0.4
# With the shipped 2D model, sound pairs of views miss their epipolar lines by 18 to 32 mm, and by up to 46 mm
# in their worst part.
_MOST_MISFIT_M, _WORST_PART_M = 0.04, 0.058
# Views of a swing that are 60° or more apart have over 110 mm.
_LEAST_PARALLAX_M = 0.055
# A second offset that fits within this factor of the best leaves the offset open.
_RIVAL = 1.1
# Of `Pairing.sidedness`, which is 0.5 or more for a swing.
_MIRRORED = -0.1
# Sound pairs gain up to 6% if each part of the motion takes its own offset, and two swings 11% or more.
_MOST_RETIMING = 0.09
# Phones slow their videos down by these factors.
_SLOWED = (2, 4, 8, 1 / 2, 1 / 4, 1 / 8)
#: A camera may move the subject in its picture by this much.
_MOST_MOVE_M = 0.025
# A rig's cameras may fit a trial worse than its own best geometry by this factor, plus this much.
_RIG_MISFIT, _RIG_SLACK_M = 1.5, 0.005
#: Between two cameras. Nearer to one line, depth is over three times as uncertain as the 2D points.
LEAST_ANGLE_DEG = 25
PLACING = "Place the phones 60 to 120° apart: face on, and down the line."
_TRIPOD = "Put each phone on a tripod, switch its stabilisation off, and do not touch it between trials."


@dataclass(frozen=True, eq=False)
class SyncedTrial:
    """Views on one clock. For each but the first: its pairing with the first, and by what it was slowed."""

    views: dict[str, View]
    pairings: dict[str, Pairing]
    slowed: dict[str, float]


def sync_trial(views: Views, skeleton: Skeleton) -> SyncedTrial:
    """The clock is that of the first view, or of a quicker one if that is in slow motion."""
    if len(views) < 2:
        raise GolfSwingError("only one camera filmed it, and 3D needs two.")
    for name, view in views.items():
        if (
            np.isfinite(view.pixels[..., 0]).sum(axis=1) >= _LEAST_POINTS
        ).sum() < _LEAST_FRAMES or not view.px_per_m > 0:
            raise GolfSwingError(f"the subject is found in under {_LEAST_FRAMES} frames of camera {name}.")
        if (moved_m := _largest_move_m(view)) > _MOST_MOVE_M:
            raise GolfSwingError(
                f"camera {name} moved while it filmed, by {1000 * moved_m:.0f} mm at the subject. {_TRIPOD}"
            )
    (first, reference), *others = views.items()
    pairings, slowed = {}, {first: 1.0}
    for name, view in others:
        pairings[name], slowed[name] = _sync_pair(reference, view, f"cameras {first} and {name}", skeleton)
    timed = {first: reference} | {name: pairing.second for name, pairing in pairings.items()}
    quickest = min(slowed.values())
    return SyncedTrial(
        {name: view.retimed(0, 1 / quickest) for name, view in timed.items()},
        pairings,
        {name: factor / quickest for name, factor in slowed.items()},
    )


def _sync_pair(first: View, second: View, names: str, skeleton: Skeleton) -> tuple[Pairing, float]:
    """The pairing of two views on the first one's clock, and the factor by which the second plays slower."""
    if min(first.travel_m, second.travel_m) < _LEAST_TRAVEL_M:
        raise GolfSwingError(f"the subject moves too little to set the clocks of {names} by.")
    offsets_s, correlation = likely_offsets(first, second)
    if correlation >= _LEAST_CORRELATION and (pairing := _in_step(first, second, offsets_s, names, skeleton)):
        return pairing, 1.0

    # A slow view is sped up, and not the other slowed down, so that speeds stay those of a body.
    tries = {by: (first.retimed(0, max(1 / by, 1)), second.retimed(0, max(by, 1))) for by in _SLOWED}
    found = {by: likely_offsets(*pair) for by, pair in tries.items()}
    slowed = max(found, key=lambda by: found[by][1])
    if found[slowed][1] > max(correlation, _LEAST_CORRELATION):
        if pairing := _in_step(*tries[slowed], found[slowed][0], names, skeleton):
            back = min(slowed, 1)
            return replace(
                pairing, first=first, second=pairing.second.retimed(0, back), times_s=pairing.times_s / back
            ), slowed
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
        or best.retiming() > _MOST_RETIMING
    ):
        return None
    if rivals and rivals[0].misfit_m < _RIVAL * best.misfit_m:
        raise GolfSwingError(
            f"the motion repeats itself, so the clocks of {names} can be set in more than one way. Cut the "
            "videos to one swing, or begin with one distinct movement."
        )
    return best


def _largest_move_m(view: View) -> float:
    """How far the camera moved the subject while it filmed. NaN if that cannot be told."""
    return float(np.fmax.reduce(_moves_m(view.stills, [view]), initial=np.nan))


def moved_between(trials: Mapping[str, Views]) -> Iterator[tuple[str, str]]:
    """The trials in which a camera was not as in most others, each with the cause."""
    for camera in {name: None for views in trials.values() for name in views}:
        own = {trial: views[camera] for trial, views in trials.items() if camera in views}
        usual_px = Counter(view.size_px for view in own.values()).most_common(1)[0][0]
        for trial, view in own.items():
            if view.size_px != usual_px:
                yield (
                    trial,
                    (
                        f"camera {camera} filmed it at {size_text(view.size_px)}, and other trials at "
                        f"{size_text(usual_px)}. Keep a camera's settings, or give it another name."
                    ),
                )
        shown = {trial: view for trial, view in own.items() if len(view.stills) and view.size_px == usual_px}
        moves_m = _moves_m([view.stills[len(view.stills) // 2] for view in shown.values()], [*shown.values()])
        for trial, moved_m in zip(shown, moves_m, strict=True):
            if moved_m > _MOST_MOVE_M:
                yield (
                    trial,
                    (
                        f"camera {camera} moved between the other trials and this one, by "
                        f"{1000 * moved_m:.0f} mm at the subject. {_TRIPOD} Or give the camera another name "
                        "from there on."
                    ),
                )


def _moves_m(stills: Sequence[Bytes], views: Sequence[View]) -> Floats:
    """For each of one camera's `stills`: how far it has moved the subject of the `views`, or NaN."""
    if len(stills) < 2:
        return np.full(len(stills), np.nan)
    (width, height), px_per_m = views[0].size_px, views[0].px_per_m
    scale = min(PX_PER_M / px_per_m, stills[0].shape[1] / width)
    small = np.array([shrink(still, (round(scale * width), round(scale * height))) for still in stills])
    body_px = scale * np.concatenate([view.pixels for view in views])
    # The median of an even number of pictures would be a blend of two places.
    few = small[np.linspace(0, len(small) - 1, min(9, (len(small) - 1) | 1)).astype(int)]
    moves_px = background_moves_px(lambda: small, few, body_px, scale * px_per_m)
    return np.full(len(stills), np.nan) if moves_px is None else moves_px / (scale * px_per_m)


def rig_misfit(trial: SyncedTrial, views: Views, cameras: Mapping[str, Camera]) -> float:
    """How far the rays of a trial's `views` pass each other, as a share of what is allowed."""
    first, shares = next(iter(views)), []
    for name, pairing in trial.pairings.items():
        times_s = pairing.times_s / trial.slowed[first]
        rays = [world_rays(cameras[own], views[own].at(times_s)[0]) for own in (first, name)]
        gaps_m = ray_gap_m(camera_centre(cameras[name]) - camera_centre(cameras[first]), *rays)
        # A Sampson distance shares the gap between the two views.
        own_m = np.sqrt(2) * percentile(np.abs(pairing.distances_m(pairing.times_s, np.zeros(1))))
        shares.append(percentile(np.abs(gaps_m)) / (_RIG_MISFIT * own_m + _RIG_SLACK_M))
    return float(np.nan_to_num(shares, nan=np.inf).max())
