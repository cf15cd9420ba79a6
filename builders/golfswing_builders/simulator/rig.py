"""The studio's two cameras. They stand where GolfPose's did and have its fields of view."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.geometry.transform import Transform, place_camera
from golfswing_schemas.camera import Camera, OpenCVLens

#: Frames a second. `front` is triggered by the mocap, and `side` runs on its own clock.
FPS = {"front": 100, "side": 150}


@dataclass(frozen=True)
class _Published:
    size_px: tuple[int, int]
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    rotation_vector: tuple[float, float, float]
    translation_m: tuple[float, float, float]


_PAPER = {
    "front": _Published(
        (1280, 720), (1265.6, 1268.8), (630.8, 377.3), (1.3456, -1.0597, 0.965), (-0.0374, 0.9255, 3.9773)
    ),
    "side": _Published(
        (1920, 1200), (1643.7, 1650.4), (929.2, 633.9), (0.7388, -1.7071, 1.702), (0.4396, 0.8341, 3.2785)
    ),
}
# Ours: the paper's polynomial for the front camera turns back inside the picture.
_DISTORTION = {"front": (-0.17, 0.08, -0.001, 0.0015, 0.0), "side": (-0.11, 0.06, 0.0012, -0.002, 0.0)}


def studio_cameras(width_px: int = 640) -> dict[str, Camera]:
    """`front` (16:9) faces the golfer. `side` (16:10) is 57° round, on a right-hander's trail side."""
    cameras = {}
    for name, paper in _PAPER.items():
        scale = width_px / paper.size_px[0]
        lens = OpenCVLens(
            focal_px=(scale * np.array(paper.focal_px)).tolist(),
            centre_px=(scale * (np.array(paper.centre_px) + 0.5) - 0.5).tolist(),
            distortion=_DISTORTION[name],
        )
        pose = Transform(
            Rotation.from_rotvec(paper.rotation_vector).as_matrix(), np.array(paper.translation_m)
        )
        cameras[name] = place_camera((width_px, 2 * round(scale * paper.size_px[1] / 2)), lens, pose)
    return cameras
