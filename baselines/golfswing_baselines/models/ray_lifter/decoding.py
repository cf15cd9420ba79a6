"""From windows of rays to metres. It is traced into the ONNX graph, so both engines run this one code."""

import torch
from torch import Tensor, nn

from golfswing_baselines.models.ray_lifter.canonical_view import canonical_view
from golfswing_schemas.skeleton import GOLFPOSE

_FLIP_ORDER = GOLFPOSE.flip_order()


class LifterWithDecoding(nn.Module):
    """The network with its geometry. Each window gives the mean of itself and of its mirror image."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, rays: Tensor, up: Tensor, jitter: Tensor, lens_known: Tensor) -> tuple[Tensor, Tensor]:
        """`rays` are (B, T, 22, 3), NaN where unknown. `up` (3,) is zero if unknown. The others are (1,).

        Returns metres from the camera (B, T, 22, 3), and the logarithm (B,) of how much longer the focal
        length seems than `rays` take it to be.
        """
        mirror, up_known = rays.new_tensor([-1, 1, 1]), up.abs().sum() > 0
        up = torch.where(up_known, up, rays.new_tensor([0, -1, 0]))
        both = torch.stack([rays, rays[:, :, _FLIP_ORDER] * mirror], dim=1).flatten(0, 1)
        ups = torch.stack([up, up * mirror]).repeat(rays.shape[0], 1)
        canonical = canonical_view(
            both, ups, *(x.expand(both.shape[0]) for x in (up_known.float(), jitter, 1 - lens_known))
        )
        moves, log_size, zoom = self.network(canonical.features())
        plain, mirrored = canonical.positions(moves, log_size).unflatten(0, (-1, 2)).unbind(1)  # type: ignore[no-untyped-call]
        return (plain + mirrored[:, :, _FLIP_ORDER] * mirror) / 2, zoom.unflatten(0, (-1, 2)).mean(dim=1)
