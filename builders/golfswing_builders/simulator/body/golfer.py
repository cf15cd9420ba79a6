"""A simulated golfer: a body, habits of movement, clothes, and where a technician put the markers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from golfswing_builders.simulator.body.segments import Body, draw_body

Seed = int | Sequence[int]
Handedness = Literal["right", "left"]
_LEFT_HANDED_SHARE = 0.2


@dataclass(frozen=True)
class Golfer:
    """`tempo` is the backswing's length over the downswing's. `suppleness` runs from 0 to 1.

    `power` is 0 for a steady club golfer and 1 for a strong one; a beginner has less, and a tour player more.
    A `varied` golfer has a technique of their own, and any other swings by the textbook. The three seeds fix
    what is the same in all of this golfer's swings.
    """

    body: Body
    handedness: Handedness
    tempo: float
    power: float
    suppleness: float
    habit_seed: int
    marker_seed: int
    clothes_seed: int
    varied: bool = False


def draw_golfer(seed: Seed, handedness: Handedness | None = None, *, varied: bool = False) -> Golfer:
    """Return the golfer of a seed. One in five is left-handed, unless `handedness` is given.

    With `varied`, golfers differ widely in body, technique and speed. Without, all have a sound swing.
    """
    rng = np.random.default_rng(seed)
    drawn: Handedness = "left" if rng.random() < _LEFT_HANDED_SHARE else "right"
    return Golfer(
        body=draw_body(rng, varied=varied),
        handedness=handedness or drawn,
        tempo=rng.triangular(2.2, 3.2, 4.8) if varied else rng.uniform(2.85, 3.55),
        power=rng.uniform(-0.7, 1.9) if varied else rng.random(),
        suppleness=rng.random(),
        habit_seed=int(rng.integers(2**62)),
        marker_seed=int(rng.integers(2**62)),
        clothes_seed=int(rng.integers(2**62)),
        varied=varied,
    )
