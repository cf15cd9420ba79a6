"""The training loop, made to learn much from few samples: it can run on one core of a CPU."""

import time
from collections.abc import Callable, Iterator
from copy import deepcopy

import torch
from torch import Tensor

from golfswing_baselines.models.mobile_pose.maps import Targets, losses
from golfswing_baselines.models.mobile_pose.network import PoseNetwork, fold_norms
from golfswing_baselines.training.muon import orthogonalised

#: The published layers learn at this share of the rate, to keep what they know of real pictures.
_PUBLISHED_PACE = {"matrices": 0.7, "others": 0.27}
_WARMUP_STEPS = 25
#: The rate falls to 0 over this last share of the time.
_FALL = 0.5
_EARLY_STAGES = 3


class Muon:
    """Muon with the step size and the four iterations that made the shipped weights."""

    def __init__(self, paces: dict[Tensor, float]) -> None:
        self.paces = paces
        self.momenta = {weight: torch.zeros_like(weight) for weight in paces}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, momentum in self.momenta.items():
            if weight.grad is not None:
                x = weight.grad.lerp(momentum.lerp_(weight.grad, 0.1), 0.9).reshape(len(weight), -1)
                size = rate * self.paces[weight] * 0.25 * max(x.shape) ** 0.5
                weight.sub_(orthogonalised(x, iterations=4).reshape(weight.shape), alpha=size)


def _optimisers(network: PoseNetwork) -> tuple[Muon, torch.optim.Adam]:
    """Muon for the inner matrices, and Adam for the rest."""
    matrices: dict[Tensor, float] = {}
    others = []
    for name, weight in network.named_parameters():
        published, head = name.startswith("backbone."), name.startswith(("points", "coarse", "whole"))
        if (
            name.endswith("weight")
            and weight.ndim > 1
            and weight.shape[1] > 1
            and not head
            and ".se." not in name
        ):
            matrices[weight] = _PUBLISHED_PACE["matrices"] if published else 1
        else:
            others.append((published, weight))
    groups = [
        {"params": [weight for published, weight in others if published == kind], "pace": 1.5 * pace}
        for kind, pace in ((False, 1), (True, _PUBLISHED_PACE["others"]))
    ]
    return Muon(matrices), torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True)


def _with_early_layers_fixed(network: PoseNetwork) -> PoseNetwork:
    """A network that shares the given one's layers, but for a quick, fixed copy of the first few."""
    quick = deepcopy(network).requires_grad_(False).eval()
    fold_norms(quick)
    for name, layer in network.named_children():
        if name != "backbone":
            setattr(quick, name, layer)
    for stage in range(_EARLY_STAGES, len(network.backbone.blocks)):
        quick.backbone.blocks[stage] = network.backbone.blocks[stage]
    return quick


def learn(
    network: PoseNetwork,
    batches: Iterator[tuple[Tensor, Targets]],
    *,
    rate: float,
    end_s: float,
    fix_early: bool,
    save: Callable[[int], None],
) -> None:
    """Train until `time.monotonic()` reads `end_s`. `save` gets the samples so far, each minute and last."""
    network.train()
    trainee = _with_early_layers_fixed(network) if fix_early else network
    muon, adam = _optimisers(trainee)
    first_s = saved_s = time.monotonic()
    samples, mean = 0, None
    for step, (pictures, targets) in enumerate(batches, 1):
        now = time.monotonic()
        share = min(step / _WARMUP_STEPS, 1, max(end_s - now, 0) / (_FALL * abs(end_s - first_s)))
        with torch.autocast(pictures.device.type, torch.bfloat16, enabled=pictures.is_cuda):
            maps = trainee(pictures.contiguous(memory_format=torch.channels_last))
        terms = losses(maps, targets)
        values = torch.stack([*terms.values()])
        torch.autograd.backward(values.sum())
        torch.nn.utils.clip_grad_norm_(trainee.parameters(), 3.0)
        for group in adam.param_groups:
            group["lr"] = rate * share * group["pace"]
        adam.step()
        muon.step(rate * share)
        trainee.zero_grad()
        samples, mean = (
            samples + len(pictures),
            values.detach() if mean is None else mean.lerp(values.detach(), 0.05),
        )
        if now >= min(saved_s + 60, end_s):
            text = "  ".join(f"{name} {value:.3f}" for name, value in zip(terms, mean.tolist(), strict=True))
            print(f"{samples:,} samples, {max(end_s - now, 0):.0f} s left:  {text}", flush=True)
            save(samples)
            saved_s = now
        if now >= end_s:
            return
