"""The error and speed of gap filling on the two real Gears swings.

From the repository's root: GOLFSWING_SAMPLES=... python -m benchmarks.gap_filling
"""

import os
import time
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from golfswing_builders.mocap.markers import Markers
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import build_motion
from tests.builders.motion import gears

WINDOW = 36  # 100 ms


def tell(what: str, errors: list[np.ndarray]) -> None:
    pooled = np.concatenate([window.ravel() for window in errors])
    filled = pooled[np.isfinite(pooled)]
    print(
        f"{what}: mean {filled.mean():.1f} mm, 95% {np.percentile(filled, 95):.1f} mm, "
        f"worst window {max(window[np.isfinite(window)].mean() for window in errors):.1f} mm; "
        f"{len(errors)} windows, {len(pooled) - len(filled)} of {len(pooled)} samples left missing"
    )


def measure_errors(club: str, markers: Markers) -> None:
    starts = gears.window_starts(club, WINDOW)
    tell(f"{club}, whole head hidden", [gears.errors_mm(markers, gears.HEAD, s, WINDOW) for s in starts])

    slow = replace(markers, positions_m=markers.positions_m[::4], rate_hz=markers.rate_hz / 4)
    slow_starts = range(-(-starts[0] // 4), starts[-1] // 4 + 1)
    tell(
        f"{club}, the same at 90 Hz", [gears.errors_mm(slow, gears.HEAD, s, WINDOW // 4) for s in slow_starts]
    )

    for rate, step, sampled in ((360, 1, markers), (90, 4, slow)):
        impact, size = gears.DOWNSWING[club][1] // step, WINDOW // step
        across = [gears.errors_mm(sampled, gears.HEAD, s, size) for s in range(impact - size + 2, impact + 1)]
        filled = [window[np.isfinite(window)].mean() for window in across if np.isfinite(window).any()]
        print(
            f"{club}, whole head hidden across impact at {rate} Hz: {len(filled)} of {len(across)} windows "
            f"filled, off by {np.round(filled).tolist()} mm"
        )

    choices = [list(hidden) for count in (1, 2) for hidden in combinations(range(28, 33), count)]
    for bending in (False, True):
        paper = gears.with_paper_club(markers, bending=bending)
        tell(
            f"{club}, up to 2 of the paper's 5 club markers, {'bending' if bending else 'rigid'} shaft",
            [gears.errors_mm(paper, hidden, s, WINDOW) for hidden in choices for s in starts[::14]],
        )


def measure_speed(markers: Markers) -> None:
    rules = load_marker_set("gears", Path())
    there_and_back = np.concatenate([markers.positions_m, markers.positions_m[::-1]])
    for positions in (
        markers.positions_m,
        np.tile(there_and_back, (5, 1, 1)),
        np.tile(there_and_back, (20, 1, 1)),
    ):
        began = time.process_time()
        build_motion(replace(markers, positions_m=positions), rules)
        print(f"{len(positions)} frames: {time.process_time() - began:.2f} s of CPU")


if __name__ == "__main__":
    samples = Path(os.environ["GOLFSWING_SAMPLES"])
    for name in gears.DOWNSWING:
        measure_errors(name, gears.read_swing(samples, name))
    measure_speed(gears.read_swing(samples, "driver"))
