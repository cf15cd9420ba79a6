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
    """Attention and then an MLP over (batch, tokens, width), each after a norm and with a shortcut.

    `gain` is the first value of a learnt scale on both (LayerScale). `mlp` replaces the usual one of twice
    the width. `names` are those of the four layers in a checkpoint, by default MixSTE's.
    """

    def __init__(
        self,
        width: int,
        heads: int,
        drop_path: float = 0,
        *,
        gain: float | None = None,
        mlp: nn.Module | None = None,
        names: tuple[str, str, str, str] = ("norm1", "attn", "norm2", "mlp"),
    ) -> None:
        super().__init__()
        attention = SelfAttention(width, heads)
        mlp = mlp or named(fc1=nn.Linear(width, 2 * width), act=nn.GELU(), fc2=nn.Linear(2 * width, width))
        layers = nn.LayerNorm(width, eps=1e-6), attention, nn.LayerNorm(width, eps=1e-6), mlp
        for name, layer in zip(names, layers, strict=True):
            self.add_module(name, layer)
        self.gains = None if gain is None else nn.Parameter(torch.full((2, width), gain))
        self.drop_path = drop_path

    def forward(self, tokens: Tensor) -> Tensor:
        norm1, attention, norm2, mlp = self.children()
        for index, (norm, layer) in enumerate(((norm1, attention), (norm2, mlp))):
            change = layer(norm(tokens))
            if self.gains is not None:
                change = self.gains[index] * change
            if self.training and self.drop_path:
                change = change * F.dropout(change.new_ones(len(change), 1, 1), self.drop_path)
            tokens = tokens + change
        return tokens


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
