"""Calibration files of any supported kind."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from golfswing.files.textfiles import require_file
from golfswing_builders.calibration.board.lens import lens_warnings
from golfswing_builders.calibration.files.camera_toml import read_camera_toml
from golfswing_builders.calibration.files.opencap import read_opencap
from golfswing_builders.calibration.files.opencv import read_camera_xml, read_camera_yaml
from golfswing_builders.calibration.files.qualisys import read_qca
from golfswing_builders.calibration.files.saved import read_saved
from golfswing_builders.calibration.files.vicon import read_xcp
from golfswing_builders.calibration.results import StoredCamera, StoredCameras, Unusable
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, suggest

_READERS = {
    ".xcp": read_xcp,
    ".qca.txt": read_qca,
    ".toml": read_camera_toml,
    ".pickle": read_opencap,
    ".yml": read_camera_yaml,
    ".yaml": read_camera_yaml,
    ".xml": read_camera_xml,
    ".json": read_saved,
}
KINDS = (
    "Vicon's .xcp, Qualisys's .qca.txt, the .toml of Pose2Sim, Anipose or Caliscope, OpenCap's .pickle, the "
    ".yaml of OpenCV, ROS or Kalibr, OpenCV's .xml, and the .json that `golfswing-build calibrate` writes"
)
_WAY_ROUND = "Calibrate the video camera from a `board` and an `anchor`, or set solve = true."
_NOT_READ = {
    ".mcal": f"this is a calibration from OptiTrack's Motive, which is not read. {_WAY_ROUND}",
    ".cal": f"this is a calibration from Motive or Cortex, which is not read. {_WAY_ROUND}",
    ".qca": "this is QTM's own calibration. In QTM, export it as text, which gives a .qca.txt file.",
}


def is_calibration(path: Path) -> bool:
    """Whether the name is that of a calibration file, of a kind that is read or not."""
    return path.name.lower().endswith((*_READERS, *_NOT_READ))


def read_calibration(path: Path) -> StoredCameras:
    """All cameras of a file, of any kind that is read."""
    if reason := _NOT_READ.get(path.suffix.lower()):
        raise GolfSwingError(f"{path}: {reason}")
    require_file(path, limits.SETTINGS_BYTES)
    reader = next((read for end, read in _READERS.items() if path.name.lower().endswith(end)), None)
    if reader is None:
        raise GolfSwingError(f"{path}: not a kind of calibration file that is read. Those are {KINDS}.")
    cameras = reader(path)
    if not cameras:
        raise GolfSwingError(f"{path}: it holds no camera. Is it a calibration file?")
    for key, camera in cameras.items():
        if isinstance(camera, StoredCamera):
            limits.PICTURE_PIXELS.check(math.prod(camera.intrinsics.size_px), f"{path}: camera {key}")
    return cameras


def calibrations_among(files: Iterable[Path]) -> dict[Path, StoredCameras]:
    """The cameras of each calibration file. Files that only look like one are passed over."""
    found = {}
    for path in filter(is_calibration, files):
        with suppress(GolfSwingError):
            found[path] = read_calibration(path)
    return found


def camera_id(name: str, ids: Iterable[str]) -> str | None:
    """The one of `ids` that a name points to: cam01 is cam_01, and Miqus_2_26580 is 26580."""
    words = {folded(name), folded(re.split(r"[\W_]+", name)[-1])}
    matches = [key for key in ids if folded(key) in words or f"cam{folded(key)}" in words]
    return matches[0] if len(matches) == 1 else None


def folded(name: str) -> str:
    """A name in small letters, with no punctuation and no leading zeros."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"[\W_]+", "", name.casefold()))


def stored_camera(path: Path, key: str | None) -> StoredCamera:
    """One camera of a file. A file with only one needs no id."""
    cameras = read_calibration(path)
    if key is None:
        if len(cameras) > 1:
            videos = [key for key, one in cameras.items() if isinstance(one, StoredCamera) and one.is_video]
            raise GolfSwingError(
                f"{path}: it holds {len(cameras)} cameras. Give `id`: {', '.join(videos or cameras)}."
            )
        (key,) = cameras
    if key not in cameras:
        raise GolfSwingError(f"{path}: it has no camera with id '{key}'. {suggest(key, cameras)}")
    camera = cameras[key]
    if isinstance(camera, Unusable):
        raise GolfSwingError(f"{path}: camera {key}: {camera.reason}")
    return camera


def describe_calibration(path: Path) -> dict[str, Any]:
    """{"cameras": {id: facts}}, ready for JSON. `problem` says why a camera or its pose is of no use."""
    return {"cameras": {key: _describe(camera) for key, camera in read_calibration(path).items()}}


def _describe(camera: StoredCamera | Unusable) -> dict[str, Any]:
    if isinstance(camera, Unusable):
        return {"problem": camera.reason}
    intrinsics, pose = camera.intrinsics, camera.camera_from_world
    warnings = (*intrinsics.quality.warnings, *lens_warnings(intrinsics), *camera.pose_warnings)
    facts = {
        "description": camera.description,
        "video": camera.is_video,
        "size_px": list(intrinsics.size_px),
        "lens": intrinsics.lens.model_dump(mode="json"),
        "rms_px": intrinsics.quality.rms_px,
        "warnings": list(dict.fromkeys(warnings)),
    }
    if isinstance(pose, Unusable):
        return facts | {"problem": pose.reason}
    return facts | {"position_m": pose.inverse().translation_m.tolist()}
