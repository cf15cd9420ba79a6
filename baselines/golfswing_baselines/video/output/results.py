"""A video's poses as Parquet, CSV, TRC or C3D."""

import csv
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints
from golfswing.labels import flat_array
from golfswing_baselines.video.pipeline import Estimate
from golfswing_builders.mocap.markers import Markers
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE


def check_format(path: Path, times_s: Floats) -> None:
    """Refuse a kind of file that cannot hold frames at these times."""
    if (kind := path.suffix[1:].upper()) not in ("TRC", "C3D"):
        return
    if (slots := _even_slots(times_s)) is None:
        raise GolfSwingError(f"{path.name}: {kind} needs frames at an even rate. Write Parquet or CSV.")
    if kind == "C3D":
        from golfswing_builders.mocap.c3d import LAST_HEADER_FRAME

        if slots[-1] + 1 >= LAST_HEADER_FRAME:
            raise GolfSwingError(f"{path.name}: C3D holds up to 65,534 frames. Write Parquet, CSV or TRC.")


def save_poses(path: Path, result: Estimate) -> None:
    """In the format that the suffix names, which has passed `check_format`."""
    writers = {".parquet": _save_parquet, ".csv": _save_csv, ".trc": _save_trc, ".c3d": _save_c3d}
    writers[path.suffix.lower()](path, result)


def _save_parquet(path: Path, result: Estimate) -> None:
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
        "root_m": result.root_m.astype(np.float32),
    }
    about = {
        "keypoints": GOLFPOSE.keypoints,
        "models": result.models,
        "weights": [{"name": name, "sha256": sha256} for name, sha256 in result.weights],
        "size_px": result.size_px,
        "cuts": result.cuts,
        "swings": [asdict(swing) for swing in result.swings],
    }
    arrays = {name: _nested(values) for name, values in columns.items()}
    pq.write_table(pa.table(arrays, metadata={"golfswing": json.dumps(about)}), path)


def _nested(values: NDArray[Any]) -> pa.Array:
    array = flat_array(values.ravel())
    for size in values.shape[:0:-1]:
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def _save_csv(path: Path, result: Estimate) -> None:
    """A row for each frame, and columns such as `hosel_2d_x_px` and `hosel_3d_x_m`. Lost points are empty."""
    fields: dict[str, NDArray[Any]] = {
        **{f"2d_{axis}_px": result.keypoints_2d[..., n].round(2) for n, axis in enumerate("xy")},
        "2d_confidence": result.confidence.round(3),
        "state": result.state,
        **{f"3d_{axis}_m": result.keypoints_3d[..., n].round(4) for n, axis in enumerate("xyz")},
    }
    columns = {"frame": np.arange(len(result.times_s)), "time_s": result.times_s.round(6)} | {
        f"{name}_{field}": values[:, point]
        for point, name in enumerate(GOLFPOSE.keypoints)
        for field, values in fields.items()
    }
    columns |= {f"root_from_camera_{axis}_m": result.root_m[:, n].round(4) for n, axis in enumerate("xyz")}
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(
            ["" if np.isnan(v) else v for v in row] for row in zip(*columns.values(), strict=True)
        )


def _save_trc(path: Path, result: Estimate) -> None:
    """With y up, as OpenSim expects: x is the camera's x, y its −y, and z its −z."""
    markers = _markers(result)
    positions = markers.positions_m[..., [0, 2, 1]] * (1, 1, -1)
    rate, (frames, count, _) = f"{markers.rate_hz:.6f}", positions.shape
    lines = [
        "PathFileType\t4\t(X/Y/Z)\tposes.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames",
        f"{rate}\t{rate}\t{frames}\t{count}\tm\t{rate}\t1\t{frames}",
        "Frame#\tTime\t" + "".join(f"{label}\t\t\t" for label in markers.labels),
        "\t\t" + "\t".join(f"{axis}{number + 1}" for number in range(count) for axis in "XYZ"),
        "",
    ]
    for frame, values in enumerate(positions.reshape(frames, -1)):
        cells = ("NaN" if np.isnan(value) else f"{value:.5f}" for value in values)
        lines.append("\t".join([str(frame + 1), f"{frame / markers.rate_hz:.6f}", *cells]))
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def _save_c3d(path: Path, result: Estimate) -> None:
    from golfswing_builders.mocap.write import write_c3d  # Slow to import.

    write_c3d(path, _markers(result))


def _markers(result: Estimate) -> Markers:
    """With z up, as C3D viewers expect: x is the camera's x, y its z, and z its −y.

    The root starts 1 m above the origin, as many readers take a marker at the origin for a gap. A marker
    cannot be marked as inferred, so such a point goes to a marker of its own, such as `hosel_inferred`.
    """
    if (slots := _even_slots(result.times_s)) is None:
        raise ValueError("markers need frames at an even rate")
    travel_m = np.nan_to_num(result.root_m - result.root_m[np.isnan(result.root_m[:, 0]).argmin()])
    upright = (result.keypoints_3d + travel_m[:, None])[..., [0, 2, 1]] * (1, 1, -1) + (0, 0, 1)
    guessed = result.inferred.any(axis=0)
    labels = (*GOLFPOSE.keypoints, *(f"{name}_inferred" for name in np.array(GOLFPOSE.keypoints)[guessed]))
    found, inferred = (
        np.where(shown[..., None], upright, np.nan) for shown in (result.found, result.inferred)
    )
    positions = np.full((slots[-1] + 1, len(labels), 3), np.nan)
    positions[slots] = np.hstack([found, inferred[:, guessed]])
    return Markers(labels, positions, slots[-1] / result.times_s[-1], 0.0)


def _even_slots(times_s: Floats) -> Ints | None:
    """Each frame's place at an even rate, with gaps for dropped ones. None if there is no such rate."""
    if len(steps := np.diff(times_s)):
        slots = np.append(0, np.rint(steps / np.median(steps)).cumsum()).astype(np.int64)
        if np.diff(slots).min() >= 1 and np.abs(times_s * slots[-1] / times_s[-1] - slots).max() < 0.25:
            return slots
    return None
