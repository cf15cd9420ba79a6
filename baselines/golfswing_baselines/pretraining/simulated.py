"""An endless stream of the simulator's pictures. The newest wait on the training device."""

import multiprocessing
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from multiprocessing.pool import Pool
from queue import Queue

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from golfswing_builders.simulator.training import training_pictures

SIDE_PX = 448
#: A golfer's height in these pictures: large, with room left for the club.
_HEIGHT_SHARE = (0.42, 0.5)
_PER_GOLFER = 8

Arrays = dict[str, NDArray[np.generic]]


def draw(golfer: int) -> Arrays:
    """Pictures of one golfer: `background` in RGB, `golfer` in premultiplied RGBA, `points` and `visible`."""
    drawn = training_pictures(golfer, _PER_GOLFER, size_px=(SIDE_PX, SIDE_PX), height_share=_HEIGHT_SHARE)
    alpha = np.stack([one.alpha for one in drawn])[..., None]
    behind = np.stack([one.background for one in drawn])
    layer = np.stack([one.image for one in drawn]) - behind * (1 - alpha / np.float32(255))
    layer = np.minimum(layer.clip(0) + 0.5, alpha).astype(np.uint8)
    return {
        "background": np.ascontiguousarray(behind[..., ::-1]),
        "golfer": np.concatenate([layer[..., ::-1], alpha], axis=-1),
        "points": np.array([one.keypoints_2d for one in drawn], np.float32),
        "visible": np.array([one.visible for one in drawn], np.float32),
    }


class Stock:
    """Keeps the last `capacity` pictures that the workers have drawn."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        self.capacity, self.device = capacity // _PER_GOLFER * _PER_GOLFER, device
        self.arrived: Queue[Arrays | BaseException] = Queue(2048)
        self.columns: dict[str, Tensor] = {}
        self.drawn = 0

    def take_in(self, at_least: int) -> None:
        """Store what has arrived, and wait until `at_least` pictures have."""
        while self.drawn < at_least or not self.arrived.empty():
            if isinstance(arrays := self.arrived.get(), BaseException):
                raise arrays
            start = self.drawn % self.capacity
            for name, array in arrays.items():
                new = torch.from_numpy(array)
                if name not in self.columns:
                    self.columns[name] = new.new_empty((self.capacity, *new.shape[1:]), device=self.device)
                self.columns[name][start : start + len(new)] = new
            self.drawn += _PER_GOLFER

    def sample(self, size: int) -> dict[str, Tensor]:
        """Random rows of the arrays of `draw`."""
        rows = torch.randint(min(self.drawn, self.capacity), (size,), device=self.device)
        return {name: column[rows] for name, column in self.columns.items()}


@contextmanager
def stocked(first_golfer: int, workers: int, capacity: int, device: torch.device) -> Iterator[Stock]:
    """A stock that `workers` processes keep filling with the golfers from `first_golfer` on."""
    stock = Stock(capacity, device)

    def fetch(pool: Pool) -> None:
        try:
            for first in count(first_golfer, 64 * workers):
                for arrays in pool.imap_unordered(draw, range(first, first + 64 * workers)):
                    stock.arrived.put(arrays)
        except Exception as error:
            stock.arrived.put(error)

    with multiprocessing.get_context("spawn").Pool(workers, cv2.setNumThreads, (1,)) as pool:
        threading.Thread(target=fetch, args=(pool,), daemon=True).start()
        yield stock
