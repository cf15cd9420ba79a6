"""From a clip's rays to its poses: windows through the network, then what holds over the whole clip."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.geometry.track import bridged, resample
from golfswing_baselines.data.parts import GOLFER
from golfswing_baselines.data.view import View
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.ray_lifter.body_fit import FEET, body_size, fit_body
from golfswing_baselines.models.ray_lifter.left_right_swaps import unswapped
from golfswing_baselines.models.ray_lifter.slow_motion import motion_fps
from golfswing_baselines.models.ray_lifter.smoothing import jitter, smoothed

#: The time between the frames of a window, unless a checkpoint says otherwise.
STEP_S = 1 / 16
#: Standard deviations: of the logarithm of the size that the network gives, and of a foot's height.
_SIZE_SPREAD, _FOOT_SPREAD_M = 0.06, 0.02
_FEWEST_POINTS, _WINDOWS_FOR_LENS, _WINDOWS_AT_ONCE = 3, 16, 16


def lift_clip(
    engine: Engine, network: Mapping[str, Any], pixels: Floats, view: View, foot_height_m: float = 0
) -> Floats:
    """From a clip's pixels (frames, 22, 2), NaN where unknown, to metres from the camera.

    `engine` runs `decoding.LifterWithDecoding`, and `network` holds the checkpoint's settings of that name.
    Frames far from any sight of the golfer are bridged in time. With no such sight at all, all is NaN.
    """
    rays, length, step_s = view.rays(pixels), network["frames"], network.get("step_s", STEP_S)
    filmed = np.flatnonzero(np.isfinite(rays[..., 0]).any(axis=1))
    if len(filmed) > 3 and (step := int(np.gcd.reduce(np.diff(filmed)))) > 1:
        # Only every nth frame has a picture, so those are the clip, and the others are read off a spline.
        rows = np.arange(filmed[0], filmed[-1] + 1, step)
        slower = replace(view, fps=view.fps and view.fps / step)
        if np.isnan(poses := lift_clip(engine, network, pixels[rows], slower, foot_height_m)).any():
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
        zoom = float(np.exp(np.median(_run_network(engine, view, rays[sampled], noise)[1])))
        rays, noise = rays / (zoom, zoom, 1), noise / zoom
    placed = _run_network(engine, view, rays[rows], noise)[0]
    sizes = body_size(placed)
    placed *= (np.average(sizes, weights=weights.sum(axis=1)) / sizes)[:, None, None, None]

    sums, total = np.zeros(rays.shape), np.bincount(rows.ravel(), weights.ravel(), len(rays))
    np.add.at(sums, rows, weights[..., None, None] * placed)
    poses = bridged(sums / np.where(total > 0, total, np.nan)[:, None, None])
    seen = ~np.isnan(rays[..., 0])
    poses = fit_body(smoothed(poses, stride, noise), seen, fps, noise, from_model=view.from_model)
    return poses * floor_gain(poses[seen[:, FEET].all(axis=1)], view, foot_height_m)


def _run_network(engine: Engine, view: View, windows: Floats, noise: float) -> tuple[Floats, Floats]:
    """The outputs of `decoding.LifterWithDecoding` for windows of rays, whose `noise` is in radians."""
    up = np.zeros(3) if view.up is None else view.up
    facts = [np.array(fact, np.float32) for fact in (up, [noise], [view.lens is not None])]
    parts = [
        engine(windows[start : start + _WINDOWS_AT_ONCE].astype(np.float32), *facts)
        for start in range(0, len(windows), _WINDOWS_AT_ONCE)
    ]
    poses, zooms = (np.concatenate(outputs).astype(np.float64) for outputs in zip(*parts, strict=True))
    return poses, zooms


def bridged_within(points: Floats, reach: int) -> Floats:
    """As `bridged`, but only between known frames that are at most `reach` apart. The rest stays NaN."""
    known, frames = ~np.isnan(points[..., :1]), np.arange(len(points))[:, None, None]
    before = np.maximum.accumulate(np.where(known, frames, -np.inf))
    after = np.minimum.accumulate(np.where(known, frames, np.inf)[::-1])[::-1]
    return np.where(after - before <= reach, bridged(points), np.nan)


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

    The view has a height only if the user vouched for the floor. One that would make the golfer far too
    large or small is still ignored. So is the floor of a camera that stands at the height of the feet.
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
