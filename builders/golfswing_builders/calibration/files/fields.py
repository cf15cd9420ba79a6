"""What calibration files share: named numbers, OpenCV's camera matrix, XML and YAML."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar
from xml.etree import ElementTree

import numpy as np
import yaml

from golfswing.arrays import Floats
from golfswing.files.textfiles import read_text
from golfswing.geometry.transform import Transform
from golfswing_builders.calibration.results import ABSURD, Intrinsics, StoredCamera, StoredCameras, Unusable
from golfswing_schemas.base import validate
from golfswing_schemas.camera import FisheyeLens, OpenCVLens, check_rotation
from golfswing_schemas.errors import GolfSwingError

Entry = TypeVar("Entry")


class _WithoutEntities(ElementTree.TreeBuilder):
    def doctype(self, *_declaration: object) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could expand without bound")


class _WithoutAliases(yaml.BaseLoader):
    """BaseLoader passes over OpenCV's tags, and builds only text and lists."""

    def fetch_alias(self) -> None:
        raise yaml.YAMLError("aliases (*name) could expand without bound. Write the values out.")


def read_xml(path: Path, kind: str) -> ElementTree.Element:
    """The root element. `kind`, such as "an .xcp file", goes into the error."""
    try:
        return ElementTree.parse(path, ElementTree.XMLParser(target=_WithoutEntities())).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise GolfSwingError(f"{path}: not {kind}, or a cut one ({error}). Copy it again.") from None


def read_each(entries: Iterable[tuple[str, Entry]], read: Callable[[Entry], StoredCamera]) -> StoredCameras:
    """A camera from each named entry of a file. One that `read` refuses, or a repeat, is unusable."""
    cameras: StoredCameras = {}
    for name, entry in entries:
        try:
            camera: StoredCamera | Unusable = read(entry)
        except GolfSwingError as error:
            camera = Unusable(str(error))
        cameras[name] = Unusable("it is listed twice. Remove one entry.") if name in cameras else camera
    return cameras


def read_yaml(path: Path) -> dict[str, Any]:
    """The first table of a YAML file, with every value as text; empty if there is none."""
    # OpenCV's "%YAML:1.0" is not YAML. ROS's echo of a topic ends each message with "---".
    text = re.sub(r"(?m)^%YAML.*", "", read_text(path))
    try:
        return next((table for table in yaml.load_all(text, _WithoutAliases) if isinstance(table, dict)), {})
    except (yaml.YAMLError, RecursionError) as error:
        raise GolfSwingError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None


def make_pose(rotation: Floats, translation_m: Floats) -> Transform:
    """`camera_from_world` from a rotation matrix (9,), row by row, and a translation (3,)."""
    try:
        check_rotation(rotation.reshape(3, 3))
    except ValueError as error:
        raise GolfSwingError(f"{error}. Copy or export the file again.") from None
    return Transform(rotation.reshape(3, 3), translation_m)


def make_intrinsics(size: Floats, matrix: Floats, distortion: Floats, fisheye: bool) -> Intrinsics:
    """A lens from the image's width and height (2,), OpenCV's camera matrix (9,) and its coefficients."""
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
    if fisheye and not distortion[4:].any():
        distortion = distortion[:4]  # ROS drivers pad to five terms.
    fields = {"focal_px": (fx, fy), "centre_px": (cx, cy), "distortion": distortion.tolist()}
    lens = validate(FisheyeLens, fields, "lens") if fisheye else validate(OpenCVLens, fields, "lens")
    return Intrinsics((int(size[0]), int(size[1])), lens)


def find(table: dict[str, Any], *spellings: str) -> Any:
    """The value under one of these keys, with camelCase as good as snake_case."""
    wanted = [spelling.replace("_", "").lower() for spelling in spellings]
    return next((value for key, value in table.items() if str(key).replace("_", "").lower() in wanted), None)


def numbers(table: dict[str, Any], *spellings: str, count: int | None = None) -> Floats:
    """The numbers under a key, flattened; `count` of them if that is given."""
    value = find(table, *spellings)
    if value is None:
        raise GolfSwingError(f"`{spellings[0]}` is missing. Add it.")
    value = value.get("data") if isinstance(value, dict) else value
    try:
        values = np.array(value.split() if isinstance(value, str) else value, dtype=np.float64).ravel()
    except (ValueError, TypeError, OverflowError):
        values = np.array([np.nan])
    if not (np.abs(values) < ABSURD).all() or count not in (None, len(values)):
        amount = count or "a list of"
        raise GolfSwingError(f"`{spellings[0]}` must be {amount} number(s), with decimal points.")
    return values
