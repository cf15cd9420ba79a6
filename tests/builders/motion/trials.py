"""A simulated trial, and the rules for its keypoints."""

from functools import cache
from pathlib import Path

from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.simulator import draw_golfer, draw_swing, record_markers

RULES = load_marker_set("golfpose", Path())


@cache
def simulated():
    return record_markers(draw_swing(draw_golfer(seed=1), seed=2), seed=3)
