"""HRNet (Sun et al., CVPR 2019): branches at four resolutions, which keep exchanging their features."""

from typing import Annotated

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from golfswing_baselines.models.shared.layers import conv_norm, residual_stage
from golfswing_schemas.base import Frozen


class HRNetSize(Frozen):
    stem: PositiveInt
    #: Channels of the finest branch. Each coarser one has twice as many.
    width: PositiveInt
    #: Residual blocks in the first stage, and in each branch of each exchange.
    blocks: PositiveInt
    #: Exchanges in the stages with two, three and four branches.
    exchanges: Annotated[list[PositiveInt], Field(min_length=3, max_length=3)]

    @property
    def widths(self) -> list[int]:
        return [self.width << branch for branch in range(4)]


def _path(widths: list[int], source: int, target: int) -> nn.Module:
    """Takes the features of one branch to the size and width of another."""
    if source == target:
        return nn.Identity()
    if source > target:
        grow = nn.Upsample(scale_factor=2 ** (source - target))
        return conv_norm(widths[source], widths[target], 1, relu=False).append(grow)
    halvings = [conv_norm(widths[source], widths[source], 3, 2) for _ in range(target - source - 1)]
    return nn.Sequential(*halvings, conv_norm(widths[source], widths[target], 3, 2, relu=False))


class _Exchange(nn.Module):
    def __init__(self, widths: list[int], blocks: int, outputs: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(residual_stage(w, w, blocks, bottleneck=False) for w in widths)
        paths = [
            [_path(widths, source, target) for source in range(len(widths))] for target in range(outputs)
        ]
        self.fuse_layers = nn.ModuleList(nn.ModuleList(row) for row in paths)
        self._paths = paths

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        features = [branch(x) for branch, x in zip(self.branches, features, strict=True)]
        arriving = ([path(x) for path, x in zip(row, features, strict=True)] for row in self._paths)
        return [sum(terms[1:], terms[0]).relu() for terms in arriving]


class HRNet(nn.Module):
    """From (batch, 3, H, W) to the `outputs` finest branches, at 1/4, 1/8, 1/16 and 1/32 of that size."""

    def __init__(self, size: HRNetSize, outputs: int) -> None:
        super().__init__()
        stem, widths = size.stem, size.widths
        self.conv1, self.bn1 = conv_norm(3, stem, 3, 2, relu=False)
        self.conv2, self.bn2 = conv_norm(stem, stem, 3, 2, relu=False)
        self.layer1 = residual_stage(stem, stem, size.blocks, bottleneck=True)

        def new_branch(inputs: int, branch: int) -> nn.Module:
            return nn.Sequential(conv_norm(inputs, widths[branch], 3, 2))

        def stage(branches: int, last_outputs: int) -> nn.Module:
            counts = [branches] * (size.exchanges[branches - 2] - 1) + [last_outputs]
            return nn.Sequential(*(_Exchange(widths[:branches], size.blocks, count) for count in counts))

        self.transition1 = nn.ModuleList([conv_norm(4 * stem, widths[0], 3), new_branch(4 * stem, 1)])
        self.stage2 = stage(2, 2)
        self.transition2 = nn.ModuleDict({"2": new_branch(widths[1], 2)})
        self.stage3 = stage(3, 3)
        self.transition3 = nn.ModuleDict({"3": new_branch(widths[2], 3)})
        self.stage4 = stage(4, outputs)

    def forward(self, images: Tensor) -> list[Tensor]:
        x = self.layer1(self.bn2(self.conv2(self.bn1(self.conv1(images)).relu())).relu())
        features = self.stage2([branch(x) for branch in self.transition1])
        features = self.stage3([*features, self.transition2["2"](features[-1])])
        return list(self.stage4([*features, self.transition3["3"](features[-1])]))
