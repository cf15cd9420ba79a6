"""From one subject's 2D poses to cameras, clocks and 3D."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.projection import project
from golfswing.geometry.track import Track
from golfswing_builders.motion.body.bones import ADULT_M
from golfswing_builders.multiview.cameras import Known, Rig, solve_rig
from golfswing_builders.multiview.checks import compare_dates, misfitting_trials, moved_cameras
from golfswing_builders.multiview.clocks import PLACING, SyncedTrial, sync_trial
from golfswing_builders.multiview.triangulation import Motion3D, triangulate_trial
from golfswing_builders.multiview.views import Views
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import Skeleton

Size = Literal["height", "assumed", "calibration"]
#: The heights that a person may have.
SHORTEST_M, TALLEST_M = 0.8, 2.5
# Between two cameras. Nearer to one line, depth is over three times as uncertain as the 2D points.
_LEAST_ANGLE_DEG = 25
# From a root mean square to the distance that nine errors in ten stay under, with what the model leaves out.
# Set on rendered rigs.
_POINT_BOUND, _PLACE_BOUND = 1.55, 2.0
_LEAST_KEPT = 0.4
# A 2D model that loses the subject for most of a trial is not to be trusted in the rest.
_LEAST_FOLLOWED = 0.5


@dataclass(frozen=True, eq=False)
class ViewFit:
    """How the F frames of one video relate to its trial's 3D."""

    #: The time of its first frame, and of each frame (F,), on the trial's clock. Slow motion is undone.
    offset_s: float
    times_s: Floats
    #: (F, K, 2): its points, with left and right put back where they were `swapped` (F, K).
    keypoints_2d: Floats
    swapped: Mask
    #: (F, K): from each of those to the projected 3D. NaN if either is missing.
    error_px: Floats
    #: (F, K): the points that agree with the 3D, and went into it.
    used: Mask


@dataclass(frozen=True, eq=False)
class Trial3D:
    """The motion, over the time that two or more videos show."""

    track: Track
    #: (samples, K): nine times in ten, a point's place relative to the root is off by less than this.
    uncertainty_mm: Floats
    views: dict[str, ViewFit]


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """One subject's cameras and trials. The world is in metres, with z up and the floor at z = 0."""

    cameras: dict[str, Camera]
    trials: dict[str, Trial3D]
    #: For each trial that has no 3D, the cause and the remedy.
    refused: dict[str, str]
    #: What the size comes from.
    size: Size
    #: Between the two cameras that are nearest to a right angle, as seen from the subject.
    angle_deg: float
    #: The mean of the trials' `uncertainty_mm`, and the like bound on the root's place in a camera's frame.
    uncertainty_mm: float
    place_uncertainty_mm: float
    #: Sentences for the card and the report.
    notes: list[str]


def reconstruct(
    trials: Mapping[str, Views], skeleton: Skeleton, height_m: float | None = None, known: Known | None = None
) -> Reconstruction:
    """Work out the cameras, clocks and 3D poses of one subject, whose cameras stood still throughout.

    Args:
        trials: By trial and then by camera, the 2D poses in the keypoints of `skeleton`.
        height_m: The subject's standing height, which gives the size. With none, an adult's is assumed.
        known: Calibrations by camera. If every camera has its pose too, they give the size.

    A trial that cannot give right labels is `refused`. If none is left, `GolfSwingError` tells each cause.
    """
    if height_m is not None and not SHORTEST_M <= height_m <= TALLEST_M:
        raise GolfSwingError(f"a height of {height_m:g} is no person's. Give it in metres, such as 1.80.")
    refused, synced = moved_cameras(trials), dict[str, SyncedTrial]()
    for name in [name for name in trials if name not in refused]:
        try:
            synced[name] = sync_trial(trials[name], skeleton)
        except GolfSwingError as error:
            refused[name] = str(error)
    filmed_apart, filmed_at_once = compare_dates(synced)
    refused |= filmed_apart

    solved = None
    while solved is None:
        synced = {name: trial for name, trial in synced.items() if name not in refused}
        if not synced:
            _refuse_all(refused)
        solved = solve_rig({name: one.views for name, one in synced.items()}, skeleton, height_m, known or {})
        if misfitting := misfitting_trials(synced, solved, skeleton, filmed_at_once):
            refused, solved = refused | misfitting, None
    results = {}
    for name, trial in synced.items():
        views = {camera: view.retimed(0, 1 / trial.slowness) for camera, view in solved.views[name].items()}
        try:
            results[name] = _triangulated(views, solved.swapped[name], solved.rig, skeleton)
        except GolfSwingError as error:
            refused[name] = str(error)
    if not results:
        _refuse_all(refused)

    rig, uncertainties_mm = solved.rig, np.concatenate([one.uncertainty_mm for one in results.values()])
    uncalibrated_size: Size = "height" if height_m else "assumed"
    found = Reconstruction(
        cameras=rig.cameras,
        trials=results,
        refused={name: refused[name] for name in trials if name in refused},
        size="calibration" if solved.calibrated else uncalibrated_size,
        angle_deg=rig.angle_deg([*rig.cameras]),
        uncertainty_mm=float(np.nanmean(uncertainties_mm)),
        place_uncertainty_mm=1000 * _PLACE_BOUND * rig.place_error_m,
        notes=[],
    )
    return replace(found, notes=_notes(found, {name: synced[name] for name in results}, filmed_at_once))


def _refuse_all(refused: Mapping[str, str]) -> NoReturn:
    problems = Problems()
    for name, cause in refused.items():
        problems.add(f"trial {name}: {cause}")
    problems.raise_if_any("No 3D")
    raise GolfSwingError("No 3D: there is no trial.")


def _triangulated(views: Views, swapped: Mapping[str, Mask], rig: Rig, skeleton: Skeleton) -> Trial3D:
    if not _LEAST_ANGLE_DEG <= (angle_deg := rig.angle_deg([*views])) <= 180 - _LEAST_ANGLE_DEG:
        raise GolfSwingError(
            f"its views are {'too close together' if angle_deg < 90 else 'almost opposite'}, at "
            f"{angle_deg:.0f}°, to give depth. {PLACING}"
        )
    motion = triangulate_trial(views, rig.cameras, skeleton)
    if motion.kept < _LEAST_KEPT:
        raise GolfSwingError(
            f"its views agree on only {motion.kept:.0%} of the points. Check that they show the same person, "
            "whole and well lit."
        )
    track, fits = motion.track, {}
    known = np.isfinite(track.positions_m[..., 0])
    if (followed := known[:, known.any(axis=0)].mean()) < _LEAST_FOLLOWED:
        raise GolfSwingError(
            f"two views show only {followed:.0%} of the subject's points. Cut the videos to the part in "
            "which both show the subject, or give the poses of a model that follows this movement."
        )
    for name, view in views.items():
        pixels = project(rig.cameras[name], track.at(view.times_s)[0])[0]
        error_px = np.linalg.norm(pixels - view.pixels, axis=-1)
        fits[name] = ViewFit(
            float(view.times_s[0]), view.times_s, view.pixels, swapped[name], error_px, motion.used[name]
        )
    return Trial3D(track, 1000 * _POINT_BOUND * np.sqrt(_from_root_m2(motion, rig)), fits)


def _from_root_m2(motion: Motion3D, rig: Rig) -> Floats:
    """(samples, K): the expected square of each point's error relative to the root."""
    track = motion.track
    root = [track.skeleton.index(name) for name in track.skeleton.root]
    # Where the root is missing, a point is taken to be a metre from one that is no surer than itself.
    from_root_m = track.positions_m - track.positions_m[:, root].mean(axis=1, keepdims=True)
    reach_m2 = np.square(from_root_m).sum(axis=-1)
    root_m2 = motion.variance_m2[:, root].mean(axis=1, keepdims=True) / len(root)
    root_m2 = np.where(np.isnan(root_m2), motion.variance_m2, root_m2)
    shape = np.hypot(rig.shape_error, rig.shape_bias * motion.noise)
    return np.asarray(motion.variance_m2 + root_m2 + shape**2 * np.nan_to_num(reach_m2, nan=1))


def _notes(
    found: Reconstruction, synced: Mapping[str, SyncedTrial], filmed_at_once: Collection[str]
) -> list[str]:
    notes = [
        f"Nine times in ten, a 3D point is within about {found.uncertainty_mm:.0f} mm of its place relative "
        f"to the root, and the root within {found.place_uncertainty_mm:.0f} mm of its place before a camera."
    ]
    if found.size == "assumed":
        notes.append(f"No height was given, so the size is assumed: that of a person of {ADULT_M} m.")
    if undated := [name for name in synced if name not in filmed_at_once]:
        notes.append(
            f"Only the motion shows that the views of these trials are of one swing: {some(undated)}. No "
            "dates in their files confirm it, and two swings that are alike within the 2D error would pass."
        )
    slow = [
        f"{name}/{camera} ({factor:g} times)"
        for name, trial in synced.items()
        for camera, factor in trial.slowed.items()
        if factor != 1
    ]
    if slow:
        notes.append(f"These videos were in slow motion, and were retimed: {some(slow)}.")
    return notes
