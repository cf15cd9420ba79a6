"""Finding folders of chessboard photographs, when no recipe says where they are."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from golfswing_builders.calibration.board.detect import count_corners
from golfswing_builders.calibration.board.lens import MIN_VIEWS
from golfswing_builders.calibration.board.views import read_gray
from golfswing_builders.video.pictures import SUFFIXES
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Board

_MOST_LOOKED_AT = 5
# A folder of more pictures holds the frames of a video.
_MOST_PICTURES = 300
# A lens does not depend on the size of the squares.
_ANY_SQUARE_MM = 100


@dataclass(frozen=True)
class BoardFolder:
    """The pictures of a `folder` show a chessboard. The `board`'s `square_mm` is made up."""

    folder: Path
    board: Board
    size_px: tuple[int, int]


def find_board_folders(files: list[Path]) -> Iterator[BoardFolder]:
    """The folders among `files` that hold enough pictures for a lens, two of which show one chessboard."""
    by_folder: dict[Path, list[Path]] = {}
    for path in files:
        if path.suffix.lower() in SUFFIXES:
            by_folder.setdefault(path.parent, []).append(path)
    for folder, pictures in by_folder.items():
        if MIN_VIEWS <= len(pictures) <= _MOST_PICTURES and (found := _board_in(folder, pictures)):
            yield found


def _board_in(folder: Path, pictures: list[Path]) -> BoardFolder | None:
    seen = set()
    for path in pictures[:: len(pictures) // _MOST_LOOKED_AT][:_MOST_LOOKED_AT]:
        with suppress(GolfSwingError):
            gray = read_gray(path)
            if counts := count_corners(gray):
                corners = max(counts), min(counts)
                if corners in seen:
                    board = Board(images=".", corners=corners, square_mm=_ANY_SQUARE_MM)
                    return BoardFolder(folder, board, (gray.shape[1], gray.shape[0]))
                seen.add(corners)
    return None
