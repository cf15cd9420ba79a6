"""COCO's AP and AR from matches, with a weight on each frame.

Weights of 0 and 1 score a group of frames, and whole numbers a resampling, without matching again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_eval.metrics.matching import THRESHOLDS, Detections, Matches, Objects
from golfswing_eval.metrics.weights import Weights

#: What `average_precision` gives.
NAMES = ("AP", "AP50", "AP75", "AR", "AR50", "AR75")

_RECALLS = np.linspace(0, 1, 101)
# A resampling's curve of precision and recall has this many points.
_STEPS = 64


@dataclass(frozen=True, eq=False)
class Ranking:
    """One class's detections over all frames, the most confident first."""

    frame: Ints
    #: For each threshold, the places of the detections that are right, and of those that do not count.
    hits: list[Ints]
    ignored: list[Ints]
    #: The frame of each object that should be found.
    wanted: Ints


def rank(detections: Detections, objects: Objects, matches: Matches, ids: Ints, category: int) -> Ranking:
    """The ranking of one class. `ids` holds each frame's id, which breaks ties."""
    slots = np.flatnonzero(detections.category[matches.kept] == category)
    frame, score = detections.frame[matches.kept[slots]], detections.score[matches.kept[slots]]
    order = np.argsort(-score)
    if (np.diff(score[order]) == 0).any():  # pycocotools breaks ties by image id, then by place in the file.
        order = np.lexsort((ids[frame], -score))
    taken = matches.taken.take(slots[order], axis=1)
    # The appended entry is for the index −1: a detection that matched nothing.
    right, ignored = np.append(~objects.ignored, False), np.append(objects.ignored, False)
    return Ranking(
        frame[order],
        [np.flatnonzero(right[row]) for row in taken],
        [np.flatnonzero(ignored[row]) for row in taken],
        objects.frame[(objects.category == category) & ~objects.ignored],
    )


def average_precision(rankings: Sequence[Ranking], weights: Weights) -> dict[str, Floats]:
    """The six figures, as means over the classes that have an object. NaN if none has."""
    sums, classes = np.zeros((2, len(THRESHOLDS), len(weights.of_unit))), np.zeros(len(weights.of_unit))
    for ranking in rankings:
        wanted = weights.totals(ranking.wanted, np.ones((len(ranking.wanted), 1)))[:, 0]
        classes += wanted > 0
        if weights.exact:
            for row in np.flatnonzero(wanted):
                sums[..., row] += _by_threshold(ranking, weights.of_unit[row][weights.unit])
        elif len(ranking.frame):
            sums += _in_steps(ranking, weights, wanted.clip(min=1))
    with np.errstate(invalid="ignore"):
        values = [value for row in sums / classes for value in (row.mean(axis=0), row[0], row[5])]
    return dict(zip(NAMES, values, strict=True))


def _in_steps(ranking: Ranking, weights: Weights, wanted: Floats) -> Floats:
    """(2, thresholds, R) As `_by_threshold`, for all weights at once, from a curve of a few points."""
    count, units = len(ranking.frame), weights.of_unit.shape[1]
    steps = min(count, _STEPS)
    cell = np.arange(count) * steps // count * units + weights.unit[ranking.frame]

    def running(cells: Ints) -> Floats:
        """(steps, R) The weight of these detections up to the end of each step."""
        counts = np.bincount(cells, minlength=steps * units).reshape(steps, units)
        return np.asarray(counts.cumsum(axis=0, dtype=np.float64) @ weights.of_unit.T)

    seen, result = running(cell) + np.spacing(1), np.zeros((2, len(THRESHOLDS), len(wanted)))
    for level, (hits, ignored) in enumerate(zip(ranking.hits, ranking.ignored, strict=True)):
        right = running(cell[hits])
        counted = (seen - running(cell[ignored])).clip(min=1) if len(ignored) else seen
        precision = np.maximum.accumulate((right / counted)[::-1])[::-1]
        reached = np.floor(right / wanted * (len(_RECALLS) - 1) + 1e-9) + 1
        area = (np.diff(reached, axis=0, prepend=0) * precision).sum(axis=0)
        result[:, level] = area / len(_RECALLS), right[-1] / wanted
    return result


def _by_threshold(ranking: Ranking, weights: Floats) -> Floats:
    """(2, thresholds) Mean interpolated precision, and recall."""
    total = weights[ranking.wanted].sum()
    weight = weights[ranking.frame]
    seen = np.cumsum(weight)
    result = np.zeros((2, len(THRESHOLDS)))
    for level, (hits, ignored) in enumerate(zip(ranking.hits, ranking.ignored, strict=True)):
        if not len(hits):
            continue
        # Precision peaks only at hits, so the curve between them is not needed.
        right, counted = np.cumsum(weight[hits]), seen[hits]
        if len(ignored):
            counted -= np.append(0, np.cumsum(weight[ignored]))[np.searchsorted(ignored, hits)]
        reached = np.searchsorted(right / total, _RECALLS)
        peaks = np.maximum.reduceat(right / (counted + np.spacing(1)), reached[reached < len(hits)])
        result[:, level] = np.maximum.accumulate(peaks[::-1]).sum() / len(_RECALLS), right[-1] / total
    return result
