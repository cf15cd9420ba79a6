"""One rig of cameras and exact clocks for a subject's trials, in a world of the right size with z up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from golfswing.arrays import Floats, Mask, spaced_indices
from golfswing.geometry.projection import unproject
from golfswing.geometry.track import Track
from golfswing.geometry.transform import Transform, camera_centre, camera_from_world, look_at, place_camera
from golfswing.geometry.vectors import unit
from golfswing_builders.calibration.from_motion.model import FIXED, LENS, POSE, CameraModel
from golfswing_builders.motion.body.bones import ADULT_M
from golfswing_builders.motion.body.joints import percentile
from golfswing_builders.motion.body.sides import faces_backward
from golfswing_builders.multiview.anatomy import SIZE_ERROR, bones_of, floor_from_world, stature_m
from golfswing_builders.multiview.bundle import Bundle, adjust
from golfswing_builders.multiview.rays import triangulate
from golfswing_builders.multiview.swaps import undo_swaps
from golfswing_builders.multiview.views import NOISE_M, View, Views
from golfswing_schemas.camera import Camera, Lens, OpenCVLens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import Provenance, Skeleton

#: By camera: its whole calibration, or its lens alone.
Known = Mapping[str, Camera | Lens]

# The cameras are fitted to at most so many trials and frames. More add time and little else.
_MOST_TRIALS, _MOST_FRAMES, _FRAMES_A_TRIAL = 6, 240, 80
# A phone's main lens, in lengths of the picture's longer side.
_USUAL_FOCAL = 0.9
# As in `CameraModel`. Phones correct most of their distortion, and poses show only its first term.
_PHONE_LENS_SD = (0.3, FIXED, 0.01, 0.01, 0.05, FIXED, FIXED, FIXED)
# A 2D model errs alike in many frames, which the fit's covariance does not show. With the usual noise, that
# distorts the poses, and changes the focal lengths and so the distance, by these shares.
# They were set on rendered rigs.
_SHAPE_BIAS, _CALIBRATED_SHAPE_BIAS, _DISTANCE_BIAS = 0.065, 0.035, 0.07
# The second camera starts this far round from the first, and is fitted to a few frames, loosely at first.
_START_DEG = (70, -70)
_START_FRAMES, _START_SLACK_M = 16, 0.3
# A scene and its mirror image look almost alike through long lenses. If their costs are within this factor,
# the one in which the body faces forward is kept.
_ALIKE = 1.15
# Adults' heights differ by this share, as a standard deviation.
_HEIGHT_SPREAD = 0.055


@dataclass(frozen=True, eq=False)
class Rig:
    cameras: dict[str, Camera]
    #: (3,): the middle of the subject.
    subject_m: Floats
    #: What the cameras and the size leave uncertain, as root mean squares: a point's place as a share of its
    #: distance from the root, and the root's place in a camera's frame.
    shape_error: float
    place_error_m: float
    #: Like `shape_error`, but it grows with the 2D points' noise.
    shape_bias: float

    def angle_deg(self, names: Sequence[str]) -> float:
        """Between the two of these cameras that are nearest to a right angle, as the subject sees them."""
        sights = [unit(camera_centre(self.cameras[name]) - self.subject_m) for name in names]
        cosine = min((float(a @ b) for a, b in combinations(sights, 2)), key=abs)
        return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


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
    models = _first_models([*trials.values()], skeleton, known)
    rough = {name: model.camera for name, model in models.items()}
    unswapped = {name: undo_swaps(views, rough, skeleton) for name, views in trials.items()}

    chosen = [names[n] for n in spaced_indices(len(names), _MOST_TRIALS)]
    for camera in models:  # Each camera needs a trial.
        if not any(camera in trials[name] for name in chosen):
            chosen.append(next(name for name in names if camera in trials[name]))
    frames = min(_FRAMES_A_TRIAL, _MOST_FRAMES // len(chosen))
    bundle = adjust([unswapped[name][0] for name in chosen], models, bones, frames)

    offsets_s, timed = dict(zip(chosen, bundle.offsets_s, strict=True)), dict[str, Views]()
    for name, (views, _) in unswapped.items():
        if name not in offsets_s:
            fixed = {camera: bundle.models[camera].frozen(POSE, LENS) for camera in views}
            offsets_s[name] = adjust([views], fixed, bones, _FRAMES_A_TRIAL).offsets_s[0]
        first_s = offsets_s[name][next(iter(views))]
        timed[name] = {
            camera: view.retimed(offsets_s[name][camera] - first_s) for camera, view in views.items()
        }
    calibrated = _is_calibrated([*models], known)
    rig = _finish_rig(bundle, skeleton, height_m, calibrated)
    return Solved(rig, calibrated, timed, {name: swapped for name, (_, swapped) in unswapped.items()})


def _first_models(trials: Sequence[Views], skeleton: Skeleton, known: Known) -> dict[str, CameraModel]:
    """Rough cameras. The one that films most trials stays fixed, and each other is placed beside it."""
    names = [name for name, _ in Counter(name for trial in trials for name in trial).most_common()]
    if _is_calibrated(names, known):
        return _calibrated_models(trials, {name: c for name in names if isinstance(c := known[name], Camera)})
    models: dict[str, CameraModel] = {}
    for name in names[1:]:
        both = names[0], name
        pairs = [{n: trial[n] for n in both} for trial in trials if set(both) <= set(trial)]
        if not pairs:
            raise GolfSwingError(
                f"the cameras {names[0]} and {name} film no trial together, so they cannot be placed in one "
                "world. Give each set of cameras a subject's folder of its own."
            )
        models = _place_pair(pairs[len(pairs) // 2], skeleton, known) | models
    return {name: models[name] for name in names}


def _is_calibrated(names: Sequence[str], known: Known) -> bool:
    """Whether it is known where all these cameras stand."""
    return all(isinstance(known.get(name), Camera) for name in names)


def _finish_rig(bundle: Bundle, skeleton: Skeleton, height_m: float | None, calibrated: bool) -> Rig:
    """Give the bundle's world its size and its floor."""
    if np.isnan(bundle.points_m).all():
        raise GolfSwingError("the cameras' rays never cross, so the views are too close together.")
    found_m = stature_m(as_track(bundle.points_m, skeleton))
    if np.isnan(found_m):  # The skeleton names no joints. Its longest extent stands in.
        extents = np.fmax.reduce(bundle.points_m, axis=1) - np.fmin.reduce(bundle.points_m, axis=1)
        found_m = percentile(extents.max(axis=1)) / 0.85
    scale = 1.0 if calibrated else (height_m or ADULT_M) / found_m
    cameras = {}
    for name, model in bundle.models.items():
        translation_m = tuple(np.multiply(model.camera.translation_m, scale))
        cameras[name] = model.camera.model_copy(update={"translation_m": translation_m})
    points_m = scale * bundle.points_m
    to_floor = floor_from_world(as_track(points_m, skeleton), [*cameras.values()], scale * found_m)

    subject_m = np.nanmedian(points_m, axis=(0, 1))
    size_error, shape_bias, distance_bias = 0.0, _CALIBRATED_SHAPE_BIAS, 0.0
    if not calibrated:
        size_error = SIZE_ERROR if height_m else _HEIGHT_SPREAD
        shape_bias, distance_bias = _SHAPE_BIAS, _DISTANCE_BIAS
    shape_error, place_error = _variation(bundle.draws_m)
    distance_m = float(np.linalg.norm(camera_centre(next(iter(cameras.values()))) - subject_m))
    for name, camera in cameras.items():
        cameras[name] = place_camera(
            camera.size_px, camera.lens, camera_from_world(camera) @ to_floor.inverse()
        )
    return Rig(
        cameras,
        to_floor.apply(subject_m),
        float(np.hypot(shape_error, size_error)),
        float(np.hypot(np.linalg.norm([place_error, distance_bias, size_error]) * distance_m, NOISE_M)),
        shape_bias,
    )


def _variation(draws_m: Floats) -> tuple[float, float]:
    """How much poses (draws, N, K, 3) differ in shape and in place, as shares, once they are of one size."""
    known = np.isfinite(draws_m[0, ..., :1])
    centres = np.nansum(draws_m, axis=2, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    shapes = np.nan_to_num(draws_m - centres)
    sizes = np.sqrt(np.square(shapes).sum(axis=(1, 2, 3), keepdims=True))
    shape, place = (
        np.sqrt(x.var(axis=0).sum() / np.square(x.mean(axis=0)).sum())
        for x in (shapes / sizes, centres / sizes)
    )
    return float(shape), float(place)


def _place_pair(views: Views, skeleton: Skeleton, known: Known) -> dict[str, CameraModel]:
    """Start with the second camera to the left of the first, and to its right, and keep what fits better."""
    (first, first_view), (second, second_view) = views.items()
    fixed, bones = _level_camera(first_view, known.get(first), 0).frozen(POSE), bones_of(skeleton)
    fits = []
    for turn_deg in _START_DEG:
        start = {first: fixed, second: _level_camera(second_view, known.get(second), turn_deg)}
        fits.append(adjust([views], start, bones, _START_FRAMES, _START_SLACK_M))
    fits.sort(key=lambda fit: fit.cost)
    fits = [fit for fit in fits if fit.cost <= _ALIKE * fits[0].cost]
    return min(fits, key=lambda fit: bool(faces_backward(as_track(fit.points_m, skeleton)))).models


def _level_camera(view: View, known: Camera | Lens | None, azimuth_deg: float) -> CameraModel:
    """A level camera that sees the origin where the view has the subject, and at that size."""
    (width, height), given = view.size_px, known.lens if isinstance(known, Camera) else known
    focal_px = (_USUAL_FOCAL * max(width, height),) * 2
    lens = given or OpenCVLens(focal_px=focal_px, centre_px=((width - 1) / 2, (height - 1) / 2))
    azimuth = np.radians(azimuth_deg)
    rotation = look_at((np.cos(azimuth), np.sin(azimuth), 0), np.zeros(3), (0, 0, 1)).rotation
    ray = np.append(np.nan_to_num(unproject(lens, np.nanmedian(view.pixels, axis=(0, 1)))), 1)
    camera = place_camera(view.size_px, lens, Transform(rotation, ray * lens.focal_px[0] / view.px_per_m))
    model = _model(camera, np.zeros(3))
    return model.frozen(LENS) if given else model


def _calibrated_models(trials: Sequence[Views], cameras: Mapping[str, Camera]) -> dict[str, CameraModel]:
    views = trials[0]
    own = [cameras[name] for name in views]
    middles_px = [np.nanmedian(view.pixels, axis=(0, 1))[None] for view in views.values()]
    subject_m = triangulate(own, middles_px, 1.0)[0]
    if np.isnan(subject_m).any() or any(camera_from_world(one).apply(subject_m)[2] < 0.3 for one in own):
        raise GolfSwingError(
            "the calibrated cameras do not both look at the subject. Check that the calibration is of these "
            "videos, or take it out of the folder."
        )
    return {name: _model(camera, subject_m).frozen(POSE, LENS) for name, camera in cameras.items()}


def _model(camera: Camera, subject_m: Floats) -> CameraModel:
    model = CameraModel.around(camera, subject_m, np.zeros(2), readout_s=0, clips=0, known_lens=False)
    model.prior_sd[LENS] = _PHONE_LENS_SD
    return model


def as_track(points_m: Floats, skeleton: Skeleton) -> Track:
    """Poses whose times do not matter."""
    return Track(points_m, np.full(points_m.shape[:2], Provenance.MODEL, np.uint8), 1.0, 0.0, skeleton)
