"""The ray lifter: calibration gives each point's direction, and a small network its depth."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor

from golfswing.arrays import Floats
from golfswing_baselines.frames import Examples, Frames
from golfswing_baselines.models.base import Batch, Lifter, Losses, to_numpy
from golfswing_baselines.models.rays.bodies import varied
from golfswing_baselines.models.rays.clips import FEET, lift_clip
from golfswing_baselines.models.rays.facing import FEATURES, face
from golfswing_baselines.models.rays.sightings import read_clips, sighted, window
from golfswing_baselines.models.settings import Chance, Config
from golfswing_baselines.networks.depths import DepthNetwork
from golfswing_baselines.networks.layers import TransformerSize
from golfswing_baselines.view import View
from golfswing_schemas.base import Frozen
from golfswing_schemas.skeleton import FLIP_ORDER, KEYPOINTS

_WINDOWS_AT_ONCE = 64


class RayNetwork(Frozen):
    #: The length of a window.
    frames: Annotated[int, Field(ge=2)]
    transformer: TransformerSize


class RayChanges(Frozen):
    #: The share of windows that are seen from the release's own camera. The others get a random one.
    own_camera: Chance
    #: The share of windows that get another body, style and marker set.
    other_bodies: Chance
    #: The most jitter that is added to the 2D points, in metres at the golfer.
    noise_m: NonNegativeFloat


class RayConfig(Config):
    network: RayNetwork
    augmentation: RayChanges


class RayLifter(Lifter[RayConfig]):
    config_type = RayConfig
    network: DepthNetwork

    def __init__(self, config: RayConfig) -> None:
        super().__init__(config)
        size = config.network
        self.network = DepthNetwork(size.frames, FEATURES, len(KEYPOINTS), size.transformer)

    def examples(self, frames: Frames, epoch: int) -> Examples:
        clips = read_clips(frames)
        make = partial(window, clips, self.config.network.frames, self.config.augmentation.own_camera)
        return Examples(np.arange(len(clips)), make)

    def forward(self, batch: Batch) -> Losses:
        changes, poses = self.config.augmentation, batch["poses"]
        mean_m, lower_foot_m = self.network.foot_height_m, poses[:, :, FEET, 2].amin(dim=-1).nanmedian()
        mean_m += 0.05 * (lower_foot_m - mean_m).nan_to_num()
        exactly = torch.autocast(poses.device.type, enabled=False)
        with exactly:
            chosen, strength = torch.rand(2, len(poses), device=poses.device)
            strength = (chosen < changes.other_bodies) * (0.2 + 0.9 * strength)
            truth = varied(poses, batch["times_s"], strength) - batch["camera"][:, None, None]
            facing = sighted(truth, changes.noise_m)
        results = self.network(facing.features())
        with exactly:
            return ray_losses(facing.positions(*results), truth, batch["real"])

    def lift(self, pixels: Iterable[Floats], view: View) -> Iterator[Floats]:
        rays = view.rays(np.array([*pixels]).reshape(-1, len(KEYPOINTS), 2))
        foot_height_m = self.network.foot_height_m.item()
        poses = lift_clip(rays, view, self.place, self.config.network.frames, foot_height_m)
        return iter(poses - poses[:, :1])

    @torch.no_grad()
    def place(self, rays: Floats, up: Floats | None, noise: float) -> Floats:
        """From windows of rays (B, T, 22, 3) to metres from the camera: the mean of them and their mirror."""
        upward = self.tensor(np.array([0.0, -1, 0]) if up is None else up).float()
        mirror = upward.new_tensor([-1, 1, 1])

        def placed(part: Tensor, upward: Tensor) -> Tensor:
            plumb, level = (part.new_full((len(part),), value) for value in (up is not None, noise))
            facing = face(part, upward.expand(len(part), 3), plumb, level)
            return facing.positions(*self.network(facing.features()))

        both = [
            placed(part, upward)
            + placed(part[:, :, FLIP_ORDER] * mirror, upward * mirror)[:, :, FLIP_ORDER] * mirror
            for part in torch.split(self.tensor(rays).float(), _WINDOWS_AT_ONCE)
        ]
        return to_numpy(torch.cat(both) / 2)


def ray_losses(found: Tensor, truth: Tensor, real: Tensor) -> Losses:
    """Of (batch, frames, 22, 3) metres from the camera, NaN where the truth is not known.

    One camera cannot tell a tall golfer from a near one, so size is judged apart from shape.
    """
    known = ~truth[..., 0].isnan() & ~truth[..., :1, 0].isnan() & real[..., None]
    rooted, truth = known[..., 0], truth.nan_to_num()
    true_m, found_m = ((poses[:, :, 0].norm(dim=-1) * rooted).sum(dim=1) for poses in (truth, found))
    gain = true_m / found_m
    misses = found * gain[:, None, None, None] - truth
    return {
        "shape": ((misses - misses[:, :, :1]).norm(dim=-1) * known).sum() / known.sum(),
        "path": 0.1 * (misses[:, :, 0].norm(dim=-1) * rooted).sum() / rooted.sum(),
        "size": 0.05 * gain.log().abs().mean(),
    }
