"""From the network's maps to points. It is traced into the ONNX graph, so both engines run this one code."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from golfswing_baselines.models.mobile_pose.inference import CANDIDATES, GOLFERS_PER_VIEW
from golfswing_baselines.models.mobile_pose.network import COARSE_STRIDE, SIDE_PX, STRIDE, Maps

#: A peak includes the cells up to this far from it: about 17 cm, when the golfer is framed as usual.
_REACH = 3


class Peaks(NamedTuple):
    """Each keypoint's N likeliest places, best first: (B, 22, N, 2), then two of (B, 22, N) in 0 to 1."""

    points: Tensor
    #: The chance that the point lies within the peak.
    confidence: Tensor
    #: The chance that a point there is in plain view.
    visible: Tensor


class PoseWithDecoding(nn.Module):
    """From RGB bytes (B, 256, 256, 3) to the fields of `inference.NetworkOutput`."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        maps = self.network(pictures.permute(0, 3, 1, 2).float() / 255)
        return *peaks(maps, CANDIDATES), golfers(maps, GOLFERS_PER_VIEW)


def peaks(maps: Maps, count: int = 1) -> Peaks:
    """The `count` highest peaks of each keypoint's map. Each lies at the mean of the cells near it."""
    side, device = maps.points.shape[-1], maps.points.device
    left = torch.cat([maps.points.flatten(2), maps.absent[..., None]], -1).softmax(-1)
    steps = torch.arange(-_REACH, _REACH + 1, device=device)
    across, down = steps.repeat(len(steps)), steps[:, None].expand(-1, len(steps)).flatten()
    # The last cell stands for "not here". It is emptied, and then stands for all that lies outside the map.
    left = left * (torch.arange(side**2 + 1, device=device) < side**2)
    places, masses = [], []
    for _ in range(count):
        best = left.argmax(-1, keepdim=True)
        columns, rows = best % side + across, best // side + down
        inside = (columns >= 0) & (columns < side) & (rows >= 0) & (rows < side)
        cells = torch.where(inside, rows * side + columns, side**2)
        owned = left.gather(2, cells)
        left = left.scatter(2, cells, torch.zeros_like(owned))
        masses.append(owned.sum(-1))
        sums = torch.stack([(owned * columns).sum(-1), (owned * rows).sum(-1)], -1)
        places.append(sums / masses[-1][..., None].clamp(min=1e-30))
    points = torch.stack(places, 2) * STRIDE + (STRIDE - 1) / 2
    grid = ((2 * points + 1) / SIDE_PX - 1).flatten(0, 1)[:, None]
    seen = functional.grid_sample(
        maps.visible.flatten(0, 1)[:, None], grid, padding_mode="border", align_corners=False
    )
    return Peaks(points, torch.stack(masses, 2), seen.reshape(points.shape[:3]).sigmoid())


def golfers(maps: Maps, count: int) -> Tensor:
    """(B, count, 4): the x and y of the likeliest golfers' roots, their heights in pixels, and the chance."""
    chances, side = maps.root.sigmoid()[:, None], SIDE_PX // COARSE_STRIDE
    best, cells = (chances * (chances == functional.max_pool2d(chances, 3, 1, 1))).flatten(1).topk(count)
    x, y = ((along + 0.5) * COARSE_STRIDE - 0.5 for along in (cells % side, cells // side))
    return torch.stack([x, y, SIDE_PX * maps.height.flatten(1).gather(1, cells).clamp(-3, 1).exp(), best], -1)
