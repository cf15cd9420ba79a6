"""What a run trains on, and what decides which epoch is kept. The test split is never read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from golfswing.store.lineage import ancestors
from golfswing.store.release import Release
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.parts import COCO
from golfswing_baselines.inference.prediction import predict
from golfswing_baselines.inference.scoring import measure
from golfswing_baselines.models.base import Model
from golfswing_baselines.models.registry import MODELS
from golfswing_baselines.models.settings import Config
from golfswing_eval import main_metric
from golfswing_schemas.errors import GolfSwingError, Problems, suggest


@dataclass(frozen=True, eq=False)
class TrainingData:
    #: A release's identity, or other words for the data. The checkpoint keeps it.
    name: str
    #: A model's samples for an epoch, which counts from 0.
    examples: Callable[[Model[Any], int], Examples]
    #: The validation score, and its name. Higher is better, unless the name ends in `_mm`.
    metric: str
    validate: Callable[[Model[Any]], float | None] | None = None
    validated_on: tuple[str, ...] = ()
    #: Who is trained on, and the identities of the earlier releases that have the same subjects.
    subjects: tuple[str, ...] = ()
    ancestors: tuple[str, ...] = ()


def release_data(config: Config, release: Release, hold_out: Sequence[str], keep_last: bool) -> TrainingData:
    """The split `train`, validated on the subjects `hold_out` of it or else on the split `validation`."""
    if config.skeleton != release.skeleton and not MODELS[config.model].shares_points:
        raise GolfSwingError(
            f"The configuration is for the skeleton {config.skeleton.name}, and "
            f"{release.manifest.identity} has another. Give load_preset skeleton=release.skeleton."
        )
    if config.part == COCO:
        raise GolfSwingError("A release has no labels for the part coco. Convert a stock model to get one.")
    frames, validation = _divide(release, hold_out, keep_last)
    if validation is not None and config.task != "pose3d":
        validation = validation.with_images(config.training.validation_images)
    protocol = f"#{release.manifest.protocol}" if release.manifest.protocol else ""
    return TrainingData(
        release.manifest.identity,
        partial(_examples, frames),
        main_metric(config.task, release.manifest),
        None if validation is None else partial(_validate, validation),
        () if validation is None else tuple(validation.subjects),
        tuple(frames.subjects),
        tuple(identity.replace(" (", f"{protocol} (", 1) for identity in ancestors(release.manifest)),
    )


def _examples(frames: Frames, model: Model[Any], epoch: int) -> Examples:
    if not len(examples := model.examples(frames, epoch)):
        raise GolfSwingError(
            f"{frames.release.manifest.identity} has no labels of {model.config.part} for "
            f"{', '.join(frames.subjects)} to train on. Choose another --part or --dataset."
        )
    return examples


def _validate(frames: Frames, model: Model[Any]) -> float | None:
    metric = main_metric(model.config.task, frames.release.manifest)
    return measure(model.config, predict(model, frames), frames)[metric]


def _divide(release: Release, hold_out: Sequence[str], keep_last: bool) -> tuple[Frames, Frames | None]:
    """The frames to train on, and those to validate on; None if the last epoch is to be kept."""
    train = Frames.of(release, "train")
    if not len(train):
        raise GolfSwingError(f"{release.manifest.identity} has no frames in its split 'train'.")
    if hold_out and keep_last:
        raise GolfSwingError("--hold-out is for choosing an epoch, and --keep-last chooses none. Give one.")
    if not hold_out:
        validates = not keep_last and release.manifest.splits.get("validation")
        return train, Frames.of(release, "validation") if validates else None
    problems = Problems()
    for subject in sorted(set(hold_out) - set(train.subjects)):
        problems.add(f"'{subject}' is no subject of the split 'train'. {suggest(subject, train.subjects)}")
    if not (rest := set(train.subjects) - set(hold_out)):
        problems.add("nobody would be left to train on.")
    problems.raise_if_any(f"Cannot hold out from {release.manifest.identity}")
    return train.of_subjects(rest), train.of_subjects(hold_out)
