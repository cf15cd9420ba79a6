"""Poses with a row each: CSV, the Parquet file of `golfswing-baseline run`, and Ultralytics' label files."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.files.textfiles import read_text
from golfswing.posefiles.json_files import FRAME_KEYS
from golfswing.posefiles.poses import Poses
from golfswing.posefiles.shapes import flat_readings, frames_at, split_points
from golfswing.posefiles.tables import numbers, point_columns, read_csv, whole_numbers
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.manifest import LabelModel

if TYPE_CHECKING:
    from golfswing.swing import Swing

_TIME_COLUMNS = tuple(
    name + unit
    for name in ("timestamp", "time", "t")
    for unit in ("", "_ms", "_s", "_sec", "_seconds", "_us")
)
# pandas's index, as it writes it, and as it writes it again after reading it back.
_INDEX_COLUMNS = ("unnamed_0", "index")
_FOUND = 1
# A file from golfswing 0.2 does not name its weights. The lifter is always last.
_UNNAMED = [{"name": "golfswing 0.2"}, {"name": "lifter"}]


def csv_readings(path: Path, frames: int | None) -> list[Poses]:
    """The ways to read a CSV file of a video with `frames` frames: one, if it names its columns."""
    columns = read_csv(path, as_frames=True)
    cells = np.column_stack(list(columns.values()))
    filled = np.array([bool("".join(row).strip()) for row in cells], bool)
    keys = (name for name in (*FRAME_KEYS, *_TIME_COLUMNS, *_INDEX_COLUMNS) if name in columns)
    key = next((name for name in keys if name.startswith("frame") or _has_numbers(columns[name])), None)
    # With no column for the frame, an empty row is a frame with nobody, unless every frame has a filled row.
    if key or filled.sum() == frames or {"x", "y"} <= set(columns):
        columns = {name: column[filled] for name, column in columns.items()}
    frame, numbered = _frame_of_rows(key, columns[key], frames) if key else (None, False)
    if all(name.isdigit() for name in columns if name != "index"):
        table = np.column_stack([numbers(f"column {n}", c) for n, c in columns.items() if n != "index"])
        used = np.flatnonzero(np.isfinite(table).any(axis=0))
        if not len(used):
            raise GolfSwingError("it holds no pose.")
        try:
            return flat_readings(table, frame if numbered else None)
        except GolfSwingError:  # Spreadsheets add empty columns at the sides.
            return flat_readings(table[:, used[0] : used[-1] + 1], frame if numbered else None)
    found = point_columns(columns | {"frame": frame} if key and key not in _INDEX_COLUMNS else columns, "2d")
    if found is None:
        raise GolfSwingError(
            "it needs columns such as nose_x and nose_y, or x0 and y0, or a row for each point with frame, "
            f"keypoint, x and y. It has {some(columns, 8)}."
        )
    frame = np.arange(len(found.rows)) if frame is None else frame[found.rows]
    points = np.stack([found.values["x"], found.values["y"]], axis=-1)
    confidence = found.values.get("confidence", np.ones(points.shape[:2]))
    poses = Poses(frame, points, confidence, confidence.mean(axis=1), found.names)
    return [poses.listing(frame, numbered=numbered)]


def _has_numbers(column: Any) -> bool:
    try:
        return bool(np.isfinite(numbers("", column)).any())
    except GolfSwingError:
        return False


def _frame_of_rows(key: str, column: Any, frames: int | None) -> tuple[Ints, bool]:
    """Each row's frame, from the column `key`, and whether that says more than the order of the rows."""
    if key in _TIME_COLUMNS:
        values = numbers(key, column)
        if not np.isfinite(values).all():
            raise GolfSwingError(f"{key} is empty in some rows. Fill it in, or add a column `frame`.")
        distinct, place = np.unique(values, return_inverse=True)
        frame = frames_at(values)
        is_date = frame.min() > limits.VIDEO_FRAMES.most
        return (place, False) if is_date or len(distinct) == frames else (frame, True)
    frame = whole_numbers(key, column)
    only_counts_rows = key in _INDEX_COLUMNS and np.array_equal(frame, np.arange(len(frame)))
    return frame, not only_counts_rows


@dataclass(frozen=True, eq=False)
class RunFile:
    """The 2D part of what `golfswing-baseline run` writes, with a row for each frame."""

    poses: Poses
    #: (frames, K): seen in the picture. The other points were hidden, or are a model's guess.
    found: Mask
    size_px: tuple[int, int]
    swings: "list[Swing]"
    #: Those that found the 2D points. There are none if another tool did.
    models: list[LabelModel]


def read_run_file(path: Path) -> RunFile:
    """Raises `GolfSwingError` for any other Parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from golfswing.swing import Swing

    try:
        with path.open("rb") as opened:
            file = pq.ParquetFile(opened)
            limits.VIDEO_FRAMES.check(file.metadata.num_rows)
            about = json.loads(file.schema_arrow.metadata[b"golfswing"])
            table = file.read(["frame", "keypoints_2d", "confidence", "state"])
        names = tuple(about["keypoints"])
        frame, points, confidence, state = (np.array(c.to_pylist(), np.float64) for c in table.columns)
        points, confidence = points.reshape(-1, len(names), 2), confidence.reshape(-1, len(names))
        poses = Poses(frame.astype(np.int64), points, confidence, confidence.mean(axis=1), names)
        width, height = about["size_px"]
        return RunFile(
            poses.listing(poses.frame, numbered=False),
            state.reshape(confidence.shape) == _FOUND,
            (width, height),
            msgspec.convert(about["swings"], list[Swing]),
            [LabelModel(**one) for one in about.get("weights", _UNNAMED)[:-1]],
        )
    except (pa.ArrowException, msgspec.ValidationError, OSError, ValueError, KeyError, TypeError):
        raise GolfSwingError(
            f"{path}: not a Parquet file from `golfswing-baseline run`. Save other tables as CSV."
        ) from None


def label_file_readings(files: Mapping[int, Path]) -> list[Poses]:
    """The ways to read Ultralytics' `save_txt` files, given by their numbers.

    A line is a class, a box, the points, and perhaps a confidence and a track's number.
    """
    lines = label_lines(files.items())
    try:
        table: Floats = np.array([cells[5:] for _, cells in lines], np.float64).reshape(len(lines), -1)
    except ValueError:
        raise GolfSwingError("its .txt files are not the labels of one Ultralytics model.") from None
    # It numbers a video's frames from 1, and writes no file for a frame with nobody.
    frame = np.array([number for number, _ in lines], np.int64) - min(1, *files)
    return [
        Poses(frame, rows, np.ones(rows.shape[:2]), np.ones(len(rows)))
        for extra in range(3)
        for rows in split_points(table[:, : table.shape[1] - extra])
        if rows.shape[2] < 4
    ] or flat_readings(table, frame)


def label_lines(files: Iterable[tuple[int, Path]]) -> list[tuple[int, list[str]]]:
    """The values in each filled line of numbered text files, with the number of its file."""
    return [(n, line.split()) for n, file in files for line in read_text(file).splitlines() if line.strip()]
