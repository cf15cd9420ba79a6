"""Swings, their events and phases, computed from 3D keypoints. See docs/reference/gaps-and-swings.md."""

from golfswing.swing.events import find_swings
from golfswing.swing.head import club_head, has_swings, head_speed_mps
from golfswing.swing.measures import (
    chest_turn_deg,
    club_head_speed_mps,
    pelvis_turn_deg,
    shaft_direction,
    x_factor_deg,
)
from golfswing.swing.phase import phases
from golfswing.swing.swing import Swing

__all__ = [
    "Swing",
    "chest_turn_deg",
    "club_head",
    "club_head_speed_mps",
    "find_swings",
    "has_swings",
    "head_speed_mps",
    "pelvis_turn_deg",
    "phases",
    "shaft_direction",
    "x_factor_deg",
]
