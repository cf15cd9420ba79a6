"""From a text file's Time column to an even clock."""

from collections.abc import Sequence

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.geometry.track import resample
from golfswing_builders.mocap.text.table import Row, number
from golfswing_schemas.errors import GolfSwingError

# Later than any clock, even one that counts from 1970.
_LATEST_S = 1e10
# Uneven samples are taken as one stream while each step is within these shares of the mean step.
_SHORTEST_STEP, _LONGEST_STEP = 0.25, 2.5


def on_even_clock(
    rows: Sequence[Row], frames: Ints, positions: Floats, stated_hz: float
) -> tuple[Floats, float, float]:
    """The `positions` (F, M, 3) evenly sampled, their rate, and the first one's time.

    `rows` hold the time in their second cell, and `frames` are their numbers. Times that only rounding makes
    uneven leave the positions as they are. Those of a webcam's clock, for which Caliscope also cuts the
    stated rate to a whole number, are resampled.
    """
    times = np.array([number(row.cell(1)) for row in rows])
    times[np.abs(times) >= _LATEST_S] = np.nan
    counts = frames - frames[0]
    decimals = next((d for d in range(6) if np.allclose(times.round(d), times, rtol=0, atol=1e-9)), 6)
    digit_s = 10.0**-decimals
    starts = times - counts / stated_hz
    # Rounding can put two rows one printed digit apart. Where that is a whole frame, nothing was rounded.
    whole_frame = np.isclose(digit_s * stated_hz, 1)
    slack_s = 0.5 / stated_hz if whole_frame else max(1.001 * digit_s, 0.02 / stated_hz)
    astray = ~(np.abs(starts - starts[0]) <= slack_s)
    if not astray.any():
        start_s = float(starts.min() + starts.max()) / 2
        snapped_s = round(start_s * stated_hz) / stated_hz
        on_a_frame = np.abs(starts - snapped_s).max() <= 0.501 * digit_s
        return positions, stated_hz, snapped_s if on_a_frame else start_s

    if len(times) > 1 and (np.diff(times) > 0).all():
        rate_hz = float(counts[-1] / (times[-1] - times[0]))
        steps = np.diff(times) / np.diff(counts) * rate_hz
        if abs(rate_hz - stated_hz) < 1 and steps.min() >= _SHORTEST_STEP and steps.max() <= _LONGEST_STEP:
            since_s = np.interp(np.arange(len(positions)), counts, times - times[0])
            if np.abs(times - times[0] - counts / rate_hz).max() > 1.001 * digit_s:
                positions = resample(since_s, positions, np.arange(len(positions)) / rate_hz)
            return positions, rate_hz, float(times[0])
    row = rows[int(astray.argmax())]
    raise GolfSwingError(
        f"line {row.line}: the time {row.cell(1)!r} does not fit frame {row.cell(0)} at a rate of "
        f"{stated_hz:g} Hz. Correct the header's rate or the Time column."
    )
