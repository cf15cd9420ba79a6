"""Our predictions, scored by the evaluator."""

from typing import Any

from golfswing.labels import Labels
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.data.parts import SEPARATE
from golfswing_baselines.inference.prediction import point_names
from golfswing_baselines.models.settings import Config
from golfswing_eval import score


def evaluator_options(config: Config, frames: Frames) -> dict[str, str]:
    """What the evaluator cannot tell from a model's predictions alone."""
    one_class = config.task == "boxes" and config.part != SEPARATE
    return {"part": frames.target_of(config).box_classes[0]} if one_class else {}


def named(config: Config, columns: Labels) -> dict[str, Any]:
    """A model's predictions with the names of its points, by which any release finds those that it shares."""
    return {**columns, **({} if config.task == "boxes" else {"keypoint_names": point_names(config)})}


def measure(config: Config, columns: Labels, frames: Frames, **more: str) -> dict[str, float | None]:
    """The metrics of a model's predictions over `frames`, which may be a part of their split."""
    options = evaluator_options(config, frames) | more | {"only": frames.labels["id"]}
    return score(config.task, named(config, columns), frames.release, frames.split, **options).metrics
