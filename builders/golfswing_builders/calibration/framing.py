"""The camera of a picture that is cut, resized or turned from the one that was calibrated."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats
from golfswing.geometry.transform import Transform, camera_from_world, place_camera
from golfswing_schemas.camera import Camera, Lens, OpenCVLens, ViconLens


def changed_lens(lens: Lens, fields: Mapping[str, ArrayLike]) -> Lens:
    """A copy with other values in some fields."""
    return lens.model_copy(update={name: tuple(np.ravel(value).tolist()) for name, value in fields.items()})


def windowed(camera: Camera, window_px: tuple[int, int], size_px: tuple[int, int]) -> Camera:
    """The camera of an image of `size_px` whose first pixel lies at `window_px` on the calibrated sensor."""
    lens = changed_lens(camera.lens, {name: at - window_px for name, at in _centres(camera.lens).items()})
    return camera.model_copy(update={"size_px": size_px, "lens": lens})


def is_scaled(full_px: tuple[int, int], size_px: tuple[int, int]) -> bool:
    """Whether a picture of `size_px` has the shape of one of `full_px`, but for rounding."""
    return abs(size_px[1] - full_px[1] * size_px[0] / full_px[0]) <= 1


def scaled_lens(lens: Lens, factor: float) -> Lens:
    """The lens of the same picture, resized by `factor`."""
    changed = {name: (at + 0.5) * factor - 0.5 for name, at in _centres(lens).items()}
    changed["focal_px"] = np.multiply(lens.focal_px, factor)
    if isinstance(lens, ViconLens):  # Its terms are in pixels.
        changed["distortion"] = lens.distortion / factor ** np.array([2.0, 4.0, 6.0])
    return changed_lens(lens, changed)


def scaled(camera: Camera, size_px: tuple[int, int]) -> Camera:
    """The camera of the same picture, resized to `size_px`."""
    lens = scaled_lens(camera.lens, size_px[0] / camera.size_px[0])
    return camera.model_copy(update={"size_px": size_px, "lens": lens})


def turned(camera: Camera, down: tuple[int, int]) -> Camera:
    """The camera of the same picture, turned by quarters so that its old y axis points `down` (x, y)."""
    turn, lens = np.array([[down[1], down[0]], [-down[0], down[1]]], float), camera.lens
    width, height = np.abs(turn @ camera.size_px).astype(int).tolist()
    old, new = (np.subtract(size, 1) / 2 for size in (camera.size_px, (width, height)))
    changed = {name: turn @ (at - old) + new for name, at in _centres(lens).items()}
    changed["focal_px"] = np.abs(turn @ lens.focal_px)
    if isinstance(lens, OpenCVLens):
        terms = changed["distortion"] = np.array(lens.distortion)
        # (p2, p1), (s1, s3) and (s2, s4) are vectors in the picture.
        for pair in ([3, 2], [8, 10], [9, 11]):
            if max(pair) < len(terms):
                terms[pair] = turn @ terms[pair]
    roll = np.eye(3)
    roll[:2, :2] = turn
    pose = Transform(roll, np.zeros(3)) @ camera_from_world(camera)
    return place_camera((width, height), changed_lens(lens, changed), pose)


def _centres(lens: Lens) -> dict[str, Floats]:
    """The lens's fields that are places in the picture."""
    names = ["centre_px", "distortion_centre_px"] if isinstance(lens, ViconLens) else ["centre_px"]
    return {name: np.array(getattr(lens, name)) for name in names}
