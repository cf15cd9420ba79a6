"""Files that hold OpenCV's camera matrix: the TOML of Pose2Sim and Anipose, and OpenCV's or ROS's YAML."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from golfswing.arrays import Floats
from golfswing.files.textfiles import read_text, read_toml
from golfswing.geometry.transform import Transform
from golfswing_builders.calibration.results import (
    ABSURD,
    CalibrationQuality,
    Intrinsics,
    StoredCamera,
    Unusable,
)
from golfswing_schemas.base import validate
from golfswing_schemas.camera import FisheyeLens, OpenCVLens
from golfswing_schemas.errors import GolfSwingError, suggest

LENS_ONLY = Unusable("it holds a lens, but not where the camera stands. Add a `board` and an `anchor`.")
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
# A lab's farthest camera is taken to be 1.5 to 15 m from the origin if in doubt, and never over 40 m.
_SURELY_METRES, _SURELY_MM = 40, 1500
_IS_FISHEYE = {"plumb_bob": False, "rational_polynomial": False, "equidistant": True, "fisheye": True}


class _WithoutAliases(yaml.BaseLoader):
    """BaseLoader passes over OpenCV's tags, and builds only text and lists."""

    def fetch_alias(self) -> None:
        raise yaml.YAMLError("aliases (*name) could expand without bound. Write the values out.")


def read_camera_toml(path: Path) -> dict[str, StoredCamera | Unusable]:
    """Cameras by `name`, or by their table's name where those are missing or repeated."""
    document = read_toml(path)
    tables = {key: table for key, table in document.items() if isinstance(table, dict) and "matrix" in table}
    names = [str(table.get("name", key)) for key, table in tables.items()]
    parts = {}
    for name, (key, table) in zip(names, tables.items(), strict=True):
        try:
            if not isinstance(fisheye := table.get("fisheye", False), bool):
                raise GolfSwingError("`fisheye` must be true or false, with no quotes.")
            size, matrix = _numbers(table, "size", count=2), _numbers(table, "matrix", count=9)
            intrinsics = _intrinsics(size, matrix, _numbers(table, "distortions"), fisheye)
            pose = np.zeros(6)
            if "rotation" in table or "translation" in table:
                pose = np.append(
                    _numbers(table, "rotation", count=3), _numbers(table, "translation", count=3)
                )
        except GolfSwingError as error:
            raise GolfSwingError(f"{path}: [{key}]: {error}") from None
        parts[name if len(set(names)) == len(names) else key] = intrinsics, pose

    poses = [pose for _, pose in parts.values()]
    if not np.any(poses):
        return {name: StoredCamera(intrinsics, LENS_ONLY) for name, (intrinsics, _) in parts.items()}
    scale, warnings = _translation_unit(document, max(float(np.linalg.norm(pose[3:])) for pose in poses))
    if not all(pose.any() for pose in poses):
        warnings += ("The calibration's origin is one of its cameras: the mocap must be in that frame too.",)
    cameras: dict[str, StoredCamera | Unusable] = {}
    for name, (intrinsics, pose) in parts.items():
        rotation = Rotation.from_rotvec(pose[:3]).as_matrix()
        place = scale if isinstance(scale, Unusable) else Transform(rotation, pose[3:] * scale)
        cameras[name] = StoredCamera(intrinsics, place, warnings)
    return cameras


def read_camera_yaml(path: Path) -> dict[str, StoredCamera | Unusable]:
    """One lens, named "camera". Any poses in the file are those of the board."""
    try:
        # OpenCV's "%YAML:1.0" is not YAML.
        document = yaml.load(re.sub(r"(?m)^%YAML.*", "", read_text(path)), _WithoutAliases)
    except (yaml.YAMLError, RecursionError) as error:
        raise GolfSwingError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        return {}
    try:
        matrix = _numbers(document, "camera_matrix", "K", "mtx", count=9)
        distortion = _numbers(document, "distortion_coefficients", "dist_coeffs", "dist_coeff", "dist", "D")
        if _find(document, "image_size", "camera_resolution") is None:
            size = np.ravel([_numbers(document, key, count=1) for key in ("image_width", "image_height")])
        else:
            size = _numbers(document, "image_size", "camera_resolution", count=2)
        intrinsics = _intrinsics(size, matrix, distortion, _says_fisheye(document, len(distortion)))
        if _find(document, "avg_reprojection_error") is not None:
            rms_px = float(_numbers(document, "avg_reprojection_error", count=1)[0])
            intrinsics = Intrinsics(intrinsics.size_px, intrinsics.lens, CalibrationQuality(rms_px=rms_px))
    except GolfSwingError as error:
        raise GolfSwingError(f"{path}: {error}") from None
    return {"camera": StoredCamera(intrinsics, LENS_ONLY)}


def _translation_unit(document: dict[str, Any], farthest: float) -> tuple[float | Unusable, tuple[str, ...]]:
    """Metres in the file's unit, and a warning if that is inferred. Anipose uses the unit of its board."""
    metadata = document.get("metadata")
    stated = str(metadata.get("units", "")).lower() if isinstance(metadata, dict) else ""
    if stated in _METRES:
        return _METRES[stated], ()
    if stated:
        return Unusable(f"[metadata] has the unknown units '{stated}'. {suggest(stated, _METRES)}"), ()
    if farthest <= _SURELY_METRES:
        return 1.0, ()
    if farthest >= _SURELY_MM:
        return 0.001, ("The calibration file states no unit. By their size, its translations are in mm.",)
    return Unusable(
        f"the farthest camera is {farthest:.0f} from the origin, which could be in cm or mm. Add "
        'units = "cm" or "mm" under [metadata].'
    ), ()


def _says_fisheye(document: dict[str, Any], coefficients: int) -> bool:
    if (model := _find(document, "distortion_model")) is not None:
        if str(model).lower() not in _IS_FISHEYE:
            raise GolfSwingError(f"unknown distortion_model '{model}'. {suggest(str(model), _IS_FISHEYE)}")
        return _IS_FISHEYE[model.lower()]
    if (flag := _find(document, "fisheye_model", "fisheye")) is not None:
        return str(flag).lower() in ("1", "true")
    if coefficients == 4:
        raise GolfSwingError(
            "four distortion coefficients fit two of OpenCV's models. Add the line "
            "'distortion_model: fisheye' or 'distortion_model: plumb_bob'."
        )
    return False


def _intrinsics(size: Floats, matrix: Floats, distortion: Floats, fisheye: bool) -> Intrinsics:
    fx, skew, cx, zero, fy, cy, *last_row = matrix.tolist()
    if [zero, *last_row] != [0, 0, 0, 1] or abs(skew) > 1e-6 * abs(fx):
        raise GolfSwingError("the matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with no skew.")
    if 0 < min(fx, fy) < 1:
        raise GolfSwingError(f"the focal length is {min(fx, fy):g}. Give the matrix in pixels.")
    if (size % 1).any() or not (0 < cx < size[0] and 0 < cy < size[1]):
        raise GolfSwingError(
            f"the image's size, {size[0]:g} × {size[1]:g}, must be the width and height in whole pixels, and "
            f"hold the principal point ({cx:.0f}, {cy:.0f})."
        )
    if len(distortion) == 14 and not distortion[12:].any():
        distortion = distortion[:12]  # OpenCV pads with the angles of a tilted sensor.
    fields = {"focal_px": (fx, fy), "centre_px": (cx, cy), "distortion": distortion.tolist()}
    lens = validate(FisheyeLens, fields, "lens") if fisheye else validate(OpenCVLens, fields, "lens")
    return Intrinsics((int(size[0]), int(size[1])), lens)


def _find(table: dict[str, Any], *spellings: str) -> Any:
    """The value under one of these keys, with camelCase as good as snake_case."""
    wanted = [spelling.replace("_", "").lower() for spelling in spellings]
    return next((value for key, value in table.items() if key.replace("_", "").lower() in wanted), None)


def _numbers(table: dict[str, Any], *spellings: str, count: int | None = None) -> Floats:
    value = _find(table, *spellings)
    if value is None:
        raise GolfSwingError(f"`{spellings[0]}` is missing. Add it.")
    try:
        numbers = np.array(value.get("data") if isinstance(value, dict) else value, dtype=np.float64).ravel()
    except (ValueError, TypeError, OverflowError):
        numbers = np.array([np.nan])
    if not (np.abs(numbers) < ABSURD).all() or count not in (None, len(numbers)):
        raise GolfSwingError(
            f"`{spellings[0]}` must be {count or 'a list of'} number(s), with decimal points."
        )
    return numbers
