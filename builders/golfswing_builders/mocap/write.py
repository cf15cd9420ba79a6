"""Writing markers as C3D."""

from pathlib import Path

import ezc3d
import numpy as np

from golfswing_builders.mocap.c3d import LAST_HEADER_FRAME
from golfswing_builders.mocap.markers import Markers
from golfswing_schemas.errors import GolfSwingError


def write_c3d(path: Path, markers: Markers) -> None:
    """Write 32-bit millimetres, with gaps as gaps. The same markers give the same bytes."""
    frames, count, _ = markers.positions_m.shape
    skipped = round(markers.start_s * markers.rate_hz)
    if skipped < 0 or abs(skipped - markers.start_s * markers.rate_hz) > 1e-6:
        raise GolfSwingError(f"{path}: C3D must start on a whole frame, not at {markers.start_s:g} s.")
    if skipped + frames >= LAST_HEADER_FRAME:
        raise GolfSwingError(f"{path}: C3D is written up to frame 65,534 only. Shorten the trial.")
    file = ezc3d.c3d()
    file["header"]["points"]["first_frame"] = skipped
    point = file["parameters"]["POINT"]
    point["RATE"]["value"] = [markers.rate_hz]
    point["UNITS"]["value"] = ["mm"]
    point["LABELS"]["value"] = list(markers.labels)
    file["data"]["points"] = np.concatenate([markers.positions_m.T * 1000, np.ones((1, count, frames))])
    file.write(str(path))
