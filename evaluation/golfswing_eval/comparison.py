"""A paired comparison of two submissions on the same frames."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats
from golfswing_eval.intervals import Interval, intervals
from golfswing_eval.scores import Scores, figures
from golfswing_schemas.errors import Problems


@dataclass(frozen=True)
class Difference:
    first: float | None
    second: float | None
    #: First minus second, and its 95% interval.
    difference: float | None
    interval: Interval | None


#: By metric.
Comparison = dict[str, Difference]


def compare(first: Scores, second: Scores) -> Comparison:
    """The difference in each metric. Both are resampled alike, so a swing that is hard for both cancels."""
    problems = Problems()
    ours, theirs = (
        {"task": scores.task, "labels": scores.dataset["fingerprint"], "split": scores.dataset["split"]}
        | scores.settings
        for scores in (first, second)
    )
    for key, value in ours.items():
        # How a file names its frames or orders its points does not change what is measured.
        if key not in ("ids", "layout") and theirs.get(key) != value:
            remedy = {"part": " Name the same --part.", "area": " Name the same --area."}.get(key, "")
            problems.add(f"{key} is {value} for one and {theirs.get(key)} for the other.{remedy}")
    problems.raise_if_any("The two scores cannot be compared")

    def measure(weights: Floats) -> dict[str, float]:
        other = second.measure(weights)
        return {name: value - other[name] for name, value in first.measure(weights).items()}

    count = len(first.frames.ids)
    spans = intervals(measure, first.frames.swings, count)
    return {
        name: Difference(first.metrics[name], second.metrics[name], value, spans[name])
        for name, value in figures(measure(np.ones(count))).items()
    }
