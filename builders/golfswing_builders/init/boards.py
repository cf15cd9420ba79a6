"""A camera's keys from a folder of chessboard photographs that bears its name, such as boards/front."""

import os
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from golfswing_builders.calibration.board.finding import find_board_folders
from golfswing_builders.calibration.files import camera_id
from golfswing_builders.init.recording import MOCAP_SUFFIXES, with_suffix
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.select import split_label
from golfswing_builders.video.pictures import SUFFIXES
from golfswing_schemas.errors import GolfSwingError

#: Stands for a value that only a ruler can give. A recipe that still has it is refused.
UNKNOWN = "?"
_MOST_MARKERS = 8


def board_keys(view: str, beside: Path, files: list[Path], notes: list[str]) -> dict[str, Any]:
    """`board`, and `anchor` if a picture has a mocap file of its name. Empty if no board is found.

    Of several folders with the camera's name, the nearest to the folder of videos `beside` is taken.
    """
    named = [path for path in files if camera_id(view, [path.parent.name])]
    found = max(
        find_board_folders(named), key=lambda own: len(os.path.commonpath([own.folder, beside])), default=None
    )
    if found is None:
        return {}
    board = {"images": found.folder, "corners": found.board.corners, "square_mm": found.board.square_mm}
    own = [path for path in named if path.parent == found.folder]
    pictures = {path.stem: path for path in with_suffix(own, *SUFFIXES)}
    for mocap in with_suffix(own, *MOCAP_SUFFIXES):
        if mocap.stem in pictures and (places_mm := _markers_mm(mocap, notes)):
            apart = ", ".join(
                f"{a} to {b} {np.linalg.norm(places_mm[a] - places_mm[b]):.0f} mm"
                for a, b in combinations(places_mm, 2)
            )
            notes.append(
                f'{found.folder}: replace each "{UNKNOWN}". square_mm is the side of a square. markers_mm is '
                "each marker's [x, y, z] from the first inner corner, with x along the side of "
                f"{found.board.corners[0]} corners. The mocap has {apart}."
            )
            anchor = {"image": pictures[mocap.stem], "mocap": mocap}
            return {
                "board": board | {"square_mm": UNKNOWN},
                "anchor": anchor | {"markers_mm": dict.fromkeys(places_mm, UNKNOWN)},
            }
    notes.append(f"{found.folder}: its pictures give a lens, for which square_mm does not matter.")
    return {"board": board}


def _markers_mm(path: Path, notes: list[str]) -> dict[str, np.ndarray]:
    """The median places of the markers that are seen, if they are enough for an anchor."""
    try:
        markers = read_mocap(path)
    except GolfSwingError as error:
        notes.append(str(error))
        return {}
    places = {
        split_label(label)[1]: 1000 * np.nanmedian(path_m, axis=0)
        for label, path_m in zip(markers.labels, markers.positions_m.swapaxes(0, 1), strict=True)
        if np.isfinite(path_m).any()
    }
    return dict(list(places.items())[:_MOST_MARKERS]) if len(places) >= 3 else {}
