"""The people that a pose file holds, and following them through a video."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.posefiles.layouts import LIMB_JOINTS, point_mapping
from golfswing.tracking import join, link
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.skeleton import Skeleton

#: A longer list or axis than this holds frames, and not the people of one picture.
MOST_PEOPLE = 30
# How far a body may move, in its own size: from one frame to the next, and more for each frame unseen.
_REACH, _REACH_PER_FRAME, _LONGEST_REACH = 0.25, 0.02, 0.5
# A shorter track than this is a false detection or a passer-by, unless the file has no longer one.
_SHORTEST_TRACK = 20
_STEADY_JOINTS = [name for name in LIMB_JOINTS if not name.endswith(("elbow", "wrist"))]


@dataclass(frozen=True, eq=False)
class Poses:
    """One row for each person in each frame, with K points."""

    #: (N,) As the file numbers them, or else their places in it, from 0.
    frame: Ints
    #: (N, K, 2) pixels, NaN where the file has no point.
    points: Floats
    #: (N, K) and (N,): of each point and of the whole pose. 1 where the file gives none.
    confidence: Floats
    score: Floats
    #: The points' names, and their key in `LAYOUTS`, or "named" for a file with names of its own.
    names: tuple[str, ...] = ()
    layout: str = "named"
    #: From the first to the last frame that the file lists, even with nobody in it.
    listed: range | None = None
    #: Whether the file numbers its frames. If not, it must list every one.
    numbered: bool = True

    def listing(self, frames: Ints, *, numbered: bool) -> Self:
        """These poses, as read from a file that lists `frames`."""
        listed = range(int(frames.min()), int(frames.max()) + 1) if len(frames) else None
        return replace(self, listed=listed, numbered=numbered)

    def first_numbers(self, frames: int | None) -> list[int]:
        """What the file may call the first of a video's `frames`: 0, 1 or either.

        Raises `GolfSwingError` if the poses do not fit a video of that length.
        """
        listed = self.listed or range(int(self.frame.min()), int(self.frame.max()) + 1)
        if frames is None:
            return [0]
        if not self.numbered and not self.frame.max() < frames <= len(listed):
            raise GolfSwingError(
                f"it lists {len(listed):,} frames with no numbers, and the video has {frames:,} frames. Give "
                "the video that the poses were made from, and list every frame, with NaN where there is "
                "nobody, or number the frames."
            )
        if not self.numbered:
            return [0]
        if fitting := [first for first in (0, 1) if first <= listed.start and listed.stop <= first + frames]:
            return fitting
        raise GolfSwingError(
            f"the poses reach frame {listed[-1]:,}, and the video has {frames:,} frames. "
            "Give the video that they were made from."
        )

    def counted_from(self, first: int) -> Self:
        """With the frame that the file calls `first` as frame 0."""
        return replace(self, frame=self.frame - first, listed=None, numbered=True)

    def main_person(self, skeleton: Skeleton, frames: int | None = None) -> tuple[Floats, Floats]:
        """The person who is largest for longest, in a skeleton's points.

        `frames` is the length of the video; by default it ends with the last pose. Returns pixels
        (frames, points, 2), NaN where the person or the point is absent, and confidences (frames, points).
        """
        self.require_points_of(skeleton.keypoints)
        poses = self.counted_from(self.first_numbers(frames)[0])
        count = int(poses.frame.max()) + 1 if frames is None else frames
        return poses.by_frame(poses.joined(poses.tracks), skeleton.keypoints, count)

    def require_points_of(self, names: Sequence[str]) -> None:
        """Raises `GolfSwingError` unless at least one of the points has one of these names."""
        if not point_mapping(self.names, names).named("direct"):
            raise GolfSwingError(
                f"none of the points {some(self.names)} is one of {some(names)}. Rename them."
            )

    def by_frame(self, rows: Ints, names: Sequence[str], frames: int) -> tuple[Floats, Floats]:
        """One person's rows as points (frames, names, 2) and confidences (frames, names)."""
        mapping = point_mapping(self.names, names)
        points, confidence = np.full((frames, len(names), 2), np.nan), np.zeros((frames, len(names)))
        points[self.frame[rows]] = mapping.points(self.points[rows])
        confidence[self.frame[rows]] = mapping.confidence(self.confidence[rows])
        return points, np.where(np.isnan(points[..., 0]), 0, confidence)

    def joined(self, tracks: Sequence[Ints]) -> Ints:
        """The rows of the first track, and of those that are never seen with it, as after a cut."""
        return join(self.frame, tracks)

    @cached_property
    def tracks(self) -> list[Ints]:
        """The rows of each person who stays a while. The one who is largest for longest comes first."""
        # A tool that finds nobody may still write a pose, with very low confidence.
        sure = self.confidence >= min(0.1, np.median(self.confidence))
        points = np.where(sure[..., None], self.points, np.nan)
        trunk = point_mapping(self.names, _STEADY_JOINTS).points(points)
        # Arms and clubs move too fast to follow a person by.
        steady = trunk if np.isfinite(trunk).any(axis=(1, 2)).mean() > 0.5 else points
        rows = np.flatnonzero(np.isfinite(steady).any(axis=(1, 2)))
        size = (np.nanmax(points[rows], axis=1) - np.nanmin(points[rows], axis=1)).max(axis=1).clip(1)
        person = _link(self.frame[rows], steady[rows], size)
        lengths, weights = np.bincount(person), np.bincount(person, size * self.confidence[rows].mean(axis=1))
        lasting = lengths >= min(_SHORTEST_TRACK, lengths.max() * 0.75)
        return [rows[person == n] for n in np.argsort(-weights, kind="stable") if lasting[n]]


def _link(frame: Ints, points: Floats, size: Floats) -> Ints:
    """A person's number for each row: that of the nearest earlier pose within reach, or a new one."""
    known = np.isfinite(points[..., 0])
    places = np.nan_to_num(points[..., 0] + 1j * points[..., 1])

    def likeness(rows: Ints, latest: Ints) -> Floats:
        shared = known[rows, None] & known[latest]
        (middle, spread), (was, had) = _extent(places[rows, None], shared), _extent(places[latest], shared)
        apart = (np.abs(middle - was) + 2 * np.abs(spread - had)) / np.maximum(size[rows, None], size[latest])
        reach = np.minimum(_REACH + _REACH_PER_FRAME * (frame[rows[0]] - frame[latest] - 1), _LONGEST_REACH)
        return np.where((apart <= reach) & shared.any(axis=-1), _LONGEST_REACH - apart, 0)

    return link(frame, likeness)


def _extent(places: Floats, used: Mask) -> tuple[Floats, Floats]:
    """The mean of the `used` points, given as complex numbers, and their mean distance from it."""
    count = used.sum(axis=-1).clip(1)
    middle = (places * used).sum(axis=-1) / count
    return middle, (np.abs(places - middle[..., None]) * used).sum(axis=-1) / count
