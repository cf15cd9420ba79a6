"""Finding samples that are out of place."""

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing_builders.motion.filling.capture import is_seen, lengths
from golfswing_builders.motion.filling.links import Fault, Links, snapped

_SMALLEST_LONE_SPIKE_M = 0.015


def remove_spikes(positions_m: Floats, links: Links) -> tuple[Floats, list[Fault]]:
    """Turn into gaps the samples that are out of place."""
    wrong = _blamed(positions_m, links)
    for marker, path in enumerate(positions_m.swapaxes(0, 1)):
        wrong[:, marker] |= _lone_spikes(path)
    faults = [Fault(*run, (marker,)) for marker, frames in enumerate(wrong.T) for run in runs(frames)]
    return np.where(wrong[..., None], np.nan, positions_m), faults


def _blamed(positions_m: Floats, links: Links) -> Mask:
    """(F, M): for each snapped link, the end that is at fault, where that can be told."""
    strain = links.strain(positions_m)
    broken = snapped(strain)
    wrong = np.zeros(positions_m.shape[:2], dtype=bool)
    for link in np.flatnonzero(broken.any(axis=0)):
        ends = links.ends[link].tolist()
        own = [links.of(end) for end in ends]
        for start, stop in runs(broken[:, link]):
            counts = [broken[start:stop, theirs].sum(axis=1).mean() for theirs in own]
            jolts = [_jolt(positions_m[:, end], start, stop) for end in ends]
            for this, other in ((0, 1), (1, 0)):
                outvoted = counts[this] >= counts[other] + 0.5 and not jolts[other] > 2 * jolts[this]
                jumped = counts[this] > counts[other] - 0.5 and jolts[this] > 3 * jolts[other]
                if outvoted or jumped:
                    wrong[start:stop, ends[this]] = True
    return wrong


def _jolt(path_m: Floats, start: int, stop: int) -> float:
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
    echo = np.array([0, 1, -4, 6, -4, 1, 0])[:, None] / 6
    for frame in np.flatnonzero(size[3:-3] > _SMALLEST_LONE_SPIKE_M) + 3:
        rest = off[frame - 3 : frame + 4] - echo * off[frame]
        # A strike puts a kink in the path, but a small one beside the distance covered in a frame.
        step = lengths(path_m[frame + 1] - path_m[frame - 1]) / 2
        smooth = is_seen(rest).all() and lengths(rest).max() < size[frame] / 8
        wrong[frame] = smooth and size[frame] > step / 4
    return wrong
