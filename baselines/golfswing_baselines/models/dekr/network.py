"""DEKR (Geng et al., CVPR 2021): a heatmap of pose centres, and from each cell the way to every keypoint."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.resnet import BasicBlock

from golfswing_baselines.models.hrnet.network import HRNet, HRNetSize
from golfswing_baselines.models.shared.layers import cell_grid, conv_norm, named, start_small


class _AdaptiveBlock(nn.Module):
    """A 3 × 3 convolution whose taps each cell moves by an affine map, separately for each keypoint."""

    regular_matrix: Tensor

    def __init__(self, width: int, points: int) -> None:
        super().__init__()
        taps = [(y, x, 1.0) for y in (-1, 0, 1) for x in (-1, 0, 1)]
        self.register_buffer("regular_matrix", torch.tensor(taps).T.contiguous())
        self.transform_matrix_conv = nn.Conv2d(width, 6 * points, 3, padding=1, groups=points)
        self.adapt_conv = nn.Conv2d(width, width, 3, groups=points, bias=False)
        self.norm = nn.BatchNorm2d(width)
        start_small(self.transform_matrix_conv, 0.001)

    def forward(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        points = self.adapt_conv.groups
        affine = self.transform_matrix_conv(x).float().reshape(batch * points, 2, 3, height * width)
        # This is a deformable convolution. torchvision's is several times slower on a CPU.
        with torch.autocast(x.device.type, enabled=False):
            taps = (affine.mT @ self.regular_matrix + self.regular_matrix[:2, None]).permute(0, 3, 2, 1)
            places = taps.flip(-1) + cell_grid(height, width, x.device).flatten(0, 1)
            grid = (2 * places + 1) / places.new_tensor([width, height]) - 1
            read = F.grid_sample(
                x.float().reshape(batch * points, -1, height, width), grid, align_corners=False
            )
            kernels = self.adapt_conv.weight.reshape(points, x.shape[1] // points, -1)
            mixed = kernels @ read.reshape(batch, points, -1, height * width)
        return F.relu(x + self.norm(mixed.reshape(x.shape)))


def _reduction(inputs: int, outputs: int) -> nn.Module:
    conv, norm, relu = conv_norm(inputs, outputs, 1)
    return named(conv=conv, bn=norm, activate=relu)


class Dekr(nn.Module):
    """From (batch, 3, H, W) to maps a quarter that size: K heatmaps and the centre's, and 2K offsets."""

    def __init__(self, size: HRNetSize, points: int, heatmap_width: int, offset_width: int) -> None:
        super().__init__()
        inputs, width = sum(size.widths), points * offset_width
        heat, offsets = (
            nn.Conv2d(heatmap_width, points + 1, 1),
            nn.Conv2d(width, 2 * points, 1, groups=points),
        )
        start_small(heat, 0.001)
        start_small(offsets, 0.001)
        self.backbone = HRNet(size, outputs=4)
        heat_layers = [_reduction(inputs, heatmap_width), BasicBlock(heatmap_width, heatmap_width), heat]
        offset_layers = [
            _reduction(inputs, width),
            *(_AdaptiveBlock(width, points) for _ in range(2)),
            offsets,
        ]
        self.head = nn.ModuleDict(
            {
                "heatmap_conv_layers": nn.Sequential(*heat_layers),
                "displacement_conv_layers": nn.Sequential(*offset_layers),
            }
        )

    def features(self, images: Tensor) -> Tensor:
        finest, *coarser = self.backbone(images)
        return torch.cat([finest, *(F.interpolate(x, finest.shape[2:], mode="bilinear") for x in coarser)], 1)

    def heatmaps(self, features: Tensor) -> Tensor:
        maps: Tensor = self.head["heatmap_conv_layers"](features)
        return maps.float()

    def offsets(self, features: Tensor) -> Tensor:
        maps: Tensor = self.head["displacement_conv_layers"](features)
        return maps.float()

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(images)
        return self.heatmaps(features), self.offsets(features)
