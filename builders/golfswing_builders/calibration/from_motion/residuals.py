"""Shaft detections and hints as measurements: how far a camera misses each, and how their errors go together.

Neighbouring frames err alike, and a marker stands off the shaft or the joint in every frame. Counting such
errors as independent would claim an accuracy that is not there, so each kind of evidence has a covariance.
"""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.track import Track
from golfswing.geometry.vectors import line_normals
from golfswing_builders.calibration.from_motion.hints import Hints
from golfswing_builders.calibration.from_motion.model import READOUT, CameraModel
from golfswing_builders.calibration.from_motion.shaft_lines import ShaftLines
from golfswing_builders.motion.body.joints import implement_indices

# The least errors, as standard deviations. The fit raises them where the evidence scatters more.
_MOCAP_M, _SHAFT_BLUR_S = 0.0004, 0.0001
# The shaft's bend, and the bias that its background gives the line, last for this much of the head's path.
_BEND_M, _BEND_PATH_M, _BACKGROUND_PATH_M = 0.0003, 1.0, 0.4
# How far the markers at the grip and the head stand off the shaft's axis.
_MOUNT_M = 0.015
_CLICK_PX, _CLICK_BIAS_M = 4.0, 0.005
# A pose model's idea of a joint is not the marker set's, and its error changes with the pose.
_POSE_PX, _POSE_M, _POSE_BIAS_M, _POSE_DRIFT_S = 1.0, 0.005, 0.015, 0.15
_MOST_POSE_POINTS = 250
_TICK_S = 0.0005
_STEP_M = 1e-4


@dataclass(frozen=True, eq=False)
class Residuals:
    """N measurements against one camera, in pixels. Rows that the mocap does not cover are not `known`."""

    misses: Floats
    #: (N, unknowns)
    slopes: Floats
    known: Mask
    #: (N,): the variance of each one's own error.
    scatter: Floats
    #: (N, N): covariances of errors that they share. The fit may raise `shared`, but not `mounting`.
    shared: Floats
    mounting: Floats


@dataclass(frozen=True, eq=False)
class Evidence:
    """N measurements in one clip, in pairs: a detection's two ends, or a hint's x and y.

    Each says that a point, `along` (N,) of the way between two `keypoints` (N, 2), lies on the line through
    `pixels` (N, 2) with `normals` (N, 2), at the video's `times_s` (N,).
    """

    clip: int
    track: Track
    times_s: Floats
    keypoints: Ints
    along: Floats
    pixels: Floats
    normals: Floats
    #: (N,): how far each may be off, going by the picture alone.
    errors_px: Floats
    on_shaft: bool
    clicked: bool = False

    def residuals(self, model: CameraModel) -> Residuals:
        times = self.times_s + model.offset_s(self.clip)
        times = times + model.unknowns[READOUT] * model.shutter_place(self.pixels)
        poses = self.track.at(times)[0]
        world = self._points(poses)
        known = np.isfinite(world.sum(axis=1))
        velocity = np.nan_to_num(self._points(self.track.at(times + _TICK_S)[0]) - world) / _TICK_S
        world = np.where(known[:, None], world, model.subject_m)
        pixels = model.project(world)
        misses = ((pixels - self.pixels) * self.normals).sum(axis=1)
        slopes = np.einsum("ncu,nc->nu", model.slopes(self.clip, world, velocity), self.normals)
        known &= np.isfinite(misses + slopes.sum(axis=1))
        # (N, 3): pixels of miss for each metre that the point moves along the world's axes.
        moved = model.project(world[:, None] + _STEP_M * np.eye(3)) - pixels[:, None]
        jacobian = np.nan_to_num(np.einsum("nac,nc->na", moved, self.normals)) / _STEP_M
        if self.on_shaft:
            errors = self._shaft_errors(model, poses, jacobian, velocity)
        else:
            errors = self._hint_errors(model, jacobian)
        return Residuals(np.where(known, misses, 0), np.where(known[:, None], slopes, 0), known, *errors)

    def _points(self, poses: Floats) -> Floats:
        ends = poses[np.arange(len(poses))[:, None], self.keypoints]
        return np.asarray(ends[:, 0] + self.along[:, None] * (ends[:, 1] - ends[:, 0]))

    def _shaft_errors(
        self, model: CameraModel, poses: Floats, jacobian: Floats, velocity: Floats
    ) -> tuple[Floats, Floats, Floats]:
        blur_px = _SHAFT_BLUR_S * (jacobian * velocity).sum(axis=1)
        scatter = (self.errors_px / 3) ** 2 + (_MOCAP_M * model.px_per_m) ** 2 + blur_px**2
        grip, head = (np.nan_to_num(poses[:, end]) for end in self.keypoints[0])
        path_m = np.cumsum(np.linalg.norm(np.diff(head, axis=0, prepend=head[:1]), axis=1))
        ends = np.column_stack([1 - self.along, self.along])
        same_end = ends @ ends.T
        shared = (_BEND_M * model.px_per_m) ** 2 * same_end * _correlation(path_m, _BEND_PATH_M)
        stretch = _correlation(self.along, 0.4) * _correlation(path_m, _BACKGROUND_PATH_M)
        shared += np.outer(self.errors_px, self.errors_px) / 4 * stretch

        sides = _shaft_sides(self.track, poses, grip, head)
        if sides is None:  # It is not known how the implement is rolled, so the markers' offsets wander.
            mounting = (_MOUNT_M * model.px_per_m) ** 2 * same_end * _correlation(path_m, 2 * _BEND_PATH_M)
        else:
            sideways = np.einsum("nsa,na->ns", sides, jacobian)
            mounts = _MOUNT_M * (ends[:, :, None] * sideways[:, None]).reshape(-1, 4)
            mounting = mounts @ mounts.T
        return scatter, shared, mounting

    def _hint_errors(self, model: CameraModel, jacobian: Floats) -> tuple[Floats, Floats, Floats]:
        same_keypoint = self.keypoints[:, :1] == self.keypoints[:, 0]
        # Each keypoint is off in its own way, and all of them a little in one way.
        bias = (same_keypoint + 0.5) * (jacobian @ jacobian.T)
        if self.clicked:
            return self.errors_px**2, _CLICK_BIAS_M**2 * bias, np.zeros_like(bias)
        scatter = self.errors_px**2 + (_POSE_M * model.px_per_m) ** 2
        shared = _POSE_BIAS_M**2 * bias * (1 + _correlation(self.times_s, _POSE_DRIFT_S) / 2)
        return scatter, shared, np.zeros_like(bias)


def shaft_evidence(clip: int, track: Track, seen: ShaftLines) -> Evidence:
    """The measurements that a clip's detections of the shaft give."""
    ends = [track.skeleton.index(name) for name in track.skeleton.implement or ()]
    return Evidence(
        clip,
        track,
        times_s=np.repeat(seen.times_s, 2),
        keypoints=np.tile(ends, (seen.along.size, 1)),
        along=seen.along.ravel(),
        pixels=seen.points_px.reshape(-1, 2),
        normals=np.repeat(line_normals(seen.points_px), 2, axis=0),
        errors_px=np.repeat(seen.errors_px, 2),
        on_shaft=True,
    )


def hint_evidence(clip: int, track: Track, hints: Hints, offset_s: float) -> Evidence:
    """The measurements that a clip's hints give, near a first guess of its offset."""
    if not hints.clicked:
        times = hints.times_s + offset_s
        rows = np.flatnonzero((times >= track.start_s) & (times <= track.end_s))
        hints = hints.pick(np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_POSE_POINTS]))
    count = len(hints.times_s)
    return Evidence(
        clip,
        track,
        times_s=np.repeat(hints.times_s, 2),
        keypoints=np.repeat(hints.keypoints, 4).reshape(-1, 2),
        along=np.zeros(2 * count),
        pixels=np.repeat(hints.pixels, 2, axis=0),
        normals=np.tile(np.eye(2), (count, 1)),
        errors_px=np.full(2 * count, _CLICK_PX if hints.clicked else _POSE_PX),
        on_shaft=False,
        clicked=hints.clicked,
    )


def _correlation(places: Floats, reach: float) -> Floats:
    """(N, N): a correlation that fades over `reach` of the places (N,)."""
    return np.asarray(np.exp(-0.5 * ((places[:, None] - places) / reach) ** 2))


def _shaft_sides(track: Track, poses: Floats, grip: Floats, head: Floats) -> Floats | None:
    """(N, 2, 3): two directions across the shaft that roll with it. None if no keypoint shows the roll."""
    skeleton = track.skeleton
    part = implement_indices(skeleton)
    axis = (head - grip) / np.maximum(np.linalg.norm(head - grip, axis=1, keepdims=True), 1e-9)
    across = np.nan_to_num(np.cross(axis[:, None], poses[:, part] - head[:, None]))
    reach_m = np.median(np.linalg.norm(across, axis=2), axis=0)
    if reach_m.max() < 0.03:
        return None
    face = across[:, reach_m.argmax()]
    face /= np.maximum(np.linalg.norm(face, axis=1, keepdims=True), 1e-9)
    return np.stack([face, np.cross(face, axis)], axis=1)
