from pathlib import Path

import numpy as np
import pytest

from golfswing_builders.mocap.markers import Markers
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.simulator import (
    MARKERS,
    draw_golfer,
    draw_swing,
    record_markers,
    true_keypoints,
    true_markers,
)
from golfswing_builders.simulator.body.segments import SEGMENT

SWING = draw_swing(draw_golfer(7), 7)
TIMES = np.arange(round(SWING.duration_s * 100) + 1) / 100


def test_the_papers_marker_set_gives_the_true_keypoints_even_between_samples():
    markers = Markers(MARKERS, true_markers(SWING, TIMES), 100, 0)
    track = build_motion(markers, load_marker_set("golfpose", Path()), fill=False).track
    assert len(MARKERS) == 28 + 5
    assert track.positions_m == pytest.approx(true_keypoints(SWING, TIMES), abs=1e-12)
    between = TIMES[:-1] + 0.005
    assert track.at(between)[0] == pytest.approx(true_keypoints(SWING, between), abs=5e-4)


def test_a_prime_is_on_the_back():
    points = dict(zip(MARKERS, true_markers(SWING, [0])[0], strict=True))
    forward = SWING.pose([0]).rotations[0, SEGMENT["pelvis"], :, 0]
    primed = [name for name in MARKERS if name.endswith("'")]
    assert len(primed) == 9
    for name in primed:
        assert (points[name[:-1]] - points[name]) @ forward > 0.06, name


def test_skin_moves_and_the_club_is_rigid():
    paths = dict(zip(MARKERS, true_markers(SWING, TIMES).swapaxes(0, 1), strict=True))

    def stretch(a, b):
        return np.ptp(np.linalg.norm(paths[a] - paths[b], axis=-1))

    assert stretch("shaft", "toe_up") < 1e-9
    assert 0.0005 < stretch("center1", "center3'") < 0.03


def test_a_recording_has_noise_and_short_gaps():
    recorded = record_markers(SWING, 0)
    error = recorded.positions_m - true_markers(SWING, TIMES)
    assert (recorded.rate_hz, recorded.start_s) == (100, 0)
    assert np.nanstd(error) == pytest.approx(0.0003, rel=0.05)
    missing = np.isnan(error).any(axis=-1).sum(axis=0)
    assert missing[:28].any() and missing[28:].any() and missing.max() < 10
    assert np.isfinite(record_markers(SWING, 0, gaps=False).positions_m).all()
