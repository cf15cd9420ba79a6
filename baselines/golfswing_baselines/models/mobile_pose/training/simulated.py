"""An endless stream of the simulator's pictures. The newest wait on the training device."""

from itertools import count

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from golfswing_builders.simulator.training import training_pictures

SIDE_PX = 304
#: A golfer's height in these pictures: large, with room left for the club.
_HEIGHT_SHARE = (0.42, 0.5)
_PER_GOLFER = 8
#: Drawing is dear, so a picture is framed about this many times.
_USES = 2


class _Golfers(Dataset[dict[str, Tensor]]):
    def __getitem__(self, index: int) -> dict[str, Tensor]:
        cv2.setNumThreads(1)
        drawn = training_pictures(index, _PER_GOLFER, size_px=(SIDE_PX, SIDE_PX), height_share=_HEIGHT_SHARE)
        alpha = np.stack([one.alpha for one in drawn])[..., None]
        behind = np.stack([one.background for one in drawn])
        layer = np.stack([one.image for one in drawn]) - behind * (1 - alpha / np.float32(255))
        layer = np.minimum(layer.clip(0) + 0.5, alpha).astype(np.uint8)
        return {
            "background": torch.from_numpy(behind[..., ::-1].copy()),
            "golfer": torch.from_numpy(np.concatenate([layer[..., ::-1], alpha], axis=-1)),
            "points": torch.from_numpy(np.array([one.keypoints_2d for one in drawn], np.float32)),
            "visible": torch.from_numpy(np.array([one.visible for one in drawn], np.float32)),
        }


class Stock:
    """Keeps the last `capacity` pictures of the training golfers from `first_golfer` on.

    `workers` processes draw them; with 0, this one does.
    """

    def __init__(self, first_golfer: int, capacity: int, workers: int, device: torch.device) -> None:
        self.golfers = iter(DataLoader(_Golfers(), None, sampler=count(first_golfer), num_workers=workers))
        self.capacity, self.device = max(capacity // _PER_GOLFER, 1) * _PER_GOLFER, device
        self.columns: dict[str, Tensor] = {}
        self.drawn = self.taken = 0

    def sample(self, size: int) -> dict[str, Tensor]:
        """Random pictures: `background` in RGB, `golfer` in premultiplied RGBA, `points` and `visible`."""
        self.taken += size
        while self.drawn < max(size, self.taken / _USES):
            start = self.drawn % self.capacity
            for name, new in next(self.golfers).items():
                if name not in self.columns:
                    self.columns[name] = new.new_empty((self.capacity, *new.shape[1:]), device=self.device)
                self.columns[name][start : start + _PER_GOLFER] = new
            self.drawn += _PER_GOLFER
        rows = torch.randint(min(self.drawn, self.capacity), (size,), device=self.device)
        return {name: column[rows] for name, column in self.columns.items()}
