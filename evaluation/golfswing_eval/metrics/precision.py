"""COCO's AP and AR from matches, with a weight on each frame.

Weights of 0 and 1 score a group of frames, and whole numbers a resampling, without matching again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_eval.metrics.matching import THRESHOLDS, Detections, Matches, Objects

_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class Ranking:
    """One class's detections over all frames, the most confident first."""

    frame: Ints
    #: For each threshold, the places of the detections that are right, and of those that do not count.
    hits: list[Ints]
    excused: list[Ints]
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
    # The appended entry answers for −1, which took nothing.
    right, excused = np.append(~objects.ignored, False), np.append(objects.ignored, False)
    return Ranking(
        frame[order],
        [np.flatnonzero(right[row]) for row in taken],
        [np.flatnonzero(excused[row]) for row in taken],
        objects.frame[(objects.category == category) & ~objects.ignored],
    )


def average_precision(rankings: Sequence[Ranking], weights: Floats) -> dict[str, float]:
    """The six figures, as means over the classes that have an object. NaN if none has."""
    curves = [_by_threshold(ranking, weights) for ranking in rankings if weights[ranking.wanted].any()]
    means = np.mean(curves, axis=0) if curves else np.full((2, len(THRESHOLDS)), np.nan)
    return {
        name + suffix: float(value)
        for name, row in zip(("AP", "AR"), means, strict=True)
        for suffix, value in (("", row.mean()), ("50", row[0]), ("75", row[5]))
    }


def _by_threshold(ranking: Ranking, weights: Floats) -> Floats:
    """(2, thresholds) Mean interpolated precision, and recall."""
    total = weights[ranking.wanted].sum()
    weight = weights[ranking.frame]
    seen = np.cumsum(weight)
    result = np.zeros((2, len(THRESHOLDS)))
    for level, (hits, excused) in enumerate(zip(ranking.hits, ranking.excused, strict=True)):
        if not len(hits):
            continue
        # Precision peaks only at hits, so the curve between them is not needed.
        right, counted = np.cumsum(weight[hits]), seen[hits]
        if len(excused):
            counted -= np.append(0, np.cumsum(weight[excused]))[np.searchsorted(excused, hits)]
        reached = np.searchsorted(right / total, _RECALLS)
        peaks = np.maximum.reduceat(right / (counted + np.spacing(1)), reached[reached < len(hits)])
        result[:, level] = np.maximum.accumulate(peaks[::-1]).sum() / len(_RECALLS), right[-1] / total
    return result
