"""The arc of one swing: where the club head sets off, turns back, passes the ball and stops.

Places in time are sample numbers, with fractions.
"""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.swing.head_path import HeadPath
from golfswing.swing.signals import rising_crossing

#: The least that the head drops in a downswing. A waggle lifts it less.
MIN_DROP_M = 0.5
# How far above the floor a practice swing may pass.
_HIGHEST_PASS_M = 0.5
# The head circles a point this high in the swing's plane, whatever the club and the size of the swing.
_HUB_HEIGHT_M = 0.85
# How far the head at address may be from where it passes.
_NEAR_BALL_M = 0.3
# Shares of the swing's peak speed; the first is of the backswing's.
_TAKEAWAY, _FINISH, _FAST = 0.02, 0.05, 0.3


@dataclass(frozen=True, eq=False)
class Arc:
    """The samples at which the head starts, reverses, is lowest and stops; and four of the events.

    An event is None where it is cut off or hidden.
    """

    start: int
    reversal: int
    bottom: int
    stop: int
    address: float | None
    top: float | None
    impact: float | None
    finish: float | None
    #: Level unit vectors: toward the target, and from under the golfer toward the ball.
    forward: Floats
    outward: Floats


def trace_arc(path: HeadPath, peak: int, up: Floats, floor_m: float) -> Arc | None:
    """The swing around a `peak` of speed, or None if the head does not sweep down and past the ground."""
    speed, height = path.speed_mps, path.positions_m @ up - floor_m
    slow = speed < _FAST * speed[peak]
    fast = slice(_last(slow[:peak], -1) + 1, peak + _first(slow[peak:], len(slow) - peak))
    bottom = fast.start + int(height[fast].argmin())
    if bottom in (fast.start, fast.stop - 1) or speed[bottom] < 0.5 * speed[peak]:
        return None
    # Across a gap the path is a chord, whose middle lies above the true bottom.
    before = _last(path.seen[:bottom], bottom)
    after = bottom + 1 + _first(path.seen[bottom + 1 :], -1)
    if after - before <= 2 and height[bottom] > _HIGHEST_PASS_M:
        return None

    normal = np.linalg.eigh(np.cov(path.positions_m[fast].T))[1][:, 0]
    forward = np.cross(up, normal)
    if np.linalg.norm(forward) < 0.3:
        return None
    forward *= np.copysign(1 / np.linalg.norm(forward), forward @ path.velocity_mps[bottom])
    rising = np.cross(normal, forward)
    rising *= np.sign(rising @ up)
    middle = path.positions_m[[before, after]].mean(axis=0)
    hub = middle + rising * (_HUB_HEIGHT_M - height[[before, after]].mean()) / (rising @ up)
    around = np.cross(np.cross(forward, rising), path.positions_m - hub)
    # The head's speed around the hub: negative in the backswing.
    onward = (path.velocity_mps * around).sum(axis=-1) / np.linalg.norm(around, axis=-1)

    reversal = _last((path.seen & (onward <= 0))[:bottom], 0)
    lowest = min(height[bottom], _HIGHEST_PASS_M)
    if height[reversal:bottom].max() - lowest < MIN_DROP_M:
        return None
    start, address = _address(path, onward[: reversal + 1], height < lowest + _NEAR_BALL_M)
    stop, finish = _finish(path, bottom, speed[peak])
    return Arc(
        start=start,
        reversal=reversal,
        bottom=bottom,
        stop=stop,
        address=address,
        top=rising_crossing(onward, reversal, bottom, seen=path.seen),
        impact=_impact(path, address, range(fast.start, fast.stop), forward, up),
        finish=finish,
        forward=forward,
        outward=up * (rising @ up) - rising,
    )


def _address(path: HeadPath, onward: Floats, low: Mask) -> tuple[int, float | None]:
    """The last moment at which the head is down by the ball and not yet moving back."""
    last_low = _last(low[: len(onward)], -1)
    if last_low < 0:
        return 0, None
    threshold = _TAKEAWAY * onward[last_low:].min()
    start = _last((onward >= threshold)[: last_low + 1], -1)
    if start < 0:
        return 0, None
    return start, float(start) if low[start] and path.seen[start : start + 2].all() else None


def _impact(path: HeadPath, address: float | None, fast: range, forward: Floats, up: Floats) -> float | None:
    """When the head passes its place at address; failing that, its lowest point."""
    if address is not None:
        from_ball = path.positions_m - path.positions_m[int(address)]
        passing = rising_crossing(from_ball @ forward, fast[0], fast[-1], seen=path.seen)
        if passing is None:
            return None
        nearby = np.linalg.norm(np.cross(from_ball[round(passing)], forward))
        if nearby < _NEAR_BALL_M:
            return passing
    height = path.positions_m @ up
    bottom = fast[0] + int(height[fast].argmin())
    if not path.seen[bottom - 1 : bottom + 2].all():
        return None
    return rising_crossing(np.gradient(height), bottom - 1, bottom + 1)


def _finish(path: HeadPath, bottom: int, peak_mps: float) -> tuple[int, float | None]:
    """When the head has all but stopped, or is at its slowest before it recoils."""
    speed = np.where(path.seen, path.speed_mps, np.nan)[bottom:] / peak_mps
    slowest = np.fmin.accumulate(speed)
    over = _first((speed < _FINISH) | ((slowest < _FAST) & (speed > slowest + _FINISH)), -1)
    if over < 0:
        return len(path.seen) - 1, None
    stop = bottom + int(np.nanargmin(speed[: over + 1]))
    return stop, float(stop) if path.seen[max(stop - 1, 0) : stop + 2].all() else None


def _first(mask: Mask, default: int) -> int:
    return int(mask.argmax()) if mask.any() else default


def _last(mask: Mask, default: int) -> int:
    return int(np.flatnonzero(mask)[-1]) if mask.any() else default
