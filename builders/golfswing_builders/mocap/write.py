"""Writing markers as C3D."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from golfswing.files.atomic import scratch_folder
from golfswing_builders.mocap import ezc3d_writer
from golfswing_builders.mocap.c3d import LAST_HEADER_FRAME, read_c3d
from golfswing_builders.mocap.markers import Markers
from golfswing_schemas.errors import GolfSwingError


def write_c3d(path: Path, markers: Markers) -> None:
    """Write 32-bit millimetres, with gaps as gaps, to exactly `path`: whole, or not at all and with an error.

    The same markers give the same bytes.
    """
    skipped = round(markers.start_s * markers.rate_hz)
    if skipped < 0 or abs(skipped - markers.start_s * markers.rate_hz) > 1e-6:
        raise GolfSwingError(f"{path}: C3D must start on a whole frame, not at {markers.start_s:g} s.")
    if skipped + len(markers.positions_m) >= LAST_HEADER_FRAME:
        raise GolfSwingError(f"{path}: C3D is written up to frame 65,534 only. Shorten the trial.")
    content: dict[str, Any] = {
        "labels": markers.labels,
        "positions_mm": markers.positions_m * 1000,
        "rate_hz": markers.rate_hz,
        "first_frame": skipped,
    }
    with scratch_folder(path.parent) as scratch:
        # Under a name of our own, as ezc3d adds ".c3d" to any other, also to ".C3D".
        staged = scratch.absolute() / "markers.c3d"
        if str(staged).isascii():
            ezc3d_writer.write(str(staged), **content)
        else:
            # On Windows ezc3d cannot open such a path, and the temporary folder's holds the user's name too.
            # A process that runs in the folder needs no path.
            np.savez(scratch / "markers.npz", **content)
            script = [sys.executable, "-P", ezc3d_writer.__file__]
            subprocess.run(script, cwd=scratch, check=False, capture_output=True)
        try:
            read_c3d(staged, None)
        except (GolfSwingError, OSError):
            raise GolfSwingError(f"{path}: it could not be written. Check that the disk has room.") from None
        staged.replace(path)
