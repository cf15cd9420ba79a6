"""The one type that every mocap reader returns."""

from dataclasses import dataclass

from golfswing.arrays import Floats
from golfswing_schemas import limits

KINDS = "C3D, TRC, the CSV of Vicon's Nexus or OptiTrack's Motive, and the TSV of Qualisys's QTM"


@dataclass(frozen=True, eq=False)
class Markers:
    """Evenly sampled markers: `positions_m` is (frames, markers, 3), NaN in a gap.

    `start_s` is the first sample's time on the mocap clock.
    """

    labels: tuple[str, ...]
    positions_m: Floats
    rate_hz: float
    start_s: float


def check_size(frames: int, markers: int) -> None:
    """Refuse a trial that is past the limits, before memory is spent on it."""
    limits.MARKERS.check(markers)
    limits.MOCAP_FRAMES.check(frames)
    limits.MOCAP_POSITIONS.check(frames * markers)


def is_frame_rate(rate_hz: float) -> bool:
    """Whether any mocap system could have this rate."""
    return 1 <= rate_hz <= 100_000
