"""Courses, ranges and rooms, painted for one viewpoint.

A seed fixes the weather, the light and the colours. What stands about is placed in each camera's own view,
so two cameras see one kind of place, but not the same trees.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Bytes, Floats
from golfswing_builders.simulator.body.segments import turn
from golfswing_builders.simulator.render.lighting import Light
from golfswing_builders.simulator.render.noise import draw_colour, draw_field
from golfswing_builders.simulator.render.viewpoint import Viewpoint

_GROUND_TEXELS = 128
_FRACTION_BITS = 3


def draw_light(rng: np.random.Generator, *, outdoors: bool) -> Light:
    """Return sun or cloud, or lamps. It may come from any side, and leave the figure nearly a silhouette."""
    sunny = outdoors and rng.random() < 0.6
    level = rng.triangular(0.5, 1, 1.2)
    return Light(
        toward=turn("z", rng.uniform(0, 360)) @ turn("y", -rng.uniform(18 if outdoors else 35, 75))[:, 0],
        direct=level * (rng.uniform(0.55, 0.9) if sunny else rng.uniform(0.15, 0.45)),
        ambient=level * (rng.uniform(0.32, 0.58) if sunny else rng.uniform(0.55, 0.8)),
        tint=1 + rng.uniform(-0.1, 0.08) * np.array([1, 0, -1]),
    )


def draw_scenery(rng: np.random.Generator, view: Viewpoint, spot_m: Floats, *, outdoors: bool) -> Bytes:
    """Return a BGR picture (height, width, 3) of the place around a golfer who stands at `spot_m` (3,)."""
    stage = _Stage.of(view, spot_m)
    if outdoors:
        _outdoors(rng, stage)
    else:
        _indoors(rng, stage)
    _clutter(rng, stage)
    # Nothing real is evenly coloured or evenly lit.
    cell = rng.uniform(0.7, 3)
    dapple = draw_field(rng, view.size_px[::-1], (cell, cell), rough=True) * rng.triangular(0, 1, 11)
    gain = cv2.cvtColor(cv2.convertScaleAbs(dapple, beta=128), cv2.COLOR_GRAY2BGR)
    picture = cv2.multiply(stage.picture, gain, scale=1 / 128)
    return np.asarray(cv2.GaussianBlur(picture, (3, 3), rng.uniform(0.35, 0.9)), np.uint8)


@dataclass(frozen=True, eq=False)
class _Stage:
    """A picture to draw on, in metres: x to the camera's right, y away from it and z up, from the golfer.

    `matrix` (3, 4) takes those to pixels. It has the camera's place and tilt, but no roll and no distortion.
    """

    picture: Bytes
    matrix: Floats
    distance_m: float

    @classmethod
    def of(cls, view: Viewpoint, spot_m: Floats) -> "_Stage":
        ahead = view.camera_from_world.rotation[2]
        level = turn("z", 90 - np.degrees(np.arctan2(ahead[1], ahead[0])))
        rotation = turn("x", 90 - np.degrees(np.arcsin(ahead[2].clip(-1, 1))))
        position = level @ (view.position_m - spot_m)
        lens = np.array(
            [[view.focal_px, 0, view.centre_px[0]], [0, view.focal_px, view.centre_px[1]], [0, 0, 1]]
        )
        matrix = lens @ np.column_stack([rotation, -rotation @ position])
        return cls(np.zeros((*view.size_px[::-1], 3), np.uint8), matrix, max(-position[1], 0.5))

    def pixels(self, points_m: ArrayLike) -> Floats:
        projected = np.asarray(points_m) @ self.matrix[:, :3].T + self.matrix[:, 3]
        return np.asarray(np.clip(projected[..., :2] / np.maximum(projected[..., 2:], 0.1), -9000, 9000))

    def px_per_m(self, away_m: float) -> float:
        return float(self.matrix[0, 0] / max(self.matrix[2] @ (0, away_m, 0, 1), 0.5))

    def row(self, away_m: float, up_m: float = 0.0) -> int:
        return int(np.clip(self.pixels((0, away_m, up_m))[1], 0, len(self.picture)))

    def anywhere(self, rng: np.random.Generator, nearest_m: float, farthest_m: float) -> Floats:
        """A point (3,) on the ground, within the picture's width."""
        away = max(rng.uniform(nearest_m, farthest_m), 1 - self.distance_m)
        column = rng.uniform(0, self.picture.shape[1]) - self.pixels((0, away, 0))[0]
        return np.array([column / self.px_per_m(away), away, 0])

    def polygon(self, corners_m: ArrayLike, colour: Floats) -> None:
        corners = (self.pixels(corners_m) * 2**_FRACTION_BITS).astype(np.int32)
        cv2.fillConvexPoly(self.picture, corners, colour.tolist(), cv2.LINE_AA, _FRACTION_BITS)

    def panel(self, foot_m: Floats, width_m: float, height_m: float, colour: Floats) -> None:
        """An upright rectangle that stands on `foot_m`."""
        corners = np.array([(-0.5, 0, 0), (0.5, 0, 0), (0.5, 0, 1), (-0.5, 0, 1)]) * (width_m, 0, height_m)
        self.polygon(foot_m + corners, colour)

    def rod(self, start_m: Floats, step_m: ArrayLike, width_m: float, colour: Floats) -> None:
        ends = (self.pixels([start_m, np.add(start_m, step_m)]) * 2**_FRACTION_BITS).astype(int).tolist()
        width = int(np.clip(width_m * self.px_per_m(start_m[1]), 1, 200))
        cv2.line(self.picture, ends[0], ends[1], colour.tolist(), width, cv2.LINE_AA, _FRACTION_BITS)


def _coloured(field: Floats, *colours: Floats) -> Bytes:
    """BGR of a float32 field, which runs through the colours as it goes from −2 to 2."""
    stops = np.linspace(64, 192, len(colours))
    channels = np.transpose(colours).clip(0, 255)
    tables = [np.interp(np.arange(256), stops, channel).astype(np.uint8) for channel in channels]
    levels = cv2.convertScaleAbs(np.maximum(field, -4), alpha=32, beta=128)
    return np.asarray(cv2.merge([cv2.LUT(levels, table) for table in tables]), np.uint8)


def _ground(rng: np.random.Generator, stage: _Stage, top: int, colours: list[Floats], grain: float) -> None:
    """Fill the rows from `top` down with patches and stripes that lie on the ground, and a fine grain."""
    shape, texel_m = (_GROUND_TEXELS, _GROUND_TEXELS), rng.uniform(0.08, 0.4)
    stripes = np.sign(np.sin(np.arange(_GROUND_TEXELS, dtype=np.float32) * np.pi / 2 ** rng.integers(2, 5)))
    patches = draw_field(rng, shape, (1, 1), rough=rng.random() < 0.5) * rng.uniform(0.3, 1)
    patches += stripes * max(rng.uniform(-0.6, 0.6), 0)
    if rng.random() < 0.2:  # The shade of trees.
        patches -= 2.2 * (draw_field(rng, shape, (1, 1)) > 0.4)
    plane = turn("z", rng.uniform(0, 360)) * (texel_m, texel_m, 1)
    window = stage.picture[top:]
    if window.size:
        matrix = np.array([[1, 0, 0], [0, 1, -top], [0, 0, 2]]) @ stage.matrix[:, [0, 1, 3]] @ plane
        half = (window.shape[1] // 2 + 1, len(window) // 2 + 1)  # The grain gives the fine detail.
        coarse = cv2.warpPerspective(patches, matrix, half, borderMode=cv2.BORDER_WRAP)
        field: np.ndarray = cv2.resize(coarse, window.shape[1::-1])
        cell = rng.uniform(0.6, 1.6)
        field += grain * draw_field(rng, window.shape[:2], (1.6 * cell, 0.8 * cell), rough=True)
        window[:] = _coloured(field, *colours)


def _outdoors(rng: np.random.Generator, stage: _Stage) -> None:
    picture = stage.picture
    grass = draw_colour(rng, (0.28, 0.72), (0.2, 0.72), (62, 120))
    if rng.random() < 0.18:  # Dry grass, or sand.
        grass = draw_colour(rng, (0.15, 0.5), (0.45, 0.88), (30, 55))
    worn = 0.6 * grass + 0.5 * draw_colour(rng, (0.25, 0.6), (0.5, 0.85), (40, 85))
    leaves = draw_colour(rng, (0.15, 0.65), (0.12, 0.52), (55, 135))
    sky = draw_colour(rng, (0.02, 0.6), (0.75, 1), (200, 228))
    cloud = draw_colour(rng, (0, 0.08), (0.85, 1), (200, 260))

    edge_m = float(np.exp(rng.uniform(np.log(3), np.log(150))))
    edge = stage.row(edge_m)
    _ground(rng, stage, edge, [0.6 * grass, grass, worn], rng.uniform(0.1, 0.7))
    if edge:
        clouds = draw_field(rng, (edge, picture.shape[1]), (rng.uniform(3, 8), rng.uniform(1.5, 4)))
        haze = np.linspace(-1, 0.8, edge, dtype=np.float32)[:, None]
        picture[:edge] = _coloured(
            clouds * rng.uniform(0, 1.3) + haze, sky, 0.7 * sky + 0.3 * cloud, cloud, 0.9 * cloud
        )
    for away_m, hazy in ((3 * edge_m, rng.uniform(0.1, 0.5)), (edge_m, 0.0)):
        if rng.random() < 0.85:
            _foliage(rng, stage, edge, away_m, (1 - hazy) * leaves + hazy * 0.8 * sky)
    if rng.random() < 0.4:  # Water, a path, a bunker or rough.
        near = rng.uniform(1.5, edge_m)
        far = rng.uniform(near, edge_m)
        shore = [(-300, near * rng.uniform(1, 1.3), 0), (300, near, 0), (300, far, 0), (-300, far, 0)]
        stage.polygon(
            shore, (0.8 * sky, draw_colour(rng, (0.05, 0.4), (0.4, 0.9), (30, 50)))[rng.integers(2)]
        )
    for _ in range(rng.poisson(0.7)):
        _building(rng, stage, stage.anywhere(rng, 0.9 * edge_m, edge_m), min(1, edge_m / 25))
    for _ in range(rng.poisson(2.5)):  # Trees and poles.
        lean, colour = rng.normal(0, 0.4), draw_colour(rng, (0, 0.4), (0.08, 0.7), (20, 45))
        foot = stage.anywhere(rng, 0.7 * edge_m, edge_m)
        trunk, width = np.array([lean, 0, rng.uniform(2, 10)]), rng.uniform(0.02, 0.3)
        stage.rod(foot, trunk, width, colour)
        if width > 0.1:
            _crown(rng, stage, foot + trunk, rng.uniform(0.6, 1.2) * leaves)


def _foliage(rng: np.random.Generator, stage: _Stage, foot: int, away_m: float, leaves: Floats) -> None:
    """Trees or a hedge, which stand on the row `foot`, with gaps toward their tops."""
    scale = stage.px_per_m(away_m)
    tall = max(rng.uniform(1, 14) * scale, 4)
    window = stage.picture[max(int(foot - 2 * tall), 0) : foot]
    if not window.size:
        return
    shape, cell = window.shape[:2], float(np.clip(0.1 * scale, 0.7, 3))
    detail = draw_field(rng, shape, (cell, cell * rng.uniform(0.8, 1.8)), rough=True)
    masses = draw_field(rng, shape, (cell * 2, cell * 2))
    crowns = 1 + rng.uniform(0.1, 0.5) * draw_field(rng, (1, shape[1]), (max(0.4 * scale, 1), 1))
    up = np.arange(shape[0], 0, -1, dtype=np.float32)[:, None] / tall
    covered = up + up * (0.12 * detail + 0.15 * masses) < crowns
    lit = leaves * rng.uniform(1.2, 2.2) + (0, 0, rng.uniform(0, 30))
    foliage = _coloured(0.7 * detail + 0.6 * masses, 0.25 * leaves, 0.8 * leaves, lit)
    cv2.copyTo(foliage, covered.view(np.uint8), window)


def _crown(rng: np.random.Generator, stage: _Stage, centre_m: Floats, leaves: Floats) -> None:
    """A tree's or a palm's, with branches that show against the sky."""
    radius_m = rng.uniform(0.8, 2.5)
    for branch in rng.normal(0, 0.5 * radius_m, (8, 3)) * (1, 0, 1):
        stage.rod(centre_m - (0, 0, 0.3 * radius_m), branch, 0.04, 0.5 * leaves)
    centre, radius = stage.pixels(centre_m), radius_m * stage.px_per_m(centre_m[1])
    corners = np.clip([centre - 1.4 * radius, centre + 1.4 * radius], 0, stage.picture.shape[1::-1])
    (left, top), (right, bottom) = corners.astype(int)
    window = stage.picture[top:bottom, left:right]
    if window.size:
        cell = float(np.clip(radius / 40, 0.6, 2.5))
        detail = draw_field(rng, window.shape[:2], (cell, cell), rough=True)
        y, x = np.ogrid[top:bottom, left:right]
        covered = ((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / radius**2 + 0.4 * detail < 0.65
        cv2.copyTo(
            _coloured(detail, 0.3 * leaves, 0.8 * leaves, 1.7 * leaves), covered.view(np.uint8), window
        )


def _building(rng: np.random.Generator, stage: _Stage, foot: Floats, size: float) -> None:
    width, height = size * rng.uniform(4, 16), size * rng.uniform(2.5, 6)
    stage.panel(foot, width, height, draw_colour(rng, (0, 0.35), (0.35, 0.95)))
    roof = np.array([(-0.55, 0, 1), (0.55, 0, 1), (0.35, 0, 1.4), (-0.35, 0, 1.4)]) * (width, 0, height)
    stage.polygon(foot + roof, draw_colour(rng, (0, 0.5), (0.15, 0.55), (0, 40)))
    glass = draw_colour(rng, (0, 0.3), (0.05, 0.35))
    for along in np.linspace(-0.38, 0.38, rng.integers(2, 7)):
        stage.panel(foot + np.array([along * width, 0, 0.35 * height]), 0.08 * width, 0.35 * height, glass)


def _indoors(rng: np.random.Generator, stage: _Stage) -> None:
    wall = draw_colour(rng, (0, 0.35), (0.08, 0.95))
    floor = draw_colour(rng, (0, 0.5), (0.2, 0.75), (10, 140))
    wall_m = rng.uniform(1.3, 6)
    edge = stage.row(wall_m)
    _ground(rng, stage, edge, [0.8 * floor, 1.15 * floor], rng.uniform(0, 0.6))
    if edge:
        curtain = rng.random() < 0.4
        folds = draw_field(rng, (edge, stage.picture.shape[1]), (1.5, 60) if curtain else (25, 25))
        stage.picture[:edge] = _coloured(folds, rng.uniform(0.6, 0.9) * wall, 1.1 * wall)
    large, small = rng.poisson(3), int(rng.integers(30) * rng.random())
    for most_m in [2.4] * large + [0.6] * small:  # Doors, screens and shelves.
        foot = stage.anywhere(rng, wall_m - 0.3, wall_m) + np.array([0, 0, max(rng.uniform(-1, 2.4), 0)])
        width, height = rng.uniform(0.1, 1, 2) * most_m
        colour = draw_colour(rng, (0, 0.55), (0.05, 1))
        stage.panel(foot, width, height, 0.6 * colour)
        stage.panel(foot + np.array([0, 0, 0.05 * height]), 0.9 * width, 0.9 * height, colour)
    for _ in range(rng.poisson(3)):  # Frames, rails and beams.
        start = stage.anywhere(rng, wall_m - 0.5, wall_m) + np.array([0, 0, rng.uniform(0, 3)])
        step = np.eye(3)[rng.integers(3)] * rng.uniform(-3, 0.5)
        stage.rod(
            start, step * (1, 0.3, -1), rng.uniform(0.01, 0.08), draw_colour(rng, (0, 0.2), (0.05, 0.95))
        )


def _clutter(rng: np.random.Generator, stage: _Stage) -> None:
    """What lies about where golf is played. Much of it could be taken for a shaft, a club head or a leg."""
    up = np.array([0.0, 0, 1])

    def any_colour() -> Floats:
        return draw_colour(rng, (0, 0.9 if rng.random() < 0.5 else 0.1), (0.05, 1))

    if rng.random() < 0.3:  # A mat.
        corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * rng.uniform(0.7, 1.3, 3)
        stage.polygon(
            corners @ turn("z", rng.uniform(0, 90)), draw_colour(rng, (0.4, 0.85), (0.2, 0.6), (95, 165))
        )
    if rng.random() < 0.2:  # A fence or a net.
        foot, colour = stage.anywhere(rng, 2, 10), any_colour()
        height, gap = rng.uniform(0.8, 3.5), rng.uniform(0.25, 1.5)
        for post in range(-6, 7):
            stage.rod(foot + np.array([post * gap, 0, 0]), height * up, 0.04 * gap, colour)
        for rail in np.linspace(0.3, 1, rng.integers(1, 4)):
            stage.rod(foot + np.array([-6 * gap, 0, rail * height]), (12 * gap, 0, 0), 0.03, colour)
    for _ in range(rng.poisson(0.7)):  # Signs, boxes and carts.
        foot, (width, height) = stage.anywhere(rng, 2, 12), rng.uniform(0.3, 1.5, 2)
        stage.rod(foot, up, 0.04, any_colour())
        foot[2] = max(rng.uniform(-1, 1), 0)
        stage.panel(foot, width, height, any_colour())
        ink = any_colour()
        for x, z, across, down in rng.uniform((-0.35, 0.1, 0.05, 0.03), (0.35, 0.7, 0.3, 0.2), (6, 4)):
            stage.panel(foot + np.array([x * width, 0, z * height]), across * width, down * height, ink)
    for _ in range(rng.poisson(0.3)):  # Bags of clubs.
        foot, axis = stage.anywhere(rng, 0.8, 4) + 0.12 * up, np.array([rng.normal(0, 0.2), 0, 1])
        for spread in rng.normal(0, 0.07, (6, 3)):
            stage.rod(foot, 1.05 * axis + spread, 0.012, any_colour())
            stage.rod(
                foot + 1.05 * axis + spread, (rng.normal(0, 0.05), 0, 0), rng.uniform(0.03, 0.1), any_colour()
            )
        stage.rod(foot, 0.65 * axis, 0.26, any_colour())
        stage.rod(foot + np.array([0.08, 0, 0.1]), 0.3 * axis, 0.16, any_colour())
    for _ in range(rng.poisson(0.8)):  # Alignment sticks, ropes and flags.
        step = rng.normal(0, 0.9, 3) * ((1, 1, 0) if rng.random() < 0.6 else (0.3, 0, 0))
        stage.rod(
            stage.anywhere(rng, -1, 4), step + up * (step[1] == 0) * rng.uniform(0.6, 2), 0.01, any_colour()
        )
    for _ in range(int(rng.exponential(3))):  # Balls, tee markers and divots.
        colour = np.full(3, rng.uniform(190, 255)) if rng.random() < 0.6 else any_colour()
        stage.rod(
            stage.anywhere(rng, -1.5, 5), (rng.exponential(0.02), 0, 0), 0.04 + rng.exponential(0.02), colour
        )
