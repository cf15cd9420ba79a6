"""The meshes of a person and of a club.

A face, a hat's peak, a placket, a buckle and the shoes tell front from back, and so left from right.
"""

from dataclasses import replace

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.simulator.body.club import Club
from golfswing_builders.simulator.body.golfer import Golfer
from golfswing_builders.simulator.body.segments import SEGMENT, SIDES, Body
from golfswing_builders.simulator.render.mesh import TILE, Mesh, Ring, join, loft
from golfswing_builders.simulator.render.noise import draw_colour
from golfswing_builders.simulator.render.outfit import DARK, STEEL, WHITE, Outfit, draw_outfit

# How far round a part each column of its tile is, in degrees from the front.
_AROUND_DEG = np.linspace(-180, 180, TILE)
_ASIDE_DEG = np.abs(_AROUND_DEG)
# The radii of bare limbs of average girth, at even steps from the upper joint to the lower.
_RADII_M = {
    "arm": (0.052, 0.049, 0.044, 0.037),
    "forearm": (0.037, 0.04, 0.032, 0.025),
    "thigh": (0.083, 0.081, 0.072, 0.06, 0.051),
    "shank": (0.05, 0.056, 0.049, 0.036, 0.031),
}


def person_mesh(golfer: Golfer) -> Mesh:
    """Return the golfer, dressed."""
    rng, body = np.random.default_rng(golfer.clothes_seed), golfer.body
    outfit = draw_outfit(rng, body.girth)
    parts = [_trunk(rng, body, outfit), *_head(body, outfit)]
    for side, _ in SIDES:
        parts += _arm(rng, body, outfit, side, gloved=side != golfer.handedness)
        parts += _leg(rng, body, outfit, side)
    return join([*parts, _skirt(body, outfit)] if outfit.skirt else parts)


def club_mesh(club: Club, golfer: Golfer) -> Mesh:
    """Return a golfer's club. A `varied` golfer's may have any finish, and a shaft that is hard to see."""
    length, depth, height = club.head_m
    is_wood = depth > 0.04
    shaft, grip = STEEL * (0.45 if is_wood else 1.1), DARK
    crown, gloss, radius = 1.5 * DARK if is_wood else 0.8 * STEEL, 0.0, 0.007
    band, band_m = shaft, 0.0
    if golfer.varied:
        rng = np.random.default_rng((golfer.clothes_seed, *club.name.encode()))
        bright = draw_colour(rng, (0.5, 0.9), (0.3, 0.9))
        chances = (0.28, 0.42, 0.18, 0.12) if is_wood else (0.75, 0.25, 0, 0)
        shaft = (STEEL, DARK, WHITE, bright)[rng.choice(4, p=chances)] * rng.uniform(0.6, 1.1)
        grip = (DARK, WHITE, bright)[rng.choice(3, p=(0.75, 0.12, 0.13))]
        chances = (0.12, 0.66, 0.12, 0.1) if is_wood else (0.88, 0.12, 0, 0)
        crown = (STEEL, DARK, WHITE, 0.6 * bright)[rng.choice(4, p=chances)] * rng.uniform(0.55, 1.1)
        band, band_m = (WHITE, bright, DARK)[rng.integers(3)], is_wood * rng.uniform(-0.3, 0.5)
        gloss, radius = rng.uniform(0.2, 1), rng.uniform(0.0045, 0.008)

    # Short pieces, so that a rolling shutter can bend the shaft.
    stations = [(-club.length_m, 0.0075), (0.06 - club.length_m, 0.007)]
    stations += zip(
        np.linspace(0.08 - club.length_m, -0.28, 6), np.linspace(0.8, 1.15, 6) * radius, strict=True
    )
    stations += [(-0.27, 0.01), (-0.13, 0.0115), (0, 0.013), (0.002, 0)]
    z = _heights(-club.length_m, 0)
    tile = _paint(
        shaft,
        (z > -0.27 - band_m, band),
        (z > -0.27, grip),
        (z < 0.08 - club.length_m, DARK),
        (z < 0.055 - club.length_m, crown),
    )
    tube = loft([("club", z, r, r, 0) for z, r in stations], 6, tile, gloss=gloss)

    # Lofted from heel to toe, with x up and the face at −y.
    along = (-0.06, -0.02, 0.2, 0.5, 0.8, 0.97, 1.02)
    fullness = (0, 0.55, 0.95, 1.08, 1.05, 0.75, 0) if is_wood else (0, 0.4, 0.62, 0.82, 1, 0.85, 0)
    rings = [
        ("club", a * length, f * height / 2, f * depth / 2, (0.5 if is_wood else max(f, 0.4) / 2) * height)
        for a, f in zip(along, fullness, strict=True)
    ]
    face, sole = np.abs(_AROUND_DEG + 90) < 30, _ASIDE_DEG > 150
    tile = _paint(crown, (face, 0.4 * crown + 0.4 * STEEL), (sole, 0.5 * crown + 0.35 * STEEL))
    head = loft(rings, 8, tile, squareness=0.3, gloss=gloss)
    up, back, toe = head.vertices_m.T
    behind_face = back + depth / 2 + np.tan(np.radians(club.loft_deg)) * 0.6 * up - 0.008
    turned = slice(None, None, int(club.face))
    vertices = club.on_head(np.column_stack([toe, -behind_face, up]))
    head = replace(
        head, vertices_m=vertices, triangles=head.triangles[:, turned], texels=head.texels[:, turned]
    )
    return join([tube, head])


def _heights(low_m: float, high_m: float) -> Floats:
    """The height (TILE, 1) of each row of a tile."""
    return np.linspace(low_m, high_m, TILE)[:, None]


def _paint(base: Floats, *patches: tuple[np.ndarray, Floats]) -> Floats:
    """A tile with patches on it, each a mask of texels and a colour or cloth. Later ones lie on top."""
    tile = np.empty((TILE, TILE, 3), np.float32)
    tile[:] = base
    for where, colour in patches:
        np.copyto(tile, colour, where=where[..., None], casting="same_kind")
    return np.asarray(tile)


def _creased(rng: np.random.Generator, mesh: Mesh, depth_m: Floats) -> Mesh:
    """With each ring's vertices moved in and out by about its `depth_m` (rings,)."""
    depths = np.repeat(depth_m, len(mesh.vertices_m) // len(depth_m))[:, None]
    return replace(mesh, vertices_m=mesh.vertices_m + rng.normal(0, depths * (1, 1, 0)))


def _trunk(rng: np.random.Generator, body: Body, outfit: Outfit) -> Mesh:
    size, flesh, room = body.scale, body.scale * body.girth, outfit.looseness_m[0]
    hips, chest = body.half_hips_m + 0.078 * flesh, 0.78 * body.collar_m + 0.02 * flesh
    waist = 0.87 * hips * (1 + 0.14 * outfit.belly - 0.12 * outfit.bust)
    belly, bust, hem = 0.035 * outfit.belly, 0.018 * outfit.bust, 0 if outfit.tucked_in else room + 0.004
    back = 0.3 * body.hunch_m
    rings: list[Ring] = [
        ("pelvis", -0.085 * size, 0, 0, 0),
        ("pelvis", -0.06 * size, 0.09 * flesh, 0.8 * hips, -0.016),
        ("pelvis", 0, 0.116 * flesh + hem / 2, hips + hem / 2, -0.016),
        ("pelvis", 0.06 * size, 0.108 * flesh + hem, 0.96 * hips + hem, -0.006),
        ("pelvis", 0.11 * size, 0.1 * flesh + hem + belly / 2, 0.45 * hips + waist / 2 + hem, belly / 2),
        ("abdomen", 0.3 * body.abdomen_m, 0.1 * flesh + room + belly, waist + room, belly),
        ("abdomen", 0.75 * body.abdomen_m, 0.104 * flesh + room + belly, (waist + chest) / 2 + room, belly),
        ("chest", 0.15 * body.chest_m, 0.108 * flesh + room + belly / 2, 0.94 * chest + room, belly / 2),
        ("chest", 0.45 * body.chest_m, 0.112 * flesh + room / 2 + bust + back / 2, chest + room / 2, bust),
        ("chest", 0.75 * body.chest_m, 0.11 * flesh + back, 1.08 * chest, -0.008),
        ("chest", body.chest_m, 0.094 * flesh + back, 1.18 * chest, back / 2 - 0.01),
        ("chest", body.chest_m + 0.042 * size, 0.074 * flesh + back, 0.92 * chest, back - 0.01),
        ("chest", body.chest_m + 0.068 * size, 0.064 * flesh, 0.09 * flesh, 1.5 * back - 0.006),
        ("chest", body.chest_m + 0.09 * size, 0.055 * flesh, 0.058 * flesh, 2 * back),
        ("chest", body.chest_m + 0.1 * size, 0, 0, 2 * back),
    ]
    starts = {"pelvis": 0, "abdomen": body.pelvis_m, "chest": body.pelvis_m + body.abdomen_m}
    heights = [starts[ring[0]] + ring[1] for ring in rings]
    z, collar = _heights(heights[0], heights[-1]), heights[-3]
    shirt_from = size * (rng.uniform(0.1, 0.14) if outfit.tucked_in else rng.uniform(-0.02, 0.06))
    belt = (z < shirt_from) & (z > shirt_from - 0.035) & outfit.tucked_in
    badge = (np.abs(z - collar + 0.17) < 0.018) & (np.abs(_AROUND_DEG - 28) < 9)
    tile = _paint(
        outfit.trousers,
        (z >= shirt_from, outfit.shirt),
        (belt, outfit.belt),
        (belt & (_ASIDE_DEG < 9), STEEL),
        ((z > collar - 0.16) & (_ASIDE_DEG < 5) | (z > collar) | badge, outfit.trim),
        ((z > collar - 0.05 + _ASIDE_DEG / 500) & (_ASIDE_DEG < 40), outfit.skin),
    )
    trunk = loft(rings, 14, tile, heights_m=heights, squareness=0.2)
    return _creased(rng, trunk, np.array([0, *[0.002] * 3, *[0.002 + room / 5] * 6, *[0.001] * 4, 0]))


def _head(body: Body, outfit: Outfit) -> list[Mesh]:
    def scaled(*stations: tuple[float, float, float, float]) -> list[Ring]:
        size = body.scale**0.6  # Heads differ less than heights do.
        return [("head", z, depth, width, shift) for z, depth, width, shift in size * np.array(stations)]

    skull = scaled(
        (-0.118, 0, 0, 0.045), (-0.105, 0.045, 0.04, 0.04), (-0.07, 0.077, 0.063, 0.018),
        (-0.025, 0.093, 0.075, 0.003), (0.02, 0.1, 0.08, 0), (0.055, 0.098, 0.08, -0.002),
        (0.088, 0.078, 0.066, -0.004), (0.11, 0.045, 0.038, -0.005), (0.118, 0, 0, -0.005),
    )  # fmt: skip
    z = _heights(-0.118, 0.118)
    hairline = np.interp(
        _ASIDE_DEG, (40, 85, 125), (0.065, -0.04, -0.11) if outfit.long_hair else (0.07, 0.01, -0.06)
    )
    hat_top = {"none": -1, "visor": 0.07}.get(outfit.hat, 1)
    eyes = (np.abs(z - 0.005) < 0.016) & (_ASIDE_DEG < 55)
    tile = _paint(
        outfit.skin,
        (eyes, DARK if outfit.sunglasses else 0.8 * outfit.skin),
        ((np.abs(z - 0.005) < 0.008) & (np.abs(_ASIDE_DEG - 24) < 10), 0.3 * outfit.skin),
        ((np.abs(z + 0.066) < 0.006) & (_ASIDE_DEG < 20), outfit.skin * (0.6, 0.55, 0.75)),
        (z > hairline, outfit.hair),
        ((z > 0.035 - _ASIDE_DEG / 7000) & (z < hat_top), outfit.hat_colour),
    )
    nose = scaled((-0.045, 0, 0, 0.095), (-0.036, 0.022, 0.018, 0.096), (0.01, 0.004, 0.006, 0.092))
    neck = scaled((-0.05, 0.052, 0.052, -0.015))
    radius = 0.053 * body.scale
    neck.insert(0, ("chest", body.chest_m + 0.05 * body.scale, radius, radius, body.hunch_m / 2))
    parts = [loft(skull, 10, tile, gloss=0.1), loft(nose, 4, outfit.skin), loft(neck, 6, 0.9 * outfit.skin)]
    if outfit.hat == "brim":
        parts.append(
            loft(scaled((0.03, 0, 0, 0), (0.025, 0.165, 0.15, 0), (0.07, 0, 0, 0)), 10, outfit.hat_colour)
        )
    elif outfit.hat != "none":
        peak = scaled((0.036, 0, 0, 0.11), (0.034, 0.068, 0.075, 0.108), (0.062, 0, 0, 0.09))
        parts.append(loft(peak, 8, outfit.hat_colour))
    if outfit.long_hair:
        tail = scaled(
            (-0.2, 0, 0, -0.13), (-0.1, 0.028, 0.04, -0.135), (0.01, 0.03, 0.03, -0.125), (0.05, 0, 0, -0.09)
        )
        parts.append(loft(tail, 6, outfit.hair))
    return parts


def _limb(
    rng: np.random.Generator,
    segment: str,
    length_m: float,
    flesh: float,
    bare: Floats,
    cloth: Floats,
    covered: float,
    room_m: float,
) -> Mesh:
    """A limb with a dome at either end. `cloth` hangs from its upper joint over a share that is `covered`."""
    profile = flesh * np.array(_RADII_M[segment.split("_")[1]])
    even = np.linspace(0, 1, len(profile))
    at_hem = [covered, covered + 0.02] if 0 < covered < 0.97 else []
    down = np.sort([*even, *at_hem])[::-1]
    clothed = (down <= covered) & (covered > 0)
    radii = np.interp(down, even, profile)
    # Loose cloth hangs straight, and hides how the limb narrows.
    hanging = radii + min(room_m / 0.03, 1) * (profile.mean() - radii).clip(0) + room_m * (0.25 + 0.5 * down)
    radii = np.where(clothed, hanging, radii)
    low, high = 0.8 * profile[-1], radii[-1]
    stations = [(-length_m - low, 0.0), (-length_m - 0.65 * low, 0.75 * radii[0])]
    stations += zip(-length_m * down, radii, strict=True)
    stations += [(0.5 * high, 0.72 * high), (0.75 * high, 0.0)]
    z = _heights(stations[0][0], stations[-1][0])
    dressed = (z > -length_m * covered) & (covered > 0) | (covered >= 1)
    tile = _paint(bare, (dressed, cloth if rng.random() < 0.5 else cloth[:, ::-1]))
    rings = [(segment, z, radius, radius, 0.0) for z, radius in stations]
    limb = loft(rings, 8, tile, gloss=0.12 if covered < 0.9 else 0.0)
    return _creased(rng, limb, np.pad(clothed * room_m / 6, 2))


def _arm(rng: np.random.Generator, body: Body, outfit: Outfit, side: str, *, gloved: bool) -> list[Mesh]:
    flesh, room = body.scale * body.girth * (1 - 0.1 * outfit.bust), 0.8 * outfit.looseness_m[0]
    skin, cloth = outfit.skin, outfit.sleeve
    fist = ((-0.125, 0, 0), (-0.105, 0.03, 0.026), (-0.06, 0.042, 0.033), (0, 0.027, 0.022), (0.02, 0, 0))
    rings = [(f"{side}_hand", z, depth, width, 0.0) for z, depth, width in body.scale * np.array(fist)]
    return [
        _limb(rng, f"{side}_arm", body.arm_m, flesh, skin, cloth, outfit.sleeves, room),
        _limb(rng, f"{side}_forearm", body.forearm_m, flesh, skin, cloth, outfit.sleeves - 1, room),
        loft(rings, 6, outfit.glove if gloved else 0.95 * skin),
    ]


def _leg(rng: np.random.Generator, body: Body, outfit: Outfit, side: str) -> list[Mesh]:
    flesh, room = body.scale * body.girth, outfit.looseness_m[1]
    covered = 0.2 if outfit.skirt else outfit.legs
    socked = _paint(outfit.skin, (_heights(0, 1) < 0.08 + 4 * room, outfit.socks))
    # Lofted from heel to toe, with x down.
    along = (-0.36, -0.32, 0, 0.3, 0.62, 0.9, 1)
    tops = (0.6, 0.95, 1.1, 0.95, 0.65, 0.5, 0.3)
    widths = (0, 0.034, 0.042, 0.046, 0.05, 0.038, 0)
    rings = [
        (f"{side}_foot", a * body.toe_m, body.ankle_m * top / 2, w * body.scale, body.ankle_m * (1 - top / 2))
        for a, top, w in zip(along, tops, widths, strict=True)
    ]
    saddle = np.abs(_heights(0, 1) - 0.5) < 0.1
    tile = _paint(
        outfit.shoes, (saddle, 0.7 * outfit.shoes + 0.3 * outfit.trim), (_ASIDE_DEG < 50, 0.5 * outfit.socks)
    )
    shoe = loft(rings, 6, tile, squareness=0.3)
    down, left, ahead = shoe.vertices_m.T
    return [
        _limb(rng, f"{side}_thigh", body.thigh_m, flesh, outfit.skin, outfit.trousers, covered, room),
        _limb(rng, f"{side}_shank", body.shank_m - 0.01, flesh, socked, outfit.trousers, covered - 1, room),
        replace(shoe, vertices_m=np.column_stack([ahead, left, -down])),
    ]


def _skirt(body: Body, outfit: Outfit) -> Mesh:
    """It hangs from the pelvis, and each half of its hem goes with a thigh."""
    flesh, length, sides = body.scale * body.girth, (0.15 + 0.7 * outfit.legs) * body.thigh_m, 12
    hips = body.half_hips_m + 0.088 * flesh
    rings: list[Ring] = [
        ("pelvis", -length, 0.105 * flesh, hips + 0.015, 0),
        ("pelvis", -0.01, 0.125 * flesh, hips, -0.014),
        ("pelvis", 0.05, 0.105 * flesh, 0.9 * hips, -0.006),
    ]
    skirt = loft(rings, sides, outfit.trousers, squareness=0.4)
    on_left = skirt.vertices_m[:sides, 1] > 0
    skirt.segments[:sides] = np.where(on_left, SEGMENT["left_thigh"], SEGMENT["right_thigh"])
    skirt.vertices_m[:sides, 1] -= np.where(on_left, body.half_hips_m, -body.half_hips_m)
    return skirt
