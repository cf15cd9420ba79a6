"""One epoch. Its random numbers depend only on the seed and its number, so a resumed run repeats them."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
from accelerate.utils import concatenate, send_to_device
from torch.utils.data import DataLoader

from golfswing.cli.progress import with_bar
from golfswing_baselines.data.frames import Examples
from golfswing_baselines.models.base import Batch
from golfswing_baselines.models.settings import Training
from golfswing_baselines.training.learner import Learner
from golfswing_schemas.errors import GolfSwingError

#: With data echoing, a batch is used again after this many others.
_ECHO_DELAY_BATCHES = 16


def epoch_size(count: int, training: Training) -> int:
    """The samples in an epoch over `count` examples: whole batches."""
    return math.ceil((training.epoch_samples or count) / training.batch_size) * training.batch_size


def epoch_batches(count: int, training: Training, seed: int, epoch: int) -> list[list[int]]:
    """Indices below `count`, as whole batches cut from one shuffled pass after another."""
    size = epoch_size(count, training)
    first, skipped = divmod(epoch * size, count)
    passes = range(first, first + math.ceil((skipped + size) / count))
    order = np.concatenate([np.random.default_rng([seed, number]).permutation(count) for number in passes])
    batches: list[list[int]] = order[skipped : skipped + size].reshape(-1, training.batch_size).tolist()
    return batches


def with_echoes(batches: Iterable[Batch], echo: Callable[[Batch], Batch], count: int) -> Iterator[Batch]:
    """Data echoing (Choi et al., 2019): each batch, joined by the `echo` of up to `count` earlier ones."""
    recent: deque[Batch] = deque(maxlen=count * _ECHO_DELAY_BATCHES + 1)
    for batch in batches:
        recent.appendleft(batch)
        earlier = [*recent][_ECHO_DELAY_BATCHES::_ECHO_DELAY_BATCHES]
        yield concatenate([batch, echo(concatenate(earlier))]) if earlier else batch


def run_epoch(learner: Learner, examples: Examples, seed: int, epoch: int, workers: int) -> dict[str, float]:
    """The mean of each term of the loss. `epoch` counts from 0."""
    model, training, accelerator = learner.model, learner.training, learner.accelerator
    rank, size = accelerator.process_index, accelerator.num_processes
    torch.manual_seed(np.random.default_rng([seed, epoch, rank]).integers(2**62))
    shares = [batch[rank::size] for batch in epoch_batches(len(examples), training, seed, epoch)]
    on_gpu = accelerator.device.type == "cuda"
    batches: Iterable[Batch] = DataLoader(
        examples, batch_sampler=shares, num_workers=workers, collate_fn=model.collate, pin_memory=on_gpu
    )
    if accelerator.is_main_process:
        batches = with_bar(batches, f"Epoch {epoch + 1}/{training.epochs}", transient=True)
    batches = (send_to_device(batch, accelerator.device, non_blocking=True) for batch in batches)

    learner.wrapped.train()
    total = torch.zeros((), device=accelerator.device)
    for index, batch in enumerate(with_echoes(batches, model.echo, training.echoes)):
        losses = learner.step(batch, epoch * len(shares) + index, len(shares))
        total = total + torch.stack(list(losses.values()))
    means = accelerator.reduce(total / len(shares), "mean")
    if not means.isfinite().all():
        raise GolfSwingError(
            f"Training diverged in epoch {epoch + 1}: the loss is not finite. Start a new run with a lower "
            "rate (--set training.learning_rate=…) or with --precision fp32."
        )
    return dict(zip(losses, means.tolist(), strict=True))
