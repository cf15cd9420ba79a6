"""CSV files as spreadsheets save them, and the points in a flat table's columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints
from golfswing.files.textfiles import read_text
from golfswing.posefiles.layouts import plain_name
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, naming, some

CSV_SUFFIXES = (".csv", ".tsv")

_FIELDS = {"x": "x", "y": "y", "z": "z"} | dict.fromkeys(
    ("c", "v", "conf", "confidence", "score", "vis", "visibility", "likelihood"), "confidence"
)
_FIELD = "|".join(_FIELDS)
_WIDE = re.compile(
    rf"(?P<point>.+?)_(?P<field>{_FIELD})(?:_px|_m)?|(?P<front>{_FIELD})(?:_|(?=\d))(?P<back>.+)"
)
_POINT_COLUMNS = ("keypoint", "landmark", "joint", "point", "keypoint_id", "landmark_id", "name")
_ROW_KEYS = ("id", "image_id", "subject", "trial", "camera", "frame", "person", "person_id")
_NUMBER = re.compile(r"[-+]?[0-9.,]+(e[-+]?[0-9]+)?|nan", re.IGNORECASE)


def read_csv(path: Path, *, as_frames: bool = False) -> dict[str, NDArray[np.object_]]:
    """A table's columns of text, by their names in `plain_name`'s form, or by number if it has no header.

    The separator may be a comma, semicolon or tab. Empty rows and a title above the header are skipped.
    With `as_frames`, a row of empty cells is kept, as it may be a frame with nobody, and a first column with
    no name is kept as "index".
    """
    text = read_text(path, limits.CSV_BYTES)
    # Beside semicolons or tabs, commas are decimal marks.
    sample = [line for line in text[:200_000].splitlines() if line.strip()]
    separator = next((mark for mark in "\t;" if 2 * sum(mark in line for line in sample) > len(sample)), ",")
    try:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        every_line = [(reader.line_num, row) for row in reader if len(row) > 1 or "".join(row).strip()]
    except csv.Error as error:
        raise GolfSwingError(f"{path}: not a CSV file ({error}).") from None
    if separator == "," and (unclear := re.search(r'"(-?[1-9][0-9]{0,2},[0-9]{3})"', text)):
        raise GolfSwingError(
            f"{path}: the comma in {unclear[1]} may mark decimals or thousands. Write plain numbers."
        )
    lines = [(line, row) for line, row in every_line if "".join(row).strip()]
    filled = [sum(bool(cell.strip()) for cell in row) for _, row in lines[:50]]
    start = next((place for place, count in enumerate(filled) if count > max(1, max(filled) / 2)), None)
    if start is None:
        raise GolfSwingError(f"{path}: no table with columns divided by commas, semicolons or tabs.")
    names, height = _header(path, [[cell.strip() for cell in row] for _, row in lines[start : start + 4]])
    with naming(path):
        refuse_repeats(filter(None, names))
    if as_frames and not names[0] and "index" not in names:
        names[0] = "index"
    above = lines[start + height - 1][0] if start + height else 0
    body = [(line, row) for line, row in (every_line if as_frames else lines) if line > above]

    cells = np.full((len(body), len(names)), "", object)
    for place, (line, row) in enumerate(body):
        if "".join(row[len(names) :]).strip():
            raise GolfSwingError(f"{path}: line {line} has {len(row)} cells, and the header {len(names)}.")
        cells[place, : len(row)] = row[: len(names)]
    return {name: cells[:, place] for place, name in enumerate(names) if name}


def refuse_repeats(names: Iterable[str]) -> None:
    """Raises `GolfSwingError` if two columns have one name."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise GolfSwingError(f"several columns are named {some(repeated)}. Keep one of each.")


def _header(path: Path, rows: list[list[str]]) -> tuple[list[str], int]:
    """The columns' names, and how many of a table's first rows hold them."""
    first = rows[0]
    if all(_NUMBER.fullmatch(cell) for cell in first if cell):
        given = [cell for cell in first if cell]
        if given == [str(n) for n in range(len(given))]:  # pandas numbers columns that have no names.
            return first, 1
        return [str(place) for place in range(len(first))], 0
    # DeepLabCut, and pandas with a MultiIndex, put a row of x, y and likelihood below the points' names.
    for height, (points, fields) in enumerate(pairwise(rows), 2):
        if {"x", "y"} <= {cell.casefold() for cell in fields[1:] if cell} <= set(_FIELDS):
            names = [plain_name(f"{point}_{field}") for point, field in zip(points, fields, strict=False)]
            if len(set(names)) < len(names) and any(row[0].casefold() == "individuals" for row in rows):
                raise GolfSwingError(
                    f"{path}: DeepLabCut's table of several individuals. Keep one's columns."
                )
            return [names[0] if fields[0].casefold() in _FIELDS else "", *names[1:]], height
    return [plain_name(cell) for cell in first], 1


def numbers(name: str, column: Any) -> Floats:
    """A column as floats, with NaN for an empty cell. Text may have a decimal comma."""
    try:
        return np.asarray(column, np.float64)
    except (ValueError, TypeError):
        values = np.full(len(column), np.nan)
    for row, cell in enumerate(column):
        text = str(cell).strip().replace("−", "-")
        try:
            if text.casefold() not in ("", "none", "null", "na", "n/a", "#n/a", "<na>"):
                values[row] = float(text.replace(",", "."))
        except ValueError:
            raise GolfSwingError(f"{name} is '{text[:40]}' in row {row + 1}. Write a plain number.") from None
    return values


def whole_numbers(name: str, column: Any) -> Ints:
    """A column as integers. Raises `GolfSwingError` for any other cell."""
    values = numbers(name, column)
    if (wrong := ~((values == np.round(values)) & (np.abs(values) <= 2**53))).any():
        raise GolfSwingError(f"{name} is empty or no whole number in row {some(np.flatnonzero(wrong) + 1)}.")
    return values.astype(np.int64)


@dataclass(frozen=True, eq=False)
class PointColumns:
    #: (N,) For each pose, its row of the table, or the first of its rows.
    rows: Ints
    #: Empty if the points are only numbered.
    names: tuple[str, ...]
    #: (N, K) for each of "x", "y", "z" and "confidence" that the table has. A point with no column
    #: for its confidence has 1.
    values: dict[str, Floats]


def is_point_column(name: str) -> bool:
    """Whether `point_columns` may read a column of this name."""
    return bool(_WIDE.fullmatch(name := plain_name(name))) or name in (*_FIELDS, *_POINT_COLUMNS)


def point_columns(columns: Mapping[str, Any], kind: str) -> PointColumns | None:
    """The poses in a flat table, or None if it has none.

    A wide table has columns such as `nose_x`, `x_nose` or `x0`. Where some are like `nose_2d_x`, with `kind`
    in the middle, only those count. A long table has a row for each point, with `keypoint`, `x` and `y`.
    """
    if {"x", "y"} <= set(columns) and (key := next((k for k in _POINT_COLUMNS if k in columns), None)):
        return _long(columns, key)
    chosen = [name for name in columns if f"_{kind}_" in name] or list(columns)
    found: dict[str, dict[str, str]] = {}
    for name in chosen:
        if match := _WIDE.fullmatch(name.removeprefix(f"keypoints_{kind}_").replace(f"_{kind}_", "_")):
            field = _FIELDS[match["field"] or match["front"]]
            found.setdefault(match["point"] or match["back"], {})[field] = name
    found = {point: own for point, own in found.items() if own.keys() & {"x", "y"} and "box" not in point}
    if not found:
        return None
    present = {field for own in found.values() for field in own}
    fields = ["x", "y", "z"] if "z" in present else ["x", "y"]
    if lacking := [f"{point} ({axis})" for point, own in found.items() for axis in fields if axis not in own]:
        raise GolfSwingError(f"it has no column for {some(lacking)}. Add it.")
    fields += ["confidence"] if "confidence" in present else []
    points, names = _in_order(list(found))
    count = len(columns[found[points[0]]["x"]])

    def column(name: str | None) -> Floats:
        return np.ones(count) if name is None else numbers(name, columns[name])

    values = {field: np.column_stack([column(found[p].get(field)) for p in points]) for field in fields}
    return PointColumns(np.arange(count), names, values)


def _long(columns: Mapping[str, Any], key: str) -> PointColumns:
    labels = [plain_name(str(label)) for label in columns[key]]
    points, names = _in_order(list(dict.fromkeys(labels)))
    places = {point: place for place, point in enumerate(points)}
    keys = [[str(cell).strip() for cell in columns[name]] for name in _ROW_KEYS if name in columns]
    if not keys:
        raise GolfSwingError("it has a row for each point, and no column `frame` or `id`. Add one.")
    # A point that comes again under the same keys belongs to another person.
    seen: Counter[tuple[str, ...]] = Counter()
    poses: dict[tuple[object, ...], int] = {}
    pose = np.empty(len(labels), np.int64)
    for row, cells in enumerate(zip(*keys, labels, strict=True)):
        seen[cells] += 1
        pose[row] = poses.setdefault((*cells[:-1], seen[cells]), len(poses))
    values = {}
    for name in (name for name in _FIELDS if name in columns):
        values[_FIELDS[name]] = grid = np.full((len(poses), len(points)), np.nan)
        grid[pose, [places[label] for label in labels]] = numbers(name, columns[name])
    return PointColumns(np.unique(pose, return_index=True)[1], names, values)


def _in_order(points: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """Named points stay as they come. Numbered ones are sorted, and have no names."""
    parts = [re.fullmatch(r"(\D*)(\d{1,9})", point) for point in points]
    if not all(parts) or len({part[1] for part in parts if part}) > 1:
        return points, tuple(points)
    by_number = {int(part[2]): part[0] for part in parts if part}
    first = min(min(by_number), 1)
    if lacking := sorted(set(range(first, first + len(points))) - set(by_number)):
        raise GolfSwingError(f"its points are numbered, and it lacks number {some(lacking)}. Give all.")
    return [by_number[number] for number in sorted(by_number)], ()
