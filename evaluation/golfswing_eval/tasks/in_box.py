"""2D poses against a set of boxes alone, such as club heads: does the mean of some points lie in the box?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.labels import Labels
from golfswing.posefiles import point_mapping
from golfswing_eval.metrics.averaging import weighted_means
from golfswing_eval.metrics.matching import pairs
from golfswing_eval.options import Options
from golfswing_eval.scores import Detail, Scores
from golfswing_eval.tasks.points import submitted_points
from golfswing_eval.truth.frames import ReleaseFrames
from golfswing_eval.truth.objects import release_objects
from golfswing_schemas.errors import Problems, some
from golfswing_schemas.manifest import Measure
from golfswing_schemas.submission import Submission


@dataclass(frozen=True, eq=False)
class InBoxCase:
    """G true boxes and D predictions. A picture with n boxes keeps its n most confident predictions."""

    submission: Submission
    frames: ReleaseFrames
    #: (G,) and (G, 2, 2): each box's frame, and its corners once it is grown.
    box_frame: Ints
    corners: Floats
    #: (D,), (D, 2) and (D,): each prediction's frame, its point, and whether the model says it found that.
    point_frame: Ints
    points: Floats
    found: Mask | None
    settings: dict[str, Any]

    def columns(self) -> Labels:
        """The predictions, as `diagnose` returns them."""
        return {"id": self.frames.ids[self.point_frame], "keypoints_2d": self.points[:, None]}

    def score(self) -> Scores:
        """The share of the boxes that hold a prediction."""
        box, point = pairs(self.box_frame, self.point_frame)
        low, high = self.corners[box, 0], self.corners[box, 1]
        inside = ((self.points[point] >= low) & (self.points[point] <= high)).all(axis=1)

        def boxes_with(chosen: Mask) -> Floats:
            return (np.bincount(box[chosen], minlength=len(self.corners)) > 0).astype(np.float64)

        shares = {"in_box_share": boxes_with(inside)}
        if self.found is not None:
            outside = ~np.isin(point, point[inside])
            shares["found_share"] = boxes_with(self.found[point])
            shares["found_far_share"] = boxes_with(self.found[point] & outside)
        per_frame = np.full(len(self.frames.ids), np.nan)
        np.fmin.at(per_frame, self.box_frame, shares["in_box_share"])

        def shapes(frame: int) -> tuple[Floats, Floats]:
            points = self.points[(self.point_frame == frame) & np.isfinite(self.points[:, 0])]
            return self.corners[self.box_frame == frame], points[:, None] + [[-2], [2]]

        counts = {"frames": len(per_frame), "objects": len(self.corners), "predictions": len(self.points)}
        return Scores(
            "keypoints",
            self.settings,
            counts,
            self.frames,
            weighted_means(shares, self.box_frame),
            self.submission.facts,
            lambda: Detail({}, "In the box", per_frame, shapes),
        )


def on_release(
    submission: Submission, frames: ReleaseFrames, set_metric: Measure, options: Options, problems: Problems
) -> InBoxCase:
    """`set_metric` is the set's own measure. Raises all of `problems`, and its own."""
    frame = frames.locate(submission.id, problems)
    with problems.catching():
        given = submitted_points(submission, {}, set_metric.keypoints, options.layout)[1]
        mapping = point_mapping(given, set_metric.keypoints or given)
        if lacking := mapping.named("absent"):
            problems.add(f"this set's boxes are scored by the points {some(lacking)}, which the poses lack.")
    problems.raise_if_any(submission.name)

    objects = release_objects(frames, frames.release.skeleton.classes)[0]
    box, box_frame = objects.box[~objects.ignored], objects.frame[~objects.ignored]
    grown = set_metric.threshold or 0
    corners = np.stack([box[:, :2] - grown, box[:, :2] + box[:, 2:] + grown], axis=1)
    rows = np.lexsort((-submission.score, frame))
    rank = np.arange(len(rows)) - np.searchsorted(frame[rows], frame[rows])
    rows = rows[(frame[rows] >= 0) & (rank < np.bincount(box_frame, minlength=len(frames.ids))[frame[rows]])]
    points = mapping.points(submission.values.reshape(-1, len(given), 2)[rows]).mean(axis=1)
    found = None
    if submission.found is not None:
        found = mapping.confidence(submission.found[rows].astype(np.float64)).max(axis=1) > 0
    counting = f"the mean of {some(mapping.target)} within {grown:g} px of the box"
    settings = {"part": some(frames.release.skeleton.classes), "counting": counting}
    return InBoxCase(submission, frames, box_frame, corners, frame[rows], points, found, settings)
