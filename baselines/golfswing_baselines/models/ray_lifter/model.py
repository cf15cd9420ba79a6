"""The ray lifter: each 2D point gives a direction from the camera, and a small network the depth along it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import partial
from typing import Annotated, Any, TypeVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from golfswing.arrays import Floats
from golfswing.torch.common import Sample
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.view import View
from golfswing_baselines.inference.engines import torch_engine
from golfswing_baselines.models.base import Batch, Lifter, Losses
from golfswing_baselines.models.ray_lifter.clips import FEET, STEP_S, lift_pixels
from golfswing_baselines.models.ray_lifter.facing import FEATURES, Facing
from golfswing_baselines.models.ray_lifter.network import DepthNetwork
from golfswing_baselines.models.ray_lifter.placing import RayPlacer
from golfswing_baselines.models.ray_lifter.training.bodies import varied
from golfswing_baselines.models.ray_lifter.training.noise import sighted
from golfswing_baselines.models.ray_lifter.training.windows import Swings, draw_windows, read_swings
from golfswing_baselines.models.settings import Chance, Config
from golfswing_baselines.models.shared.layers import TransformerSize
from golfswing_schemas.base import Frozen
from golfswing_schemas.skeleton import GOLFPOSE

_POINTS = len(GOLFPOSE.keypoints)


class RayNetwork(Frozen):
    #: The length of a window.
    frames: Annotated[int, Field(ge=2)]
    #: The time between its frames. Together they should span a swing, which takes about 2 s.
    step_s: PositiveFloat = STEP_S
    transformer: TransformerSize


class RayChanges(Frozen):
    #: The share of windows that are seen from the release's own camera. The others get a random one.
    own_camera: Chance
    #: The share of windows that get another body, style and marker set.
    other_bodies: Chance
    #: The largest spread of the errors that are added to the 2D points, in metres at the golfer.
    noise_m: NonNegativeFloat


class RayConfig(Config):
    network: RayNetwork
    augmentation: RayChanges


@dataclass(frozen=True, eq=False)
class Sighted:
    """Training windows: what the network is given, and the right answers."""

    facing: Facing
    features: Tensor
    #: (B, T, 22, 3) metres from the camera, NaN where unknown.
    truth: Tensor
    #: (B, T): False where a window runs past its clip.
    real: Tensor
    #: (B,): the logarithm of the true focal length over the one that `features` rest on.
    zoom: Tensor

    def split(self, size: int) -> Iterator["Sighted"]:
        """As batches of `size` windows."""
        for start in range(0, len(self.truth), size):
            yield _rows_of(self, slice(start, start + size))


class RayLifter(Lifter[RayConfig]):
    config_type = RayConfig
    network: DepthNetwork

    def __init__(self, config: RayConfig) -> None:
        super().__init__(config)
        self.network = DepthNetwork(config.network.frames, FEATURES, _POINTS, config.network.transformer)

    def upgraded(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """Earlier checkpoints lack two layers, which do nothing at zero."""
        own = self.network.state_dict()
        added = [name for name in own if name.startswith(("camera_embedding.", "corrections."))]
        return {name: torch.zeros(own[name].shape, device="cpu") for name in added} | tensors

    def examples(self, frames: Frames, epoch: int) -> Examples:
        swings = read_swings(frames)
        return Examples(np.arange(len(swings)), partial(_example, swings, self.config))

    def forward(self, batch: Batch) -> Losses:
        with torch.autocast(batch["poses"].device.type, enabled=False):
            windows = self.sight(batch)
        return self.losses(windows)

    def sight(self, batch: Batch) -> Sighted:
        """The windows of `draw_windows`, with other bodies and a 2D model's errors."""
        changes, poses = self.config.augmentation, batch["poses"]
        mean_m, lower_foot_m = self.network.foot_height_m, poses[:, :, FEET, 2].amin(dim=-1).nanmedian()
        mean_m += 0.05 * (lower_foot_m - mean_m).nan_to_num()
        chosen, strength = torch.rand(2, len(poses), device=poses.device)
        strength = (chosen < changes.other_bodies) * (0.1 + strength)
        truth = varied(poses, batch["times_s"], strength) - batch["camera"][:, None, None]
        facing, zoom = sighted(truth, batch["times_s"], changes.noise_m)
        return Sighted(facing, facing.features(zoom), truth, batch["real"], zoom)

    def losses(self, windows: Sighted) -> Losses:
        """The weighted terms of the loss, by name."""
        moves, log_size, zoom = self.network(windows.features)
        with torch.autocast(zoom.device.type, enabled=False):
            losses = ray_losses(windows.facing.positions(moves, log_size), windows.truth, windows.real)
            return losses | {"lens": 0.02 * ((zoom - windows.zoom).abs() * windows.facing.no_lens).mean()}

    def lift(self, pixels: Iterable[Floats], view: View) -> Iterator[Floats]:
        engine, network = torch_engine(RayPlacer(self.network)), self.config.network.model_dump()
        clip = np.array([*pixels]).reshape(-1, _POINTS, 2)
        return iter(lift_pixels(engine, network, clip, view, self.network.foot_height_m.item()))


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
        "size": 0.15 * gain.log().abs().mean(),
    }


def _example(swings: Swings, config: RayConfig, clip: int, rng: np.random.Generator) -> Sample:
    size = config.network
    drawn = draw_windows(
        swings, torch.tensor([clip]), size.frames, size.step_s, config.augmentation.own_camera
    )
    return {name: values[0] for name, values in drawn.items()}


W = TypeVar("W", Sighted, Facing)


def _rows_of(windows: W, rows: slice) -> W:
    values: list[Any] = [getattr(windows, field.name) for field in fields(windows)]
    values = [_rows_of(value, rows) if isinstance(value, Facing) else value[rows] for value in values]
    return type(windows)(*values)
