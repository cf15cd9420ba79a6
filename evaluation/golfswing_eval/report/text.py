"""Scores as lines and tables of text, for the terminal and the HTML report. Nothing is cut to fit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from golfswing_eval.metrics.intervals import Interval
from golfswing_eval.metrics.precision import NAMES
from golfswing_eval.scores import Comparison, Scores

# The name and unit of each metric whose key does not tell them.
_NAMES = {
    "mpjpe_mm": ("MPJPE", "mm"),
    "p_mpjpe_mm": ("P-MPJPE", "mm"),
    "n_mpjpe_mm": ("N-MPJPE", "mm"),
    "mpjve_mm": ("MPJVE", "mm/frame"),
    "head_speed_error_mps": ("Head speed", "m/s"),
    "impact_speed_error_mps": ("Impact speed", "m/s"),
    "shaft_error_deg": ("Shaft", "deg"),
    "face_error_deg": ("Face", "deg"),
    "pelvis_turn_error_deg": ("Pelvis turn", "deg"),
    "chest_turn_error_deg": ("Chest turn", "deg"),
    "PCE_inner": ("PCE inner six", ""),
    "error_frames": ("Mean error", "frames"),
    "x_factor_error_deg": ("X-factor", "deg"),
    "in_box_share": ("In the box", ""),
    "found_share": ("Marked found", ""),
    "PCK_found": ("PCK of those found", ""),
    "found_far_share": ("Far off, yet found", ""),
}
# As many as fit a terminal of 80 columns. The JSON has all.
_IN_GROUPS = re.compile(r"(p_)?mpjpe_.*|(shaft|face)_.*|AP.*|AR|PCK(10)?|PCE(_inner)?|error_frames|in_box.*")
# A longer table is in the JSON alone.
_MAX_ROWS = 30


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def number(value: float | None, digits: int = 3) -> str:
    return "n/a" if value is None else f"{value:z.{digits}f}"


def label(metric: str, with_unit: bool = True) -> str:
    """A metric's name for people: "P-MPJPE (mm)" for `p_mpjpe_mm`, "Club (mm)" for `mpjpe_club_mm`."""
    name, unit = metric.replace("PCK05", "PCK@0.05").replace("PCK10", "PCK@0.1").replace("_", " "), ""
    if metric.startswith("mpjpe_"):
        name, unit = name[6:-3].capitalize(), "mm"
    name, unit = _NAMES.get(metric, (name, unit))
    return f"{name} ({unit})" if unit and with_unit else name


def facts(scores: Scores) -> dict[str, str]:
    """What was scored, and how."""
    counts = scores.counts | {"swings": scores.swings}
    stated = {"dataset": scores.dataset["identity"], "split": scores.dataset["split"], "task": scores.task}
    stated |= {key: value for key, value in scores.settings.items() if value is not False}
    stated["given"] = ", ".join(scores.facts.given) or "not stated"
    stated |= {"trained_on": scores.facts.trained_on} if scores.facts.trained_on else {}
    stated["scored"] = ", ".join(
        f"{key} {value:,}" for key, value in counts.items() if value is not None and "_" not in key
    )
    if scores.not_confirmed is not None:
        stated["scored"] += f"; rows not confirmed {scores.not_confirmed:,}"
    stated |= {key: "yes" for key, value in stated.items() if value is True}
    return {key.replace("_", " "): "n/a" if value is None else str(value) for key, value in stated.items()}


def summary(scores: Scores, comparisons: Mapping[str, Comparison]) -> list[Table]:
    title = "Errors" if scores.task == "pose3d" else "Scores"
    rows = [
        [label(key), number(value), _span(scores.intervals[key])]
        for key, value in scores.metrics.items()
        if value is not None or key not in NAMES or scores.main_metric == "AP"
    ]
    tables = [Table(title, ["Metric", "Value", "95% interval"], rows)]
    for other, comparison in comparisons.items():
        rows = [
            [label(key), number(one.first), number(one.second), number(one.difference), _span(one.interval)]
            for key, one in comparison.items()
        ]
        header = ["Metric", "This", "Other", "Difference", "95% interval"]
        tables.append(Table(f"Against {other}, paired by swing", header, rows))
    return tables


def breakdowns(scores: Scores) -> list[Table]:
    digits = 1 if scores.task == "pose3d" else 3
    units = " (mm; shaft and face in degrees)" if scores.task == "pose3d" else ""
    count = "Clips" if scores.task == "events" else "Frames"

    def table(key: str, members: Mapping[str, Mapping[str, Any]]) -> Table:
        first = next(iter(members.values()))
        shown = [m for m in first if _IN_GROUPS.fullmatch(m) and scores.metrics[m] is not None]
        columns = [[key.capitalize(), *members]]
        if "frames" in first:
            columns.append([count, *(f"{row['frames']:,}" for row in members.values())])
        columns += [[label(m, False), *(number(row[m], digits) for row in members.values())] for m in shown]
        header, *rows = map(list, zip(*columns, strict=True))
        return Table(f"By {key}{units}", header, rows)

    tables = [table("class", scores.per_class)] if len(scores.per_class) > 1 else []
    groups = {key: members for key, members in scores.groups.items() if 1 < len(members) <= _MAX_ROWS}
    return tables + [table(key, members) for key, members in groups.items()]


def to_text(scores: Scores, comparisons: Mapping[str, Comparison]) -> str:
    stated = [f"{key + ':':15}{value}" for key, value in facts(scores).items()]
    blocks = [stated, list(scores.notes)]
    shown = summary(scores, comparisons) + breakdowns(scores)
    if scores.task == "pose3d":
        errors = [[name, number(value, 1)] for name, value in scores.per_joint.items()]
        shown.append(Table("By joint", ["Joint", "Mean error (mm)"], errors))
    if comparisons:
        blocks[1].append(
            "An interval that excludes 0 shows that two files differ. Two seeds of one model often do."
        )
    for table in shown:
        widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
        rows = [table.header, ["-" * width for width in widths], *table.rows]
        blocks.append([table.title, *(_line(row, widths) for row in rows)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _line(cells: list[str], widths: list[int]) -> str:
    numbers = (cell.rjust(width) for cell, width in zip(cells[1:], widths[1:], strict=True))
    return "  ".join([cells[0].ljust(widths[0]), *numbers])


def _span(interval: Interval | None) -> str:
    return "n/a" if interval is None else f"{number(interval[0])} to {number(interval[1])}"
