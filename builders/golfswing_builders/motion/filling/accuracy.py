"""The accuracy of a trial's gap filling, by cross-validation: measured samples are hidden and filled."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from golfswing.arrays import Bytes, Floats, spaced_indices
from golfswing.geometry.track import runs
from golfswing.geometry.vectors import lengths
from golfswing_builders.motion.filling.capture import Capture, is_seen
from golfswing_builders.motion.filling.gaps import fill_marker
from golfswing_builders.motion.filling.references import EVIDENCE_S
from golfswing_schemas.skeleton import Provenance

_MOST_GAPS = 16
_LONGEST_S = 0.5
# Measured samples left on each side of a hidden stretch, for the fill to start from.
_MARGIN = 3


def trial_errors_mm(capture: Capture, provenances: Mapping[int, Bytes]) -> Floats:
    """Errors of fills like the real ones: each filled gap is repeated just before it and just after it.

    `provenances` has the (F,) of each filled marker.
    """
    gaps = [
        (marker, start, stop)
        for marker, provenance in provenances.items()
        for start, stop in runs(provenance != Provenance.MEASURED)
        if provenance[start:stop].any()
    ]
    errors = [_held_out_errors(capture, *gaps[index]) for index in spaced_indices(len(gaps), _MOST_GAPS)]
    return np.concatenate([[], *errors])


def _held_out_errors(capture: Capture, marker: int, start: int, stop: int) -> Floats:
    stretches = runs(is_seen(capture.positions_m[:, marker]))
    longest = max(b - a for a, b in stretches) - 2 * _MARGIN
    size = min(stop - start, round(_LONGEST_S * capture.rate_hz), longest // 2)
    if size < 1:
        return np.empty(0)
    long_enough = [(a, b) for a, b in stretches if b - a >= size + 2 * _MARGIN]
    # Clear of the real gap by up to its own length, so that the two do not make one longer gap.
    before = [max(b - size - max(size, _MARGIN), a + _MARGIN) for a, b in long_enough if b <= start][-1:]
    after = [min(a + max(size, _MARGIN), b - size - _MARGIN) for a, b in long_enough if a >= stop][:1]
    # Whatever was hidden along with the marker is hidden again.
    hidden = ~is_seen(capture.positions_m[start : start + size])
    reach = round(EVIDENCE_S * capture.rate_hz)
    errors: list[float] = []
    for first in before + after:
        window = slice(max(first - reach, 0), first + size + reach)
        frames = slice(first - window.start, first - window.start + size)
        positions = capture.positions_m[window].copy()
        truth = positions[frames, marker].copy()
        positions[frames][hidden] = np.nan
        asked = np.zeros(len(positions), dtype=bool)
        asked[frames] = True
        held_out = replace(capture, positions_m=positions, activity_mps=capture.activity_mps[window])
        error = lengths(fill_marker(held_out, marker, asked)[0][frames] - truth) * 1000
        errors.extend(error[np.isfinite(error)])
    return np.array(errors)
