"""Where the rays of several cameras meet, when some of them may be wrong."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.projection import unproject
from golfswing.geometry.transform import camera_centre, camera_from_world
from golfswing.geometry.vectors import unit
from golfswing_builders.motion.body.joints import percentile
from golfswing_schemas.camera import Camera

#: Rays that cross at less than this say too little of depth.
LEAST_CROSSING_DEG = 5


def world_rays(camera: Camera, pixels: Floats) -> Floats:
    """Unit directions (..., 3) in the world of a camera's pixels (..., 2)."""
    flat = unproject(camera.lens, pixels)
    rays = np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1)
    return unit(rays @ camera_from_world(camera).inverse().rotation.T)


def ray_gap_m(baseline_m: Floats, first: Floats, second: Floats) -> Floats:
    """(...): the signed distance by which rays (..., 3) pass each other, from origins `baseline_m` apart."""
    return np.asarray(unit(np.cross(first, second)) @ baseline_m)


def ray_distance_m(origins_m: Floats, directions: Floats, points_m: Floats) -> Floats:
    """(C, ...): from points (..., 3) to C rays that have `origins_m` (C, 3) and `directions` (C, ..., 3)."""
    arms = points_m - origins_m.reshape(len(origins_m), *[1] * (directions.ndim - 2), 3)
    return np.asarray(np.sqrt(np.maximum(np.vecdot(arms, arms) - np.vecdot(arms, directions) ** 2, 0)))


def intersect_rays(origins_m: Floats, directions: Floats, tolerance_m: Floats | float) -> tuple[Floats, Mask]:
    """The points (..., 3) on which most of C rays agree, and which rays (C, ...) pass within `tolerance_m`.

    The rays start at `origins_m` (C, 3) along unit `directions` (C, ..., 3), which may be NaN. Where no two
    agree, the point is that of the best pair. It is NaN where no two cross.
    """
    chosen = np.isfinite(directions[..., 0])
    if len(origins_m) > 2:
        least = np.full(directions.shape[1:-1], np.inf)
        for pair in map(list, combinations(range(len(origins_m)), 2)):
            points = _nearest_points(origins_m[pair], directions[pair])
            misses = ray_distance_m(origins_m, directions, points) / tolerance_m
            # Any two rays may meet by chance, so a pair of cameras that agrees throughout is preferred.
            cost = np.nansum(np.minimum(misses, 1) ** 2, axis=0) + percentile(misses[pair])
            better = np.isfinite(points[..., 0]) & (cost < least)
            agreeing = misses < 1
            agreeing[pair] = True
            least, chosen = np.where(better, cost, least), np.where(better, agreeing, chosen)
    points = _nearest_points(origins_m, np.where(chosen[..., None], directions, np.nan))
    return points, ray_distance_m(origins_m, directions, points) < tolerance_m


def triangulate(cameras: Sequence[Camera], pixels: Sequence[Floats], tolerance_m: float) -> Floats:
    """The points (..., 3) of `intersect_rays`, from each camera's pixels (..., 2)."""
    rays = np.array([world_rays(camera, own) for camera, own in zip(cameras, pixels, strict=True)])
    return intersect_rays(np.array([camera_centre(camera) for camera in cameras]), rays, tolerance_m)[0]


def across_rays(directions: Floats) -> Floats:
    """(..., 3, 3): the projections onto the planes across unit `directions` (..., 3); 0 for NaN."""
    return np.asarray(np.nan_to_num(np.eye(3) - directions[..., :, None] * directions[..., None, :]))


def _nearest_points(origins_m: Floats, directions: Floats) -> Floats:
    """By least squares, over the rays that are not NaN."""
    across = across_rays(directions)
    normal, pull = across.sum(axis=0), np.einsum("c...ij,cj->...i", across, origins_m)
    # For two rays, the determinant is twice the squared sine of their angle.
    crossing = np.linalg.det(normal) > 2 * np.sin(np.radians(LEAST_CROSSING_DEG)) ** 2
    points = np.full(pull.shape, np.nan)
    points[crossing] = np.linalg.solve(normal[crossing], pull[crossing][..., None])[..., 0]
    return points
