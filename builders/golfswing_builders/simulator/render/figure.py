"""What a person and a club look like.

A face, a cap's peak, a placket, a buckle and the shoes tell front from back, and so left from right.
"""

import colorsys
from dataclasses import dataclass, replace

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.simulator.body.club import Club
from golfswing_builders.simulator.body.golfer import Golfer
from golfswing_builders.simulator.body.segments import SIDES, Body
from golfswing_builders.simulator.render.mesh import Mesh, Ring, join, loft

_DARK, _WHITE, _STEEL = np.array([[32.0, 30, 30], [235, 238, 238], [205, 200, 195]])


@dataclass(frozen=True, eq=False)
class _Outfit:
    skin: Floats
    hair: Floats
    shirt: Floats
    trim: Floats
    trousers: Floats
    shoes: Floats
    cap: Floats | None
    striped: bool
    long_sleeves: bool
    shorts: bool


def draw_colour(
    rng: np.random.Generator, saturation: tuple[float, float], value: tuple[float, float]
) -> Floats:
    """BGR (3,) from 0 to 255, of any hue."""
    return np.array(colorsys.hsv_to_rgb(rng.random(), rng.uniform(*saturation), 255 * rng.uniform(*value)))


def person_mesh(golfer: Golfer) -> Mesh:
    rng, body = np.random.default_rng(golfer.clothes_seed), golfer.body
    outfit = _draw_outfit(rng)
    parts = [_trunk(body, outfit), *_head(body, outfit)]
    for side, _ in SIDES:
        parts += _arm(body, outfit, side, gloved=side != golfer.handedness) + _leg(body, outfit, side)
    mesh = join(parts)
    creases = rng.normal(1, 0.035, (len(mesh.colours), 1))
    return replace(mesh, colours=mesh.colours * creases)


def club_mesh(club: Club) -> Mesh:
    length, depth, height = club.head_m
    is_wood = depth > 0.04
    # Short pieces, so that each is hidden or shown where it is, and a rolling shutter can bend the shaft.
    stations = [(-club.length_m, 0.007), (0.06 - club.length_m, 0.006), (0.08 - club.length_m, 0.005)]
    stations += [(z, 0.005) for z in np.linspace(0.18 - club.length_m, -0.28, 6)]
    stations += [(-0.27, 0.009), (-0.18, 0.01), (-0.09, 0.011), (0, 0.012), (0.002, 0)]
    shaft = _STEEL * (0.45 if is_wood else 1)
    tube = loft(
        [("club", z, r, r, 0) for z, r in stations], _bands(6, _STEEL, _DARK, *[shaft] * 6, *[_DARK] * 5)
    )

    # Lofted from heel to toe, with x up and the face at −y.
    along = (-0.06, -0.02, 0.2, 0.5, 0.8, 0.97, 1.02)
    fullness = (0, 0.45, 0.85, 1, 0.95, 0.6, 0) if is_wood else (0, 0.4, 0.62, 0.82, 1, 0.85, 0)
    rings = [
        ("club", a * length, f * height / 2, f * depth / 2, (0.5 if is_wood else max(f, 0.4) / 2) * height)
        for a, f in zip(along, fullness, strict=True)
    ]
    colours = _bands(8, *[_DARK * 1.5 if is_wood else _STEEL * 0.75] * 6)
    colours[1:5, 6] = _WHITE
    head = loft(rings, colours, squareness=0.35)
    up, back, toe = head.vertices_m.T
    behind_face = back + depth / 2 + np.tan(np.radians(club.loft_deg)) * 0.6 * up - 0.008
    vertices = club.on_head(np.column_stack([toe, -behind_face, up]))
    return join([tube, replace(head, vertices_m=vertices, quads=head.quads[:, :: int(club.face)])])


def _draw_outfit(rng: np.random.Generator) -> _Outfit:
    shirt = draw_colour(rng, (0.05, 0.85), (0.25, 0.95))
    tan = rng.random()
    return _Outfit(
        skin=(1 - tan) * np.array([165, 190, 235]) + tan * np.array([58, 80, 120]),
        hair=rng.uniform(0.4, 1.8) * np.array([32, 45, 62]),
        shirt=shirt,
        trim=0.25 * shirt + 0.75 * (_DARK if shirt.mean() > 130 else _WHITE),
        trousers=draw_colour(rng, (0, 0.45), (0.16, 0.8)),
        shoes=_WHITE if rng.random() < 0.6 else draw_colour(rng, (0, 0.6), (0.15, 0.5)),
        cap=draw_colour(rng, (0, 0.8), (0.2, 0.95)) if rng.random() < 0.65 else None,
        striped=rng.random() < 0.45,
        long_sleeves=rng.random() < 0.3,
        shorts=rng.random() < 0.3,
    )


def _bands(sides: int, *colours: Floats) -> Floats:
    """(bands, sides, 3), each band of one colour."""
    return np.repeat(np.array(colours)[:, None], sides, axis=1)


def _limb(segment: str, length_m: float, radii_m: list[float], colours: Floats) -> Mesh:
    """From `length_m` below the segment's origin up to it, with a dome of two bands at either end."""
    low, high = radii_m[0], radii_m[-1]
    stations = [(-length_m - 0.9 * low, 0.0), (-length_m - 0.6 * low, 0.7 * low)]
    stations += zip(np.linspace(-length_m, 0, len(radii_m)), radii_m, strict=True)
    stations += [(0.6 * high, 0.7 * high), (0.9 * high, 0.0)]
    rings = [(segment, z, radius, radius, 0.0) for z, radius in stations]
    return loft(rings, np.pad(colours, ((2, 2), (0, 0), (0, 0)), mode="edge"))


def _trunk(body: Body, outfit: _Outfit) -> Mesh:
    size, flesh = body.scale, body.scale * body.girth
    hips, chest = body.half_hips_m + 0.078 * flesh, 0.78 * body.collar_m + 0.02 * flesh
    rings: list[Ring] = [
        ("pelvis", -0.085 * size, 0, 0, 0),
        ("pelvis", -0.06 * size, 0.085 * flesh, 0.8 * hips, -0.012),
        ("pelvis", 0, 0.112 * flesh, hips, -0.012),
        ("pelvis", 0.06 * size, 0.108 * flesh, 0.96 * hips, -0.004),
        ("pelvis", 0.095 * size, 0.103 * flesh, 0.91 * hips, 0),
        ("pelvis", 0.125 * size, 0.103 * flesh, 0.89 * hips, 0),
        ("abdomen", 0.45 * body.abdomen_m, 0.106 * flesh, 0.87 * hips, 0),
        ("abdomen", 0.8 * body.abdomen_m, 0.11 * flesh, 0.45 * (hips + chest), 0),
        ("chest", 0.15 * body.chest_m, 0.113 * flesh, 0.96 * chest, 0),
        ("chest", 0.45 * body.chest_m, 0.114 * flesh, chest, 0),
        ("chest", 0.75 * body.chest_m, 0.102 * flesh, 1.05 * chest, 0),
        ("chest", body.chest_m, 0.083 * flesh, 1.12 * chest, 0),
        ("chest", body.chest_m + 0.04 * size, 0.068 * flesh, 0.9 * chest, -0.004),
        ("chest", body.chest_m + 0.065 * size, 0.06 * flesh, 0.07 * flesh, -0.004),
        ("chest", body.chest_m + 0.085 * size, 0.052 * flesh, 0.055 * flesh, 0),
        ("chest", body.chest_m + 0.1 * size, 0, 0, 0),
    ]
    colours = _bands(20, *[outfit.trousers] * 4, _DARK, *[outfit.shirt] * 8, outfit.trim, outfit.skin)
    if outfit.striped:
        colours[6:12:2] = 0.55 * outfit.shirt + 0.45 * outfit.trim
    colours[4, 0] = _STEEL
    colours[9:13, 0] = colours[9, 2] = outfit.trim
    colours[2, [8, 12]] *= 0.7
    return loft(rings, colours, squareness=0.2)


def _head(body: Body, outfit: _Outfit) -> list[Mesh]:
    def scaled(*stations: tuple[float, float, float, float]) -> list[Ring]:
        return [
            ("head", z, depth, width, shift) for z, depth, width, shift in body.scale * np.array(stations)
        ]

    skull = scaled(
        (-0.115, 0, 0, 0.045), (-0.105, 0.04, 0.035, 0.04), (-0.075, 0.072, 0.058, 0.018),
        (-0.06, 0.08, 0.064, 0.012), (-0.025, 0.091, 0.073, 0.003), (0, 0.094, 0.076, 0),
        (0.018, 0.096, 0.077, 0), (0.045, 0.095, 0.077, 0), (0.08, 0.078, 0.064, -0.003),
        (0.105, 0.045, 0.038, -0.005), (0.115, 0, 0, -0.005),
    )  # fmt: skip
    crown = outfit.hair if outfit.cap is None else outfit.cap
    colours = _bands(14, *[outfit.skin] * 7, *[crown] * 3)
    colours[3:7, 5:10] = colours[5:7, [4, 10]] = outfit.hair
    colours[5, [1, -1]] = _DARK
    colours[2, 0] *= (0.6, 0.55, 0.8)
    nose = scaled((-0.045, 0, 0, 0.095), (-0.036, 0.024, 0.02, 0.098), (0.01, 0.004, 0.006, 0.092))
    neck = scaled((-0.05, 0.05, 0.05, -0.015))
    neck.insert(0, ("chest", body.chest_m + 0.06 * body.scale, 0.05 * body.scale, 0.05 * body.scale, 0))
    parts = [
        loft(skull, colours),
        loft(nose, _bands(4, outfit.skin, outfit.skin)),
        loft(neck, _bands(8, 0.9 * outfit.skin)),
    ]
    if outfit.cap is not None:
        peak = scaled((0.036, 0, 0, 0.125), (0.04, 0.055, 0.07, 0.118), (0.056, 0, 0, 0.1))
        parts.append(loft(peak, _bands(10, 0.6 * outfit.cap, outfit.cap)))
    return parts


def _arm(body: Body, outfit: _Outfit, side: str, *, gloved: bool) -> list[Mesh]:
    flesh = body.scale * body.girth
    lower = outfit.shirt if outfit.long_sleeves else outfit.skin
    upper_radii = [flesh * r for r in (0.04, 0.042, 0.047, 0.052, 0.055)]
    lower_radii = [flesh * r for r in (0.027, 0.031, 0.038, 0.042, 0.04)]
    hand = _WHITE if gloved else outfit.skin
    return [
        _limb(f"{side}_arm", body.arm_m, upper_radii, _bands(8, lower, lower, outfit.shirt, outfit.shirt)),
        _limb(f"{side}_forearm", body.forearm_m, lower_radii, _bands(8, *[lower] * 4)),
        _limb(f"{side}_hand", 0.08, [0.034 * flesh, 0.036 * flesh, 0.026 * flesh], _bands(6, hand, hand)),
    ]


def _leg(body: Body, outfit: _Outfit, side: str) -> list[Mesh]:
    flesh, cloth = body.scale * body.girth, outfit.trousers
    thigh_radii = [flesh * r for r in (0.058, 0.062, 0.07, 0.077, 0.082, 0.08)]
    if outfit.shorts:
        shank_radii = [flesh * r for r in (0.032, 0.034, 0.044, 0.055, 0.054, 0.055)]
        thigh = _bands(10, outfit.skin, *[cloth] * 4)
        shank = _bands(10, _WHITE, *[outfit.skin] * 4)
    else:
        shank_radii = [flesh * r for r in (0.044, 0.047, 0.053, 0.059, 0.059, 0.058)]
        thigh = shank = _bands(10, *[cloth] * 5)

    # Lofted from heel to toe, with x down.
    along = (-0.36, -0.32, 0, 0.3, 0.62, 0.9, 1)
    tops = (0.6, 0.95, 1.1, 0.95, 0.6, 0.45, 0.3)
    widths = (0, 0.034, 0.042, 0.046, 0.05, 0.038, 0)
    rings = [
        (f"{side}_foot", a * body.toe_m, body.ankle_m * top / 2, w * body.scale, body.ankle_m * (1 - top / 2))
        for a, top, w in zip(along, tops, widths, strict=True)
    ]
    colours = _bands(8, *[outfit.shoes] * 6)
    colours[:, 0] = _DARK
    colours[2:4, 4] = outfit.trim
    shoe = loft(rings, colours, squareness=0.3)
    down, left, ahead = shoe.vertices_m.T
    return [
        _limb(f"{side}_thigh", body.thigh_m, thigh_radii, thigh),
        _limb(f"{side}_shank", body.shank_m - 0.02, shank_radii, shank),
        replace(shoe, vertices_m=np.column_stack([ahead, left, -down])),
    ]
