"""The frames that a model trains on or is scored on."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from torch.utils.data import Dataset

from golfswing.arrays import Bytes, Floats, Ints, Mask
from golfswing.labels import Labels, clip_slices, take
from golfswing.store.release import Release
from golfswing.store.virtual import with_virtual_cameras
from golfswing.torch.common import Sample, sample_rng
from golfswing.view.drawing import decode_image
from golfswing_baselines.data.parts import COCO, Target
from golfswing_baselines.models.settings import Config
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Frames:
    """Some rows of a split, in its order."""

    release: Release
    split: str
    labels: Labels

    @classmethod
    def of(cls, release: Release, split: str) -> Self:
        """All frames of a release's split. Motion alone is seen through virtual cameras."""
        if split == "train" and split not in release.splits:
            raise GolfSwingError(
                f"{release.manifest.identity} has no split 'train'. Move some of its subjects there: "
                "`golfswing-build split NAME train=SUBJECT,SUBJECT --name NEW --version 1.0.0`."
            )
        release = with_virtual_cameras(release)
        return cls(release, split, release.arrays(split))

    def __len__(self) -> int:
        return len(self.labels["id"])

    @cached_property
    def subjects(self) -> list[str]:
        return sorted(set(self.labels["subject"].tolist()))

    def of_subjects(self, subjects: Collection[str]) -> "Frames":
        """Those that show one of these subjects."""
        rows = np.isin(self.labels["subject"], list(subjects))
        return replace(self, labels=take(self.labels, rows))

    def with_images(self, at_most: int | None = None) -> "Frames":
        """Those that have an image, thinned evenly to `at_most`."""
        rows = np.flatnonzero(self.labels["has_image"])
        if not len(rows):
            raise GolfSwingError(
                f"{self.release.manifest.identity} has no images of {', '.join(self.subjects) or 'anyone'} "
                f"in its split '{self.split}'. Only a lifter works without them."
            )
        clips = self.release.clips(self.split)
        self.release.prepare(clip.shard for clip in clips if clip.shard and clip.subject in self.subjects)
        if at_most and at_most < len(rows):
            rows = rows[np.arange(at_most) * len(rows) // at_most]
        return replace(self, labels=take(self.labels, rows))

    def in_videos(self) -> "Frames":
        """Without the clips of separate pictures, which a lifter must not take for motion."""
        return replace(self, labels=take(self.labels, self.is_video()))

    def is_video(self) -> Mask:
        """For each row, whether its clip is a video and not separate pictures."""
        stills = {(c.subject, c.trial, c.camera) for c in self.release.clips(self.split) if c.stills}
        kept = np.ones(len(self), bool)
        for rows in clip_slices(self.labels):
            clip = tuple(self.labels[key][rows.start] for key in ("subject", "trial", "camera"))
            kept[rows] = clip not in stills
        return kept

    @cached_property
    def objects(self) -> Labels:
        """`Release.objects` of these frames: a row for every person or object, and not only the first."""
        objects = self.release.objects(self.split)
        return take(objects, np.isin(objects["id"], self.labels["id"]))

    def target_of(self, config: Config) -> Target:
        """What a model predicts of these frames. One that was made for another skeleton is refused."""
        own, skeleton = config.skeleton, self.release.skeleton
        alike = own.keypoints == skeleton.keypoints and list(own.parts) == list(skeleton.parts)
        if not alike and config.part != COCO:
            raise GolfSwingError(
                f"This {config.model} is for the skeleton {config.skeleton.name}, and "
                f"{self.release.manifest.identity} has other points or parts ({skeleton.name}). "
                "Train a model on that release."
            )
        return Target(skeleton, config.part)

    @cached_property
    def roots_m(self) -> Floats:
        """(frames, 3): the true root in the camera's frame; NaN in a frame that has no 3D label."""
        return root_of(self.labels["keypoints_3d"], self.release.skeleton)[:, 0]

    def picture(self, row: int) -> Bytes:
        """(height, width, 3) BGR."""
        return decode_image(self.release.image(self.labels["id"][row]))


def root_of(poses: Floats, skeleton: Skeleton) -> Floats:
    """The roots (N, 1, 3) of poses (N, K, 3)."""
    return np.asarray(poses[:, [*map(skeleton.index, skeleton.root)]].mean(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Examples(Dataset[Sample]):
    """A sample for each of `rows`, made anew each time. `make` must pickle, to reach a loader's workers."""

    rows: Ints
    make: Callable[[int, np.random.Generator], Sample]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Sample:
        return self.make(int(self.rows[index]), sample_rng())
