"""Bones and the club keep their lengths through a clip. Poses are (..., 22, 3) metres from the camera."""

from itertools import combinations

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_schemas.skeleton import GOLFPOSE

#: The root mean square distance of a typical golfer's points from their middle, as a camera sees it.
RADIUS_M = 0.45
_INDEX = {name: index for index, name in enumerate(GOLFPOSE.keypoints)}
_BONES = GOLFPOSE.link_indices("golfer")
_LIMBS = [
    (_INDEX[f"{side}_{start}"], _INDEX[f"{side}_{end}"])
    for side in ("left", "right")
    for start, end in (("hip", "knee"), ("knee", "foot"), ("shoulder", "elbow"), ("elbow", "wrist"))
]
_GRIP = list(combinations([_INDEX["left_wrist"], _INDEX["right_wrist"], _INDEX["shaft"]], 2))
_CLUB = list(combinations(range(CLUB.start, CLUB.stop), 2))
_STEADY = [*_LIMBS, (_INDEX["left_hip"], _INDEX["right_hip"]), *_GRIP, *_CLUB]
_CHAIN = [*GOLFPOSE.link_indices(), *_GRIP[1:]]
_FRAMES_AT_ONCE = 512
# Standard deviations in metres, chosen on validation golfers. First, how much each steady length varies.
_GIVE_M = np.array([0.003 if link in _CLUB else 0.02 for link in _STEADY])
# Then the error of the network's depths: across a link, along the shaft, and of a point by itself.
_LINK_M, _SHAFT_M, _POINT_M = 0.02, 0.04, 0.1


def _differences(links: list[tuple[int, int]]) -> Floats:
    """(links, 22): times a pose, this gives each link's vector."""
    points = np.eye(len(_INDEX))
    return np.array([points[end] - points[start] for start, end in links])


def body_size(windows: Floats) -> Floats:
    """The mean length (B,) of the golfer's bones in each window (B, T, 22, 3)."""
    return np.asarray(np.linalg.norm(_differences(_BONES) @ windows, axis=-1).mean(axis=(1, 2)))


def body_radius(points: Floats) -> float:
    """What `RADIUS_M` comes to in a clip's points (frames, 22, 2). NaN if no frame shows half the golfer."""
    body = points[np.isfinite(points[:, GOLFER, 0]).sum(axis=1) >= 8, GOLFER]
    return float(np.median(np.sqrt(np.nanvar(body, axis=1).sum(axis=-1)))) if len(body) else np.nan


def keep_lengths(poses: Floats, seen: Mask, noise: float) -> Floats:
    """Slide the points (frames, 22, 3) along their rays, no further than needed, toward steady lengths.

    One step of Gauss-Newton. Only links whose ends were `seen` (frames, 22) pull; `noise` is in radians.
    """
    links = _differences(_STEADY)
    distances = np.linalg.norm(poses, axis=-1)
    directions, vectors = poses / distances[..., None], links @ poses
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1), 1e-6)
    along = vectors / lengths[..., None]
    give = np.hypot(_GIVE_M, 2 * noise * distances.mean())
    counted = seen @ np.abs(links).T == 2

    # A link's length is seen best when it lies across the view.
    depthwise = (along * directions[:, [end for _, end in _STEADY]]).sum(axis=-1)
    trust = counted / (give**2 + (_SHAFT_M * depthwise) ** 2)
    steady = (trust * lengths).sum(axis=0) / np.maximum(trust.sum(axis=0), 1e-9)
    weights = counted / give

    # A depth's error is passed down the skeleton: a wrong elbow takes the wrist and the club with it.
    doubt = np.array([[_SHAFT_M if link == _CLUB[0] else _LINK_M] for link in _CHAIN])
    chain = _differences(_CHAIN) / doubt
    stiffness = chain.T @ chain + np.eye(len(_INDEX)) / _POINT_M**2
    for start in range(0, len(poses), _FRAMES_AT_ONCE):
        rows = slice(start, start + _FRAMES_AT_ONCE)
        slopes = (directions[rows] @ along[rows].swapaxes(1, 2)) * links.T * weights[rows, None]
        pull = slopes @ (weights[rows] * (steady - lengths[rows]))[..., None]
        distances[rows] += np.linalg.solve(slopes @ slopes.swapaxes(1, 2) + stiffness, pull)[..., 0]
    return np.asarray(directions * distances[..., None])
