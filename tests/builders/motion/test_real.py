from dataclasses import replace

import numpy as np
import pytest

from benchmarks.cases import gears
from benchmarks.cases.gears import mend
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.filling.gaps import GOOD_M
from golfswing_schemas.skeleton import Provenance

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("club", gears.DOWNSWING)
def test_the_grip_carries_a_head_that_is_briefly_hidden(samples, club):
    markers = gears.read_swing(samples, club)
    starts = gears.window_starts(club, 9)[10:-10:15]
    errors = np.hstack([gears.errors_mm(markers, gears.HEAD, start, 9) for start in starts])
    assert np.isfinite(errors).mean() > 0.9
    assert errors[np.isfinite(errors)].max() < 12


@pytest.mark.parametrize(
    ("step", "length_ms", "end_ms"), [(1, 200, -8), (4, 100, -14), (3, 50, 80), (1, 25, 3)]
)
def test_a_fast_head_is_right_or_absent(samples, step, length_ms, end_ms):
    """The grip's best guess in these gaps is 20 to 100 mm off."""
    markers = gears.read_swing(samples, "driver")
    markers = replace(markers, positions_m=markers.positions_m[::step], rate_hz=markers.rate_hz / step)
    size = round(length_ms / 1000 * markers.rate_hz)
    stop = round(gears.DOWNSWING["driver"][1] / step + end_ms / 1000 * markers.rate_hz)
    errors = gears.errors_mm(markers, gears.HEAD, stop - size, size)
    assert errors[np.isfinite(errors)].max(initial=0) < 15


@pytest.mark.parametrize("hidden", [[28], [28, 29], [28, 32], [30, 31]])
def test_the_papers_club_fills_two_of_its_markers(samples, hidden):
    markers = gears.with_paper_club(gears.read_swing(samples, "iron"), bending=False)
    assert gears.errors_mm(markers, hidden, 440, 36).mean() < 3


def test_toes_hidden_beside_three_markers_in_line_take_their_roll_from_the_body(samples):
    # The club alone cannot tell its roll here, and the fill is less exact than the 3 mm of the other pairs.
    markers = gears.with_paper_club(gears.read_swing(samples, "iron"), bending=False)
    assert gears.errors_mm(markers, [31, 32], 440, 36).mean() < 1000 * GOOD_M


@pytest.mark.parametrize(
    ("name", "wanted", "step"),
    [
        ("gears/driver.c3d", range(1, 35), 1),
        ("gears/driver.c3d", range(1, 35), 4),
        ("gears/iron.c3d", range(1, 35), 1),
        ("gears/iron.c3d", range(1, 35), 4),
        ("pose2sim/Pose2Sim_markers.trc", range(21), 1),
    ],
)
def test_sound_recordings_are_not_repaired(samples, name, wanted, step):
    markers = read_mocap(samples / name)
    markers = replace(markers, positions_m=markers.positions_m[::step], rate_hz=markers.rate_hz / step)
    mended, report = mend(markers, wanted)
    assert report.repairs == ()
    for marker, (path, provenance) in mended.items():
        seen = np.isfinite(markers.positions_m[:, marker, 0])
        assert np.array_equal(path[seen], markers.positions_m[seen, marker])
        assert np.array_equal(provenance == Provenance.MEASURED, seen)


def test_a_club_lost_as_it_strikes_stays_missing(samples):
    markers = gears.read_swing(samples, "driver")
    slow = replace(markers, positions_m=markers.positions_m[::4], rate_hz=90.0)
    assert np.isinf(gears.errors_mm(slow, gears.HEAD + gears.GRIP, 118, 2)[:3]).all()


def test_a_real_swap_is_found(samples):
    markers = read_mocap(samples / "c3d/walkingOptiTrack.c3d")
    mended, _ = mend(replace(markers, positions_m=markers.positions_m[1800:2100]), [2])
    assert np.array_equal(mended[2][0][152], markers.positions_m[1952, 4])
    assert np.linalg.norm(np.diff(mended[2][0][150:155], axis=0), axis=-1).max() < 0.02


@pytest.mark.parametrize("club", gears.DOWNSWING)
@pytest.mark.parametrize("step", [1, 4])
def test_a_head_hidden_across_impact_stays_missing_unless_part_of_it_is_seen(samples, club, step):
    markers = gears.read_swing(samples, club)
    markers = replace(markers, positions_m=markers.positions_m[::step], rate_hz=markers.rate_hz / step)
    start, size = (gears.DOWNSWING[club][1] - 18) // step, 36 // step
    assert np.isinf(gears.errors_mm(markers, gears.HEAD, start, size)).all()
    assert gears.errors_mm(markers, gears.HEAD[:1], start, size).mean() < 10
