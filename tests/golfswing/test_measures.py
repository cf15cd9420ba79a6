import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from golfswing import GolfSwingError
from golfswing.swing import measures
from golfswing_builders.simulator import draw_golfer, draw_swing, true_keypoints
from golfswing_schemas.skeleton import COCO_17

UP = (0, 0, 1)


def address_and_top():
    """Facing +x, so the left is +y. At the top the hips face 45° to the right, the tilted chest 90°."""
    poses = np.zeros((2, 22, 3))
    poses[:, [4, 1]] = [[(0, 0.1, 1), (0, -0.1, 1)], [(0.1, 0.1, 1), (-0.1, -0.1, 1)]]
    poses[:, [11, 14]] = [[(0, 0.2, 1.5), (0, -0.2, 1.5)], [(0.2, 0, 1.4), (-0.2, 0, 1.6)]]
    poses[:, 17], poses[:, 18:] = (0, 0, 1), np.array([(0.3, 0, 0.6), (0.3, 2, 0.6)])[:, None]
    return poses


@given(st.integers(0, 2**31))
def test_turns_worked_out_on_paper_in_any_frame(seed):
    turn = Rotation.random(random_state=seed).as_matrix()
    poses, up = address_and_top() @ turn + 3, 9.8 * np.array(UP) @ turn
    assert measures.pelvis_turn_deg(poses, up) == pytest.approx([0, 45], abs=1e-9)
    assert measures.chest_turn_deg(poses, up) == pytest.approx([0, 90], abs=1e-9)
    assert measures.x_factor_deg(poses, up) == pytest.approx([0, 45], abs=1e-9)
    assert measures.chest_turn_deg(poses, up, address=1, handedness="left") == pytest.approx(
        [90, 0], abs=1e-9
    )


def test_the_club_worked_out_on_paper():
    poses = address_and_top()
    assert measures.shaft_direction(poses)[0] == pytest.approx([0.6, 0, -0.8])
    poses[1, 20] = poses[1, 4] = np.nan
    speed = measures.club_head_speed_mps(poses, np.array([1, 1.05]))
    assert (
        np.isnan(speed[0]) and speed[1] == pytest.approx(40) and np.isnan(measures.x_factor_deg(poses, UP)[1])
    )
    with pytest.raises(GolfSwingError, match="coco-17 has no club"):
        measures.shaft_direction(poses[:, :17], COCO_17)


def test_a_simulated_backswing_turns_the_positive_way():
    swing = draw_swing(draw_golfer(1), 2)
    poses = true_keypoints(swing, np.array([0, swing.top_s, swing.finish_s]))
    pelvis, chest = measures.pelvis_turn_deg(poses, UP), measures.chest_turn_deg(poses, UP)
    assert 20 < pelvis[1] < chest[1] < 130 and pelvis[2] < -45
