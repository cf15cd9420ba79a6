"""The call to ezc3d. As a script, it writes the current folder's markers.npz as markers.c3d."""

import ctypes
from importlib.metadata import distribution
from typing import Any

import numpy as np

try:
    import ezc3d
except ImportError:
    # Where it has no wheel, as on Python 3.15, ezc3d 1.7.2 is compiled to look for its own library in pip's
    # build folder, which is then deleted.
    ctypes.CDLL(str(distribution("ezc3d").locate_file("ezc3d/libezc3d.so")))
    import ezc3d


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
