"""The processes that train together. torchrun and `accelerate launch` say who they are in the environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from golfswing_baselines.devices import choose_device

T = TypeVar("T")


@dataclass(frozen=True)
class Team:
    rank: int
    size: int
    device: torch.device

    @property
    def leads(self) -> bool:
        """Only the leader validates, prints and touches the run's folder, so machines need share no disk."""
        return self.rank == 0

    def from_leader(self, value: T) -> T:
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def mean(self, values: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values / self.size

    def sharing_gradients(self, model: nn.Module) -> nn.Module:
        """Also gives every process the leader's weights."""
        return DistributedDataParallel(model) if self.size > 1 else model


@contextmanager
def join_team(device_name: str) -> Iterator[Team]:
    size = int(os.environ.get("WORLD_SIZE", "1"))
    device = choose_device(device_name, int(os.environ.get("LOCAL_RANK", "0")))
    if size == 1:
        yield Team(0, 1, device)
        return
    # The others wait while the leader validates.
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=2))
    try:
        yield Team(distributed.get_rank(), size, device)
    finally:
        distributed.destroy_process_group()
