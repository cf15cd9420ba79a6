"""Directions."""

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats


def unit(vectors: ArrayLike) -> Floats:
    """(..., 3) of length 1, or NaN where there is no direction."""
    array = np.asarray(vectors)
    with np.errstate(invalid="ignore"):
        return np.asarray(array / np.sqrt((array * array).sum(axis=-1, keepdims=True)))
