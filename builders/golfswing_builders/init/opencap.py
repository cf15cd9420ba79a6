"""An OpenCap session, as it is downloaded or as opencap-core leaves it.

Each camera has a folder with its pickle and, somewhere below, its videos. The points are under MarkerData.
"""

import math
from contextlib import suppress
from itertools import product
from pathlib import Path

from golfswing_builders.calibration.files.fields import read_yaml
from golfswing_builders.calibration.results import StoredCamera, Unusable
from golfswing_builders.init.recording import Recording, cameras_in, videos_among, with_suffix
from golfswing_builders.mocap.text.table import number
from golfswing_builders.motion.body.upright import picture_up_axis
from golfswing_schemas.base import Axis
from golfswing_schemas.errors import GolfSwingError

_CAMERA_FILE = "cameraintrinsicsextrinsics.pickle"
# The cameras' world is the chessboard's, and OpenCap turns its points from there to y up. These undo that, by
# the board's axis that points up: on the floor, on a wall, and upside down on a wall.
_AXES: dict[Axis, tuple[Axis, Axis, Axis]] = {
    "-z": ("-z", "x", "-y"),
    "-y": ("-z", "-y", "-x"),
    "y": ("z", "y", "-x"),
}


def opencap_sessions(files: list[Path]) -> list[Path]:
    """The folders that are OpenCap sessions."""
    above = (path.parent.parent for path in files if path.name.lower() == _CAMERA_FILE)
    return list(dict.fromkeys(place.parent if place.name.lower() == "videos" else place for place in above))


def find_opencap(session: Path, files: list[Path], notes: list[str]) -> list[Recording]:
    """The recordings among the files under one `session`."""
    pickles: dict[str, Path] = {}
    axes = None
    for path in (path for path in files if path.name.lower() == _CAMERA_FILE):
        camera = cameras_in(path, notes).get("camera")
        if isinstance(camera, StoredCamera) and not isinstance(camera.camera_from_world, Unusable):
            pickles[f"cam{len(pickles)}"] = path
            axes = axes or _AXES.get(picture_up_axis(camera.camera_from_world))
    if pickles and not axes:
        notes.append(f"{session}: it cannot be told how its chessboard was placed. Give the session `axes`.")

    # Each trial once. Its points from before the augmentation were not moved onto the floor.
    trials: dict[str, Path] = {}
    for trc in sorted(with_suffix(files, ".trc"), key=lambda path: "PreAugmentation" not in path.parts):
        trials.setdefault(trc.stem.removesuffix("_LSTM"), trc)
    person = _setting(session / "sessionMetadata.yaml", "subjectID")
    videos = videos_among(files)
    # The phones' own files, if all are there. OpenCap's copies are cut to the points' time, at half the size.
    copies = any(
        _video(f"{trial}_sync", path.parent, videos) and not _video(trial, path.parent, videos)
        for trial, path in product(trials, pickles.values())
    )
    ending, scaled = ("_sync", {"scaled": True}) if copies else ("", {})
    recordings = []
    for trial, trc in trials.items():
        found = {name: _video(trial + ending, path.parent, videos) for name, path in pickles.items()}
        recordings.append(
            Recording(
                trc,
                cameras={name: {"calibration": path, **scaled} for name, path in pickles.items()},
                videos={name: video for name, video in found.items() if video},
                rig=session,
                owner=f"the OpenCap subject '{person}'" if person else f"the folder {session}",
                axes=axes,
                shift_m=None if "PreAugmentation" in trc.parts else _floor_shift(trc, trial, files, notes),
            )
        )
    return recordings


def _video(stem: str, camera_folder: Path, videos: list[Path]) -> Path | None:
    return next((path for path in videos if path.stem == stem and camera_folder in path.parents), None)


def _floor_shift(
    trc: Path, trial: str, files: list[Path], notes: list[str]
) -> tuple[float, float, float] | None:
    """What puts the points back where the cameras saw them. OpenCap lowers each trial onto y = 0."""
    offsets = (
        number(_setting(path, "verticalOffset")) for path in files if path.name == f"settings_{trial}.yaml"
    )
    if math.isfinite(offset_m := next(offsets, math.nan)):
        return 0.0, offset_m, 0.0
    notes.append(
        f"{trc}: OpenCap moved its points up or down, and no Settings/settings_{trial}.yaml says how far. "
        "The web app's download lacks that file, and the scripts of opencap-processing fetch it. Or give the "
        "trial shift_m = [0, Y, 0], where Y is the floor's height above the board's origin: near 0 for a "
        "board on the floor, and about -1 for one on a wall."
    )
    return None


def _setting(path: Path, key: str) -> str:
    with suppress(GolfSwingError):
        return str(read_yaml(path).get(key, ""))
    return ""
