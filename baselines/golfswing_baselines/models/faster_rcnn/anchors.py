"""Faster R-CNN's anchors, box coding and matching. Boxes are (..., 4) as x1, y1, x2, y2 in pixels."""

import math

import torch
from torch import Tensor
from torchvision.ops import box_iou

from golfswing_baselines.models.faster_rcnn.network import RATIOS, STRIDES
from golfswing_baselines.models.shared.layers import cell_grid

BACKGROUND, IGNORED = -1, -2
_MAX_GROWTH = math.log(1000 / 16)


def anchors_of(levels: list[Tensor]) -> list[Tensor]:
    """For each level's features: boxes eight strides across, centred on each cell's top left corner."""
    tallness = torch.tensor(RATIOS, device=levels[0].device).sqrt()
    halves = 4 * torch.stack([1 / tallness, tallness], dim=1)
    grids = (cell_grid(level.shape[2], level.shape[3], level.device)[:, :, None] for level in levels)
    return [
        stride * torch.cat([cells - halves, cells + halves], -1).reshape(-1, 4)
        for cells, stride in zip(grids, STRIDES, strict=True)
    ]


def _centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]


def deltas_between(start: Tensor, goal: Tensor) -> Tensor:
    """The shift in box sizes, and the logarithm of the growth."""
    (centre, size), (goal_centre, goal_size) = _centre_and_size(start), _centre_and_size(goal)
    return torch.cat([(goal_centre - centre) / size, (goal_size / size).log()], -1)


def apply_deltas(start: Tensor, deltas: Tensor) -> Tensor:
    centre, size = _centre_and_size(start)
    centre = centre + size * deltas[..., :2]
    half = size * deltas[..., 2:].clamp(-_MAX_GROWTH, _MAX_GROWTH).exp() / 2
    return torch.cat([centre - half, centre + half], -1)


def match(boxes: Tensor, truth: Tensor, low: float, high: float) -> Tensor:
    """Each box's row in `truth` if their IoU reaches `high`; BACKGROUND below `low`; IGNORED between.

    An object that no box fits well enough still gets its best ones, if they reach `low`.
    """
    if not len(truth):
        return torch.full((len(boxes),), BACKGROUND, device=boxes.device)
    overlap: Tensor = box_iou(boxes, truth)
    best, owners = overlap.max(dim=1)
    owners = owners.where(best >= high, torch.where(best < low, BACKGROUND, IGNORED))
    if low < high:
        rows, objects = ((overlap == overlap.amax(dim=0)) & (overlap >= low)).nonzero().T
        owners[rows] = objects
    return owners


def sample(owners: Tensor, count: int, positive_share: float) -> tuple[Tensor, Tensor]:
    """Random rows with an object, and enough of the background to make up `count`."""

    def some(wanted: Tensor, limit: int) -> Tensor:
        rows = wanted.nonzero()[:, 0]
        return rows[torch.randperm(len(rows), device=rows.device)[:limit]]

    positive = some(owners >= 0, int(count * positive_share))
    return positive, some(owners == BACKGROUND, count - len(positive))
