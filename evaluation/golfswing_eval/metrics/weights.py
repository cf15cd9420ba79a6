"""Weights on the frames, by which one pass over the matches scores all groups, or all resamplings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from golfswing.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Weights:
    """R ways to weigh the frames. Each frame belongs to one of U units, such as a swing or a camera."""

    #: (frames,) Each frame's unit, and (R, U) how many times each unit counts.
    unit: Ints
    of_unit: Floats
    #: Resamplings give only a spread, so their figures may be approximate.
    exact: bool = True

    @classmethod
    def equal(cls, frames: int) -> Self:
        return cls(np.zeros(frames, np.int64), np.ones((1, 1)))

    def unit_sums(self, frame: Ints, values: Floats) -> Floats:
        """(U, M) from `values` (N, M), whose rows belong to the frames `frame` (N,)."""
        unit, count = self.unit[frame], self.of_unit.shape[1]
        return np.column_stack([np.bincount(unit, column, count) for column in values.T]).astype(np.float64)

    def totals(self, frame: Ints, values: Floats) -> Floats:
        """(R, M) The weighted sums of the same."""
        return self.of_unit @ self.unit_sums(frame, values)


#: From weights to each metric's R values, NaN where undefined.
MetricFunction = Callable[[Weights], dict[str, Floats]]
