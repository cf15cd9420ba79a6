"""How alike a prediction and a true object are. The arithmetic follows pycocotools' step by step."""

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing_eval.objects import Objects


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
        counted[blank] = True
    offsets *= offsets
    falloff = offsets[..., 0] + offsets[..., 1]
    falloff /= (sigmas * 2) ** 2
    falloff /= -2 * (objects.area[index, None] + np.spacing(1))
    return np.asarray(np.where(counted, np.exp(falloff), 0).sum(axis=1) / counted.sum(axis=1))
