"""A video's poses as Parquet or C3D. Each writer yields a function that takes one frame after another."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from golfswing_baselines.video.pipeline import FramePose
from golfswing_builders.mocap.c3d import LAST_HEADER_FRAME
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.video.reader import Video
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import KEYPOINTS

Sink = Callable[[FramePose], None]

_ROWS_PER_GROUP = 1024
_SCHEMA = pa.schema(
    {
        "frame": pa.int64(),
        "time_s": pa.float64(),
        "golfer_lost": pa.bool_(),
        "club_lost": pa.bool_(),
        "keypoints_2d": pa.list_(pa.list_(pa.float32(), 2), len(KEYPOINTS)),
        "confidence": pa.list_(pa.float32(), len(KEYPOINTS)),
        "keypoints_3d": pa.list_(pa.list_(pa.float32(), 3), len(KEYPOINTS)),
    }
)


@contextmanager
def parquet_writer(path: Path, models: Sequence[str]) -> Iterator[Sink]:
    """`models` say where each model came from, and go into the file's metadata."""
    schema = _SCHEMA.with_metadata(
        {"golfswing": json.dumps({"keypoints": KEYPOINTS, "models": list(models)})}
    )
    rows: list[dict[str, object]] = []

    def flush() -> None:
        if rows:
            file.write_table(pa.Table.from_pylist(rows, schema))
            rows.clear()

    def add(pose: FramePose) -> None:
        rows.append({name: np.asarray(getattr(pose, name)).tolist() for name in schema.names})
        if len(rows) == _ROWS_PER_GROUP:
            flush()

    with pq.ParquetWriter(path, schema) as file:
        yield add
        flush()


@contextmanager
def c3d_writer(path: Path, video: Video) -> Iterator[Sink]:
    """With z up, as viewers expect: x is the camera's x, y its z, and z its −y. Lost points are gaps.

    The root stands 1 m above the origin, as many readers take a marker at the origin for a gap.
    """
    step_s = _even_step(video)
    slots = np.rint(video.times_s / step_s).astype(int)
    if slots[-1] + 1 >= LAST_HEADER_FRAME:
        raise GolfSwingError(f"{video.path}: C3D holds up to 65,534 frames. End --out in .parquet.")
    positions = np.full((slots[-1] + 1, len(KEYPOINTS), 3), np.nan)

    def add(pose: FramePose) -> None:
        positions[slots[pose.frame]] = pose.keypoints_3d[:, [0, 2, 1]] * (1, 1, -1) + (0, 0, 1)

    yield add
    write_c3d(path, Markers(KEYPOINTS, positions, 1 / step_s, 0.0))


def _even_step(video: Video) -> float:
    """The time between frames, of which a dropped frame leaves a multiple."""
    steps = np.diff(video.times_s)
    if len(steps):
        beats = np.rint(steps / np.median(steps))
        step = float(video.times_s[-1] / beats.sum())
        if beats.min() >= 1 and np.abs(video.times_s[1:] / step - beats.cumsum()).max() < 0.25:
            return step
    raise GolfSwingError(
        f"{video.path}: C3D needs frames at an even rate, and it has none. End --out in .parquet."
    )
