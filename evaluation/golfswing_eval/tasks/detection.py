"""What box and keypoint scores share: AP from objects and detections."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from golfswing.arrays import Floats, Mask, mean_known
from golfswing.labels import Labels
from golfswing_eval.metrics.matching import Detections, Matches, Objects, box_iou, match, oks
from golfswing_eval.metrics.pck import squared_distances
from golfswing_eval.metrics.precision import Ranking, average_precision, rank
from golfswing_eval.metrics.weights import MetricFunction, Weights
from golfswing_eval.options import Task
from golfswing_eval.scores import Detail, Scores, figures, one_row
from golfswing_eval.tasks.points import Points, implement_part
from golfswing_eval.truth import Frames
from golfswing_eval.truth.frames import ReleaseFrames
from golfswing_schemas.submission import Submission


@dataclass(frozen=True, eq=False)
class DatasetPck:
    """A set's own PCK: (G,) the pixels by which each object's points may be off, and (G, K) which count."""

    limit_px: Floats
    counted: Mask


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
    dataset_pck: DatasetPck | None = None

    @property
    def has_ap(self) -> bool:
        """OKS means nothing without sigmas."""
        return not self.points or self.settings["sigmas"] is not None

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
        ids, rankings = self.frames.ids, self._rankings() if self.has_ap else []
        more = self._pose_metrics(self.points) if self.points else None

        def compute(weights: Weights) -> dict[str, Floats]:
            precision, others = average_precision(rankings, weights), more(weights) if more else {}
            return precision | others if self.has_ap and not self.dataset_pck else others | precision

        def per_class() -> dict[str, dict[str, float | None]]:
            equal = Weights.equal(len(ids))
            if len(rankings) == 1:
                return {self.classes[0]: one_row(compute(equal))}
            found = (one_row(average_precision([one], equal)) for one in rankings)
            return dict(zip(self.classes, found, strict=False))

        unanswered = np.zeros(len(ids), bool)
        unanswered[objects.frame[~objects.ignored]] = True
        unanswered[detections.frame[kept]] = False
        counts = {"frames": len(ids), "objects": int((~objects.ignored).sum()), "predictions": len(kept)}
        counts["frames_without_prediction"] = int(unanswered.sum())
        notes = list(self.notes)
        if (unknown := int(objects.crowd.sum())) and isinstance(self.frames, ReleaseFrames):
            remedy = " --area names another part's box." if self.points and objects.crowd.all() else ""
            notes.append(f"Objects ignored, as their box is unknown or holds a crowd: {unknown:,}.{remedy}")
        if unanswered.any():
            notes.append(
                f"Frames with no prediction, which count as misses: {unanswered.sum():,} of {len(ids):,}."
            )
        if unscored := int((detections.frame < 0).sum()):
            notes.append(
                f"Predictions left out, as their frames are left out or have no image: {unscored:,}."
            )
        if len(kept) and not any(len(ranking.hits[0]) for ranking in rankings) and self.has_ap:
            notes.append("No prediction matches any object. Check the ids, and that coordinates are pixels.")
        if not self.has_ap:
            notes.append("There is no AP, as the labels state no sigmas for these points. Give --sigmas.")
        task: Task = "keypoints" if self.points else "boxes"
        facts = self.submission.facts
        return Scores(task, self.settings, counts, self.frames, compute, facts, self.detail, notes, per_class)

    def _rankings(self) -> list[Ranking]:
        given = self.detections, self.objects, self.matches, self.frames.ids
        return [rank(*given, category) for category in range(len(self.classes))]

    def _pose_metrics(self, points: Points) -> MetricFunction:
        """PCK, and the AP of the implement alone: it is 5 of golfpose's 22 points, so AP hardly sees it."""
        true, part = self.objects, implement_part(points.skeleton)
        names = points.skeleton.names(part)
        columns = [*map(points.scored.index, names)] if part and set(names) < set(points.scored) else []

        shares = self._point_shares(points, part, columns)
        masks = [mask for pair in shares.values() for mask in pair]
        counts = np.column_stack([mask.sum(axis=1) for mask in masks]).astype(float)
        rankings = []
        if columns and self.has_ap:
            cut = replace(self.detections, values=self.detections.values[:, columns])
            alone = replace(self, objects=true.narrowed(columns), detections=cut, sigmas=self.sigmas[columns])
            rankings = alone._rankings()

        def compute(weights: Weights) -> dict[str, Floats]:
            values = {f"AP_{part}": average_precision(rankings, weights)["AP"]} if rankings else {}
            totals = weights.totals(true.frame, counts).T
            with np.errstate(invalid="ignore"):
                return values | dict(zip(shares, totals[::2] / totals[1::2], strict=True))

        return compute

    def _point_shares(
        self, points: Points, part: str | None, columns: list[int]
    ) -> dict[str, tuple[Mask, Mask]]:
        """For each metric that is a share of points: masks (G, K) of its numerator and its denominator."""
        true, assigned = self.objects, self.matches.assigned(len(self.objects.frame))
        squares = np.full(true.labelled.shape, np.nan)
        if len(self.detections.values):
            squares = squared_distances(self.detections.values[assigned], true.points)
            squares[assigned < 0] = np.nan
        pck = self.dataset_pck or DatasetPck(0.1 * self.sizes_px, true.labelled)
        counted = pck.counted & (~true.ignored & (pck.limit_px > 0))[:, None]
        limit = pck.limit_px[:, None] ** 2
        right = counted & (squares <= limit)
        if self.dataset_pck:
            shares = {"PCK": (right, counted)}
        else:
            shares = {"PCK05": (counted & (squares <= limit / 4), counted), "PCK10": (right, counted)}
            shares |= {f"PCK10_{part}": (right[:, columns], counted[:, columns])} if columns else {}
        if (marks := self.submission.found) is not None and len(marks):
            found = counted & (assigned >= 0)[:, None] & points.pick_marks(marks)[assigned]
            shares |= {"found_share": (found, counted), "PCK_found": (right & found, found)}
            shares["found_far_share"] = found & (squares > 4 * limit), counted
        return shares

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
            per_joint = figures(dict(zip(points.scored, mean_known(distance, axis=0), strict=True)))

        def shapes(frame: int) -> tuple[Floats, Floats]:
            here = objects.frame == frame
            pair = true[here & wanted], predicted[nearest[here & answered]]
            return (points.spread(pair[0]), points.spread(pair[1])) if points else pair

        return Detail(
            per_joint, "OKS" if points else "IoU", per_frame, shapes, points.skeleton if points else None
        )
