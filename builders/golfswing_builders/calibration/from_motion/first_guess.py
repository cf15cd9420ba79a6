"""A first camera and clock offset, from hints alone."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from golfswing.arrays import Floats
from golfswing.geometry.projection import unproject
from golfswing.geometry.transform import Transform, place_camera
from golfswing_builders.calibration.from_motion.hints import Hints
from golfswing_builders.sync import SyncInput
from golfswing_schemas.camera import Camera, Lens, OpenCVLens

#: A camera's pose has six unknowns, its focal length one and its clock one. Six hints give twelve numbers.
LEAST_HINTS = 6
# In lengths of the picture's longer side: from an action camera's to a short telephoto's.
_FOCAL_LENGTHS = (0.5, 0.7, 1.0, 1.4, 2.0, 3.0)
_STEP_S = 0.02
_NEAR_S = 2.0
_MOST_OFFSETS = 3000
_MOST_POINTS = 120
# Offsets closer than this lead to one solution.
_APART_S = 0.15
# A hint this far off, as a share of the hints' spread, is a wrong one, and counts no more than that.
_WRONG = 0.25


@dataclass(frozen=True, eq=False)
class Guess:
    """`cost` is the hints' mean miss as a share of their spread."""

    camera: Camera
    offset_s: float
    cost: float


def guess_cameras(clip: SyncInput, hints: Hints, lens: Lens | None) -> list[Guess]:
    """Up to three cameras that fit a clip's hints at different clock offsets, the best first.

    With no `lens`, the focal length is guessed too. Empty if too few hints can fall within the mocap.
    """
    size = clip.video.size_px
    centre = ((size[0] - 1) / 2, (size[1] - 1) / 2)
    guessed = [OpenCVLens(focal_px=(f * max(size),) * 2, centre_px=centre) for f in _FOCAL_LENGTHS]
    lenses: list[Lens] = [lens] if lens else [*guessed]
    usual = lens or guessed[2]

    rays = unproject(usual, hints.pixels)
    tried = [_place(clip, hints, usual, rays, offset_s) for offset_s in _offsets(clip, hints)]
    best: list[Guess] = []
    for guess in sorted(filter(None, tried), key=lambda guess: guess.cost):
        if len(best) < 3 and all(abs(guess.offset_s - other.offset_s) > _APART_S for other in best):
            again = [_place(clip, hints, own, unproject(own, hints.pixels), guess.offset_s) for own in lenses]
            best.append(min(filter(None, [guess, *again]), key=lambda guess: guess.cost))
    return sorted(best, key=lambda guess: guess.cost)


def _offsets(clip: SyncInput, hints: Hints) -> Floats:
    """The offsets that put most of the hints within the mocap: a few hints alone can fit any moment."""
    if clip.offset_s is not None or not len(hints.times_s):
        return np.array([clip.offset_s or 0.0])
    times, track = np.sort(hints.times_s), clip.track
    low, high = track.start_s - times[-1], track.end_s - times[0]
    if clip.near_s is not None:
        low, high = clip.near_s - _NEAR_S, clip.near_s + _NEAR_S
    offsets = np.linspace(low, high, min(_MOST_OFFSETS, int((high - low) / _STEP_S) + 2))
    inside = np.searchsorted(times, track.end_s - offsets) - np.searchsorted(times, track.start_s - offsets)
    return np.asarray(offsets[inside >= 0.6 * inside.max()])


def _place(clip: SyncInput, hints: Hints, lens: Lens, rays: Floats, offset_s: float) -> Guess | None:
    track, times = clip.track, hints.times_s + offset_s
    rows = np.flatnonzero((times >= track.start_s) & (times <= track.end_s) & np.isfinite(rays[:, 0]))
    # At random, as every nth row of a pose file could be the same keypoint.
    rows = np.random.default_rng(0).permutation(rows)[:_MOST_POINTS]
    world = track.at(times[rows])[0][np.arange(len(rows)), hints.keypoints[rows]]
    known = np.isfinite(world[:, 0])
    world, rays = world[known], rays[rows][known]
    if len(world) < LEAST_HINTS:
        return None
    spread = np.linalg.norm(rays - rays.mean(axis=0), axis=1).mean()
    trusted = np.arange(len(world))
    for _ in range(2):
        try:
            solved, turn, shift = cv2.solvePnP(
                world[trusted], rays[trusted], np.eye(3), np.zeros(4), flags=cv2.SOLVEPNP_SQPNP
            )
        except cv2.error:  # The points are all in one place, or on a line.
            return None
        if not solved:
            return None
        pose = Transform(Rotation.from_rotvec(turn.ravel()).as_matrix(), np.asarray(shift, float).ravel())
        seen = pose.apply(world)
        misses = np.linalg.norm(seen[:, :2] / np.maximum(seen[:, 2:], 1e-3) - rays, axis=1) / spread
        trusted = np.argsort(misses)[: max(LEAST_HINTS, int(0.85 * len(world)))]
    cost = float(np.minimum(misses, _WRONG).mean())
    return Guess(place_camera(clip.video.size_px, lens, pose), offset_s, cost)
