"""What the text formats share: rows of cells, with X, Y and Z for each marker."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_builders.mocap.markers import KINDS, check_size, is_frame_rate
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, Problems

# The row that heads the frame numbers shows which separator the file uses.
_SEPARATOR = re.compile(r'(?im)^[ "]*(?:frame|field|no_of_frames) ?#?(?:[ "]*([,;\t|])| +time\s)')
_MOST_PROBLEMS = 10


@dataclass(frozen=True)
class Row:
    """The cells of one line, whose number counts from 1."""

    line: int
    cells: list[str]
    #: False for a last line with no line break after it.
    ended: bool
    #: Whether spaces separate the cells, so that an empty one leaves no trace.
    spaced: bool = False

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    @property
    def width(self) -> int:
        """The count of cells, without the empty ones at the end."""
        return max(column for column, cell in enumerate(self.cells) if cell.strip()) + 1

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
            "no row starts with 'Frame', 'Field #' or 'NO_OF_FRAMES'. It is cut short, was exported without "
            f"its header, or is none of the mocap files that are read: {KINDS}."
        )
    unended_line = text.count("\n") + 1
    limits.MOCAP_LINES.check(unended_line)
    reader = csv.reader(io.StringIO(text), delimiter=separator[1] or "\t")
    rows: list[Row] = []
    try:
        for line, cells in enumerate(reader, 1):
            # An open quote takes in the lines after it, and their frames would be lost in silence.
            if reader.line_num > line or (cells and "\n" in cells[-1]):
                raise GolfSwingError(f'line {line} opens a quote (") and does not close it. Remove it.')
            if not any(map(str.strip, cells)):
                continue
            spaced = not separator[1] and len(cells) == 1
            # Older OpenSim separates the first cells of a row by spaces, and the rest by tabs or spaces.
            split = cells if separator[1] else [*(cells[0].split() or [""]), *cells[1:]]
            rows.append(Row(line, split, line != unended_line, spaced))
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
    """The rate in Hz that a cell on `line` states."""
    if not is_frame_rate(rate_hz := number(text)):
        raise GolfSwingError(f"line {line}: {text!r} is not a frame rate. Export the file again.")
    return rate_hz


def require_frames(held: int, claimed: str, key: str) -> None:
    """Refuse a file that holds fewer frames than its header's `key` claims."""
    if held < number(claimed):
        raise GolfSwingError(
            f"the file is cut short: it holds {held} of its {claimed} frames. Export it again, "
            f"or correct {key} if it was cropped on purpose."
        )


def xyz_columns(headings: Row) -> list[int]:
    """The columns that are headed X and followed by Y and Z."""
    return [
        column
        for column in range(len(headings.cells))
        if [headings.cell(column + axis).upper() for axis in range(3)] == ["X", "Y", "Z"]
    ]


def refuse_extra_values(width: int, rows: Sequence[Row]) -> None:
    """Refuse values beyond `width` columns, where a lost line break or a stray separator puts them."""
    for row in rows:
        if any(map(str.strip, row.cells[width:])):
            raise GolfSwingError(
                f"line {row.line} has more values than headings. With decimal commas, separate the columns "
                "by ';' or tabs."
            )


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
        if cell.lower() not in ("", "nan", "-nan", "null"):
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
