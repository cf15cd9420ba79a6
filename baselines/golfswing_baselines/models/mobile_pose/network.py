"""MobileNetV3 with a feature pyramid, and attention at its two coarsest levels."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from golfswing_baselines.models.mobile_pose.crops import SIDE_PX as SIDE_PX
from golfswing_baselines.models.mobile_pose.depthwise import DepthwiseConv
from golfswing_baselines.models.shared.layers import TransformerBlock

#: Pixels of the input for each cell of the keypoints' maps, and of the coarser maps.
STRIDE, COARSE_STRIDE = 4, 8
POINTS = 22

# MobileNetV3-Large, stage by stage: kernel, inner width, outer width, stride, squeezed width.
_STAGES = (
    ((3, 16, 16, 1, 0),),
    ((3, 64, 24, 2, 0), (3, 72, 24, 1, 0)),
    ((5, 72, 40, 2, 24), (5, 120, 40, 1, 32), (5, 120, 40, 1, 32)),
    ((3, 240, 80, 2, 0), (3, 200, 80, 1, 0), (3, 184, 80, 1, 0), (3, 184, 80, 1, 0)),
    ((3, 480, 112, 1, 120), (3, 672, 112, 1, 168)),
    ((5, 672, 160, 2, 168), (5, 960, 160, 1, 240), (5, 960, 160, 1, 240)),
)
_FIRST_HARDSWISH_STAGE = 3


class Maps(NamedTuple):
    """What the network says of B pictures. The keypoints are those of the golfer nearest the middle."""

    #: (B, 22, 64, 64) and (B, 22): logits of one softmax for each keypoint, over the cells and "not here".
    points: Tensor
    absent: Tensor
    #: (B, 22, 32, 32): the logit that a keypoint in this cell is in plain view.
    visible: Tensor
    #: (B, 32, 32): the logit that the root of any golfer is in this cell, and the log of that golfer's
    #: height over `SIDE_PX`.
    root: Tensor
    height: Tensor


def _conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)


def _conv_layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """Convolution, batch norm and ReLU."""
    return nn.Sequential(_conv(inputs, outputs, kernel, stride), nn.BatchNorm2d(outputs), nn.ReLU(True))


class _SqueezeExcite(nn.Module):
    def __init__(self, width: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = nn.Conv2d(width, squeezed, 1), nn.Conv2d(squeezed, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        # On a CPU, the gradient of a sum is several times as quick as that of a mean.
        mean = x.sum((2, 3), True) / x[0, 0].numel() if self.training else x.mean((2, 3), True)
        return x * functional.hardsigmoid(self.conv_expand(self.conv_reduce(mean).relu()))


class _InvertedResidual(nn.Sequential):
    """Its layers have timm's names, so that timm's weights load."""

    def __init__(self, inputs: int, shape: tuple[int, ...], activation: type[nn.ReLU | nn.Hardswish]) -> None:
        super().__init__()
        kernel, inner, outputs, stride, squeezed = shape
        self.shortcut = stride == 1 and inputs == outputs
        layers: dict[str, nn.Module] = {}
        widened = inner > inputs
        if widened:
            layers |= {
                "conv_pw": _conv(inputs, inner),
                "bn1": nn.BatchNorm2d(inner),
                "act1": activation(True),
            }
        layers["conv_dw"] = DepthwiseConv(inner, kernel, stride)
        layers |= {f"bn{1 + widened}": nn.BatchNorm2d(inner), "act2": activation(True)}
        if squeezed:
            layers["se"] = _SqueezeExcite(inner, squeezed)
        layers["conv_pwl" if widened else "conv_pw"] = _conv(inner, outputs)
        layers[f"bn{2 + widened}"] = nn.BatchNorm2d(outputs)
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return output + input if self.shortcut else output


class MobileNet(nn.Module):
    """Gives features at strides 4, 8, 16 and 32, of the widths `WIDTHS`."""

    WIDTHS = (24, 40, 112, 160)

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = _conv(3, 16, 3, 2), nn.BatchNorm2d(16)
        self.blocks, width = nn.ModuleList(), 16
        for number, shapes in enumerate(_STAGES):
            stage = nn.Sequential()
            for shape in shapes:
                activation = nn.Hardswish if number >= _FIRST_HARDSWISH_STAGE else nn.ReLU
                stage.append(_InvertedResidual(width, shape, activation))
                width = shape[2]
            self.blocks.append(stage)

    def first_layers(self, stages: int) -> nn.ModuleList:
        """The stem and the first stages; nothing for 0."""
        return nn.ModuleList([self.conv_stem, self.bn1, *self.blocks[:stages]] if stages else [])

    def forward(self, images: Tensor) -> list[Tensor]:
        features = [functional.hardswish(self.bn1(self.conv_stem(images)), True)]
        for stage in self.blocks:
            features.append(stage(features[-1]))
        return [features[stage + 1] for stage in (1, 2, 4, 5)]


class _Context(nn.Module):
    """Lets each cell see the whole picture: which arm is which, and which line is the shaft."""

    def __init__(self, width: int, stride: int, depth: int) -> None:
        super().__init__()
        self.place = nn.Linear(32, width)
        self.blocks = nn.Sequential(*(TransformerBlock(width, width // 32, gain=0.3) for _ in range(depth)))
        self.side = SIDE_PX // stride

    def forward(self, x: Tensor) -> Tensor:
        # Places count from the middle, so that training can use a smaller input at the same scale.
        side = x.shape[-1]
        steps = (torch.arange(side, device=x.device) - (side - 1) / 2) / self.side + 0.5
        angles = (
            torch.cartesian_prod(steps, steps)[..., None] * torch.arange(1, 9, device=x.device) * torch.pi
        )
        places = self.place(torch.cat([angles.sin(), angles.cos()], -1).flatten(1))
        tokens: Tensor = self.blocks(x.permute(0, 2, 3, 1).flatten(1, 2) + places)
        return tokens.reshape(len(x), side, side, -1).permute(0, 3, 1, 2)


class _Merge(nn.Module):
    """Doubles coarse features in size, and adds the backbone's finer ones."""

    def __init__(self, coarse: int, fine: int, width: int, depth: int) -> None:
        super().__init__()
        self.coarse = nn.Sequential(_conv(coarse, width), nn.BatchNorm2d(width))
        self.fine = nn.Sequential(_conv(fine, width), nn.BatchNorm2d(width))
        self.layers = nn.ModuleList(_conv_layer(width, width) for _ in range(depth))

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        finer = self.fine(fine)
        doubled = functional.interpolate(self.coarse(coarse), scale_factor=2.0).to(finer.dtype)
        x: Tensor = (doubled + finer).relu_()
        for layer in self.layers:
            x = x + layer(x)
        return x


class PoseNetwork(nn.Module):
    """From RGB pictures (B, 3, 256, 256) in 0 to 1, to their `Maps`."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, widths = MobileNet(), MobileNet.WIDTHS
        self.top, self.context32 = _conv_layer(widths[3], 192, 1), _Context(192, 32, 2)
        self.merge16, self.context16 = _Merge(192, widths[2], 96, 1), _Context(96, 16, 1)
        self.merge8, self.merge4 = _Merge(96, widths[1], 64, 1), _Merge(64, widths[0], 32, 1)
        self.points, self.coarse = nn.Conv2d(32, POINTS, 1), nn.Conv2d(64, POINTS + 2, 1)
        self.whole = nn.Sequential(nn.LayerNorm(192), nn.Linear(192, POINTS))
        for head in (self.points, self.coarse):
            nn.init.normal_(head.weight, std=0.01)

    def forward(self, images: Tensor) -> Maps:
        fine4, fine8, fine16, fine32 = self.backbone(normalised(images))
        top = self.context32(self.top(fine32))
        middle = self.merge8(self.context16(self.merge16(top, fine16)), fine8)
        points = self.points(self.merge4(middle, fine4))
        return as_maps(points, self.coarse(middle), self.whole(top.mean((2, 3))))


def normalised(images: Tensor) -> Tensor:
    """By ImageNet's mean and deviation."""
    mean, deviation = images.new_tensor([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)])[..., None, None]
    return torch.div(images - mean, deviation)


def as_maps(points: Tensor, coarse: Tensor, whole: Tensor) -> Maps:
    """From the heads. The constants start each near its usual value, and let the logits grow quickly."""
    coarse = coarse.float()
    root, height = coarse[:, POINTS] - 5, coarse[:, POINTS + 1] - 1
    return Maps(3 * points.float(), 4 * whole.float(), coarse[:, :POINTS], root, height)


def fold_norms(network: nn.Module) -> None:
    """Fold each batch norm into the convolution before it. The network is then quicker, and cannot train."""
    for module in list(network.modules()):
        for (first, conv), (second, norm) in pairwise(list(module.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(module, first, fuse_conv_bn_eval(conv, norm))
                setattr(module, second, nn.Identity())
