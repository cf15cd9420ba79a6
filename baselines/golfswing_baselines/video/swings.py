"""The swings of a video, with GolfDB's eight events, from its lifted poses.

`golfswing.swing` does this for mocap, by the club head's speed. In a video the head is often a blur, and the
rate of slow motion is unknown. So this starts from the hands, and measures time by the swing itself.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, peak_widths

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing_baselines.view import frame_rate
from golfswing_schemas.skeleton import GOLFPOSE
from golfswing_schemas.tables import EVENTS

_POINT = {name: index for index, name in enumerate(GOLFPOSE.keypoints)}
_WRISTS, _HOSEL = [_POINT["left_wrist"], _POINT["right_wrist"]], _POINT["hosel"]
#: The hands of a swing fall and rise at least this far, travel as far sideways, and stay this close together.
_LEAST_DROP_M, _TOGETHER_M = 0.25, 0.3
_SWUNG = [_POINT[name] for name in ("left_elbow", "right_elbow", "left_wrist", "right_wrist", "hosel")]
_TOP_RAD, _TOP_LEAD, _TAKEAWAY_M, _ADDRESS_LEAD, _STOPPED = 0.1, 0.15, 0.5, 0.0, 0.06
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
            handedness, events = _events(part, dip, after)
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
    poses: Floats, dip: _Pass, earliest: int
) -> tuple[Literal["right", "left"], dict[str, float | None]]:
    """The golfer's handedness, and each event as a frame with its fraction."""
    hands, left = poses[:, _WRISTS].mean(axis=1), _toward_left(poses, dip)
    reach = round(dip.width / 2)
    leftward = (hands[min(dip.low + reach, len(hands) - 1)] - hands[max(dip.low - reach, 0)]) @ left > 0
    lead, target = ("left", left) if leftward else ("right", -left)
    head, shaft = poses[:, _HOSEL], poses[:, _HOSEL] - hands
    arm_up = poses[:, _POINT[f"{lead}_shoulder"], 1] - poses[:, _POINT[f"{lead}_wrist"], 1]

    def angle(vectors: Floats) -> Floats:
        """From straight down, growing towards the target. It is unwrapped about the hands' lowest place."""
        turned = np.unwrap(np.arctan2(vectors @ target, vectors[:, 1]))
        return np.asarray(turned - 2 * np.pi * np.round(turned[dip.low] / (2 * np.pi)))

    arms = angle(hands - poses[:, _POINT["thorax"]])
    top = _top(arms + angle(shaft) / 2, dip)
    turn = dip.high if top is None else top
    begun = _rise(hands[dip.low, 1] - _LEAST_DROP_M - hands[:, 1], earliest, turn, last=True)
    address = None if begun is None else _address(-(head + hands) @ target, begun, turn, earliest)
    ball = 0 if address is None else (head[int(address)] - poses[int(address), _POINT["right_foot"]]) @ target
    along = (head - poses[:, _POINT["right_foot"]]) @ target - ball if address is not None else shaft @ target
    impact = _rise(along, dip.low - dip.width / 2, dip.low + dip.width / 2, last=True)
    bottom = dip.low if impact is None else impact
    start = earliest if address is None else address
    return "right" if leftward else "left", {
        "address": address,
        "toe_up": _rise(-shaft[:, 1], start, turn) if begun is not None else None,
        "mid_backswing": _rise(arm_up, start if begun is None else begun, turn),
        "top": top,
        "mid_downswing": _rise(-arm_up, turn, bottom, last=True),
        "impact": impact,
        "mid_follow_through": _rise(-shaft[:, 1], bottom, dip.next_high),
        "finish": _finish(poses, bottom, dip.width),
    }


def _top(turned: Floats, dip: _Pass) -> float | None:
    """When the arms and the club, whose angles add up to `turned`, start down."""
    first = max(dip.high - round(dip.width), 0)
    part = _smooth(turned, dip.width / 12)[first : dip.low + 1]
    furthest = int(part.argmin())
    leaving = _rise(part - part[furthest] - _TOP_RAD, furthest, len(part))
    return None if leaving is None or first + furthest == 0 else first + leaving - _TOP_LEAD * dip.width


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


def _finish(poses: Floats, impact: float, width: float) -> float | None:
    """When the arms and the club have all but stopped, or are at their slowest before they come down."""
    part = _smooth(poses[int(impact) : int(impact + 8 * width), _SWUNG], width / 4)
    speed = np.linalg.norm(np.diff(part, axis=0), axis=-1).mean(axis=1)
    if len(speed) < 2 * width:
        return None
    speed = speed[round(width) :] / speed.max()
    over = np.flatnonzero((speed < _STOPPED) | (speed > np.minimum.accumulate(speed) + _STOPPED))
    return float(int(impact) + round(width) + speed[: over[0] + 1].argmin() + 1) if len(over) else None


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
