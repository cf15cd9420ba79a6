"""A small known rig: boards drawn through OpenCV's own lens code, so that none of ours makes the truth."""

from functools import cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.geometry.projection import project
from golfswing.geometry.transform import Transform, look_at
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.write import write_c3d
from golfswing_schemas.recipe import Anchor, Board, CameraSettings, Charuco

SIZE = (640, 480)
MATRIX = np.array([[600.0, 0, 326], [0, 601, 233], [0, 0, 1]])
DISTORTION = np.array([-0.2, 0.1, 0.001, -0.002, 0])
CHESSBOARD = Board(corners=(8, 6), square_mm=100)
CHARUCO = Board(corners=(6, 5), square_mm=120, charuco=Charuco(dictionary="DICT_4X4_50", marker_mm=84))
MARKERS_MM = {"A": (-100, 0, 0), "B": (800, 0, 0), "C": (-100, 500, 0)}
LEVEL = look_at([0.3, -2.2, 1.2], [0, 0, 1], up=[0, 0, 1])
_TEXELS = 80


def turned(camera_from_world, degrees):
    """The same camera, rolled."""
    return (
        Transform(Rotation.from_euler("z", degrees, degrees=True).as_matrix(), np.zeros(3))
        @ camera_from_world
    )


def placed(board, centre_m, degrees):
    """The transform from a board's frame that puts its middle at `centre_m`; z, then x and y angles."""
    rotation = Rotation.from_euler("zxy", degrees, degrees=True).as_matrix()
    return Transform(
        rotation, centre_m - rotation @ np.append(np.array(board.corners) - 1, 0) * board.square_mm / 2000
    )


def standing(board=CHESSBOARD, turn_deg=0):
    """`world_from_board` of a board that faces LEVEL, leaning back a little."""
    return placed(board, np.array([0, 0, 1.0]), (turn_deg, -105, 5))


def poses(board, count=9, tilt_deg=28):
    """`camera_from_board` of views spread over the image."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return [
        placed(
            board,
            np.array([0.36 * np.cos(a), 0.24 * np.sin(a), 2.0]),
            (12 * np.sin(3 * a), tilt_deg * np.cos(2 * a), tilt_deg * np.sin(2 * a)),
        )
        for a in angles
    ]


@cache
def _rays():
    pixels = np.mgrid[: SIZE[0], : SIZE[1]].T.reshape(-1, 1, 2).astype(np.float64)
    rays = cv2.undistortPoints(pixels, MATRIX, DISTORTION, criteria=(cv2.TERM_CRITERIA_COUNT, 20, 0))
    return rays.reshape(SIZE[1], SIZE[0], 2).astype(np.float32)


@cache
def _texture(board, legacy):
    squares = tuple(count + 1 for count in board.corners)
    if board.charuco:
        dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
        layout = cv2.aruco.CharucoBoard(squares, board.square_mm, board.charuco.marker_mm, dictionary)
        layout.setLegacyPattern(legacy)
        pattern = layout.generateImage((squares[0] * _TEXELS, squares[1] * _TEXELS))
    else:
        pattern = np.kron(np.indices(squares[::-1]).sum(axis=0) % 2 * 255, np.ones((_TEXELS, _TEXELS)))
    paper = np.pad(pattern.astype(np.float32), _TEXELS, constant_values=255)
    return cv2.GaussianBlur(20 + 0.85 * paper, None, 1.5)


def photograph(board, camera_from_board, legacy=False):
    side_m = board.square_mm / 1000
    texel_m, first_m = side_m / _TEXELS, -2 * side_m + side_m / _TEXELS / 2
    board_from_texel = np.array([[texel_m, 0, first_m], [0, texel_m, first_m], [0, 0, 1]])
    homography = np.column_stack([camera_from_board.rotation[:, :2], camera_from_board.translation_m])
    texels = cv2.perspectiveTransform(_rays(), np.linalg.inv(homography @ board_from_texel))
    picture = cv2.remap(_texture(board, legacy), texels, None, cv2.INTER_LINEAR, borderValue=120)
    return picture.round().astype(np.uint8)


def write_photographs(folder, board, views=None):
    (folder / "boards").mkdir()
    for index, pose in enumerate(views or poses(board)):
        cv2.imwrite(str(folder / "boards" / f"{index}.png"), photograph(board, pose))
    return board.model_copy(update={"images": "boards"})


def write_markers(path, world_from_board, places_mm=MARKERS_MM, drift_m=0.0):
    positions = world_from_board.apply(np.array(list(places_mm.values())) / 1000)
    drift = np.linspace(0, drift_m, 20)[:, None, None]
    write_c3d(path, Markers(tuple(places_mm), positions + drift, 100.0, 0.0))


def write_lens(path):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    values = {"image_width": SIZE[0], "image_height": SIZE[1], "camera_matrix": MATRIX}
    for key, value in (values | {"distortion_coefficients": DISTORTION[None]}).items():
        storage.write(key, value)
    storage.release()


def write_anchor(folder, camera=LEVEL, world_from_board=None, board=CHESSBOARD, **anchor):
    """Settings for a camera whose true lens is in a file, and whose anchor is drawn here."""
    world_from_board = world_from_board or standing(board)
    anchor = {"markers_mm": MARKERS_MM} | anchor
    write_lens(folder / "lens.yml")
    cv2.imwrite(str(folder / "anchor.png"), photograph(board, camera @ world_from_board))
    write_markers(folder / "anchor.c3d", world_from_board, anchor["markers_mm"])
    anchor = Anchor(image="anchor.png", mocap="anchor.c3d", **anchor)
    return CameraSettings(calibration="lens.yml", board=board, anchor=anchor)


def true_pixels(camera_from_source, points_m, matrix=MATRIX, distortion=DISTORTION):
    points = np.reshape(camera_from_source.apply(points_m), (-1, 3))
    return cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, distortion)[0].reshape(-1, 2)


def worst_error_px(camera, truth, around_m=(0, 0, 1)):
    """Over the corners of a cube of 0.8 m."""
    points = np.mgrid[:2, :2, :2].reshape(3, -1).T * 0.8 - 0.4 + around_m
    misses = np.linalg.norm(project(camera, points)[0] - true_pixels(truth, points), axis=1)
    return np.nan_to_num(misses, nan=np.inf).max()
