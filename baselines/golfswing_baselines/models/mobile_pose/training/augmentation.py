"""What light, lenses, codecs and editors do to a picture. Pictures are (B, 3, H, W), RGB in 0 to 1."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from golfswing_baselines.models.mobile_pose.framing import FILL
from golfswing_baselines.models.mobile_pose.maps import Targets

#: Pictures take turns at these sizes, as a small golfer in a small video is enlarged for the network.
_FILMED_AT_PX = (256, 256, 208, 256, 176, 256, 256, 144)


@dataclass(frozen=True)
class Dice:
    """Random numbers for each of `count` pictures, of shape (count, *shape)."""

    count: int
    device: torch.device

    def between(self, low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(self.count, *shape, device=self.device)

    def chance(self, share: float, *shape: int) -> Tensor:
        return torch.rand(self.count, *shape, device=self.device) < share

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(self.count, *shape, device=self.device)


def _mixed(pictures: Tensor, matrix: Tensor) -> Tensor:
    return (matrix @ pictures.flatten(2)).view(pictures.shape)


def recoloured(pictures: Tensor, strength: float) -> Tensor:
    """Other hues, saturation, brightness and white balance. Being linear, it suits premultiplied colour."""
    dice, same = Dice(len(pictures), pictures.device), torch.eye(3, device=pictures.device)
    angle = dice.normal(1, 1) * torch.where(dice.chance(0.08 * strength, 1, 1), 2, 0.12)
    hue = angle.cos() * (same - 1 / 3) + angle.sin() * (same.roll(1, 0) - same.roll(1, 1)) / 3**0.5
    saturation = dice.between(0.45, 1.45, 1, 1) * ~dice.chance(0.04, 1, 1)
    gain = (0.16 * strength * dice.normal(1, 1) + 0.05 * dice.normal(3, 1)).exp()
    return _mixed(pictures, gain * (1 / 3 + saturation * hue))


def damaged(pictures: Tensor, targets: Targets) -> tuple[Tensor, Targets]:
    """The pictures as poor video might show them, and their labels with what is now hidden marked so."""
    dice = Dice(len(pictures), pictures.device)
    pictures, covered = _covered(_with_lines(pictures, dice), targets.points, dice)
    light = functional.interpolate(dice.normal(1, 6, 6), pictures.shape[2:], mode="bilinear")
    pictures = recoloured(pictures, 1) * (1 + dice.between(0, 0.22, 1, 1, 1) * light)
    haze = dice.between(-0.08, 0.2, 1, 1, 1) * dice.chance(0.4, 1, 1, 1)
    pictures = (pictures * (1 - haze) + haze).clamp(0, 1) ** (0.22 * dice.normal(1, 1, 1)).exp()
    for turn, side in enumerate(_FILMED_AT_PX[: len(pictures)]):
        pictures[turn :: len(_FILMED_AT_PX)] = _filmed(pictures[turn :: len(_FILMED_AT_PX)], side)
    pictures, cut_off = _cut_off(pictures, targets, dice)
    return pictures, targets._replace(visible=targets.visible.masked_fill(covered | cut_off, 0))


def _within(low: Tensor, high: Tensor, side: int, points: Tensor) -> tuple[Tensor, Tensor]:
    """Which pixels (B, 1, H, W) and points (B, K) lie in the boxes from `low` to `high` (B, 2)."""
    steps = torch.arange(side, device=low.device)
    along = (steps >= low[..., None]) & (steps <= high[..., None])
    inside = ((points >= low[:, None]) & (points <= high[:, None])).all(-1)
    return along[:, :1, None] & along[:, 1:, :, None], inside


def _with_lines(pictures: Tensor, dice: Dice) -> Tensor:
    """Poles, wires and a coach's drawn lines, none of which is a shaft."""
    side = pictures.shape[-1]
    steps = torch.arange(side, device=pictures.device)
    for _ in range(2):
        x, y = steps - dice.between(0, side, 1, 1, 1), steps[:, None] - dice.between(0, side, 1, 1, 1)
        angle = dice.between(0, torch.pi, 1, 1, 1)
        across, along = x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()
        ink = (dice.between(0.6, 1.6, 1, 1, 1) - across.abs()).clamp(0, 1)
        ink = ink * (along.abs() < dice.between(15, 160, 1, 1, 1) * dice.chance(0.25, 1, 1, 1))
        pictures = pictures.lerp(dice.between(0, 1, 1, 1, 1) + 0.15 * dice.normal(3, 1, 1), ink)
    return pictures


def _covered(pictures: Tensor, points: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
    """A patch of another picture in front of some keypoint."""
    chosen = dice.between(0, points.shape[1] - 0.01, 1, 1).long().expand(-1, 1, 2)
    middle = points.gather(1, chosen)[:, 0] + 12 * dice.normal(2)
    half = dice.between(3, 14, 2) * dice.chance(0.15, 1)
    pixels, hidden = _within(middle - half, middle + half, pictures.shape[-1], points)
    return torch.where(pixels, pictures.roll((1, 110), (0, 3)), pictures), hidden


def _cut_off(pictures: Tensor, targets: Targets, dice: Dice) -> tuple[Tensor, Tensor]:
    """The edges of the video, or bars, which often cut the club off and now and then the legs."""
    root, height = targets.roots[:, 0], targets.heights[:, :1].clamp(min=128)
    reach = dice.between(0.3, 1.3, 2, 2) + 9 * (dice.chance(0.35, 1, 1) | dice.chance(0.2, 2, 2))
    reach[:, :, 1] += 0.18 - 0.35 * dice.chance(0.08, 2)
    low, high = root - height * reach[:, 0], root + height * reach[:, 1]
    pixels, inside = _within(low, high, pictures.shape[-1], targets.points)
    bars = (dice.between(-0.5, 1, 1, 1, 1) + 0.04 * dice.normal(3, 1, 1)).clamp(0, 1)
    return torch.where(pixels, pictures, torch.where(dice.chance(0.7, 1, 1, 1), FILL / 255, bars)), ~inside


def _filmed(pictures: Tensor, side: int) -> Tensor:
    """Shrunk to `side`, softened or sharpened, with noise, compressed, and enlarged again."""
    dice, full = Dice(len(pictures), pictures.device), pictures.shape[2:]
    small = functional.interpolate(pictures, side, mode="bilinear", antialias=True)
    soft = functional.avg_pool2d(small, 3, 1, 1, count_include_pad=False)
    small = small.lerp(soft, dice.between(-1.1, 0.9, 1, 1, 1))
    small = small + 0.035 * dice.between(0, 1, 1, 1, 1) ** 2 * dice.normal(1, side, side)
    small = _compressed(small, 0.11 * dice.between(0.1, 1, 1, 1, 1, 1, 1) ** 2)
    return functional.interpolate(small, full, mode="bilinear").clamp(0, 1)


@cache
def _jpeg_tables(device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """An orthonormal colour space, the 8-point cosine transform, and how coarsely each wave is kept."""
    colours = functional.normalize(torch.tensor([(1.0, 1, 1), (1, 0, -1), (1, -2, 1)]), dim=1)
    waves = torch.arange(8.0)
    cosines = functional.normalize((waves[:, None] * (waves + 0.5) * torch.pi / 8).cos(), dim=1)
    coarseness = 1 + (waves[:, None] + waves) * torch.tensor([0.3, 0.9, 0.9]).view(3, 1, 1, 1, 1)
    return colours.to(device), cosines.to(device), coarseness.to(device)


def _compressed(pictures: Tensor, step: Tensor) -> Tensor:
    """As JPEG does it: the waves of each 8 × 8 block are rounded to multiples of `step`."""
    colours, cosines, coarseness = _jpeg_tables(pictures.device)
    blocks = _mixed(pictures, colours).unfold(2, 8, 8).unfold(3, 8, 8)
    both = torch.kron(cosines, cosines)
    waves = (blocks.flatten(4) @ both.T).view(blocks.shape)
    blocks = ((waves / (step * coarseness)).round() * (step * coarseness)).flatten(4) @ both
    return _mixed(blocks.view(waves.shape).transpose(3, 4).reshape(pictures.shape), colours.T)
