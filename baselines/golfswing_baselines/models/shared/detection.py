"""What the two detectors share: their augmented scenes, and the last step of their decoding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field
from torch import Tensor
from torchvision.ops import batched_nms

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.boxes import box_columns, corners
from golfswing.crops import move, placing, warp
from golfswing.torch import DetectionDataset
from golfswing.torch.common import Sample, as_sample
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.data.pictures import Recolouring, as_bgr
from golfswing_baselines.models.base import Boxes, to_numpy
from golfswing_baselines.models.settings import Chance
from golfswing_schemas.base import Frozen
from golfswing_schemas.errors import GolfSwingError

GREY = 114


class SceneAugmentation(Frozen):
    flip: Chance
    colour: Recolouring = "none"
    #: The picture is magnified by up to this factor or its inverse, and shifted by up to this share.
    zoom: Annotated[float, Field(ge=1)] = 1
    shift: Chance = 0
    #: Work the boxes out again from the moved points. A box's margins are fixed numbers of pixels, and wider
    #: on the right, so a mirrored or magnified box is not the one that the picture would have been given.
    #: Boxes that people or a model drew are only moved.
    redraw_boxes: bool = False


@dataclass(frozen=True, eq=False)
class Scene:
    """A BGR picture, its boxes (N, 4) as x1, y1, x2, y2, and their classes (N,)."""

    picture: Bytes
    boxes: Floats
    classes: Ints

    def moved(self, matrix: Floats, size_px: tuple[int, int]) -> "Scene":
        outlines = move(matrix, self.boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2))
        boxes = np.hstack([outlines.min(axis=1), outlines.max(axis=1)]).clip(0, size_px * 2)
        return Scene(warp(self.picture, matrix, size_px, GREY), boxes, self.classes).without_slivers()

    def without_slivers(self) -> "Scene":
        kept = (self.boxes[:, 2:] - self.boxes[:, :2] > 1).all(axis=1)
        return Scene(self.picture, self.boxes[kept], self.classes[kept])

    def sample(self, **more: object) -> Sample:
        return as_sample(picture=self.picture, boxes=self.boxes, classes=self.classes, **more)


def fitted(picture: Bytes, limit_px: tuple[int, int]) -> tuple[Bytes, Floats]:
    """The picture as large as fits in (width, height), and the factors (4,) that take its boxes there."""
    size = np.array(picture.shape[1::-1])
    new_size = np.maximum((size * (limit_px / size).min() + 0.5).astype(int), 1)
    resized = cv2.resize(picture, new_size.tolist(), interpolation=cv2.INTER_LINEAR)
    return np.asarray(resized, np.uint8), np.tile(new_size / size, 2)


def detection_dataset(frames: Frames, classes: Sequence[str]) -> DetectionDataset:
    """Refused if a class is labelled nowhere, as a model would learn it as background."""
    dataset = DetectionDataset(frames.release, frames.split, classes, only=frames.labels["id"])
    if dataset.unknown_classes:
        raise GolfSwingError(
            f"{frames.release.manifest.identity} has no box of {' or '.join(dataset.unknown_classes)} to "
            "train on. Choose another --part or --dataset."
        )
    return dataset


def random_scene(
    dataset: DetectionDataset,
    row: int,
    limit_px: Callable[[int, int], tuple[int, int]],
    augment: SceneAugmentation,
    rng: np.random.Generator,
) -> Scene:
    """A frame fitted in `limit_px(width, height)`, mirrored, magnified and shifted, but not recoloured."""
    frame = dataset.frame(row)
    frame_px = (frame.rgb.shape[1], frame.rgb.shape[0])
    picture, factors = fitted(frame.rgb, limit_px(*frame_px))
    picture = as_bgr(picture)
    height, width, _ = picture.shape
    centre = np.array([width - 1, height - 1]) / 2
    target = centre + rng.uniform(-augment.shift, augment.shift, 2) * (width, height)
    matrix = placing(centre, target, augment.zoom ** rng.uniform(-1, 1), mirror=rng.random() < augment.flip)
    if not augment.redraw_boxes or dataset.release.manifest.labelled_by != "markers":
        return Scene(picture, frame.boxes * factors, frame.classes).moved(matrix, (width, height))
    points = move(matrix, frame.keypoints * factors[:2]) / factors[:2]
    drawn = box_columns(points, frame_px, dataset.release.skeleton)
    boxes = np.stack([drawn[f"box_{part}"] for part in dataset.classes], axis=1)
    present = ~np.isnan(boxes[..., 0])
    picture = warp(picture, matrix, (width, height), GREY)
    return Scene(picture, corners(boxes[present]) * factors, np.nonzero(present)[1]).without_slivers()


def best_boxes(boxes: Tensor, scores: Tensor, classes: Tensor, overlap: float) -> Boxes:
    """The best 100, after suppressing those that overlap a better one of their class."""
    kept = batched_nms(boxes, scores, classes, overlap)[:100]
    return Boxes(to_numpy(boxes[kept]), to_numpy(scores[kept]), classes[kept].cpu().numpy())
