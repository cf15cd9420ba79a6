"""Swings, their events and phases, computed from 3D keypoints. See docs/reference/gaps-and-swings.md."""

from golfswing.swing.events import Swing, find_swings
from golfswing.swing.head import club_head, has_swings, head_speed_mps
from golfswing.swing.phase import phases

__all__ = ["Swing", "club_head", "find_swings", "has_swings", "head_speed_mps", "phases"]
