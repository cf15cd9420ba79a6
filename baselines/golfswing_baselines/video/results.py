"""A video's poses as Parquet or C3D."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from golfswing.arrays import Ints
from golfswing_baselines.video.pipeline import Estimate
from golfswing_baselines.video.source import Source
from golfswing_builders.mocap.c3d import LAST_HEADER_FRAME
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.write import write_c3d
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE


def save_parquet(path: Path, result: Estimate) -> None:
    """A row for each frame. The swings, and where each model came from, go into the file's metadata."""
    columns: dict[str, NDArray[np.generic]] = {
        "frame": np.arange(len(result.times_s), dtype=np.int64),
        "time_s": result.times_s,
        "golfer_lost": result.golfer_lost,
        "club_lost": result.club_lost,
        "keypoints_2d": result.keypoints_2d.astype(np.float32),
        "confidence": result.confidence.astype(np.float32),
        "keypoints_3d": result.keypoints_3d.astype(np.float32),
        "state": result.state,
    }
    about = {
        "keypoints": GOLFPOSE.keypoints,
        "models": result.models,
        "size_px": result.size_px,
        "swings": [asdict(swing) for swing in result.swings],
    }
    arrays = {name: _nested(values) for name, values in columns.items()}
    pq.write_table(pa.table(arrays, metadata={"golfswing": json.dumps(about)}), path)


def _nested(values: NDArray[np.generic]) -> pa.Array:
    array = pa.array(values.ravel())
    for size in values.shape[:0:-1]:
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def save_c3d(path: Path, result: Estimate, slots: Ints) -> None:
    """With z up, as viewers expect: x is the camera's x, y its z, and z its −y. `slots` are from `c3d_slots`.

    The root stands 1 m above the origin, as many readers take a marker at the origin for a gap. C3D cannot
    mark a point as inferred, so such a point goes to a marker of its own, such as `hosel_inferred`.
    """
    upright = result.keypoints_3d[..., [0, 2, 1]] * (1, 1, -1) + (0, 0, 1)
    guessed = result.inferred.any(axis=0)
    labels = (*GOLFPOSE.keypoints, *(f"{name}_inferred" for name in np.array(GOLFPOSE.keypoints)[guessed]))
    found, inferred = (
        np.where(shown[..., None], upright, np.nan) for shown in (result.found, result.inferred)
    )
    positions = np.full((slots[-1] + 1, len(labels), 3), np.nan)
    positions[slots] = np.hstack([found, inferred[:, guessed]])
    write_c3d(path, Markers(labels, positions, slots[-1] / result.times_s[-1], 0.0))


def c3d_slots(source: Source) -> Ints:
    """Each frame's place at an even rate, with gaps for dropped ones. Refuses what C3D cannot hold."""
    steps = np.diff(source.times_s)
    if len(steps):
        slots = np.append(0, np.rint(steps / np.median(steps)).cumsum()).astype(np.int64)
        if slots[-1] + 1 >= LAST_HEADER_FRAME:
            raise GolfSwingError(f"{source.path}: C3D holds up to 65,534 frames. End --out in .parquet.")
        if (
            np.diff(slots).min() >= 1
            and np.abs(source.times_s * slots[-1] / source.times_s[-1] - slots).max() < 0.25
        ):
            return slots
    raise GolfSwingError(
        f"{source.path}: C3D needs frames at an even rate, and it has none. End --out in .parquet."
    )
