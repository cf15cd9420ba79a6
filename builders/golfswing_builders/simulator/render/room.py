"""The studio: a floor with a mat, a round wall, and the light. It is the same room from every camera."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.geometry.projection import unproject
from golfswing.geometry.transform import camera_from_world
from golfswing.geometry.vectors import unit
from golfswing_builders.simulator.body.golfer import Seed
from golfswing_builders.simulator.motion.swing import SPOT_M
from golfswing_builders.simulator.render.lighting import Light
from golfswing_builders.simulator.render.noise import draw_colour
from golfswing_schemas.camera import Camera, Lens

_RADIUS_M, _HEIGHT_M = 6.0, 5.0
_WALL_PX, _FLOOR_PX = (3072, 408), 1024


@dataclass(frozen=True, eq=False)
class Room:
    """`wall` and `floor` are BGR textures."""

    wall: Bytes
    floor: Bytes
    light: Light


def draw_room(seed: Seed) -> Room:
    rng = np.random.default_rng(seed)
    bearing = np.radians(rng.uniform(110, 260))
    wall, floor = _wall(rng), _floor(rng)
    toward = unit(np.array([np.cos(bearing), np.sin(bearing), rng.uniform(0.4, 1.3)]))
    ambient = rng.uniform(0.4, 0.62)
    tint = rng.uniform(0.85, 1.1) * (1 + rng.uniform(-0.08, 0.08) * np.array([1, 0, -1]))
    return Room(wall, floor, Light(toward, 1.1 - ambient, ambient + 0.1, tint))


def backdrop(room: Room, camera: Camera, stands_at_m: Floats) -> Bytes:
    """The empty room (height, width, 3) in BGR, with the soft shadow of someone who stands at (3,)."""
    world_from_camera = camera_from_world(camera).inverse()
    rays = pixel_rays(camera.lens, camera.size_px) @ world_from_camera.rotation.T.astype(np.float32)
    dx, dy, dz = np.moveaxis(rays, -1, 0)
    x, y, z = (world_from_camera.translation_m - SPOT_M).tolist()
    radius = max(_RADIUS_M, float(np.hypot(x, y)) + 1)
    level, toward = np.maximum(dx * dx + dy * dy, 1e-9), x * dx + y * dy
    to_wall = (np.sqrt(toward**2 + level * (radius**2 - x * x - y * y)) - toward) / level
    wall_z = z + to_wall * dz
    reach = np.where(wall_z < 0, z / np.maximum(-dz, 1e-6), to_wall)
    hit_x, hit_y = x + reach * dx, y + reach * dy

    def look_up(texture: Bytes, across: Floats, down: Floats) -> Bytes:
        column, row = across * texture.shape[1], down * texture.shape[0]
        return np.asarray(cv2.remap(texture, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))

    wall = look_up(room.wall, np.arctan2(hit_y, hit_x) / (2 * np.pi) + 0.5, 1 - wall_z / _HEIGHT_M)
    floor = look_up(room.floor, hit_x / (2 * _RADIUS_M) + 0.5, hit_y / (2 * _RADIUS_M) + 0.5)
    shadow_x, shadow_y, _ = (stands_at_m - SPOT_M - 0.15 * room.light.toward).tolist()
    shadow = 1 - 0.4 * np.exp(-((hit_x - shadow_x) ** 2 + (hit_y - shadow_y) ** 2) / 0.45**2)
    picture = (
        np.where(wall_z[..., None] < 0, floor, wall) * shadow[..., None] * room.light.tint.astype(np.float32)
    )
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.6).clip(0, 255), dtype=np.uint8)


@lru_cache(maxsize=4)
def pixel_rays(lens: Lens, size_px: tuple[int, int]) -> Floats:
    """(height, width, 3) in the camera's frame, with z = 1; straight ahead where the lens model ends."""
    step = 4  # Lenses are smooth, and inverting one is slow.
    columns, rows = (np.arange(-1, size // step + 2) * step + (step - 1) / 2 for size in size_px)
    coarse = np.nan_to_num(unproject(lens, np.stack(np.meshgrid(columns, rows), axis=-1)))
    fine = cv2.resize(np.dstack([coarse, np.ones(coarse.shape[:2])]), None, fx=step, fy=step)
    return np.asarray(fine[step : step + size_px[1], step : step + size_px[0]], dtype=np.float32)


def _mottled(rng: np.random.Generator, picture: Bytes, grains: dict[tuple[int, int], float]) -> Bytes:
    """With a grain of each (width, height) in texels, at its strength."""
    height, width, _ = picture.shape
    gain = np.ones((height, width), dtype=np.float32)
    for (across, down), strength in grains.items():
        noise = rng.standard_normal((height // down + 2, width // across + 2), dtype=np.float32)
        gain += strength * cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    return np.asarray((picture * gain[..., None]).clip(0, 255), dtype=np.uint8)


def _wall(rng: np.random.Generator) -> Bytes:
    width, height = _WALL_PX
    texels_per_m = height / _HEIGHT_M
    wall = np.full((height, width, 3), draw_colour(rng, (0, 0.3), (0.35, 0.9)), dtype=np.uint8)

    def panel(left_m: float, bottom_m: float, across_m: float, up_m: float, colour: Floats) -> None:
        box = np.array([left_m, _HEIGHT_M - bottom_m - up_m, across_m, up_m]) * texels_per_m
        cv2.rectangle(wall, box.round().astype(int).tolist(), colour.tolist(), cv2.FILLED)

    around_m = width / texels_per_m
    for left in rng.uniform(0, around_m, 12):  # curtains and doors
        panel(left, 0, rng.uniform(0.9, 3), rng.uniform(2, 3.5), draw_colour(rng, (0, 0.5), (0.2, 0.8)))
    for left in rng.uniform(0, around_m, 36):  # posters, windows and cupboards
        across, up = rng.uniform(0.25, 1.1, 2)
        panel(left, rng.uniform(0, 2.4), across, up, draw_colour(rng, (0, 0.6), (0.2, 0.95)))
    for left in rng.uniform(0, around_m, 18):  # poles and stands, which a detector might take for a shaft
        panel(left, 0, 0.035, rng.uniform(1, 3), draw_colour(rng, (0, 0.1), (0.1, 0.8)))
    panel(0, 0, around_m, 0.1, draw_colour(rng, (0, 0.2), (0.15, 0.5)))
    return _mottled(rng, wall, {(150, 150): 0.06, (7, 200): 0.03, (3, 3): 0.02})


def _floor(rng: np.random.Generator) -> Bytes:
    floor = np.full((_FLOOR_PX, _FLOOR_PX, 3), draw_colour(rng, (0, 0.35), (0.3, 0.7)), dtype=np.uint8)
    tile = int(rng.integers(40, 90))
    floor[::tile] = floor[:, ::tile] = 0.8 * floor[1, 1]
    turf = rng.uniform((40, 95, 35), (75, 150, 85))
    mat = cv2.boxPoints(((-0.35, -0.1), tuple(rng.uniform(2.3, 3.2, 2)), 15))
    cv2.fillConvexPoly(floor, ((mat / (2 * _RADIUS_M) + 0.5) * _FLOOR_PX).astype(np.int32), turf.tolist())
    return _mottled(rng, floor, {(90, 90): 0.05, (9, 9): 0.03, (2, 2): 0.04})
