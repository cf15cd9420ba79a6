"""Virtual cameras, through which a swing can be seen again from anywhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints
from golfswing.geometry.projection import opencv_coefficients, valid_radius
from golfswing_schemas.camera import Camera, OpenCVLens

#: Picks a camera, given random numbers, the real camera, the golfer's centre (3,) and the up vector (3,).
Viewpoints = Callable[[np.random.Generator, Camera, Floats, Floats], Camera]
#: `vectors @ _CROSS`, in the shape (N, 3, 3), are the matrices of the cross products with N vectors.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).mT.reshape(3, 9)


@dataclass(frozen=True, eq=False)
class CameraBatch:
    """N cameras as arrays, which are much quicker to move than one `Camera` at a time."""

    #: The N cameras that these were made from, as objects.
    originals: NDArray[Any]
    #: (N, 19): size, focal lengths, principal point, the largest valid radius, and OpenCV's 12 coefficients.
    #: The last 13 are NaN for another lens model.
    intrinsics: NDArray[np.float32]
    #: (N, 3, 3) from the world to each camera, and where they stand (N, 3).
    rotations: Floats
    positions_m: Floats
    #: Whether each lens is replaced by a centred one with no distortion.
    pinholes: bool = False

    @classmethod
    def of(cls, cameras: Sequence[Camera]) -> "CameraBatch":
        originals = np.fromiter(cameras, object, len(cameras))
        intrinsics = np.array([*map(_intrinsics, cameras)], np.float32).reshape(-1, 19)
        rotations = np.reshape([camera.rotation for camera in cameras], (-1, 3, 3))
        translations = np.reshape([camera.translation_m for camera in cameras], (-1, 3, 1))
        return cls(originals, intrinsics, rotations, -np.linalg.solve(rotations, translations)[..., 0])

    def take(self, rows: Ints) -> "CameraBatch":
        pose = self.rotations[rows], self.positions_m[rows]
        return CameraBatch(self.originals[rows], self.intrinsics[rows], *pose, self.pinholes)

    def __getitem__(self, index: int) -> Camera:
        original, rotation = self.originals[index], self.rotations[index]
        size, lens = original.size_px, original.lens
        if self.pinholes:
            lens = OpenCVLens(focal_px=lens.focal_px, centre_px=((size[0] - 1) / 2, (size[1] - 1) / 2))
        translation = -rotation @ self.positions_m[index]
        return Camera(size_px=size, lens=lens, rotation=rotation.tolist(), translation_m=translation.tolist())


def _intrinsics(camera: Camera) -> list[float]:
    lens, distortion = camera.lens, [np.nan] * 13
    if isinstance(lens, OpenCVLens):
        distortion = [valid_radius(lens) if any(lens.distortion) else np.inf, *opencv_coefficients(lens)]
    return [*camera.size_px, *lens.focal_px, *lens.centre_px, *distortion]


def quarter_turns(rng: np.random.Generator, camera: Camera, centre_m: Floats, up: Floats) -> Camera:
    """The paper's augmentation: the pose is turned by 0°, 90°, 180° or 270°."""
    return draw_cameras(quarter_turns, rng, CameraBatch.of([camera]), centre_m[None], up[None])[0]


@dataclass(frozen=True)
class RandomViewpoints:
    """Level cameras that face the golfer, with the real one's size and focal length, and no distortion.

    Their places are uniform in these ranges. The azimuth counts from the real camera, anticlockwise as seen
    from above, and the elevation from the horizontal.
    """

    azimuth_deg: tuple[float, float] = (-180, 180)
    elevation_deg: tuple[float, float] = (-5, 30)
    distance_m: tuple[float, float] = (3.5, 6)

    def __call__(self, rng: np.random.Generator, camera: Camera, centre_m: Floats, up: Floats) -> Camera:
        return _facing(CameraBatch.of([camera]), centre_m[None], up[None], _places(self, rng, 1))[0]


def draw_cameras(
    viewpoints: Viewpoints, rng: np.random.Generator, real: CameraBatch, centres_m: Floats, ups: Floats
) -> CameraBatch:
    """What `viewpoints` picks for each of N real cameras, with their centres and up vectors (N, 3)."""
    if viewpoints is quarter_turns:
        return _orbited(real, centres_m, ups, 90 * np.floor(4 * rng.random(len(ups))))
    if type(viewpoints) is RandomViewpoints:
        return _facing(real, centres_m, ups, _places(viewpoints, rng, len(ups)))
    return CameraBatch.of([viewpoints(rng, *one) for one in zip(real.originals, centres_m, ups, strict=True)])


def _places(ranges: RandomViewpoints, rng: np.random.Generator, count: int) -> Floats:
    low, high = np.array([ranges.azimuth_deg, ranges.elevation_deg, ranges.distance_m], float).T
    return np.asarray(low + (high - low) * rng.random((count, 3)))


def _orbited(cameras: CameraBatch, centres_m: Floats, ups: Floats, degrees: Floats) -> CameraBatch:
    """The cameras, carried about the verticals through the centres."""
    angles, cross = np.radians(degrees)[:, None, None], (ups @ _CROSS).reshape(-1, 3, 3)
    turns = np.eye(3) + np.sin(angles) * cross + (1 - np.cos(angles)) * (cross @ cross)  # Rodrigues' formula
    positions = centres_m + (turns @ (cameras.positions_m - centres_m)[..., None])[..., 0]
    return CameraBatch(cameras.originals, cameras.intrinsics, cameras.rotations @ turns.mT, positions)


def _facing(like: CameraBatch, centres_m: Floats, ups: Floats, places: Floats) -> CameraBatch:
    """`places` (N, 3) holds the azimuth, elevation and distance."""
    cross, angles = (ups @ _CROSS).reshape(-1, 3, 3), np.radians(places.T[:2, :, None])
    (cos_round, cos_up), (sin_round, sin_up) = np.cos(angles), np.sin(angles)
    # Level unit vectors: to the right of the camera `like`, and from the centre toward it.
    right = (cross @ (like.positions_m - centres_m)[..., None])[..., 0]
    right /= np.sqrt(np.vecdot(right, right))[:, None]
    toward = -(cross @ right[..., None])[..., 0]
    right, toward = cos_round * right - sin_round * toward, cos_round * toward + sin_round * right
    down, back = sin_up * toward - cos_up * ups, cos_up * toward + sin_up * ups
    rotations = np.concatenate([right, down, -back], axis=1).reshape(-1, 3, 3)
    intrinsics = like.intrinsics.copy()
    intrinsics[:, 4:6], intrinsics[:, 6], intrinsics[:, 7:] = (intrinsics[:, :2] - 1) / 2, np.inf, 0
    return CameraBatch(like.originals, intrinsics, rotations, centres_m + places[:, 2:] * back, pinholes=True)
