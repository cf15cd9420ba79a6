"""YOLOX (Ge et al., 2021): a CSP Darknet, a path aggregation neck, and a head without anchors."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from golfswing_baselines.models.shared.layers import named

STRIDES = (8, 16, 32)


def _conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Sequential:
    return named(
        conv=nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        bn=nn.BatchNorm2d(outputs, eps=0.001, momentum=0.03),
        activate=nn.SiLU(inplace=True),
    )


class _Bottleneck(nn.Module):
    def __init__(self, width: int, residual: bool) -> None:
        super().__init__()
        self.conv1, self.conv2, self.residual = _conv(width, width), _conv(width, width, 3), residual

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.conv2(self.conv1(x))
        return x + y if self.residual else y


class _CrossStage(nn.Module):
    """Half of the channels go through the blocks, and half round them."""

    def __init__(self, inputs: int, outputs: int, blocks: int, residual: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.main_conv, self.short_conv = _conv(inputs, half), _conv(inputs, half)
        self.final_conv = _conv(2 * half, outputs)
        self.blocks = nn.Sequential(*(_Bottleneck(half, residual) for _ in range(blocks)))

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.final_conv(torch.cat([self.blocks(self.main_conv(x)), self.short_conv(x)], 1))
        return y


class _PyramidPooling(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1, self.conv2 = _conv(width, width // 2), _conv(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        pooled = [self.conv1(x)]
        for _ in range(3):  # Pooling 5 × 5 again and again gives the windows of 9 and 13.
            pooled.append(F.max_pool2d(pooled[-1], 5, 1, 2))
        y: Tensor = self.conv2(torch.cat(pooled, 1))
        return y


class _Darknet(nn.Module):
    def __init__(self, stem: int, blocks: int) -> None:
        super().__init__()
        a, b, c, d = (stem << stage for stage in range(1, 5))
        self.stem = named(conv=_conv(12, stem, 3))
        self.stage1 = nn.Sequential(_conv(stem, a, 3, 2), _CrossStage(a, a, blocks, residual=True))
        self.stage2 = nn.Sequential(_conv(a, b, 3, 2), _CrossStage(b, b, 3 * blocks, residual=True))
        self.stage3 = nn.Sequential(_conv(b, c, 3, 2), _CrossStage(c, c, 3 * blocks, residual=True))
        self.stage4 = nn.Sequential(_conv(c, d, 3, 2), _PyramidPooling(d), _CrossStage(d, d, blocks))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        focused = torch.cat([images[..., y::2, x::2] for x in (0, 1) for y in (0, 1)], 1)
        fine = self.stage2(self.stage1(self.stem(focused)))
        middle = self.stage3(fine)
        return fine, middle, self.stage4(middle)


class _Neck(nn.Module):
    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        a, b, c = width, 2 * width, 4 * width
        self.reduce_layers = nn.ModuleList([_conv(c, b), _conv(b, a)])
        self.top_down_blocks = nn.ModuleList([_CrossStage(c, b, blocks), _CrossStage(b, a, blocks)])
        self.downsamples = nn.ModuleList([_conv(a, a, 3, 2), _conv(b, b, 3, 2)])
        self.bottom_up_blocks = nn.ModuleList([_CrossStage(b, b, blocks), _CrossStage(c, c, blocks)])
        self.out_convs = nn.ModuleList(_conv(inputs, width) for inputs in (a, b, c))

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        coarse = self.reduce_layers[0](coarse)
        middle = self.top_down_blocks[0](torch.cat([F.interpolate(coarse, scale_factor=2), middle], 1))
        middle = self.reduce_layers[1](middle)
        fine = self.top_down_blocks[1](torch.cat([F.interpolate(middle, scale_factor=2), fine], 1))
        middle = self.bottom_up_blocks[0](torch.cat([self.downsamples[0](fine), middle], 1))
        coarse = self.bottom_up_blocks[1](torch.cat([self.downsamples[1](middle), coarse], 1))
        return [conv(x) for conv, x in zip(self.out_convs, (fine, middle, coarse), strict=True)]


class _Head(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()

        def towers() -> nn.ModuleList:
            return nn.ModuleList(
                nn.Sequential(_conv(width, width, 3), _conv(width, width, 3)) for _ in STRIDES
            )

        def chances(count: int) -> nn.ModuleList:
            layers = [nn.Conv2d(width, count, 1) for _ in STRIDES]
            for layer in layers:
                layer.bias = nn.Parameter(torch.full((count,), -math.log(99)))  # Start at 1%.
            return nn.ModuleList(layers)

        self.multi_level_cls_convs, self.multi_level_reg_convs = towers(), towers()
        self.multi_level_conv_cls = chances(classes)
        self.multi_level_conv_reg = nn.ModuleList(nn.Conv2d(width, 4, 1) for _ in STRIDES)
        self.multi_level_conv_obj = chances(1)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        maps = []
        for level, x in enumerate(features):
            what, where = self.multi_level_cls_convs[level](x), self.multi_level_reg_convs[level](x)
            box, present = self.multi_level_conv_reg[level](where), self.multi_level_conv_obj[level](where)
            maps.append(torch.cat([box, present, self.multi_level_conv_cls[level](what)], 1).float())
        return maps


class Yolox(nn.Module):
    """From (batch, 3, H, W) to a map for each stride: 4 box numbers, an object logit, class logits."""

    def __init__(self, stem: int, blocks: int, classes: int) -> None:
        super().__init__()
        self.backbone = _Darknet(stem, blocks)
        self.neck = _Neck(4 * stem, blocks)
        self.bbox_head = _Head(4 * stem, classes)

    def forward(self, images: Tensor) -> list[Tensor]:
        maps: list[Tensor] = self.bbox_head(self.neck(*self.backbone(images)))
        return maps
