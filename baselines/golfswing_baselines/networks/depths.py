"""The ray lifter's network: a transformer with one token for each frame."""

import torch
from torch import Tensor, nn

from golfswing_baselines.networks.layers import TransformerBlock, TransformerSize, start_small


class DepthNetwork(nn.Module):
    """From (batch, frames, features) to (batch, frames, points, 3), and each window's log size (batch,)."""

    def __init__(self, frames: int, features: int, points: int, size: TransformerSize) -> None:
        super().__init__()
        self.embedding = nn.Linear(features, size.width)
        self.pos_embed = nn.Parameter(0.1 * torch.randn(1, frames, size.width))
        self.blocks = nn.Sequential(*(TransformerBlock(size.width, size.heads, r) for r in size.drop_rates))
        self.norm, self.head = nn.LayerNorm(size.width), nn.Linear(size.width, 3 * points + 1)
        start_small(self.head, 0.01)
        #: How far the lower foot is above the world's origin: a running mean over the training data.
        self.foot_height_m: Tensor = nn.Buffer(torch.tensor(0.0))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        # Half precision would round the coordinates, in and out, to several millimetres.
        exactly = torch.autocast(features.device.type, enabled=False)
        with exactly:
            tokens = self.embedding(features) + self.pos_embed
        tokens = self.blocks(tokens)
        with exactly:
            output = self.head(self.norm(tokens))
        return output[..., 1:].unflatten(-1, (-1, 3)), 0.2 * output[..., 0].mean(dim=1)
