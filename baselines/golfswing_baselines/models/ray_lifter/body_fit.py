"""Fitting constant bone lengths and a rigid club to a clip. Poses are (..., 22, 3) metres from the camera."""

from itertools import combinations

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from golfswing.arrays import Floats, Mask
from golfswing.geometry.lengths import link_vectors, steady_lengths
from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_baselines.models.ray_lifter.smoothing import low_pass
from golfswing_schemas.skeleton import GOLFPOSE

#: The root mean square distance of a typical golfer's points from their middle, as a camera sees it.
RADIUS_M = 0.45
FEET = [GOLFPOSE.index("left_foot"), GOLFPOSE.index("right_foot")]

_BONES = [*GOLFPOSE.link_indices("golfer"), (GOLFPOSE.index("left_hip"), GOLFPOSE.index("right_hip"))]
_GRIP = list(combinations(map(GOLFPOSE.index, ("left_wrist", "right_wrist", "shaft")), 2))
_CLUB = list(combinations(range(CLUB.start, CLUB.stop), 2))
_STEADY = [*_BONES, *_GRIP, *_CLUB]
_IS_GRIP, _IS_CLUB = (np.array([link in links for link in _STEADY]) for links in (_GRIP, _CLUB))
_IS_LIMB = np.array([GOLFPOSE.keypoints[start].startswith(("left", "right")) for start, _ in _STEADY])
_FLIP = GOLFPOSE.flip_order()
_TWINS = [
    _STEADY.index(twin) if (twin := (_FLIP[a], _FLIP[b])) in _BONES else n for n, (a, b) in enumerate(_STEADY)
]
#: A depth's error is passed down these links: a wrong elbow takes the wrist and the club with it.
_CHAIN = [*GOLFPOSE.link_indices(), *_GRIP[1:]]

# Standard deviations in metres, chosen on simulated golfers. First, how much a length varies. Markers slide
# on the skin, so exact points are not forced to be rigid.
_RIGID_M, _GRIP_M, _SKIN_M = 0.001, 0.01, 0.02
# Then the errors of the network's depths: of a link, of the shaft, and of a point by itself.
_LINK_M, _SHAFT_M, _POINT_M = 0.025, 0.05, 0.2
# And across the view: of an exact point, of a 2D model's, and of one that was not seen.
_EXACT_M, _FOUND_M, _UNSEEN_M = 0.0003, 0.025, 0.05
#: For how long an error lasts, in the golfer's points and in the club's.
_BODY_LASTS_S, _CLUB_LASTS_S = 0.05, 0.015
#: With the hands further apart, or further from the shaft, they do not hold the club.
_GRIP_REACH_M = np.array([0.2, 0.45, 0.45])
#: A foot is planted while it moves less than this across the view in this time. It then hardly moves at all.
_PLANTED_M, _PLANTED_S, _CREEP_MPS = 0.03, 0.4, 0.02


def body_size(windows: Floats) -> Floats:
    """The mean length (B,) of the golfer's bones in each window (B, T, 22, 3)."""
    bones = link_vectors(windows, GOLFPOSE.link_indices("golfer"))
    return np.asarray(np.linalg.norm(bones, axis=-1).mean(axis=(1, 2)))


def body_radius(points: Floats) -> float:
    """What `RADIUS_M` comes to in a clip's points (frames, 22, 2). NaN if no frame shows half the golfer."""
    body = points[np.isfinite(points[:, GOLFER, 0]).sum(axis=1) >= 8, GOLFER]
    return float(np.median(np.sqrt(np.nanvar(body, axis=1).sum(axis=-1)))) if len(body) else np.nan


def fit_body(poses: Floats, seen: Mask, fps: float, noise: float, *, from_model: bool) -> Floats:
    """The network's poses (frames, 22, 3) with steady bones, a rigid club in both hands, and planted feet.

    Points move along their rays rather than across them. `seen` (frames, 22) marks those that had a ray, and
    `noise` is the rays' jitter in radians. `from_model` says that a 2D model gave them.
    """
    distances = np.linalg.norm(poses, axis=-1, keepdims=True)
    rays, jitter_m = poses / distances, noise * distances.mean()
    along = rays[..., None] * rays[..., None, :]
    across_m = np.hypot(np.where(seen, _FOUND_M if from_model else _EXACT_M, _UNSEEN_M), jitter_m)
    of_points = (np.eye(3) - along) / across_m[..., None, None] ** 2 + along / _POINT_M**2
    depth_m = np.array([_SHAFT_M if link == _CLUB[0] else _LINK_M for link in _CHAIN])
    of_chain = along[:, [end for _, end in _CHAIN]] / depth_m[:, None, None] ** 2

    bones_m = _RIGID_M if from_model else np.where(_IS_LIMB, _SKIN_M, 2 * _SKIN_M)
    grip_m = _GRIP_M if from_model else _SKIN_M
    give_m = np.tile(np.select([_IS_CLUB, _IS_GRIP], [_RIGID_M, grip_m], bones_m), (len(poses), 1))
    apart = np.linalg.norm(link_vectors(poses, _GRIP), axis=-1) > _GRIP_REACH_M
    give_m[np.ix_(apart.any(axis=1), _IS_GRIP)] = np.inf
    lengths_m = _lengths(poses, rays, seen)
    lengths_m = (lengths_m + lengths_m[_TWINS]) / 2 if from_model else lengths_m

    lasts_s = np.where(np.arange(poses.shape[1]) < CLUB.start, _BODY_LASTS_S, _CLUB_LASTS_S)
    step_m = np.full((len(poses) - 1, poses.shape[1]), np.inf)
    planted = _planted(rays[:, FEET] * distances.mean(), fps) & seen[:, FEET]
    step_m[:, FEET] = np.where(planted[1:] & planted[:-1], _CREEP_MPS / fps, np.inf)
    information, drift_m = np.concatenate([of_points, of_chain], axis=1), _SHAFT_M / (lasts_s * fps)
    return steady_lengths(
        poses, information, _STEADY, lengths_m, give_m, drift_m, pairs=_CHAIN, step_m=step_m
    )


def _lengths(poses: Floats, rays: Floats, seen: Mask) -> Floats:
    """Each steady link's median length. It is seen best when it lies across the view."""
    vectors, (starts, ends) = link_vectors(poses, _STEADY), np.array(_STEADY).T
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1), 1e-6)
    depthwise = (vectors * rays[:, ends]).sum(axis=-1) / lengths
    weights = (seen[:, starts] * seen[:, ends] + 1e-3) / (_FOUND_M**2 + (_SHAFT_M * depthwise) ** 2)
    return np.asarray(np.quantile(lengths, 0.5, axis=0, weights=weights, method="inverted_cdf"))


def _planted(feet_m: Floats, fps: float) -> Mask:
    """(frames, 2), for feet (frames, 2, 3) that are held at one distance."""
    frames, smooth = max(round(_PLANTED_S * fps), 2), low_pass(feet_m, _PLANTED_S * fps)
    ranges = maximum_filter1d(smooth, frames, axis=0) - minimum_filter1d(smooth, frames, axis=0)
    return np.asarray(np.linalg.norm(ranges, axis=-1) < _PLANTED_M)
