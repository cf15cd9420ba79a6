"""MixSTE as the paper uses it: its training windows, its losses, and its way through a long clip."""

from functools import partial
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor

from golfswing.arrays import Floats
from golfswing.geometry.track import bridged
from golfswing.torch import WindowDataset
from golfswing.torch.common import Sample, as_sample
from golfswing.viewpoints import RandomViewpoints, Viewpoints, quarter_turns
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.view import View
from golfswing_baselines.models.base import Batch, Lifter, Losses, to_numpy
from golfswing_baselines.models.mixste.network import MixSTE
from golfswing_baselines.models.settings import Chance, Config
from golfswing_baselines.models.shared.layers import TransformerSize
from golfswing_schemas.base import AnyCase, Frozen
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton

#: The authors' weight for each point of the skeleton golfpose. In other skeletons all weigh the same.
_WEIGHTS = (1, 1, 2.5, 2.5, 1, 2.5, 2.5, 1, 1, 1, 1.5, 1.5, 4, 4, 1.5, 4, 4, 4, 4, 4, 4, 4)
_VIEWS: dict[str, list[Viewpoints | None]] = {
    "real": [None],
    "turns": [quarter_turns],
    "random": [None, RandomViewpoints()],
}


class MixSTENetwork(Frozen):
    #: The length of a window.
    frames: Annotated[int, Field(ge=2)]
    flip_test: bool
    transformer: TransformerSize


class WindowAugmentation(Frozen):
    #: Frames from the start of one training window to the next.
    stride: PositiveInt
    flip: Chance
    #: `turns`: the paper's, by multiples of 90°. `random`: half the time, from anywhere around the golfer.
    views: Annotated[Literal["real", "turns", "random"], AnyCase]
    #: The most noise that is added to the 2D points, as a share of the picture's width.
    noise: NonNegativeFloat = 0


class MixSTEConfig(Config):
    network: MixSTENetwork
    augmentation: WindowAugmentation


class MixSTELifter(Lifter[MixSTEConfig]):
    """Its network takes (batch, frames, K, 2), as `on_screen` gives them, to metres from the root."""

    config_type = MixSTEConfig

    def __init__(self, config: MixSTEConfig) -> None:
        super().__init__(config)
        self.network = MixSTE(config.network.frames, config.target.point_count, config.network.transformer)

    def examples(self, frames: Frames, epoch: int) -> Examples:
        frames.release.require("keypoints_3d", "Training a lifter", frames.split)
        augment, length = self.config.augmentation, self.config.network.frames
        windows = partial(
            WindowDataset,
            *(frames.release, frames.split, length, augment.stride),
            points=self.config.target.point_count,
            flip=augment.flip,
            only=frames.labels["id"][np.isfinite(frames.roots_m[:, 0])],
        )
        sources = [windows(viewpoints=view) for view in _VIEWS[augment.views]]
        return Examples(np.arange(len(sources[0])), partial(_example, sources, augment.noise))

    def forward(self, batch: Batch) -> Losses:
        return lifting_losses(
            self.network(batch["points"]), batch["poses"], batch["known"], self.config.skeleton
        )

    @torch.no_grad()
    def lift_window(self, points: Floats) -> Floats:
        """From (frames, K, 2), NaN where unknown, to (frames, K, 3).

        As in the authors' code, the root is left where the network puts it, which is near 0.
        """
        window = self.tensor(bridged(points)).float()[None]
        poses = self.network(window)
        if self.config.network.flip_test:
            order = self.config.target.flip_order
            mirror = window.new_tensor([-1, 1, 1])
            poses = (poses + self.network(window[:, :, order] * mirror[:2])[:, :, order] * mirror) / 2
        return to_numpy(poses[0])

    def lift(self, pixels: Floats, view: View) -> Floats:
        """As in the authors' code, windows follow one another, the last is moved back to end on the last
        frame, and a clip shorter than a window is padded with its last frame."""
        points, length = on_screen(pixels, *view.size_px), self.config.network.frames
        known_at = np.where(np.isnan(points), 0, np.arange(len(points))[:, None, None])
        last_seen = np.take_along_axis(points, np.maximum.accumulate(known_at), axis=0)
        poses = np.empty((*points.shape[:2], 3))
        for start in range(0, len(points), length):
            stop = min(start + length, len(points))
            first = max(stop - length, 0)
            window = points[np.arange(first, first + length).clip(max=stop - 1)]
            # A point that the whole window lacks stays where it was last seen.
            window = np.where(np.isnan(window).all(axis=0), last_seen[stop - 1], window)
            poses[start:stop] = self.lift_window(window)[start - first : stop - first]
        return poses


def on_screen(pixels: Floats, width: int, height: int) -> Floats:
    """Pixels (..., 2) as a lifter takes them: x from −1 to 1, and y on the same scale."""
    return (2 * pixels - (width, height)) / width


def lifting_losses(found: Tensor, truth: Tensor, known: Tensor, skeleton: Skeleton) -> Losses:
    """The authors' terms, on poses (batch, frames, K, 3), over what is `known` (batch, frames, K)."""
    count, links = found.shape[2], skeleton.link_indices()
    weights = found.new_tensor(_WEIGHTS[:count] if skeleton == GOLFPOSE else (1,) * count)
    if skeleton == GOLFPOSE:  # In their code, the upper toe hangs on the heel.
        links[-1] = (GOLFPOSE.index("heel"), GOLFPOSE.index("toe_up"))
    steps, known_steps = found.diff(dim=1), known[:, 1:] & known[:, :-1]
    starts, ends = ([link[side] for link in links if max(link) < count] for side in (0, 1))
    bone_changes = (steps[:, :, ends] - steps[:, :, starts]).norm(dim=-1)

    def mean(values: Tensor, counted: Tensor) -> Tensor:
        return (values * counted).sum() / counted.sum().clamp(min=1)

    return {
        "position": mean(weights * (found - truth).norm(dim=-1), known),
        "velocity": 2.0 * mean((steps - truth.diff(dim=1)).norm(dim=-1), known_steps),
        "consistency": 0.5 * mean(weights * (steps**2).mean(dim=-1), known_steps),
        "bones": 0.01 * len(ends) * mean(bone_changes, known_steps[:, :, ends] & known_steps[:, :, starts]),
    }


def _example(sources: list[WindowDataset], noise: float, row: int, rng: np.random.Generator) -> Sample:
    window = sources[rng.integers(len(sources))][row]
    points = bridged(np.where(window["known_2d"].numpy()[..., None], window["keypoints_2d"].numpy(), np.nan))
    # A 2D model's errors are part jitter, and part a bias that lasts.
    errors = rng.normal(size=points.shape) + rng.normal(size=points.shape[1:])
    points = points + 2 * noise * rng.random() * errors / np.sqrt(2)
    return as_sample(points=points, poses=window["keypoints_3d"].numpy(), known=window["known_3d"].numpy())
