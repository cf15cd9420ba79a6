import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golfswing_builders.calibration.board.corners import pattern_goes_on
from golfswing_builders.calibration.board.detect import find_board, why_not_found
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Charuco
from tests.builders.calibration.scene import CHARUCO, CHESSBOARD, photograph, placed, true_pixels

AHEAD = np.array([0, 0, 1.9])


def misses_px(view, board, pose):
    return np.linalg.norm(view.pixels - true_pixels(pose, view.points_m(board)), axis=1)


@settings(max_examples=15)
@given(turn=st.integers(-180, 180), pitch=st.integers(-35, 35), yaw=st.integers(-35, 35))
def test_a_chessboard_is_found_with_z_away_from_the_camera_however_it_is_held(turn, pitch, yaw):
    poses = [placed(CHESSBOARD, AHEAD, (turn + half, pitch, yaw)) for half in (0, 180)]
    view = find_board(photograph(CHESSBOARD, poses[0]), CHESSBOARD)
    assert min(misses_px(view, CHESSBOARD, pose).max() for pose in poses) < 0.06


@pytest.mark.parametrize("order", [np.s_[::-1, ::-1], np.s_[::-1], np.s_[:, ::-1]])
def test_the_corner_that_opencv_finds_first_does_not_matter(order, monkeypatch):
    picture = photograph(CHESSBOARD, placed(CHESSBOARD, AHEAD, (20, 10, -20)))
    expected = find_board(picture, CHESSBOARD)
    reordered = cv2.findChessboardCorners(picture, (8, 6))[1].reshape(6, 8, 2)[order].reshape(-1, 2)
    monkeypatch.setattr(cv2, "findChessboardCorners", lambda *_, **__: (True, reordered))
    np.testing.assert_allclose(find_board(picture, CHESSBOARD).pixels, expected.pixels, atol=0.005)


def test_a_large_dim_unevenly_lit_picture_loses_no_precision():
    pose = placed(CHESSBOARD, AHEAD, (5, 20, -20))
    large = cv2.resize(photograph(CHESSBOARD, pose), None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    view = find_board((large * np.linspace(0.1, 1, large.shape[1])).astype(np.uint8), CHESSBOARD)
    truth = (true_pixels(pose, view.points_m(CHESSBOARD)) + 0.5) * 3 - 0.5
    assert np.linalg.norm(view.pixels - truth, axis=1).mean() < 0.08


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("inverted", [False, True])
def test_charuco_keeps_its_own_origin_in_either_layout_and_printing(legacy, inverted):
    pose = placed(CHARUCO, np.array([0, 0, 1.5]), (170, 15, -20))
    picture = photograph(CHARUCO, pose, legacy)
    view = find_board(255 - picture if inverted else picture, CHARUCO)
    assert len(view.grid) == 30
    assert misses_px(view, CHARUCO, pose).max() < 0.12


def test_part_of_a_charuco_board_is_enough():
    pose = placed(CHARUCO, np.array([0.7, 0, 1.5]), (0, 10, 10))
    view = find_board(photograph(CHARUCO, pose), CHARUCO)
    assert 6 <= len(view.grid) < 30
    assert misses_px(view, CHARUCO, pose).max() < 0.12


def test_part_of_a_chessboard_is_not_taken_for_the_whole():
    picture = photograph(CHESSBOARD, placed(CHESSBOARD, AHEAD, (10, 20, 20)))
    view = find_board(picture, CHESSBOARD)
    x, y = view.grid.T
    assert not pattern_goes_on(picture, view.grid, view.pixels)
    for part in (x > 0, x < 7, y > 0, y < 5):
        assert pattern_goes_on(picture, view.grid[part], view.pixels[part])


@pytest.mark.parametrize(
    ("board", "wrong"),
    [(CHESSBOARD, (9, 7)), (CHESSBOARD, (7, 6)), (CHARUCO, (7, 6)), (CHARUCO, (5, 6))],
)
def test_wrong_counts_find_nothing_and_the_right_ones_are_offered(board, wrong):
    picture = photograph(board, placed(board, np.array([0, 0, 1.6]), (5, 10, 10)))
    mistaken = board.model_copy(update={"corners": wrong})
    assert find_board(picture, mistaken) is None
    assert f"corners = {list(board.corners)}" in why_not_found([picture], mistaken)


@pytest.mark.parametrize(
    ("dictionary", "marker_mm", "message"),
    [("DICT_4X4_500", 84, "Did you mean"), ("4x4_50", 0.7, "Give both sides in millimetres")],
)
def test_impossible_charuco_settings_are_refused(dictionary, marker_mm, message):
    board = CHARUCO.model_copy(update={"charuco": Charuco(dictionary=dictionary, marker_mm=marker_mm)})
    with pytest.raises(GolfSwingError, match=message):
        find_board(np.zeros((48, 64), np.uint8), board)
