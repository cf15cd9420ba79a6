"""The people that a pose file holds, and following one of them through a video."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.posefiles.layouts import point_mapping
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.skeleton import Skeleton

# From one sighting to the next, a person's middle moves by less than this share of their size.
_REACH = 0.5


@dataclass(frozen=True, eq=False)
class Poses:
    """One row for each person in each frame, with K points."""

    #: (N,) Counted from 0.
    frame: Ints
    #: (N, K, 2) pixels, NaN where the file has no point.
    points: Floats
    #: (N, K) and (N,): of each point and of the whole pose. 1 where the file gives none.
    confidence: Floats
    score: Floats
    #: The points' names, and their key in `LAYOUTS`, or "named" for a file with names of its own.
    names: tuple[str, ...] = ()
    layout: str = "named"

    def main_person(self, skeleton: Skeleton, frames: int | None = None) -> tuple[Floats, Floats]:
        """The person who is largest for longest, in a skeleton's points.

        `frames` is the length of the video; by default it ends with the last pose. Returns pixels
        (frames, points, 2), NaN where the person or the point is absent, and confidences (frames, points).
        """
        frame, last = self.frame, int(self.frame.max())
        if last == frames and frame.min() > 0:  # Counted from 1, as ffmpeg numbers pictures.
            frame, last = frame - 1, last - 1
        frames = last + 1 if frames is None else frames
        if last >= frames:
            raise GolfSwingError(
                f"the poses reach frame {last:,}, and the video has {frames:,} frames. "
                "Give the video that they were made from."
            )
        rows = self._main_rows()
        mapping = point_mapping(self.names, skeleton.keypoints)
        if not mapping.named("direct"):
            raise GolfSwingError(
                f"none of the points {some(self.names)} is one of {skeleton.name}'s. Rename them."
            )
        points = np.full((frames, len(skeleton.keypoints), 2), np.nan)
        confidence = np.zeros(points.shape[:2])
        points[frame[rows]] = mapping.points(self.points[rows])
        confidence[frame[rows]] = mapping.confidence(self.confidence[rows])
        return points, np.where(np.isnan(points[..., 0]), 0, confidence)

    def _main_rows(self) -> Ints:
        if len(np.unique(self.frame)) == len(self.frame):
            return np.arange(len(self.frame))
        middle = np.nanmedian(self.points, axis=1)
        size = (np.nanmax(self.points, axis=1) - np.nanmin(self.points, axis=1)).max(axis=1)
        order = np.argsort(self.frame, kind="stable")
        person = np.full(len(order), -1)
        latest: list[int] = []  # Each person's last row.
        for rows in np.split(order, np.flatnonzero(np.diff(self.frame[order])) + 1):
            apart = np.linalg.norm(middle[rows, None] - middle[latest], axis=-1)
            apart = (apart + np.abs(size[rows, None] - size[latest])) / np.maximum(size[latest], 1)
            while apart.size and apart.min() < _REACH:
                here, known = np.unravel_index(apart.argmin(), apart.shape)
                person[rows[here]], latest[known] = known, rows[here]
                apart[here] = apart[:, known] = np.inf
            for row in rows[person[rows] < 0]:
                person[row] = len(latest)
                latest.append(row)
        return np.flatnonzero(person == np.bincount(person, size * self.confidence.mean(axis=1)).argmax())
