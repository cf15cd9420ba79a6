"""OpenCV's solvers for Zhang's method, run for each lens model in turn."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.arrays import Floats
from golfswing.geometry.projection import project_camera_points
from golfswing_builders.calibration.board.detect import BoardView
from golfswing_schemas.camera import FisheyeLens, OpenCVLens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Board

_RADIAL = cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3
# Flags by the number of free distortion coefficients, in order of preference.
_PINHOLE = {1: _RADIAL | cv2.CALIB_FIX_K2, 2: _RADIAL, 4: cv2.CALIB_FIX_K3, 5: 0}
_FISHEYE = {2: cv2.CALIB_FIX_K3 | cv2.CALIB_FIX_K4, 4: 0}
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-10)


@dataclass(frozen=True, eq=False)
class Fit:
    """`view_rms_px` is (V,), and `normals` (V, 3) are the boards' in the camera's frame."""

    lens: OpenCVLens | FisheyeLens
    coefficients: int
    rms_px: float
    view_rms_px: Floats
    normals: Floats
    #: The standard error of the focal length as a share of it, for each pixel of `rms_px`.
    focal_error: float


def fit_models(
    points_m: list[Floats], views: list[BoardView], size_px: tuple[int, int], start: Fit | None = None
) -> list[Fit]:
    """Each model that converges, the preferred first. Board points (N, 3) out of plane need a `start`."""
    fits = []
    # Views that suit one model can make another diverge.
    for coefficients in _PINHOLE:
        with suppress(cv2.error, ValueError):
            fits.append(_fit(points_m, views, size_px, coefficients, start, fisheye=False))
    if not fits:
        raise GolfSwingError("no lens fits the views. Add views with the board tilted by about 30°.")
    start = closest(fits)
    for coefficients in _FISHEYE:
        with suppress(cv2.error, ValueError):
            fits.append(_fit(points_m, views, size_px, coefficients, start, fisheye=True))
    return fits


def closest(fits: list[Fit]) -> Fit:
    """The fit with the smallest reprojection error."""
    return min(fits, key=lambda fit: fit.rms_px)


def measure_board(whole_views: list[BoardView], board: Board, size_px: tuple[int, int]) -> Floats:
    """The corners (N, 3) of the board as it really is, bent and misprinted: Strobl and Hirzinger's method.

    The lens is held to square pixels and radial distortion, as its other terms can imitate such flaws.
    """
    points = [view.points_m(board).astype(np.float32) for view in whole_views]
    pixels = [view.pixels.astype(np.float32) for view in whole_views]
    flags = _RADIAL | cv2.CALIB_FIX_ASPECT_RATIO
    *_, measured = cv2.calibrateCameraRO(
        points, pixels, size_px, board.corners[0] - 1, np.eye(3), np.zeros(5), flags=flags, criteria=_STOP
    )
    return np.asarray(measured, np.float64).reshape(-1, 3)


def _fit(
    points_m: list[Floats],
    views: list[BoardView],
    size_px: tuple[int, int],
    coefficients: int,
    start: Fit | None,
    *,
    fisheye: bool,
) -> Fit:
    points = [corners[None].astype(np.float32) for corners in points_m]
    pixels = [view.pixels[None].astype(np.float32) for view in views]
    guess, flags, focal_error = np.eye(3), (_FISHEYE if fisheye else _PINHOLE)[coefficients], np.inf
    if start:
        guess[[0, 1, 0, 1], [0, 1, 2, 2]] = *start.lens.focal_px, *start.lens.centre_px
        flags |= cv2.CALIB_USE_INTRINSIC_GUESS
    if fisheye:
        flags |= cv2.CALIB_RECOMPUTE_EXTRINSIC | cv2.CALIB_FIX_SKEW
        _, matrix, distortion, turns, shifts = cv2.fisheye.calibrate(
            points, pixels, size_px, guess, np.zeros(4), flags=flags, criteria=_STOP
        )
    else:
        rms_px, matrix, distortion, turns, shifts, deviations, _, _ = cv2.calibrateCameraExtended(
            points, pixels, size_px, guess, np.zeros(5), flags=flags, criteria=_STOP
        )
        focal_share = deviations.ravel()[0] / matrix[0, 0]
        focal_error = float(np.nan_to_num(focal_share / max(rms_px, 1e-9), nan=np.inf))
    lens = (FisheyeLens if fisheye else OpenCVLens)(
        focal_px=matrix.diagonal()[:2].tolist(),
        centre_px=matrix[:2, 2].tolist(),
        distortion=distortion.ravel().tolist(),
    )
    rotations = Rotation.from_rotvec(np.reshape(turns, (-1, 3))).as_matrix()
    squares = []
    for corners, view, rotation, shift in zip(points_m, views, rotations, shifts, strict=True):
        projected, _ = project_camera_points(lens, corners @ rotation.T + shift.ravel())
        squares.append(np.nan_to_num(((projected - view.pixels) ** 2).sum(axis=1), nan=max(size_px) ** 2))
    view_rms_px = np.sqrt([square.mean() for square in squares])
    rms_px = float(np.sqrt(np.concatenate(squares).mean()))
    return Fit(lens, coefficients, rms_px, view_rms_px, rotations[:, :, 2], focal_error)
