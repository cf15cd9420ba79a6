"""A depthwise convolution that trains quickly on a CPU in bfloat16.

There, torch has quick gradients only for a kernel of 3 and a stride of 1. The others would take half a step.
"""

from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight


class DepthwiseConv(nn.Conv2d):
    def __init__(self, width: int, kernel: int, stride: int) -> None:
        super().__init__(width, width, kernel, stride, kernel // 2, groups=width, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        if self.training and input.is_cpu and input.dtype == torch.bfloat16:
            output: Tensor = QuickGradients.apply(input, self.weight.bfloat16(), self.stride[0])
            return output
        return super().forward(input)


class QuickGradients(torch.autograd.Function):
    """The convolution of (B, C, H, W) with (C, 1, k, k), for an odd k, and sides that the stride divides."""

    @staticmethod
    def forward(ctx: Any, images: Tensor, weight: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(images, weight)
        ctx.stride = stride
        return functional.conv2d(images, weight, None, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (images, weight), stride = ctx.saved_tensors, ctx.stride
        width, kernel = len(weight), weight.shape[-1]
        gradient = spread = gradient.contiguous(memory_format=torch.channels_last)
        if stride > 1:
            spread = torch.zeros_like(images, memory_format=torch.channels_last)
            spread[..., ::stride, ::stride] = gradient
        of_images = functional.conv2d(spread, weight.flip(2, 3), None, 1, kernel // 2, groups=width)

        # The kernel's gradient is put together from overlapping 3 × 3 parts.
        of_weight, padded = torch.empty_like(weight), functional.pad(images, (kernel // 2,) * 4)
        rows, columns = (stride * (side - 1) + 3 for side in gradient.shape[2:])
        for y, x in product(range(0, kernel - 2, 2), repeat=2):
            part = padded[..., y : y + rows, x : x + columns].contiguous(memory_format=torch.channels_last)
            of_weight[..., y : y + 3, x : x + 3] = conv2d_weight(  # type: ignore[no-untyped-call]
                part, (width, 1, 3, 3), gradient, stride, groups=width
            )
        return of_images, of_weight, None
