"""COCO's greedy matching of predictions to true objects, for all frames and thresholds at once.

The arithmetic follows pycocotools' step by step.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from golfswing.arrays import Floats, Ints, Mask

THRESHOLDS = np.linspace(0.5, 0.95, 10)
# Pairs are compared in blocks that stay in the processor's cache.
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Objects:
    """G objects with K points each. Boxes have K = 0."""

    #: (G,) Indices into the scored frames, and into the classes.
    frame: Ints
    category: Ints
    #: (G, 4) x, y, width, height in pixels, and (G,) the area that scales OKS.
    box: Floats
    area: Floats
    #: (G,) A crowd may match any number of predictions.
    crowd: Mask
    #: (G,) Neither missed nor found; a prediction that matches one is neither right nor wrong.
    ignored: Mask
    #: (G, K, 2) pixels, and (G, K) which of them count.
    points: Floats
    labelled: Mask

    def narrowed(self, columns: list[int]) -> "Objects":
        """With only these points. An object that has none of them labelled no longer counts."""
        chosen = slice(None) if columns == list(range(self.points.shape[1])) else columns
        labelled = self.labelled[:, chosen]
        ignored = self.ignored | ~labelled.any(axis=1)
        return replace(self, points=self.points[:, chosen], labelled=labelled, ignored=ignored)


@dataclass(frozen=True, eq=False)
class Detections:
    """D predictions. `frame` and `category` index as those of `Objects` do; −1 in either leaves one out."""

    frame: Ints
    category: Ints
    score: Floats
    #: (D, 4) boxes or (D, K, 2) keypoints, in pixels.
    values: Floats


@dataclass(frozen=True, eq=False)
class Matches:
    #: (M,) The detections that count, by frame and class, the most confident first.
    kept: Ints
    #: (thresholds, M) The object that each of those took, or −1.
    taken: Ints
    #: Every kept detection with every object of its frame and class, and their similarity.
    pair_detection: Ints
    pair_object: Ints
    similarity: Floats

    def nearest(self, count: int) -> tuple[Ints, Floats]:
        """For each of `count` objects, the detection most like it and their similarity; else −1 and 0."""
        detection, similarity = np.full(count, -1), np.zeros(count)
        order = np.lexsort((-self.similarity, self.pair_object))
        best = order[_firsts(self.pair_object[order])]
        detection[self.pair_object[best]] = self.pair_detection[best]
        similarity[self.pair_object[best]] = self.similarity[best]
        return detection, similarity

    def assigned(self, count: int) -> Ints:
        """For each of `count` objects, the most confident detection whose nearest object it is; else −1."""
        best = np.arange(len(self.similarity))
        if not (first := _firsts(self.pair_detection)).all():
            best = np.lexsort((-self.similarity, first.cumsum()))[first]
        objects, earliest = np.unique(self.pair_object[best], return_index=True)
        detection = np.full(count, -1)
        detection[objects] = self.pair_detection[best[earliest]]
        return detection


def box_iou(predicted: Floats, true: Floats, crowd: Mask | bool = False) -> Floats:
    """(P,) for pairs of boxes (P, 4). Against a crowd, the share of the prediction that lies inside it."""
    ends = np.minimum(predicted[:, :2] + predicted[:, 2:], true[:, :2] + true[:, 2:])
    sides = (ends - np.maximum(predicted[:, :2], true[:, :2])).clip(min=0)
    common = sides[:, 0] * sides[:, 1]
    own = predicted[:, 2] * predicted[:, 3]
    union = np.where(crowd, own, own + true[:, 2] * true[:, 3] - common)
    return np.asarray(np.divide(common, union, out=np.zeros_like(common), where=common > 0))


def oks(predicted: Floats, objects: Objects, index: Ints, sigmas: Floats) -> Floats:
    """(P,) OKS of poses (P, K, 2) with `objects[index]`, with k = 2 × sigma.

    For an object with no labelled point, distances are to its box grown by its own size on each side.
    """
    offsets = predicted - objects.points[index]
    counted = objects.labelled[index]
    if (blank := ~counted.any(axis=1)).any():
        box = objects.box[index[blank], None]
        low, high = box[..., :2] - box[..., 2:], box[..., :2] + box[..., 2:] * 2
        offsets[blank] = (low - predicted[blank]).clip(min=0) + (predicted[blank] - high).clip(min=0)
        counted[blank] = ~np.isnan(predicted[blank, :, 0])  # NaN stands for another class's points.
    offsets *= offsets
    falloff = offsets[..., 0] + offsets[..., 1]
    falloff /= (sigmas * 2) ** 2
    falloff /= -2 * (objects.area[index, None] + np.spacing(1))
    likeness = np.fmax(np.exp(falloff, out=falloff), 0)  # A point that is not given counts as far off.
    return np.asarray((likeness * counted).sum(axis=1) / counted.sum(axis=1).clip(min=1))


def match(
    detections: Detections, objects: Objects, compare: Callable[[Floats, Ints], Floats], limit: int
) -> Matches:
    """Match the `limit` most confident detections of each frame and class.

    `compare` takes P detections' values and P indices of objects, and gives P similarities.
    """
    classes = 1 + max(detections.category.max(initial=0), objects.category.max(initial=0))
    cell = detections.frame * classes + detections.category
    kept = np.flatnonzero((detections.frame >= 0) & (detections.category >= 0))
    kept = kept[np.argsort(cell[kept], kind="stable")]
    if not _firsts(cell[kept]).all():
        kept = kept[np.lexsort((-detections.score[kept], cell[kept]))]
    rank = np.arange(len(kept)) - np.searchsorted(cell[kept], cell[kept])
    kept, rank = kept[rank < limit], rank[rank < limit]

    slot, target = pairs(cell[kept], objects.frame * classes + objects.category)
    similarity = np.empty(len(slot))
    for start in range(0, len(slot), _BLOCK):
        block = slice(start, start + _BLOCK)
        similarity[block] = compare(detections.values[kept[slot[block]]], target[block])

    # A detection prefers an object that counts, then the most similar, then the last in the file.
    close = np.flatnonzero(similarity >= THRESHOLDS[0])
    if not _firsts(slot[close]).all():
        preference = (-target[close], -similarity[close], objects.ignored[target[close]], slot[close])
        close = close[np.lexsort(preference)]
    taken = np.full((len(THRESHOLDS), len(kept)), -1)
    free = np.ones((len(THRESHOLDS), len(objects.frame)), bool)
    # Detections of one rank are all in different cells, so they cannot compete.
    for turn in range(rank.max(initial=-1) + 1):
        own = close[rank[slot[close]] == turn]
        slots, targets, similarities = slot[own], target[own], similarity[own]
        for level, threshold in enumerate(THRESHOLDS):
            possible = np.flatnonzero((similarities >= threshold) & free[level][targets])
            best = possible[_firsts(slots[possible])]
            won = targets[best]
            taken[level][slots[best]] = won
            free[level][won] = objects.crowd[won]
    return Matches(kept, taken, kept[slot], target, similarity)


def pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Every (i, j) with left[i] == right[j], in the order of i and then j."""
    order = np.argsort(right, kind="stable")
    start = np.searchsorted(right[order], left, side="left")
    count = np.searchsorted(right[order], left, side="right") - start
    i = np.repeat(np.arange(len(left)), count)
    return i, order[np.arange(len(i)) + (start - (np.cumsum(count) - count))[i]]


def _firsts(values: Ints) -> Mask:
    """Where each run of equal values begins."""
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return first
