"""How often the body check passes sound trials, and catches wrong ones.

From the repository's root: GOLFSWING_SAMPLES=... python -m benchmarks.accuracy.mocap.body_check
"""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.cases import faults
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.simulator import record_markers, training_swing
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.keypoint_rules import Rules

SWAPS = {
    "left and right, all": faults.sides(*faults.PAIRS),
    "left and right, legs": faults.sides("hip", "knee", "foot"),
    "left and right, arms": faults.sides("shoulder", "elbow", "wrist"),
    **{f"left and right {pair}": faults.sides(pair) for pair in faults.PAIRS},
    "knee and ankle": [("left_knee", "left_foot")],
    "elbow and wrist": [("right_elbow", "right_wrist")],
    "shoulder and elbow": [("left_shoulder", "left_elbow")],
    "grip and club head": [("shaft", "hosel")],
}


def is_refused(markers: Markers, rules: Rules) -> bool:
    try:
        build_motion(markers, rules, fill=False)
    except GolfSwingError:
        return True
    return False


def measure_swaps(kind: str, trials: dict[str, tuple[Markers, Rules]]) -> None:
    plain = {name: faults.as_keypoints(*trial) for name, trial in trials.items()}
    for mistake, pairs in SWAPS.items():
        able = {
            name: (markers, rules)
            for name, (markers, rules) in plain.items()
            if np.isfinite(markers.positions_m[:, markers.labels.index(pairs[0][0].upper())]).any()
        }
        missed = [
            name for name, (m, rules) in able.items() if not is_refused(m, faults.swapped(rules, *pairs))
        ]
        print(f"{kind}, {mistake}: {len(able) - len(missed)} of {len(able)} refused", *missed[:5])
    wrong = [
        is_refused(replace(markers, positions_m=markers.positions_m * factor), rules)
        for markers, rules in trials.values()
        for factor in (0.001, 0.1, 10, (1, 1, -1))
    ]
    print(f"{kind}, wrong unit or mirrored: {sum(wrong)} of {len(wrong)} refused")


def measure_displacements(name: str, markers: Markers, rules: Rules) -> None:
    """Each marker in turn is 150 mm off for a sixth of a second, at a random time and direction."""
    truth, rng, size = (
        build_motion(markers, rules).track,
        np.random.default_rng(0),
        round(markers.rate_hz / 6),
    )
    outcomes: Counter[str] = Counter()
    filled_mm = []
    for label in markers.labels:
        start, direction = rng.integers(len(markers.positions_m) - size), rng.normal(size=3)
        wrong = faults.displaced(
            markers, label, slice(start, start + size), 0.15 * direction / np.linalg.norm(direction)
        )
        measured_mm, worst_fill_mm = faults.worst_errors_mm(build_motion(wrong, rules).track, truth)
        outcomes["removed" if measured_mm < 5 else f"kept {label}"] += 1
        filled_mm.append(worst_fill_mm)
    print(f"{name}, 150 mm off: {dict(outcomes)}; worst refilled sample {max(filled_mm):.0f} mm")


def measure_sound(count: int) -> dict[str, tuple[Markers, Rules]]:
    rules = load_marker_set("golfpose", Path())
    trials = {str(n): (record_markers(training_swing(n), seed=n), rules) for n in range(count)}
    refused = [name for name, trial in trials.items() if is_refused(*trial)]
    motions = [build_motion(*trial) for name, trial in trials.items() if name not in refused]
    print(
        f"simulated, sound: {len(refused)} of {count} refused {refused}; "
        f"{sum(sum(motion.dropped.values()) for motion in motions)} samples dropped; "
        f"{sum(len(motion.fill.repairs) for motion in motions)} repairs"
    )
    return trials


if __name__ == "__main__":
    samples = Path(os.environ["GOLFSWING_SAMPLES"])
    real = {name: faults.recording(samples, name) for name in faults.REAL}
    measure_swaps("real", real)
    measure_swaps("simulated", dict(list(measure_sound(100).items())[:30]))
    for name, trial in real.items():
        measure_displacements(name, *trial)
