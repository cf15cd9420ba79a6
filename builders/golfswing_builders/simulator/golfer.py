"""A simulated golfer: a body, habits of movement, clothes, and where a technician put the markers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from golfswing_builders.simulator.body import Body, draw_body

Seed = int | Sequence[int]
Handedness = Literal["right", "left"]
_LEFT_HANDED_SHARE = 0.2


@dataclass(frozen=True)
class Golfer:
    """`tempo` is the backswing's length over the downswing's. `power` and `suppleness` run from 0 to 1.

    The three seeds fix what is the same in all of this golfer's swings.
    """

    body: Body
    handedness: Handedness
    tempo: float
    power: float
    suppleness: float
    habit_seed: int
    marker_seed: int
    clothes_seed: int


def draw_golfer(seed: Seed, handedness: Handedness | None = None) -> Golfer:
    """The golfer of a seed. One in five is left-handed, unless `handedness` is given."""
    rng = np.random.default_rng(seed)
    drawn: Handedness = "left" if rng.random() < _LEFT_HANDED_SHARE else "right"
    return Golfer(
        body=draw_body(rng),
        handedness=handedness or drawn,
        tempo=rng.uniform(2.85, 3.55),
        power=rng.random(),
        suppleness=rng.random(),
        habit_seed=int(rng.integers(2**62)),
        marker_seed=int(rng.integers(2**62)),
        clothes_seed=int(rng.integers(2**62)),
    )
