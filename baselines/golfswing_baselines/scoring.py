"""Our predictions, scored by the evaluator."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from golfswing.labels import Labels
from golfswing_baselines.frames import Frames
from golfswing_baselines.models.settings import Config
from golfswing_baselines.parts import COCO, SEPARATE
from golfswing_eval import evaluate
from golfswing_eval.choices import Task

#: The figure by which epochs are compared.
METRICS: dict[Task, str] = {"boxes": "AP", "keypoints": "AP", "pose3d": "mpjpe_mm"}


def evaluator_options(config: Config) -> dict[str, str]:
    """What the evaluator cannot tell from a model's predictions alone."""
    if config.task == "boxes" and config.part != SEPARATE:
        return {"part": config.target.box_classes[0]}
    if config.task == "keypoints" and config.part in ("golfer", COCO):
        return {"layout": config.part}
    return {}


def measure(config: Config, columns: Labels, frames: Frames, **more: str) -> dict[str, float]:
    """The evaluator's metrics over `frames` alone, which may be a part of their split. NaN if undefined."""
    if config.task == "pose3d":
        # The evaluator wants a pose for each frame of the split. Those that are filled in here do not count.
        others = np.setdiff1d(frames.release.arrays(frames.split, ["id"])["id"], columns["id"])
        poses = np.pad(columns["keypoints_3d"], ((0, len(others)), (0, 0), (0, 0)))
        columns = {"id": np.concatenate([columns["id"], others]), "keypoints_3d": poses}
    options: dict[str, Any] = evaluator_options(config) | more
    if (
        config.task == "boxes"
    ):  # Or the evaluator would doubt the class names of a detector that is still bad.
        options["categories"] = dict(enumerate(config.target.box_classes, 1))
    scores = evaluate(config.task, columns, frames.release, frames.split, **options)
    return dict(scores.measure(np.isin(scores.frames.ids, frames.labels["id"]).astype(np.float64)))


def score_on(config: Config, columns: Labels, frames: Frames) -> float | None:
    score = measure(config, columns, frames)[METRICS[config.task]]
    return None if np.isnan(score) else float(score)


def is_better(metric: str, score: float | None, earlier: Sequence[float | None]) -> bool:
    """A tie goes to the later epoch, and so does having no scores at all."""
    known = [value for value in earlier if value is not None]
    if score is None or not known:
        return not known
    return score >= max(known) if metric == "AP" else score <= min(known)
