"""Solve a camera from the motion that it filmed. See docs/reference/solving.md."""

from golfswing_builders.solve.judging import Solution
from golfswing_builders.solve.solving import solve_camera

__all__ = ["Solution", "solve_camera"]
