"""Finding a chessboard or a ChArUco board in one picture."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_builders.calibration.board.corners import pattern_goes_on, refine_corners
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.recipe import Board, Charuco

# The detectors slow down sharply with size, and do no better. Corners are refined at full size.
_SEARCH_PX = 1280
_THOROUGH_SEARCH_PX = 2560
_MIN_CHARUCO_CORNERS = 6


@dataclass(frozen=True, eq=False)
class BoardView:
    """Corners in one picture: `grid` (N, 2) in squares from the origin corner, and their `pixels` (N, 2)."""

    grid: Floats
    pixels: Floats

    def points_m(self, board: Board) -> Floats:
        """(N, 3) in the board's frame."""
        return np.pad(self.grid, ((0, 0), (0, 1))) * board.square_mm / 1000


def find_board(gray: Bytes, board: Board, *, thorough: bool = True) -> BoardView | None:
    """The board's corners, numbered so that its z points away from the camera.

    A chessboard's origin is whichever possible corner is nearest the picture's top left. Without
    `thorough`, a hard picture is given up quickly.
    """
    if board.charuco:
        return _find_charuco(gray, board, board.charuco)
    if min(board.corners) < 3:
        raise GolfSwingError("a chessboard needs at least 3 inner corners each way. Check `corners`.")
    found = _rough_chessboard(gray, board.corners, thorough)
    if found is None:
        return None
    grid = np.mgrid[: board.corners[0], : board.corners[1]].T.reshape(-1, 2).astype(np.float64)
    pixels = _in_standard_order(found.reshape(*board.corners[::-1], 2)).reshape(-1, 2)
    if pattern_goes_on(gray, grid, pixels):
        return None
    return BoardView(grid, refine_corners(gray, grid, pixels))


def why_not_found(grays: list[Bytes], board: Board) -> str:
    """Advice for a board that was not found in these pictures, with the counts that would find it."""
    x, y = board.corners
    if board.charuco:
        guesses = [(x - 1, y - 1), (y, x), (y - 1, x - 1)]
    else:
        counts = filter(None, map(count_corners, grays))
        in_order = [count if (count[0] < count[1]) == (x < y) else count[::-1] for count in counts]
        guesses = [(x - 1, y - 1), *in_order]
    for guess, gray in product(guesses, grays):
        other = board.model_copy(update={"corners": guess})
        if min(guess) >= (2 if board.charuco else 3) and find_board(gray, other, thorough=False):
            return f"A board with corners = {list(guess)} is there: `corners` counts inner corners."
    advice = "Check `dictionary` too." if board.charuco else "All of them must be in view, and sharp."
    return f"`corners` counts inner corners, one fewer than the squares each way. {advice}"


def _shrunk(gray: Bytes, longest_px: int) -> Bytes:
    scale = min(1.0, longest_px / max(gray.shape))
    return np.asarray(cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)


def _rough_chessboard(gray: Bytes, corners: tuple[int, int], thorough: bool) -> Floats | None:
    small = _shrunk(gray, _SEARCH_PX)
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, pixels = cv2.findChessboardCorners(small, corners, flags=flags)
    if not found and thorough:
        small = _shrunk(gray, _THOROUGH_SEARCH_PX)
        cv2.setRNGSeed(0)  # This detector draws on the generator, so earlier calls would change its result.
        found, pixels = cv2.findChessboardCornersSB(small, corners)
    return (pixels.astype(np.float64) + 0.5) * max(gray.shape) / max(small.shape) - 0.5 if found else None


def count_corners(gray: Bytes) -> tuple[int, int] | None:
    """The inner corners each way of a chessboard of any size; None if the picture shows none."""
    found, _, meta = cv2.findChessboardCornersSBWithMeta(
        _shrunk(gray, _SEARCH_PX), (3, 3), cv2.CALIB_CB_LARGER
    )
    return (meta.shape[1], meta.shape[0]) if found else None


def _in_standard_order(rows: Floats) -> Floats:
    """Corners (rows, columns, 2) in an order that does not depend on where the detector began."""
    x_axis, y_axis = rows[0, -1] - rows[0, 0], rows[-1, 0] - rows[0, 0]
    if x_axis[0] * y_axis[1] < x_axis[1] * y_axis[0]:
        rows = rows[::-1]
    turns = [np.rot90(rows, quarters) for quarters in range(4)]
    return min((turn for turn in turns if turn.shape == rows.shape), key=lambda turn: turn[0, 0].sum())


def _find_charuco(gray: Bytes, board: Board, charuco: Charuco) -> BoardView | None:
    dictionary = _dictionary(charuco.dictionary)
    squares = (board.corners[0] + 1, board.corners[1] + 1)
    marker_squares = charuco.marker_mm / board.square_mm
    if not 0.2 < marker_squares < 1:
        raise GolfSwingError(
            f"a marker of {charuco.marker_mm:g} mm does not suit a square of {board.square_mm:g} mm. "
            "Give both sides in millimetres."
        )
    if squares[0] * squares[1] // 2 > len(dictionary.bytesList):
        raise GolfSwingError(f"{charuco.dictionary} has too few markers for corners = {list(board.corners)}.")
    for picture in (gray, 255 - gray):
        markers, marker_ids, _ = cv2.aruco.ArucoDetector(dictionary).detectMarkers(picture)
        if marker_ids is None:
            continue
        # OpenCV 4.6 changed the colour of the first square of boards with an even number of rows.
        for legacy in (False, True) if squares[1] % 2 == 0 else (False,):
            layout = cv2.aruco.CharucoBoard(squares, 1.0, marker_squares, dictionary)
            layout.setLegacyPattern(legacy)
            pixels, ids, _, _ = cv2.aruco.CharucoDetector(layout).detectBoard(
                picture, markerCorners=markers, markerIds=marker_ids
            )
            if ids is None or len(ids) < _MIN_CHARUCO_CORNERS:
                continue
            grid = np.stack(np.divmod(ids.ravel(), board.corners[0])[::-1], axis=-1).astype(np.float64)
            if _fixes_a_homography(grid):
                rough = pixels.reshape(-1, 2).astype(np.float64)
                return BoardView(grid, refine_corners(gray, grid, rough, (1 - marker_squares) / 2))
    return None


def _fixes_a_homography(grid: Floats) -> bool:
    """Whether the corners spread over two rows and two columns, and not nearly all along one line."""
    return bool(np.linalg.svd(grid - grid.mean(axis=0), compute_uv=False)[1] > 1.1)


def _dictionary(name: str) -> cv2.aruco.Dictionary:
    known = {key.upper(): key for key in dir(cv2.aruco) if key.startswith("DICT_")}
    key = known.get("DICT_" + name.strip().upper().removeprefix("DICT_"))
    if key is None:
        raise GolfSwingError(f"OpenCV has no marker dictionary '{name}'. {suggest(name, known.values())}")
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, key))
