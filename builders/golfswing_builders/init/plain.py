"""A Pose2Sim project, or any folder of mocap files and videos, perhaps with a calibration file."""

import re
from pathlib import Path
from typing import Any

from golfswing_builders.calibration.files import calibrations_among, camera_id, folded
from golfswing_builders.calibration.results import StoredCamera, StoredCameras, Unusable
from golfswing_builders.init.boards import board_keys
from golfswing_builders.init.recording import MOCAP_SUFFIXES, Recording, cameras_in, videos_among, with_suffix
from golfswing_schemas.base import Axis

#: Pose2Sim calibrates with z up, and writes its points with y up.
POSE2SIM_AXES: tuple[Axis, Axis, Axis] = ("z", "x", "y")
# A camera's name goes into the release, so only these, which are no one's name, are taken from a file's.
_PLAIN_NAME = re.compile(
    r"front|side|back|rear|top|left|right|faceon|fo|dtl|downtheline|phone|cam(era)?\d{1,8}"
)


def find_pose2sim(points_folder: Path, files: list[Path], notes: list[str]) -> list[Recording]:
    """The recordings of one pose-3d folder. `files` are all that the draft may use."""
    trial = points_folder.parent
    # A batch of trials shares the calibration of the folder above.
    for project in (trial, trial.parent):
        tomls = [
            path
            for path in with_suffix(files, ".toml")
            if path.parent.parent == project and "calib" in path.parent.name.lower()
        ]
        if tomls:
            break
    newest = max(tomls, key=lambda path: path.stat().st_mtime, default=None)
    if len(tomls) > 1:
        notes.append(
            f"{newest} is the newest of {len(tomls)} calibrations. Check that it is that of {trial}."
        )
    stored = cameras_in(newest, notes) if newest else {}
    videos = [path for path in videos_among(files) if path.parent == trial / "videos"]
    # Pose2Sim pairs videos and cameras by their order.
    ids = list(stored) if len(stored) == len(videos) else [camera_id(path.stem, stored) for path in videos]
    names = [
        _camera_name(one or path.stem, place)
        for place, (one, path) in enumerate(zip(ids, videos, strict=True), 1)
    ]
    cameras = {name: _camera(name, newest, one, stored, trial) for name, one in zip(names, ids, strict=True)}

    # Filtered and augmented copies add to the name of the points as they were triangulated.
    trcs = [path for path in with_suffix(files, ".trc") if path.parent == points_folder]
    trcs = [trc for trc in trcs if not any(trc.stem.startswith(f"{other.stem}_") for other in trcs)]
    by_name, owner = dict(zip(names, videos, strict=True)), f"the folder {project if tomls else trial}"
    return [Recording(trc, cameras, by_name, repr(cameras), owner, POSE2SIM_AXES) for trc in trcs]


def find_plain(files: list[Path], everywhere: list[Path], notes: list[str]) -> list[Recording]:
    """The recordings among the `files` of one folder. Board photographs are looked for `everywhere`.

    A video is named TRIAL, or TRIAL and then its camera.
    """
    mocaps: dict[str, Path] = {}
    for suffix in MOCAP_SUFFIXES:
        for path in with_suffix(files, suffix):
            if not path.name.endswith(".clicks.csv"):
                mocaps.setdefault(path.stem.casefold(), path)
    if not mocaps:
        return []
    calibration, stored = _calibration_among(files, notes)
    names: dict[str, str] = {}
    cameras: dict[str, dict[str, Any]] = {}
    videos: dict[Path, dict[str, Path]] = {path: {} for path in files if path in mocaps.values()}
    for video in videos_among(files):
        mocap, view = _trial_and_view(video, mocaps)
        if mocap is None:
            notes.append(
                f"{video}: not used, as its name does not start with that of a mocap file beside it."
            )
            continue
        name = names.setdefault(folded(view), _camera_name(view, len(names) + 1))
        if earlier := videos[mocap].get(name):
            notes.append(f"{earlier}: not used, as {video.name} is from the same trial and camera.")
        videos[mocap][name] = video
        if name not in cameras:
            keys = _camera(name, calibration, camera_id(view, stored), stored, video.parent)
            board = {} if "calibration" in keys else board_keys(view, video.parent, everywhere, notes)
            cameras[name] = board if "anchor" in board else board | keys
    return [Recording(mocap, cameras, own, rig=repr(cameras)) for mocap, own in videos.items()]


def _trial_and_view(video: Path, mocaps: dict[str, Path]) -> tuple[Path | None, str]:
    """The mocap file that a video shows, and the rest of its name. A folder's only trial has all videos."""
    stem = video.stem.casefold()
    for trial in sorted(mocaps, key=len, reverse=True):
        if stem.startswith(trial) and not stem[len(trial) :][:1].isalnum():
            return mocaps[trial], stem[len(trial) :]
    return (next(iter(mocaps.values())) if len(mocaps) == 1 else None), stem


def _calibration_among(files: list[Path], notes: list[str]) -> tuple[Path | None, StoredCameras]:
    """The folder's calibration file, and its cameras. Files that only look like one are passed over."""
    found = calibrations_among(sorted(files, key=lambda path: path.suffix.lower() != ".toml"))
    first = next(iter(found), None)
    if first and len(found) > 1:
        notes.append(f"{first} is taken as the calibration, of {len(found)} in its folder. Check that it is.")
    return first, found[first] if first else {}


def _camera(
    name: str, calibration: Path | None, key: str | None, stored: StoredCameras, folder: Path
) -> dict[str, Any]:
    """A camera's keys. What the calibration does not give is solved from the motion."""
    solved = {"solve": True, "hints": folder / f"{name}.clicks.csv"}
    camera = stored.get(key or "")
    if not isinstance(camera, StoredCamera):
        return solved
    keys = {"calibration": calibration, "id": key}
    return keys | solved if isinstance(camera.camera_from_world, Unusable) else keys


def _camera_name(view: str, place: int) -> str:
    word = re.sub(r"[\W_]+", "", view.casefold())
    return word if _PLAIN_NAME.fullmatch(word) else f"view{place}"
