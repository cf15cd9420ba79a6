"""The camera of a picture that is cut, resized or turned from the one that was calibrated."""

import numpy as np

from golfswing.geometry.transform import Transform, camera_from_world, place_camera
from golfswing_schemas.camera import Camera, Lens, OpenCVLens, ViconLens


def windowed(camera: Camera, window_px: tuple[int, int], size_px: tuple[int, int]) -> Camera:
    """The camera of an image of `size_px` whose first pixel lies at `window_px` on the calibrated sensor."""
    centres = ["centre_px", "distortion_centre_px"] if isinstance(camera.lens, ViconLens) else ["centre_px"]
    shifted = {
        key: tuple(place - start for place, start in zip(getattr(camera.lens, key), window_px, strict=True))
        for key in centres
    }
    return camera.model_copy(update={"size_px": size_px, "lens": camera.lens.model_copy(update=shifted)})


def is_scaled(full_px: tuple[int, int], size_px: tuple[int, int]) -> bool:
    """Whether a picture of `size_px` has the shape of one of `full_px`, but for rounding."""
    return abs(size_px[1] - full_px[1] * size_px[0] / full_px[0]) <= 1


def scaled_lens(lens: Lens, factor: float) -> Lens:
    """The lens of the same picture, resized by `factor`."""
    changed = {
        "focal_px": np.multiply(lens.focal_px, factor),
        "centre_px": (np.add(lens.centre_px, 0.5)) * factor - 0.5,
    }
    if isinstance(lens, ViconLens):  # Its terms are in pixels.
        changed["distortion_centre_px"] = np.add(lens.distortion_centre_px, 0.5) * factor - 0.5
        changed["distortion"] = lens.distortion / factor ** np.array([2.0, 4.0, 6.0])
    return lens.model_copy(update={name: tuple(values.tolist()) for name, values in changed.items()})


def scaled(camera: Camera, size_px: tuple[int, int]) -> Camera:
    """The camera of the same picture, resized to `size_px`."""
    lens = scaled_lens(camera.lens, size_px[0] / camera.size_px[0])
    return camera.model_copy(update={"size_px": size_px, "lens": lens})


def turned(camera: Camera, down: tuple[int, int]) -> Camera:
    """The camera of the same picture, turned by quarters so that its old y axis points `down` (x, y)."""
    turn, lens = np.array([[down[1], down[0]], [-down[0], down[1]]], float), camera.lens
    width, height = np.abs(turn @ camera.size_px).astype(int).tolist()
    old, new = (np.subtract(size, 1) / 2 for size in (camera.size_px, (width, height)))
    changed = {"focal_px": np.abs(turn @ lens.focal_px), "centre_px": turn @ (lens.centre_px - old) + new}
    if isinstance(lens, ViconLens):
        changed["distortion_centre_px"] = turn @ (lens.distortion_centre_px - old) + new
    elif isinstance(lens, OpenCVLens):
        terms = changed["distortion"] = np.array(lens.distortion)
        # (p2, p1), (s1, s3) and (s2, s4) are vectors in the picture.
        for pair in ([3, 2], [8, 10], [9, 11]):
            if max(pair) < len(terms):
                terms[pair] = turn @ terms[pair]
    roll = np.eye(3)
    roll[:2, :2] = turn
    lens = lens.model_copy(update={name: tuple(values.tolist()) for name, values in changed.items()})
    return place_camera((width, height), lens, Transform(roll, np.zeros(3)) @ camera_from_world(camera))
