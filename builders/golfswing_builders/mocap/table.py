"""What Nexus CSV and TRC share: rows of a frame number and then X, Y, Z for each marker."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_builders.mocap.markers import check_size, is_frame_rate
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, Problems

# The row that heads the frame numbers shows which separator the file uses.
_SEPARATOR = re.compile(r'^[ "]*(?:frame|field) ?#?[ "]*([,;\t|])', re.IGNORECASE | re.MULTILINE)
_MOST_PROBLEMS = 10


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    #: False for a last line with no line break after it.
    ended: bool

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]


def read_rows(path: Path) -> list[Row]:
    """The rows that are not empty."""
    # Only names are text, and a stray byte in a device's units must not stop the read.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise GolfSwingError("it is not UTF-8 text. Save it again as UTF-8.")
    separator = _SEPARATOR.search(text)
    if not separator:
        raise GolfSwingError(
            "no row of column headings starts with 'Frame' or 'Field #', so it is cut short or is neither "
            "a Nexus CSV nor a TRC file. Export it again, or export a C3D file."
        )
    unended_line = text.count("\n") + 1
    limits.MOCAP_LINES.check(unended_line)
    reader = csv.reader(io.StringIO(text), delimiter=separator[1])
    rows: list[Row] = []
    try:
        for line, cells in enumerate(reader, 1):
            # An open quote takes in the lines after it, and their frames would be lost in silence.
            if reader.line_num > line or (cells and "\n" in cells[-1]):
                raise GolfSwingError(f'line {line} opens a quote (") and does not close it. Remove it.')
            if any(map(str.strip, cells)):
                rows.append(Row(line, cells, line != unended_line))
    except csv.Error as error:
        raise GolfSwingError(f"line {reader.line_num} cannot be read ({error}). Export it again.") from None
    return rows


def number(text: str) -> float:
    """A cell's value, with a decimal point or comma; NaN if it holds no finite number."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) and "_" not in text else math.nan


def frame_rate(text: str, line: int) -> float:
    if not is_frame_rate(rate_hz := number(text)):
        raise GolfSwingError(f"line {line}: {text!r} is not a frame rate. Export the file again.")
    return rate_hz


def frame_numbers(rows: Sequence[Row]) -> Ints:
    """Each row's frame number. They must rise, and may skip."""
    if not rows:
        raise GolfSwingError("it holds no frames, or is cut short. Export it again.")
    frames: list[int] = []
    for row in rows:
        frame = number(row.cell(0))
        if not (frame.is_integer() and 0 <= frame < 2**32):
            raise GolfSwingError(
                f"line {row.line}: {row.cell(0)!r} is not a frame number. Remove the line, or export again."
            )
        if frames and frame <= frames[-1]:
            raise GolfSwingError(
                f"line {row.line}: frame {frame:.0f} follows frame {frames[-1]}. The rows are out of order "
                "or repeated, or the file is cut short. Export it again."
            )
        frames.append(int(frame))
    if frames[-1] - frames[0] + 1 > 1.5 * len(frames) + 2:
        raise GolfSwingError(
            f"it has only {len(frames)} rows for frames {frames[0]} to {frames[-1]}. Export every frame."
        )
    return np.array(frames)


def read_positions(rows: Sequence[Row], frames: Ints, columns: Sequence[int]) -> Floats:
    """(F, M, 3) from the X, Y, Z that start at each of `columns`. A frame that has no row is a gap."""
    check_size(int(frames[-1] - frames[0]) + 1, len(columns))
    wanted = [column + axis for column in columns for axis in range(3)]
    _refuse_cut_row(rows, wanted[-1])
    values = np.empty((len(rows), len(columns), 3))
    faults: list[str] = []
    first_line_with: dict[str, int] = {}
    for index, row in enumerate(rows):
        cells = [row.cell(column) for column in wanted]
        first_line_with |= {m: row.line for m in ",." if m not in first_line_with and m in "".join(cells)}
        values[index].flat = [number(cell) if cell else math.nan for cell in cells]
        if fault := _fault(cells, values[index]):
            faults.append(f"line {row.line}: {fault}")
    if len(first_line_with) == 2:
        faults.insert(
            0,
            f"it mixes numbers with a comma (line {first_line_with[',']}) and with a point (line "
            f"{first_line_with['.']}). Save it with one decimal mark and no thousands separator.",
        )
    problems = Problems()
    for fault in faults[:_MOST_PROBLEMS]:
        problems.add(fault)
    if len(faults) > _MOST_PROBLEMS:
        problems.add(f"and {len(faults) - _MOST_PROBLEMS} more lines.")
    problems.raise_if_any("the marker positions")

    positions = np.full((frames[-1] - frames[0] + 1, len(columns), 3), np.nan)
    positions[frames - frames[0]] = values
    return positions


def _fault(cells: list[str], values: Floats) -> str | None:
    blank = np.isnan(values)
    for cell in (cells[index] for index in np.flatnonzero(blank)):
        if cell.lower() not in ("", "nan", "-nan"):
            return f"{cell!r} is not a number. Correct it, or leave the marker's three cells empty."
    if (blank.any(axis=1) != blank.all(axis=1)).any():
        return "a marker has only part of its X, Y and Z. The line is cut short or shifted: export again."
    return None


def _refuse_cut_row(rows: Sequence[Row], last_column: int) -> None:
    """Whole files may lack the last line break too, so the last row is compared with those before it."""
    last, before = rows[-1], rows[-21:-1]
    if last.ended or not before:
        return
    column = len(last.cells) - 1
    too_few_cells = column < min(last_column, *(len(row.cells) - 1 for row in before))
    shortest = min(len(row.cell(column)) for row in before)
    if too_few_cells or (column <= last_column and len(last.cell(column)) < shortest - 1):
        raise GolfSwingError(f"the file is cut short, in the middle of line {last.line}. Export it again.")
