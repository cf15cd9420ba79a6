"""Datasets of images: whole frames with boxes, and crops with keypoints."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch.utils.data import Dataset

from golfswing.arrays import Bytes, Floats
from golfswing.drawing import decode_image
from golfswing.home import ALIAS
from golfswing.labels import Labels, take
from golfswing.release import Release
from golfswing.torch.common import ReleaseLike, Sample, as_release, as_sample, sample_rng
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import FLIP_ORDER, PARTS, Part


class DetectionDataset(Dataset[Sample]):
    """Each frame that has an image, with the boxes of `classes`.

    A sample holds `id`, `image` (3, H, W) uint8 RGB, `boxes` (N, 4) as x1, y1, x2, y2, `labels` (N,) counting
    `classes` from 1, and all 22 `keypoints` (22, 2) with `visible` (22,). `flip` is the chance of a mirror.
    """

    def __init__(
        self,
        release: ReleaseLike = ALIAS,
        split: str = "train",
        classes: Sequence[Part] = ("golfer", "club"),
        flip: float = 0.0,
    ) -> None:
        self.release, self.classes, self.flip = as_release(release), tuple(classes), flip
        self.labels = _image_rows(self.release, split, self.classes)

    def __len__(self) -> int:
        return len(self.labels["id"])

    def __getitem__(self, index: int) -> Sample:
        image = _rgb(self.release, self.labels["id"][index])
        boxes = np.array([self.labels[f"box_{part}"][index] for part in self.classes])
        boxes[:, 2:] += boxes[:, :2]
        points, visible = self.labels["keypoints_2d"][index], self.labels["visibility"][index] > 0
        if self.flip and sample_rng().random() < self.flip:
            width = image.shape[1]
            image = image[:, ::-1]
            boxes[:, [0, 2]] = width - boxes[:, [2, 0]]
            points, visible = points[list(FLIP_ORDER)] * (-1, 1) + (width - 1, 0), visible[list(FLIP_ORDER)]
        present = ~np.isnan(boxes[:, 0])
        return as_sample(
            id=self.labels["id"][index],
            image=image.transpose(2, 0, 1),
            boxes=boxes[present],
            labels=np.flatnonzero(present) + 1,
            keypoints=np.where(visible[:, None], points, 0),
            visible=visible,
        )


class CropDataset(Dataset[Sample]):
    """Each box of `part`, grown by `padding` and to the shape of `size_px` (width, height), and cut out.

    A sample holds `id`, `image` (3, H, W) uint8 RGB, `keypoints` (K, 2) in the crop's pixels, `visible` (K,),
    `flipped`, and `image_from_crop` (2, 3), which takes the crop's pixels back to the frame's. `flip` is the
    chance of a mirror; `scale`, `shift` (shares of the crop) and `rotation_deg` bound even random changes.
    """

    def __init__(
        self,
        release: ReleaseLike = ALIAS,
        split: str = "train",
        part: Part = "golfer_with_club",
        size_px: tuple[int, int] = (192, 256),
        *,
        padding: float = 1.25,
        flip: float = 0.0,
        scale: float = 0.0,
        shift: float = 0.0,
        rotation_deg: float = 0.0,
    ) -> None:
        self.release, self.part, self.size_px, self.padding = as_release(release), part, size_px, padding
        self.flip, self.jitter = flip, np.array([scale, shift, shift, np.radians(rotation_deg)])
        labels = _image_rows(self.release, split, [part])
        self.labels = take(labels, ~np.isnan(labels[f"box_{part}"][:, 0]))

    def __len__(self) -> int:
        return len(self.labels["id"])

    def __getitem__(self, index: int) -> Sample:
        rng = sample_rng()
        flipped = rng.random() < self.flip
        image_from_crop = self._placement(self.labels[f"box_{self.part}"][index], flipped, rng)
        crop = cv2.warpAffine(
            _rgb(self.release, self.labels["id"][index]),
            image_from_crop,
            self.size_px,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        order = list((FLIP_ORDER if flipped else range(len(FLIP_ORDER)))[PARTS[self.part]])
        points = self.labels["keypoints_2d"][index, order] - image_from_crop[:, 2]
        points = points @ np.linalg.inv(image_from_crop[:, :2]).T
        inside = ((points >= -0.5) & (points < np.subtract(self.size_px, 0.5))).all(axis=-1)
        visible = (self.labels["visibility"][index, order] > 0) & inside
        return as_sample(
            id=self.labels["id"][index],
            image=crop.transpose(2, 0, 1),
            keypoints=np.where(visible[:, None], points, 0),
            visible=visible,
            flipped=flipped,
            image_from_crop=image_from_crop,
        )

    def _placement(self, box: Floats, flipped: bool, rng: np.random.Generator) -> Floats:
        scale, shift_x, shift_y, angle = rng.uniform(-self.jitter, self.jitter)
        size = np.array(self.size_px)
        zoom = (box[2:] / size).max() * self.padding * (1 + scale)
        centre = box[:2] + box[2:] / 2 + zoom * size * (shift_x, shift_y)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = zoom * turn * (-1 if flipped else 1, 1)
        return np.column_stack([linear, centre - linear @ (size - 1) / 2])


def collate_lists(samples: Sequence[Sample]) -> dict[str, list[torch.Tensor]]:
    """A DataLoader's `collate_fn` for detection, where images and box counts differ in size."""
    return {name: [sample[name] for sample in samples] for name in samples[0]}


def _image_rows(release: Release, split: str, parts: Sequence[Part]) -> Labels:
    for part in parts:
        if part not in PARTS:
            raise GolfSwingError(f"There is no part '{part}'. {suggest(part, PARTS)}")
    labels = release.arrays(
        split, ["id", "has_image", "keypoints_2d", "visibility", *(f"box_{p}" for p in parts)]
    )
    if not labels["has_image"].any():
        raise GolfSwingError(f"{release.manifest.identity} has no images in its split '{split}'.")
    for clip in release.clips(split):
        if clip.shard:
            release.file(clip.shard)  # Checked once here, and not again by each worker in each epoch.
    return take(labels, labels["has_image"])


def _rgb(release: Release, frame_id: np.int64) -> Bytes:
    return np.asarray(cv2.cvtColor(decode_image(release.image(int(frame_id))), cv2.COLOR_BGR2RGB), np.uint8)
