"""ViTPose (Xu et al., NeurIPS 2022): a plain vision transformer, and two deconvolutions up to heatmaps."""

import torch
from torch import Tensor, nn

from golfswing_baselines.models.shared.layers import TransformerBlock, TransformerSize, named, start_small

PATCH_PX = 16


def _block(width: int, heads: int, drop_path: float) -> TransformerBlock:
    """With MMPose's names for its layers."""
    widen = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU())
    mlp = named(layers=nn.Sequential(widen, nn.Linear(4 * width, width)))
    return TransformerBlock(width, heads, drop_path, mlp=mlp, names=("ln1", "attn", "ln2", "ffn"))


class VisionTransformer(nn.Module):
    """From (batch, 3, H, W) to (batch, width, H / 16, W / 16), for one `size_px` (W, H)."""

    def __init__(self, size_px: tuple[int, int], size: TransformerSize) -> None:
        super().__init__()
        width = size.width
        #: Rows and columns of patches.
        self.grid = (size_px[1] // PATCH_PX, size_px[0] // PATCH_PX)
        self.pos_embed = nn.Parameter(0.02 * torch.randn(1, self.grid[0] * self.grid[1], width))
        self.patch_embed = named(projection=nn.Conv2d(3, width, PATCH_PX, PATCH_PX, padding=2))
        self.layers = nn.Sequential(*(_block(width, size.heads, rate) for rate in size.drop_rates))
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
