"""Links between markers that keep their distance, and the frames in which one is broken."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.track import runs
from golfswing.geometry.vectors import lengths
from golfswing_builders.motion.filling.capture import RIGID_SPREAD_M, Capture

_LINKS_PER_MARKER = 6


@dataclass(frozen=True, eq=False)
class Links:
    """`ends` (L, 2) are markers, `length_m` (L,) their usual distance and `slack_m` (L,) its leeway."""

    ends: Ints
    length_m: Floats
    slack_m: Floats

    def strain(self, positions_m: Floats) -> Floats:
        """(F, L): each link's change of length in units of its slack, NaN where an end is hidden."""
        strain = np.empty((len(positions_m), len(self.ends)))
        for link, (a, b) in enumerate(self.ends):
            strain[:, link] = lengths(positions_m[:, a] - positions_m[:, b])
        return (strain - self.length_m) / self.slack_m

    def of(self, *markers: int) -> Mask:
        """(L,): the links that end at any of the markers."""
        return np.asarray(np.isin(self.ends, markers).any(axis=1))

    def only(self, chosen: Mask) -> "Links":
        return Links(self.ends[chosen], self.length_m[chosen], self.slack_m[chosen])


@dataclass(frozen=True)
class Fault:
    """From frame `start` up to `stop`: two `markers` had each other's labels, or one was out of place."""

    start: int
    stop: int
    markers: tuple[int, ...]


def find_links(capture: Capture) -> Links:
    """Each marker's stiffest partners."""
    pairs = {
        (min(marker, other), max(marker, other))
        for marker, spread in enumerate(capture.spread_m)
        for other in np.argsort(spread, kind="stable")[:_LINKS_PER_MARKER].tolist()
        if spread[other] <= RIGID_SPREAD_M
    }
    ends = np.array(sorted(pairs), dtype=np.int64).reshape(-1, 2)
    length, spread = capture.length_m[*ends.T], capture.spread_m[*ends.T]
    # Room for a marker that is half hidden, for a shaft that bends, and for skin.
    return Links(ends, length, 0.006 + 0.015 * length + 5 * spread)


def broken_links(strain: Floats) -> Mask:
    """(F, L): where a link is off its length by over its slack, in stretches that start and end suddenly.

    Real bodies stretch and recover gradually, however far.
    """
    broken = np.zeros(strain.shape, dtype=bool)
    for link in np.flatnonzero((np.abs(strain) > 1).any(axis=0)):
        frames = np.flatnonzero(np.isfinite(strain[:, link]))
        values = strain[frames, link]
        for start, stop in runs(np.abs(values) > 1):
            sudden = _is_sudden(frames, values, start, -1) and _is_sudden(frames, values, stop - 1, 1)
            if sudden and stop - start < len(frames):
                broken[frames[start:stop], link] = True
    return broken


def _is_sudden(frames: Ints, values: Floats, inside: int, outward: int) -> bool:
    """Whether a stretch's end is a jump from a steady link, or is not seen."""
    outside, beyond = inside + outward, inside + 2 * outward
    if not 0 <= outside < len(values):
        return True
    jump = abs(values[inside] - values[outside])
    if abs(frames[inside] - frames[outside]) > 1:
        # Behind a gap the change may have been gradual, so it has to be a large one.
        return bool(jump > 2)
    before = abs(values[outside] - values[beyond]) if 0 <= beyond < len(values) else 0
    return bool(jump > max(0.7, 3 * before))
