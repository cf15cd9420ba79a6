"""The entry points: `score`, `diagnose`, which looks for mistakes, and `evaluate`, which does both."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from golfswing.home import ALIAS
from golfswing.labels import Labels
from golfswing.store.release import Release
from golfswing.store.resolve import open_release
from golfswing.store.virtual import with_virtual_cameras
from golfswing_eval import diagnosis
from golfswing_eval.io.submissions import Predictions, name_of, read_submission, read_table
from golfswing_eval.options import Options, Task
from golfswing_eval.scores import Scores
from golfswing_eval.tasks import boxes, events, in_box, keypoints, pose3d
from golfswing_eval.tasks.detection import DetectionCase
from golfswing_eval.truth.coco_file import read_annotations
from golfswing_eval.truth.frames import select_frames
from golfswing_eval.truth.model_labels import ONLY_CORRECTED, needs_corrections
from golfswing_schemas.errors import GolfSwingError, Problems, naming
from golfswing_schemas.submission import read_facts

Dataset: TypeAlias = str | os.PathLike[str] | Release | None
#: Predictions lined up with the truth.
Case: TypeAlias = DetectionCase | in_box.InBoxCase | pose3d.PoseCase | events.EventCase


def evaluate(
    task: Task, predictions: Predictions, dataset: Dataset = None, split: str | None = None, **options: Any
) -> Scores:
    """Score predictions against a release (default: the split "test" of "golfswing") or a COCO file.

    `predictions` is a file or folder, a list of COCO results, a table, or arrays or tensors by name:

    - boxes: `id` (N,), `box` (N, 4) as x, y, width, height in pixels, `score` (N,) and `category` (N,);
    - keypoints: `id` (N,), `keypoints_2d` (N, K, 2) in pixels and `score` (N,);
    - pose3d: `id` (N,) and `keypoints_3d` (N, K, 3) in metres, in the camera's frame;
    - events: `subject`, `trial` and `camera`, or GolfDB's `id`, and `events` (N, 8) as frames of the video.

    They may say what the model was `given`, such as "pictures, true boxes". docs/scoring.md has the rest.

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
        submission = read_submission(predictions, task, problems, given=options.given)
        file = read_annotations(Path(options.annotations), task)
        return (boxes.on_file if task == "boxes" else keypoints.on_file)(submission, file, options, problems)
    release = open_truth(task, dataset, options.protocol)
    frames = select_frames(release, split or "test", options, images=task != "pose3d")
    submission = read_submission(predictions, task, problems, frames, options.given)
    if needs_corrections(task, release, frames.split, submission.facts.weights_sha256):
        case = keypoints.on_release(submission, frames, replace(options, measured_only=True), problems)
        return replace(case, notes=[ONLY_CORRECTED, *case.notes])
    if task == "keypoints" and (set_metric := release.manifest.measure) and set_metric.name == "in_box":
        return in_box.on_release(submission, frames, set_metric, options, problems)
    if task == "pose3d":
        return pose3d.on_release(submission, frames, options, problems)
    if task == "boxes":
        return boxes.on_release(submission, frames, options, problems)
    return keypoints.on_release(submission, frames, options, problems)


def _line_up_events(predictions: Predictions, dataset: Dataset, split: str | None, options: Options) -> Case:
    frames = None
    if not options.annotations:
        release = open_truth("events", dataset, options.protocol)
        release.require("events", "A score of events", split or "test")
        # A swing is confirmed or not as a whole, so no single row is left out here.
        frames = select_frames(release, split or "test", Options(), images=False)
    with naming(name_of(predictions)):
        table = read_table(predictions, lambda names: events.COLUMNS)
        facts = read_facts(table, options.given)
        if not frames:
            return events.on_golfdb(table, facts, Path(options.annotations or ""), split)
        needs_corrections("events", frames.release, frames.split, facts.weights_sha256)
        return events.on_release(table, facts, frames, options)


def open_truth(task: Task, dataset: Dataset, protocol: str | None) -> Release:
    """The release that a task is scored on. For 3D poses, motion alone is seen through virtual cameras."""
    if isinstance(dataset, Release):
        release = dataset.with_protocol(protocol) if protocol else dataset
    else:
        release = open_release(ALIAS if dataset is None else dataset, protocol=protocol)
    return with_virtual_cameras(release) if task == "pose3d" else release


def _diagnosed(
    task: Task, predictions: Predictions, dataset: Dataset, split: str | None, options: Options
) -> Case:
    case = _line_up(task, predictions, dataset, split, options)
    mistake = diagnosis.find_mistake(case, options)
    if not mistake and options.ids == "source" and isinstance(case, DetectionCase):
        release, others = open_truth(task, dataset, options.protocol), []
        for other in set(release.splits) - {split or "test"}:
            with suppress(GolfSwingError):  # Its ids or its boxes rule it out.
                others.append(_line_up(task, predictions, release, other, options))
        mistake = diagnosis.other_split(case, [other for other in others if isinstance(other, DetectionCase)])
    if mistake:
        raise GolfSwingError(
            f"{name_of(predictions)}: {mistake} (If it is meant, use --as-given, or `score`.)"
        )
    return case
