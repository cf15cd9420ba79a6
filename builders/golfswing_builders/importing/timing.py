"""What can be said of a swing whose frame rate is not certain."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats
from golfswing.geometry.track import Track
from golfswing.swing import find_swings, phases
from golfswing_schemas.skeleton import Provenance

_UP = np.array([0.0, 0.0, 1.0])


def phases_and_swings(
    world_m: Floats, rates_hz: Sequence[float]
) -> tuple[NDArray[np.str_], list[dict[str, Any]]]:
    """The phases (F,) of points (F, 22, 3) with z up, and columns of the `swings` table.

    Only what comes out the same at every possible rate is kept. No time or speed does.
    """
    if not rates_hz:
        return np.full(len(world_m), ""), []
    provenance = np.where(np.isfinite(world_m).all(axis=-1), Provenance.UNKNOWN, Provenance.MISSING)
    tracks = [Track(world_m, provenance.astype(np.uint8), rate_hz, 0.0) for rate_hz in rates_hz]
    found = [find_swings(track, _UP) for track in tracks]
    told = np.array(
        [phases(track, swings, track.times_s) for track, swings in zip(tracks, found, strict=True)]
    )
    hands = {tuple(swing.handedness for swing in swings) for swings in found}
    agreed = hands.pop() if len(hands) == 1 else ()
    rows = [{"swing": number, "handedness": hand} for number, hand in enumerate(agreed, start=1)]
    return np.array(np.where((told == told[0]).all(axis=0), told[0], "").tolist()), rows
