"""From one subject's 2D poses to cameras, clocks and 3D."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.projection import project
from golfswing_builders.motion.body.bones import ADULT_M
from golfswing_builders.multiview.bundle import Views
from golfswing_builders.multiview.cameras import Known, Rig
from golfswing_builders.multiview.checks import (
    LEAST_ANGLE_DEG,
    PLACING,
    SyncedTrial,
    moved_between,
    rig_misfit,
    sync_trial,
)
from golfswing_builders.multiview.results import Reconstruction, Trial3D, ViewFit
from golfswing_builders.multiview.solving import solve_rig
from golfswing_builders.multiview.triangulation import Motion3D, triangulate_trial
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import Skeleton

_HEIGHTS_M = (0.8, 2.5)
# From a root mean square to the distance that nine errors in ten stay under, with what the model leaves out.
# Set on rendered rigs.
_POINT_BOUND, _PLACE_BOUND = 1.4, 2.0
_LEAST_KEPT = 0.4
# A 2D model that loses the subject for most of a trial is not to be trusted in the rest.
_LEAST_FOLLOWED = 0.5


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
    if height_m is not None and not _HEIGHTS_M[0] <= height_m <= _HEIGHTS_M[1]:
        raise GolfSwingError(f"a height of {height_m:g} is no person's. Give it in metres, such as 1.80.")
    known, refused, synced = known or {}, dict[str, str](), dict[str, SyncedTrial]()
    for name, views in trials.items():
        try:
            synced[name] = sync_trial(views, skeleton)
        except GolfSwingError as error:
            refused[name] = str(error)
    refused |= moved_between({name: trials[name] for name in synced})
    synced = {name: trial for name, trial in synced.items() if name not in refused}

    solved, results = None, {}
    while synced and solved is None:
        solved = solve_rig({name: trial.views for name, trial in synced.items()}, skeleton, height_m, known)
        misfits = {name: rig_misfit(synced[name], solved.views[name], solved.rig.cameras) for name in synced}
        if worst := _worst(misfits, solved.calibrated):
            refused |= dict.fromkeys(worst, _misfit_cause(solved.calibrated, alone=len(synced) == 1))
            synced, solved = {name: trial for name, trial in synced.items() if name not in worst}, None
    if solved:
        for name, views in solved.views.items():
            try:
                results[name] = _triangulated(views, solved.swapped[name], solved.rig, skeleton)
            except GolfSwingError as error:
                refused[name] = str(error)
    if solved is None or not results:
        problems = Problems()
        for name, cause in refused.items():
            problems.add(f"trial {name}: {cause}")
        problems.raise_if_any("No 3D")
        raise GolfSwingError("No 3D: there is no trial.")

    rig = solved.rig
    found = Reconstruction(
        cameras=rig.cameras,
        trials=results,
        refused={name: refused[name] for name in trials if name in refused},
        size="calibration" if solved.calibrated else "height" if height_m else "assumed",
        angle_deg=rig.angle_deg([*rig.cameras]),
        uncertainty_mm=float(
            np.nanmean(np.concatenate([trial.uncertainty_mm for trial in results.values()]))
        ),
        place_uncertainty_mm=1000 * _PLACE_BOUND * rig.place_error_m,
        notes=[],
    )
    return replace(found, notes=_notes(found, {name: synced[name] for name in results}))


def _worst(misfits: Mapping[str, float], calibrated: bool) -> list[str]:
    """The trials to refuse now. The cameras may be a blend of two rigs, and fit the rest without these."""
    failed = sorted((name for name in misfits if misfits[name] > 1), key=misfits.__getitem__, reverse=True)
    if calibrated:
        return failed
    return [name for name in failed if misfits[name] >= 0.8 * misfits[failed[0]]][: max(len(misfits) // 2, 1)]


def _misfit_cause(calibrated: bool, alone: bool) -> str:
    if calibrated:
        return (
            "the calibration does not fit its videos. A camera has moved since, or their names are "
            "exchanged. Take the calibration out of the folder, and the cameras are solved from the motion."
        )
    if alone:
        return "no pair of still cameras fits its videos. Check that they are upright, whole and unedited."
    return (
        "the cameras of the subject's other trials do not fit it, so one was moved, or their names are "
        "exchanged. Give a camera another name once it has moved."
    )


def _triangulated(views: Views, swapped: Mapping[str, Mask], rig: Rig, skeleton: Skeleton) -> Trial3D:
    if not LEAST_ANGLE_DEG <= (angle_deg := rig.angle_deg([*views])) <= 180 - LEAST_ANGLE_DEG:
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
    reach_m2 = np.square(track.positions_m - track.positions_m[:, root].mean(axis=1, keepdims=True)).sum(
        axis=-1
    )
    root_m2 = motion.variance_m2[:, root].mean(axis=1, keepdims=True) / len(root)
    root_m2 = np.where(np.isnan(root_m2), motion.variance_m2, root_m2)
    shape = np.hypot(rig.shape_error, rig.shape_bias * motion.noise)
    return np.asarray(motion.variance_m2 + root_m2 + shape**2 * np.nan_to_num(reach_m2, nan=1))


def _notes(found: Reconstruction, synced: Mapping[str, SyncedTrial]) -> list[str]:
    notes = [
        f"Nine times in ten, a 3D point is within about {found.uncertainty_mm:.0f} mm of its place relative "
        f"to the root, and the root within {found.place_uncertainty_mm:.0f} mm of its place before a camera."
    ]
    if found.size == "assumed":
        notes.append(f"No height was given, so the size is assumed: that of a person of {ADULT_M} m.")
    slow = [
        f"{name}/{camera} ({factor:g} times)"
        for name, trial in synced.items()
        for camera, factor in trial.slowed.items()
        if factor != 1
    ]
    if slow:
        notes.append(f"These videos were in slow motion, and were retimed: {some(slow)}.")
    return notes
