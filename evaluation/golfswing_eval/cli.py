"""The `golfswing-eval` command."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from golfswing.cli.console import new_app, run, tell
from golfswing_eval.choices import Ids, Layout, Protocol, ScoredPart, Task
from golfswing_schemas.errors import GolfSwingError

app = new_app("Score predictions against a release or a COCO file.")


def _option(text: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, show_default=False, case_sensitive=False)


Predictions = Annotated[Path, typer.Argument(help="COCO results (.json), or a table (.parquet, .npz).")]
Dataset = Annotated[str | None, _option("A release's name or folder. Default: golfswing.", metavar="NAME")]
Split = Annotated[str | None, _option("Default: test.", metavar="NAME")]
Annotations = Annotated[Path | None, _option("Score against this COCO file, not a release.", metavar="FILE")]
IdsOption = Annotated[Ids, _option("source: the ids of the COCO files that the release was imported from.")]
ProtocolOption = Annotated[
    Protocol, _option("paper: the authors' 3D windows, not each frame once. In 2D the two are the same.")
]
Categories = Annotated[str | None, _option("What your category numbers mean.", metavar="0=golfer,1=club")]
MeasuredOnly = Annotated[bool, _option("Leave out true points that were filled in.", "--measured-only")]
Against = Annotated[
    Path | None, _option("Other predictions to compare with, swing by swing.", metavar="FILE")
]
Json = Annotated[Path | None, _option("Write all figures here.", "--json", metavar="FILE")]
Html = Annotated[Path | None, _option("Write a report with plots and the worst frames here.", metavar="FILE")]


@app.command()
def boxes(
    predictions: Predictions,
    dataset: Dataset = None,
    split: Split = None,
    annotations: Annotations = None,
    part: Annotated[str | None, _option("Score this one class. Default: golfer and club as two.")] = None,
    ids: IdsOption = "release",
    categories: Categories = None,
    protocol: ProtocolOption = "default",
    against: Against = None,
    json_file: Json = None,
    html: Html = None,
) -> None:
    """COCO box AP and AR."""
    _score(
        "boxes", predictions, against, json_file, html,
        dataset=dataset, split=split, annotations=annotations, part=part, ids=ids,
        categories=_parse_categories(categories), protocol=protocol,
    )  # fmt: skip


@app.command()
def keypoints(
    predictions: Predictions,
    dataset: Dataset = None,
    split: Split = None,
    annotations: Annotations = None,
    part: Annotated[ScoredPart | None, _option("The points to score. Default: all that were given.")] = None,
    layout: Annotated[Layout | None, _option("The order of 17 points: COCO's, or ours.")] = None,
    sigmas: Annotated[
        str | None, _option("Default: 0.02; COCO's for its points.", metavar="coco|NUMBER")
    ] = None,
    area: Annotated[str | None, _option("Whose box scales OKS. Default: that of all points given.")] = None,
    ids: IdsOption = "release",
    categories: Categories = None,
    protocol: ProtocolOption = "default",
    measured_only: MeasuredOnly = False,
    against: Against = None,
    json_file: Json = None,
    html: Html = None,
) -> None:
    """2D keypoint AP and AR, by OKS."""
    _score(
        "keypoints", predictions, against, json_file, html,
        dataset=dataset, split=split, annotations=annotations, part=part, layout=layout,
        sigmas=sigmas and sigmas.lower(), area=area, ids=ids, categories=_parse_categories(categories),
        protocol=protocol, measured_only=measured_only,
    )  # fmt: skip


@app.command()
def pose3d(
    predictions: Annotated[Path, typer.Argument(help="A table (.parquet, .npz) with id and keypoints_3d.")],
    dataset: Dataset = None,
    split: Split = None,
    part: Annotated[str | None, _option("The points to score. Default: all that were given.")] = None,
    protocol: ProtocolOption = "default",
    measured_only: MeasuredOnly = False,
    against: Against = None,
    json_file: Json = None,
    html: Html = None,
) -> None:
    """MPJPE and its relatives, and the errors of the club."""
    _score(
        "pose3d", predictions, against, json_file, html,
        dataset=dataset, split=split, part=part, protocol=protocol, measured_only=measured_only,
    )  # fmt: skip


@app.command()
def template(
    task: Annotated[Task, typer.Argument(case_sensitive=False)],
    out: Annotated[Path, _option("A new .parquet, .npz or .json file.", metavar="FILE")],
    dataset: Dataset = None,
    split: Split = None,
    part: Annotated[str | None, _option("For a model of this part alone.")] = None,
) -> None:
    """Write a submission with the right ids and shapes, to fill in."""
    from golfswing.home import ALIAS
    from golfswing.store.resolve import open_release
    from golfswing_eval.template import blank_submission, write_submission

    release = open_release(dataset or ALIAS)
    columns = blank_submission(task, release, split or "test", part)
    write_submission(out, columns)
    print(
        f"Wrote {out}, for the split '{split or 'test'}' of {release.manifest.identity}. Fill in the blanks."
    )
    for name, values in columns.items():
        print(f"  {name}: {values.shape}")


def _parse_categories(text: str | None) -> dict[int, str] | None:
    if text is None:
        return None
    pairs = [re.fullmatch(r"\s*(-?[0-9]{1,18})\s*=\s*(.+?)\s*", item) for item in text.split(",")]
    found = {int(pair[1]): pair[2] for pair in pairs if pair}
    if len(found) < len(pairs):
        raise GolfSwingError(f"--categories gives each number once, as in 0=golfer,1=club; not '{text}'.")
    return found


def _score(
    task: Task,
    predictions: Path,
    against: Path | None,
    json_file: Path | None,
    html: Path | None,
    **options: Any,
) -> None:
    from golfswing_eval import outputs
    from golfswing_eval.comparison import compare
    from golfswing_eval.scoring import evaluate
    from golfswing_eval.terminal import to_text

    outputs.check_targets({"--json": json_file, "--html": html})
    scores = evaluate(task, predictions, **options)
    comparison = None
    if against:
        other = evaluate(task, against, **options)
        comparison = compare(scores, other)
        for remark in other.remarks:
            tell(f"{against}: {remark}")
    print(to_text(scores, comparison))
    if json_file:
        outputs.write_result("--json", json_file, outputs.to_json(scores, comparison))
    if html:
        from golfswing_eval.report import to_html

        outputs.write_result("--html", html, to_html(scores, comparison))


def main() -> None:
    run(app)
