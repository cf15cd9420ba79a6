"""The ray lifter's network: a transformer with one token for each frame."""

import torch
from torch import Tensor, nn

from golfswing_baselines.models.shared.layers import TransformerBlock, TransformerSize, start_small

#: The last few features, which describe the camera and have an embedding of their own.
CAMERA_FEATURES = 3


class DepthNetwork(nn.Module):
    """From (batch, frames, features) to each point's moves (batch, frames, points, 5), and two logarithms
    (batch,) for each window: of the golfer's size, and of the correction to the focal length."""

    def __init__(self, frames: int, features: int, points: int, size: TransformerSize) -> None:
        super().__init__()
        self.embedding = nn.Linear(features - CAMERA_FEATURES, size.width)
        self.camera_embedding = nn.Linear(CAMERA_FEATURES, size.width, bias=False)
        self.pos_embed = nn.Parameter(0.1 * torch.randn(1, frames, size.width))
        self.blocks = nn.Sequential(*(TransformerBlock(size.width, size.heads, r) for r in size.drop_rates))
        self.norm, self.head = nn.LayerNorm(size.width), nn.Linear(size.width, 3 * points + 1)
        self.corrections = nn.Linear(size.width, 2 * points + 1)
        start_small(self.head, 0.01)
        start_small(self.camera_embedding, 0.02)
        start_small(self.corrections, 0.001)
        #: How far the lower foot is above the world's origin: a running mean over the training data.
        self.foot_height_m: Tensor = nn.Buffer(torch.tensor(0.0))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # Half precision would round the coordinates, in and out, to several millimetres.
        exactly = torch.autocast(features.device.type, enabled=False)
        with exactly:
            pose, camera = features[..., :-CAMERA_FEATURES], features[:, :1, -CAMERA_FEATURES:]
            tokens = self.embedding(pose) + (self.camera_embedding(camera) + self.pos_embed)
        tokens = self.blocks(tokens)
        with exactly:
            tokens = self.norm(tokens)
            main, more = self.head(tokens), self.corrections(tokens)
        moves = torch.cat(
            [main[..., 1:].unflatten(-1, (-1, 3)), 0.3 * more[..., 1:].unflatten(-1, (-1, 2))], -1
        )
        return moves, 0.2 * main[..., 0].mean(dim=1), more[..., 0].mean(dim=1)
