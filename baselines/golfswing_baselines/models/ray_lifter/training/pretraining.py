"""Train the ray lifter on the simulator's training golfers. `make ray-lifter` uses this.

    python -m golfswing_baselines.models.ray_lifter.training.pretraining OUT.safetensors --minutes 8

Windows are drawn and spoilt on the device, while other processes simulate more golfers. It takes a GPU if
there is one, but has been run only on a CPU.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import takewhile
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer
from torch import Tensor

from golfswing.arrays import Floats
from golfswing.files.atomic import new_file
from golfswing_baselines.checkpoints.checkpoint import Origin, save_checkpoint
from golfswing_baselines.checkpoints.start import start_from
from golfswing_baselines.inference.devices import choose_device
from golfswing_baselines.models.config import load_preset
from golfswing_baselines.models.ray_lifter.model import RayConfig, RayLifter, Sighted
from golfswing_baselines.models.ray_lifter.training.windows import Swings, draw_windows
from golfswing_baselines.training.muon import Muon
from golfswing_builders.simulator import training_swing, true_keypoints

_FPS, _GOLFERS_A_JOB = 120, 50
#: Batches that are drawn at once, so that their many small operations are started less often.
_BATCHES_AT_ONCE = 8
_WARMUP_STEPS, _REPORT_S = 30, 20


def simulated(numbers: range) -> list[Floats]:
    """The keypoints (frames, 22, 3) of a swing by each of these training golfers."""
    swings = map(training_swing, numbers)
    return [true_keypoints(s, np.arange(0, s.duration_s, 1 / _FPS)).astype(np.float32) for s in swings]


def growing_swings(pool: ProcessPoolExecutor, golfers: int, device: torch.device) -> Iterator[Swings]:
    """Without end: the swings that have been simulated so far."""
    starts = range(0, golfers, _GOLFERS_A_JOB)
    jobs = [pool.submit(simulated, range(start, start + _GOLFERS_A_JOB)) for start in starts]
    clips: list[Floats] = []
    while True:
        done = [*takewhile(lambda job: job.done(), jobs)] or jobs[:1]
        # Each copy to the device takes a while, so one is made only for half as many again.
        if len(done) * _GOLFERS_A_JOB >= min(1.5 * len(clips), golfers) and len(clips) < golfers:
            clips = [clip for job in done for clip in job.result()]
            swings = Swings.of(clips, [_FPS] * len(clips), np.zeros((len(clips), 3)), device)
        yield swings


def make_optimizer(model: RayLifter) -> Muon:
    """AdamW, and on a GPU Muon for the transformer's matrices: it needs fewer steps, but dearer ones."""
    inner = [values for values in model.network.blocks.parameters() if values.ndim == 2 and values.is_cuda]
    others = [values for values in model.parameters() if not any(values is one for one in inner)]
    matrices: dict[str, Any] = {"params": inner, "orthogonal": True, "weight_decay": 0.03}
    return Muon([matrices, {"params": others}], betas=(0.9, 0.98), weight_decay=0)


def learn(model: RayLifter, optimizer: Muon, batch: Sighted, rate: float) -> dict[str, Tensor]:
    """Take one step, and return its losses."""
    with torch.autocast(batch.truth.device.type, torch.bfloat16, enabled=batch.truth.is_cuda):
        losses = model.losses(batch)
    model.zero_grad()
    torch.autograd.backward(torch.stack([*losses.values()]).sum())
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.step()
    return losses


def main(
    out: Annotated[Path, typer.Argument(help="A new .safetensors file.")],
    minutes: float = 8,
    init: Annotated[str | None, typer.Option(help="An earlier result, to train further.")] = None,
    average: Annotated[bool, typer.Option(help="Save the mean of --init and the result.")] = False,
    learning_rate: float = 0.002,
    batch_size: int = 512,
    golfers: Annotated[int, typer.Option(min=1, help="The most that are simulated.")] = 24_000,
    workers: Annotated[int, typer.Option(help="Processes that simulate golfers.")] = 3,
    seed: int = 0,
    changes: Annotated[list[str] | None, typer.Option("--set", help="As for `train`.")] = None,
) -> None:
    """Train for a given time, over which the learning rate falls to 0."""
    config, device = (
        load_preset("ray-lifter", "small", None, changes or (), from_scratch=True),
        choose_device("auto"),
    )
    torch.manual_seed(seed)
    model = RayLifter(RayConfig.model_validate(config))
    start = start_from(model, init) if init else None
    # A short run leaves noisy weights. Their mean with the start scores better than either.
    taken = model.network.state_dict().items() if start and average else ()
    first = {name: values.clone() for name, values in taken if start and not name.startswith(start.absent)}
    size, optimizer = model.config.network, make_optimizer(model.to(device))
    with new_file(out) as staged, ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        began, steps, reported_s = time.monotonic(), 0, 0.0
        for swings in growing_swings(pool, golfers, device):
            if (spent_s := time.monotonic() - began) >= 60 * minutes:
                break
            share = spent_s / (60 * minutes)
            rate = learning_rate * min(1 - share, (steps + 1) / _WARMUP_STEPS)
            clips = torch.randint(len(swings), (_BATCHES_AT_ONCE * batch_size,), device=device)
            drawn = model.sight(draw_windows(swings, clips, size.frames, size.step_s, own_camera=0))
            for batch in drawn.split(batch_size):
                losses = learn(model, optimizer, batch, rate)
                steps += 1
            if spent_s > reported_s + _REPORT_S:
                reported_s, terms = spent_s, ", ".join(f"{name} {v.item():.4f}" for name, v in losses.items())
                print(f"{spent_s:.0f} s, {steps:,} steps, {len(swings):,} golfers: {terms}", flush=True)
        pool.shutdown(cancel_futures=True)
        origin = Origin(
            dataset=f"{len(swings):,} training golfers of the simulator (simulated data)",
            seed=seed,
            choice=f"{steps:,} steps of {batch_size} windows" + ", averaged with the start" * bool(first),
            source=start.source if start else None,
        )
        tensors = {name: values.cpu() for name, values in model.network.state_dict().items()}
        tensors |= {name: (values + tensors[name]) / 2 for name, values in first.items()}
        # Half the size, and the same scores to a tenth of a millimetre.
        save_checkpoint(staged, {name: values.half() for name, values in tensors.items()}, config, origin)
    print(f"{out}: {origin}")


if __name__ == "__main__":
    typer.run(main)
