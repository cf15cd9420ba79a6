"""Undoing the stretches in which a 2D model took left for right in one view."""

from collections.abc import Mapping

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.transform import camera_centre
from golfswing_builders.multiview.rays import ray_gap_m, world_rays
from golfswing_builders.multiview.views import View, Views
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import Skeleton

_LEGS, _ARMS = ("hip", "knee", "ankle", "foot", "heel", "toe"), ("shoulder", "elbow", "wrist", "hand")
# How far a joint commonly moves between frames: by noise, and in a second.
_JITTER_M, _SPEED_MPS = 0.03, 1.0
# Frames closer than this err alike, and count as one.
_ALIKE_S = 1 / 30
# The cost of calling a point swapped. It is higher where its twin is this far away, as models seldom do that.
_SWAP_COST, _APART_M = 0.15, 0.3
# The cost of starting or ending a swap.
_SWITCH = 2.0
_MOST_ROUNDS = 3


def undo_swaps(
    views: Views, cameras: Mapping[str, Camera], skeleton: Skeleton
) -> tuple[dict[str, View], dict[str, Mask]]:
    """The views with the swaps undone, and for each the points (F, K) that were swapped."""
    views, mirror = dict(views), np.array(skeleton.flip_order())
    swapped = {name: np.zeros(view.confidence.shape, bool) for name, view in views.items()}
    paired = mirror != np.arange(len(mirror))
    limbs = [
        [any(word in name.lower() for word in words) for name in skeleton.keypoints]
        for words in (_LEGS, _ARMS)
    ]
    groups = np.array([paired, *(paired & limb for limb in limbs)])
    for _ in range(_MOST_ROUNDS):
        # Two views agree again whichever of them is swapped. The one whose points jumped gains more.
        options = []
        for name in views:
            swapping, switching = _costs(name, views, cameras, mirror)
            options += [(*_best_path(swapping @ group, switching @ group), name, group) for group in groups]
        gain, frames, name, group = max(options, key=lambda option: option[0])
        if gain <= 0:
            break
        mask = frames[:, None] & group
        swapped[name] ^= mask
        views[name] = views[name].with_swapped(mirror, mask)
    return views, swapped


def _costs(name: str, views: Views, cameras: Mapping[str, Camera], mirror: Ints) -> tuple[Floats, Floats]:
    """(F, K) each: the extra cost of swapping a point, and of starting or ending a swap at its frame."""
    view, camera = views[name], cameras[name]
    rays, places_m = world_rays(camera, view.pixels), view.pixels / view.px_per_m
    apart_m = np.nan_to_num(np.linalg.norm(places_m - places_m[:, mirror], axis=-1))
    swapping = _SWAP_COST * (1 + np.minimum(apart_m / _APART_M, 1))
    for other in views.keys() - {name}:
        pixels, errors_m = views[other].at(view.times_s)
        theirs = world_rays(cameras[other], pixels)
        baseline_m = camera_centre(cameras[other]) - camera_centre(camera)
        gaps = [ray_gap_m(baseline_m, own, theirs) / (3 * errors_m) for own in (rays, rays[:, mirror])]
        swapping += _extra_cost(*gaps)
    before = np.concatenate([places_m[:1], places_m[:-1]])
    usual_m = _JITTER_M + _SPEED_MPS * view.period_s
    steps = [np.linalg.norm(places_m - own, axis=-1) / usual_m for own in (before, before[:, mirror])]
    return swapping * min(1, view.period_s / _ALIKE_S), _extra_cost(*steps)


def _extra_cost(kept: Floats, swapped: Floats) -> Floats:
    """Under Cauchy's loss, of the residuals after a swap over those before it."""
    return np.asarray(np.nan_to_num(np.log1p(swapped**2) - np.log1p(kept**2)))


def _best_path(swapping: Floats, switching: Floats) -> tuple[float, Mask]:
    """Viterbi's choice of the frames (F,) to swap, and what it gains over swapping none."""
    as_is, swapped, switched = 0.0, _SWITCH, []
    for cost, jump in zip(swapping.tolist(), (switching + _SWITCH).tolist(), strict=True):
        switched.append((swapped + jump < as_is, as_is + jump < swapped))
        as_is, swapped = min(as_is, swapped + jump), min(swapped, as_is + jump) + cost
    path, state = np.zeros(len(swapping), bool), swapped + _SWITCH < as_is
    for frame in reversed(range(len(path))):
        path[frame] = state
        state ^= switched[frame][state]
    return -min(as_is, swapped + _SWITCH), path
