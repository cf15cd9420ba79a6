"""Layers that several networks use."""

from collections import OrderedDict
from typing import Annotated, Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from golfswing_schemas.base import Frozen


def conv_norm(inputs: int, outputs: int, size: int, stride: int = 1, *, relu: bool = True) -> nn.Sequential:
    layers = [nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)]
    return nn.Sequential(*layers, *[nn.ReLU(inplace=True)] * relu)


def named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


def residual_stage(
    inputs: int, width: int, blocks: int, *, bottleneck: bool, stride: int = 1
) -> nn.Sequential:
    """A stage of a ResNet. It gives `width` channels, or four times that with bottlenecks."""
    # torchvision takes 150 MB, and the models that come trained run without it.
    from torchvision.models.resnet import BasicBlock, Bottleneck

    block = Bottleneck if bottleneck else BasicBlock
    outputs = width * block.expansion
    shortcut = conv_norm(inputs, outputs, 1, stride, relu=False) if (stride, inputs) != (1, outputs) else None
    return nn.Sequential(
        block(inputs, width, stride, shortcut), *(block(outputs, width) for _ in range(blocks - 1))
    )


def start_small(layer: nn.Conv2d | nn.ConvTranspose2d | nn.Linear, deviation: float) -> None:
    nn.init.normal_(layer.weight, std=deviation)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)


class SelfAttention(nn.Module):
    """Over (batch, tokens, width)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.proj = nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.qkv(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if (
            query.is_cpu and query.dtype == torch.bfloat16
        ):  # There, torch's fused kernel is five times slower.
            mixed = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(dim=-1) @ value
        else:
            mixed = F.scaled_dot_product_attention(query, key, value)
        return self.proj.forward(mixed.transpose(1, 2).flatten(2))


class TransformerBlock(nn.Module):
    """With MixSTE's names for its layers."""

    def __init__(self, width: int, heads: int, drop_path: float) -> None:
        super().__init__()
        self.norm1, self.attn = nn.LayerNorm(width, eps=1e-6), SelfAttention(width, heads)
        self.norm2 = nn.LayerNorm(width, eps=1e-6)
        self.mlp = named(fc1=nn.Linear(width, 2 * width), act=nn.GELU(), fc2=nn.Linear(2 * width, width))
        self.drop: nn.Module = nn.Identity()
        if drop_path:
            from torchvision.ops import StochasticDepth

            self.drop = StochasticDepth(drop_path, "row")

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.drop(self.attn(self.norm1(tokens)))
        change: Tensor = self.drop(self.mlp(self.norm2(tokens)))
        return torch.add(tokens, change)


class TransformerSize(Frozen):
    width: PositiveInt
    depth: PositiveInt
    heads: PositiveInt
    #: The chance of skipping the last block in training. It rises evenly from 0 at the first.
    drop_path: Annotated[float, Field(ge=0, lt=1)]

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"the width {self.width} cannot be shared between {self.heads} heads")
        return self

    @property
    def drop_rates(self) -> list[float]:
        return [self.drop_path * index / max(self.depth - 1, 1) for index in range(self.depth)]


def cell_grid(height: int, width: int, device: torch.device) -> Tensor:
    """(height, width, 2): each cell's x and y."""
    xs, ys = torch.arange(width, device=device), torch.arange(height, device=device)
    return torch.stack(torch.meshgrid(xs, ys, indexing="xy"), dim=-1).float()
