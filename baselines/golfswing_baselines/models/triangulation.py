"""3D points from where the rays of two or more calibrated cameras meet. Nothing is learnt."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats
from golfswing.cli.progress import with_bar
from golfswing.geometry.track import bridged, resample
from golfswing.geometry.transform import camera_centre, camera_from_world
from golfswing.geometry.vectors import unit
from golfswing.labels import Labels, concatenate
from golfswing_baselines.data.frames import Frames, root_of
from golfswing_baselines.data.view import clip_camera
from golfswing_baselines.inference.prediction import lifted_spans
from golfswing_builders.multiview.rays import LEAST_CROSSING_DEG, intersect_rays, world_rays
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError, some

# A ray that misses the point of the other cameras by more than this is left out.
_OUTLIER_M = 0.08


@dataclass(frozen=True, eq=False)
class _Rays:
    """One camera's `directions` (frames, K, 3): unit vectors in the world, NaN where a point was not seen."""

    camera: Camera
    times: Floats
    directions: Floats


def triangulate(frames: Frames, keypoints: Floats | None = None) -> Labels:
    """A submission, from the true 2D points or from `keypoints` (frames, K, 2), NaN where there are none."""
    labels = frames.labels
    pixels = labels["keypoints_2d"] if keypoints is None else keypoints
    trials: dict[str, list[slice]] = defaultdict(list)
    for rows in lifted_spans(frames):
        trials[f"{labels['subject'][rows.start]}/{labels['trial'][rows.start]}"].append(rows)

    parts, blind = [{"id": np.empty(0, np.int64), "keypoints_3d": np.empty((0, *pixels.shape[1:2], 3))}], []
    for trial, spans in with_bar(trials.items(), "Triangulating", transient=True):
        views = [_rays(frames, rows, pixels[rows]) for rows in spans]
        for rows, own in zip(spans, views, strict=True):
            poses = _triangulate_clip(own, [other for other in views if other is not own])
            if (np.isnan(poses) & ~np.isnan(labels["keypoints_3d"][rows])).any():
                blind.append(trial)
            poses = np.nan_to_num(poses - root_of(poses, frames.release.skeleton))
            parts.append({"id": labels["id"][rows], "keypoints_3d": poses})
    if blind:
        raise GolfSwingError(
            f"Cannot triangulate {some(blind)}: each point must be seen at some time by two cameras, from "
            f"directions {LEAST_CROSSING_DEG}° or more apart. A lifter needs only one camera."
        )
    return concatenate(parts)


def _triangulate_clip(own: _Rays, others: list[_Rays]) -> Floats:
    """(frames, K, 3) in the frame of `own`, at its times. NaN for a point that two cameras never both saw.

    Where no other camera saw a point, it stays on its own ray, at a distance bridged in time.
    """
    origins_m = np.array([camera_centre(view.camera) for view in (own, *others)])
    theirs = [unit(resample(other.times, other.directions, own.times)) for other in others]
    met = intersect_rays(origins_m, np.array([own.directions, *theirs]), _OUTLIER_M)[0]
    distances = bridged(np.linalg.norm(met - origins_m[0], axis=-1, keepdims=True))
    points = bridged(np.where(np.isnan(met), origins_m[0] + distances * own.directions, met))
    return camera_from_world(own.camera).apply(np.where(np.isnan(met).all(axis=0), np.nan, points))


def _rays(frames: Frames, rows: slice, pixels: Floats) -> _Rays:
    camera, times_s = clip_camera(frames.release, frames.labels, rows.start)[0], frames.labels["time_s"][rows]
    # The authors' data has no times, and its cameras share their frames.
    times = frames.labels["frame"][rows].astype(np.float64) if np.isnan(times_s).any() else times_s
    return _Rays(camera, times, world_rays(camera, pixels))
