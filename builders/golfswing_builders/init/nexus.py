"""What a tree of Nexus session folders holds: for each C3D, its markers, calibration, videos and subject."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from golfswing_builders.calibration.files import read_calibration
from golfswing_builders.calibration.results import StoredCamera, Unusable
from golfswing_builders.mocap.c3d import subject_names
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.read import read_mocap
from golfswing_schemas.errors import GolfSwingError

_VIDEO_SUFFIXES = {".avi", ".mp4", ".mov", ".mkv", ".m4v"}
_DEVICE_AND_TIME = re.compile(r"\.(\d+)(?:\.(\d+))?")
_SETUP_NAME = re.compile(r"(?<![a-z])(static|cal|calib|calibration|rom|wand)(?![a-z])", re.IGNORECASE)
_STILL_M = 0.1
# A wrist passes this in any full swing.
_SWING_M_S = 4.0


@dataclass(frozen=True, eq=False)
class Capture:
    """One C3D and the files that Nexus keeps beside it."""

    c3d: Path
    #: One frame, in which each marker has its median place.
    posture: Markers
    #: Why it is no swing; empty if it may be one.
    setup: str
    subject_names: tuple[str, ...]
    patient_folder: Path | None
    xcp: Path | None
    #: The usable video cameras of `xcp`, and the videos, by DEVICEID.
    cameras: dict[str, StoredCamera]
    videos: dict[str, Path]


def find_captures(folder: Path) -> tuple[list[Capture], list[str]]:
    """The captures under `folder` in counting order, and notes on the files that could not be placed."""
    files = [
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts) and path.is_file()
    ]
    files.sort(key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.as_posix().casefold()), path))
    if not any(path.suffix.lower() == ".c3d" for path in files):
        raise GolfSwingError(
            f"{folder}: there is no C3D file in it or below. Save the trials in Nexus first."
        )
    by_folder: dict[Path, list[Path]] = {}
    for path in files:
        by_folder.setdefault(path.parent, []).append(path)

    captures = []
    notes: list[str] = []
    for siblings in by_folder.values():
        c3ds = [path for path in siblings if path.suffix.lower() == ".c3d"]
        videos = _videos_by_trial(siblings, c3ds, notes)
        for c3d in c3ds:
            try:
                captures.append(_capture(c3d, siblings, videos[c3d], notes))
            except GolfSwingError as error:
                notes.append(f"Left out {error}")
        if raw := [path for path in siblings if path.suffix.lower() == ".vvid"]:
            notes.append(f"{raw[0].parent}: {len(raw)} videos are still .vvid. Transcode them in Nexus.")
    return captures, notes


def _videos_by_trial(files: list[Path], c3ds: list[Path], notes: list[str]) -> dict[Path, dict[str, Path]]:
    """Nexus names a video TRIAL.DEVICEID.TIMESTAMP.avi."""
    videos: dict[Path, dict[str, Path]] = {c3d: {} for c3d in c3ds}
    # The longest name first, since "Swing.2" is a trial of its own and not device 2 of "Swing".
    by_length = sorted(c3ds, key=lambda c3d: -len(c3d.stem))
    for path in (path for path in files if path.suffix.lower() in _VIDEO_SUFFIXES):
        for c3d in by_length:
            match = _DEVICE_AND_TIME.fullmatch(path.stem, len(c3d.stem))
            if match and path.stem[: len(c3d.stem)].casefold() == c3d.stem.casefold():
                if earlier := videos[c3d].get(match[1]):
                    notes.append(f"{earlier}: not used, as {path.name} is from the same trial and camera.")
                videos[c3d][match[1]] = path
                break
        else:
            notes.append(
                f"{path}: not used, as it is not named TRIAL.DEVICEID.TIMESTAMP after a C3D beside it."
            )
    return videos


def _capture(c3d: Path, siblings: list[Path], videos: dict[str, Path], notes: list[str]) -> Capture:
    if not str(c3d).isprintable():
        raise GolfSwingError(f"{c3d.as_posix()!a}: a recipe cannot hold this name. Rename it.")
    markers = read_mocap(c3d)
    xcp = next((path for path in siblings if path.name.casefold() == f"{c3d.stem}.xcp".casefold()), None)
    seen = np.isfinite(markers.positions_m).all(axis=-1)
    posture = np.full((1, len(markers.labels), 3), np.nan)
    posture[0, seen.any(axis=0)] = np.nanmedian(markers.positions_m[:, seen.any(axis=0)], axis=0)
    above = c3d.resolve().parents[1:2]
    return Capture(
        c3d=c3d,
        posture=replace(markers, positions_m=posture),
        setup=_why_no_swing(c3d, markers, posture),
        subject_names=tuple(subject_names(c3d)),
        patient_folder=next((path for path in above if any(path.glob("*.[Pp]atient*.enf"))), None),
        xcp=xcp,
        cameras=_video_cameras(xcp, videos, notes) if xcp else {},
        videos=videos,
    )


def _video_cameras(xcp: Path, videos: dict[str, Path], notes: list[str]) -> dict[str, StoredCamera]:
    try:
        cameras = read_calibration(xcp)
    except GolfSwingError as error:
        notes.append(str(error))
        return {}
    for device, video in videos.items():
        camera = cameras.get(device, Unusable("it is not listed. Give it a `board` and an `anchor`."))
        if isinstance(camera, Unusable):
            notes.append(f"{video}: not used. Camera {device} of {xcp.name}: {camera.reason}")
    return {
        device: camera
        for device, camera in sorted(cameras.items())
        if isinstance(camera, StoredCamera) and (camera.is_video or device in videos)
    }


def _why_no_swing(c3d: Path, markers: Markers, posture_m: np.ndarray) -> str:
    strays_m = np.linalg.norm(markers.positions_m - posture_m, axis=-1)
    # A hundredth of the samples may be mislabelled.
    if (strays_m > _STILL_M).sum() <= 0.01 * np.isfinite(strays_m).sum():
        return "nothing moves in it: a static trial"
    speeds = np.linalg.norm(np.diff(markers.positions_m, axis=0), axis=-1) * markers.rate_hz
    # The name alone is not enough: Cal and Rom are people too.
    if _SETUP_NAME.search(c3d.stem) and (speeds > _SWING_M_S).any(axis=1).sum() < 0.05 * markers.rate_hz:
        return "by its name and its slow motion, it is a calibration trial"
    return ""
