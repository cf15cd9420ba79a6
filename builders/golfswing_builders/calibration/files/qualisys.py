"""Qualisys's .qca.txt files, which QTM exports from a calibration."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.calibration.files.fields import (
    make_intrinsics,
    make_pose,
    numbers,
    read_each,
    read_xml,
)
from golfswing_builders.calibration.results import StoredCamera, StoredCameras
from golfswing_schemas.errors import GolfSwingError

# Lengths on the sensor are in 64ths of a pixel. The distortion has no unit, and is OpenCV's as it stands.
_PER_PIXEL = 64
# A Qualisys camera looks along −z, with y up.
_OPENCV_FROM_QUALISYS = np.diag([1.0, -1.0, -1.0])
_TURNED = (
    "QTM shows this camera turned (viewrotation), but the calibration is of the unturned sensor, and so must "
    "the video be."
)


def read_qca(path: Path) -> StoredCameras:
    """Cameras by serial number."""
    elements = read_xml(path, "a .qca.txt file").findall("cameras/camera")
    return read_each([(element.get("serial", ""), element) for element in elements], _camera)


def _camera(element: ElementTree.Element) -> StoredCamera:
    def values(tag: str, keys: str) -> Floats:
        if (child := element.find(tag)) is None:
            raise GolfSwingError(f"it has no <{tag}>. Export the calibration again.")
        return np.concatenate([numbers(dict(child.attrib), key, count=1) for key in keys.split()])

    if element.get("active") == "0" or element.get("calibrated") == "false":
        raise GolfSwingError("it was not calibrated. Calibrate it in QTM, or set solve = true.")
    lens = values("intrinsic", "focalLengthU skew centerPointU focalLengthV centerPointV")
    fx, skew, cx, fy, cy = lens / _PER_PIXEL
    left, top, right, bottom = values("fov_video", "left top right bottom")
    distortion = values(
        "intrinsic",
        "radialDistortion1 radialDistortion2 tangentalDistortion1 tangentalDistortion2 radialDistortion3",
    )
    size = np.array([right - left + 1, bottom - top + 1])
    matrix = np.array([fx, skew, cx - left, 0, fy, cy - top, 0, 0, 1])
    rows = values("transform", "r11 r12 r13 r21 r22 r23 r31 r32 r33").reshape(3, 3)
    rotation = _OPENCV_FROM_QUALISYS @ rows
    model = element.get("model", "")
    return StoredCamera(
        make_intrinsics(size, matrix, distortion, fisheye=False),
        make_pose(rotation, -rotation @ values("transform", "x y z") / 1000),
        pose_warnings=() if element.get("viewrotation", "0") == "0" else (_TURNED,),
        description=model,
        # Pose2Sim writes "none" for the model of a video camera.
        is_video=any(word in model.lower() for word in ("video", "hybrid", "none")),
    )
