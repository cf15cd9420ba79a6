"""Filling one marker's gaps, and deciding which fills are good enough to keep."""

import math
from collections.abc import Iterator

import numpy as np

from golfswing.arrays import Bytes, Floats, Ints, Mask
from golfswing.geometry.track import runs
from golfswing_builders.motion.filling.capture import Capture, is_seen
from golfswing_builders.motion.filling.estimate import (
    fuse,
    may_hide_impact,
    rigid_estimate,
    trajectory_estimate,
)
from golfswing_builders.motion.filling.impact import unreliable_head_fills
from golfswing_builders.motion.filling.references import choose_references
from golfswing_schemas.skeleton import Provenance

#: The longest gap that is crossed with no rigid reference.
_SHORT_GAP_S = 0.1
#: A sample is filled if its expected error is within this.
GOOD_M = 0.01
#: A gap with measured ends and a rigid reference, up to `_BRIDGE_S` long, is filled whole if within this.
_FAIR_M, _BRIDGE_S = 0.035, 0.25
# Frames solved together. The work grows with the cube of this, and in proportion to a trial's length.
_BLOCK = 48


def fill_marker(capture: Capture, marker: int, asked: Mask | None = None) -> tuple[Floats, Bytes]:
    """A marker's path (F, 3) and provenance (F,), with its gaps, or those of them `asked` (F,), filled."""
    path = capture.positions_m[:, marker].copy()
    measured = is_seen(path)
    provenance = np.where(measured, Provenance.MEASURED, Provenance.MISSING).astype(np.uint8)
    hidden = ~measured if asked is None else ~measured & asked
    if not hidden.any():
        return path, provenance

    places, error_m = _estimate(capture, marker, path, hidden, rigid_only=True)
    kept = error_m <= GOOD_M
    for start, stop in _inner_gaps(~measured, _BRIDGE_S * capture.rate_hz):
        if not (error_m[start:stop] > _FAIR_M).any():
            kept[start:stop] = np.isfinite(error_m[start:stop])
    kept &= ~unreliable_head_fills(capture, marker, np.where(measured[:, None], path, places), error_m)
    path[kept], provenance[kept] = places[kept], Provenance.RIGID

    # Where a rigid reference was too unsure, a curve would be no better.
    left = _short_gaps(path, capture.rate_hz) & hidden & np.isnan(error_m)
    places, error_m = _estimate(capture, marker, path, left, rigid_only=False)
    for start, stop in runs(left):
        if (error_m[start:stop] <= GOOD_M).all() and not may_hide_impact(path, capture.rate_hz, start, stop):
            path[start:stop], provenance[start:stop] = places[start:stop], Provenance.INTERPOLATED
    return path, provenance


def _estimate(
    capture: Capture, marker: int, path_m: Floats, hidden: Mask, rigid_only: bool
) -> tuple[Floats, Floats]:
    """Places (F, 3) and expected errors (F,) for the `hidden` frames that can be estimated, else NaN."""
    places, error_m = np.full(path_m.shape, np.nan), np.full(len(path_m), np.nan)
    measured = np.flatnonzero(is_seen(capture.positions_m[:, marker]))
    known, short = np.flatnonzero(is_seen(path_m)), _short_gaps(path_m, capture.rate_hz)
    for wanted in _blocks(hidden):
        references = choose_references(capture, marker, measured, wanted)
        references.sort(key=lambda reference: (not reference.rigid, reference.drift_m2.sum()))
        covered = np.full(len(wanted), not rigid_only)
        for reference in references:
            covered |= reference.usable & reference.rigid
        if not covered.any():
            continue
        estimates = [rigid_estimate(capture, marker, measured, wanted, reference) for reference in references]
        if short[wanted].any():
            estimates.append(trajectory_estimate(path_m, capture.rate_hz, known, wanted, short[wanted]))
        mean, error = fuse(estimates)
        places[wanted[covered]], error_m[wanted[covered]] = mean[covered], error[covered]
    return places, error_m


def _blocks(hidden: Mask) -> Iterator[Ints]:
    """The hidden frames in groups: gaps close together share one, and a long gap has several."""
    group: list[int] = []
    for start, stop in runs(hidden):
        for piece in np.array_split(np.arange(start, stop), math.ceil((stop - start) / _BLOCK)):
            if group and piece[-1] - group[0] >= _BLOCK:
                yield np.array(group)
                group = []
            group += piece.tolist()
    if group:
        yield np.array(group)


def _inner_gaps(hidden: Mask, longest: float) -> list[tuple[int, int]]:
    return [(a, b) for a, b in runs(hidden) if a > 0 and b < len(hidden) and b - a <= round(longest)]


def _short_gaps(path_m: Floats, rate_hz: float) -> Mask:
    short = np.zeros(len(path_m), dtype=bool)
    for start, stop in _inner_gaps(~is_seen(path_m), _SHORT_GAP_S * rate_hz):
        short[start:stop] = True
    return short
