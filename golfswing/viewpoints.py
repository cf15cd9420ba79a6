"""Virtual cameras, through which a swing can be seen again from anywhere."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.arrays import Floats
from golfswing.geometry.transform import Transform, camera_from_world, look_at, place_camera
from golfswing_schemas.camera import Camera, OpenCVLens

#: Picks a camera, given random numbers, the real camera, the golfer's centre (3,) and the up vector (3,).
Viewpoints = Callable[[np.random.Generator, Camera, Floats, Floats], Camera]


def orbit(camera: Camera, centre_m: Floats, up: Floats, degrees: float) -> Camera:
    """The camera carried about the vertical through `centre_m`, anticlockwise as seen from above."""
    turn = Rotation.from_rotvec(-degrees * up, degrees=True).as_matrix()
    turned_from_world = Transform(turn, centre_m - turn @ centre_m)
    return place_camera(camera.size_px, camera.lens, camera_from_world(camera) @ turned_from_world)


def virtual_camera(
    like: Camera, centre_m: Floats, up: Floats, azimuth_deg: float, elevation_deg: float, distance_m: float
) -> Camera:
    """A level camera that faces `centre_m`, with the size and focal length of `like` and no distortion.

    The azimuth counts from where `like` stands, and the elevation from the horizontal.
    """
    toward = camera_from_world(orbit(like, centre_m, up, azimuth_deg)).inverse().translation_m - centre_m
    level = toward - (toward @ up) * up
    elevation = np.radians(elevation_deg)
    direction = np.cos(elevation) * level / np.linalg.norm(level) + np.sin(elevation) * up
    width, height = like.size_px
    lens = OpenCVLens(focal_px=like.lens.focal_px, centre_px=((width - 1) / 2, (height - 1) / 2))
    return place_camera(like.size_px, lens, look_at(centre_m + distance_m * direction, centre_m, up))


def quarter_turns(rng: np.random.Generator, camera: Camera, centre_m: Floats, up: Floats) -> Camera:
    """The paper's augmentation: the pose is turned by 0°, 90°, 180° or 270°."""
    return orbit(camera, centre_m, up, 90.0 * rng.integers(4))


@dataclass(frozen=True)
class RandomViewpoints:
    """Cameras drawn evenly from these ranges."""

    azimuth_deg: tuple[float, float] = (-180, 180)
    elevation_deg: tuple[float, float] = (-5, 30)
    distance_m: tuple[float, float] = (3.5, 6)

    def __call__(self, rng: np.random.Generator, camera: Camera, centre_m: Floats, up: Floats) -> Camera:
        place = (rng.uniform(*bounds) for bounds in (self.azimuth_deg, self.elevation_deg, self.distance_m))
        return virtual_camera(camera, centre_m, up, *place)
