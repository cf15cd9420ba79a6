"""One trial's motion from synced views and known cameras: smooth, with steady bones and a rigid implement."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from golfswing.arrays import Floats, Mask
from golfswing.geometry.lengths import link_vectors, steady_lengths
from golfswing.geometry.track import Track, bridged, resample, runs
from golfswing.geometry.transform import camera_centre, fit_rigid
from golfswing.geometry.vectors import unit
from golfswing_builders.motion.body.bones import measure_bones
from golfswing_builders.motion.body.joints import implement_indices, percentile
from golfswing_builders.motion.body.samples import impossible_samples
from golfswing_builders.multiview.anatomy import Bones, bones_of
from golfswing_builders.multiview.rays import across_rays, intersect_rays, ray_distance_m, world_rays
from golfswing_builders.multiview.views import NOISE_M, Views, shared_span_s
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import Provenance, Skeleton

# A cubic spline through samples at this rate follows a club head to about 1 mm.
_RATE_HZ = 120.0
# A ray agrees with a point if it passes within this many of its standard deviations.
_AGREEMENT = 2.5
# The views' errors are measured, but are taken to be no less than this share of the usual ones.
_LEAST_NOISE = 0.4
# A point is smoothed over the time in which it travels this far, within these bounds.
_SMOOTH_M, _SMOOTH_S = 0.16, (0.006, 0.04)
# Where nothing else is known, a point stays about this near to the straight line across its gap.
_GAP_M = 0.3
# A gap is filled if it is no longer than this, in time and along the point's path.
_SHORT_S, _SHORT_M = 0.12, 0.25
# A point that one view sees is placed by its bones, if they fix its depth to this.
_HELD_M = 0.04
_LEAST_AGREEING = 0.5
_JERK = np.array([-1.0, 3.0, -3.0, 1.0])


@dataclass(frozen=True, eq=False)
class Motion3D:
    track: Track
    #: (samples, K): the expected square of each point's error that comes from the 2D points.
    variance_m2: Floats
    #: By camera (F, K): the points that agree with the track.
    used: dict[str, Mask]
    #: Of the points that two views have, the share that is in the track.
    kept: float
    #: The views' errors, as a multiple of the usual ones.
    noise: float


@dataclass(frozen=True, eq=False)
class _Rays:
    """One view's rays in its own frames."""

    origin_m: Floats
    times_s: Floats
    directions: Floats
    errors_m: Floats
    #: The share of a full measurement that a frame counts for, as near frames err alike.
    share: float

    def misses(self, points_m: Floats) -> Floats:
        """(F, K): in standard deviations."""
        distances_m = ray_distance_m(self.origin_m[None], self.directions[None], points_m)[0]
        return np.asarray(distances_m / self.errors_m)


def triangulate_trial(views: Views, cameras: Mapping[str, Camera], skeleton: Skeleton) -> Motion3D:
    """A point is kept where two views agree on it and a body allows it, and across short gaps."""
    start_s, end_s = shared_span_s(views.values())
    times_s = start_s + np.arange(int((end_s - start_s) * _RATE_HZ) + 1) / _RATE_HZ
    origins_m = np.array([camera_centre(cameras[name]) for name in views])
    seen = [view.at(times_s) for view in views.values()]
    directions = np.array([world_rays(cameras[name], own[0]) for name, own in zip(views, seen, strict=True)])
    errors_m = np.array([own[1] for own in seen])

    met_m = intersect_rays(origins_m, directions, _AGREEMENT * errors_m)[0]
    # Each of two rays misses their middle by a median of 0.48 standard deviations.
    noise = max(percentile(ray_distance_m(origins_m, directions, met_m) / errors_m) / 0.48, _LEAST_NOISE)
    errors_m = errors_m * noise

    def track_of(points_m: Floats, known: Mask) -> Track:
        provenance = np.where(known, Provenance.MODEL, Provenance.MISSING).astype(np.uint8)
        return Track(np.where(known[..., None], points_m, np.nan), provenance, _RATE_HZ, start_s, skeleton)

    def agreeing(points_m: Floats) -> Mask:
        return ray_distance_m(origins_m, directions, points_m) < _AGREEMENT * errors_m

    rays = {}
    for (name, view), origin_m in zip(views.items(), origins_m, strict=True):
        own_rays, share = world_rays(cameras[name], view.pixels), min(1, 60 * view.period_s)
        rays[name] = _Rays(origin_m, view.times_s, own_rays, noise * view.errors_m, share)
    plain = track_of(met_m, agreeing(met_m).sum(axis=0) >= 2)
    points_m = _smooth(times_s, bridged(plain.positions_m), [*rays.values()])
    agree = agreeing(points_m)
    smooth = track_of(points_m, agree.sum(axis=0) >= 2)
    # A point that is wrong along an epipolar line shows only in its bones.
    agreed = (agree.sum(axis=0) >= 2) & ~impossible_samples(smooth, measure_bones(smooth))
    # Where the views agree on few points, those few may meet by chance.
    offered = np.isfinite(directions[..., 0]).sum(axis=0) >= 2
    trusted = (agreed.sum(axis=1) >= _LEAST_AGREEING * offered.sum(axis=1))[:, None]
    agreed &= trusted
    # One view has the point, and no other contradicts it.
    alone = (agree.sum(axis=0) == 1) & ~offered & trusted
    weights = np.where(agree & (agreed | alone), errors_m**-2, 0)
    information = np.einsum("ctk,ctkij->tkij", weights, across_rays(directions))

    bones = bones_of(skeleton)
    short = _short_gaps(agreed, points_m)
    points_m = bridged(np.where((agreed | alone)[..., None], points_m, np.nan))
    information += short[..., None, None] * np.eye(3) / (3 * NOISE_M * noise) ** 2
    points_m = _with_steady_bones(points_m, information, agreed, bones)
    information += _bone_information(points_m, agreed, bones) * (alone & ~short)[..., None, None]
    variance_m2 = np.trace(np.linalg.inv(information + np.eye(3)), axis1=-2, axis2=-1)
    held = alone & (variance_m2 < _HELD_M**2 + 2 * np.nan_to_num(np.fmin.reduce(errors_m)) ** 2)
    known = agreed | short | held

    implement = implement_indices(skeleton)
    if len(implement) > 2:
        points_m[:, implement] = _made_rigid(points_m[:, implement], agreed[:, implement])
    # Where the rays pass further from a point than is usual, it is less sure.
    misses_m2 = np.square(np.where(agree, ray_distance_m(origins_m, directions, points_m), 0)).sum(axis=0)
    track = track_of(points_m, known)
    used = {name: own.misses(track.at(own.times_s)[0]) < 1.5 * _AGREEMENT for name, own in rays.items()}
    kept = float(known[offered].mean()) if offered.any() else 0.0
    return Motion3D(track, np.where(known, variance_m2 + misses_m2, np.nan), used, kept, noise)


def _smooth(times_s: Floats, start_m: Floats, views: list[_Rays]) -> Floats:
    """(T, K, 3): paths of little jerk that pass near each view's rays at that view's own times.

    Rays that miss are discounted by reweighting. Each is a pull on the sample that is nearest to it in time.
    """
    points_m, (count, size) = start_m, start_m.shape[:2]
    wanted_s = np.concatenate([view.times_s for view in views]).clip(times_s[0], times_s[-1])
    ends = np.cumsum([len(view.times_s) for view in views])
    for _ in range(4):
        blocks = np.tile(np.eye(3) / _GAP_M**2, (count, size, 1, 1))
        pull = start_m / _GAP_M**2
        by_view = np.split(resample(times_s, points_m, wanted_s), ends[:-1])
        for view, there_m in zip(views, by_view, strict=True):
            inside = np.flatnonzero((view.times_s >= times_s[0]) & (view.times_s <= times_s[-1]))
            nearest = np.rint((view.times_s[inside] - times_s[0]) * _RATE_HZ).astype(int)
            trust = view.share / (view.errors_m * (1 + np.square(view.misses(there_m) / _AGREEMENT))) ** 2
            own = np.nan_to_num(trust[inside])[..., None, None] * across_rays(view.directions[inside])
            target_m = view.origin_m - (there_m[inside] - points_m[nearest])
            samples, firsts = np.unique(nearest, return_index=True)
            blocks[samples] += np.add.reduceat(own, firsts)
            pull[samples] += np.add.reduceat(np.einsum("fkij,fkj->fki", own, target_m), firsts)
        points_m = _solve(blocks, pull, _stiffness(points_m) / NOISE_M**2)
    return points_m


def _stiffness(points_m: Floats) -> Floats:
    """(T, K): the weight of the jerk. It goes by each point's speed, so that slow motion needs no setting."""
    velocity = uniform_filter1d(np.gradient(points_m, axis=0), 7, axis=0) * _RATE_HZ
    speed_mps = maximum_filter1d(np.linalg.norm(velocity, axis=-1), 13, axis=0)
    return np.asarray(0.5 * (_RATE_HZ * np.clip(_SMOOTH_M / (speed_mps + 1e-9), *_SMOOTH_S)) ** 6)


def _solve(blocks: Floats, pull: Floats, stiffness: Floats) -> Floats:
    """Solve (blocks + the jerk's matrix) x = pull. Each keypoint's samples follow one another in one band."""
    count, size = stiffness.shape
    bands = np.zeros((size, count, 3, 10))
    for row, column in zip(*np.tril_indices(3), strict=True):
        bands[:, :, column, row - column] = blocks[:, :, row, column].T
    for late, early in zip(*np.tril_indices(4), strict=True):
        terms = _JERK[late] * _JERK[early] * stiffness[1:-2].T
        bands[:, early : count - 3 + early, :, 3 * (late - early)] += terms[..., None]
    solved = solveh_banded(bands.reshape(-1, 10).T, pull.swapaxes(0, 1).ravel(), lower=True)
    return np.asarray(solved).reshape(size, count, 3).swapaxes(0, 1)


def _short_gaps(agreed: Mask, points_m: Floats) -> Mask:
    """(T, K): the gaps between `agreed` samples that are short enough to fill."""
    short = np.zeros_like(agreed)
    for point, own in enumerate(agreed.T):
        for start, stop in runs(~own):
            if start > 0 and stop < len(own) and stop - start <= _SHORT_S * _RATE_HZ:
                steps_m = np.linalg.norm(np.diff(points_m[start - 1 : stop + 1, point], axis=0), axis=-1)
                short[start:stop, point] = steps_m.sum() < _SHORT_M
    return short


def _with_steady_bones(points_m: Floats, information: Floats, agreed: Mask, bones: Bones) -> Floats:
    both = agreed[:, bones.links].all(axis=-1)
    lengths_m = np.where(both, np.linalg.norm(link_vectors(points_m, bones.links.tolist()), axis=-1), np.nan)
    usual_m = np.array([percentile(column) for column in lengths_m.T])
    kept = np.isfinite(usual_m)
    drift_m = np.full(points_m.shape[1], 0.005)
    return steady_lengths(
        points_m, information, bones.links[kept].tolist(), usual_m[kept], bones.sd_m[kept] / 2, drift_m
    )


def _bone_information(points_m: Floats, agreed: Mask, bones: Bones) -> Floats:
    """(T, K, 3, 3): what a point's bones tell of it, if two or more of them end at agreed points."""
    along = np.nan_to_num(unit(link_vectors(points_m, bones.links.tolist())))
    terms = along[..., None] * along[..., None, :] / (NOISE_M**2 + bones.sd_m**2)[:, None, None]
    information, count = np.zeros((*agreed.shape, 3, 3)), np.zeros(agreed.shape)
    for link, ends in enumerate(bones.links):
        for own, other in (ends, ends[::-1]):
            information[:, own] += terms[:, link] * agreed[:, other, None, None]
            count[:, own] += agreed[:, other]
    return information * (count >= 2)[..., None, None]


def _made_rigid(points_m: Floats, agreed: Mask) -> Floats:
    """(T, N, 3): the points' mean shape, placed on them in each sample."""
    whole = points_m[agreed.all(axis=1)]
    if not len(whole):
        return points_m
    shape_m = whole[len(whole) // 2]
    for _ in range(2):
        rotations, shifts_m = fit_rigid(whole, np.broadcast_to(shape_m, whole.shape))
        shape_m = np.median(whole @ rotations.mT + shifts_m[:, None], axis=0)
    rotations, shifts_m = fit_rigid(np.broadcast_to(shape_m, points_m.shape), points_m)
    return np.asarray(shape_m @ rotations.mT + shifts_m[:, None])
