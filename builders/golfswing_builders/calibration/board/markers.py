"""Where the anchor board stood in the mocap frame, from the markers on it."""

from itertools import combinations
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.transform import Transform, fit_rigid
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.select import find_markers, reorient
from golfswing_schemas.errors import GolfSwingError, naming
from golfswing_schemas.recipe import Anchor, Board, MocapSettings

MAX_MOTION_MM = 3.0
# Markers stuck on by hand are a few millimetres off: up to 4 on the paper's board, 1.3 m across.
MAX_MISFIT_MM = 4.0
MAX_MISFIT_SHARE = 0.005


def check_places(anchor: Anchor, board: Board) -> None:
    """Refuse `markers_mm` that cannot fix a pose, or that contradict the board's size."""
    places = _places_mm(anchor)
    along, across, _ = np.linalg.svd(places - places.mean(axis=0), compute_uv=False)
    if across <= 0.08 * along:
        raise GolfSwingError(
            "the markers of `markers_mm` lie nearly on one line, which leaves the board free to turn about "
            "it. Put them near three corners of the board."
        )
    extent = (np.array(board.corners) - 1) * board.square_mm
    diagonal, span = float(np.hypot(*extent)), _span(places)
    if not 0.15 < span / diagonal < 4:
        raise GolfSwingError(
            f"the markers of `markers_mm` are up to {span:g} mm apart, on a board that `square_mm` makes "
            f"{extent[0]:g} × {extent[1]:g} mm. Give both in millimetres, with markers near the corners."
        )
    if _overhang(places, extent) > max(_overhang(places, extent[::-1]), 0) + 1.9 * board.square_mm:
        raise GolfSwingError(
            f"`markers_mm` suits a board with corners = {list(board.corners[::-1])}, not "
            f"{list(board.corners)}: x runs along the first count. Swap the counts, or each marker's x and y."
        )
    if not _on_outline(places, board.square_mm, board):
        for square_mm in places[:, 0].max() / np.array([board.corners[0] - 1, board.corners[0]]):
            if abs(square_mm / board.square_mm - 1) > 0.01 and _on_outline(places, square_mm, board):
                raise GolfSwingError(
                    f"`markers_mm` marks the corners of a board with {square_mm:g} mm squares, but "
                    f"`square_mm` is {board.square_mm:g}. Measure a square, and mend the wrong one."
                )


def locate_board(anchor: Anchor, mocap: MocapSettings, folder: Path) -> tuple[Transform, float]:
    """`board_from_mocap`, and how far in mm the worst marker is from its place in `markers_mm`."""
    path = folder / anchor.mocap
    names, places = list(anchor.markers_mm), _places_mm(anchor)
    markers = reorient(read_mocap(path, mocap.units), mocap.axes)
    with naming(path):
        paths_m = markers.positions_m[:, find_markers(markers, names)]
        measured = np.array([_resting_mm(name, paths_m[:, index]) for index, name in enumerate(names)])

    rotation, translation_mm = fit_rigid(measured, places)
    misfit_mm = float(np.linalg.norm(measured @ rotation.T + translation_mm - places, axis=1).max())
    if misfit_mm > max(MAX_MISFIT_MM, MAX_MISFIT_SHARE * _span(places)):
        distances = "; ".join(
            f"{names[a]} to {names[b]} is {np.linalg.norm(measured[a] - measured[b]):.1f} mm, not "
            f"{np.linalg.norm(places[a] - places[b]):.1f}"
            for a, b in combinations(range(len(names)), 2)
        )
        raise GolfSwingError(
            f"{path}: the markers do not lie as `markers_mm` says: {distances}. Check the labels, and "
            "measure each marker's centre from the origin corner."
        )
    return Transform(rotation, translation_mm / 1000), misfit_mm


def _places_mm(anchor: Anchor) -> Floats:
    return np.array(list(anchor.markers_mm.values()))


def _span(places: Floats) -> float:
    return float(np.linalg.norm(places - places[:, None], axis=-1).max())


def _overhang(places: Floats, extent: Floats) -> float:
    """How far the markers reach past the last corners."""
    return float((places[:, :2] - extent).max())


def _on_outline(places: Floats, square_mm: float, board: Board) -> bool:
    """Whether squares of this size put each marker exactly on a corner of the pattern, inner or outer."""
    outline = np.array([[-1, 0, count - 1, count] for count in board.corners]) * square_mm
    return bool((np.abs(places[:, :2, None] - outline).min(axis=-1) < 0.05).all())


def _resting_mm(name: str, path_m: Floats) -> Floats:
    """The place (3,) of a marker that stood still for its samples (F, 3)."""
    seen = 1000 * path_m[np.isfinite(path_m).all(axis=1)]
    if not len(seen):
        raise GolfSwingError(f"marker {name} is never seen. Record the anchor again.")
    place = np.median(seen, axis=0)
    # Not the largest distance: one stray sample is no motion.
    motion_mm = np.quantile(np.linalg.norm(seen - place, axis=1), 0.95)
    if motion_mm > MAX_MOTION_MM:
        raise GolfSwingError(
            f"the board moves: marker {name} strays by {motion_mm:.0f} mm. Stand the board on something, "
            "or crop the recording to the moment of the picture."
        )
    return np.asarray(place)
