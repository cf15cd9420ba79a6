import pickle

import cv2
import numpy as np
import pytest

from golfswing.geometry.projection import project
from golfswing.geometry.transform import Transform, look_at, place_camera
from golfswing_builders.calibration.framing import windowed
from golfswing_builders.calibration.rig import calibrate_camera, calibration_inputs
from golfswing_schemas.camera import OpenCVLens, ViconLens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Anchor, Board, CameraSettings, MocapSettings
from tests.builders.calibration import scene
from tests.builders.calibration.scene import (
    CHARUCO,
    CHESSBOARD,
    LEVEL,
    MARKERS_MM,
    standing,
    worst_error_px,
    write_anchor,
)
from tests.builders.videos import write_video

pytestmark = pytest.mark.slow

ABOVE = look_at([0.2, -1.5, 1.7], [0, 0, 0], up=[0, 0, 1])
ON_THE_FLOOR = scene.placed(CHESSBOARD, np.zeros(3), (20, 180, 0))


def calibrate(settings, folder, **mocap):
    return calibrate_camera(settings, MocapSettings(**mocap), folder)


def changed(settings, part, **values):
    return settings.model_copy(update={part: getattr(settings, part).model_copy(update=values)})


def test_photographs_and_an_anchor_give_the_true_camera_to_the_byte_each_time(tmp_path):
    board = scene.write_photographs(tmp_path, CHESSBOARD)
    settings = CameraSettings(board=board, anchor=write_anchor(tmp_path).anchor)
    first, threads = pickle.dumps(calibrate(settings, tmp_path)), cv2.getNumThreads()
    cv2.setNumThreads(threads + 3)
    second = pickle.dumps(calibrate(settings, tmp_path))
    cv2.setNumThreads(threads)
    assert first == second
    (camera,) = pickle.loads(first).candidates
    assert worst_error_px(camera, LEVEL) < 0.1
    roles = calibration_inputs(settings, tmp_path)
    assert sorted(roles) == ["anchor/image", "anchor/mocap", *(f"board/0{n}" for n in range(9))]


@pytest.mark.parametrize("corners", [(8, 6), (8, 5), (6, 6)], ids=["symmetric", "odd colours", "square"])
@pytest.mark.parametrize("turn_deg", [0, 90, 200, 270])
def test_an_upright_camera_is_right_whichever_way_the_board_stands(corners, turn_deg, tmp_path):
    board = Board(corners=corners, square_mm=100)
    markers = {"A": (-90, 0, 0), "B": (corners[0] * 100, 0, -12), "C": (0, 450, 0)}
    settings = write_anchor(tmp_path, LEVEL, standing(board, turn_deg), board, markers_mm=markers)
    found = calibrate(settings, tmp_path)
    assert [worst_error_px(camera, LEVEL) < 0.15 for camera in found.candidates] == [True]
    assert len(found.rejected) == (3 if corners == (6, 6) else 1)


@pytest.mark.parametrize(
    ("camera", "board", "around_m"),
    [(ABOVE, ON_THE_FLOOR, (0, 0, 0)), (scene.turned(LEVEL, 90), standing(), (0, 0, 1))],
    ids=["floor", "camera on its side"],
)
def test_an_unclear_turn_leaves_both_until_origin_px_settles_it(camera, board, around_m, tmp_path):
    settings = write_anchor(tmp_path, camera, board)
    found = calibrate(settings, tmp_path)
    right, wrong = sorted(worst_error_px(one, camera, around_m) for one in found.candidates)
    assert (right < 0.15, wrong > 100, found.rejected) == (True, True, ())

    rough = tuple(scene.true_pixels(camera @ board, np.zeros(3))[0] + 15)
    found = calibrate(changed(settings, "anchor", origin_px=rough), tmp_path)
    assert ([worst_error_px(one, camera, around_m) for one in found.candidates], found.rejected) == (
        [right],
        (),
    )


def test_the_truth_of_a_camera_that_hangs_upside_down_is_kept_among_the_rejected(tmp_path):
    camera = scene.turned(LEVEL, 180)
    (rejected,) = calibrate(write_anchor(tmp_path, camera), tmp_path).rejected
    assert worst_error_px(rejected, camera) < 0.15


def test_charuco_leaves_no_doubt_even_upside_down(tmp_path):
    camera = scene.turned(look_at([0.3, -1.6, 1.2], [0, 0, 1], up=[0, 0, 1]), 180)
    found = calibrate(write_anchor(tmp_path, camera, board=CHARUCO), tmp_path)
    assert ([worst_error_px(one, camera) < 0.3 for one in found.candidates], found.rejected) == ([True], ())


def test_the_anchor_is_in_the_world_that_axes_makes(tmp_path):
    settings = write_anchor(tmp_path)
    file_from_world = Transform(np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]]), np.zeros(3))
    scene.write_markers(tmp_path / "anchor.c3d", file_from_world @ standing())
    (camera,) = calibrate(settings, tmp_path, axes=("z", "x", "y")).candidates
    assert worst_error_px(camera, LEVEL) < 0.15


def test_a_video_serves_as_the_anchor_picture(tmp_path):
    settings = write_anchor(tmp_path)
    write_video(tmp_path / "anchor.mp4", [cv2.imread(str(tmp_path / "anchor.png"))] * 3)
    (camera,) = calibrate(changed(settings, "anchor", image="anchor.mp4"), tmp_path).candidates
    assert worst_error_px(camera, LEVEL) < 0.3


@pytest.mark.parametrize(
    ("part", "values", "message"),
    [
        ("anchor", {"markers_mm": MARKERS_MM | {"B": (700, 0, 0)}}, "A to B is 900.0 mm, not 800.0"),
        ("anchor", {"markers_mm": dict(zip("ACB", MARKERS_MM.values(), strict=True))}, "Check the labels"),
        ("anchor", {"markers_mm": dict(zip("ABD", MARKERS_MM.values(), strict=True))}, "no marker 'D'"),
        ("anchor", {"markers_mm": MARKERS_MM | {"C": (300, 10, 0)}}, "nearly on one line"),
        ("anchor", {"origin_px": (420, 180)}, "not at a corner that can be the origin"),
        ("anchor", {"image": "gone.png", "mocap": "gone.c3d"}, "2 problems"),
        ("board", {"square_mm": 10}, "Give both in millimetres"),
        ("board", {"square_mm": 1000}, "Give both in millimetres"),
        ("board", {"square_mm": 95}, "a board with 100 mm squares"),
        ("board", {"corners": (6, 8)}, r"suits a board with corners = \[8, 6\]"),
        ("board", {"corners": (7, 6)}, r"corners = \[8, 6\] is there"),
    ],
)
def test_a_mistake_in_the_recipe_is_named(part, values, message, tmp_path):
    with pytest.raises(GolfSwingError, match=message):
        calibrate(changed(write_anchor(tmp_path), part, **values), tmp_path)


def test_a_moving_board_and_a_resized_picture_are_told_together(tmp_path):
    settings = write_anchor(tmp_path)
    scene.write_markers(tmp_path / "anchor.c3d", standing(), drift_m=0.01)
    path = str(tmp_path / "anchor.png")
    cv2.imwrite(path, cv2.resize(cv2.imread(path), (320, 240)))
    with pytest.raises(GolfSwingError, match=r"(?s)the board moves.*320 × 240.*640 × 480"):
        calibrate(settings, tmp_path)


def test_an_anchor_picture_through_another_lens_is_refused(tmp_path):
    camera = look_at([0.9, -1.3, 1.2], [0, 0, 1], up=[0, 0, 1])
    settings = write_anchor(tmp_path, camera)
    lens = tmp_path / "lens.yml"
    lens.write_text(lens.read_text().replace("600.", "900.").replace("601.", "900."))
    with pytest.raises(GolfSwingError, match="Is the picture from this camera"):
        calibrate(settings, tmp_path)


_ANCHOR = Anchor(image="a.png", mocap="a.c3d", markers_mm=MARKERS_MM)
_PHOTOGRAPHED = CHESSBOARD.model_copy(update={"images": "boards"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "nothing gives the lens"),
        ({"board": CHESSBOARD, "anchor": _ANCHOR}, "nothing gives the lens"),
        ({"board": _PHOTOGRAPHED}, "Add an `anchor`"),
        ({"calibration": "lens.yml"}, "not where the camera stands"),
        ({"calibration": "lens.yml", "anchor": _ANCHOR}, "needs a `board`"),
        ({"calibration": "lens.yml", "board": _PHOTOGRAPHED, "anchor": _ANCHOR}, "Remove one"),
        ({"id": "1", "board": _PHOTOGRAPHED, "anchor": _ANCHOR}, "Remove `id`"),
        ({"board": _PHOTOGRAPHED.model_copy(update={"video": "a.mp4"}), "anchor": _ANCHOR}, "Keep one"),
    ],
)
def test_settings_that_make_no_camera_are_refused(settings, message, tmp_path):
    scene.write_lens(tmp_path / "lens.yml")
    with pytest.raises(GolfSwingError, match=message):
        calibrate(CameraSettings(**settings), tmp_path)


@pytest.mark.parametrize(
    "lens",
    [
        OpenCVLens(focal_px=(600, 600), centre_px=(320, 240), distortion=(-0.2, 0.1, 0.01, 0)),
        ViconLens(
            focal_px=(600, 600),
            centre_px=(320, 240),
            distortion_centre_px=(310, 250),
            distortion=(1e-6, 0, 0),
        ),
    ],
)
def test_a_window_only_shifts_the_pixels(lens):
    camera, points = place_camera((640, 480), lens, LEVEL), [[0.6, 0, 1.5], [-0.5, 0.2, 0.4]]
    cut = windowed(camera, (40, 10), (500, 400))
    assert cut.size_px == (500, 400)
    np.testing.assert_allclose(project(cut, points)[0], project(camera, points)[0] - (40, 10))
