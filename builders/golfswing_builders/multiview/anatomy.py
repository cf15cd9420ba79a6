"""What a body tells of the world: lengths that stay the same, its size, and where the floor is."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.track import Track
from golfswing.geometry.transform import Transform, camera_from_world
from golfswing.geometry.vectors import lengths, unit
from golfswing_builders.motion.body.bones import ADULT_M, body_scale, limb_bones
from golfswing_builders.motion.body.joints import (
    SIDES,
    body_indices,
    implement_indices,
    joint,
    joint_index,
    middle,
    percentile,
)
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import Skeleton

# How much a length varies, as a standard deviation: on the implement, in a limb, and across the trunk.
_IMPLEMENT_M, _LIMB_M, _TRUNK_M = 0.004, 0.008, 0.02
# Shank, thigh and trunk as a share of the height. For joint centres it is Drillis and Contini's. GolfPose's
# hips lie higher, on markers, and the share is that of the simulator's golfers.
_JOINTS_SHARE, _GOLFPOSE_SHARE = 0.779, 0.757
_ANKLE_SHARE = 0.045
#: How far the size from a height may be off, as a standard deviation, since proportions differ.
SIZE_ERROR = 0.025
# How far from level a phone is set up, and how far the body's middle is from above the ankles, in radians.
_ROLL, _LEAN = 0.035, 0.08
_PLANTED_M, _ANKLE_ERROR_M = 0.04, 0.02


@dataclass(frozen=True, eq=False)
class Bones:
    """The `links` (L, 2) of a skeleton with `keypoints` points, and their lengths' deviations `sd_m` (L,)."""

    keypoints: int
    links: Ints
    sd_m: Floats
    #: (L,): the same number for a link and its mirror image.
    twin: Ints
    on_implement: Mask


def bones_of(skeleton: Skeleton) -> Bones:
    """The skeleton's links, the limbs' bones, and every pair of points on the implement."""
    sd_m = dict.fromkeys(map(frozenset, skeleton.link_indices()), _TRUNK_M)
    for names in [*limb_bones(), ("left_shoulder", "right_shoulder")]:
        ends = [index for name in names if (index := joint_index(skeleton, name)) is not None]
        if len(ends) == 2:
            sd_m[frozenset(ends)] = _TRUNK_M if names[1] == "right_shoulder" else _LIMB_M
    implement = set(implement_indices(skeleton))
    sd_m |= dict.fromkeys(map(frozenset, combinations(implement, 2)), _IMPLEMENT_M)
    links, mirror = [link for link in sd_m if len(link) == 2], skeleton.flip_order()
    numbers = {link: number for number, link in enumerate(links)}
    return Bones(
        len(skeleton.keypoints),
        np.array([sorted(link) for link in links], np.int64).reshape(-1, 2),
        np.array([sd_m[link] for link in links]),
        np.array([min(n, numbers.get(frozenset(mirror[i] for i in link), n)) for link, n in numbers.items()]),
        np.array([link <= implement for link in links], bool),
    )


def stature_m(track: Track) -> float:
    """The subject's standing height, by the legs and trunk, or else by whatever bones are known."""
    legs = [
        percentile(
            np.concatenate([lengths(joint(track, f"{s}_{a}") - joint(track, f"{s}_{b}")) for s in SIDES])
        )
        for a, b in (("hip", "knee"), ("knee", "ankle"))
    ]
    chain_m = sum(legs) + percentile(lengths(middle(track, "shoulder") - middle(track, "hip")))
    if np.isfinite(chain_m):
        return chain_m / (_GOLFPOSE_SHARE if track.skeleton.name == "golfpose" else _JOINTS_SHARE)
    return body_scale(track) * ADULT_M


def floor_from_world(track: Track, cameras: list[Camera], height_m: float) -> Transform:
    """To a frame with z up, its origin on the floor under the subject, and x to the first camera's right.

    Up is what best agrees with three things: the subject is balanced over the feet, planted feet are level,
    and phones are set up level from side to side.
    """
    axes = np.array([camera_from_world(camera).rotation for camera in cameras])
    body = track.positions_m[:, body_indices(track.skeleton)]
    ankles = np.concatenate([joint(track, f"{side}_ankle") for side in SIDES])
    ankles = ankles[np.isfinite(ankles[:, 0])]
    rising = unit(0.7 * middle(track, "hip") + 0.3 * middle(track, "shoulder") - middle(track, "ankle"))
    rising = rising[np.isfinite(rising[:, 0])]
    rough = up = unit(np.median(rising, axis=0) if len(rising) else -axes[:, 1].mean(axis=0))
    for _ in range(4):
        # Each term is the cost of a tilt. A camera that is clearly not level gets little weight.
        cost = (np.eye(3) - np.outer(rough, rough)) / _LEAN**2
        for right in axes[:, 0]:
            cost += np.outer(right, right) / (_ROLL**2 + (right @ up) ** 4 / _LEAN**2)
        planted = ankles[ankles @ up < percentile(ankles @ up, 30) + _PLANTED_M]
        if len(planted) > 2:
            cost += np.cov(planted.T) / _ANKLE_ERROR_M**2
        up = np.linalg.eigh(cost)[1][:, 0]
        up = up * np.sign(up @ rough)
    lowest = ankles if len(ankles) else body[np.isfinite(body[..., 0])]
    floor_m = percentile(lowest @ up, 20) - _ANKLE_SHARE * height_m
    ahead = unit(np.cross(up, axes[0, 0] if abs(axes[0, 0] @ up) < 0.7 else axes[0, 1]))
    rotation = np.array([np.cross(ahead, up), ahead, up])
    return Transform(rotation, -np.append(rotation[:2] @ np.median(lowest, axis=0), floor_m))
