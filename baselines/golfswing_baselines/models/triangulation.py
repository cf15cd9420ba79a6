"""3D points from where the rays of two or more calibrated cameras meet. Nothing is learnt."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from golfswing.arrays import Floats
from golfswing.geometry.track import bridged, runs
from golfswing.geometry.transform import Transform, camera_from_world
from golfswing.labels import Labels, concatenate
from golfswing_baselines.data.frames import Frames, root_of
from golfswing_baselines.data.view import calibrated_view, clip_camera
from golfswing_baselines.inference.prediction import lifted_spans, with_progress
from golfswing_schemas.errors import GolfSwingError, some

#: Rays that cross at less than this say too little of depth.
_LEAST_ANGLE_DEG = 5


@dataclass(frozen=True, eq=False)
class Sighting:
    """One camera's `directions` (frames, K, 3): unit vectors in the world, NaN where a point was not seen."""

    camera_from_world: Transform
    times: Floats
    directions: Floats

    @property
    def origin_m(self) -> Floats:
        return self.camera_from_world.inverse().translation_m

    def at(self, times: Floats) -> Floats:
        """The directions at another camera's times: a spline through each unbroken stretch, else NaN."""
        found = np.full((len(times), *self.directions.shape[1:]), np.nan)
        for point, path in enumerate(self.directions.swapaxes(0, 1)):
            for start, stop in runs(np.isfinite(path[:, 0])):
                inside = (times >= self.times[start]) & (times <= self.times[stop - 1])
                spline = CubicSpline(self.times[start:stop], path[start:stop]) if stop - start > 1 else None
                found[inside, point] = spline(times[inside]) if spline else path[start]
        return np.asarray(found / np.linalg.norm(found, axis=-1, keepdims=True))


def meeting_points(origins_m: Floats, directions: Floats) -> Floats:
    """The points (..., 3) nearest to C rays from `origins_m` (C, 3) along unit `directions` (C, ..., 3).

    Rays that are NaN are left out. The result is NaN where fewer than two remain, or they hardly cross.
    """
    across = np.nan_to_num(np.eye(3) - directions[..., :, None] * directions[..., None, :])
    normal, pull = across.sum(axis=0), np.einsum("c...ij,cj->...i", across, origins_m)
    crossing = np.linalg.eigvalsh(normal)[..., 0] > 1 - np.cos(np.radians(_LEAST_ANGLE_DEG))
    points = np.full(pull.shape, np.nan)
    points[crossing] = np.linalg.solve(normal[crossing], pull[crossing][..., None])[..., 0]
    return points


def triangulate_clip(own: Sighting, others: list[Sighting]) -> Floats:
    """(frames, K, 3) in the frame of `own`, at its times. NaN for a point that two cameras never both saw.

    Where no other camera saw a point, it stays on its own ray, at a distance bridged in time.
    """
    origins_m = np.array([sighting.origin_m for sighting in (own, *others)])
    met = meeting_points(origins_m, np.array([own.directions, *(other.at(own.times) for other in others)]))
    distances = bridged(np.linalg.norm(met - own.origin_m, axis=-1, keepdims=True))
    points = bridged(np.where(np.isnan(met), own.origin_m + distances * own.directions, met))
    return own.camera_from_world.apply(np.where(np.isnan(met).all(axis=0), np.nan, points))


def triangulate(frames: Frames, keypoints: Floats | None = None) -> Labels:
    """A submission, from the true 2D points or from `keypoints` (frames, K, 2), NaN where there are none."""
    labels = frames.labels
    pixels = labels["keypoints_2d"] if keypoints is None else keypoints
    trials: dict[str, list[slice]] = defaultdict(list)
    for rows in lifted_spans(frames):
        trials[f"{labels['subject'][rows.start]}/{labels['trial'][rows.start]}"].append(rows)

    parts, blind = [{"id": np.empty(0, np.int64), "keypoints_3d": np.empty((0, *pixels.shape[1:2], 3))}], []
    for trial, spans in with_progress(trials.items(), "Triangulating"):
        sightings = [_sighting(frames, rows, pixels[rows]) for rows in spans]
        for rows, own in zip(spans, sightings, strict=True):
            poses = triangulate_clip(own, [other for other in sightings if other is not own])
            if (np.isnan(poses) & ~np.isnan(labels["keypoints_3d"][rows])).any():
                blind.append(trial)
            poses = np.nan_to_num(poses - root_of(poses, frames.release.skeleton))
            parts.append({"id": labels["id"][rows], "keypoints_3d": poses})
    if blind:
        raise GolfSwingError(
            f"Cannot triangulate {some(blind)}: each point must be seen at some time by two cameras, from "
            f"directions {_LEAST_ANGLE_DEG}° or more apart. A lifter needs only one camera."
        )
    return concatenate(parts)


def _sighting(frames: Frames, rows: slice, pixels: Floats) -> Sighting:
    camera, up = clip_camera(frames.release, frames.labels, rows.start)
    pose, times_s = camera_from_world(camera), frames.labels["time_s"][rows]
    rays = calibrated_view(camera, up, None).rays(pixels) @ pose.inverse().rotation.T
    # The authors' data has no times, and its cameras share their frames.
    times = frames.labels["frame"][rows].astype(np.float64) if np.isnan(times_s).any() else times_s
    return Sighting(pose, times, rays / np.linalg.norm(rays, axis=-1, keepdims=True))
