"""TRC files, as Motion Analysis, OpenSim, OpenCap, Pose2Sim and Caliscope write them."""

from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.text.clock import on_even_clock
from golfswing_builders.mocap.text.table import Row, frame_numbers, frame_rate, read_positions, require_frames
from golfswing_builders.mocap.units import to_metres
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units


def read_trc(rows: list[Row], units: Units | None) -> Markers:
    """The named markers, on the clock of the Time column."""
    top = next((index for index, row in enumerate(rows) if row.cell(0).lower() == "datarate"), len(rows))
    if len(rows) < top + 4:
        raise GolfSwingError("its TRC header (from 'DataRate' on) is missing or cut short. Export it again.")
    keys, values, names, axes, *rows = rows[top:]
    if axes.filled()[0][0] not in "Xx":
        raise GolfSwingError(f"line {axes.line} should head the columns X1, Y1, Z1. Export the file again.")
    # OpenSim's own examples have stray tabs between the values. An empty cell may also be no units.
    complete = len(values.filled()) == len(keys.filled())
    facts = {
        key.lower(): values.filled()[column] if complete else values.cell(column)
        for column, key in enumerate(keys.filled())
    }
    stated_hz = frame_rate(facts["datarate"], values.line)

    labels, columns = _marker_columns(names, axes)
    frames = frame_numbers(rows)
    width = columns[-1] + 3
    for row in rows:
        if sum(bool(cell.strip()) for cell in row.cells[width:]) % 3:
            raise GolfSwingError(
                f"line {row.line} has more values than its markers' X, Y and Z, so its columns are shifted. "
                "Export the file again."
            )
        if row.spaced and 2 < len(row.cells) < width:
            raise GolfSwingError(
                f"line {row.line} lacks values, and between spaces it cannot be told whose. Write NaN for a "
                "gap, or separate the columns by tabs."
            )
    positions = to_metres(read_positions(rows, frames, columns), facts.get("units", ""), units)
    require_frames(len(positions), facts.get("numframes", ""), "NumFrames")
    return Markers(labels, *on_even_clock(rows, frames, positions, stated_hz))


def _marker_columns(names: Row, axes: Row) -> tuple[tuple[str, ...], list[int]]:
    """The labels, and the column of each one's X."""
    # NumMarkers is no guide: it may count unnamed markers, whose values trail after the named ones.
    columns = [column for column in range(2, len(names.cells)) if names.cell(column)]
    labels = tuple(names.cell(column) for column in columns)
    if names.spaced and len(axes.filled()) == 3 * len(labels):
        columns = list(range(2, 2 + 3 * len(labels), 3))
    if not columns or any(column % 3 != 2 for column in columns):
        raise GolfSwingError(
            f"line {names.line} should name each marker above its X column, with two empty cells after it. "
            "Export the file again."
        )
    return labels, columns
