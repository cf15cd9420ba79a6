"""The Python call."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from golfswing.home import ALIAS
from golfswing.store.release import Release
from golfswing.store.resolve import open_release
from golfswing.store.verification import check_if_listed
from golfswing_eval import boxes, keypoints
from golfswing_eval.choices import Ids, Layout, Protocol, ScoredPart, Task
from golfswing_eval.objects import read_annotations
from golfswing_eval.request import Request, check_request
from golfswing_eval.scores import Scores
from golfswing_eval.submissions import Predictions, name_of, read_submission
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.skeleton import Part
from golfswing_schemas.submission import Submission

_BETTER_FIT = 0.05


def evaluate(
    task: Task,
    predictions: Predictions,
    dataset: str | os.PathLike[str] | Release | None = None,
    split: str | None = None,
    *,
    annotations: str | os.PathLike[str] | None = None,
    part: ScoredPart | None = None,
    layout: Layout | None = None,
    sigmas: str | float | None = None,
    area: Part | None = None,
    categories: Mapping[int, str] | None = None,
    ids: Ids = "release",
    measured_only: bool = False,
    protocol: Protocol = "default",
) -> Scores:
    """Score predictions against a release (default: the split "test" of "golfswing") or a COCO file.

    `predictions` is a .json, .parquet or .npz file, a list of COCO results, or arrays by name:

    - boxes: `id` (N,), `box` (N, 4) as x, y, width, height in pixels, `score` (N,) and `category` (N,);
    - keypoints: `id` (N,), `keypoints_2d` (N, K, 2) in pixels and `score` (N,);
    - pose3d: `id` (N,) and `keypoints_3d` (N, 17 to 22, 3) in metres, in the camera's frame.

    The other arguments are the command's options; see docs/scoring.md. Raises `GolfSwingError`, with all
    of a submission's problems.
    """
    name = name_of(predictions)
    request = Request(task, name, part, layout, sigmas, area, categories, ids, measured_only, protocol)
    check_request(request, annotations is not None, dataset is not None or split is not None)
    problems = Problems()
    submission = read_submission(predictions, task, problems)
    if annotations is not None:
        check_if_listed(Path(annotations))
        on_file = boxes.on_file if task == "boxes" else keypoints.on_file
        return on_file(request, submission, problems, read_annotations(Path(annotations), task))

    release = dataset if isinstance(dataset, Release) else open_release(ALIAS if dataset is None else dataset)
    split = "test" if split is None else split
    if task == "pose3d":
        from golfswing_eval import pose3d  # It brings in scipy, which takes longer than a 2D score does.

        scores = pose3d.on_release(request, submission, problems, release, split)
    else:
        on_release = boxes.on_release if task == "boxes" else keypoints.on_release
        scores = on_release(request, submission, problems, release, split)
    if measured_only and all(value is None for value in scores.metrics.values()):
        raise GolfSwingError(
            f"The split '{split}' of {release.manifest.identity} has no point that is known to be measured. "
            "Leave out --measured-only."
        )
    # Source ids are small numbers that every file of the source may use, so a wrong one is not unknown.
    if ids == "source" and scores.counts["predictions"]:
        if scores.metrics["AR50"] == 0:
            raise GolfSwingError(
                f"{name}: no prediction matches any object of the split '{split}', so the ids are probably "
                "those of another file. Check --split and --part."
            )
        _refuse_other_split(request, submission, release, split, scores)
    return scores


def _refuse_other_split(
    request: Request, submission: Submission, release: Release, split: str, scores: Scores
) -> None:
    """Golfers all stand in one place, so predictions for one split match some objects of another."""
    on_release = boxes.on_release if request.task == "boxes" else keypoints.on_release
    for other in release.splits:
        if other == split:
            continue
        try:
            rival = _fit(on_release(request, submission, Problems(), release, other), submission)
        except GolfSwingError:
            continue  # Its ids or its boxes rule it out.
        if rival > (own := _fit(scores, submission)) + _BETTER_FIT:
            raise GolfSwingError(
                f"{request.name}: the predictions fit the split '{other}' better than '{split}' (mean "
                f"{'IoU' if request.task == 'boxes' else 'OKS'} {rival:.2f} against {own:.2f}), so the ids "
                f"are probably those of another file. Give --split {other}."
            )


def _fit(scores: Scores, submission: Submission) -> float:
    """The mean IoU or OKS in the frames that have predictions."""
    fits = scores.detail.per_frame[np.isin(scores.frames.ids, submission.id)]
    return float(np.nansum(fits) / max(np.isfinite(fits).sum(), 1))
