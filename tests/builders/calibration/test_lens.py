import shutil

import cv2
import numpy as np
import pytest

from golfswing.geometry.projection import project_camera_points
from golfswing_builders.calibration.board.detect import BoardView
from golfswing_builders.calibration.board.lens import fit_lens, lens_warnings
from golfswing_builders.calibration.board.views import BoardViews
from golfswing_builders.calibration.rig import calibrate_lens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Board
from tests.builders.calibration import scene
from tests.builders.calibration.scene import CHESSBOARD, MATRIX, SIZE, placed, poses, true_pixels

pytestmark = pytest.mark.slow


def views_of(to_pixels, views=None, board=CHESSBOARD, noise_px=0.05, flaw=lambda points: points):
    """Corners as a lens would give them, with no pictures."""
    grid = np.mgrid[: board.corners[0], : board.corners[1]].T.reshape(-1, 2).astype(float)
    points = flaw(BoardView(grid, grid).points_m(board))
    noise = np.random.default_rng(0)
    found = [
        to_pixels(pose, points) + noise.normal(0, noise_px, grid.shape) for pose in views or poses(board)
    ]
    return BoardViews(
        SIZE, {f"{index}.png": BoardView(grid, pixels) for index, pixels in enumerate(found)}, ()
    )


def through(*distortion):
    return lambda pose, points: true_pixels(pose, points, distortion=np.array(distortion, float))


def test_photographs_give_the_true_lens_and_each_bad_one_is_named(tmp_path):
    board = scene.write_photographs(tmp_path, CHESSBOARD)
    folder = tmp_path / "boards"
    picture = scene.photograph(board, placed(board, np.array([0, 0, 1.7]), (0, 10, 10)))
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE))
    cv2.imwrite(str(folder / "bent.png"), cv2.remap(picture, x + 2 * np.sin(y / 25), y, cv2.INTER_LINEAR))
    cv2.imwrite(str(folder / "empty.png"), np.full_like(picture, 90))
    cv2.imwrite(str(folder / "portrait.png"), np.rot90(picture))
    shutil.copy(folder / "0.png", folder / "copy.png")

    found = calibrate_lens(board, tmp_path)
    np.testing.assert_allclose(found.lens.focal_px, (600, 601), atol=0.3)
    np.testing.assert_allclose(found.lens.centre_px, (326, 233), atol=0.3)
    assert (found.size_px, found.quality.views_used, found.quality.corners_px.shape) == (SIZE, 9, (9 * 48, 2))
    reasons = dict(why.removeprefix(str(folder))[1:].split(": ") for why in found.quality.left_out)
    assert reasons.keys() == {"bent.png", "empty.png", "portrait.png", "copy.png"}
    assert "px off" in reasons["bent.png"]
    assert "480 × 640" in reasons["portrait.png"]


@pytest.mark.parametrize(
    ("distortion", "terms"), [((-0.1, 0, 0, 0), 1), ((-0.3, 0.2, 0, 0), 2), ((-0.3, 0.2, 0.004, -0.003), 4)]
)
def test_the_model_has_just_the_terms_that_the_lens_has(distortion, terms):
    lens = fit_lens(views_of(through(*distortion)), CHESSBOARD).lens
    assert lens.model == "opencv"
    assert np.count_nonzero(lens.distortion) == terms


def test_a_wide_lens_is_right_out_to_the_corners_where_a_polynomial_would_turn_back():
    matrix = np.array([[330.0, 0, 322], [0, 330, 238], [0, 0, 1]])

    def fisheye(points):
        return cv2.fisheye.projectPoints(points[None], np.zeros(3), np.zeros(3), matrix, np.zeros(4))[0][0]

    near = [
        placed(CHESSBOARD, pose.apply([0.35, 0.25, 0]) * [1.3, 1.3, 0.55], angles)
        for pose, angles in zip(
            poses(CHESSBOARD), np.random.default_rng(1).uniform(-25, 25, (9, 3)), strict=True
        )
    ]
    found = fit_lens(views_of(lambda pose, points: fisheye(pose.apply(points)), near), CHESSBOARD)
    corner = np.array([[2.0, 1.45, 1]])
    assert not lens_warnings(found)
    np.testing.assert_allclose(project_camera_points(found.lens, corner)[0], fisheye(corner), atol=3)


def test_a_lens_that_truly_turns_back_inside_the_image_is_not_passed_off_as_sound():
    found = fit_lens(views_of(through(0.1, -1.5, 0, 0)), CHESSBOARD)
    assert "turns back" in lens_warnings(found)[0]


def test_a_small_flawed_board_that_covers_little_is_measured_as_well():
    board = Board(corners=(3, 4), square_mm=50)
    angles = np.random.default_rng(0).uniform(-35, 35, (20, 3))
    views = [
        placed(board, np.array([x, 0.05, 0.6]), a)
        for x, a in zip(np.linspace(-0.1, 0.1, 20), angles, strict=True)
    ]

    def bowed(points):
        return points + np.outer((points[:, 1] - 0.075) ** 2, [0, 0, 0.15])

    found = fit_lens(views_of(through(-0.1, 0, 0, 0), views, board, 0.02, bowed), board)
    assert found.quality.rms_px < 0.04
    assert found.lens.focal_px[0] == pytest.approx(MATRIX[0, 0], rel=0.005)
    assert "covered only" in found.quality.warnings[0]


@pytest.mark.parametrize(
    ("views", "noise_px", "message"),
    [
        (poses(CHESSBOARD)[:4], 0.05, "too few"),
        (poses(CHESSBOARD, tilt_deg=0), 0.05, "too alike"),
        (
            [placed(CHESSBOARD, np.array([x, 0, 2]), (0, 30, 0)) for x in np.linspace(-0.4, 0.4, 7)],
            0.05,
            "too alike",
        ),
        ([placed(CHESSBOARD, np.array([0, 0, 9]), (0, a, -a)) for a in range(-20, 21, 8)], 0.2, "too alike"),
        (poses(CHESSBOARD), 2, "no lens fits"),
    ],
)
def test_views_that_cannot_fix_a_lens_are_refused(views, noise_px, message):
    with pytest.raises(GolfSwingError, match=message):
        fit_lens(views_of(true_pixels, views, noise_px=noise_px), CHESSBOARD)
