"""The moment at which a signal crosses zero, by which most events are timed."""

import math

import numpy as np

from golfswing.arrays import Floats, Mask


def rising_crossing(
    signal: Floats, start: float, stop: float, *, last: bool = False, seen: Mask | None = None
) -> float | None:
    """The frame, with its fraction, at which a signal (F,) first or last rises through zero in a range.

    None if it never does, or does so next to a frame that is not `seen` (F,).
    """
    first = max(int(start), 0)
    part = signal[first : math.ceil(stop) + 1]
    rises = np.flatnonzero((part[:-1] <= 0) & (part[1:] > 0))
    if not len(rises):
        return None
    at = first + int(rises[-1 if last else 0])
    if seen is not None and not seen[at : at + 2].all():
        return None
    return at + float(signal[at] / (signal[at] - signal[at + 1]))
