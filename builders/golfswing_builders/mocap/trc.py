"""TRC files, as Motion Analysis, OpenSim and Pose2Sim write them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from golfswing.arrays import Ints
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.table import Row, frame_numbers, frame_rate, number, read_positions, read_rows
from golfswing_builders.mocap.units import to_metres
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units

# Later than any clock, even one that counts from 1970.
_LATEST_S = 1e10


def read_trc(path: Path, units: Units | None) -> Markers:
    rows = read_rows(path)
    top = next((index for index, row in enumerate(rows) if row.cell(0).lower() == "datarate"), len(rows))
    if len(rows) < top + 4:
        raise GolfSwingError("its TRC header (from 'DataRate' on) is missing or cut short. Export it again.")
    keys, values, names, axes, *rows = rows[top:]
    if axes.cell(0):
        raise GolfSwingError(f"line {axes.line} should head the columns X1, Y1, Z1. Export the file again.")
    facts = {keys.cell(column).lower(): values.cell(column) for column in range(len(keys.cells))}
    rate_hz = frame_rate(facts["datarate"], values.line)

    # NumMarkers is no guide: it may count unnamed markers, whose values trail after the named ones.
    columns = [column for column in range(2, len(names.cells)) if names.cell(column)]
    if not columns or any(column % 3 != 2 for column in columns):
        raise GolfSwingError(
            f"line {names.line} should name each marker above its X column, with two empty cells after it. "
            "Export the file again."
        )
    frames = frame_numbers(rows)
    for row in rows:
        if sum(bool(cell.strip()) for cell in row.cells[columns[-1] + 3 :]) % 3:
            raise GolfSwingError(
                f"line {row.line} has more values than its markers' X, Y and Z, so its columns are shifted. "
                "Export the file again."
            )
    positions = read_positions(rows, frames, columns)
    if len(positions) < number(claimed := facts.get("numframes", "")):
        raise GolfSwingError(
            f"the file is cut short: it holds {len(positions)} of its {claimed} frames. Export it again, "
            "or correct NumFrames if it was cropped on purpose."
        )
    return Markers(
        labels=tuple(names.cell(column) for column in columns),
        positions_m=to_metres(positions, facts.get("units", ""), units),
        rate_hz=rate_hz,
        start_s=_start_s(rows, frames, rate_hz),
    )


def _start_s(rows: Sequence[Row], frames: Ints, rate_hz: float) -> float:
    """The first row's time, freed of the Time column's rounding."""
    times = np.array([number(row.cell(1)) for row in rows])
    times[np.abs(times) >= _LATEST_S] = np.nan
    decimals = next((d for d in range(6) if np.allclose(times.round(d), times, rtol=0, atol=1e-9)), 6)
    digit_s = 10.0**-decimals
    starts = times - (frames - frames[0]) / rate_hz
    # Rounding can put two rows one printed digit apart. Where that is a whole frame, nothing was rounded.
    slack_s = 0.5 / rate_hz if np.isclose(digit_s * rate_hz, 1) else max(1.001 * digit_s, 0.02 / rate_hz)
    astray = ~(np.abs(starts - starts[0]) <= slack_s)
    if astray.any():
        row = rows[int(astray.argmax())]
        raise GolfSwingError(
            f"line {row.line}: the time {row.cell(1)!r} does not fit frame {row.cell(0)} at a DataRate of "
            f"{rate_hz:g} Hz. Correct DataRate or the Time column; the samples must be evenly spaced."
        )
    start_s = float(starts.min() + starts.max()) / 2
    whole_frames_s = round(start_s * rate_hz) / rate_hz
    return whole_frames_s if np.abs(starts - whole_frames_s).max() <= 0.501 * digit_s else start_s
