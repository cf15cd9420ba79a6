"""The `golfswing-eval` command."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from golfswing.cli.console import new_app, run, tell
from golfswing_eval.options import Ids, Protocol, Task
from golfswing_schemas.errors import GolfSwingError

app = new_app("Score predictions against a release or a COCO file.")


def _option(text: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, show_default=False, case_sensitive=False)


Predictions = Annotated[Path, typer.Argument(help="A table (.parquet, .npz), or in 2D COCO results (.json).")]
Dataset = Annotated[str | None, _option("A release's name or folder. Default: golfswing.", metavar="NAME")]
Split = Annotated[str | None, _option("Default: test.", metavar="NAME")]
Annotations = Annotated[Path | None, _option("Score against this COCO file, not a release.", metavar="FILE")]
Part = Annotated[str | None, _option("A part of the skeleton, or limbs. Default: all given.", metavar="NAME")]
Layout = Annotated[str | None, _option("The order of 17 points: coco, or golfer (ours).", metavar="NAME")]
Sigmas = Annotated[str | None, _option("Default: the skeleton's; COCO's for limbs.", metavar="coco|NUMBER")]
IdsOption = Annotated[Ids, _option("source: the ids of the COCO files that the release was imported from.")]
Counting = Annotated[Protocol, _option("paper: count 3D errors as the authors do. In 2D it changes nothing.")]
Categories = Annotated[str | None, _option("What your category numbers mean.", metavar="0=golfer,1=club")]
MeasuredOnly = Annotated[bool, _option("Leave out true points that were filled in.", "--measured-only")]
Against = Annotated[Path | None, _option("Other predictions to compare with, by swing.", metavar="FILE")]
Json = Annotated[Path | None, _option("Write all figures here.", "--json", metavar="FILE")]
Html = Annotated[Path | None, _option("Write a report with plots and the worst frames here.", metavar="FILE")]


@app.command()
def boxes(
    predictions: Predictions,
    dataset: Dataset = None,
    split: Split = None,
    annotations: Annotations = None,
    part: Annotated[str | None, _option("Score this one class. Default: each.", metavar="NAME")] = None,
    ids: IdsOption = "release",
    categories: Categories = None,
    protocol: Counting = "default",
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
    split: Split = None,
    annotations: Annotations = None,
    part: Part = None,
    layout: Layout = None,
    sigmas: Sigmas = None,
    area: Annotated[str | None, _option("The part whose box scales OKS.", metavar="NAME")] = None,
    ids: IdsOption = "release",
    categories: Categories = None,
    protocol: Counting = "default",
    measured_only: MeasuredOnly = False,
    against: Against = None,
    json_file: Json = None,
    html: Html = None,
) -> None:
    """2D keypoint AP and AR, by OKS."""
    _score("keypoints", **locals())


@app.command()
def pose3d(
    predictions: Predictions,
    dataset: Dataset = None,
    split: Split = None,
    part: Part = None,
    layout: Layout = None,
    protocol: Counting = "default",
    measured_only: MeasuredOnly = False,
    against: Against = None,
    json_file: Json = None,
    html: Html = None,
) -> None:
    """MPJPE and its relatives, and the errors of the club."""
    _score("pose3d", **locals())


@app.command()
def template(
    task: Annotated[Task, typer.Argument(case_sensitive=False)],
    out: Annotated[Path, _option("A new .parquet, .npz or .json file.", metavar="FILE")],
    dataset: Dataset = None,
    split: Split = None,
    part: Annotated[str | None, _option("For a model of this part alone.", metavar="NAME")] = None,
) -> None:
    """Write a submission with the right ids and shapes, to fill in."""
    from golfswing.home import ALIAS
    from golfswing.store.resolve import open_release
    from golfswing_eval.io.template import blank_submission, write_submission

    release, split = open_release(dataset or ALIAS), split or "test"
    write_submission(out, columns := blank_submission(task, release, split, part and part.lower()))
    print(f"Wrote {out}, for the split '{split}' of {release.manifest.identity}. Fill in the blanks.")
    for name, values in columns.items():
        print(f"  {name}: {values.shape}")


def _parse_categories(text: str) -> dict[int, str]:
    pairs = [re.fullmatch(r"\s*(-?[0-9]{1,18})\s*=\s*(.+?)\s*", item) for item in text.split(",")]
    found = {int(pair[1]): pair[2] for pair in pairs if pair}
    if len(found) < len(pairs):
        raise GolfSwingError(f"--categories gives each number once, as in 0=golfer,1=club; not '{text}'.")
    return found


def _score(task: Task, against: Path | None, json_file: Path | None, html: Path | None, **given: Any) -> None:
    from golfswing_eval import compare, evaluate
    from golfswing_eval.report import files
    from golfswing_eval.report.text import to_text

    given |= {key: given[key].lower() for key in ("part", "layout", "area", "sigmas") if given.get(key)}
    if given.get("categories") is not None:
        given["categories"] = _parse_categories(given["categories"])
    files.check_targets({"--json": json_file, "--html": html})
    scores, comparison = evaluate(task, given.pop("predictions"), **given), None
    if against:
        comparison = compare(scores, other := evaluate(task, against, **given))
        for remark in other.remarks:
            tell(f"{against}: {remark}")
    print(to_text(scores, comparison))
    if json_file:
        files.write_result("--json", json_file, files.to_json(scores, comparison))
    if html:
        from golfswing_eval.report.html import to_html

        files.write_result("--html", html, to_html(scores, comparison))


def main() -> None:
    run(app)
