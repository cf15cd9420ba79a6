"""Several models' scores as one table, in Markdown, LaTeX or CSV."""

import csv
import io
import json
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import msgspec

from golfswing.files.textfiles import read_json
from golfswing_eval.io.template import as_cell
from golfswing_eval.options import TableFormat
from golfswing_eval.report.text import label, number
from golfswing_eval.scores import FORMAT, Scores
from golfswing_schemas.errors import GolfSwingError, some

#: What `Scores.to_dict` gives and `--json` writes.
Result = Mapping[str, Any]

_HEADLINES = re.compile(r"AP(50|_.*)?|PCK10|(p_)?mpjpe_.*|shaft_error_deg|PCE(_inner)?")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"}


class _Dataset(TypedDict):
    identity: str
    fingerprint: str
    origin: str
    split: str | None
    protocol: NotRequired[str | None]


class _Stored(TypedDict):
    """What a table reads of a result file."""

    task: str
    dataset: _Dataset
    settings: dict[str, Any]
    counts: dict[str, int | None]
    metrics: dict[str, float | None]
    intervals: dict[str, tuple[float, float] | None]


@dataclass(frozen=True)
class _Row:
    name: str
    runs: list[Result]

    def figure(self, metric: str) -> tuple[float | None, float | None, Sequence[float] | None]:
        """The mean over the runs; their standard deviation if several; the 95% interval if one."""
        values = [run["metrics"].get(metric) for run in self.runs]
        if None in values:
            return None, None, None
        if len(values) > 1:
            return statistics.fmean(values), statistics.stdev(values), None
        return values[0], None, self.runs[0]["intervals"].get(metric)


def table(
    models: Mapping[str, Scores | Result | Sequence[Scores | Result]],
    format: TableFormat = "markdown",
    metrics: Sequence[str] | None = None,
) -> str:
    """The text of a table with a row for each model, from its scores or from those of several seeds.

    One run gives a figure with its 95% interval, and several their mean ± standard deviation. `metrics`
    chooses the columns. Raises `GolfSwingError` unless all were scored on the same labels and split.
    """
    rows: dict[tuple[str, str], _Row] = {}
    for name, runs in models.items():
        for run in runs if isinstance(runs, Sequence) else [runs]:
            result = run.to_dict() if isinstance(run, Scores) else run
            row = rows.setdefault((name, result["task"]), _Row(name, []))
            if row.runs and _settings(row.runs[0]) != _settings(result):
                raise GolfSwingError(
                    f"The runs of {name} were scored with different options. Name them apart."
                )
            row.runs.append(result)
    results = [run for row in rows.values() for run in row.runs]
    labels = {(*map(r["dataset"].get, ("fingerprint", "split", "protocol")),): _scored_on(r) for r in results}
    if len(labels) != 1:
        raise GolfSwingError(
            f"A table needs scores on one split of one dataset, not on: {some(labels.values()) or 'none'}."
        )
    known = list(
        dict.fromkeys(key for run in results for key, value in run["metrics"].items() if value is not None)
    )
    if unknown := set(metrics or ()) - set(known):
        raise GolfSwingError(
            f"No model has the metric {some(sorted(unknown))}. They have {', '.join(known)}."
        )
    if format == "csv":
        return _csv(list(rows.values()), metrics or known)
    if format not in ("markdown", "latex"):
        raise GolfSwingError(f"A table's format is markdown, latex or csv, not '{format}'.")

    shown = metrics or [metric for metric in known if _HEADLINES.fullmatch(metric)]
    lines = [["Model", "Scored", "Runs", *map(label, shown)]]
    lines += [
        [row.name, _describe(row, results), str(len(row.runs)), *(_cell(row, m) for m in shown)]
        for row in rows.values()
    ]
    caption = f"{_scored_on(results[0])}. In brackets, the 95% interval over swings;"
    caption += " after ±, the standard deviation over runs."
    if results[0]["dataset"]["origin"] == "simulated":
        caption += " Simulated data."
    if doubtful := max(run["counts"].get("not_confirmed") or 0 for run in results):
        caption += f" Up to {doubtful:,} scored rows are not confirmed against the pictures."
    return _markdown(lines, caption) if format == "markdown" else _latex(lines, caption)


def name_runs(arguments: Sequence[str]) -> dict[str, list[Path]]:
    """The files of each model. An argument is NAME=FILE, or a file, whose name less any `seed3` is taken."""
    pairs = [
        ("", text) if "=" not in text or Path(text).exists() else text.split("=", 1) for text in arguments
    ]
    paths = [Path(file) for _, file in pairs]
    if len({path.resolve() for path in paths}) < len(paths):
        raise GolfSwingError("A file is named twice. Give each once.")
    stems = [path.with_suffix("") if path.is_file() else path for path in paths]
    in_folders = len({stem.name for stem in stems}) < len(stems)
    models: dict[str, list[Path]] = {}
    for (name, _), path, stem in zip(pairs, paths, stems, strict=True):
        own = stem.as_posix() if in_folders else stem.name
        models.setdefault(name or re.sub(r"(?i)[-_./ ]*seed[-_= ]?\d+", "", own) or "model", []).append(path)
    return models


def read_result(path: Path) -> Result | None:
    """What `--json` wrote to this file, or None for a file of another kind."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        if json.dumps(FORMAT).encode() not in file.read(100):
            return None
    try:
        return msgspec.convert(read_json(path), _Stored)
    except msgspec.ValidationError as error:
        raise GolfSwingError(
            f"{path}: this result is damaged ({error}). Write it again with --json."
        ) from None


def _settings(result: Result) -> dict[str, Any]:
    """What changes the meaning of a figure."""
    return {key: value for key, value in result["settings"].items() if key not in ("ids", "layout") and value}


def _scored_on(result: Result) -> str:
    split = result["dataset"]["split"]
    return str(result["dataset"]["identity"]) + (f", split {split}" if split else "")


def _describe(row: _Row, results: Sequence[Result]) -> str:
    """The task and part, what is not the default, and whatever differs from another row of that task."""
    task, own = row.runs[0]["task"], _settings(row.runs[0])
    words = [f"{task}: {own.pop('part')}" if "part" in own else task]
    for key, value in own.items():
        if value is True:
            words.append(key.replace("_", " "))
        elif value == "paper" or any(r["task"] == task and r["settings"].get(key) != value for r in results):
            words += [f"{key} {value}"] if value != row.runs[0]["settings"].get("part") else []
    return ", ".join(words)


def _cell(row: _Row, metric: str) -> str:
    (mean, deviation, interval), digits = (
        row.figure(metric),
        3 if metric.startswith(("AP", "AR", "PC")) else 1,
    )
    if mean is None:
        return "n/a" if metric in row.runs[0]["metrics"] else ""
    if deviation is not None:
        return f"{number(mean, digits)} ± {number(deviation, digits)}"
    return number(mean, digits) + (
        f" ({' to '.join(number(end, digits) for end in interval)})" if interval else ""
    )


def _markdown(lines: list[list[str]], caption: str) -> str:
    def text(words: str) -> str:
        # An underscore inside a word is no emphasis.
        return re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(words.split()))

    header, *rows = ("| " + " | ".join(map(text, line)) + " |" for line in lines)
    return "\n".join([header, "|---|---|" + "--:|" * (len(lines[0]) - 2), *rows, "", text(caption), ""])


def _latex(lines: list[list[str]], caption: str) -> str:
    def text(words: str) -> str:
        return " ".join(words.split()).translate(str.maketrans(_LATEX))

    header, *rows = (" & ".join(map(text, line)) + r" \\" for line in lines)
    start = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{text(caption)}}}",
        rf"\begin{{tabular}}{{ll{'r' * (len(lines[0]) - 2)}}}",
    ]
    return "\n".join(
        [*start, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}", ""]
    )


def _csv(rows: list[_Row], metrics: Sequence[str]) -> str:
    writer = csv.writer(output := io.StringIO(), lineterminator="\n")
    columns = [metric + ending for metric in metrics for ending in ("", "_sd", "_low", "_high")]
    writer.writerow(["model", "scored", "dataset", "runs", "not_confirmed", *columns])
    for row in rows:
        words = row.name, _describe(row, [other.runs[0] for other in rows]), _scored_on(row.runs[0])
        cells: list[object] = [
            *map(as_cell, words),
            len(row.runs),
            row.runs[0]["counts"].get("not_confirmed"),
        ]
        for mean, deviation, interval in map(row.figure, metrics):
            cells += [mean, deviation, *(interval or (None, None))]
        writer.writerow(cells)
    return output.getvalue()
