"""mobile-pose: a small network that finds the golfer itself, and comes trained."""

from copy import deepcopy
from functools import cached_property
from typing import Annotated, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from golfswing.arrays import Bytes
from golfswing_baselines.checkpoints.migrations import renamed
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.inference.engines import Engine, torch_engine
from golfswing_baselines.models.base import Batch, BottomUp, Losses, Poses
from golfswing_baselines.models.mobile_pose.crops import Picture
from golfswing_baselines.models.mobile_pose.decoding import PoseWithDecoding
from golfswing_baselines.models.mobile_pose.inference import find_golfers
from golfswing_baselines.models.mobile_pose.loss import Targets, losses
from golfswing_baselines.models.mobile_pose.network import POINTS, PoseNetwork, fold_norms
from golfswing_baselines.models.mobile_pose.training.data_echoing import echo
from golfswing_baselines.models.mobile_pose.training.fine_tuning import release_examples
from golfswing_baselines.models.mobile_pose.training.samples import MobileAugmentation
from golfswing_baselines.models.settings import Config
from golfswing_schemas.base import Frozen

_LATER_STAGES = tuple(f"backbone.blocks.{stage}." for stage in (3, 4, 5))


class MobileNetwork(Frozen):
    #: So many of the backbone's first stages are not trained. They are slowest, and general enough.
    frozen_stages: Annotated[int, Field(ge=0, le=6)] = 0
    #: The batch norms keep their statistics, which a few similar pictures would distort.
    frozen_norms: bool = False


class MobileConfig(Config):
    network: MobileNetwork
    augmentation: MobileAugmentation


class MobilePose(BottomUp[MobileConfig]):
    config_type = MobileConfig

    def __init__(self, config: MobileConfig) -> None:
        super().__init__(config)
        self.network = self.make_network()

    def make_network(self) -> nn.Module:
        network = PoseNetwork()
        network.backbone.first_layers(self.config.network.frozen_stages).requires_grad_(False)
        return network

    def upgraded(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        return {renamed(name): tensor for name, tensor in tensors.items()}

    def depth_below_top(self, parameter: str) -> int:
        if not parameter.startswith("backbone."):
            return 0
        return 1 if parameter.startswith(_LATER_STAGES) else 2

    def examples(self, frames: Frames, epoch: int) -> Examples:
        training = self.config.training
        augment = self.config.augmentation.in_epoch(epoch, training.epochs)
        return release_examples(frames, augment, training.epoch_samples, epoch)

    def forward(self, batch: Batch) -> Losses:
        targets = Targets(*(batch[name].float() for name in Targets._fields))
        maps = self.network(as_input(batch["picture"]))
        with torch.autocast(maps.points.device.type, enabled=False):
            return losses(maps, targets)

    def echo(self, batch: Batch) -> Batch:
        return echo(batch, self.config.augmentation.flip)

    def train(self, mode: bool = True) -> Self:
        self.__dict__.pop("engine", None)
        super().train(mode)
        frozen = self.config.network.frozen_norms
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm2d) and (frozen or not layer.weight.requires_grad):
                layer.eval()
        return self

    @cached_property
    def engine(self) -> Engine:
        """A quicker copy of the network, with its decoding. It lasts until `train` or `eval` is called."""
        network = deepcopy(self.network).eval()
        fold_norms(network)
        return torch_engine(PoseWithDecoding(network))

    def find(self, picture: Bytes) -> Poses:
        golfers = find_golfers(self.engine, Picture(picture))
        return Poses(
            np.array([golfer.points[:, 0] for golfer in golfers]).reshape(-1, POINTS, 2),
            np.array([golfer.confidence[:, 0] for golfer in golfers]).reshape(-1, POINTS),
            np.array([golfer.score for golfer in golfers]),
        )


def as_input(bgr: Tensor) -> Tensor:
    """From (B, 256, 256, 3) BGR bytes to what the network takes."""
    return bgr.flip(-1).permute(0, 3, 1, 2) / 255
