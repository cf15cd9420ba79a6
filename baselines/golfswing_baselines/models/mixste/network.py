"""MixSTE (Zhang et al., CVPR 2022): transformer blocks that take turns across joints and across frames."""

import torch
from torch import Tensor, nn

from golfswing_baselines.models.shared.layers import TransformerBlock, TransformerSize


class MixSTE(nn.Module):
    """From (batch, frames, points, 2) to (batch, frames, points, 3)."""

    def __init__(self, frames: int, points: int, size: TransformerSize) -> None:
        super().__init__()
        width, heads, rates = size.width, size.heads, size.drop_rates
        self.Spatial_patch_to_embedding = nn.Linear(2, width)
        self.Spatial_pos_embed = nn.Parameter(torch.zeros(1, points, width))
        self.Temporal_pos_embed = nn.Parameter(torch.zeros(1, frames, width))
        self.STEblocks = nn.ModuleList(TransformerBlock(width, heads, rate) for rate in rates)
        self.TTEblocks = nn.ModuleList(TransformerBlock(width, heads, rate) for rate in rates)
        self.Spatial_norm, self.Temporal_norm = nn.LayerNorm(width, eps=1e-6), nn.LayerNorm(width, eps=1e-6)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3))

    def forward(self, points: Tensor) -> Tensor:
        batch = len(points)
        # Half precision would round the coordinates, in and out, to pixels and millimetres.
        exactly = torch.autocast(points.device.type, enabled=False)
        with exactly:
            tokens = self.Spatial_patch_to_embedding(points) + self.Spatial_pos_embed
        for index, (spatial, temporal) in enumerate(zip(self.STEblocks, self.TTEblocks, strict=True)):
            tokens = self.Spatial_norm(spatial(tokens.flatten(0, 1)))
            tokens = tokens.unflatten(0, (batch, -1)).transpose(1, 2).flatten(0, 1)
            if index == 0:
                tokens = tokens + self.Temporal_pos_embed
            tokens = self.Temporal_norm(temporal(tokens)).unflatten(0, (batch, -1)).transpose(1, 2)
        with exactly:
            poses: Tensor = self.head(tokens.float())
        return poses
