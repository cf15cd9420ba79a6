"""Clubs. A club's frame has its origin at the end of the grip, z up the shaft and x toward the toe."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats
from golfswing_builders.simulator.body.segments import turn

BALL_RADIUS_M = 0.0214


@dataclass(frozen=True)
class Club:
    """`head_m` is the head's size: heel to toe, face to back, and sole to top.

    `ball_m` is how far ahead of the stance's middle the ball is played, and `tee_m` how far above the floor.
    """

    name: str
    length_m: float
    head_m: tuple[float, float, float]
    loft_deg: float
    speed_m_s: tuple[float, float]
    half_stance_m: float
    bend_deg: float
    ball_m: float
    tee_m: float
    lie_deg: float = 60.0
    #: The sign of y on the side of the face: −1 for a left-hander's club.
    face: float = 1.0

    def on_head(self, points_m: ArrayLike) -> Floats:
        """Points (..., 3) in the club's frame, given from the heel: toward the toe, the target, and up."""
        points = np.asarray(points_m, dtype=np.float64) * (1, self.face, 1)
        return np.asarray(points @ turn("y", 90 - self.lie_deg).T - (0, 0, self.length_m))

    @property
    def ball_at_impact_m(self) -> Floats:
        """The centre of a ball that touches the middle of the face, in the club's frame."""
        return self.on_head((0.55 * self.head_m[0], BALL_RADIUS_M + 0.008, BALL_RADIUS_M))


CLUBS = (
    Club("driver", 1.14, (0.115, 0.105, 0.06), 11, (39, 50), 0.25, 28, 0.13, 0.025),
    Club("hybrid", 1.02, (0.095, 0.06, 0.04), 21, (35, 43), 0.23, 31, 0.05, 0.0),
    Club("7-iron", 0.94, (0.085, 0.018, 0.052), 33, (33, 40), 0.21, 33, 0.01, 0.0),
    Club("wedge", 0.9, (0.082, 0.02, 0.058), 48, (32.5, 36), 0.19, 35, -0.01, 0.0),
)
