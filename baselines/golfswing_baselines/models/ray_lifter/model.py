"""The ray lifter: each 2D point gives a direction from the camera, and a small network the depth along it."""

from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from golfswing.arrays import Floats
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.view import View
from golfswing_baselines.inference.engines import Engine, torch_engine
from golfswing_baselines.models.base import Batch, Lifter, Losses
from golfswing_baselines.models.ray_lifter.body_fit import FEET
from golfswing_baselines.models.ray_lifter.canonical_view import FEATURES
from golfswing_baselines.models.ray_lifter.decoding import LifterWithDecoding
from golfswing_baselines.models.ray_lifter.inference import STEP_S, lift_clip
from golfswing_baselines.models.ray_lifter.network import DepthNetwork
from golfswing_baselines.models.ray_lifter.training.augmentation import varied
from golfswing_baselines.models.ray_lifter.training.noise_2d import noisy_view
from golfswing_baselines.models.ray_lifter.training.windows import Windows, read_swings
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


class RayAugmentation(Frozen):
    #: The share of windows that are seen from the release's own camera. The others get a random one.
    own_camera: Chance
    #: The share of windows that get another body, style and marker set.
    other_bodies: Chance
    #: The largest spread of the errors that are added to the 2D points, in metres at the golfer.
    noise_m: NonNegativeFloat


class RayConfig(Config):
    network: RayNetwork
    augmentation: RayAugmentation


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
        return Windows.of(read_swings(frames), self.config)

    @staticmethod
    def collate(samples: Any) -> Batch:
        """`Windows` gives whole batches."""
        return dict(samples)

    def forward(self, batch: Batch) -> Losses:
        exactly = torch.autocast(batch["poses"].device.type, enabled=False)
        with exactly:
            truth = self._other_bodies(batch) - batch["camera"][:, None, None]
            noise_m = self.config.augmentation.noise_m
            canonical, true_zoom = noisy_view(
                truth, batch["times_s"], noise_m, batch["errors"], batch["has_errors"]
            )
            features = canonical.features(true_zoom)
        moves, log_size, zoom = self.network(features)
        with exactly:
            if self.training:
                mean_m, foot_m = self.network.foot_height_m, batch["poses"][:, :, FEET, 2].amin(dim=-1)
                mean_m += 0.05 * (foot_m.nanmedian() - mean_m).nan_to_num()
            losses = ray_losses(canonical.positions(moves, log_size), truth, batch["real"])
            return losses | {"lens": 0.02 * ((zoom - true_zoom).abs() * canonical.no_lens).mean()}

    def _other_bodies(self, batch: Batch) -> Tensor:
        """A 2D model's errors belong to the swing that it saw and to our keypoints, which change little."""
        poses, filmed = batch["poses"], batch["has_errors"]
        chance, strength = torch.rand(2, len(poses), device=poses.device)
        chosen = chance < self.config.augmentation.other_bodies
        strength = chosen * (0.1 + strength) * (1 - 0.4 * filmed)
        return varied(poses, batch["times_s"], strength, chosen * (1 - 0.85 * filmed))

    @property
    def engine(self) -> Engine:
        return torch_engine(LifterWithDecoding(self.network))

    def lift(self, pixels: Floats, view: View) -> Floats:
        network, foot_height_m = self.config.network.model_dump(), self.network.foot_height_m.item()
        poses = lift_clip(self.engine, network, pixels, view, foot_height_m)
        return poses - poses[:, :1]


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
