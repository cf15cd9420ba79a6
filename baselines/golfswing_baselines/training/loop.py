"""Training any model, from the first epoch or from where a run was stopped."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import broadcast_object_list

from golfswing.cli.console import tell
from golfswing.store.release import Release
from golfswing_baselines.checkpoints.checkpoint import Origin
from golfswing_baselines.checkpoints.start import start_from
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.data.parts import COCO
from golfswing_baselines.inference.devices import accelerated
from golfswing_baselines.inference.prediction import predict
from golfswing_baselines.inference.scoring import METRICS, is_better, measure
from golfswing_baselines.models.base import Model
from golfswing_baselines.models.config import build_model
from golfswing_baselines.models.settings import Config
from golfswing_baselines.training.epochs import run_epoch
from golfswing_baselines.training.folder import claim_folder
from golfswing_baselines.training.history import Epoch
from golfswing_baselines.training.learner import Learner
from golfswing_baselines.training.subjects import divide
from golfswing_schemas.errors import GolfSwingError, some


def train(
    config: Config,
    release: Release,
    out: Path,
    *,
    init: str | None = None,
    seed: int = 0,
    hold_out: Sequence[str] = (),
    keep_last: bool = False,
    device: str = "auto",
    precision: str = "auto",
    workers: int | None = None,
) -> list[Epoch] | None:
    """Train a model on the split `train` into the folder `out`, or resume the run that is there.

    Returns the history of all its epochs; None in all processes but the first, which alone validates, prints
    and touches the folder. The other arguments are the options of `golfswing-baseline train`.
    """
    training, metric = config.training, METRICS[config.task]
    if config.skeleton != release.skeleton:
        raise GolfSwingError(
            f"The configuration is for the skeleton {config.skeleton.name}, and "
            f"{release.manifest.identity} has another. Give load_preset skeleton=release.skeleton."
        )
    if init:
        config = config.model_copy(update={"pretrained": None})
    init = init or config.pretrained
    frames, validation = divide(release, hold_out, keep_last)
    if validation is not None and config.task != "pose3d":
        validation = validation.with_images(training.validation_images)
    with ExitStack() as stack:
        accelerator = stack.enter_context(accelerated(device, precision))
        leads, place = accelerator.is_main_process, accelerator.device.type
        say = tell if leads else lambda message: None
        torch.manual_seed(seed)
        model = build_model(config)
        _check_trainable(model, frames, accelerator.num_processes)
        start = start_from(model.network, init) if init and leads else None
        origin = Origin(
            dataset=release.manifest.identity,
            subjects=tuple(frames.subjects),
            seed=seed,
            source=start.source if start else None,
            inherited=start.subjects if start else {},
        )
        judging = None if validation is None else ", ".join(validation.subjects)
        settings = origin.model_dump(mode="json", exclude={"choice", "inherited"}) | {"validation": judging}
        judges = None if validation is None else some(validation.subjects)
        folder = stack.enter_context(claim_folder(out, settings, config)) if leads else None
        history: list[Epoch]
        state, history = broadcast_object_list([*(folder.progress() if folder else ({}, []))])

        learner = Learner(model, accelerator)
        title = f"{config.model} ({config.part}) on {origin.dataset}"
        bits = "fp32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision
        say(f"Training {title}: {accelerator.num_processes} × {place}, {bits}.")
        say(f"The best epoch on {judges} is kept." if judges else "No validation: the last epoch is kept.")
        if history and folder:
            say(f"{out} holds {len(history)} of {training.epochs} epochs already.")
            folder.save_history(history, metric, title)
        elif start:
            say(str(start))
        if state:
            learner.restore(state)
        workers = (4 if place == "cuda" else 0) if workers is None else workers

        for number in range(len(history) + 1, training.epochs + 1):
            began = time.monotonic()
            losses = run_epoch(learner, frames, seed, number - 1, workers)
            if folder is None:
                continue
            score = None if validation is None else _validate(learner.result, validation)
            kept = is_better(metric, score, [epoch.score for epoch in history])
            seconds = time.monotonic() - began
            history.append(Epoch(number=number, seconds=seconds, losses=losses, score=score, kept=kept))
            if kept:
                why = "not validated" if score is None else f"{metric} {score:.4g} on {judges}"
                chosen = origin.model_copy(update={"choice": f"epoch {number} of {training.epochs}, {why}"})
                folder.save_model(learner.result.network.state_dict(), config, chosen)
            folder.save_progress(learner.state() if number < training.epochs else {}, history, metric, title)
            say(history[-1].line(training.epochs, metric))
        return history if leads else None


def _check_trainable(model: Model[Any], frames: Frames, processes: int) -> None:
    config = model.config
    if config.part == COCO:
        raise GolfSwingError("A release has no labels for the part coco. Convert a stock model to get one.")
    if config.training.batch_size % processes:
        raise GolfSwingError(
            f"{processes} processes cannot share a batch of {config.training.batch_size} evenly. "
            "Change it with --set training.batch_size=…."
        )
    if not len(model.examples(frames, 0)):
        raise GolfSwingError(
            f"{frames.release.manifest.identity} has no labels of {config.part} for "
            f"{', '.join(frames.subjects)} to train on. Choose another --part or --dataset."
        )


def _validate(model: Model[Any], frames: Frames) -> float | None:
    return measure(model.config, predict(model.eval(), frames), frames)[METRICS[model.config.task]]
