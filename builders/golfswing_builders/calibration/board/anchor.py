"""Tying a camera to the mocap frame with one picture of a board that carries markers."""

from dataclasses import replace
from pathlib import Path

from golfswing.geometry.transform import Transform, place_camera
from golfswing_builders.calibration.board.detect import find_board, why_not_found
from golfswing_builders.calibration.board.markers import check_places, locate_board
from golfswing_builders.calibration.board.pose import (
    board_turns,
    origin_pixel,
    solve_pose,
    turn_at,
    upright_turn,
)
from golfswing_builders.calibration.board.views import read_gray
from golfswing_builders.calibration.results import Calibration, Intrinsics, size_text
from golfswing_schemas.base import axis_vector
from golfswing_schemas.errors import GolfSwingError, Problems, naming
from golfswing_schemas.recipe import Anchor, Board, MocapSettings

_LOOSE_FIT_MM = 2.0


def anchor_camera(
    intrinsics: Intrinsics, board: Board, anchor: Anchor, mocap: MocapSettings, folder: Path
) -> Calibration:
    """The camera in the mocap's world, once for each turn of the board that the picture leaves open."""
    problems = Problems()
    with problems.catching():
        check_places(anchor, board)
    with problems.catching():
        board_from_mocap, fit_mm = locate_board(anchor, mocap, folder)
    with problems.catching():
        turns, rms_px = _possible_turns(intrinsics, board, anchor, folder / anchor.image)
    problems.raise_if_any("anchor")

    warnings = intrinsics.quality.warnings
    if fit_mm > _LOOSE_FIT_MM:
        warnings += (
            f"The anchor's markers are up to {fit_mm:.1f} mm from their stated places on the board.",
        )
    quality = replace(intrinsics.quality, anchor_rms_px=rms_px, anchor_fit_mm=fit_mm, warnings=warnings)
    poses = [camera_from_board @ board_from_mocap for camera_from_board in turns]
    cameras = [place_camera(intrinsics.size_px, intrinsics.lens, pose) for pose in poses]
    upright = upright_turn(poses, axis_vector(mocap.up or "z")) if len(poses) > 1 else None
    possible = [index for index in range(len(turns)) if upright in (None, index)]
    return Calibration(
        candidates=tuple(cameras[index] for index in possible),
        quality=quality,
        rejected=tuple(camera for index, camera in enumerate(cameras) if index not in possible),
        origins_px=tuple(origin_pixel(turns[index], intrinsics.lens) for index in possible),
    )


def _possible_turns(
    intrinsics: Intrinsics, board: Board, anchor: Anchor, path: Path
) -> tuple[list[Transform], float]:
    """Each `camera_from_board` that the picture and `origin_px` allow, and the corners' RMS error."""
    gray = read_gray(path)
    if gray.shape[::-1] != intrinsics.size_px:
        raise GolfSwingError(
            f"{path}: it is {size_text(gray.shape[::-1])}, but the lens was calibrated at "
            f"{size_text(intrinsics.size_px)}. Take it with the same camera settings, and do not resize it."
        )
    view = find_board(gray, board)
    if view is None:
        raise GolfSwingError(
            f"{path}: no board with corners = {list(board.corners)} found. {why_not_found([gray], board)}"
        )
    with naming(path):
        camera_from_board, rms_px = solve_pose(view, board, intrinsics)
        turns = board_turns(camera_from_board, board)
        if anchor.origin_px:
            return [turn_at(anchor.origin_px, turns, board, intrinsics.lens)], rms_px
    # The colours of some chessboards tell their turns apart too, but not which one `markers_mm` has in mind.
    return turns[:1] if board.charuco else turns, rms_px
