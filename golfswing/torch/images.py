"""Datasets of images: whole frames with boxes, and crops with keypoints."""

import hashlib
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.utils.data import Dataset

from golfswing.arrays import Bytes, Floats, Ints, Mask
from golfswing.boxes import corners
from golfswing.crops import move, warp
from golfswing.home import ALIAS
from golfswing.labels import Labels, in_picture, take
from golfswing.maintenance import cache as disk
from golfswing.store.release import Release
from golfswing.torch.common import ReleaseLike, Sample, as_release, as_sample, mirror_chance, sample_rng
from golfswing.torch.framing import Framing
from golfswing.torch.regions import METHOD, cut_from_region, decode_rgb, make_region
from golfswing_schemas.errors import GolfSwingError

#: Places a crop. It is given random numbers, the box (x, y, width, height), the keypoints (K, 2) with NaN
#: where there is no label, and whether to mirror. It returns the map (3, 3) from the frame to the crop.
Placement = Callable[[np.random.Generator, Floats, Floats, bool], Floats]


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    """A frame before any random change, for those who make their own."""

    #: (H, W, 3)
    rgb: Bytes
    #: (N, 4) as x1, y1, x2, y2, and each one's index (N,) among the dataset's classes.
    boxes: Floats
    classes: Ints
    #: (P, K, 2) for each of P ≥ 1 people, and which of those points have a label in the picture (P, K).
    keypoints: Floats
    visible: Mask


@dataclass(frozen=True, eq=False)
class Crop:
    """`rgb` (H, W, 3), and `keypoints` (K, 2) in its pixels: NaN with no label, but kept if outside it."""

    rgb: Bytes
    keypoints: Floats
    flipped: bool
    crop_from_image: Floats


class DetectionDataset(Dataset[Sample]):
    """Each frame that has an image, with the boxes of `classes`: by default the skeleton's, golfer and club.

    A sample holds `id`, `image` (3, H, W) uint8 RGB, `boxes` (N, 4) as x1, y1, x2, y2, and `labels` (N,),
    which count `classes` from 1. `keypoints` (K, 2) and `visible` (K,) are the first person's, and
    `all_keypoints` (P, K, 2) and `all_visible` (P, K) everyone's. `flip` is the chance of a mirror, and
    `only` keeps these frame ids alone.

    A frame with a crowd, or in which the box of a class is not known, is left out, as a model would learn
    that as background. This does not hold for a class whose box is known nowhere, as with no club.
    """

    def __init__(
        self,
        release: ReleaseLike = ALIAS,
        split: str = "train",
        classes: Sequence[str] | None = None,
        flip: float = 0.0,
        *,
        only: ArrayLike | None = None,
    ) -> None:
        self.release = as_release(release)
        self.classes = tuple(classes or self.release.skeleton.classes)
        self.flip = mirror_chance(self.release, flip)
        objects = _objects(self.release, split, self.classes, only)
        #: The classes whose box is known nowhere.
        self.unknown_classes = [
            name
            for name in self.classes
            if objects[f"ignored_{name}"].any() and np.isnan(objects[f"box_{name}"]).all()
        ]
        unknown = [objects[f"ignored_{name}"] for name in self.classes if name not in self.unknown_classes]
        #: A row for each person or object. Those of one frame follow one another.
        self.labels = take(objects, ~np.isin(objects["id"], objects["id"][np.any(unknown, axis=0)]))
        self._edges = np.flatnonzero(np.diff(self.labels["id"], prepend=-1, append=-1))
        #: The frame id of each sample.
        self.ids: Ints = self.labels["id"][self._edges[:-1]]

    def __len__(self) -> int:
        return len(self.ids)

    def frame(self, index: int) -> LabelledFrame:
        """A sample's picture and labels as arrays, never mirrored."""
        index = range(len(self))[index]
        rows = slice(self._edges[index], self._edges[index + 1])
        boxes = np.stack([self.labels[f"box_{name}"][rows] for name in self.classes], axis=1)
        present = ~np.isnan(boxes[..., 0])
        return LabelledFrame(
            decode_rgb(self.release.image(self.ids[index])),
            corners(boxes[present]),
            np.nonzero(present)[1],
            self.labels["keypoints_2d"][rows],
            self.labels["visible"][rows],
        )

    def __getitem__(self, index: int) -> Sample:
        frame = self.frame(index)
        image, boxes, points, visible = frame.rgb, frame.boxes, frame.keypoints, frame.visible
        if self.flip and sample_rng().random() < self.flip:
            width, order = image.shape[1], self.release.skeleton.flip_order()
            image = np.asarray(cv2.flip(image, 1), np.uint8)
            boxes[:, [0, 2]] = width - boxes[:, [2, 0]]
            points, visible = points[:, order] * (-1, 1) + (width - 1, 0), visible[:, order]
        points = np.where(visible[..., None], points, 0)
        return {"image": _channels_first(image)} | as_sample(
            id=self.ids[index],
            boxes=boxes,
            labels=frame.classes + 1,
            keypoints=points[0],
            visible=visible[0],
            all_keypoints=points,
            all_visible=visible,
        )


class CropDataset(Dataset[Sample]):
    """Each box of `part`, grown by `padding` and to the shape of `size_px` (width, height), and cut out.

    The default part is the whole skeleton. Each person in a picture gives a crop, if they have keypoints.
    A sample holds `id`, `image` (3, H, W) uint8 RGB, `keypoints` (K, 2) in the crop's pixels, `visible` (K,),
    `flipped`, and `image_from_crop` (2, 3), which takes the crop's pixels back to the frame's. `flip` is the
    chance of a mirror; `scale`, `shift` (shares of the crop) and `rotation_deg` bound even random changes.
    A `placement` function replaces those and `padding`. `only` keeps these frame ids alone.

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
        placement: Placement | None = None,
        only: ArrayLike | None = None,
    ) -> None:
        if len(size_px) != 2 or min(size_px) < 1 or not padding > 0 or not abs(scale) < 1:
            raise GolfSwingError("A crop needs a positive width, height and padding, and a scale below 1.")
        if placement and (cache or scale or shift or rotation_deg):
            raise GolfSwingError("With `placement`, leave out `scale`, `shift`, `rotation_deg` and `cache`.")
        self.release, self._placement = as_release(release), placement
        skeleton, self.flip = self.release.skeleton, mirror_chance(self.release, flip)
        self.part = part = part or (skeleton.classes[0] if len(skeleton.parts) == 1 else skeleton.whole)
        self._members, self._flip_order = skeleton.part_indices(part), skeleton.flip_order(part)
        jitter = (float(scale), float(shift), float(shift), math.radians(rotation_deg))
        self.framing = Framing((int(size_px[0]), int(size_px[1])), float(padding), jitter)
        self._cache = disk.crops_root() / self.release.manifest.key if cache else None
        self._settings = repr((METHOD, part, self.framing))
        objects = _objects(self.release, split, [part], only)
        usable = np.asarray((objects[f"box_{part}"][:, 2:] > 0).any(axis=1))
        if self._members:
            usable &= objects["visible"][:, self._members].any(axis=1)
        #: A row for each crop.
        self.labels = take(objects, usable)

    def __len__(self) -> int:
        return len(self.labels["id"])

    def crop(self, index: int, rng: np.random.Generator) -> Crop:
        """A sample as arrays, with random changes from `rng`."""
        flipped = rng.random() < self.flip
        frame_id, box = int(self.labels["id"][index]), self.labels[f"box_{self.part}"][index]
        visible, points = (self.labels[name][index, self._members] for name in ("visible", "keypoints_2d"))
        points = np.where(visible[:, None], points, np.nan)
        if self._placement:
            matrix = self._placement(rng, box, points, flipped)
        else:
            matrix = self.framing.placement(box, rng.uniform(-1, 1, 4), flipped)
        points = move(matrix, points[self._flip_order] if flipped else points)
        return Crop(self._cut(frame_id, box, matrix), points, flipped, matrix)

    def __getitem__(self, index: int) -> Sample:
        crop = self.crop(index, sample_rng())
        inside = (crop.keypoints >= -0.5) & (crop.keypoints + 0.5 < self.framing.size_px)
        visible = inside[:, 0] & inside[:, 1]
        return {"image": _channels_first(crop.rgb)} | as_sample(
            id=self.labels["id"][index],
            keypoints=np.where(visible[:, None], crop.keypoints, 0),
            visible=visible,
            flipped=crop.flipped,
            image_from_crop=cv2.invertAffineTransform(crop.crop_from_image[:2]),
        )

    def _cut(self, frame_id: int, box: Floats, matrix: Floats) -> Bytes:
        frame = None
        if self._cache:
            shard, _ = self.release.image_place(frame_id)
            # This checks the shard: a warm cache must not hide that the release is damaged.
            content = hashlib.sha256(f"{self.release.sha256(shard)}{self._settings}".encode())
            path = self._cache / f"{content.hexdigest()[:24]}/{frame_id}-{zlib.crc32(box.tobytes()):08x}"
            key = content.digest() + frame_id.to_bytes(8) + box.tobytes()
            if (region := disk.read(path, key)) is None:
                frame = decode_rgb(file := self.release.image(frame_id))
                region = make_region(frame, len(file), box, self.framing)
                disk.write(path, key, region)
            if region:
                return cut_from_region(region, matrix, self.framing.size_px)
        if frame is None:
            frame = decode_rgb(self.release.image(frame_id))
        return warp(frame, matrix, self.framing.size_px)


def collate_lists(samples: Sequence[Sample]) -> dict[str, list[torch.Tensor]]:
    """A DataLoader's `collate_fn` for detection, where images and box counts differ in size."""
    return {name: [sample[name] for sample in samples] for name in samples[0]}


def _channels_first(rgb: Bytes) -> torch.Tensor:
    # Splitting is several times as fast as copying a transposed array.
    planes = np.empty((3, *rgb.shape[:2]), np.uint8)
    cv2.split(rgb, list(planes))
    return torch.from_numpy(planes)


def _objects(release: Release, split: str, parts: Sequence[str], only: ArrayLike | None) -> Labels:
    """`Release.objects` of the frames that have an image, with `visible`. An ignored part has no box."""
    skeleton, identity = release.skeleton, release.manifest.identity
    for part in parts:
        skeleton.part_indices(part)  # This refuses a name that is no part's.
    if not release.has("pictures", split):
        raise GolfSwingError(f"{identity} has no images in its split '{split}'.")
    if not parts:
        release.require("boxes", "DetectionDataset", split)
    objects = release.objects(split, ["subject", "has_image", "visibility"])
    objects = take(objects, objects["has_image"] & (only is None or np.isin(objects["id"], only)))
    for part in parts:
        objects[f"box_{part}"][objects[f"ignored_{part}"]] = np.nan
    if all(np.isnan(objects[f"box_{part}"]).all() for part in parts):
        raise GolfSwingError(
            f"{identity} has no box of {' or '.join(parts)} in {'' if only is None else 'these frames of '}"
            f"its split '{split}'. Its parts are {', '.join(skeleton.parts)}."
        )
    objects["visible"] = (objects["visibility"] > 0) & in_picture(objects)
    # Shards are checked and images indexed once here, and not again by each worker in each epoch.
    subjects = set(objects["subject"].tolist())
    release.image_place(objects["id"][0])
    release.prepare_shards(
        clip.shard for clip in release.clips(split) if clip.shard and clip.subject in subjects
    )
    return objects
