"""`golfswing-baseline predict`."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from golfswing.cli.console import tell
from golfswing_baselines.cli.options import CHECKPOINT, Dataset, Device, require_writable
from golfswing_baselines.inference.extras import require_extra
from golfswing_baselines.models.registry import BLIND, MODELS, TRIANGULATION, folded_name
from golfswing_eval import Task
from golfswing_schemas.errors import GolfSwingError, some

if TYPE_CHECKING:
    from golfswing.store.release import Release
    from golfswing_baselines.checkpoints.header import Origin
    from golfswing_schemas.submission import Submission

Calibration = Literal["floor", "full", "lens", "none"]


@dataclass(frozen=True, eq=False)
class _Predictor:
    """A model that is loaded and has its inputs."""

    title: str
    task: Task
    #: Gives the submission's columns.
    run: Callable[[], dict[str, Any]]
    given: Sequence[str]
    #: Each file of weights, with where it came from.
    weights: Sequence[tuple[Path, "Origin"]] = ()
    #: The predictions of other models that it is given.
    inputs: Sequence["Submission"] = ()
    #: What the evaluator cannot tell from the predictions.
    options: dict[str, str] = field(default_factory=dict)


def predict(
    model: Annotated[str, typer.Argument(help=f"The model: {CHECKPOINT}; or {BLIND}, or {TRIANGULATION}.")],
    out: Annotated[Path, typer.Option(help="A new .parquet or .npz file, or for 2D a .json.")],
    dataset: Dataset = "golfswing",
    split: str = "test",
    task: Annotated[
        Task | None,
        typer.Option(
            case_sensitive=False, help="For blind, any. For a 2D model, also events. Default: its own."
        ),
    ] = None,
    as_video: Annotated[
        bool,
        typer.Option("--as-video", help="Follow, smooth and fill in each clip's 2D points, as `run` does."),
    ] = False,
    lifter: Annotated[
        str | None, typer.Option(help="For events and --as-video. Default: the ray lifter that is shipped.")
    ] = None,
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
        Calibration | None,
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
    blind, followed = folded_name(model) == BLIND, as_video or task == "events"
    if blind or followed:
        name = model if blind else "A model that follows a golfer"
        _refuse(name, boxes=boxes, keypoints=keypoints, calibration=calibration)
    else:
        require_extra()
    if blind or not followed:
        _refuse(model, lifter=lifter, as_video=as_video)

    from golfswing import open_release
    from golfswing.store.virtual import with_virtual_cameras
    from golfswing_eval import score, write_submission

    _check_out(out, plain_2d=not (followed or keypoints or task == "pose3d"))
    stored = open_release(dataset)
    release = with_virtual_cameras(stored)
    if blind:
        predictor = _blind(task, release, split)
    elif followed:
        predictor = _followed(model, lifter, task or "keypoints", release, split, device)
    else:
        predictor = _frame_by_frame(model, release, split, boxes, keypoints or [], calibration, device)
    if task not in (None, predictor.task):
        raise GolfSwingError(f"{model} predicts {predictor.task}, and not {task}. Leave out --task.")
    _check_out(out, plain_2d=not followed and predictor.task != "pose3d")  # Only the model may tell that.
    tell(f"Model: {predictor.title}\nData: the split '{split}' of {release.manifest.identity}")
    facts = _checked_facts(predictor, release, split, allow_seen)

    columns = predictor.run()
    count = len(next(iter(columns.values())))
    if "category" in columns and out.suffix.lower() == ".json":
        columns = _numbered_classes(columns, release, predictor.options.get("part"))
    write_submission(out, columns | facts)
    try:
        score(predictor.task, out, stored, split, **predictor.options)
    except GolfSwingError as error:
        print(f"Wrote {count:,} predictions. They cannot be scored on this release. {error}")
        return
    options = {"dataset": dataset, "split": split} | predictor.options
    words = [predictor.task, str(out), *(word for key in options for word in (f"--{key}", options[key]))]
    print(f"Wrote {count:,} predictions. To score them:\ngolfswing-eval {shlex.join(words)}")


def _check_out(out: Path, *, plain_2d: bool) -> None:
    """COCO's JSON holds only boxes and 2D points, with no mark of which were found."""
    from golfswing_eval.io.submissions import FORMATS

    formats = [suffix for suffix in FORMATS if suffix != ".json" or plain_2d]
    if out.suffix.lower() not in formats or out.exists():
        raise GolfSwingError(f"{out}: give --out a new file whose name ends in {' or '.join(formats)}.")
    require_writable(out.parent)


def _refuse(name: str, **options: object) -> None:
    for option, value in options.items():
        if value:
            raise GolfSwingError(f"{name} takes no {option}. Leave out --{option.replace('_', '-')}.")


def _checked_facts(predictor: _Predictor, release: "Release", split: str, allow_seen: bool) -> dict[str, Any]:
    """What the submission says of its model. Refuses a model whose score would not be an independent one."""
    from golfswing_eval.truth.model_labels import needs_corrections

    subjects = {clip.subject for clip in release.clips(split)}
    for _, origin in predictor.weights:
        if seen := origin.saw(release.manifest, split, subjects):
            warning = f"The model was trained on {some(seen)}, so this would be no held-out score."
            if not allow_seen:
                raise GolfSwingError(f"{warning} Choose another --split, or give --allow-seen.")
            tell(warning)
    # Where several models work together, the first is the one that finds the points.
    hashes = [sha256 for path, origin in predictor.weights[:1] for sha256 in origin.lineage(path)]
    needs_corrections(predictor.task, release, split, hashes)
    trained_on = [one.facts.trained_on for one in predictor.inputs if one.facts.trained_on]
    trained_on += [(origin.dataset or "other data").split(" (")[0] for _, origin in predictor.weights]
    given = [*predictor.given]
    given += [word for one in predictor.inputs for word in one.facts.given or ["pictures"]]
    facts = {"given": given, "trained_on": "; ".join(dict.fromkeys(trained_on)), "weights_sha256": hashes}
    return facts | ({"ids_from": release.manifest.ids_from} if release.manifest.ids_from else {})


def _numbered_classes(columns: dict[str, Any], release: "Release", part: str | None) -> dict[str, Any]:
    """COCO's categories are numbers: those of the release's classes, or 1 for the one `part`."""
    import numpy as np

    from golfswing.labels import take

    names = [part] if part else list(release.skeleton.classes)
    columns = take(columns, np.isin(columns["category"], names))
    return columns | {"category": np.array([names.index(name) + 1 for name in columns["category"]], np.int64)}


def _blind(task: Task | None, release: "Release", split: str) -> _Predictor:
    from golfswing_baselines.models.blind import guess, new_cameras

    if task is None:
        raise GolfSwingError("Say what to guess, with --task boxes, keypoints, pose3d or events.")

    def run() -> dict[str, Any]:
        columns, names = guess(task, release, split)
        return {**columns, **({"keypoint_names": names} if names else {})}

    given = "calibration" if new_cameras(task, release, split) else "nothing"
    return _Predictor("the blind guess", task, run, [given])


def _followed(
    model: str, lifter: str | None, task: Task, release: "Release", split: str, device: str
) -> _Predictor:
    from golfswing_baselines.inference import as_video
    from golfswing_baselines.video.models import load_models
    from golfswing_schemas.skeleton import GOLFPOSE

    if task not in ("keypoints", "events"):
        raise GolfSwingError("--as-video gives keypoints or events. For 3D, give a lifter --keypoints.")
    release.require("pictures", "A model that follows a golfer", split)
    models = load_models(model, None, lifter, device)

    def run() -> dict[str, Any]:
        if task == "events":
            return as_video.find_events(models, release, split)
        return {**as_video.follow_keypoints(models, release, split), "keypoint_names": GOLFPOSE.keypoints}

    weights = sorted(models.weights, key=lambda one: MODELS[one.name].task != "keypoints")
    title = "; ".join(str(one.header) for one in weights)
    return _Predictor(title, task, run, ["pictures"], [(one.path, one.header.origin) for one in weights])


def _frame_by_frame(
    name: str,
    release: "Release",
    split: str,
    boxes: Path | None,
    keypoints: list[Path],
    calibration: Calibration | None,
    device: str,
) -> _Predictor:
    from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
    from golfswing_baselines.data.frames import Frames
    from golfswing_baselines.inference import chaining, prediction
    from golfswing_baselines.inference.devices import choose_device
    from golfswing_baselines.inference.scoring import evaluator_options, named
    from golfswing_baselines.models.base import TopDown
    from golfswing_baselines.models.ray_lifter.model import RayLifter
    from golfswing_baselines.models.triangulation import triangulate

    frames, two_d = Frames.of(release, split), [] if keypoints else ["true 2D"]
    files = [(boxes, "boxes")] if boxes else [(path, "keypoints") for path in keypoints]

    def read_inputs() -> list["Submission"]:
        return [chaining.read_predictions(path, task, frames) for path, task in files]

    if folded_name(name) == TRIANGULATION:
        _refuse(TRIANGULATION, boxes=boxes, calibration=calibration)
        release.require("keypoints_3d", "Triangulation", split)
        inputs = read_inputs()
        points = chaining.best_keypoints(inputs, frames, release.skeleton.keypoints) if keypoints else None
        given = ["calibration", "several views", *two_d]
        return _Predictor(TRIANGULATION, "pose3d", lambda: triangulate(frames, points), given, (), inputs)

    trained = load_checkpoint(name, choose_device(device))
    model, config = trained.model, trained.config
    top_down, with_rays = isinstance(model, TopDown), isinstance(model, RayLifter)
    lifts = config.task == "pose3d"
    _refuse(config.model, boxes=not top_down and boxes, keypoints=not lifts and keypoints)
    _refuse(config.model, calibration=not with_rays and calibration)
    inputs = read_inputs()
    found = chaining.best_boxes(inputs[0], frames, prediction.cropped_part(config, frames)) if boxes else None
    points = chaining.best_keypoints(inputs, frames, prediction.needed_points(model)) if keypoints else None

    def run() -> dict[str, Any]:
        use = calibration or "full"
        columns = prediction.predict(model, frames, boxes=found, keypoints=points, calibration=use)
        return named(config, columns)

    given = two_d if lifts else ["pictures"]
    if top_down and not boxes:
        given.append("true boxes")
    if with_rays and calibration != "none":
        given.append("calibration")
    weights, options = [(trained.path, trained.origin)], evaluator_options(config, frames)
    return _Predictor(str(trained), config.task, run, given, weights, inputs, options)
