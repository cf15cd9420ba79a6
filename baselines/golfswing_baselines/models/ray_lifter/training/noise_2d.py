"""Synthetic 2D noise: training windows with a 2D model's errors and gaps, and with little calibration."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import interpolate, normalize

from golfswing_baselines.data.parts import GOLFER
from golfswing_baselines.models.ray_lifter.canonical_view import CanonicalView, canonical_view
from golfswing_baselines.models.ray_lifter.training.augmentation import shares
from golfswing_schemas.skeleton import GOLFPOSE

#: The shares of windows with errors, with gaps in otherwise exact points, with gravity, and with no lens.
_NOISY, _GAPPY, _UP_KNOWN, _NO_LENS = 0.6, 0.25, 0.4, 0.45
#: The share of windows with gaps that come from a model of the body alone.
_OTHER_LAYOUT = 0.2
_ROLL_RAD = 0.06
_SHOULDERS, _HIPS = (
    [GOLFPOSE.index(f"{side}_{name}") for side in ("left", "right")] for name in ("shoulder", "hip")
)
_ARMS, _LEGS = shares("shoulder", "elbow", "wrist"), shares("hip", "knee", "foot")
_CLUB = shares(*GOLFPOSE.names("club"))
_CLUB_HEAD = _CLUB - shares("shaft")
#: What a 2D model may give with left and right swapped, for a few frames.
_SWAPPED = (_ARMS + _LEGS, _ARMS, _LEGS, shares("knee", "foot"), shares("elbow", "wrist"), shares("wrist"))


def noisy_view(
    truth: Tensor, times_s: Tensor, noise_m: float, errors: Tensor, has_errors: Tensor
) -> tuple[CanonicalView, Tensor]:
    """What the network is given of points (B, T, 22, 3) in metres from the camera, with z up.

    `noise_m` is the largest spread of the made-up errors. A window that `has_errors` (B,) of a real 2D model
    gets those, and smaller made-up ones. Also returns the logarithm (B,) of the true focal length over the
    one that the network is told of.
    """
    count, device = len(truth), truth.device
    chance = partial(torch.rand, count, device=device)
    distance_m = truth[:, :, 0].norm(dim=-1).nanmean(dim=1)

    noisy = (chance() < _NOISY) & (noise_m > 0) & ~has_errors
    spread_m = (noisy + 0.4 * has_errors) * noise_m * chance() ** 1.3
    # Many 2D models smooth their points, which leaves little jitter to show how wrong they are.
    jitter_m = spread_m * (0.05 + 0.75 * chance()) + 0.002 * has_errors
    gappy = noisy & (chance() < 0.7) | (chance() < _GAPPY)
    other_layout = gappy & ~has_errors & (chance() < _OTHER_LAYOUT)
    outline = torch.where(other_layout & noisy, 0.9, 0.4 * (noisy | has_errors) * (chance() < 0.5)) * chance()
    seen = _swapped_sides(_outline_shoulders(truth, outline), noisy & (chance() < 0.5))
    # The model errs more on real video than on the simulator's. Its gross mistakes stay as they are.
    gain = 1 + (1.2 * chance() - 0.2)[:, None, None, None] * (errors.norm(dim=-1, keepdim=True) < 0.08)
    seen = seen + _errors(truth, spread_m, jitter_m) + (gain * errors).nan_to_num()
    lost = _lost(truth, gappy, other_layout) | errors[..., 0].isnan()
    # A frame that stands in a window twice is seen the same way both times.
    slots = torch.arange(truth.shape[1], device=device) * (times_s.diff(dim=1, prepend=times_s[:, :1]) > 0)
    first = slots.cummax(dim=1).values[..., None, None]
    seen, lost = (values.take_along_dim(first, 1) for values in (seen, lost[..., None]))
    shows = (~lost & seen.isfinite())[:, :, GOLFER, 0].sum(dim=2).amax(dim=1) >= 3
    rays = seen.masked_fill(lost & shows[:, None, None, None], torch.nan)

    kind = chance()
    up_known, no_lens = kind < _UP_KNOWN, kind > 1 - _NO_LENS
    up = truth.new_tensor([0, 0, 1]) + _ROLL_RAD * ~up_known[:, None] * torch.randn(count, 3, device=device)
    # At a low frame rate, a little of the motion itself is measured as jitter.
    measured_m = (
        jitter_m * (0.7 + 0.7 * chance()) + 0.002 * chance() ** 4 + 0.008 * has_errors * chance() ** 2
    )
    zoom = no_lens * _focal_errors(distance_m)
    return canonical_view(rays, normalize(up, dim=-1), up_known, measured_m / distance_m, no_lens), zoom


def _focal_errors(distance_m: Tensor) -> Tensor:
    """Most videos come whole from a phone. Others are zoomed or cut until the golfer fills much of them."""
    phone = 0.2 * torch.randn_like(distance_m) - 0.08
    seeming_m = 2 * 2.5 ** torch.rand_like(distance_m)
    cut = (torch.rand_like(distance_m) < 0.25 + 0.08 * (distance_m - 4)) & (distance_m > seeming_m)
    return torch.where(cut, (distance_m / seeming_m).log(), phone)


def _runs(like: Tensor, columns: int, share: float, longest: float) -> Tensor:
    """(B, T, columns, 1): a run of frames in this share of the columns. Most are far below `longest`."""
    count, length, device = like.shape[0], like.shape[1], like.device
    middle, reach, chosen = torch.rand(3, count, 1, columns, 1, device=device)
    apart = (torch.arange(length, device=device)[:, None, None] - length * middle).abs()
    inside: Tensor = apart < longest * length * reach**4 / 2 + 0.5
    return inside & torch.lt(chosen, share)


def _errors(truth: Tensor, spread_m: Tensor, jitter_m: Tensor) -> Tensor:
    """Jitter, errors that wander or last, blur along a point's path, and jumps to a wrong place."""
    count, length, points, _ = truth.shape
    chance = partial(torch.rand, count, 1, 1, 1, device=truth.device)
    normal = partial(torch.randn, count, device=truth.device)
    spread_m, jitter_m = spread_m[:, None, None, None], jitter_m[:, None, None, None]
    club_head = _CLUB_HEAD.to(truth)

    def wandering(knots: int) -> Tensor:
        curves = interpolate(normal(points * 3, knots), length, mode="linear", align_corners=True)
        return torch.unflatten(curves.mT, 2, (points, 3))

    lasting = chance() * wandering(length // 2) + chance() * wandering(6) + chance() * normal(1, points, 3)
    errors = (0.7 * spread_m * lasting + jitter_m * torch.randn_like(truth)) * (
        0.35 * normal(1, points, 1)
    ).exp()
    # The points of the club's head err together, and more than the body's.
    errors = errors + club_head * (1.5 * chance() * errors[:, :, -1:] - 0.5 * chance() * errors)
    steps = torch.gradient(truth, dim=1)[0].nan_to_num()
    errors = errors + 8 * spread_m * chance() * normal(length, 1, 1) * steps
    jumps = _runs(truth, points, 0.1, 0.3) * 6 * normal(1, points, 3)
    jumps = jumps + _runs(truth, 1, 0.3, 0.2) * club_head * 20 * normal(1, 1, 3)
    return errors + spread_m * chance() * jumps


def _outline_shoulders(truth: Tensor, share: Tensor) -> Tensor:
    """With the shoulders turned back toward the hips by a `share` (B,) of the angle between them.

    People put a turned golfer's shoulders on the outline, not at the joints. So do most 2D models.
    """
    shoulders, hips = (truth[:, :, left] - truth[:, :, right] for left, right in (_SHOULDERS, _HIPS))
    width = shoulders.norm(dim=-1, keepdim=True)
    turned = normalize(shoulders.lerp(width * normalize(hips, dim=-1), share[:, None, None]), dim=-1)
    change, moved = ((width * turned - shoulders) / 2).nan_to_num(), truth.clone()
    moved[:, :, _SHOULDERS] += torch.stack([change, -change], dim=2) * (share > 0)[:, None, None, None]
    return moved


def _swapped_sides(truth: Tensor, chosen: Tensor) -> Tensor:
    """In the `chosen` (B,) windows: runs with left and right swapped, or a limb drawn on its twin."""
    twins = truth[:, :, GOLFPOSE.flip_order()]
    swapped = (_runs(truth, len(_SWAPPED), 0.25, 0.25) * torch.cat(_SWAPPED, 1).T.to(truth)).amax(dim=2)
    hidden = _runs(truth, truth.shape[2], 0.06, 0.5) * torch.rand_like(truth[:, :1, :, :1])
    share = chosen[:, None, None, None] * torch.maximum(swapped[..., None], hidden)
    return truth + share * (twins - truth).nan_to_num()


def _lost(truth: Tensor, chosen: Tensor, other_layout: Tensor) -> Tensor:
    """(B, T, 22), in the `chosen` (B,) windows: points that a 2D model loses, or does not have at all."""
    chance = partial(torch.rand, len(truth), 1, 1, 1, device=truth.device)
    each = torch.rand_like(truth[..., :1])
    lost = (each < 0.2 * chance() ** 3) | _runs(truth, truth.shape[2], 0.06, 2) | _runs(truth, 1, 0.1, 0.3)
    speed_m = torch.gradient(truth[:, :, -1:], dim=1)[0].norm(dim=-1, keepdim=True)
    blurred = (speed_m * (0.5 + each[:, :, :1]) > 0.2 + chance()) & (chance() < 0.3)
    other_layout = other_layout[:, None, None, None]
    for members, when in (
        (_CLUB_HEAD, _runs(truth, 3, 0.2, 1).any(dim=2, keepdim=True) | blurred),
        (_CLUB, _runs(truth, 2, 0.15, 1).any(dim=2, keepdim=True) | other_layout | (chance() < 0.02)),
        (shares("heel", "toe_down", "toe_up"), chance() < 0.1),
        (shares("spine", "thorax", "neck_base"), other_layout & (chance() < 0.4)),
        (shares("root"), other_layout & (chance() < 0.15)),
        (shares("head"), other_layout & (chance() < 0.15)),
        (shares("foot"), chance() < 0.04),
    ):
        lost = lost | when & (members > 0).to(lost.device)
    return lost[..., 0] & chosen[:, None, None]
