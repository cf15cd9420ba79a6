from pathlib import Path
from typing import Annotated, Literal

import typer

from golfswing.cli.console import tell
from golfswing_baselines.cli.options import CHECKPOINT, Dataset, Device
from golfswing_baselines.inference.extras import require_extra
from golfswing_schemas.errors import GolfSwingError, some


def predict(
    model: Annotated[str, typer.Argument(help=f"The model: {CHECKPOINT}; or triangulation.")],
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
    calibration: Annotated[
        Literal["floor", "full", "lens", "none"] | None,
        typer.Option(
            case_sensitive=False,
            help="How much of it ray-lifter uses. Default: full, which is the lens and gravity. "
            "floor: also that the golfer stands at the height of the world's origin.",
        ),
    ] = None,
    allow_seen: Annotated[
        bool, typer.Option("--allow-seen", help="Also predict for subjects that the model was trained on.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Write a model's predictions on a split, for golfswing-eval."""
    require_extra()
    import numpy as np

    from golfswing import open_release
    from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
    from golfswing_baselines.data.frames import Frames
    from golfswing_baselines.data.parts import Target
    from golfswing_baselines.inference import chaining, prediction
    from golfswing_baselines.inference.devices import choose_device
    from golfswing_baselines.inference.scoring import evaluator_options
    from golfswing_baselines.models.base import TopDown
    from golfswing_baselines.models.ray_lifter.model import RayLifter
    from golfswing_baselines.models.registry import TRIANGULATION, folded_name
    from golfswing_baselines.models.triangulation import triangulate
    from golfswing_eval import write_submission
    from golfswing_eval.io.submissions import FORMATS

    trained = None if folded_name(model) == TRIANGULATION else load_checkpoint(model, choose_device(device))
    name, task = (trained.config.model, trained.config.task) if trained else (TRIANGULATION, "pose3d")
    formats = [suffix for suffix in FORMATS if suffix != ".json" or task != "pose3d"]
    if out.suffix.lower() not in formats or out.exists():
        raise GolfSwingError(f"{out}: give --out a new file whose name ends in {' or '.join(formats)}.")
    if boxes and not (trained and isinstance(trained.model, TopDown)):
        raise GolfSwingError(f"{name} takes no boxes. Leave out --boxes.")
    if keypoints and task != "pose3d":
        raise GolfSwingError(f"Only a lifter takes --keypoints, and {name} is none.")
    with_rays = trained is not None and isinstance(trained.model, RayLifter)
    if calibration and not with_rays:
        raise GolfSwingError(f"{name} has no choice of calibration. Leave out --calibration.")

    frames = Frames.of(open_release(dataset), split)
    manifest, skeleton = frames.release.manifest, frames.release.skeleton
    target = frames.target_of(trained.config) if trained else Target(skeleton, skeleton.whole)
    tell(f"Model: {trained or name}\nData: the split '{split}' of {manifest.identity}")
    if trained and (seen := trained.origin.saw(manifest, frames.subjects)):
        warning = f"The model was trained on {some(seen)}, so this would be no held-out score."
        if not allow_seen:
            raise GolfSwingError(f"{warning} Choose another --split, or give --allow-seen.")
        tell(warning)
    given_boxes = chaining.read_boxes(boxes, frames, target) if boxes else None
    points = None
    if keypoints:
        # The ray lifter infers a club that it is not given.
        needed = skeleton.part_indices("golfer") if with_rays else target.point_indices
        points = chaining.read_keypoints(keypoints, frames, needed)
        if gaps := np.isnan(points[:, needed]).any(axis=(1, 2)).sum():
            tell(f"Frames that lack 2D points, which are bridged in time: {gaps:,} of {len(frames):,}.")

    if trained:
        columns = prediction.predict(
            trained.model, frames, boxes=given_boxes, keypoints=points, calibration=calibration or "full"
        )
    else:
        columns = triangulate(frames, points)
    if "category" in columns and out.suffix.lower() == ".json":  # COCO's categories are numbers.
        names = target.box_classes
        columns["category"] = np.array([names.index(name) + 1 for name in columns["category"]], np.int64)
    write_submission(out, columns)
    options = evaluator_options(task, target)
    print(f"Wrote {len(columns['id']):,} predictions. To score them:")
    print(
        f'golfswing-eval {task} "{out}" --dataset "{dataset}" --split {split}'
        + "".join(f" --{key} {value}" for key, value in options.items())
    )
