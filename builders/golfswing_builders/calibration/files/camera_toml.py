"""The TOML files of Pose2Sim, Anipose and Caliscope, with one table for each camera."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.files.textfiles import read_toml
from golfswing.geometry.transform import Transform
from golfswing_builders.calibration.files.fields import make_intrinsics, make_pose, numbers
from golfswing_builders.calibration.results import (
    LENS_ONLY,
    Intrinsics,
    StoredCamera,
    StoredCameras,
    Unusable,
)
from golfswing_schemas.errors import GolfSwingError, naming, suggest

_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
# A lab's farthest camera is taken to be 1.5 to 15 m from the origin if in doubt, and never over 40 m.
_SURELY_METRES, _SURELY_MM = 40, 1500


def read_camera_toml(path: Path) -> StoredCameras:
    """Cameras by `name`, or by their table's name where those are missing or repeated."""
    document = read_toml(path)
    # Caliscope puts its cameras under [cameras].
    listed = document["cameras"] if isinstance(document.get("cameras"), dict) else document
    tables = {key: table for key, table in listed.items() if isinstance(table, dict) and "matrix" in table}
    names = [str(table.get("name", key)) for key, table in tables.items()]
    lenses, poses = {}, {}
    for name, (key, table) in zip(names, tables.items(), strict=True):
        name = name if len(set(names)) == len(names) else key
        if table["matrix"] == "null":
            continue
        with naming(f"{path}: [{key}]"):
            lenses[name], pose = _lens(table), _pose(table)
        if pose:
            poses[name] = pose

    cameras: StoredCameras = {
        name: StoredCamera(intrinsics, LENS_ONLY) for name, intrinsics in lenses.items()
    }
    at_origin = [
        not pose.translation_m.any() and np.allclose(pose.rotation, np.eye(3)) for pose in poses.values()
    ]
    if all(at_origin):
        return cameras
    # Caliscope reads its videos with PyAV, which does not apply their rotation tags.
    by_caliscope = any("rotation_count" in table for table in tables.values())
    farthest = max(float(np.linalg.norm(pose.translation_m)) for pose in poses.values())
    scale, warnings = _translation_unit(document, farthest)
    if any(at_origin):
        warnings += ("The calibration's origin is one of its cameras: the mocap must be in that frame too.",)
    for name, pose in poses.items():
        place = scale if isinstance(scale, Unusable) else Transform(pose.rotation, pose.translation_m * scale)
        cameras[name] = StoredCamera(lenses[name], place, warnings, unturned=by_caliscope)
    return cameras


def _lens(table: dict[str, Any]) -> Intrinsics:
    if not isinstance(fisheye := table.get("fisheye", False), bool):
        raise GolfSwingError("`fisheye` must be true or false, with no quotes.")
    size, matrix = numbers(table, "size", count=2), numbers(table, "matrix", count=9)
    return make_intrinsics(size, matrix, numbers(table, "distortions"), fisheye)


def _pose(table: dict[str, Any]) -> Transform | None:
    """In the file's unit. None for a camera that was not placed, for which Caliscope writes "null"."""
    if table.get("rotation", "null") == table.get("translation", "null") == "null":
        return None
    rows = table.get("rotation")
    if isinstance(rows, list) and rows and isinstance(rows[0], list) and len(rows[0]) == 3:
        rotation = numbers(table, "rotation", count=9)
    else:
        rotation = Rotation.from_rotvec(numbers(table, "rotation", count=3)).as_matrix()
    return make_pose(rotation, numbers(table, "translation", count=3))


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
    doubt = f"the farthest camera is {farthest:.0f} from the origin, which could be in cm or mm."
    return Unusable(f'{doubt} Add units = "cm" or "mm" under [metadata].'), ()
