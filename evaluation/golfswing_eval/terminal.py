"""Scores as text for a terminal or a log. Nothing is wrapped or cut to fit, so no digit is ever lost."""

from golfswing_eval import tables
from golfswing_eval.comparison import Comparison
from golfswing_eval.scores import Scores


def to_text(scores: Scores, comparison: Comparison | None) -> str:
    facts = [f"{key + ':':15}{value}" for key, value in tables.facts(scores).items()]
    blocks = [facts, list(scores.notes)]
    shown = tables.summary(scores, comparison) + tables.breakdowns(scores)
    if scores.task == "pose3d":
        shown += tables.joints(scores)
    for table in shown:
        widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
        rows = [table.header, ["-" * width for width in widths], *table.rows]
        blocks.append([table.title, *(_line(row, widths) for row in rows)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _line(cells: list[str], widths: list[int]) -> str:
    numbers = (cell.rjust(width) for cell, width in zip(cells[1:], widths[1:], strict=True))
    return "  ".join([cells[0].ljust(widths[0]), *numbers])
