"""One swing and its events, whether it was found in mocap or in a video."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from golfswing.arrays import Floats
from golfswing_schemas.tables import EVENTS

Handedness = Literal["right", "left"]
#: By handedness, the side of the body that is nearer to the target.
LEAD_SIDE = {"right": "left", "left": "right"}

# Two events may fall within one frame, and are then not out of order.
_SAME_FRAME = 0.5


@dataclass(frozen=True)
class Swing:
    """One swing, from mocap or a video, with its eight events and its measures.

    An event that is cut off or hidden is None, and so is what depends on it. Events are in order.
    """

    handedness: Handedness
    #: By the names `address`, `toe_up`, `mid_backswing`, `top`, `mid_downswing`, `impact`,
    #: `mid_follow_through` and `finish`. A time may lie between frames.
    events_s: dict[str, float | None]
    #: Of the club head.
    peak_speed_mps: float | None = None
    impact_speed_mps: float | None = None
    #: The time from takeaway to top, over that from top to impact.
    tempo: float | None = None
    #: When the club starts back. In mocap this is `address`. In a video, `address` is GolfDB's, and earlier.
    takeaway_s: float | None = None
    #: The frame of the video, or the sample of the mocap, nearest to each event.
    events_frame: dict[str, int | None] = field(default_factory=lambda: dict.fromkeys(EVENTS))
    #: By name, with the unit in the name, such as `chest_turn_top_deg`. Only `sequence` is text.
    measures: dict[str, float | str] = field(default_factory=dict, repr=False)
    #: For each measure that is absent, the reason.
    unmeasured: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def at_frames(
        cls,
        handedness: Handedness,
        frames: Mapping[str, float | None],
        times_s: Floats,
        *,
        takeaway: float | None,
    ) -> "Swing":
        """A swing from its events and takeaway as frames with fractions. `times_s` has each frame's time.

        Events that are out of order become None.
        """
        names = (EVENTS[0], "takeaway", *EVENTS[1:])
        given = {**frames, "takeaway": takeaway}
        kept = _in_order({name: at for name in names if (at := given[name]) is not None})
        times = {name: float(np.interp(at, np.arange(len(times_s)), times_s)) for name, at in kept.items()}
        tempo = None
        if {"takeaway", "top", "impact"} <= set(times) and times["impact"] > times["top"]:
            tempo = (times["top"] - times["takeaway"]) / (times["impact"] - times["top"])
        return cls(
            handedness,
            {name: times.get(name) for name in EVENTS},
            tempo=tempo,
            takeaway_s=times.get("takeaway"),
            events_frame={name: round(kept[name]) if name in kept else None for name in EVENTS},
        )

    def shifted(self, frames: int, seconds: float) -> "Swing":
        """The same swing in a recording that starts this many frames and seconds earlier."""
        return replace(
            self,
            events_s={name: None if at is None else at + seconds for name, at in self.events_s.items()},
            takeaway_s=None if self.takeaway_s is None else self.takeaway_s + seconds,
            events_frame={n: None if at is None else at + frames for n, at in self.events_frame.items()},
        )


def _in_order(frames: dict[str, float]) -> dict[str, float]:
    """Drop the events that are out of order with impact, then with the top, and then with any other."""
    for trusted in (["impact"], ["top"], list(frames)):
        order = list(frames)
        frames = {
            name: at
            for name, at in frames.items()
            if all(
                (at - frames[other]) * np.sign(order.index(name) - order.index(other)) >= -_SAME_FRAME
                for other in trusted
                if other in frames
            )
        }
    return dict(zip(frames, np.maximum.accumulate(list(frames.values())).tolist(), strict=True))
