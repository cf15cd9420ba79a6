"""mobile-pose: a small network that finds the golfer itself, and comes trained."""

from copy import deepcopy
from functools import cached_property, partial
from typing import Annotated, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor

from golfswing.arrays import Bytes
from golfswing.torch.common import Sample, as_sample
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.pictures import Recolouring, move, placing, recolour, warp
from golfswing_baselines.models.base import Batch, BottomUp, Losses, Poses
from golfswing_baselines.models.mobile_pose.finding import find_golfers
from golfswing_baselines.models.mobile_pose.framing import FILL, SPAN, cut, golfer_height, square_about
from golfswing_baselines.models.mobile_pose.maps import Targets, losses
from golfswing_baselines.models.mobile_pose.network import POINTS, SIDE_PX, Maps, PoseNetwork, fold_norms
from golfswing_baselines.models.settings import Chance, Config
from golfswing_schemas.base import Frozen
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE

#: How much wider than usual a wide view is, at most. The search needs no more, as it also tries closer views.
_WIDEST = 4.0


class MobileChanges(Frozen):
    flip: Chance
    #: The share of samples that are wide views, with the golfer anywhere. They teach the search.
    wide: Chance
    #: Bounds of the changes to the others: shares of the square's side, and degrees.
    shift: Chance
    scale: Annotated[float, Field(ge=0, lt=1)]
    rotation_deg: NonNegativeFloat
    colour: Recolouring = "none"


class MobileConfig(Config):
    augmentation: MobileChanges


class MobilePose(BottomUp[MobileConfig]):
    config_type = MobileConfig
    network: PoseNetwork

    def __init__(self, config: MobileConfig) -> None:
        super().__init__(config)
        self.network = PoseNetwork()

    def examples(self, frames: Frames, epoch: int) -> Examples:
        frames = frames.with_images()
        points = frames.labels["keypoints_2d"]
        rows = np.intersect1d(frames.showing("golfer"), np.flatnonzero(golfer_height(points) > 0))
        if not len(rows):
            raise GolfSwingError("mobile-pose needs frames with the root, thorax, head and one leg labelled.")
        return Examples(rows, partial(_example, self.config.augmentation, frames))

    def forward(self, batch: Batch) -> Losses:
        targets = Targets(*(batch[name].float() for name in Targets._fields))
        maps = self.network(_as_input(batch["picture"]))
        with torch.autocast(maps.points.device.type, enabled=False):
            return losses(maps, targets)

    def train(self, mode: bool = True) -> Self:
        self.__dict__.pop("_folded", None)
        return super().train(mode)

    @cached_property
    def _folded(self) -> PoseNetwork:
        """A quicker copy of the network, which lasts until the next call of `train` or `eval`."""
        network = deepcopy(self.network).eval()
        fold_norms(network)
        return network

    @torch.inference_mode()
    def look(self, inputs: Bytes) -> Maps:
        """The maps of BGR inputs (B, 256, 256, 3)."""
        return self._folded.forward(_as_input(self.tensor(inputs)))

    def look_twice(self, inputs: Bytes) -> Maps:
        """`look`, with the keypoints' maps averaged with those of the mirror image."""
        maps, other, order = self.look(inputs), self.look(inputs[:, :, ::-1].copy()), GOLFPOSE.flip_order()
        return maps._replace(
            points=(maps.points + other.points.flip(-1)[:, order]) / 2,
            absent=(maps.absent + other.absent[:, order]) / 2,
        )

    def find(self, picture: Bytes) -> Poses:
        golfers = find_golfers(self.look, picture)
        return Poses(
            np.array([golfer.points[:, 0] for golfer in golfers]).reshape(-1, POINTS, 2),
            np.array([golfer.confidence[:, 0] for golfer in golfers]).reshape(-1, POINTS),
            np.array([golfer.score for golfer in golfers]),
        )


def _as_input(bgr: Tensor) -> Tensor:
    return bgr.flip(-1).permute(0, 3, 1, 2) / 255


def _example(changes: MobileChanges, frames: Frames, row: int, rng: np.random.Generator) -> Sample:
    """A `picture` (256, 256, 3) and the fields of `Targets`. No release says which points are hidden."""
    points = frames.labels["keypoints_2d"][row].astype(np.float64)
    height = float(golfer_height(points))
    square = square_about(points[0], height)
    if rng.random() < changes.wide:
        square[2] *= np.exp(rng.uniform(np.log(1 / SPAN), np.log(_WIDEST)))
        square[:2] += 0.35 * square[2] * rng.uniform(-1, 1, 2)
    else:
        square += square[2] * rng.uniform(-1, 1, 3) * (changes.shift, changes.shift, changes.scale)
    middle, zoom = np.full(2, (SIDE_PX - 1) / 2), SIDE_PX / square[2]
    mirror = rng.random() < changes.flip
    turn = placing(middle, middle, 1, changes.rotation_deg * rng.uniform(-1, 1), mirror)
    picture = warp(
        recolour(cut(frames.picture(row), square), changes.colour, rng), turn, (SIDE_PX, SIDE_PX), FILL
    )
    points = move(
        turn, (points[GOLFPOSE.flip_order() if mirror else slice(None)] - square[:2]) * zoom + middle
    )
    return as_sample(
        picture=picture,
        points=np.nan_to_num(points),
        weights=np.isfinite(points[:, 0]),
        regions=np.zeros((POINTS, 2)),
        visible=np.full(POINTS, -1.0),
        roots=points[:1],
        heights=np.array([height * zoom]),
    )
