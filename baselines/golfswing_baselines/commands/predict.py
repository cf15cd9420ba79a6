from pathlib import Path
from typing import Annotated

import typer

from golfswing.console import tell
from golfswing_baselines.commands.shared import CHECKPOINT, Dataset, Device, require_extra
from golfswing_schemas.errors import GolfSwingError


def predict(
    model: Annotated[str, typer.Argument(help=f"The model: {CHECKPOINT}.")],
    out: Annotated[Path, typer.Option(help="A new .parquet or .npz file, or for 2D a .json.")],
    dataset: Dataset = "golfswing",
    split: str = "test",
    boxes: Annotated[
        Path | None,
        typer.Option(help="For HRNet and ViTPose: a detector's predictions. Default: true boxes."),
    ] = None,
    keypoints: Annotated[
        list[Path] | None,
        typer.Option(
            help="For a lifter: a 2D model's predictions, or the golfer's and the club's. Default: true 2D."
        ),
    ] = None,
    device: Device = "auto",
) -> None:
    """Write a model's predictions on a split, for golfswing-eval."""
    require_extra()
    import numpy as np

    from golfswing import open_release
    from golfswing_baselines import prediction, stages
    from golfswing_baselines.devices import choose_device
    from golfswing_baselines.frames import Frames
    from golfswing_baselines.models.base import TopDown
    from golfswing_baselines.parts import box_classes, point_count
    from golfswing_baselines.scoring import evaluator_options
    from golfswing_baselines.weights.checkpoint import load_checkpoint
    from golfswing_eval.submissions import FORMATS
    from golfswing_eval.template import write_submission

    trained = load_checkpoint(model, choose_device(device))
    config = trained.config
    formats = [suffix for suffix in FORMATS if suffix != ".json" or config.task != "pose3d"]
    if out.suffix.lower() not in formats or out.exists():
        raise GolfSwingError(f"{out}: give --out a new file whose name ends in {' or '.join(formats)}.")
    if boxes and not isinstance(trained.model, TopDown):
        raise GolfSwingError(f"{config.model} takes no boxes. Leave out --boxes.")
    if keypoints and config.task != "pose3d":
        raise GolfSwingError(f"Only a lifter takes --keypoints, and {config.model} is none.")

    frames = Frames.of(open_release(dataset), split)
    identity = frames.release.manifest.identity
    tell(f"Model: {trained}\nData: the split '{split}' of {identity}")
    same_data = (trained.origin.dataset or "").partition("@")[0] == frames.release.manifest.name
    if same_data and (seen := sorted(set(frames.subjects) & set(trained.origin.subjects))):
        tell(f"The model was trained on {', '.join(seen)}, so this is no held-out score.")
    given_boxes = stages.read_boxes(boxes, frames, config.part) if boxes else None
    points = stages.read_keypoints(keypoints, frames, config.part) if keypoints else None
    if points is not None and (
        gaps := np.isnan(points[:, : point_count(config.part)]).any(axis=(1, 2)).sum()
    ):
        tell(f"Frames that lack 2D points, which are bridged in time: {gaps:,} of {len(frames):,}.")

    columns = prediction.predict(trained.model, frames, boxes=given_boxes, keypoints=points)
    if "category" in columns and out.suffix.lower() == ".json":  # COCO's categories are numbers.
        names = box_classes(config.part)
        columns["category"] = np.array([names.index(name) + 1 for name in columns["category"]], np.int64)
    write_submission(out, columns)
    options = "".join(f" --{key} {value}" for key, value in evaluator_options(config).items())
    print(f"Wrote {len(columns['id']):,} predictions. To score them:")
    print(f'golfswing-eval {config.task} "{out}" --dataset "{dataset}" --split {split}{options}')
