"""Our predictions, scored by the evaluator."""

from collections.abc import Sequence
from typing import Any

from golfswing.labels import Labels
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.data.parts import SEPARATE, Target
from golfswing_baselines.models.settings import Config
from golfswing_eval import Task, score

#: The figure by which epochs are compared.
METRICS: dict[Task, str] = {"boxes": "AP", "keypoints": "AP", "pose3d": "mpjpe_mm"}


def evaluator_options(task: Task, target: Target) -> dict[str, str]:
    """What the evaluator cannot tell from a model's predictions alone."""
    if task == "boxes" and target.part != SEPARATE:
        return {"part": target.box_classes[0]}
    if task == "keypoints" and target.part != target.skeleton.whole:
        return {"layout": target.part}
    return {}


def measure(config: Config, columns: Labels, frames: Frames, **more: str) -> dict[str, float | None]:
    """The metrics of a model's predictions over `frames`, which may be a part of their split."""
    options: dict[str, Any] = evaluator_options(config.task, frames.target_of(config)) | more
    scores = score(config.task, columns, frames.release, frames.split, only=frames.labels["id"], **options)
    return dict(scores.metrics)


def is_better(metric: str, value: float | None, earlier: Sequence[float | None]) -> bool:
    """Whether an epoch's score beats the earlier ones. A tie goes to the later, and so does having none."""
    known = [other for other in earlier if other is not None]
    if value is None or not known:
        return not known
    return value <= min(known) if metric.endswith("_mm") else value >= max(known)
