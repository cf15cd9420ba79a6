"""Datasets of images: whole frames with boxes, and crops with keypoints."""

import hashlib
import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch.utils.data import Dataset

from golfswing.arrays import Bytes, Floats
from golfswing.boxes import ignored
from golfswing.home import ALIAS
from golfswing.labels import Labels, take
from golfswing.store import cache as disk
from golfswing.store.release import Release
from golfswing.torch.common import ReleaseLike, Sample, as_release, as_sample, sample_rng
from golfswing.torch.framing import Framing, cut, inverse
from golfswing.torch.regions import METHOD, cut_from_region, decode_rgb, make_region
from golfswing_schemas.errors import GolfSwingError


class DetectionDataset(Dataset[Sample]):
    """Each frame that has an image, with the boxes of `classes`: by default the skeleton's, golfer and club.

    A sample holds `id`, `image` (3, H, W) uint8 RGB, `boxes` (N, 4) as x1, y1, x2, y2, `labels` (N,) counting
    `classes` from 1, and all `keypoints` (K, 2) with `visible` (K,). `flip` is the chance of a mirror.

    A frame in which the box of a class is not known is left out, as a model would learn it as background.
    That does not hold for a class that has no box anywhere in the split.
    """

    def __init__(
        self,
        release: ReleaseLike = ALIAS,
        split: str = "train",
        classes: Sequence[str] | None = None,
        flip: float = 0.0,
    ) -> None:
        self.release, self.flip = as_release(release), flip
        self.classes = tuple(classes or self.release.skeleton.classes)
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
            order = self.release.skeleton.flip_order()
            points, visible = points[order] * (-1, 1) + (width - 1, 0), visible[order]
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

    The default part is the whole skeleton.

    A sample holds `id`, `image` (3, H, W) uint8 RGB, `keypoints` (K, 2) in the crop's pixels, `visible` (K,),
    `flipped`, and `image_from_crop` (2, 3), which takes the crop's pixels back to the frame's. `flip` is the
    chance of a mirror; `scale`, `shift` (shares of the crop) and `rotation_deg` bound even random changes.

    Crops have the frame's own pixels. With `cache`, they are cut from a small recompressed copy of the
    frame's region, which is kept on disk. That is quicker for large frames, and not exact.
    """

    def __init__(
        self,
        release: ReleaseLike = ALIAS,
        split: str = "train",
        part: str | None = None,
        size_px: tuple[int, int] = (192, 256),
        *,
        padding: float = 1.25,
        flip: float = 0.0,
        scale: float = 0.0,
        shift: float = 0.0,
        rotation_deg: float = 0.0,
        cache: bool = False,
    ) -> None:
        if len(size_px) != 2 or min(size_px) < 1 or not padding > 0 or not abs(scale) < 1:
            raise GolfSwingError("A crop needs a positive width, height and padding, and a scale below 1.")
        self.release, self.flip = as_release(release), flip
        skeleton = self.release.skeleton
        self.part = part = part or skeleton.whole
        self._members, self._flip_order = np.array(skeleton.part_indices(part)), skeleton.flip_order(part)
        jitter = (float(scale), float(shift), float(shift), math.radians(rotation_deg))
        self.framing = Framing((int(size_px[0]), int(size_px[1])), float(padding), jitter)
        self._cache = disk.crops_root() / self.release.manifest.key if cache else None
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
        order = self._members[self._flip_order] if flipped else self._members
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
            # This checks the shard: a warm cache must not hide that the release is damaged.
            content = hashlib.sha256(f"{self.release.sha256(shard)}{self._settings}".encode())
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


def _image_rows(release: Release, split: str, parts: Sequence[str]) -> Labels:
    """The rows that have an image, less those in which the box of one of the parts is not known."""
    skeleton, identity = release.skeleton, release.manifest.identity
    for part in parts:
        skeleton.part_indices(part)  # This refuses a name that is no part's.
    columns = ["id", "has_image", "keypoints_2d", "visibility", "source_id", *(f"box_{p}" for p in parts)]
    labels = release.arrays(split, columns)
    if not labels["has_image"].any():
        raise GolfSwingError(f"{identity} has no images in its split '{split}'.")
    labels = take(labels, labels["has_image"])
    kept = np.ones(len(labels["id"]), bool)
    for part in parts:
        unknown = ignored(labels, skeleton, part)
        labels[f"box_{part}"][unknown] = np.nan
        if not unknown.all():
            kept &= ~unknown
    labels = take(labels, kept)
    if all(np.isnan(labels[f"box_{part}"]).all() for part in parts):
        raise GolfSwingError(
            f"{identity} has no box of {' or '.join(parts)} in its split '{split}': keypoints are missing or "
            f"out of the picture. Its parts are {', '.join(skeleton.parts)}."
        )
    # Shards are checked and images indexed once here, and not again by each worker in each epoch.
    release.image_place(labels["id"][0])
    release.prepare(release.table_files("frames", split))
    return labels
