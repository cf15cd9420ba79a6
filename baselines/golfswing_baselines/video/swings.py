"""The swings of a video, with GolfDB's eight events, from its lifted poses.

`golfswing.swing` does this for mocap, by the club head's speed. In a video the head is often a blur, and the
rate of slow motion is unknown. So this goes by the hands, takes the club only where it was seen, and measures
time by the swing itself.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, peak_widths

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing_baselines.data.view import frame_rate
from golfswing_schemas.skeleton import GOLFPOSE
from golfswing_schemas.tables import EVENTS

_POINT = {name: index for index, name in enumerate(GOLFPOSE.keypoints)}
_WRISTS, _HOSEL = [_POINT["left_wrist"], _POINT["right_wrist"]], _POINT["hosel"]
#: The hands of a swing fall and rise at least this far, travel as far sideways, and stay this close together.
_LEAST_DROP_M, _TOGETHER_M = 0.25, 0.3
# The next six were set on every second clip of the footage that docs/figures/video.md describes.
#: The share of their way up that the hands have gone when the shaft is level, going back and going through.
_TOE_UP, _FOLLOW_THROUGH = 0.15, 0.27
#: In widths of the hands' dip: the top before they have fallen a tenth; impact and finish after its middle.
_TOP_LEAD, _IMPACT_LAG, _FINISH_LAG = 0.27, 0.06, 3.0
#: Address comes before the hands plainly move, by this share of the backswing.
_ADDRESS_LEAD = 0.15
#: The start of the takeaway is judged from the hands' path up to this far back.
_TAKEAWAY_M = 0.17
#: A downswing takes this long. If it seems to take longer, the video is slow motion.
_DOWNSWING_S = (0.14, 0.55)
#: The speed is measured over this long before impact, and so needs this many frames a second.
_BEFORE_IMPACT_S, _LEAST_FPS = 0.021, 99


@dataclass(frozen=True)
class Swing:
    """One swing of a video. An event that is cut off or hidden is None, and so is what depends on it."""

    handedness: Literal["right", "left"]
    #: By the names `address`, `toe_up`, `mid_backswing`, `top`, `mid_downswing`, `impact`,
    #: `mid_follow_through` and `finish`: the nearest frame, and the time, which may lie between frames.
    events_frame: dict[str, int | None]
    events_s: dict[str, float | None]
    #: The backswing's duration over the downswing's.
    tempo: float | None
    #: Of the club's head. None unless the camera was fast, its true rate is known, and the head was seen.
    impact_speed_mps: float | None


@dataclass(frozen=True)
class _Pass:
    """The hands' dip between two highs. Places are frames, and `width` is the dip's at half its depth."""

    high: int
    low: int
    next_high: int
    width: float


def find_swings(poses: Floats, times_s: Floats, club_seen: Mask) -> list[Swing]:
    """The swings of poses (frames, 22, 3) in the camera's frame, NaN where the golfer is lost.

    `club_seen` (frames,) says where the hosel was found in the picture, and not inferred.
    """
    swings = []
    for start, stop in runs(np.isfinite(poses.sum(axis=(1, 2)))):
        part, after = poses[start:stop], 0
        for dip in _passes(part):
            handedness, events = _events(part, club_seen[start:stop], dip, after)
            places = {name: None if (at := events[name]) is None else start + at for name in EVENTS}
            swings.append(_described(handedness, places, poses, times_s, club_seen))
            after = dip.next_high
    return swings


def _smooth(values: Floats, sigma: float) -> Floats:
    return np.asarray(gaussian_filter1d(values, max(sigma, 0.1), axis=0, mode="nearest"))


def _toward_left(poses: Floats, dip: _Pass) -> Floats:
    """The level unit vector from the golfer's right foot to the left."""
    stance = (
        poses[dip.high : dip.low + 1, _POINT["left_foot"]]
        - poses[dip.high : dip.low + 1, _POINT["right_foot"]]
    )
    level = np.median(stance, axis=0) * (1, 0, 1)
    return np.asarray(level / (np.linalg.norm(level) + 1e-9))


def _passes(poses: Floats) -> list[_Pass]:
    """The dips that are swings, in order of time."""
    hands = poses[:, _WRISTS].mean(axis=1)
    depth = _smooth(hands[:, 1], 0.7)
    lows, _ = find_peaks(depth, prominence=_LEAST_DROP_M)
    widths, levels, falls, rises = peak_widths(depth, lows)
    found = []
    for low, width, level, fall, rise in zip(lows, widths, levels, falls, rises, strict=True):
        fall, rise = int(fall), int(np.ceil(rise))
        # The hands were above `level` from `lifted` to `fall`, and are again from `rise` to `lowered`.
        below = np.flatnonzero(depth > level)
        lifted, lowered = below[below < fall].max(initial=0), below[below > rise].min(initial=len(depth))
        high = lifted + int(depth[lifted : fall + 1].argmin())
        dip = _Pass(
            high, int(low), rise + int(depth[rise : min(lowered, rise + round(3 * width))].argmin()), width
        )
        path = _smooth(hands[fall : rise + 1], width / 8)
        speed = np.linalg.norm(np.diff(path, axis=0), axis=-1)
        apart = np.linalg.norm(np.diff(poses[fall : rise + 1, _WRISTS], axis=1), axis=-1)
        # Between one swing's finish and the next one's top the hands dip too, but slowly, and they rest.
        sweeps = speed.min() > 0.15 * speed.max() and (lifted == 0 or width < 1.3 * (fall - lifted + 1))
        if (
            sweeps
            and np.median(apart) < _TOGETHER_M
            and abs((path[-1] - path[0]) @ _toward_left(poses, dip)) > _LEAST_DROP_M
        ):
            found.append(dip)
    # Bringing the club back from the finish retraces a swing, and yields to it as the slower.
    return [
        dip
        for dip in found
        if not any(
            other.width < dip.width
            and other.low < dip.low
            and (depth[other.next_high : dip.high] < depth[other.low] - _LEAST_DROP_M).all()
            for other in found
        )
    ]


def _rise(signal: Floats, start: float, stop: float, *, last: bool = False) -> float | None:
    """Where a signal first (or last) rises through zero between two places."""
    first = max(int(start), 0)
    part = signal[first : int(np.ceil(stop)) + 1]
    rises = np.flatnonzero((part[:-1] <= 0) & (part[1:] > 0))
    if not len(rises):
        return None
    at = first + int(rises[-1 if last else 0])
    return at + float(signal[at] / (signal[at] - signal[at + 1]))


def _events(
    poses: Floats, club_seen: Mask, dip: _Pass, earliest: int
) -> tuple[Literal["right", "left"], dict[str, float | None]]:
    """The golfer's handedness, and each event as a frame with its fraction. None lies before `earliest`."""
    hands, left = poses[:, _WRISTS].mean(axis=1), _toward_left(poses, dip)
    reach = round(dip.width / 2)
    leftward = (hands[min(dip.low + reach, len(hands) - 1)] - hands[max(dip.low - reach, 0)]) @ left > 0
    lead, target = ("left", left) if leftward else ("right", -left)
    shaft, height = poses[:, _HOSEL] - hands, -hands[:, 1]
    arm_up = height + poses[:, _POINT[f"{lead}_shoulder"], 1]
    highest = _smooth(height, dip.width / 8)[dip.high]
    # The hands' height as a share of their fall in the downswing.
    raised = (height - height[dip.low]) / (highest - height[dip.low])

    def by_club(guess: float | None, signal: Floats) -> float | None:
        """Where a signal of the club's rises near the hands' guess, if the club was seen there."""
        at = None if guess is None else _rise(signal, guess - dip.width / 5, guess + dip.width / 5)
        return at if at is not None and club_seen[int(at) : int(at) + 2].all() else guess

    address = toe_up = top = finish = None
    lifted = _rise(raised - 0.25, earliest, dip.high, last=True)
    if lifted is not None:
        address = _address(-hands @ target, lifted, dip.high, earliest)
        before = max(earliest, round(lifted - 3 * (dip.high - lifted)))
        rest = np.quantile(height[before : int(lifted) + 1], 0.2)
        hip_high = _rise(height - rest - _TOE_UP * (highest - rest), before, dip.high, last=True)
        toe_up = by_club(hip_high, -shaft[:, 1])
    if dip.high > 0 and (leaving := _rise(0.9 - raised, dip.high, dip.low, last=True)) is not None:
        top = max(leaving - _TOP_LEAD * dip.width, 0)
    down, up = _rise(0.4 - raised, dip.high, dip.low, last=True), _rise(raised - 0.4, dip.low, dip.next_high)
    bottom = dip.low if down is None or up is None else (down + up) / 2
    ball = shaft[int(address)] @ target if address is not None and club_seen[int(address)] else 0
    impact = by_club(bottom + _IMPACT_LAG * dip.width, shaft @ target - ball)
    if bottom + _FINISH_LAG * dip.width <= len(poses) - 1:
        finish = bottom + _FINISH_LAG * dip.width
    return "right" if leftward else "left", {
        "address": address,
        "toe_up": toe_up,
        "mid_backswing": _rise(arm_up, earliest, dip.high, last=True),
        "top": top,
        "mid_downswing": _rise(-arm_up, dip.high, dip.low, last=True),
        "impact": impact,
        "mid_follow_through": by_club(_rise(raised - _FOLLOW_THROUGH, dip.low, dip.next_high), -shaft[:, 1]),
        "finish": finish,
    }


def _address(back: Floats, lifted: float, top: float, earliest: int) -> float | None:
    """When the takeaway begins: the best fit to `back`, the way gone back, of a rest and then a parabola."""
    first = max(earliest, round(lifted - 3 * (top - lifted)))
    moving = _rise(
        back - np.quantile(back[first : int(lifted) + 1], 0.1) - _TAKEAWAY_M, first, top, last=True
    )
    if moving is None:
        return None
    frames = np.arange(max(first, round(moving - 1.2 * (top - moving))), int(moving) + 2)
    starts = np.linspace(frames[0] - 1, moving, 100)
    curves = (frames - starts[:, None]).clip(0) ** 2
    curves -= curves.mean(axis=1, keepdims=True)
    start = starts[(curves @ back[frames] / np.linalg.norm(curves, axis=1)).argmax()]
    return max(float(start - _ADDRESS_LEAD * (top - start)), earliest) if start >= earliest else None


def _described(
    handedness: Literal["right", "left"],
    places: dict[str, float | None],
    poses: Floats,
    times_s: Floats,
    club_seen: Mask,
) -> Swing:
    frames = np.arange(len(times_s))
    times = {
        name: None if at is None else float(np.interp(at, frames, times_s)) for name, at in places.items()
    }
    address, top, impact = times["address"], times["top"], times["impact"]
    tempo = speed = None
    if top is not None and impact is not None:
        tempo = None if address is None else (top - address) / (impact - top)
        if _DOWNSWING_S[0] <= impact - top <= _DOWNSWING_S[1] and (frame_rate(times_s) or 0) >= _LEAST_FPS:
            speed = _impact_speed(poses, times_s, club_seen, impact)
    nearest = {name: None if at is None else round(at) for name, at in places.items()}
    return Swing(handedness, nearest, times, tempo, speed)


def _impact_speed(poses: Floats, times_s: Floats, seen: Mask, impact_s: float) -> float | None:
    """The head's mean speed over the frames just before impact, if it was seen in all of them."""
    rows = np.flatnonzero((times_s <= impact_s) & (times_s >= impact_s - _BEFORE_IMPACT_S))
    if len(rows) < 2 or not seen[rows].all():
        return None
    steps = np.diff(poses[rows, _HOSEL + 1 :].mean(axis=1), axis=0)
    return float(np.linalg.norm(steps, axis=1).sum() / np.ptp(times_s[rows]))
