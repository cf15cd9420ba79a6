"""What brings the labelled shaft onto the one seen: a clock, a warp of the picture, a rolling shutter."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.projection import project
from golfswing.geometry.vectors import line_normals
from golfswing_builders.sync import limits
from golfswing_builders.sync.measure.shaft import (
    ShaftDetections,
    detect_every_frame,
    detect_shaft,
    load_footage,
)
from golfswing_builders.sync.scene import Scene
from golfswing_builders.video.reader import Video

# The unknowns: the offset and the drift; a warp; seconds of readout in x and y; and metres by which the
# markers at the grip and the head stand off the shaft's axis, toward the toe and the face.
_OFFSET, _DRIFT, _CLOCK = 0, 1, slice(0, 2)
_WARP, _READOUT, _MARKER_OFFSETS = slice(2, 6), slice(6, 8), slice(8, 12)
_MARKER_OFFSET_M = 0.012
# A zoom shows only in how far the shaft's line passes from the body's middle, which is up to this.
_LEVER_M = 0.7
# Crystals differ by up to 200 ppm, and 59.94 Hz taken for 60 by 1000.
_LIKELY_DRIFT = 0.001
# Neighbouring frames have correlated errors, so a swing counts as at most this many detections.
_INDEPENDENT, _SWING_S = 25, 3.0
_FIRST_FRAMES, _LEAST_FIRST_DETECTIONS = 48, 6
_LEAST_SCATTER = 0.4
# A detection's expected error has three parts: the shaft's bend and the like, the pixel grid, and blur.
_ERROR_M, _ERROR_PX, _ERROR_S = 0.003, 0.3, 0.00025
_TICK_S = 0.0005


@dataclass(frozen=True, eq=False)
class Shutter:
    """A second fit that may add `readout_s` (2,), which moves the club head's time by up to `effect_s`."""

    readout_s: Floats
    effect_s: Floats
    misfits: Floats


@dataclass(frozen=True, eq=False)
class ShaftFit:
    """A frame's mocap time is `offset_s + (1 + drift) × its video time`. For `warp`, see `Scene.warp_slopes`.

    Errors are standard errors. `misses_px`, `errors_px` and `speeds_px_s` are (N, 2), for both ends of each
    detection.
    """

    offset_s: float
    offset_error_s: float
    #: Exactly 0 unless the clip is long enough to show it.
    drift: float
    drift_error: float
    warp: Floats
    warp_covariance: Floats
    shutter: Shutter
    seen: ShaftDetections
    #: How far the corrected labels lie from the line seen, across it, and how far they are expected to.
    misses_px: Floats
    errors_px: Floats
    #: How quickly the misses grow if the labels are taken later.
    speeds_px_s: Floats
    #: (N,): each detection's larger miss, in multiples of its expected error.
    misfits: Floats


def fit_shaft(video: Video, scene: Scene, offset_s: float) -> ShaftFit | None:
    """Fit to every frame, from an offset good to a few hundredths of a second.

    None if there is no implement, or its shaft can hardly be seen.
    """
    footage = load_footage(video, scene, offset_s, _FIRST_FRAMES)
    if footage is None:
        return None
    unknowns = np.zeros(12)
    unknowns[_OFFSET] = offset_s
    # The fastest frames come within reach only once the slower ones have corrected the offset.
    for _ in range(2):
        start = unknowns
        seen = detect_shaft(footage, scene, _mocap_times_s(start, footage.times_s), start[_WARP])
        if len(seen.frames) < _LEAST_FIRST_DETECTIONS:
            return None
        for robust_scales in ((30, 15, 8), (8, 4, 2, 2)):
            unknowns, _ = _Problem(scene, seen, unknowns).solve(robust_scales)
        moved_m = np.linalg.norm((unknowns - start)[_WARP][:2]) / scene.px_per_m
        if abs(unknowns - start)[_OFFSET] < 0.004 and moved_m < 0.1:
            break

    seen = detect_every_frame(video, footage, scene, _mocap_times_s(unknowns, video.times_s), unknowns[_WARP])
    if len(seen.frames) < limits.LEAST_DETECTIONS:
        return None
    unknowns, _ = _Problem(scene, seen, unknowns).solve((8, 4, 2, 2))
    problem = _Problem(scene, seen, unknowns)
    # Lines that fit more closely than expected get more weight against the prior.
    problem.scatter = float(np.clip(2 * np.median(problem.misfits(unknowns)), _LEAST_SCATTER, 1))
    unknowns, covariance = problem.solve((2, 2))
    drift_error = float(np.sqrt(covariance[_DRIFT, _DRIFT]))
    if abs(unknowns[_DRIFT]) < limits.SIGMAS * drift_error:
        unknowns, covariance = problem.solve((4, 2, 2), drifting=False)
        unknowns[_DRIFT] = 0

    warp_covariance = covariance[_WARP, _WARP]
    if np.abs(problem.slopes[..., _MARKER_OFFSETS]).max() < 1:
        # Nothing tells to which side of a bare shaft its markers stand, and that passes for a shift or zoom.
        shift_px, zoom = _MARKER_OFFSET_M / 2 * scene.px_per_m, _MARKER_OFFSET_M / _LEVER_M
        warp_covariance = warp_covariance + np.diag(np.square([shift_px, shift_px, zoom, 0]))

    rolling, _ = problem.solve((8, 4, 2, 2), rolling=True)
    return ShaftFit(
        offset_s=float(unknowns[_OFFSET]),
        offset_error_s=float(np.sqrt(covariance[_OFFSET, _OFFSET])),
        drift=float(unknowns[_DRIFT]),
        drift_error=drift_error,
        warp=unknowns[_WARP],
        warp_covariance=warp_covariance,
        shutter=Shutter(
            readout_s=rolling[_READOUT],
            effect_s=np.abs(rolling[_READOUT]) * problem.head_range / 2,
            misfits=problem.misfits(rolling),
        ),
        seen=seen,
        misses_px=problem.misses(unknowns),
        errors_px=problem.errors,
        speeds_px_s=problem.slopes[..., _OFFSET],
        misfits=problem.misfits(unknowns),
    )


def _mocap_times_s(unknowns: Floats, video_times_s: Floats) -> Floats:
    return np.asarray(unknowns[_OFFSET] + (1 + unknowns[_DRIFT]) * video_times_s)


class _Problem:
    """The labels' distances (N, 2) from the lines seen, as a linear function of the unknowns near `start`."""

    def __init__(self, scene: Scene, seen: ShaftDetections, start: Floats) -> None:
        times_s = _mocap_times_s(start, seen.times_s)
        world, pixels, _ = scene.observe(times_s)
        ends = scene.shaft_ends(pixels)
        velocity = (scene.shaft_ends(scene.pixels(times_s + _TICK_S)) - ends)[..., None] / _TICK_S
        rows = (ends + 0.5) / scene.camera.size_px - 0.5
        moves = [
            velocity,
            velocity * seen.times_s[:, None, None, None],
            scene.warp_slopes(ends),
            velocity * rows[:, :, None],
            _marker_offset_slopes(scene, world),
        ]
        blend = np.stack([1 - seen.along, seen.along], axis=-1)
        normal = line_normals(seen.ends_px)
        slopes = blend @ np.einsum("nkcu,nc->nku", np.concatenate(moves, axis=-1), normal)
        misses = np.einsum("nec,nc->ne", blend @ ends - seen.ends_px, normal)
        at_zero = misses - slopes[..., _CLOCK] @ start[_CLOCK]
        still_px = _ERROR_M * scene.px_per_m + _ERROR_PX
        # The offset has moved these frames into a gap of the mocap.
        lost = np.isnan(at_zero)
        self.at_zero, self.slopes = np.where(lost, 0, at_zero), np.where(lost[..., None], 0, slopes)
        self.errors = np.where(lost, 1e6, np.hypot(still_px, _ERROR_S * slopes[..., _OFFSET]))
        #: The share (2,) of the picture's width and height over which the far end ranges.
        self.head_range = np.nan_to_num(np.fmax.reduce(rows[:, 1]) - np.fmin.reduce(rows[:, 1]))
        self.start, self.px_per_m, self.scatter = start, scene.px_per_m, 1.0
        self.independent = _INDEPENDENT * max(1, len(np.unique(seen.times_s // 1)) / _SWING_S)

    def misses(self, unknowns: Floats) -> Floats:
        return np.asarray(self.at_zero + self.slopes @ unknowns)

    def misfits(self, unknowns: Floats) -> Floats:
        return np.asarray(np.abs(self.misses(unknowns) / self.errors).max(axis=1))

    def solve(
        self, robust_scales: tuple[float, ...], drifting: bool = True, rolling: bool = False
    ) -> tuple[Floats, Floats]:
        """The unknowns and their covariance, by reweighted least squares: a round for each robust scale."""
        warp, readout_s = [0.2 * self.px_per_m] * 2 + [0.05] * 2, [0.02 if rolling else 1e-7] * 2
        prior_sigmas = np.array(
            [0.05, _LIKELY_DRIFT if drifting else 1e-9, *warp, *readout_s, *[_MARKER_OFFSET_M] * 4]
        )
        # In units of its sigmas, the prior is the identity and the equations are well conditioned.
        slopes, unknowns = (self.slopes * prior_sigmas).reshape(-1, len(prior_sigmas)), self.start
        centre, errors = np.zeros(len(prior_sigmas)), self.errors * self.scatter
        centre[_OFFSET] = self.start[_OFFSET]
        for scale in robust_scales:
            squares = np.square(self.misses(unknowns) / errors).mean(axis=1, keepdims=True)
            robust_weights = 1 / (1 + squares / scale**2) ** 2
            share_independent = min(1.0, self.independent / max(float(robust_weights.sum()), 1.0))
            weights = robust_weights / errors**2 * share_independent
            weighted = slopes.T * weights.ravel()
            covariance = np.linalg.inv(weighted @ slopes + np.eye(len(prior_sigmas)))
            unknowns = centre - prior_sigmas * (covariance @ weighted @ self.misses(centre).ravel())
        return unknowns, covariance * np.outer(prior_sigmas, prior_sigmas)


def _marker_offset_slopes(scene: Scene, world_m: Floats) -> Floats:
    """(N, 2, 2, 4): pixels per metre as each end of the shaft moves toward the toe and toward the face.

    The toe is the implement's keypoint furthest from the shaft. With none, all slopes are 0.
    """
    ends = scene.shaft_ends(world_m)
    axis = ends[:, 1] - ends[:, 0]
    faces = np.nan_to_num(np.cross(axis[:, None], world_m[:, scene.implement] - ends[:, 1:]))
    face = faces[:, np.linalg.norm(faces, axis=-1).sum(axis=0).argmax()]
    sides = np.stack([np.cross(face, axis), face], axis=1)
    sides /= np.maximum(np.linalg.norm(sides, axis=-1, keepdims=True), 1e-6)
    moved = project(scene.camera, ends[:, :, None] + _MARKER_OFFSET_M * sides[:, None])[0]
    per_m = np.nan_to_num((moved - project(scene.camera, ends)[0][:, :, None]) / _MARKER_OFFSET_M)
    return np.asarray(np.einsum("nkac,kj->nkcja", per_m, np.eye(2)).reshape(-1, 2, 2, 4))
