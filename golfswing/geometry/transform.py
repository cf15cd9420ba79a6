"""Rigid transforms. Name them destination first: `camera_from_board @ board_from_mocap`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats
from golfswing.geometry.vectors import lengths
from golfswing_schemas.camera import Camera, Lens, check_rotation


@dataclass(frozen=True, eq=False)
class Transform:
    """`rotation` (3, 3), then `translation_m` (3,). A reflection is refused."""

    rotation: Floats
    translation_m: Floats

    def __post_init__(self) -> None:
        check_rotation(self.rotation)

    def __matmul__(self, other: "Transform") -> "Transform":
        return Transform(self.rotation @ other.rotation, self.apply(other.translation_m))

    def apply(self, points_m: ArrayLike) -> Floats:
        """Points (..., 3) in the destination frame."""
        return np.asarray(points_m, dtype=np.float64) @ self.rotation.T + self.translation_m

    def inverse(self) -> "Transform":
        # Not the transpose: the paper's rig is slightly sheared.
        rotation = np.linalg.inv(self.rotation).astype(np.float64)
        return Transform(rotation, -rotation @ self.translation_m)


def camera_from_world(camera: Camera) -> Transform:
    """The transform from the mocap frame to a camera's: x right, y down, z ahead."""
    return Transform(np.array(camera.rotation), np.array(camera.translation_m))


def camera_centre(camera: Camera) -> Floats:
    """(3,): where a camera stands in the world."""
    return camera_from_world(camera).inverse().translation_m


def place_camera(size_px: tuple[int, int], lens: Lens, camera_from_world: Transform) -> Camera:
    """A camera with an image of `size_px` (width, height), a lens and a pose."""
    return Camera(
        size_px=size_px,
        lens=lens,
        rotation=camera_from_world.rotation.tolist(),
        translation_m=camera_from_world.translation_m.tolist(),
    )


def look_at(position_m: ArrayLike, target_m: ArrayLike, up: ArrayLike) -> Transform:
    """`camera_from_world` of a level camera at `position_m` that faces `target_m`."""
    position = np.asarray(position_m, dtype=np.float64)
    ahead = np.asarray(target_m, dtype=np.float64) - position
    right = np.cross(ahead, np.asarray(up, dtype=np.float64))
    rotation = np.array([right, np.cross(ahead, right), ahead])
    rotation /= np.linalg.norm(rotation, axis=1, keepdims=True)
    return Transform(rotation, -rotation @ position)


def fit_rigid(source_m: Floats, target_m: Floats) -> tuple[Floats, Floats]:
    """Least-squares rotations (..., 3, 3) and translations (..., 3) between point sets (..., N, 3)."""
    source_mean = source_m.mean(axis=-2, keepdims=True)
    target_mean = target_m.mean(axis=-2, keepdims=True)
    u, _, vt = np.linalg.svd((target_m - target_mean).swapaxes(-1, -2) @ (source_m - source_mean))
    u[..., 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    rotation = u @ vt
    return rotation, (target_mean - source_mean @ rotation.swapaxes(-1, -2))[..., 0, :]


def triangle_frames(corners_m: Floats, thinnest_m: float = 0.003) -> tuple[Floats, Floats]:
    """Origins (..., 3) and `world_from_triangle` (..., 3, 3) of triangles whose corners are (..., 3, 3).

    The origin is the first corner, x points to the second, and y lies on the side of the third. The rotation
    is NaN for a triangle whose base or height is under `thinnest_m`, since noise would turn it.
    """

    def direction(vectors: Floats) -> Floats:
        size = lengths(vectors)[..., None]
        return vectors / np.where(size >= thinnest_m, size, np.nan)

    origin = corners_m[..., 0, :]
    x = direction(corners_m[..., 1, :] - origin)
    z = direction(np.cross(x, corners_m[..., 2, :] - origin))
    y = np.cross(z, x)
    return origin, np.stack([np.where(np.isnan(y), np.nan, x), y, z], axis=-1)
