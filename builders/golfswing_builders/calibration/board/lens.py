"""A lens from views of a board, in the simplest model that they support."""

import cv2
import numpy as np

from golfswing.geometry.projection import unproject
from golfswing_builders.calibration.board.detect import BoardView
from golfswing_builders.calibration.board.lens_models import Fit, closest, fit_models, measure_board
from golfswing_builders.calibration.board.views import BoardViews
from golfswing_builders.calibration.results import CalibrationQuality, Intrinsics
from golfswing_schemas.camera import Lens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Board

MIN_VIEWS = 5
_MIN_TILT_DEG = 15.0
_MAX_FOCAL_ERROR = 0.01
#: Below this share of the image, a board's slight bend can move the focal length by over 1%.
LOW_COVERAGE = 0.4
# The time to measure a board grows with the cube of this.
_MAX_MEASURED_CORNERS = 60


def fit_lens(views: BoardViews, board: Board) -> Intrinsics:
    """The simplest lens that fits the views. Bad views are left out, and too little evidence is refused."""
    size_px = views.size_px
    used, fits, left_out = _without_bad_views(views, board)
    _require_a_good_fit(fits, size_px)
    coverage = _coverage(used, size_px)
    if coverage < LOW_COVERAGE:
        fits = _with_measured_board(fits, used, board, size_px)
    fit = _simplest(fits, used, size_px)
    warning = f"The board covered only {coverage:.0%} of the image. Labels elsewhere in it are less sure."
    quality = CalibrationQuality(
        rms_px=fit.rms_px,
        coverage=coverage,
        corners_px=np.concatenate([view.pixels for view in used]),
        views_used=len(used),
        left_out=left_out,
        warnings=(warning,) if coverage < LOW_COVERAGE else (),
    )
    return Intrinsics(size_px, fit.lens, quality)


def max_rms_px(size_px: tuple[int, int]) -> float:
    """The reprojection error beyond which something is wrong: 1.5 px at 720p, 2.2 px at 1080p."""
    return max(1.0, float(np.hypot(*size_px)) / 1000)


def lens_warnings(intrinsics: Intrinsics) -> tuple[str, ...]:
    """What a user should know of a lens before relying on it, in sentences that name no file."""
    share = _share_beyond(intrinsics.lens, intrinsics.size_px)
    if not share:
        return ()
    return (
        f"The lens model turns back inside the image. The outer {max(share, 0.01):.0%} of it gets no labels, "
        "and labels near there are doubtful. Calibrate again, with views that reach the image's corners.",
    )


def _without_bad_views(views: BoardViews, board: Board) -> tuple[list[BoardView], list[Fit], tuple[str, ...]]:
    kept, left_out = dict(views.by_name), list(views.left_out)
    while len(kept) >= MIN_VIEWS:
        used = list(kept.values())
        fits = fit_models([view.points_m(board) for view in used], used, views.size_px)
        errors = closest(fits).view_rms_px
        # The worst go first, as one very bad view spoils the errors of the rest.
        limit = max(3 * np.median(errors), errors.max() / 2, max_rms_px(views.size_px) / 5)
        if errors.max() <= limit:
            return used, fits, tuple(left_out)
        for name, error in zip(list(kept), errors, strict=True):
            if error > limit:
                del kept[name]
                left_out.append(f"{name}: its corners are {error:.2f} px off (blurred, bent or part hidden)")
    raise GolfSwingError(
        f"too few distinct, sound views of the board: {len(kept)}, where a lens needs {MIN_VIEWS}. Take 15 "
        "or more, tilted and spread over the image." + "".join(f"\n  {why}" for why in left_out[:20])
    )


def _require_a_good_fit(fits: list[Fit], size_px: tuple[int, int]) -> None:
    best = closest(fits)
    if best.rms_px > max_rms_px(size_px):
        raise GolfSwingError(
            f"no lens fits the views: the corners stay {best.rms_px:.1f} px off. Use a flat board and sharp "
            "pictures from one camera, with its zoom and focus fixed and its stabilisation off."
        )
    tilt_deg = np.degrees(np.arccos(np.abs(best.normals @ best.normals.T).min().clip(max=1)))
    focal_error = min(fit.focal_error for fit in fits) * best.rms_px
    remedy = "Add views with the board near the camera and tilted by about 30° to each side, up and down."
    if tilt_deg < _MIN_TILT_DEG:
        raise GolfSwingError(f"the views are too alike: the board tilts by only {tilt_deg:.0f}°. {remedy}")
    if focal_error > _MAX_FOCAL_ERROR:
        raise GolfSwingError(
            f"the views are too alike to fix the focal length (± {focal_error:.1%}). {remedy}"
        )


def _with_measured_board(
    fits: list[Fit], views: list[BoardView], board: Board, size_px: tuple[int, int]
) -> list[Fit]:
    """The fits to the board's real shape if the views clearly show that it is flawed, or else `fits`."""
    count, best = board.corners[0] * board.corners[1], closest(fits)
    whole = [view for view in views if len(view.grid) == count]
    square_pixels = abs(best.lens.focal_px[0] / best.lens.focal_px[1] - 1) < 0.05
    if len(whole) < 2 * MIN_VIEWS or count > _MAX_MEASURED_CORNERS or not square_pixels:
        return fits
    measured = measure_board(whole, board, size_px)
    points_m = [measured[(view.grid @ (1, board.corners[0])).astype(int)] for view in views]
    refits = fit_models(points_m, views, size_px, start=best)
    # Seven of the board's numbers are its place, turn and size, which stay as they were.
    is_better = _score(closest(refits), views, more_unknowns=3 * count - 7) < _score(best, views)
    return refits if is_better else fits


def _simplest(fits: list[Fit], views: list[BoardView], size_px: tuple[int, int]) -> Fit:
    """The first model that does not turn back inside the image, unless a later one is over 1% better."""
    whole = [fit for fit in fits if not _share_beyond(fit.lens, size_px)]
    if not whole or closest(whole).rms_px > 1.5 * closest(fits).rms_px + 0.05:
        whole = fits  # As with a fisheye that sees more than 180°. `lens_warnings` tells of it.
    best = min(_score(fit, views) for fit in whole)
    return next(fit for fit in whole if _score(fit, views) <= best + 0.01)


def _score(fit: Fit, views: list[BoardView], more_unknowns: int = 0) -> float:
    """The Bayesian information criterion (BIC), on the scale of log(RMS error). Lower is better."""
    numbers = sum(view.pixels.size for view in views)
    unknowns = fit.coefficients + more_unknowns
    return float(np.log(fit.rms_px + 1e-3) + unknowns * np.log(numbers) / (2 * numbers))


def _share_beyond(lens: Lens, size_px: tuple[int, int]) -> float:
    """The share of the image that no ray reaches, since the distortion polynomial turns back before it."""
    pixels = np.stack(np.meshgrid(*(np.linspace(0, side - 1, 33) for side in size_px)), axis=-1)
    return float(np.isnan(unproject(lens, pixels)[..., 0]).mean())


def _coverage(views: list[BoardView], size_px: tuple[int, int]) -> float:
    covered = np.zeros((200, 200), np.uint8)
    for view in views:
        cv2.fillConvexPoly(covered, cv2.convexHull((view.pixels / size_px * 200).astype(np.int32)), 1)
    return float(covered.mean())
