"""From a file's numbers to metres, with gaps as NaN."""

import numpy as np

from golfswing.arrays import Floats
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units

PER_METRE = {"mm": 1000.0, "cm": 100.0, "m": 1.0}
# In any unit. Bytes that are read out of step give such numbers.
_ABSURD = 1e9
_SPELT_OUT = {
    f"{prefix}{metre}"[:size]: unit
    for prefix, unit in (("milli", "mm"), ("centi", "cm"), ("", "m"))
    for metre in ("meter", "meters", "metre", "metres")
    for size in (None, 4)  # Old C3D writers cut units to four letters.
}


def to_metres(positions: Floats, stated: str, given: Units | None) -> Floats:
    """Positions (F, M, 3) in the units that the file `stated`, or else in those the user has `given`."""
    stated = stated.strip().lower()
    stated = _SPELT_OUT.get(stated, stated)
    if not stated and not given:
        raise GolfSwingError(
            'the file states no units. Give them: in a recipe, units = "mm" (or "cm", "m") under [mocap].'
        )
    if stated and stated not in PER_METRE:
        raise GolfSwingError(f"its units are {stated!r}. Export it in mm, cm or m.")
    if stated and given and stated != given:
        raise GolfSwingError(
            f'the file is in {stated}, but units = "{given}" was given. Remove `units`: '
            "it is only for a file that states none."
        )
    # Some writers mark a gap with three exact zeros.
    gap = ~np.isfinite(positions).all(axis=-1) | (positions == 0).all(axis=-1)
    if (absurd := ~gap & (np.abs(positions) > _ABSURD).any(axis=-1)).any():
        frame, marker = np.argwhere(absurd)[0]
        raise GolfSwingError(
            f"its samples are damaged: marker {marker + 1} has a coordinate of "
            f"{np.abs(positions[frame, marker]).max():.3g} in sample {frame + 1}. Copy or export it again."
        )
    return np.where(gap[..., None], np.nan, positions / PER_METRE[given or stated])
