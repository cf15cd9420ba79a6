"""Input normalisation: rays as a level camera that faces the golfer sees them, whatever the lens and aim."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.linalg import cross
from torch.nn.functional import normalize

from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_baselines.models.ray_lifter.body_fit import RADIUS_M
from golfswing_baselines.models.ray_lifter.network import CAMERA_FEATURES
from golfswing_schemas.skeleton import GOLFPOSE

_STARTS, _ENDS = map(list, zip(*GOLFPOSE.link_indices(), strict=True))
FEATURES = 5 * len(GOLFPOSE.keypoints) + 3 * len(_STARTS) + 4 + CAMERA_FEATURES
# The club head's links are a tenth as long as the others.
_LINK_GAINS = torch.tensor([[6.0 if start > CLUB.start else 2.0] for start in _STARTS])
_LONGEST_GAP = 4
#: Jitter, over the radius, from which on points are taken for a 2D model's and not for exact ones.
_MODEL_NOISE = 0.004


@dataclass(frozen=True, eq=False)
class CanonicalView:
    """B windows of T frames."""

    #: (B, 3, 3), from the frame of the rays to the facing camera's.
    rotation: Tensor
    #: (B, T, 22, 2), with gaps bridged: x/z and y/z in the facing camera, over `radius`.
    points: Tensor
    #: (B, 1, 1, 1): the golfer's size in those units before the division, so `RADIUS_M` over the distance.
    radius: Tensor
    #: (B, T, 22, 1): from 0 where a point was seen, to 1 far from any frame in which it was.
    gaps: Tensor
    #: (B, 1, 1, 1): the 2D points' jitter, over `radius`.
    noise: Tensor
    #: (B, 2): whether `up` is gravity's, and if so the sine of the angle by which the camera looks down.
    tilt: Tensor
    #: (B,): whether the rays rest on a guess of the focal length.
    no_lens: Tensor

    def features(self, zoom: Tensor | None = None) -> Tensor:
        """(B, T, FEATURES), each about as large as 1.

        With `zoom` (B,), the golfer's size is told as if the focal length were shorter by that logarithm.
        """
        links = (self.points[:, :, _ENDS] - self.points[:, :, _STARTS]) * _LINK_GAINS.to(self.points)
        # As `torch.gradient`, which would fix the batch's size in a traced graph.
        moves = self.points[:, 1:] - self.points[:, :-1]
        steps = torch.cat([moves[:, :1], (moves[:, 1:] + moves[:, :-1]) / 2, moves[:, -1:]], dim=1)
        each_frame = (self.points, torch.tanh(3 * steps), self.gaps, links, links.norm(dim=-1))
        radius, noise = self.radius.flatten(), self.noise.flatten()
        radius = radius if zoom is None else radius * zoom.exp()
        # Held to what training shows the network, for a camera that is very near or far, or very noisy.
        coarse = [(10 * radius - 1).clamp(-0.4, 0.5), (30 * noise).clamp(max=2.5)]
        fine = [
            (10 * radius).log().clamp(-1.5, 1.2),
            torch.tanh(noise / _MODEL_NOISE),
            self.no_lens.float(),
        ]
        whole = torch.stack([*coarse, *self.tilt.T, *fine], dim=-1)
        columns = [*(part.flatten(2) for part in each_frame), whole[:, None].expand(-1, steps.shape[1], -1)]
        return torch.cat(columns, dim=-1)

    def positions(self, moves: Tensor, log_size: Tensor) -> Tensor:
        """(B, T, 22, 3) metres from the camera, in the frame of the rays, from the network's results.

        `moves` (B, T, 22, 5) are a small step across the view, the depth, and a large step for a point that
        was put in a wrong place. Steps need noise or a gap as their reason, so exact rays stay exact.
        """
        flat = self.points + moves[..., :2] * (3 * self.noise + self.gaps)
        flat = flat + moves[..., 3:] * torch.tanh(self.noise / _MODEL_NOISE)
        log_depth = self.radius * moves[..., 2:3] + log_size[:, None, None, None]
        depth = RADIUS_M / self.radius * log_depth.exp()
        rays = torch.cat([flat * self.radius, torch.ones_like(depth)], dim=-1)
        return ((rays * depth).flatten(1, 2) @ self.rotation).view_as(rays)


def canonical_view(
    rays: Tensor, up: Tensor, up_known: Tensor, noise: Tensor, no_lens: Tensor
) -> CanonicalView:
    """`rays` (B, T, 22, 3) point from the camera, and are NaN where nothing was seen.

    `up` (B, 3) is gravity's where `up_known` (B,), and else the picture's. `noise` (B,) is in radians.
    """
    rays = normalize(rays, dim=-1)
    ahead = normalize(rays[:, :, GOLFER].nanmean(dim=(1, 2)), dim=-1)
    right = normalize(cross(ahead, up), dim=-1)
    rotation = torch.stack([right, cross(ahead, right), ahead], dim=1)
    turned = (rays.flatten(1, 2) @ rotation.mT).view_as(rays)
    points, gaps = _bridged(turned[..., :2] / turned[..., 2:].clamp(min=0.1))
    body = points[:, :, GOLFER]
    spread = (body - body.nanmean(dim=2, keepdim=True)).square().sum(dim=-1).nanmean(dim=(1, 2))
    radius = spread.sqrt().clamp(min=1e-3)[:, None, None, None]
    tilt = up_known[:, None] * torch.stack([torch.ones_like(noise), -3 * (ahead * up).sum(dim=-1)], dim=-1)
    noise = noise[:, None, None, None] / radius
    return CanonicalView(rotation, points.nan_to_num() / radius, radius, gaps, noise, tilt, no_lens)


def _bridged(points: Tensor) -> tuple[Tensor, Tensor]:
    """Straight lines in time across NaN, held at the ends, and the gaps. A point never seen stays NaN."""
    count, seen = points.shape[1], ~points[..., :1].isnan()
    frame = torch.arange(count, device=points.device)[:, None, None]
    before = _running_max(torch.where(seen, frame, -count))
    after = -_running_max(torch.where(seen, -frame, -2 * count).flip(1)).flip(1)
    gaps = torch.minimum(frame - before, after - frame).clamp(max=_LONGEST_GAP) / _LONGEST_GAP
    before, after = torch.where(before < 0, after, before), torch.where(after >= count, before, after)
    start, end = (points.gather(1, index.clamp(0, count - 1).expand_as(points)) for index in (before, after))
    return start + (end - start) * (frame - before) / (after - before).clamp(min=1), gaps


def _running_max(values: Tensor) -> Tensor:
    """As `cummax` along axis 1, which ONNX lacks."""
    step = 1
    while step < values.shape[1]:
        values = torch.cat([values[:, :step], torch.maximum(values[:, step:], values[:, :-step])], dim=1)
        step *= 2
    return values
