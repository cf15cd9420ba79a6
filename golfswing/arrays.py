"""Names for the array types in signatures, and small helpers for arrays. Docstrings give the shapes."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]


def find(wanted: Ints, known: Ints) -> Ints:
    """The index in `known` of each wanted id, or −1."""
    if not len(known):
        return np.full(len(wanted), -1)
    order = np.argsort(known, kind="stable")
    index = order[np.searchsorted(known[order], wanted).clip(max=len(known) - 1)]
    return np.where(known[index] == wanted, index, -1)


def mean_known(values: Floats, axis: int) -> Floats:
    """The mean of the values that are not NaN, and NaN where there is none."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=axis) / np.isfinite(values).sum(axis=axis))


def spaced_indices(count: int, most: int) -> list[int]:
    """At most `most` of `count` indices, evenly spaced from the first to the last."""
    return [*map(int, np.unique(np.linspace(0, count - 1, min(count, most)).round()))]
