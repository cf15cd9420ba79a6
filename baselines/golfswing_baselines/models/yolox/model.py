"""YOLOX as a detector, trained with SimOTA's choice of cells."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_area, box_convert, box_iou

from golfswing.arrays import Bytes, Floats
from golfswing.torch import DetectionDataset
from golfswing.torch.common import Sample
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.pictures import channels_first, recolour
from golfswing_baselines.models.base import Batch, Boxes, Detector, Losses
from golfswing_baselines.models.settings import Config, Side
from golfswing_baselines.models.shared.detection import (
    GREY,
    SceneAugmentation,
    best_boxes,
    detection_dataset,
    fitted,
    random_scene,
)
from golfswing_baselines.models.shared.layers import cell_grid
from golfswing_baselines.models.yolox.mosaic import mixup, mosaic
from golfswing_baselines.models.yolox.network import STRIDES, Yolox
from golfswing_schemas.base import Frozen

_LEAST_SCORE, _OVERLAP = 0.01, 0.65


class YoloxNetwork(Frozen):
    input_px: tuple[Side, Side]
    stem: PositiveInt
    blocks: PositiveInt


class YoloxAugmentation(SceneAugmentation):
    #: The first epochs have mosaic and mixup; the later ones have the L1 loss instead.
    mosaic_epochs: NonNegativeInt = 0


class YoloxConfig(Config):
    network: YoloxNetwork
    augmentation: YoloxAugmentation


class YoloxDetector(Detector[YoloxConfig]):
    config_type = YoloxConfig

    def __init__(self, config: YoloxConfig) -> None:
        super().__init__(config)
        self.network = Yolox(config.network.stem, config.network.blocks, config.target.class_count)

    def examples(self, frames: Frames, epoch: int) -> Examples:
        dataset = detection_dataset(frames, self.config.target.box_classes)
        mixed = epoch < self.config.augmentation.mosaic_epochs
        return Examples(np.arange(len(dataset)), partial(_example, self.config, dataset, mixed))

    def forward(self, batch: Batch) -> Losses:
        raw, cells, strides = _flattened(self.network(channels_first(torch.stack(batch["picture"]))))
        boxes = _decoded(raw, cells, strides)
        present = torch.zeros_like(raw[..., 4])
        picked = []
        for image, (truth, classes) in enumerate(zip(batch["boxes"], batch["classes"], strict=True)):
            rows, owners = assign(raw[image].detach(), boxes[image].detach(), cells, strides, truth, classes)
            present[image, rows] = 1
            picked.append((raw[image, rows], boxes[image, rows], rows, truth[owners], classes[owners]))
        chosen, found, rows, truth, classes = (torch.cat(column) for column in zip(*picked, strict=True))

        overlap = _paired_iou(found, truth)
        wanted = F.one_hot(classes, raw.shape[-1] - 5) * overlap.detach()[:, None]
        centred = box_convert(truth, "xyxy", "cxcywh") / strides[rows]
        wanted_raw = torch.cat([centred[:, :2] - cells[rows], centred[:, 2:].log()], 1)
        sums = {
            "box": 5 * (1 - overlap**2).sum(),
            "object": F.binary_cross_entropy_with_logits(raw[..., 4], present, reduction="sum"),
            "class": F.binary_cross_entropy_with_logits(chosen[:, 5:], wanted, reduction="sum"),
            "l1": ~batch["mixed"][0] * (chosen[:, :4] - wanted_raw).abs().sum(),
        }
        return {name: value / max(len(rows), 1) for name, value in sums.items()}

    def prepare(self, picture: Bytes) -> tuple[Tensor, Floats]:
        """The network's input (1, 3, H, W), and the factors (4,) that take boxes to it."""
        resized, factors = fitted(picture, self.config.network.input_px)
        return channels_first(self.tensor(_padded(resized, self.config.network.input_px)[None])), factors

    @torch.no_grad()
    def detect(self, picture: Bytes) -> Boxes:
        image, factors = self.prepare(picture)
        raw, cells, strides = _flattened(self.network(image))
        best, classes = raw[0, :, 5:].sigmoid().max(dim=1)
        scores = best * raw[0, :, 4].sigmoid()
        kept = scores >= _LEAST_SCORE
        boxes = _decoded(raw, cells, strides)[0] / self.tensor(factors).float()
        return best_boxes(boxes[kept], scores[kept], classes[kept], _OVERLAP)


def _example(
    config: YoloxConfig, dataset: DetectionDataset, mixed: bool, row: int, rng: np.random.Generator
) -> Sample:
    """If `mixed`, four other frames are mixed into the picture."""
    size, augment = config.network.input_px, config.augmentation
    rows = [row, *rng.integers(len(dataset), size=4 if mixed else 0).tolist()]
    scene, *more = (random_scene(dataset, r, lambda *_: size, augment, rng) for r in rows)
    if more:
        scene = mixup(mosaic(more, size, rng), scene, rng)
    picture = _padded(recolour(scene.picture, augment.colour, rng), size)
    return replace(scene, picture=picture).sample(mixed=bool(more))


def _padded(picture: Bytes, size_px: tuple[int, int]) -> Bytes:
    canvas = np.full((size_px[1], size_px[0], 3), GREY, np.uint8)
    canvas[: picture.shape[0], : picture.shape[1]] = picture
    return canvas


def _flattened(maps: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """Of all N cells: the outputs (batch, N, 5 + C), their x and y in cells (N, 2), and strides (N, 1)."""
    cells = [cell_grid(level.shape[2], level.shape[3], level.device).flatten(0, 1) for level in maps]
    strides = [torch.full_like(grid[:, :1], stride) for grid, stride in zip(cells, STRIDES, strict=True)]
    return torch.cat([level.flatten(2) for level in maps], 2).mT, torch.cat(cells), torch.cat(strides)


def _decoded(raw: Tensor, cells: Tensor, strides: Tensor) -> Tensor:
    centres, halves = (raw[..., :2] + cells) * strides, raw[..., 2:4].clamp(max=20).exp() * strides / 2
    return torch.cat([centres - halves, centres + halves], -1)


def _paired_iou(a: Tensor, b: Tensor) -> Tensor:
    shared = (torch.minimum(a[:, 2:], b[:, 2:]) - torch.maximum(a[:, :2], b[:, :2])).clamp(min=0).prod(dim=1)
    overlap: Tensor = shared / (box_area(a) + box_area(b) - shared)
    return overlap


def assign(
    raw: Tensor, boxes: Tensor, cells: Tensor, strides: Tensor, truth: Tensor, classes: Tensor
) -> tuple[Tensor, Tensor]:
    """SimOTA: the cells that are to find an object, and for each the row of that object in `truth`.

    An object takes its cheapest cells, as many as its ten best overlaps add up to.
    """
    centres = ((cells + 0.5) * strides)[:, None]
    inside = ((centres > truth[:, :2]) & (centres < truth[:, 2:])).all(dim=-1)
    central = (centres - (truth[:, :2] + truth[:, 2:]) / 2).abs().amax(dim=-1) < 2.5 * strides
    rows = (inside | central).any(dim=1).nonzero()[:, 0]
    if not len(rows):
        return rows, rows
    overlap = box_iou(boxes[rows], truth)
    chance = (raw[rows, 5:].sigmoid() * raw[rows, 4:5].sigmoid()).sqrt().clamp(1e-7, 1 - 1e-7)
    as_background = -torch.log1p(-chance)
    mistake = as_background.sum(dim=1, keepdim=True) - (as_background + chance.log())[:, classes]
    cost = mistake - 3 * (overlap + 1e-7).log() + 1e5 * ~(inside & central)[rows]
    counts = overlap.topk(min(10, len(rows)), dim=0).values.sum(dim=0).floor().clamp(min=1)
    taken = cost.argsort(dim=0).argsort(dim=0) < counts
    used = taken.any(dim=1)
    return rows[used], cost.where(taken, torch.inf).argmin(dim=1)[used]
