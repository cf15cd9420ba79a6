"""Inputs for clips whose truth is known, and ways to spoil them."""

from dataclasses import replace

import numpy as np

from golfswing.geometry.track import Track
from golfswing.geometry.transform import Transform, camera_from_world, place_camera
from golfswing_builders.simulator import true_keypoints
from golfswing_builders.sync.result import SyncInput
from golfswing_schemas.skeleton import GOLFPOSE


def ask(video, track, camera, offset_s=None, **changes):
    sync = "measured" if offset_s is None else "given"
    span_s = (track.start_s, track.end_s)
    return replace(
        SyncInput(video, track, span_s, (camera,), (), {}, sync, offset_s, None, (0, 0)), **changes
    )


def track_of(swing, times_s=None):
    """100 Hz from time 0 with 0.3 mm of noise. It shows the swing at `times_s`, by default all of it."""
    times_s = np.arange(0, swing.duration_s, 0.01) if times_s is None else times_s
    positions = true_keypoints(swing, times_s)
    positions += np.random.default_rng(0).normal(0, 0.0003, positions.shape)
    return Track(positions, np.ones(positions.shape[:2], np.uint8), 100, 0)


def without(track, *names):
    """With these keypoints missing, or else all of the club's."""
    points = [GOLFPOSE.index(name) for name in names or GOLFPOSE.names("club")]
    positions = track.positions_m.copy()
    positions[:, points] = np.nan
    return replace(track, positions_m=positions)


def shifted(camera, shift_px):
    """A calibration that puts every label `shift_px` away."""
    centre_px = tuple(np.add(camera.lens.centre_px, shift_px).tolist())
    return camera.model_copy(update={"lens": camera.lens.model_copy(update={"centre_px": centre_px})})


def half_turned(camera, centre_m, axis):
    """Where the camera would be put if a board at `centre_m`, facing along `axis`, were taken upside down."""
    rotation = 2 * np.outer(axis, axis) - np.eye(3)
    turn = Transform(rotation, centre_m - rotation @ centre_m)
    return place_camera(camera.size_px, camera.lens, camera_from_world(camera) @ turn)
