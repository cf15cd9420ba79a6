"""Finding two markers that have each other's labels."""

from itertools import combinations

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing.geometry.vectors import lengths
from golfswing_builders.motion.filling.capture import is_seen
from golfswing_builders.motion.filling.links import Fault, Links, broken_links

# Markers nearer than this are one point under two names, and noise alone reverses the line between them.
_NEAREST_M = 0.01


def undo_swaps(positions_m: Floats, links: Links) -> tuple[Floats, list[Fault]]:
    """The positions (F, M, 3) with swapped labels put back."""
    positions, faults = positions_m.copy(), []
    broken = broken_links(links.strain(positions))
    markers = range(positions.shape[1])
    suspect = np.array([broken[:, links.of(marker)].any(axis=1) for marker in markers])
    linked = {(a, b) for a, b in links.ends.tolist()}
    for a, b in combinations(markers, 2):
        reversals = _reversals(positions[:, a], positions[:, b], (a, b) in linked)
        both_suspect = suspect[a] & suspect[b]
        if not (reversals.any() or both_suspect.any()):
            continue
        own = links.only(links.of(a) ^ links.of(b))
        ends = np.where(own.ends == a, b, np.where(own.ends == b, a, own.ends))
        as_is = np.abs(own.strain(positions))
        exchanged = np.abs(Links(ends, own.length_m, own.slack_m).strain(positions))
        swapped: Mask = np.zeros(len(positions), dtype=bool)
        # Labels change either in plain sight, which is a reversal, or while one of the two is lost.
        together = is_seen(positions[:, a] + positions[:, b])
        for part in (slice(*run) for run in runs(together)):
            if reversals[part].any():
                swapped[part] = _wrong_side(reversals[part], as_is[part], exchanged[part])
            elif both_suspect[part].any():
                swapped[part] = _wrong_throughout(as_is[part], exchanged[part])
        if swapped[np.flatnonzero(together)[: len(positions) // 4 + 1]].all():
            # A swap through most of the motion looks normal. Trials are taken to start rightly labelled.
            swapped = together & ~swapped
        positions[swapped, a], positions[swapped, b] = positions[swapped, b], positions[swapped, a]
        faults += [Fault(start, stop, (a, b)) for start, stop in runs(swapped)]
    return positions, faults


def _reversals(a_m: Floats, b_m: Floats, linked: bool) -> Mask:
    """(F,): the frames in which two markers have suddenly changed places."""
    apart = a_m - b_m
    size = lengths(apart[1:])
    reversals = np.append(False, (lengths(apart[1:] + apart[:-1]) < 0.8 * size) & (size > _NEAREST_M))
    if not linked:
        # A stray point that leaps past a marker reverses the line too, but it moves their midpoint.
        for frame in np.flatnonzero(reversals):
            middle = (a_m[max(frame - 2, 0) : frame + 2] + b_m[max(frame - 2, 0) : frame + 2]) / 2
            jump_m = lengths(np.diff(middle, 3, axis=0))[0] if len(middle) == 4 else np.inf
            reversals[frame] = jump_m < 0.5 * size[frame - 1]
    return reversals


def _wrong_side(reversals: Mask, as_is: Floats, exchanged: Floats) -> Mask:
    """The swapped frames: those after an odd count of reversals, or the others.

    `as_is` and `exchanged` (F, L) are the strain of the two markers' links. Where they cannot tell, as in
    a symmetric cluster, the labels are taken to be right most of the time.
    """
    kept, changed = (np.nansum(np.minimum(strain, 2) ** 2, axis=1) for strain in (as_is, exchanged))
    odd = np.cumsum(reversals) % 2 == 1
    swapped: Mask = min(odd, ~odd, key=lambda side: float((changed - kept + 0.05)[side].sum()))
    no_worse = changed[swapped].mean() <= kept[swapped].mean() + 0.5
    return swapped if no_worse else np.zeros_like(swapped)


def _wrong_throughout(as_is: Floats, exchanged: Floats) -> bool:
    """Whether an exchange mends two links or more, for most of the time, and breaks next to none."""
    mended = ((as_is > 1) & (exchanged < 1)).sum(axis=1) >= 2
    return bool(mended.mean() > 0.5 and (exchanged > 1).sum() <= 0.1 * (as_is > 1).sum())
