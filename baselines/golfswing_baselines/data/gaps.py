"""Points that are missing for a while. Tracks are (frames, K, axes), NaN where unknown."""

import numpy as np

from golfswing.arrays import Floats


def bridged(points: Floats) -> Floats:
    """With NaN filled by straight lines in time, held at the ends; 0 if never known."""
    filled = np.nan_to_num(points)
    known, frames = ~np.isnan(points.sum(axis=-1)), np.arange(len(points))
    for point in np.flatnonzero(known.any(axis=0) & ~known.all(axis=0)):
        seen = known[:, point]
        for axis in range(points.shape[-1]):
            filled[:, point, axis] = np.interp(frames, frames[seen], points[seen, point, axis])
    return filled


def bridged_within(points: Floats, reach: int) -> Floats:
    """As `bridged`, but only between known frames that are at most `reach` apart. The rest stays NaN."""
    known, frames = ~np.isnan(points[..., :1]), np.arange(len(points))[:, None, None]
    before = np.maximum.accumulate(np.where(known, frames, -np.inf))
    after = np.minimum.accumulate(np.where(known, frames, np.inf)[::-1])[::-1]
    return np.where(after - before <= reach, bridged(points), np.nan)
