"""Mending one subject's markers: swaps first, then spikes, then gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.motion.filling.accuracy import trial_errors_mm
from golfswing_builders.motion.filling.capture import is_seen, measure_pairs
from golfswing_builders.motion.filling.gaps import fill_marker
from golfswing_builders.motion.filling.links import Fault, find_links
from golfswing_builders.motion.filling.spikes import remove_spikes
from golfswing_builders.motion.filling.swaps import undo_swaps

_MOST_DESCRIBED = 50


@dataclass(frozen=True)
class FillReport:
    """The errors are of filled samples, estimated by hiding measured ones; None where nothing was filled.

    `repairs` has a sentence for each spike and swap.
    """

    error_mm: float | None = None
    error_p95_mm: float | None = None
    repairs: tuple[str, ...] = ()


def remove_faults(markers: Markers, wanted: Sequence[int]) -> tuple[Floats, tuple[str, ...]]:
    """The positions (F, M, 3) with swaps undone and a gap for each sample that is out of place.

    Also a sentence for each such repair to one of the `wanted` markers.
    """
    capture = measure_pairs(markers.positions_m, markers.rate_hz)
    positions, swaps = undo_swaps(capture.positions_m, find_links(capture))
    if swaps:
        capture = measure_pairs(positions, markers.rate_hz)
    positions, spikes = remove_spikes(capture)
    faults = [fault for fault in swaps + spikes if not set(wanted).isdisjoint(fault.markers)]
    repairs = [_describe(fault, markers) for fault in sorted(faults, key=lambda fault: fault.start)]
    if len(repairs) > _MOST_DESCRIBED:
        repairs[_MOST_DESCRIBED:] = [f"{len(repairs) - _MOST_DESCRIBED} more spikes and swaps were mended."]
    return positions, tuple(repairs)


def fill_gaps(markers: Markers, wanted: Sequence[int]) -> tuple[Floats, Bytes, FillReport]:
    """Positions (F, M, 3) and provenance (F, M), with the `wanted` markers filled. The others only help."""
    capture = measure_pairs(markers.positions_m, markers.rate_hz)
    positions, provenance = markers.positions_m.copy(), is_seen(markers.positions_m).astype(np.uint8)
    for marker in wanted:
        positions[:, marker], provenance[:, marker] = fill_marker(capture, marker)
    errors = trial_errors_mm(capture, {marker: provenance[:, marker] for marker in wanted})
    if not len(errors):
        return positions, provenance, FillReport()
    return positions, provenance, FillReport(float(errors.mean()), float(np.percentile(errors, 95)))


def _describe(fault: Fault, markers: Markers) -> str:
    first, last = (markers.start_s + frame / markers.rate_hz for frame in (fault.start, fault.stop - 1))
    when = f"at {first:.3f} s" if first == last else f"from {first:.3f} to {last:.3f} s"
    names = " and ".join(markers.labels[marker] for marker in fault.markers)
    if len(fault.markers) == 2:
        return f"{names} had each other's labels {when}, and were swapped back."
    return f"{names} was out of place {when}, which was treated as a gap."
