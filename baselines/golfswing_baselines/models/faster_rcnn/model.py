"""Faster R-CNN as a detector."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import batched_nms, clip_boxes_to_image

from golfswing.arrays import Bytes, Floats
from golfswing.torch import DetectionDataset
from golfswing.torch.common import Sample
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.pictures import imagenet_input, recolour
from golfswing_baselines.models.base import Batch, Boxes, Detector, Losses
from golfswing_baselines.models.faster_rcnn.anchors import (
    anchors_of,
    apply_deltas,
    deltas_between,
    match,
    sample,
)
from golfswing_baselines.models.faster_rcnn.network import FasterRcnn, ResNet
from golfswing_baselines.models.settings import Config
from golfswing_baselines.models.shared.detection import (
    SceneAugmentation,
    best_boxes,
    detection_dataset,
    fitted,
    random_scene,
)
from golfswing_schemas.base import Frozen

_LEAST_SCORE, _OVERLAP = 0.05, 0.5
#: The second stage gives its box changes in these units.
_DELTA_UNITS = (0.1, 0.1, 0.2, 0.2)


class FasterRcnnNetwork(Frozen):
    #: Limits on a picture's long side and short side.
    input_px: tuple[PositiveInt, PositiveInt]
    stem: PositiveInt
    blocks: Annotated[list[PositiveInt], Field(min_length=4, max_length=4)]
    bottleneck: bool
    #: Leave the backbone's first stage and batch statistics as they were loaded.
    frozen: bool
    pyramid_width: PositiveInt
    hidden_width: PositiveInt
    #: Proposals from each picture, and how many of them the second stage trains on.
    proposals: PositiveInt
    sampled_proposals: Annotated[int, Field(ge=4)]

    def limit_px(self, width: int, height: int) -> tuple[int, int]:
        long, short = max(self.input_px), min(self.input_px)
        return (long, short) if width >= height else (short, long)


class FasterRcnnConfig(Config):
    network: FasterRcnnNetwork
    augmentation: SceneAugmentation


class FasterRcnnDetector(Detector[FasterRcnnConfig]):
    config_type = FasterRcnnConfig
    network: FasterRcnn

    def __init__(self, config: FasterRcnnConfig) -> None:
        super().__init__(config)
        size = config.network
        backbone = ResNet(size.stem, size.blocks, size.bottleneck, size.frozen)
        self.network = FasterRcnn(backbone, size.pyramid_width, size.hidden_width, config.target.class_count)

    def examples(self, frames: Frames, epoch: int) -> Examples:
        dataset = detection_dataset(frames, self.config.target.box_classes)
        return Examples(np.arange(len(dataset)), partial(_example, self.config, dataset))

    def forward(self, batch: Batch) -> Losses:
        levels, logits, deltas = self.network(_stacked(batch["picture"]))
        anchors = anchors_of(levels)
        shapes = [picture.shape[:2] for picture in batch["picture"]]
        proposals = self._propose(anchors, logits, deltas, shapes)
        first = _proposal_losses(
            torch.cat(anchors), torch.cat(logits, 1), torch.cat(deltas, 1), batch["boxes"]
        )
        return first | self._box_losses(levels, proposals, batch)

    def prepare(self, picture: Bytes) -> tuple[Tensor, Floats]:
        """The network's input (1, 3, H, W), and the factors (4,) that take boxes to it."""
        resized, factors = fitted(picture, self.config.network.limit_px(*picture.shape[1::-1]))
        return _stacked([self.tensor(resized)]), factors

    @torch.no_grad()
    def detect(self, picture: Bytes) -> Boxes:
        image, factors = self.prepare(picture)
        shape = (round(picture.shape[0] * factors[1]), round(picture.shape[1] * factors[0]))
        levels, logits, deltas = self.network(image)
        proposals = self._propose(anchors_of(levels), logits, deltas, [shape])
        class_logits, changes = self.network.classify(levels, proposals)
        boxes = apply_deltas(proposals[0][:, None], changes * changes.new_tensor(_DELTA_UNITS))
        boxes = clip_boxes_to_image(boxes, shape) / self.tensor(factors).float()
        scores = class_logits.softmax(dim=1)[:, :-1]
        kept = scores > _LEAST_SCORE
        return best_boxes(boxes[kept], scores[kept], kept.nonzero()[:, 1], _OVERLAP)

    @torch.no_grad()
    def _propose(
        self,
        anchors: list[Tensor],
        logits: list[Tensor],
        deltas: list[Tensor],
        shapes: Sequence[tuple[int, int]],
    ) -> list[Tensor]:
        """The proposals of each image, whose (height, width) before padding is in `shapes`."""
        count = self.config.network.proposals
        per_level = 2 * count if self.training else count
        best = [level.topk(min(per_level, level.shape[1])) for level in logits]
        moved = [
            apply_deltas(starts[top.indices], changes.take_along_dim(top.indices[..., None], 1))
            for starts, changes, top in zip(anchors, deltas, best, strict=True)
        ]
        level_of = torch.cat([torch.full_like(top.indices[0], level) for level, top in enumerate(best)])
        all_scores = torch.cat([top.values for top in best], 1)
        proposals = []
        for unclipped, scores, shape in zip(torch.cat(moved, 1), all_scores, shapes, strict=True):
            boxes = clip_boxes_to_image(unclipped, shape)
            real = (boxes[:, 2:] > boxes[:, :2]).all(dim=1)
            proposals.append(boxes[real][batched_nms(boxes[real], scores[real], level_of[real], 0.7)[:count]])
        return proposals

    def _box_losses(self, levels: list[Tensor], proposals: list[Tensor], batch: Batch) -> Losses:
        background = self.config.target.class_count
        chosen, labels, goals = [], [], []
        for proposed, truth, classes in zip(proposals, batch["boxes"], batch["classes"], strict=True):
            boxes = torch.cat([truth, proposed])
            owners = match(boxes, truth, 0.5, 0.5)
            positive, negative = sample(owners, self.config.network.sampled_proposals, 0.25)
            chosen.append(boxes[torch.cat([positive, negative])])
            labels += [classes[owners[positive]], torch.full_like(negative, background)]
            goals.append(deltas_between(boxes[positive], truth[owners[positive]]))
        logits, changes = self.network.classify(levels, chosen)
        label = torch.cat(labels)
        found = changes[label < background, label[label < background]]
        error = (found - torch.cat(goals) / found.new_tensor(_DELTA_UNITS)).abs().sum()
        return {"class": F.cross_entropy(logits, label), "box": error / len(label)}


def _proposal_losses(anchors: Tensor, logits: Tensor, deltas: Tensor, truths: list[Tensor]) -> Losses:
    picked = []
    for image, truth in enumerate(truths):
        owners = match(anchors, truth, 0.3, 0.7)
        positive, negative = sample(owners, 256, 0.5)
        rows = torch.cat([positive, negative])
        picked.append((torch.full_like(rows, image), rows, owners[rows] >= 0, truth[owners[positive]]))
    images, rows, present, goals = (torch.cat(column) for column in zip(*picked, strict=True))
    error = deltas[images[present], rows[present]] - deltas_between(anchors[rows[present]], goals)
    return {
        "proposal_object": F.binary_cross_entropy_with_logits(logits[images, rows], present.float()),
        "proposal_box": error.abs().sum() / len(rows),
    }


def _example(
    config: FasterRcnnConfig, dataset: DetectionDataset, row: int, rng: np.random.Generator
) -> Sample:
    scene = random_scene(dataset, row, config.network.limit_px, config.augmentation, rng)
    return replace(scene, picture=recolour(scene.picture, config.augmentation.colour, rng)).sample()


def _stacked(pictures: Sequence[Tensor]) -> Tensor:
    """Normalised, then padded with zeros to one size that the coarsest features divide."""
    height, width = (-(-max(picture.shape[axis] for picture in pictures) // 32) * 32 for axis in (0, 1))
    return torch.cat(
        [F.pad(imagenet_input(p[None]), (0, width - p.shape[1], 0, height - p.shape[0])) for p in pictures]
    )
