"""The board's pose in one picture, and the turns of it that look the same."""

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from golfswing.arrays import Floats
from golfswing.geometry.projection import project_camera_points, unproject
from golfswing.geometry.transform import Transform
from golfswing_builders.calibration.board.detect import BoardView
from golfswing_builders.calibration.board.lens import max_rms_px
from golfswing_builders.calibration.results import Intrinsics
from golfswing_schemas.camera import Lens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Board

# The share of mocap up that points up in the image: 1 for a level camera, 0 for one on its side or
# looking straight down.
_UPRIGHT = np.cos(np.radians(50))
_NOT_UPRIGHT = np.cos(np.radians(65))


def solve_pose(view: BoardView, board: Board, intrinsics: Intrinsics) -> tuple[Transform, float]:
    """`camera_from_board`, through any lens model, and the corners' RMS error in pixels."""
    points, rays = view.points_m(board), unproject(intrinsics.lens, view.pixels)
    if np.isnan(rays).any():
        raise GolfSwingError("the board lies beyond where the lens model holds. Put it nearer the middle.")
    # A flat target has two poses, mirrored about the line of sight, that give nearly the same picture.
    _, turns, shifts, _ = cv2.solvePnPGeneric(points, rays, np.eye(3), np.zeros(5), flags=cv2.SOLVEPNP_IPPE)
    # IPPE fails on a board that faces the camera exactly.
    _, turn, shift = cv2.solvePnP(points, rays, np.eye(3), np.zeros(5), flags=cv2.SOLVEPNP_SQPNP)
    starts = np.column_stack([np.reshape([*turns, turn], (-1, 3)), np.reshape([*shifts, shift], (-1, 3))])
    starts = starts[np.isfinite(starts).all(axis=1)]
    solutions = [_refine(start, points, view.pixels, intrinsics.lens) for start in starts]
    (pose, rms_px), *others = sorted(solutions, key=lambda solution: solution[1])
    if rms_px > max_rms_px(intrinsics.size_px):
        raise GolfSwingError(
            f"the board's corners are {rms_px:.1f} px from where the lens puts them. Is the picture from "
            "this camera, at the same zoom and focus, and is the board flat?"
        )
    for other, other_rms_px in others:
        if other_rms_px < 1.5 * rms_px and other.rotation[:, 2] @ pose.rotation[:, 2] < np.cos(np.radians(2)):
            raise GolfSwingError(
                "the board is too small in the picture to tell which way it tilts. Bring it nearer."
            )
    return pose, rms_px


def board_turns(camera_from_board: Transform, board: Board) -> list[Transform]:
    """This pose, then those with the origin at each other corner that it could be: 1 more, or 3 if square."""
    centre = np.append((np.array(board.corners) - 1) * board.square_mm / 2000, 0)
    quarters = range(4) if board.corners[0] == board.corners[1] else (0, 2)
    quarter_turn = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
    rotations = [np.linalg.matrix_power(quarter_turn, count) for count in quarters]
    return [camera_from_board @ Transform(rotation, centre - rotation @ centre) for rotation in rotations]


def origin_pixel(camera_from_board: Transform, lens: Lens) -> Floats:
    """(2,): where the board's origin is in the picture."""
    return project_camera_points(lens, camera_from_board.translation_m)[0]


def turn_at(origin_px: tuple[float, float], turns: list[Transform], board: Board, lens: Lens) -> Transform:
    """The turn whose origin is at about `origin_px`."""
    origins = np.array([origin_pixel(turn, lens) for turn in turns])
    distances = np.nan_to_num(np.linalg.norm(origins - origin_px, axis=1), nan=np.inf)
    turn = turns[int(distances.argmin())]
    sides_m = np.diag(np.append(np.array(board.corners) - 1, 0))[:2] * board.square_mm / 1000
    neighbours, _ = project_camera_points(lens, turn.apply(sides_m))
    nearer_another = (np.linalg.norm(neighbours - origin_px, axis=1) < 2 * distances.min()).any()
    if np.isinf(distances.min()) or nearer_another:
        raise GolfSwingError(
            f"origin_px = {list(origin_px)} is not at a corner that can be the origin: those are at "
            + " and ".join(f"[{x:.0f}, {y:.0f}]" for x, y in origins)
            + ". In the picture, x runs along the first count, and y is a quarter turn clockwise from it."
        )
    return turn


def upright_turn(cameras_from_mocap: list[Transform], up: Floats) -> int | None:
    """The index of the one pose in which `up` is clearly up in the image, if there is one."""
    uprightness = np.array([-pose.rotation[1] @ up for pose in cameras_from_mocap])
    *_, second, first = np.sort(uprightness)
    return int(uprightness.argmax()) if first > _UPRIGHT and second < _NOT_UPRIGHT else None


def _transform(vector: Floats) -> Transform:
    return Transform(Rotation.from_rotvec(vector[:3]).as_matrix(), vector[3:])


def _refine(start: Floats, points_m: Floats, pixels: Floats, lens: Lens) -> tuple[Transform, float]:
    def misses(vector: Floats) -> Floats:
        projected, _ = project_camera_points(lens, _transform(vector).apply(points_m))
        return np.nan_to_num(projected - pixels, nan=1e4).ravel()

    solution = least_squares(misses, start, xtol=1e-12, ftol=1e-12, max_nfev=100)
    return _transform(solution.x), float(np.sqrt(2 * np.mean(solution.fun**2)))
