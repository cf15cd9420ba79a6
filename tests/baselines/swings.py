"""Simulated swings that no shipped model was trained on, and releases of them."""

from functools import cache

import numpy as np

from golfswing.geometry.track import Track
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.simulator import draw_golfer, draw_swing, true_keypoints
from golfswing_builders.writing.content import LabelledClip
from tests.releases import CAMERAS

UP = np.array([0.0, 0, 1])


@cache
def swing_points(seed=0, fps=100):
    """(frames, 22, 3) metres, with z up and the golfer near the origin."""
    swing = draw_swing(draw_golfer(seed), seed)
    return true_keypoints(swing, np.arange(0, swing.duration_s, 1 / fps)) - swing.position_m


def swing_clip(subject, camera="front", world=None, fps=100, start_s=0.0, **columns):
    """Labels with no images, of a swing that was captured at 100 Hz and filmed at `fps`."""
    world = swing_points() if world is None else world
    track = Track(world, np.isfinite(world).all(axis=-1).astype(np.uint8), 100.0, 0.0)
    times_s = np.arange(start_s, track.end_s, 1 / fps)
    key, frames = (subject, "t1", camera), np.arange(len(times_s))
    labels = label_frames(key, "default", track, CAMERAS[camera], frames, times_s, has_image=False)
    return LabelledClip(
        labels | {name: np.full(len(frames), value) for name, value in columns.items()}, lambda: ()
    )


def mean_error_mm(found, truth):
    return 1000 * np.nanmean(np.linalg.norm(found - found[:, :1] - (truth - truth[:, :1]), axis=-1))
