"""Fills of a fast club head that are not good enough, because nothing else of the head is seen.

Such a head is placed from the grip, which shows neither the shaft's bend in the downswing nor the impact. The
impact slows the head by a quarter at once and makes the shaft vibrate. On real swings these fills were up to
four times as far off as expected, and up to 100 mm.
"""

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing.geometry.vectors import lengths
from golfswing_builders.motion.filling.capture import RIGID_SPREAD_M, Capture, is_seen

# Only a club head is this fast: hands and grip stay under it.
_HEAD_MPS = 15.0
_HEAD_SIZE_M = 0.25
_AROUND_S = 0.25
# The fastest step comes up to two samples before the strike, and the shaft whips for this long after it.
_WHIP_S = 0.04
# Away from the strike, a sample is kept if its expected error is within this, or if it is in a gap so short
# that the bend cannot change much.
_SURE_M, _BRIEF_S = 0.006, 0.03


def unreliable_head_fills(capture: Capture, marker: int, estimated_m: Floats, error_m: Floats) -> Mask:
    """(F,): the hidden frames in which the marker is on a fast, wholly hidden head that cannot be placed.

    `estimated_m` (F, 3) is its path with the best guess for each gap, and `error_m` (F,) the expected error.
    """
    rate_hz, seen = capture.rate_hz, is_seen(capture.positions_m[:, marker])
    partners = (capture.length_m[marker] < _HEAD_SIZE_M) & (capture.spread_m[marker] <= RIGID_SPREAD_M)
    alone = ~seen & ~is_seen(capture.positions_m[:, partners]).any(axis=1)
    speeds = np.nan_to_num(lengths(np.diff(estimated_m, axis=0, append=np.nan)) * rate_hz)
    reach, unsure = round(_AROUND_S * rate_hz), np.zeros(len(seen), dtype=bool)
    for start, stop in runs(~seen):
        gap = slice(start, stop)
        if speeds[gap].max() > _HEAD_MPS and alone[gap].sum() > _BRIEF_S * rate_hz:
            unsure[gap] = error_m[gap] > _SURE_M
        first = max(start - reach, 0)
        around = speeds[first : stop + reach]
        peak = first + int(around.argmax())
        last_fast = first + int(np.flatnonzero(around >= 0.95 * around.max())[-1])
        if speeds[peak] > _HEAD_MPS and peak < stop and last_fast + 2 >= start - _WHIP_S * rate_hz:
            unsure[max(start, peak - reach) : min(stop, peak + reach)] = True
    return unsure & alone
