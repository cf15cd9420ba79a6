"""What a coach reads from one swing, from mocap or one camera. docs/reference/measures.md defines each.

A measure that the recording cannot give is left out of `Swing.measures`, and `Swing.unmeasured` says why.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from golfswing.arrays import Floats, Mask, mean_known
from golfswing.geometry.vectors import unit
from golfswing.swing.curves import chest_turn_deg, horizontal_line, pelvis_turn_deg, x_factor_deg
from golfswing.swing.head import HEAD, HOSEL, club_head
from golfswing.swing.head_path import bridge_gaps
from golfswing.swing.swing import LEAD_SIDE, Swing
from golfswing_schemas.skeleton import GOLFPOSE
from golfswing_schemas.tables import EVENTS

#: What is measured at each event, with its unit. The chest's turn at the top is `chest_turn_top_deg`.
AT_EVENTS = {
    "pelvis_turn": "deg",
    "chest_turn": "deg",
    "x_factor": "deg",
    "forward_bend": "deg",
    "side_bend": "deg",
    "sway": "m",
    "lift": "m",
}
#: The segments whose order of peak speeds is the kinematic sequence.
SEGMENTS = ("pelvis", "chest", "arm", "club")

#: One camera cannot measure along a direction that is nearer than this to its line of sight.
_MIN_VIEW_ANGLE_DEG = 40
#: A downswing takes this long. If it seems to take longer, a video is slow motion.
_DOWNSWING_S = (0.14, 0.55)
#: The peaks of the segments are about a tenth of the downswing apart.
_MIN_DOWNSWING_FRAMES = 18
#: For the head's speed. A video that plays at 60 may be half speed, which its downswing would not show.
_MIN_VIDEO_FPS = 95
#: In a video, the head's speed is taken this near to impact, over this long: shares of the downswing.
_BEFORE_IMPACT, _SPEED_SPAN = 0.13, 0.055
#: Near impact, the head's speed changes by less than this factor, even as it hits the ball.
_MAX_SPEED_RATIO = 2
#: Above the record of long-drive contests.
_FASTEST_HEAD_MPS = 76
#: The standard error of the takeaway, top and impact that are found in a video, as shares of the downswing.
_VIDEO_EVENT_ERRORS = np.array([0.2, 0.08, 0.02])

_TURNS = ("pelvis_turn", "chest_turn", "x_factor")
#: The pelvis starts through a little before the top, and recoils a little at the finish.
_WRONG_WAY_DEG = 12
_WRONG_WAY = "The estimated body turns against the swing, so its depths are wrong. Film from two sides."


class _Unmeasured(Exception):
    """Its message is the reason why a measure is absent."""


@dataclass(frozen=True, eq=False)
class Motion:
    """Poses (F, 22, 3) of the skeleton golfpose, in metres and NaN where missing, at `times_s` (F,)."""

    poses_m: Floats
    times_s: Floats
    #: (3,) The vertical, in the frame of the poses, which must be right-handed.
    up: Floats
    #: (F, 22) For poses from one camera, which looks along z: the points that were found in the picture.
    found: Mask | None = None

    @classmethod
    def from_video(cls, poses_m: Floats, times_s: Floats, found: Mask) -> Self:
        """Poses in the frame of one camera, which is taken to be level. They may be relative to the root."""
        return cls(poses_m, times_s, np.array([0.0, -1, 0]), found)

    def during(self, swing: Swing) -> Self:
        """The frames from the swing's first event to its last."""
        known = [time for time in swing.events_s.values() if time is not None] or [self.times_s[0]]
        first, last = np.searchsorted(self.times_s, [min(known), max(known)])
        rows = slice(max(first - 1, 0), last + 1)
        found = None if self.found is None else self.found[rows]
        return replace(self, poses_m=self.poses_m[rows], times_s=self.times_s[rows], found=found)


def measure_swing(swing: Swing, motion: Motion) -> Swing:
    """The swing with its `measures`, and in `unmeasured` the reason for each one that is absent."""
    measurer = _Measurer(swing, motion.during(swing))
    measures: dict[str, float | str] = {}
    reasons: dict[str, str] = {}
    for quantity, units in AT_EVENTS.items():
        for event in EVENTS:
            try:
                measures[f"{quantity}_{event}_{units}"] = measurer.at_event(quantity, event)
            except _Unmeasured as reason:
                reasons[f"{quantity}_{event}_{units}"] = str(reason)
    for names, find in (
        (("tempo", "tempo_uncertainty"), measurer.tempo),
        (("head_speed_mps",), measurer.head_speed),
        (("sequence", *(f"{segment}_peak_share" for segment in SEGMENTS)), measurer.sequence),
    ):
        try:
            measures |= zip(names, find(), strict=True)
        except _Unmeasured as reason:
            reasons |= dict.fromkeys(names, str(reason))
    tempo, speed = (float(measures[n]) if n in measures else None for n in ("tempo", "head_speed_mps"))
    return replace(swing, measures=measures, unmeasured=reasons, tempo=tempo, impact_speed_mps=speed)


def swing_curves(swing: Swing, motion: Motion) -> tuple[Floats, dict[str, Floats]]:
    """The times (T,) of the swing's frames, and the values (T,) of each of `AT_EVENTS` that can be given."""
    measurer = _Measurer(swing, motion.during(swing))
    times_s = measurer.motion.times_s
    invalid = times_s > measurer.turns_valid_until_s
    return times_s, {
        name: np.where(invalid & (name in _TURNS), np.nan, measurer.curves[name])
        for name in AT_EVENTS
        if not measurer.why_absent(name)
    }


def _unwrapped(turn_deg: Floats) -> Floats:
    """A full finish may pass −180°, and must not then read as a turn back. No backswing comes near 150°."""
    return np.where(turn_deg > 150, turn_deg - 360, turn_deg)


@dataclass(frozen=True, eq=False)
class _Measurer:
    """One swing's frames. The methods that measure raise `_Unmeasured`."""

    swing: Swing
    motion: Motion

    @property
    def lead(self) -> str:
        return LEAD_SIDE[self.swing.handedness]

    @property
    def rate_hz(self) -> float:
        return 1 / float(np.median(np.diff(self.motion.times_s)))

    def point(self, name: str) -> Floats:
        return self.motion.poses_m[:, GOLFPOSE.index(name)]

    def time_of(self, event: str) -> float:
        time_s = self.swing.takeaway_s if event == "takeaway" else self.swing.events_s[event]
        if time_s is None:
            raise _Unmeasured(f"The event '{event}' was not found.")
        return time_s

    @cached_property
    def axes(self) -> tuple[Floats, Floats, Floats]:
        """Unit vectors toward the target, toward the ball, and up. The feet give them until they turn."""
        up, times = unit(self.motion.up), self.motion.times_s
        planted = times <= (self.swing.events_s["top"] or times[0])
        left = unit(mean_known(horizontal_line(self.motion.poses_m[planted], "foot", up), axis=0))
        return left if self.lead == "left" else -left, np.cross(left, up), up

    @cached_property
    def curves(self) -> dict[str, Floats]:
        poses, hand, (target, ball, up) = self.motion.poses_m, self.swing.handedness, self.axes
        address = int(np.abs(self.motion.times_s - (self.swing.events_s["address"] or 0)).argmin())
        trunk, pelvis = self.point("thorax") - self.point("root"), self.point("root")
        if self.motion.found is not None:  # The camera may move, so the planted lead foot is the origin.
            pelvis = pelvis - self.point(f"{self.lead}_foot")
        return {
            "pelvis_turn": _unwrapped(pelvis_turn_deg(poses, up, address, hand)),
            "chest_turn": _unwrapped(chest_turn_deg(poses, up, address, hand)),
            "x_factor": x_factor_deg(poses, up, hand),
            "forward_bend": np.degrees(np.arctan2(trunk @ ball, trunk @ up)),
            "side_bend": np.degrees(np.arctan2(-trunk @ target, trunk @ up)),
            "sway": (pelvis - pelvis[address]) @ target,
            "lift": (pelvis - pelvis[address]) @ up,
        }

    @cached_property
    def turns_valid_until_s(self) -> float:
        """Until when the turns are believed: throughout, up to impact, or never.

        A body turns back until the top, and then through. One camera can mistake near for far, and then the
        estimate turns the wrong way between two events.
        """
        events, top_s = self.swing.events_s, self.swing.events_s["top"]
        if self.motion.found is None or top_s is None:
            return math.inf
        times_s = np.array([time for time in events.values() if time is not None])
        turns = [np.interp(times_s, self.motion.times_s, self.curves[name]) for name in _TURNS[:2]]
        wrong = (np.diff(turns) * np.where(times_s[1:] <= top_s, -1, 1) > _WRONG_WAY_DEG).any(axis=0)
        if not wrong.any():
            return math.inf
        impact_s = events["impact"]
        return impact_s if impact_s is not None and times_s[1:][wrong].min() > impact_s else -math.inf

    def why_absent(self, quantity: str) -> str | None:
        """Why this recording cannot give a quantity at any moment, if it cannot."""
        from_address = quantity in ("pelvis_turn", "chest_turn", "sway", "lift")
        if from_address and self.swing.events_s["address"] is None:
            return "The event 'address', from which it is counted, was not found."
        if (found := self.motion.found) is None:
            return None
        if quantity in _TURNS and self.turns_valid_until_s == -math.inf:
            return _WRONG_WAY
        target, ball, _ = np.abs(np.array(self.axes)[:, 2]) > math.cos(math.radians(_MIN_VIEW_ANGLE_DEG))
        if target and quantity in ("side_bend", "sway", "head_speed"):
            rate = ", at 100 frames a second or more" if quantity == "head_speed" else ""
            return f"The camera looks down the line, so this motion is in depth. Film from the front{rate}."
        if ball and quantity == "forward_bend":
            return "The camera faces the golfer, so this angle is in depth. Film down the line."
        if quantity in ("sway", "lift") and found[:, GOLFPOSE.index(f"{self.lead}_foot")].mean() < 0.5:
            return "The lead foot, against which it is measured, is hidden or out of the picture."
        return None

    def at_event(self, quantity: str, event: str) -> float:
        if reason := self.why_absent(quantity):
            raise _Unmeasured(reason)
        if quantity in _TURNS and self.time_of(event) > self.turns_valid_until_s:
            raise _Unmeasured(_WRONG_WAY)
        value = float(np.interp(self.time_of(event), self.motion.times_s, self.curves[quantity]))
        if math.isnan(value):
            raise _Unmeasured("A point that it needs is missing.")
        return value

    def tempo(self) -> list[float]:
        """The ratio, and twice its standard error."""
        takeaway, top, impact = map(self.time_of, ("takeaway", "top", "impact"))
        back, down = top - takeaway, impact - top
        if self.swing.tempo is None or (self.motion.found is not None and back < down):
            raise _Unmeasured("The backswing seems quicker than the downswing, as when a video slows down.")
        errors_s = np.full(3, 1 / self.rate_hz / math.sqrt(12))
        if self.motion.found is not None:
            errors_s = np.hypot(errors_s, _VIDEO_EVENT_ERRORS * down)
        return [self.swing.tempo, 2 * float(np.linalg.norm(errors_s * (down, back + down, back))) / down**2]

    def head_speed(self) -> list[float]:
        """Just before impact."""
        if self.motion.found is not None:
            return [self._video_head_speed(self.motion.found)]
        self.time_of("impact")
        if self.swing.impact_speed_mps is None:
            raise _Unmeasured("The club head is missing just before impact.")
        return [self.swing.impact_speed_mps]

    def _video_head_speed(self, found: Mask) -> float:
        if reason := self.why_absent("head_speed"):
            raise _Unmeasured(reason)
        top, impact, times = self.time_of("top"), self.time_of("impact"), self.motion.times_s
        if not _DOWNSWING_S[0] <= impact - top <= _DOWNSWING_S[1]:
            raise _Unmeasured(
                f"The downswing takes {impact - top:.2f} s, so the video does not play in real time. "
                "Give the camera's true rate, with --capture-fps."
            )
        if self.rate_hz < _MIN_VIDEO_FPS:
            raise _Unmeasured(
                f"The video has {self.rate_hz:.0f} frames a second. Record 100 a second or more. If it is "
                "slow motion, give the camera's true rate, with --capture-fps."
            )
        near = (times <= impact) & (times >= impact - _BEFORE_IMPACT * (impact - top))
        rows = np.flatnonzero(near & found[:, HOSEL] & np.isfinite(self.motion.poses_m[:, HEAD]).all((1, 2)))
        if len(rows) < 2:
            raise _Unmeasured(
                "The club head was not found in two frames just before impact. It may be hidden, out of the "
                "picture, or blurred by a slow shutter."
            )
        # The head is still gaining speed, so only the last of these frames are used.
        first = np.searchsorted(times[rows], times[rows[-1]] - _SPEED_SPAN * (impact - top), side="right") - 1
        rows = rows[max(first, 0) :]
        # The head moves toward the target and down. What the poses say of depth is mostly noise.
        target, _, up = self.axes
        head = club_head(self.motion.poses_m) @ np.column_stack([target, up])
        about = np.abs(times - impact) <= _BEFORE_IMPACT * (impact - top)
        speeds = np.linalg.norm(np.diff(head[about], axis=0), axis=1) / np.diff(times[about])
        speed = float(np.linalg.norm(np.diff(head[rows], axis=0), axis=1).sum() / np.ptp(times[rows]))
        if speed > _FASTEST_HEAD_MPS or speeds.max() > _MAX_SPEED_RATIO * speeds.min():
            raise _Unmeasured("The club head jumps about near impact, so it was found in a wrong place.")
        return speed

    def sequence(self) -> list[float | str]:
        """The segments in the order of their peak speeds, then each peak as a share of the downswing."""
        if self.motion.found is not None:
            raise _Unmeasured("One camera cannot time the peaks: the body turns in depth. It needs mocap.")
        top, impact, times = self.time_of("top"), self.time_of("impact"), self.motion.times_s
        if (count := np.count_nonzero((times >= top) & (times < impact))) < _MIN_DOWNSWING_FRAMES:
            raise _Unmeasured(
                f"The downswing has {count} frames, and this needs {_MIN_DOWNSWING_FRAMES}. "
                "Record 100 a second or more."
            )
        lines = (
            self.point("left_hip") - self.point("right_hip"),
            self.point("left_shoulder") - self.point("right_shoulder"),
            self.point(f"{self.lead}_wrist") - self.point(f"{self.lead}_shoulder"),
            self.point("hosel") - self.point("shaft"),
        )
        share = (times - top) / (impact - top)
        rows, peaks = (share >= 0) & (share <= 1), {}
        for segment, line in zip(SEGMENTS, lines, strict=True):
            direction, known = bridge_gaps(unit(line), self.rate_hz)
            if not known[rows].all():
                raise _Unmeasured(f"A point of the {segment} is missing in the downswing.")
            speed = np.linalg.norm(np.gradient(direction, times, axis=0), axis=-1)
            peaks[segment] = float(share[rows][gaussian_filter1d(speed, rows.sum() / 20)[rows].argmax()])
        return [", ".join(sorted(SEGMENTS, key=peaks.__getitem__)), *peaks.values()]
