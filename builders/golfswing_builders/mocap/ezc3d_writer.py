"""The call to ezc3d. As a script, it writes the current folder's markers.npz as markers.c3d."""

from typing import Any

import ezc3d
import numpy as np


def write(path: str, labels: Any, positions_mm: Any, rate_hz: Any, first_frame: Any) -> None:
    """Write `positions_mm` (F, M, 3) to a `path` that ends in .c3d. ezc3d says nothing if that fails."""
    frames, count, _ = positions_mm.shape
    file = ezc3d.c3d()
    file["header"]["points"]["first_frame"] = int(first_frame)
    point = file["parameters"]["POINT"]
    point["RATE"]["value"] = [float(rate_hz)]
    point["UNITS"]["value"] = ["mm"]
    point["LABELS"]["value"] = [str(label) for label in labels]
    file["data"]["points"] = np.concatenate([positions_mm.T, np.ones((1, count, frames))])
    file.write(path)


if __name__ == "__main__":
    write("markers.c3d", **np.load("markers.npz"))
