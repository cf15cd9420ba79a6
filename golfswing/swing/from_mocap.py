"""Finding the swings in mocap, with GolfDB's eight events in each, from the path of the club head."""

import math
from dataclasses import replace

import numpy as np

from golfswing.arrays import Floats, mean_known
from golfswing.geometry.track import Track
from golfswing.swing.arc import Arc, trace_arc
from golfswing.swing.curves import club_head_speed_mps
from golfswing.swing.head import HEAD, HOSEL, WRISTS, club_head
from golfswing.swing.head_path import bridge_gaps, head_path
from golfswing.swing.measures import Motion, measure_swing
from golfswing.swing.signals import rising_crossing
from golfswing.swing.swing import LEAD_SIDE, Handedness, Swing
from golfswing_schemas.skeleton import GOLFPOSE

#: A swing is at least this fast. Waggles, putts and the lowering of the club are slower.
MIN_SPEED_MPS = 6.0
# How far before and after its fastest moment a swing may reach.
_BEFORE_S, _AFTER_S = 6.0, 3.0
# Peaks of speed that are closer than this belong to one swing.
_APART_S = 0.25


def find_swings(track: Track, up: Floats, handedness: Handedness | None = None) -> list[Swing]:
    """The swings of a track, in order of time. Its skeleton must be golfpose: see `has_swings`.

    `up` (3,) points up in the track's world. `handedness` overrides what each swing's direction shows.
    """
    path = head_path(track)
    if path is None:
        return []
    up = np.asarray(up, dtype=np.float64) / np.linalg.norm(up)
    floor_m = float(np.nanpercentile(np.fmin.reduce(track.positions_m @ up, axis=1), 2))
    rate = track.rate_hz

    found: dict[int, Swing] = {}
    # Fastest first: bringing the club back from the finish retraces a swing, and must not count.
    for peak in _peaks(path.speed_mps, _APART_S * rate):
        first = max(peak - round(_BEFORE_S * rate), 0)
        window = slice(first, peak + round(_AFTER_S * rate))
        arc = trace_arc(path.cut(window), peak - first, up, floor_m)
        if arc is None or (arc.top is None and arc.impact is None):
            continue
        reach = arc.start or arc.reversal
        if not any(reach <= bottom - first <= arc.bottom for bottom in found):
            part = Track(
                track.positions_m[window], track.provenance[window], rate, track.start_s + first / rate
            )
            swing = _measured_swing(part, arc, up, handedness or _handedness(part, arc, up))
            found[first + arc.bottom] = swing.shifted(first, 0)
    return [found[bottom] for bottom in sorted(found)]


def _peaks(speed_mps: Floats, apart: float) -> list[int]:
    """The samples at which the speed peaks, fastest first, without those within `apart` of a faster one."""
    middle = speed_mps[1:-1]
    tops = 1 + np.flatnonzero(
        (middle >= MIN_SPEED_MPS) & (middle > speed_mps[:-2]) & (middle >= speed_mps[2:])
    )
    peaks: list[int] = []
    for top in tops[np.argsort(-speed_mps[tops])].tolist():
        if all(abs(top - peak) >= apart for peak in peaks):
            peaks.append(top)
    return peaks


def _handedness(track: Track, arc: Arc, up: Floats) -> Handedness:
    """A right-hander who faces the ball has the target on the left."""
    poses = track.positions_m[arc.reversal : arc.bottom + 1]
    golfer = mean_known(poses[:, GOLFPOSE.part_indices("golfer")].reshape(-1, 3), axis=0)
    facing = club_head(track.positions_m[arc.bottom]) - golfer
    if not np.isfinite(facing).all():
        facing = arc.outward
    return "right" if np.cross(up, facing) @ arc.forward > 0 else "left"


def _measured_swing(track: Track, arc: Arc, up: Floats, handedness: Handedness) -> Swing:
    def level(upper: Floats, lower: Floats, start: int, stop: int) -> float | None:
        """When the first point rises past the second."""
        between, seen = bridge_gaps(upper - lower, track.rate_hz)
        return rising_crossing(between @ up, start, stop, seen=seen)

    shoulder = track.positions_m[:, GOLFPOSE.index(f"{LEAD_SIDE[handedness]}_shoulder")]
    wrist = track.positions_m[:, GOLFPOSE.index(f"{LEAD_SIDE[handedness]}_wrist")]
    hands = _first_defined(track, [GOLFPOSE.index("shaft")], WRISTS)
    tip = _first_defined(track, [HOSEL], HEAD)
    events = {
        "address": arc.address,
        "toe_up": level(tip, hands, arc.start, arc.reversal),
        "mid_backswing": level(wrist, shoulder, arc.start, arc.reversal),
        "top": arc.top,
        "mid_downswing": level(shoulder, wrist, arc.reversal, arc.bottom),
        "impact": arc.impact,
        "mid_follow_through": level(tip, hands, arc.bottom, arc.stop),
        "finish": arc.finish,
    }
    peak, at_impact = _speeds(track, arc)
    swing = Swing.at_frames(handedness, events, track.times_s, takeaway=arc.address)
    swing = replace(swing, peak_speed_mps=peak, impact_speed_mps=at_impact)
    return measure_swing(swing, Motion(track.positions_m, track.times_s, up))


def _first_defined(track: Track, *choices: list[int]) -> Floats:
    """(F, 3): the mean of the first choice of keypoints that the track has at all."""
    paths = [mean_known(track.positions_m[:, points], axis=1) for points in choices]
    return next((path for path in paths if np.isfinite(path).any()), paths[0])


def _speeds(track: Track, arc: Arc) -> tuple[float | None, float | None]:
    """The peak speed, and that at impact: the faster of the step before impact and the step through it."""
    if arc.impact is None:
        return None, None
    steps = club_head_speed_mps(track.positions_m, track.times_s)[1:]
    last = max(math.floor(arc.impact) - 1, 0)
    if np.isnan(steps[last]):
        return None, None
    peak = np.nanmax(steps[min(arc.reversal, last) : arc.stop + 1])
    return float(peak), float(np.nanmax(steps[last : last + 2]))
