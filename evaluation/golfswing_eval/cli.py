"""The `golfswing-eval` command."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from golfswing.cli.console import new_app, run, tell
from golfswing_eval.options import Counting, Ids, TableFormat, Task
from golfswing_schemas.errors import GolfSwingError

app = new_app("Score predictions against a release or a COCO file.")


def _option(text: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, show_default=False, case_sensitive=False)


Predictions = Annotated[
    Path, typer.Argument(help="A table, COCO results, or the output of MMPose or Ultralytics.")
]
Dataset = Annotated[str | None, _option("A release, with any #protocol. Default: golfswing.", metavar="NAME")]
Split = Annotated[str | None, _option("Default: test.", metavar="NAME")]
Annotations = Annotated[Path | None, _option("Score against this COCO file, not a release.", metavar="FILE")]
Part = Annotated[
    str | None, _option("A part of the skeleton, limbs, or shared. Default: all given.", metavar="NAME")
]
Layout = Annotated[str | None, _option("The order of 17 points: coco, or golfer (ours).", metavar="NAME")]
Sigmas = Annotated[str | None, _option("Default: the skeleton's; COCO's for limbs.", metavar="coco|NUMBER")]
IdsOption = Annotated[Ids, _option("source: the ids of the COCO files that the release was imported from.")]
Protocol = Annotated[str | None, _option("Other splits, such as cross-view=side.", metavar="NAME")]
CountingOption = Annotated[Counting, _option("paper: count 3D errors as the GolfPose authors do.")]
Given = Annotated[
    str | None,
    _option(
        "What the model had: nothing, pictures, calibration, true boxes, true 2D, several views.",
        metavar="A,B",
    ),
]
Categories = Annotated[str | None, _option("What your category numbers mean.", metavar="0=golfer,1=club")]
MeasuredOnly = Annotated[bool, _option("Leave out true points that were filled in.", "--measured-only")]
ConfirmedOnly = Annotated[bool, _option("Leave out rows that no picture confirmed.", "--confirmed-only")]
AsGiven = Annotated[bool, _option("Score what looks like a mistake, such as swapped sides.", "--as-given")]
Against = Annotated[
    list[Path] | None, _option("Other predictions to compare with. May recur.", metavar="FILE")
]
Json = Annotated[Path | None, _option("Write all figures here.", "--json", metavar="FILE")]
Html = Annotated[Path | None, _option("Write a report with plots and the worst frames here.", metavar="FILE")]


@app.command()
def boxes(
    predictions: Predictions,
    dataset: Dataset = None,
    protocol: Protocol = None,
    split: Split = None,
    annotations: Annotations = None,
    part: Annotated[str | None, _option("Score this one class. Default: each.", metavar="NAME")] = None,
    ids: IdsOption = "release",
    categories: Categories = None,
    confirmed_only: ConfirmedOnly = False,
    given: Given = None,
    as_given: AsGiven = False,
    against: Against = None,
    json_file: Json = None,
    html: Html = None,
) -> None:
    """COCO box AP and AR."""
    _score("boxes", **locals())


@app.command()
def keypoints(
    predictions: Predictions,
    dataset: Dataset = None,
    protocol: Protocol = None,
    split: Split = None,
    annotations: Annotations = None,
    part: Part = None,
    layout: Layout = None,
    sigmas: Sigmas = None,
    area: Annotated[str | None, _option("The part whose box scales OKS.", metavar="NAME")] = None,
    ids: IdsOption = "release",
    categories: Categories = None,
    measured_only: MeasuredOnly = False,
    confirmed_only: ConfirmedOnly = False,
    given: Given = None,
    as_given: AsGiven = False,
    against: Against = None,
    json_file: Json = None,
    html: Html = None,
) -> None:
    """2D keypoint AP and AR by OKS, the club's AP, and PCK; on a public set, its usual measure."""
    _score("keypoints", **locals())


@app.command()
def pose3d(
    predictions: Predictions,
    dataset: Dataset = None,
    protocol: Protocol = None,
    split: Split = None,
    part: Part = None,
    layout: Layout = None,
    counting: CountingOption = "default",
    measured_only: MeasuredOnly = False,
    confirmed_only: ConfirmedOnly = False,
    given: Given = None,
    as_given: AsGiven = False,
    against: Against = None,
    json_file: Json = None,
    html: Html = None,
) -> None:
    """MPJPE and its relatives, and the errors of what coaches measure."""
    _score("pose3d", **locals())


@app.command()
def events(
    predictions: Annotated[Path, typer.Argument(help="A table with the frame of each of the eight events.")],
    dataset: Dataset = None,
    protocol: Protocol = None,
    split: Annotated[
        str | None, _option("Default: test. For GolfDB: 1 to 4, or all.", metavar="NAME")
    ] = None,
    annotations: Annotated[
        Path | None, _option("Score against golfDB.mat, not a release.", metavar="FILE")
    ] = None,
    confirmed_only: ConfirmedOnly = False,
    given: Given = None,
    as_given: AsGiven = False,
    against: Against = None,
    json_file: Json = None,
) -> None:
    """The share of swing events found in time: GolfDB's PCE."""
    _score("events", **locals(), html=None)


@app.command()
def table(
    files: Annotated[
        list[str], typer.Argument(help="Predictions or --json results, each as FILE or NAME=FILE.")
    ],
    dataset: Dataset = None,
    protocol: Protocol = None,
    split: Split = None,
    annotations: Annotations = None,
    part: Part = None,
    layout: Layout = None,
    counting: CountingOption = "default",
    measured_only: MeasuredOnly = False,
    confirmed_only: ConfirmedOnly = False,
    task: Annotated[Task | None, _option("Default: told from each file's columns.")] = None,
    metrics: Annotated[str | None, _option("The columns, by their keys in the JSON.", metavar="A,B")] = None,
    by: Annotated[
        str | None,
        _option(
            "Add columns for each camera, phase… or none. Default: seen and unseen views.", metavar="GROUP"
        ),
    ] = None,
    intervals: Annotated[bool, typer.Option(help="Show each figure's 95% interval.")] = True,
    format: Annotated[TableFormat | None, _option("Default: by the ending of --out, else markdown.")] = None,
    out: Annotated[Path | None, _option("Write the table to this new file.", metavar="FILE")] = None,
) -> None:
    """One table of several models, and with --json results, of several datasets side by side.

    Files of one name, or that differ only as seed0, seed1, make one row, and are averaged on each dataset.
    """
    from golfswing.files.atomic import new_file
    from golfswing.files.textfiles import write_text
    from golfswing_eval.report.files import name_runs
    from golfswing_eval.report.table import table

    if out and out.exists():
        raise GolfSwingError(f"{out} exists already. Choose another name, or remove it.")
    values: dict[str, Any] = {"dataset": dataset, "protocol": protocol, "split": split, "part": part}
    values |= {"annotations": annotations, "layout": layout}
    values |= {"counting": counting, "measured_only": measured_only, "confirmed_only": confirmed_only}
    models = {
        name: [_result(path, task, values) for path in paths] for name, paths in name_runs(files).items()
    }
    endings: dict[str, TableFormat] = {".tex": "latex", ".csv": "csv"}
    format = format or endings.get(out.suffix.lower() if out else "", "markdown")
    columns = [name.strip() for name in metrics.split(",")] if metrics else None
    text = table(models, format, columns, by=by and by.lower(), intervals=intervals)
    if out:
        with new_file(out) as staged:
            write_text(staged, text)
    print(f"Wrote {out}." if out else text.rstrip("\n"))


@app.command()
def template(
    task: Annotated[Task, typer.Argument(case_sensitive=False)],
    out: Annotated[Path, _option("A new .csv, .parquet, .npz or .json file.", metavar="FILE")],
    dataset: Dataset = None,
    protocol: Protocol = None,
    split: Split = None,
    part: Annotated[str | None, _option("For a model of this part alone.", metavar="NAME")] = None,
) -> None:
    """Write a submission with the right ids and shapes, to fill in."""
    from golfswing_eval.io.template import blank_submission, flatten, write_csv, write_submission
    from golfswing_eval.scoring import open_truth

    release, split = open_truth(task, dataset, protocol), split or "test"
    part = part and part.lower()
    columns = blank_submission(task, release, split, part)
    if out.suffix.lower() == ".csv":
        write_csv(out, flatten(columns, release, split, part))
    else:
        write_submission(out, columns)
    print(f"Wrote {out}, for the split '{split}' of {release.manifest.identity}. Fill in the blanks.")
    for name, values in columns.items():
        print(f"  {name}: {values.shape}")


def _parse_categories(text: str) -> dict[int, str]:
    pairs = [re.fullmatch(r"\s*(-?[0-9]{1,18})\s*=\s*(.+?)\s*", item) for item in text.split(",")]
    found = {int(pair[1]): pair[2] for pair in pairs if pair}
    if len(found) < len(pairs):
        raise GolfSwingError(f"--categories gives each number once, as in 0=golfer,1=club; not '{text}'.")
    return found


def _options(values: dict[str, Any]) -> dict[str, Any]:
    """The command's options as `evaluate` takes them."""
    options = values | {
        key: values[key].lower() for key in ("part", "layout", "area", "sigmas") if values.get(key)
    }
    if values.get("categories") is not None:
        options["categories"] = _parse_categories(values["categories"])
    return options


def _score(
    task: Task, against: list[Path] | None, json_file: Path | None, html: Path | None, **values: Any
) -> None:
    from golfswing_eval import compare, evaluate, score
    from golfswing_eval.report import files
    from golfswing_eval.report.text import to_text

    scorer, predictions = score if values.pop("as_given") else evaluate, values.pop("predictions")
    files.check_targets({"--json": json_file, "--html": html})
    scores, comparisons = scorer(task, predictions, **_options(values)), {}
    for path in against or ():
        comparisons[str(path)] = compare(scores, other := scorer(task, path, **_options(values)))
        for remark in other.remarks:
            tell(f"{path}: {remark}")
    print(to_text(scores, comparisons))
    if json_file:
        files.write_result("--json", json_file, files.to_json(scores, comparisons))
    if html:
        from golfswing_eval.report.html import to_html

        files.write_result("--html", html, to_html(scores, comparisons))


def _result(path: Path, task: Task | None, values: dict[str, Any]) -> Mapping[str, Any]:
    """What `--json` wrote to a file, or the same for a file of predictions."""
    from golfswing_eval import evaluate
    from golfswing_eval.io.submissions import task_of
    from golfswing_eval.report.files import read_result

    if (result := read_result(path)) is None:
        scores = evaluate(task or task_of(path), path, **_options(values))
        for remark in scores.remarks:
            tell(f"{path}: {remark}")
        return scores.to_dict()
    if unused := [key for key, value in values.items() if value and value != "default"]:
        tell(f"{path} is scored already, so --{unused[0].replace('_', '-')} does not apply to it.")
    return result


def main() -> None:
    # The matrices are small. More threads would only spin, from the moment that numpy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run(app)
