"""The swings of a video, with GolfDB's eight events, from its lifted poses.

`from_mocap` does this for mocap, by the club head's speed. In a video the head is often a blur, and the
rate of slow motion is unknown. So this goes by the hands, takes the club only where it was seen, and measures
time by the swing itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, peak_widths

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing.swing.head import FEET, HOSEL, WRISTS
from golfswing.swing.measures import Motion, measure_swing
from golfswing.swing.signals import rising_crossing
from golfswing.swing.swing import LEAD_SIDE, Handedness, Swing
from golfswing_schemas.skeleton import GOLFPOSE

#: The hands of a swing fall and rise at least this far, travel as far sideways, and stay this close together.
_MIN_DROP_M, _TOGETHER_M = 0.25, 0.3
# The next six were set on half of GolfDB's 43 face-on clips that we measure on: every second one, by name.
#: The share of their way up that the hands have gone when the shaft is level, going back and going through.
_TOE_UP, _FOLLOW_THROUGH = 0.15, 0.27
#: In widths of the hands' dip: how long the top comes before they have fallen a tenth of the way, and how
#: long impact and the finish come after the dip's middle.
_TOP_LEAD, _IMPACT_LAG, _FINISH_LAG = 0.27, 0.06, 2.9
#: Address comes before the hands plainly move, by this share of the backswing.
_ADDRESS_LEAD = 0.07
#: The start of the takeaway is judged from the hands' path up to this far back.
_TAKEAWAY_M = 0.17
#: At address, the hosel is no further than this above the feet, or behind their middle.
_AT_BALL_M = 0.15


@dataclass(frozen=True)
class _Dip:
    """The hands' dip between two highs. Places are frames, and `width` is the dip's at half its depth."""

    high: int
    low: int
    next_high: int
    width: float


def find_video_swings(poses: Floats, times_s: Floats, found: Mask) -> list[Swing]:
    """The swings of one shot, from poses (frames, 22, 3) in the camera's frame, NaN where the golfer is lost.

    `found` (frames, 22) says which points were found in the picture, and not inferred.
    """
    swings = []
    for start, stop in runs(np.isfinite(poses[:, GOLFPOSE.part_indices("golfer")].sum(axis=(1, 2)))):
        motion, after = Motion.from_video(poses[start:stop], times_s[start:stop], found[start:stop]), 0
        for dip in _dips(motion.poses_m):
            swing = _swing(motion, found[start:stop], dip, after)
            if any(at is not None for at in swing.events_s.values()):
                swings.append(measure_swing(swing, motion).shifted(start, 0))
            after = dip.next_high
    return swings


def _smooth(values: Floats, sigma: float) -> Floats:
    return np.asarray(gaussian_filter1d(values, max(sigma, 0.1), axis=0, mode="nearest"))


def _toward_left(poses: Floats, dip: _Dip) -> Floats:
    """The level unit vector from the golfer's right foot to the left."""
    left, right = poses[dip.high : dip.low + 1, FEET].swapaxes(0, 1)
    level = np.median(left - right, axis=0) * (1, 0, 1)
    return np.asarray(level / (np.linalg.norm(level) + 1e-9))


def _dips(poses: Floats) -> list[_Dip]:
    """The dips that are swings, in order of time."""
    hands = poses[:, WRISTS].mean(axis=1)
    depth = _smooth(hands[:, 1], 0.7)
    lows, _ = find_peaks(depth, prominence=_MIN_DROP_M)
    widths, levels, falls, climbs = peak_widths(depth, lows)
    found = []
    for low, width, level, fall, climb in zip(lows, widths, levels, falls, climbs, strict=True):
        fall, climb = int(fall), int(np.ceil(climb))
        # The hands were above `level` from `lifted` to `fall`, and are again from `climb` to `lowered`.
        below = np.flatnonzero(depth > level)
        lifted, lowered = below[below < fall].max(initial=0), below[below > climb].min(initial=len(depth))
        high = lifted + int(depth[lifted : fall + 1].argmin())
        next_high = climb + int(depth[climb : min(lowered, climb + round(3 * width))].argmin())
        dip = _Dip(high, int(low), next_high, width)
        path = _smooth(hands[fall : climb + 1], width / 8)
        speed = np.linalg.norm(np.diff(path, axis=0), axis=-1)
        apart = np.linalg.norm(np.diff(poses[fall : climb + 1, WRISTS], axis=1), axis=-1)
        # Between one swing's finish and the next one's top the hands dip too, but slowly, and they rest.
        sweeps = speed.min() > 0.15 * speed.max() and (lifted == 0 or width < 1.3 * (fall - lifted + 1))
        sideways_m = abs((path[-1] - path[0]) @ _toward_left(poses, dip))
        if sweeps and np.median(apart) < _TOGETHER_M and sideways_m > _MIN_DROP_M:
            found.append(dip)
    # Bringing the club back from the finish retraces the swing. Of two such dips, the slower is dropped.
    return [
        dip
        for dip in found
        if not any(
            other.width < dip.width
            and other.low < dip.low
            and (depth[other.next_high : dip.high] < depth[other.low] - _MIN_DROP_M).all()
            for other in found
        )
    ]


def _swing(motion: Motion, found: Mask, dip: _Dip, earliest: int) -> Swing:
    """The swing about a dip of the hands. No event lies before the frame `earliest`."""
    poses, club_seen = motion.poses_m, found[:, HOSEL]
    hands, left = poses[:, WRISTS].mean(axis=1), _toward_left(poses, dip)
    reach = round(dip.width / 2)
    leftward = (hands[min(dip.low + reach, len(hands) - 1)] - hands[max(dip.low - reach, 0)]) @ left > 0
    handedness: Handedness = "right" if leftward else "left"
    lead, target = LEAD_SIDE[handedness], left if leftward else -left
    shaft, height = poses[:, HOSEL] - hands, -hands[:, 1]
    arm_up = height + poses[:, GOLFPOSE.index(f"{lead}_shoulder"), 1]
    highest = _smooth(height, dip.width / 8)[dip.high]
    # The hands' height as a share of their fall in the downswing.
    raised = (height - height[dip.low]) / (highest - height[dip.low])

    def by_club(guess: float | None, signal: Floats) -> float | None:
        """The hands' `guess` at an event, refined by the club's `signal` if the club was seen there."""
        at = None if guess is None else rising_crossing(signal, guess - dip.width / 5, guess + dip.width / 5)
        return at if at is not None and club_seen[int(at) : int(at) + 2].all() else guess

    takeaway = address = toe_up = top = finish = None
    lifted = rising_crossing(raised - 0.25, earliest, dip.high, last=True)
    if lifted is not None:
        if (takeaway := _takeaway(-hands @ target, lifted, dip.high, earliest)) is not None:
            address = max(takeaway - _ADDRESS_LEAD * (dip.high - takeaway), earliest)
        elif earliest == 0 and club_seen[0] and _at_the_ball(poses[0], target):
            address = 0  # A clip that was trimmed to the swing. The takeaway, and so the tempo, stay unknown.
        before = max(earliest, round(lifted - 3 * (dip.high - lifted)))
        rest = np.quantile(height[before : int(lifted) + 1], 0.2)
        hip_high = rising_crossing(height - rest - _TOE_UP * (highest - rest), before, dip.high, last=True)
        toe_up = by_club(hip_high, -shaft[:, 1])
    if dip.high > 0 and (leaving := rising_crossing(0.9 - raised, dip.high, dip.low, last=True)) is not None:
        top = max(leaving - _TOP_LEAD * dip.width, 0)
    down = rising_crossing(0.4 - raised, dip.high, dip.low, last=True)
    up = rising_crossing(raised - 0.4, dip.low, dip.next_high)
    bottom = dip.low if down is None or up is None else (down + up) / 2
    ball = shaft[int(address)] @ target if address is not None and club_seen[int(address)] else 0
    impact = by_club(bottom + _IMPACT_LAG * dip.width, shaft @ target - ball)
    if bottom + _FINISH_LAG * dip.width <= len(poses) - 1:
        finish = bottom + _FINISH_LAG * dip.width
    through = rising_crossing(raised - _FOLLOW_THROUGH, dip.low, dip.next_high)
    events = {
        "address": address,
        "toe_up": toe_up,
        "mid_backswing": rising_crossing(arm_up, earliest, dip.high, last=True),
        "top": top,
        "mid_downswing": rising_crossing(-arm_up, dip.high, dip.low, last=True),
        "impact": impact,
        "mid_follow_through": by_club(through, -shaft[:, 1]),
        "finish": finish,
    }
    kept = _away_from_losses(events | {"takeaway": takeaway}, found.sum(axis=1) == 0, dip)
    return Swing.at_frames(handedness, kept, motion.times_s, takeaway=kept["takeaway"])


def _at_the_ball(pose: Floats, target: Floats) -> bool:
    """Whether the club head is on the ground, and not yet drawn back past the middle of the stance."""
    from_feet = pose[HOSEL] - pose[FEET].mean(axis=0)
    return bool(from_feet[1] > -_AT_BALL_M and from_feet @ target > -_AT_BALL_M)


def _away_from_losses(events: dict[str, float | None], lost: Mask, dip: _Dip) -> dict[str, float | None]:
    """Without the events that rest on poses which only bridge a loss of the golfer."""
    reach, doubtful = dip.width / 2, set()
    # A file of poses may have no confidences, and then no point counts as found.
    for start, stop in runs(lost & ~lost.all()):
        if stop - start > reach:
            doubtful |= {
                e for e, at in events.items() if at is not None and start - reach < at < stop + reach
            }
            if start - reach < dip.low < stop + reach:
                doubtful |= {"top", "impact", "mid_follow_through", "finish"}  # The dip times these.
    return {event: None if event in doubtful else at for event, at in events.items()}


def _takeaway(back: Floats, lifted: float, top: float, earliest: int) -> float | None:
    """When the takeaway begins: a rest and then a parabola, fitted to the hands' distance `back`."""
    first = max(earliest, round(lifted - 3 * (top - lifted)))
    moving = rising_crossing(
        back - np.quantile(back[first : int(lifted) + 1], 0.1) - _TAKEAWAY_M, first, top, last=True
    )
    if moving is None:
        return None
    frames = np.arange(max(first, round(moving - 1.2 * (top - moving))), int(moving) + 2)
    starts = np.linspace(frames[0] - 1, moving, 100)
    curves = (frames - starts[:, None]).clip(0) ** 2
    curves -= curves.mean(axis=1, keepdims=True)
    start = starts[(curves @ back[frames] / np.linalg.norm(curves, axis=1)).argmax()]
    return float(start) if start >= earliest else None
