"""The club head's path and speed through a track, across its gaps."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_erosion, gaussian_filter1d

from golfswing.arrays import Floats, Mask, mean_known
from golfswing.geometry.track import Track, bridged, resample, runs
from golfswing.swing.curves import club_head_speed_mps
from golfswing.swing.head import club_head, require_club

#: A gap up to this long hides no event.
SHORT_GAP_S = 0.021
_SMOOTHING_S = 0.01


def head_speed_mps(track: Track) -> Floats:
    """(F,): the club head's speed at each sample, NaN where it is not known."""
    require_club(track.skeleton)
    steps = np.append(club_head_speed_mps(track.positions_m, track.times_s), np.nan)
    return mean_known(np.array([steps[:-1], steps[1:]]), axis=0)


@dataclass(frozen=True, eq=False)
class HeadPath:
    """The head's `positions_m` and smoothed `velocity_mps`, (F, 3), running straight where not `seen`."""

    positions_m: Floats
    velocity_mps: Floats
    seen: Mask

    @property
    def speed_mps(self) -> Floats:
        return np.asarray(np.linalg.norm(self.velocity_mps, axis=-1))

    def cut(self, window: slice) -> "HeadPath":
        return HeadPath(self.positions_m[window], self.velocity_mps[window], self.seen[window])


def head_path(track: Track) -> HeadPath | None:
    """None for a track with next to no club head."""
    require_club(track.skeleton)
    head, seen = bridge_gaps(club_head(track.positions_m), track.rate_hz)
    if seen.sum() < 4:
        return None
    velocity = np.gradient(head, axis=0) * track.rate_hz
    # The made-up speed in a gap must not leak into the samples beside it.
    weight = binary_erosion(seen, border_value=1)[:, None].astype(np.float64)
    total, share = gaussian_filter1d(
        [velocity * weight, weight.repeat(3, axis=1)], _SMOOTHING_S * track.rate_hz, axis=1
    )
    np.divide(total, share, out=velocity, where=seen[:, None] & (share > 0))
    return HeadPath(head, velocity, seen)


def bridge_gaps(path: Floats, rate_hz: float) -> tuple[Floats, Mask]:
    """A path (F, 3) with a curve across short gaps and a line across long ones; and (F,) False on a line."""
    frames = np.arange(len(path), dtype=np.float64)
    known = np.asarray(np.isfinite(path).all(axis=-1))
    if known.all() or known.sum() < 2:
        return path, known
    seen = known.copy()
    for start, stop in runs(~known):
        seen[start:stop] = start > 0 and stop < len(path) and stop - start <= SHORT_GAP_S * rate_hz
    filled = bridged(path[:, None])
    filled[seen & ~known] = resample(frames[known], path[known, None], frames[seen & ~known])
    return filled[:, 0], seen
