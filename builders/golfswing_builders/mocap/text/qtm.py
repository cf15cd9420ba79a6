"""The TSV export of Qualisys's QTM, with or without its headings and its Frame and Time columns."""

import math

import numpy as np

from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.text.table import (
    Row,
    frame_numbers,
    frame_rate,
    number,
    read_positions,
    refuse_extra_values,
    require_frames,
)
from golfswing_builders.mocap.units import to_metres
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units


def read_qtm(rows: list[Row], units: Units | None) -> Markers:
    """The markers of a 3D export, which is always in mm. With no frame numbers it starts at time 0."""
    top = next(index for index, row in enumerate(rows) if row.cell(0).upper() == "NO_OF_FRAMES")
    first = next((index for index in range(top, len(rows)) if _is_data(rows[index])), len(rows))
    header, rows = {row.cell(0).upper(): row for row in rows[top:first]}, rows[first:]
    if (included := header.get("DATA_INCLUDED")) and included.cell(1).upper() != "3D":
        raise GolfSwingError(
            f"it holds QTM's {included.cell(1)} data, not markers. In QTM's TSV export, choose 3D."
        )
    if not (rows and header.keys() >= {"FREQUENCY", "MARKER_NAMES"}):
        raise GolfSwingError("it lacks FREQUENCY, MARKER_NAMES or the frames. Export its 3D data again.")
    if not (labels := tuple(header["MARKER_NAMES"].filled()[1:])):
        raise GolfSwingError("it names no markers. Label the trial in QTM, and export it again.")
    rate_hz = frame_rate(header["FREQUENCY"].cell(1), header["FREQUENCY"].line)

    headings = header.get("FRAME") or header.get(f"{labels[0]} X".upper())
    columns, width = _by_headings(headings, labels) if headings else _by_count(rows, labels)
    refuse_extra_values(width, rows)
    frames = frame_numbers(rows) if columns[0] else np.arange(1, len(rows) + 1)
    positions = read_positions(rows, frames, columns)
    require_frames(len(positions), header["NO_OF_FRAMES"].cell(1), "NO_OF_FRAMES")
    if not columns[0] and len(rows) > number(header["NO_OF_FRAMES"].cell(1)):
        raise GolfSwingError("it has more rows than NO_OF_FRAMES, and no frame numbers. Export it again.")
    return Markers(labels, to_metres(positions, "mm", units), rate_hz, max(int(frames[0]) - 1, 0) / rate_hz)


def _is_data(row: Row) -> bool:
    return math.isfinite(number(row.cell(0))) or row.cell(0).lower() in ("", "nan", "null")


def _by_headings(headings: Row, labels: tuple[str, ...]) -> tuple[list[int], int]:
    """The column of each marker's X, and the count of columns. Timecodes and types may lie between."""
    columns = [
        column
        for column in range(len(headings.cells))
        if [headings.cell(column + axis)[-2:].upper() for axis in range(3)] == [" X", " Y", " Z"]
    ][: len(labels)]
    if [headings.cell(column)[:-2].casefold() for column in columns] != [x.casefold() for x in labels]:
        raise GolfSwingError(
            f"line {headings.line} should head an X, Y and Z for each of MARKER_NAMES. Export the file again."
        )
    return columns, headings.width


def _by_count(rows: list[Row], labels: tuple[str, ...]) -> tuple[list[int], int]:
    """As `_by_headings`, for a file that has none. Frame and Time, if they are there, come first."""
    widest = max(rows, key=lambda row: row.width)
    before = widest.width % 3
    if before == 1 or widest.width > 3 * len(labels) + 2:
        raise GolfSwingError(
            f"line {widest.line} has {widest.width} values for {len(labels)} markers. Export the file again "
            "with 'Write column header'."
        )
    width = before + 3 * len(labels)
    return list(range(before, width, 3)), width
