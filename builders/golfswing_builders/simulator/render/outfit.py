"""What a person wears, and the shape of the flesh under it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.simulator.render.mesh import TILE
from golfswing_builders.simulator.render.noise import draw_colour, draw_field

DARK, WHITE, STEEL = np.array([[30.0, 28, 28], [235, 238, 238], [190, 186, 182]])
_SKINS = np.array([[172.0, 186, 228], [122, 146, 200], [86, 110, 168], [48, 60, 90]])
_HAIRS = np.array([[22.0, 22, 25], [30, 40, 58], [45, 70, 105], [110, 160, 195], [170, 170, 172]])


@dataclass(frozen=True, eq=False)
class Outfit:
    """Colours are BGR (3,), and the cloths `shirt`, `sleeve` and `trousers` are tiles (TILE, TILE, 3).

    `sleeves` and `legs` say how far the cloth reaches: 1 is the elbow or knee, and 2 the wrist or ankle.
    `looseness_m` is the room in the shirt and in the trousers. `belly` and `bust` run from 0 to 1.
    """

    skin: Floats
    hair: Floats
    shirt: Floats
    sleeve: Floats
    trim: Floats
    trousers: Floats
    belt: Floats
    shoes: Floats
    socks: Floats
    glove: Floats
    hat_colour: Floats
    hat: Literal["none", "cap", "visor", "brim"]
    sleeves: float
    legs: float
    skirt: bool
    tucked_in: bool
    long_hair: bool
    sunglasses: bool
    looseness_m: tuple[float, float]
    belly: float
    bust: float


def draw_outfit(rng: np.random.Generator, girth: float) -> Outfit:
    """Return clothes, skin and hair for a body of some `girth`."""
    woman = rng.random() < 0.35
    tan = rng.triangular(0, 0.8, 3)
    skin = np.array([np.interp(tan, range(4), channel) for channel in _SKINS.T]) * rng.normal(1, 0.025, 3)
    top, bottom = _draw_dye(rng, 0.55), _draw_dye(rng, 0.25)
    if rng.random() < 0.08:
        bottom = top
    trim = _draw_dye(rng, 0.3) if rng.random() < 0.4 else 0.8 * top
    shirt = _draw_cloth(rng, top, patterned=0.35)
    skirt = woman and rng.random() < 0.4
    short_legs = rng.uniform(0.3, 0.8) if woman else rng.uniform(0.75, 1.08)
    bare_legs = skirt or rng.random() < 0.35
    return Outfit(
        skin=skin,
        hair=_HAIRS[rng.choice(5, p=(0.3, 0.3, 0.15, 0.13, 0.12))] * rng.uniform(0.8, 1.2),
        shirt=shirt,
        sleeve=shirt if rng.random() < 0.85 else _draw_cloth(rng, _draw_dye(rng, 0.3), patterned=0),
        trim=trim,
        trousers=_draw_cloth(rng, bottom, patterned=0.08),
        belt=(DARK, WHITE, 0.8 * bottom)[rng.integers(3)],
        shoes=WHITE if rng.random() < 0.5 else _draw_dye(rng, 0.2),
        socks=WHITE if rng.random() < 0.7 else DARK,
        glove=(WHITE, DARK, skin)[rng.choice(3, p=(0.7, 0.1, 0.2))],
        hat_colour=_draw_dye(rng, 0.25),
        hat=("none", "cap", "visor", "brim")[rng.choice(4, p=(0.3, 0.55, 0.1, 0.05))],
        sleeves=(0.0, rng.uniform(0.4, 0.95), 1.95)[
            rng.choice(3, p=(0.3, 0.45, 0.25) if woman else (0.02, 0.7, 0.28))
        ],
        legs=short_legs if bare_legs else 1.45 if woman and rng.random() < 0.2 else 2.0,
        skirt=skirt,
        tucked_in=rng.random() < 0.6,
        long_hair=woman and rng.random() < 0.8,
        sunglasses=rng.random() < 0.2,
        looseness_m=(rng.uniform(0.002, 0.012 if woman else 0.022), rng.uniform(0.002, 0.024)),
        belly=float(np.clip((girth - 0.95) * rng.uniform(0.5, 3), 0, 1)),
        bust=rng.uniform(0.3, 1) if woman else 0.0,
    )


def _draw_dye(rng: np.random.Generator, colourful: float) -> Floats:
    """Any colour with a chance of `colourful`, and otherwise black, white, grey, navy or khaki."""
    if rng.random() < colourful:
        return draw_colour(rng, (0.2, 0.95), (0.35, 0.98))
    kinds = (
        ((0, 0.25), (0.06, 0.18), (0, 360)),
        ((0, 0.07), (0.85, 0.98), (0, 360)),
        ((0, 0.12), (0.25, 0.75), (0, 360)),
        ((0.3, 0.7), (0.14, 0.4), (210, 240)),
        ((0.12, 0.4), (0.45, 0.85), (28, 50)),
    )
    return draw_colour(rng, *kinds[rng.choice(5, p=(0.3, 0.25, 0.17, 0.14, 0.14))])


def _draw_cloth(rng: np.random.Generator, colour: Floats, patterned: float) -> Floats:
    """A tile of creased cloth. With a chance of `patterned` it has stripes, checks, panels or a print."""
    share, (row, column) = np.zeros((TILE, TILE)), np.indices((TILE, TILE))
    if rng.random() < patterned:
        period, duty = rng.uniform(3, 14), rng.uniform(0.2, 0.55)
        across, down = row / period % 1 < duty, column / period % 1 < duty
        patterns = (
            across,
            across,
            0.5 * across + 0.5 * down,
            row > rng.uniform(0.5, 0.85) * TILE,
            np.abs(np.abs(column - TILE / 2) - TILE / 4) < rng.uniform(2, 6),
            draw_field(rng, (TILE, TILE), (1, 1), rough=True) > rng.uniform(0, 1),
        )
        share += patterns[rng.integers(len(patterns))] * rng.uniform(0.4, 1)
    dyed = colour + share[..., None] * (_draw_dye(rng, 0.4) - colour)
    # A fold is a dark line with a bright side: here, where a field that is stretched askew crosses zero.
    field = draw_field(rng, (TILE, 3 * TILE), (rng.uniform(0.25, 0.6), rng.uniform(0.5, 2.5)))
    field = field[row, (column + TILE + rng.uniform(-1, 1) * row).astype(int)]
    ridges = np.abs(np.sin(1.6 * field)) - 0.64
    creases = (0.5 * (field - field.mean()) + 2.2 * ridges)[..., None]
    return np.asarray(dyed + creases * rng.uniform(0.15, 1) * (0.11 * dyed + 5))
