"""Finding samples that are out of place."""

from itertools import pairwise

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing.geometry.vectors import lengths
from golfswing_builders.motion.filling.capture import Capture, is_seen
from golfswing_builders.motion.filling.links import Fault, Links, broken_links, find_links

_SMALLEST_LONE_SPIKE_M = 0.015
_SMALLEST_JUMP_M = 0.025
# Partners whose distance strays by up to this, as along a limb, can tell which side of a jump is wrong.
_LOOSEST_M = 0.03
_PARTNERS = 5


def remove_spikes(capture: Capture) -> tuple[Floats, list[Fault]]:
    """The positions (F, M, 3), with a gap for each sample that is out of place."""
    positions_m = capture.positions_m
    wrong = _ends_at_fault(positions_m, find_links(capture))
    for marker, path in enumerate(positions_m.swapaxes(0, 1)):
        wrong[:, marker] |= _lone_spikes(path) | _displaced(capture, marker)
    faults = [Fault(*run, (marker,)) for marker, frames in enumerate(wrong.T) for run in runs(frames)]
    return np.where(wrong[..., None], np.nan, positions_m), faults


def _ends_at_fault(positions_m: Floats, links: Links) -> Mask:
    """(F, M): for each broken link, the end that is at fault, where that can be told."""
    strain = links.strain(positions_m)
    broken = broken_links(strain)
    wrong = np.zeros(positions_m.shape[:2], dtype=bool)
    for link in np.flatnonzero(broken.any(axis=0)):
        ends = links.ends[link].tolist()
        own = [links.of(end) for end in ends]
        for start, stop in runs(broken[:, link]):
            counts = [broken[start:stop, theirs].sum(axis=1).mean() for theirs in own]
            jerks = [_largest_jerk(positions_m[:, end], start, stop) for end in ends]
            for this, other in ((0, 1), (1, 0)):
                outvoted = counts[this] >= counts[other] + 0.5 and not jerks[other] > 2 * jerks[this]
                jumped = counts[this] > counts[other] - 0.5 and jerks[this] > 3 * jerks[other]
                if outvoted or jumped:
                    wrong[start:stop, ends[this]] = True
    return wrong


def _largest_jerk(path_m: Floats, start: int, stop: int) -> float:
    """The largest break in a path's smoothness at either end of a stretch; NaN if neither end is seen."""
    windows = (path_m[edge - 2 : edge + 2] for edge in (start, stop) if 2 <= edge <= len(path_m) - 2)
    return float(np.fmax.reduce([np.nan, *(lengths(np.diff(window, 3, axis=0))[0] for window in windows)]))


def _lone_spikes(path_m: Floats) -> Mask:
    """(F,): single samples far off an otherwise smooth path. These need no partner to be found."""
    wrong = np.zeros(len(path_m), dtype=bool)
    if len(path_m) < 9:
        return wrong
    # How far each sample is from the cubic through the two before it and the two after.
    off = np.pad(np.diff(path_m, 4, axis=0) / 6, ((2, 2), (0, 0)), constant_values=np.nan)
    size = lengths(off)
    spike_pattern = np.array([0, 1, -4, 6, -4, 1, 0])[:, None] / 6
    for frame in np.flatnonzero(size[3:-3] > _SMALLEST_LONE_SPIKE_M) + 3:
        rest = off[frame - 3 : frame + 4] - spike_pattern * off[frame]
        # A strike puts a kink in the path, but a small one beside the distance covered in a frame.
        step = lengths(path_m[frame + 1] - path_m[frame - 1]) / 2
        smooth = is_seen(rest).all() and lengths(rest).max() < size[frame] / 8
        wrong[frame] = smooth and size[frame] > step / 4
    return wrong


def _displaced(capture: Capture, marker: int) -> Mask:
    """(F,): stretches that a marker enters or leaves by a jump, as when it is taken for a reflection."""
    path = capture.positions_m[:, marker]
    wrong = np.zeros(len(path), dtype=bool)
    if not (jumps := _jumps(path)):
        return wrong
    spread = capture.spread_m[marker]
    partners = np.argsort(spread, kind="stable")[: min(_PARTNERS, (spread <= _LOOSEST_M).sum())]
    distances = lengths(capture.positions_m[:, partners] - path[:, None])
    strain = np.abs(distances - capture.length_m[marker, partners]) / (0.005 + 2 * spread[partners])

    def misfit(start: int, stop: int) -> float:
        worst = np.fmax.reduce(strain[start:stop], axis=1, initial=0)
        return float(np.median(worst))

    for start, stop in runs(is_seen(path)):
        edges = [start, *(frame for frame in jumps if start < frame < stop), stop]
        pieces = list(pairwise(edges))
        misfits = [misfit(*piece) for piece in pieces]
        for index, (first, last) in enumerate(pieces):
            beside = misfits[max(index - 1, 0) : index] + misfits[index + 1 : index + 2]
            if not beside or (index and wrong[first - 1]):
                continue
            # A jump away and back again says enough, unless it is the stretches beside it that misfit.
            returns = first in jumps and last in jumps and _cancel(jumps[first], jumps[last])
            if misfits[index] > 2 * min(beside) + 1 or (returns and not min(beside) > 2 * misfits[index] + 1):
                wrong[first:last] = True
    return wrong


def _jumps(path_m: Floats) -> dict[int, Floats]:
    """Each jump (3,) in an otherwise smooth path, by the first frame after it."""
    third = np.diff(path_m, 3, axis=0)
    jumps = {}
    # A jump leaves the pattern 1, −2, 1 in the third differences. A strike, which is a kink, leaves 1, −1.
    for middle in np.flatnonzero(lengths(third[1:-1]) > 2 * _SMALLEST_JUMP_M) + 1:
        jump = -third[middle] / 2
        if lengths(third[[middle - 1, middle + 1]] - jump).max() < lengths(jump) / 3:
            jumps[int(middle) + 2] = jump
    return jumps


def _cancel(first_m: Floats, second_m: Floats) -> bool:
    return bool(lengths(first_m + second_m) < 0.5 * lengths(first_m))
