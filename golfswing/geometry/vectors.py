"""Lengths and directions of vectors."""

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats


def lengths(vectors: Floats) -> Floats:
    """(...) from (..., C). For such short vectors, this is several times quicker than `np.linalg.norm`."""
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))


def unit(vectors: ArrayLike) -> Floats:
    """(..., C) of length 1, or NaN where there is no direction."""
    array = np.asarray(vectors)
    with np.errstate(invalid="ignore"):
        return np.asarray(array / np.sqrt((array * array).sum(axis=-1, keepdims=True)))


def line_normals(ends: Floats) -> Floats:
    """(N, 2): a unit vector across each line in a picture, given two points (N, 2, 2) on it."""
    return np.asarray(unit(ends[:, 1] - ends[:, 0])[:, ::-1] * (1, -1))
