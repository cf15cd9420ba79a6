"""Solve a camera from the motion that it filmed. See docs/reference/calibration.md."""

from golfswing_builders.calibration.from_motion.solve import solve_camera
from golfswing_builders.calibration.from_motion.uncertainty import Solution

__all__ = ["Solution", "solve_camera"]
