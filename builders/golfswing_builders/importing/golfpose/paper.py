"""What is known of the GolfPose authors' release beyond its files: the rig, the splits and the terms."""

import tomllib
from importlib.resources import files

import numpy as np
from scipy.spatial.transform import Rotation

from golfswing import home
from golfswing.geometry.transform import Transform, place_camera
from golfswing.known_sets import KNOWN_SETS
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.manifest import About

SPLITS = {"train": ("G1", "G2", "G3", "G4"), "test": ("G5", "G6")}
#: The paper says 100 Hz and the authors' loader 50, and the files say nothing.
POSSIBLE_RATES_HZ = (100.0, 50.0)


def paper_about(with_images: bool) -> About:
    """The npz files alone get a lower version, so that the whole release can be imported after them."""
    return KNOWN_SETS[home.PAPER].about(
        home.PAPER,
        "1.0.0" if with_images else "0.1.0",
        "The GolfPose authors' GolfSwing dataset, imported from their files by their holder.",
    )


def paper_cameras() -> dict[str, Camera]:
    """`cam0` and `cam1`, which give the authors' camera coordinates from Vicon coordinates."""
    rig = tomllib.loads(files(__package__).joinpath("paper_rig.toml").read_text(encoding="utf-8"))
    cameras = {}
    for name, camera in rig["cameras"].items():
        origin, on_x, on_y = np.array(camera["markers_mm"]) / 1000
        # Not quite square, and not to be squared: the authors' labels were made with these very axes.
        axes = np.array([on_x - origin, on_y - origin, np.cross(on_x - origin, on_y - origin)])
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        board_from_vicon = Transform(axes, -axes @ origin - (rig["square_mm"] / 1000, 0, 0))
        camera_from_board = Transform(
            Rotation.from_rotvec(camera["rvec"]).as_matrix(), np.array(camera["t_mm"]) / 1000
        )
        lens = OpenCVLens(**{key: camera[key] for key in ("focal_px", "centre_px", "distortion")})
        cameras[name] = place_camera(camera["size_px"], lens, camera_from_board @ board_from_vicon)
    return cameras
