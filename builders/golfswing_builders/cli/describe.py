"""What the builder sees in a mocap, video or calibration file."""

from pathlib import Path
from typing import Any

import numpy as np

from golfswing_builders.calibration import files
from golfswing_builders.mocap import markers
from golfswing_builders.mocap.read import is_mocap, read_mocap
from golfswing_builders.video import pictures
from golfswing_builders.video.containers import VIDEO_SUFFIXES
from golfswing_builders.video.reader import Video, open_video
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units


def describe_file(path: Path, units: Units | None, capture_fps: float | None) -> dict[str, Any]:
    """Plain values, ready for JSON."""
    if files.is_calibration(path):
        return files.describe_calibration(path)
    if is_mocap(path):
        return describe_mocap(read_mocap(path, units))
    try:
        return _describe_video(open_video(path, capture_fps))
    except GolfSwingError:
        if not path.is_file() or path.suffix.lower() in (*VIDEO_SUFFIXES, *pictures.SUFFIXES):
            raise
    raise GolfSwingError(
        f"{path}: this is no kind of file that is read.\n  Mocap: {markers.KINDS}."
        f"\n  Calibrations: {files.KINDS}."
        "\n  Video: MP4, MOV, AVI, MKV and other common containers, or a folder of pictures."
    )


def describe_mocap(trial: markers.Markers) -> dict[str, Any]:
    """Plain values, ready for JSON. A repeated label gets " (2)" and so on after it."""
    described: dict[str, Any] = {}
    for label, path in zip(trial.labels, trial.positions_m.swapaxes(0, 1), strict=True):
        key, count = label, 1
        while key in described:
            count += 1
            key = f"{label} ({count})"
        seen = np.isfinite(path).all(axis=-1)
        first_m = path[seen.argmax()].tolist() if seen.any() else None
        described[key] = {"missing": int((~seen).sum()), "first_m": first_m}
    return {
        "rate_hz": trial.rate_hz,
        "frames": len(trial.positions_m),
        "start_s": trial.start_s,
        "markers": described,
    }


def _describe_video(video: Video) -> dict[str, Any]:
    steps = np.diff(video.times_s)
    return {
        "frames": len(video.times_s),
        "width": video.size_px[0],
        "height": video.size_px[1],
        "last_frame_s": float(video.times_s[-1]),
        "rate_hz": round(1 / video.period_s, 6) if len(steps) else None,
        "evenly_spaced": bool(np.allclose(steps, steps[:1], rtol=0, atol=1e-6)),
    }
