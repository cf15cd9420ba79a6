"""`score`, `diagnose`, and `evaluate`, which is both."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from golfswing.home import ALIAS
from golfswing.labels import Labels
from golfswing.store.release import Release
from golfswing.store.resolve import open_release
from golfswing_eval import diagnosis
from golfswing_eval.io.submissions import Predictions, name_of, naming, read_submission, read_table
from golfswing_eval.options import Options, Task
from golfswing_eval.scores import Scores
from golfswing_eval.tasks import boxes, events, keypoints, pose3d
from golfswing_eval.tasks.detection import DetectionCase
from golfswing_eval.tasks.frames import select_frames
from golfswing_eval.tasks.objects import read_annotations
from golfswing_schemas.errors import GolfSwingError, Problems

Dataset: TypeAlias = str | os.PathLike[str] | Release | None
#: Predictions lined up with the truth.
Case: TypeAlias = DetectionCase | pose3d.PoseCase | events.EventCase


def evaluate(
    task: Task, predictions: Predictions, dataset: Dataset = None, split: str | None = None, **options: Any
) -> Scores:
    """Score predictions against a release (default: the split "test" of "golfswing") or a COCO file.

    `predictions` is a file or folder, a list of COCO results, a table, or arrays or tensors by name:

    - boxes: `id` (N,), `box` (N, 4) as x, y, width, height in pixels, `score` (N,) and `category` (N,);
    - keypoints: `id` (N,), `keypoints_2d` (N, K, 2) in pixels and `score` (N,);
    - pose3d: `id` (N,) and `keypoints_3d` (N, K, 3) in metres, in the camera's frame;
    - events: `subject`, `trial` and `camera`, or GolfDB's `id`, and `events` (N, 8) as frames of the video.

    `options` are the command's, and are listed in `Options`. Raises `GolfSwingError` for malformed
    predictions, and for those that plainly follow another convention, such as millimetres.
    """
    return _diagnosed(task, predictions, dataset, split, Options(**options)).score()


def score(
    task: Task, predictions: Predictions, dataset: Dataset = None, split: str | None = None, **options: Any
) -> Scores:
    """Score predictions as they are, however bad, as in training. The arguments are those of `evaluate`.

    Raises `GolfSwingError` only if no score can be computed, as for NaN or an unknown id.
    """
    return _line_up(task, predictions, dataset, split, Options(**options)).score()


def diagnose(
    task: Task, predictions: Predictions, dataset: Dataset = None, split: str | None = None, **options: Any
) -> Labels:
    """Raise what `evaluate` would raise, and compute no score.

    Returns the predictions as they were understood: `id`; in 2D `score`; and `box` with class names in
    `category`, or `keypoints_2d` or `keypoints_3d` with all the skeleton's points, NaN for those not given;
    or each event's frames.
    """
    return _diagnosed(task, predictions, dataset, split, Options(**options)).columns()


def _line_up(
    task: Task, predictions: Predictions, dataset: Dataset, split: str | None, options: Options
) -> Case:
    options.check(task, dataset is not None or (split is not None and task != "events"))
    problems = Problems()
    if task == "events":
        return _line_up_events(predictions, dataset, split, options)
    if options.annotations:
        submission = read_submission(predictions, task, problems)
        file = read_annotations(Path(options.annotations), task)
        return (boxes.on_file if task == "boxes" else keypoints.on_file)(submission, file, options, problems)
    frames = select_frames(_open(dataset), split or "test", options, images=task != "pose3d")
    submission = read_submission(predictions, task, problems, frames)
    if task == "pose3d":
        return pose3d.on_release(submission, frames, options, problems)
    return (boxes.on_release if task == "boxes" else keypoints.on_release)(
        submission, frames, options, problems
    )


def _line_up_events(predictions: Predictions, dataset: Dataset, split: str | None, options: Options) -> Case:
    # A swing is confirmed or not as a whole, so no single row is left out here.
    frames = (
        None
        if options.annotations
        else select_frames(_open(dataset), split or "test", Options(), images=False)
    )
    with naming(predictions):
        table = read_table(predictions, lambda names: events.COLUMNS)
        if frames:
            return events.on_release(table, frames, options)
        return events.on_golfdb(table, Path(options.annotations or ""), split)


def _open(dataset: Dataset) -> Release:
    return dataset if isinstance(dataset, Release) else open_release(ALIAS if dataset is None else dataset)


def _diagnosed(
    task: Task, predictions: Predictions, dataset: Dataset, split: str | None, options: Options
) -> Case:
    case = _line_up(task, predictions, dataset, split, options)
    mistake = diagnosis.find_mistake(case, options)
    if not mistake and options.ids == "source" and isinstance(case, DetectionCase):
        release, others = _open(dataset), []
        for other in set(release.splits) - {split or "test"}:
            with suppress(GolfSwingError):  # Its ids or its boxes rule it out.
                others.append(_line_up(task, predictions, release, other, options))
        mistake = diagnosis.other_split(case, [other for other in others if isinstance(other, DetectionCase)])
    if mistake:
        raise GolfSwingError(
            f"{name_of(predictions)}: {mistake} (If it is meant, use --as-given, or `score`.)"
        )
    return case
