"""A Nexus session folder: for each TRIAL.c3d, its TRIAL.xcp and its TRIAL.DEVICEID.TIMESTAMP.avi."""

import re
from pathlib import Path

from golfswing.geometry.transform import place_camera
from golfswing_builders.calibration.results import StoredCamera, Unusable
from golfswing_builders.init.recording import Recording, cameras_in, videos_among, with_suffix

_DEVICE_AND_TIME = re.compile(r"\.(\d+)(?:\.(\d+))?")
# Vicon's own video cameras, which its mocap clock triggers.
_TRIGGERED = ("vue", "bonita")


def is_nexus_folder(files: list[Path]) -> bool:
    """Whether the files of one folder show that Nexus wrote it."""
    stamped = (re.search(r"\.\d+\.\d{14}$", path.stem) for path in videos_among(files))
    return bool(with_suffix(files, ".xcp", ".enf", ".vvid")) or any(stamped)


def find_nexus(files: list[Path], notes: list[str]) -> list[Recording]:
    """The recordings among the files of one folder. Files that cannot be placed get a note."""
    c3ds = with_suffix(files, ".c3d")
    videos = _videos_by_trial(files, c3ds, notes)
    if raw := with_suffix(files, ".vvid"):
        notes.append(f"{raw[0].parent}: {len(raw)} videos are still .vvid. Transcode them in Nexus.")
    return [_recording(c3d, files, videos[c3d], notes) for c3d in c3ds]


def _videos_by_trial(files: list[Path], c3ds: list[Path], notes: list[str]) -> dict[Path, dict[str, Path]]:
    """Each trial's videos, by DEVICEID."""
    videos: dict[Path, dict[str, Path]] = {c3d: {} for c3d in c3ds}
    # The longest name first, since "Swing.2" is a trial of its own and not device 2 of "Swing".
    by_length = sorted(c3ds, key=lambda c3d: -len(c3d.stem))
    for path in videos_among(files):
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


def _recording(c3d: Path, files: list[Path], videos: dict[str, Path], notes: list[str]) -> Recording:
    xcp = next((path for path in files if path.name.casefold() == f"{c3d.stem}.xcp".casefold()), None)
    cameras = _video_cameras(xcp, videos, notes) if xcp else {}
    if not cameras:
        notes.append(f"{c3d}: {'its .xcp gives no video camera' if xcp else 'it has no .xcp of its own'}.")
    patient = next((path for path in c3d.resolve().parents[1:2] if any(path.glob("*.[Pp]atient*.enf"))), None)
    return Recording(
        c3d,
        cameras={
            f"cam{device}": {
                "calibration": xcp,
                "id": device,
                "sync": "hardware" if camera.description.lower().startswith(_TRIGGERED) else "auto",
            }
            for device, camera in cameras.items()
        },
        videos={f"cam{device}": path for device, path in videos.items() if device in cameras or not cameras},
        # The files' bytes do not tell whether two calibrations are one: each holds its trial's time.
        rig=tuple(
            (device, place_camera(camera.intrinsics.size_px, camera.intrinsics.lens, pose))
            for device, camera in cameras.items()
            if not isinstance(pose := camera.camera_from_world, Unusable)
        ),
        owner=f"the patient folder {patient}" if patient else "",
    )


def _video_cameras(xcp: Path, videos: dict[str, Path], notes: list[str]) -> dict[str, StoredCamera]:
    if not (cameras := cameras_in(xcp, notes)):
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
