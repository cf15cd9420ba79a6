"""Virtual cameras, through which a swing can be seen again from anywhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from golfswing.arrays import Floats
from golfswing_schemas.camera import Camera, Lens, OpenCVLens

#: Picks a camera, given random numbers, the real camera, the golfer's centre (3,) and the up vector (3,).
Viewpoints = Callable[[np.random.Generator, Camera, Floats, Floats], Camera]


@dataclass(frozen=True, eq=False)
class CameraBatch:
    """N cameras as arrays, which are much quicker to move than one `Camera` at a time."""

    sizes_px: list[tuple[int, int]]
    lenses: list[Lens]
    #: `camera_from_world`: (N, 3, 3) and (N, 3).
    rotations: Floats
    translations_m: Floats

    @classmethod
    def of(cls, cameras: Sequence[Camera]) -> "CameraBatch":
        return cls(
            [camera.size_px for camera in cameras],
            [camera.lens for camera in cameras],
            np.array([camera.rotation for camera in cameras]),
            np.array([camera.translation_m for camera in cameras]),
        )

    def __getitem__(self, index: int) -> Camera:
        return Camera(
            size_px=self.sizes_px[index],
            lens=self.lenses[index],
            rotation=self.rotations[index].tolist(),
            translation_m=self.translations_m[index].tolist(),
        )


def orbit(camera: Camera, centre_m: Floats, up: Floats, degrees: float) -> Camera:
    """The camera carried about the vertical through `centre_m`, anticlockwise as seen from above."""
    return _orbited(CameraBatch.of([camera]), centre_m[None], up[None], np.array([degrees]))[0]


def virtual_camera(
    like: Camera, centre_m: Floats, up: Floats, azimuth_deg: float, elevation_deg: float, distance_m: float
) -> Camera:
    """A level camera that faces `centre_m`, with the size and focal length of `like` and no distortion.

    The azimuth counts from where `like` stands, and the elevation from the horizontal.
    """
    place = np.array([[azimuth_deg, elevation_deg, distance_m]])
    return _facing(CameraBatch.of([like]), centre_m[None], up[None], place)[0]


def quarter_turns(rng: np.random.Generator, camera: Camera, centre_m: Floats, up: Floats) -> Camera:
    """The paper's augmentation: the pose is turned by 0°, 90°, 180° or 270°."""
    return draw_cameras(quarter_turns, rng, [camera], centre_m[None], up[None])[0]


@dataclass(frozen=True)
class RandomViewpoints:
    """Cameras drawn evenly from these ranges. The azimuth counts from the real camera."""

    azimuth_deg: tuple[float, float] = (-180, 180)
    elevation_deg: tuple[float, float] = (-5, 30)
    distance_m: tuple[float, float] = (3.5, 6)

    def __call__(self, rng: np.random.Generator, camera: Camera, centre_m: Floats, up: Floats) -> Camera:
        return virtual_camera(camera, centre_m, up, *_places(self, rng, 1)[0])


def draw_cameras(
    viewpoints: Viewpoints, rng: np.random.Generator, real: Sequence[Camera], centres_m: Floats, ups: Floats
) -> CameraBatch:
    """What `viewpoints` picks for each of N real cameras, with their centres and up vectors (N, 3)."""
    if viewpoints is quarter_turns:
        return _orbited(CameraBatch.of(real), centres_m, ups, rng.choice([0.0, 90, 180, 270], len(real)))
    if type(viewpoints) is RandomViewpoints:
        return _facing(CameraBatch.of(real), centres_m, ups, _places(viewpoints, rng, len(real)))
    return CameraBatch.of([viewpoints(rng, *one) for one in zip(real, centres_m, ups, strict=True)])


def _places(ranges: RandomViewpoints, rng: np.random.Generator, count: int) -> Floats:
    low, high = np.transpose([ranges.azimuth_deg, ranges.elevation_deg, ranges.distance_m])
    return np.asarray(rng.uniform(low, high, (count, 3)))


def _orbited(cameras: CameraBatch, centres_m: Floats, ups: Floats, degrees: Floats) -> CameraBatch:
    rotations = _turned(cameras.rotations, ups[:, None], degrees[:, None])
    translations = cameras.translations_m + np.einsum("nij,nj->ni", cameras.rotations - rotations, centres_m)
    return CameraBatch(cameras.sizes_px, cameras.lenses, rotations, translations)


def _facing(like: CameraBatch, centres_m: Floats, ups: Floats, places: Floats) -> CameraBatch:
    """`places` (N, 3) holds the azimuth, elevation and distance."""
    toward = -np.linalg.solve(like.rotations, like.translations_m[..., None])[..., 0] - centres_m
    level = toward - (toward * ups).sum(axis=1, keepdims=True) * ups
    level = _turned(level / np.linalg.norm(level, axis=1, keepdims=True), ups, places[:, 0])
    cos, sin = np.cos(np.radians(places[:, 1:2])), np.sin(np.radians(places[:, 1:2]))
    right, down, ahead = np.cross(ups, level), sin * level - cos * ups, -cos * level - sin * ups
    rotations = np.stack([right, down, ahead], axis=1)
    translations = -np.einsum("nij,nj->ni", rotations, centres_m - places[:, 2:] * ahead)
    lenses = [_pinhole(lens.focal_px, size) for lens, size in zip(like.lenses, like.sizes_px, strict=True)]
    return CameraBatch(like.sizes_px, lenses, rotations, translations)


def _turned(vectors: Floats, axes: Floats, degrees: Floats) -> Floats:
    """Rodrigues' formula, for vectors and unit axes (..., 3)."""
    cos, sin = np.cos(np.radians(degrees))[..., None], np.sin(np.radians(degrees))[..., None]
    along = axes * (axes * vectors).sum(axis=-1, keepdims=True)
    return np.asarray(along + cos * (vectors - along) + sin * np.cross(axes, vectors))


@lru_cache(maxsize=4096)
def _pinhole(focal_px: tuple[float, float], size_px: tuple[int, int]) -> Lens:
    return OpenCVLens(focal_px=focal_px, centre_px=((size_px[0] - 1) / 2, (size_px[1] - 1) / 2))
