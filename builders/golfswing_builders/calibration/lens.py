"""Zhang's method: a lens from views of a board, in the simplest model that they support."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.arrays import Floats
from golfswing.projection import project_camera_points, unproject
from golfswing_builders.calibration.detect import View
from golfswing_builders.calibration.results import CalibrationQuality, Intrinsics
from golfswing_builders.calibration.views import Views
from golfswing_schemas.camera import FisheyeLens, Lens, OpenCVLens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Board

MIN_VIEWS = 5
MIN_TILT_DEG = 15.0
MAX_FOCAL_DOUBT = 0.01
LOW_COVERAGE = 0.4

_RADIAL = cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3
# In order of preference: whether it is the fisheye model, its free coefficients, OpenCV's flags.
_MODELS = (
    (False, 1, _RADIAL | cv2.CALIB_FIX_K2),
    (False, 2, _RADIAL),
    (False, 4, cv2.CALIB_FIX_K3),
    (False, 5, 0),
    (True, 2, cv2.CALIB_FIX_K3 | cv2.CALIB_FIX_K4),
    (True, 4, 0),
)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-10)


@dataclass(frozen=True, eq=False)
class _Fit:
    lens: Lens
    coefficients: int
    rms_px: float
    view_rms_px: Floats
    normals: Floats
    #: The standard error of the focal length as a share of it, for each pixel of `rms_px`.
    focal_doubt: float


def fit_lens(views: Views, board: Board) -> Intrinsics:
    kept, left_out = dict(views.by_name), list(views.left_out)
    while True:
        if len(kept) < MIN_VIEWS:
            raise GolfSwingError(
                f"only {len(kept)} distinct, sound views of the board, and a lens needs {MIN_VIEWS}. Take 15 "
                "or more, tilted and spread over the image." + "".join(f"\n  {why}" for why in left_out[:20])
            )
        fits = _fit_models(list(kept.values()), board, views.size_px)
        errors = min(fits, key=lambda fit: fit.rms_px).view_rms_px
        # The worst go first, as one very bad view spoils the errors of the rest.
        limit = max(3 * np.median(errors), errors.max() / 2, max_rms_px(views.size_px) / 5)
        if errors.max() <= limit:
            break
        for name, error in zip(list(kept), errors, strict=True):
            if error > limit:
                del kept[name]
                left_out.append(f"{name}: its corners are {error:.2f} px off (blurred, bent or part hidden)")

    used = list(kept.values())
    corners = np.concatenate([view.pixels for view in used])
    _require_variety(fits)
    fit = _choose(fits, corners.size, views.size_px)
    warnings = []
    coverage = _coverage(used, views.size_px)
    if coverage < LOW_COVERAGE:
        warnings.append(
            f"The board covered only {coverage:.0%} of the image. Elsewhere the lens is less sure."
        )
    quality = CalibrationQuality(
        rms_px=fit.rms_px,
        coverage=coverage,
        corners_px=corners,
        views_used=len(used),
        left_out=tuple(left_out),
        warnings=tuple(warnings),
    )
    return Intrinsics(views.size_px, fit.lens, quality)


def max_rms_px(size_px: tuple[int, int]) -> float:
    """The reprojection error beyond which something is wrong: 1.5 px at 720p, 2.2 px at 1080p."""
    return max(1.0, float(np.hypot(*size_px)) / 1000)


def share_beyond_lens(lens: Lens, size_px: tuple[int, int]) -> float:
    """The share of the image that no ray reaches, since the distortion polynomial turns back before it."""
    pixels = np.stack(np.meshgrid(*(np.linspace(0, side - 1, 33) for side in size_px)), axis=-1)
    return float(np.isnan(unproject(lens, pixels)[..., 0]).mean())


def lens_warnings(intrinsics: Intrinsics) -> tuple[str, ...]:
    share = share_beyond_lens(intrinsics.lens, intrinsics.size_px)
    if not share:
        return ()
    return (
        f"The lens model turns back inside the image. The outer {max(share, 0.01):.0%} of it gets no labels, "
        "and labels near there are doubtful. Calibrate again with the board in the image's corners.",
    )


def _require_variety(fits: list[_Fit]) -> None:
    best = min(fits, key=lambda fit: fit.rms_px)
    tilt_deg = np.degrees(np.arccos(np.abs(best.normals @ best.normals.T).min().clip(max=1)))
    doubt = min(fit.focal_doubt for fit in fits) * best.rms_px
    remedy = "Add views with the board near the camera and tilted by about 30° to each side, up and down."
    if tilt_deg < MIN_TILT_DEG:
        raise GolfSwingError(f"the views are too alike: the board tilts by only {tilt_deg:.0f}°. {remedy}")
    if doubt > MAX_FOCAL_DOUBT and best.rms_px < 1:
        raise GolfSwingError(f"the views are too alike to fix the focal length (± {doubt:.1%}). {remedy}")


def _choose(fits: list[_Fit], measurements: int, size_px: tuple[int, int]) -> _Fit:
    best_px = min(fit.rms_px for fit in fits)
    if best_px > max_rms_px(size_px):
        raise GolfSwingError(
            f"no lens fits the views: the corners stay {best_px:.1f} px off. Use a flat board and sharp "
            "pictures from one camera, with its zoom and focus fixed and its stabilisation off."
        )
    whole = [fit for fit in fits if not share_beyond_lens(fit.lens, size_px)]
    if not whole or min(fit.rms_px for fit in whole) > 1.5 * best_px + 0.05:
        # As with a fisheye that sees more than 180°. `lens_warnings` tells of it.
        whole = fits
    # Schwarz's criterion on the scale of log(rms), so that an earlier model wins unless it is 1% worse.
    scores = [
        np.log(fit.rms_px + 1e-3) + fit.coefficients * np.log(measurements) / (2 * measurements)
        for fit in whole
    ]
    return next(fit for fit, score in zip(whole, scores, strict=True) if score <= min(scores) + 0.01)


def _fit_models(views: list[View], board: Board, size_px: tuple[int, int]) -> list[_Fit]:
    fits: list[_Fit] = []
    with _one_thread():
        for fisheye, coefficients, flags in _MODELS:
            try:
                if not fisheye or fits:
                    start = fits[-1].lens if fisheye else None
                    fits.append(_fit(views, board, size_px, coefficients, flags, start))
            except (cv2.error, ValueError):
                continue  # Views that suit one model can make another diverge.
    if not fits:
        raise GolfSwingError("no lens fits the views. Add views with the board tilted by about 30°.")
    return fits


def _fit(
    views: list[View],
    board: Board,
    size_px: tuple[int, int],
    coefficients: int,
    flags: int,
    fisheye_start: Lens | None,
) -> _Fit:
    points = [view.points_m(board)[None].astype(np.float32) for view in views]
    pixels = [view.pixels[None].astype(np.float32) for view in views]
    if fisheye_start:
        (fx, fy), (cx, cy) = fisheye_start.focal_px, fisheye_start.centre_px
        start = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        flags |= cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_RECOMPUTE_EXTRINSIC | cv2.CALIB_FIX_SKEW
        _, matrix, distortion, turns, shifts = cv2.fisheye.calibrate(
            points, pixels, size_px, start, np.zeros(4), flags=flags, criteria=_STOP
        )
        doubt = np.inf
    else:
        rms_px, matrix, distortion, turns, shifts, deviations, _, _ = cv2.calibrateCameraExtended(
            points, pixels, size_px, np.eye(3), np.zeros(5), flags=flags, criteria=_STOP
        )
        doubt = float(np.nan_to_num(deviations.ravel()[0] / matrix[0, 0] / max(rms_px, 1e-9), nan=np.inf))
    lens = (FisheyeLens if fisheye_start else OpenCVLens)(
        focal_px=matrix.diagonal()[:2].tolist(),
        centre_px=matrix[:2, 2].tolist(),
        distortion=distortion.ravel().tolist(),
    )
    rotations = Rotation.from_rotvec(np.reshape(turns, (-1, 3))).as_matrix()
    squares = []
    for view, rotation, shift in zip(views, rotations, shifts, strict=True):
        projected, _ = project_camera_points(lens, view.points_m(board) @ rotation.T + shift.ravel())
        squares.append(np.nan_to_num(((projected - view.pixels) ** 2).sum(axis=1), nan=max(size_px) ** 2))
    view_rms_px = np.sqrt([square.mean() for square in squares])
    rms_px = float(np.sqrt(np.concatenate(squares).mean()))
    return _Fit(lens, coefficients, rms_px, view_rms_px, rotations[:, :, 2], doubt)


@contextmanager
def _one_thread() -> Iterator[None]:
    """OpenCV's threads add up their sums in the order they finish, which changes the last digits."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


def _coverage(views: list[View], size_px: tuple[int, int]) -> float:
    covered = np.zeros((200, 200), np.uint8)
    for view in views:
        cv2.fillConvexPoly(covered, cv2.convexHull((view.pixels / size_px * 200).astype(np.int32)), 1)
    return float(covered.mean())
