"""Files that hold lenses alone: OpenCV's YAML and XML, ROS's YAML, and Kalibr's camera chain."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from golfswing_builders.calibration.files.fields import (
    find,
    make_intrinsics,
    numbers,
    read_each,
    read_xml,
    read_yaml,
)
from golfswing_builders.calibration.results import (
    LENS_ONLY,
    CalibrationQuality,
    Intrinsics,
    StoredCamera,
    StoredCameras,
)
from golfswing_schemas.errors import GolfSwingError, naming, suggest

_IS_FISHEYE = {
    "plumb_bob": False,
    "rational_polynomial": False,
    "radtan": False,
    "none": False,
    "equidistant": True,
    "fisheye": True,
}


def read_camera_yaml(path: Path) -> StoredCameras:
    """One lens, named "camera"; or Kalibr's, named "cam0" and so on.

    Poses are left out: OpenCV's are those of the board, and Kalibr's are from camera to camera.
    """
    document = read_yaml(path)
    chain = {name: one for name, one in document.items() if isinstance(one, dict) and "intrinsics" in one}
    if not chain:
        return _one_lens(document, path) if document else {}
    return read_each(chain.items(), lambda table: StoredCamera(_kalibr_lens(table), LENS_ONLY))


def read_camera_xml(path: Path) -> StoredCameras:
    """One lens, named "camera", as OpenCV's FileStorage writes it."""
    root = read_xml(path, "an XML file")
    if root.tag != "opencv_storage":
        raise GolfSwingError(
            f"{path}: it starts with <{root.tag}>, and the only .xml calibration that is read is OpenCV's, "
            "which starts with <opencv_storage>."
        )
    document = {element.tag: element.findtext("data", element.text or "").strip() for element in root}
    return _one_lens(document, path)


def _one_lens(document: dict[str, Any], path: Path) -> StoredCameras:
    with naming(path):
        matrix = numbers(document, "camera_matrix", "K", "mtx", count=9)
        distortion = numbers(document, "distortion_coefficients", "dist_coeffs", "dist_coeff", "dist", "D")
        if find(document, "image_size", "camera_resolution") is None:
            size = np.ravel([numbers(document, f"image_{key}", key, count=1) for key in ("width", "height")])
        else:
            size = numbers(document, "image_size", "camera_resolution", count=2)
        _require_whole_sensor(document)
        intrinsics = make_intrinsics(size, matrix, distortion, _says_fisheye(document, len(distortion)))
        if find(document, "avg_reprojection_error") is not None:
            rms_px = float(numbers(document, "avg_reprojection_error", count=1)[0])
            intrinsics = replace(intrinsics, quality=CalibrationQuality(rms_px=rms_px))
    return {"camera": StoredCamera(intrinsics, LENS_ONLY)}


def _require_whole_sensor(document: dict[str, Any]) -> None:
    """ROS gives the lens of the unbinned sensor, whatever the pictures' size."""
    if any(str(document.get(f"binning_{axis}", "0")) not in ("0", "1") for axis in "xy"):
        raise GolfSwingError("its pictures are binned, so the lens is not theirs. Calibrate at their size.")


def _kalibr_lens(table: dict[str, Any]) -> Intrinsics:
    if (model := str(table.get("camera_model"))).lower() != "pinhole":
        raise GolfSwingError(
            f"Kalibr's model '{model}' is not supported. Calibrate with pinhole-radtan or pinhole-equi."
        )
    fx, fy, cx, cy = numbers(table, "intrinsics", count=4)
    fisheye = _says_fisheye(table, 4)
    distortion = numbers(table, "distortion_coeffs")
    matrix = np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1])
    size = numbers(table, "resolution", count=2)
    return make_intrinsics(size, matrix, distortion if len(distortion) else np.zeros(4), fisheye)


def _says_fisheye(document: dict[str, Any], coefficients: int) -> bool:
    if (model := find(document, "distortion_model")) is not None:
        if str(model).lower() not in _IS_FISHEYE:
            raise GolfSwingError(f"unknown distortion_model '{model}'. {suggest(str(model), _IS_FISHEYE)}")
        return _IS_FISHEYE[str(model).lower()]
    if (flag := find(document, "fisheye_model", "fisheye")) is not None:
        return str(flag).lower() in ("1", "true")
    if coefficients == 4:
        raise GolfSwingError(
            "four distortion coefficients fit two of OpenCV's models. Add the entry "
            "'distortion_model: fisheye' or 'distortion_model: plumb_bob'."
        )
    return False
