"""Points that hold one value, or leave their body, are gaps."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.cases import faults
from golfswing_builders.motion.trial import build_motion
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.motion.trials import RULES, simulated

BALANCE = "pose2sim/Pose2Sim_markers.trc"


def held(markers, labels, frames, source):
    positions, columns = markers.positions_m.copy(), [markers.labels.index(label) for label in labels]
    positions[frames, columns] = positions[source, columns]
    return replace(markers, positions_m=positions)


@pytest.mark.parametrize(
    ("labels", "frames", "source"),
    [
        (("Head", "Nose"), slice(11, None), 10),
        (("Head", "Nose"), slice(None), 10),
        (("Nose",), slice(0, 40), 40),
        (("LWrist", "LElbow"), slice(31, 45), 30),
        (None, slice(31, 50), 30),
    ],
)
def test_a_held_point_is_never_called_measured(samples, labels, frames, source):
    markers, rules = faults.recording(samples, BALANCE)
    truth = build_motion(markers, rules).track
    motion = build_motion(held(markers, labels or markers.labels, frames, source), rules)
    measured_mm, filled_mm = faults.worst_errors_mm(motion.track, truth)
    assert measured_mm < 1
    assert filled_mm < 50
    assert set(motion.frozen) == set(labels or markers.labels)
    assert "only repeat a value" in motion.notes[0]


@pytest.mark.parametrize("name", faults.REAL)
def test_real_recordings_hold_no_point_even_when_rounded_to_millimetres(samples, name):
    markers, rules = faults.recording(samples, name)
    assert not build_motion(markers, rules, fill=False).frozen
    rounded = build_motion(replace(markers, positions_m=markers.positions_m.round(3)), rules, fill=False)
    assert sum(rounded.frozen.values()) < 0.002 * markers.positions_m[..., 0].size


def test_a_planted_foot_is_kept():
    markers = simulated()
    foot = next(label for label in markers.labels if label.endswith("left_leg18"))
    assert not build_motion(held(markers, [foot], slice(1, 80), 0), RULES, fill=False).frozen


@pytest.mark.parametrize("frames", [slice(60, None), slice(20, None)])
def test_a_head_that_drifts_off_its_body_is_dropped(samples, frames):
    markers, rules = faults.recording(samples, BALANCE)
    positions = markers.positions_m.copy()
    drift_m = np.linspace(0, 6, len(positions[frames])).clip(0, 0.8)
    positions[frames, markers.labels.index("Head"), 1] += drift_m
    track = build_motion(replace(markers, positions_m=positions), rules, fill=False).track
    assert not track.provenance[frames, GOLFPOSE.index("head")][drift_m > 0.5].any()
    assert track.provenance[: frames.start, GOLFPOSE.index("head")].all()
