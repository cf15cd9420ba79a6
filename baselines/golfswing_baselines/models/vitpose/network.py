"""ViTPose (Xu et al., NeurIPS 2022): a plain vision transformer, and two deconvolutions up to heatmaps."""

import torch
from torch import Tensor, nn
from torchvision.ops import StochasticDepth

from golfswing_baselines.models.shared.layers import SelfAttention, TransformerSize, named, start_small

PATCH_PX = 16


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, drop_path: float) -> None:
        super().__init__()
        self.ln1, self.attn = nn.LayerNorm(width, eps=1e-6), SelfAttention(width, heads)
        self.ln2 = nn.LayerNorm(width, eps=1e-6)
        widen = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU())
        self.ffn = named(layers=nn.Sequential(widen, nn.Linear(4 * width, width)))
        self.drop = StochasticDepth(drop_path, "row")

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.drop(self.attn(self.ln1(tokens)))
        change: Tensor = self.drop(self.ffn(self.ln2(tokens)))
        return tokens + change


class VisionTransformer(nn.Module):
    """From (batch, 3, H, W) to (batch, width, H / 16, W / 16), for one `size_px` (W, H)."""

    def __init__(self, size_px: tuple[int, int], size: TransformerSize) -> None:
        super().__init__()
        width = size.width
        #: Rows and columns of patches.
        self.grid = (size_px[1] // PATCH_PX, size_px[0] // PATCH_PX)
        self.pos_embed = nn.Parameter(0.02 * torch.randn(1, self.grid[0] * self.grid[1], width))
        self.patch_embed = named(projection=nn.Conv2d(3, width, PATCH_PX, PATCH_PX, padding=2))
        self.layers = nn.Sequential(*(_Block(width, size.heads, rate) for rate in size.drop_rates))
        self.ln1 = nn.LayerNorm(width, eps=1e-6)

    def forward(self, images: Tensor) -> Tensor:
        patches = self.patch_embed(images)
        tokens: Tensor = self.ln1(self.layers(patches.flatten(2).transpose(1, 2) + self.pos_embed))
        return tokens.transpose(1, 2).reshape(patches.shape)


def deconvolution_head(inputs: int, width: int, points: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels in (inputs, width):
        grow = nn.ConvTranspose2d(channels, width, 4, stride=2, padding=1, bias=False)
        layers += [grow, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
    final = nn.Conv2d(width, points, 1)
    start_small(final, 0.001)
    return named(deconv_layers=nn.Sequential(*layers), final_layer=final)
