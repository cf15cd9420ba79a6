"""Muon (Jordan et al., 2024), which gets further than AdamW in a short run.

torch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
"""

from typing import Any

import torch
from torch import Tensor
from torch.optim import AdamW

_MOMENTUM = 0.9
#: Of the Newton–Schulz iteration. They push small singular values up fast, and leave all near 1.
_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
#: The root mean square of a step, over the rate. It is about AdamW's, so that one rate serves both.
_STEP_SIZE = 0.2


def orthogonalised(matrix: Tensor, iterations: int = 5) -> Tensor:
    """The matrix with the same singular vectors, and singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T, iterations).T
    a, b, c = _COEFFICIENTS
    matrix = matrix / matrix.norm().clamp(min=1e-20)
    # Each iteration multiplies from the left, so all but the last product stay as small as the short side.
    gram, identity = matrix @ matrix.T, torch.eye(len(matrix), device=matrix.device)
    whole = identity
    for left in reversed(range(iterations)):
        factor = torch.addmm(a * identity + b * gram, gram, gram, alpha=c)
        whole = factor @ whole
        gram = factor @ gram @ factor if left else gram
    return whole @ matrix


class Muon(AdamW):
    """Groups marked `orthogonal` step along their orthogonalised momentum. The others are AdamW's."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"] if group.get("orthogonal") else ():
                if weights.grad is None:
                    continue
                state = self.state[weights]
                if not state:
                    state["step"], state["momentum"] = torch.zeros(()), torch.zeros_like(weights)
                state["momentum"].lerp_(weights.grad, 1 - _MOMENTUM)
                ahead = weights.grad.lerp(state["momentum"], _MOMENTUM).flatten(1)
                length = _STEP_SIZE * max(ahead.shape) ** 0.5
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(orthogonalised(ahead).reshape(weights.shape), alpha=group["lr"] * length)
                weights.grad = None  # So that AdamW passes over it.
        return super().step(closure)
