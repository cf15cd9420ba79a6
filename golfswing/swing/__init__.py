"""Swings, with their events, phases and measures, from 3D keypoints. See docs/reference/measures.md."""

from typing import TYPE_CHECKING

from golfswing.lazy import lazy_names

if TYPE_CHECKING:
    from golfswing.swing.curves import (
        chest_turn_deg,
        club_head_speed_mps,
        pelvis_turn_deg,
        shaft_direction,
        x_factor_deg,
    )
    from golfswing.swing.from_mocap import find_swings
    from golfswing.swing.from_video import find_video_swings
    from golfswing.swing.head import club_head, has_swings
    from golfswing.swing.head_path import head_speed_mps
    from golfswing.swing.measures import Motion, measure_swing, swing_curves
    from golfswing.swing.phase import phases
    from golfswing.swing.swing import Swing

__all__ = [
    "Motion",
    "Swing",
    "chest_turn_deg",
    "club_head",
    "club_head_speed_mps",
    "find_swings",
    "find_video_swings",
    "has_swings",
    "head_speed_mps",
    "measure_swing",
    "pelvis_turn_deg",
    "phases",
    "shaft_direction",
    "swing_curves",
    "x_factor_deg",
]

# Finding swings needs much of scipy, which is slow to import. `Swing` and the curves need none of it.
_HOMES = dict.fromkeys(__all__, ".curves") | {
    "Swing": ".swing",
    "find_swings": ".from_mocap",
    "find_video_swings": ".from_video",
    "head_speed_mps": ".head_path",
    "phases": ".phase",
    **dict.fromkeys(("club_head", "has_swings"), ".head"),
    **dict.fromkeys(("Motion", "measure_swing", "swing_curves"), ".measures"),
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
