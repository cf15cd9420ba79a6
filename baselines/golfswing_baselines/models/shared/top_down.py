"""HRNet and ViTPose: one heatmap for each point, within a box."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.pictures import imagenet_input, warp_like_opencv4
from golfswing_baselines.models.base import Batch, Losses, Poses, TopDown, to_numpy
from golfswing_baselines.models.settings import Config
from golfswing_baselines.models.shared.crops import STRIDE, CropAugmentation, CropCoding, crop_examples
from golfswing_baselines.models.shared.heatmaps import decode_msra, decode_udp, gaussians, unmirrored


class HeatmapConfig(Config):
    network: CropCoding
    augmentation: CropAugmentation


H = TypeVar("H", bound=HeatmapConfig)


class HeatmapModel(TopDown[H]):
    def examples(self, frames: Frames, epoch: int) -> Examples:
        return crop_examples(self.config.network, self.config.augmentation, self.config.part, frames)

    def forward(self, batch: Batch) -> Losses:
        coding = self.config.network
        maps = self.network(imagenet_input(batch["picture"])).float()
        wanted = gaussians(batch["points"], maps.shape[2:], coding.sigma, exact=coding.coding == "udp")
        weights = batch["known"].float()
        if coding.point_weights and (listed := self.config.skeleton.loss_weights):
            weights = weights * weights.new_tensor(listed)[self.config.target.point_indices]
        return {"heatmap": (((maps - wanted) ** 2).mean(dim=(2, 3)) * weights).mean()}

    def prepare(self, pictures: Sequence[Bytes], boxes: Floats) -> tuple[Tensor, Floats, Floats]:
        """The network's input (N, 3, H, W), and each crop's centre and extent (N, 2) in its picture."""
        coding = self.config.network
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        extents = np.array([coding.extent(size * coding.padding) for size in boxes[:, 2:] - boxes[:, :2]])
        crops = [
            warp_like_opencv4(picture, coding.placement(centre, extent), coding.input_px)
            for picture, centre, extent in zip(pictures, centres, extents, strict=True)
        ]
        return imagenet_input(self.tensor(np.stack(crops))), centres, extents

    @torch.no_grad()
    def estimate(self, pictures: Sequence[Bytes], boxes: Floats) -> Poses:
        coding = self.config.network
        images, centres, extents = self.prepare(pictures, boxes)
        output = self.network(images)
        if coding.flip_test:
            mirrored = self.network(images.flip(-1))
            output += unmirrored(mirrored, self.config.target.flip_order, shift=coding.coding == "msra")
            output /= 2
        maps = to_numpy(output)
        cells = np.stack([(decode_udp if coding.coding == "udp" else decode_msra)(one) for one in maps])
        points = (cells / coding.grid(STRIDE) - 0.5) * extents[:, None] + centres[:, None]
        confidence = maps.max(axis=(2, 3))
        sure = confidence > 0.2  # As MMPose ranks poses.
        return Poses(points, confidence, (confidence * sure).sum(axis=1) / np.maximum(sure.sum(axis=1), 1))
