"""What training, prediction and the video pipeline ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils.data import default_collate

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.torch import collate_lists
from golfswing.torch.common import Sample
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.view import View
from golfswing_baselines.models.settings import Config
from golfswing_schemas.errors import GolfSwingError

C = TypeVar("C", bound=Config)
Batch = dict[str, Any]
Losses = dict[str, Tensor]


@dataclass(frozen=True, eq=False)
class Boxes:
    """Best first: `corners` (N, 4) as x1, y1, x2, y2 in pixels, `scores` (N,) and `classes` (N,) from 0."""

    corners: Floats
    scores: Floats
    classes: Ints


@dataclass(frozen=True, eq=False)
class Poses:
    """`points` (N, K, 2) in pixels, each point's `confidence` (N, K), and each pose's `scores` (N,)."""

    points: Floats
    confidence: Floats
    scores: Floats


class Model(nn.Module, ABC, Generic[C]):
    """Calling a model gives the losses of a batch. `network` holds all that a checkpoint stores."""

    config_type: ClassVar[type[Config]]
    network: nn.Module

    def __init__(self, config: C) -> None:
        super().__init__()
        self.config = config

    @abstractmethod
    def examples(self, frames: Frames, epoch: int) -> Examples:
        """The augmented training samples of an epoch, which counts from 0."""

    @abstractmethod
    def forward(self, batch: Batch) -> Losses:
        """The weighted terms of the loss, by name."""

    @staticmethod
    def collate(samples: list[Sample]) -> Batch:
        return dict(default_collate(samples))

    def echo(self, batch: Batch) -> Batch:
        """For data echoing (`training.echoes`): a batch that is on the device already, augmented again."""
        raise GolfSwingError(f"{self.config.model} has no echoes. Leave out training.echoes.")

    def upgraded(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """A checkpoint's tensors as `network` takes them, also if an earlier golfswing wrote them."""
        return tensors

    def depth_below_top(self, parameter: str) -> int:
        """How many times `layer_decay` slows the network's parameter of this name."""
        return 0

    def placed_on(self, device: torch.device | str) -> Self:
        """With channels last in memory, where convolutions are quicker."""
        for parameter in self.parameters():
            if parameter.ndim == 4:
                parameter.data = parameter.data.to(memory_format=torch.channels_last)
        return self.to(device)

    def tensor(self, array: NDArray[Any]) -> Tensor:
        """On the model's device."""
        return torch.as_tensor(array, device=next(self.parameters()).device)


class Detector(Model[C]):
    @staticmethod
    def collate(samples: list[Sample]) -> Batch:
        return dict(collate_lists(samples))

    @abstractmethod
    def detect(self, picture: Bytes) -> Boxes:
        """Of a BGR picture (height, width, 3)."""


class TopDown(Model[C]):
    @abstractmethod
    def estimate(self, pictures: Sequence[Bytes], boxes: Floats) -> Poses:
        """One pose for each of N ≥ 1 BGR pictures, within its box (N, 4) as x1, y1, x2, y2."""


class BottomUp(Model[C]):
    @abstractmethod
    def find(self, picture: Bytes) -> Poses:
        """All poses in a BGR picture."""


class Lifter(Model[C]):
    @abstractmethod
    def lift(self, pixels: Floats, view: View) -> Floats:
        """From a clip's pixels (frames, K, 2), NaN where unknown, to (frames, K, 3) metres from the root."""


def to_numpy(tensor: Tensor) -> Floats:
    return tensor.cpu().numpy().astype(np.float64)
