"""One mocap file and what belongs to it, whichever program laid out the folders."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from golfswing.arrays import Floats
from golfswing.files.sorting import natural_key
from golfswing_builders.calibration.files import read_calibration
from golfswing_builders.calibration.results import StoredCameras
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.video.containers import VIDEO_SUFFIXES
from golfswing_schemas.base import Axis
from golfswing_schemas.errors import GolfSwingError

#: Of several exports of one trial, the first kind is taken.
MOCAP_SUFFIXES = (".c3d", ".trc", ".tsv", ".csv")
_SETUP_NAME = re.compile(r"(?<![a-z])(static|cal|calib|calibration|rom|wand)(?![a-z])", re.IGNORECASE)
_STILL_M = 0.1
# A wrist passes this in any full swing.
_SWING_M_S = 4.0


@dataclass(frozen=True, eq=False)
class Recording:
    """A trial's files. Cameras are named as they will be in the recipe."""

    mocap: Path
    #: Each camera's keys in the recipe, with files as paths.
    cameras: dict[str, dict[str, Any]] = field(default_factory=dict)
    videos: dict[str, Path] = field(default_factory=dict)
    #: Equal for recordings whose cameras stood alike, which then share a session.
    rig: object = None
    #: Whose it is, in words, if the layout tells.
    owner: str = ""
    axes: tuple[Axis, Axis, Axis] | None = None
    shift_m: tuple[float, float, float] | None = None


def list_files(folder: Path) -> list[Path]:
    """The files under `folder` that are not hidden, in counting order: 2 comes before 10."""
    files = [
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts) and path.is_file()
    ]
    return sorted(files, key=natural_key)


def with_suffix(files: list[Path], *suffixes: str) -> list[Path]:
    """Those of the files that end in one of the `suffixes`, in any letter case."""
    return [path for path in files if path.suffix.lower() in suffixes]


def videos_among(files: list[Path]) -> list[Path]:
    """Those of the files that are named as videos are."""
    return with_suffix(files, *VIDEO_SUFFIXES)


def written_by_run(files: list[Path]) -> set[Path]:
    """What `golfswing-baseline run` wrote: NAME-pose.*, where the video NAME or its page is there too."""
    sources = {f"{path.stem}-pose" for path in videos_among(files)}
    sources |= {path.stem for path in with_suffix(files, ".html", ".parquet") if path.stem.endswith("-pose")}
    return {path for path in files if path.stem in sources}


def cameras_in(path: Path, notes: list[str]) -> StoredCameras:
    """A calibration file's cameras; or none, with a note, if it cannot be read."""
    try:
        return read_calibration(path)
    except GolfSwingError as error:
        notes.append(str(error))
        return {}


def read_median_pose(path: Path) -> Markers:
    """One frame, in which each marker has its median place. A trial that is no swing is refused."""
    if not str(path).isprintable():
        raise GolfSwingError(f"{path.as_posix()!a}: a recipe cannot hold this name. Rename it.")
    markers = read_mocap(path)
    seen = np.isfinite(markers.positions_m).all(axis=-1).any(axis=0)
    median_pose = np.full((1, len(markers.labels), 3), np.nan)
    median_pose[0, seen] = np.nanmedian(markers.positions_m[:, seen], axis=0)
    if reason := _why_no_swing(path, markers, median_pose):
        raise GolfSwingError(f"{path}: {reason}.")
    return replace(markers, positions_m=median_pose)


def _why_no_swing(path: Path, markers: Markers, median_m: Floats) -> str:
    distances_m = np.linalg.norm(markers.positions_m - median_m, axis=-1)
    # A hundredth of the samples may be mislabelled.
    if (distances_m > _STILL_M).sum() <= 0.01 * np.isfinite(distances_m).sum():
        return "nothing moves in it: a static trial"
    speeds = np.linalg.norm(np.diff(markers.positions_m, axis=0), axis=-1) * markers.rate_hz
    # The name alone is not enough: Cal and Rom are people too.
    if _SETUP_NAME.search(path.stem) and (speeds > _SWING_M_S).any(axis=1).sum() < 0.05 * markers.rate_hz:
        return "by its name and its slow motion, it is a calibration trial"
    return ""
