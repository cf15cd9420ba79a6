"""A track's joints by name, and statistics that pass over gaps."""

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.track import Track
from golfswing_schemas.skeleton import Skeleton

SIDES = ("left", "right")


def implement_indices(skeleton: Skeleton) -> list[int]:
    """The keypoints on the club, bat or the like: its ends, and the smallest part that holds its far end."""
    if skeleton.implement is None:
        return []
    ends = [skeleton.index(name) for name in skeleton.implement]
    parts = [skeleton.part_indices(part) for part in skeleton.parts]
    part = min((part for part in parts if ends[1] in part), key=len)
    return sorted({*ends, *(part if len(part) < len(skeleton.keypoints) else ())})


def body_indices(skeleton: Skeleton) -> list[int]:
    """The keypoints that are not on the implement."""
    return sorted(set(range(len(skeleton.keypoints))) - set(implement_indices(skeleton)))


def joint_index(skeleton: Skeleton, name: str) -> int | None:
    """None if the skeleton has no such joint. An ankle may be called a foot, as in golfpose."""
    names = [keypoint.lower() for keypoint in skeleton.keypoints]
    return next((names.index(x) for x in (name.lower(), name.replace("ankle", "foot")) if x in names), None)


def joint(track: Track, name: str) -> Floats:
    """(F, 3): a joint's path, NaN throughout if the skeleton has none of that name."""
    index = joint_index(track.skeleton, name)
    return np.full((len(track.positions_m), 3), np.nan) if index is None else track.positions_m[:, index]


def middle(track: Track, pair: str) -> Floats:
    """(F, 3): halfway between the left and the right of a `pair` such as "hip"."""
    return (joint(track, f"left_{pair}") + joint(track, f"right_{pair}")) / 2


def percentile(values: Floats, percent: float = 50) -> float:
    """Of the values that are known; NaN, with which every comparison is false, if none is."""
    known = values[np.isfinite(values)]
    return float(np.percentile(known, percent)) if len(known) else np.nan


def spread(values: Floats) -> float:
    """The standard deviation that the median deviation implies, which a few wrong values do not move."""
    return 1.4826 * percentile(np.abs(values - percentile(values)))
