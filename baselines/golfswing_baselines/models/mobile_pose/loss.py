"""The training loss on the heatmaps. Coordinates are pixels of the input."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from golfswing_baselines.models.mobile_pose.network import COARSE_STRIDE, SIDE_PX, STRIDE, Maps

#: Of the Gaussian target of an exact label.
_SIGMA_PX = 4.0
#: A label that gives only a region is taken to be wrong this often, and then costs little.
_WRONG_REGIONS = 0.002


class Targets(NamedTuple):
    """The labels of B pictures. No value is NaN: what is unknown has no weight."""

    #: (B, 22, 2) and (B, 22). A point outside the picture is to be called absent.
    points: Tensor
    weights: Tensor
    #: (B, 22, 2): half the width and height of the region that holds the point, or 0 for an exact label.
    regions: Tensor
    #: (B, 22): 1 in plain view, 0 hidden, −1 unknown.
    visible: Tensor
    #: (B, G, 2) and (B, G): every golfer's root and height. A height of 0 is no golfer.
    roots: Tensor
    heights: Tensor


def _from_cells(places: Tensor, stride: int, side_px: int) -> Tensor:
    """(..., 2, cells): how far each column lies from each x, and each row from each y."""
    centres = torch.arange(side_px // stride, device=places.device) * stride + (stride - 1) / 2
    return centres - places[..., None]


def _gaussians(places: Tensor, stride: int, side_px: int) -> Tensor:
    """(..., 2, cells): a Gaussian along each axis, which sums to 1."""
    return (-0.5 * (_from_cells(places, stride, side_px) / _SIGMA_PX) ** 2).softmax(-1)


def _weighed(maps: Tensor, profiles: Tensor) -> Tensor:
    """The sums of maps (..., H, W) under the product of two profiles (..., 2, cells)."""
    return ((maps * profiles[..., 0, None, :]).sum(-1) * profiles[..., 1, :]).sum(-1)


def _region_profiles(points: Tensor, regions: Tensor, side_px: int) -> Tensor:
    """(..., 2, cells): 1 within each region, and falling off outside it."""
    outside = (_from_cells(points, STRIDE, side_px).abs() - regions[..., None]).clamp(min=0)
    return torch.exp(-0.5 * (outside / _SIGMA_PX) ** 2)


def in_input(points: Tensor, side_px: int) -> Tensor:
    return ((points > -0.5) & (points < side_px - 0.5)).all(-1)


def _log_total(maps: Maps) -> Tensor:
    return torch.logaddexp(maps.points.logsumexp((2, 3)), maps.absent)


def losses(maps: Maps, targets: Targets) -> dict[str, Tensor]:
    """The weighted terms of the loss, by name."""
    total, side_px = _log_total(maps), STRIDE * maps.points.shape[-1]
    inside = in_input(targets.points, side_px)
    exact = total - _weighed(maps.points, _gaussians(targets.points, STRIDE, side_px))
    chances = (maps.points - total[..., None, None]).exp()
    within = _weighed(chances, _region_profiles(targets.points, targets.regions, side_px))
    placed = torch.where(targets.regions[..., 0] > 0, -(within + _WRONG_REGIONS).log(), exact)
    points = torch.where(inside, placed, total - maps.absent) * targets.weights

    seen = _weighed(maps.visible, _gaussians(targets.points, COARSE_STRIDE, side_px))
    visible = functional.binary_cross_entropy_with_logits(
        seen, targets.visible.clamp(min=0), reduction="none"
    )
    visible = visible * (inside & (targets.visible >= 0) & (targets.weights > 0))

    golfers = (targets.heights > 0) & in_input(targets.roots, side_px)
    along = torch.exp(-0.5 * (_from_cells(targets.roots, COARSE_STRIDE, side_px) / COARSE_STRIDE) ** 2)
    bumps = along[..., 0, None, :] * along[..., 1, :, None] * golfers[..., None, None]
    root = functional.binary_cross_entropy_with_logits(maps.root, bumps.amax(1), reduction="none")
    heights = (targets.heights.clamp(min=1) / SIDE_PX).log()[..., None, None]
    return {
        "points": points.mean(),
        "visible": 0.3 * visible.mean(),
        "root": 0.06 * root.sum((1, 2)).mean(),
        "height": 0.1 * ((maps.height[:, None] - heights).abs() * bumps).sum((1, 2, 3)).mean(),
    }


def correct(maps: Maps, targets: Targets) -> Tensor:
    """For each labelled point in the picture: whether its best cell is within a twentieth of the height."""
    best, side = maps.points.flatten(2).argmax(-1), maps.points.shape[-1]
    found = torch.stack([best % side, best // side], -1) * STRIDE + (STRIDE - 1) / 2
    misses = ((found - targets.points).abs() - targets.regions).clamp(min=0).square().sum(-1).sqrt()
    labelled = in_input(targets.points, STRIDE * side) & (targets.weights > 0)
    return (misses < 0.05 * targets.heights[:, :1])[labelled]
