"""Datasets of images: whole frames with boxes, and crops with keypoints."""

import hashlib
import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch.utils.data import Dataset

from golfswing.arrays import Bytes, Floats
from golfswing.home import ALIAS
from golfswing.labels import Labels, take
from golfswing.store import cache as disk
from golfswing.store.release import Release
from golfswing.torch.common import ReleaseLike, Sample, as_release, as_sample, sample_rng
from golfswing.torch.framing import Framing, cut, inverse
from golfswing.torch.regions import METHOD, cut_from_region, decode_rgb, make_region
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
        image = decode_rgb(self.release.image(self.labels["id"][index]))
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

    With `cache`, crops are cut from a small copy of the frame's region, which is kept on disk. They are the
    same whether or not that copy was there already, and close to those from the frame itself.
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
        cache: bool = True,
    ) -> None:
        if len(size_px) != 2 or min(size_px) < 1 or not padding > 0 or not abs(scale) < 1:
            raise GolfSwingError("A crop needs a positive width, height and padding, and a scale below 1.")
        self.release, self.part, self.flip = as_release(release), part, flip
        jitter = (float(scale), float(shift), float(shift), math.radians(rotation_deg))
        self.framing = Framing((int(size_px[0]), int(size_px[1])), float(padding), jitter)
        self._cache = disk.folder() if cache else None
        self._settings = repr((METHOD, part, self.framing))
        labels = _image_rows(self.release, split, [part])
        self.labels = take(labels, ~np.isnan(labels[f"box_{part}"][:, 0]))

    def __len__(self) -> int:
        return len(self.labels["id"])

    def __getitem__(self, index: int) -> Sample:
        rng = sample_rng()
        flipped = rng.random() < self.flip
        frame_id, box = int(self.labels["id"][index]), self.labels[f"box_{self.part}"][index]
        image_from_crop = self.framing.placement(box, rng.uniform(-1, 1, 4), flipped)
        order = list((FLIP_ORDER if flipped else range(len(FLIP_ORDER)))[PARTS[self.part]])
        crop_from_image = inverse(image_from_crop)
        points = self.labels["keypoints_2d"][index, order] @ crop_from_image[:, :2].T + crop_from_image[:, 2]
        inside = ((points >= -0.5) & (points + 0.5 < self.framing.size_px)).all(axis=-1)
        visible = (self.labels["visibility"][index, order] > 0) & inside
        # Splitting is several times as fast as copying a transposed array.
        image = torch.from_numpy(np.stack(cv2.split(self._crop(frame_id, box, image_from_crop))))
        return {"image": image} | as_sample(
            id=frame_id,
            keypoints=np.where(visible[:, None], points, 0),
            visible=visible,
            flipped=flipped,
            image_from_crop=image_from_crop,
        )

    def _crop(self, frame_id: int, box: Floats, placement: Floats) -> Bytes:
        frame = None
        if self._cache:
            shard, _ = self.release.image_place(frame_id)
            self.release.file(shard)  # A warm cache must not hide that the release is damaged.
            content = hashlib.sha256(f"{self.release.manifest.files[shard].sha256}{self._settings}".encode())
            path = self._cache / f"{content.hexdigest()[:24]}/{frame_id}"
            key = content.digest() + frame_id.to_bytes(8) + box.tobytes()
            if (region := disk.read(path, key)) is None:
                frame = decode_rgb(jpeg := self.release.image(frame_id))
                region = make_region(frame, len(jpeg), box, self.framing)
                disk.write(path, key, region)
            if region:
                return cut_from_region(region, placement, self.framing.size_px)
        if frame is None:
            frame = decode_rgb(self.release.image(frame_id))
        return cut(frame, placement, self.framing.size_px)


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
    labels = take(labels, labels["has_image"])
    # Shards are checked and images indexed once here, and not again by each worker in each epoch.
    release.image_place(labels["id"][0])
    for clip in release.clips(split):
        if clip.shard:
            release.file(clip.shard)
    return labels
