"""What the builder sees in a mocap, video or calibration file."""

from pathlib import Path
from typing import Any

import numpy as np

from golfswing_builders.calibration import files
from golfswing_builders.mocap.describe import describe_mocap
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.video.reader import Video, open_video
from golfswing_schemas.recipe import Units

_MOCAP = {".c3d", ".csv", ".trc", ".txt", ".tsv"}


def describe_file(path: Path, units: Units | None, capture_fps: float | None) -> dict[str, Any]:
    """Plain values, ready for JSON."""
    if files.is_calibration(path):
        return files.describe_calibration(path)
    if path.suffix.lower() in _MOCAP:
        return describe_mocap(read_mocap(path, units))
    return _describe_video(open_video(path, capture_fps))


def _describe_video(video: Video) -> dict[str, Any]:
    steps = np.diff(video.times_s)
    return {
        "frames": len(video.times_s),
        "width": video.size_px[0],
        "height": video.size_px[1],
        "last_frame_s": float(video.times_s[-1]),
        "rate_hz": round(float(1 / np.median(steps)), 6) if len(steps) else None,
        "evenly_spaced": bool(np.allclose(steps, steps[:1], rtol=0, atol=1e-6)),
    }
