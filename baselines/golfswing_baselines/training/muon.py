"""Muon (Jordan et al., 2024), which gets further than AdamW in a short run.

torch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim import AdamW

_MOMENTUM = 0.9
#: Of the Newton–Schulz iteration. They push small singular values up fast, and leave all near 1.
_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
#: The root mean square of a step, over the rate. It is about AdamW's, so that one rate serves both.
_STEP_SIZE = 0.2


def orthogonalised(matrices: Sequence[Tensor], iterations: int = 5) -> list[Tensor]:
    """Each matrix with the same singular vectors, and singular values near 1.

    Their shorter sides must be equal, as they are worked on together: a GPU waits on many small steps.
    """
    a, b, c = _COEFFICIENTS
    wide = [matrix.T if matrix.shape[0] > matrix.shape[1] else matrix for matrix in matrices]
    # Each iteration multiplies from the left, so all but the last product stay as small as the short side.
    gram = torch.stack([matrix @ matrix.T for matrix in wide])
    squared_norms = gram.diagonal(dim1=1, dim2=2).sum(dim=1).clamp(min=1e-30)[:, None, None]
    gram, identity = gram / squared_norms, torch.eye(gram.shape[1], device=gram.device)
    whole = identity * squared_norms.rsqrt()
    for left in reversed(range(iterations)):
        factor = torch.baddbmm(torch.add(a * identity, gram, alpha=b), gram, gram, alpha=c)
        whole = factor @ whole
        gram = factor @ gram @ factor if left else gram
    return [
        factor @ matrix if matrix is given else (factor @ matrix).T
        for factor, matrix, given in zip(whole, wide, matrices, strict=True)
    ]


class Muon(AdamW):
    """Groups marked `orthogonal` step along their orthogonalised momentum. The others are AdamW's."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        by_short_side = defaultdict(list)
        for group in self.param_groups:
            if group.get("orthogonal"):
                for weights, momentum in self._nesterov_momenta(group):
                    by_short_side[min(momentum.shape)].append((weights, momentum, group["lr"]))
        for alike in by_short_side.values():
            steps = orthogonalised([momentum for _, momentum, _ in alike])
            for (weights, _, rate), step in zip(alike, steps, strict=True):
                weights.sub_(step.reshape(weights.shape), alpha=rate * _STEP_SIZE * max(step.shape) ** 0.5)
                weights.grad = None  # So that AdamW passes over it.
        return super().step(closure)

    def _nesterov_momenta(self, group: dict[str, Any]) -> list[tuple[Tensor, Tensor]]:
        """Decay a group's weights, and give each with its Nesterov momentum as a matrix."""
        if not (used := [weights for weights in group["params"] if weights.grad is not None]):
            return []
        for weights in used:
            if not self.state[weights]:
                self.state[weights] = {"step": torch.zeros(()), "momentum": torch.zeros_like(weights)}
        gradients, momenta = [one.grad for one in used], [self.state[one]["momentum"] for one in used]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, _MOMENTUM)
        torch._foreach_mul_(used, 1 - group["lr"] * group["weight_decay"])
        return [(weights, weights.grad.flatten(1)) for weights in used]
