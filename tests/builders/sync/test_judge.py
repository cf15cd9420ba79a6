import numpy as np
import pytest

from golfswing_builders.sync.club_fit import ClubFit, Shutter
from golfswing_builders.sync.judge import judge_club
from golfswing_builders.sync.scene import Scene
from tests.builders.sync.scenes import ask


@pytest.mark.parametrize(
    "stray, echoed, verdict", [(6, False, "passed"), (20, False, "unchecked"), (20, True, "failed")]
)
def test_stray_lines_refute_the_labels_only_if_their_neighbours_agree(clip, stray, echoed, verdict):
    misfits = np.full(60, 0.3)
    misfits[:: 60 // stray] = 12
    shutter = Shutter(np.zeros(2), np.zeros(2), misfits)
    fit = ClubFit(0, 1e-4, np.zeros(2), 0.01 * np.eye(2), shutter, misfits, misfits, np.full(60, echoed), 80)
    view = Scene(clip.track, clip.camera, (0, 0), (0, clip.track.end_s))
    assert judge_club(ask(clip.video, clip.track, clip.camera), view, fit).verdict == verdict
