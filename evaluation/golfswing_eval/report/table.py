"""Several models' scores on one dataset or several, as one table in Markdown, LaTeX or CSV."""

import csv
import io
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, get_args

from golfswing_eval.io.template import as_cell
from golfswing_eval.metrics.intervals import is_share
from golfswing_eval.options import TableFormat
from golfswing_eval.report.files import Result
from golfswing_eval.report.text import label, number
from golfswing_eval.report.typesetting import Cell, Sheet, latex, markdown
from golfswing_eval.scores import LEARNT_LABELS, Scores, main_metric
from golfswing_eval.truth.groups import UNSEEN
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.submission import PRIVILEGES

_HEADLINES = re.compile(r"AP(50|_.*)?|PCK(10)?|in_box_share|(p_)?mpjpe_.*|shaft_error_deg|PCE(_inner)?")
_MAX_CELL_LETTERS = 24
_BOLD = "Bold is the best of the rows that were scored alike, and given the same true labels and views."
_AGREEMENT = "Scores against a model's labels measure agreement with that model."
_CORRECTED = "Only people's points among a model's labels are scored. They may be few, and the hardest."

#: Tells datasets apart: the fingerprint of the labels, the split and the protocol.
_Data = tuple[str | None, ...]


@dataclass(frozen=True)
class _Column:
    data: _Data
    metric: str
    #: A group and one of its members, such as ("camera", "side"). None for the whole split.
    member: tuple[str, str] | None = None


@dataclass(frozen=True)
class _Row:
    name: str
    task: str
    runs: dict[_Data, list[Result]] = field(default_factory=dict)

    @property
    def results(self) -> list[Result]:
        return [run for runs in self.runs.values() for run in runs]

    def figure(self, column: _Column) -> tuple[float | None, float | None, Sequence[float] | None]:
        """The mean over the runs; their standard deviation if several; the 95% interval if one."""
        runs, member = self.runs.get(column.data, []), column.member
        tables = [
            run["groups"].get(member[0], {}).get(member[1], {}) if member else run["metrics"] for run in runs
        ]
        values = [one.get(column.metric) for one in tables]
        if not values or None in values:
            return None, None, None
        if len(values) > 1:
            return statistics.fmean(values), statistics.stdev(values), None
        return values[0], None, None if member else runs[0]["intervals"].get(column.metric)

    def comparison_key(self, data: _Data) -> object:
        """The best figure on a dataset is chosen among the rows for which this is equal."""
        run = self.runs[data][0]
        return self.task, _settings(run), set(run.get("given", ())) & set(PRIVILEGES)


def table(
    models: Mapping[str, Scores | Result | Sequence[Scores | Result]],
    format: TableFormat = "markdown",
    metrics: Sequence[str] | None = None,
    *,
    by: str | None = None,
    intervals: bool = True,
) -> str:
    """The text of a table with a row for each model and task, and columns for each dataset.

    A model has one score or several: on other datasets, or from other seeds. One run gives a figure with its
    95% interval, and several their mean ± standard deviation. `metrics` chooses the columns. `by` adds one
    for each member of a group, such as "camera": by default for seen and unseen views, and "none" for none.
    """
    if format not in get_args(TableFormat):
        raise GolfSwingError(f"A table's format is markdown, latex or csv, not '{format}'.")
    rows, datasets = _rows(models), dict[_Data, list[Result]]()
    for row in rows:
        for data, runs in row.runs.items():
            datasets.setdefault(data, []).extend(runs)
    for data in datasets:
        _require_same_labels([(row.name, run) for row in rows for run in row.runs.get(data, ())])
    columns = _columns(datasets, metrics, by, everything=format == "csv")
    if format == "csv":
        return _csv(rows, columns)

    words, notes = _text_columns(rows, datasets)
    titles = _titles(datasets)
    headings = [("", heading) for heading in words]
    for column in columns:
        title = titles[column.data] if len(titles) > 1 else ""
        headings.append((title, column.member[1] if column.member else label(column.metric)))
    cells = [
        [Cell(texts[n]) for texts in words.values()] + [_cell(row, rows, c, intervals) for c in columns]
        for n, row in enumerate(rows)
    ]
    sheet = Sheet(headings, len(words), cells, " ".join([_caption(datasets, cells), *notes]))
    return markdown(sheet) if format == "markdown" else latex(sheet)


def _rows(models: Mapping[str, Scores | Result | Sequence[Scores | Result]]) -> list[_Row]:
    rows: dict[tuple[str, str], _Row] = {}
    for name, runs in models.items():
        for run in runs if isinstance(runs, Sequence) else [runs]:
            result = run.to_dict() if isinstance(run, Scores) else run
            row = rows.setdefault((name, result["task"]), _Row(name, result["task"]))
            data = tuple(result["dataset"].get(key) for key in ("fingerprint", "split", "protocol"))
            same = row.runs.setdefault(data, [])
            if same and (_settings(same[0]), _given(same)) != (_settings(result), _given([result])):
                raise GolfSwingError(f"The runs of {name} have different options or inputs. Name them apart.")
            same.append(result)
    if not rows:
        raise GolfSwingError("A table needs at least one score.")
    return list(rows.values())


def _require_same_labels(runs: Sequence[tuple[str, Result]]) -> None:
    """Refuse the named runs on one dataset if two of a task were scored on different shares of its labels.

    They may be of different parts of the skeleton, as each row names its part.
    """
    for (name, run), (other_name, other) in combinations(runs, 2):
        if run["task"] != other["task"]:
            continue
        ours, theirs = _settings(run), _settings(other)
        start = f"{name} and {other_name} cannot share a table for {_scored_on(run)}:"
        for key, labels in (("measured_only", "measured or corrected"), ("confirmed_only", "confirmed")):
            if ours.get(key) != theirs.get(key):
                raise GolfSwingError(
                    f"{start} {name if key in ours else other_name} was scored only on the labels that are "
                    f"{labels}, and the other on all. Score both with --{key.replace('_', '-')}."
                )
        if ours == theirs and run["counts"].get("frames") != other["counts"].get("frames"):
            raise GolfSwingError(f"{start} they were scored on different frames. Score both on the same.")


def _text_columns(
    rows: Sequence[_Row], datasets: Mapping[_Data, list[Result]]
) -> tuple[dict[str, list[str]], list[str]]:
    """The cells that describe each row, by heading; and for the caption, what would make them too wide."""
    scored, trained = [_describe(row, datasets) for row in rows], [_trained_on(row.results) for row in rows]
    notes = []
    if len(set(scored)) == 1:
        notes, scored = [f"Scored: {scored[0]}."], []
    if max(map(len, trained)) > _MAX_CELL_LETTERS:
        keys = {text: f"({n})" for n, text in enumerate(dict.fromkeys(filter(None, trained)), 1)}
        notes.append(f"Trained on: {'; '.join(f'{key} {text}' for text, key in keys.items())}.")
        trained = [keys.get(text, "") for text in trained]
    runs = [max(map(len, row.runs.values())) for row in rows]
    columns = {
        "Model": [row.name for row in rows],
        "Scored": scored,
        "Runs": [*map(str, runs)] if max(runs) > 1 else [],
        "Given": [_given(row.results) for row in rows],
        "Trained on": trained,
    }
    return {heading: cells for heading, cells in columns.items() if any(cells)}, notes


def _columns(
    datasets: Mapping[_Data, list[Result]], metrics: Sequence[str] | None, by: str | None, everything: bool
) -> list[_Column]:
    """By default the headline metrics of one dataset, and the main ones of several."""
    known = {
        data: dict.fromkeys(key for run in runs for key, value in run["metrics"].items() if value is not None)
        for data, runs in datasets.items()
    }
    if unknown := set(metrics or ()).difference(*known.values()):
        listed = some((key for keys in known.values() for key in keys), 50)
        raise GolfSwingError(f"No model has the metric {some(sorted(unknown))}. They have {listed}.")
    groups = [key for runs in datasets.values() for run in runs for key in run["groups"]]
    if by and by not in (*groups, "none"):
        raise GolfSwingError(f"No score is grouped by '{by}'. Give {some([*groups, 'none'], 12)}.")

    columns = []
    for data, runs in datasets.items():
        main = metrics or [run.get("main_metric") or main_metric(run["task"]) for run in runs]
        members = dict.fromkeys(name for run in runs for name in run["groups"].get(by or "view", ()))
        apart = [(by or "view", name) for name in members if len(members) > 1 and (by or UNSEEN in members)]
        for metric in metrics or known[data]:
            usual = everything or metric in main or (len(datasets) == 1 and _HEADLINES.fullmatch(metric))
            if usual and metric in known[data]:
                columns.append(_Column(data, metric))
                if metric in main:
                    columns += [_Column(data, metric, member) for member in apart]
    return columns


def _cell(row: _Row, rows: Sequence[_Row], column: _Column, intervals: bool) -> Cell:
    (mean, deviation, interval), digits = row.figure(column), 3 if is_share(column.metric) else 1
    if mean is None:
        applies = any(column.metric in run["metrics"] for run in row.runs.get(column.data, ()))
        return Cell("n/a" if applies else "")
    rivals = [
        value
        for other in rows
        if (value := other.figure(column)[0]) is not None
        and other.comparison_key(column.data) == row.comparison_key(column.data)
    ]
    best = max(rivals) if is_share(column.metric) and column.metric != "found_far_share" else min(rivals)
    spread = f"({' to '.join(number(end, digits) for end in interval)})" if interval and intervals else ""
    return Cell(
        number(mean, digits),
        len(rivals) > 1 and number(mean, digits) == number(best, digits),
        spread if deviation is None else f"± {number(deviation, digits)}",
    )


def _settings(result: Result) -> dict[str, Any]:
    """What changes the meaning of a figure."""
    return {key: value for key, value in result["settings"].items() if key not in ("ids", "layout") and value}


def _given(results: Sequence[Result]) -> str:
    return " or ".join(dict.fromkeys(", ".join(run.get("given", ())) or "not stated" for run in results))


def _trained_on(results: Sequence[Result]) -> str:
    sources = (source for run in results for source in run.get("trained_on", "").split("; "))
    return "; ".join(filter(None, dict.fromkeys(sources)))


def _scored_on(result: Result) -> str:
    split = result["dataset"]["split"]
    return str(result["dataset"]["identity"]) + (f", split {split}" if split else "")


def _titles(datasets: Mapping[_Data, list[Result]]) -> dict[_Data, str]:
    """Short names for the datasets, or their whole identities if those do not tell them apart."""

    def short(about: Mapping[str, Any]) -> str:
        name = f"{about['name']}#{about['protocol']}" if about.get("protocol") else str(about["name"])
        if about["split"] not in (None, "test"):
            name += f" {about['split']}"
        return f"{name} (simulated)" if about["origin"] == "simulated" else name

    titles = {data: short(runs[0]["dataset"]) for data, runs in datasets.items()}
    distinct = len(set(titles.values())) == len(titles)
    return titles if distinct else {data: _scored_on(runs[0]) for data, runs in datasets.items()}


def _describe(row: _Row, datasets: Mapping[_Data, list[Result]]) -> str:
    """The task, what is not the default, and whatever differs from another row of that task."""
    parts, words = [], []
    for data, (run, *_) in row.runs.items():
        others = [other["settings"] for other in datasets[data] if other["task"] == row.task]
        for key, value in _settings(run).items():
            differs = any(settings.get(key) != value for settings in others)
            if key == "part":
                parts += [value] if differs or len(datasets) == 1 else []
            elif value is True:
                words.append(key.replace("_", " "))
            elif value == "paper" or (differs and value != run["settings"].get("part")):
                words.append(f"{key} {value}")
        if run.get("learnt_labels"):
            words.append("trained on model labels")
    return ", ".join(dict.fromkeys([f"{row.task}: {some(parts)}" if parts else row.task, *words]))


def _caption(datasets: Mapping[_Data, list[Result]], cells: list[list[Cell]]) -> str:
    results, flat = [run for runs in datasets.values() for run in runs], [c for row in cells for c in row]
    unconfirmed = max(run["counts"].get("not_confirmed") or 0 for run in results)
    by_model = [run["settings"] for run in results if run["dataset"].get("labelled_by") == "model"]
    sentences = {
        "; ".join(_scored_on(runs[0]) for runs in datasets.values()) + ".": True,
        "In brackets, the 95% interval over swings.": any(cell.spread.startswith("(") for cell in flat),
        "After ±, the standard deviation over runs.": any(cell.spread.startswith("±") for cell in flat),
        _BOLD: any(cell.bold for cell in flat),
        "Simulated data.": all(run["dataset"]["origin"] == "simulated" for run in results),
        _AGREEMENT: any(not settings.get("measured_only") for settings in by_model),
        LEARNT_LABELS: any(run.get("learnt_labels") for run in results),
        _CORRECTED: any(settings.get("measured_only") for settings in by_model),
        f"Up to {unconfirmed:,} scored rows are not confirmed against the pictures.": unconfirmed,
    }
    return " ".join(sentence for sentence, holds in sentences.items() if holds)


def _csv(rows: list[_Row], columns: list[_Column]) -> str:
    """A line for each model, task and dataset."""
    writer = csv.writer(output := io.StringIO(), lineterminator="\n")
    figures = dict.fromkeys((column.metric, column.member) for column in columns)
    names = [metric + (f"_{member[1]}" if member else "") for metric, member in figures]
    endings = [name + ending for name in names for ending in ("", "_sd", "_low", "_high")]
    writer.writerow(["model", "scored", "dataset", "runs", "not_confirmed", *endings, "given", "trained_on"])
    for row in rows:
        for data, runs in row.runs.items():
            alike = {data: [other.runs[data][0] for other in rows if data in other.runs]}
            words = row.name, _describe(_Row(row.name, row.task, {data: runs}), alike), _scored_on(runs[0])
            cells: list[object] = [*map(as_cell, words), len(runs), runs[0]["counts"].get("not_confirmed")]
            for mean, deviation, interval in (row.figure(_Column(data, *figure)) for figure in figures):
                cells += [mean, deviation, *(interval or (None, None))]
            writer.writerow([*cells, _given(runs), as_cell(_trained_on(runs))])
    return output.getvalue()
