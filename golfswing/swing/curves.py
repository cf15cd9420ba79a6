"""Turns and speeds in each frame, from poses (F, K, 3) in metres. NaN marks a missing point, and stays NaN.

A turn is a rotation about the vertical. It is positive in the direction of the backswing: clockwise seen from
above for a right-handed golfer. `up` is the vertical in the poses' frame, (3,) or (F, 3), and that frame must
be right-handed, as a release's world and cameras are.
"""

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats
from golfswing.geometry.vectors import unit
from golfswing.swing.head import club_head, has_swings
from golfswing.swing.swing import Handedness
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton


def horizontal_line(poses_m: Floats, joint: str, up: ArrayLike, skeleton: Skeleton = GOLFPOSE) -> Floats:
    """(F, 3) The line from the right to the left `joint`, such as "hip", as seen from above."""
    if not {f"left_{joint}", f"right_{joint}"} <= set(skeleton.keypoints):
        raise GolfSwingError(f"the skeleton {skeleton.name} has no left_{joint} and right_{joint}.")
    left, right = skeleton.index(f"left_{joint}"), skeleton.index(f"right_{joint}")
    line = poses_m[..., left, :] - poses_m[..., right, :]
    vertical = unit(up)
    return np.asarray(line - (line * vertical).sum(axis=-1, keepdims=True) * vertical)


def pelvis_turn_deg(
    poses_m: Floats,
    up: ArrayLike,
    address: int = 0,
    handedness: Handedness = "right",
    skeleton: Skeleton = GOLFPOSE,
) -> Floats:
    """(F,) How far the line through the hips has turned since the frame `address`, within ±180°."""
    line = horizontal_line(poses_m, "hip", up, skeleton)
    return _turn_deg(line[address], line, up, handedness)


def chest_turn_deg(
    poses_m: Floats,
    up: ArrayLike,
    address: int = 0,
    handedness: Handedness = "right",
    skeleton: Skeleton = GOLFPOSE,
) -> Floats:
    """(F,) How far the line through the shoulders has turned since the frame `address`, within ±180°."""
    line = horizontal_line(poses_m, "shoulder", up, skeleton)
    return _turn_deg(line[address], line, up, handedness)


def x_factor_deg(
    poses_m: Floats, up: ArrayLike, handedness: Handedness = "right", skeleton: Skeleton = GOLFPOSE
) -> Floats:
    """(F,) The turn from the line through the hips to that through the shoulders, in the same frame."""
    hips, shoulders = (horizontal_line(poses_m, joint, up, skeleton) for joint in ("hip", "shoulder"))
    return _turn_deg(hips, shoulders, up, handedness)


def shaft_direction(poses_m: Floats, skeleton: Skeleton = GOLFPOSE) -> Floats:
    """(F, 3) The unit vector along the shaft, from the hands toward the head."""
    grip, head = _shaft_ends(skeleton)
    return unit(poses_m[..., head, :] - poses_m[..., grip, :])


def club_head_speed_mps(poses_m: Floats, times_s: Floats, skeleton: Skeleton = GOLFPOSE) -> Floats:
    """(F,) The head's speed over the step from the frame before. NaN first, and where time does not advance.

    The head's step is the mean of those of its points that are known in both frames. For a skeleton other
    than golfpose, the head is the far end of its implement.
    """
    steps, step_s = np.diff(poses_m, axis=0, prepend=np.nan), np.diff(times_s, prepend=np.nan)
    travel = club_head(steps) if has_swings(skeleton) else steps[:, _shaft_ends(skeleton)[1]]
    return np.asarray(np.linalg.norm(travel, axis=-1) / np.where(step_s > 0, step_s, np.nan))


def _shaft_ends(skeleton: Skeleton) -> list[int]:
    if not skeleton.implement:
        raise GolfSwingError(f"the skeleton {skeleton.name} has no club or other implement.")
    return [*map(skeleton.index, skeleton.implement)]


def _turn_deg(start: Floats, end: Floats, up: ArrayLike, handedness: Handedness) -> Floats:
    if handedness not in ("right", "left"):
        raise GolfSwingError(f"handedness is 'right' or 'left', not '{handedness}'.")
    sine, cosine = (np.cross(end, start) * unit(up)).sum(axis=-1), (start * end).sum(axis=-1)
    return np.asarray(np.degrees(np.arctan2(sine if handedness == "right" else -sine, cosine)))
