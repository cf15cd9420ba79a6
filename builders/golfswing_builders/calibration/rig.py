"""From a recipe's camera settings to a calibrated camera."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from golfswing.files.textfiles import require_file
from golfswing.geometry.transform import Transform, place_camera
from golfswing_builders.calibration.board.anchor import anchor_camera
from golfswing_builders.calibration.board.lens import fit_lens, lens_warnings
from golfswing_builders.calibration.board.views import gather_views
from golfswing_builders.calibration.files import stored_camera
from golfswing_builders.calibration.results import LENS_ONLY, Calibration, Intrinsics, StoredCamera, Unusable
from golfswing_builders.video.pictures import list_pictures
from golfswing_schemas.errors import GolfSwingError, Problems, naming
from golfswing_schemas.recipe import Board, CameraSettings, MocapSettings

SOLVED_BY_A_BUILD = "it is solved from the trials' videos, which only a build does."


def calibrate_camera(settings: CameraSettings, mocap: MocapSettings, folder: Path) -> Calibration:
    """The camera at its calibrated size, in the mocap frame after `axes`. Paths are relative to `folder`.

    With `solve = true`, the settings may give only the lens.
    """
    calibration_inputs(settings, folder)
    if settings.calibration:
        stored = stored_camera(folder / settings.calibration, settings.id)
    elif settings.board:
        stored = StoredCamera(calibrate_lens(settings.board, folder), LENS_ONLY)
    else:
        raise GolfSwingError(SOLVED_BY_A_BUILD)
    intrinsics, pose = _with_warnings(stored.intrinsics), stored.camera_from_world
    if settings.board and settings.anchor:
        return anchor_camera(intrinsics, settings.board, settings.anchor, mocap, folder)
    if not isinstance(pose, Unusable):
        quality = _with_warnings(intrinsics, stored.pose_warnings).quality
        camera = place_camera(intrinsics.size_px, intrinsics.lens, pose)
        return Calibration((camera,), quality, unturned=stored.unturned)
    if not settings.solve:
        raise GolfSwingError(f"{folder / str(settings.calibration)}: {pose.reason}")
    anywhere = place_camera(intrinsics.size_px, intrinsics.lens, Transform(np.eye(3), np.zeros(3)))
    return Calibration((anywhere,), intrinsics.quality, lens_only=True)


def calibrate_lens(board: Board, folder: Path) -> Intrinsics:
    """The lens alone, from the board's `images` or `video`."""
    views = gather_views(board, folder)
    with naming(folder / (board.video or board.images or "")):
        return _with_warnings(fit_lens(views, board))


def calibration_inputs(settings: CameraSettings, folder: Path) -> dict[str, Path]:
    """The files that `calibrate_camera` reads, by a role that holds no file name. None is opened."""
    if contradiction := _contradiction(settings):
        raise GolfSwingError(contradiction)
    board, anchor = settings.board, settings.anchor
    named = {
        "calibration": settings.calibration,
        "board/video": board.video if board else None,
        "anchor/image": anchor.image if anchor else None,
        "anchor/mocap": anchor.mocap if anchor else None,
    }
    inputs = {role: folder / name for role, name in named.items() if name}
    problems = Problems()
    for path in inputs.values():
        with problems.catching():
            require_file(path)
    if board and board.images:
        with problems.catching():
            inputs |= {f"board/{n:02d}": path for n, path in enumerate(list_pictures(folder, board.images))}
    problems.raise_if_any("calibration")
    return inputs


def _with_warnings(intrinsics: Intrinsics, more: tuple[str, ...] = ()) -> Intrinsics:
    warnings = dict.fromkeys((*intrinsics.quality.warnings, *lens_warnings(intrinsics), *more))
    return replace(intrinsics, quality=replace(intrinsics.quality, warnings=tuple(warnings)))


def _contradiction(settings: CameraSettings) -> str | None:
    board = settings.board
    pictures = board and (board.images or board.video)
    if board and board.images and board.video:
        return "the board has both `images` and `video`. Keep one."
    if settings.calibration and pictures:
        return "both `calibration` and the board's pictures would give the lens. Remove one of them."
    if not settings.calibration and not pictures and (board or not settings.solve):
        return (
            "nothing gives the lens. Name a `calibration` file, or a `board` with `images` or a `video`; or, "
            "with no board, set solve = true and give `hints`."
        )
    if settings.id is not None and not settings.calibration:
        return "`id` picks a camera of a `calibration` file, and there is none. Remove `id`."
    if settings.anchor and not board:
        return "the `anchor` needs a `board` with `corners` and `square_mm`."
    if board and not settings.anchor and not settings.solve:
        return (
            "a `board` does not say where the camera stands. Add an `anchor`: one picture of the board, "
            "with the mocap of three markers on it. Or set solve = true."
        )
    return None
