"""Gathering distinct views of a board from photographs or a video."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from golfswing.arrays import Bytes, spaced_indices
from golfswing_builders.calibration.board.detect import BoardView, find_board, why_not_found
from golfswing_builders.calibration.results import size_text
from golfswing_builders.video.pictures import SUFFIXES, list_pictures, read_picture
from golfswing_builders.video.reader import open_video
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Board

MAX_FRAMES_SEARCHED = 120
# A view whose corners are all this near another's, as a share of the image's diagonal, adds nothing new.
_SAME_VIEW = 0.01


@dataclass(frozen=True, eq=False)
class BoardViews:
    """Views by the name of their picture or frame, and the reasons for those left out."""

    size_px: tuple[int, int]
    by_name: dict[str, BoardView]
    left_out: tuple[str, ...]


def gather_views(board: Board, folder: Path) -> BoardViews:
    """The distinct views in the board's `images` or `video`, whose paths are relative to `folder`."""
    pattern = board.images or "."
    source = folder / (board.video or pattern)
    if board.video:
        pictures = _frames(source)
    else:
        pictures = ((str(path), read_gray(path)) for path in list_pictures(folder, pattern))
    sizes: dict[str, tuple[int, int]] = {}
    found: dict[str, BoardView | None] = {}
    examples: list[Bytes] = []
    for index, (name, gray) in enumerate(pictures):
        sizes[name] = (gray.shape[1], gray.shape[0])
        found[name] = find_board(gray, board, thorough=not board.video)
        if index in (0, 3, 10, 40, 80):
            examples.append(gray)
    if sum(view is not None for view in found.values()) < max(1, len(found) // 20):
        raise GolfSwingError(
            f"{source}: no board with corners = {list(board.corners)} found in its {len(found)} pictures. "
            + why_not_found(examples, board)
        )

    size = Counter(sizes[name] for name, view in found.items() if view).most_common(1)[0][0]
    kept: dict[str, BoardView] = {}
    left_out = []
    for name, view in found.items():
        if sizes[name] != size:
            left_out.append(f"{name}: it is {size_text(sizes[name])}, and the others {size_text(size)}")
        elif view is None:
            left_out.append(f"{name}: the board was not found")
        elif any(_alike(view, other, size) for other in kept.values()):
            left_out.append(f"{name}: it repeats an earlier view")
        else:
            kept[name] = view
    return BoardViews(size, kept, tuple(left_out))


def read_gray(path: Path) -> Bytes:
    """(height, width) brightness of a picture, or of a video's middle frame."""
    if path.suffix.lower() in SUFFIXES:
        return _gray(read_picture(path))
    video = open_video(path)
    return _gray(next(video.frames([len(video.times_s) // 2])))


def _gray(bgr: Bytes) -> Bytes:
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), np.uint8)


def _frames(path: Path) -> Iterator[tuple[str, Bytes]]:
    video = open_video(path)
    indices = spaced_indices(len(video.times_s), MAX_FRAMES_SEARCHED)
    for index, frame in zip(indices, video.frames(indices), strict=True):
        yield f"{path}, frame {index}", _gray(frame)


def _alike(view: BoardView, other: BoardView, size_px: tuple[int, int]) -> bool:
    same_corner = (view.grid[:, None] == other.grid).all(axis=-1)
    mine, theirs = np.nonzero(same_corner)
    if len(mine) < 0.8 * len(view.grid):
        return False
    return bool(np.abs(view.pixels[mine] - other.pixels[theirs]).max() < _SAME_VIEW * np.hypot(*size_px))
