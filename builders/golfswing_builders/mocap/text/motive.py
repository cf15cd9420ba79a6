"""The CSV export of OptiTrack's Motive."""

from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.text.clock import on_even_clock
from golfswing_builders.mocap.text.table import (
    Row,
    frame_numbers,
    frame_rate,
    read_positions,
    refuse_extra_values,
    require_frames,
    xyz_columns,
)
from golfswing_builders.mocap.units import to_metres
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units


def read_motive(rows: list[Row], units: Units | None) -> Markers:
    """The labelled, measured markers.

    Columns of the types Rigid Body Marker and Bone Marker are left out. They hold where Motive expects
    a marker, also while it is hidden.
    """
    top = next(index for index, row in enumerate(rows) if row.cell(0).lower() == "format version")
    last = next((index for index, row in enumerate(rows) if row.cell(0).lower() == "frame"), 0)
    if last < top + 3:
        raise GolfSwingError("its rows of types, names and headings are missing. Export it with the header.")
    first, types, names, *_, headings = rows[top : last + 1]
    facts = {first.cell(column).lower(): first.cell(column + 1) for column in range(0, len(first.cells), 2)}
    stated_hz = frame_rate(facts.get("export frame rate", ""), first.line)
    columns = [
        column
        for column in xyz_columns(headings)
        if types.cell(column).lower() == "marker" and not names.cell(column).lower().startswith("unlabeled")
    ]
    if not columns:
        raise GolfSwingError(
            "it holds no labelled markers, and rigid bodies and bones are not read. In Motive's CSV export, "
            "turn Markers on."
        )
    rows = rows[last + 1 :]
    refuse_extra_values(max(types.width, headings.width), rows)
    frames = frame_numbers(rows)
    positions = to_metres(read_positions(rows, frames, columns), facts.get("length units", ""), units)
    require_frames(len(positions), facts.get("total exported frames", ""), "Total Exported Frames")
    labels = tuple(names.cell(column) for column in columns)
    return Markers(labels, *on_even_clock(rows, frames, positions, stated_hz))
