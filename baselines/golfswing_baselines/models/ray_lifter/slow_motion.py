"""A clip's true frame rate, from the hands' speed, as the stated one may be missing or slowed down."""

import numpy as np
from scipy.ndimage import median_filter

from golfswing.arrays import Floats
from golfswing.geometry.track import bridged
from golfswing_baselines.data.parts import GOLFER, WRISTS
from golfswing_baselines.models.ray_lifter.body_fit import RADIUS_M, body_radius

#: For a clip with no times and no swing. The authors' loader says 50, and their paper 100.
ASSUMED_FPS = 50.0
#: In a typical downswing, the hands take this long to cross this much of the picture.
_DOWNSWING_S, _DOWNSWING_M = 0.13, 0.5
#: A stated rate stands unless the swing would be this many times slower than a typical one.
_SLOWEST = 2
_FASTEST_FPS, _SHORTEST_CLIP_S = 4000, 1.2


def motion_fps(rays: Floats, stated_fps: float | None) -> float:
    """The rate at which rays (frames, 22, 3) show a swing at its true speed: higher for slow motion."""
    frames = _downswing_frames(rays[..., :2])
    if frames is None:
        return stated_fps or ASSUMED_FPS
    # A chip is as slow as a slowed drive, but its clip is no longer for that.
    seeming_fps = min(frames / _DOWNSWING_S, len(rays) / _SHORTEST_CLIP_S)
    return stated_fps if stated_fps and seeming_fps < _SLOWEST * stated_fps else seeming_fps


def _downswing_frames(points: Floats) -> float | None:
    """The fewest frames in which the hands move `_DOWNSWING_M` against the body. None if they never do."""
    shown = np.isfinite(points[:, GOLFER, 0]).sum(axis=1) >= 8
    usable = shown & np.isfinite(points[:, WRISTS, 0]).any(axis=1)
    if not usable.any():
        return None
    body = points[usable, GOLFER]
    middle = np.nanmedian(body, axis=1, keepdims=True)
    radius = body_radius(points)
    hands = np.full((len(points), 1, 2), np.nan)
    hands[usable] = np.nanmean(body[:, WRISTS] - middle, axis=1, keepdims=True) * RADIUS_M / max(radius, 1e-9)
    path = median_filter(bridged(hands)[:, 0], (5, 1), mode="nearest")
    for lag in range(1, min(len(path), round(_DOWNSWING_S * _FASTEST_FPS))):
        if (moved := np.linalg.norm(path[lag:] - path[:-lag], axis=-1).max()) >= _DOWNSWING_M:
            return float(lag * _DOWNSWING_M / moved)
    return None
