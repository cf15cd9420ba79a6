"""Calibration as a lab records it: photographs of the paper's chessboard, one with mocap markers on it."""

from pathlib import Path
from typing import Any

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.geometry.projection import in_image, project_camera_points
from golfswing.geometry.transform import Transform, camera_from_world
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.simulator.body.golfer import Seed
from golfswing_builders.simulator.body.segments import turn
from golfswing_builders.simulator.motion.markers import MOCAP_NOISE_M, MOCAP_RATE_HZ
from golfswing_builders.simulator.motion.swing import SPOT_M
from golfswing_builders.simulator.render.room import backdrop, draw_room, pixel_rays
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_schemas.camera import Camera

CORNERS, SQUARE_M = (12, 8), 0.09
_MARKERS_MM = {"Board1": [-90, 0, 0], "Board2": [1080, 0, 0], "Board3": [-90, 630, 0]}
_MARGIN_SQUARES = 0.6
_MIDDLE_SQUARES = (np.array(CORNERS) - 1) / 2
_HALF_SQUARES = _MIDDLE_SQUARES + 1
# Where in the picture the board is held, from −1 to 1 each way. The corners fix the distortion.
_PLACES = [(x, y) for x in (-1, -0.5, 0, 0.5, 1) for y in (-1, 0, 1)]
_BLUR_PX = 0.8
_JPEG_QUALITY = 92


def write_boards(folder: Path, subfolder: str, camera: Camera, seed: Seed) -> dict[str, Any]:
    """Write one camera's files under `folder / subfolder`, and return the recipe's `board` and `anchor`."""
    rng, out = np.random.default_rng(seed), folder / subfolder
    (out / "lens").mkdir(parents=True)
    room = backdrop(draw_room(seed), camera, np.array(SPOT_M))

    def photograph(path: Path, camera_from_board: Transform) -> None:
        picture = render_board(room, camera, camera_from_board) + rng.normal(0, 1.5, (*room.shape[:2], 1))
        path.write_bytes(encode_jpeg(picture.round().clip(0, 255).astype(np.uint8), _JPEG_QUALITY))

    for number, place in enumerate(_PLACES, start=1):
        photograph(out / "lens" / f"{number:02d}.jpg", _held_toward(camera, np.array(place), rng))

    # Where the golfer will stand, and tilted, because a picture tells little of a square-on board's tilt.
    middle = camera_from_world(camera).apply(np.add(SPOT_M, (-0.3, 0, 1)))
    camera_from_board = _centred(turn("y", 28) @ turn("x", -18), middle)
    photograph(out / "anchor.jpg", camera_from_board)
    world_from_board = camera_from_world(camera).inverse() @ camera_from_board
    places = world_from_board.apply(np.array(list(_MARKERS_MM.values())) / 1000)
    still = places + rng.normal(0, MOCAP_NOISE_M, (50, *places.shape))
    write_c3d(out / "anchor.c3d", Markers(tuple(_MARKERS_MM), still, MOCAP_RATE_HZ, 0.0))
    return {
        "board": {"images": f"{subfolder}/lens/*.jpg", "corners": CORNERS, "square_mm": 1000 * SQUARE_M},
        "anchor": {
            "image": f"{subfolder}/anchor.jpg",
            "mocap": f"{subfolder}/anchor.c3d",
            "markers_mm": _MARKERS_MM,
        },
    }


def render_board(behind: Bytes, camera: Camera, camera_from_board: Transform) -> Floats:
    """The board over a BGR picture (height, width, 3). Its edges are worked out for each pixel, not drawn."""
    board_from_camera = camera_from_board.inverse()
    eye = board_from_camera.translation_m
    rays = pixel_rays(camera.lens, camera.size_px) @ board_from_camera.rotation.T
    ahead = np.maximum(rays[..., 2], 1e-3)
    checks, pattern, sheet = np.ones((3, *ahead.shape))
    for axis in (0, 1):
        squares = (eye[axis] - eye[2] * rays[..., axis] / ahead) / SQUARE_M
        blur = _BLUR_PX * np.hypot(*np.gradient(squares))
        inside = _HALF_SQUARES[axis] - np.abs(squares - _MIDDLE_SQUARES[axis])
        checks *= np.tanh(np.sin(np.pi * squares) / (np.pi * blur))
        pattern *= np.clip(0.5 + inside / (2 * blur), 0, 1)
        sheet *= np.clip(0.5 + (inside + _MARGIN_SQUARES) / (2 * blur), 0, 1)
    gray = 225 - 195 * pattern * (1 + checks) / 2
    return np.asarray(behind + sheet[..., None] * (gray[..., None] - behind))


def _centred(rotation: Floats, middle_m: Floats) -> Transform:
    return Transform(rotation, middle_m - rotation[:, :2] @ (_MIDDLE_SQUARES * SQUARE_M))


def _held_toward(camera: Camera, place: Floats, rng: np.random.Generator) -> Transform:
    """A tilted board, as far toward a `place` (2,) as it can go and still be wholly in view."""
    tilt_deg, tilt_axis_deg, roll_deg = rng.uniform((18, 0, -12), (40, 360, 12))
    rotation = turn("z", tilt_axis_deg) @ turn("x", tilt_deg) @ turn("z", roll_deg - tilt_axis_deg)
    distance = rng.uniform(2.5, 3.3)
    outline = _MIDDLE_SQUARES + (_HALF_SQUARES + 0.3) * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    outline_m = np.pad(outline * SQUARE_M, ((0, 0), (0, 1)))
    for reach in np.linspace(0.5, 0, 40):
        ray = reach * place * np.divide(camera.size_px, camera.lens.focal_px)
        camera_from_board = _centred(rotation, distance * np.append(ray, 1))
        pixels, _ = project_camera_points(camera.lens, camera_from_board.apply(outline_m))
        if in_image(camera.size_px, pixels).all():
            break
    return camera_from_board
