"""What box and keypoint scores share: AP from objects and detections."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from golfswing.arrays import Floats
from golfswing.labels import Labels
from golfswing_eval.metrics.intervals import Measure
from golfswing_eval.metrics.matching import Detections, Matches, Objects, box_iou, match, oks
from golfswing_eval.metrics.pck import correct_points
from golfswing_eval.metrics.precision import Ranking, average_precision, rank
from golfswing_eval.scores import Detail, Scores, figures
from golfswing_eval.tasks.frames import Frames, ReleaseFrames
from golfswing_eval.tasks.points import Points, implement_part
from golfswing_schemas.submission import Submission


@dataclass(frozen=True, eq=False)
class DetectionCase:
    """Boxes or 2D poses, lined up with the true objects."""

    submission: Submission
    frames: Frames
    objects: Objects
    classes: Sequence[str]
    #: One for each row of the submission.
    detections: Detections
    settings: dict[str, Any]
    notes: Sequence[str] = ()
    #: None for boxes.
    points: Points | None = None
    #: For each scored point; and for each object, the size by which PCK measures.
    sigmas: Floats = field(default_factory=lambda: np.empty(0))
    sizes_px: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def matches(self) -> Matches:
        """With COCO's limits on the predictions of one class in one image."""
        true = self.objects
        if self.points:
            return match(self.detections, true, lambda poses, i: oks(poses, true, i, self.sigmas), 20)
        return match(self.detections, true, lambda box, i: box_iou(box, true.box[i], true.crowd[i]), 100)

    def columns(self) -> Labels:
        """The predictions for the scored frames and classes, as `diagnose` returns them."""
        found = self.detections
        columns: Labels = {"id": self.submission.id, "score": found.score}
        if self.points:
            columns["keypoints_2d"] = self.points.spread(found.values)
        else:
            columns |= {"box": found.values, "category": np.array(self.classes)[found.category]}
        return {name: column[(found.frame >= 0) & (found.category >= 0)] for name, column in columns.items()}

    def score(self) -> Scores:
        """AP and AR, over all classes and for each; for poses also the implement's AP, and PCK."""
        objects, detections, kept = self.objects, self.detections, self.matches.kept
        ids, ones, rankings = self.frames.ids, np.ones(len(self.frames.ids)), self._rankings()
        more = self._pose_measure(self.points) if self.points else None

        def measure(weights: Floats) -> dict[str, float]:
            return average_precision(rankings, weights) | (more(weights) if more else {})

        metrics = figures(measure(ones))
        per_class = {
            name: figures(average_precision([ranking], ones)) if len(rankings) > 1 else metrics
            for name, ranking in zip(self.classes, rankings, strict=True)
        }

        unanswered = np.zeros(len(ids), bool)
        unanswered[objects.frame[~objects.ignored]] = True
        unanswered[detections.frame[kept]] = False
        counts = {"frames": len(ids), "objects": int((~objects.ignored).sum()), "predictions": len(kept)}
        counts["frames_without_prediction"] = int(unanswered.sum())
        notes = list(self.notes)
        if (unknown := int(objects.crowd.sum())) and isinstance(self.frames, ReleaseFrames):
            remedy = " --area names another part's box." if self.points and objects.crowd.all() else ""
            notes.append(
                f"Objects ignored, as a missing point leaves their box unknown: {unknown:,}.{remedy}"
            )
        if unanswered.any():
            notes.append(
                f"Frames with no prediction, which count as misses: {unanswered.sum():,} of {len(ids):,}."
            )
        if unscored := int((detections.frame < 0).sum()):
            notes.append(
                f"Predictions left out, as their frames are left out or have no image: {unscored:,}."
            )
        if len(kept) and metrics["AR50"] == 0:
            notes.append("No prediction matches any object. Check the ids, and that coordinates are pixels.")
        return Scores(
            "keypoints" if self.points else "boxes",
            self.settings, counts, metrics, per_class, tuple(notes), self.frames, measure, self.detail,
        )  # fmt: skip

    def _rankings(self) -> list[Ranking]:
        return [
            rank(self.detections, self.objects, self.matches, self.frames.ids, n)
            for n in range(len(self.classes))
        ]

    def _pose_measure(self, points: Points) -> Measure:
        """PCK, and the AP of the implement alone: it is 5 of golfpose's 22 points, so AP hardly sees it."""
        true, part = self.objects, implement_part(points.skeleton)
        names = points.skeleton.names(part)
        columns = [*map(points.scored.index, names)] if part and set(names) < set(points.scored) else []

        claimed = self.matches.claimed(len(true.frame))
        counted = true.labelled & (~true.ignored & (self.sizes_px > 0))[:, None]
        predicted = self.detections.values[claimed] if len(self.detections.values) else true.points
        found = counted & (claimed >= 0)[:, None]
        near, fair = (found & ok for ok in correct_points(predicted, true.points, self.sizes_px, (0.05, 0.1)))
        shares = {"PCK05": (near, counted), "PCK10": (fair, counted)}
        if columns:
            shares[f"PCK10_{part}"] = (fair[:, columns], counted[:, columns])
            cut = replace(self.detections, values=self.detections.values[:, columns])
            alone = replace(self, objects=true.narrowed(columns), detections=cut, sigmas=self.sigmas[columns])
            rankings = alone._rankings()
        counts = np.array([[mask.sum(axis=1) for mask in pair] for pair in shares.values()], np.float64)

        def measure(weights: Floats) -> dict[str, float]:
            values = {f"AP_{part}": average_precision(rankings, weights)["AP"]} if columns else {}
            with np.errstate(invalid="ignore"):
                return values | dict(zip(shares, np.divide(*(counts @ weights[true.frame]).T), strict=True))

        return measure

    def detail(self) -> Detail:
        """Each object against the prediction most like it."""
        objects, wanted, points = self.objects, ~self.objects.ignored, self.points
        nearest, similarity = self.matches.nearest(len(wanted))
        per_frame = np.full(len(self.frames.ids), np.nan)
        np.fmin.at(per_frame, objects.frame[wanted], similarity[wanted])
        answered = wanted & (nearest >= 0)

        true, predicted, per_joint = objects.box, self.detections.values, {}
        if points:
            true = np.where(objects.labelled[..., None], objects.points, np.nan)
            distance = np.linalg.norm(predicted[nearest[answered]] - true[answered], axis=-1)
            with np.errstate(invalid="ignore"):
                means = np.nansum(distance, axis=0) / np.isfinite(distance).sum(axis=0)
            per_joint = figures(dict(zip(points.scored, means, strict=True)))

        def shapes(frame: int) -> tuple[Floats, Floats]:
            here = objects.frame == frame
            pair = true[here & wanted], predicted[nearest[here & answered]]
            return (points.spread(pair[0]), points.spread(pair[1])) if points else pair

        return Detail(per_joint, per_frame, shapes, points.skeleton if points else None)
