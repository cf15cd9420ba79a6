"""Calibrations that lie beside the videos: files that another tool wrote, or photographs of a chessboard."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from golfswing.geometry.transform import place_camera
from golfswing_builders.calibration.board.finding import find_board_folders
from golfswing_builders.calibration.files import calibrations_among, camera_id, is_calibration
from golfswing_builders.calibration.framing import is_scaled, scaled_lens
from golfswing_builders.calibration.results import StoredCamera, Unusable, size_text
from golfswing_builders.calibration.rig import calibrate_lens
from golfswing_builders.init.recording import list_files, videos_among
from golfswing_builders.video.pictures import SUFFIXES
from golfswing_schemas.camera import Camera, Lens
from golfswing_schemas.errors import GolfSwingError


def calibration_files(folder: Path) -> list[Path]:
    """What may be a calibration or a board's picture: in `folder`, and in its subfolders with no videos."""
    files = list_files(folder)
    filmed = {path.relative_to(folder).parts[0] for path in videos_among(files)}
    files = [path for path in files if path.relative_to(folder).parts[0] not in filmed]
    return [path for path in files if is_calibration(path) or path.suffix.lower() in SUFFIXES]


def known_cameras(folder: Path, sizes_px: Mapping[str, tuple[int, int]]) -> dict[str, Camera | Lens]:
    """For the cameras with these names and video sizes: each one's whole calibration, or its lens alone.

    A camera is known by its name in a file of several, or by the name of its own file or folder, as in
    `boards/front/`.
    """
    files = calibration_files(folder)
    known: dict[str, Camera | Lens] = {}
    for name, path, stored in _named_cameras(files, list(sizes_px)):
        if name in known:
            raise GolfSwingError(
                f"{path}: it is a second calibration of camera {name}. Keep one in the folder."
            )
        full_px, size_px, pose = stored.intrinsics.size_px, sizes_px[name], stored.camera_from_world
        if not is_scaled(full_px, size_px):
            raise GolfSwingError(
                f"{path}: it is for {size_text(full_px)}, but the videos of camera {name} are "
                f"{size_text(size_px)}. Take it out of the folder, and the camera is solved from the motion."
            )
        lens = scaled_lens(stored.intrinsics.lens, size_px[0] / full_px[0])
        known[name] = lens if isinstance(pose, Unusable) else place_camera(size_px, lens, pose)

    named = {path: camera_id(path.name, sizes_px) for path in {path.parent for path in files} - {folder}}
    wanted = [path for path in files if named.get(path.parent) not in (None, *known)]
    for found in find_board_folders(wanted):
        name = str(named[found.folder])
        if is_scaled(found.size_px, sizes_px[name]):
            lens = calibrate_lens(found.board, found.folder).lens
            known[name] = scaled_lens(lens, sizes_px[name][0] / found.size_px[0])
    return known


def _named_cameras(files: list[Path], names: list[str]) -> Iterator[tuple[str, Path, StoredCamera]]:
    for path, cameras in calibrations_among(files).items():
        for name in names:
            key = camera_id(name, cameras)
            if len(cameras) == 1 and name in (camera_id(own, names) for own in (path.stem, path.parent.name)):
                key = next(iter(cameras))
            if isinstance(camera := cameras.get(key or ""), StoredCamera):
                yield name, path, camera
