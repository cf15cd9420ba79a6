"""Gaps that cannot be filled because the club strikes the ball in them.

The strike slows the head by a quarter at once, and sets the shaft whipping. A marker on the head feels that,
but the grip does not, so a head that is carried by the grip is then some 20 to 50 mm off.
"""

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing_builders.motion.filling.capture import RIGID_SPREAD_M, Capture, is_seen, lengths

# Only a club head is this fast: hands and grip stay under it.
_HEAD_MPS = 15.0
_HEAD_SIZE_M = 0.25
_AROUND_S = 0.25
# The fastest step comes up to two samples and `_LEAD_S` before the strike. The whip is worst just after it.
_LEAD_S, _WHIP_S = 0.005, 0.012


def across_impact(capture: Capture, marker: int, estimated_m: Floats) -> Mask:
    """(F,) The marker's hidden frames about an impact at which nothing else of the head is seen.

    `estimated_m` (F, 3) is its path with the best guess for each gap.
    """
    rate_hz, seen = capture.rate_hz, is_seen(capture.positions_m[:, marker])
    partners = (capture.length_m[marker] < _HEAD_SIZE_M) & (capture.spread_m[marker] <= RIGID_SPREAD_M)
    speeds = np.nan_to_num(lengths(np.diff(estimated_m, axis=0, append=np.nan)) * rate_hz)
    reach, lost = round(_AROUND_S * rate_hz), np.zeros(len(seen), dtype=bool)
    for start, stop in runs(~seen):
        first = max(start - reach, 0)
        around = speeds[first : stop + reach]
        peak = first + int(around.argmax())
        last_fast = first + int(np.flatnonzero(around >= 0.95 * around.max())[-1])
        holds_strike = peak + 2 < stop - _LEAD_S * rate_hz and last_fast + 2 >= start - _WHIP_S * rate_hz
        if holds_strike and speeds[peak] > _HEAD_MPS:
            near = slice(max(start, peak - reach), min(stop, peak + reach))
            lost[near] = ~is_seen(capture.positions_m[near, partners]).any(axis=1)
    return lost
