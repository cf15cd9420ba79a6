"""Vicon Nexus CSV exports: the Trajectories section, in the current layout or the older one."""

import math
import re
from itertools import pairwise

from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.text.table import (
    Row,
    frame_numbers,
    frame_rate,
    number,
    read_positions,
    refuse_extra_values,
    xyz_columns,
)
from golfswing_builders.mocap.units import to_metres
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units

# The older layout lists Plug-in Gait's outputs among the markers, with only their names to tell them by.
_MODEL_OUTPUT = re.compile(r"(angles?|force|moment|power|grf)$", re.IGNORECASE)


def read_nexus(rows: list[Row], units: Units | None) -> Markers:
    """The markers of the Trajectories section, without any model outputs and speeds."""
    sections = _sections(rows)
    found = [section for section in sections if section[0].cell(0).lower() == "trajectories"]
    if not found:
        raise GolfSwingError(
            "it has no Trajectories section. In Nexus's Export ASCII operation, set Trajectories to All, "
            "or export a C3D file."
        )
    if len(found) > 1:
        raise GolfSwingError(f"line {found[1][0].line} starts a second trial. Keep one trial in a file.")
    if len(found[0]) < 5:
        raise GolfSwingError("its Trajectories section holds no frames, or is cut short. Export it again.")
    _, rate, names, headings, *rows = found[0]
    rate_hz = frame_rate(rate.cell(0), rate.line)

    columns = xyz_columns(headings)
    if headings.cell(0).lower().startswith("field"):
        # This layout has no row of units, and is always in millimetres.
        columns = [column for column in columns if not _MODEL_OUTPUT.search(names.cell(column))]
        stated = {"mm"}
    else:
        unit_row, *rows = rows
        if unit_row.cell(0):
            raise GolfSwingError(f"line {unit_row.line} should be the row of units. Export the file again.")
        # Speeds and accelerations have units such as mm/s.
        columns = [column for column in columns if "/s" not in unit_row.cell(column)]
        stated = {unit_row.cell(column).lower() for column in columns}
    if not columns:
        raise GolfSwingError(
            f"line {headings.line} heads no X, Y, Z columns. Export the markers' components."
        )
    if any(math.isfinite(number(cell)) for cell in headings.filled()):
        raise GolfSwingError(f"line {headings.line} should hold only headings. Export the file again.")
    refuse_extra_values(headings.width, found[0][4:])
    if not all(map(names.cell, columns)):
        raise GolfSwingError(f"line {names.line} should name each marker above its X. Export the file again.")
    if len(stated) > 1:
        raise GolfSwingError(f"its markers are in different units {sorted(stated)}. Export it again.")

    frames = frame_numbers(rows)
    positions = read_positions(rows, frames, columns)
    if found[0] is sections[-1]:
        _refuse_early_end(sections[:-1], int(frames[-1]))
    return Markers(
        labels=tuple(names.cell(column) for column in columns),
        positions_m=to_metres(positions, stated.pop(), units),
        rate_hz=rate_hz,
        start_s=max(int(frames[0]) - 1, 0) / rate_hz,
    )


def _sections(rows: list[Row]) -> list[list[Row]]:
    """Each section's rows. One starts with its title alone on a row, and its rate on the next."""
    starts = [index for index, pair in enumerate(pairwise(rows)) if _is_title(*pair)]
    return [rows[start:stop] for start, stop in pairwise([*starts, len(rows)])]


def _is_title(row: Row, following: Row) -> bool:
    title = row.cell(0).lower()
    if not title[:1].isalpha() or len(row.filled()) != 1:
        return False
    return title == "trajectories" or [cell.lower() for cell in following.filled()[1:]] in ([], ["hz"])


def _refuse_early_end(others: list[list[Row]], last_frame: int) -> None:
    """All sections of an export cover the same frames, which shows a file cut between two rows."""
    for section in others:
        end = number(section[-1].cell(0))
        if len(section) > 3 and section[3].cell(0).lower() == "frame" and last_frame < end:
            raise GolfSwingError(
                f"the file is cut short: Trajectories ends at frame {last_frame}, and {section[0].cell(0)} "
                f"at {end:.0f}. Export it again."
            )
