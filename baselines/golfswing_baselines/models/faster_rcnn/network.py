"""Faster R-CNN (Ren et al., 2015) on a ResNet with a feature pyramid (Lin et al., 2017)."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import box_area, roi_align

from golfswing_baselines.models.shared.layers import conv_norm, named, residual_stage, start_small

STRIDES = (4, 8, 16, 32, 64)
#: Height over width of the anchors at each cell.
RATIOS = (0.5, 1.0, 2.0)
_POOLED = 7


class ResNet(nn.Module):
    """With torchvision's tensor names. `frozen` fixes the first stage, and all batch statistics."""

    def __init__(self, stem: int, blocks: Sequence[int], bottleneck: bool, frozen: bool) -> None:
        super().__init__()
        self.frozen = frozen
        self.widths = [(stem << stage) * (4 if bottleneck else 1) for stage in range(4)]
        self.conv1, self.bn1 = conv_norm(3, stem, 7, 2, relu=False)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            residual_stage(
                inputs, stem << stage, blocks[stage], bottleneck=bottleneck, stride=2 if stage else 1
            )
            for stage, inputs in enumerate([stem, *self.widths[:3]])
        )
        for layer in (self.conv1, self.bn1, self.layer1):
            layer.requires_grad_(not frozen)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.frozen)

    def forward(self, images: Tensor) -> list[Tensor]:
        features = [F.max_pool2d(self.bn1(self.conv1(images)).relu(), 3, 2, 1)]
        for stage in (self.layer1, self.layer2, self.layer3, self.layer4):
            features.append(stage(features[-1]))
        return features[1:]


class _Pyramid(nn.Module):
    def __init__(self, inputs: Sequence[int], width: int) -> None:
        super().__init__()
        self.lateral_convs = nn.ModuleList(named(conv=nn.Conv2d(count, width, 1)) for count in inputs)
        self.fpn_convs = nn.ModuleList(named(conv=nn.Conv2d(width, width, 3, padding=1)) for _ in inputs)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        levels = [conv(x) for conv, x in zip(self.lateral_convs, features, strict=True)]
        for level in reversed(range(len(levels) - 1)):
            levels[level] = levels[level] + F.interpolate(levels[level + 1], levels[level].shape[2:])
        levels = [conv(x) for conv, x in zip(self.fpn_convs, levels, strict=True)]
        return [*levels, levels[-1][..., ::2, ::2]]


class _ProposalHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.rpn_conv = nn.Conv2d(width, width, 3, padding=1)
        self.rpn_cls, self.rpn_reg = nn.Conv2d(width, len(RATIOS), 1), nn.Conv2d(width, 4 * len(RATIOS), 1)
        for layer in (self.rpn_conv, self.rpn_cls, self.rpn_reg):
            start_small(layer, 0.01)

    def forward(self, level: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (batch, anchors) and box changes (batch, anchors, 4), row by row and then by ratio."""
        x = self.rpn_conv(level).relu()
        logits, deltas = (conv(x).permute(0, 2, 3, 1).float() for conv in (self.rpn_cls, self.rpn_reg))
        return logits.flatten(1), deltas.reshape(len(x), -1, 4)


class _BoxHead(nn.Module):
    def __init__(self, width: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.fc_cls, self.fc_reg = nn.Linear(hidden, classes + 1), nn.Linear(hidden, 4 * classes)
        self.shared_fcs = nn.ModuleList([nn.Linear(width * _POOLED**2, hidden), nn.Linear(hidden, hidden)])
        start_small(self.fc_cls, 0.01)
        start_small(self.fc_reg, 0.001)

    def forward(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        x = pooled.flatten(1)
        for layer in self.shared_fcs:
            x = layer(x).relu()
        return self.fc_cls(x).float(), self.fc_reg(x).float().unflatten(1, (-1, 4))


class FasterRcnn(nn.Module):
    def __init__(self, backbone: ResNet, width: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.backbone, self.neck = backbone, _Pyramid(backbone.widths, width)
        self.rpn_head = _ProposalHead(width)
        self.roi_head = named(bbox_head=_BoxHead(width, hidden, classes))

    def forward(self, images: Tensor) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
        """For each stride: the features, and its anchors' logits and box changes."""
        levels = self.neck(self.backbone(images))
        logits, deltas = zip(*map(self.rpn_head, levels), strict=True)
        return levels, list(logits), list(deltas)

    def classify(self, levels: list[Tensor], proposals: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Of each image's proposals: logits (N, C + 1), background last, and box changes (N, C, 4)."""
        rois = torch.cat([F.pad(boxes, (1, 0), value=image) for image, boxes in enumerate(proposals)])
        # A box of 112 to 224 px is read from the second level, and each doubling from the next.
        chosen = torch.log2(box_area(rois[:, 1:]).sqrt() / 56 + 1e-6).floor().clamp(0, 3)
        pooled = rois.new_zeros(len(rois), levels[0].shape[1], _POOLED, _POOLED)
        for level, stride in enumerate(STRIDES[:4]):
            if (rows := chosen == level).any():
                pooled[rows] = roi_align(levels[level].float(), rois[rows], _POOLED, 1 / stride, aligned=True)
        result: tuple[Tensor, Tensor] = self.roi_head(pooled)
        return result
