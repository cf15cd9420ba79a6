"""From a clip's rays to its poses: windows through the network, then what holds over the whole clip."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.geometry.track import bridged, resample
from golfswing_baselines.data.gaps import bridged_within
from golfswing_baselines.data.parts import GOLFER
from golfswing_baselines.data.view import View
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.ray_lifter.lengths import FEET, body_size, fit_body
from golfswing_baselines.models.ray_lifter.sides import unswapped
from golfswing_baselines.models.ray_lifter.slow_motion import motion_fps
from golfswing_baselines.models.ray_lifter.smoothing import jitter, smoothed

#: From windows of rays and their jitter in radians to metres from the camera, and each window's estimate of
#: the logarithm of the true focal length over that of the rays.
Place = Callable[[Floats, float], tuple[Floats, Floats]]

#: The time between the frames of a window, unless a checkpoint says otherwise.
STEP_S = 1 / 16
#: Standard deviations: of the logarithm of the size that the network gives, and of a foot's height.
_SIZE_SPREAD, _FOOT_SPREAD_M = 0.06, 0.02
_FEWEST_POINTS, _WINDOWS_FOR_LENS, _WINDOWS_AT_ONCE = 3, 16, 16


def lift_pixels(
    engine: Engine, network: Mapping[str, Any], pixels: Floats, view: View, foot_height_m: float = 0
) -> Floats:
    """From a clip's pixels (frames, 22, 2), NaN where unknown, to metres from the camera.

    `engine` runs `placing.RayPlacer`, and `network` holds the settings of that name in the checkpoint.
    """
    place, step_s = partial(place_windows, engine, view), network.get("step_s", STEP_S)
    return lift_clip(view.rays(pixels), view, place, network["frames"], step_s, foot_height_m)


def place_windows(engine: Engine, view: View, rays: Floats, noise: float) -> tuple[Floats, Floats]:
    """A `Place`, once it is given an `engine` that runs `placing.RayPlacer`, and the `view`."""
    up = np.zeros(3) if view.up is None else view.up
    facts = [np.array(fact, np.float32) for fact in (up, [noise], [view.lens is not None])]
    parts = [
        engine(rays[start : start + _WINDOWS_AT_ONCE].astype(np.float32), *facts)
        for start in range(0, len(rays), _WINDOWS_AT_ONCE)
    ]
    poses, zooms = (np.concatenate(outputs).astype(np.float64) for outputs in zip(*parts, strict=True))
    return poses, zooms


def lift_clip(
    rays: Floats, view: View, place: Place, length: int, step_s: float, foot_height_m: float
) -> Floats:
    """From rays (frames, 22, 3), NaN where nothing was seen, to metres from the camera.

    A window has `length` frames, about `step_s` apart. Frames far from any sight of the golfer are bridged
    in time. With no such sight at all, all is NaN.
    """
    filmed = np.flatnonzero(np.isfinite(rays[..., 0]).any(axis=1))
    if len(filmed) > 3 and (step := int(np.gcd.reduce(np.diff(filmed)))) > 1:
        # Only every nth frame has a picture, so those are the clip, and the others are read off a spline.
        rows, slower = (
            np.arange(filmed[0], filmed[-1] + 1, step),
            replace(view, fps=view.fps and view.fps / step),
        )
        if np.isnan(poses := lift_clip(rays[rows], slower, place, length, step_s, foot_height_m)).any():
            return np.full(rays.shape, np.nan)
        return resample(1.0 * rows, poses, np.arange(len(rays), dtype=np.float64).clip(rows[0], rows[-1]))
    fps = motion_fps(rays, view.fps)
    rays, stride = unswapped(rays, fps), max(1, round(fps * step_s))
    noise = jitter(rays) if view.jitter is None else view.jitter
    # Across a gap shorter than a window's step, a straight line is better than the network.
    rays = bridged_within(rays, stride)
    rows, weights = interleaved_windows(len(rays), length, stride)
    shown = np.isfinite(rays[rows][:, :, GOLFER, 0]).any(axis=1).sum(axis=1) >= _FEWEST_POINTS
    if not shown.any():
        return np.full(rays.shape, np.nan)
    rows, weights = rows[shown], weights[shown]
    if view.lens is None:
        sampled = rows[:: -(-len(rows) // _WINDOWS_FOR_LENS)]
        zoom = float(np.exp(np.median(place(rays[sampled], noise)[1])))
        rays, noise = rays / (zoom, zoom, 1), noise / zoom
    placed = place(rays[rows], noise)[0]
    sizes = body_size(placed)
    placed *= (np.average(sizes, weights=weights.sum(axis=1)) / sizes)[:, None, None, None]

    sums, total = np.zeros(rays.shape), np.bincount(rows.ravel(), weights.ravel(), len(rays))
    np.add.at(sums, rows, weights[..., None, None] * placed)
    poses = bridged(sums / np.where(total > 0, total, np.nan)[:, None, None])
    seen = ~np.isnan(rays[..., 0])
    poses = fit_body(smoothed(poses, stride, noise), seen, fps, noise, from_model=view.from_model)
    return poses * floor_gain(poses[seen[:, FEET].all(axis=1)], view, foot_height_m)


def interleaved_windows(count: int, length: int, stride: int) -> tuple[Ints, Floats]:
    """Rows (B, length), `stride` apart, and their weights: highest in the middle, 0 beyond the clip.

    Each frame is in a window, so a fast camera's frames are dealt out among `stride` interleaved ones.
    """
    windows = []
    for first in range(min(stride, count)):
        spare = len(range(first, count, stride)) - length
        starts = np.linspace(0, spare, 1 + -(-2 * spare // length)).round() if spare > 0 else [spare // 2]
        windows += [first + stride * (int(start) + np.arange(length)) for start in starts]
    slots = np.array(windows)
    rows, taper = np.clip(slots, 0, count - 1), 1 + np.minimum(np.arange(length), np.arange(length)[::-1])
    return rows, (rows == slots) * taper.astype(np.float64)


def floor_gain(poses: Floats, view: View, foot_height_m: float) -> float:
    """What the poses must be multiplied by for the feet to stand on the floor, as far as that is believed.

    The view has a height only if the user vouched for the floor. One that would make a giant or a dwarf of
    the golfer is still ignored. So is the floor of a camera that stands at the height of the feet.
    """
    if view.up is None or view.height_m is None or not len(poses):
        return 1.0
    found_m = float(np.median((poses[:, FEET] @ -view.up).max(axis=1)))
    true_m = view.height_m - foot_height_m
    if found_m * true_m <= 0:
        return 1.0
    wanted = np.log(true_m / found_m)
    variance = _SIZE_SPREAD**2 + (_FOOT_SPREAD_M / true_m) ** 2
    # Even odds at three standard deviations.
    belief = 1 / (1 + np.exp(min((wanted**2 / variance - 9) / 2, 50)))
    return float(np.exp(belief * wanted * _SIZE_SPREAD**2 / variance))
