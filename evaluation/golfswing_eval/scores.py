"""The result of an evaluation, and the paired comparison of two."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from golfswing.arrays import Floats
from golfswing.labels import describe_checks
from golfswing_eval.metrics.intervals import Interval, intervals
from golfswing_eval.metrics.weights import MetricFunction, Weights
from golfswing_eval.options import Task
from golfswing_eval.truth import Frames
from golfswing_eval.truth.events import SwingRows
from golfswing_eval.truth.frames import ReleaseFrames
from golfswing_eval.truth.model_labels import was_trained_on
from golfswing_schemas.errors import Problems
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.skeleton import Skeleton
from golfswing_schemas.submission import Facts

#: The first key of the JSON, by which an earlier result is known from any other file.
FORMAT = "golfswing-scores"
SIMULATED = "Simulated data. These are not scores on recordings, nor on the GolfPose authors' data."
MODEL_LABELS = "A model made these labels. The scores measure agreement with that model, and not accuracy."
LEARNT_LABELS = (
    "A model that was trained on a model's labels has learnt their errors, so it scores higher on them than "
    "others that are as accurate."
)

#: None stands for a figure that is undefined.
Figures = dict[str, float | None]


def figures(values: Mapping[str, float]) -> Figures:
    return {name: None if math.isnan(value) else float(value) for name, value in values.items()}


def one_row(values: Mapping[str, Floats], row: int = 0) -> Figures:
    """The figures that a `MetricFunction` gave for one of its ways to weigh the frames."""
    return figures({name: column[row] for name, column in values.items()})


def main_metric(task: Task, manifest: Manifest | None = None) -> str:
    """The figure by which models are ranked: on a public set, the one that is usual there."""
    if task == "keypoints" and manifest:
        measure = manifest.measure.name if manifest.measure else ""
        otherwise = "PCK10" if manifest.assumed_sigmas else "AP"
        return {"pck": "PCK", "in_box": "in_box_share"}.get(measure, otherwise)
    return {"pose3d": "mpjpe_mm", "events": "PCE"}.get(task, "AP")


@dataclass(frozen=True, eq=False)
class Detail:
    """What a task knows of single joints and frames."""

    #: Mean distance from the truth: pixels in 2D, millimetres in 3D. Empty for boxes.
    per_joint: Figures
    #: The name of what `per_frame` holds.
    figure: str
    #: (frames,) MPJPE in millimetres, or the lowest OKS or IoU of the frame's objects; NaN without truth.
    per_frame: Floats
    #: A frame's true and predicted objects: (n, 4) boxes, (n, K, 2) pixels or (1, K, 3) metres from the root.
    #: K is all the skeleton's points, NaN for those that are not scored.
    shapes: Callable[[int], tuple[Floats, Floats]]
    skeleton: Skeleton | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    """A submission's metrics, overall, by group and by joint, with their intervals.

    Each is worked out when it is first asked for.
    """

    task: Task
    #: Everything that must agree before two scores can be compared.
    settings: dict[str, Any]
    counts: dict[str, int]
    frames: Frames | SwingRows
    compute: MetricFunction
    #: What the submission says of its model.
    facts: Facts
    find_detail: Callable[[], Detail]
    remarks: Sequence[str] = ()
    find_per_class: Callable[[], dict[str, Figures]] = field(default=dict)

    @cached_property
    def metrics(self) -> Figures:
        return one_row(self.compute(Weights.equal(len(self.frames.ids))))

    @property
    def main_metric(self) -> str:
        """The key in `metrics` by which models are ranked on this data."""
        if isinstance(self.frames, ReleaseFrames):
            return main_metric(self.task, self.frames.release.manifest)
        return "PCK10" if self.task == "keypoints" and not self.settings["sigmas"] else main_metric(self.task)

    @cached_property
    def per_class(self) -> dict[str, Figures]:
        return self.find_per_class()

    @property
    def dataset(self) -> dict[str, Any]:
        """Name, version, fingerprint, origin and split, and `identity`, which says them in a line."""
        return self.frames.about

    @property
    def not_confirmed(self) -> int | None:
        """How many scored rows were not confirmed against the pictures. None if that does not apply."""
        if self.frames.checks is None or (isinstance(self.frames, ReleaseFrames) and self.frames.is_virtual):
            return None
        return int((self.frames.checks != "confirmed").sum())

    @property
    def against_model(self) -> bool:
        """Whether labels that a model made are among those that are scored."""
        return self.dataset["labelled_by"] == "model" and not self.settings.get("measured_only")

    @property
    def learnt_labels(self) -> bool:
        """Whether the score is against a model's labels, in a release that this model was trained on."""
        if not self.against_model or not isinstance(self.frames, ReleaseFrames):
            return False
        return was_trained_on(self.frames.release, self.facts.trained_on)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these figures must know."""
        notes = [SIMULATED] if self.dataset["origin"] == "simulated" else []
        if self.against_model:
            notes.append(MODEL_LABELS)
        if self.learnt_labels:
            notes.append(LEARNT_LABELS)
        if self.frames.checks is not None and self.not_confirmed:
            remedy = " --confirmed-only leaves them out." if "confirmed_only" in self.settings else ""
            notes.append(describe_checks(self.frames.checks) + remedy)
        return (*notes, *self.frames.notes, *self.remarks)

    @cached_property
    def detail(self) -> Detail:
        return self.find_detail()

    @property
    def per_joint(self) -> Figures:
        """The mean error of each scored point: pixels in 2D, millimetres in 3D."""
        return self.detail.per_joint

    @cached_property
    def groups(self) -> dict[str, dict[str, dict[str, Any]]]:
        """`groups["phase"]["downswing"]` holds the metrics of those frames, and their number as `frames`."""
        groups = {}
        for key, group in self.frames.groups.items():
            values = self.compute(Weights(group.member, np.eye(len(group.names))))
            sizes = np.bincount(group.member).tolist()
            groups[key] = {
                name: {"frames": sizes[n]} | one_row(values, n) for n, name in enumerate(group.names)
            }
        return groups

    @property
    def swings(self) -> int | None:
        return None if self.frames.swings is None else int(self.frames.swings.max()) + 1

    @cached_property
    def intervals(self) -> dict[str, Interval | None]:
        """The 95% interval of each metric. None where the swings are too few to give one."""
        return intervals(self.compute, self.metrics, self.frames.swings)

    def to_dict(self) -> dict[str, Any]:
        """Everything, as `--json` writes it."""
        return {
            "format": FORMAT,
            "task": self.task,
            "dataset": self.dataset,
            "settings": self.settings,
            "given": self.facts.given,
            "trained_on": self.facts.trained_on,
            "learnt_labels": self.learnt_labels,
            "notes": self.notes,
            "counts": self.counts | {"swings": self.swings, "not_confirmed": self.not_confirmed},
            "main_metric": self.main_metric,
            "metrics": self.metrics,
            "intervals": self.intervals,
            "per_class": self.per_class,
            "per_joint": self.per_joint,
            "groups": self.groups,
        }

    def __repr__(self) -> str:
        return f"Scores({self.task}, {self.dataset['identity']}, {self.settings}, {self.metrics})"


@dataclass(frozen=True)
class Difference:
    first: float | None
    second: float | None
    #: First minus second, and its 95% interval.
    difference: float | None
    interval: Interval | None


#: By metric.
Comparison = dict[str, Difference]
_REMEDIES = {
    "part": " Name the same --part.",
    "area": " Name the same --area.",
    "measured_only": " Give --measured-only.",
}


def compare(first: Scores, second: Scores) -> Comparison:
    """The difference in each metric. Both are resampled alike, so a swing that is hard for both cancels."""
    problems = Problems()
    ours, theirs = (
        {"task": scores.task, "labels": scores.dataset["fingerprint"], "split": scores.dataset["split"]}
        | scores.settings
        for scores in (first, second)
    )
    if not np.array_equal(first.frames.keys, second.frames.keys) and ours["labels"] == theirs["labels"]:
        problems.add("they score different frames. Name the same protocol of the release.")
    for key, value in ours.items():
        # How a file names its frames or orders its points does not change what is measured.
        if key not in ("ids", "layout") and theirs.get(key) != value:
            remedy = _REMEDIES.get(key, "")
            problems.add(f"{key} is {value} for one and {theirs.get(key)} for the other.{remedy}")
    problems.raise_if_any("The two scores cannot be compared")

    def compute(weights: Weights) -> dict[str, Floats]:
        other = second.compute(weights)
        return {name: value - other[name] for name, value in first.compute(weights).items() if name in other}

    differences = one_row(compute(Weights.equal(len(first.frames.ids))))
    spans = intervals(compute, differences, first.frames.swings, differences=True)
    return {
        name: Difference(first.metrics[name], second.metrics[name], value, spans[name])
        for name, value in differences.items()
    }
