"""The one type that every mocap reader returns."""

from dataclasses import dataclass

from golfswing.arrays import Floats


@dataclass(frozen=True, eq=False)
class Markers:
    """Evenly sampled markers: `positions_m` is (frames, markers, 3), NaN in a gap.

    `start_s` is the first sample's time on the mocap clock.
    """

    labels: tuple[str, ...]
    positions_m: Floats
    rate_hz: float
    start_s: float
