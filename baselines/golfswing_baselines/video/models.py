"""The models that `run` uses: loading them, and refusing those that do not fit together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from golfswing_baselines.checkpoints.checkpoint import Trained, load_checkpoint
from golfswing_baselines.data.parts import COCO, JOINT
from golfswing_baselines.models.base import BottomUp, Detector, Lifter, TopDown
from golfswing_baselines.video.people import PoseModel
from golfswing_schemas.errors import Problems
from golfswing_schemas.skeleton import GOLFPOSE

#: A checkpoint, a run's folder, or a model's name.
Name = str | Path


@dataclass(frozen=True, eq=False)
class Models:
    detector: Detector[Any] | None
    #: None at all if the 2D poses come from a file.
    poses: Sequence[PoseModel]
    lifter: Lifter[Any]
    #: What each was trained on.
    origins: tuple[str, ...]


def load_models(detector: Name | None, poses: Sequence[Name], lifter: Name, device: torch.device) -> Models:
    """A top-down model among `poses` takes yolox for its detector, unless another is named."""
    estimators = [load_checkpoint(name, device) for name in poses]
    needs_boxes = any(isinstance(one.model, TopDown) for one in estimators)
    finder = load_checkpoint(detector or "yolox", device) if needs_boxes else None
    raiser = load_checkpoint(lifter, device)
    _check_places(finder, estimators, raiser)
    if not isinstance(raiser.model, Lifter):
        raise TypeError(f"{raiser.config.model} is registered for pose3d, but is no Lifter")
    models = Models(
        finder.model if finder and isinstance(finder.model, Detector) else None,
        [one.model for one in estimators if isinstance(one.model, TopDown | BottomUp)],
        raiser.model,
        tuple(str(one) for one in (finder, *estimators, raiser) if one),
    )
    _check_parts(models, unused_detector=bool(detector) and not needs_boxes)
    return models


def _check_places(detector: Trained | None, poses: Sequence[Trained], lifter: Trained) -> None:
    problems = Problems()
    places = [("--detector", detector, "boxes"), ("--lifter", lifter, "pose3d")]
    for option, given, task in places + [("--pose", pose, "keypoints") for pose in poses]:
        if given and given.config.task != task:
            problems.add(f"{option} needs a model for {task}, and {given.path} is {given.config.model}.")
        elif given and given.config.skeleton != GOLFPOSE:
            problems.add(f"{given.path} is for the skeleton {given.config.skeleton.name}, and not golfpose.")
    problems.raise_if_any("Cannot run")


def _check_parts(models: Models, *, unused_detector: bool) -> None:
    problems = Problems()
    parts, lifted = sorted(model.config.part for model in models.poses), models.lifter.config
    if unused_detector:
        problems.add("only a top-down --pose model, such as hrnet, needs boxes. Leave out --detector.")
    if COCO in parts:
        problems.add("a stock COCO model has no root, spine or thorax, which the lifter needs.")
    elif parts not in ([], [JOINT], ["golfer"], ["club", "golfer"]):
        problems.add(f"--pose gives {' and '.join(parts)}. Give one model of {JOINT}, or golfer and club.")
    elif parts == ["golfer"] and lifted.part != "golfer" and lifted.model != "ray-lifter":
        problems.add(
            f"the lifter takes {lifted.target.point_count} points, and the 2D model gives 17. "
            "Give --pose once more, for the club."
        )
    classes = models.detector.config.target.box_classes if models.detector else ()
    for model in models.poses:
        if isinstance(model, TopDown) and model.config.part not in (*classes, COCO):
            problems.add(
                f"{model.config.model} needs boxes of {model.config.part}, and the detector finds "
                f"{' and '.join(classes) or 'none'}. Give another --detector."
            )
    problems.raise_if_any("Cannot run")
