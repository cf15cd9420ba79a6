"""Training any model, from the first epoch or from where a run was stopped."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list

from golfswing.cli.console import tell
from golfswing.store.release import Release
from golfswing_baselines.checkpoints.checkpoint import save_checkpoint
from golfswing_baselines.checkpoints.header import MODEL_FILE, Origin
from golfswing_baselines.checkpoints.init_weights import Initialisation, init_weights
from golfswing_baselines.inference.devices import accelerated
from golfswing_baselines.models.base import Model
from golfswing_baselines.models.config import build_model
from golfswing_baselines.models.settings import Config
from golfswing_baselines.training.data import TrainingData, release_data
from golfswing_baselines.training.epochs import epoch_size, run_epoch
from golfswing_baselines.training.folder import claim_folder
from golfswing_baselines.training.history import Epoch, is_better
from golfswing_baselines.training.learner import Learner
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
    data = release_data(config, release, hold_out, keep_last)
    return fit(config, data, out, init=init, seed=seed, device=device, precision=precision, workers=workers)


def fit(
    config: Config,
    data: TrainingData,
    out: Path,
    *,
    init: str | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    workers: int | None = None,
    build: Callable[[Any], Model[Any]] = build_model,
) -> list[Epoch] | None:
    """`train`, on any data. `build` makes the model from `config`."""
    training, metric = config.training, data.metric
    if init:
        config = config.model_copy(update={"pretrained": None})
    init = init or config.pretrained
    with ExitStack() as stack:
        accelerator = stack.enter_context(accelerated(device, precision))
        is_main = accelerator.is_main_process
        if training.batch_size % accelerator.num_processes:
            raise GolfSwingError(
                f"{accelerator.num_processes} processes cannot share a batch of {training.batch_size} "
                "evenly. Change it with --set training.batch_size=…."
            )
        torch.manual_seed(seed)
        model = build(config)
        # Data that cannot be trained on is refused before the folder is made.
        examples = data.examples(model, 0)
        epoch_samples = epoch_size(len(examples), training)
        start = init_weights(model, init) if init and is_main else None
        origin = _origin(data, start, seed)
        validators = some(data.validated_on) if data.validate else None
        settings = origin.model_dump(mode="json", include={"dataset", "subjects", "seed", "source"})
        settings["validation"] = ", ".join(data.validated_on) or None
        folder = stack.enter_context(claim_folder(out, settings, config)) if is_main else None
        history: list[Epoch]
        state, history = broadcast_object_list([*(folder.progress() if folder else ({}, []))])

        learner = Learner(model, accelerator)
        title = f"{config.model} ({config.part}) on {origin.dataset}"
        if folder:
            tell(f"Training {title}: {training.epochs * epoch_samples:,} samples, {_hardware(accelerator)}.")
            if validators:
                tell(f"The best epoch on {validators} is kept.")
            else:
                tell("No validation: the last epoch is kept.")
            if history:
                tell(f"{out} holds {len(history)} of {training.epochs} epochs already.")
                folder.save_history(history, metric, title)
            elif start:
                tell(str(start))
        if state:
            learner.restore(state)
        if workers is None:
            workers = 4 if accelerator.device.type == "cuda" else 0

        for epoch in range(len(history), training.epochs):
            began, number = time.monotonic(), epoch + 1
            if epoch:
                del examples  # First, as an epoch of simulated pictures is large.
                examples = data.examples(model, epoch)
            losses = run_epoch(learner, examples, seed, epoch, workers)
            if folder is None:
                continue
            score = data.validate(learner.result.eval()) if data.validate else None
            kept = is_better(metric, score, [earlier.score for earlier in history])
            seconds = time.monotonic() - began
            history.append(Epoch(number=number, seconds=seconds, losses=losses, score=score, kept=kept))
            if kept:
                why = "not validated" if score is None else f"{metric} {score:.4g} on {validators}"
                samples = number * epoch_samples
                choice = f"epoch {number} of {training.epochs}, {why}, after {samples:,} samples"
                chosen = origin.model_copy(update={"choice": choice})
                save_checkpoint(out / MODEL_FILE, learner.result.network.state_dict(), config, chosen)
            folder.save_progress(learner.state() if number < training.epochs else {}, history, metric, title)
            tell(history[-1].line(training.epochs, metric))
        return history if is_main else None


def _hardware(accelerator: Accelerator) -> str:
    precision = "fp32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision
    return f"{accelerator.num_processes} × {accelerator.device.type}, {precision}"


def _origin(data: TrainingData, start: Initialisation | None, seed: int) -> Origin:
    inherited = dict(start.subjects) if start else {}
    for identity in data.ancestors:
        inherited[identity] = tuple(sorted({*inherited.get(identity, ()), *data.subjects}))
    return Origin(
        dataset=data.name,
        subjects=data.subjects,
        seed=seed,
        source=start.source if start else None,
        inherited=inherited,
        started_from=start.lineage if start else (),
    )
