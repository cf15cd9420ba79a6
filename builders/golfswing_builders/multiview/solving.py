"""One rig and exact clocks for all of a subject's trials."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Mask
from golfswing_builders.calibration.from_motion.model import LENS, POSE
from golfswing_builders.multiview.anatomy import bones_of
from golfswing_builders.multiview.bundle import Views, adjust
from golfswing_builders.multiview.cameras import Known, Rig, finish_rig, first_models, is_calibrated
from golfswing_builders.multiview.swaps import undo_swaps
from golfswing_schemas.skeleton import Skeleton

# The cameras are fitted to at most so many trials and frames. More add time and little else.
_MOST_TRIALS, _MOST_FRAMES, _FRAMES_A_TRIAL = 6, 240, 80


@dataclass(frozen=True, eq=False)
class Solved:
    rig: Rig
    #: Whether the cameras are those that were given.
    calibrated: bool
    #: By trial: the views with exact clocks and no swaps, and by camera the points (F, K) that were swapped.
    views: dict[str, Views]
    swapped: dict[str, dict[str, Mask]]


def solve_rig(
    trials: Mapping[str, Views], skeleton: Skeleton, height_m: float | None, known: Known
) -> Solved:
    """From trials whose clocks are right to about a frame."""
    names, bones = list(trials), bones_of(skeleton)
    models = first_models([*trials.values()], skeleton, known)
    rough = {name: model.camera for name, model in models.items()}
    mended = {name: undo_swaps(views, rough, skeleton) for name, views in trials.items()}

    chosen = [names[n] for n in np.unique(np.linspace(0, len(names) - 1, _MOST_TRIALS).round().astype(int))]
    for camera in models:  # Each camera needs a trial.
        if not any(camera in trials[name] for name in chosen):
            chosen.append(next(name for name in names if camera in trials[name]))
    frames = min(_FRAMES_A_TRIAL, _MOST_FRAMES // len(chosen))
    bundle = adjust([mended[name][0] for name in chosen], models, bones, frames)

    offsets_s, timed = dict(zip(chosen, bundle.offsets_s, strict=True)), dict[str, Views]()
    for name, (views, _) in mended.items():
        if name not in offsets_s:
            fixed = {camera: bundle.models[camera].frozen(POSE, LENS) for camera in views}
            offsets_s[name] = adjust([views], fixed, bones, _FRAMES_A_TRIAL).offsets_s[0]
        first_s = offsets_s[name][next(iter(views))]
        timed[name] = {
            camera: view.retimed(offsets_s[name][camera] - first_s) for camera, view in views.items()
        }
    calibrated = is_calibrated([*models], known)
    rig = finish_rig(bundle, skeleton, height_m, calibrated)
    return Solved(rig, calibrated, timed, {name: swapped for name, (_, swapped) in mended.items()})
