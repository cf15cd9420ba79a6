"""Our own calibration file, which `golfswing-build calibrate` writes. It names no other file."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import PositiveInt

from golfswing.files.textfiles import read_json
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.calibration.results import (
    LENS_ONLY,
    CalibrationQuality,
    Intrinsics,
    StoredCamera,
    StoredCameras,
    Unusable,
)
from golfswing_schemas.base import Frozen, Vector2, validate
from golfswing_schemas.camera import Camera, Lens
from golfswing_schemas.errors import GolfSwingError

_FORMAT = "golfswing-calibration-1"


class _Quality(Frozen):
    rms_px: float | None = None
    anchor_rms_px: float | None = None
    anchor_fit_mm: float | None = None
    coverage: float | None = None
    views_used: int = 0
    warnings: tuple[str, ...] = ()
    corners_px: tuple[Vector2, ...] = ()


class _SavedLens(Frozen):
    size_px: tuple[PositiveInt, PositiveInt]
    lens: Lens
    quality: _Quality = _Quality()


class _SavedCamera(Camera):
    quality: _Quality = _Quality()


def calibration_text(cameras: dict[str, StoredCamera]) -> str:
    """The file's JSON, with one line for each camera."""
    lines = ",\n".join(
        f"  {json.dumps(name)}: {json.dumps(_entry(camera))}" for name, camera in cameras.items()
    )
    return f'{{"format": "{_FORMAT}", "cameras": {{\n{lines}\n}}}}\n'


def read_saved(path: Path) -> StoredCameras:
    """Cameras by the names that they were saved under."""
    document = read_json(path)
    is_ours = isinstance(document, dict) and document.get("format") == _FORMAT
    if not (is_ours and isinstance(document.get("cameras"), dict)):
        raise GolfSwingError(
            f"{path}: not in the format {_FORMAT}. The only JSON calibration that can be read is the one "
            "that `golfswing-build calibrate` writes."
        )
    return {name: _camera(entry, f"{path}: camera {name}") for name, entry in document["cameras"].items()}


def _entry(camera: StoredCamera) -> dict[str, Any]:
    intrinsics, pose = camera.intrinsics, camera.camera_from_world
    entry: dict[str, Any] = {"size_px": intrinsics.size_px, "lens": intrinsics.lens.model_dump()}
    if not isinstance(pose, Unusable):
        entry |= {"rotation": pose.rotation.tolist(), "translation_m": pose.translation_m.tolist()}
    quality = asdict(intrinsics.quality) | {"corners_px": intrinsics.quality.corners_px.round(1).tolist()}
    return entry | {"quality": {key: quality[key] for key in _Quality.model_fields}}


def _camera(entry: object, source: str) -> StoredCamera:
    placed = isinstance(entry, dict) and {"rotation", "translation_m"} & entry.keys()
    saved = validate(_SavedCamera, entry, source) if placed else validate(_SavedLens, entry, source)
    corners_px = np.array(saved.quality.corners_px).reshape(-1, 2)
    quality = CalibrationQuality(**saved.quality.model_dump(exclude={"corners_px"}), corners_px=corners_px)
    pose = camera_from_world(saved) if isinstance(saved, Camera) else LENS_ONLY
    return StoredCamera(Intrinsics(saved.size_px, saved.lens, quality), pose)
