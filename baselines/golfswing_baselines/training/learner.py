"""A model with its optimiser and its averaged weights: all that a step changes and a resume restores."""

import copy
import math
from collections import defaultdict
from functools import cache, cached_property
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim import SGD, Adam, AdamW, Optimizer

from golfswing_baselines.checkpoints.checkpoint import Tensors
from golfswing_baselines.models.base import Batch, Losses, Model
from golfswing_baselines.models.settings import Training, YoloxSchedule
from golfswing_baselines.training.muon import Muon


def learning_rate(training: Training, step: int, steps_per_epoch: int) -> float:
    """At a step, counted from 0 over the whole run."""
    epoch, total = step // steps_per_epoch, training.epochs * steps_per_epoch
    warmup = min(1.0, (step + 1) / max(training.warmup_steps, 1))
    cosine = training.cosine_to + (1 - training.cosine_to) * (1 + math.cos(math.pi * step / total)) / 2
    drops = 0.1 ** sum(epoch >= after for after in training.drops_after)
    shares = _yolox_shares(training.yolox_schedule, steps_per_epoch) if training.yolox_schedule else [1.0]
    scheduled = shares[min(step, len(shares) - 1)]
    return training.learning_rate * warmup * cosine * drops * training.epoch_decay**epoch * scheduled


@cache
def _yolox_shares(schedule: YoloxSchedule, steps_per_epoch: int) -> list[float]:
    """The share of the rate at each step, until it stays as it is.

    MMEngine's schedulers each change the rate of the step before, so those that overlap have no formula.
    """
    warmup, period = schedule.warmup_epochs * steps_per_epoch, schedule.cosine_period * steps_per_epoch
    begin, end = (epoch * steps_per_epoch for epoch in schedule.cosine_epochs)
    share, shares = 0.0, []
    for step in range(max(warmup, end)):
        if step < warmup:
            share += (2 * step + 1) / warmup**2
        if begin < step < end:
            now, before = (1 + math.cos(math.pi * (at - begin) / period) for at in (step, step - 1))
            share = schedule.cosine_to + (share - schedule.cosine_to) * now / before
        shares.append(share)
    return shares


def make_optimizer(model: Model[Any]) -> Optimizer:
    """Each group's `lr_scale` is its share of the learning rate."""
    training: Training = model.config.training
    groups: dict[tuple[float, bool, bool], list[nn.Parameter]] = defaultdict(list)
    for name, parameter in model.network.named_parameters():
        if parameter.requires_grad:
            is_weight = parameter.ndim > 1 and "pos_embed" not in name
            lr_scale = training.layer_decay ** model.depth_below_top(name)
            # A first or last layer is narrow, and Muon would move its rarely used directions like the others.
            orthogonal = training.optimizer == "muon" and is_weight and min(parameter.shape[:2]) >= 8
            decays = training.decay_all or is_weight
            groups[lr_scale, decays, orthogonal].append(parameter)
    decay = {True: training.weight_decay, False: 0.0}
    settings = [
        {"params": parameters, "lr_scale": lr_scale, "weight_decay": decay[decays], "orthogonal": flag}
        for (lr_scale, decays, flag), parameters in groups.items()
    ]
    if training.optimizer in ("sgd", "nesterov"):
        return SGD(settings, momentum=0.9, nesterov=training.optimizer == "nesterov")
    kinds: dict[str, type[Adam]] = {"adam": Adam, "adamw": AdamW, "muon": Muon}
    return kinds[training.optimizer](settings, foreach=True)


class Learner:
    def __init__(self, model: Model[Any], accelerator: Accelerator) -> None:
        self.model, self.accelerator = model.placed_on(accelerator.device), accelerator
        self.training: Training = model.config.training
        #: The model that is validated and saved.
        self.result = copy.deepcopy(model) if self.training.average_momentum else model
        # `wrapped` is the model in mixed precision, over all processes. Each gets the first one's weights.
        self.wrapped, self.optimizer = accelerator.prepare(model, make_optimizer(model))

    def step(self, batch: Batch, step: int, steps_per_epoch: int) -> Losses:
        """Learn from a batch on the device, and give its losses. `step` counts from 0 over the run."""
        for group in self.optimizer.param_groups:
            group["lr"] = group["lr_scale"] * learning_rate(self.training, step, steps_per_epoch)
        losses: Losses = self.wrapped(batch)
        self.optimizer.zero_grad()
        self.accelerator.backward(torch.stack(list(losses.values())).sum())
        if self.training.clip_norm:
            self.accelerator.clip_grad_norm_(self.model.parameters(), self.training.clip_norm)
        self.optimizer.step()
        if momentum := self.training.average_momentum:
            # The average follows closely at first, as in MMDetection's YOLOX.
            self._average(momentum + (1 - momentum) * math.exp(-(step + 1) / self.training.average_warmup))
        return {name: loss.detach() for name, loss in losses.items()}

    def state(self) -> Tensors:
        tables = {"model": self.model.state_dict()} | self.optimizer.state_dict()["state"]
        if self.result is not self.model:
            tables["average"] = self.result.state_dict()
        return {
            f"{key}/{name}": value.cpu() for key, table in tables.items() for name, value in table.items()
        }

    def restore(self, state: Tensors) -> None:
        tables: dict[str, Tensors] = defaultdict(dict)
        for key, tensor in state.items():
            table, _, name = key.partition("/")
            tables[table][name] = tensor
        self.model.load_state_dict(tables.pop("model"))
        if self.result is not self.model:
            self.result.load_state_dict(tables.pop("average"))
        moments = {int(index): table for index, table in tables.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})

    @cached_property
    def _averaged(self) -> list[list[Tensor]]:
        """The tensors of `result`, and those of `model` that they follow."""
        tables = (one.state_dict().values() for one in (self.result, self.model))
        return [[tensor for tensor in table if tensor.is_floating_point()] for table in tables]

    def _average(self, share: float) -> None:
        means, now = self._averaged
        torch._foreach_lerp_(means, now, share)
