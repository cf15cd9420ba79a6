"""Between points and pixels, through any of the three lens models.

A distortion polynomial turns back at some radius, and beyond it maps points that are out of view into the
image. Such points, and those behind the camera, have no pixel here.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats, Mask
from golfswing.geometry.transform import camera_from_world
from golfswing_schemas.camera import Camera, FisheyeLens, Lens, OpenCVLens, ViconLens

_RADII = np.tan(np.radians(np.linspace(0, 89, 8901)))


def project(camera: Camera, points_world_m: ArrayLike) -> tuple[Floats, Mask]:
    """Pixels (..., 2) of world points (..., 3), NaN where there is none, and the mask of those that exist."""
    return project_camera_points(camera.lens, camera_from_world(camera).apply(points_world_m))


def project_camera_points(lens: Lens, points_m: ArrayLike) -> tuple[Floats, Mask]:
    """As `project`, for points in the camera's frame."""
    points = np.asarray(points_m, dtype=np.float64)
    rays = points[..., :2] / np.where(points[..., 2:] > 1e-9, points[..., 2:], np.nan)
    valid = np.hypot(rays[..., 0], rays[..., 1]) <= valid_radius(lens)
    pixels = rays_to_pixels(lens, np.where(valid[..., None], rays, np.nan))
    return pixels, np.asarray(np.isfinite(pixels).all(axis=-1))


def unproject(lens: Lens, pixels: ArrayLike) -> Floats:
    """Rays (..., 2) as (x/z, y/z) of pixels (..., 2); NaN where no valid ray lands on the pixel."""
    target = np.asarray(pixels, dtype=np.float64)
    if isinstance(lens, ViconLens):
        offset = target - lens.distortion_centre_px
        radius = np.linalg.norm(offset, axis=-1, keepdims=True)
        raw_radii, _ = _vicon_table(lens)
        gain = np.where(radius <= raw_radii[-1], _even_polynomial(lens.distortion, radius), np.nan)
        return (offset * gain + lens.distortion_centre_px - lens.centre_px) / lens.focal_px

    goal = (target - lens.centre_px) / lens.focal_px
    limit, step = valid_radius(lens), 1e-7
    rays = np.zeros_like(goal)
    with np.errstate(all="ignore"):
        for _ in range(40):  # Newton's method, held inside the valid radius
            here = _distort(lens, rays)
            miss = goal - here
            if not (np.abs(miss) > 1e-11).any():
                break
            # The Jacobian is [[a, b], [c, d]].
            a, c = np.moveaxis(_distort(lens, rays + np.array([step, 0])) - here, -1, 0) / step
            b, d = np.moveaxis(_distort(lens, rays + np.array([0, step])) - here, -1, 0) / step
            move = np.stack([d * miss[..., 0] - b * miss[..., 1], a * miss[..., 1] - c * miss[..., 0]], -1)
            moved = rays + move / (a * d - b * c)[..., None]
            radius = np.linalg.norm(moved, axis=-1, keepdims=True)
            halfway = (np.linalg.norm(rays, axis=-1, keepdims=True) + limit) / 2
            rays = moved * np.where(radius > limit, halfway / radius, 1)
        return np.where((np.abs(goal - _distort(lens, rays)) < 1e-8).all(-1, keepdims=True), rays, np.nan)


def in_image(size_px: tuple[int, int], pixels: Floats) -> Mask:
    """Whether 0 ≤ x < width and 0 ≤ y < height, for pixels (..., 2)."""
    return np.asarray(((pixels >= 0) & (pixels < size_px)).all(axis=-1))


@lru_cache(maxsize=256)
def valid_radius(lens: Lens) -> float:
    """The largest hypot(x/z, y/z) up to which the lens model moves outward in every direction."""
    if isinstance(lens, ViconLens):
        return float(min(_RADII[-1], _vicon_table(lens)[1][-1] / max(lens.focal_px)))
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    with np.errstate(all="ignore"):
        reach = (_distort(lens, _RADII[:, None, None] * directions) * directions).sum(axis=-1)
    return float(_RADII[_rising(np.diff(reach, axis=0).min(axis=1))])


def _rising(steps: Floats) -> int:
    """How many leading steps are positive."""
    return int(np.argmin(np.append(steps > 0, False)))


def _even_polynomial(coefficients: tuple[float, ...], radius: Floats) -> Floats:
    """1 + c1 r² + c2 r⁴ + …"""
    return np.asarray(np.polyval([*coefficients[::-1], 1.0], radius * radius), dtype=np.float64)


def rays_to_pixels(lens: Lens, rays: Floats) -> Floats:
    """Pixels (..., 2) of rays (..., 2) as (x/z, y/z), with no check that the lens model is valid there."""
    if not isinstance(lens, ViconLens):
        return _distort(lens, rays) * lens.focal_px + lens.centre_px
    offset = rays * lens.focal_px + lens.centre_px - lens.distortion_centre_px
    raw, ideal = _vicon_table(lens)
    # A table, because fixed-point inversion diverges on wide lenses.
    radius = np.interp(np.linalg.norm(offset, axis=-1, keepdims=True), ideal, raw, right=np.nan)
    return offset / _even_polynomial(lens.distortion, radius) + lens.distortion_centre_px


@lru_cache(maxsize=64)
def _vicon_table(lens: ViconLens) -> tuple[Floats, Floats]:
    """Raw radii in pixels and their ideal ones, as far as the two rise together."""
    raw = np.tan(np.radians(np.linspace(0, 89, 2**16))) * max(lens.focal_px)
    ideal = raw * _even_polynomial(lens.distortion, raw)
    end = _rising(np.diff(ideal)) + 1
    return raw[:end], ideal[:end]


def _distort(lens: OpenCVLens | FisheyeLens, rays: Floats) -> Floats:
    x, y = rays[..., 0], rays[..., 1]
    radius = np.hypot(x, y)
    if isinstance(lens, FisheyeLens):
        angle = np.arctan(radius)
        gain = _even_polynomial(lens.distortion, angle) * angle / np.maximum(radius, 1e-300)
        return np.asarray(rays * gain[..., None])
    return np.stack(opencv_distortion(x, y, radius * radius, opencv_coefficients(lens)), axis=-1)


def opencv_coefficients(lens: OpenCVLens) -> tuple[float, ...]:
    """All twelve, with 0 for those that the lens leaves out."""
    return (*lens.distortion, *[0.0] * 8)[:12]


def opencv_distortion(x: Any, y: Any, r2: Any, coefficients: Iterable[Any]) -> tuple[Any, Any]:
    """Rays' x and y, given r2 = x² + y², after OpenCV's distortion. The coefficients may be arrays too."""
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = coefficients
    gain = (((k3 * r2 + k2) * r2 + k1) * r2 + 1) / (((k6 * r2 + k5) * r2 + k4) * r2 + 1)
    return (
        x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2),
        y * gain + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y + r2 * (s3 + s4 * r2),
    )
