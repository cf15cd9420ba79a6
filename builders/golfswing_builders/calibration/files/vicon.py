"""Vicon's .xcp files."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.geometry.transform import Transform
from golfswing_builders.calibration.files.fields import read_each, read_xml
from golfswing_builders.calibration.results import (
    ABSURD,
    CalibrationQuality,
    Intrinsics,
    StoredCamera,
    StoredCameras,
)
from golfswing_schemas.camera import ViconLens
from golfswing_schemas.errors import GolfSwingError

_AGAIN = "Calibrate the camera in Nexus, or give it a `board` and an `anchor`."


def read_xcp(path: Path) -> StoredCameras:
    """Cameras by DEVICEID."""
    elements = read_xml(path, "an .xcp file").findall("Camera")
    return read_each([(element.get("DEVICEID", ""), element) for element in elements], _camera)


def _camera(element: ElementTree.Element) -> StoredCamera:
    key_frames = element.findall("KeyFrames/KeyFrame")
    if not key_frames:
        raise GolfSwingError(f"it was not calibrated. {_AGAIN}")
    if len(key_frames) > 1:
        raise GolfSwingError(f"it has {len(key_frames)} key frames, and a moving camera is not supported.")
    fields = {"PIXEL_ASPECT_RATIO": "1", "SKEW": "0"} | element.attrib | key_frames[0].attrib
    if "VICON_RADIAL2" not in fields and "VICON_RADIAL" in fields:
        raise GolfSwingError(f"it has the older VICON_RADIAL lens model, which is not supported. {_AGAIN}")
    model, _, fields["VICON_RADIAL2"] = fields.get("VICON_RADIAL2", "").strip().partition(" ")
    if model != "Vicon3Parameter":
        raise GolfSwingError(f"its lens model is '{model}', and only Vicon3Parameter is supported. {_AGAIN}")
    if _numbers(fields, "PIXEL_ASPECT_RATIO", 1) != [1] or _numbers(fields, "SKEW", 1) != [0]:
        raise GolfSwingError("its pixels are not square (PIXEL_ASPECT_RATIO, SKEW), which is not supported.")

    (focal,), (width, height) = _numbers(fields, "FOCAL_LENGTH", 1), _numbers(fields, "SENSOR_SIZE", 2)
    quaternion, position_mm = _numbers(fields, "ORIENTATION", 4), _numbers(fields, "POSITION", 3)
    if min(focal, width, height) < 1 or abs(np.linalg.norm(quaternion) - 1) > 0.01 or not any(position_mm):
        raise GolfSwingError(f"it was not calibrated. {_AGAIN}")
    x, y = _numbers(fields, "PRINCIPAL_POINT", 2)
    centre_x, centre_y, k1, k2, k3 = _numbers(fields, "VICON_RADIAL2", 5)
    lens = ViconLens(
        focal_px=(focal, focal),
        centre_px=(x, y),
        distortion_centre_px=(centre_x, centre_y),
        distortion=(k1, k2, k3),
    )
    rms_px = _numbers(fields, "IMAGE_ERROR", 1)[0] if "IMAGE_ERROR" in fields else None
    rotation = Rotation.from_quat(quaternion).as_matrix()
    return StoredCamera(
        Intrinsics((int(width), int(height)), lens, CalibrationQuality(rms_px=rms_px)),
        Transform(rotation, -rotation @ position_mm / 1000),
        description=fields.get("DISPLAY_TYPE", ""),
        is_video=fields.get("SYSTEM") == "DV" or fields.get("ISDV", "0") != "0",
    )


def _numbers(fields: dict[str, str], key: str, count: int) -> list[float]:
    text = fields.get(key, "")
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = []
    if len(numbers) != count or not (np.abs(numbers) < ABSURD).all():
        raise GolfSwingError(f"its {key} is '{text}', where {count} number(s) belong. Copy the file again.")
    return numbers
