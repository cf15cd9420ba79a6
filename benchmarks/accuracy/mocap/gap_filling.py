"""The error and speed of gap filling on the two real Gears swings.

From the repository's root: GOLFSWING_SAMPLES=... python -m benchmarks.accuracy.mocap.gap_filling
"""

import os
import time
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.cases import gears
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import build_motion

WINDOW = 36  # 100 ms


def tell(what: str, errors: list[np.ndarray]) -> None:
    pooled = np.concatenate([window.ravel() for window in errors])
    filled = pooled[np.isfinite(pooled)]
    sizes = f", mean {filled.mean():.1f} mm, worst sample {filled.max():.1f} mm" if len(filled) else ""
    print(f"{what}: {len(filled) / len(pooled):.0%} filled{sizes}; {len(errors)} windows")


def measure_errors(club: str, markers: Markers) -> None:
    for step in (1, 4):
        sampled = replace(markers, positions_m=markers.positions_m[::step], rate_hz=markers.rate_hz / step)
        top, impact = (index // step for index in gears.DOWNSWING[club])
        for size in (WINDOW // 4 // step, WINDOW // step):
            length_ms = size / sampled.rate_hz * 1000
            what = f"{club} at {sampled.rate_hz:.0f} Hz, whole head hidden for {length_ms:.0f} ms"
            stride = 4 // step
            for when, starts in (
                ("before", range(top, impact - size + 1)),
                ("across", range(impact - size + 1, impact + 1)),
            ):
                tell(
                    f"{what} {when} impact",
                    [gears.errors_mm(sampled, gears.HEAD, s, size) for s in starts[::stride]],
                )

    starts = gears.window_starts(club, WINDOW)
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
