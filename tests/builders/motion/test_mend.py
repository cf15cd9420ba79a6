"""On a made-up scene: a rigid five-marker club that swings, and one marker that moves on its own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.cases.gears import mend
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.motion.trial import build_motion
from golfswing_schemas.skeleton import GOLFPOSE, Provenance

LABELS = ("shaft", "hosel", "heel", "toe_down", "toe_up", "loner")
CLUB_M = np.array([[0, 0, -0.3], [0, 0, -0.9], [0, 0.01, -0.97], [0.09, 0, -1], [0.1, 0.02, -0.95]])
LONER = 5
STILL = 60


def scene(frames=300):
    """True positions (F, 6, 3) at 100 Hz. Nothing moves for the first `STILL` frames."""
    time = np.maximum(np.arange(frames) - STILL, 0) / 100
    swing = 1 - np.cos(5 * time)
    turn = Rotation.from_euler("xyz", np.column_stack([1.5 * swing, 0.3 * swing**2, 0.5 * swing]))
    club = CLUB_M @ turn.as_matrix().swapaxes(1, 2) + (0, 0, 1.2)
    loner = np.column_stack([1.5 - 0.4 * np.cos(7 * time), 0.3 * np.cos(4 * time), np.ones(frames)])
    return np.concatenate([club, loner[:, None]], axis=1)


TRUTH = scene()
MEASURED = TRUTH + np.random.default_rng(0).normal(0, 0.0003, TRUTH.shape)


def mended(positions):
    paths, report = mend(Markers(LABELS, positions, 100.0, 0.0), range(len(LABELS)))
    path, provenance = (np.stack(part, axis=1) for part in zip(*paths.values(), strict=True))
    return path, provenance, report


def hiding(frames, markers):
    positions = MEASURED.copy()
    positions[frames, markers] = np.nan
    return positions


def error_mm(path):
    return np.linalg.norm(path - TRUTH, axis=-1) * 1000


@given(st.lists(st.tuples(st.integers(0, 299), st.integers(1, 40), st.integers(0, 5)), max_size=4))
def test_measured_samples_stay_and_fills_are_near_the_truth(gaps):
    positions = MEASURED.copy()
    for start, size, marker in gaps:
        positions[start : start + size, marker] = np.nan
    path, provenance, report = mended(positions)
    seen = np.isfinite(positions[..., 0])
    assert np.array_equal(path[seen], positions[seen])
    assert np.array_equal(provenance == Provenance.MEASURED, seen)
    assert np.array_equal(provenance == Provenance.MISSING, np.isnan(path[..., 0]))
    assert np.nanmax(error_mm(path)) < 20
    assert not report.repairs


@pytest.mark.parametrize("frames", [slice(100, 200), slice(250, 300), slice(0, 90)])
@pytest.mark.parametrize("markers", [[3], [1, 4]])
def test_a_rigid_group_fills_long_gaps_and_the_ends_of_a_trial(frames, markers):
    path, provenance, _ = mended(hiding(frames, markers))
    assert (provenance[frames, markers] == Provenance.RIGID).all()
    assert error_mm(path)[frames, markers].mean() < 1.5


def test_a_lone_marker_is_interpolated_across_a_short_gap_only():
    path, provenance, _ = mended(hiding(np.r_[100:106, 150:170, 297:300], LONER))
    assert provenance[np.r_[100:106, 150:170, 297:300], LONER].tolist() == [3] * 6 + [0] * 23
    assert error_mm(path)[100:106, LONER].max() < 2


def test_markers_that_were_only_still_together_are_no_rigid_group():
    _, provenance, _ = mended(hiding(slice(STILL, None), LONER))
    assert not provenance[STILL + 3 :, LONER].any()


def test_the_estimated_error_is_near_the_true_one():
    positions = hiding(np.r_[100:120, 180:200], 0)
    path, provenance, report = mended(positions)
    true_mm = np.linalg.norm(path - MEASURED, axis=-1)[provenance > 1].mean() * 1000
    assert 0.5 < report.error_mm / true_mm < 2
    assert report.error_p95_mm > report.error_mm
    assert mended(MEASURED)[2].error_mm is None


@pytest.mark.parametrize(
    ("marker", "frames"), [(2, slice(150, 151)), (3, slice(150, 170)), (LONER, slice(90, 91))]
)
def test_a_spike_is_replaced(marker, frames):
    positions = MEASURED.copy()
    positions[frames, marker] += (0.04, 0.02, 0.03)
    path, provenance, report = mended(positions)
    assert np.array_equal(provenance != Provenance.MEASURED, (positions != MEASURED).any(axis=-1))
    assert error_mm(path).max() < 3
    assert [sentence.split()[0] for sentence in report.repairs] == [LABELS[marker]]


@pytest.mark.parametrize("frames", [slice(150, 151), slice(150, 190), slice(0, 20), slice(100, None)])
@pytest.mark.parametrize("pair", [[3, 4], [1, 2], [0, 3]])
def test_a_swap_is_undone_exactly(pair, frames):
    positions = MEASURED.copy()
    positions[frames, pair] = MEASURED[frames, pair[::-1]]
    path, provenance, report = mended(positions)
    assert np.array_equal(path, MEASURED)
    assert (provenance == Provenance.MEASURED).all()
    assert len(report.repairs) == 1


def test_a_swap_that_begins_and_ends_in_gaps_is_undone():
    positions = hiding(np.r_[147:150, 180:183], slice(1, 4))
    positions[150:180, [1, 3]] = MEASURED[150:180, [3, 1]]
    assert np.array_equal(mended(positions)[0][150:180], MEASURED[150:180])


def test_repairs_do_not_name_the_subject_and_can_be_turned_off():
    positions = MEASURED.copy()
    positions[150:160, [2, 3]] = MEASURED[150:160, [3, 2]]
    markers = Markers(tuple(f"Surname:{label}" for label in LABELS), positions, 100.0, 1.0)
    rules = {"heel": ("Surname:heel",)}
    assert build_motion(markers, rules).fill.repairs == (
        "heel and toe_down had each other's labels from 2.500 to 2.590 s, and were swapped back.",
    )
    assert np.array_equal(
        build_motion(markers, rules, fill=False).track.positions_m[:, GOLFPOSE.index("heel")], positions[:, 2]
    )


@pytest.mark.parametrize(
    "positions", [MEASURED[:1], hiding(2, 1)[:5], MEASURED * np.nan, hiding(slice(None), 2)]
)
def test_next_to_no_data(positions):
    markers = Markers(LABELS, positions, 100.0, 0.0)
    track = build_motion(markers, {label: (label,) for label in LABELS[:5]}).track
    assert np.array_equal(track.provenance[:, 17:] == Provenance.MEASURED, np.isfinite(positions[:, :5, 0]))
