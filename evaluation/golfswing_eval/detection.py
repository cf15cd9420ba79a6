"""What box and keypoint scores share once the objects and detections are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_eval.choices import Task
from golfswing_eval.frames import Frames
from golfswing_eval.matching import Detections, Matches, match
from golfswing_eval.objects import Objects
from golfswing_eval.precision import average_precision, rank
from golfswing_eval.scores import Detail, Scores, figures
from golfswing_schemas.errors import Problems

# COCO's limits on the predictions of one class in one image.
LIMITS = {"boxes": 100, "keypoints": 20}


@dataclass(frozen=True, eq=False)
class Exam:
    """The truth of a 2D score, and the rule by which a prediction is held against it."""

    task: Task
    frames: Frames
    objects: Objects
    classes: Sequence[str]
    compare: Callable[[Floats, Ints], Floats]
    point_names: Sequence[str] = ()

    def match(self, detections: Detections) -> Matches:
        return match(detections, self.objects, self.compare, LIMITS[self.task])

    def recall(self, detections: Detections) -> float:
        """The share of objects found, over all thresholds: how well one reading of a submission fits."""
        taken = self.match(detections).taken
        wanted = ~self.objects.ignored
        return float(wanted[taken[taken >= 0]].sum() / max(wanted.sum() * len(taken), 1))

    def plainly_better(self, rival: float, own: float) -> bool:
        """Whether another reading of a submission fits so much better that it must be the one meant."""
        return len(self.objects.frame) >= 10 and rival > own + 0.25


def check_pixels(values: Floats, objects: Objects, problems: Problems) -> None:
    if values.size and objects.box.max(initial=0) > 10 and -2 <= values.min() < values.max() <= 2:
        problems.add("all coordinates are within ±2, so they look normalised. Give pixels of the image.")


def score_detections(
    exam: Exam, detections: Detections, settings: dict[str, Any], notes: Sequence[str]
) -> Scores:
    objects, count = exam.objects, len(exam.frames.ids)
    matches = exam.match(detections)
    rankings = [rank(detections, objects, matches, exam.frames.ids, i) for i in range(len(exam.classes))]
    measure, ones = partial(average_precision, rankings), np.ones(count)
    metrics = figures(measure(ones))
    per_class = {
        name: figures(average_precision([ranking], ones)) if len(rankings) > 1 else metrics
        for name, ranking in zip(exam.classes, rankings, strict=True)
    }

    unanswered = np.zeros(count, bool)
    unanswered[objects.frame[~objects.ignored]] = True
    unanswered[detections.frame[matches.kept]] = False
    counts = {
        "frames": count,
        "objects": int((~objects.ignored).sum()),
        "predictions": len(matches.kept),
        "frames_without_prediction": int(unanswered.sum()),
    }
    notes = list(notes)
    if unanswered.any():
        notes.append(f"Frames with no prediction, which count as misses: {unanswered.sum():,} of {count:,}.")
    if unscored := int((detections.frame < 0).sum()):
        notes.append(f"Predictions left out, as their frames have no image: {unscored:,}.")
    if len(matches.kept) and metrics["AR50"] == 0:
        notes.append("No prediction matches any object. Check the ids, and that coordinates are pixels.")
    detail = partial(_detail, exam, detections, matches)
    return Scores(exam.task, settings, counts, metrics, per_class, tuple(notes), exam.frames, measure, detail)


def _detail(exam: Exam, detections: Detections, matches: Matches) -> Detail:
    objects, wanted = exam.objects, ~exam.objects.ignored
    nearest, similarity = matches.nearest(len(wanted))
    per_frame = np.full(len(exam.frames.ids), np.nan)
    np.fmin.at(per_frame, objects.frame[wanted], similarity[wanted])
    answered = wanted & (nearest >= 0)

    true, per_joint = objects.box, {}
    if exam.task == "keypoints":
        true = np.where(objects.labelled[..., None], objects.points, np.nan)
        distance = np.linalg.norm(detections.values[nearest[answered]] - true[answered], axis=-1)
        with np.errstate(invalid="ignore"):
            means = np.nansum(distance, axis=0) / np.isfinite(distance).sum(axis=0)
        per_joint = figures(dict(zip(exam.point_names, means, strict=True)))

    def shapes(frame: int) -> tuple[Floats, Floats]:
        here = objects.frame == frame
        return true[here & wanted], detections.values[nearest[here & answered]]

    return Detail(per_joint, per_frame, shapes)
