"""A simulated swing's true points, as a camera in front sees them."""

from functools import cache

import numpy as np

from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.simulator import draw_golfer, draw_swing, studio_cameras, true_keypoints

CAMERA = studio_cameras(width_px=640)["front"]


@cache
def swing_of(handedness="right"):
    return draw_swing(draw_golfer(3, handedness), 4)


def filmed(fps, handedness="right"):
    """Times, pixels, and poses from the root in the camera's frame."""
    swing = swing_of(handedness)
    times = np.arange(0, swing.duration_s + 0.3, 1 / fps)
    world = true_keypoints(swing, times)
    solid = camera_from_world(CAMERA).apply(world)
    return times, project(CAMERA, world)[0], solid - solid[:, :1]
