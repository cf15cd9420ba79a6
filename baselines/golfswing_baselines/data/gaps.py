"""Points that are missing for a while. Tracks are (frames, K, axes), NaN where unknown."""

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.track import bridged


def bridged_within(points: Floats, reach: int) -> Floats:
    """As `bridged`, but only between known frames that are at most `reach` apart. The rest stays NaN."""
    known, frames = ~np.isnan(points[..., :1]), np.arange(len(points))[:, None, None]
    before = np.maximum.accumulate(np.where(known, frames, -np.inf))
    after = np.minimum.accumulate(np.where(known, frames, np.inf)[::-1])[::-1]
    return np.where(after - before <= reach, bridged(points), np.nan)
