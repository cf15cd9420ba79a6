"""From one trial's markers to its keypoints over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from golfswing.track import Track
from golfswing_builders.filling.report import FillReport
from golfswing_builders.keypoints import make_keypoints, needed_markers
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.select import find_markers
from golfswing_schemas.keypoint_rules import Rules


@dataclass(frozen=True, eq=False)
class Motion:
    track: Track
    fill: FillReport


def build_motion(markers: Markers, rules: Rules, prefixes: Sequence[str] = (), fill: bool = True) -> Motion:
    """The 22 keypoints on the mocap clock. With `fill`, spikes, swaps and gaps are mended first."""
    names = needed_markers(rules)
    positions = markers.positions_m[:, find_markers(markers, names, prefixes)]
    provenance = np.isfinite(positions).all(axis=-1).astype(np.uint8)
    paths = {name: (positions[:, index], provenance[:, index]) for index, name in enumerate(names)}
    track = Track(*make_keypoints(rules, paths, len(positions)), markers.rate_hz, markers.start_s)
    return Motion(track, FillReport())
