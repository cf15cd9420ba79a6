"""Data echoing: a batch is used again, with a new zoom, turn, shift, flip and tint."""

import torch
from torch.nn import functional

from golfswing_baselines.models.base import Batch
from golfswing_baselines.models.mobile_pose.crops import FILL
from golfswing_baselines.models.mobile_pose.loss import in_input
from golfswing_schemas.skeleton import GOLFPOSE

#: Bounds of the changes: the logarithm of the zoom, the turn in radians, and the shift in half sides.
_ZOOM, _TURN_RAD, _SHIFT = 0.1, 0.12, 0.06
_TINT, _GAIN = 0.06, 0.1


def echo(batch: Batch, flip: float) -> Batch:
    """`batch` has the fields of `samples.augmented_sample`, and `flip` is the chance of a mirror image."""
    pictures, device = batch["picture"].permute(0, 3, 1, 2).float(), batch["picture"].device
    count, half = len(pictures), pictures.shape[-1] / 2
    zoom, turn, *shift = 2 * torch.rand(4, count, device=device) - 1
    zoom, cos, sin = (_ZOOM * zoom).exp(), (_TURN_RAD * turn).cos(), (_TURN_RAD * turn).sin()
    mirrored, offset = torch.rand(count, device=device) < flip, _SHIFT * torch.stack(shift, dim=1)[:, None]
    side = 1 - 2 * mirrored.float()
    # From the new picture to the old one, both running from −1 to 1.
    turning = torch.stack([side * cos, -side * sin, sin, cos], dim=1).view(-1, 2, 2)
    back = torch.cat([turning / zoom[:, None, None], offset.mT], dim=2)
    grid = functional.affine_grid(back, list(pictures.shape), align_corners=False)
    pictures = functional.grid_sample(pictures - FILL, grid, "bicubic", align_corners=False) + FILL
    colours = torch.eye(3, device=device) + _TINT * torch.randn(count, 3, 3, device=device)
    colours = colours * (_GAIN * torch.randn(count, 1, 1, device=device)).exp()
    pictures = (pictures.permute(0, 2, 3, 1)[..., None, :] * colours[:, None, None]).sum(dim=-1)

    def moved(places: torch.Tensor) -> torch.Tensor:
        turned = torch.bmm((places + 0.5) / half - 1 - offset, turning)
        return torch.sub((turned * zoom[:, None, None] + 1) * half, 0.5)

    shown = in_input(batch["points"], pictures.shape[1])
    of_points = {
        "points": moved(batch["points"]),
        "weights": batch["weights"],
        "regions": batch["regions"] * zoom[:, None, None],
        "visible": torch.where(shown, batch["visible"], batch["visible"].clamp(max=0)),
    }
    order = torch.tensor(GOLFPOSE.flip_order()).to(device, non_blocking=True)
    return {
        name: torch.where(mirrored.view(-1, *[1] * (values.ndim - 1)), values[:, order], values)
        for name, values in of_points.items()
    } | {
        "picture": pictures.round().clamp(0, 255).byte(),
        "roots": moved(batch["roots"]),
        "heights": batch["heights"] * zoom[:, None],
    }
