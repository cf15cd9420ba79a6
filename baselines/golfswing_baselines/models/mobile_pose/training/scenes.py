"""Training pictures, composed on the device: golfers framed at random, on any background, with their labels.

Pictures are (B, channels, H, W) in 0 to 1. A placement is an affine map (B, 2, 3) from a source to the input.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from golfswing_baselines.models.mobile_pose.framing import FILL, HEIGHT_PER_LENGTH, LEGS, RISE, SPAN, TRUNK
from golfswing_baselines.models.mobile_pose.maps import Targets
from golfswing_baselines.models.mobile_pose.network import SIDE_PX
from golfswing_baselines.models.mobile_pose.training.augmentation import Dice, recoloured
from golfswing_baselines.models.mobile_pose.training.photos import STRETCH
from golfswing_schemas.skeleton import GOLFPOSE


class Shot(NamedTuple):
    """A kind of framing."""

    share: float
    #: The range of the golfer's height in the input.
    height_px: tuple[float, float]
    #: How far the root strays from its usual place.
    stray_px: float
    #: The source is first shrunk by this factor, so that fine lines are averaged and not skipped.
    shrink: int


#: The first is what the network sees while it follows a golfer; the others, while it searches for one.
_SHOTS = (
    Shot(0.86, (112, 150), 14, 1),
    Shot(0.04, (120, 250), 50, 1),
    Shot(0.07, (64, 120), 80, 1),
    Shot(0.03, (36, 64), 100, 2),
)
#: The log of the greatest stretch of a golfer.
_WIDEST = 0.3
_NOBODY, _SECOND_GOLFER, _BACKDROP = 0.03, 0.06, 0.7


class Framing(NamedTuple):
    placement: Tensor
    #: Each (B,): whether it is mirrored, and the golfer's height in the input.
    mirrored: Tensor
    height_px: Tensor


def _heights_of(points: Tensor) -> Tensor:
    """`framing.golfer_height` for tensors."""
    left, right, trunk = (points[:, chain].diff(dim=1).norm(dim=-1).sum(1) for chain in (*LEGS, TRUNK))
    return HEIGHT_PER_LENGTH * torch.add(left.fmax(right), trunk)


def _placed(root: Tensor, to: Tensor, zoom: Tensor, angle: Tensor | None = None) -> Tensor:
    """The placement that takes `root` to `to` (B, 2), magnifying by `zoom` (B, 2), then turning."""
    angle = torch.zeros_like(zoom[:, 0]) if angle is None else angle
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
    linear = turn * zoom[:, None]
    return torch.cat([linear, (to - (linear * root[:, None]).sum(-1))[..., None]], 2)


def _moved(points: Tensor, placement: Tensor) -> Tensor:
    """Points (B, K, 2) through a placement."""
    return (points[:, :, None] * placement[:, None, :, :2]).sum(-1) + placement[:, None, :, 2]


def _inverse(placement: Tensor) -> Tensor:
    (a, b, _), (c, d, _) = (row.unbind(1) for row in placement.unbind(1))
    linear = torch.stack([d, -b, -c, a], 1).view(-1, 2, 2) / (a * d - b * c)[:, None, None]
    return torch.cat([linear, -(linear * placement[:, None, :, 2]).sum(-1, keepdim=True)], 2)


def _warped(source: Tensor, placement: Tensor, shrink: int = 1, beyond: str = "zeros") -> Tensor:
    """The input's view of square pictures of bytes (B, S, S, channels)."""
    pictures = source.permute(0, 3, 1, 2) / 255
    pictures = functional.avg_pool2d(pictures, shrink) if shrink > 1 else pictures
    back, steps = _inverse(placement)[:, None, None], torch.arange(SIDE_PX, device=source.device)
    places = back[..., 0] * steps[:, None] + (back[..., 1] * steps[:, None, None] + back[..., 2])
    grid = places * (2 / source.shape[1]) + (1 / source.shape[1] - 1)
    return functional.grid_sample(pictures, grid, padding_mode=beyond, align_corners=False)


def _photo_view(photos: Tensor, placement: Tensor, shrink: int = 1) -> Tensor:
    """`warped`, with the usual grey around the photograph."""
    whole = _warped(functional.pad(photos, (0, 1), value=255), placement, shrink)
    return whole[:, :3] + (1 - whole[:, 3:]) * (FILL / 255)


def _framing(root: Tensor, height: Tensor, stretch: float, shot: Shot) -> Framing:
    """At random. `stretch` is the log of how much the source is widened."""
    dice = Dice(len(root), root.device)
    height_px = dice.between(math.log(shot.height_px[0]), math.log(shot.height_px[1])).exp()
    mirrored = dice.chance(0.5)
    wider = dice.between(-1, 1) * torch.where(dice.chance(0.25), _WIDEST, 0.08)
    across = (wider - stretch).exp() * (1 - 2 * mirrored.float())
    zoom = torch.stack([across, torch.ones_like(across)], 1) * (height_px / height)[:, None]
    to = SIDE_PX / 2 + shot.stray_px * dice.between(-1, 1, 2)
    to[:, 1] += RISE * SIDE_PX / SPAN * (shot is _SHOTS[0])
    angle = dice.normal() * torch.where(dice.chance(0.3), 0.13, 0.04)
    return Framing(_placed(root, to, zoom, angle), mirrored, height_px)


def _swapped(values: Tensor, mirrored: Tensor) -> Tensor:
    """Values (B, 22, ...) with left and right swapped in the rows that are mirrored."""
    return torch.where(mirrored.view(-1, *[1] * (values.ndim - 1)), values[:, GOLFPOSE.flip_order()], values)


def _by_shot(rows: dict[str, Tensor]) -> list[tuple[Shot, dict[str, Tensor]]]:
    total, start, parts = len(rows["points"]), 0, []
    for shot in reversed(_SHOTS):
        stop = total if shot is _SHOTS[0] else start + round(shot.share * total)
        parts += [(shot, {name: column[start:stop] for name, column in rows.items()})] * (stop > start)
        start = stop
    return parts


def simulated_scenes(rows: dict[str, Tensor], backdrops: Tensor | None) -> list[tuple[Tensor, Targets]]:
    """From rows of `Stock.sample`. Some golfers stand before `backdrops` (N, S, S, 3), if given."""
    return [_simulated(part, backdrops, shot) for shot, part in _by_shot(rows)]


def _simulated(rows: dict[str, Tensor], backdrops: Tensor | None, shot: Shot) -> tuple[Tensor, Targets]:
    points, behind = rows["points"], rows["background"]
    dice, root, height = Dice(len(points), points.device), points[:, 0], _heights_of(points)
    framing = _framing(root, height, 0, shot)
    if backdrops is not None:
        others = backdrops[torch.randint(len(backdrops), (len(behind),), device=behind.device)]
        behind = torch.where(dice.chance(_BACKDROP, 1, 1, 1), others, behind)
    # A far golfer's own scenery would be a small patch, repeated.
    scenery = framing if shot.shrink == 1 else _framing(root, height, 0, _SHOTS[0])
    picture = _warped(behind, scenery.placement, beyond="reflection")
    cloth = (picture.mean(1, keepdim=True) - picture.mean((1, 2, 3), keepdim=True)).roll(1, 0).mT

    here = _moved(points, framing.placement)
    second = dice.chance(_SECOND_GOLFER)
    second_px = framing.height_px * dice.between(0.45, 1.15)
    aside = torch.stack([dice.between(0.5, 1.1) * dice.normal().sign(), dice.between(-0.25, 0.08)], 1)
    second_root = here[:, 0] + aside * framing.height_px[:, None]
    zoom = (second_px / height.roll(1))[:, None].expand(-1, 2)
    present = ~dice.chance(_NOBODY)
    for layer, placement, shown in (
        (rows["golfer"].roll(1, 0), _placed(root.roll(1, 0), second_root, zoom), second & present),
        (rows["golfer"], framing.placement, present),
    ):
        colour, alpha = torch.split(_warped(layer, placement, shot.shrink) * shown[:, None, None, None], 3, 1)
        colour = recoloured(
            colour * (1 + dice.between(0, 2, 1, 1, 1) * dice.chance(0.5, 1, 1, 1) * cloth), 1.5
        )
        picture = torch.minimum(colour.clamp(min=0), alpha) + (1 - alpha) * picture

    # Of two golfers anywhere in a wide view, neither is the one that is meant.
    meant = ~second | ~present | (shot is _SHOTS[0])
    return picture, Targets(
        points=torch.where(present[:, None, None], _swapped(here, framing.mirrored), -99),
        weights=meant[:, None].float().expand(-1, points.shape[1]),
        regions=torch.zeros_like(points),
        visible=_swapped(rows["visible"], framing.mirrored),
        roots=torch.stack([here[:, 0], second_root], 1),
        heights=torch.stack([framing.height_px, second_px * second], 1) * present[:, None],
    )


def photo_scenes(rows: dict[str, Tensor]) -> list[tuple[Tensor, Targets]]:
    """From rows of `photos.read_photos`."""
    scenes = []
    for shot, part in _by_shot(rows):
        framing = _framing(part["points"][:, 0], part["height"], STRETCH, shot)
        placement, swap = framing.placement, framing.mirrored
        regions = part["regions"] * placement[:, None, :, :2].norm(dim=2)
        targets = Targets(
            points=_swapped(_moved(part["points"], placement), swap),
            weights=_swapped(part["weights"], swap),
            regions=_swapped(regions, swap),
            visible=torch.full_like(part["weights"], -1),
            roots=_moved(part["points"][:, :1], placement).expand(-1, 2, -1),
            heights=framing.height_px[:, None].expand(-1, 2),
        )
        scenes.append((_photo_view(part["picture"], placement, shot.shrink), targets))
    return scenes


def mirrored(pictures: Tensor, targets: Targets) -> tuple[Tensor, Targets]:
    """The same scenes in a mirror."""

    def across(points: Tensor) -> Tensor:
        return torch.stack([SIDE_PX - 1 - points[..., 0], points[..., 1]], -1)

    points, weights, regions, visible = (column[:, GOLFPOSE.flip_order()] for column in targets[:4])
    return pictures.flip(-1), Targets(
        across(points), weights, regions, visible, across(targets.roots), targets.heights
    )
